"""Losses on the line and the circle."""

import math
from functools import partial

import pytest
import torch
from numpy.testing import assert_allclose
from tensors import gradcheck, gradients, leaf, plain, points, weights

import fastemd
import fastemd.torch as losses


@pytest.mark.parametrize("period", [None, 1.7])
@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_line_and_circle(p, period):
    inputs = points(2, 6), points(2, 5), weights(2, 6), weights(2, 5)
    loss = partial(losses.wasserstein_1d, p=p, period=period)
    assert_allclose(
        loss(*inputs).detach(), fastemd.wasserstein_1d(*plain(*inputs), p=p, period=period, axis=1)
    )
    gradcheck(loss, *inputs)
    gradcheck(loss, points(6), points(4))


@pytest.mark.parametrize("p", [1, 2, 7])
@pytest.mark.parametrize("kind", ["equal", "random", "counts"])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 4), (12, 12), (12, 18), (41, 23)])
def test_the_cut_circle_has_an_optimal_plan(n, m, kind, p):
    spread = torch.logspace(-6, 1, 30, dtype=torch.float64)[:, None]
    u, v = leaf(points(30, n) * spread + 0.85), leaf(points(30, m) * spread + points(30, 1) * spread + 0.85)
    a, b = (weights(30, size).detach() ** 9 for size in (n, m))
    if kind != "random":
        a, b = (torch.randint(3, (30, size)) + (torch.arange(size) == 0) for size in (n, m))
    a, b = (None, None) if kind == "equal" else (a, b)
    loss = partial(losses.wasserstein_1d, p=p, period=1.7)
    found = gradients(lambda u, v: loss(u, v, a, b), u, v)
    expected = gradients(lambda u, v, a: loss(u, v, a, b), u, v, leaf(torch.ones(n) if a is None else a))
    for each, usual in zip(found, expected[:2], strict=True):
        assert_allclose(each, usual, atol=1e-7)


def test_line_at_infinity():
    gradcheck(
        partial(losses.wasserstein_1d, p=math.inf), points(2, 6), points(2, 5), weights(6), weights(2, 5)
    )


@pytest.mark.parametrize(
    ("axis", "shapes", "result"),
    [
        (None, [(4,), (3,), (4,), (3,)], ()),
        (None, [(4,), (3,), (2, 4), (3, 1, 3)], (3, 2)),
        (None, [(2, 1, 4), (3, 3), (1, 4), (3,)], (2, 3)),
        (0, [(4, 2), (3, 1), (4,), (3, 2)], (2,)),
        (1, [(2, 4, 2), (3, 2), (1, 4, 2), (3,)], (2, 2)),
    ],
    ids=str,
)
def test_samples_broadcast(axis, shapes, result):
    inputs = *(points(*s) for s in shapes[:2]), *(weights(*s) for s in shapes[2:])
    loss = partial(losses.wasserstein_1d, p=2, axis=axis)
    assert loss(*inputs).shape == result
    gradcheck(loss, *inputs)


def test_nan_policies():
    u, v, a = leaf([[1, math.nan, 4], [0, 2, 7], [math.nan] * 3]), points(4), weights(3)
    loss = partial(losses.wasserstein_1d, p=2)
    found = gradients(lambda u, v, a: loss(u[0], v, a, nan_policy="omit"), u, v, a)
    expected = gradients(lambda u, v, a: loss(u[0, ::2], v, a[::2]), u, v, a)
    for each, usual in zip(found, expected, strict=True):
        assert_allclose(each, usual, atol=1e-14)
    values = loss(u, v, a, nan_policy="propagate")
    assert values.isnan().tolist() == [True, False, True]
    assert_allclose(
        torch.autograd.grad(values[1], v, retain_graph=True)[0],
        gradients(partial(loss, u[1], u_weights=a), v)[0],
    )
    assert torch.autograd.grad(values.sum(), v)[0].isnan().all()
