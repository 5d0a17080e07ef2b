"""SciPy sparse matrices, as the compressed rows that the core reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import IndexArray, float_matrices, numeric_array, real_array

_FEW_ENTRIES = 1000  # up to here, sorting them takes less time than SciPy's set-up for a conversion


class Sparse(NamedTuple):
    starts: IndexArray
    indices: NDArray[np.int32]
    values: NDArray[np.floating[Any]]
    shape: tuple[int, int]


def read_sparse(matrix: Any, name: str) -> Sparse:
    """With sorted, distinct indices of our own, so that no other thread can spoil them."""
    starts, indices, values = _compressed_rows(matrix, name)
    starts, indices = starts.astype(np.int64), indices.astype(np.int32)
    values = float_matrices(numeric_array(values, name), None, False)
    count = starts[-1]
    in_order = (
        starts[0] == 0 and (starts[:-1] <= starts[1:]).all() and count <= min(len(indices), len(values))
    )
    # Read as unsigned, a negative index is too large.
    if not in_order or (len(indices) and indices.view(np.uint32).max() >= matrix.shape[1]):
        raise ValueError(
            f"{name} has indices outside its shape {matrix.shape}; expected a valid sparse matrix"
        )
    return Sparse(starts, indices[:count], values[:count], matrix.shape)


def _compressed_rows(matrix: Any, name: str) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    if matrix.format == "csr" and matrix.has_canonical_format:
        return matrix.indptr, matrix.indices, matrix.data
    rows, cols, values = _entries(matrix)
    values = real_array(values, name)  # summed as small integers, duplicates would wrap
    if len(values) <= _FEW_ENTRIES:
        keys = rows.astype(np.int64) * matrix.shape[1] + cols
        order = keys.argsort()
        keys = keys[order]
        if not np.count_nonzero(keys[1:] == keys[:-1]):
            return rows[order].searchsorted(np.arange(matrix.shape[0] + 1)), cols[order], values[order]
    from scipy.sparse import coo_array

    matrix = coo_array((values, (rows, cols)), shape=matrix.shape).tocsr()
    return matrix.indptr, matrix.indices, matrix.data


def _entries(matrix: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    if matrix.format == "csc":
        cols = np.arange(matrix.shape[1], dtype=matrix.indices.dtype).repeat(np.diff(matrix.indptr))
        return matrix.indices[: len(cols)], cols, matrix.data[: len(cols)]
    entries = matrix.tocoo()
    return entries.row, entries.col, entries.data
