"""The loss on masses and a cost."""

import math
from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.sparse import coo_array
from tensors import gradcheck, gradients, leaf, plain, points, weights

import fastemd
import fastemd.torch as losses

RULES = [
    {"mass": "min"},
    {"mass": 0.9},
    {"extra_mass_penalty": 0.7},
    {"extra_mass_penalty": "max"},
]


@pytest.mark.parametrize("per_unit", [False, True])
@pytest.mark.parametrize("rule", [{}, *RULES], ids=str)
def test_emd(rule, per_unit):
    a, b, cost = weights(2, 4), weights(2, 5), points(2, 4, 5)
    a = leaf(a * torch.tensor([[0.7], [3]]))  # the lighter side, then the heavier
    if not rule:
        b = leaf(b * (a.sum(1) / b.sum(1))[:, None])
    loss = partial(losses.emd, per_unit=per_unit, **rule)
    expected = fastemd.batch.emd(*plain(a, b, cost), per_unit=per_unit, **rule)
    assert_allclose(loss(a, b, cost).detach(), expected, rtol=1e-12)
    assert_allclose(loss(*plain(a, b, cost)), expected, rtol=1e-6)
    gradcheck(loss, a, b, cost)
    gradcheck(loss, leaf(a[1]), leaf(b[1]), leaf(cost[1].T.contiguous().T))
    gradcheck(loss, a, b, leaf(cost[0]))
    gradcheck(lambda a, cost: loss(a if rule else a / a.sum(-1, True), None, cost), a, cost)


@pytest.mark.parametrize("per_unit", [False, True])
@pytest.mark.parametrize("option", ["mass", "extra_mass_penalty"])
def test_emd_by_its_option(option, per_unit):
    inputs = weights(2, 4), weights(2, 5), points(2, 4, 5)
    gradcheck(lambda value: losses.emd(*inputs, per_unit=per_unit, **{option: value}), leaf(0.8))


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_emd_on_costs_that_are_no_tensors(rule):
    x, y = plain(points(6, 2), points(6, 2))
    stored = np.abs(x @ y.T) * (np.add.outer(range(6), range(6)) % 5 > 0)
    for cost in fastemd.PointCost(x, y, p=2), fastemd.GridCost((2, 3), spacing=(1, 1.3)), coo_array(stored):
        gradcheck(partial(losses.emd, cost=cost, **rule), weights(2, 6), weights(6))
    gradcheck(partial(losses.emd, cost=fastemd.GridCost((2, 3)), **rule), weights(2, 2, 3), weights(2, 3))


@pytest.mark.parametrize("rule", [{}, *RULES], ids=str)
def test_forbidden_pairs(rule):
    allowed = ~torch.eye(4, dtype=torch.bool)
    a, b = weights(4), weights(4)
    b = b if rule else leaf(b * a.sum() / b.sum())
    gradcheck(lambda a, b, cost: losses.emd(a, b, cost.where(allowed, math.inf), **rule), a, b, points(4, 4))
    found = gradients(partial(losses.emd, **rule), a, b, leaf(points(4, 4).where(allowed, math.inf)))
    assert all(each.isfinite().all() for each in found) and not found[2].diagonal().any()


def test_an_empty_side_under_a_penalty():
    a, b, cost = weights(3), leaf([0, 0]), weights(3, 2)
    found = gradients(partial(losses.emd, extra_mass_penalty=5), a, b, cost)
    assert found[0].tolist() == [5, 5, 5] and found[1].isfinite().all() and not found[2].any()


def test_costs_broadcast():
    a, b, cost = weights(2, 1, 4), weights(3), points(3, 4, 3)
    loss = partial(losses.emd, mass="min")
    assert loss(a, b, cost)[1, 2].item() == pytest.approx(
        fastemd.emd(*plain(a[1, 0], b, cost[2]), mass="min")
    )
    gradcheck(loss, a, b, cost)
    gradcheck(partial(losses.emd, None, None), points(1, 1, 4, 3))


def test_at_a_kink_the_gradient_is_an_optimal_plan_and_its_duals():
    cost = leaf(torch.randint(3, (8, 8)))
    a, b = leaf(torch.ones(8)), leaf(torch.ones(8))
    value = losses.emd(a, b, cost).item()
    u, v, plan = gradients(losses.emd, a, b, cost)
    assert plan.sum(0).tolist() == plan.sum(1).tolist() == [1] * 8
    assert (plan * cost).sum().item() == value == pytest.approx(u.sum() + v.sum())
    assert (u[:, None] + v <= cost + 1e-12).all()
