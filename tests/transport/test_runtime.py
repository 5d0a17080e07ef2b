"""Threads, Ctrl-C, progress and memory, for one long solve."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from families import CLOUDS
from scipy.spatial.distance import cdist

import fastemd


def draw_costs(n):
    rng = np.random.default_rng(0)
    flat, deep = (CLOUDS["gaussian"](rng, n, n + 7, d) for d in (2, 30))
    return cdist(*flat), fastemd.PointCost(*flat), fastemd.PointCost(*deep)


def fingerprint(plan):
    return plan.cost, *(array.tobytes() for array in (plan.rows, plan.cols, plan.flow, plan.u, plan.v))


def test_results_do_not_depend_on_workers_or_other_threads():
    for cost in draw_costs(1500):
        with ThreadPoolExecutor(3) as pool:
            plans = pool.map(
                lambda workers, cost=cost: fastemd.solve(None, None, cost, workers=workers), (1, 2, 5)
            )
        assert len(set(map(fingerprint, plans))) == 1


def run_python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    return done.stdout.split(), done.stderr


def test_ctrl_c_stops_a_solve_that_would_take_hours():
    words, errors = run_python("""
import _thread, threading, numpy as np, fastemd
x = np.random.default_rng(0).random((2, 400_000, 9))
for d in (3, 9):
    threading.Timer(0.5, _thread.interrupt_main).start()
    try:
        fastemd.wasserstein(x[0, :, :d], x[1, :, :d] + 5, p=1.1)
    except KeyboardInterrupt:
        print("stopped")
""")
    assert words == ["stopped"] * 2, errors


def test_progress_shows_level_and_gap(capsys):
    x, y = CLOUDS["gaussian"](np.random.default_rng(0), 12_000, 12_000, 2)
    fastemd.wasserstein(x, y, progress=True)
    shown = capsys.readouterr().err
    assert "points, gap" in shown
    assert "optimal" in shown


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_memory_errors_under_a_cap():
    words, errors = run_python("""
import resource, numpy as np, fastemd
x = np.random.default_rng(0).random((2_000_000, 2))
plan = fastemd.solve(None, None, fastemd.PointCost(x[:20_000], x[:20_000]))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000, -1))
for call in (plan.to_dense, lambda: fastemd.wasserstein(x, x)):
    try:
        call()
    except MemoryError as error:
        print("to_sparse()" in str(error))
print(fastemd.emd([1], [1], [[2]]))
""")
    assert words == ["True", "False", "2.0"], errors


@pytest.mark.parametrize("size", [40, 400])
def test_inputs_that_change_meanwhile_never_crash(size):
    rng = np.random.default_rng(0)
    cost, points, stop = rng.random((size, size)), rng.random((2, size, 2)), threading.Event()

    def scribble():
        values = [np.nan, np.inf, -np.inf, 1e308, -1e308, 0.5]
        for _ in range(1000):
            if stop.wait(1e-4):
                return
            for array in (cost, points):
                places = rng.integers(array.size, size=20)
                array.flat[places] = rng.choice(values, 20)
                stop.wait(1e-4)
                array.flat[places] = rng.random(20)

    outcomes = 0
    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        for turn in range(60):
            try:
                form = fastemd.PointCost(*points) if turn % 3 == 0 else cost
                outcomes += len(fastemd.solve(None, None, form, mass=0.5 if turn % 2 else None).u) == size
            except (ValueError, OverflowError):
                outcomes += 1
    finally:
        stop.set()
        thread.join()
    assert outcomes == 60
