"""Losses between clouds: values against the native calls, gradients against differences and closed forms."""

import math
import tracemalloc
from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from tensors import CLOUD_LOSSES, gradcheck, gradients, leaf, plain, points, sliced, weights

import fastemd
import fastemd.torch as losses

METRICS = ["euclidean", "cityblock", "chebyshev", "cosine"]


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("p", [1, 2, 3.5])
@pytest.mark.parametrize("metric", METRICS)
def test_clouds(metric, p, d):
    inputs = points(2, 5, d), points(2, 4, d), weights(2, 5), weights(2, 4)
    loss = partial(losses.wasserstein, p=p, metric=metric)
    expected = fastemd.batch.wasserstein(*plain(*inputs), p=p, metric=metric)
    assert_allclose(loss(*inputs).detach(), expected, rtol=1e-12)
    with torch.no_grad():
        assert_allclose(loss(*inputs), expected, rtol=1e-12)
    gradcheck(loss, *inputs)


@pytest.mark.parametrize("p", [1, 2, 3.5, math.inf])
def test_sliced(p):
    inputs = points(2, 5, 3), points(2, 4, 3), weights(2, 5), weights(2, 4)
    expected = [
        fastemd.sliced_wasserstein(*item, p=p, projections=5, rng=0)
        for item in zip(*plain(*inputs), strict=True)
    ]
    assert_allclose(sliced(*inputs, p=p).detach(), expected)
    gradcheck(partial(sliced, p=p), *inputs)
    gradcheck(lambda *all: sliced(*all[:4], p=p, projections=all[4]), *inputs, points(3, 4))
    gradcheck(lambda directions: sliced(*plain(*inputs), p=p, projections=directions), points(3, 4))


@pytest.mark.parametrize("loss", CLOUD_LOSSES)
@pytest.mark.parametrize(
    "shapes",
    [
        [(4, 2), (3, 2), (4,), (3,)],
        [(4,), (3,), (4,), (3,)],
        [(2, 1, 4, 2), (3, 3, 2), (4,), (2, 1, 3)],
        [(4, 2), (3, 2), (2, 4), (3,)],
        [(4,), (2, 3, 1), (2, 4), (1, 3)],
        [(1, 2), (1, 2), (1,), (1,)],
    ],
    ids=str,
)
def test_clouds_broadcast(loss, shapes):
    gradcheck(partial(loss, p=2), *(points(*s) for s in shapes[:2]), *(weights(*s) for s in shapes[2:]))


@pytest.mark.parametrize("p", [1, 1.5, 2])
@pytest.mark.parametrize(
    "loss",
    [
        *(partial(losses.wasserstein, metric=metric) for metric in METRICS),
        sliced,
        lambda x, y, *rest, p: losses.wasserstein_1d(x.T, y.T, *rest, p=p),
        lambda x, y, *rest, p: losses.wasserstein_1d(x.T, y.T, *rest, p=p, period=3),
    ],
)
def test_coincident_points(loss, p):
    x, a = points(6, 2), weights(6)
    y, b = leaf(x), leaf(a)
    assert not loss(x, y, a, b, p=p).any()
    assert not any(each.any() for each in gradients(partial(loss, p=p), x, y, a, b))
    y = leaf(torch.cat([x[:5], x[5:] + 0.01]))
    found = gradients(partial(loss, p=p), x, y, a, b)
    assert all(each.isfinite().all() for each in found) and found[0][5].any()


@pytest.mark.parametrize(
    ("loss", "d", "place"),
    [
        *((loss, d, 0) for loss in CLOUD_LOSSES for d in (1, 2)),
        (losses.wasserstein, 2, -1e8),
        (losses.wasserstein, 1, -1e8),
        (sliced, 2, -1e8),
    ],
)
def test_padding_of_weight_zero_changes_nothing(loss, d, place):
    x, y, a = points(5, d), points(4, d), weights(5)
    padded = leaf(torch.cat([x, torch.full((2, d), place)])), y, leaf(torch.cat([a, torch.zeros(2)]))
    with_weights = lambda x, y, a: loss(x, y, a, p=2)  # noqa: E731
    found = gradients(with_weights, *padded)
    for each, expected in zip(found, gradients(with_weights, x, y, a), strict=True):
        assert_allclose(each[: len(expected)], expected, atol=1e-12)
    assert not found[0][5:].any() and found[2].isfinite().all()


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("loss", CLOUD_LOSSES)
@pytest.mark.parametrize(("scale", "p"), [(1e-200, 2), (1e200, 2), (1e-20, 40), (1e300, 1)])
def test_gradients_follow_the_scale(loss, d, scale, p):
    x, y, a, b = points(5, d), points(4, d), weights(5), weights(4)
    expected = gradients(partial(loss, p=p), x, y, a, b)
    found = gradients(partial(loss, p=p), leaf(x * scale), leaf(y * scale), leaf(a * scale), leaf(b * scale))
    for each, usual in zip(found, expected, strict=True):
        assert_allclose(each, usual, rtol=1e-8, atol=1e-11)


@pytest.mark.parametrize("loss", CLOUD_LOSSES)
def test_far_from_the_origin(loss):
    x, y = (leaf(points(n, 2) + 1e12) for n in (6, 5))
    expected = gradients(loss, leaf(x - 1e12), leaf(y - 1e12))
    for each, usual in zip(gradients(loss, x, y), expected, strict=True):
        assert_allclose(each, usual, atol=1e-12)


def test_a_huge_order_keeps_the_points_gradients_and_refuses_the_weights():
    x, y = points(4, 2), points(4, 2)
    gradcheck(partial(losses.wasserstein, p=600), x, y)
    with pytest.raises(OverflowError, match="x_weights"):
        losses.wasserstein(x, y, weights(4), p=600).backward()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_large_translation_has_the_known_gradient(metric):
    x = points(2, 700, 3)
    y = leaf(x[:, torch.randperm(700)] + torch.tensor([1.0, 2.0, 2.0]))
    (found,) = gradients(lambda x: losses.wasserstein(x, y, p=2, metric=metric), x)
    if metric == "euclidean":
        assert_allclose(found, np.broadcast_to([-1, -2, -2], x.shape) / 3 / 700)
    else:
        assert found.any() and (found * x).sum(-1).abs().max() < 1e-15  # lengths do not matter


def test_sliced_blocks_add_up():
    x, y, directions = points(6000, 3), points(5000, 3), points(3, 30)
    found = gradients(lambda x, y, each: sliced(x, y, p=2, projections=each), x, y, directions)

    def by_hand(x, y, each):
        unit = each / each.norm(dim=0)
        return losses.wasserstein_1d(x @ unit, y @ unit, p=2, axis=0).square().mean().sqrt()

    for each, expected in zip(found, gradients(by_hand, x, y, directions), strict=True):
        assert_allclose(each, expected, atol=1e-13)


def test_sliced_directions_follow_the_seed_and_advance_a_generator():
    x, y = points(2, 6, 3), points(5, 3)

    def after_seeding(x):
        torch.manual_seed(1)
        return losses.sliced_wasserstein(x, y, projections=4)

    gradcheck(after_seeding, x)
    assert not torch.equal(after_seeding(x), losses.sliced_wasserstein(x, y, projections=4))
    rng = np.random.default_rng(0)
    first, second = sliced(x, y, rng=rng), sliced(x, y, rng=rng)
    assert torch.equal(first, sliced(x, y)) and not torch.equal(first, second)
    assert torch.equal(*(torch.autograd.grad(each.sum(), x)[0] for each in (first, sliced(x, y))))


@pytest.mark.parametrize(
    "loss", [losses.wasserstein, lambda x, y, p: losses.wasserstein_1d(x[:, 0], y[:, 0], p=p, period=1)]
)
def test_a_loss_on_points_never_forms_the_matrix(loss):
    x, y = points(3000, 2), points(3000, 2)
    tracemalloc.start()
    try:
        loss(x, y, p=2).backward()
        assert tracemalloc.get_traced_memory()[1] < 3000 * 3000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "projections"), [((2, 10000), (2, 10000), 600), ((100, 2, 50), (1200, 50), 2)]
)
def test_sliced_holds_neither_many_directions_nor_copies_of_a_shared_cloud(x_shape, y_shape, projections):
    x, y = points(*x_shape), points(*y_shape).detach()
    tracemalloc.start()
    try:
        sliced(x, y, projections=projections).sum().backward()
        assert tracemalloc.get_traced_memory()[1] < 24e6  # half of either
    finally:
        tracemalloc.stop()


def test_sliced_directions_that_are_drawn_again_are_the_same():
    x, y = points(2, 3, 4000), points(3, 4000)
    rng, twin = np.random.default_rng(0), np.random.default_rng(0)
    drawn = sliced(x, y, projections=300, rng=rng)
    given = sliced(x, y, projections=twin.standard_normal((300, 4000)).T)
    assert_allclose(drawn.detach(), given.detach())
    assert_allclose(*(torch.autograd.grad(loss.sum(), x)[0] for loss in (drawn, given)), atol=1e-15)
    assert rng.random() == twin.random()
