"""Under a metric, mass that both histograms share stays put. Under anything else it must not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import fastemd

RNG = np.random.default_rng(0)
CELLS = np.indices((4, 5), float).reshape(2, -1).T
EUCLIDEAN = cdist(CELLS, CELLS)
HISTOGRAMS = RNG.multinomial(60, RNG.dirichlet(np.ones(20)), 14).astype(float)


def with_shortcut(saving):
    """The way from cell 0 to cell 2 is cheaper by way of cell 1."""
    cost = EUCLIDEAN.copy()
    cost[0, 2] += saving
    return cost


COSTS = {
    "euclidean": EUCLIDEAN,
    "float32": EUCLIDEAN.astype(np.float32),
    "one-way streets": np.asfortranarray(shortest_path(RNG.random((20, 20)))),
    "squared": EUCLIDEAN**2,
    "a fee to stay": EUCLIDEAN + 0.1,
    "a reward": EUCLIDEAN + CELLS[:, 0] - 3 * CELLS[:, [0]],
    "a slight shortcut": with_shortcut(1e-9),
    "forbidden": with_shortcut(np.inf),
    "grid": fastemd.GridCost((4, 5), metric="chebyshev"),
    "points": fastemd.PointCost(CELLS, CELLS),
    "other points": fastemd.PointCost(CELLS, CELLS[::-1]),
    "cosine": fastemd.PointCost(*[CELLS + 1] * 2, metric="cosine"),
}


def certified_cost(a, b, cost):
    result = fastemd.solve(a, b, cost)
    assert fastemd.certify(result, a, b, cost).ok
    return result.cost


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("cost", COSTS.values(), ids=list(COSTS))
def test_values_are_those_of_whole_plans(cost, form):
    relay = np.zeros((2, 20))
    relay[0, :2] = relay[1, 1:3] = 30
    histograms = np.vstack([HISTOGRAMS, relay])
    expected = [[certified_cost(a, b, cost) for b in histograms] for a in histograms]
    assert_allclose(fastemd.pairwise.emd(form(histograms), cost=cost), expected, rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("change", [1, 1e-2, 1e-6, 1e-12, 0])
def test_a_slight_difference_keeps_its_digits(change):
    a = np.ldexp(HISTOGRAMS[0] + 1, 45)
    b = a.copy()
    moved = np.floor(change * 2.0**45)
    b[[0, 19]] += [-moved, moved]
    assert fastemd.emd(a, b, COSTS["points"]) == pytest.approx(5 * moved, rel=1e-12, abs=0)
