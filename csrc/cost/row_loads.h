/* For kernels that read rows of doubles or floats. */
#pragma once

#include "runtime/vector.h"

/* Calls an inline function with its first argument as a constant. */
#define SPECIALISE(function, flag, ...) ((flag) ? function(true, __VA_ARGS__) : function(false, __VA_ARGS__))

ALWAYS_INLINE Vec load_values(const void *values, bool single, int64_t at) {
    return single ? vec_load_floats((const float *)values + at) : vec_load((const double *)values + at);
}
