"""W_p on the line and the circle as a loss. The distance needs no plan, so the backward pass finds that."""

from functools import partial
from typing import Any

import numpy as np
import torch

from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.errors import Names
from fastemd._inputs.samples import Samples, keep_mask
from fastemd._single import line
from fastemd._single.line import NanPolicy, read_pair
from fastemd.torch._autograd import Gradients, Solved, TensorLike, differentiable
from fastemd.torch._batches import Shape, stacked
from fastemd.torch._line_gradients import Lines, line_gradients

_NAMES = ("u", "v", "u_weights", "v_weights")


def wasserstein_1d(
    u: TensorLike,
    v: TensorLike,
    u_weights: TensorLike | None = None,
    v_weights: TensorLike | None = None,
    *,
    p: float = 1,
    axis: int | None = None,
    period: float | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> torch.Tensor:
    """W_p between samples on the line or on a circle, differentiable in the samples and the weights.

    It is (∫₀¹ |U⁻¹(t) - V⁻¹(t)|^p dt)^(1/p), in the units of the samples.

    Parameters
    ----------
    u, v : Tensor, shapes (..., n) and (..., m)
    u_weights, v_weights : Tensor, shapes (..., n) and (..., m), optional
        Non-negative, and normalised on each side.
    axis : int, optional
        The axis that holds the samples; by default, the last.
    period : float, optional
        The circumference of a circle.
    p, nan_policy, workers
        As in `fastemd.wasserstein_1d`. An omitted NaN and its weight have gradient 0.

    Returns
    -------
    Tensor, shape (...)

    Examples
    --------
    >>> u = torch.tensor([[0.0, 2.0], [6.0, 1.0]], requires_grad=True)
    >>> loss = wasserstein_1d(u, torch.tensor([3.0, 5.0]))
    >>> loss.sum().backward()
    >>> loss.tolist(), u.grad.tolist()
    ([3.0, 1.5], [[-0.5, -0.5], [0.5, -0.5]])
    """
    options = {"p": p, "period": period, "nan_policy": nan_policy, "workers": workers}
    solver = partial(_solve, axis=-1 if axis is None else axis, options=options)
    return differentiable(solver, u=u, v=v, u_weights=u_weights, v_weights=v_weights)


def _solve(wanted: set[str], *, axis: int, options: dict[str, Any], **given: Any) -> Solved:
    u, u_weights = _with_equal_axes(given["u"], given["u_weights"], "u")
    v, v_weights = _with_equal_axes(given["v"], given["v_weights"], "v")
    along: Any = None if axis == -1 and u.ndim == v.ndim == 1 else axis  # the single call is quicker
    values = np.asarray(line.wasserstein_1d(u, v, u_weights, v_weights, axis=along, **options))

    def pullback(upstream: FloatArray) -> Gradients:
        first, second = read_pair(u, v, u_weights, v_weights, axis)
        (x, a), (y, b) = _rows(first, values.shape), _rows(second, values.shape)
        p, period = float(options["p"]), options["period"] and float(options["period"])
        by_rows = line_gradients if options["nan_policy"] == "raise" else _gradients_despite_nan
        gradients = by_rows(
            Lines(x, y, a, b), _NAMES, wanted, values.ravel(), upstream.ravel(), p, options["workers"], period
        )
        return {
            name: rows.sum(0)
            if given[name].ndim == 1
            else np.moveaxis(rows.reshape(*values.shape, rows.shape[1]), -1, first.axis)
            for name, rows in gradients.items()
        }

    return Solved(values, pullback)


def _with_equal_axes(values: object, weights: object, name: str) -> tuple[Any, Any]:
    """So that either may have batch axes that the other lacks."""
    samples = keep_mask(values, name)
    masses = None if weights is None else keep_mask(weights, f"{name}_weights")
    if masses is None or masses.ndim <= 1 or samples.ndim == 0:
        return samples, masses
    return samples[(None,) * (masses.ndim - samples.ndim)], masses[(None,) * (samples.ndim - masses.ndim)]


def _rows(samples: Samples, batch: Shape) -> list[Any]:
    """The values and the weights, each with a row for each problem."""
    rows = []
    for array in samples.values, samples.weights:
        if array is not None and array.ndim > 1:
            array = np.moveaxis(array, samples.axis, -1)
        rows.append(None if array is None else stacked(array, batch))
    return rows


def _gradients_despite_nan(
    lines: Lines, names: Names, wanted: set[str], distances: FloatArray, factors: FloatArray, *options: Any
) -> dict[str, FloatArray]:
    """`line_gradients`, with 0 by each NaN and its weight, and NaN throughout where the distance is NaN."""
    (x, a), (y, b) = _without_nan(lines.x, lines.a), _without_nan(lines.y, lines.b)
    gradients = line_gradients(Lines(x, y, a, b), names, wanted, np.nan_to_num(distances), factors, *options)
    for name, rows in gradients.items():
        rows[np.isnan(lines.y if names.index(name) % 2 else lines.x)] = 0
        rows[np.isnan(distances) & (factors != 0)] = np.nan
    return gradients


def _without_nan(values: FloatArray, weights: FloatArray | None) -> tuple[FloatArray, FloatArray | None]:
    """A NaN becomes a weightless copy of another value."""
    present = ~np.isnan(values)
    if not present.all():
        values = np.where(present, values, np.nan_to_num(np.fmax.reduce(values, 1, keepdims=True)))
        weights = np.where(present, 1.0 if weights is None else weights, 0)
        weights[~weights.any(1)] = 1  # only where NaN propagates, and then the plan is not used
    return values, weights
