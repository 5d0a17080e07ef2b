"""A function that is 1-Lipschitz and attains W₁ is an optimal critic, so those two are what is checked."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from fastemd import kantorovich_potential, wasserstein

METRICS = ["euclidean", "cityblock", "chebyshev"]


def problem(n, m, d):
    rng = np.random.default_rng([n, m, d])
    return rng.normal(size=(n, d)), rng.normal(0.5, 2, (m, d)), rng.random(n), rng.random(m)


def assert_optimal(x, y, a=None, b=None, metric="euclidean"):
    critic, distance = (
        kantorovich_potential(x, y, a, b, metric=metric),
        wasserstein(x, y, a, b, metric=metric),
    )
    assert np.average(critic(x), weights=a) == pytest.approx(distance, rel=1e-11, abs=1e-14)
    assert np.average(critic(y), weights=b) == pytest.approx(0, abs=1e-11 * distance + 1e-14)
    rng = np.random.default_rng(0)
    near = [
        cloud[rng.choice(len(cloud), 50, p=w if w is None else w / w.sum())] for cloud, w in ((x, a), (y, b))
    ]
    points = np.concatenate([each + rng.normal(0, s, each.shape) for each in near for s in (0, 1e-3, 1, 30)])
    values = critic(points)
    assert (np.abs(values[:, None] - values) <= cdist(points, points, metric) + 1e-11).all()


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "shape", [(1, 1, 2), (1, 9, 2), (30, 41, 1), (33, 20, 2), (700, 600, 3), (40, 50, 70)]
)
def test_lipschitz_on_new_points_and_attains_the_distance(shape, metric):
    x, y, a, b = problem(*shape)
    assert_optimal(x, y, a, b, metric)
    assert_optimal(x, y, metric=metric)


@pytest.mark.parametrize("metric", METRICS)
def test_it_drops_by_the_distance_along_scipys_matching(metric):
    x, y, _, _ = problem(60, 60, 3)
    cost = cdist(x, y, metric)
    rows, cols = linear_sum_assignment(cost)
    critic = kantorovich_potential(x, y, metric=metric)
    assert_allclose(critic(x[rows]) - critic(y[cols]), cost[rows, cols], rtol=1e-11)


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("metric", METRICS)
def test_ties_and_shared_points(metric, d):
    x, y = (np.round(cloud) for cloud in problem(50, 40, d)[:2])
    assert_optimal(x, y, metric=metric)
    assert_optimal(x, x[::-1], metric=metric)


@pytest.mark.parametrize(
    ("d", "place"),
    [(1, 0), (1, 1e13), (1, -1e13), (2, 0), (2, 1e13), (2, -1e13)],
)
def test_points_of_weight_zero_do_not_matter(d, place):
    x, y, a, b = problem(30, 25, d)
    a[::3] = b[::4] = 0
    x[::3] += place
    y[::4] += place / 3
    assert_optimal(x, y, a, b)


@pytest.mark.parametrize("d", [1, 2, 20])
def test_far_from_the_origin(d):
    x, y, a, b = problem(200, 150, d)
    assert_optimal(x + 1e11, y + 1e11, a, b)


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_any_scale(d, scale):
    x, y, a, b = problem(30, 25, d)
    critic = kantorovich_potential(x * scale, y * scale, a * scale, b / scale)
    assert np.average(critic(x * scale) / scale, weights=a) == pytest.approx(
        wasserstein(x, y, a, b), rel=1e-11
    )


def test_flat_samples_on_the_line():
    critic = kantorovich_potential([0, 1], [10, 11])
    assert_allclose(critic([0, 1, 5, 10, 11]), [10.5, 9.5, 5.5, 0.5, -0.5])


def test_no_points_give_no_values():
    assert kantorovich_potential([[0, 0]], [[1, 1]])(np.empty((0, 2))).shape == (0,)


def test_it_pickles_and_owns_its_data():
    x, y, a, b = problem(20, 30, 2)
    critic = kantorovich_potential(x, y, a, b, metric="cityblock")
    expected = critic(x)
    y += 1
    assert_array_equal(critic(x), expected)
    assert_array_equal(pickle.loads(pickle.dumps(critic))(x), expected)


def test_a_stored_pickle_still_loads():
    fields = {"anchors": np.zeros((1, 2)), "duals": np.zeros(1), "metric": 0, "workers": None, "shift": 1.0}
    stored = b"cfastemd._single.potential\n_Critic\n)\x81" + pickle.dumps(fields, 2)[2:-1] + b"b."
    assert_array_equal(pickle.loads(stored)([[3, 4]]), [4])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kantorovich_potential([[1, 2]], [[3, 4]], metric="cosine"), "for a Lipschitz critic"),
        (lambda: kantorovich_potential([[1, np.nan]], [[3, 4]]), "x holds NaN"),
        (lambda: kantorovich_potential([1], [3], None, [0]), "y_weights sums to 0"),
        (lambda: kantorovich_potential([[1, 2]], [[3, 4]])([[1, 2, 3]]), "3 dimensions"),
        (lambda: kantorovich_potential([[1, 2]], [[3, 4]])([[1, np.inf]]), "points holds inf"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
