"""Results that may be too large to hold."""

import math
import os

import numpy as np

from fastemd._inputs.arrays import FloatArray


def allocate(shape: tuple[int, ...], what: str, advice: str) -> FloatArray:
    """Zeros, or a MemoryError at once: the system may grant more than it has, and kill the process later."""
    size = 8 * math.prod(shape)
    message = f"{what} of shape {shape} needs {size / 1e9:,.1f} GB, more than is available; {advice}"
    if hasattr(os, "sysconf") and size > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise MemoryError(message)
    try:
        return np.zeros(shape)
    except MemoryError:
        raise MemoryError(message) from None
