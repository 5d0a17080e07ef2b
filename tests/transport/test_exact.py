"""Small problems of every awkward kind, against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from exact_transport import assert_optimal, exact_optimum
from scipy.sparse import coo_array

import fastemd

COST_KINDS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "ties": lambda rng, shape: rng.integers(0, 3, shape).astype(float),
    "constant": lambda rng, shape: np.full(shape, rng.choice([0.0, 1.0, -2.5])),
    "mixed-signs": lambda rng, shape: rng.normal(size=shape),
    "offset": lambda rng, shape: 1e9 + rng.integers(0, 4, shape),
    "spread": lambda rng, shape: 10.0 ** rng.uniform(-30, 30, shape),
    "spread-signs": lambda rng, shape: rng.choice([-1, 1], shape) * 10.0 ** rng.uniform(-12, 12, shape),
    "sentinels": lambda rng, shape: np.where(
        rng.random(shape) < 0.5, rng.choice([1e9, 1e16, 1e18, 1e100, 1e200]), rng.random(shape)
    ),
    "forbidden": lambda rng, shape: np.where(rng.random(shape) < 0.5, np.inf, rng.normal(size=shape)),
    "blocks": lambda rng, shape: np.where(
        rng.integers(2, size=(shape[0], 1)) == rng.integers(2, size=shape[1]), rng.random(shape), 1e17
    ),
}


def draw_counts(rng, n, m, equal):
    """Whole numbers, so that the exact problem has no last digits to argue about."""
    top = rng.choice([2, 4, 1000])
    if rng.random() < 0.2:
        return (np.full(n, float(m)), np.full(m, float(n))) if equal else (np.ones(n), np.ones(m))
    a, b = rng.integers(0, top, n), rng.integers(0, top, m)
    a[rng.integers(n)] += 1
    b[rng.integers(m)] += 1
    if equal:
        b = rng.multinomial(a.sum(), b / b.sum())
    return a.astype(float), b.astype(float)


def draw_form(rng, cost):
    form = rng.integers(3)
    if form == 2:
        allowed = np.nonzero(cost < np.inf)
        return coo_array((cost[allowed], allowed), shape=cost.shape)
    return np.asfortranarray(cost) if form else cost


def check_problem(rng, kind):
    n, m = rng.integers(1, 11, 2) if rng.random() < 0.8 else rng.permutation([rng.integers(1, 4), 25])
    option = rng.choice(["equal", "equal", "min", "partial"])
    a, b = draw_counts(rng, n, m, option == "equal")
    mass = float(rng.integers(1, min(a.sum(), b.sum()) + 1)) if option == "partial" else None
    weight_scale = 2.0 ** rng.choice([0, 0, -20, 30])
    a, b, mass = a * weight_scale, b * weight_scale, mass and mass * weight_scale
    cost = COST_KINDS[kind](rng, (n, m)) * rng.choice([1, 1, 1e-100, 1e-13, 1e9, 1e90])
    given, options = draw_form(rng, cost), {"mass": "min" if option == "min" else mass}

    truth = exact_optimum(a, b, cost, mass)
    if truth is None:
        with pytest.raises(fastemd.InfeasibleError):
            fastemd.emd(a, b, given, **options)
        return
    plan = fastemd.solve(a, b, given, **options)
    assert abs(Fraction(plan.cost) - truth[0]) <= truth[1] / 10**11
    assert fastemd.emd(a, b, given, **options) == plan.cost
    assert fastemd.certify(plan, a, b, given, **options).ok
    assert_optimal(plan, a, b, cost)


@pytest.mark.parametrize("kind", COST_KINDS)
def test_against_exact_arithmetic(kind, isa):
    for seed in range(60):
        check_problem(np.random.default_rng([seed, len(kind), len(isa)]), kind)


def test_costs_spread_over_sixty_decades():
    """The optimum lies many orders below the first feasible plan, and tolerances must follow it down."""
    for seed in range(1500):
        rng = np.random.default_rng(seed)
        a, b = draw_counts(rng, 10, 9, False)
        cost = COST_KINDS["spread"](rng, (10, 9))
        assert_optimal(fastemd.solve(a, b, cost, mass="min"), a, b, cost)


@pytest.mark.parametrize("unused", [1e16, 1e100, 1e300, np.finfo(float).max, np.inf])
@pytest.mark.parametrize("size", [4, 20, 150])
def test_rounded_marginals_leak_nothing_between_blocks(unused, size, isa):
    rng = np.random.default_rng(size)
    groups = np.arange(2 * size) % 2
    within = groups[:, None] == groups
    for _ in range(5):
        flow = rng.random(within.shape) * within
        a, b, cost = flow.sum(axis=1), flow.sum(axis=0), rng.random(within.shape)
        expected = sum(fastemd.emd(a[g::2], b[g::2], cost[g::2, g::2]) for g in range(2))
        cost[~within] = unused
        plan = fastemd.solve(a, b, cost)
        assert plan.cost == pytest.approx(expected, rel=1e-11)
        assert fastemd.certify(plan, a, b, cost).ok


@pytest.mark.parametrize("light", [1e-10, 1e-20, 1e-100, 1e-290])
def test_a_light_bin_pays_its_heavy_cost(light, isa):
    cost = np.array([[1, 2], [3, 1], [1 / light, 2 / light]])
    a, b = [0.5, 0.5, light], [0.5 + light, 0.5]
    assert fastemd.emd(a, b, cost) == pytest.approx(2, rel=1e-11)
    assert fastemd.emd(b, a, cost.T.copy()) == pytest.approx(2, rel=1e-11)
    with pytest.raises(fastemd.InfeasibleError):
        fastemd.emd(a, b, np.where(cost > 3, np.inf, cost))


@pytest.mark.parametrize("size", [30, 400])
def test_every_marginal_is_met_to_its_own_digits(size, isa):
    x = np.linspace(-25, 25, size)
    a, b = np.exp(-(x**2) / 2), np.exp(-((x - 1) ** 2) / 3)
    a, b = a / a.sum(), b / b.sum()
    plan = fastemd.solve(a, b, (x[:, None] - x) ** 2)
    np.testing.assert_allclose(plan.to_dense().sum(axis=1), a, rtol=1e-11)
    np.testing.assert_allclose(plan.to_dense().sum(axis=0), b, rtol=1e-11)
    assert math.sqrt(plan.cost) == pytest.approx(fastemd.wasserstein_1d(x, x, a, b, p=2), rel=1e-11)


@pytest.mark.parametrize(("size", "turns"), [(12, 300), (100, 150), (500, 5)])
def test_tails_that_vanish_in_the_totals(size, turns, isa):
    rng = np.random.default_rng(size)
    x = np.linspace(0, 100, size)
    for _ in range(turns):
        a, b = (np.exp(-(((x - rng.uniform(10, 90)) / rng.uniform(1, 8)) ** 2) / 2) for _ in range(2))
        a, b = a / a.sum(), b / b.sum()
        expected = fastemd.wasserstein_1d(x, x, a, b, p=2) ** 2
        assert fastemd.emd(a, b, (x[:, None] - x) ** 2) == pytest.approx(expected, rel=1e-11, abs=1e-11)


def test_dust_among_random_costs(isa):
    rng = np.random.default_rng(0)
    for _ in range(400):
        n, m = rng.integers(2, 14, 2)
        a, b = 10.0 ** -rng.integers(17, 320, n), 10.0 ** -rng.integers(17, 99, m)
        i, j, cost = rng.integers(n), rng.integers(m), rng.integers(1, 9, (n, m))
        a[i] = b[j] = 0.9
        assert fastemd.emd(a, b, cost) == pytest.approx(0.9 * cost[i, j], rel=1e-14)


def test_a_small_real_imbalance_is_not_rounding():
    step = 2.0**-46
    assert fastemd.emd([0.5 + step, 0.5 - step], [0.5, 0.5], [[0, 1], [1, 0]]) == step


def test_huge_negative_cost_that_cannot_be_used(isa):
    rng = np.random.default_rng(0)
    for _ in range(30):
        cost = rng.random((6, 6))
        cost[0], cost[1, 0] = np.inf, -1e300
        cost[0, 0] = 0.5
        expected = float(exact_optimum(np.ones(6), np.ones(6), cost)[0])
        order = rng.permutation(6)
        assert fastemd.assignment(cost[order]).cost == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("scale", [1e-300, 1e-100, 1e100, 1e300])
def test_masses_of_any_scale(scale):
    a, b, cost = np.array([0.25, 0.75]), np.array([0.5, 0.5]), np.array([[3.0, 1], [2, 7]])
    assert fastemd.emd(a * scale, b * scale, cost / scale) == pytest.approx(3, rel=1e-14)
    assert fastemd.emd(a * scale, b * 4 * scale, cost, mass="min", per_unit=True) == pytest.approx(1.75)
    assert fastemd.emd(a, b, cost, mass=min(scale, 1 / scale), per_unit=True) == pytest.approx(1, rel=1e-13)


def test_costs_near_the_top_of_the_range():
    top = np.finfo(float).max
    assert fastemd.emd([0.25, 0.25], [0.25, 0.25], [[top, top], [top, top / 2]]) == pytest.approx(top * 0.375)
    with pytest.raises(OverflowError):
        fastemd.emd([2], [2], [[top]])


def test_known_answers():
    def gaps(u, v):
        return np.abs(np.subtract.outer(u, v))

    assert fastemd.emd(None, None, gaps([2, 10, 6], [12, 4, 2])) == pytest.approx(4 / 3, rel=1e-14)
    assert fastemd.emd(None, None, gaps([2, 1, 3, 4], [4, 1, 2, 4])) == 0.25
    assert fastemd.emd([0.75, 0.25], [0.5, 0.5], gaps([0, 5], [0, 1]) ** 2) == 4.25
    a, b = np.array([3, 4, 6, 1]), np.array([68, 1, 921, 4])
    value = fastemd.emd(a / a.sum(), b / b.sum(), gaps(range(4), range(4)))
    assert value == pytest.approx(0.6438631790744466, rel=1e-14)
