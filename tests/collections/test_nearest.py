"""The search against brute force, on inputs that would trip a bound used where it does not hold."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from fastemd import GridCost, PointCost, nearest, pairwise

METRICS = ["euclidean", "cityblock", "chebyshev", "cosine"]


def check(kind, *arguments, **options):
    matrix = getattr(pairwise, kind)(*arguments, **options)
    order = np.argsort(matrix, axis=1, kind="stable")
    for k in (1, 5, matrix.shape[1]):
        distances, indices = getattr(nearest, kind)(*arguments, **options, k=k)
        assert_array_equal(indices, order[:, :k])
        assert_array_equal(distances, np.take_along_axis(matrix, indices, axis=1))


def with_duplicates(items):
    """Queries and a corpus that holds some items twice, and one of the queries."""
    return items[:4], [items[k] for k in [*range(3, len(items)), *range(3, len(items), 3)]]


def histograms(rng, bins, size=60, total=8):
    return with_duplicates([rng.multinomial(total, rng.dirichlet(np.full(bins, 0.3))) for _ in range(size)])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("p", [1, 2, 3.5, 40])
@pytest.mark.parametrize("dimensions", [1, 2, 40])
def test_clouds(isa, metric, p, dimensions):
    rng = np.random.default_rng(0)
    clouds = [rng.normal(rng.normal(size=dimensions), size=(n, dimensions)) for n in rng.integers(1, 20, 40)]
    weights = [np.r_[1, rng.random(len(x) - 1).round(1) ** 9] for x in clouds]
    check("wasserstein", *with_duplicates(clouds), *with_duplicates(weights), p=p, metric=metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize(
    ("scale", "shift"), [(1, 1), (1e-300, 1), (1e-30, 1), (1e30, 1), (1e300, 1), (1, 1e15)]
)
@pytest.mark.parametrize("dimensions", [2, 40])
def test_translates_tie_with_their_bounds_at_any_scale(metric, p, scale, shift, dimensions):
    rng = np.random.default_rng(1)
    clouds = rng.integers(0, 4, (3, dimensions)) + rng.integers(0, 3, (50, 1, dimensions))
    check("wasserstein", *with_duplicates((clouds + shift) * scale), p=p, metric=metric)


COSTS = {
    "asymmetric": lambda rng: rng.random((20, 20)),
    "negative": lambda rng: rng.normal(size=(20, 20)),
    "all negative": lambda rng: -1e6 - rng.random((20, 20)),
    "ties": lambda rng: rng.integers(0, 3, (20, 20)),
    "constant": lambda rng: np.full((20, 20), 0.1),
    "zero": lambda rng: np.zeros((20, 20)),
    "offset": lambda rng: 1e9 + rng.random((20, 20)),
    "tiny": lambda rng: rng.normal(size=(20, 20)) * 1e-300,
    "subnormal floats": lambda rng: rng.normal(size=(20, 20)) * 1e-42,
    "near the largest float": lambda rng: rng.normal(size=(20, 20)) * 3e29,
    "huge": lambda rng: rng.normal(size=(20, 20)) * 1e295,
    "wide": lambda rng: 10 ** rng.uniform(-60, 60, (20, 20)),
    "never use": lambda rng: np.where(rng.random((20, 20)) < 0.3, 1e100, rng.random((20, 20))),
    "float32": lambda rng: rng.random((20, 20), np.float32),
    "fortran": lambda rng: rng.random((20, 20)).T,
    "sparse": lambda rng: sparse.csr_array(rng.normal(size=(20, 20))),
    "grid": lambda rng: GridCost((4, 5), metric="cityblock"),
    "squared grid": lambda rng: GridCost((4, 5), p=2, spacing=1e-100),
    "two clouds": lambda rng: PointCost(rng.random((20, 3)), rng.random((20, 3)) + 1, p=3),
    "far cloud": lambda rng: PointCost(*1e12 + rng.random((2, 20, 2))),
    "line": lambda rng: PointCost(np.arange(20), np.arange(20)),
    "cosine": lambda rng: PointCost(*rng.normal(size=(2, 20, 3)), metric="cosine"),
}


@pytest.mark.parametrize("name", COSTS)
def test_costs(isa, name):
    rng = np.random.default_rng(2)
    cost, (queries, corpus) = COSTS[name](rng), histograms(rng, 20)
    check("emd", queries, corpus, cost=cost)
    check("emd", queries, sparse.csr_array(np.array(corpus)), cost=cost, per_unit=True)


@pytest.mark.parametrize("name", ["negative", "ties", "grid", "two clouds"])
@pytest.mark.parametrize("scale", [1e-315, 1e-300, 1, 1e300])
@pytest.mark.parametrize("per_unit", [False, True])
def test_totals_that_are_only_close(name, scale, per_unit):
    rng = np.random.default_rng(3)
    sides = [
        np.array(side) * scale * rng.uniform(1, 1 + 9e-6, (len(side), 1)) for side in histograms(rng, 20)
    ]
    check("emd", *sides, cost=COSTS[name](rng), per_unit=per_unit)


@pytest.mark.parametrize("name", ["negative", "grid"])
@pytest.mark.parametrize(
    "options",
    [{"mass": "min"}, {"mass": "min", "per_unit": True}, {"mass": 2}, {"extra_mass_penalty": "max"}],
)
def test_unequal_totals(name, options):
    rng = np.random.default_rng(4)
    sides = [np.array(side) * rng.integers(1, 4, (len(side), 1)) for side in histograms(rng, 20)]
    check("emd", *sides, cost=COSTS[name](rng), **options)


@pytest.mark.parametrize("order", "CF")
def test_rectangular_costs_with_and_without_forbidden_pairs(order):
    rng = np.random.default_rng(5)
    queries, corpus = rng.dirichlet(np.full(9, 20), 4), rng.dirichlet(np.full(35, 20), 50)
    cost = np.asarray(rng.random((9, 35)), order=order)
    check("emd", queries, corpus, cost=cost)
    cost[cost < 0.2] = np.inf
    check("emd", queries, corpus, cost=cost)


@pytest.mark.parametrize(("metric", "p"), [*((metric, 1) for metric in METRICS), ("euclidean", 2)])
@pytest.mark.parametrize("shift", [0, 1e4])
def test_word_vectors(isa, metric, p, shift):
    rng = np.random.default_rng(6)
    words = (rng.normal(size=(10, 1, 300)) + rng.normal(size=(10, 50, 300)) / 2).reshape(500, 300) + shift
    queries, corpus = (sparse.csr_array(np.array(side) / 15) for side in histograms(rng, 500, total=15))
    check("emd", queries, corpus, cost=PointCost(words, words, metric=metric, p=p))


def test_word_movers_distance_equals_that_over_the_matrix():
    rng = np.random.default_rng(7)
    words, (queries, corpus) = rng.normal(size=(80, 300)), histograms(rng, 80)
    lazy = nearest.emd(queries, corpus, cost=PointCost(words, words), k=3)
    dense = nearest.emd(queries, corpus, cost=cdist(words, words), k=3)
    np.testing.assert_allclose(lazy, dense, rtol=1e-12)


def test_samples_on_the_line_in_several_blocks(monkeypatch):
    monkeypatch.setattr("fastemd._collections.line._NEAREST_BLOCK", 1)
    samples = np.random.default_rng(8).integers(0, 3, (90, 4)).astype(float)
    check("wasserstein", samples[:40], samples, 1 + samples[:40])
    samples[37, 2] = np.nan
    with pytest.raises(ValueError, match=r"queries\[37\] holds NaN"):
        nearest.wasserstein(samples, samples[:9])


@pytest.mark.parametrize("workers", [1, 2])
def test_a_few_long_queries_take_turns(workers):
    rng = np.random.default_rng(9)
    words, bags = rng.normal(size=(40, 1000)), sparse.csr_array(rng.multinomial(30, [1 / 40] * 40, 4000) / 30)
    cost = PointCost(words, words)
    distances, indices = nearest.emd(bags[:2], bags, cost=cost, k=3, workers=workers)
    matrix = pairwise.emd(bags[:2], bags, cost=cdist(words, words))
    assert_array_equal(indices, np.argsort(matrix, axis=1, kind="stable")[:, :3])
    np.testing.assert_allclose(distances, np.sort(matrix)[:, :3], rtol=1e-12)
