"""Sizes at which the solver goes coarse to fine, judged by the certificate and by closed forms."""

import numpy as np
import pytest
from exact_transport import assert_optimal
from families import CLOUDS, draw_weights
from scipy.sparse import coo_array, csr_array
from scipy.spatial.distance import cdist

import fastemd

MATRICES = {
    "random": lambda rng, n, m: rng.random((n, m)),
    "ties": lambda rng, n, m: rng.integers(0, 4, (n, m)).astype(float),
    "constant": lambda rng, n, m: np.ones((n, m)),
    "negative": lambda rng, n, m: -cdist(*CLOUDS["gaussian"](rng, n, m, 2)),
    "product": lambda rng, n, m: np.outer(np.arange(n), np.arange(m)).astype(float),
    "float32": lambda rng, n, m: cdist(*CLOUDS["clusters"](rng, n, m, 3)).astype(np.float32),
    "sentinels": lambda rng, n, m: np.where(rng.random((n, m)) < 0.7, 1e30, rng.random((n, m))),
    "needed-sentinels": lambda rng, n, m: rng.random((n, m)) + 1e15 * (rng.random((n, 1)) < 0.02),
    "forbidden": lambda rng, n, m: np.where(rng.random((n, m)) < 0.3, np.inf, rng.normal(size=(n, m))),
    "tiny": lambda rng, n, m: 1e-200 * cdist(*CLOUDS["heavy"](rng, n, m, 2), "sqeuclidean"),
}
SHAPES = [(301, 290), (256, 256), (25, 1500), (1400, 30), (1, 30000)]


def draw_problem(rng, n, m):
    a, b = draw_weights(rng, n), draw_weights(rng, m)
    option = rng.integers(4)
    return (a, b, None) if option < 2 else (a, 1.7 * b, "min") if option == 2 else (a, b, 0.6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", MATRICES)
def test_matrices(kind, shape, isa):
    rng = np.random.default_rng([*shape, len(kind), len(isa)])
    cost = MATRICES[kind](rng, *shape)
    a, b, mass = draw_problem(rng, *shape)
    if kind == "forbidden":
        cost[a.argmax()] = cost[:, b.argmax()] = 1
        cost[a > 0.1] = cost[:, b > 0.1] = 1
    plan = fastemd.solve(a, b, cost, mass=mass)
    assert_optimal(plan, a, b, cost)
    assert fastemd.certify(plan, a, b, cost, mass=mass).ok


@pytest.mark.parametrize("seed", range(6))
def test_sparse_equals_dense(seed, isa):
    rng = np.random.default_rng(seed)
    allowed = (rng.random((400, 400)) < 0.03) | np.eye(400, dtype=bool)
    flow = rng.random((400, 400)) * allowed * (rng.random((400, 1)) < 0.9)
    a, b, cost = flow.sum(axis=1), flow.sum(axis=0), rng.integers(0, 50, (400, 400)).astype(float)
    sparse = coo_array((cost[allowed], np.nonzero(allowed)), shape=cost.shape)
    mass = [None, "min", a.sum() / 2][seed % 3]
    plan = fastemd.solve(a, b, sparse, mass=mass)
    assert_optimal(plan, a, b, np.where(allowed, cost, np.inf))
    assert plan.cost == pytest.approx(
        fastemd.emd(a, b, np.where(allowed, cost, np.inf), mass=mass), rel=1e-11
    )


@pytest.mark.parametrize("uniform", [False, True])
def test_infeasible_patterns(uniform, isa):
    rng = np.random.default_rng(1)
    cost = rng.random((500, 500))
    cost[:260, 250:] = np.inf
    a = None if uniform else np.linspace(2, 1, 500) / 750
    for form in (cost, coo_array((cost[cost < 2], np.nonzero(cost < 2)), shape=cost.shape)):
        with pytest.raises(fastemd.InfeasibleError):
            fastemd.emd(a, None, form)


@pytest.mark.parametrize("change", ["moved", "reweighted", "unrelated", "forbidden"])
@pytest.mark.parametrize("form", ["dense", "fortran", "points"])
def test_warm_start_changes_no_cost(change, form):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x, y = CLOUDS["gaussian"](rng, 300, 300, 2)
        a, b, mass = draw_problem(rng, 300, 300) if seed else (None, None, None)
        earlier = fastemd.solve(a, b, cdist(x, y), mass=mass)
        x = rng.normal(x, 30 if change == "unrelated" else 0.01)
        a = draw_weights(rng, 300) if change == "reweighted" else a
        cost = cdist(x, y)
        if change == "forbidden":
            cost[earlier.rows[::3], earlier.cols[::3]] = 1e20
        cost = {"dense": cost, "fortran": np.asfortranarray(cost), "points": fastemd.PointCost(x, y)}[form]
        plan = fastemd.solve(a, b, cost, mass=mass, warm_start=earlier)
        assert fastemd.certify(plan, a, b, cost, mass=mass).ok
        assert plan.cost == pytest.approx(fastemd.emd(a, b, cost, mass=mass), rel=1e-11)


@pytest.mark.parametrize("size", [5, 40, 330])
@pytest.mark.parametrize("scale", [1, 1e-200, 1e12, 1e300, -1])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, "sparse"])
def test_a_matching_starts_from_duals_of_any_size(size, scale, form):
    rng = np.random.default_rng(size)
    x, y = rng.random((2, size, 2))
    before, cost = cdist(x, y), cdist(rng.normal(x, 0.003), y)
    if form == "sparse":
        allowed = (rng.random(cost.shape) < 4 / size) | np.eye(size, dtype=bool)
        before, cost = (csr_array(matrix * allowed) for matrix in (before, cost))
    else:
        cost = form(cost)
    plan = fastemd.solve(None, None, cost, warm_start=fastemd.solve(None, None, scale * before))
    assert fastemd.certify(plan, None, None, cost).ok
    assert plan.cost == pytest.approx(fastemd.emd(None, None, cost), rel=1e-11)


def test_integer_shift():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 1000, (4000, 2))
    assert fastemd.wasserstein(x, rng.permutation(x + np.array([300, 400])), p=2) == pytest.approx(
        500, rel=1e-12
    )


@pytest.mark.slow
def test_gradient_of_a_convex_function_at_100_000():
    """By Brenier's theorem, x -> ∇φ(x) is the optimal map for squared distances."""
    rng = np.random.default_rng(0)
    x, weights = rng.random((100_000, 2)), rng.random(100_000)
    y = x @ [[1.2, 0.3], [0.3, 0.8]] + 0.5 * x * (x**2).sum(axis=1, keepdims=True)
    order = rng.permutation(len(x))
    expected = np.sqrt(np.average(((x - y) ** 2).sum(axis=1), weights=weights))
    assert fastemd.wasserstein(x, y[order], weights, weights[order], p=2) == pytest.approx(
        expected, rel=1e-11
    )
