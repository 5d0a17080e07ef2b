"""Collections of histograms: stacked, listed or sparse."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd import _core
from fastemd._collections.items import Items
from fastemd._collections.lists import Collection, count_items, is_list, join_read
from fastemd._inputs.arrays import is_sparse, real_array, without_mask
from fastemd._inputs.costs import Geometry, GridCost, check_size, read_cost
from fastemd._inputs.sparse import Sparse, read_sparse

Grid: TypeAlias = tuple[int, ...] | None


def _grid_of(cost: object) -> Grid:
    native = read_cost(cost) if isinstance(cost, GridCost) else cost
    return native.grid if isinstance(native, Geometry) else None


def read_histograms(value: Collection, name: str, cost: object) -> Items:
    """A stack, a list or sparse rows, for one cost or a list of them. The values are not checked."""
    joined = _core.join(value)
    if joined is not None and joined[0].ndim == 1:
        return Items(name, len(value), *joined)
    if is_sparse(value) and value.ndim == 2:
        return _sparse_histograms(value, name)
    size = count_items(value, name)
    grids = list(map(_grid_of, cost if isinstance(cost, list) else [cost])) or [None]
    if not is_list(value):
        return Items(name, size, *join_read(_read_stack(value, name, grids)))
    parts = list(value)
    if parts and all(map(_is_sparse_row, parts)):
        return _listed_sparse_histograms(parts, name)
    joined = _core.join(parts)
    if joined is None or joined[0].ndim != 1:
        joined = join_read(
            [_read_histogram(part, name, k, grids[k % len(grids)]) for k, part in enumerate(parts)]
        )
    return Items(name, size, *joined)


def _sparse_histograms(matrix: Any, name: str) -> Items:
    check_size(matrix.shape[1:], name)
    rows = read_sparse(matrix, name)
    size, width = rows.shape
    counts = None if matrix.dtype.kind == "f" else np.ones(size, bool)
    return Items(
        name, size, real_array(rows.values, name), rows.starts, counts, bins=rows.indices, width=width
    )


def _is_sparse_row(item: Any) -> bool:
    return is_sparse(item) and item.shape[:-1] in ((), (1,))


def _listed_sparse_histograms(rows: list[Any], name: str) -> Items:
    width = rows[0].shape[-1]
    check_size((width,), name)
    parts: list[Sparse] = []
    for k, row in enumerate(rows):
        if row.shape[-1] != width:
            raise ValueError(f"{name}[{k}] has {row.shape[-1]} bins; expected {width}, as {name}[0] has")
        parts.append(read_sparse(row.reshape(1, width), f"{name}[{k}]"))
    weights, starts, _ = join_read([part.values for part in parts])
    bins = np.concatenate([part.indices for part in parts])
    counts = np.array([row.dtype.kind != "f" for row in rows])
    return Items(name, len(rows), weights, starts, counts if counts.any() else None, bins=bins, width=width)


def _read_stack(value: object, name: str, grids: Sequence[Grid]) -> NDArray[Any]:
    stack = without_mask(value, name, 0)
    if stack.ndim != 2 and any(stack.shape[1:] != grid for grid in grids):
        raise ValueError(
            f"{name} has shape {stack.shape}; expected (k, n) for k histograms, or a list of them"
        )
    return stack.reshape(len(stack), math.prod(stack.shape[1:]))


def _read_histogram(item: object, name: str, k: int, grid: Grid) -> NDArray[Any]:
    plain = without_mask(item, f"{name}[{k}]", 0)
    if plain.ndim != 1 and plain.shape != grid:
        other = "" if grid is None else f", or one of the grid's shape {grid}"
        raise ValueError(f"{name}[{k}] has shape {plain.shape}; expected a 1-D histogram{other}")
    return plain.ravel()
