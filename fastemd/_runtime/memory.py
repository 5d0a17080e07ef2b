"""Results that may be too large to hold."""

import math
import os

import numpy as np

from fastemd._inputs.arrays import FloatArray

_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else math.inf


def allocate(shape: tuple[int, ...], what: str, advice: str) -> FloatArray:
    """Zeros, or a MemoryError at once: the system may grant more than it has, and kill the process later."""
    size = 8 * math.prod(shape)
    try:
        if size <= _MEMORY:
            return np.zeros(shape)
    except MemoryError:
        pass
    raise MemoryError(f"{what} of shape {shape} needs {size / 1e9:,.1f} GB, more than is available; {advice}")
