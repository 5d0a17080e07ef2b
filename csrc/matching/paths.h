/* Matching by shortest augmenting paths (Tomizawa; Jonker and Volgenant).
 *
 * Rows join one at a time. Invariant: every reduced cost of a row that has joined is at least 0, and its own
 * is 0. Only taken columns' prices rise, so from equal prices any spare columns keep the least of all.
 *
 * Dense costs need not have been checked: a NaN or -inf blocks the search, as forbidden pairs do. */
#pragma once

#include "cost/reader.h"
#include "matching/frontier.h"

typedef struct {
    int32_t col;
    double distance, price;
} Settled;

typedef enum { JOINED, BLOCKED, TOO_FAR } Outcome;

typedef struct {
    Reader reader;
    int32_t rows, cols, width; /* the rows as read may be padded */
    double limit;              /* what a row pays to stay unmatched, or infinity */
    Frontier frontier;
    Heap heap;
    int32_t *owner, *choice; /* by column, by row; may be FREE */
    double *paid;            /* by row: the cost of its choice, or 0 */
    double past_prices;      /* the sum of the prices' sizes, where it was larger than it ends */
    Settled *settled;
    int64_t detours; /* rows read, beyond one for each search */
    int32_t next_row;
    int32_t *waiting, arrived, served; /* a queue of the rows whose nearest column was taken */
    Outcome outcome;
} Matcher;

/* With all prices 0. `cols` of the source's columns are real, and it has no more rows than that. */
CHECKED Status open_matcher(const CostSource *source, int32_t cols, double limit, Worker *worker,
                            Matcher *matcher);

/* How many detours to allow before the outcome is TOO_FAR. */
typedef enum { IF_EASY, IF_WARM, IF_TIED, IF_HOPEFUL, ALWAYS } Patience;

/* From no pairs, and the prices as they are. */
CHECKED Status join_all(Matcher *matcher, Patience patience);

/* Goes on where the outcome was TOO_FAR. */
CHECKED Status join_rest(Matcher *matcher, Patience patience);

/* After a start from unequal prices, moves rows until the spare columns share the least price, and makes
 * that 0. `zeros` is a row of no cost. */
CHECKED Status level_spare_columns(Matcher *matcher, Patience patience, Row zeros);

/* A huge cost that is not in use can take the prices far above those that are, and leave them short of
 * digits. */
bool prices_are_sound(const Matcher *matcher);
