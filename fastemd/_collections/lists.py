"""Collections as users hold them, stacked or listed, and the weights that go with them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import FloatArray, IndexArray, any_masked, mask_of
from fastemd._inputs.errors import Names
from fastemd._inputs.samples import keep_mask

# Arrays, pandas objects, SciPy sparse matrices and lists of these have no common static type.
Collection: TypeAlias = Any


def is_list(value: object) -> bool:
    """Lists and tuples, and object arrays and pandas Series of arrays."""
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes)
    return getattr(value, "dtype", None) == np.dtype(object) and getattr(value, "ndim", 0) == 1


def count_items(value: Collection, name: str) -> int:
    """Without converting anything."""
    shape = (len(value),) if is_list(value) else getattr(value, "shape", ())
    if not shape:
        raise TypeError(f"{name} is a {type(value).__name__}; expected a stacked array or a list of arrays")
    return int(shape[0])


def common_size(sizes: dict[str, int]) -> int:
    if len(set(sizes.values())) > 1:
        came = " and ".join(f"{name} has {size} items" for name, size in sizes.items())
        raise ValueError(f"{came}; expected equally many")
    return next(iter(sizes.values()))


def as_items(value: Collection, name: str) -> Any:
    """A list, or an array that keeps its mask: something to index by position."""
    return list(value) if is_list(value) else keep_mask(value, name)


class Joined(NamedTuple):
    """Item k is `values[starts[k] : starts[k + 1]]`."""

    values: FloatArray
    starts: IndexArray


def join(items: Any) -> Joined | None:
    """End to end, with no Python run per item. None if some item is masked, malformed or made of objects."""
    kinds = set(map(type, items))
    if any_masked(kinds):
        return None
    try:
        arrays = items if kinds == {np.ndarray} else list(map(np.asarray, items))
        values = np.concatenate(arrays, dtype=np.float64)
    except (TypeError, ValueError):
        return None
    if values.ndim > 1 and kinds & {list, tuple} and mask_of(list(chain.from_iterable(items))) is not None:
        return None
    starts = np.zeros(len(items) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, arrays), np.int64, len(items)), out=starts[1:])
    return Joined(np.ascontiguousarray(values), starts)


def join_clean(arrays: Sequence[NDArray[Any]]) -> Joined:
    """For plain arrays that are known to fit together, of which there may be none."""
    return join(arrays) or Joined(np.empty(0), np.zeros(1, np.int64))


def join_checked(pairs: Sequence[tuple[FloatArray, FloatArray | None]]) -> tuple[Joined, FloatArray | None]:
    """Items that were read one by one, and their weights, unless none has any."""
    joined = join_clean([values for values, _ in pairs])
    if all(weights is None for _, weights in pairs):
        return joined, None
    return joined, np.concatenate([np.ones(len(values)) if own is None else own for values, own in pairs])


class Weighted:
    """Samples or clouds. Their weights are None, one vector for all, or one per item, which may be None."""

    def __init__(self, items: Collection, weights: Collection | None, name: str, weights_name: str) -> None:
        self.name, self.weights_name = name, weights_name
        self.size = count_items(items, name)
        self.items = as_items(items, name)
        self.shares_weights = shares_weights(weights, self.size, name, weights_name)
        self.weights = None if weights is None else as_items(weights, weights_name)
        self.is_stack = not is_list(self.items) and (self.shares_weights or not is_list(self.weights))

    def item(self, k: int) -> tuple[Any, Any, str, str]:
        """Its values and weights, and their names."""
        if self.shares_weights:
            return self.items[k], self.weights, f"{self.name}[{k}]", self.weights_name
        assert self.weights is not None
        return self.items[k], self.weights[k], f"{self.name}[{k}]", f"{self.weights_name}[{k}]"

    def join(self) -> tuple[Joined, FloatArray | None] | None:
        """The items and their weights end to end, or None if they must be read one by one."""
        joined = join(self.items)
        if joined is None or not np.diff(joined.starts).all():
            return None
        if self.weights is None:
            return joined, None
        each = (
            [keep_mask(self.weights, self.weights_name)] * self.size if self.shares_weights else self.weights
        )
        masses = join(each)
        if masses is None or masses.values.ndim != 1 or not np.array_equal(masses.starts, joined.starts):
            return None
        return joined, masses.values


def shares_weights(weights: Collection | None, size: int, name: str, weights_name: str) -> bool:
    """Whether they are the same for all `size` items. If not, checks that each item has its own."""
    if weights is None:
        return True
    count = count_items(weights, weights_name)
    if is_list(weights) and not hasattr(weights, "dask"):
        first = next(iter(weights), None)
        shared = first is not None and not is_list(first) and not getattr(first, "shape", ())
    else:
        shared = len(weights.shape) == 1 and not is_list(weights)
    if not shared and count != size:
        raise ValueError(f"{weights_name} has {count} items; expected {size}, as in {name}")
    return shared


def check_other_side(ys: object, y_weights: object, names: Names) -> None:
    if ys is None and y_weights is not None:
        raise ValueError(f"{names[3]} is given without {names[1]}; expected both or neither")
