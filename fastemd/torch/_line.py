"""W_p on the line and the circle as a loss. The distance needs no plan, so the backward pass finds that."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.errors import Names
from fastemd._inputs.samples import Samples, keep_mask
from fastemd._inputs.weights import shares
from fastemd._runtime.memory import allocate
from fastemd._single import line
from fastemd._single.line import NanPolicy, read_pair
from fastemd._single.line_plan import LinePlan, line_plan
from fastemd._single.transport import solve
from fastemd.torch._autograd import Gradients, Solved, TensorLike, differentiable
from fastemd.torch._batches import Shape, quotient, stacked, summed_at, through_normalisation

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
        The circumference of a circle. The backward pass then forms an n × m matrix, for one item at a time.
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


class Lines(NamedTuple):
    """k pairs of samples, (k, n) and (k, m). Weights have those shapes, or are one vector for all."""

    x: FloatArray
    y: FloatArray
    a: FloatArray | None
    b: FloatArray | None


def line_gradients(
    lines: Lines,
    names: Names,
    wanted: set[str],
    distances: FloatArray,
    factors: FloatArray,
    p: float,
    workers: int | None,
    period: float | None = None,
) -> dict[str, FloatArray]:
    """The gradients of `factors @ distances` by the wanted fields of `lines`, which go by `names`."""
    x, y, a, b = lines
    distances, factors = distances[:, None], factors[:, None]
    if period is not None:
        x, y = np.fmod(x, period), np.fmod(y, period)
        plan = _circle_plans(Lines(x, y, a, b), distances, p, period, workers)
    elif p < math.inf and wanted.intersection(names[2:]):
        plan = _plans_with_duals(lines, distances, p, workers)
    else:
        plan = line_plan(x, y, a, b, workers=workers)
    gradients = {}
    if wanted.intersection(names[:2]):
        items = np.arange(len(x))[:, None]
        rows, cols = items * x.shape[1] + plan.rows, items * y.shape[1] + plan.cols
        gaps = np.where(plan.flow > 0, x.take(rows) - y.take(cols), 0)
        if period is not None:
            gaps = _shorter_way(gaps, period)
        slopes = factors * _slopes(quotient(gaps, distances), plan.flow, p)
        for name, places, sign, shape in ((names[0], rows, 1, x.shape), (names[1], cols, -1, y.shape)):
            if name in wanted:
                gradients[name] = sign * summed_at(places, slopes, shape)
    for name, weights, duals, shape in ((names[2], a, plan.u, x.shape), (names[3], b, plan.v, y.shape)):
        if name in wanted and weights is not None:
            gradients[name] = (
                np.zeros(shape)  # W_∞ is a step function of the weights
                if p == math.inf
                else through_normalisation(duals, weights) * (factors * distances / p)
            )
    return gradients


def _slopes(gaps: FloatArray, flow: FloatArray, p: float) -> FloatArray:
    """The derivative of W_p by each gap, which comes in units of W_p."""
    if p == math.inf:
        # The gap that equals the distance. Wider ones carry only the weights' rounding.
        flow = (np.arange(gaps.shape[1]) == np.abs(np.abs(gaps) - 1).argmin(1)[:, None]).astype(float)
    elif p > 1:
        flow = flow * np.abs(gaps) ** (p - 1)
    return flow * np.sign(gaps)


def _plans_with_duals(lines: Lines, distances: FloatArray, p: float, workers: int | None) -> LinePlan:
    """The duals are in units of W_p^p, which itself may be beyond float64."""
    mantissas, exponents = np.frexp(distances)
    x, y = np.ldexp(lines.x, -exponents), np.ldexp(lines.y, -exponents)
    plan = line_plan(x, y, lines.a, lines.b, p=p, workers=workers)
    return plan._replace(u=quotient(plan.u, mantissas**p), v=quotient(plan.v, mantissas**p))


def _circle_plans(
    lines: Lines, distances: FloatArray, p: float, period: float, workers: int | None
) -> LinePlan:
    """As `_plans_with_duals`, from the general solver."""
    (count, n), m = lines.x.shape, lines.y.shape[1]
    rows, cols = np.zeros((2, count, n + m - 1), np.int64)
    plans = LinePlan(rows, cols, np.zeros(rows.shape), np.zeros((count, n)), np.zeros((count, m)))
    cost = allocate((n, m), "the gradient on a circle", "use fewer samples, or bin them")
    for k in np.flatnonzero(distances):
        for i, value in enumerate(lines.x[k]):
            cost[i] = np.abs(_shorter_way(value - lines.y[k], period))
        with np.errstate(over="ignore"):
            np.power(np.divide(cost, distances[k], out=cost), p, out=cost)
        a, b = (
            None if weights is None else shares(weights[k], weights[k].shape)
            for weights in (lines.a, lines.b)
        )
        plan = solve(a, b, cost, workers=workers)
        for field, values in zip(plans, (plan.rows, plan.cols, plan.flow, plan.u, plan.v), strict=True):
            field[k, : len(values)] = values
    return plans


def _shorter_way(gaps: FloatArray, period: float) -> FloatArray:
    return gaps - period * np.rint(gaps / period)


def _solve(wanted: set[str], *, axis: int, options: dict[str, Any], **given: Any) -> Solved:
    u, u_weights = _with_equal_axes(given["u"], given["u_weights"], "u")
    v, v_weights = _with_equal_axes(given["v"], given["v_weights"], "v")
    values = line.wasserstein_1d(u, v, u_weights, v_weights, axis=axis, **options)

    def pullback(upstream: FloatArray) -> Gradients:
        first, second = read_pair(u, v, u_weights, v_weights, axis)
        (x, a, x_present), (y, b, y_present) = _rows(first, values.shape), _rows(second, values.shape)
        period = None if options["period"] is None else float(options["period"])
        distances, factors = np.nan_to_num(values.ravel()), upstream.ravel()
        gradients = line_gradients(
            Lines(x, y, a, b),
            _NAMES,
            wanted,
            distances,
            factors,
            float(options["p"]),
            options["workers"],
            period,
        )
        for name, rows in gradients.items():
            rows = np.where(x_present if name[0] == "u" else y_present, rows, 0)
            rows[np.isnan(values.ravel()) & (factors != 0)] = np.nan
            gradients[name] = (
                rows.sum(0)
                if np.ndim(given[name]) == 1
                else np.moveaxis(rows.reshape(*values.shape, rows.shape[1]), -1, first.axis)
            )
        return gradients

    return Solved(values, pullback)


def _with_equal_axes(values: object, weights: object, name: str) -> tuple[Any, Any]:
    """So that either may have batch axes that the other lacks."""
    samples = keep_mask(values, name)
    masses = None if weights is None else keep_mask(weights, f"{name}_weights")
    if masses is None or masses.ndim <= 1 or samples.ndim == 0:
        return samples, masses
    return samples[(None,) * (masses.ndim - samples.ndim)], masses[(None,) * (samples.ndim - masses.ndim)]


def _rows(samples: Samples, batch: Shape) -> tuple[FloatArray, FloatArray | None, Any]:
    """Values, weights, and which values are present. A NaN becomes a weightless copy of another value."""
    values, weights = stacked(np.moveaxis(samples.values, samples.axis, -1), batch), samples.weights
    if weights is not None:
        weights = stacked(weights if weights.ndim == 1 else np.moveaxis(weights, samples.axis, -1), batch)
    present = ~np.isnan(values)
    if not present.all():
        values = np.where(present, values, np.nan_to_num(np.fmax.reduce(values, 1, keepdims=True)))
        weights = np.where(present, 1.0 if weights is None else weights, 0)
        weights[~weights.any(1)] = 1  # only where NaN propagates, and then the plan is not used
    return values, weights, present
