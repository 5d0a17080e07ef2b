#include "matching/table.h"

/* As a share of the range; a smaller one would start a price war on smooth costs. */
static const double FIRST_EPSILON = 0.02;
enum { EPSILON_STEP = 4 };
/* A finer table covers this share of the range of the one before, whose prices are folded into its costs. */
static const double ZOOM = 0x1p-14;
enum { MOST_TABLES = 2 };

/* Enough for the costs that a plan might use, judged on a few rows. Those that dwarf the lead of a row's best
 * columns are taken to stand for forbidden pairs. It is 0 if the best columns mostly tie. */
static Status choose_range(Reader *reader, const double *price, double *sum, double *range) {
    enum { DRAWS = 5 };
    const int32_t rows = reader->source->sites[ROWS].count;
    double spreads[SAMPLE_SIZE] = {0};
    int tied = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        Row row;
        Shortlist list;
        TRY(reader_row(reader, (int32_t)scramble_below((uint64_t)draw, (uint32_t)rows), &row));
        shortlist_reset(&list, 4, INFINITY);
        const double least = DISPATCH(scan_row)(row, 0, price, 0, false, 0, sum, &list);
        const double limit = 0x1p28 * (list.threshold - least);
        for (int32_t j = 0; j < row.count; j += 4)
            spreads[draw] = greater(sum[j] - least < limit ? sum[j] - least : 0, spreads[draw]);
        tied += spreads[draw] == 0;
    }
    *range = 2 * tied > DRAWS ? 0 : 3 * positive_median(spreads);
    return STATUS_OK;
}

static Status write_table(Reader *reader, Row zeros, const double *price, double scale, const Table *table) {
    for (int32_t i = 0; i <= table->last_row; i++) {
        Row row = zeros;
        if (i < reader->source->sites[ROWS].count) TRY(reader_row(reader, i, &row));
        DISPATCH(write_table_row)(table, i, row, price, DISPATCH(row_minimum)(row, reader->next_row, price),
                                  scale);
    }
    for (int32_t j = 0; j < table->stride; j++)
        table->price[j] = j < table->size ? 0 : TABLE_RANGE + HIGHEST_PRICE + table->unit;
    return STATUS_OK;
}

static void lower_prices(const Table *table) {
    int32_t least = INT32_MAX, *price = table->price;
    for (int32_t j = 0, size = table->size; j < size; j++) least = price[j] < least ? price[j] : least;
    for (int32_t j = 0, size = table->size; j < size; j++) price[j] -= least;
}

/* Until epsilon is small enough to tell many rows' best columns from their second. */
static Status run_phases(const Table *table, Worker *worker, bool *settled) {
    for (int32_t epsilon = (int32_t)(FIRST_EPSILON * TABLE_RANGE); epsilon >= table->unit && !*settled;
         epsilon /= EPSILON_STEP) {
        const Phase phase = DISPATCH(run_table_phase)(table, epsilon & -table->unit);
        TRY(worker_spend(worker, phase.bids * table->stride / 8));
        lower_prices(table);
        *settled = 3 * phase.clear_bids > table->size;
    }
    return STATUS_OK;
}

Status bid_on_table(Reader *reader, int32_t cols, Row zeros, double *price, bool *settled) {
    Arena *arena = &reader->worker->arena;
    const int32_t stride = (int32_t)round_up(cols, ROW_PADDING);
    const int32_t last_row = (int32_t)min_int(reader->source->sites[ROWS].count, cols - 1);
    double *sum = ARENA_ARRAY(arena, double, stride), range;
    const Table table = {
        .price = ARENA_ARRAY(arena, int32_t, stride),
        .owner = ARENA_ARRAY(arena, int32_t, cols),
        .queue = ARENA_ARRAY(arena, int32_t, cols),
        .entries = ARENA_ARRAY(arena, int32_t, (last_row + 1) * stride),
        .size = cols,
        .stride = stride,
        .last_row = last_row,
        .unit = DISPATCH(table_unit)(stride),
    };
    TRY(worker_memory(reader->worker));
    TRY(choose_range(reader, price, sum, &range));
    *settled = false;
    if (!(range > 0 && range < LARGEST_SAFE_COST)) return STATUS_OK;
    for (int tables = 0; tables < MOST_TABLES && !*settled; tables++, range *= ZOOM) {
        TRY(write_table(reader, zeros, price, TABLE_RANGE / range, &table));
        TRY(run_phases(&table, reader->worker, settled));
        for (int32_t j = 0; j < cols; j++) price[j] += table.price[j] * (range / TABLE_RANGE);
    }
    return STATUS_OK;
}
