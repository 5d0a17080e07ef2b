"""Times one contender: here, in a fork that a timer can kill, or in a fresh interpreter."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench.families import Array

ROOT = Path(__file__).parent.parent
MOST_ROUNDS = 200

Problems = list[tuple[Any, ...]]


class Job(NamedTuple):
    """`run` solves every problem once and is timed; `read` turns its results into costs and is not."""

    run: Callable[[], Any]
    read: Callable[[Any], Any] = list


Contender = Callable[[Problems], Job]
Repeat = Callable[[Callable[[], Any], int], float]  # the best time of so many runs


class Timing(NamedTuple):
    seconds: float
    answer: Array
    peak_bytes: int | None = None


def repeat_with_timeit(run: Callable[[], Any], rounds: int) -> float:
    return min(timeit.repeat(run, number=1, repeat=rounds))


def time_job(job: Job, budget: float, limit: float = 0, repeat: Repeat = repeat_with_timeit) -> Timing:
    """The best of the runs that fit in `budget` seconds. A first run past `limit` ends the process."""
    signal.setitimer(signal.ITIMER_REAL, limit)
    start = time.perf_counter()
    results = job.run()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    answer = np.concatenate([np.ravel(value) for value in job.read(results)], dtype=float)
    if rounds := min(int(budget / seconds), MOST_ROUNDS):
        seconds = min(seconds, repeat(job.run, rounds))
    return Timing(seconds, answer)


def time_in_fork(contender: Contender, problems: Problems, budget: float, limit: float) -> Timing:
    with tempfile.TemporaryFile(buffering=0) as reply:
        child = get_context("fork").Process(
            target=lambda: pickle.dump(time_job(contender(problems), budget, limit), reply)
        )
        child.start()
        child.join()
        check_exit(child.exitcode, limit)
        reply.seek(0)
        return Timing(*pickle.load(reply))


def time_in_interpreter(
    python: str, contender: Contender, problems: Problems, budget: float, limit: float
) -> Timing:
    # NumPy 1 cannot read NumPy 2's arrays from protocol 5.
    request = pickle.dumps((contender, problems, budget, limit), protocol=4)
    child = subprocess.run([python, "-m", "bench.timing"], input=request, stdout=subprocess.PIPE, cwd=ROOT)
    check_exit(child.returncode, limit)
    return Timing(*pickle.loads(child.stdout))


def check_exit(code: int | None, limit: float) -> None:
    if code == -signal.SIGALRM:
        raise TimeoutError(f"not finished in {limit:.3g} s")
    if code:
        raise ChildProcessError(f"ended with status {code}")


def read_peak_bytes() -> int:
    # Not ru_maxrss, which starts from the parent's.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def serve_request() -> None:
    contender, problems, budget, limit = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)  # Keep whatever a peer prints out of the reply.
        seconds, answer, _ = time_job(contender(problems), budget, limit)
        pickle.dump((seconds, answer, read_peak_bytes()), reply, protocol=4)


if __name__ == "__main__":
    serve_request()
