# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Glue between the Python layer and the C core, one included file per subject."""

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t

cnp.import_array()

include "_glue/runtime.pxi"
include "_glue/arrays.pxi"
include "_glue/line.pxi"
include "_glue/cost.pxi"
include "_glue/prepared.pxi"
include "_glue/transport.pxi"
include "_glue/items.pxi"
include "_glue/batch.pxi"
include "_glue/compat.pxi"
