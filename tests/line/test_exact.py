"""Small problems against exact arithmetic, on every instruction set."""

import math

import exact_line as exact
import numpy as np
import pytest

from fastemd import cdf_distance, wasserstein_1d

ORDERS = [1, 2, 3, 1.5, 2.7, 7, 600, math.inf]
SCALES = [1, 1, 1e-300, 1e-100, 1e-13, 1e9, 1e100, 1e300]


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=0)


def draw_values(rng, n):
    return [
        rng.normal(size=n),
        rng.integers(-3, 4, n).astype(float),
        rng.standard_cauchy(n),
        1e3 + 1e-9 * rng.normal(size=n),
        np.sort(rng.random(n)),
        rng.choice([-1, 1], n) * 10 ** rng.uniform(-7, 3, n),
    ][rng.integers(6)]


def draw_weights(rng, n):
    """Whole numbers are scaled by powers of two only, so that ties between levels stay exact."""
    counts = rng.integers(0, 4, n).astype(float)
    counts[rng.integers(n)] += 1
    kinds = [None, None, counts, counts * 2.0**1021, counts * 2.0**-1074, rng.random(n) * rng.choice(SCALES)]
    return kinds[rng.integers(6)]


def draw_problem(rng, most):
    n, m = rng.integers(1, most, 2)
    m = n if rng.random() < 0.2 else m
    scale = rng.choice(SCALES)
    return (
        draw_values(rng, n) * scale,
        draw_values(rng, m) * scale,
        draw_weights(rng, n),
        draw_weights(rng, m),
    )


@pytest.mark.parametrize("p", ORDERS)
def test_random_problems(isa, p):
    rng = np.random.default_rng(ORDERS.index(p))
    for most in [4, 12, 45] * 12:
        problem = draw_problem(rng, most)
        assert wasserstein_1d(*problem, p=p) == close(exact.wasserstein(*problem, p=p))
        assert cdf_distance(*problem, p=p) == close(exact.cdf_distance(*problem, p=p))


@pytest.mark.parametrize("p", ORDERS[:-1])
def test_random_circles(isa, p):
    rng = np.random.default_rng(ORDERS.index(p))
    for _ in range(20):
        problem = draw_problem(rng, 6)
        period = rng.choice([0.37, 1, 5]) * np.abs(problem[0]).max() or 1.0
        assert wasserstein_1d(*problem, p=p, period=period) == close(
            exact.circle(*problem, p=p, period=period)
        )


EXTREMES = {
    "differences overflow": ([-1.7e308, 1.7e308], [1.7e308], [1, 999], None),
    "tiny weight on the right": ([0, 1e20], [0], [1, 1e-20], None),
    "tiny weight on the left": ([0, -1e20], [0], [1, 1e-20], None),
    "tiny weights on both sides": ([-7e40, 0, 1e20], [-1e30, 0, 3e25], [1e-40, 1, 1e-20], [1e-30, 5, 1e-25]),
    "tinier weight": ([0, 1e300], [0], [1, 1e-300], None),
    "total overflows": ([0, 1, 2], [5, 1], [1e308, 1.5e308, 1e308], [1e-320, 3e-320]),
    "far value without weight": ([0, 1e-200, 1e308], [3e-200], [1, 2, 0], None),
    "far value in common": ([1e-200, 1e200], [3e-200, 1e200], None, None),
    "signed zeros": ([0.0, -0.0, 1], [-0.0, 0.0, 0.0, 2], None, None),
    "last digits": ([1, 1 + 2**-52], [1, 1, 1 + 2**-51], None, None),
}


@pytest.mark.parametrize("p", ORDERS)
@pytest.mark.parametrize("name", EXTREMES)
def test_extremes(isa, name, p):
    u, v, a, b = EXTREMES[name]
    assert cdf_distance(u, v, a, b, p=p) == close(exact.cdf_distance(u, v, a, b, p))
    if name == "differences overflow" and p > 7:
        with pytest.raises(OverflowError, match="beyond the range of float64"):
            wasserstein_1d(u, v, a, b, p=p)
    else:
        assert wasserstein_1d(u, v, a, b, p=p) == close(exact.wasserstein(u, v, a, b, p))
        assert wasserstein_1d(v, u, b, a, p=p) == close(exact.wasserstein(u, v, a, b, p))


@pytest.mark.parametrize("p", [1, 2, 600])
@pytest.mark.parametrize(
    "problem",
    [
        ([1e-20], [-1e-20], None, None, 1),
        ([0.5 - 2**-54], [-0.5 + 2**-53], None, None, 1),
        ([0.1, 0.4, 0.8], [0.1], [1, 1e-20, 1e-40], None, 1),
        ([0.5, 0.3], [0.5, 0.7, 0.1], [1, 1e-30], [1, 1e-20, 1e-25], 1),
        ([0, 0.45], [0, 0.55], [1, 1e-20], [1, 2e-20], 1),
        ([1e308, -3e307], [-7e307, 0, 1], None, None, 1.7e308),
        ([0, 0.1, 0.19, 0.25], [0.7], [5, 1, 1e-19, 2], None, 1),
        ([1e22, -5], [3, 720.5], None, None, 360),
    ],
)
def test_extreme_circles(isa, problem, p):
    *samples, period = problem
    assert wasserstein_1d(*samples, p=p, period=period) == close(exact.circle(*samples, p=p, period=period))


@pytest.mark.parametrize("p", ORDERS)
@pytest.mark.parametrize("n", [1, 7, 300, 9000])
def test_one_distribution_is_exactly_zero_from_itself(isa, n, p):
    rng = np.random.default_rng(n)
    x, weights, counts = rng.normal(size=n), rng.random(n), rng.integers(1, 5, n)
    order = rng.permutation(n)
    for problem in [
        (x, x),
        (x, np.tile(x, 3)),
        (x, x[order], weights, weights[order]),
        (x, np.repeat(x, counts), counts * 7),
        (x, x[order], counts * 3, counts[order] * 1000003),
        (x, x, np.full(n, 0.1)),
    ]:
        assert wasserstein_1d(*problem, p=p) == 0
        assert cdf_distance(*problem, p=p) == 0
        if p < math.inf and n < 1000:
            assert wasserstein_1d(*problem, p=p, period=2.5) == 0


def test_infinite_order_ignores_rounding_in_the_weights(isa):
    assert 0.1 + 0.2 != 0.3
    assert wasserstein_1d([0, 0, 100], [1, 101], [0.1, 0.2, 0.7], [0.3, 0.7], p=math.inf) == 1
    assert wasserstein_1d([0, 100], [1, 101], [0.3 + 1e-12, 0.7], [0.3, 0.7], p=math.inf) == 101


def test_known_values():
    assert wasserstein_1d([2, 10, 6], [12, 4, 2]) == 4 / 3
    assert wasserstein_1d([2, 1, 3, 4], [4, 1, 2, 4]) == 0.25
    assert wasserstein_1d([0, 5], [0, 1], [3 / 4, 1 / 4], [1 / 2, 1 / 2], p=2) ** 2 == close(4.25)
    assert wasserstein_1d(range(4), range(4), [3, 4, 6, 1], [68, 1, 921, 4]) == close(0.6438631790744466)


@pytest.mark.parametrize(("n", "mean"), [(100, 0.176), (1000, 0.058), (10000, 0.0185)])
def test_mean_distance_between_normal_samples(n, mean):
    u, v = np.random.default_rng(0).normal(size=(2, 400, n))
    assert wasserstein_1d(u, v, axis=1).mean() == pytest.approx(mean, rel=0.05)
