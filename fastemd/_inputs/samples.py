"""Samples on the line and their weights: reading them and naming their faults."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import FloatArray, mask_of, numeric_array
from fastemd._inputs.errors import check_weights, refuse_where


class Samples(NamedTuple):
    """One sample, or one per slice along `axis`, which counts from the end. Masked entries weigh 0."""

    values: FloatArray
    weights: FloatArray | None  # 1-D along the axis, or with as many axes as the values
    axis: int
    name: str
    weights_name: str

    @property
    def batch_shape(self) -> tuple[int, ...]:
        shape, axis = self.values.shape, self.values.ndim + self.axis
        if self.weights is not None and self.weights.ndim > 1 and self.weights.shape != shape:
            shape = np.broadcast_shapes(shape, self.weights.shape)
        return shape[:axis] + shape[axis + 1 :]

    def check(self, nan_policy: str = "raise") -> None:
        """Raise for whatever the core refuses in these."""
        if self.values.shape[self.axis] == 0:
            raise ValueError(f"{self.name} is empty; expected at least one value") from None
        missing = np.isnan(self.values)
        bad = np.isinf(self.values) | (missing & (nan_policy == "raise"))
        refuse_where(bad, self.values, self.name, "finite numbers")
        present = ~missing
        if self.weights is not None:
            check_weights(self.weights, self.weights_name)
            weighs = _along(self.weights, self.axis) > 0
            _require_some(weighs, self.axis, f"{self.weights_name} sums to 0")
            present = present & weighs
        if nan_policy == "omit":
            _require_some(present, self.axis, f"{self.name} has only NaN to weigh")


def keep_mask(value: object, name: str) -> NDArray[Any]:
    """`numeric_array`, but masked where `value` is."""
    array, mask = numeric_array(value, name), mask_of(value)
    return array if mask is None else np.ma.MaskedArray(array, mask)


def read_samples(values: object, weights: object, name: str, weights_name: str, axis: int = -1) -> Samples:
    """`axis` is negative, and one that `values` has."""
    array, mask = _doubles(values, name), mask_of(values)
    masses = None
    if weights is not None:
        masses, unweighed = _doubles(weights, weights_name), mask_of(weights)
        if unweighed is not None:
            masses = np.where(unweighed, 0.0, masses)
        if not _fits(masses.shape, array.shape, axis):
            other = f", or a shape that broadcasts with its {array.shape}" if array.ndim > 1 else ""
            raise ValueError(
                f"{weights_name} has shape {masses.shape}; expected ({array.shape[axis]},), "
                f"a weight for each value of {name}{other}"
            )
    if mask is not None:
        _require_some(~mask, axis, f"{name} is wholly masked")
        masses = np.where(mask, 0.0, 1.0 if masses is None else _along(masses, axis))
        array = np.where(mask, 0.0, array)
    return Samples(array, masses, axis, name, weights_name)


def read_stack(values: object, weights: object, name: str, weights_name: str) -> Samples:
    samples = read_samples(values, weights, name, weights_name)
    shape = samples.values.shape
    if samples.weights is not None and samples.batch_shape != shape[:-1]:
        raise ValueError(f"{weights_name} has shape {samples.weights.shape}; expected {shape}, as {name} has")
    return samples


def _require_some(present: NDArray[np.bool_], axis: int, fault: str) -> None:
    empty = np.asarray(~present.any(axis, keepdims=True))
    if empty.any():
        index = [str(i) for i in np.unravel_index(empty.argmax(), empty.shape)]
        index[axis] = ":"
        place = f" at [{', '.join(index)}]" if len(index) > 1 else ""
        raise ValueError(f"{fault}{place}, which leaves nothing to compare; expected some weight") from None


def _along(weights: FloatArray, axis: int) -> FloatArray:
    """Weights that broadcast with their values."""
    return weights.reshape(weights.shape + (1,) * (-1 - axis)) if weights.ndim == 1 else weights


def _fits(weights: tuple[int, ...], values: tuple[int, ...], axis: int) -> bool:
    if len(weights) != len(values):
        return weights == (values[axis],)
    pairs = zip(weights, values, strict=True)
    return weights[axis] == values[axis] and all(a == b or 1 in (a, b) for a, b in pairs)


def _doubles(value: object, name: str) -> FloatArray:
    """Aligned float64, in whatever order it came."""
    array = numeric_array(value, name).astype(np.float64, copy=False)
    return array if array.flags.aligned else array.copy()
