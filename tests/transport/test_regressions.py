"""Faults that fuzzing and stress have found."""

import dataclasses
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import fastemd


@pytest.mark.parametrize(("far", "p"), [(1e6, 60), (1e200, 2)])
def test_a_cost_limit_counts_beside_far_points(far, p):
    x, y = [[0, 0], [far, 0]], [[0, 0], [-far, 0], [9, 9]]
    result = fastemd.assignment(fastemd.PointCost(x, y, p=p), cost_limit=1)
    assert (result.rows.tolist(), result.cols.tolist(), result.cost) == ([0], [0], 0)
    np.testing.assert_allclose([result.u[1], *result.v[1:]], 0.5, rtol=1e-12)


@pytest.mark.parametrize("seed", [47, 109, 120, 133, 134, 144])
def test_drift_beside_tiny_weights_is_not_infeasibility(seed):
    rng = np.random.default_rng(seed)
    a, b = 2.0 ** -rng.uniform(0, 80, 40), np.ones(700)
    cost = fastemd.PointCost(rng.random((40, 2)), rng.random((700, 2)))
    assert fastemd.certify(fastemd.solve(a, b, cost, mass="min"), a, b, cost, mass="min").ok


@pytest.mark.parametrize("mass", [0.001, 0.01])
def test_drift_from_many_equal_weights_is_not_chased(mass):
    rng = np.random.default_rng(0)
    rng.random(20709)
    cost = fastemd.PointCost(rng.random((30000, 2)), rng.random((30, 2)))
    assert fastemd.solve(None, None, cost, mass=mass).flow.sum() == pytest.approx(mass, rel=1e-11, abs=0)


def test_a_small_mass_keeps_its_digits_among_many_heavier_bins():
    rng = np.random.default_rng(0)
    cost = fastemd.PointCost(rng.random((900, 2)), rng.random((3, 2)))
    assert fastemd.solve(None, None, cost, mass=1e-7).flow.sum() == pytest.approx(1e-7, rel=1e-11, abs=0)


@pytest.mark.parametrize("mass", [1e-7, 1.234e-4, 0.001])
@pytest.mark.parametrize("shape", [(30000, 30), (3000, 7), (20000, 20000)])
def test_a_partial_mass_is_not_the_rounded_difference_of_totals(shape, mass):
    rng = np.random.default_rng(0)
    cost = fastemd.PointCost(*(rng.random((count, 2)) for count in shape))
    assert fastemd.solve(None, None, cost, mass=mass).flow.sum() == pytest.approx(mass, rel=1e-13, abs=0)


def steep_costs(seed, count, p):
    return cdist(*np.random.default_rng(seed).standard_normal((2, count, 2)) ** 3) ** p


@pytest.mark.parametrize(("seed", "count", "p"), [(10267, 60, 100), (10506, 48, 40), (12489, 48, 100)])
def test_huge_estimates_of_prices_do_not_blur_a_matching(seed, count, p):
    cost = steep_costs(seed, count, p)
    assert fastemd.assignment(cost).cost == pytest.approx(
        cost[linear_sum_assignment(cost)].sum(), rel=1e-11, abs=0
    )


@pytest.mark.parametrize("seed", [126, 168, 288])
def test_duals_stay_small_enough_to_tell_plans_apart(seed):
    x, y = np.random.default_rng(seed).standard_normal((2, 310, 2))
    result = fastemd.assignment(fastemd.PointCost(x, y, p=60))
    assert np.abs(result.u).sum() + np.abs(result.v).sum() <= 2**12 * result.cost


def cosine_costs(x, y):
    """1 - cos as sin² / (1 + cos), with the square of the sine in exact arithmetic."""
    x, y = (np.vectorize(Fraction)(side) for side in (x, y))
    inner, squares = x @ y.T, np.outer((x * x).sum(1), (y * y).sum(1))
    cosines = inner.astype(float) / np.sqrt(squares.astype(float))
    return np.where(cosines > 0, (1 - inner**2 / squares).astype(float) / (1 + np.abs(cosines)), 1 - cosines)


@pytest.mark.parametrize("angle", [1e-7, 1e-13, 0])
@pytest.mark.parametrize(
    ("count", "d", "cone"), [(9, 40, False), (170, 2, False), (170, 2, True), (170, 7, True)]
)
def test_the_cosine_keeps_its_digits_at_small_angles(count, d, cone, angle):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1 if cone else count, d)) + angle * rng.standard_normal((2, count, d))
    x, y = x * rng.uniform(1, 9, (2, count, 1))
    matrix, cost = cosine_costs(x, y), fastemd.PointCost(x, y, metric="cosine")
    weights = rng.integers(1, 5, count)
    plan = fastemd.solve(weights, weights, cost)
    assert fastemd.certify(plan, weights, weights, matrix).ok
    assert fastemd.certify(plan, weights, weights, cost).ok
    distance = pytest.approx(plan.cost / weights.sum(), rel=1e-11, abs=0)
    assert fastemd.wasserstein(x, y, weights, weights, metric="cosine") == distance
    assert fastemd.pairwise.wasserstein([x, y], None, [weights] * 2, metric="cosine")[0, 1] == distance


@pytest.mark.parametrize("limit", [1e200, -1e200])
@pytest.mark.parametrize("shape", [(5, 5), (5, 8), (200, 190)])
def test_a_cost_limit_may_dwarf_the_costs_of_points(shape, limit):
    rng = np.random.default_rng(0)
    x, y = (1e-60 * rng.random((count, 2)) for count in shape)
    cost = fastemd.PointCost(x, y, p=2)
    result = fastemd.assignment(cost, cost_limit=limit)
    assert result.cost == pytest.approx(fastemd.assignment(cost).cost * (limit > 0), rel=1e-11, abs=0)
    assert fastemd.certify(result, None, None, cost, cost_limit=limit).ok


def test_a_cost_limit_survives_a_change_of_unit():
    x, y = [[0, 0], [1, 0]], [[1e-3, 0], [1, 0]]
    assert fastemd.assignment(fastemd.PointCost(x, y, p=100), cost_limit=1).cost == pytest.approx(
        1e-300, rel=1e-11, abs=0
    )


@pytest.mark.parametrize("gap", [1.1e-3, 1.2e-3, 1.3e-3, 1.4e-3])
def test_an_empty_bin_is_feasible_where_its_cost_underflows(gap):
    x = np.array([0, gap, 1]) * 2**10
    plan = fastemd.solve([1, 0, 1], [1, 0, 1], fastemd.PointCost(x, x, p=99))
    assert plan.u[1] + plan.v[0] <= x[1] ** 99 * (1 + 1e-11)


def test_costs_of_a_few_subnormal_steps_are_solved():
    rng = np.random.default_rng(0)
    steps, a, b = rng.integers(0, 60, (3000, 30)), np.ones(3000), np.full(30, 100.0)
    assert fastemd.emd(a, b, steps * 5e-324) == fastemd.emd(a, b, steps) * 5e-324


@pytest.mark.parametrize(("penalty", "expected"), [(0, 2), (1e-300, 1e100)])
def test_a_penalty_per_unit_does_not_overflow_on_the_way(penalty, expected):
    value = fastemd.emd([1e-200], [1e200], [[2]], extra_mass_penalty=penalty, per_unit=True)
    assert value == pytest.approx(expected, rel=1e-11)


def test_a_bin_filled_by_a_million_equal_ones_gets_all_its_weight():
    a = np.append(np.full(10**6, 0.1), 0.2)
    assert fastemd.emd(a, [a.sum()], np.ones((len(a), 1))) == pytest.approx(a.sum(), rel=1e-13)


def test_components_that_balance_only_together_do_not_loop():
    exponents = """
        50 137 58 100 155 77 33 18 45 126 127 125  97 106 115 152 193 117 156 21 12 82 0 145
        0 41 41 36 1 69 175 41 126 159 119 41  145 156 81 103 192 112 87 50 8 123 74 127
        141 170 129 88 73 127 166 126 38 174 75 83  179 193 40 146 77 195 89 137 8 117 21 141
        69 162 40 16 70 118 122 151 193 156 10 7  116 70 49 32 100 138 54 47 5 12 138 146
        74 140 177 177 120 164 129 163 195 97 41 71  126 22 170 173 10 139 0 148 142 146 192 82
        9 24 118 170 15 137 66 33 17 19 44 86  7 191 177 162 48 102 157 27 0 96 63 45"""
    a, b = [1, 2, 2, 1, 2, 2, 1, 1, 2, 2, 2, 1e-13], np.full(12, 8)
    cost = 2 ** np.array(exponents.split(), float).reshape(12, 12)
    assert fastemd.emd(a, b, cost, mass=2) == pytest.approx(2, rel=1e-11)


def test_certify_measures_duals_far_from_the_scale_of_the_costs():
    tiny = fastemd.PointCost(np.eye(2) * 1e-4, np.array([[0, 0], [1, 1], [2, 0]]) * 1e-4, p=100)
    certificate = fastemd.certify(fastemd.assignment(tiny, cost_limit=1), None, None, tiny, cost_limit=1)
    assert certificate.ok and certificate.dual_violation < 1e-11
    cost = fastemd.PointCost([[0, 0], [5, 0]], [[0, 0], [5, 1]], p=2)
    result = dataclasses.replace(fastemd.assignment(cost), u=np.array([0.0, 1]), v=np.array([1e-300, 0]))
    assert fastemd.certify(result, None, None, cost).ok


def test_arcs_found_late_send_no_weight_back_to_the_root():
    """Pairs that balance but for their last digits, and good arcs that hide behind a few cheap columns."""
    for seed in (0, 6, 11, 20, 82, 254, 263):
        rng, n = np.random.default_rng(seed), 250
        a = rng.random(n)
        b = a * (1 + 2.0**-52 * rng.integers(-1, 2, n))
        cost = 1 + 1e-3 * rng.random((n, n)) - 2e-3 * np.eye(n)
        cost[:, :30] -= 1
        i, j = rng.integers(30, n, (2, 3))
        cost[i, j] = cost[j, i] = 0.95
        plan = fastemd.solve(a, b, cost, warm_start=fastemd.solve(a, b, 1 - np.eye(n)))
        assert fastemd.certify(plan, a, b, cost).ok
