"""Threads, fork, Ctrl-C, progress, memory, and use from other libraries."""

import multiprocessing
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.cluster import DBSCAN
from sklearn.neighbors import KNeighborsClassifier

from fastemd import PointCost, batch, nearest, pairwise, wasserstein_1d

RNG = np.random.default_rng(0)
CLOUDS, COSTS = RNG.normal(size=(60, 24, 3)), RNG.random((60, 24, 24))
A = RNG.dirichlet(np.ones(24), 60)
CALLS = {
    "batch.wasserstein": lambda **options: batch.wasserstein(CLOUDS, CLOUDS[::-1], A, **options),
    "batch.emd": lambda **options: batch.emd(A, None, COSTS, **options),
    "batch.solve": lambda **options: [plan.to_dense() for plan in batch.solve(A, A, COSTS, **options)],
    "batch.assignment": lambda **options: [match.u for match in batch.assignment(COSTS, **options)],
    "pairwise.wasserstein": lambda **options: pairwise.wasserstein(CLOUDS[:20], **options),
    "pairwise.emd": lambda **options: pairwise.emd(A[:20], cost=COSTS[0], **options),
    "nearest.wasserstein": lambda **options: nearest.wasserstein(CLOUDS[:9], CLOUDS, k=4, **options),
    "nearest.emd": lambda **options: nearest.emd(A[:9], A, cost=COSTS[0], k=4, **options),
    "one query": lambda **options: nearest.emd(A[:1], np.tile(A, (9, 1)), cost=COSTS[0], k=12, **options),
    "batch on the line": lambda **options: batch.wasserstein(A, A[::-1], **options),
    "pairwise on the line": lambda **options: pairwise.wasserstein(A, **options),
    "nearest on the line": lambda **options: nearest.wasserstein(A, A, k=3, **options),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_do_not_depend_on_threads(name):
    expected = CALLS[name](workers=1)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda workers: CALLS[name](workers=workers), [None, 2, 3, 7]):
            assert np.array_equal(result, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is only safe on Linux")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_the_same():
    expected = {name: call(workers=3) for name, call in CALLS.items()}

    def compare():
        sys.exit(not all(np.array_equal(call(workers=3), expected[name]) for name, call in CALLS.items()))

    child = multiprocessing.get_context("fork").Process(target=compare, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("name", CALLS)
def test_progress_ends_at_its_total(name, capsys):
    assert np.array_equal(CALLS[name](progress=True), CALLS[name]())
    done, total = re.findall(r"(\d+)/(\d+)", capsys.readouterr().err)[-1]
    assert done == total != "0"


def test_progress_of_a_symmetric_matrix_counts_solved_pairs():
    seen = []
    report = pairwise._of_triangle(lambda done, *_: seen.append(done), 5)
    for cells in range(1, 26):
        report(cells, 0, 0.0)
    assert seen == np.triu(np.ones((5, 5))).cumsum().tolist()


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("kind", ["batch", "pairwise", "nearest", "one query"])
def test_ctrl_c_stops_a_call_of_minutes(kind, workers):
    points = np.random.default_rng(1).random((2, 2000, 20))
    many, options = np.ones((2000, 2000)), {"cost": PointCost(*points), "mass": 900, "workers": workers}
    call = {"batch": batch.emd, "pairwise": pairwise.emd}.get(kind, nearest.emd)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            call(many[:1] if kind == "one query" else many, many, **options)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("entry", [1, 1.5])
def test_ctrl_c_is_noticed_while_lists_are_read(entry):
    row = [entry] * 5000
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            signal.setitimer(signal.ITIMER_REAL, 0.005)
            batch.assignment([[row] * 10000])
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert caught.traceback[-1].name.endswith("unpack_into")


class Meddler:
    """An item that, once it is read, lengthens a list as another thread might."""

    def __init__(self, array, victim):
        self.array, self.victim = array, victim

    def __array__(self, dtype=None, copy=None):
        self.victim += [self.array] * 100
        return self.array


@pytest.mark.parametrize(
    ("call", "item", "victim"),
    [
        (batch.wasserstein, CLOUDS[0], 0),
        (pairwise.wasserstein, CLOUDS[0], 1),
        (nearest.wasserstein, CLOUDS[0], 0),
        (partial(batch.emd, cost=COSTS[0]), A[0], 0),
        (partial(pairwise.emd, cost=COSTS[0]), A[0], 1),
        (partial(nearest.emd, cost=COSTS[0]), A[0], 0),
    ],
)
def test_a_list_that_grows_meanwhile_is_an_error(call, item, victim):
    sides = [[], [item]]
    sides[0].append(Meddler(item, sides[victim]))
    with pytest.raises(RuntimeError, match="changed its size during the call"):
        call(*sides)


GROWTH = """
import numpy as np, fastemd
def peak():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) * 1024
rng = np.random.default_rng(0)
A, cost = rng.dirichlet(np.ones(3), 1000), rng.random((3, 3))
fastemd.pairwise.emd(A[:50], cost=cost, workers=2)
before = peak()
values = fastemd.pairwise.emd(A, cost=cost, workers=2)
for _ in range(1000):
    fastemd.batch.solve(A[:20], A[:20], [cost] * 20)
print(peak() - before - values.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_over_a_million_solves():
    assert int(subprocess.check_output([sys.executable, "-c", GROWTH])) < 4e6


def test_scikit_learn_takes_the_matrix():
    labels = np.arange(60) % 2
    clouds = CLOUDS + 9 * labels[:, None, None]
    train, test = pairwise.wasserstein(clouds[:40]), pairwise.wasserstein(clouds[40:], clouds[:40])
    assert np.array_equal(DBSCAN(eps=4, metric="precomputed").fit_predict(train), labels[:40])
    classifier = KNeighborsClassifier(3, metric="precomputed").fit(train, labels[:40])
    assert np.array_equal(classifier.predict(test), labels[40:])
    assert np.array_equal(classifier.kneighbors(test), nearest.wasserstein(clouds[40:], clouds[:40], k=3))


def test_a_vectorised_statistic_for_a_permutation_test():
    samples = CLOUDS[0, :5, 0], CLOUDS[1, :4, 0] + 1
    ours = stats.permutation_test(samples, wasserstein_1d, vectorized=True, alternative="greater")
    theirs = stats.permutation_test(samples, stats.wasserstein_distance, alternative="greater")
    np.testing.assert_allclose(ours.null_distribution, theirs.null_distribution, rtol=1e-13)
    assert ours.pvalue == theirs.pvalue
