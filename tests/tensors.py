"""Inputs and checks for the tests of `fastemd.torch`."""

from functools import partial

import torch

import fastemd.torch as losses

sliced = partial(losses.sliced_wasserstein, projections=5, rng=0)
CLOUD_LOSSES = [losses.wasserstein, sliced]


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
