#include "matching/paths.h"

#include "cost/row_loads.h"

ALWAYS_INLINE void relax(bool single, bool first, Row row, int32_t i, double base, const Frontier *frontier,
                         Vec *nearest, Vec *nearest_free) {
    double *distance = frontier->distance, *via = frontier->via;
    const double *price = frontier->price, *taken = frontier->taken;
    const Vec from = vec_all(i);
    /* The last vector may overlap the one before; relaxing twice does no harm. */
    for (int32_t next = 0; next < row.count; next += LANES) {
        const int32_t j = (int32_t)min_int(next, row.count - LANES);
        const Vec offer = load_values(row.values, single, j) + base + vec_load(price + j);
        const Vec old = first ? vec_all(INFINITY) : vec_load(distance + j), reach = vec_min(offer, old);
        vec_store(via + j, first ? from : vec_select((Mask)(offer < old), from, vec_load(via + j)));
        vec_store(distance + j, reach);
        *nearest = vec_min(reach, *nearest);
        *nearest_free = vec_min(reach + vec_load(taken + j), *nearest_free);
    }
}

int32_t KERNEL(relax_row)(Row row, int32_t i, double base, bool first, const Frontier *frontier) {
    Vec nearest = vec_all(INFINITY), nearest_free = nearest;
    if (first)
        SPECIALISE(relax, row.single, true, row, i, base, frontier, &nearest, &nearest_free);
    else
        SPECIALISE(relax, row.single, false, row, i, base, frontier, &nearest, &nearest_free);
    nearest = vec_spread_min(nearest);
    if (!(nearest[0] < INFINITY)) return -1;
    const Mask must_be_free = (Mask)(vec_spread_min(nearest_free) <= nearest);
    for (int32_t start = 0;; start += 32) {
        const int32_t end = (int32_t)min_int(start + 32, row.count);
        uint64_t hits = 0;
        for (int32_t next = start; next < end; next += LANES) {
            const int32_t j = (int32_t)min_int(next, row.count - LANES);
            const Vec barred = (Vec)((Mask)vec_load(frontier->taken + j) & must_be_free);
            hits |= (uint64_t)mask_bits((Mask)(vec_load(frontier->distance + j) + barred <= nearest))
                    << (j - start + LANES);
        }
        if (hits) return start - LANES + __builtin_ctzll(hits);
    }
}
