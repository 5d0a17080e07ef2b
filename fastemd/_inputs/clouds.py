"""Point clouds and metrics: reading them and naming their faults."""

import numpy as np

from fastemd._inputs.arrays import FloatArray, mask_of, real_array
from fastemd._inputs.errors import check_finite, check_weights

METRICS = ("euclidean", "cityblock", "chebyshev", "cosine")  # in the order of Metric in csrc/cost/cost.h
COSINE = METRICS.index("cosine")


def metric_code(metric: object, norm_for: str | None = None) -> int:
    """`norm_for` names a use for which the cosine, being no true metric, will not do."""
    allowed = METRICS[:COSINE] if norm_for else METRICS
    if not isinstance(metric, str) or metric not in allowed:
        use = f" for {norm_for}" if norm_for else ""
        hint = " (squared distances are p=2)" if isinstance(metric, str) and metric == "sqeuclidean" else ""
        raise ValueError(f"metric is {metric!r}; expected one of {', '.join(allowed)}{use}{hint}")
    return METRICS.index(metric)


def read_points(value: object, name: str, masked: float = np.nan) -> FloatArray:
    """As (n, d). The values are not checked."""
    points = real_array(value, name, masked)
    if points.ndim == 1:
        return points[:, None]
    if points.ndim != 2 or points.shape[1] == 0:
        raise ValueError(f"{name} has shape {points.shape}; expected (n, d) for n points in d dimensions")
    return points


def read_cloud(
    value: object, weights: object, name: str, weights_name: str
) -> tuple[FloatArray, FloatArray | None]:
    """Points and their weights, less the points with a masked coordinate. The values are not checked."""
    points, mask = read_points(value, name), mask_of(value)
    masses = None if weights is None else real_array(weights, weights_name, masked=0.0)
    if masses is not None and masses.shape != points.shape[:1]:
        raise ValueError(
            f"{weights_name} has shape {masses.shape}; expected ({len(points)},), one per point of {name}"
        )
    if mask is not None:
        kept = ~mask.reshape(points.shape).any(axis=1)
        points, masses = points[kept], None if masses is None else masses[kept]
    if len(points) == 0:
        raise ValueError(
            f"{name} is {'empty' if mask is None else 'wholly masked'}; expected at least one point"
        )
    return points, masses


def read_finite_cloud(
    value: object, weights: object, name: str, weights_name: str
) -> tuple[FloatArray, FloatArray | None]:
    """`read_cloud`, with the values checked."""
    points, masses = read_cloud(value, weights, name, weights_name)
    check_finite(points, name)
    check_weights(masses, weights_name)
    return points, masses


def check_same_space(x: FloatArray, y: FloatArray, x_name: str, y_name: str) -> None:
    if x.shape[1] != y.shape[1]:
        raise ValueError(
            f"{x_name} has points in {x.shape[1]} dimensions and {y_name} in {y.shape[1]}; expected the same"
        )


def unit_vectors(points: FloatArray, name: str) -> FloatArray:
    check_finite(points, name)
    largest = np.abs(points).max(axis=1, keepdims=True)
    if not largest.all():
        raise ValueError(
            f"{name} has a zero vector at [{largest.argmin()}]; the cosine metric expects directions"
        )
    with np.errstate(under="ignore"):
        scaled: FloatArray = points / largest
        scaled /= np.sqrt(np.einsum("ij,ij->i", scaled, scaled))[:, None]
    return scaled
