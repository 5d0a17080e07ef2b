"""The gradient of W_p between stacked samples on the line or the circle, from a plan and its duals."""

import math
from typing import NamedTuple

import numpy as np

from fastemd import _core
from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.errors import Names
from fastemd._single.line_plan import LinePlan, stacked_plans
from fastemd.torch._batches import through_normalisation
from fastemd.torch._circle import circle_plans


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
    needs_duals = p < math.inf and (names[2] in wanted or names[3] in wanted)
    if period is not None:
        x, y = np.fmod(x, period), np.fmod(y, period)
        plan = circle_plans(x, y, a, b, distances[:, None] if needs_duals else None, p, period, workers)
    elif needs_duals:
        plan = _plans_with_duals(lines, distances[:, None], p, workers)
    else:
        plan = stacked_plans(x, y, a, b, None, workers)
    gradients = {}
    if names[0] in wanted or names[1] in wanted:
        both = _core.line_pull(x, y, plan, distances, factors, p, period or 0.0)
        gradients = {name: gradient for name, gradient in zip(names, both, strict=False) if name in wanted}
    for name, weights, duals, shape in ((names[2], a, plan.u, x.shape), (names[3], b, plan.v, y.shape)):
        if name in wanted and weights is not None:
            gradients[name] = (
                np.zeros(shape)  # W_∞ is a step function of the weights
                if p == math.inf
                else through_normalisation(duals, weights) * (factors * distances / p)[:, None]
            )
    return gradients


def _plans_with_duals(lines: Lines, distances: FloatArray, p: float, workers: int | None) -> LinePlan:
    """The duals are in units of W_p^p, which itself may be beyond float64."""
    mantissas, exponents = np.frexp(distances)
    x, y = np.ldexp(lines.x, -exponents), np.ldexp(lines.y, -exponents)
    rows, cols, flow, u, v = stacked_plans(x, y, lines.a, lines.b, p, workers)
    units = mantissas**p
    units[units == 0] = np.inf  # a distance of 0 is a minimum, so 0 is a subgradient there
    return LinePlan(rows, cols, flow, u / units, v / units)
