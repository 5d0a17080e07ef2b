"""Leading batch axes, and the arithmetic that every loss's gradient shares."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import FloatArray, IndexArray, real_array
from fastemd._inputs.errors import check_finite
from fastemd._inputs.samples import Samples
from fastemd._results import Transport

Shape: TypeAlias = tuple[int, ...]


def batch_shape(shapes: dict[str, Shape]) -> Shape:
    if not any(shapes.values()):
        return ()
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        came = " and ".join(f"{name} has batch axes {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"{came}; expected shapes that broadcast") from None


def stacked(array: NDArray[Any], batch: Shape, axes: int = 1) -> NDArray[Any]:
    """With one first axis for the whole batch, before an item's own `axes`."""
    item = array.shape[-axes:]
    whole = array if array.shape == batch + item else np.broadcast_to(array, batch + item)
    return whole.reshape(math.prod(batch), *item)


class Clouds(NamedTuple):
    """k pairs of checked clouds: (k, n, d) and (k, m, d), with weights (k, n) and (k, m)."""

    x: FloatArray
    y: FloatArray
    a: FloatArray | None
    b: FloatArray | None
    batch: Shape
    shapes: dict[str, Shape]  # of one item of each argument, as it came

    def unstacked(self, gradients: dict[str, FloatArray]) -> dict[str, FloatArray]:
        return {name: each.reshape(self.batch + self.shapes[name]) for name, each in gradients.items()}


def read_clouds(x: object, y: object, x_weights: object, y_weights: object) -> Clouds:
    arrays: dict[str, FloatArray] = {}
    shapes: dict[str, Shape] = {}
    for name, value, weights in (("x", x, x_weights), ("y", y, y_weights)):
        points = real_array(value, name)
        if np.ndim(value) == 0 or 0 in points.shape[-2:]:  # type: ignore[arg-type]
            raise ValueError(
                f"{name} has shape {points.shape}; expected (..., n, d), with at least one point"
            )
        check_finite(points, name)
        arrays[name], shapes[name] = points, points.shape[-2:]
        if weights is not None:
            weights_name, count = f"{name}_weights", shapes[name][0]
            masses = real_array(weights, weights_name, masked=0.0)
            if masses.shape[-1:] != (count,):
                raise ValueError(
                    f"{weights_name} has shape {masses.shape}; expected (..., {count}), as {name} has"
                )
            if masses.size:
                Samples(np.zeros(count), masses, -1, name, weights_name).check()
            arrays[weights_name], shapes[weights_name] = masses, (count,)
    if math.prod(shapes["x"][1:]) != math.prod(shapes["y"][1:]):
        raise ValueError(
            f"x has shape {arrays['x'].shape} and y has shape {arrays['y'].shape}; expected equal last axes"
        )
    batch = batch_shape({name: array.shape[: -len(shapes[name])] for name, array in arrays.items()})
    stacks = {name: stacked(array, batch, len(shapes[name])) for name, array in arrays.items()}
    first, second = (np.atleast_3d(stacks[name]) for name in "xy")
    return Clouds(first, second, stacks.get("x_weights"), stacks.get("y_weights"), batch, shapes)


class Entries(NamedTuple):
    """The entries of many plans, end to end."""

    items: IndexArray
    rows: IndexArray
    cols: IndexArray
    flow: FloatArray

    @classmethod
    def of(cls, plans: Sequence[Transport]) -> "Entries":
        if len(plans) == 1:
            return cls(np.zeros(len(plans[0].flow), np.int64), plans[0].rows, plans[0].cols, plans[0].flow)
        none = np.empty(0, np.int64)
        return cls(
            np.repeat(np.arange(len(plans)), [len(plan.flow) for plan in plans]),
            np.concatenate([none, *(plan.rows for plan in plans)]),
            np.concatenate([none, *(plan.cols for plan in plans)]),
            np.concatenate([np.empty(0), *(plan.flow for plan in plans)]),
        )


def summed_at(places: IndexArray, terms: FloatArray, shape: Shape) -> FloatArray:
    """An array of `shape` in which each term is added at its place, counted in C order."""
    return (
        np.bincount(places.ravel(), terms.ravel(), math.prod(shape)).astype(float, copy=False).reshape(shape)
    )


def quotient(top: FloatArray, bottom: FloatArray) -> FloatArray:
    """0 where `bottom` is: a distance of 0 is a minimum, so 0 is a subgradient there."""
    result: FloatArray = top / np.where(bottom == 0, np.inf, bottom)
    return result


def through_normalisation(gradient: FloatArray, weights: FloatArray) -> FloatArray:
    """From a gradient by `weights / weights.sum()` to one by `weights`, along the last axis."""
    largest = weights.max(-1, keepdims=True)
    scaled = weights / largest
    total = scaled.sum(-1, keepdims=True)
    result: FloatArray = (gradient - (scaled * gradient).sum(-1, keepdims=True) / total) / total / largest
    return result


def through_unit_length(gradient: FloatArray, vectors: FloatArray) -> FloatArray:
    """From a gradient by `vectors / |vectors|` to one by `vectors`, along the last axis."""
    largest = np.abs(vectors).max(-1, keepdims=True)
    length = np.linalg.norm(vectors / largest, axis=-1, keepdims=True)
    unit = vectors / largest / length
    result: FloatArray = (gradient - unit * (unit * gradient).sum(-1, keepdims=True)) / length / largest
    return result
