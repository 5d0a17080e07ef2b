"""How POT reads weights, and how it words and types its results."""

import math
import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd._core import plain_to_matrix, plain_total
from fastemd._inputs.arrays import FloatArray, is_sparse, numeric_array, real_array
from fastemd._inputs.costs import NativeCost, read_cost
from fastemd._inputs.errors import check_weights
from fastemd._inputs.weights import CLOSE_TOTALS
from fastemd._results import Transport

Log: TypeAlias = dict[str, Any]
Weights: TypeAlias = FloatArray | None  # None is uniform

FLOAT64 = np.dtype(np.float64)
_CLOSE_SUMS = 1.5e-6  # absolute, as in POT
_ROUNDING = 1e-13


def read_matrix(matrix: Any) -> NativeCost:
    if type(matrix) is list:
        matrix = plain_to_matrix(matrix)
    if type(matrix) is np.ndarray and matrix.ndim == 2:
        return matrix
    return read_cost(matrix if is_sparse(matrix) else numeric_array(matrix, "M"), "M")


def read_weights(weights: object, count: int, name: str) -> tuple[Weights, float]:
    """With their sum. None and [] are uniform, and a mask is ignored."""
    total = plain_total(weights, count)
    if total > 0:
        return weights, total  # type: ignore[return-value]
    array = real_array(numeric_array(weights, name), name)
    if array.size == 0:
        return None, 1.0
    if array.shape != (count,):
        raise AssertionError(f"Dimension mismatch: {name} has shape {array.shape}; expected ({count},)")
    if not (total := plain_total(array, count)) > 0:
        check_weights(array, name)
        raise OverflowError(f"the sum of {name} is beyond the range of float64")
    return array, total


def read_marginals(a: object, b: object, n: int, m: int, check: bool) -> tuple[Weights, Weights, float]:
    """Both, fit for a native call that rescales `b`, and the sum of `a`."""
    first, total = read_weights(a, n, "a")
    second, other = read_weights(b, m, "b")
    gap = abs(total - other)
    if gap <= _ROUNDING * total:
        return first, second, total
    if check and (gap >= _CLOSE_SUMS or gap > CLOSE_TOTALS * total):
        raise AssertionError(f"a and b vector must have the same sum; a sums to {total!r} and b to {other!r}")
    if not check:
        second = np.full(m, total) / m if second is None else second / other * total
    return first, second, total


def common_mass(a: Weights, b: Weights, names: tuple[str, ...]) -> Any:
    """The sum of each column of weights, for the calls in which POT takes equal sums on trust."""
    if a is None and b is None:
        return 1.0
    first, second = (1.0 if each is None else each.sum(axis=0) for each in (a, b))
    if not np.all(abs(first - second) < CLOSE_TOTALS * first):
        check_weights(a, names[0])
        check_weights(b, names[1])
        raise ValueError(
            f"{names[0]} sums to {first} and {names[1]} to {second}; expected equal, positive sums"
        )
    return first


def result_dtype(a: Any, b: Any, fallback: Any) -> np.dtype[Any]:
    """That of the first array of weights. Lists take a floating dtype from the other arguments."""
    lead = a if a is not None and len(a) else b
    if type(lead) is np.ndarray and len(lead):
        return lead.dtype  # type: ignore[no-any-return]
    arrays = [each for each in (a, b, fallback) if hasattr(each, "dtype") and each.shape[0]]
    return float_dtype(arrays[0]) if arrays else FLOAT64


def float_dtype(array: Any) -> np.dtype[Any]:
    dtype = getattr(array, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) and dtype.kind == "f" else FLOAT64


def cast(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An integer dtype is taken only if it loses nothing."""
    if dtype.kind == "f":
        return values.astype(dtype, copy=False)
    with np.errstate(invalid="ignore"):
        whole = values.astype(dtype)
    return whole if (whole == values).all() else values


def dense_plan(transport: Transport, dtype: np.dtype[Any]) -> NDArray[Any]:
    return transport.to_dense() if dtype is FLOAT64 else cast(transport.to_dense(), dtype)


def sparse_plan(flow: FloatArray, rows: Any, cols: Any, shape: tuple[int, int], dtype: np.dtype[Any]) -> Any:
    from scipy.sparse import coo_array

    return coo_array((cast(flow, dtype), (rows, cols)), shape=shape, copy=True)


def plan_of(transport: Transport, dtype: np.dtype[Any], sparse: bool) -> Any:
    if dtype.kind != "f":
        warnings.warn(
            "Input histogram consists of integers; the plan and duals take that dtype only if they are whole",
            stacklevel=3,
        )
    if sparse:
        return sparse_plan(transport.flow, transport.rows, transport.cols, transport.shape, dtype)
    return dense_plan(transport, dtype)


def centred_duals(transport: Transport, a: Weights, b: Weights, dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """Shifted so that a·u = b·v, with `b` scaled to the sum of `a`."""
    shift = (_mean(transport.v, b) - _mean(transport.u, a)) / 2
    return cast(transport.u + shift, dtype), cast(transport.v - shift, dtype)


def _mean(duals: FloatArray, weights: Weights) -> float:
    if weights is None:
        return plain_total(duals, len(duals)) / len(duals)
    return float(duals.dot(weights / plain_total(weights, len(weights))))


def log_of(transport: Transport, duals: tuple[Any, Any]) -> Log:
    return {"cost": transport.cost, "u": duals[0], "v": duals[1], "warning": None, "result_code": 1}


def read_order(p: float) -> float:
    if not p >= 1:
        raise AssertionError(f"p is {p}; expected a number of at least 1")
    if p == math.inf:
        raise ValueError("p is inf, where the p-th power has no value; use fastemd.wasserstein_1d")
    return p
