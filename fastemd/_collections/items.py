"""One side of a collection of problems, laid out for the core."""

import numpy as np

from fastemd import _core
from fastemd._inputs.arrays import FloatArray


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
