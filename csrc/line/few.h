/* A stable sort of a few records, without a branch: a key's place is the number of keys that go before it. */
#pragma once

#include "line/sort.h"
#include "runtime/vector.h"

enum { MOST_FEW = 64 };

/* `to` may be `from`. */
static inline void sort_few(Records from, Records to, int n) {
    _Alignas(VECTOR_BYTES) double keys[MOST_FEW], cargo[MOST_FEW];
    _Alignas(VECTOR_BYTES) int64_t places[MOST_FEW];
    for (int i = 0; i < n; i += LANES) {
        vec_store(keys + i, vec_load_some(from.keys + i, n - i, vec_all(INFINITY)));
        if (from.cargo) vec_store(cargo + i, vec_load_some(from.cargo + i, n - i, (Vec){0}));
    }
    for (int i = 0; i < n; i += LANES) {
        const Vec key = vec_load(keys + i);
        Mask place = {0};
        for (int j = 0; j < i; j++) place -= (Mask)(keys[j] <= key);
        for (int j = i; j < n; j++) place -= (Mask)(keys[j] < key);
#pragma GCC unroll 8
        for (int k = 1; k < LANES; k++) place -= (Mask)(vec_slide(vec_all(NAN), key, k) == key);
        memcpy(places + i, &place, sizeof place);
    }
    for (int i = 0; i < n; i++) to.keys[places[i]] = keys[i];
    for (int i = 0; i < n && from.cargo; i++) to.cargo[places[i]] = cargo[i];
}
