"""The gradient of W_p between stacked samples on the line or the circle, from a plan and its duals."""

import math
from typing import NamedTuple

import numpy as np

from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.errors import Names
from fastemd._single.line_plan import LinePlan, line_plan
from fastemd.torch._batches import quotient, summed_at, through_normalisation
from fastemd.torch._circle import circle_plans, circle_plans_with_duals, shorter_way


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
    needs_duals = p < math.inf and not wanted.isdisjoint(names[2:])
    if period is not None:
        x, y = np.fmod(x, period), np.fmod(y, period)
        if needs_duals:
            plan = circle_plans_with_duals(x, y, a, b, distances, p, period, workers)
        else:
            plan = circle_plans(x, y, a, b, p, period, workers)
    elif needs_duals:
        plan = _plans_with_duals(lines, distances, p, workers)
    else:
        plan = line_plan(x, y, a, b, workers=workers)
    gradients = {}
    if wanted.intersection(names[:2]):
        items = np.arange(len(x))[:, None]
        rows, cols = items * x.shape[1] + plan.rows, items * y.shape[1] + plan.cols
        gaps = np.where(plan.flow > 0, x.take(rows) - y.take(cols), 0)
        if period is not None:
            gaps = shorter_way(gaps, period)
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
