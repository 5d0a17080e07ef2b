"""POT's calls on the line and the circle. They return W_p to the power p, times the total mass."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd._core import is_plain_vector, line_distance, line_plans, plain_total
from fastemd._inputs.arrays import FloatArray, IndexArray, mask_of, numeric_array, real_array
from fastemd._inputs.errors import check_finite, check_weights
from fastemd._inputs.weights import CLOSE_TOTALS
from fastemd._runtime.memory import allocate
from fastemd._single import line
from fastemd._single.line_plan import line_plan
from fastemd._single.transport import solve
from fastemd.compat._nonfinite import nonfinite_distance, without_infinities
from fastemd.compat.pot._conventions import (
    FLOAT64,
    Weights,
    cast,
    common_mass,
    float_dtype,
    read_marginals,
    read_order,
    sparse_plan,
)

_NAMES = ("u_values", "v_values", "u_weights", "v_weights")
_EMD_NAMES = ("x_a", "x_b", "a", "b")
_PROPAGATE = line.NAN_POLICIES.index("propagate")
_POWERS = {"sqeuclidean": 2, "euclidean": 1, "cityblock": 1, "minkowski": None}


class PlanTuple(NamedTuple):
    data: NDArray[Any]
    rows: IndexArray
    cols: IndexArray


def wasserstein_1d(
    u_values: ArrayLike,
    v_values: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
    p: float = 1,
    require_sort: bool = True,
    return_plans: bool | str = False,
) -> Any:
    """∫ |U⁻¹(t) - V⁻¹(t)|^p dt, which is W_p **to the power p**: one for 1-D samples, or one per column.

    Stands for `ot.wasserstein_1d`; the native `fastemd.wasserstein_1d` takes the root. The two sides' weights
    must have equal sums. `require_sort=False` pairs the values in their given order.

    Examples
    --------
    >>> float(wasserstein_1d([0, 2], [3, 5], p=2))
    9.0
    """
    p = read_order(p)
    u, v, a, b, mass, dtype = _read_samples(u_values, v_values, u_weights, v_weights)
    in_order = require_sort or ((u[1:] >= u[:-1]).all() and (v[1:] >= v[:-1]).all())
    if in_order and not return_plans:
        return np.asarray(mass * _power(u, v, a, b, p), dtype)[()]
    shape = u.shape[1:]
    x, y = u.reshape(len(u), -1).T, v.reshape(len(v), -1).T
    first, second = (
        each if each is None or each.ndim == 1 else each.reshape(len(each), -1).T for each in (a, b)
    )
    keys = [_finite_keys(side) if require_sort else np.indices(side.shape)[1] for side in (x, y)]
    rows, cols, flow, _, _ = line_plan(keys[0], keys[1], first, second, names=_NAMES)
    flow *= np.reshape(mass, (-1, 1))
    if in_order:
        loss = np.asarray(mass * _power(u, v, a, b, p), dtype)[()]
    else:
        gaps = np.take_along_axis(x, rows, 1) - np.take_along_axis(y, cols, 1)
        loss = np.asarray((flow * np.abs(gaps) ** p).sum(axis=1).reshape(shape), dtype)[()]
    if not return_plans:
        return loss
    # POT's plans have n + m entries, so the last comes twice, without flow.
    fields = [np.concatenate((field, field[:, -1:]), axis=1) for field in (cast(flow, dtype), rows, cols)]
    fields[0][:, -1] = 0
    plans = list(map(PlanTuple, *fields))
    if return_plans == "coo_tuple":
        return loss, plans
    return loss, [sparse_plan(*plan, (len(u), len(v)), dtype) for plan in plans]


def wasserstein_circle(
    u_values: ArrayLike,
    v_values: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
    p: float = 1,
    Lm: int = 10,
    Lp: int = 10,
    tm: float = -1,
    tp: float = 1,
    eps: float = 1e-6,
    require_sort: bool = True,
) -> NDArray[Any]:
    """W_p **to the power p** on a circle of circumference 1: one per column, so shape (1,) for 1-D samples.

    Stands for `ot.wasserstein_circle`; the native call is `fastemd.wasserstein_1d` with `period`. The
    result is exact, so the arguments after `p` are ignored.

    Examples
    --------
    >>> wasserstein_circle([0.125], [0.875])
    array([0.25])
    """
    p = read_order(p)
    u, v, a, b, mass, dtype = _read_samples(u_values, v_values, u_weights, v_weights, True)
    if u.ndim > 1:
        return np.asarray(mass * line.wasserstein_1d(u, v, a, b, p=p, axis=0, period=1.0) ** p, dtype)
    return np.array((mass * line.measure(u, v, a, b, p, None, 1.0, False, "raise", None) ** p,), dtype)


def emd_1d(
    x_a: ArrayLike,
    x_b: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    metric: str = "sqeuclidean",
    p: float = 1.0,
    dense: bool = True,
    log: bool = False,
    check_marginals: bool = True,
) -> Any:
    """The optimal plan between positions on the line, in units of mass, or `(plan, log)`.

    Stands for `ot.emd_1d`. The cost of a move by d is d² for sqeuclidean, |d|^p for minkowski, and
    otherwise |d|.

    Examples
    --------
    >>> emd_1d([0, 5], [4, 1])
    array([[0. , 0.5],
           [0.5, 0. ]])
    """
    x, y, power = _read_positions(x_a, "x_a"), _read_positions(x_b, "x_b"), _read_power(metric, p)
    first, second, mass = read_marginals(a, b, len(x), len(y), check_marginals)
    shape, cost = (len(x), len(y)), None
    if power < 1:
        best = solve(first, second, _concave_costs(x, y, power))
        rows, cols, flow, cost = best.rows.copy(), best.cols.copy(), best.flow, best.cost
    else:
        try:
            rows, cols, flow, _, _ = line_plans(x, y, first, second, None, None)
        except ValueError:
            rows, cols, flow, _, _ = line_plan(
                _finite_keys(x), _finite_keys(y), first, second, names=_EMD_NAMES
            )
        flow *= mass
    if dense:
        plan = allocate(shape, "a dense plan", "pass dense=False")
        plan[rows, cols] = flow
        plan = cast(plan, float_dtype(x_a))
    else:
        plan = sparse_plan(flow, rows, cols, shape, float_dtype(x_a))
    if not log:
        return plan
    cost = mass * _power(x, y, first, second, power) if cost is None else cost
    return plan, {"cost": cost, "perms_x_a": rows, "perms_x_b": cols}


def emd2_1d(
    x_a: ArrayLike,
    x_b: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    metric: str = "sqeuclidean",
    p: float = 1.0,
    dense: bool = True,
    log: bool = False,
) -> Any:
    """The cost of the plan of `emd_1d`, in mass times cost, or `(cost, {"G": plan})`. No root is taken.

    Stands for `ot.emd2_1d`; the native call is `fastemd.wasserstein_1d`.

    Examples
    --------
    >>> emd2_1d([0, 2], [3, 5])
    9.0
    """
    power = _read_power(metric, p)
    if log or power < 1:
        plan, details = emd_1d(x_a, x_b, a, b, metric, p, dense, True)
        return (details["cost"], {"G": plan}) if log else details["cost"]
    x, y = _read_positions(x_a, "x_a"), _read_positions(x_b, "x_b")
    first, second, mass = read_marginals(a, b, len(x), len(y), True)
    return mass * _power(x, y, first, second, power)


def _power(u: FloatArray, v: FloatArray, a: Weights, b: Weights, p: float) -> Any:
    """W_p^p of each column, where NaN and infinite values pass into the result."""
    try:
        if u.ndim > 1:
            return line.wasserstein_1d(u, v, a, b, p=p, axis=0, nan_policy="propagate") ** p
        distance = line_distance(u, v, a, b, p, 0.0, False, _PROPAGATE, None)
        return (
            line.wasserstein_1d(u, v, a, b, p=p, nan_policy="propagate") if distance is None else distance
        ) ** p
    except ValueError:
        check_weights(a, "the first side's weights")
        check_weights(b, "the second side's weights")
        if not (np.isinf(u).any() or np.isinf(v).any()):
            raise
    powers = np.array(_power(without_infinities(u), without_infinities(v), a, b, p))
    for column in np.ndindex(powers.shape):
        sides = [each if each is None or each.ndim == 1 else each[(..., *column)] for each in (u, v, a, b)]
        if (decided := nonfinite_distance(*sides)) is not None:  # type: ignore[arg-type]
            powers[column] = decided
    return powers if powers.ndim else float(powers)


def _finite_keys(values: FloatArray) -> NDArray[Any]:
    """Numbers in the same order along the last axis, with NaN last."""
    return values if np.isfinite(values).all() else values.argsort().argsort()


def _concave_costs(x: FloatArray, y: FloatArray, power: float) -> FloatArray:
    """Below a power of 1 the optimal plan does not keep the order, so it takes the general solver."""
    check_finite(x, "x_a")
    check_finite(y, "x_b")
    costs = allocate((len(x), len(y)), "the cost matrix for p < 1", "use fewer positions")
    return np.power(np.abs(np.subtract.outer(x, y, out=costs), out=costs), power, out=costs)


def _read_power(metric: str, p: float) -> float:
    if metric not in _POWERS:
        raise ValueError(f"metric is {metric!r}; expected one of {', '.join(_POWERS)}")
    power = _POWERS[metric] or p
    if not 0 < power < math.inf:
        raise ValueError(f"p is {p}; expected a finite, positive number")
    return power


def _read_positions(value: Any, name: str) -> FloatArray:
    if is_plain_vector(value):
        return value  # type: ignore[no-any-return]
    positions = real_array(_unmasked(value, name), name)
    if positions.size == 0 or positions.ndim == 0 or positions.shape[1:] not in ((), (1,)):
        raise AssertionError(
            f"{name} has shape {positions.shape}; expected (n,) or (n, 1), with n at least 1"
        )
    return positions.ravel()


def _unmasked(value: object, name: str) -> NDArray[Any]:
    if mask_of(value) is not None:
        raise ValueError(f"{name} has masked entries; drop them, or use fastemd.wasserstein_1d")
    return numeric_array(value, name)


def _read_samples(
    u: Any, v: Any, a: Any, b: Any, columns: bool = False
) -> tuple[FloatArray, FloatArray, Weights, Weights, Any, np.dtype[Any]]:
    """With the mass of each column and the result's dtype. With `columns`, (n,) may meet (m, 1)."""
    if is_plain_vector(u) and is_plain_vector(v):
        mass = plain_total(a, len(u))
        if abs(mass - plain_total(b, len(v))) < CLOSE_TOTALS * mass:
            return u, v, a, b, mass, FLOAT64
    given = [
        None if each is None else _unmasked(each, name)
        for each, name in zip((u, v, a, b), _NAMES, strict=True)
    ]
    dtype = np.result_type(*(float_dtype(each) for each in given if each is not None))
    u, v, a, b = (None if each is None else each.astype(FLOAT64, copy=False) for each in given)
    if columns and u.ndim + v.ndim == 3:
        u, v = (each[:, None] if each.ndim == 1 else each for each in (u, v))
    if not (u.ndim and v.ndim and len(u) and len(v)) or u.shape[1:] != v.shape[1:]:
        raise ValueError(
            f"u_values has shape {u.shape} and v_values has shape {v.shape}; "
            "expected at least one value each, in equally many columns"
        )
    a, b = _fitted(a, u, "u_weights"), _fitted(b, v, "v_weights")
    return u, v, a, b, common_mass(a, b, _NAMES[2:]), dtype


def _fitted(weights: Weights, values: FloatArray, name: str) -> Weights:
    if weights is None or weights.shape in (values.shape, values.shape[:1]):
        return weights
    if weights.shape == (len(values), 1):
        return weights[:, 0]
    raise ValueError(f"{name} has shape {weights.shape}; expected a weight for each value, of {values.shape}")
