/* For kernels that read rows of doubles or floats. */
#pragma once

#include "runtime/vector.h"

/* Calls an inline function with its first argument as a constant. */
#define SPECIALISE(function, flag, ...) ((flag) ? function(true, __VA_ARGS__) : function(false, __VA_ARGS__))

ALWAYS_INLINE Vec load_values(const void *values, bool single, int64_t at) {
    return single ? vec_load_floats((const float *)values + at) : vec_load((const double *)values + at);
}

/* Bytes between a read and its prefetch in a matrix that is read in order. The processor's own prefetching
 * stalls whenever a kernel stops to digest a row. */
enum { STREAM_LEAD = 8192 };

/* Prefetches what lies `bytes` beyond `count` values, be that past the end of the matrix. */
ALWAYS_INLINE void fetch_ahead(const void *values, bool single, int64_t at, int count, int64_t bytes) {
    const int size = single ? sizeof(float) : sizeof(double);
    for (int offset = 0; offset < count * size; offset += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)values + (uintptr_t)(at * size + offset + bytes)));
}
