"""Collections of samples against single calls, and plans against their certificates."""

import re

import numpy as np
import pandas as pd
import pytest

from fastemd import wasserstein_1d
from fastemd._collections.line import line_matrix, line_pairs
from fastemd._single.line_plan import line_plan


def ragged(seed, count):
    """Samples of mixed lengths, some with few distinct values, and weights for some."""
    rng = np.random.default_rng(seed)
    items = [rng.normal(size=n).round(rng.choice([0, 9])) for n in rng.choice([1, 5, 90, 256, 700], count)]
    return items, [rng.random(len(x)) if rng.random() < 0.5 else None for x in items]


@pytest.mark.parametrize("p", [1, 2, np.inf])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("count", [1, 2, 3, 12, 13])
def test_collections_equal_single_calls(isa, count, weighted, p):
    (xs, a), (ys, b) = ragged(count, count), ragged(99, count + 2)

    def loop(xs, ys, a, b):
        return [
            [wasserstein_1d(x, y, *((a[i], b[j]) if weighted else ()), p=p) for j, y in enumerate(ys)]
            for i, x in enumerate(xs)
        ]

    x_weights, y_weights = (a, b) if weighted else (None, None)
    expected = loop(xs, ys, a, b)
    np.testing.assert_allclose(line_matrix(xs, ys, x_weights, y_weights, p=p), expected, rtol=1e-13)
    pairs = line_pairs(xs, ys[:count], x_weights, y_weights and y_weights[:count], p=p)
    assert np.array_equal(pairs, np.diagonal(expected))
    square = line_matrix(xs, None, x_weights, p=p)
    np.testing.assert_allclose(square, loop(xs, xs, a, a), rtol=1e-13)
    assert np.array_equal(square, square.T)


def test_forms_of_a_collection():
    xs, weights = np.random.default_rng(0).random((2, 4, 6))
    expected = line_matrix(list(xs), None, list(weights))
    for form in (
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda x: pd.Series(list(x), [9, 8, 7, 6]),
    ):
        assert np.array_equal(line_matrix(form(xs), None, form(weights)), expected)
        assert np.array_equal(line_matrix(xs, None, form(weights)), expected)
    assert np.array_equal(line_matrix(xs[..., None], None, weights), expected)
    assert np.array_equal(line_matrix(list(xs[..., None]), None, weights), expected)
    shared = line_matrix(xs, None, [weights[0]] * 4)
    assert np.array_equal(line_matrix(xs, None, weights[0]), shared)
    assert np.array_equal(line_matrix(list(xs), None, weights[0].tolist()), shared)
    masked = np.ma.masked_greater(xs, 0.8)
    assert np.array_equal(line_matrix(masked), line_matrix([row.compressed() for row in masked]))
    assert np.array_equal(line_matrix(masked), line_matrix(list(masked)))


def test_empty_collections():
    assert line_pairs([], []).shape == (0,)
    assert line_matrix([]).shape == (0, 0)
    assert line_matrix([[1]], np.ones((0, 3))).shape == (1, 0)


def test_progress_is_reported_and_can_stop_the_call():
    def report(done, level, gap):
        raise StopIteration(done)

    with pytest.raises(StopIteration) as stopped:
        line_matrix(np.tile(np.arange(2000.0), (3000, 1)), p=2.1, report=report, workers=1)
    assert 0 < stopped.value.value < 3000 * 2999 // 2


@pytest.mark.parametrize("call", [line_pairs, line_matrix])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"xs": [[1], [2, np.nan]]}, "queries[1] holds NaN at [1]; expected finite numbers"),
        ({"ys": np.array([[1, 2], [np.inf, 3]])}, "corpus[1] holds inf at [0]"),
        ({"ys": [[], [1]]}, "corpus[0] is empty"),
        ({"ys": [[1], np.ones((2, 2))]}, "corpus[1] has shape (2, 2); expected a 1-D sample"),
        ({"xs": np.ones(2)}, "queries has shape (2,); expected (k, n), or a list"),
        ({"x_weights": [[1], [1, -1]]}, "query_weights[1] holds -1.0 at [1]"),
        ({"x_weights": [[1], [1]]}, "query_weights[1] has shape (1,); expected (2,)"),
        ({"x_weights": [[1]]}, "query_weights has 1 items; expected 2"),
        ({"y_weights": np.array([[1, 1], [0, 0]])}, "corpus_weights[1] sums to 0"),
        ({"p": 0}, "p is 0"),
    ],
)
def test_messages(call, changes, message):
    names = ("queries", "corpus", "query_weights", "corpus_weights")
    with pytest.raises(ValueError, match=re.escape(message)):
        call(**{"xs": [[1], [2, 3]], "ys": np.ones((2, 2)), **changes}, names=names)


def test_faults_of_a_whole_collection():
    with pytest.raises(ValueError, match="xs has 1 items and ys has 2"):
        line_pairs([[1]], [[1], [2]])
    with pytest.raises(OverflowError, match=re.escape("xs[1] against xs[2]")):
        line_matrix([[0], [1e308], [-1e308]])


@pytest.mark.parametrize("p", [1, 2, 2.5])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 6), (7, 1), (8, 8), (12, 18), (400, 333)])
def test_plans_are_certified_by_their_duals(isa, n, m, p):
    rng = np.random.default_rng(n)
    x, y = rng.normal(size=n).round(1), rng.normal(size=m)
    sparse = rng.integers(0, 3, n) + np.eye(n)[0]
    for a, b in [(None, None), (sparse * 1e300, None), (sparse, rng.random(m))]:
        rows, cols, flow, u, v = line_plan(x, y, a, b, p=p)
        shares = [np.full(size, 1 / size) if w is None else w / w.sum() for w, size in ((a, n), (b, m))]
        cost = np.abs(x[:, None] - y) ** p
        assert len(flow) == n + m - 1
        assert (flow >= 0).all()
        np.testing.assert_allclose(np.bincount(rows, flow), shares[0], rtol=0, atol=1e-15)
        np.testing.assert_allclose(np.bincount(cols, flow), shares[1], rtol=0, atol=1e-15)
        np.testing.assert_allclose(u[rows] + v[cols], cost[rows, cols], atol=1e-12)
        assert (u[:, None] + v <= cost + 1e-12).all()
        assert flow @ cost[rows, cols] == pytest.approx(wasserstein_1d(x, y, a, b, p=p) ** p, rel=1e-11)


def test_stacked_plans_equal_single_ones():
    rng = np.random.default_rng(1)
    x, y, a, b = rng.random((30, 5)).T, rng.random((5, 40)), rng.random(30), rng.random((5, 40))
    stacked = line_plan(x, y, a, b, p=2)
    for k in range(5):
        for many, one in zip(stacked, line_plan(x[k], y[k], a, b[k], p=2), strict=True):
            assert np.array_equal(many[k], one)
    assert line_plan(x, y).u.shape == (5, 0)


def test_plans_refuse_bad_input():
    with pytest.raises(ValueError, match=re.escape("y holds NaN at [1, 0]")):
        line_plan([[1], [2]], [[1], [np.nan]])
    with pytest.raises(ValueError, match="x is empty"):
        line_plan([], [1])
    with pytest.raises(ValueError, match=re.escape("x has shape (1, 1) and y has shape (2, 1)")):
        line_plan([[1]], [[1], [2]])
    with pytest.raises(OverflowError):
        line_plan([1e200], [0], p=2)
