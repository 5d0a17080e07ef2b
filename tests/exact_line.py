"""Distances on the line and the circle in exact arithmetic, straight from their definitions."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from itertools import accumulate, pairwise

DIGITS = Context(prec=40, Emax=MAX_EMAX, Emin=MIN_EMIN)


def steps(values, weights=None, period=None):
    """The distinct values that have weight, and the cumulative share at each."""
    masses = Counter()
    for value, weight in zip(values, [1] * len(values) if weights is None else weights, strict=True):
        if weight:
            value = Fraction(float(value))
            masses[value % Fraction(period) if period else value] += Fraction(float(weight))
    points, total = sorted(masses), sum(masses.values())
    return points, list(accumulate(masses[point] / total for point in points))


def norm(pieces, p):
    """(sum of width * |gap|^p)^(1/p), to 40 digits and then rounded."""
    pieces = [(width, abs(gap)) for width, gap in pieces if width and gap]
    if p == math.inf:
        return float(max((gap for _, gap in pieces), default=0))
    order, total = DIGITS.create_decimal(p), DIGITS.create_decimal(0)
    for piece in pieces:
        width, gap = (DIGITS.divide(number.numerator, number.denominator) for number in piece)
        total = DIGITS.fma(width, DIGITS.power(gap, order), total)
    return float(DIGITS.power(total, DIGITS.divide(1, order)))


def quantile_norm(x, below_x, y, below_y, p):
    cuts = sorted({Fraction(0), *below_x, *(level for level in below_y if 0 < level < 1)})
    return norm(
        ((b - a, x[bisect_left(below_x, b)] - y[bisect_left(below_y, b)]) for a, b in pairwise(cuts)), p
    )


def wasserstein(u, v, u_weights=None, v_weights=None, p=1):
    return quantile_norm(*steps(u, u_weights), *steps(v, v_weights), p)


def cdf_distance(u, v, u_weights=None, v_weights=None, p=1):
    (x, below_x), (y, below_y) = steps(u, u_weights), steps(v, v_weights)
    below_x, below_y = [0, *below_x], [0, *below_y]
    cuts = pairwise(sorted({*x, *y}))
    return norm(((b - a, below_x[bisect_right(x, a)] - below_y[bisect_right(y, a)]) for a, b in cuts), p)


def circle(u, v, u_weights=None, v_weights=None, p=1, period=1):
    """The best of all the shifts at which a level of u meets one of v, unrolled."""
    (x, below_x), (y, below_y) = steps(u, u_weights, period), steps(v, v_weights, period)
    unrolled = [point + turn * Fraction(period) for turn in (-1, 0, 1) for point in y]
    levels = [level + turn for turn in (-1, 0, 1) for level in below_y]
    shifts = {b - a for a in below_x for b in levels if abs(b - a) <= 1}
    return min(quantile_norm(x, below_x, unrolled, [b - shift for b in levels], p) for shift in shifts)
