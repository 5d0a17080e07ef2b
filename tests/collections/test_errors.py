"""A bad item is named by its index, whatever holds it and whether or not a search would solve it."""

import re

import numpy as np
import pytest
from scipy import sparse

from fastemd import GridCost, InfeasibleError, PointCost, batch, nearest, pairwise

CLOUDS = np.random.default_rng(0).random((6, 4, 2)) + np.arange(6)[:, None, None]
ONES = np.ones((6, 4))
COST = 1 - np.eye(4)
CLOUD_CALLS = [
    (batch.wasserstein, ("xs", "ys", "x_weights", "y_weights")),
    (pairwise.wasserstein, ("xs", "ys", "x_weights", "y_weights")),
    (nearest.wasserstein, ("queries", "corpus", "query_weights", "corpus_weights")),
]
HISTOGRAM_CALLS = [
    (batch.emd, "AB"),
    (batch.solve, "AB"),
    (pairwise.emd, "AB"),
    (nearest.emd, ("queries", "corpus")),
]


def raises(text, kind=ValueError):
    return pytest.raises(kind, match=re.escape(text))


def spoilt(array, place, value):
    copy = np.array(array, float)
    copy[place] = value
    return copy


def replaced(items, k, item):
    return [*items[:k], item, *items[k + 1 :]]


@pytest.mark.parametrize(("call", "names"), CLOUD_CALLS)
@pytest.mark.parametrize("clouds", [CLOUDS, CLOUDS[..., 0]], ids=["plane", "line"])
@pytest.mark.parametrize("side", [0, 1])
def test_bad_clouds(call, names, clouds, side):
    def fails(argument, value, text, kind=ValueError):
        with raises(names[argument] + text, kind):
            call(*replaced([clouds, clouds, ONES, ONES], argument, value))

    for hold in (np.asanyarray, list):
        fails(side, hold(spoilt(clouds, (4, 1), np.nan)), "[4] holds NaN at [1")
        fails(side, hold(spoilt(clouds, (5, 3), np.inf)), "[5] holds inf at [3")
        fails(side, hold(np.ma.masked_invalid(spoilt(clouds, 2, np.nan))), "[2] is wholly masked")
        fails(side + 2, hold(spoilt(ONES, (3, 0), -1)), "[3] holds -1.0 at [0]")
        fails(side + 2, hold(spoilt(ONES, 3, 0)), "[3] sums to 0")
        fails(side + 2, hold(ONES[:5]), " has 5 items; expected 6")
    fails(side, replaced(clouds, 2, "text"), "[2] holds text", TypeError)
    fails(side, replaced(clouds, 2, clouds[2] * 1j), "[2] holds complex", TypeError)
    fails(side, replaced(clouds, 2, None), "[2] holds an object", TypeError)
    fails(side, replaced(clouds, 2, np.ones((4, 3))), "[2] has")
    fails(side, replaced(clouds, 2, 1.0), "[2] has shape ()")
    fails(side, iter(clouds), " is a", TypeError)
    fails(side + 2, replaced(ONES, 1, [1, 2]), "[1] has shape (2,)")
    with raises(f"{names[side]}[3] is empty"):
        call(*replaced([clouds, clouds], side, replaced(clouds, 3, clouds[0, :0])))
    with raises(f"{names[side]}[3] has a zero vector at [2]"):
        call(*replaced([clouds, clouds], side, spoilt(clouds, (3, 2), 0)), metric="cosine")


@pytest.mark.parametrize(("call", "names"), HISTOGRAM_CALLS)
@pytest.mark.parametrize("side", [0, 1])
def test_bad_histograms(call, names, side):
    def fails(value, text, kind=ValueError):
        with raises(names[side] + text, kind):
            call(*replaced([ONES, ONES], side, value), cost=COST)

    for hold in (np.asarray, list, sparse.csr_array):
        fails(hold(spoilt(ONES, (4, 1), np.nan)), "[4] holds NaN at [1]")
        fails(hold(spoilt(ONES, (5, 3), -2)), "[5] holds -2.0 at [3]")
        fails(hold(spoilt(ONES, 2, 0)), "[2] sums to 0")
        fails(hold(spoilt(ONES, 3, 2)), "[3] to 8.0" if side else "[3] sums to 8.0")
        fails(hold(ONES[:, :3]), "[0] has shape (3,); expected (4,)")
    fails(replaced(ONES, 2, [2, 2]), "[2] has shape (2,); expected (4,)")
    fails(replaced(ONES, 2, np.ones((2, 2))), "[2] has shape (2, 2)")
    fails(replaced(ONES, 2, list("abcd")), "[2] holds text", TypeError)
    fails(np.ones((6, 2, 2)), " has shape (6, 2, 2)")
    with raises("cost holds NaN at [1, 2]"):
        call(ONES, ONES, cost=spoilt(COST, (1, 2), np.nan))
    with raises("cost's y holds inf"):
        call(ONES, ONES, cost=PointCost(CLOUDS[0], spoilt(CLOUDS[1], 2, np.inf)))
    with raises(f"mass is 3.0, but {names[0]}["):
        call(*replaced([ONES, ONES], side, spoilt(ONES, 4, 0.5)), cost=COST, mass=3)


@pytest.mark.parametrize(("call", "names"), HISTOGRAM_CALLS)
def test_counts_must_agree_exactly(call, names):
    exact, near = [10**6, 0, 0, 0], [0, 10**6 + 1, 0, 0]
    with raises(f"{names[0]}[1] sums to 1000000.0 and {names[1]}[1] to 1000001.0"):
        call([np.array(exact, float), exact], [np.array(near, float), near], cost=COST)
    with raises("expected equal totals"):
        call(sparse.csr_array([exact]), np.array([near]), cost=COST)
    assert call([exact], np.array([near], float), cost=COST) is not None


@pytest.mark.parametrize("hold", [np.asarray, list, lambda costs: list(map(sparse.csr_array, costs))])
def test_bad_costs(hold):
    costs = np.ones((6, 4, 4))
    for call, name in [(lambda costs: batch.emd(ONES, ONES, costs), "cost"), (batch.assignment, "costs")]:
        with pytest.raises(ValueError, match=rf"{name}\[4\].* holds NaN"):
            call(hold(spoilt(costs, (4, 1, 2), np.nan)))
        with raises("item 3: the forbidden pairs", InfeasibleError):
            call(hold(spoilt(costs, (3, 1), np.inf)))
        with raises("item 5: the result is beyond", OverflowError):
            call(hold(spoilt(costs, 5, 1e308)))
        with raises(f"{name}[2] has shape (4,)"):
            call(replaced(hold(costs), 2, ONES[0]))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("call", "names"), HISTOGRAM_CALLS[2:])
def test_failing_pairs(call, names, workers):
    first, second = np.eye(4)[[0, 0, 1]], np.eye(4)[[0] * 3000 + [2, 3, 2]]
    with raises(f"{names[0]}[2] against {names[1]}[3000]: the forbidden", InfeasibleError):
        call(first, second, cost=spoilt(COST, (1, 2), np.inf), workers=workers)
    options = {"k": len(second)} if call is nearest.emd else {}
    with raises(f"{names[0]}[2] against {names[1]}[3001]: the result is beyond", OverflowError):
        call(9 * first, 9 * second, cost=spoilt(COST, (1, 3), 1e308), workers=workers, **options)


@pytest.mark.parametrize("shape", [(2, 1), (2, 1, 2)])
@pytest.mark.parametrize(("call", "names"), CLOUD_CALLS)
def test_overflowing_distances(call, names, shape):
    xs = spoilt(np.zeros(shape), 1, 1e308)
    text = "item 1" if call is batch.wasserstein else f"{names[0]}[1] against {names[1]}[1]"
    with raises(text, OverflowError):
        call(xs, -xs, **({"k": 2} if call is nearest.wasserstein else {}))


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: batch.wasserstein(CLOUDS, CLOUDS[:2]), "xs has 6 items and ys has 2 items"),
        (lambda: batch.emd(ONES, None, [COST]), "A has 6 items and cost has 1 items"),
        (lambda: batch.emd(None, None, COST), "expected one of them to count the items"),
        (lambda: batch.emd(ONES, ONES, ONES[0]), "cost has shape (4,)"),
        (lambda: batch.emd(np.ones((2, 2, 3)), None, [GridCost((2, 3)), GridCost((3, 2))]), "A has shape"),
        (lambda: batch.assignment(COST), "costs is one matrix"),
        (lambda: pairwise.wasserstein(CLOUDS, y_weights=ONES), "y_weights is given without ys"),
        (lambda: pairwise.wasserstein(ONES, p=np.inf), "p is inf"),
        (lambda: pairwise.wasserstein(ONES, metric="l2"), "metric is 'l2'"),
        (lambda: pairwise.emd(ONES, cost=COST, workers=0), "workers is 0"),
        (lambda: nearest.wasserstein(CLOUDS[0], CLOUDS), "one cloud x is [x]"),
        (lambda: nearest.wasserstein(ONES[0], ONES), "queries has shape (4,)"),
        (lambda: nearest.emd(ONES[0], ONES, cost=COST), "queries has shape (4,)"),
        (lambda: nearest.emd(ONES, ONES, cost=COST, k=7), "k is 7; expected from 1 to the 6 items"),
        (lambda: nearest.wasserstein(ONES, []), "k is 1"),
    ],
)
def test_bad_arguments(call, text):
    with raises(text):
        call()


def test_a_matrix_too_large_for_memory_is_refused_before_anything_is_read():
    many = np.broadcast_to(np.float32("nan"), (10**8, 4))
    for call in (lambda: pairwise.wasserstein(many), lambda: pairwise.emd(many, cost=COST)):
        with raises("fastemd.dask", MemoryError):
            call()
