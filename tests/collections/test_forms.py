"""Every form of collection gives what the single calls give."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastemd
from fastemd import GridCost, PointCost, batch, nearest, pairwise

RNG = np.random.default_rng(0)
A, B = RNG.multinomial(12, np.ones(6) / 6, (2, 5)).astype(float)
COST = RNG.integers(-3, 20, (6, 6)).astype(float)
XS, YS = RNG.integers(1, 50, (2, 5, 4, 3)).astype(float)
WEIGHTS = RNG.integers(1, 9, (2, 5, 4)).astype(float)


def objects(stack):
    array = np.empty(len(stack), object)
    array[:] = list(stack)
    return array


def read_only(stack):
    return np.broadcast_to(stack, stack.shape)


def scattered(stack):
    """Every entry as two duplicates, zeros too, in no order."""
    order = np.random.default_rng(1).permutation(2 * stack.size)
    rows, cols = np.tile(np.indices(stack.shape).reshape(2, -1), 2)[:, order]
    return sparse.coo_array((np.tile(stack.ravel() / 2, 2)[order], (rows, cols)), stack.shape)


def unsorted_rows(stack):
    size, width = stack.shape
    bins = np.tile(np.arange(width)[::-1], 2 * size)
    return sparse.csr_matrix((np.tile(stack[:, ::-1] / 2, 2).ravel(), bins, np.arange(size + 1) * 2 * width))


DENSE = {
    "stack": np.asarray,
    "list": list,
    "tuple": tuple,
    "nested lists": np.ndarray.tolist,
    "objects": objects,
    "series": lambda stack: pd.Series(objects(stack), index=np.arange(len(stack))[::-1] + 3),
    "series of lists": lambda stack: pd.Series(stack.tolist(), index=np.arange(len(stack)) + 3),
    "list of pandas": lambda stack: [(pd.Series if x.ndim == 1 else pd.DataFrame)(x) for x in stack],
    "list of nullable": lambda stack: [
        (pd.Series if x.ndim == 1 else pd.DataFrame)(x).astype("Int64") for x in stack
    ],
    "frame": lambda stack: pd.DataFrame(stack) if stack.ndim == 2 else stack,
    "nullable frame": lambda stack: pd.DataFrame(stack).astype("Int64") if stack.ndim == 2 else stack,
    "float32": lambda stack: stack.astype(np.float32),
    "int8": lambda stack: stack.astype(np.int8),
    "big-endian": lambda stack: stack.astype(">f8"),
    "fortran": np.asfortranarray,
    "list of fortran": lambda stack: [np.asfortranarray(x) for x in stack],
    "strided": lambda stack: np.repeat(stack, 2, axis=1)[:, ::2],
    "read-only": read_only,
    "unmasked": np.ma.asarray,
    "mixed": lambda stack: [(x.tolist(), x.astype("f2"), x.astype("i2"))[k % 3] for k, x in enumerate(stack)],
}
HISTOGRAMS = DENSE | {
    **{kind: getattr(sparse, f"{kind}_array") for kind in ("csr", "csc", "coo", "bsr", "lil", "dok", "dia")},
    "integer csr": lambda stack: sparse.csr_matrix(stack.astype(np.uint8)),
    "duplicates": scattered,
    "unsorted": unsorted_rows,
    "list of sparse rows": lambda stack: list(sparse.csr_matrix(stack)),
    "list of 1-D sparse": lambda stack: [sparse.coo_array(row) for row in stack],
    "masked": lambda stack: np.ma.masked_equal(np.where(stack == 0, -7, stack), -7),
    "list of masked": lambda stack: [np.ma.masked_invalid(np.where(x == 0, np.nan, x)) for x in stack],
}


def check_all(kind, expected, *arguments, **options):
    assert_array_equal(getattr(batch, kind)(*arguments, **options), np.diagonal(expected))
    assert_allclose(getattr(pairwise, kind)(*arguments, **options), expected, rtol=1e-13)
    distances, _ = getattr(nearest, kind)(*arguments, **options, k=2)
    assert_allclose(distances, np.sort(expected)[:, :2], rtol=1e-13)


@pytest.mark.parametrize("form", HISTOGRAMS)
def test_histograms(form):
    hold = HISTOGRAMS[form]
    check_all("emd", [[fastemd.emd(a, b, COST) for b in B] for a in A], hold(A), hold(B), cost=COST)
    for plan, a, b in zip(batch.solve(hold(A), B, COST), A, B, strict=True):
        assert fastemd.certify(plan, a, b, COST).ok


@pytest.mark.parametrize("form", DENSE)
@pytest.mark.parametrize("part", [np.s_[:], np.s_[..., 0], np.s_[..., :1]], ids=["3-D", "line", "column"])
def test_clouds(form, part):
    hold, xs, ys, (a, b) = DENSE[form], XS[part], YS[part], WEIGHTS
    expected = [[fastemd.wasserstein(xs[i], ys[j], a[i], b[j], p=2) for j in range(5)] for i in range(5)]
    check_all("wasserstein", expected, hold(xs), hold(ys), hold(a), hold(b), p=2)
    check_all("wasserstein", expected, hold(xs), ys, list(a), hold(b), p=2)


@pytest.mark.parametrize("form", DENSE)
def test_costs(form):
    costs = np.random.default_rng(2).integers(0, 99, (5, 6, 6)).astype(float)
    hold = DENSE[form]
    assert_array_equal(batch.emd(A, B, hold(costs)), list(map(fastemd.emd, A, B, costs)))
    assert_array_equal(batch.emd(A, B, hold(COST)), batch.emd(A, B, COST))
    for maximize in (False, True):
        found = [matching.cost for matching in batch.assignment(hold(costs[:, :4]), maximize=maximize)]
        assert found == [fastemd.assignment(cost[:4], maximize=maximize).cost for cost in costs]


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "cosine"])
@pytest.mark.parametrize("dimensions", [(), (1,), (2,), (70,)])
def test_ragged_clouds_with_some_weights(metric, dimensions):
    rng = np.random.default_rng(3)
    xs = [rng.normal(size=(n, *dimensions)) for n in (1, 40, 7, 2, 130)]
    weights = [None, rng.random(40), np.arange(7), None, rng.random(130)]
    sides = list(zip(xs, weights, strict=True))
    expected = np.array(
        [[fastemd.wasserstein(x, y, a, b, metric=metric) for y, b in sides] for x, a in sides]
    )
    check_all("wasserstein", expected[:, ::-1], xs, xs[::-1], weights, weights[::-1], metric=metric)
    square = pairwise.wasserstein(xs, None, weights, metric=metric)
    assert_allclose(square, expected, rtol=1e-13)
    assert_array_equal(square, square.T)


@pytest.mark.parametrize("hold", [np.asarray, list])
@pytest.mark.parametrize("hold_weights", [np.asarray, list, pd.Series])
@pytest.mark.parametrize("part", [np.s_[:4], np.s_[:4, :, 0]])
def test_one_vector_of_weights_serves_all(hold, hold_weights, part):
    xs, ys, a = XS[part], YS[part], WEIGHTS[0, 0]
    expected = [[fastemd.wasserstein(x, y, a) for y in ys] for x in xs]
    check_all("wasserstein", expected, hold(xs), hold(ys), hold_weights(a))


@pytest.mark.parametrize("hold", [np.ma.asarray, list, lambda stack: [list(x) for x in stack]])
def test_masked_points_are_left_out(hold):
    xs = np.ma.array(XS.copy())
    xs[1, 2, 0] = xs[3, :2] = np.ma.masked
    xs.data[xs.mask] = np.nan
    expected = [[fastemd.wasserstein(x, y, a) for y in YS] for x, a in zip(xs, WEIGHTS[0], strict=True)]
    check_all("wasserstein", expected, hold(xs), YS, WEIGHTS[0])


@pytest.mark.parametrize("hold", [np.ma.asarray, list])
def test_masked_costs_forbid(hold):
    costs = np.ma.array([[[0, 5], [5, 0]], [[0, 5], [5, 0]]], mask=[[[0, 0], [0, 0]], [[1, 0], [0, 0]]])
    assert batch.emd(None, None, hold(costs)).tolist() == [0, 5]
    assert [matching.cost for matching in batch.assignment(hold(-costs), maximize=True)] == [0, -10]


@pytest.mark.parametrize("hold", [np.asarray, list, np.ndarray.tolist, np.asfortranarray])
def test_histograms_in_the_shape_of_their_grid(hold):
    cost = GridCost((2, 3), p=2, spacing=(1, 4))
    expected = [[fastemd.emd(a, b, cost) for b in B] for a in A]
    check_all("emd", expected, hold(A.reshape(5, 2, 3)), B, cost=cost)
    assert_array_equal(batch.emd(hold(A.reshape(5, 2, 3)), B, [cost] * 5), np.diagonal(expected))


@pytest.mark.parametrize("options", [{}, {"mass": 0.5}, {"mass": "min"}, {"extra_mass_penalty": "max"}])
def test_a_list_of_costs_of_every_kind(options):
    costs = [
        COST[:2],
        PointCost(XS[0], YS[0, :3]),
        GridCost((2, 3)),
        GridCost((3, 1, 2), p=2),
        scattered(COST),
        COST.T,
    ]
    shapes = [(2, 6), (4, 3), ((2, 3), 6), (6, (3, 1, 2)), (6, 6), (6, 6)]
    rng = np.random.default_rng(4)
    a, b = ([(w := rng.random(pair[side])) / w.sum() for pair in shapes] for side in (0, 1))
    for first, second in [(a, b), (None, b), (None, None)]:
        problems = list(zip(first or [None] * 6, second or [None] * 6, costs, strict=True))
        expected = [fastemd.solve(*problem, **options) for problem in problems]
        values = [fastemd.emd(*problem, **options) for problem in problems]
        assert batch.emd(first, second, costs, **options).tolist() == values
        for plan, single in zip(batch.solve(first, second, costs, **options), expected, strict=True):
            for field in ("cost", "rows", "cols", "flow", "u", "v", "mass"):
                assert_array_equal(getattr(plan, field), getattr(single, field))


@pytest.mark.parametrize("options", [{}, {"maximize": True}, {"cost_limit": 0.2}])
def test_ragged_assignments(options):
    rng = np.random.default_rng(5)
    costs = [rng.random(shape) for shape in [(0, 3), (125, 7), (3, 0), (1, 1), (9, 40), (200, 200)]]
    costs += [costs[1].T, sparse.csr_array(costs[4])]
    for matching, cost in zip(batch.assignment(costs, **options), costs, strict=True):
        single = fastemd.assignment(cost, **options)
        for field in ("rows", "cols", "u", "v", "cost"):
            assert_array_equal(getattr(matching, field), getattr(single, field))


@pytest.mark.parametrize("empty", [lambda stack: stack[:0], lambda stack: [], lambda stack: ()])
def test_empty_collections(empty):
    for xs in (XS, XS[..., 0]):
        assert batch.wasserstein(empty(xs), empty(xs)).shape == (0,)
        assert pairwise.wasserstein(empty(xs)).shape == (0, 0)
        assert pairwise.wasserstein(empty(xs), xs, empty(WEIGHTS[0])).shape == (0, 5)
        assert pairwise.wasserstein(xs, empty(xs)).shape == (5, 0)
        assert [part.shape for part in nearest.wasserstein(empty(xs), xs, k=2)] == [(0, 2)] * 2
    assert batch.emd(empty(A), empty(A), COST).shape == (0,)
    assert batch.solve(empty(A), None, empty(XS)) == batch.assignment(empty(XS)) == []
    assert pairwise.emd(empty(A), cost=COST).shape == (0, 0)
    assert pairwise.emd(A, empty(A), cost=COST).shape == (5, 0)
    assert nearest.emd(empty(A), A, cost=COST)[1].shape == (0, 1)


@pytest.mark.parametrize(
    "options", [{}, {"per_unit": True}, {"mass": "min"}, {"mass": 3}, {"extra_mass_penalty": 2}]
)
@pytest.mark.parametrize(
    "cost",
    [
        COST,
        COST + COST.T,
        scattered(COST),
        scattered(COST + COST.T),
        PointCost(A.T, A.T),
        PointCost(A.T, B.T),
    ],
)
def test_symmetry_is_used_only_where_it_holds(cost, options):
    uneven = A * (1 + 1e-6 * np.arange(5)[:, None])
    expected = [[fastemd.emd(a, b, cost, **options) for b in uneven] for a in uneven]
    assert_allclose(pairwise.emd(uneven, cost=cost, **options), expected, rtol=1e-12, atol=1e-14)


def test_totals_beyond_float64():
    heavy, cost = A * 2e307, (COST + COST.T) * 1e-10
    expected = [[fastemd.emd(a, b, cost) for b in heavy] for a in heavy]
    assert_allclose(pairwise.emd(heavy, cost=cost), expected, rtol=1e-12)
    check_all("emd", expected, heavy, heavy, cost=cost)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.longdouble, ">f8", np.uint8, np.int64, bool])
@pytest.mark.parametrize("hold", [np.asarray, list, tuple, np.ndarray.tolist, np.asfortranarray])
def test_every_real_dtype_joins_like_float64(dtype, hold):
    stack = np.random.default_rng(0).integers(0, 3, (4, 5, 2)).astype(dtype)
    weights = np.ones((4, 5), dtype)
    expected = pairwise.wasserstein(stack.astype(float))
    assert np.array_equal(pairwise.wasserstein(hold(stack), None, hold(weights)), expected)
    cost = np.arange(25.0).reshape(5, 5) % 7
    expected = batch.emd(np.ones((4, 5)), np.ones((4, 5)), cost)
    assert np.array_equal(batch.emd(hold(weights), hold(weights), cost), expected)


def test_a_memoryview_is_a_stack():
    stack = np.random.default_rng(0).dirichlet(np.ones(4), 3)
    assert_array_equal(pairwise.wasserstein(memoryview(stack)), pairwise.wasserstein(stack))
    cost = np.arange(16.0).reshape(4, 4) % 5
    assert_array_equal(batch.emd(memoryview(stack), None, memoryview(cost)), batch.emd(stack, None, cost))
