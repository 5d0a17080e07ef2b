#include "line/tally.h"

#include "runtime/vector.h"

enum {
    SHORTEST = TUNED(256, 64),
    GLIMPSE = 64,
    SLOTS_PER_VALUE = 4,
    FEWEST_SLOT_BITS = 8,
    MOST_SLOT_BITS = 13
};
enum { BATCH = 256, LONGEST_PROBE = 24 };
static const uint64_t VACANT = UINT64_MAX; /* a NaN */

typedef struct {
    uint64_t *keys;
    Sum *sums;       /* with weights */
    int64_t *counts; /* without */
    uint32_t *used;
    int bits, distinct, capacity;
} Table;

/* Round numbers differ in their top bits only, so those are folded down before the multiplication. */
static uint32_t hash(uint64_t bits) { return (uint32_t)(bits ^ bits >> 32 ^ bits >> 48) * 0x9E3779B1u; }

static bool glimpse_shows_repeats(const double *x, int64_t n) {
    uint64_t seen[256] = {0};
    int repeats = 0;
    for (int k = 0; k < GLIMPSE; k++) {
        const uint64_t key = ~double_bits(x[k * (n / GLIMPSE)]), slot = hash(key) >> 24;
        repeats += seen[slot] == key;
        seen[slot] = key;
    }
    return repeats > 0;
}

/* The key's slot, found or claimed from `slot` on; -1 if the table is full, or the hash does not
 * suit the values. Kept out of line, so that the loop around it unrolls. */
__attribute__((noinline)) static int64_t probe(Table *table, uint64_t key, int64_t slot) {
    for (int tries = 0; table->keys[slot] != VACANT; slot = (slot + 1) & ((1 << table->bits) - 1)) {
        if (table->keys[slot] == key) return slot;
        if (++tries == LONGEST_PROBE) return -1;
    }
    if (table->distinct == table->capacity) return -1;
    table->keys[slot] = key;
    table->sums[slot] = (Sum){0};
    table->counts[slot] = 0;
    return table->used[table->distinct++] = (uint32_t)slot;
}

/* False if a value found no slot. */
ALWAYS_INLINE bool add_batch(Table *table, const double *x, const double *weights, int count) {
    const Table fixed = *table;
    uint32_t homes[BATCH];
    for (int i = 0; i < count; i++) homes[i] = hash(double_bits(x[i])) >> (32 - fixed.bits);
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
        const uint64_t key = double_bits(x[i]);
        int64_t slot = homes[i];
        if (__builtin_expect(fixed.keys[slot] != key, 0) && (slot = probe(table, key, slot)) < 0)
            return false;
        if (weights)
            fixed.sums[slot] = sum_add(fixed.sums[slot], weights[i]);
        else
            fixed.counts[slot]++;
    }
    return true;
}

Status KERNEL(tally_sample)(Worker *worker, Sample *sample) {
    const int64_t n = sample->count;
    const double *x = sample->values, *weights = sample->weights;
    if (n < SHORTEST || !glimpse_shows_repeats(x, n)) return STATUS_OK;
    int bits = FEWEST_SLOT_BITS;
    while (bits < MOST_SLOT_BITS && 4 << bits < n) bits++;
    const int slots = 1 << bits, capacity = (int)min_int(slots, n) / SLOTS_PER_VALUE;
    Arena *arena = &worker->arena;
    double *values = ARENA_ARRAY(arena, double, capacity), *totals = ARENA_ARRAY(arena, double, capacity);
    Table table = {
        .keys = ARENA_ARRAY(arena, uint64_t, slots),
        .sums = ARENA_ARRAY(arena, Sum, slots),
        .counts = ARENA_ARRAY(arena, int64_t, slots),
        .used = ARENA_ARRAY(arena, uint32_t, capacity),
        .bits = bits,
        .capacity = capacity,
    };
    TRY(worker_memory(worker));
    memset(table.keys, 0xff, (size_t)slots * sizeof *table.keys);
    for (int64_t first = 0; first < n; first += BATCH) {
        const int count = (int)min_int(BATCH, n - first);
        TRY(worker_spend(worker, count));
        const bool fits = weights ? add_batch(&table, x + first, weights + first, count)
                                  : add_batch(&table, x + first, NULL, count);
        if (!fits) return STATUS_OK;
    }
    if (table.distinct == 0) return STATUS_BAD_VALUE; /* another thread has filled the sample with VACANT */
    for (int k = 0; k < table.distinct; k++) {
        const uint32_t slot = table.used[k];
        memcpy(values + k, table.keys + slot, sizeof *values);
        totals[k] = sum_value(table.sums[slot]) + (double)table.counts[slot];
    }
    *sample = (Sample){.values = values, .weights = totals, .count = table.distinct};
    return KERNEL(survey_values)(worker, values, table.distinct, &sample->survey);
}
