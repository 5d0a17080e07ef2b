# ruff: noqa: B023 - the twins make each call at once
"""POT's calls on the line, on the circle and on slices."""

from types import SimpleNamespace

import numpy as np
import ot as peer
import pytest
from numpy import inf, nan

import fastemd.compat.pot as ot

TWINS = ot, peer
h, pair = np.array([0.5, 0.5]), np.array([0.0, 1])


def samples(rng, *columns):
    n, m = rng.integers(2, 30, 2)
    u, v = rng.normal(size=(n, *columns)), rng.normal(size=(m, *columns))
    return u, v, rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(m))


@pytest.mark.parametrize("p", [1, 2, 2.5])
@pytest.mark.parametrize("columns", [(), (1,), (4,)])
def test_wasserstein_1d(twins, rng, columns, p):
    u, v, a, b = samples(rng, *columns)
    for weights in (), (a,), (a, b), (3 * a, 3 * b):
        twins.agree(lambda ot: ot.wasserstein_1d(u, v, *weights, p=p))
    twins.agree(lambda ot: ot.wasserstein_1d(np.float32(u), np.float32(v), p=p), 1e-5)
    twins.agree(lambda ot: ot.wasserstein_1d(np.float32(u), v, p=p), 1e-5)
    twins.agree(lambda ot: ot.wasserstein_1d(u, v, 2 * a, 2 * b, p, require_sort=False))
    twins.agree(lambda ot: ot.wasserstein_1d(np.sort(u, 0), np.sort(v, 0), a, b, p, require_sort=False))
    u.flat[0] = nan
    twins.agree(lambda ot: ot.wasserstein_1d(u, v, p=p))


def test_weights_and_plans_of_each_column(twins, rng):
    u, v, _, _ = samples(rng, 3)
    a, b = (rng.dirichlet(np.ones(len(side)), 3).T * [1, 2, 3] for side in (u, v))
    twins.agree(lambda ot: ot.wasserstein_1d(u, v, a, b, 2, return_plans=True))
    twins.agree(lambda ot: ot.wasserstein_1d(u, v, a[:, 1], b[:, 1], return_plans=True))
    plans = ot.wasserstein_1d(u, v, a, b, return_plans="coo_tuple")[1]
    for k, plan in enumerate(plans):
        assert plan._fields == ("data", "rows", "cols")
        assert len(plan.data) == len(u) + len(v)
        assert np.bincount(plan.rows, plan.data) == pytest.approx(a[:, k])
    assert len(plans) == 3


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cityblock", "minkowski"])
@pytest.mark.parametrize("name", ["emd_1d", "emd2_1d"])
def test_emd_1d(twins, rng, name, metric):
    u, v, a, b = samples(rng)
    for args in (u, v), (u[:, None], v[:, None], a, []), (list(u), list(v), list(2 * a), list(2 * b)):
        twins.agree(lambda ot: getattr(ot, name)(*args, metric=metric, p=3))
    for dense in True, False:
        twins.agree(lambda ot: getattr(ot, name)(u, v, a, b, metric, 1.5, dense, log=True))
    twins.agree(lambda ot: getattr(ot, name)(np.float32(u), np.float32(v), a, b, metric), 1e-5)


def test_unchecked_marginals(twins, rng):
    u, v, a, b = samples(rng)
    twins.agree(lambda ot: ot.emd_1d(u, v, 2 * a, 5 * b, log=True, check_marginals=False))


@pytest.mark.parametrize("value", [nan, inf, -inf])
def test_positions_that_are_not_finite_propagate(twins, value):
    twins.agree(lambda ot: ot.emd2_1d([value, 0.0], [1.0, 2], [0.3, 0.7], log=True))
    twins.agree(lambda ot: ot.emd2_1d([value, 0.0], [1.0, 2], [0.3, 0.7]))


def test_infinity_stays_in_its_column():
    u = np.array([[0, 0, 0], [inf, inf, 4]])
    weights = np.array([[0.5, 1, 0.5], [0.5, 0, 0.5]])
    assert ot.wasserstein_1d(u, np.ones((1, 3)), weights).tolist() == [inf, 1, 2]


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("columns", [(), (3,)])
def test_circle(twins, rng, columns, p):
    u, v, a, b = samples(rng, *columns)
    twins.agree(lambda ot: ot.wasserstein_circle(u, v, p=p), 1e-5)
    if columns:
        twins.agree(lambda ot: ot.wasserstein_circle(u, v, a, b, p), 1e-5)
        twins.agree(lambda ot: ot.wasserstein_circle(u[:, 0], v[:, :1], a, b, p), 1e-5)
    assert ot.wasserstein_circle(np.float32(u), np.float32(v)).dtype == np.float32


@pytest.mark.parametrize("p", [1, 2])
def test_sliced(twins, rng, p):
    x, y, a, b = samples(rng, 4)
    lines, seed = rng.normal(size=(4, 7)), int(rng.integers(100))
    twins.agree(lambda ot: ot.sliced_wasserstein_distance(x, y, p=p, seed=seed, log=True))
    twins.agree(
        lambda ot: ot.sliced_wasserstein_distance(x.tolist(), y, a, b, 9, p, seed=np.random.RandomState(seed))
    )
    twins.agree(
        lambda ot: ot.sliced_wasserstein_distance(x, y, 2 * a, 2 * b, p=p, projections=lines, log=True)
    )
    for scaler in np.tanh, SimpleNamespace(transform=np.tanh):
        twins.agree(lambda ot: ot.sliced_wasserstein_distance(x, y, seed=seed, scaler=scaler))
    twins.agree(lambda ot: ot.sliced_wasserstein_distance(x, x, seed=seed))


def test_sliced_in_several_blocks(twins):
    x, y = np.random.default_rng(0).normal(size=(2, 10_000, 2))
    twins.agree(lambda ot: ot.sliced_wasserstein_distance(x, y, n_projections=30, seed=0, log=True))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda ot: ot.wasserstein_1d(pair, pair, p=0.5), AssertionError),
        (lambda ot: ot.wasserstein_circle(pair, pair, p=0.5), AssertionError),
        (lambda ot: ot.wasserstein_circle(np.eye(2), np.eye(3)), ValueError),
        (lambda ot: ot.emd_1d(np.eye(2), pair), AssertionError),
        (lambda ot: ot.emd2_1d([], pair), AssertionError),
        (lambda ot: ot.emd_1d(pair, pair, h, 2 * h), AssertionError),
        (lambda ot: ot.emd2_1d(pair, pair, h, 2 * h), AssertionError),
        (lambda ot: ot.emd2_1d(pair, pair, metric="cosine"), ValueError),
        (lambda ot: ot.sliced_wasserstein_distance(np.eye(2), np.eye(3)), ValueError),
    ],
)
def test_errors(twins, call, error):
    twins.refuse(call, error)


def test_bad_scaler(twins):
    twins.refuse(
        lambda ot: ot.sliced_wasserstein_distance(np.eye(2), np.eye(2), scaler=3),
        ValueError,
        "scaler must be",
    )


def test_integer_positions():
    assert ot.wasserstein_1d(np.array([0, 1]), np.array([2, 3])) == 2
    x, y = np.array([[[0, 0], [1, 1]], [[5, 5], [9, 9]]])
    expected = peer.sliced_wasserstein_distance(x * 1.0, y * 1.0, seed=0)
    assert ot.sliced_wasserstein_distance(x, y, seed=0) == pytest.approx(expected)
    assert expected == pytest.approx(6.25, abs=0.01)
    assert ot.emd2_1d(np.array([0, 1]), [0.5, 1.5]) == 0.25
    assert ot.emd_1d(np.array([0, 1]), [0.5, 1.5]).tolist() == [[0.5, 0], [0, 0.5]]


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda: ot.wasserstein_1d(pair, pair + 2, h, 2 * h), "equal, positive sums"),
        (lambda: ot.wasserstein_1d(pair, pair + 2, np.ones(3) / 3), "a weight for each value"),
        (lambda: ot.wasserstein_1d(pair, pair, np.array([1.5, -0.5])), "non-negative"),
        (lambda: ot.wasserstein_1d(pair, pair, p=inf), "p is inf"),
        (lambda: ot.wasserstein_1d([], pair), "at least one value"),
        (lambda: ot.wasserstein_1d(np.ma.array(pair, mask=[0, 1]), pair), "masked"),
        (lambda: ot.emd_1d(pair, pair, [1.5, -0.5]), "non-negative"),
        (lambda: ot.emd2_1d(pair, pair, [1.5, -0.5]), "non-negative"),
        (lambda: ot.wasserstein_circle([0.1, nan], [0.9, 0.2]), "NaN"),
        (lambda: ot.sliced_wasserstein_distance(np.eye(2), np.eye(2), h, 2 * h), "equal, positive sums"),
    ],
)
def test_what_pot_leaves_unchecked(call, match):
    with pytest.raises(ValueError, match=match):
        call()


def test_a_concave_cost_does_not_keep_the_order():
    cost, log = ot.emd2_1d(pair, pair + 1, metric="minkowski", p=0.5, log=True)
    assert cost == pytest.approx(0.5**0.5)
    assert log["G"].tolist() == [[0, 0.5], [0.5, 0]]


def test_a_seed_does_not_fix_later_draws():
    def seeded_then_not():
        ot.sliced_wasserstein_distance(np.eye(2), -np.eye(2), seed=1)
        return ot.sliced_wasserstein_distance(np.eye(2), -np.eye(2))

    assert seeded_then_not() != seeded_then_not()


def test_the_circle_is_exact():
    assert ot.wasserstein_circle([0.1], [0.9]) == pytest.approx([0.2], rel=1e-14)
