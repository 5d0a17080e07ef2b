"""Collections of point clouds, with their weights."""

import numpy as np

from fastemd import _core
from fastemd._collections.items import Items
from fastemd._collections.lists import (
    Collection,
    Joined,
    Weighted,
    count_items,
    is_list,
    join_checked,
    join_read,
)
from fastemd._inputs.arrays import mask_of, numeric_array, real_array
from fastemd._inputs.clouds import COSINE, check_same_space, read_cloud, read_finite_cloud, unit_vectors
from fastemd._inputs.costs import MOST_BINS, check_size

_ON_THE_LINE = (), (1,)  # the shapes of a point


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
    joined = _core.join_weighted(value, weights)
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
