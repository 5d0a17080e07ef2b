"""Transport and assignment on a given cost."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, real_array
from fastemd._inputs.costs import CostLike, check_cost, read_cost
from fastemd._inputs.errors import Rejected
from fastemd._inputs.rules import (
    COMPLETE_MATCHING,
    MATCHING,
    TRANSPORT,
    VALUE,
    Rule,
    matching_rule,
    transport_rule,
)
from fastemd._inputs.weights import check_problem
from fastemd._results import Matching, Transport
from fastemd._runtime.progress import level_bar

_Warm = tuple[FloatArray, FloatArray, NDArray[np.int32]]


def emd(
    a: ArrayLike | None,
    b: ArrayLike | None,
    cost: CostLike,
    *,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    per_unit: bool = False,
    progress: bool = False,
    workers: int | None = None,
) -> float:
    """The earth mover's distance: the least Σ flow[i, j] · cost[i, j] over flows with marginals `a` and `b`.

    Masses are moved as given. Nothing is normalised and no root is taken, so the unit is mass times cost.

    Parameters
    ----------
    a, b : array_like or None
        Non-negative weights of shapes (n,) and (m,). None is uniform weights that sum to 1. Totals within a
        relative 1e-5 count as equal and `b` is rescaled, unless both have an integer dtype. Other totals need
        `mass` or `extra_mass_penalty`.
    cost : array_like, SciPy sparse matrix, PointCost or GridCost
        Of shape (n, m); may be negative, asymmetric or non-metric. `inf` or a mask forbids a pair. A sparse
        matrix allows only its stored entries, zeros included.
    mass : float or "min", optional
        Move exactly this much, or the smaller total.
    extra_mass_penalty : float or "max", optional
        Move the smaller total and add this much per unit of difference. "max" is the largest finite cost.
    per_unit : bool
        Divide by the mass moved.
    progress : bool
        Show the level and the remaining gap of a long solve.
    workers : int, optional
        The most threads to use; by default every core. The result does not depend on it.

    Returns
    -------
    float

    Raises
    ------
    InfeasibleError
        If forbidden pairs leave no solution.

    Examples
    --------
    >>> emd([0.25, 0.75], [0.5, 0.5], [[3, 1], [2, 7]])
    3.0
    >>> emd([3, 1], [1, 1], [[3, 1], [2, 7]], mass="min", per_unit=True)
    1.5
    """
    rule = transport_rule(mass, extra_mass_penalty, per_unit)
    value: float = run(a, b, cost, rule, VALUE, None, progress, workers)
    return value


def solve(
    a: ArrayLike | None,
    b: ArrayLike | None,
    cost: CostLike,
    *,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    warm_start: Transport | None = None,
    progress: bool = False,
    workers: int | None = None,
) -> Transport:
    """The problem of `emd`, with its optimal plan and duals.

    Parameters
    ----------
    a, b, cost, mass, extra_mass_penalty, progress, workers
        As in `emd`.
    warm_start : Transport, optional
        The solution of a similar problem of the same shape. It changes the time taken, not the optimal cost.

    Returns
    -------
    Transport

    Examples
    --------
    >>> solve([0.25, 0.75], [0.5, 0.5], [[3, 1], [2, 7]]).to_dense()
    array([[0.  , 0.25],
           [0.5 , 0.25]])
    """
    rule, warm = transport_rule(mass, extra_mass_penalty), None
    native: object = cost
    if warm_start is not None:
        native = read_cost(cost)
        warm = _read_warm_start(warm_start, native.shape)
    transport: Transport = run(a, b, native, rule, TRANSPORT, warm, progress, workers)
    return transport


def assignment(
    cost: CostLike, *, maximize: bool = False, cost_limit: float | None = None, workers: int | None = None
) -> Matching:
    """A cheapest matching of min(n, m) rows with as many columns.

    Parameters
    ----------
    cost : array_like, SciPy sparse matrix, PointCost or GridCost
        As in `emd`. An empty matrix gives an empty matching.
    maximize : bool
        Find a dearest matching instead; `-inf` then forbids a pair.
    cost_limit : float, optional
        Let any row or column stay unmatched for `cost_limit / 2`, so that no dearer pair is matched.
    workers : int, optional
        As in `emd`.

    Returns
    -------
    Matching

    Raises
    ------
    InfeasibleError
        If forbidden pairs leave no complete matching.

    Examples
    --------
    >>> matching = assignment([[9, 1, 9], [9, 9, 2], [3, 9, 9]])
    >>> matching.cols, matching.cost
    (array([1, 2, 0]), 6.0)
    """
    rule = COMPLETE_MATCHING if cost_limit is None else matching_rule(cost_limit, maximize)
    try:
        matching: Matching = _core.transport(None, None, cost, rule, MATCHING, maximize, None, workers, None)
    except Rejected:
        check_cost(read_cost(cost, "cost", maximize), "cost", maximize)
        raise
    return matching


def run(
    a: object,
    b: object,
    cost: object,
    rule: Rule,
    output: int,
    warm: _Warm | None,
    progress: bool,
    workers: object,
) -> Any:
    try:
        if not progress:
            return _core.transport(a, b, cost, rule, output, False, warm, workers, None)
        with level_bar() as report:
            return _core.transport(a, b, cost, rule, output, False, warm, workers, report)
    except Rejected:
        check_problem(a, b, read_cost(cost), rule)
        raise


def _read_warm_start(earlier: object, shape: tuple[int, ...]) -> _Warm:
    if not isinstance(earlier, Transport):
        raise TypeError(f"warm_start is a {type(earlier).__name__}; expected a Transport from solve")
    u, v = real_array(earlier.u, "warm_start.u"), real_array(earlier.v, "warm_start.v")
    if u.shape + v.shape != shape:
        raise ValueError(f"warm_start has shape {u.shape + v.shape}; expected {shape}, as cost has")
    return u, v, np.ascontiguousarray(earlier._basis, np.int32).reshape(2, -1)
