import os
import sys

# Before NumPy loads, and inherited by every peer's process.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from bench.cli import main

sys.exit(main())
