"""What every loss owes PyTorch: dtypes, devices, empty batches and autograd's features."""

import numpy as np
import pytest
import torch
from tensors import CLOUD_LOSSES, gradients, leaf, points, sliced, weights

import fastemd.torch as losses


def test_an_empty_batch():
    cases = [(loss, points(0, 4, 2), points(3, 2), weights(0, 4)) for loss in CLOUD_LOSSES]
    cases += [(losses.wasserstein_1d, points(0, 4), points(3), weights(4))]
    cases += [(losses.emd, weights(0, 4), weights(3), points(0, 4, 3))]
    for loss, *inputs in cases:
        assert loss(*inputs).shape == (0,)
        assert not any(each.any() for each in gradients(loss, *inputs))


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
