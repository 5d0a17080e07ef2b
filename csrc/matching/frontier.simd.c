#include "matching/frontier.h"

#include "cost/row_loads.h"

/* What a pass over a row does with the distances through it. Most rows of an easy problem need only a look,
 * which stores nothing and so leaves the cache to the prices. */
typedef enum { LOOK, START, RELAX } Mode;

typedef struct {
    Row row;
    Vec from; /* the row's number */
    double base;
    Frontier frontier;
} Pass;

typedef struct {
    Vec least;
    Vec sum; /* NaN if a cost is */
} Reach;

ALWAYS_INLINE Vec reach_vector(bool single, Mode mode, const Pass *pass, int32_t j) {
    const Frontier *frontier = &pass->frontier;
    Vec reach = load_values(pass->row.values, single, j) + vec_load(frontier->price + j);
    if (mode == START) vec_store(frontier->via + j, pass->from);
    if (mode == RELAX) {
        const Vec offer = reach + pass->base, old = vec_load(frontier->distance + j);
        vec_store_if_less(frontier->via + j, pass->from, offer, old);
        reach = vec_min(offer, old);
    }
    if (mode != LOOK) vec_store(frontier->distance + j, reach);
    return reach;
}

/* The last vector may overlap the one before; reaching a column twice does no harm. */
ALWAYS_INLINE Reach reach_columns(bool single, Mode mode, const Pass *pass, int32_t start, int32_t count) {
    Reach run = {vec_all(INFINITY), vec_all(0)};
    int32_t at = 0;
    for (; at + 2 * LANES <= count; at += 2 * LANES) {
        if (mode == LOOK) fetch_ahead(pass->row.values, single, start + at, 2 * LANES, STREAM_LEAD);
        const Vec one = reach_vector(single, mode, pass, start + at),
                  other = reach_vector(single, mode, pass, start + at + LANES);
        run = (Reach){vec_min(vec_min(one, other), run.least), run.sum + (one + other)};
    }
    for (; at < count; at += LANES) {
        const Vec one =
            reach_vector(single, mode, pass, (int32_t)min_int(start + at, pass->row.count - LANES));
        run = (Reach){vec_min(one, run.least), run.sum + one};
    }
    return run;
}

ALWAYS_INLINE Reach reach_run(bool single, Mode mode, const Pass *pass, int32_t run) {
    const int32_t rest = pass->row.count - run * RUN;
    return rest >= RUN ? reach_columns(single, mode, pass, run * RUN, RUN)
                       : reach_columns(single, mode, pass, run * RUN, rest);
}

ALWAYS_INLINE uint64_t hits_at(const double *distance, int count, Vec nearest) {
    uint64_t hits = 0;
    for (int k = 0; k < count; k += LANES)
        hits |= (uint64_t)mask_bits((Mask)(vec_load(distance + k) <= nearest)) << k;
    return hits;
}

/* A bit for each of up to 64 runs that may hold a nearest column. */
ALWAYS_INLINE uint64_t near_runs(const double *least, int runs, Vec nearest) {
    if (runs <= 2) return (1u << runs) - 1;
    uint64_t near = 0;
    while (runs-- > 0) near = 2 * near + (mask_bits((Mask)(vec_load(least + runs * LANES) <= nearest)) != 0);
    return near;
}

ALWAYS_INLINE int32_t find_nearest(bool single, Mode mode, Pass pass) {
    const Frontier *frontier = &pass.frontier;
    const int32_t runs = (pass.row.count + RUN - 1) / RUN;
    Reach all = {vec_all(INFINITY), vec_all(0)};
    for (int32_t run = 0; run < runs; run++) {
        const Reach reach = reach_run(single, mode, &pass, run);
        vec_store(frontier->least + run * LANES, reach.least);
        all = (Reach){vec_min(reach.least, all.least), reach.sum + all.sum};
    }
    const Vec nearest = vec_spread_min(all.least);
    if (!(fabs(nearest[0]) < INFINITY) || (mode != RELAX && mask_bits((Mask)(all.sum != all.sum))))
        return FREE;

    int32_t chosen = FREE;
    for (int32_t first = 0; first < runs; first += 64) {
        uint64_t near = near_runs(frontier->least + first * LANES, (int)min_int(64, runs - first), nearest);
        for (; near; near &= near - 1) {
            const int32_t run = first + __builtin_ctzll(near), rest = pass.row.count - run * RUN;
            if (mode == LOOK) reach_run(single, START, &pass, run);
            const double *distance = frontier->distance + run * RUN;
            const uint64_t hits =
                rest >= RUN ? hits_at(distance, RUN, nearest) : hits_at(distance, rest, nearest);
            const uint64_t free = hits & ~frontier->taken[run];
            if (free) return run * RUN + __builtin_ctzll(free);
            chosen = hits ? run * RUN + __builtin_ctzll(hits) : chosen;
        }
    }
    /* A search will follow. */
    for (int32_t run = 0; mode == LOOK && run < runs; run++) reach_run(single, START, &pass, run);
    return chosen;
}

int32_t KERNEL(start_search)(Row row, int32_t i, const Frontier *frontier) {
    const Pass pass = {row, vec_all(i), 0, *frontier};
    return row.count > 2 * RUN ? SPECIALISE(find_nearest, row.single, LOOK, pass)
                               : SPECIALISE(find_nearest, row.single, START, pass);
}

int32_t KERNEL(relax_row)(Row row, int32_t i, double base, const Frontier *frontier) {
    return SPECIALISE(find_nearest, row.single, RELAX, (Pass){row, vec_all(i), base, *frontier});
}
