"""The one bridge to autograd: tensors in, a solve on NumPy arrays, and its pullback on demand."""

import functools
import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from fastemd._inputs.arrays import FloatArray

TensorLike: TypeAlias = torch.Tensor | ArrayLike
Gradients: TypeAlias = Mapping[str, NDArray[Any]]

_F = TypeVar("_F")
# Otherwise torch.compile would rewrite the solve's NumPy calls as tensor operations.
_untraced: Callable[[_F], _F] = torch.compiler.disable


class Solved(NamedTuple):
    """`pullback` takes a factor for each value and returns the gradients of their sum, by argument name.

    A gradient may keep the batch axes along which its argument was broadcast.
    """

    values: FloatArray | float
    pullback: Callable[[FloatArray], Gradients] | None = None


@_untraced
def differentiable(solve: Callable[..., Solved], **arguments: object) -> torch.Tensor:
    """Calls `solve(wanted, **arguments)` with arrays for tensors. `wanted` names those needing gradients."""
    tensors = {name: value for name, value in arguments.items() if isinstance(value, torch.Tensor)}
    for name, tensor in tensors.items():
        if tensor.layout != torch.strided or tensor.is_nested:
            came = "nested" if tensor.is_nested else tensor.layout
            raise TypeError(f"{name} is a {came} tensor; expected a dense one")
    wanted = {name for name, tensor in tensors.items() if tensor.requires_grad and torch.is_grad_enabled()}
    if wanted:  # autograd would not notice a change to these before the backward pass
        arguments = {
            name: value if value is None else deepcopy(value)
            for name, value in arguments.items()
            if name not in tensors
        }
    call = _Call(solve, arguments, tuple(tensors), wanted)
    loss: torch.Tensor = _Loss.apply(call, *tensors.values())  # type: ignore[no-untyped-call]
    return loss


@dataclass
class _Call:
    solve: Callable[..., Solved]
    arguments: dict[str, object]
    names: tuple[str, ...]  # of the tensors
    wanted: set[str]
    pullback: Callable[[FloatArray], Gradients] | None = None


def _signed(function: _F) -> _F:
    """PyTorch asks for the signature of `forward` at every call, which takes longer than a small solve."""
    function.__signature__ = inspect.signature(function)  # type: ignore[attr-defined, arg-type]
    return function


class _Loss(torch.autograd.Function):
    @staticmethod
    @_signed
    def forward(*inputs: Any) -> torch.Tensor:
        call, *tensors = inputs
        arrays = dict(zip(call.names, map(_to_array, tensors), strict=True))
        values, call.pullback = call.solve(call.wanted, **(call.arguments | arrays))
        call.arguments = {}
        floats = {tensor.dtype for tensor in tensors if tensor.is_floating_point()}
        dtype = functools.reduce(torch.promote_types, floats or [torch.get_default_dtype()])
        device = tensors[0].device if tensors else torch.get_default_device()
        return torch.from_numpy(np.array(values)).to(device, dtype)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.call = inputs[0]
        # The pullback's arrays may share their memory. Saved, they are checked for changes in place.
        ctx.save_for_backward(*inputs[1:])

    @staticmethod
    @_untraced
    def backward(ctx: Any, *upstream: torch.Tensor) -> Any:
        gradients: Callable[..., Any] = _Gradient.apply if torch.is_grad_enabled() else _Gradient.forward
        return None, *gradients(ctx.call, *upstream, *ctx.saved_tensors)


class _Gradient(torch.autograd.Function):
    """A node of its own, so that a second derivative is an error. `once_differentiable` lets some be 0."""

    @staticmethod
    def forward(call: _Call, upstream: torch.Tensor, *tensors: torch.Tensor) -> Any:
        assert call.pullback is not None
        with np.errstate(under="ignore"):
            gradients = call.pullback(_to_array(upstream).astype(np.float64))
        return tuple(
            _to_gradient(gradients[name], tensor) if name in call.wanted else None
            for name, tensor in zip(call.names, tensors, strict=True)
        )

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *upstream: torch.Tensor) -> Any:
        raise NotImplementedError("fastemd.torch has first derivatives only")


def _to_gradient(array: NDArray[Any], tensor: torch.Tensor) -> torch.Tensor:
    gradient = torch.from_numpy(np.asarray(array))
    return (gradient if array.shape == tensor.shape else gradient.sum_to_size(tensor.shape)).to(tensor)


def _to_array(tensor: torch.Tensor) -> NDArray[Any]:
    if tensor.dtype.is_floating_point and tensor.dtype.itemsize < 4:  # NumPy lacks bfloat16
        tensor = tensor.float()
    return tensor.numpy(force=True)
