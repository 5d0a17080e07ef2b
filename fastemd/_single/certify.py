"""Checks a result against its problem by duality, trusting nothing that the solver said."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, IndexArray, numeric_array, real_array
from fastemd._inputs.costs import MOST_BINS, CostLike, NativeCost, check_cost
from fastemd._inputs.errors import Rejected
from fastemd._inputs.rules import CLOSE, OPTIONAL, PARTIAL, PENALISED, Rule, matching_rule, transport_rule
from fastemd._inputs.weights import check_masses, read_weights, totals_surely_fit
from fastemd._results import Matching, Transport

_TOLERANCE = 1e-11


@dataclass(frozen=True, slots=True)
class Certificate:
    """The outcome of `certify`; true if `ok`.

    Attributes
    ----------
    marginal_error : float
        The most by which a row, a column or the total of the plan misses what the problem allows.
    dual_violation : float
        The most by which `u[i] + v[j]` exceeds a cost.
    gap : float
        How far the plan's cost is from the dual objective, or from the cost that the result states.
    ok : bool
        Whether each is within 1e-11 of the size of its terms, which proves the result optimal.
    """

    __module__ = "fastemd"

    marginal_error: float
    dual_violation: float
    gap: float
    ok: bool

    def __bool__(self) -> bool:
        return self.ok


def certify(
    result: Transport | Matching,
    a: ArrayLike | None,
    b: ArrayLike | None,
    cost: CostLike,
    *,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    maximize: bool = False,
    cost_limit: float | None = None,
) -> Certificate:
    """Check that a result is optimal for the stated problem, recomputing everything and solving nothing.

    A feasible plan and feasible duals with equal objectives are both optimal. A wrong result gives
    `ok=False`; only an invalid problem raises.

    Parameters
    ----------
    result : Transport or Matching
    a, b, cost, mass, extra_mass_penalty
        As given to `solve`. For a `Matching`, `a` and `b` are None.
    maximize, cost_limit
        As given to `assignment`.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> import fastemd
    >>> a, b, cost = [0.25, 0.75], [0.5, 0.5], [[3, 1], [2, 7]]
    >>> certify(fastemd.solve(a, b, cost), a, b, cost).ok
    True
    """
    native = _core.read_cost(cost, "cost", maximize)
    flow = None
    if isinstance(result, Matching):
        if not (a is None and b is None and mass is None and extra_mass_penalty is None):
            raise ValueError("result is a Matching; expected a, b, mass and extra_mass_penalty to be None")
        rule = matching_rule(cost_limit, maximize)
        weights, most = (np.ones(native.shape[0]), np.ones(native.shape[1])), float(min(native.shape))
    elif isinstance(result, Transport):
        if maximize or cost_limit is not None:
            raise ValueError("result is a Transport; expected neither maximize nor cost_limit")
        rule = transport_rule(mass, extra_mass_penalty)
        weights, most = _stated_weights(a, b, native, rule)
        flow = real_array(result.flow, "result.flow")
    else:
        raise TypeError(f"result is a {type(result).__name__}; expected a Transport or a Matching")
    try:
        prepared = _core.PreparedCost(native, maximize, None)
    except Rejected:
        check_cost(native, "cost", maximize)
        raise

    ends = _read_indices(result.rows, "result.rows"), _read_indices(result.cols, "result.cols")
    duals = real_array(result.u, "result.u"), real_array(result.v, "result.v")
    moved = min(rule[1], most) if rule[0] == PARTIAL else 1.0 * ends[0].size if rule[0] == OPTIONAL else most
    half_limit = rule[2] / 2 if rule[0] == OPTIONAL else math.nan
    audit = prepared.audit(ends, flow, duals, weights, moved, half_limit, _TOLERANCE)
    if audit is None:
        return Certificate(math.inf, math.inf, math.inf, False)
    stated_mass = float(result.mass) if isinstance(result, Transport) else moved
    marginal_error = _worse(audit["marginal_error"], abs(stated_mass - moved))
    extra = _extra_cost(weights, rule, prepared)
    misstated = abs(float(result.cost) - extra - audit["cost"])
    ok = (
        audit["duals_feasible"]
        and marginal_error <= _TOLERANCE * moved
        and audit["gap"] <= _TOLERANCE * audit["gap_size"] < math.inf
        and misstated <= _TOLERANCE * (audit["cost_size"] + abs(extra))
    )
    return Certificate(marginal_error, audit["dual_violation"], _worse(audit["gap"], misstated), bool(ok))


def _stated_weights(
    a: object, b: object, cost: NativeCost, rule: Rule
) -> tuple[tuple[FloatArray, FloatArray], float]:
    """As the problem moves them, and the smaller total."""
    first, second, _ = read_weights(a, b, cost)
    first = np.ones(cost.shape[0]) / cost.shape[0] if first is None else first
    second = np.ones(cost.shape[1]) / cost.shape[1] if second is None else second
    total, other = _core.valid_total(first), _core.valid_total(second)
    low, high = (total, other) if total < other else (other, total)
    if not totals_surely_fit(low, high, rule, False):
        check_masses(first, second, rule, ("a", "b"))
    if rule[0] == CLOSE and total != other:
        return (first, second * (total / other)), total
    return (first, second), low


def _read_indices(value: object, name: str) -> IndexArray:
    """With -1 for whatever is no index."""
    indices = numeric_array(value, name)
    if indices.dtype != np.int64:
        values = indices.astype(float)
        indices = np.where((values == np.floor(values)) & (np.abs(values) <= MOST_BINS), values, -1)
    return np.array(indices, np.int64, order="C")


def _worse(first: float, second: float) -> float:
    """NaN is the worst."""
    return first if first > second or math.isnan(first) else second


def _extra_cost(weights: tuple[FloatArray, FloatArray], rule: Rule, cost: _core.PreparedCost) -> float:
    if rule[0] != PENALISED:
        return 0.0
    excess = abs(math.fsum(np.concatenate([weights[0], -weights[1]])))
    return excess and excess * (cost.largest() if math.isnan(rule[2]) else rule[2])
