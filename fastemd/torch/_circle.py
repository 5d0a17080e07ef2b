"""Optimal plans between stacked samples on a circle, (k, n) and (k, m). The core gives only the distance.

Unrolled, level t of y meets level t - shift of x, and the cost is convex in the shift. A place counts
through a ring's sorted values, lap after lap, and an edge lies between a value and the next.
"""

import math
from typing import NamedTuple

import numpy as np

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, IndexArray
from fastemd._inputs.costs import geometry
from fastemd._inputs.weights import shares
from fastemd._single.line_plan import LinePlan, stacked_plans
from fastemd.torch._batches import quotient


def _shorter_way(gaps: FloatArray, period: float) -> FloatArray:
    return gaps - period * np.rint(gaps / period)


def circle_plans(
    x: FloatArray,
    y: FloatArray,
    a: FloatArray | None,
    b: FloatArray | None,
    distances: FloatArray | None,
    p: float,
    period: float,
    workers: int | None,
) -> LinePlan:
    """Given `distances`, of shape (k, 1), also with duals in units of their p-th powers.

    Cut where an edge of y passes an edge of x, the two circles have the monotone plan of two lines.
    """
    period, exponent = math.frexp(period)  # so that a few laps cannot overflow
    x, y = np.ldexp(x, -exponent), np.ldexp(y, -exponent)
    first, second = _Ring.of(x, a, period), _Ring.of(y, b, period)
    # Under equal weights, the shifts at which two edges meet are at least 1 / (n m) apart.
    bits = (x.shape[1] * y.shape[1]).bit_length() if a is None and b is None else 52
    met = _bracket(first, second, p, bits)
    edges = (met[0] != met[1]).argmax(1)[:, None]
    cuts = np.take_along_axis(met[0], edges, 1)
    plans = stacked_plans(first.ranks_from(cuts), second.ranks_from(edges + 1), a, b, None, workers)
    if distances is None:
        return plans
    distances = np.ldexp(distances, -exponent)
    u, v = _duals(first, second, met, distances, p)
    _require_finite(u, v)
    # Each is known up to a constant so far. Together they must make the optimum, which is 1 in these units.
    objective = (first.masses * u).sum(1) + (second.masses * v).sum(1)
    v += (distances > 0) - objective[:, None]
    for k in np.flatnonzero(distances[:, 0] * ~(first.masses.all(1) & second.masses.all(1))):
        rows, cols = first.masses[k] == 0, second.masses[k] == 0
        u[k, rows] = _conjugate(x[k, rows], y[k, ~cols], v[k, ~cols], distances[k, 0], p, period)
        v[k, cols] = _conjugate(y[k, cols], x[k], u[k], distances[k, 0], p, period)
    return plans._replace(u=u, v=v)


def _require_finite(*arrays: FloatArray) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise OverflowError("the duals for the weights are beyond the range of float64")


def _conjugate(
    values: FloatArray, others: FloatArray, duals: FloatArray, distance: float, p: float, period: float
) -> FloatArray:
    """The largest feasible duals of values without weight."""
    if len(values) == 0:
        return values
    with np.errstate(over="ignore"):
        points = _shorter_way(values, period) / distance
        laps = (_shorter_way(others, period) + period * np.array([[-1], [0], [1]])) / distance
    _require_finite(points, laps)
    cost = _core.PreparedCost(geometry(points[:, None], laps.reshape(-1, 1), p, "euclidean"), False, None)
    conjugate = cost.conjugate(np.tile(duals, 3), 1e-14)
    _require_finite(conjugate)
    return conjugate


class _Ring(NamedTuple):
    masses: FloatArray
    order: IndexArray
    positions: FloatArray  # sorted, within half a period of 0
    firsts: IndexArray  # (k, 1): where each item starts in those
    ends: FloatArray  # (2, 1, k, n): the positions before and after each edge,
    end_laps: IndexArray  # of which the very last is in the next lap
    levels: FloatArray  # the share of the weight up to each one's far edge
    period: float

    @classmethod
    def of(cls, values: FloatArray, weights: FloatArray | None, period: float) -> "_Ring":
        items, masses = np.arange(len(values))[:, None], shares(weights, values.shape)
        # Far from the rest, a value without weight would add and take a term that swamps the slope.
        values = np.where(masses > 0, values, values[items, masses.argmax(1)[:, None]])
        positions = _shorter_way(values, period)
        order = positions.argsort()
        positions, levels = positions[items, order], masses[items, order].cumsum(1)
        ends = np.array([[positions], [np.roll(positions, -1, 1)]])
        end_laps = np.zeros((2, 1, 1, order.shape[1]), np.int64)
        end_laps[1, ..., -1] = 1
        return cls(
            masses, order, positions, items * order.shape[1], ends, end_laps, levels / levels[:, -1:], period
        )

    def ranks_from(self, cuts: IndexArray) -> FloatArray:
        count = self.order.shape[1]
        return self.unsorted((np.arange(count, dtype=float) - cuts) % count)

    def unsorted(self, values: FloatArray) -> FloatArray:
        result = np.empty_like(values)
        np.put_along_axis(result, self.order, values, 1)
        return result

    def gaps(self, other: "_Ring", met: IndexArray) -> FloatArray:
        """From both ends of each edge to the place that it meets, as (2, plans, k, n)."""
        size = other.order.shape[1]
        laps, places = np.divmod(met, size)
        facing = other.positions.take(places + other.firsts)
        # Half of the laps on each end keeps the digits of a small gap.
        halves = (laps - self.end_laps) * (self.period / 2)
        gaps: FloatArray = np.abs((facing + halves) - (self.ends - halves))
        return gaps


def _slopes(gaps: FloatArray, p: float) -> FloatArray:
    """Of each plan's cost, up to a factor for each item. A larger shift moves mass over each edge of y."""
    before, after = ((gaps / gaps.max((0, 1, 3))[:, None]) ** p).sum(3, keepdims=True)
    slopes: FloatArray = after - before
    return slopes


def _bracket(x: _Ring, y: _Ring, p: float, bits: int) -> IndexArray:
    """The places of x that the edges of y meet, just below the best shift and just above it: (2, k, m)."""
    items, n = np.arange(len(x.order))[:, None], x.order.shape[1]
    levels = (items + 1j * x.levels).ravel()  # complex numbers sort by item, then by level

    def meet(shifts: FloatArray) -> IndexArray:
        laps, level = np.divmod(y.levels - shifts, 1)
        places = levels.searchsorted(items + 1j * level) + (laps.astype(np.int64) - items) * n
        met: IndexArray = np.maximum(places, places[:, -1:] - n)  # rounding must not make laps overlap
        return met

    low, width = np.full(items.shape, -2.0), 4.0
    for _ in range(bits + 2):
        width /= 2
        low += width * (_slopes(y.gaps(x, meet(low + width)), p)[0] < 0)
    return np.array([meet(low), meet(low + width)])


def _duals(x: _Ring, y: _Ring, met: IndexArray, distances: FloatArray, p: float) -> list[FloatArray]:
    """Either plan of the bracket has feasible duals on the unrolled circle, which drift by its slope each
    lap. One slope is negative and the other is not, so some blend of the two closes up."""
    gaps = y.gaps(x, met)
    falling, rising = _slopes(gaps, p)
    blend = quotient(rising, rising - falling).clip(0, 1)
    # An edge of x meets the value of y that follows all the edges which meet earlier places.
    count, n = x.order.shape
    laps, places = np.divmod(met, n)
    places += n * np.arange(2 * count).reshape(2, count, 1)
    passed = np.bincount(places.ravel(), minlength=2 * count * n)
    mirrored = passed.reshape(2, count, n).cumsum(2) - laps.sum(2, keepdims=True)
    return [_add_up(x, x.gaps(y, mirrored), blend, distances, p), _add_up(y, gaps, blend, distances, p)]


def _add_up(ring: _Ring, gaps: FloatArray, blend: FloatArray, distances: FloatArray, p: float) -> FloatArray:
    """Both ways from the heaviest value to the edge with the widest gap, whose step could swamp the rest."""
    count = ring.order.shape[1]
    start = gaps.max((0, 1)).argmax(1)[:, None] + 1
    turned = (np.arange(count) + start) % count
    masses = np.take_along_axis(ring.masses, np.take_along_axis(ring.order, turned, 1), 1)
    with np.errstate(over="ignore", invalid="ignore"):
        before, after = quotient(gaps, distances) ** p
        below, above = after - before
        steps = np.take_along_axis(blend * below + (1 - blend) * above, turned[:, :-1], 1)
        onward, duals = np.arange(count - 1) >= masses.argmax(1)[:, None], np.zeros(turned.shape)
        duals[:, 1:] = np.where(onward, steps, 0).cumsum(1)
        duals[:, :-1] -= np.where(onward, 0, steps)[:, ::-1].cumsum(1)[:, ::-1]
    return ring.unsorted(np.take_along_axis(duals, (np.arange(count) - start) % count, 1))
