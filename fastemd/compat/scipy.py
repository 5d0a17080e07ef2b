"""SciPy's transport distances and assignment, under SciPy's names. SciPy itself is not needed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, IndexArray, as_array, is_sparse, mask_of
from fastemd._inputs.costs import check_cost, check_size
from fastemd._inputs.errors import InfeasibleError, Rejected, refuse_where
from fastemd._single.line import cdf_distance, wasserstein_1d
from fastemd._single.wasserstein import wasserstein
from fastemd.compat._nonfinite import nonfinite_distance, without_infinities

__all__ = ["energy_distance", "linear_sum_assignment", "wasserstein_distance", "wasserstein_distance_nd"]

_ROOT_2 = math.sqrt(2)
_LARGE_INTEGER = 2.0**32  # beyond this, a difference of 1 nears the solver's relative accuracy


def wasserstein_distance(
    u_values: ArrayLike,
    v_values: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
) -> np.float64:
    """W₁ = ∫ |U(x) - V(x)| dx between two samples on the line, in their unit.

    Stands for `scipy.stats.wasserstein_distance`; the native call is `fastemd.wasserstein_1d`.

    Examples
    --------
    >>> float(wasserstein_distance([0, 4], [1], [3, 1], [5]))
    1.5
    """
    try:
        return np.float64(wasserstein_1d(u_values, v_values, u_weights, v_weights))
    except (TypeError, ValueError):
        pass
    return np.float64(_on_any_samples(wasserstein_1d, 1, u_values, v_values, u_weights, v_weights))


def energy_distance(
    u_values: ArrayLike,
    v_values: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
) -> np.float64:
    """(2 ∫ (U(x) - V(x))² dx)^½ between two samples on the line, in the square root of their unit.

    Stands for `scipy.stats.energy_distance`; it is √2 times `fastemd.cdf_distance` at p = 2.

    Examples
    --------
    >>> round(float(energy_distance([0], [8])), 12)
    4.0
    """
    try:
        return np.float64(_ROOT_2 * cdf_distance(u_values, v_values, u_weights, v_weights, p=2))
    except (TypeError, ValueError):
        pass
    return np.float64(_ROOT_2 * _on_any_samples(cdf_distance, 2, u_values, v_values, u_weights, v_weights))


def wasserstein_distance_nd(
    u_values: ArrayLike,
    v_values: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
) -> float:
    """W₁ between two clouds with a point in each row, by Euclidean distance, in the coordinates' unit.

    Stands for `scipy.stats.wasserstein_distance_nd`; the native call is `fastemd.wasserstein`.

    Examples
    --------
    >>> wasserstein_distance_nd([[0, 0], [10, 0]], [[3, 4], [10, 1]])
    3.0
    """
    if getattr(u_values, "ndim", 0) == getattr(v_values, "ndim", 0) == 2:
        try:
            return wasserstein(u_values, v_values, u_weights, v_weights)
        except (TypeError, ValueError):
            pass
    axes = np.ndim(u_values), np.ndim(v_values)
    came = f"u_values has {axes[0]} axes and v_values has {axes[1]}"
    if max(axes) > 2:
        raise ValueError(f"Invalid input values. The inputs must have one or two axes, but {came}")
    if axes[0] != axes[1]:
        raise ValueError(f"Invalid input values. Dimensions must agree, but {came}")
    if axes[0] < 2:
        return wasserstein_distance(u_values, v_values, u_weights, v_weights)
    (x, a), (y, b) = _read_side(u_values, u_weights, "u", 2), _read_side(v_values, v_weights, "v", 2)
    if x.shape[1] != y.shape[1]:
        raise ValueError(
            "Invalid input values. If two-dimensional, they need equally many columns, "
            f"but u_values has {x.shape[1]} and v_values has {y.shape[1]}"
        )
    refuse_where(np.isnan(x), x, "u_values", "numbers")
    refuse_where(np.isnan(y), y, "v_values", "numbers")
    infinite = [np.isinf(points).any() for points in (x, y)]
    if any(infinite):
        return math.nan if all(infinite) else math.inf
    return wasserstein(x, y, a, b)


def linear_sum_assignment(cost_matrix: ArrayLike, maximize: bool = False) -> tuple[IndexArray, IndexArray]:
    """The rows, ascending, and the columns of a matching of min(n, m) pairs with the least or greatest sum.

    Stands for `scipy.optimize.linear_sum_assignment`; the native call is `fastemd.assignment`.

    Examples
    --------
    >>> linear_sum_assignment([[9, 1, 9], [9, 9, 2], [3, 9, 9]])
    (array([0, 1, 2]), array([1, 2, 0]))
    """
    try:
        pairs = _core.matched_pairs(cost_matrix, maximize, _LARGE_INTEGER)
        return pairs or _match_any(cost_matrix, maximize)
    except InfeasibleError:
        raise InfeasibleError(
            "cost matrix is infeasible: its infinities leave no complete matching"
        ) from None
    except OverflowError:  # of the pairs' sum, which nobody asked for
        with np.errstate(under="ignore"):
            return _match_any(np.asarray(cost_matrix, np.float64) * 2.0**-64, maximize)
    except Rejected:
        name = "the matrix contains invalid numeric entries: cost_matrix"
        check_cost(np.asarray(cost_matrix, np.float64), name, maximize)
        raise


def _match_any(value: object, maximize: bool) -> tuple[IndexArray, IndexArray]:
    matrix = as_array(value)
    if matrix.ndim != 2:
        came = "is sparse" if is_sparse(value) else f"has shape {matrix.shape}"
        raise ValueError(f"cost_matrix {came}; expected a matrix, as a dense array with two axes")
    is_array = isinstance(value, np.ndarray)
    cost = matrix.astype(np.float64, casting="safe" if is_array else "unsafe")
    if matrix.dtype.kind in "iu" and matrix.itemsize == 8 and np.vdot(cost, cost) > _LARGE_INTEGER**2:
        cost, maximize = _without_offsets(~matrix if maximize else matrix), False
    check_size(cost.shape, "cost_matrix")
    pairs = _core.matched_pairs(cost, maximize, _LARGE_INTEGER)
    assert pairs is not None  # once converted, the matrix is plain
    return pairs


def _without_offsets(matrix: NDArray[Any]) -> FloatArray:
    """Every row or column that must be matched, less its least entry: the same matchings are the best."""
    for axis in (0, 1):
        if matrix.shape[axis] >= matrix.shape[1 - axis]:
            # Signed differences may wrap, but are right when read as unsigned.
            matrix = (matrix - matrix.min(axis, keepdims=True)).view(np.uint64)
    return matrix.astype(np.float64)


def _on_any_samples(
    distance: Callable[..., float], p: int, u_values: object, v_values: object, *weights: object
) -> float:
    """Input that the native call refused: SciPy either takes it, or has its own words for the fault."""
    (u, a), (v, b) = _read_side(u_values, weights[0], "u", 1), _read_side(v_values, weights[1], "v", 1)
    decided = nonfinite_distance(u, v, a, b)
    return distance(without_infinities(u), without_infinities(v), a, b, p=p) if decided is None else decided


def _read_side(values: object, weights: object, side: str, ndim: int) -> tuple[FloatArray, FloatArray | None]:
    """Checked weights and unchecked values, less the masked ones."""
    points, masses = np.asarray(values, np.float64), None
    if points.ndim != ndim:
        error = ValueError if points.ndim else TypeError
        raise error(f"{side}_values has shape {points.shape}; expected a 1-D sample")
    if weights is not None:
        masses = np.asarray(weights, np.float64)
        if masses.shape != points.shape[:1]:
            raise (ValueError if masses.ndim else TypeError)(
                f"{side}_weights has shape {masses.shape}; expected ({len(points)},), "
                f"the same size as {side}_values"
            )
        if (unweighed := mask_of(weights)) is not None:
            masses = np.where(unweighed, 0.0, masses)
    if (mask := mask_of(values)) is not None:
        kept = ~mask.reshape(len(points), -1).any(axis=1)
        points, masses = points[kept], None if masses is None else masses[kept]
    if len(points) == 0:
        raise ValueError(f"{side}_values has no values, and a distribution can't be empty")
    if masses is not None:
        refuse_where(masses < 0, masses, f"{side}_weights", "non-negative weights")
        if not 0 < masses.max() < math.inf:
            raise ValueError(f"{side}_weights sums to {masses.max()}; the sum must be positive and finite")
    return points, masses
