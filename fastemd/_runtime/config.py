"""Chooses the instruction set, once, at import."""

import os

import numpy as np

from fastemd import _core
from fastemd._runtime.threads import count_cores

__version__ = "0.1.0"

ISAS = ("baseline", "avx2", "avx512")  # in the order of Isa in csrc/runtime/isa.h
SUPPORTED_ISAS = tuple(name for code, name in enumerate(ISAS) if _core.supports_isa(code))
ISA = os.environ.get("FASTEMD_ISA") or SUPPORTED_ISAS[-1]
if ISA not in SUPPORTED_ISAS:
    raise ImportError(f"FASTEMD_ISA is {ISA!r}; this processor supports {', '.join(SUPPORTED_ISAS)}")
_core.select_isa(ISAS.index(ISA))


def show_config() -> None:
    """Print the versions, the instruction set in use and the default number of threads.

    The widest instruction set that the processor supports is chosen at import. The environment variable
    `FASTEMD_ISA` (`baseline`, `avx2` or `avx512`) overrides that choice.
    """
    print(f"fastemd {__version__}, NumPy {np.__version__}")
    print(f"instruction set: {ISA} (supported: {', '.join(SUPPORTED_ISAS)})")
    print(f"default workers: {count_cores()}")
