/* Sums carry their rounding errors, so a level is as good as rounded once, in whatever order ties came. */
#include "line/levels.h"

#include "runtime/vector.h"

typedef double Ends __attribute__((vector_size(2 * sizeof(double)))); /* from below, and from above */

/* sum_add, for any type of vector. */
#define CARRY_ADD(high, low, term)                                                                           \
    do {                                                                                                     \
        const __typeof__(high) after = high + term, taken = after - high;                                    \
        low += (high - (after - taken)) + (term - taken);                                                    \
        high = after;                                                                                        \
    } while (0)

static Status total_weight(Worker *worker, const double *weights, int64_t n, double *total) {
    Vec high = {0}, low = {0};
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        if (i % STRETCH == STRETCH - LANES) TRY(worker_spend(worker, STRETCH));
        const Vec term = vec_load(weights + i);
        CARRY_ADD(high, low, term);
    }
    Sum sum = {0};
    for (int lane = 0; lane < LANES; lane++) sum = sum_merge(sum, (Sum){high[lane], low[lane]});
    for (; i < n; i++) sum = sum_add(sum, weights[i]);
    *total = sum_value(sum);
    return STATUS_OK;
}

/* Works inwards from both ends at once until either nears the median, then finishes each by itself. */
Status KERNEL(accumulate_levels)(Worker *worker, double *weights, Quantiles *quantiles) {
    double *levels = weights - 1;
    TRY(total_weight(worker, weights, quantiles->count, &quantiles->total));
    const double half = quantiles->total / 2, nearly_half = 0.999 * half;
    int64_t first = 1, last = quantiles->count;
    Ends high = {0}, low = {0}, sums = {0};
    for (levels[0] = 0; first < last; first++, last--) {
        if (first % STRETCH == 0) TRY(worker_spend(worker, 2 * STRETCH));
        const Ends term = {levels[first], levels[last]}, rough = high + term;
        if (greater(rough[0], rough[1]) > nearly_half) break;
        levels[last] = -sums[1];
        CARRY_ADD(high, low, term);
        sums = high + low;
        levels[first] = sums[0];
    }
    for (Sum below = {high[0], low[0]}; first < last; first++) {
        if (first % STRETCH == 0) TRY(worker_spend(worker, 2 * STRETCH));
        below = sum_add(below, levels[first]);
        if (sum_value(below) > half) break;
        levels[first] = sum_value(below);
    }
    for (Sum above = {high[1], low[1]}; last >= first; last--) {
        if (last % STRETCH == 0) TRY(worker_spend(worker, 2 * STRETCH));
        const double weight = levels[last];
        levels[last] = -sum_value(above);
        above = sum_add(above, weight);
    }
    quantiles->levels = levels;
    return STATUS_OK;
}

Status KERNEL(require_levels)(Worker *worker, Quantiles *quantiles) {
    if (quantiles->levels) return STATUS_OK;
    const int64_t n = quantiles->count;
    double *levels = ARENA_ARRAY(&worker->arena, double, n + 1);
    TRY(worker_memory(worker));
    for (int64_t first = 0; first <= n; first += STRETCH) {
        const int count = (int)min_int(STRETCH, n + 1 - first);
        const int rising = (int)max_int(0, min_int(count, n / 2 + 1 - first));
        TRY(worker_spend(worker, count));
        for (int k = 0; k < rising; k++) levels[first + k] = (double)first + k;
        for (int k = rising; k < count; k++) levels[first + k] = -((double)(n - first) - k);
    }
    quantiles->levels = levels;
    return STATUS_OK;
}
