"""Collections of histograms, clouds and costs, laid out for the core and checked once."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd import _core
from fastemd._collections.lists import (
    Collection,
    Joined,
    Weighted,
    count_items,
    is_list,
    join_checked,
    join_read,
    join_weighted,
)
from fastemd._inputs.arrays import (
    FloatArray,
    float_matrices,
    is_sparse,
    mask_of,
    numeric_array,
    real_array,
    without_mask,
)
from fastemd._inputs.clouds import COSINE, check_same_space, read_cloud, read_finite_cloud, unit_vectors
from fastemd._inputs.costs import MOST_BINS, Geometry, GridCost, NativeCost, PointCost, check_size, read_cost
from fastemd._inputs.sparse import Sparse, read_sparse

Costs: TypeAlias = Any  # one cost, a stack of matrices, or a list of costs
Grid: TypeAlias = tuple[int, ...] | None

_COST_OBJECTS = PointCost, GridCost, Geometry, Sparse
_ON_THE_LINE = (), (1,)  # the shapes of a point


class Items(_core.Items):
    """Item k is entries `starts[k]` to `starts[k + 1]` of each array, as in csrc/batch/batch.h.

    Making one surveys it. fastemd/_core.pyi describes the fields.
    """

    __slots__ = ()

    def span(self, k: int) -> slice:
        assert self.starts is not None
        return slice(self.starts[k], self.starts[k + 1])

    def only(self, k: int) -> "Items":
        assert self.starts is not None
        starts = self.starts[k : k + 2]
        return Items(
            self.name, 1, self.weights, starts, None, self.points, self.vectors, self.bins, self.width
        )

    def histogram(self, k: int) -> FloatArray | None:
        if self.weights is None:
            return None
        if self.bins is None:
            return self.weights[self.span(k)]
        return np.asarray(
            np.bincount(self.bins[self.span(k)], self.weights[self.span(k)], self.width or 0), float
        )

    def sums(self, values: FloatArray) -> FloatArray:
        """Over each item's entries."""
        assert self.starts is not None
        filled = np.diff(self.starts) > 0
        result = np.zeros((self.size, *values.shape[1:]))
        with np.errstate(all="ignore"):
            result[filled] = np.add.reduceat(values, self.starts[:-1][filled])
        return result


def grid_of(cost: object) -> Grid:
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
    grids = list(map(grid_of, cost if isinstance(cost, list) else [cost])) or [None]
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


def holds_line_samples(value: Collection, name: str) -> bool:
    """Whether the items are samples on the line; going by the first, if they are listed."""
    if not is_list(value):
        count_items(value, name)
        return tuple(value.shape[2:]) in _ON_THE_LINE
    first = _core.plain_to_doubles(next(iter(value), ()))
    shape = first.shape if type(first) is np.ndarray else numeric_array(first, f"{name}[0]").shape
    return shape[1:] in _ON_THE_LINE


def read_clouds(
    value: Collection, weights: Collection | None, name: str, weights_name: str, metric: int
) -> Items:
    """Checks the values too, since a search may never solve an item."""
    joined = join_weighted(value, weights)
    if joined is None or not joined[0].size:
        clouds = Weighted(value, weights, name, weights_name)
        stacked = clouds.is_stack and mask_of(clouds.items) is None
        joined = _stacked_clouds(clouds) if stacked else _listed_clouds(clouds)
    points, starts, masses = joined
    points = points[:, None] if points.ndim == 1 else points
    items = Items(name, len(starts) - 1, masses, starts, None, points)
    if items.faulty >= 0 or not items.lightest or (metric == COSINE and not points.any(axis=1).all()):
        _name_fault(Weighted(value, weights, name, weights_name), items, metric)
    if items.longest > MOST_BINS:
        check_size((items.longest,), f"an item of {name}")
    if metric == COSINE:
        return Items(name, items.size, masses, starts, None, unit_vectors(points, name), points)
    return items


def _name_fault(clouds: Weighted, items: Items, metric: int) -> None:
    assert items.points is not None and items.totals is not None
    suspects = items.totals == 0
    suspects[items.faulty] |= items.faulty >= 0
    if metric == COSINE:
        suspects |= items.sums((~items.points.any(axis=1)).astype(float)) > 0
    item = clouds.item(int(suspects.argmax()))
    unit_vectors(read_finite_cloud(*item)[0], item[2])


def _stacked_clouds(clouds: Weighted) -> Joined:
    name, weights_name = clouds.name, clouds.weights_name
    stack, weights = real_array(clouds.items, name), None
    if stack.ndim not in (2, 3) or 0 in stack.shape[1:]:
        raise ValueError(
            f"{name} has shape {stack.shape}; expected (k, n, d) for k clouds, or a list of them"
        )
    size, length = stack.shape[:2]
    if clouds.weights is not None:
        weights = real_array(clouds.weights, weights_name, masked=0.0)
        if weights.shape not in ((size, length), (length,)):
            raise ValueError(
                f"{weights_name} has shape {weights.shape}; expected {(size, length)} or {(length,)}, "
                f"a weight for each point of {name}"
            )
        weights = np.broadcast_to(weights, (size, length)).ravel()
    return *join_read(stack)[:2], weights


def _listed_clouds(clouds: Weighted) -> Joined:
    joined = clouds.join()
    if joined is not None and joined[0].size:
        return joined
    parts = [read_cloud(*clouds.item(k)) for k in range(clouds.size)]
    for k, (points, _) in enumerate(parts):
        check_same_space(points, parts[0][0], f"{clouds.name}[{k}]", f"{clouds.name}[0]")
    return join_checked(parts)


def read_costs(value: Costs, name: str, maximize: bool = False) -> NativeCost | list[Any]:
    """One shared cost, a stack of three axes, or a list whose items the glue reads."""
    if _core.are_plain_matrices(value):
        return value  # type: ignore[no-any-return]
    if type(value) is not list and (isinstance(value, _COST_OBJECTS) or is_sparse(value)):
        return read_cost(value, name, maximize)
    if is_list(value):
        listed = value = list(value)
        if not listed or _is_cost(listed[0]):
            return listed
        value = _core.plain_to_doubles(listed)
    stack = numeric_array(value, name)
    if stack.ndim not in (2, 3):
        raise ValueError(f"{name} has shape {stack.shape}; expected a matrix, or a stack or list of matrices")
    check_size(stack.shape[-2:], name)
    return float_matrices(stack, mask_of(value), maximize)


def _is_cost(value: Any) -> bool:
    """As against one row of a matrix."""
    if _core.are_plain_matrices(value):
        return True
    if is_list(value):
        first = next(iter(value), 0)
        return type(first) not in (float, int) and np.ndim(first) > 0
    return len(getattr(value, "shape", ())) >= 2
