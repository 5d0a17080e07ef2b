"""`dist` and `unif`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd import _core
from fastemd._inputs.arrays import numeric_array
from fastemd._inputs.clouds import check_same_space
from fastemd._inputs.costs import Geometry
from fastemd.compat.pot._conventions import FLOAT64, float_dtype
from fastemd.compat.pot._emd import POINT_METRICS

_FLOAT32 = np.dtype(np.float32)
_UNWEIGHTED = ("jensenshannon", "mahalanobis", "seuclidean")
_FROM_PRODUCTS = {"sqeuclidean": 0, "euclidean": 1, "cosine": 2, "correlation": 2}  # as FromProducts in C
_PRODUCT_DIMENSIONS = 10  # from here up, a matrix product is quicker than differences
_PANEL_POINTS, _MANY_POINTS = 6, 64  # fewer columns leave most lanes idle, so many rows take their place


def dist(
    x1: ArrayLike,
    x2: ArrayLike | None = None,
    metric: Any = "sqeuclidean",
    p: float = 2,
    w: ArrayLike | None = None,
    backend: str = "auto",
    nx: object = None,
    use_tensor: bool = False,
) -> NDArray[Any]:
    """The (n, m) distances between the rows of `x1` and `x2`; by default **squared** Euclidean ones.

    Stands for `ot.dist`. The metrics sqeuclidean, euclidean, cityblock, cosine, correlation, and minkowski
    with p of 1 or 2 are built in. Others, weights `w` and `backend="scipy"` go to SciPy's `cdist`. The native
    `fastemd.PointCost` stands for this matrix without forming it.

    Examples
    --------
    >>> dist([[0.0, 0.0]], [[3.0, 4.0], [1.0, 0.0]])
    array([[25.,  1.]])
    """
    x = _read_points(x1, "x1")
    y = x if x2 is None or x2 is x1 else _read_points(x2, "x2")
    check_same_space(x, y, "x1", "x2")
    if backend == "scipy" or callable(metric):
        return _cdist(x, y, metric, p, w if backend == "scipy" else None)
    given = np.promote_types(x.dtype, y.dtype)
    dtype = _FLOAT32 if given == _FLOAT32 else FLOAT64
    if metric == "minkowski" and p in (1, 2):
        metric = "cityblock" if p == 1 else "euclidean"
    built_in = metric in _FROM_PRODUCTS or metric == "cityblock"
    if w is not None or not built_in:
        matrix = _cdist(x, y, metric, p, w)
        return matrix.astype(dtype, copy=False) if built_in or metric == "minkowski" else matrix
    if metric == "cityblock" or (metric in POINT_METRICS and x.shape[1] < _PRODUCT_DIMENSIONS):
        matrix = _from_differences(x, y, metric, dtype)
    else:
        first = _plain(x, dtype)
        matrix = _from_products(first, first if y is x else _plain(y, dtype), metric)
    if metric == "sqeuclidean" and given.kind == "i":
        fits = matrix.max(initial=0) <= min(2 ** (8 * given.itemsize - 1) - 1, 2**53)
        return matrix.astype(given) if fits else matrix
    return matrix


def unif(n: int, type_as: Any = None) -> NDArray[Any]:
    """`n` equal weights that sum to 1, with the floating dtype of `type_as`. Stands for `ot.unif`.

    Examples
    --------
    >>> unif(4)
    array([0.25, 0.25, 0.25, 0.25])
    """
    weights = np.empty(n, FLOAT64 if type_as is None else float_dtype(type_as))
    weights.fill(1 / (n or 1))
    return weights


def _read_points(value: object, name: str) -> NDArray[Any]:
    points = value if type(value) is np.ndarray and value.dtype.kind == "f" else numeric_array(value, name)
    if points.ndim != 2:
        raise ValueError(f"{name} has shape {points.shape}; expected (n, d) for n points in d dimensions")
    return points


def _cdist(x: NDArray[Any], y: NDArray[Any], metric: Any, p: float, w: ArrayLike | None) -> NDArray[Any]:
    from scipy.spatial.distance import cdist

    options: dict[str, Any] = {"p": p} if metric == "minkowski" else {}
    if w is not None and metric not in _UNWEIGHTED:
        options["w"] = w
    matrix: NDArray[Any] = cdist(x, y, metric, **options)
    return matrix


def _from_differences(x: NDArray[Any], y: NDArray[Any], metric: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    if len(y) < _PANEL_POINTS and len(x) >= _MANY_POINTS:
        return np.ascontiguousarray(_from_differences(y, x, metric, dtype).T)
    matrix = np.empty((len(x), len(y)), dtype)
    _core.fill_distances(Geometry(_plain(x, FLOAT64), _plain(y, FLOAT64), *POINT_METRICS[metric]), matrix)
    return matrix


def _from_products(x: NDArray[Any], y: NDArray[Any], metric: str) -> NDArray[Any]:
    with np.errstate(all="ignore"):  # the core takes an entry that goes wrong from differences
        if metric == "correlation":
            x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
        return _core.distances_from_products(x, y, _FROM_PRODUCTS[metric])


def _plain(points: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    array = np.ascontiguousarray(points, dtype)
    return array if array.flags.aligned else array.copy()
