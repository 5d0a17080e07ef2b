"""Checks a result against its problem by duality, trusting nothing that the solver said."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, IndexArray, numeric_array, real_array
from fastemd._inputs.costs import CostLike, NativeCost, check_cost, read_cost
from fastemd._inputs.errors import Rejected
from fastemd._inputs.rules import CLOSE, OPTIONAL, PARTIAL, PENALISED, Rule, matching_rule, transport_rule
from fastemd._inputs.weights import check_masses, read_weights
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


@dataclass(frozen=True)
class _Claim:
    """A result as a minimising plan, beside the masses that its problem states."""

    ends: tuple[IndexArray, IndexArray]
    flow: FloatArray
    duals: tuple[FloatArray, FloatArray]
    weights: tuple[FloatArray, FloatArray]
    mass: float
    half_limit: float | None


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
    native = read_cost(cost, "cost", maximize)
    if isinstance(result, Matching):
        if not (a is None and b is None and mass is None and extra_mass_penalty is None):
            raise ValueError("result is a Matching; expected a, b, mass and extra_mass_penalty to be None")
        rule = matching_rule(cost_limit, maximize)
        weights = np.ones(native.shape[0]), np.ones(native.shape[1])
    elif isinstance(result, Transport):
        if maximize or cost_limit is not None:
            raise ValueError("result is a Transport; expected neither maximize nor cost_limit")
        rule = transport_rule(mass, extra_mass_penalty)
        weights = _stated_weights(a, b, native, rule)
    else:
        raise TypeError(f"result is a {type(result).__name__}; expected a Transport or a Matching")
    try:
        prepared = _core.PreparedCost(native, maximize, None)
    except Rejected:
        check_cost(native, "cost", maximize)
        raise

    sign = -1 if maximize else 1
    claim = _read_claim(result, weights, rule, sign)
    if claim is None:
        return Certificate(math.inf, math.inf, math.inf, False)
    with np.errstate(all="ignore"):
        terms = claim.flow * prepared.pairs(*claim.ends) * sign
        marginal_error = _marginal_error(claim, result.mass if isinstance(result, Transport) else claim.mass)
        duality_gap, size = _duality_gap(claim, terms)
        extra = _extra_cost(weights, rule, prepared)
        misstated = abs(sign * result.cost - extra - terms.sum())
        violation, feasible = _dual_violation(claim, prepared, sign, size / (claim.mass or 1))
    ok = (
        feasible
        and marginal_error <= _TOLERANCE * claim.mass
        and duality_gap <= _TOLERANCE * size < math.inf
        and misstated <= _TOLERANCE * (np.abs(terms).sum() + abs(extra))
    )
    return Certificate(marginal_error, violation, float(np.maximum(duality_gap, misstated)), bool(ok))


def _stated_weights(a: object, b: object, cost: NativeCost, rule: Rule) -> tuple[FloatArray, FloatArray]:
    *given, _ = read_weights(a, b, cost)
    first, second = (np.ones(n) / n if w is None else w for w, n in zip(given, cost.shape, strict=True))
    check_masses(first, second, rule, ("a", "b"))
    return first, second * (first.sum() / second.sum()) if rule[0] == CLOSE else second


def _read_claim(
    result: Transport | Matching, weights: tuple[FloatArray, FloatArray], rule: Rule, sign: int
) -> _Claim | None:
    """None if the result is not even a plan of the right shape."""
    ends = numeric_array(result.rows, "result.rows"), numeric_array(result.cols, "result.cols")
    flow = real_array(result.flow, "result.flow") if isinstance(result, Transport) else np.ones(ends[0].size)
    duals = sign * real_array(result.u, "result.u"), sign * real_array(result.v, "result.v")
    for index, dual, weight in zip(ends, duals, weights, strict=True):
        if index.shape != (flow.size,) or flow.ndim != 1 or not _are_indices(index, len(weight)):
            return None
        if dual.shape != weight.shape or not np.isfinite(dual).all() or not np.isfinite(flow).all():
            return None
    most = min(float(weight.sum()) for weight in weights)
    mass = min(rule[1], most) if rule[0] == PARTIAL else len(flow) if rule[0] == OPTIONAL else most
    used = flow != 0
    indices = ends[0][used].astype(np.int64), ends[1][used].astype(np.int64)
    return _Claim(indices, flow[used], duals, weights, mass, rule[2] / 2 if rule[0] == OPTIONAL else None)


def _are_indices(values: NDArray[Any], count: int) -> bool:
    whole = values.dtype.kind != "f" or (values == np.floor(values)).all()
    return bool(whole and (len(values) == 0 or 0 <= values.min() <= values.max() < count))


def _marginal_error(claim: _Claim, stated_mass: float) -> float:
    """If no bin gives more than it has and the total is right, then neither does one give too little."""
    errors = [abs(claim.flow.sum() - claim.mass), abs(stated_mass - claim.mass), -claim.flow.min(initial=0)]
    for index, weight in zip(claim.ends, claim.weights, strict=True):
        errors.append((np.bincount(index, claim.flow, len(weight)) - weight).max(initial=0))
    return float(np.max(errors))


def _centred_duals(claim: _Claim) -> tuple[FloatArray, FloatArray]:
    """Adding a constant to u and taking it from v changes nothing, and must not loosen the tolerance."""
    u, v = claim.duals
    values, weights = np.concatenate([u, -v]), np.minimum(np.concatenate(claim.weights), claim.mass)
    order = np.argsort(values)
    levels = np.cumsum(weights[order])
    median = values[order[np.searchsorted(levels, levels[-1] / 2)]] if len(values) else 0.0
    return u - median, v + median


def _duality_gap(claim: _Claim, terms: FloatArray) -> tuple[float, float]:
    """And the size of its terms."""
    parts = [terms]
    if claim.half_limit is not None:
        unmatched = sum(map(len, claim.weights)) - 2 * claim.mass
        parts += [np.array([unmatched * claim.half_limit]), -claim.duals[0], -claim.duals[1]]
    else:
        for dual, weight, index in zip(_centred_duals(claim), claim.weights, claim.ends, strict=True):
            # The dual objective, split so that neither huge unmoved weights nor a huge top dual cancel in it.
            moved = np.bincount(index, claim.flow, len(weight))
            parts.append(-moved * dual)
            if weight.sum() - claim.mass > _TOLERANCE * claim.mass:
                unmoved = np.where(weight - moved > _TOLERANCE * weight, weight - moved, 0)
                parts.append(unmoved * (dual.max() - dual))
    whole = np.concatenate(parts)
    return abs(float(whole.sum())), float(np.abs(whole).sum())


def _extra_cost(weights: tuple[FloatArray, FloatArray], rule: Rule, cost: _core.PreparedCost) -> float:
    if rule[0] != PENALISED:
        return 0.0
    excess = abs(math.fsum(np.concatenate([weights[0], -weights[1]])))
    return excess and excess * (cost.largest() if math.isnan(rule[2]) else rule[2])


def _dual_violation(
    claim: _Claim, cost: _core.PreparedCost, sign: int, mean_size: float
) -> tuple[float, bool]:
    """The largest, and whether every pair's is small beside its own duals or the plan's mean terms."""
    if not mean_size < math.inf:
        return math.inf, False
    allowed = _TOLERANCE * mean_size

    def largest(u: FloatArray, v: FloatArray) -> float:
        return float((u - sign * cost.conjugate(sign * v, allowed / 16)).max(initial=0))

    violation, (u, v) = largest(*claim.duals), _centred_duals(claim)
    feasible = (
        violation <= allowed or largest(u - _TOLERANCE * np.abs(u), v - _TOLERANCE * np.abs(v)) <= allowed
    )
    if claim.half_limit is not None:
        over = float(np.concatenate(claim.duals).max(initial=claim.half_limit)) - claim.half_limit
        return max(violation, over), feasible and over <= _TOLERANCE * abs(claim.half_limit) + allowed
    return violation, feasible
