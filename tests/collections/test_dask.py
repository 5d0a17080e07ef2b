"""Lazy matrices against eager ones, and on a cluster that loses a worker."""

import os
import pickle
import re
import signal
import time
import tracemalloc

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr
from dask.callbacks import Callback
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fastemd import GridCost, InfeasibleError, PointCost, pairwise
from fastemd.dask import pairwise_emd, pairwise_wasserstein

RNG = np.random.default_rng(0)
CLOUDS, WEIGHTS = RNG.normal(size=(11, 6, 2)), RNG.random((11, 6))
A = RNG.multinomial(9, np.ones(6) / 6, 11).astype(float)
COST = RNG.random((6, 6))


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def lazy(array):
    """In chunks that suit no block."""
    return da.from_array(array, chunks=3)


def lazy_objects(stack):
    return lazy(pd.Series(list(stack)).to_numpy())


@pytest.mark.parametrize("hold", [np.asarray, list, np.ndarray.tolist, lazy, lazy_objects])
@pytest.mark.parametrize("xs", [CLOUDS, CLOUDS[..., 0]], ids=["plane", "line"])
def test_clouds(hold, xs):
    square = pairwise_wasserstein(hold(xs), None, hold(WEIGHTS), p=2, chunks=4)
    assert square.chunks == ((4, 4, 3),) * 2
    assert_array_equal(square.compute(), pairwise.wasserstein(xs, None, WEIGHTS, p=2))
    for weights in (WEIGHTS[0], lazy(WEIGHTS[0])):
        wide = pairwise_wasserstein(xs[:5], hold(xs), None, weights, metric="cityblock", chunks=(2, 7))
        assert_array_equal(wide, pairwise.wasserstein(xs[:5], xs, None, WEIGHTS[0], metric="cityblock"))


@pytest.mark.parametrize("hold", [np.ma.asarray, lazy])
def test_masked_points(hold):
    xs = np.ma.masked_greater(CLOUDS, 1.5)
    assert_array_equal(pairwise_wasserstein(hold(xs), chunks=4), pairwise.wasserstein(xs))


@pytest.mark.parametrize(
    "hold",
    [
        list,
        pd.DataFrame,
        sparse.coo_array,
        lambda rows: sparse.csc_matrix(rows.astype(np.int8)),
        lazy,
        lambda rows: lazy(rows).map_blocks(sparse.csr_matrix),
    ],
)
@pytest.mark.parametrize("cost", [COST, sparse.csr_array(COST + COST.T), GridCost((2, 3))])
def test_histograms(hold, cost):
    assert_array_equal(pairwise_emd(hold(A), cost=cost, chunks=4), pairwise.emd(A, cost=cost))
    options = {"cost": cost, "mass": 2, "per_unit": True}
    assert_array_equal(pairwise_emd(A[:3], hold(A), **options, chunks=2), pairwise.emd(A[:3], A, **options))


@pytest.mark.parametrize("options", [{}, {"per_unit": True}, {"extra_mass_penalty": "max"}])
def test_the_mirror_image_of_totals_that_are_only_close(options):
    uneven, cost = A * (1 + 5e-7 * np.arange(11)[:, None]), COST + COST.T
    found = pairwise_emd(uneven, cost=cost, chunks=4, **options)
    assert_array_equal(found, pairwise.emd(uneven, cost=cost, **options))


def test_totals_beyond_float64():
    heavy, cost = A * 2.1e307, (COST + COST.T) * 1e-10
    assert_allclose(pairwise_emd(heavy, cost=cost, chunks=4), pairwise.emd(heavy, cost=cost), rtol=1e-12)


def test_empty_collections():
    assert pairwise_wasserstein([]).compute().shape == (0, 0)
    assert pairwise_emd(A, lazy(A)[:0], cost=COST, chunks=4).compute().shape == (11, 0)


@pytest.mark.parametrize(("cost", "blocks"), [(COST, 9), (COST + COST.T, 6)])
def test_a_task_gets_only_its_own_items_and_symmetry_spares_blocks(monkeypatch, cost, blocks):
    seen, solve = [], pairwise.emd

    def record(first, second, **options):
        seen.append(len(first) + (0 if second is None else len(second)))
        return solve(first, second, **options)

    monkeypatch.setattr(pairwise, "emd", record)
    matrix = pairwise_emd(A, cost=cost, chunks=4)
    assert not seen
    matrix[9, 1].compute()
    assert seen == [7]
    matrix.compute()
    assert len(seen) == 1 + blocks and max(seen) == 8


def spoilt(array, place, value):
    copy = array.copy()
    copy[place] = value
    return copy


@pytest.mark.parametrize("hold", [list, lazy])
def test_errors_name_items_by_their_place_in_the_whole(hold):
    def fails(matrix, text, kind=ValueError):
        with pytest.raises(kind, match=re.escape(text)):
            matrix.compute()

    for xs in (CLOUDS, CLOUDS[..., 0]):
        bad = hold(spoilt(xs, (9, 2), np.nan))
        fails(pairwise_wasserstein(bad, chunks=4)[0], "xs[9] holds NaN at [2")
        fails(pairwise_wasserstein(xs, bad, chunks=4), "ys[9] holds NaN at [2")
        fails(
            pairwise_wasserstein(xs, None, hold(spoilt(WEIGHTS, 6, 0)), chunks=4)[0], "x_weights[6] sums to 0"
        )
    uneven = hold(spoilt(A, 10, 2))
    fails(pairwise_emd(uneven, cost=COST, chunks=4)[5], "A[4] sums to 9.0 and A[10] to 12.0")
    first, second = np.eye(2)[[0] * 5 + [1]], np.eye(2)[[1] * 9 + [0]]
    stuck = pairwise_emd(hold(first), second, cost=[[0, 0], [np.inf, 0]], chunks=4)
    fails(stuck, "A[5] against B[9]: the forbidden", InfeasibleError)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: pairwise_wasserstein(CLOUDS, p=0), "p is 0"),
        (lambda: pairwise_wasserstein(CLOUDS, workers=0), "workers is 0"),
        (lambda: pairwise_wasserstein(CLOUDS, chunks=0), "chunks is 0"),
        (lambda: pairwise_wasserstein(CLOUDS, chunks=(2, 3)), "expected square blocks"),
        (lambda: pairwise_wasserstein(CLOUDS, None, lazy(WEIGHTS[:9])), "x_weights has 9 items; expected 11"),
        (lambda: pairwise_wasserstein(lazy(A)[lazy(A[:, 0]) > 1]), "compute_chunk_sizes"),
        (lambda: pairwise_emd(A, cost=spoilt(COST, (1, 2), np.nan)), "cost holds NaN at [1, 2]"),
        (lambda: pairwise_emd(A, cost=COST, mass=-1), "mass is -1"),
    ],
)
def test_bad_arguments_are_refused_before_any_computing(call, text):
    with pytest.raises(ValueError, match=re.escape(text)):
        call()


def test_a_matrix_goes_to_zarr_without_being_whole_in_memory(tmp_path):
    samples = np.arange(2400.0)[:, None]
    pairwise_wasserstein(samples[:2]).to_zarr(tmp_path / "imports.zarr")
    matrix, peak = pairwise_wasserstein(lazy(samples), chunks=240), []
    with Callback(start=lambda _: tracemalloc.start(), finish=lambda *_: peak.append(stop_tracing())):
        matrix.to_zarr(tmp_path / "matrix.zarr")
    assert peak[0] < matrix.nbytes / 4
    assert_array_equal(zarr.open_array(tmp_path / "matrix.zarr")[:], abs(samples - samples.T))


def stop_tracing():
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # Without a dashboard the scheduler still serves health checks, by default on every interface.
    loopback["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    folder = tmp_path_factory.mktemp("cluster")
    with (
        dask.config.set({"temporary-directory": str(folder)}),
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cost_travels_once_per_worker(client):
    words = np.random.default_rng(1).normal(size=(1000, 300))
    documents = sparse.eye_array(60, 1000)
    options = {"cost": PointCost(words, words)}
    matrix = pairwise_emd(documents, **options, chunks=5)
    assert sum(len(pickle.dumps(task)) >= words.nbytes for task in matrix.dask.values()) == 1
    found = client.compute(matrix).result(60)
    assert_array_equal(found, pairwise.emd(documents, **options))
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    large = [sum(transfer["total"] >= words.nbytes for transfer in log) for log in logs.values()]
    assert sum(large) <= 1  # one worker has it from the scheduler, and hands it on if the other gets a task


def test_a_worker_stops_mid_run(client, tmp_path):
    clouds = np.random.default_rng(2).normal(size=(120, 30, 2))
    victim, pid = next(iter(client.run(os.getpid).items()))
    gate = tmp_path / "open"

    def hold_back(block, block_id):
        """The last row of blocks waits, so that the run cannot end before the worker does."""
        while block_id[0] == 5 and not gate.exists():
            time.sleep(0.01)
        return block

    matrix = pairwise_wasserstein(clouds, chunks=20)
    future = client.compute(matrix.map_blocks(hold_back, meta=matrix._meta))
    deadline = time.monotonic() + 60
    while not client.has_what()[victim]:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert not future.done()
    os.kill(pid, signal.SIGKILL)
    gate.touch()
    assert_array_equal(future.result(60), pairwise.wasserstein(clouds))
    assert victim not in client.nthreads()
