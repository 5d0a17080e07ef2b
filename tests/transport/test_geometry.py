"""Points and grids must give what their dense matrices give."""

import decimal
import itertools

import numpy as np
import pytest
from exact_transport import assert_optimal
from families import CLOUDS, draw_weights
from scipy.spatial.distance import cdist

import fastemd

METRICS = ["euclidean", "cityblock", "chebyshev", "cosine"]


def dense_costs(x, y, p, metric):
    if metric == "cosine":
        x, y = (z / np.linalg.norm(z, axis=1, keepdims=True) for z in (x, y))
        return (cdist(x, y, "sqeuclidean") / 2) ** p
    return cdist(x, y, metric) ** p


def check_clouds(rng, kind, metric, n, m, d):
    x, y = CLOUDS[kind](rng, n, m, d)
    a, b, p = draw_weights(rng, n), draw_weights(rng, m), rng.choice([1, 1, 2, 2, 3, 1.3])
    mass = rng.choice([None, None, 0.5])
    cost, dense = fastemd.PointCost(x, y, p=p, metric=metric), dense_costs(x, y, p, metric)
    plan = fastemd.solve(a, b, cost, mass=mass)
    assert fastemd.certify(plan, a, b, cost, mass=mass).ok
    assert plan.cost == pytest.approx(fastemd.emd(a, b, dense, mass=mass), rel=1e-11, abs=0)
    assert_optimal(plan, a, b, dense)
    if mass is None:
        distance = fastemd.wasserstein(x, y, 3 * a, b, p=p, metric=metric)
        assert distance == pytest.approx(plan.cost ** (1 / p), rel=1e-11, abs=0)


@pytest.mark.parametrize(
    ("kind", "metric"),
    # The reference's own rounding of unit vectors would swamp the tiny angles of the other kinds.
    [(k, m) for k in CLOUDS for m in METRICS if m != "cosine" or k in ("gaussian", "heavy")],
)
def test_clouds_agree_with_their_matrix(kind, metric, isa):
    rng = np.random.default_rng([len(kind), METRICS.index(metric), len(isa)])
    for d in (2, 3, 5, 7, 20, 110):
        check_clouds(rng, kind, metric, *rng.integers(1, 20, 2), d)
        check_clouds(rng, kind, metric, *[(260, 260), (230, 333), (20, 1500), (1500, 20)][rng.integers(4)], d)


def test_many_dimensions_beyond_the_screen_cache():
    rng = np.random.default_rng(0)
    for kind in ("gaussian", "clusters", "duplicates"):
        x, y = CLOUDS[kind](rng, 3000, 2900, 12)
        expected = fastemd.emd(None, None, cdist(x, y))
        assert fastemd.wasserstein(x, y) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("clusters", [1, 4, 60])
@pytest.mark.parametrize("shift", [0, 30, 1e4])
def test_detail_that_single_precision_blurs(clusters, shift, isa):
    rng = np.random.default_rng(clusters)
    centres = rng.normal(scale=1e4, size=(clusters, 16))[np.arange(300) % clusters]
    x, y = rng.normal(centres), rng.normal(centres + shift)
    plan = fastemd.solve(None, None, fastemd.PointCost(x, y[:290]))
    assert_optimal(plan, np.full(300, 1 / 300), np.full(290, 1 / 290), cdist(x, y[:290]))


@pytest.mark.parametrize("shape", [(7,), (1, 9), (5, 6), (21, 19), (7, 8, 9), (3, 1, 4)])
@pytest.mark.parametrize("metric", METRICS[:3])
@pytest.mark.parametrize("p", [1, 2])
def test_grids_agree_with_their_matrix(shape, metric, p, isa):
    rng = np.random.default_rng([*shape, p, len(isa)])
    spacing = rng.uniform(0.1, 3, len(shape))
    cells = np.array(list(np.ndindex(shape))) * spacing
    a, b = (draw_weights(rng, len(cells)) for _ in range(2))
    dense, options = dense_costs(cells, cells, p, metric), {"p": p, "metric": metric, "spacing": spacing}
    plan = fastemd.solve(a.reshape(shape), b, fastemd.GridCost(shape, **options))
    assert_optimal(plan, a, b, dense)
    distance = fastemd.wasserstein_grid(5 * a.reshape(shape), b.reshape(shape), **options)
    assert distance == pytest.approx(plan.cost ** (1 / p), rel=1e-11)


@pytest.mark.parametrize("n", [5, 600])
@pytest.mark.parametrize("kind", CLOUDS)
def test_identical_inputs_are_exactly_zero_apart(kind, n):
    rng = np.random.default_rng(n)
    for d, metric, p in itertools.product((2, 20), METRICS, (1, 2)):
        x, weights = CLOUDS[kind](rng, n, n, d)[0], draw_weights(rng, n)
        assert fastemd.wasserstein(x, x.copy(), weights, weights.copy(), p=p, metric=metric) == 0
        order = rng.permutation(n)
        assert fastemd.wasserstein(x, x[order], weights, weights[order], p=p, metric=metric) == 0


@pytest.mark.parametrize("p", [1, 2])
def test_identical_images_are_exactly_zero_apart(p):
    image = np.random.default_rng(0).random((30, 30))
    assert fastemd.wasserstein_grid(image, image, p=p) == 0


def test_a_trace_of_mass_on_a_grid():
    assert fastemd.wasserstein_grid([[1, 0], [0, 1e-20]], [[1, 0], [0, 0]], spacing=(3, 4)) == pytest.approx(
        5e-20, abs=0
    )


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e170, 1e305])
@pytest.mark.parametrize("n", [6, 250])
def test_coordinates_of_any_scale(scale, n):
    x, y = CLOUDS["gaussian"](np.random.default_rng(0), n, n + 1, 2)
    for p in (1, 2, 3):
        expected = scale * fastemd.wasserstein(x, y, p=p)
        assert fastemd.wasserstein(x * scale, y * scale, p=p) == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize("far", [1e20, 1e200, 1.7e308])
@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("n", [7, 255])
def test_a_shared_outlier_changes_nothing(far, p, n):
    x, y = CLOUDS["gaussian"](np.random.default_rng(0), n, n, 2)
    expected = fastemd.wasserstein(x, y, p=p) ** p * n / (n + 1)
    x, y = (np.vstack([z, [far, -far]]) for z in (x, y))
    assert fastemd.wasserstein(x, y, p=p) ** p == pytest.approx(expected, rel=1e-11)
    plan = fastemd.solve(None, None, cost := fastemd.PointCost(x, y, p=p))
    assert plan.cost == pytest.approx(expected, rel=1e-11)
    assert fastemd.certify(plan, None, None, cost).ok


@pytest.mark.parametrize("p", [50, 600, 10**4, 10**15])
def test_large_p_against_brute_force(p):
    rng = np.random.default_rng(0)
    with decimal.localcontext(decimal.Context(Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)):
        for _ in range(5):
            x, y = CLOUDS["gaussian"](rng, 5, 5, 2)
            powers = [[decimal.Decimal(d) ** p for d in row] for row in cdist(x, y)]
            least = min(
                sum(map(list.__getitem__, powers, order)) for order in itertools.permutations(range(5))
            )
            expected = float(((least / 5).ln() / p).exp())
            assert fastemd.wasserstein(x, y, p=p) == pytest.approx(expected, rel=1e-11)


def test_results_beyond_float64():
    x, y = [[-1.5e308, 0]], [[1.5e308, 0]]
    with pytest.raises(OverflowError):
        fastemd.wasserstein(x, y)
    assert fastemd.emd([0.25], [0.25], fastemd.PointCost(x, y)) == pytest.approx(0.75e308)
    with pytest.raises(OverflowError):
        fastemd.emd(None, None, fastemd.PointCost([[0, 0]], [[1e200, 0]], p=2))


@pytest.mark.parametrize("metric", METRICS)
def test_largest_cost_as_penalty(metric):
    rng = np.random.default_rng(0)
    for kind in ("gaussian", "heavy"):
        x, y = CLOUDS[kind](rng, 40, 30, 3)
        a, b = rng.random(40), rng.random(30)
        value = fastemd.emd(a, b, fastemd.PointCost(x, y, p=2, metric=metric), extra_mass_penalty="max")
        dense = dense_costs(x, y, 2, metric)
        expected = fastemd.emd(a, b, dense, mass="min") + dense.max() * abs(a.sum() - b.sum())
        assert value == pytest.approx(expected, rel=1e-11)
