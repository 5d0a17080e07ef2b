/* Sums carry their rounding errors, so a level is as good as rounded once, in whatever order ties came. */
#include "line/levels.h"

#include "runtime/vector.h"

static Status total_weight(Worker *worker, const double *weights, int64_t n, double *total) {
    VecSum sums = {0};
    for (int64_t i = 0; i < n; i += LANES) {
        if (i % STRETCH == STRETCH - LANES) TRY(worker_spend(worker, STRETCH));
        sums = vec_sum_add(sums, vec_load_some(weights + i, n - i, (Vec){0}));
    }
    *total = sum_value(vec_sum_fold(sums));
    return STATUS_OK;
}

ALWAYS_INLINE Vec running_sums(Vec terms, Vec start) {
    for (int places = 1; places < LANES; places *= 2) terms += vec_slide((Vec){0}, terms, places);
    return start + terms;
}

/* The running sums of the weights on from `sum`, which every lane holds. They are first formed roughly; what
 * each then lacks of the one before plus its weight is known exactly, and those errors are summed in turn. */
ALWAYS_INLINE Vec accumulate(VecSum *sum, Vec weights) {
    const Vec high = running_sums(weights, sum->high);
    const VecSum step = vec_sum_add((VecSum){vec_slide(sum->high, high, 1), {0}}, weights);
    const Vec low = running_sums((step.high - high) + step.low, sum->low);
    *sum = (VecSum){vec_spread_last(high), vec_spread_last(low)};
    return high + low;
}

Status KERNEL(accumulate_levels)(Worker *worker, const double *weights, double *levels,
                                 Quantiles *quantiles) {
    const int64_t n = quantiles->count;
    TRY(total_weight(worker, weights, n, &quantiles->total));
    const double half = quantiles->total / 2;
    int64_t fold = 0;
    levels[0] = 0;
    VecSum below = {0}, above = {0};
    for (; fold + LANES < n; fold += LANES) {
        if (fold % STRETCH == STRETCH - LANES) TRY(worker_spend(worker, STRETCH));
        VecSum further = below;
        const Vec sums = accumulate(&further, vec_load(weights + fold));
        if (mask_bits((Mask)(sums > half))) break;
        vec_store(levels + fold + 1, sums);
        below = further;
    }
    for (Sum sum = {below.high[0], below.low[0]}; fold + 1 < n; fold++) {
        sum = sum_add(sum, weights[fold]);
        if (sum_value(sum) > half) break;
        levels[fold + 1] = sum_value(sum);
    }
    int64_t last = n;
    for (Vec previous = {0}; last - LANES >= fold; last -= LANES) {
        if ((n - last) % STRETCH == STRETCH - LANES) TRY(worker_spend(worker, STRETCH));
        const Vec sums = accumulate(&above, vec_reverse(vec_load(weights + last - LANES)));
        vec_store(levels + last - LANES + 1, -vec_reverse(vec_slide(previous, sums, 1)));
        previous = sums;
    }
    for (Sum sum = {above.high[0], above.low[0]}; last > fold; last--) {
        const double weight = weights[last - 1];
        levels[last] = -sum_value(sum);
        sum = sum_add(sum, weight);
    }
    quantiles->levels = levels;
    quantiles->fold = fold;
    return STATUS_OK;
}

Status KERNEL(require_levels)(Worker *worker, Quantiles *quantiles) {
    if (quantiles->levels) return STATUS_OK;
    const int64_t n = quantiles->count;
    double *levels = ARENA_ARRAY(&worker->arena, double, n + 1);
    TRY(worker_memory(worker));
    for (int64_t first = 0; first <= n; first += STRETCH) {
        const int count = (int)min_int(STRETCH, n + 1 - first);
        const int rising = (int)max_int(0, min_int(count, quantiles->fold + 1 - first));
        TRY(worker_spend(worker, count));
        for (int k = 0; k < rising; k++) levels[first + k] = (double)first + k;
        for (int k = rising; k < count; k++) levels[first + k] = -((double)(n - first) - k);
    }
    quantiles->levels = levels;
    return STATUS_OK;
}
