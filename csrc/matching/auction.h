/* Matching by an epsilon-scaling auction (Bertsekas), the bipartite form of push-relabel.
 *
 * A free row takes its cheapest column (a push) and raises that column's price until the second cheapest is
 * better by epsilon (a relabel). Invariant: every matched row is within 2 epsilon of its cheapest column.
 * Prices only rise, so a row remembers a few columns and a bound on the rest, and is read again only when
 * those pass the bound.
 *
 * The auction stops at a small epsilon and seeds the simplex, which finishes exactly. That also lets it walk
 * away from a price war: when its budget of bids is spent, the simplex starts without it. */
#pragma once

#include "matching/frontier.h"
#include "transport/level.h"

enum { MEMORY = WIDEST_BREADTH };

/* What a row remembers. Unused places have an infinite cost. */
typedef struct {
    double cost[MEMORY];
    int32_t col[MEMORY];
    double bound;   /* on cost + price of all other columns */
    int32_t choice; /* the column that it holds, or FREE */
    double paid;
} Bidder;

/* A few sites to spare are left to the simplex; many would keep stale prices. */
static inline bool can_auction(const Level *level) {
    const int64_t rows = level->source.sites[ROWS].count, cols = level->source.sites[COLS].count;
    const bool reads_single_rows = !level->source.sites[COLS].screen;
    return level->matching && reads_single_rows && 16 * (max_int(rows, cols) - min_int(rows, cols)) <= rows;
}

/* For a level whose sites all weigh the same, from the columns' estimates. If `*seeded`, it has seeded the
 * simplex, set its estimates and penalty, and written what the rows remember as the search's offers and
 * floors. */
CHECKED Status seed_by_auction(const Level *level, Simplex *simplex, const Search *search, bool *seeded);

typedef struct {
    double best, second;
    int place;
} Appraisal;

DECLARE_KERNEL(Appraisal, appraise, const Bidder *bidder, const double *price);
