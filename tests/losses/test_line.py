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
    masses = [torch.ones(30, size) if each is None else each for each, size in ((a, n), (b, m))]
    masses = [each.double() / each.double().sum(1, keepdim=True) for each in masses]
    expected = gradients(lambda u, v: losses.emd(*masses, circle_costs(u, v, p)) ** (1 / p), u, v)
    for each, usual in zip(found, expected, strict=True):
        assert_allclose(each, usual, atol=1e-7)


def circle_costs(u, v, p):
    gaps = u[..., :, None] - v[..., None, :]
    return (gaps - 1.7 * torch.round(gaps / 1.7)).abs() ** p


@pytest.mark.parametrize("p", [1, 2, 7, 30])
@pytest.mark.parametrize("kind", ["equal", "random", "skewed", "counts"])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 4), (5, 1), (12, 12), (12, 18), (41, 23)])
def test_the_gradient_by_weights_on_a_circle_is_an_optimal_dual(n, m, kind, p):
    spread = torch.logspace(-4, 1, 30, dtype=torch.float64)[:, None]
    u, v = (
        (points(30, n) * spread + 0.85).detach(),
        ((points(30, m) + points(30, 1)) * spread + 0.85).detach(),
    )
    draw = {
        "equal": lambda size: torch.ones(30, size),
        "random": lambda size: weights(30, size),
        "skewed": lambda size: weights(30, size) ** 9,
        "counts": lambda size: torch.randint(3, (30, size)) + (torch.arange(size) == 0),
    }[kind]
    a, b = leaf(draw(n)), leaf(draw(m))
    distances = losses.wasserstein_1d(u, v, a, b, p=p, period=1.7)
    by_a, by_b = torch.autograd.grad(distances.sum(), (a, b))
    distances, totals = distances.detach()[:, None], [each.detach().sum(1, keepdim=True) for each in (a, b)]
    # In units of W_p^p both duals have mean 0, so with 1 added their objective is the optimum.
    first, second = by_a * totals[0] * p / distances, by_b * totals[1] * p / distances
    costs = circle_costs(u, v, p) / distances[..., None] ** p
    sizes = costs + first.abs()[:, :, None] + second.abs()[:, None, :] + 1
    assert ((first[:, :, None] + second[:, None, :] + 1 - costs) / sizes).max() < 1e-8


def test_the_gradient_by_weights_on_a_circle_forms_no_matrix():
    u, v, a = points(100_000).detach(), points(60_000).detach() + 0.2, weights(100_000)
    (gradient,) = gradients(lambda a: losses.wasserstein_1d(u, v, a, p=2, period=5), a)
    step = 1e-6 * torch.cos(u * (2 * math.pi / 5))
    ends = [fastemd.wasserstein_1d(*plain(u, v, a + sign * step), p=2, period=5) for sign in (1, -1)]
    assert float(gradient @ step) == pytest.approx((ends[0] - ends[1]) / 2, rel=1e-4)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1022])
def test_gradients_on_a_circle_at_any_scale(scale):
    inputs = [leaf(points(7).tanh()), leaf(points(5).tanh()), weights(7)]
    expected = gradients(partial(losses.wasserstein_1d, p=2, period=3), *inputs)
    scaled = leaf(inputs[0] * scale), leaf(inputs[1] * scale), inputs[2]
    found = gradients(partial(losses.wasserstein_1d, p=2, period=3 * scale), *scaled)
    assert_allclose(torch.cat([*found[:2], found[2] / scale]), torch.cat(expected), rtol=1e-9)
    empty = gradients(partial(losses.wasserstein_1d, period=scale), points(0, 3), points(0, 2), weights(0, 3))
    assert empty[2].shape == (0, 3)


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
