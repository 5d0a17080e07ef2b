# ruff: noqa: B023 - the twins make each call at once
import numpy as np
import ot as peer
import pytest
from scipy.spatial.distance import cdist

import fastemd.compat.pot as ot

TWINS = ot, peer
BUILT_IN = ["sqeuclidean", "euclidean", "cityblock", "minkowski", "cosine", "correlation"]


@pytest.mark.parametrize("metric", [*BUILT_IN, "chebyshev", "seuclidean", lambda x, y: x @ y])
def test_metrics(twins, rng, metric):
    n, m, d = rng.integers(3, 30, 3)
    x, y = rng.normal(size=(n, d)), rng.normal(size=(m, d))
    for options in {}, {"p": 1}, {"p": 3, "use_tensor": True, "backend": "numpy"}, {"backend": "scipy"}:
        twins.agree(lambda ot: ot.dist(x, y, metric, **options))
    twins.agree(lambda ot: ot.dist(x, metric=metric))
    twins.agree(lambda ot: ot.dist(np.float32(x), np.float32(y), metric, p=3), 1e-5)
    twins.agree(lambda ot: ot.dist(np.int32(9 * x), np.int32(9 * y), metric))


@pytest.mark.parametrize("metric", [*BUILT_IN, "chebyshev", "canberra"])
def test_weights_are_applied(metric):
    x, y, w = np.split(np.random.default_rng(0).random((9, 3)), [4, 8])
    assert ot.dist(x, y, metric, w=w[0]) == pytest.approx(cdist(x, y, metric, w=w[0]))


def test_weights_are_ignored_where_they_have_no_meaning(twins):
    x = np.random.default_rng(0).random((9, 3))
    for metric in "mahalanobis", "seuclidean", "jensenshannon":
        twins.agree(lambda ot: ot.dist(x, x[::-1], metric, p=3, w=x[0]))


@pytest.mark.parametrize(
    "shape",
    [
        (1, 1, 1),
        (0, 3, 2),
        (3, 600, 2),
        (99, 4, 3),
        (5, 70, 700),
        (70, 91, 701),
        (90, 300, 30),
        (400, 413, 11),
    ],
)
@pytest.mark.parametrize("layout", ["plain", "far", "clusters", "nested", "tiny", "huge"])
@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-11), (np.float32, 2e-5)])
def test_every_entry_is_accurate(isa, shape, layout, dtype, rtol):
    n, m, d = shape
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n + m, d))
    points += {"far": 1e6, "clusters": 1e4 * rng.integers(0, 3, (n + m, 1))}.get(layout, 0)
    points += (layout == "nested") * (np.array([0, 30, 1e3, 1030, 1e3 + 0.5])[rng.integers(0, 5, (n + m, 1))])
    points *= {"tiny": 1e-15, "huge": 1e15}.get(layout, 1)
    points[-1] = points[0]
    x, y = np.split(points.astype(dtype), [n])
    for metric in BUILT_IN[:3]:
        np.testing.assert_allclose(ot.dist(x, y, metric), cdist(x, y, metric), rtol=rtol)
    np.testing.assert_allclose(ot.dist(y), cdist(y, y, "sqeuclidean"), rtol=rtol)


@pytest.mark.parametrize("d", [2, 100])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_nan_and_infinity_stay_in_their_rows(d, offset):
    x, y = np.random.default_rng(0).normal(size=(2, 70, d)) + offset
    x[0, 0], x[10, 1] = np.nan, np.inf
    np.testing.assert_allclose(ot.dist(x, y), cdist(x, y, "sqeuclidean"), rtol=1e-11)


@pytest.mark.parametrize(
    "call",
    [
        lambda ot: ot.dist(np.ones(3)),
        lambda ot: ot.dist(np.eye(2), np.eye(3)),
        lambda ot: ot.dist(np.eye(2), metric="wminkowski"),
        lambda ot: ot.dist(np.eye(2), metric="nearest"),
    ],
)
def test_errors(twins, call):
    twins.refuse(call, ValueError)


@pytest.mark.parametrize("size", [0, 1e-30, 1e30])
def test_a_cosine_out_of_range_is_nan(size):
    assert np.isnan(ot.dist(np.float32([[size, size]]), np.float32([[size, 1]]), "cosine"))


def test_unif(twins):
    for args in (3,), (0,), (7, np.ones(1, np.float32)), (2, np.arange(1)):
        twins.agree(lambda ot: ot.unif(*args), 1e-7)


def test_pots_faults():
    origin, point = np.zeros((1, 2)), np.array([[3.0, 4]])
    assert ot.dist(np.array([[1e8]]), np.array([[1e8 + 1]])) == 1
    assert ot.dist(np.uint8([[0]]), np.uint8([[20]]), "cityblock") == 20
    assert ot.dist(np.int8([[0]]), np.int8([[20]])) == 400
    assert ot.dist(origin, point, "minkowski", p=np.inf) == 4
    assert ot.dist(origin, point, w=np.array([2.0, 1])) == 34
