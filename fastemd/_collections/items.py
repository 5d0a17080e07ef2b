"""Collections of histograms, clouds and costs, laid out for the core and checked once."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd._collections.lists import Collection, Joined, Weighted, is_list, join, join_checked, join_clean
from fastemd._inputs.arrays import (
    FloatArray,
    IndexArray,
    float_matrices,
    is_sparse,
    mask_of,
    numeric_array,
    real_array,
    without_mask,
)
from fastemd._inputs.clouds import COSINE, check_same_space, read_cloud, unit_vectors
from fastemd._inputs.costs import Geometry, GridCost, NativeCost, PointCost, check_size, read_cost
from fastemd._inputs.errors import check_finite, check_weights
from fastemd._inputs.sparse import Sparse, read_sparse

Costs: TypeAlias = Any  # one cost, a stack of matrices, or a list of costs
Grid: TypeAlias = tuple[int, ...] | None


class Items(NamedTuple):
    """Item k is entries `starts[k]` to `starts[k + 1]` of each array. As in csrc/batch/batch.h."""

    name: str
    size: int
    starts: IndexArray | None = None  # None: uniform weights over the cost's bins
    weights: FloatArray | None = None
    bins: NDArray[np.int32] | None = None
    points: FloatArray | None = None
    totals: FloatArray | None = None
    width: int | None = None  # of sparse histograms
    counts: NDArray[np.bool_] | None = None  # which histograms came as integers
    vectors: FloatArray | None = None  # cosine only: of which the points are the directions

    def span(self, k: int) -> slice:
        assert self.starts is not None
        return slice(self.starts[k], self.starts[k + 1])

    def only(self, k: int) -> "Items":
        assert self.starts is not None and self.totals is not None
        return self._replace(size=1, starts=self.starts[k : k + 2], totals=self.totals[k : k + 1])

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

    def first_without(self, sound: Any) -> list[int]:
        """The first item with an entry that is not sound, if there is one."""
        assert self.starts is not None
        if sound.all():
            return []
        entry = np.unravel_index(sound.argmin(), sound.shape)[0]
        return [int(np.searchsorted(self.starts, entry, "right")) - 1]

    def first_with_bad_weights(self) -> list[int]:
        if self.weights is None or (
            self.weights.min(initial=0) >= 0 and self.weights.max(initial=0) < np.inf
        ):
            return []
        return self.first_without((self.weights >= 0) & (self.weights < np.inf))


def grid_of(cost: object) -> Grid:
    native = read_cost(cost) if isinstance(cost, GridCost) else cost
    return native.grid if isinstance(native, Geometry) else None


def read_histograms(value: Collection, name: str, grids: Sequence[Grid]) -> Items:
    """A stack, a list or sparse rows, with one grid for all or one for each. The values are not checked."""
    if is_sparse(value) and value.ndim == 2:
        items = _sparse_histograms(value, name)
    elif not is_list(value):
        items = _stacked_histograms(value, name, grids)
    elif len(value) and all(map(_is_sparse_row, value)):
        items = _listed_sparse_histograms(list(value), name)
    else:
        items = _listed_histograms(list(value), name, grids)
    assert items.weights is not None
    return items._replace(totals=items.sums(items.weights))


def _sparse_histograms(matrix: Any, name: str) -> Items:
    check_size(matrix.shape[1:], name)
    rows = read_sparse(matrix, name)
    size, width = rows.shape
    counts = np.full(size, matrix.dtype.kind != "f")
    return Items(
        name, size, rows.starts, real_array(rows.values, name), rows.indices, None, None, width, counts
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
    weights, starts = join_clean([part.values for part in parts])
    bins = np.concatenate([part.indices for part in parts])
    return Items(name, len(rows), starts, weights, bins, width=width, counts=_are_counts(rows))


def _stacked_histograms(value: object, name: str, grids: Sequence[Grid]) -> Items:
    stack = numeric_array(value, name)
    if stack.ndim != 2 and any(stack.shape[1:] != grid for grid in grids or [None]):
        raise ValueError(
            f"{name} has shape {stack.shape}; expected (k, n) for k histograms, or a list of them"
        )
    weights = real_array(value if isinstance(value, np.ndarray) else stack, name, masked=0.0).ravel()
    size = len(stack)
    starts = np.arange(size + 1) * stack[:1].size
    return Items(name, size, starts, weights, counts=np.full(size, stack.dtype.kind != "f"))


def _listed_histograms(parts: list[Any], name: str, grids: Sequence[Grid]) -> Items:
    joined = join(parts)
    if joined is None or joined.values.ndim != 1:
        parts = [_read_histogram(part, name, k, grids[k % len(grids)]) for k, part in enumerate(parts)]
        joined = join_clean(parts)
    # Any fraction rules out an integer dtype, which spares looking at most items of floats.
    items = Items(name, len(parts), joined.starts, joined.values)
    with np.errstate(invalid="ignore"):
        counts = items.sums(np.abs(joined.values - np.rint(joined.values))) == 0
    counts[counts] = _are_counts([np.asarray(parts[k]) for k in np.flatnonzero(counts).tolist()])
    return items._replace(counts=counts)


def _read_histogram(item: object, name: str, k: int, grid: Grid) -> NDArray[Any]:
    plain = without_mask(item, f"{name}[{k}]", 0)
    if plain.ndim != 1 and plain.shape != grid:
        other = "" if grid is None else f", or one of the grid's shape {grid}"
        raise ValueError(f"{name}[{k}] has shape {plain.shape}; expected a 1-D histogram{other}")
    return plain.ravel()


def _are_counts(arrays: list[Any]) -> NDArray[np.bool_]:
    return np.array([array.dtype.kind != "f" for array in arrays], bool)


def holds_line_samples(value: Collection, name: str) -> bool:
    """Whether the items are samples on the line; going by the first, if they are listed."""
    if not is_list(value):
        return tuple(value.shape[2:]) in ((), (1,))
    return numeric_array(next(iter(value), ()), f"{name}[0]").shape[1:] in ((), (1,))


def read_clouds(clouds: Weighted, metric: int) -> Items:
    """Checks the values too, since a search may never solve an item."""
    stacked = clouds.is_stack and mask_of(clouds.items) is None
    (points, starts), weights = _stacked_clouds(clouds) if stacked else _listed_clouds(clouds)
    points = points.reshape(len(points), *(points.shape[1:] or (1,)))
    items = Items(clouds.name, clouds.size, starts, weights, points=points)
    lengths = np.diff(starts)
    check_size((lengths.max(initial=0),), f"an item of {clouds.name}")
    totals = lengths.astype(float) if weights is None else items.sums(weights)
    faulty = items.first_without(np.isfinite(points)) + items.first_with_bad_weights()
    faulty += items.first_without(points.any(axis=1)) if metric == COSINE else []
    for k in sorted([*faulty, *np.flatnonzero(totals == 0)[:1]]):
        name, weights_name = clouds.item(k)[2:]
        check_finite(points[items.span(k)], name)
        check_weights(items.histogram(k), weights_name)
        unit_vectors(points[items.span(k)], name)
    if metric == COSINE:
        items = items._replace(points=unit_vectors(points, clouds.name), vectors=points)
    return items._replace(totals=totals)


def _stacked_clouds(clouds: Weighted) -> tuple[Joined, FloatArray | None]:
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
    return Joined(stack.reshape(size * length, *stack.shape[2:]), np.arange(size + 1) * length), weights


def _listed_clouds(clouds: Weighted) -> tuple[Joined, FloatArray | None]:
    whole = clouds.join()
    if whole is not None and whole[0].values.ndim <= 2 and whole[0].values.size:
        return whole
    parts = [read_cloud(*clouds.item(k)) for k in range(clouds.size)]
    for k, (points, _) in enumerate(parts):
        check_same_space(points, parts[0][0], f"{clouds.name}[{k}]", f"{clouds.name}[0]")
    return join_checked(parts)


def read_costs(value: Costs, name: str, maximize: bool = False) -> NativeCost | list[Any]:
    """One shared cost, a stack of three axes, or a list whose items the glue reads."""
    if isinstance(value, PointCost | GridCost | Geometry | Sparse) or is_sparse(value):
        return read_cost(value, name, maximize)
    if is_list(value):
        listed = value = list(value)
        if not listed or _is_cost(listed[0]):
            return listed
    stack = numeric_array(value, name)
    if stack.ndim not in (2, 3):
        raise ValueError(f"{name} has shape {stack.shape}; expected a matrix, or a stack or list of matrices")
    check_size(stack.shape[-2:], name)
    return float_matrices(stack, mask_of(value), maximize)


def _is_cost(value: Any) -> bool:
    """As against one row of a matrix."""
    if is_list(value):
        return np.ndim(next(iter(value), 0)) > 0
    return len(getattr(value, "shape", ())) >= 2
