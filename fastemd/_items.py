"""Collections of histograms, clouds and costs, laid out for the core and checked once."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd._arrays import FloatArray, IndexArray, is_sparse, mask_of, numeric_array, real_array
from fastemd._clouds import COSINE, check_same_space, read_cloud, unit_vectors
from fastemd._costs import (
    Geometry,
    GridCost,
    NativeCost,
    PointCost,
    check_size,
    float_matrices,
    read_cost,
    read_sparse,
)
from fastemd._errors import check_finite, check_weights

# Arrays, pandas objects, SciPy sparse matrices and lists of these have no common static type.
Collection: TypeAlias = Any
Costs: TypeAlias = Any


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
    counts: bool = False  # the weights came as integers

    def span(self, k: int) -> slice:
        assert self.starts is not None
        return slice(self.starts[k], self.starts[k + 1])

    def histogram(self, k: int) -> FloatArray | None:
        if self.weights is None:
            return None
        if self.bins is None:
            return self.weights[self.span(k)]
        return np.asarray(
            np.bincount(self.bins[self.span(k)], self.weights[self.span(k)], self.width or 0), float
        )

    def reduce(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Over each item's entries; 0 for an item with none."""
        assert self.starts is not None
        filled = np.diff(self.starts) > 0
        result = np.zeros((self.size, *values.shape[1:]), values.dtype)
        with np.errstate(all="ignore"):
            result[filled] = operation.reduceat(values, self.starts[:-1][filled])
        return result


def is_list(value: object) -> bool:
    """Lists and tuples, and object arrays and pandas Series of arrays."""
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes | Geometry)
    return getattr(value, "dtype", None) == np.dtype(object) and getattr(value, "ndim", 0) == 1


def count_items(value: Any, name: str) -> int:
    shape = (len(value),) if is_list(value) else getattr(value, "shape", ())
    if not shape:
        raise TypeError(f"{name} is a {type(value).__name__}; expected a stacked array or a list of arrays")
    return int(shape[0])


def read_histograms(value: Any, name: str, grid: tuple[int, ...] | None) -> Items:
    """A stack, a list or sparse rows. On a grid, each may have its shape. The values are not checked."""
    if is_sparse(value) and value.ndim == 2:
        check_size(value.shape[1:], name)
        rows = read_sparse(value, name)
        weights = real_array(rows.values, name)
        items = Items(name, rows.shape[0], rows.starts, weights, rows.indices, width=rows.shape[1])
        counts = value.dtype.kind != "f"
    elif is_list(value):
        parts = [_read_histogram(item, f"{name}[{k}]", grid) for k, item in enumerate(value)]
        weights = np.concatenate([np.empty(0), *parts])
        items = Items(name, len(parts), _starts(list(map(len, parts))), weights)
        counts = all(part.dtype.kind != "f" for part in parts)
    else:
        stack = numeric_array(value, name)
        if stack.ndim != 2 and stack.shape[1:] != grid:
            raise ValueError(
                f"{name} has shape {stack.shape}; expected (k, n) for k histograms, or a list of them"
            )
        weights = real_array(value, name, masked=0.0).ravel()
        items = Items(name, len(stack), np.arange(len(stack) + 1) * stack[:1].size, weights)
        counts = stack.dtype.kind != "f"
    return items._replace(totals=items.reduce(np.add, weights), counts=counts)


def _read_histogram(item: object, name: str, grid: tuple[int, ...] | None) -> NDArray[Any]:
    plain = numeric_array(item, name)
    if plain.ndim != 1 and plain.shape != grid:
        raise ValueError(f"{name} has shape {plain.shape}; expected a 1-D histogram")
    mask = mask_of(item)
    return (plain if mask is None else np.where(mask, 0, plain)).ravel()


def _starts(lengths: list[int]) -> IndexArray:
    return np.cumsum([0, *lengths], dtype=np.int64)


def holds_line_samples(value: Any, name: str) -> bool:
    """Whether the items are samples on the line; going by the first, if they are listed."""
    if not is_list(value):
        return numeric_array(value, name).shape[2:] in ((), (1,))
    return all(numeric_array(item, f"{name}[0]").shape[1:] in ((), (1,)) for item in list(value)[:1])


def read_clouds(value: Any, weights: Any, name: str, weights_name: str, metric: int) -> Items:
    """Checks the values too, since a search may never solve an item."""
    items = _stacked_clouds(value, weights, name, weights_name) or _listed_clouds(
        value, weights, name, weights_name
    )
    assert items.points is not None and items.starts is not None
    lengths = np.diff(items.starts)
    check_size((lengths.max(initial=0),), f"an item of {name}")
    sound: Any = np.isfinite(items.points).all(axis=1) & (metric != COSINE or items.points.any(axis=1))
    if items.weights is not None:
        sound &= (items.weights >= 0) & (items.weights < np.inf)
    totals = lengths.astype(float) if items.weights is None else items.reduce(np.add, items.weights)
    for k in np.flatnonzero(items.reduce(np.logical_or, ~sound) | (totals == 0))[:1]:
        check_finite(items.points[items.span(k)], f"{name}[{k}]")
        check_weights(items.histogram(k), f"{weights_name}[{k}]")
        unit_vectors(items.points[items.span(k)], f"{name}[{k}]")
    return items._replace(
        totals=totals, points=unit_vectors(items.points, name) if metric == COSINE else items.points
    )


def _stacked_clouds(value: Any, weights: Any, name: str, weights_name: str) -> Items | None:
    if is_list(value) or is_list(weights) or mask_of(value) is not None:
        return None
    stack = real_array(value, name)
    if stack.ndim not in (2, 3) or 0 in stack.shape[1:]:
        raise ValueError(
            f"{name} has shape {stack.shape}; expected (k, n, d) for k clouds, or a list of them"
        )
    count, length = stack.shape[:2]
    if weights is not None:
        weights = real_array(weights, weights_name, masked=0.0)
        if weights.shape not in ((count, length), (length,)):
            raise ValueError(
                f"{weights_name} has shape {weights.shape}; expected {(count, length)}, as {name} has"
            )
        weights = np.broadcast_to(weights, (count, length)).ravel()
    points = stack.reshape(count * length, *(stack.shape[2:] or (1,)))
    return Items(name, count, np.arange(count + 1) * length, weights, points=points)


def _listed_clouds(value: Any, weights: Any, name: str, weights_name: str) -> Items:
    items = list(value)
    masses = (
        [None] * len(items)
        if weights is None
        else list(weights if is_list(weights) else np.asanyarray(weights))
    )
    if masses and masses[0] is not None and np.ndim(masses[0]) == 0:
        masses = [weights] * len(items)
    if len(masses) != len(items):
        raise ValueError(f"{weights_name} has {len(masses)} items; expected {len(items)}, as in {name}")
    clouds = [
        read_cloud(item, masses[k], f"{name}[{k}]", f"{weights_name}[{k}]") for k, item in enumerate(items)
    ]
    for k, (points, _) in enumerate(clouds):
        check_same_space(points, clouds[0][0], f"{name}[{k}]", f"{name}[0]")
    joined = None
    if any(mass is not None for _, mass in clouds):
        joined = np.concatenate([np.ones(len(points)) if mass is None else mass for points, mass in clouds])
    points = np.concatenate([points for points, _ in clouds] or [np.empty((0, 1))])
    return Items(name, len(clouds), _starts([len(points) for points, _ in clouds]), joined, points=points)


def read_costs(value: Any, name: str, maximize: bool = False) -> NativeCost | list[Any]:
    """One shared cost, a stack of three axes, or a list whose items the glue reads."""
    if is_list(value) and (len(value) == 0 or _is_cost(next(iter(value)))):
        return list(value)
    if isinstance(value, PointCost | GridCost) or is_sparse(value) or numeric_array(value, name).ndim != 3:
        return read_cost(value, name, maximize)
    stack = numeric_array(value, name)
    check_size(stack.shape[1:], name)
    return float_matrices(stack, mask_of(value), maximize)


def _is_cost(value: Any) -> bool:
    """As against one row of a matrix."""
    if hasattr(value, "shape"):
        return len(value.shape) >= 2
    return is_list(value) and len(value) > 0 and np.ndim(value[0]) > 0
