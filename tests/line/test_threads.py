"""Workers, Ctrl-C, and arrays that change during a call."""

import contextlib
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fastemd import cdf_distance, sliced_wasserstein, wasserstein_1d
from fastemd._collections.line import line_matrix, line_pairs
from fastemd._single.line_plan import line_plan

X, Y, A = np.random.default_rng(0).random((3, 120, 900))
CALLS = {
    "axis": lambda **options: wasserstein_1d(X, Y, A, axis=0, **options),
    "pairs": lambda **options: line_pairs(X, Y, A, **options),
    "matrix": lambda **options: line_matrix(X, None, A, **options),
    "plans": lambda **options: np.hstack(line_plan(X, Y, A, p=2, **options)),
    "sliced": lambda **options: sliced_wasserstein(X.T, Y.T, rng=0, **options),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_do_not_depend_on_threads(name):
    expected = CALLS[name](workers=1)
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda workers: CALLS[name](workers=workers), [None, 2, 5]):
            assert np.array_equal(result, expected)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("options", [{"p": 2.1}, {"p": 2.1, "period": 1}])
def test_ctrl_c_stops_a_call_of_hours(workers, options):
    x = np.broadcast_to(X.ravel(), (2_000_000, X.size))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            wasserstein_1d(x, Y.ravel(), axis=1, workers=workers, **options)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("kind", ["random", "sorted", "few"])
def test_an_array_that_changes_meanwhile_does_no_harm(isa, kind):
    rng = np.random.default_rng(1)
    u = rng.normal(size=20000)
    clean = np.array([{"random": u, "sorted": np.sort(u), "few": u.round()}[kind], rng.random(20000)])
    live, stop = clean.copy(), threading.Event()
    wild = [np.nan, np.inf, -np.inf, 0, -1, 1e308, np.array(-1).view(float), np.array(2**63 - 1).view(float)]

    def scribble():
        while not stop.is_set():
            live[rng.integers(2), :: rng.choice([1, 7, 5000])] = rng.choice(wild)
            live[:] = clean

    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        for weights in [None, live[1]] * 2:
            for call, options in [(wasserstein_1d, {}), (wasserstein_1d, {"p": 2}), (cdf_distance, {"p": 2})]:
                with contextlib.suppress(ValueError, OverflowError):
                    assert type(call(live[0], u, weights, **options)) is float
            with contextlib.suppress(ValueError):
                assert type(wasserstein_1d(live[0], u[:50], weights, period=3)) is float
            with contextlib.suppress(ValueError):
                assert line_plan(live[0], u, weights).rows.max() < len(u)
    finally:
        stop.set()
        thread.join()
