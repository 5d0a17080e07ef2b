#pragma once

#include <stdint.h>

#include "runtime/isa.h"

/* The sum, good to a few roundings however many values there are. NaN if one is below `least`. */
DECLARE_KERNEL(double, sum_values, const double *values, int64_t count, double least);
