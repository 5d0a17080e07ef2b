"""From arrays as users hold them to arrays that C can read."""

import math
import sys
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IndexArray: TypeAlias = NDArray[np.int64]

# Small calls notice these tests, which are quickest on tuples with the usual types first.
_LISTS, _DENSE, _REAL = (list, tuple), (np.ndarray, list), (float, int, Real)
_FLOAT64 = np.dtype(np.float64)
_KIND_NAMES = {"c": "complex numbers", "U": "text", "S": "text", "T": "text", "M": "dates", "m": "durations"}


def as_array(value: Any) -> NDArray[Any]:
    """`np.asarray`, less its probing of a pandas object, which searches the labels for each attribute."""
    kind = type(value)
    of_pandas = kind.__name__ in ("Series", "DataFrame") and kind.__module__.startswith("pandas")
    return np.asarray(value.to_numpy() if of_pandas else value)


def numeric_array(value: object, name: str) -> NDArray[Any]:
    """`value` as a plain array of some real dtype, not copied if it is one. A mask is ignored."""
    if type(value) is np.ndarray and value.dtype.kind in "fiub":
        return value
    if not isinstance(value, _DENSE) and is_sparse(value):
        raise TypeError(f"{name} is a sparse matrix; expected a dense array")
    try:
        array = as_array(value)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths; expected a rectangular array") from error
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind == "O":
        return _from_objects(array, name)
    came = _KIND_NAMES.get(array.dtype.kind, "records")
    raise TypeError(f"{name} holds {came} (dtype {array.dtype}); expected real numbers")


def without_mask(value: object, name: str, masked: int) -> NDArray[Any]:
    """`numeric_array`, with `masked` in place of masked entries."""
    array, mask = numeric_array(value, name), mask_of(value)
    return array if mask is None else np.where(mask, masked, array)


def real_array(value: object, name: str, masked: float = np.nan) -> FloatArray:
    """`value` as an aligned, C-ordered float64 array, with `masked` in place of masked entries."""
    if type(value) is np.ndarray and value.dtype is _FLOAT64 and value.flags.carray:
        return value
    array = numeric_array(value, name).astype(np.float64, order="C", copy=False)
    mask = mask_of(value)
    if mask is not None:
        return np.ascontiguousarray(np.where(mask, masked, array))
    return array if array.flags.aligned else array.copy()


def float_matrices(matrix: NDArray[Any], mask: NDArray[np.bool_] | None, maximize: bool) -> NDArray[Any]:
    """Aligned and contiguous, as float32 if that holds them, with masked entries forbidden."""
    dtype = np.float32 if matrix.dtype.kind == "f" and matrix.itemsize <= 4 else np.float64
    if mask is not None:
        matrix = np.where(mask, -np.inf if maximize else np.inf, matrix.astype(dtype, copy=False))
    matrix = matrix.astype(dtype, "F" if matrix.ndim == 2 and matrix.flags.f_contiguous else "C", copy=False)
    return matrix if matrix.flags.aligned else matrix.copy("K")


def real_number(value: object, name: str) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if not isinstance(value, _REAL):
        raise TypeError(f"{name} is {value!r}; expected a real number")
    return float(value)


def check_order(p: object, finite: bool = False) -> float:
    """`p` as a float from 1 up."""
    order = float(p) if type(p) is int or type(p) is float else real_number(p, "p")
    if not order >= 1.0 or (finite and order == math.inf):
        raise ValueError(f"p is {p}; expected a {'finite ' if finite else ''}number of at least 1")
    return order


def mask_of(value: Any) -> NDArray[np.bool_] | None:
    """Which entries of a masked array, or of a list of masked rows, are masked; None if none are."""
    # Until numpy.ma is imported, which is slow, no masked array exists.
    if type(value) is np.ndarray or "numpy.ma" not in sys.modules:
        return None
    of_rows = isinstance(value, _LISTS) and value and type(value[0]) not in (float, int)
    if of_rows and _any_masked(value) and np.ndim(value[0]):
        value = np.ma.asarray(value)
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        return np.ma.getmaskarray(value)
    return None


def _any_masked(rows: Any) -> bool:
    return any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, rows)))


def is_sparse(value: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def _from_objects(array: NDArray[Any], name: str) -> NDArray[Any]:
    """Nullable and mixed pandas columns, and Python integers past 64 bits, arrive as objects."""
    missing = getattr(sys.modules.get("pandas"), "NA", np.nan)
    items = [np.nan if item is missing else item for item in array.flat]
    for kind in set(map(type, items)):
        if not issubclass(kind, Real | np.bool_):
            came = "text" if issubclass(kind, str | bytes) else f"an object of type {kind.__name__}"
            raise TypeError(f"{name} holds {came}; expected real numbers")
    return np.array(items, dtype=np.float64).reshape(array.shape)
