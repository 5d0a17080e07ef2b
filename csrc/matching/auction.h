/* Matching by an epsilon-scaling auction (Bertsekas), the bipartite form of push-relabel.
 *
 * A free row takes its cheapest column (a push) and raises that column's price until the second cheapest is
 * better by epsilon (a relabel). Invariant: every matched row is within epsilon of its cheapest column.
 *
 * The auction runs on candidate arcs and stops at a small epsilon, so its matching is only nearly optimal. It
 * seeds the simplex, which finishes exactly. That lets it walk away from a price war: a row stops bidding
 * once its price has risen too far, and the whole auction has a budget of bids. */
#pragma once

#include "simplex/pricing.h"

/* For rows and columns of equal weight: the first `rows` and `cols` of them. `spread` is the typical range of
 * a row's reduced costs. Improves the estimates, seeds the matching, and sets the penalty. */
CHECKED Status seed_by_auction(Simplex *simplex, const ArcList *list, int32_t rows, int32_t cols,
                               double spread);
