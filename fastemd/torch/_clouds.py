"""W_p between point clouds as a loss."""

from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from fastemd import batch
from fastemd._collections.each import transport_each
from fastemd._inputs.arrays import FloatArray, check_order
from fastemd._inputs.clouds import metric_code, unit_vectors
from fastemd._inputs.costs import Geometry
from fastemd._inputs.errors import refuse_where
from fastemd._inputs.rules import DISTANCE, TRANSPORT
from fastemd._results import Transport
from fastemd._single.transport import run
from fastemd._single.wasserstein import wasserstein as native_wasserstein
from fastemd.torch._autograd import Gradients, Solved, TensorLike, differentiable
from fastemd.torch._batches import (
    Clouds,
    Entries,
    quotient,
    read_clouds,
    summed_at,
    through_normalisation,
    through_unit_length,
)
from fastemd.torch._line_gradients import Lines, line_gradients

_NAMES = ("x", "y", "x_weights", "y_weights")
_LEAST_POWER = 1e-280  # a smaller W_p^p leaves too few digits in the duals


def wasserstein(
    x: TensorLike,
    y: TensorLike,
    x_weights: TensorLike | None = None,
    y_weights: TensorLike | None = None,
    *,
    p: float = 1,
    metric: str = "euclidean",
    progress: bool = False,
    workers: int | None = None,
) -> torch.Tensor:
    """W_p between point clouds, differentiable in the points and the weights.

    It is the p-th root of the least mean of `metric(x[i], y[j]) ** p`, in the unit of the coordinates. The
    cost matrix is never formed.

    Parameters
    ----------
    x, y : Tensor, shapes (..., n, d) and (..., m, d)
        Shape (n,) means d = 1.
    x_weights, y_weights : Tensor, shapes (..., n) and (..., m), optional
        Non-negative, and normalised on each side. Pad clouds of unequal sizes with points of weight 0.
    p, metric, progress, workers
        As in `fastemd.wasserstein`.

    Returns
    -------
    Tensor, shape (...)

    Examples
    --------
    >>> x = torch.tensor([[3.0, 4.0]], requires_grad=True)
    >>> loss = wasserstein(x, torch.zeros(1, 2))
    >>> loss.backward()
    >>> loss.item(), x.grad
    (5.0, tensor([[0.6000, 0.8000]]))
    """
    metric_code(metric)
    solve = partial(_solve, p=check_order(p, finite=True), metric=metric, progress=progress, workers=workers)
    return differentiable(solve, x=x, y=y, x_weights=x_weights, y_weights=y_weights)


def _solve(
    wanted: set[str], *, p: float, metric: str, progress: bool, workers: int | None, **given: object
) -> Solved:
    clouds = read_clouds(**given)
    if metric == "cosine":
        for name in "xy":
            points = np.asarray(given[name])
            sizes = np.abs(points if points.ndim == 1 else points.any(-1)).astype(float)
            refuse_where(sizes == 0, sizes, name, "directions, not zero vectors, for the cosine metric")
    on_line = clouds.x.shape[2] == 1 and metric != "cosine"
    if wanted and not on_line:
        return _solve_with_plans(clouds, wanted, p, metric, progress, workers)
    x, y, a, b = clouds[:4]
    if clouds.batch:
        values = batch.wasserstein(x, y, a, b, p=p, metric=metric, progress=progress, workers=workers)
    else:
        value = native_wasserstein(**given, p=p, metric=metric, progress=progress, workers=workers)  # type: ignore[arg-type]
        values = np.array([value])

    def pullback(upstream: FloatArray) -> Gradients:
        lines = Lines(x[..., 0], y[..., 0], a, b)
        return clouds.unstacked(line_gradients(lines, _NAMES, wanted, values, upstream.ravel(), p, workers))

    return Solved(values.reshape(clouds.batch), pullback)


def _solve_with_plans(
    clouds: Clouds, wanted: set[str], p: float, metric: str, progress: bool, workers: int | None
) -> Solved:
    x, y, units = _in_own_units(clouds, metric)
    costs = [Geometry(first, second, metric_code(metric), p) for first, second in zip(x, y, strict=True)]
    if metric == "cosine":
        given = zip(np.ascontiguousarray(clouds.x), np.ascontiguousarray(clouds.y), strict=True)
        costs = [cost._replace(vectors=vectors) for cost, vectors in zip(costs, given, strict=True)]
    plans: list[Transport]
    if clouds.batch:
        plans = transport_each(clouds.a, clouds.b, costs, DISTANCE, TRANSPORT, progress, workers)
    else:
        a, b = (None if weights is None else weights[0] for weights in (clouds.a, clouds.b))
        plans = [run(a, b, costs[0], DISTANCE, TRANSPORT, None, progress, workers)]
    distances = np.array([plan.cost for plan in plans])  # this rule takes the root
    with np.errstate(over="ignore", under="ignore"):
        values = np.ldexp(distances, units)
    if np.isinf(values).any():
        raise OverflowError("the result is beyond the range of float64")

    def pullback(upstream: FloatArray) -> Gradients:
        factors, gradients = upstream.ravel(), {}
        if wanted & {"x", "y"}:
            items, rows, cols, flow = Entries.of(plans)
            rows, cols = items * x.shape[1] + rows, items * y.shape[1] + cols
            gaps = x.reshape(-1, x.shape[2]).take(rows, 0) - y.reshape(-1, y.shape[2]).take(cols, 0)
            ratios, slopes = _metric_and_slopes(gaps, distances[items], metric)
            slopes *= (factors[items] * flow * ratios ** (p - 1))[:, None]
            for name, points, places, sign in (("x", clouds.x, rows, 1), ("y", clouds.y, cols, -1)):
                if name in wanted:
                    coordinates = places[:, None] * points.shape[2] + np.arange(points.shape[2])
                    gradient = sign * summed_at(coordinates, slopes, points.shape)
                    gradients[name] = (
                        through_unit_length(gradient, points) if metric == "cosine" else gradient
                    )
        for name, weights, side in (("x_weights", clouds.a, "u"), ("y_weights", clouds.b, "v")):
            if name in wanted and weights is not None:
                powers = distances**p
                if ((distances > 0) & (powers < _LEAST_POWER)).any():
                    raise OverflowError(f"at p={p:g}, the duals for {name} are beyond the range of float64")
                duals = np.reshape([getattr(plan, side) for plan in plans], weights.shape)
                relative = through_normalisation(quotient(duals, powers[:, None]), weights)
                gradients[name] = relative * (factors * values / p)[:, None]
        return clouds.unstacked(gradients)

    return Solved(values.reshape(clouds.batch), pullback)


def _in_own_units(clouds: Clouds, metric: str) -> tuple[FloatArray, FloatArray, NDArray[np.intc]]:
    """Each pair over 2**units, which keeps its distances below 1 and so its duals finite."""
    x, y = clouds.x, clouds.y
    if metric == "cosine":
        x, y = (unit_vectors(each.reshape(-1, each.shape[2]), "").reshape(each.shape) for each in (x, y))
        return x, y, np.zeros(len(x), np.intc)
    largest = np.maximum(np.abs(x).max((1, 2)), np.abs(y).max((1, 2)))
    units = np.frexp(largest)[1] + (2 * x.shape[2] - 1).bit_length()
    with np.errstate(under="ignore"):
        x, y = (np.ldexp(each, -units[:, None, None], order="C") for each in (x, y))
    return x, y, units


def _metric_and_slopes(gaps: FloatArray, distances: FloatArray, metric: str) -> tuple[FloatArray, FloatArray]:
    """The metric of each gap over its problem's distance, and the metric's gradient, which is 0 at 0."""
    relative = quotient(gaps, distances[:, None])
    if metric == "cosine":
        return np.einsum("ij,ij->i", relative, gaps) / 2, gaps
    if metric == "euclidean":
        lengths = np.sqrt(np.einsum("ij,ij->i", relative, relative))
        return lengths, quotient(relative, lengths[:, None])
    sizes, signs = np.abs(relative), np.sign(relative)
    if metric == "cityblock":
        return sizes.sum(1), signs
    return sizes.max(1), signs * (np.arange(gaps.shape[1]) == sizes.argmax(1)[:, None])
