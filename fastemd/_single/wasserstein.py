"""Wasserstein distances between point clouds and between histograms on a grid."""

import numpy as np
from numpy.typing import ArrayLike

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, real_array
from fastemd._inputs.clouds import COSINE, read_finite_cloud
from fastemd._inputs.costs import Geometry, geometry, grid_geometry
from fastemd._inputs.errors import check_weights
from fastemd._inputs.rules import DISTANCE, VALUE
from fastemd._single.line import wasserstein_1d
from fastemd._single.transport import run


def wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    p: float = 1,
    metric: str = "euclidean",
    progress: bool = False,
    workers: int | None = None,
) -> float:
    """W_p between two point clouds: the p-th root of the least mean of `metric(x[i], y[j]) ** p`.

    The result has the unit of the coordinates. The cost matrix is never formed.

    Parameters
    ----------
    x, y : array_like
        Points of shapes (n, d) and (m, d); shape (n,) means d = 1. A point with a masked coordinate is left
        out.
    x_weights, y_weights : array_like, optional
        Non-negative; each side is normalised on its own. Uniform by default.
    p : float
        Finite, and at least 1.
    metric : {"euclidean", "cityblock", "chebyshev", "cosine"}
        The last is 1 - cos(angle), which is no true metric.
    progress, workers
        As in `emd`.

    Returns
    -------
    float

    Examples
    --------
    >>> wasserstein([[0, 0], [10, 0]], [[3, 4], [10, 1]])
    3.0
    """
    x, a = _core.read_cloud(x, x_weights, "x", "x_weights")
    y, b = _core.read_cloud(y, y_weights, "y", "y_weights")
    cost = geometry(x, y, p, metric)
    try:
        return _distance(a, b, cost, progress, workers)
    except ValueError:
        read_finite_cloud(x, a, "x", "x_weights")
        read_finite_cloud(y, b, "y", "y_weights")
        raise


def wasserstein_grid(
    a: ArrayLike,
    b: ArrayLike,
    *,
    p: float = 1,
    metric: str = "euclidean",
    spacing: ArrayLike = 1.0,
    progress: bool = False,
    workers: int | None = None,
) -> float:
    """W_p between two histograms on one regular grid: spectra, images or volumes.

    The result has the unit of `spacing`.

    Parameters
    ----------
    a, b : array_like
        Non-negative, of equal shape with one to three axes. Each is normalised on its own.
    p, metric, spacing
        As in `GridCost`.
    progress, workers
        As in `emd`.

    Returns
    -------
    float

    Examples
    --------
    >>> wasserstein_grid([[1, 0], [0, 0]], [[0, 0], [0, 7]], spacing=(3, 4))
    5.0
    """
    first, second = real_array(a, "a", masked=0.0), real_array(b, "b", masked=0.0)
    if first.shape != second.shape:
        raise ValueError(f"a has shape {first.shape} and b has shape {second.shape}; expected equal shapes")
    cost = grid_geometry(first.shape, p, metric, spacing)
    try:
        if first.size not in first.shape:
            return _distance(first.ravel(), second.ravel(), cost, progress, workers)
        cells = np.arange(first.size, dtype=float)
        step = float(max(cost.x[1].tolist())) if first.size > 1 else 0.0
        return step * wasserstein_1d(cells, cells, first.ravel(), second.ravel(), p=p, workers=workers)
    except ValueError:
        check_weights(first, "a")
        check_weights(second, "b")
        raise


def _distance(
    a: FloatArray | None, b: FloatArray | None, cost: Geometry, progress: bool, workers: int | None
) -> float:
    if cost.x.shape[1] == 1 and cost.metric != COSINE:
        return wasserstein_1d(cost.x[:, 0], cost.y[:, 0], a, b, p=cost.p, workers=workers)
    checked = _core.read_cost(cost, "a cloud", False)
    value: float = run(a, b, checked, DISTANCE, VALUE, None, progress, workers)
    return value
