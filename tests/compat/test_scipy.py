# ruff: noqa: B023 - the twins make each call at once
import importlib
import itertools
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
import scipy.stats
from numpy import inf, nan

import fastemd.compat.scipy as ours

STATS = ("wasserstein_distance", "energy_distance", "wasserstein_distance_nd")
peer = SimpleNamespace(
    linear_sum_assignment=scipy.optimize.linear_sum_assignment,
    **{name: getattr(scipy.stats, name) for name in STATS},
)
TWINS = ours, peer


@pytest.mark.parametrize("name", STATS)
@pytest.mark.parametrize(
    "form", [np.asarray, list, np.float32, lambda x: (9 * x).astype(int), lambda x: x > 0.5]
)
def test_samples(twins, rng, name, form):
    n, m = rng.integers(1, 40, 2)
    u, v, a, b = form(rng.random(n)), form(rng.random(m)), rng.random(n), rng.integers(1, 5, m)
    for weights in (), (a,), (None, b), (a, b):
        twins.agree(lambda module: getattr(module, name)(u, v, *weights))


@pytest.mark.parametrize("d", [1, 2, 5])
def test_clouds(twins, rng, d):
    n, m = rng.integers(1, 12, 2)
    x, y, a, b = rng.random((n, d)), rng.random((m, d)), rng.random(n), rng.random(m)
    twins.agree(lambda module: module.wasserstein_distance_nd(x, y), 1e-7)
    twins.agree(lambda module: module.wasserstein_distance_nd(x.tolist(), y, a, v_weights=list(b)), 1e-7)


@pytest.mark.parametrize("name", STATS[:2])
@pytest.mark.parametrize(
    "args",
    [(["1", "2.5"], ["4"]), ([1, nan], [1]), ([1, nan], [1], [1, 0]), ([inf, 1], [2]), ([-inf, 0], [0, inf])],
)
def test_odd_samples(twins, name, args):
    twins.agree(lambda module: getattr(module, name)(*args))


def test_complex_samples_lose_their_imaginary_part():
    with pytest.warns(RuntimeWarning, match="imaginary"):
        assert ours.wasserstein_distance(np.array([1 + 5j]), [3]) == 2


@pytest.mark.parametrize("name", STATS)
@pytest.mark.parametrize(
    ("args", "error", "match"),
    [
        (([], [1]), ValueError, "can't be empty"),
        (([1], [1], [1, 2]), ValueError, "same size"),
        (([1, 2], [1], [2, -1]), ValueError, "non-negative"),
        (([1, 2], [1], None, [0]), ValueError, "positive and finite"),
        (([1, 2], [1], [1, inf]), ValueError, "positive and finite"),
        (([1, 2], [1], [1, nan]), ValueError, "positive and finite"),
        ((1, 2), TypeError, None),
        ((["one"], [2]), ValueError, None),
    ],
)
def test_bad_samples(twins, name, args, error, match):
    twins.refuse(lambda module: getattr(module, name)(*args), error, match)


def test_samples_with_two_axes(twins):
    twins.refuse(lambda module: module.wasserstein_distance(np.eye(2), np.eye(2)), ValueError)


@pytest.mark.parametrize(
    ("shapes", "weights", "match"),
    [
        (((2, 2, 2), (2,)), None, "The inputs"),
        (((2, 2), (2,)), None, "Dimensions"),
        (((0, 2), (2, 3)), None, "can't be empty"),
        (((2, 2), (2, 3)), [1, -1], "non-negative"),
        (((2, 2), (2, 3)), None, "If two-dimensional"),
    ],
)
def test_bad_clouds(twins, shapes, weights, match):
    twins.refuse(
        lambda module: module.wasserstein_distance_nd(*map(np.ones, shapes), weights), ValueError, match
    )


@pytest.mark.parametrize("y", [[[0, 1]], [[-inf, 1]]])
def test_infinite_clouds(twins, y):
    twins.agree(lambda module: module.wasserstein_distance_nd([[0, 0], [inf, 0]], y, [1, 0]))


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize(
    "form",
    [np.asarray, np.ndarray.tolist, np.float32, np.transpose, lambda m: m[::-1], lambda m: np.int64(m * 1e6)],
)
def test_assignment(twins, rng, form, maximize):
    cost = form(rng.normal(size=rng.integers(1, 60, 2)))
    twins.agree(lambda module: module.linear_sum_assignment(cost_matrix=cost, maximize=maximize), 0)


@pytest.mark.parametrize(
    "cost",
    [
        [[]],
        np.empty((3, 0)),
        *(np.full(shape, 7.0) for shape in [(5, 5), (3, 6), (6, 3), (200, 200)]),
        [[inf, 1], [1, 0]],
        np.ma.array([[0.0, 1], [1, 0]], mask=np.eye(2)),
        np.array([[0, 1], [1, 0]], ">i2"),
        [["2", "1"], ["1", "2"]],
    ],
)
def test_odd_assignments(twins, cost):
    twins.agree(lambda module: module.linear_sum_assignment(cost), 0)


def test_indices_are_writable():
    assert all(side.flags.writeable for side in ours.linear_sum_assignment(np.eye(2)))


@pytest.mark.parametrize(
    ("cost", "maximize", "error", "match"),
    [
        ([], False, ValueError, "expected a matrix"),
        (np.ones((2, 2, 2)), False, ValueError, "expected a matrix"),
        (scipy.sparse.csr_array(np.eye(2)), False, ValueError, None),
        *(
            (np.eye(2).astype(kind), False, TypeError, "Cannot cast array data")
            for kind in (str, object, complex)
        ),
        ([[nan]], False, ValueError, "contains invalid numeric entries"),
        (np.array([[1, -inf]]), False, ValueError, "contains invalid numeric entries"),
        ([[1, inf]], True, ValueError, "contains invalid numeric entries"),
        ([[-inf, 1], [-inf, 1]], True, ValueError, "cost matrix is infeasible"),
    ],
)
def test_bad_assignments(twins, cost, maximize, error, match):
    twins.refuse(lambda module: module.linear_sum_assignment(cost, maximize), error, match)


@pytest.mark.parametrize("shape", [(4, 4), (3, 5), (5, 3)])
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize("best", [min, max])
def test_large_integers_are_matched_exactly(rng, shape, dtype, best):
    n, m = min(shape), max(shape)
    limits = np.iinfo(dtype)
    offsets = rng.integers(limits.min, limits.max - 9, (n, 1), dtype)
    wide = offsets + rng.integers(0, 9, (n, m), dtype)
    cost = wide if wide.shape == shape else wide.T
    totals = (sum(wide[range(n), cols].tolist()) for cols in itertools.permutations(range(m), n))
    assert sum(cost[ours.linear_sum_assignment(cost, best is max)].tolist()) == best(totals)


def test_a_total_beyond_float64_is_no_error():
    assert ours.linear_sum_assignment(1e308 + 5e307 * np.eye(2))[1].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (([1, inf], [1, 2], [1, 0]), 0.5),
        (([1, inf, inf], [1, 2]), inf),
        (([0, 1e20], [0], [1, 1e-20]), 1),
        ((np.ma.array([1, 2, 100], mask=[0, 0, 1]), [1, 2]), 0),
        ((np.ma.array([1, nan, inf], mask=[0, 1, 0]), [3], [1, 1, 0]), 2),
    ],
)
def test_scipys_faults_on_the_line(args, expected):
    assert ours.wasserstein_distance(*args) == pytest.approx(expected, rel=1e-12, abs=0)


def test_scipys_faults_in_space():
    x, y = 1e-8 * np.array([[[0, 0], [1, 0], [3, 0]], [[0, 0], [2, 0], [5, 0]]])
    assert ours.wasserstein_distance_nd(x, y) == pytest.approx(1e-8, rel=1e-12, abs=0)
    assert ours.wasserstein_distance_nd([[0, 0]], [[0, 1e25]]) == 1e25
    with pytest.raises(ValueError, match=r"v_values holds NaN at \[0, 1\]"):
        ours.wasserstein_distance_nd([[0, 0]], [[0, nan]])


def test_scipys_fault_with_integers():
    assert ours.linear_sum_assignment(2**53 + np.eye(2, dtype=np.int64))[1].tolist() == [1, 0]


SWAPPED_RUN = """
import sys, pytest, scipy.optimize, scipy.stats, fastemd.compat.scipy as ours
called = set()
def swap(module, name):
    def call(*args, **kwargs):
        called.add(name)
        return getattr(ours, name)(*args, **kwargs)
    setattr(module, name, call)
for name in ours.__all__:
    swap(scipy.optimize if name == "linear_sum_assignment" else scipy.stats, name)
status = pytest.main(sys.argv[1:])
assert called == set(ours.__all__), called
sys.exit(status)
"""


def test_scipys_own_tests_pass_on_ours(tmp_path):
    """They ship inside SciPy, and run from there in a process of their own."""
    stats, optimize = (importlib.import_module(f"scipy.{name}").__path__[0] for name in ("stats", "optimize"))
    classes = ["CdfDistanceValidation", "WassersteinDistance", "WassersteinDistanceND", "EnergyDistance"]
    tests = [f"{stats}/tests/test_stats.py::Test{name}" for name in classes]
    (tmp_path / "pytest.ini").touch()
    options = ["-q", "-p", "no:cacheprovider", "--assert=plain", "-c", tmp_path / "pytest.ini"]
    command = [
        sys.executable,
        "-c",
        SWAPPED_RUN,
        *options,
        *tests,
        f"{optimize}/tests/test_linear_assignment.py",
    ]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
