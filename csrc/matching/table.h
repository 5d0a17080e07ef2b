/* Prices for a matching of middling size, from an auction on a table of whole numbers.
 *
 * While a row fits a few dozen vectors, bidding on all of it is quicker than remembering its best columns.
 * The prices are only a start for the exact search, so the table may round and clip the costs, and each phase
 * cuts short the long chase for its last few columns. */
#pragma once

#include "cost/reader.h"

/* Improves the first `cols` prices, which must be finite; the reader's rows may be padded beyond. If it has
 * fewer rows than that, `zeros` stands for the others. The prices are worth using only if `*settled`. */
CHECKED Status bid_on_table(Reader *reader, int32_t cols, Row zeros, double *price, bool *settled);

/* An entry is a cost from 0 to TABLE_RANGE. Its lowest bits give its vector's place in the row, so that one
 * comparison carries both. */
enum { TABLE_RANGE = 1 << 29, HIGHEST_PRICE = 2 * TABLE_RANGE };

typedef struct {
    int32_t *entries, *price, *owner, *queue;
    int32_t size, stride;
    int32_t last_row; /* stands for all rows from there on */
    int32_t unit;     /* the least step of a cost, above those lowest bits */
} Table;

static inline int32_t *table_row(const Table *table, int32_t i) {
    return table->entries + (i < table->last_row ? i : table->last_row) * table->stride;
}

DECLARE_KERNEL(int32_t, table_unit, int32_t stride);

/* Writes (row + offset - least) * scale as the table's row i. */
DECLARE_KERNEL(void, write_table_row, const Table *table, int32_t i, Row row, const double *offset,
               double least, double scale);

typedef struct {
    int64_t bids, clear_bids; /* the latter led the second best by far more than epsilon */
} Phase;

/* All rows start free, and bid until hardly any is. */
DECLARE_KERNEL(Phase, run_table_phase, const Table *table, int32_t epsilon);
