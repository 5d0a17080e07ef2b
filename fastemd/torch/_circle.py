"""Optimal plans between stacked samples on a circle, (k, n) and (k, m). The core gives only the distance."""

from typing import NamedTuple

import numpy as np

from fastemd._inputs.arrays import FloatArray, IndexArray
from fastemd._inputs.weights import shares
from fastemd._runtime.memory import allocate
from fastemd._single.line_plan import LinePlan, line_plan
from fastemd._single.transport import solve


def shorter_way(gaps: FloatArray, period: float) -> FloatArray:
    return gaps - period * np.rint(gaps / period)


def circle_plans(
    x: FloatArray,
    y: FloatArray,
    a: FloatArray | None,
    b: FloatArray | None,
    p: float,
    period: float,
    workers: int | None,
) -> LinePlan:
    """Without duals. Cut in the right places, the two circles have the monotone plan of two lines."""
    first, second = _Ring.of(x, a, period), _Ring.of(y, b, period)
    # Under equal weights, the shifts at which two edges meet are at least 1 / (n m) apart.
    bits = (x.shape[1] * y.shape[1]).bit_length() if a is None and b is None else 52
    x_cuts, y_cuts = _find_cuts(first, second, p, bits)
    return line_plan(first.ranks_from(x_cuts), second.ranks_from(y_cuts), a, b, workers=workers)


def circle_plans_with_duals(
    x: FloatArray,
    y: FloatArray,
    a: FloatArray | None,
    b: FloatArray | None,
    distances: FloatArray,
    p: float,
    period: float,
    workers: int | None,
) -> LinePlan:
    """The duals are in units of W_p^p. At a tie those of a cut need not hold across it, hence the matrix."""
    (count, n), m = x.shape, y.shape[1]
    rows, cols = np.zeros((2, count, n + m - 1), np.int64)
    plans = LinePlan(rows, cols, np.zeros(rows.shape), np.zeros((count, n)), np.zeros((count, m)))
    cost = allocate((n, m), "the gradient by weights on a circle", "use fewer samples, or bin them")
    a, b = shares(a, x.shape), shares(b, y.shape)
    for k in np.flatnonzero(distances):
        for i, value in enumerate(x[k]):
            cost[i] = np.abs(shorter_way(value - y[k], period))
        with np.errstate(over="ignore"):
            np.power(np.divide(cost, distances[k], out=cost), p, out=cost)
        plan = solve(a[k], b[k], cost, workers=workers)
        for field, values in zip(plans, (plan.rows, plan.cols, plan.flow, plan.u, plan.v), strict=True):
            field[k, : len(values)] = values
    return plans


class _Ring(NamedTuple):
    order: IndexArray
    turns: FloatArray  # the sorted positions, in periods
    levels: FloatArray  # the share of the weight up to each one's far edge

    @classmethod
    def of(cls, values: FloatArray, weights: FloatArray | None, period: float) -> "_Ring":
        items, masses = np.arange(len(values))[:, None], shares(weights, values.shape)
        # Far from the rest, a value without weight would add and take a term that swamps the slope.
        values = np.where(masses > 0, values, values[items, masses.argmax(1)[:, None]])
        turns = shorter_way(values, period) / period
        order = turns.argsort()
        levels = masses[items, order].cumsum(1)
        return cls(order, turns[items, order], levels / levels[:, -1:])

    def ranks_from(self, cuts: IndexArray) -> IndexArray:
        ranks, count = np.empty_like(self.order), self.order.shape[1]
        np.put_along_axis(ranks, self.order, (np.arange(count) - cuts[:, None]) % count, 1)
        return ranks


def _find_cuts(x: _Ring, y: _Ring, p: float, bits: int) -> tuple[IndexArray, IndexArray]:
    """Level t of y meets level t - shift of x. The cost is convex in the shift, so bisect on its slope; at
    the least, an edge of y meets an edge of x. Returns the places, in sorted order, that follow these."""
    items, n = np.arange(len(x.turns))[:, None], x.turns.shape[1]
    levels = (items + 1j * x.levels).ravel()  # complex numbers sort by item, then by level
    sides = np.stack([y.turns, np.hstack([y.turns[:, 1:], y.turns[:, :1] + 1])])  # of each edge of y

    def facing(shifts: FloatArray) -> tuple[FloatArray, IndexArray]:
        """The lap, and the place in all of x, that each edge of y meets."""
        laps, level = np.divmod(y.levels - shifts, 1)
        return laps, levels.searchsorted(items + 1j * level)

    low, width = np.full(items.shape, -2.0), 4.0
    for _ in range(bits + 2):
        width /= 2
        laps, places = facing(low + width)
        gaps = np.abs(sides - (x.turns.take(places) + laps))
        lost, gained = ((gaps / gaps.max((0, 2))[:, None]) ** p).sum(2, keepdims=True)
        low += width * (gained < lost)
    (laps, places), (next_laps, next_places) = facing(low), facing(low + width)
    edges = ((places != next_places) | (laps != next_laps)).argmax(1)
    return places[items[:, 0], edges] % n, edges + 1
