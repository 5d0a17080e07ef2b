/* Sorting by counting: a key's place is its own, less the larger keys before it, plus the smaller ones after
 * it. That needs no branch, and is quick where only near neighbours can be out of order. */
#pragma once

#include "line/sort.h"
#include "runtime/vector.h"

static inline Records records_at(Records records, int64_t offset) {
    return (Records){records.keys + offset, records.cargo ? records.cargo + offset : NULL};
}

static inline void copy_records(Records from, Records to, int64_t n) {
    memcpy(to.keys, from.keys, (size_t)n * sizeof(double));
    if (from.cargo) memcpy(to.cargo, from.cargo, (size_t)n * sizeof(double));
}

/* Sorts keys that are out of order only with those within `reach` places. `from.keys` needs `reach` spare
 * entries in front and `reach + LANES` behind. */
ALWAYS_INLINE void settle(Records from, Records to, int n, int reach) {
    enum { BATCH = 256 };
    for (int k = 1; k <= reach; k++) from.keys[-k] = -INFINITY;
    for (int k = 0; k < reach + LANES; k++) from.keys[n + k] = INFINITY;
    for (int first = 0; first < n; first += BATCH) {
        const int count = (int)min_int(BATCH, n - first);
        const Records source = records_at(from, first), target = records_at(to, first);
        _Alignas(VECTOR_BYTES) int64_t places[BATCH];
        Mask here = mask_iota();
        for (int i = 0; i < count; i += LANES, here += LANES) {
            const double *keys = source.keys + i;
            const Vec key = vec_load(keys);
            Mask place = here;
            for (int k = 1; k <= reach; k++)
                place += (Mask)(vec_load(keys - k) > key) - (Mask)(vec_load(keys + k) < key);
            memcpy(places + i, &place, sizeof place);
        }
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) target.keys[places[i]] = source.keys[i];
        if (!from.cargo) continue;
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) target.cargo[places[i]] = source.cargo[i];
    }
}

enum { MOST_FEW = 64 };

/* At most MOST_FEW records. `to` may be `from`. */
static inline void sort_few(Records from, Records to, int n) {
    double keys[3 * MOST_FEW + LANES], cargo[MOST_FEW];
    const Records padded = {keys + MOST_FEW, from.cargo ? cargo : NULL};
    copy_records(from, padded, n);
    settle(padded, to, n, n - 1);
}
