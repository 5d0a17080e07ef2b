"""Exceptions, and the messages for values that the C core turned down.

The core checks values in the pass that reads them anyway, and only says that something is wrong. The
`check_*` functions here then find the culprit, so their cost falls on failing calls alone.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import FloatArray

Names: TypeAlias = tuple[str, str, str, str]  # in messages: of two arguments, then of their weights


class InfeasibleError(ValueError):
    """The forbidden pairs leave no solution."""

    __module__ = "fastemd"


class Rejected(ValueError):
    """The core met a bad value; `item` is its index in a collection, or -1.

    Callers catch this and name the value. It gets past them only if the value is gone by then.
    """

    def __init__(self, item: int) -> None:
        self.item = item

    def __str__(self) -> str:
        return "an input held an invalid value, and changed during the call"


def refuse_where(bad: NDArray[np.bool_], values: FloatArray, name: str, expected: str) -> None:
    if np.count_nonzero(bad):
        index = np.unravel_index(bad.argmax(), bad.shape)
        place = ", ".join(map(str, index))
        value = "NaN" if np.isnan(values[index]) else values[index]
        raise ValueError(f"{name} holds {value} at [{place}]; expected {expected}") from None


def check_finite(values: FloatArray, name: str) -> None:
    refuse_where(~np.isfinite(values), values, name, "finite numbers")


def check_weights(weights: FloatArray | None, name: str) -> None:
    if weights is None:
        return
    refuse_where(~np.isfinite(weights) | (weights < 0), weights, name, "finite, non-negative weights")
    if not weights.any():
        raise ValueError(f"{name} sums to 0, which leaves nothing to compare; expected some weight") from None
