"""How many threads a call may use."""

import os
import sys
from numbers import Integral


def check_workers(workers: object) -> int:
    if not isinstance(workers, Integral):
        raise TypeError(f"workers is {workers!r}; expected a positive integer or None")
    if workers < 1:
        raise ValueError(f"workers is {workers}; expected a positive integer, or None for every core")
    return min(int(workers), 1024)


def count_cores() -> int:
    """The cores that this process may use, capped by the first figure of OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(cap) or cores) if cap.isdecimal() else cores
