"""Collections as users hold them, stacked or listed, and the weights that go with them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, IndexArray
from fastemd._inputs.errors import Names
from fastemd._inputs.samples import keep_mask

# Arrays, pandas objects, SciPy sparse matrices and lists of these have no common static type.
Collection: TypeAlias = Any
# Values, starts and weights: item k is entries `starts[k]` to `starts[k + 1]` of the other two.
Joined: TypeAlias = tuple[FloatArray, IndexArray, FloatArray | None]

_OBJECT = np.dtype(object)


def is_list(value: Any) -> bool:
    """Lists and tuples, and object arrays and pandas Series of arrays."""
    if type(value) is list:
        return True
    if type(value) is not np.ndarray and isinstance(value, Sequence):
        return not isinstance(value, str | bytes | memoryview)
    return getattr(value, "ndim", 0) == 1 and getattr(value, "dtype", None) == _OBJECT


def count_items(value: Collection, name: str) -> int:
    """Without converting anything."""
    if type(value) is not list and (shape := getattr(value, "shape", None)):
        return int(shape[0])
    if type(value) is list or is_list(value):
        return len(value)
    raise TypeError(f"{name} is a {type(value).__name__}; expected a stacked array or a list of arrays")


def unequal_sizes(sizes: dict[str, int]) -> ValueError:
    came = " and ".join(f"{name} has {size} items" for name, size in sizes.items())
    return ValueError(f"{came}; expected equally many")


def as_items(value: Collection, name: str) -> Any:
    """A list, or an array that keeps its mask: something to index by position."""
    return list(value) if is_list(value) else keep_mask(value, name)


def join_read(
    arrays: NDArray[Any] | list[NDArray[Any]],
) -> tuple[FloatArray, IndexArray, NDArray[np.bool_] | None]:
    """`_core.join` for plain arrays that are known to fit together."""
    joined = _core.join(arrays)
    assert joined is not None
    return joined


def join_checked(pairs: Sequence[tuple[FloatArray, FloatArray | None]]) -> Joined:
    """Items that were read one by one, and their weights, unless none has any."""
    values, starts, _ = join_read([values for values, _ in pairs])
    if all(weights is None for _, weights in pairs):
        return values, starts, None
    return values, starts, np.concatenate([np.ones(len(item)) if own is None else own for item, own in pairs])


class Weighted:
    """Samples or clouds. Their weights are None, one vector for all, or one per item, which may be None."""

    def __init__(self, items: Collection, weights: Collection | None, name: str, weights_name: str) -> None:
        self.name, self.weights_name = name, weights_name
        count_items(items, name)
        self.items = as_items(items, name)
        self.size = len(self.items)  # of the copy, which no other thread can change
        self.shares_weights = shares_weights(weights, self.size, name, weights_name)
        self.weights = None if weights is None else as_items(weights, weights_name)
        self.is_stack = not is_list(self.items) and (self.shares_weights or not is_list(self.weights))

    def item(self, k: int) -> tuple[Any, Any, str, str]:
        """Its values and weights, and their names."""
        if self.shares_weights:
            return self.items[k], self.weights, f"{self.name}[{k}]", self.weights_name
        assert self.weights is not None
        return self.items[k], self.weights[k], f"{self.name}[{k}]", f"{self.weights_name}[{k}]"

    def join(self) -> Joined | None:
        """The items and their weights end to end, or None if they must be read one by one."""
        if self.weights is None or not self.shares_weights:
            return _core.join_weighted(self.items, self.weights)
        return _core.join_weighted(self.items, [keep_mask(self.weights, self.weights_name)] * self.size)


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
