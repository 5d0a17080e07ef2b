#include "runtime/total.h"

#include "runtime/vector.h"

double KERNEL(sum_values)(const double *values, int64_t count, double least) {
    VecSum sums = {0};
    Vec low = vec_all(0);
    for (int64_t at = 0; at < count; at += LANES) {
        const Vec value = vec_load_some(values + at, count - at, vec_all(0));
        sums = vec_sum_add(sums, value);
        low = vec_min(value, low);
    }
    const double high = vec_sum(sums.high);
    return vec_least(low) < least ? NAN : isfinite(high) ? vec_sum(sums.high + sums.low) : high;
}
