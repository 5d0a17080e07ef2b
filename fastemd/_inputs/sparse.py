"""SciPy sparse matrices, as the compressed rows that the core reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import IndexArray, float_matrices, numeric_array, real_array

_FEW_ENTRIES = 1000  # up to here, sorting them takes less time than SciPy's set-up for a conversion
_Arrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


class Sparse(NamedTuple):
    starts: IndexArray
    indices: NDArray[np.int32]
    values: NDArray[np.floating[Any]]
    shape: tuple[int, int]


def read_sparse(matrix: Any, name: str) -> Sparse:
    """With sorted, distinct indices of our own, so that no other thread can spoil them.

    SciPy's conversions trust their indices too, so they get only copies that have been checked.
    """
    if matrix.format == "csr":
        lines = _checked_copy((matrix.indptr, matrix.indices, matrix.data), matrix.shape, name)
        if _ascends(lines):
            return lines
        entries = _line_numbers(lines), lines.indices, lines.values
    elif matrix.format == "csc":
        lines = _checked_copy((matrix.indptr, matrix.indices, matrix.data), matrix.shape[::-1], name)
        entries = lines.indices, _line_numbers(lines), lines.values
    else:
        listed = matrix.tocoo()
        entries = listed.row.copy(), listed.col.copy(), listed.data
    return _checked_copy(_compressed_rows(entries, matrix.shape, name), matrix.shape, name)


def _checked_copy(compressed: _Arrays, shape: tuple[int, int], name: str) -> Sparse:
    starts, indices = compressed[0].astype(np.int64), compressed[1].astype(np.int32)
    values = float_matrices(numeric_array(compressed[2], name), None, False)
    count = starts[-1]
    in_order = (
        starts[0] == 0 and (starts[:-1] <= starts[1:]).all() and count <= min(len(indices), len(values))
    )
    # Read as unsigned, a negative index is too large.
    if not in_order or (len(indices) and indices.view(np.uint32).max() >= shape[1]):
        raise ValueError(f"{name} has indices outside its shape; expected a valid sparse matrix")
    return Sparse(starts, indices[:count], values[:count], shape)


def _ascends(lines: Sparse) -> bool:
    rises = np.empty(len(lines.indices) + 1, bool)
    np.greater(lines.indices[1:], lines.indices[:-1], out=rises[1:-1])
    rises[lines.starts] = True
    return bool(np.count_nonzero(rises) == len(rises))


def _line_numbers(lines: Sparse) -> NDArray[np.int32]:
    return np.arange(lines.shape[0], dtype=np.int32).repeat(lines.starts[1:] - lines.starts[:-1])


def _compressed_rows(entries: _Arrays, shape: tuple[int, int], name: str) -> _Arrays:
    rows, cols, values = entries
    values = real_array(values, name)  # summed as small integers, duplicates would wrap
    if len(values) <= _FEW_ENTRIES:
        keys = rows.astype(np.int64) * shape[1] + cols
        order = keys.argsort()
        keys = keys[order]
        if not np.count_nonzero(keys[1:] == keys[:-1]):
            return rows[order].searchsorted(np.arange(shape[0] + 1)), cols[order], values[order]
    from scipy.sparse import coo_array

    matrix = coo_array((values, (rows, cols)), shape=shape).tocsr()
    return matrix.indptr, matrix.indices, matrix.data
