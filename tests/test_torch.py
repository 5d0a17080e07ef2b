"""Values against the native calls, and gradients against finite differences and closed forms."""

import math
import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import coo_array

import fastemd

torch = pytest.importorskip("torch")
losses = pytest.importorskip("fastemd.torch")

METRICS = ["euclidean", "cityblock", "chebyshev", "cosine"]
sliced = partial(losses.sliced_wasserstein, projections=5, rng=0)
CLOUD_LOSSES = [losses.wasserstein, sliced]
RULES = [
    {"mass": "min"},
    {"mass": 0.9},
    {"extra_mass_penalty": 0.7},
    {"extra_mass_penalty": "max"},
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def points(*shape):
    return torch.randn(shape, dtype=torch.float64).requires_grad_()


def weights(*shape):
    return (torch.rand(shape, dtype=torch.float64) + 0.3).requires_grad_()


def leaf(values):
    return torch.as_tensor(values, dtype=torch.float64).detach().clone().requires_grad_()


def plain(*tensors):
    return [tensor.detach().numpy() for tensor in tensors]


def gradients(loss, *inputs):
    return torch.autograd.grad(loss(*inputs).sum(), inputs)


def gradcheck(loss, *inputs):
    assert torch.autograd.gradcheck(loss, inputs, eps=1e-7, atol=1e-6, rtol=1e-5)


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


def test_costs_broadcast():
    a, b, cost = weights(2, 1, 4), weights(3), points(3, 4, 3)
    loss = partial(losses.emd, mass="min")
    assert loss(a, b, cost)[1, 2].item() == pytest.approx(
        fastemd.emd(*plain(a[1, 0], b, cost[2]), mass="min")
    )
    gradcheck(loss, a, b, cost)
    gradcheck(partial(losses.emd, None, None), points(1, 1, 4, 3))


def test_an_empty_batch():
    cases = [(loss, points(0, 4, 2), points(3, 2), weights(0, 4)) for loss in CLOUD_LOSSES]
    cases += [(losses.wasserstein_1d, points(0, 4), points(3), weights(4))]
    cases += [(losses.emd, weights(0, 4), weights(3), points(0, 4, 3))]
    for loss, *inputs in cases:
        assert loss(*inputs).shape == (0,)
        assert not any(each.any() for each in gradients(loss, *inputs))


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


def test_at_a_kink_the_gradient_is_an_optimal_plan_and_its_duals():
    cost = leaf(torch.randint(3, (8, 8)))
    a, b = leaf(torch.ones(8)), leaf(torch.ones(8))
    value = losses.emd(a, b, cost).item()
    u, v, plan = gradients(losses.emd, a, b, cost)
    assert plan.sum(0).tolist() == plan.sum(1).tolist() == [1] * 8
    assert (plan * cost).sum().item() == value == pytest.approx(u.sum() + v.sum())
    assert (u[:, None] + v <= cost + 1e-12).all()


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


def every_loss(dtype=torch.float64):
    """Each as a function of one (4, 3) tensor."""
    other = points(5, 3).detach().to(dtype)
    return [
        lambda x: losses.wasserstein(x, other, p=2),
        lambda x: sliced(x, other),
        lambda x: losses.wasserstein_1d(x, other[0]),
        lambda x: losses.emd(None, None, x),
    ]


@pytest.mark.parametrize("device", ["cpu", *(["cuda"] if torch.cuda.is_available() else [])])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_results_keep_dtype_and_device(dtype, device):
    x = points(4, 3).detach().to(device, dtype).requires_grad_()
    for loss in every_loss(dtype):
        (found,), (exact,) = gradients(loss, x), gradients(loss, leaf(x))
        assert (loss(x).dtype, loss(x).device, found.dtype, found.device) == (dtype, x.device) * 2
        assert torch.equal(loss(x), loss(leaf(x)).to(dtype))
        torch.testing.assert_close(found, exact.to(dtype))


def test_mixed_and_integer_dtypes():
    x, counts = points(4, 2), torch.tensor([1, 2, 3, 4])
    assert losses.wasserstein(x.float(), x).dtype == torch.float64
    assert losses.wasserstein(x.float(), np.zeros((1, 2)), counts).dtype == torch.float32
    assert losses.wasserstein_1d(counts, counts + 2).dtype == torch.get_default_dtype()
    with pytest.raises(ValueError, match="equal totals"):
        losses.emd(torch.tensor([10**6]), torch.tensor([10**6 + 1]), points(1, 1))


def test_autograd_features():
    x = points(4, 3)
    for loss in every_loss():
        (expected,) = gradients(loss, x)
        assert torch.equal(torch.func.grad(lambda x, loss=loss: loss(x).sum())(x.detach()), expected)
        with torch.inference_mode():
            assert not loss(x).requires_grad
        (first,) = torch.autograd.grad(loss(x).sum() + x.square().sum(), x, create_graph=True)
        with pytest.raises(NotImplementedError, match="first derivatives only"):
            first.sum().backward()
        changed = x.clone()
        value = loss(changed).sum()
        changed += 1
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            value.backward()


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # from PyTorch, at any break in a graph
def test_compiled_code_leaves_the_solve_alone():
    x, graphs = points(4, 3), []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    def step(x):
        return torch.autograd.grad(losses.emd(None, None, x), x)[0]

    assert torch.equal(torch.compile(step, backend=backend)(x), step(x)) and not graphs


def test_an_array_may_be_reused_before_the_backward_pass():
    u, buffer = leaf([0.0]), np.array([1.0])
    value = losses.wasserstein_1d(u, buffer)
    buffer[0] = -1
    assert torch.autograd.grad(value, u)[0].item() == -1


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


def spoiled(tensor, index, value):
    tensor = tensor.detach().clone()
    tensor[index] = value
    return tensor


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda x, a: losses.wasserstein(spoiled(x, (1, 2, 0), math.nan), x),
            ValueError,
            r"x holds NaN at \[1, 2, 0\]",
        ),
        (
            lambda x, a: losses.wasserstein(x, x, None, spoiled(a, (1, 3), -1)),
            ValueError,
            r"y_weights holds -1.0 at \[1, 3\]",
        ),
        (
            lambda x, a: losses.wasserstein(x, x, spoiled(a, 1, 0)),
            ValueError,
            r"x_weights sums to 0 at \[1, :\]",
        ),
        (lambda x, a: losses.wasserstein(x, x, a[:, :3]), ValueError, r"x_weights has shape \(2, 3\)"),
        (lambda x, a: losses.wasserstein(x, x[..., :2]), ValueError, "expected equal last axes"),
        (lambda x, a: losses.wasserstein(x, points(3, 4, 3)), ValueError, r"y has batch axes \(3,\)"),
        (lambda x, a: losses.wasserstein(x[:, :0], x), ValueError, "at least one point"),
        (lambda x, a: losses.wasserstein(x, x, p=0.5), ValueError, "p is 0.5"),
        (lambda x, a: losses.wasserstein(x, x, metric="l2"), ValueError, "metric is 'l2'"),
        (
            lambda x, a: losses.wasserstein(x, spoiled(x, (1, 2), 0), metric="cosine"),
            ValueError,
            r"y .* at \[1, 2\]",
        ),
        (lambda x, a: losses.wasserstein(x * 1j, x), TypeError, "x holds complex numbers"),
        (
            lambda x, a: losses.wasserstein_1d(a, spoiled(a, (0, 1), math.inf)),
            ValueError,
            r"v holds inf at \[0, 1\]",
        ),
        (lambda x, a: losses.emd(a, None, x), ValueError, r"a\[0\] sums to"),
        (lambda x, a: losses.emd(a, a, x), ValueError, r"b has shape \(2, 4\); expected \(..., 3\)"),
        (
            lambda x, a: losses.emd(None, None, spoiled(x, (1, 0, 2), math.nan)),
            ValueError,
            r"cost\[1\] holds NaN at \[0, 2\]",
        ),
        (lambda x, a: losses.emd(None, None, spoiled(x, (1, 0), math.inf)), fastemd.InfeasibleError, "1"),
        (
            lambda x, a: losses.emd(None, None, x[0].to_sparse()),
            TypeError,
            "cost is a torch.sparse_coo tensor",
        ),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(points(2, 4, 3), weights(2, 4))
