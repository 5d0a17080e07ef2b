"""Distances between samples on the line."""

import math
import operator
from typing import Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, check_order, real_number
from fastemd._inputs.errors import Rejected
from fastemd._inputs.samples import Samples, keep_mask, read_samples

NanPolicy: TypeAlias = Literal["raise", "omit", "propagate"]
NAN_POLICIES = ("raise", "omit", "propagate")  # in the order of NanPolicy in csrc/line/sample.h


@overload
def wasserstein_1d(
    u: ArrayLike, v: ArrayLike, u_weights: ArrayLike | None = None, v_weights: ArrayLike | None = None, *,
    p: float = 1, axis: None = None, period: float | None = None, nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> float: ...  # fmt: skip
@overload
def wasserstein_1d(
    u: ArrayLike, v: ArrayLike, u_weights: ArrayLike | None = None, v_weights: ArrayLike | None = None, *,
    p: float = 1, axis: int, period: float | None = None, nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> FloatArray: ...  # fmt: skip
def wasserstein_1d(
    u: ArrayLike,
    v: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
    *,
    p: float = 1,
    axis: int | None = None,
    period: float | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> float | FloatArray:
    """The Wasserstein distance W_p between two samples on the line, or on a circle.

    With U⁻¹ and V⁻¹ the quantile functions, W_p = (∫₀¹ |U⁻¹(t) - V⁻¹(t)|^p dt)^(1/p), in the units of
    the samples.

    Parameters
    ----------
    u, v : array_like
        The samples, in any order and of any two sizes. Masked values are left out.
    u_weights, v_weights : array_like, optional
        Non-negative weights, normalised on each side; equal by default. With `axis`, 1-D weights run along
        it, and other weights have as many axes as their samples.
    p : float
        From 1 to infinity. At infinity, cumulative weights that differ only by rounding count as equal.
    axis : int, optional
        Solve one problem per slice along this axis, broadcasting the other axes. Without it, the samples
        must be 1-D.
    period : float, optional
        Put the samples on a circle of this circumference. `p` must be finite.
    nan_policy : {"raise", "omit", "propagate"}
        Whether NaN in a sample is an error, is left out, or makes its result NaN.
    workers : int, optional
        The most threads to use for the slices; by default, every core.

    Returns
    -------
    float, or with `axis` an ndarray without that axis

    Examples
    --------
    >>> wasserstein_1d([0, 2], [3, 5], p=2)
    3.0
    >>> wasserstein_1d([0, 1, 2], [0, 1, 2], [6, 1, 1], [1, 1, 2])
    0.875
    >>> wasserstein_1d([350], [20], period=360)
    30.0
    >>> wasserstein_1d([[0, 10], [2, 10]], [[1, 14]], axis=0)
    array([1., 4.])
    """
    circumference = 0.0 if period is None else _check_period(period, p)
    return measure(u, v, u_weights, v_weights, p, axis, circumference, False, nan_policy, workers)


@overload
def cdf_distance(
    u: ArrayLike, v: ArrayLike, u_weights: ArrayLike | None = None, v_weights: ArrayLike | None = None, *,
    p: float = 1, axis: None = None, nan_policy: NanPolicy = "raise", workers: int | None = None,
) -> float: ...  # fmt: skip
@overload
def cdf_distance(
    u: ArrayLike, v: ArrayLike, u_weights: ArrayLike | None = None, v_weights: ArrayLike | None = None, *,
    p: float = 1, axis: int, nan_policy: NanPolicy = "raise", workers: int | None = None,
) -> FloatArray: ...  # fmt: skip
def cdf_distance(
    u: ArrayLike,
    v: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
    *,
    p: float = 1,
    axis: int | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> float | FloatArray:
    """The L_p distance between the distribution functions of two samples: (∫ |U(x) - V(x)|^p dx)^(1/p).

    It equals W₁ at p = 1 and **is not W_p for any other p**. At p = 2 it is the Cramér distance, and at
    infinity the Kolmogorov-Smirnov statistic. Its unit is that of the samples to the power 1/p.

    Parameters
    ----------
    u, v, u_weights, v_weights, p, axis, nan_policy, workers
        As in `wasserstein_1d`.

    Returns
    -------
    float, or with `axis` an ndarray without that axis

    Examples
    --------
    >>> cdf_distance([0], [9], p=2)
    3.0
    >>> cdf_distance([1, 2, 3, 4], [3, 4], p=float("inf"))
    0.5
    """
    return measure(u, v, u_weights, v_weights, p, axis, 0.0, True, nan_policy, workers)


def _check_period(period: object, p: object) -> float:
    length = real_number(period, "period")
    if not 0 < length < math.inf:
        raise ValueError(f"period is {period}; expected a finite, positive number or None")
    if check_order(p) == math.inf:
        raise ValueError("p is inf; expected a finite p together with period")
    return length


def measure(
    u: ArrayLike,
    v: ArrayLike,
    u_weights: ArrayLike | None,
    v_weights: ArrayLike | None,
    p: float,
    axis: int | None,
    period: float,
    of_cdfs: bool,
    nan_policy: str,
    workers: int | None,
) -> float | FloatArray:
    if type(p) not in (int, float) or not p >= 1:
        p = check_order(p)
    if nan_policy not in NAN_POLICIES:
        raise ValueError(f"nan_policy is {nan_policy!r}; expected 'raise', 'omit' or 'propagate'")
    policy = NAN_POLICIES.index(nan_policy)
    try:
        if axis is None:
            distance = _core.line_distance(u, v, u_weights, v_weights, p, period, of_cdfs, policy, workers)
            if distance is None:
                x, y = read_pair(u, v, u_weights, v_weights, None)
                distance = _core.line_distance(
                    x.values, y.values, x.weights, y.weights, p, period, of_cdfs, policy, workers
                )
                assert distance is not None  # once read, the arrays are plain
            return distance
        x, y = read_pair(u, v, u_weights, v_weights, axis)
        x_shape, y_shape = x.batch_shape, y.batch_shape
        shape = x_shape if x_shape == y_shape else _broadcast(x_shape, y_shape)
        # A single sample is sorted once for all.
        xs = _core.stacked_layout(x.values, x.weights, x.axis, () if math.prod(x_shape) == 1 else shape)
        ys = _core.stacked_layout(y.values, y.weights, y.axis, () if math.prod(y_shape) == 1 else shape)
        return _core.line_pairs(xs, ys, p, period, of_cdfs, policy, workers, None).reshape(shape)
    except Rejected:
        for side in read_pair(u, v, u_weights, v_weights, axis):
            side.check(nan_policy)
        raise


def read_pair(
    u: ArrayLike, v: ArrayLike, u_weights: ArrayLike | None, v_weights: ArrayLike | None, axis: int | None
) -> tuple[Samples, Samples]:
    u, v = keep_mask(u, "u"), keep_mask(v, "v")
    shapes = {"u": u.shape, "v": v.shape}
    for name, shape in shapes.items():
        if not shape or (axis is None and len(shape) > 1):
            raise ValueError(
                f"{name} has shape {shape}; expected a 1-D sample. For one problem per slice pass axis, "
                "and for points in several dimensions use wasserstein"
            )
    ndim = max(map(len, shapes.values()))
    try:
        along = -1 if axis is None else range(-ndim, 0)[operator.index(axis)]
    except TypeError:
        raise TypeError(f"axis is {axis!r}; expected an integer or None") from None
    except IndexError:
        raise ValueError(f"axis is {axis}; expected one from {-ndim} to {ndim - 1}") from None
    for name, shape in shapes.items():
        if along < -len(shape):
            raise ValueError(
                f"{name} has shape {shape}, which lacks axis {axis} once right-aligned to {ndim} axes; "
                "expected its values along that axis"
            )
    return (
        read_samples(u, u_weights, "u", "u_weights", along),
        read_samples(v, v_weights, "v", "v_weights", along),
    )


def _broadcast(u_shape: tuple[int, ...], v_shape: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(u_shape, v_shape)
    except ValueError:
        raise ValueError(
            f"apart from axis, u has shape {u_shape} and v has shape {v_shape}; "
            "expected shapes that broadcast"
        ) from None
