#include "line/tally.h"

#include "line/bits.h"

enum { SHORTEST = 256, GLIMPSE = 64, SLOTS_PER_VALUE = 4, FEWEST_SLOT_BITS = 8, MOST_SLOT_BITS = 13 };
static const uint64_t VACANT = UINT64_MAX; /* a NaN */

/* Round numbers differ in their top bits only, so those are folded down before the multiplication. */
static uint64_t hash(uint64_t bits) { return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15u; }

static bool glimpse_shows_repeats(const double *x, int64_t n) {
    uint64_t seen[256] = {0};
    int repeats = 0;
    for (int k = 0; k < GLIMPSE; k++) {
        const uint64_t mixed = hash(~bits_of(x[k * (n / GLIMPSE)]));
        repeats += seen[mixed >> 56] == mixed;
        seen[mixed >> 56] = mixed;
    }
    return repeats > 0;
}

Status tally_sample(Worker *worker, Sample *sample) {
    const int64_t n = sample->count;
    const double *x = sample->values, *weights = sample->weights;
    if (n < SHORTEST || !glimpse_shows_repeats(x, n)) return STATUS_OK;
    int bits = FEWEST_SLOT_BITS;
    while (bits < MOST_SLOT_BITS && 4 << bits < n) bits++;
    const int slots = 1 << bits, capacity = slots / SLOTS_PER_VALUE;
    double *values = ARENA_ARRAY(&worker->arena, double, capacity);
    double *totals = ARENA_ARRAY(&worker->arena, double, capacity);
    uint64_t *used = ARENA_ARRAY(&worker->arena, uint64_t, capacity);
    uint64_t *keys = ARENA_ARRAY(&worker->arena, uint64_t, slots);
    Sum *sums = ARENA_ARRAY(&worker->arena, Sum, slots);
    int64_t *counts = ARENA_ARRAY(&worker->arena, int64_t, slots);
    TRY(worker_memory(worker));
    memset(keys, 0xff, (size_t)slots * sizeof *keys);
    int distinct = 0;
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, end - first));
        for (int64_t i = first; i < end; i++) {
            const uint64_t key = bits_of(x[i]);
            uint64_t slot = hash(key) >> (64 - bits);
            while (__builtin_expect(keys[slot] != key, 0)) {
                if (keys[slot] != VACANT) {
                    slot = (slot + 1) & (uint64_t)(slots - 1);
                    continue;
                }
                if (distinct == capacity) return STATUS_OK;
                keys[slot] = key;
                sums[slot] = (Sum){0};
                counts[slot] = 0;
                used[distinct++] = slot;
            }
            if (weights)
                sums[slot] = sum_add(sums[slot], weights[i]);
            else
                counts[slot]++;
        }
    }
    for (int k = 0; k < distinct; k++) {
        memcpy(values + k, keys + used[k], sizeof *values);
        totals[k] = weights ? sum_value(sums[used[k]]) : (double)counts[used[k]];
    }
    if (distinct == 0) return STATUS_BAD_VALUE; /* another thread has filled the sample with VACANT */
    *sample = (Sample){.values = values, .weights = totals, .count = distinct};
    return DISPATCH(survey_values)(worker, values, distinct, &sample->survey);
}
