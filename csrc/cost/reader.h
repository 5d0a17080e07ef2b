/* Whole rows of a source, whatever its cost. */
#pragma once

#include "cost/rows.h"

/* Builds what write_rows needs of the columns, unless it is there. */
CHECKED Status prepare_columns(const Cost *cost, Sites *cols, Worker *worker);

/* Writes `count` rows, `step` apart from `first`. Each may be overrun to a multiple of WIDEST_LANES. */
CHECKED Status write_rows(const CostSource *source, Worker *worker, int32_t first, int32_t step,
                          int32_t count, double *out, int64_t stride);

double source_cost(const CostSource *source, int32_t row, int32_t col);

/* Where a sparse row's entries start and end. */
static inline const int64_t *sparse_span(const CostSource *source, int32_t i) {
    return source->cost->starts + site_index(&source->sites[ROWS], i);
}

/* A stored entry as an arc; its head is -1 if the column takes no part. */
static inline Arc sparse_arc(const CostSource *source, int32_t i, int64_t at) {
    const Cost *cost = source->cost;
    return (Arc){i, source->sites[COLS].place[cost->indices[at]], cost->scale * matrix_value(cost, at)};
}

/* Rough nanoseconds to produce one entry of a row. */
double entry_nanoseconds(const Cost *cost);

typedef struct {
    const CostSource *source;
    Worker *worker;
    bool bounds;       /* the rows are only lower bounds on the costs */
    bool in_place;     /* they need no copying */
    CostSource matrix; /* what is read */
    double *buffer;
    float *block; /* of screened rows, `step` apart from block_first */
    int32_t step, block_first;
    int64_t next_row; /* bytes from a row in place to the one `step` on; otherwise 0 */
} Reader;

/* With `bounds_suffice`, rows must be read in order, `step` apart. Also reports earlier failures of the
 * arena. */
CHECKED Status reader_open(Reader *reader, const CostSource *source, Worker *worker, int32_t step,
                           bool bounds_suffice);
CHECKED Status reader_produce(Reader *reader, int32_t i, Row *row);

/* The row is valid until the next is read. */
CHECKED static inline Status reader_row(Reader *reader, int32_t i, Row *row) {
    const CostSource *matrix = &reader->matrix;
    if (!reader->in_place) return reader_produce(reader, i, row);
    const int64_t start = site_index(&matrix->sites[ROWS], i) * matrix->cost->stride[ROWS];
    *row = (Row){matrix_address(matrix->cost, start), matrix->cost->single, matrix->sites[COLS].count};
    return worker_spend(reader->worker, row->count);
}
