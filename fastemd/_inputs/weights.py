"""The weights of one transport problem: reading them, and naming the faults of a problem."""

import math

import numpy as np

from fastemd._inputs.arrays import FloatArray, numeric_array, real_array
from fastemd._inputs.costs import Geometry, NativeCost, check_cost
from fastemd._inputs.errors import check_weights
from fastemd._inputs.rules import CLOSE, EQUAL, PARTIAL, PENALISED, Rule

CLOSE_TOTALS = 1e-5  # this and the next as in csrc/transport/masses.c
MASS_ROUNDING = 5e-7


def read_weights(
    a: object, b: object, cost: NativeCost, names: tuple[str, str, str] = ("a", "b", "cost")
) -> tuple[FloatArray | None, FloatArray | None, bool]:
    """Both as flat float64, and whether both hold counts. The values are not checked."""
    sides: list[FloatArray | None] = []
    counts = True
    for side, value in enumerate((a, b)):
        if value is None:
            sides.append(None)
            counts = False
            continue
        plain = numeric_array(value, names[side])
        if plain.shape not in ((cost.shape[side],), cost.grid if isinstance(cost, Geometry) else None):
            raise ValueError(
                f"{names[side]} has shape {plain.shape}; expected ({cost.shape[side]},), a weight for each "
                f"{('row', 'column')[side]} of {names[2]}, which has shape {cost.shape}"
            ) from None
        counts = counts and plain.dtype.kind != "f"
        sides.append(real_array(value if isinstance(value, np.ndarray) else plain, names[side], 0.0).ravel())
    return sides[0], sides[1], counts


def shares(weights: FloatArray | None, shape: tuple[int, ...]) -> FloatArray:
    """Checked weights, equal if None, broadcast to `shape` and scaled to sum to 1 along the last axis."""
    with np.errstate(under="ignore"):
        scaled = np.ones(shape) * (1 if weights is None else weights / weights.max(-1, keepdims=True))
        scaled /= scaled.sum(-1, keepdims=True)
    return scaled


def check_problem(
    a: object, b: object, cost: NativeCost, rule: Rule, names: tuple[str, str, str] = ("a", "b", "cost")
) -> None:
    """Raise for whatever the core refuses in a transport problem."""
    first, second, counts = read_weights(a, b, cost, names)
    if 0 in cost.shape:
        raise ValueError(f"{names[2]} has shape {cost.shape}, which leaves nothing to compare") from None
    check_cost(cost, names[2])
    check_masses(first, second, (EQUAL, *rule[1:]) if counts and rule[0] == CLOSE else rule, names[:2])


def totals_surely_fit(low: float, high: float, rule: Rule, exact: bool) -> bool:
    """Whether `check_masses` passes any valid weights with totals in this range. `exact` is for counts."""
    if not 0 < low <= high < math.inf:
        return False
    if rule[0] != CLOSE:
        return rule[0] != PARTIAL or rule[1] <= low
    return high == low if exact else high - low < CLOSE_TOTALS / 2 * low


def check_masses(a: FloatArray | None, b: FloatArray | None, rule: Rule, names: tuple[str, str]) -> None:
    totals, mass, _, per_unit = rule
    sides = [np.ones(1) if weights is None else weights for weights in (a, b)]
    may_be_empty = totals == PENALISED and not per_unit and any(weights.any() for weights in sides)
    for weights, name in zip(sides, names, strict=True):
        if weights.any() or not may_be_empty:
            check_weights(weights, name)
    with np.errstate(over="ignore"):
        first, second = (float(weights.sum()) for weights in sides)
    sums = f"{names[0]} sums to {first!r} and {names[1]} to {second!r}"
    if totals == PARTIAL and mass > min(first, second) * (1 + MASS_ROUNDING):
        raise ValueError(f"mass is {mass!r}, but {sums}; expected at most the smaller total") from None
    with np.errstate(under="ignore"):
        size = max(weights.max(initial=0) for weights in sides)
        low, high = sorted(float((weights / size).sum()) for weights in sides)
    if first != second if totals == EQUAL else totals == CLOSE and high - low > CLOSE_TOTALS * high:
        raise ValueError(
            f"{sums}; expected equal totals. Otherwise pass mass='min' to move the smaller total, mass=m to "
            "move exactly m, or extra_mass_penalty=c to move the smaller total and charge c for the rest"
        ) from None
