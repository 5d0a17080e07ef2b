# ruff: noqa: B023 - the twins make each call at once
import numpy as np
import pyemd as peer
import pytest
from numpy import inf, nan
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

import fastemd.compat.pyemd as pyemd

TWINS = pyemd, peer
h, S = np.array([0.5, 0.5]), np.array([[0.0, 1], [1, 0]])


def line(n):
    return np.abs(np.subtract.outer(*[np.arange(n, dtype=float)] * 2))


@pytest.mark.parametrize("penalty", [-1, 0, 2.5, -3])
@pytest.mark.parametrize("name", ["emd", "emd_with_flow"])
def test_histograms(twins, rng, name, penalty):
    n = rng.integers(2, 25)
    points, (a, b) = rng.random((n, 3)), rng.random((2, n)) * (rng.random((2, n)) < 0.8)
    M = cdist(points, points)
    for pair in (a, b), (b, a), (a, a), (a, 2 * a), (a, 0 * b), (0 * a, 0 * b):
        twins.agree(lambda pyemd: getattr(pyemd, name)(*pair, M, penalty))
    assert getattr(pyemd, name)(a, b, M, penalty, "cpp") == getattr(pyemd, name)(a, b, M, penalty)


def test_one_long_histogram_within_another(twins):
    a, M = np.random.default_rng(0).random(70), line(70)
    for pair in (a, a), (a, a + 1), (2 * a, a), (a, a[::-1].copy()):
        twins.agree(lambda pyemd: pyemd.emd(*pair, M))
    assert pyemd.emd(a, a, M + 1) == pytest.approx(a.sum())
    M[0, 1] = -3
    assert pyemd.emd(a, a, M) == pytest.approx(-2 * min(a[:2]))


def test_asymmetric_distances(twins):
    M = np.array([[0.0, 1], [5, 0]])
    for a in np.eye(2):
        twins.agree(lambda pyemd: pyemd.emd_with_flow(a, 1 - a, M))


def test_nan_weights(twins):
    twins.agree(lambda pyemd: pyemd.emd(np.array([nan, 1]), h, S))


@pytest.mark.parametrize("seed", range(60))
def test_the_flow_keeps_the_most_mass_that_the_optimum_allows(seed):
    """Small integers tie often, and a linear program settles the tie with a small reward for staying."""
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 7)
    a, b = rng.integers(1, 5, (2, n))
    b = rng.permutation(a) if seed % 2 else b
    M = line(n) if seed % 3 == 0 else rng.integers(0, 4, (n, n))
    sums = np.vstack([np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))])
    mass = min(a.sum(), b.sum())
    best = linprog((M - np.eye(n) / 100).ravel(), sums, np.r_[a, b], np.ones((1, n * n)), [mass]).x.reshape(
        n, n
    )
    value, flow = pyemd.emd_with_flow(a, b, M, 0)
    flow = np.array(flow)
    assert (sums @ flow.ravel() <= np.r_[a, b] + 1e-12).all()
    expected = [mass, (best * M).sum(), (best * M).sum(), best.trace()]
    assert [flow.sum(), (flow * M).sum(), value, flow.trace()] == pytest.approx(expected)


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bins": 7, "extra_mass_penalty": 0.5},
        {"bins": "sqrt", "range": (-1, 2)},
        {"bins": [-9, -1, 0, 0.5, 9]},
        {"distance": lambda centres: np.sqrt(np.abs(centres[:, None] - centres))},
    ],
)
def test_samples(twins, rng, normalized, options):
    u, v = rng.normal(size=rng.integers(9, 200)), rng.normal(size=100)
    for pair in (
        (u, v),
        (v + 1, v),
        (list(np.int64(2 * u)), list(np.int64(2 * v))),
        (v.reshape(-1, 4), np.eye(4)),
    ):
        twins.agree(lambda pyemd: pyemd.emd_samples(*pair, normalized=normalized, **options))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda pyemd: pyemd.emd(np.ones(3), np.ones(3), S), ValueError),
        (lambda pyemd: pyemd.emd_with_flow(np.ones(2), np.ones(3), line(3)), ValueError),
        (lambda pyemd: pyemd.emd(S, S, S), ValueError),
        (lambda pyemd: pyemd.emd(h, h, np.array([[0.0, 1], [1.0]], object)), ValueError),
        (lambda pyemd: pyemd.emd(h, h, S, backend="fortran"), ValueError),
        (lambda pyemd: pyemd.emd(np.ones(0), np.ones(0), line(0)), ValueError),
        (lambda pyemd: pyemd.emd_with_flow(np.ones(0), np.ones(0), line(0)), ValueError),
        (lambda pyemd: pyemd.emd_samples([], [1]), ValueError),
        (lambda pyemd: pyemd.emd_samples([nan, 1], [1]), ValueError),
        (lambda pyemd: pyemd.emd_samples([inf, 1], [1]), ValueError),
        (lambda pyemd: pyemd.emd_samples([0], [1], distance="cityblock"), TypeError),
        (lambda pyemd: pyemd.emd_samples([0], [1], bins=2, distance=lambda _: np.ones((2, 3))), ValueError),
        (lambda pyemd: pyemd.emd_samples([0], [1], bins=3, distance=lambda _: S), ValueError),
    ],
)
def test_errors(twins, call, error):
    twins.refuse(call, error)


@pytest.mark.parametrize("call", [pyemd.emd, pyemd.emd_with_flow])
@pytest.mark.parametrize("bad", [-1.0, inf])
def test_impossible_weights_are_refused(call, bad):
    with pytest.raises(ValueError, match="first_histogram holds"):
        call([bad, 1], [bad, 2], S)


@pytest.mark.parametrize("backend", ["pot", "cpp"])
@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (([1, 1, 0], [0, 1, 1], line(3) ** 2), 2),
        ((h, h, S + 1), 1),
        (([1, 0, 0], [0, 1, 0], [[0, 1, 1e7], [1, 0, 1e7], [1e7, 1e7, 0]]), 1),
        (([1, 0, 0], [0, 1, 0], [[0, 1, inf], [1, 0, inf], [inf, inf, 0]]), 1),
        (([1, 1], [1, 1], [[inf, 1], [1, 0]]), 2),
        (([1, 1, 0], [0, 1, 1], [[0, 1, inf], [1, 0, 1], [inf, 1, 0]]), 2),
        (([1, 0], [0, 1], line(3)), 1),
        (([1, 0], [0, 2], line(3)), 2),
    ],
)
def test_pyemds_faults(args, expected, backend):
    assert pyemd.emd(*args, backend=backend) == expected
    assert pyemd.emd_with_flow(*args, backend=backend)[0] == expected


def test_effects_of_binning():
    assert pyemd.emd_samples([0], [1]) == 0.5
    assert pyemd.emd_samples([1, 2, 50], [1, 2], range=(0, 3)) == 0
    with pytest.raises(ValueError, match="second_array has no values from 0"):
        pyemd.emd_samples([1, 2], [10], range=(0, 3))
