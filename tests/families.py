"""Awkward clouds and weights, shared by the transport tests."""

import numpy as np


def clusters(rng, n, m, d):
    centres = rng.normal(scale=100, size=(5, d))
    return rng.normal(rng.choice(centres, n), 0.01), rng.normal(rng.choice(centres, m), 0.01)


def nearly_equal(rng, n, m, d):
    x = rng.normal(size=(n, d))
    return x, rng.normal(x[rng.permutation(m) % n], 1e-9)


def outlier(rng, n, m, d):
    x, y = rng.normal(size=(n, d)), rng.normal(size=(m, d))
    x[0] = y[0] = 1e12
    return x, y


CLOUDS = {
    "gaussian": lambda rng, n, m, d: (rng.normal(size=(n, d)), rng.normal(0.5, 2, size=(m, d))),
    "heavy": lambda rng, n, m, d: (rng.standard_cauchy((n, d)), rng.standard_cauchy((m, d))),
    "duplicates": lambda rng, n, m, d: (1.0 * rng.integers(1, 4, (n, d)), 1.0 * rng.integers(1, 5, (m, d))),
    "collinear": lambda rng, n, m, d: (
        rng.random((n, 1)) * np.arange(1, d + 1),
        rng.random((m, 1)) * np.arange(1, d + 1),
    ),
    "far": lambda rng, n, m, d: (1e9 + rng.random((n, d)), 1e9 + rng.random((m, d))),
    "clusters": clusters,
    "nearly-equal": nearly_equal,
    "outlier": outlier,
}


def draw_weights(rng, n):
    """Uniform, random, very skewed or with empty bins; summing to 1."""
    kinds = np.ones(n), rng.random(n), rng.lognormal(sigma=6, size=n), rng.integers(0, 3, n).astype(float)
    weights = kinds[rng.integers(4)]
    weights[0] += not weights.any()
    return weights / weights.sum()
