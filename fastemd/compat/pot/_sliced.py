"""`sliced_wasserstein_distance`."""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastemd._inputs.arrays import FloatArray, real_array
from fastemd._inputs.clouds import check_same_space, read_finite_cloud
from fastemd._inputs.errors import check_finite
from fastemd._single.sliced import block_size, centred, slice_distances
from fastemd.compat.pot._conventions import common_mass, read_order


class _Generators(threading.local):
    """Seeding a RandomState is many times quicker than making one."""

    legacy: "np.random.RandomState | None" = None


_generators = _Generators()


def sliced_wasserstein_distance(
    X_s: ArrayLike,
    X_t: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    n_projections: int = 50,
    p: float = 2,
    projections: ArrayLike | None = None,
    seed: Any = None,
    log: bool = False,
    scaler: object = None,
) -> Any:
    """(mean over directions θ of W_p(X_s·θ, X_t·θ)^p)^(1/p), in the coordinates' unit, or that and a log.

    Stands for `ot.sliced_wasserstein_distance`, and draws the same directions from the same seed. Given
    `projections` are not scaled to unit length, as those of the native `fastemd.sliced_wasserstein` are.

    Examples
    --------
    >>> float(sliced_wasserstein_distance([[0, 0]], [[3, 1]], p=1, projections=[[1, 0], [0, 1]]))
    2.0
    """
    p = read_order(p)
    X_s, X_t = apply_scaler(X_s, X_t, scaler)
    (x, first), (y, second) = read_finite_cloud(X_s, a, "X_s", "a"), read_finite_cloud(X_t, b, "X_t", "b")
    check_same_space(x, y, "X_s", "X_t")
    weights = [None if given is None else read for given, read in ((a, first), (b, second))]
    mass = common_mass(weights[0], weights[1], ("a", "b"))
    d = x.shape[1]
    lines = _draw(d, n_projections, seed) if projections is None else _read_projections(projections, d)
    x, y, exponent = centred(x, y, first)
    size = block_size(x, y)
    blocks = (lines.T[k : k + size] for k in range(0, lines.shape[1], size))
    distances = np.concatenate([slice_distances(x, y, first, second, block, p, None) for block in blocks])
    distances *= 2.0**exponent
    top = distances.max()  # powers of ratios to this neither overflow nor all underflow
    with np.errstate(under="ignore"):
        value = top * (mass * ((distances / top) ** p).sum() / len(distances)) ** (1 / p) if top else top
    return (value, {"projections": lines, "projected_emds": mass * distances**p}) if log else value


def apply_scaler(x: Any, y: Any, scaler: Any) -> tuple[Any, Any]:
    if scaler is None:
        return x, y
    transform = getattr(scaler, "transform", scaler)
    if not callable(transform):
        raise ValueError(f"scaler must be a function, have a transform method or be None, but is {scaler!r}")
    return transform(np.asarray(x) if type(x) is list else x), transform(
        np.asarray(y) if type(y) is list else y
    )


def _draw(d: int, count: int, seed: Any) -> FloatArray:
    if count < 1:
        raise ValueError(f"n_projections is {count}; expected at least 1")
    if seed is None:
        generator: Any = np.random.default_rng()
    elif isinstance(seed, np.random.RandomState | np.random.Generator):
        generator = seed
    else:
        generator = _generators.legacy = _generators.legacy or np.random.RandomState()
        generator.seed(seed)
    lines: FloatArray = generator.standard_normal((d, count))
    lines /= np.sqrt((lines * lines).sum(axis=0))
    return lines


def _read_projections(projections: ArrayLike, d: int) -> FloatArray:
    lines = real_array(projections, "projections")
    if lines.ndim != 2 or len(lines) != d or lines.size == 0:
        raise ValueError(f"projections has shape {lines.shape}; expected ({d}, k)")
    check_finite(lines, "projections")
    return lines
