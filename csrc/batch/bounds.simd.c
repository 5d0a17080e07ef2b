#include "batch/bounds.h"

#include "runtime/vector32.h"

/* Each step costs a few hundredths of a solve. */
enum { MOST_STEPS = 32 };

void KERNEL(find_nearest)(const Table *table, int32_t first, int32_t end) {
    for (int32_t slot = first; slot < end; slot++) {
        Floats least = floats_all(INFINITY);
        for (int32_t i = 0; i < table->count; i += FLOAT_LANES)
            least = floats_min(floats_load(table->costs + slot * table->stride + i), least);
        table->nearest[slot] = floats_spread_min(least)[0];
    }
}

/* The bound that the duals prove. Also finds how much each of the query's bins would have to supply. */
ALWAYS_INLINE double evaluate(const Table *table, const Demand *demands, int32_t count, const float *dual,
                              float *load) {
    const int32_t width = table->count;
    double bound = 0, size = 0;
    for (int32_t i = 0; i < width; i += FLOAT_LANES) floats_store(load + i, floats_all(0));
    for (const Demand *demand = demands; demand < demands + count; demand++) {
        Floats least = floats_all(INFINITY);
        for (int32_t i = 0; i < width; i += FLOAT_LANES)
            least = floats_min(floats_load(demand->line + i) - floats_load(dual + i), least);
        least = floats_spread_min(least);
        for (int32_t i = 0; i < width; i += FLOAT_LANES) {
            const Ints chosen = (Ints)(floats_load(demand->line + i) - floats_load(dual + i) <= least);
            floats_store(load + i,
                         floats_load(load + i) + (Floats)(chosen & (Ints)floats_all(demand->share)));
        }
        const double term = (double)demand->share * least[0];
        bound += term, size += fabs(term);
    }
    double largest = 0;
    for (int32_t i = 0; i < width; i++) {
        bound += (double)table->share[i] * dual[i];
        largest = greater(fabsf(dual[i]), largest);
    }
    return bound - 0x1p-20 * (size + largest) - 0x1p-120;
}

bool KERNEL(ascend_beyond)(const Table *table, const Demand *demands, int32_t count, double target,
                           float *scratch) {
    float *dual = scratch, *load = scratch + table->stride;
    const int32_t width = table->count;
    for (int32_t i = 0; i < width; i += FLOAT_LANES) {
        Floats least = floats_all(1e30f);
        for (int32_t j = 0; j < count; j++) least = floats_min(floats_load(demands[j].line + i), least);
        floats_store(dual + i, least);
    }
    double first_gap = 0;
    for (int step = 0; step < MOST_STEPS; step++) {
        const double bound = evaluate(table, demands, count, dual, load);
        if (bound > target) return true;
        if (step == 0) first_gap = target - bound;
        /* Polyak's step, aimed a little past the target, with each bin's slope relative to its weight. */
        float steepness = 0;
        for (int32_t i = 0; i < width; i++) {
            const float slope = table->share[i] - load[i];
            load[i] = slope / (table->share[i] + 1 / (float)width);
            steepness += slope * load[i];
        }
        const float length = (float)(target - bound + 0.1 * first_gap) / steepness;
        if (!(length < 1e30f)) break;
        for (int32_t i = 0; i < width; i++) dual[i] += length * load[i];
    }
    return false;
}
