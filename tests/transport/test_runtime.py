"""Threads, Ctrl-C, progress, memory and the limits on size."""

import contextlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from families import CLOUDS
from scipy.sparse import coo_array, csc_array, csr_array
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


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_sizes_at_and_past_the_limit_under_a_cap():
    words, errors = run_python("""
import resource, numpy as np, scipy.sparse, fastemd
arrays = [np.zeros((count, 2)) for count in (2**25, 2**25 + 1)]  # never written, so they take no memory
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100_000_000, -1))
for x in arrays:
    for call in (
        lambda: fastemd.emd(None, None, x),
        lambda: fastemd.assignment(x.T),
        lambda: fastemd.solve(None, None, scipy.sparse.coo_array(x.shape)),
        lambda: fastemd.wasserstein(x, [[0, 1], [1, 0]]),
        lambda: fastemd.GridCost(len(x)),
        lambda: fastemd.batch.emd(None, None, x[None]),
        lambda: fastemd.pairwise.wasserstein(x[None], [[[0, 1], [1, 0]]]),
    ):
        try:
            call()
        except MemoryError:
            print("memory")
        except ValueError as error:
            print("refused" if "at most 33,554,432" in str(error) else error)
""")
    assert words == ["memory"] * 7 + ["refused"] * 7, errors


@contextlib.contextmanager
def scribbled(arrays):
    """Meanwhile, another thread spoils the arrays and puts them right, over and over."""
    rng, stop = np.random.default_rng(0), threading.Event()
    wild = {
        "f": [np.nan, np.inf, -np.inf, 1e308, -1e308, 0, 0.5],
        "i": [0, 1, 5, 39, -1, 2**31 - 1, -(2**31)],
    }

    def scribble():
        while not stop.wait(1e-5):
            array = arrays[rng.integers(len(arrays))].reshape(-1)
            part = array[rng.integers(array.size) :: rng.choice([1, 7, 1000])]
            saved = part.copy()
            part[:] = rng.choice(wild[array.dtype.kind])
            stop.wait(1e-5)
            part[:] = saved

    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def calls_on_changing_inputs(size):
    """By name: the arrays to change, and a call that gives an array of `size` numbers."""
    rng = np.random.default_rng(0)
    cost, weights = rng.random((size, size)), rng.random((2, size))
    flat, deep, clouds = (rng.random(shape) for shape in [(2, size, 2), (2, size, 9), (size, 6, 2)])
    rows, columns, entries = (form(cost * (cost < 0.5)) for form in (csr_array, csc_array, coo_array))
    histograms, start = csr_array(np.eye(size) + (cost < 0.05)), fastemd.solve(None, None, cost)
    start.u.flags.writeable = start.v.flags.writeable = True

    def solve(cost, **options):
        return fastemd.solve(*weights, cost, mass="min", **options).u

    def parts(matrix):
        return [matrix.data, matrix.indices, matrix.indptr]

    return {
        "matrix": ([cost, weights], lambda: solve(cost)),
        "matching": ([cost], lambda: fastemd.assignment(cost).u),
        "partial": ([cost], lambda: fastemd.solve(None, None, cost, mass=0.5).u),
        "warm": ([start.u, start.v], lambda: solve(cost, warm_start=start)),
        "points": ([flat, weights], lambda: solve(fastemd.PointCost(*flat))),
        "screened": ([deep], lambda: solve(fastemd.PointCost(*deep))),
        "cosine": ([flat], lambda: solve(fastemd.PointCost(flat[0], flat[0], metric="cosine"))),
        "csr": (parts(rows), lambda: solve(rows)),
        "csc": (parts(columns), lambda: solve(columns)),
        "coo": ([entries.data, entries.row, entries.col], lambda: solve(entries)),
        "histograms": (
            parts(histograms),
            lambda: fastemd.batch.solve(histograms, histograms, cost, mass="min"),
        ),
        "batch": ([clouds], lambda: fastemd.batch.wasserstein(clouds, clouds[::-1])),
        "nearest": ([clouds], lambda: fastemd.nearest.wasserstein(clouds, clouds[:9])[1]),
    }


@pytest.mark.parametrize("size", [40, 320])
def test_inputs_that_change_meanwhile_never_crash(size):
    for arrays, call in calls_on_changing_inputs(size).values():
        with scribbled(arrays), np.errstate(all="ignore"):
            for _ in range(1000 // size):
                with contextlib.suppress(ValueError, OverflowError, MemoryError):
                    assert len(call()) == size
        assert len(call()) == size
