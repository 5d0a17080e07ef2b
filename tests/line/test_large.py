"""Samples long enough for the bucket sort, the tally and the shortcut at p = 1, against exact integers."""

import math
from fractions import Fraction

import exact_line as exact
import numpy as np
import pytest

from fastemd import cdf_distance, pairwise, wasserstein_1d
from fastemd._single.line_plan import line_plan

FAMILIES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "descending": lambda rng, n: -np.sort(rng.normal(size=n)),
    "few values": lambda rng, n: np.round(2 * rng.normal(size=n)),
    "few values, then many": lambda rng, n: np.where(np.arange(n) < 0.7 * n, 1.0, rng.normal(size=n)),
    "many ties": lambda rng, n: rng.integers(0, n // 6 + 2, n) * 0.1,
    "half zeros": lambda rng, n: np.maximum(rng.normal(size=n), 0),
    "nearly all zeros": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.08),  # of both signs
    "clipped": lambda rng, n: rng.normal(size=n).clip(-rng.random(), rng.random()),
    "three spikes": lambda rng, n: np.where(rng.random(n) < 0.7, rng.integers(-1, 2, n), rng.normal(size=n)),
    "zero-inflated counts": lambda rng, n: 1.0 * rng.integers(1, 400, n) * (rng.random(n) < 0.3),
    "clusters": lambda rng, n: 1e6 * rng.integers(0, 5, n) + rng.normal(size=n),
    "far from the origin": lambda rng, n: 1e12 + rng.normal(size=n),
    "every magnitude": lambda rng, n: rng.choice([-1, 1], n) * 10 ** rng.uniform(-140, 140, n),
    "one outlier": lambda rng, n: np.append(rng.normal(size=n - 1), 1e90),
}


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=0)


def staircase(x, weights, other_total):
    """Sorted values, and their levels as exact integers."""
    order = np.argsort(x)
    return x[order], np.cumsum(weights[order]) * other_total


def references(u, v, a, b):
    """W_1, W_2 and the Cramér distance for integer weights. All terms are positive, so none cancel."""
    (x, below_x), (y, below_y) = staircase(u, a, b.sum()), staircase(v, b, a.sum())
    cuts, whole = np.union1d(below_x, below_y), float(below_x[-1])
    gaps = np.abs(x[np.searchsorted(below_x, cuts)] - y[np.searchsorted(below_y, cuts)])
    widths = np.diff(cuts, prepend=0) / whole
    spots = np.union1d(x, y)
    lead = np.append(0, below_x)[np.searchsorted(x, spots, "right")]
    lead -= np.append(0, below_y)[np.searchsorted(y, spots, "right")]
    return widths @ gaps, math.sqrt(widths @ gaps**2), math.sqrt(np.diff(spots) @ (lead[:-1] / whole) ** 2)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_families(isa, family, weighted):
    rng = np.random.default_rng(len(family))
    for n, m in [(25, 33), (256, 257), (700, 3), (1500, 1500), (5000, 4100), (20000, 41001)]:
        u, v = FAMILIES[family](rng, n), FAMILIES[family](rng, m)
        a, b = rng.integers(1, 1000 if weighted else 2, n), rng.integers(1, 9 if weighted else 2, m)
        problem = (u, v, a, b) if weighted else (u, v)
        found = wasserstein_1d(*problem), wasserstein_1d(*problem, p=2), cdf_distance(*problem, p=2)
        assert found == close(references(u, v, a, b))


@pytest.mark.parametrize("p", [1, 2])
def test_spikes_in_collections(isa, p):
    rng = np.random.default_rng(3)
    samples = [FAMILIES[family](rng, 9001) + k / 8 for k, family in enumerate(list(FAMILIES)[8:13])]
    ones = np.ones(9001, int)
    expected = np.array([[references(u, v, ones, ones)[p - 1] for v in samples] for u in samples])
    assert pairwise.wasserstein(samples, p=p) == close(expected)
    assert wasserstein_1d(samples[0], samples, axis=-1, p=p) == close(expected[0])


@pytest.mark.parametrize("change", [1e-13, 1e-6, 1e-3, 0.1, 5, 1e9])
def test_shifted_and_stretched_copies(isa, change):
    u = np.random.default_rng(1).normal(size=30000)
    ones = np.ones(len(u), int)
    for v in (u + change, u * (1 + change)):
        assert wasserstein_1d(u, v) == close(references(u, v, ones, ones)[0])


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-300, 2.0**300, 2.0**1020])
def test_scaling_long_samples(isa, scale):
    rng = np.random.default_rng(2)
    u, v, weights = rng.normal(size=(3, 20000))
    weights = np.abs(weights)
    expected = wasserstein_1d(u, v, weights)
    assert wasserstein_1d(u * scale, v * scale, weights) == close(expected * scale)
    assert wasserstein_1d(u, v, weights * scale) == close(expected)


@pytest.mark.parametrize("weights", [None, np.arange(1, 701)])
def test_subnormal_samples_round_once(isa, weights):
    rng = np.random.default_rng(9)
    u, v = rng.integers(0, 1000, 700), rng.integers(0, 3000, 500)
    for distance in (wasserstein_1d, cdf_distance):
        assert distance(u * 5e-324, v * 5e-324, weights) == distance(u, v, weights) * 5e-324


def test_tiny_weights_at_the_ends_of_long_samples(isa):
    rng = np.random.default_rng(3)
    u, v = rng.normal(size=(2, 5000))
    u[:2], weights = (-1e20, 3e20), np.append([1e-17, 1e-18], rng.random(4998))
    assert wasserstein_1d(u, v, weights) == close(exact.wasserstein(u, v, weights))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_sort_is_stable(isa, family):
    rng = np.random.default_rng(4)
    for n in [*range(2, 70), 1000, 40000]:
        x = FAMILIES[family](rng, n)
        assert np.array_equal(line_plan(x, [0]).rows, np.argsort(x, kind="stable"))


@pytest.mark.parametrize("scale", [5e-324, 1e304])
def test_the_sort_at_the_limits_of_float64(isa, scale):
    x = np.random.default_rng(5).integers(-17000, 17000, 20000) * scale
    assert np.array_equal(line_plan(x, [0]).rows, np.argsort(x, kind="stable"))


def test_long_float32_samples_against_exact_fractions(isa):
    rng = np.random.default_rng(6)
    u, v = rng.random(300_000, np.float32), rng.random(200_001, np.float32)
    x, y = (np.sort(sample * np.float32(2**24)).astype(np.int64) for sample in (u, v))  # exact
    spots = np.union1d(x, y)
    lead = np.searchsorted(x, spots, "right") * len(y) - np.searchsorted(y, spots, "right") * len(x)
    area = Fraction(int(np.abs(lead[:-1]) @ np.diff(spots)), len(x) * len(y) * 2**24)
    assert wasserstein_1d(u, v) == close(float(area))


@pytest.mark.parametrize("weighted", [False, True])
def test_long_circles_against_the_median_formula(isa, weighted):
    """On a circle, W_1 is the integral of |U - V - c| for c the median of U - V."""
    rng = np.random.default_rng(7)
    u, v = rng.beta(0.5, 0.3, 1500), rng.random(1201)
    a, b = (rng.random(len(x)) if weighted else np.ones(len(x)) for x in (u, v))
    order = np.argsort(spots := np.append(u, v))
    lead = np.cumsum(np.append(a / a.sum(), -b / b.sum())[order])
    lengths = np.diff(spots[order], append=spots.min() + 1)
    expected = (np.abs(lead[:, None] - lead) @ lengths).min()
    assert wasserstein_1d(u, v, a, b, period=1) == close(expected)


@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_circles_against_every_rotation(isa, p):
    u, v = np.sort(np.random.default_rng(8).random((2, 600)))
    unrolled = np.concatenate([v - 1, v, v + 1])
    expected = min(np.mean(np.abs(u - unrolled[k : k + 600]) ** p) for k in range(1201)) ** (1 / p)
    assert wasserstein_1d(u, v, p=p, period=1) == close(expected)


@pytest.mark.parametrize("share", [0.05, 0.4])
@pytest.mark.parametrize("shift", [0, 1e-9, 0.3])
def test_one_value_among_many_distinct(share, shift, isa):
    rng = np.random.default_rng(0)
    u, v = (rng.normal(size=30_000) * (rng.random(30_000) > share) for _ in range(2))
    expected = np.abs(np.sort(u) - np.sort(v + shift)).mean()
    assert wasserstein_1d(u, v + shift) == pytest.approx(expected, rel=1e-12)
