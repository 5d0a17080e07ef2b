"""Matchings against SciPy, brute force and their own duals."""

import itertools

import numpy as np
import pytest
from families import CLOUDS
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist

import fastemd

MATRICES = {
    "random": lambda rng, n, m: rng.random((n, m)),
    "ties": lambda rng, n, m: rng.integers(-1, 2, (n, m)),
    "constant": lambda rng, n, m: np.full((n, m), 7.0),
    "product": lambda rng, n, m: np.outer(np.arange(n), np.arange(m)),
    "low-rank": lambda rng, n, m: rng.normal(size=(n, 2)) @ rng.normal(size=(2, m)),
    "points": lambda rng, n, m: cdist(*CLOUDS["gaussian"](rng, n, m, 2)).astype(np.float32),
    "clusters": lambda rng, n, m: np.asfortranarray(cdist(*CLOUDS["clusters"](rng, n, m, 2), "sqeuclidean")),
    "line": lambda rng, n, m: cdist(*CLOUDS["gaussian"](rng, n, m, 1)),
    "many-scales": lambda rng, n, m: np.exp(10 * rng.normal(size=(n, m))),
    "plateau": lambda rng, n, m: np.where(rng.random((n, m)) < 4 / m, rng.random((n, m)), 1),
    "integers": lambda rng, n, m: rng.integers(1 + m // 4, size=(n, m)),
    "triangular": lambda rng, n, m: np.triu(rng.random((n, m))),
    "chain": lambda rng, n, m: np.subtract.outer(rng.normal(np.arange(n), 0.05), np.arange(m) + 1.0) ** 2,
    "sentinel": lambda rng, n, m: np.where(rng.random((n, m)) < 0.6, 1e18, rng.random((n, m))),
    "forbidden": lambda rng, n, m: np.where(rng.random((n, m)) < 0.6, np.inf, rng.normal(size=(n, m))),
}


def assert_invariants(matching, cost, sign=1):
    """No reduced cost is negative, and matched pairs are tight."""
    assert (np.diff(matching.rows) > 0).all()
    assert len(set(matching.cols)) == len(matching.cols)
    matched = cost[matching.rows, matching.cols].astype(float)
    allowed = 1e-11 * np.abs(matched).sum() / max(len(matched), 1) + 1e-14 * np.abs(matching.u).max()
    reduced = sign * (cost - matching.u[:, None] - matching.v)
    assert reduced.min() >= -allowed
    assert (reduced[matching.rows, matching.cols] <= allowed).all()
    assert abs(matching.cost - matched.sum()) <= 1e-13 * np.abs(matched).sum()


def check_against_scipy(cost, maximize):
    cost = -cost if maximize else cost
    try:
        best = cost[linear_sum_assignment(cost, maximize)].astype(float)
    except ValueError:
        with pytest.raises(fastemd.InfeasibleError):
            fastemd.assignment(cost, maximize=maximize)
        return None
    matching = fastemd.assignment(cost, maximize=maximize)
    assert len(matching.rows) == min(cost.shape)
    assert abs(matching.cost - best.sum()) <= 1e-11 * np.abs(best).sum()
    assert_invariants(matching, cost, -1 if maximize else 1)
    return matching, cost


@pytest.mark.parametrize("kind", MATRICES)
def test_small_against_scipy(kind, isa):
    rng = np.random.default_rng(len(isa))
    for turn in range(200):
        n, m = rng.integers(1, 40, 2)
        check_against_scipy(MATRICES[kind](rng, n, n if turn % 3 else m), turn % 2 == 1)


@pytest.mark.parametrize(
    "shape", [(97, 97), (120, 131), (330, 330), (400, 403), (403, 400), (250, 400), (900, 70)]
)
@pytest.mark.parametrize("kind", MATRICES)
def test_large_against_scipy(kind, shape, isa):
    rng = np.random.default_rng([*shape, len(isa)])
    maximize = bool(rng.integers(2))
    matching, cost = check_against_scipy(MATRICES[kind](rng, *shape), maximize)
    assert fastemd.certify(matching, None, None, cost, maximize=maximize).ok


@pytest.mark.parametrize("kind", ["random", "points"])
def test_past_the_largest_table(kind):
    check_against_scipy(MATRICES[kind](np.random.default_rng(0), 1210, 1213), False)


@pytest.mark.parametrize("shape", [(3, 3), (9, 21), (21, 9), (70, 70), (5, 333), (333, 333)])
@pytest.mark.parametrize("kind", ["random", "constant", "points"])
def test_a_bad_value_is_found_wherever_it_lies(kind, shape, isa):
    rng = np.random.default_rng(0)
    for place in (0, -1, *rng.integers(shape[0] * shape[1], size=6)):
        for bad, maximize in ((np.nan, False), (-np.inf, False), (np.nan, True), (np.inf, True)):
            cost = MATRICES[kind](rng, *shape)
            cost.flat[place] = bad
            with pytest.raises(ValueError, match="cost") as caught:
                fastemd.assignment(cost, maximize=maximize)
            assert not isinstance(caught.value, fastemd.InfeasibleError)


@pytest.mark.parametrize("size", [4, 60, 320])
def test_costs_whose_sums_overflow(size, isa):
    rng = np.random.default_rng(size)
    cost = np.where(rng.random((size, size)) < 0.5, 1.7e308, rng.normal(size=(size, size)) * 1e305)
    np.fill_diagonal(cost, 1e305)
    expected = cost[linear_sum_assignment(cost * 2.0**-100)].sum()
    assert fastemd.assignment(cost).cost == pytest.approx(expected, rel=1e-11)


def partial_matchings(n, m):
    for size in range(min(n, m) + 1):
        yield from itertools.product(
            itertools.combinations(range(n), size), itertools.permutations(range(m), size)
        )


@pytest.mark.parametrize("limit", [-0.5, 0, 0.4, 1.5, 1e6, 1e18])
@pytest.mark.parametrize("kind", ["random", "ties", "forbidden"])
def test_cost_limit_against_brute_force(kind, limit, isa):
    rng = np.random.default_rng(0)
    for _ in range(25):
        cost = MATRICES[kind](rng, *rng.integers(1, 5, 2)).astype(float)
        matching = fastemd.assignment(cost, cost_limit=limit)
        size = len(matching.rows)
        # Relative to the matching's own size, so that a huge limit does not round the costs away.
        best = min(cost[r, c].sum() + (size - len(r)) * limit for r, c in partial_matchings(*cost.shape))
        assert matching.cost == pytest.approx(best, abs=1e-12)
        assert fastemd.certify(matching, None, None, cost, cost_limit=limit).ok
        for duals, matched in ((matching.u, matching.rows), (matching.v, matching.cols)):
            assert (duals <= limit / 2).all()
            assert (np.delete(duals, matched) == limit / 2).all()


@pytest.mark.parametrize("limit", [0.01, 0.3, 1e9])
def test_large_cost_limit_against_the_extended_matrix(limit):
    x, y = CLOUDS["gaussian"](np.random.default_rng(0), 300, 340, 2)
    cost, gate = cdist(x, y), min(limit, 1e3)
    rows, cols = linear_sum_assignment(np.minimum(cost, gate))
    expected = cost[rows, cols][cost[rows, cols] < gate].sum()
    for form in (cost, fastemd.PointCost(x, y)):
        matching = fastemd.assignment(form, cost_limit=limit)
        assert matching.cost == pytest.approx(expected, rel=1e-11)
        assert fastemd.certify(matching, None, None, form, cost_limit=limit).ok


@pytest.mark.parametrize("shape", [(40, 40), (60, 90), (90, 60), (700, 700), (500, 1100), (1100, 500)])
@pytest.mark.parametrize("limit", [None, -0.5, 0.0, 1.0, 2.5, 40.0])
@pytest.mark.parametrize("whole", [False, True])
def test_thin_sparse_costs(shape, limit, whole):
    rng = np.random.default_rng(shape)
    allowed = (rng.random(shape) < 3 / min(shape)) | np.eye(*shape, dtype=bool)
    dense = np.where(allowed, rng.integers(-1, 4, shape) if whole else rng.uniform(-1, 4, shape), np.inf)
    sparse = coo_array((dense[allowed], np.nonzero(allowed)), shape=shape)
    capped = dense if limit is None else np.minimum(dense, limit)
    for form in (sparse, dense):
        matching = fastemd.assignment(form, cost_limit=limit)
        charged = matching.cost + (min(shape) - len(matching.rows)) * (limit or 0)
        assert charged == pytest.approx(capped[linear_sum_assignment(capped)].sum(), rel=1e-11)
        assert fastemd.certify(matching, None, None, form, cost_limit=limit).ok


@pytest.mark.parametrize("shape", [(9, 14), (14, 9), (500, 500), (300, 700), (700, 300)])
def test_sparse_and_point_costs(shape, isa):
    rng = np.random.default_rng(0)
    x, y = CLOUDS["gaussian"](rng, *shape, 3)
    cost = cdist(x, y)
    assert_invariants(matching := fastemd.assignment(fastemd.PointCost(x, y)), cost)
    assert matching.cost == pytest.approx(cost[linear_sum_assignment(cost)].sum(), rel=1e-11)
    allowed = (rng.random(shape) < 0.05) | np.eye(*shape, dtype=bool)
    sparse = coo_array((cost[allowed], np.nonzero(allowed)), shape=shape)
    for sign in (1, -1):
        dense = np.where(allowed, cost, sign * np.inf)
        assert_invariants(matching := fastemd.assignment(sparse, maximize=sign < 0), dense, sign)
        assert matching.cost == pytest.approx(dense[linear_sum_assignment(dense, sign < 0)].sum(), rel=1e-11)


@pytest.mark.parametrize("shape", [(7, 7), (9, 14), (14, 9), (350, 350), (250, 420)])
@pytest.mark.parametrize(
    ("d", "p", "metric"), [(2, 2, "euclidean"), (3, 1, "cityblock"), (40, 1, "cosine"), (2, 600, "euclidean")]
)
def test_dearest_matching_of_points(shape, d, p, metric, isa):
    x, y = CLOUDS["gaussian"](np.random.default_rng(0), *shape, d)
    x, y = (z / cdist(x, y).max() for z in (x, y))
    cost, points = cdist(x, y, metric) ** p, fastemd.PointCost(x, y, p=p, metric=metric)
    matching = fastemd.assignment(points, maximize=True)
    assert matching.cost == pytest.approx(cost[linear_sum_assignment(cost, True)].sum(), rel=1e-11)
    assert fastemd.certify(matching, None, None, points, maximize=True).ok


@pytest.mark.parametrize("size", [3, 2000])
def test_no_complete_matching(size):
    cost = np.random.default_rng(0).random((size, size))
    cost[: size // 2 + 1, size // 2 :] = np.inf
    with pytest.raises(fastemd.InfeasibleError):
        fastemd.assignment(cost)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0)])
@pytest.mark.parametrize("limit", [None, 2.0])
def test_empty_matrix(shape, limit):
    matching = fastemd.assignment(np.empty(shape), cost_limit=limit)
    assert (matching.cost, len(matching.rows), len(matching.u), len(matching.v)) == (0, 0, *shape)
    assert fastemd.certify(matching, None, None, np.empty(shape), cost_limit=limit).ok


def test_constant_matrix_gives_the_identity():
    for size in (5, 300):
        assert (fastemd.assignment(np.ones((size, size))).cols == np.arange(size)).all()
