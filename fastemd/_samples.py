"""Samples on the line and their weights: reading them, laying them out for C, and naming their faults."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastemd._arrays import FloatArray, IndexArray, mask_of, numeric_array
from fastemd._errors import check_finite, check_weights, refuse_where


class Rows(NamedTuple):
    """Item k starts `starts[k]` entries from the first of `data`, and its own are `step` apart."""

    data: FloatArray
    starts: IndexArray
    step: int


class Layout(NamedTuple):
    """A collection as the core reads it."""

    counts: IndexArray
    values: Rows
    weights: Rows | None


class Samples(NamedTuple):
    """One sample, or one per slice along `axis`. Weights have the same `ndim`; masked entries weigh 0."""

    values: FloatArray
    weights: FloatArray | None
    axis: int
    name: str
    weights_name: str

    @property
    def batch_shape(self) -> tuple[int, ...]:
        shape = np.broadcast_shapes(self.values.shape, np.shape(self.weights))
        return shape[: self.axis] + shape[self.axis + 1 :]

    def layout(self, batch_shape: tuple[int, ...]) -> Layout:
        """The slices, broadcast to `batch_shape`, in C order and without a copy."""
        values = _slices(self.values, self.axis, batch_shape)
        weights = None if self.weights is None else _slices(self.weights, self.axis, batch_shape)
        return Layout(np.full(len(values.starts), self.values.shape[self.axis], np.int64), values, weights)

    def check(self, nan_policy: str = "raise") -> None:
        """Raise for whatever the core refuses in these."""
        if self.values.shape[self.axis] == 0:
            raise ValueError(f"{self.name} is empty; expected at least one value") from None
        if nan_policy == "raise":
            check_finite(self.values, self.name)
        refuse_where(np.isinf(self.values), self.values, self.name, "finite numbers")
        check_weights(self.weights, self.weights_name)
        weighs = np.True_ if self.weights is None else self.weights > 0
        if self.weights is not None:
            self.require_some(np.asarray(weighs), f"{self.weights_name} sums to 0")
        if nan_policy == "omit":
            self.require_some(weighs & ~np.isnan(self.values), f"{self.name} has only NaN to weigh")

    def require_some(self, present: NDArray[np.bool_], fault: str) -> None:
        empty = ~present.any(self.axis, keepdims=True)
        if empty.any():
            index = [str(i) for i in np.unravel_index(empty.argmax(), empty.shape)]
            index[self.axis] = ":"
            place = f" at [{', '.join(index)}]" if len(index) > 1 else ""
            raise ValueError(
                f"{fault}{place}, which leaves nothing to compare; expected some weight"
            ) from None


def read_samples(
    values: object, weights: object, name: str, weights_name: str, axis: int = 0, ndim: int = 1
) -> Samples:
    """`values`, of at most `ndim` axes, gains leading axes up to that many; `axis` counts in the result."""
    array, mask = _doubles(values, name), mask_of(values)
    shape = array.shape
    array = array.reshape((1,) * (ndim - array.ndim) + shape)
    masses = None
    if weights is not None:
        masses, unweighed = _doubles(weights, weights_name), mask_of(weights)
        if unweighed is not None:
            masses = np.where(unweighed, 0.0, masses)
        given = masses.shape
        if masses.ndim == 1:
            masses = masses.reshape([-1 if a == axis else 1 for a in range(ndim)] if masses.size else given)
        elif masses.ndim == len(shape):
            masses = masses.reshape((1,) * (ndim - masses.ndim) + given)
        if masses.ndim != ndim or not _fits(masses.shape, array.shape, axis):
            other = f", or one that broadcasts with {name}'s {shape}" if len(shape) > 1 else ""
            raise ValueError(
                f"{weights_name} has shape {given}; expected ({array.shape[axis]},), a weight for each value "
                f"of {name}{other}"
            )
    if mask is None:
        return Samples(array, masses, axis, name, weights_name)
    mask = mask.reshape(array.shape)
    masses = np.where(mask, 0.0, 1.0 if masses is None else masses)
    samples = Samples(np.where(mask, 0.0, array), masses, axis, name, weights_name)
    samples.require_some(~mask, f"{name} is wholly masked")
    return samples


def _fits(weights: tuple[int, ...], values: tuple[int, ...], axis: int) -> bool:
    pairs = zip(weights, values, strict=True)
    return weights[axis] == values[axis] and all(a == b or 1 in (a, b) for a, b in pairs)


def _doubles(value: object, name: str) -> FloatArray:
    """Aligned float64, in whatever order it came."""
    array = numeric_array(value, name).astype(np.float64, copy=False)
    return array if array.flags.aligned and not any(s % 8 for s in array.strides) else array.copy()


def _slices(array: FloatArray, axis: int, batch_shape: tuple[int, ...]) -> Rows:
    starts = np.zeros(batch_shape, np.int64)
    others = [a for a in range(array.ndim) if a != axis]
    for behind, a in enumerate(reversed(others)):
        if array.shape[a] > 1:
            starts += (np.arange(array.shape[a]) * (array.strides[a] // 8)).reshape((-1,) + (1,) * behind)
    return Rows(array, starts.ravel(), array.strides[axis] // 8)
