import math
import re
import tracemalloc

import exact_line as exact
import numpy as np
import pytest

from fastemd import sliced_wasserstein, wasserstein_1d
from fastemd._single import sliced

RNG = np.random.default_rng(0)
X, Y, A, B = RNG.normal(size=(40, 3)), RNG.normal(size=(31, 3)), RNG.random(40), RNG.random(31)
DIRECTIONS = RNG.normal(size=(3, 20))


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize("p", [1, 2, 600, math.inf])
def test_definition(isa, p, monkeypatch):
    monkeypatch.setattr(sliced, "_BLOCK_VALUES", 1)  # several blocks
    each = [
        exact.wasserstein(X @ d, Y @ d, A, B, p) for d in (DIRECTIONS / np.linalg.norm(DIRECTIONS, axis=0)).T
    ]
    expected = max(each) * np.mean((np.array(each) / max(each)) ** p) ** (1 / p)
    assert sliced_wasserstein(X, Y, A, B, p=p, projections=DIRECTIONS * 1e200) == close(expected)


def test_a_translation_in_the_plane():
    """The mean of cos² over the circle is 1/2."""
    estimate = sliced_wasserstein(X[:, :2], X[:, :2] + [3, 4], p=2, projections=20000, rng=1)
    assert estimate == pytest.approx(5 / 2**0.5, rel=0.01)


def test_seeds(monkeypatch):
    first = sliced_wasserstein(X, Y, rng=5)
    assert first == sliced_wasserstein(X, Y, rng=np.random.default_rng(5)) != sliced_wasserstein(X, Y)
    monkeypatch.setattr(sliced, "_BLOCK_VALUES", 1)
    assert sliced_wasserstein(X, Y, rng=5) == close(first)


def test_identical_clouds_and_the_line():
    assert sliced_wasserstein(X, np.asfortranarray(X), A, A, p=2) == 0
    assert sliced_wasserstein(X[:, 0], Y[:, :1], p=3) == close(wasserstein_1d(X[:, 0], Y[:, 0], p=3))


def test_scale_and_position_cost_no_digits():
    x, y = np.round(X * 64), np.round(Y * 64)
    expected = sliced_wasserstein(x, y, p=2, rng=0)
    assert sliced_wasserstein(x + 1e15, y + 1e15, p=2, rng=0) == close(expected)
    for scale in (2.0**-1000, 2.0**1016):
        assert sliced_wasserstein(x * scale, y * scale, p=2, rng=0) == close(expected * scale)
    crowd, weights = np.vstack([np.full((99, 3), 1e30), x]), np.repeat([0, 1], [99, 40])
    assert sliced_wasserstein(crowd, y, weights, p=2, rng=0) == close(expected)


def test_masked_points_are_left_out():
    masked = np.ma.masked_invalid(np.vstack([[0, np.nan, 0], X]))
    assert sliced_wasserstein(masked, Y, rng=0) == close(sliced_wasserstein(X, Y, rng=0))


def test_memory_does_not_grow_with_the_directions():
    x = np.random.default_rng(1).normal(size=(2000, 2))
    tracemalloc.start()
    sliced_wasserstein(x, x[::-1], projections=2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6  # all the projections come to 64 MB


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"y": Y[:, :2]}, ValueError, "x has shape (40, 3) and y has shape (31, 2)"),
        ({"x": np.ones((0, 3))}, ValueError, "x is empty; expected at least one point"),
        ({"y": [[0, np.inf, 0]]}, ValueError, "y holds inf at [0, 1]"),
        ({"x_weights": -A}, ValueError, "x_weights holds -"),
        ({"y_weights": A}, ValueError, "y_weights has shape (40,); expected (31,)"),
        ({"projections": 0}, ValueError, "projections is 0"),
        ({"projections": 2.5}, ValueError, "expected an integer, or shape (3, k)"),
        ({"projections": DIRECTIONS.T}, ValueError, "projections has shape (20, 3)"),
        ({"projections": np.eye(3, 4)}, ValueError, "only zeros in column 3"),
        ({"p": 0.9}, ValueError, "p is 0.9"),
        ({"x": [[1.7e308]], "y": [[-1.7e308]]}, OverflowError, "beyond the range of float64"),
    ],
)
def test_messages(changes, error, message):
    with pytest.raises(error, match=re.escape(message)):
        sliced_wasserstein(**{"x": X, "y": Y, **changes})
