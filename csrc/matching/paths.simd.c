#include "matching/paths.h"

#include "cost/row_loads.h"

ALWAYS_INLINE Vec relax_vector(bool single, bool first, Row row, int32_t j, Vec from, double base,
                               Frontier frontier) {
    Vec reach = load_values(row.values, single, j) + vec_load(frontier.price + j);
    if (!first) {
        const Vec offer = reach + base, old = vec_load(frontier.distance + j);
        vec_store(frontier.via + j, vec_select((Mask)(offer < old), from, vec_load(frontier.via + j)));
        reach = vec_min(offer, old);
    }
    vec_store(frontier.distance + j, reach);
    return reach;
}

/* The last vectors may overlap those before; relaxing twice does no harm. */
ALWAYS_INLINE Vec relax(bool single, bool first, Row row, int32_t i, double base, Frontier frontier) {
    Vec nearest = vec_all(INFINITY);
    int32_t j = 0;
    for (; j + 2 * LANES <= row.count; j += 2 * LANES)
        nearest = vec_min(vec_min(relax_vector(single, first, row, j, vec_all(i), base, frontier),
                                  relax_vector(single, first, row, j + LANES, vec_all(i), base, frontier)),
                          nearest);
    for (; j < row.count; j += LANES)
        nearest = vec_min(relax_vector(single, first, row, (int32_t)min_int(j, row.count - LANES), vec_all(i),
                                       base, frontier),
                          nearest);
    return vec_spread_min(nearest);
}

ALWAYS_INLINE uint64_t hits_at(const double *distance, int count, Vec nearest) {
    uint64_t hits = 0;
    for (int k = 0; k < count; k += LANES)
        hits |= (uint64_t)mask_bits((Mask)(vec_load(distance + k) <= nearest)) << k;
    return hits;
}

ALWAYS_INLINE int32_t choose(const Frontier *frontier, int32_t count, Vec nearest) {
    if (!(nearest[0] < INFINITY)) return -1;
    int32_t chosen = -1;
    for (int32_t start = 0; start < count; start += 64) {
        const double *distance = frontier->distance + start;
        const uint64_t hits =
            count - start >= 64 ? hits_at(distance, 64, nearest) : hits_at(distance, count - start, nearest);
        const uint64_t free = hits & ~frontier->taken[start / 64];
        if (free) return start + __builtin_ctzll(free);
        chosen = hits ? start + __builtin_ctzll(hits) : chosen;
    }
    return chosen;
}

int32_t KERNEL(start_search)(Row row, const Frontier *frontier) {
    return choose(frontier, row.count, SPECIALISE(relax, row.single, true, row, 0, 0, *frontier));
}

int32_t KERNEL(relax_row)(Row row, int32_t i, double base, const Frontier *frontier) {
    return choose(frontier, row.count, SPECIALISE(relax, row.single, false, row, i, base, *frontier));
}
