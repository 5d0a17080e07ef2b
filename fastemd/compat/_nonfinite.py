"""NaN and infinite samples, which the native calls refuse and the peers let through."""

import math
import warnings

import numpy as np

from fastemd._inputs.arrays import FloatArray


def nonfinite_distance(
    u: FloatArray, v: FloatArray, u_weights: FloatArray | None, v_weights: FloatArray | None
) -> float | None:
    """NaN or inf where such values decide a distance on the line; None where they have no weight."""
    if np.isnan(u).any() or np.isnan(v).any():
        return math.nan
    first, second = (
        set(values[np.isinf(values) if weights is None else np.isinf(values) & (weights > 0)].tolist())
        for values, weights in ((u, u_weights), (v, v_weights))
    )
    if first & second:
        warnings.warn("invalid value encountered: both samples hold the same infinity", RuntimeWarning, 4)
        return math.nan
    return math.inf if first or second else None


def without_infinities(values: FloatArray) -> FloatArray:
    """For values whose infinities have no weight, and so may stand anywhere."""
    return np.where(np.isinf(values), 0.0, values)
