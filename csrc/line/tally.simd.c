#include "line/tally.h"

#include "runtime/vector.h"

enum {
    SHORTEST = TUNED(256, 64),
    GLIMPSE = 64,
    SLOTS_PER_VALUE = 4,
    FEWEST_SLOT_BITS = 8,
    MOST_SLOT_BITS = 13
};
enum { LEAST_SIGHTINGS = 5 }; /* of an atom, in a glimpse */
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

typedef struct {
    int repeats; /* among the values that are no atoms */
    int atom_count;
    double atoms[MOST_ATOMS];
} Glimpse;

static Glimpse take_glimpse(const double *x, int64_t n) {
    uint64_t seen[256] = {0};
    uint8_t sightings[256] = {0};
    Glimpse glimpse = {0};
    for (int k = 0; k < GLIMPSE; k++) {
        const double value = x[k * (n / GLIMPSE)] + 0.0; /* so that -0 is 0 */
        const uint64_t key = ~double_bits(value), slot = hash(key) >> 24;
        if (seen[slot] != key) {
            if (!sightings[slot]) seen[slot] = key;
            continue;
        }
        sightings[slot] += sightings[slot] ? 1 : 2;
        glimpse.repeats += sightings[slot] <= LEAST_SIGHTINGS;
        if (sightings[slot] != LEAST_SIGHTINGS || glimpse.atom_count == MOST_ATOMS) continue;
        glimpse.atoms[glimpse.atom_count++] = value;
        glimpse.repeats -= LEAST_SIGHTINGS - 1;
    }
    return glimpse;
}

/* Copies the values that are no atoms, and counts the others. Returns the end of the copies. */
ALWAYS_INLINE double *sift_batch(const double *x, int count, Atom *atoms, int atom_count, double *rest) {
    Mask copies[MOST_ATOMS] = {{0}};
    Vec sought[MOST_ATOMS];
    for (int a = 0; a < atom_count; a++) sought[a] = vec_all(atoms[a].value);
    for (int i = 0; i < count; i += LANES) {
        const Vec values = vec_load(x + i);
        Mask found = {0};
        for (int a = 0; a < atom_count; a++) {
            copies[a] -= (Mask)(values == sought[a]);
            found = mask_or(found, (Mask)(values == sought[a]));
        }
        rest += vec_store_packed(rest, values, mask_bits(found) ^ ((1u << LANES) - 1));
    }
    for (int a = 0; a < atom_count; a++)
        for (int lane = 0; lane < LANES; lane++) atoms[a].copies += copies[a][lane];
    return rest;
}

/* The shorter sample starts with one copy of each atom. Its survey still holds. */
static Status set_atoms_aside(Worker *worker, Sample *sample, const Glimpse *glimpse) {
    const int64_t n = sample->count, whole = n - n % LANES;
    const double *x = sample->values;
    const int count = sample->atom_count = glimpse->atom_count;
    double *rest = ARENA_ARRAY(&worker->arena, double, n + MOST_ATOMS), *end = rest;
    TRY(worker_memory(worker));
    Atom *atoms = sample->atoms;
    for (int a = 0; a < count; a++) atoms[a] = (Atom){ *end++ = glimpse->atoms[a], -1};
    for (int64_t first = 0; first < whole; first += STRETCH) {
        const int size = (int)min_int(STRETCH, whole - first);
        TRY(worker_spend(worker, size));
        end = count == 1   ? sift_batch(x + first, size, atoms, 1, end)
              : count == 2 ? sift_batch(x + first, size, atoms, 2, end)
                           : sift_batch(x + first, size, atoms, count, end);
    }
    for (int64_t i = whole; i < n; i++) *end++ = x[i];
    sample->values = rest;
    sample->count = end - rest;
    for (int a = 0; a < count; a++)
        if (atoms[a].copies < 0) return STATUS_BAD_VALUE; /* another thread has changed the values */
    return STATUS_OK;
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

static Status tally_distinct(Worker *worker, Sample *sample) {
    const int64_t n = sample->count;
    const double *x = sample->values, *weights = sample->weights;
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
    for (int a = 0; a < sample->atom_count; a++) totals[a] += (double)sample->atoms[a].copies;
    *sample = (Sample){.values = values, .weights = totals, .count = table.distinct};
    return KERNEL(survey_values)(worker, values, table.distinct, &sample->survey);
}

Status KERNEL(tally_sample)(Worker *worker, Sample *sample, int64_t to_come) {
    const int64_t n = sample->count;
    if (n < SHORTEST) return STATUS_OK;
    Glimpse glimpse = take_glimpse(sample->values, n);
    if (glimpse.atom_count && !glimpse.repeats && !sample->weights && !sample->survey.ascending) {
        arena_reserve(&worker->arena, (size_t)(16 * (n + to_come) + 32 * min_int(n + to_come, 1 << 16)));
        TRY(set_atoms_aside(worker, sample, &glimpse));
        glimpse = sample->count < SHORTEST ? (Glimpse){0} : take_glimpse(sample->values, sample->count);
    }
    return glimpse.repeats || glimpse.atom_count ? tally_distinct(worker, sample) : STATUS_OK;
}
