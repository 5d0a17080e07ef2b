"""The sliced Wasserstein distance."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, check_order, real_array
from fastemd._inputs.clouds import read_finite_cloud
from fastemd._inputs.errors import check_finite

_BLOCK_VALUES = 1 << 19  # projected at a time: they stay in the cache, yet are work enough for threads
_FEWEST_DIRECTIONS = 8  # in a block, since each block reads both clouds again
_CENTRE_SHARES = (np.arange(31) + 0.5) / 31  # the levels of the points whose median is the centre

Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, since loading numpy.random is slow


def sliced_wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    p: float = 1,
    projections: int | ArrayLike = 100,
    rng: Seed = None,
    workers: int | None = None,
) -> float:
    """An estimate of the sliced Wasserstein distance between two point clouds.

    The result is (mean over directions θ of W_p(x·θ, y·θ)^p)^(1/p), in the units of the coordinates. Each
    1-D distance is exact, but random directions only estimate the mean over the sphere, with an error that
    shrinks as 1/√projections. The result is never above the Euclidean W_p, and is no substitute for it.

    Parameters
    ----------
    x, y : array_like, shapes (n, d) and (m, d)
        The points. A point with a masked coordinate is left out.
    x_weights, y_weights : array_like, shapes (n,) and (m,), optional
        Non-negative weights, normalised on each side; equal by default.
    p : float
        From 1 to infinity, where the mean becomes the largest.
    projections : int or array_like of shape (d, k)
        How many directions to draw, or the directions as columns, which are scaled to unit length.
    rng : int or numpy.random.Generator, optional
        The source of the directions, as `numpy.random.default_rng` takes it.
    workers : int, optional
        The most threads to use for the directions; by default, every core.

    Returns
    -------
    float

    Examples
    --------
    >>> sliced_wasserstein([[0, 0], [1, 1]], [[3, 1], [4, 2]], projections=[[1, 0], [0, 1]])
    2.0
    """
    p = check_order(p)
    x, x_masses = read_finite_cloud(x, x_weights, "x", "x_weights")
    y, y_masses = read_finite_cloud(y, y_weights, "y", "y_weights")
    if x.shape[1] != y.shape[1]:
        raise ValueError(f"x has shape {x.shape} and y has shape {y.shape}; expected equally many columns")
    x, y, exponent = centred(x, y, x_masses)
    blocks = direction_blocks(projections, x.shape[1], rng, block_size(x, y))
    return mean_over_slices(x, y, x_masses, y_masses, exponent, blocks, p, workers)


def mean_over_slices(
    x: FloatArray,
    y: FloatArray,
    x_masses: FloatArray | None,
    y_masses: FloatArray | None,
    exponent: int,
    blocks: Iterable[FloatArray],
    p: float,
    workers: int | None,
) -> float:
    """The distance between clouds that have been `centred`."""
    top, scaled, count = 0.0, 0.0, 0  # the sum of the p-th powers is top**p * scaled
    for block in blocks:
        distances = slice_distances(x, y, x_masses, y_masses, block, p, workers)
        count += len(block)
        if (largest := max(top, float(distances.max()))) > 0:
            with np.errstate(under="ignore"):
                scaled = scaled * (top / largest) ** p + float(((distances / largest) ** p).sum())
            top = largest
    try:
        return math.ldexp(top * (scaled / count) ** (1 / p), exponent)
    except OverflowError:
        raise OverflowError("the result is beyond the range of float64") from None


def direction_blocks(projections: int | ArrayLike, d: int, rng: Seed, size: int) -> Iterator[FloatArray]:
    """The unit directions as rows, `size` at a time. The directions do not depend on `size`."""
    if isinstance(projections, Integral):
        count = int(projections)
        if count < 1:
            raise ValueError(f"projections is {count}; expected at least 1")
        generator = np.random.default_rng(rng)
        blocks = (generator.standard_normal((min(size, count - k), d)) for k in range(0, count, size))
    else:
        columns = real_array(projections, "projections")
        if columns.ndim != 2 or columns.shape[0] != d or columns.size == 0:
            raise ValueError(f"projections has shape {columns.shape}; expected an integer, or shape ({d}, k)")
        check_finite(columns, "projections")
        largest = np.abs(columns).max(axis=0)
        if not largest.all():
            raise ValueError(f"projections has only zeros in column {largest.argmin()}; expected a direction")
        rows = (columns / largest).T
        blocks = (rows[k : k + size] for k in range(0, len(rows), size))
    for block in blocks:
        yield block / np.sqrt((block * block).sum(axis=1, keepdims=True))


def block_size(x: FloatArray, y: FloatArray) -> int:
    """How many directions to project on at a time."""
    return max(_BLOCK_VALUES // max(len(x) + len(y), x.shape[1]), _FEWEST_DIRECTIONS)


def slice_distances(
    x: FloatArray,
    y: FloatArray,
    x_masses: FloatArray | None,
    y_masses: FloatArray | None,
    block: FloatArray,
    p: float,
    workers: int | None,
) -> FloatArray:
    """W_p between the projections on each row of `block`."""
    # One array for both: the C library would hand two back to the system after each block.
    projected = np.empty((len(block), len(x) + len(y)))
    xs, ys = (
        _core.stacked_layout(np.matmul(block, points.T, out=out), masses, -1, (len(block),))
        for points, masses, out in (
            (x, x_masses, projected[:, : len(x)]),
            (y, y_masses, projected[:, len(x) :]),
        )
    )
    return _core.line_pairs(xs, ys, p, 0.0, False, 0, workers, None)


def centred(x: FloatArray, y: FloatArray, x_masses: FloatArray | None) -> tuple[FloatArray, FloatArray, int]:
    """Both clouds moved to the bulk of x, and divided by 2**exponent if their projections could overflow.

    Far from the origin, a projection would round away the digits in which the points differ.
    """
    largest = max(x.max(), -x.min(), y.max(), -y.min())
    exponent = 64 if largest > 1e288 else 0
    if exponent:
        with np.errstate(under="ignore"):
            x, y = np.ldexp(x, -exponent), np.ldexp(y, -exponent)
    if x_masses is None:
        chosen = (_CENTRE_SHARES * len(x)).astype(np.intp)
    else:
        with np.errstate(under="ignore"):
            levels = np.cumsum(x_masses / x_masses.max())
        chosen = np.searchsorted(levels, _CENTRE_SHARES * levels[-1])
    centre = np.sort(x.take(chosen, 0), axis=0)[len(chosen) // 2]
    return x - centre, y - centre, exponent
