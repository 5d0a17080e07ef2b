"""Inputs as users hold them, messages, results and certificates."""

import dataclasses
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csr_array

import fastemd

A, B = np.array([1, 3, 4]), np.array([2, 2, 1, 3])
COST = np.array([[3, 1, 9, 4], [2, 7, 1, 8], [5, 3, 200, 2]])
OPTIMUM = 15.0

FORMS = {
    "list": lambda array: array.tolist(),
    "tuple": lambda array: tuple(array.tolist()),
    "pandas": lambda array: pd.DataFrame(array) if array.ndim == 2 else pd.Series(array),
    "nullable": lambda array: (pd.DataFrame(array) if array.ndim == 2 else pd.Series(array)).astype("Int64"),
    "uint8": lambda array: array.astype(np.uint8),
    "float16": lambda array: array.astype(np.float16),
    "longdouble": lambda array: array.astype(np.longdouble),
    "big-endian": lambda array: array.astype(">f8"),
    "big-endian-float32": lambda array: array.astype(">f4"),
    "fortran": lambda array: np.asfortranarray(array, float),
    "strided": lambda array: np.repeat(array.astype(float), 2, axis=-1)[..., ::2],
    "reversed": lambda array: np.flip(np.flip(array).astype(float, order="C")),
    "unaligned": lambda array: np.frombuffer(b"-" + array.astype(float).tobytes(), offset=1).reshape(
        array.shape
    ),
    "unmasked": np.ma.array,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_ordinary_array(form):
    assert fastemd.emd(form(A), form(B), form(COST)) == OPTIMUM
    assert fastemd.assignment(form(COST)).cost == 4
    assert fastemd.wasserstein(form(COST), form(COST[::-1] + 1), form(A), form(A[::-1])) == pytest.approx(2)
    assert fastemd.wasserstein_grid(form(COST), form(COST.copy())) == 0


def test_memory_mapped_and_read_only(tmp_path):
    np.save(tmp_path / "cost.npy", COST.astype(np.float32))
    assert fastemd.emd(A, B, np.load(tmp_path / "cost.npy", mmap_mode="r")) == OPTIMUM


@pytest.mark.parametrize("layout", ["C", "F"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_contiguous_matrix_is_not_copied(layout, dtype):
    cost = np.random.default_rng(0).random((700, 700)).astype(dtype, order=layout)
    tracemalloc.start()
    fastemd.solve(None, None, cost)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cost.nbytes / 10


def test_masks():
    forbidden = np.where(COST == 1, np.inf, COST)
    assert fastemd.emd(A, B, np.ma.masked_equal(COST, 1)) == fastemd.emd(A, B, forbidden) > OPTIMUM
    assert fastemd.assignment(np.ma.masked_equal(COST, 200), maximize=True).cost == 22
    assert fastemd.emd(np.ma.masked_equal([1, 99], 99), [1], [[2], [5]]) == 2
    x = np.ma.masked_invalid([[0, 0], [np.nan, 7]])
    assert fastemd.wasserstein(x, [[3, 4]], [1, 5]) == 5


@pytest.mark.parametrize("form", ["coo", "csc"])
@pytest.mark.parametrize("shape", [(5, 9), (70, 40)])
def test_sparse_entries_in_any_order(form, shape):
    rng = np.random.default_rng(0)
    allowed = (rng.random(shape) < 0.6) | np.eye(*shape, dtype=bool)
    dense = np.where(allowed, rng.random(shape), np.inf)
    rows, cols = rng.permutation(np.argwhere(allowed)).T
    matrix = coo_array((dense[rows, cols], (rows, cols)), shape=shape).asformat(form)
    assert fastemd.assignment(matrix).cost == pytest.approx(fastemd.assignment(dense).cost, rel=1e-12)


@pytest.mark.parametrize("last", [[2, 7.0], (2, 7), [np.float32(2), 7], np.array([2, 7])])
def test_nested_lists_of_mixed_types(last):
    assert fastemd.assignment([[3, True], last]).cost == fastemd.assignment([[3.0, 1], last]).cost == 3
    with pytest.raises(ValueError, match="cost has rows of different lengths"):
        fastemd.assignment([[3, 1, 0], last])


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "lil", "dok"])
def test_sparse_entries(form):
    """Stored zeros are allowed pairs, and duplicates sum without wrapping."""
    entries = coo_array((np.array([0, 200, 100, 1], np.uint8), ([0, 1, 1, 0], [0, 1, 1, 1])), shape=(2, 2))
    matrix = entries if form == "coo" else entries.copy().astype(float).asformat(form)
    assert fastemd.emd([1, 1], [1, 1], matrix) == (300 if form == "coo" else matrix.toarray()[1, 1])
    assert entries.nnz == 4


def test_inputs_are_not_modified():
    cost = csr_array((np.array([1.0, 2, 3]), np.array([1, 0, 0]), np.array([0, 3])), shape=(1, 2))
    a, b = np.array([1.0]), np.array([0.5, 0.500001])
    fastemd.solve(a, b, cost)
    assert (cost.indices.tolist(), cost.data.tolist(), b.tolist()) == ([1, 0, 0], [1, 2, 3], [0.5, 0.500001])


@pytest.mark.parametrize("layout", ["C", "F"])
def test_unequal_totals(layout):
    cost = np.array([[1.0, 5], [2, 3]], order=layout)
    assert fastemd.emd([1, 1], [1.000004, 1.000004], cost) == pytest.approx(4, rel=1e-14)
    assert fastemd.emd([2, 3], [1, 1], cost, mass="min") == 4
    assert fastemd.emd([2, 3], [1, 1], cost, mass="min", per_unit=True) == 2
    assert fastemd.emd([2, 3], [1, 1], cost, mass=1.5) == 2.5
    assert fastemd.emd([2, 3], [1, 1], cost, mass=2 + 1e-12) == 4
    assert fastemd.emd([2, 3], [1, 1], cost, extra_mass_penalty=10) == 34
    assert fastemd.emd([2, 3], [1, 1], cost, extra_mass_penalty="max") == 19
    assert fastemd.emd([2, 3], [0, 0], cost, extra_mass_penalty=2) == 10
    for options in ({"mass": 0}, {"extra_mass_penalty": "max"}, {"mass": 1e-30}):
        plan = fastemd.solve([2, 3], [1, 1], cost, **options)
        assert fastemd.certify(plan, [2, 3], [1, 1], cost, **options).ok


POINTS = [[0, 0], [1, 1]]
BAD_CALLS = [
    (ValueError, r"a holds NaN at \[1\]", lambda: fastemd.emd([1, np.nan], [1, 1], POINTS)),
    (ValueError, r"b holds -1.0 at \[0\]", lambda: fastemd.emd([1, 1], [-1, 3], POINTS)),
    (ValueError, r"cost holds -inf at \[0, 1\]", lambda: fastemd.emd(None, None, [[0, -np.inf]])),
    (ValueError, r"cost holds NaN at \[1, 0\]", lambda: fastemd.emd([1, 0], [1], [[0], [np.nan]])),
    (ValueError, r"cost holds inf", lambda: fastemd.assignment([[np.inf]], maximize=True)),
    (ValueError, r"stored data holds NaN", lambda: fastemd.emd(None, None, csr_array([[np.nan]]))),
    (ValueError, r"a sums to 0", lambda: fastemd.emd([0, 0], [1, 1], POINTS, mass="min")),
    (ValueError, r"nothing to compare", lambda: fastemd.emd(None, None, np.empty((0, 3)))),
    (ValueError, r"a has shape \(3,\); expected \(2,\)", lambda: fastemd.emd([1, 1, 1], None, POINTS)),
    (ValueError, r"cost has shape \(2,\)", lambda: fastemd.emd(None, None, [1, 2])),
    (ValueError, r"cost has rows of different lengths", lambda: fastemd.emd(None, None, [[1], [1, 2]])),
    (ValueError, r"a sums to 2.0 and b to 3.0.*mass='min'", lambda: fastemd.emd([1.0, 1], [1, 2], POINTS)),
    (ValueError, r"expected equal totals", lambda: fastemd.emd([10**7, 0], [10**7, 1], POINTS)),
    (ValueError, r"mass is 2.1", lambda: fastemd.emd([1, 1], [1, 2], POINTS, mass=2.1)),
    (ValueError, r"mass is 'max'", lambda: fastemd.emd(None, None, POINTS, mass="max")),
    (ValueError, r"both given", lambda: fastemd.emd(None, None, POINTS, mass=1, extra_mass_penalty=1)),
    (ValueError, r"workers is 0", lambda: fastemd.emd(None, None, POINTS, workers=0)),
    (ValueError, r"cost_limit is given", lambda: fastemd.assignment(POINTS, maximize=True, cost_limit=1)),
    (ValueError, r"at most 33,554,432", lambda: fastemd.emd(None, None, np.broadcast_to(1, (2**26, 2**20)))),
    (ValueError, r"at most 33,554,432", lambda: fastemd.GridCost((10**5, 10**5))),
    (ValueError, r"y holds inf at \[0, 1\]", lambda: fastemd.wasserstein(POINTS, [[0, np.inf]])),
    (ValueError, r"x holds NaN", lambda: fastemd.wasserstein([np.nan], [1])),
    (ValueError, r"x_weights sums to 0", lambda: fastemd.wasserstein(POINTS, POINTS, [0, 0])),
    (ValueError, r"x is empty", lambda: fastemd.wasserstein(np.empty((0, 2)), POINTS)),
    (
        ValueError,
        r"x has points in 2 dimensions and y in 3",
        lambda: fastemd.wasserstein(POINTS, [[1, 2, 3]]),
    ),
    (ValueError, r"p is 0.5", lambda: fastemd.wasserstein(POINTS, POINTS, p=0.5)),
    (ValueError, r"p is inf", lambda: fastemd.wasserstein([1], [2], p=np.inf)),
    (
        ValueError,
        r"metric is 'sqeuclidean'.*p=2",
        lambda: fastemd.PointCost(POINTS, POINTS, metric="sqeuclidean"),
    ),
    (
        ValueError,
        r"x has a zero vector at \[0\]",
        lambda: fastemd.wasserstein(POINTS, POINTS, metric="cosine"),
    ),
    (ValueError, r"metric is 'cosine'", lambda: fastemd.wasserstein_grid(POINTS, POINTS, metric="cosine")),
    (ValueError, r"spacing is", lambda: fastemd.wasserstein_grid(POINTS, POINTS, spacing=(1, 0))),
    (ValueError, r"equal shapes", lambda: fastemd.wasserstein_grid(POINTS, [1, 1])),
    (
        ValueError,
        r"warm_start has shape",
        lambda: fastemd.solve(A, B, COST, warm_start=fastemd.solve([1], [1], [[1]])),
    ),
    (TypeError, r"warm_start is a tuple", lambda: fastemd.solve(A, B, COST, warm_start=(A, B))),
    (TypeError, r"cost holds complex", lambda: fastemd.emd(None, None, [[1j]])),
    (TypeError, r"a holds text", lambda: fastemd.emd(["1"], [1], [[1]])),
    (TypeError, r"cost holds an object", lambda: fastemd.assignment([[None]])),
]


@pytest.mark.parametrize(("error", "message", "call"), BAD_CALLS)
def test_messages(error, message, call):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("result", [fastemd.solve(A, B, COST), fastemd.assignment(COST)], ids=repr)
def test_results_are_immutable_and_picklable(result):
    for copy in (result, pickle.loads(pickle.dumps(result))):
        assert (copy.cost, copy.cols.tolist()) == (result.cost, result.cols.tolist())
        assert len(repr(copy)) < 80
        with pytest.raises(AttributeError):
            copy.cost = 0
        with pytest.raises(ValueError, match="read-only"):
            copy.rows[0] = 1


def test_plan_forms():
    plan = fastemd.solve(A, B, COST)
    assert (plan.to_sparse().toarray() == plan.to_dense()).all()
    assert (plan.to_dense().sum(axis=1) == A).all()


def test_certify_refuses_wrong_plans():
    plan = fastemd.solve(A, B, COST)
    worse = fastemd.solve(A, B, -COST)
    worse = dataclasses.replace(worse, cost=-worse.cost, u=plan.u, v=plan.v)
    wrong = [
        worse,
        dataclasses.replace(worse, u=plan.u + 1e20, v=plan.v - 1e20),
        dataclasses.replace(plan, cost=plan.cost * (1 + 1e-9)),
        dataclasses.replace(plan, mass=7.0),
        dataclasses.replace(plan, flow=plan.flow * (1 - 1e-9)),
        dataclasses.replace(plan, flow=plan.flow * np.nan),
        dataclasses.replace(plan, u=plan.u + np.array([3e-8, -1e-8, 0])),
        dataclasses.replace(plan, u=plan.u - 1e-8),
        dataclasses.replace(plan, v=plan.v[1:]),
        dataclasses.replace(plan, cols=plan.cols - 1),
    ]
    assert fastemd.certify(plan, A, B, COST)
    assert not any(fastemd.certify(result, A, B, COST).ok for result in wrong)
    assert not fastemd.certify(plan, A, B, np.where(COST == 1, np.inf, COST)).ok
    assert not fastemd.certify(plan, A, B, COST, mass=5).ok
    cheaper = np.where(COST == 200, -5, np.where(COST == 9, 1e300, COST))
    assert fastemd.certify(plan, A, B, cheaper).dual_violation > 1
    assert not fastemd.certify(plan, A, B, cheaper).ok


def test_certify_refuses_a_partial_plan_that_skips_a_cheaper_row():
    plan = fastemd.Transport(
        5.0, 1.0, np.array([1]), np.array([0]), np.ones(1), np.array([1.0, 5]), np.zeros(1)
    )
    assert not fastemd.certify(plan, [1, 1], [1], [[1], [5]], mass="min").ok


def test_certify_refuses_wrong_matchings():
    matching = fastemd.assignment(COST)
    wrong = [
        dataclasses.replace(matching, cols=matching.cols[::-1]),
        dataclasses.replace(matching, cols=np.ones(3, int)),
        dataclasses.replace(matching, rows=matching.rows[1:], cols=matching.cols[1:], cost=3.0),
    ]
    assert not any(fastemd.certify(result, None, None, COST).ok for result in wrong)
    assert not fastemd.certify(matching, None, None, COST, maximize=True).ok
    assert not fastemd.certify(matching, None, None, COST, cost_limit=1.5).ok


def test_pickles_name_the_public_classes():
    cost = fastemd.PointCost([0, 1], [2, 3])
    for value in cost, fastemd.GridCost(2), fastemd.solve(None, None, cost), fastemd.assignment(cost):
        assert f"cfastemd\n{type(value).__name__}\n".encode() in pickle.dumps(value, protocol=2)
