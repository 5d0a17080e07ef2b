#include "matching/table.h"

#include "cost/row_loads.h"
#include "matching/frontier.h"
#include "runtime/vector32.h"

int32_t KERNEL(table_unit)(int32_t stride) { return 2 * (int32_t)power_of_two_below(stride / INT_LANES - 1); }

ALWAYS_INLINE void write_row(bool single, const Table *table, int32_t *out, Row row, const double *offset,
                             double least, double scale) {
    const int32_t size = table->size, unit = table->unit;
    for (int32_t next = 0; next < size; next += LANES) {
        const int32_t j = (int32_t)min_int(next, size - LANES);
        const Vec cost = (load_values(row.values, single, j) + vec_load(offset + j) - least) * scale;
        const Vec clipped = vec_max(vec_min(cost, vec_all(TABLE_RANGE)), vec_all(0));
        const HalfInts whole = __builtin_convertvector(clipped, HalfInts);
        memcpy(out + j, &whole, sizeof whole);
    }
    for (int32_t j = size; j < table->stride; j++) out[j] = 0;
    for (int32_t j = 0; j < table->stride; j += INT_LANES) {
        const Ints tagged = (ints_load(out + j) & -unit) | j / INT_LANES;
        memcpy(out + j, &tagged, sizeof tagged);
    }
}

void KERNEL(write_table_row)(const Table *table, int32_t i, Row row, const double *offset, double least,
                             double scale) {
    SPECIALISE(write_row, row.single, table, table_row(table, i), row, offset, least, scale);
}

typedef struct {
    int32_t col, margin;
} Bid;

ALWAYS_INLINE Bid appraise(Table table, int32_t i) {
    const int32_t *row = table_row(&table, i);
    Ints best = (Ints){0} + INT32_MAX, second = best;
    for (int32_t j = 0; j < table.stride; j += 2 * INT_LANES) {
        const Ints one = ints_load(row + j) + ints_load(table.price + j),
                   other = ints_load(row + j + INT_LANES) + ints_load(table.price + j + INT_LANES);
        const Ints low = ints_min(one, other);
        second = ints_min(ints_min(ints_max(one, other), ints_max(low, best)), second);
        best = ints_min(low, best);
    }
    const Ints least = ints_spread_min(best), winner = best == least;
    const int32_t runner_up = ints_spread_min((second & winner) | (best & ~winner))[0];
    return (Bid){(least[0] & (table.unit - 1)) * INT_LANES + ints_find(best, least),
                 (runner_up & -table.unit) - (least[0] & -table.unit)};
}

Phase KERNEL(run_table_phase)(const Table *given, int32_t epsilon) {
    enum { FEW = 4, MOST_BIDS_PER_ROW = 64 };
    const Table table = *given;
    Phase phase = {0, 0};
    int32_t chase = 0; /* bids of the last few rows */
    const int64_t clear = 16 * (int64_t)epsilon;
    for (int32_t i = 0; i < table.size; i++) table.queue[i] = i, table.owner[i] = FREE;
    for (int32_t waiting = table.size; waiting > 0 && phase.bids < MOST_BIDS_PER_ROW * table.size;) {
        if (waiting <= FEW && 2 * (chase += waiting) > table.size) break;
        const int32_t bidders = waiting;
        phase.bids += bidders;
        waiting = 0;
        /* Two rows bid on the same prices, so that neither waits for the other. */
        for (int32_t k = 0; k < bidders; k += 2) {
            const int32_t rows[2] = {table.queue[k], table.queue[min_int(k + 1, bidders - 1)]};
            const Bid bids[2] = {appraise(table, rows[0]), appraise(table, rows[1])};
            for (int turn = 0; turn < 2 && k + turn < bidders; turn++) {
                const Bid bid = bids[turn];
                int32_t outbid = rows[turn];
                if (turn == 0 || bid.col != bids[0].col) {
                    table.price[bid.col] =
                        (int32_t)min_int((int64_t)table.price[bid.col] + bid.margin + epsilon, HIGHEST_PRICE);
                    outbid = table.owner[bid.col];
                    table.owner[bid.col] = rows[turn];
                    phase.clear_bids += bid.margin > clear;
                }
                table.queue[waiting] = outbid;
                waiting += outbid != FREE;
            }
        }
    }
    return phase;
}
