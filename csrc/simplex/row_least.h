/* For the kernels over an ArcMatrix. */
#pragma once

#include "runtime/vector.h"

/* The least of costs + price. */
ALWAYS_INLINE double row_least(const double *costs, const double *price, int64_t stride) {
    Vec least[WIDEST_LANES / LANES];
    for (int v = 0; v < WIDEST_LANES / LANES; v++)
        least[v] = vec_load(costs + v * LANES) + vec_load(price + v * LANES);
    for (int64_t j = WIDEST_LANES; j < stride; j += WIDEST_LANES)
        for (int v = 0; v < WIDEST_LANES / LANES; v++)
            least[v] = vec_min(vec_load(costs + j + v * LANES) + vec_load(price + j + v * LANES), least[v]);
    for (int v = 1; v < WIDEST_LANES / LANES; v++) least[0] = vec_min(least[v], least[0]);
    return vec_spread_min(least[0])[0];
}
