#include "cost/reader.h"

#include "cost/cosine.h"
#include "cost/metric.h"
#include "cost/panels.h"
#include "cost/screen.h"

static Status invert_index(const Cost *cost, Sites *cols, Worker *worker) {
    cols->place = ARENA_ARRAY(&worker->arena, int32_t, cost->count[COLS]);
    TRY(worker_memory(worker));
    for (int32_t j = 0; j < cost->count[COLS]; j++) cols->place[j] = -1;
    for (int32_t j = 0; j < cols->count; j++) cols->place[site_index(cols, j)] = j;
    return STATUS_OK;
}

Status prepare_columns(const Cost *cost, Sites *cols, Worker *worker) {
    if (cost->kind == COST_SPARSE && !cols->place) return invert_index(cost, cols, worker);
    if (cost->kind == COST_POINTS && cost->unit == 0 && !folds_in_place(cost) && !cols->panels)
        return pack_panels(cost, COLS, cols, worker);
    return STATUS_OK;
}

static void write_sparse_row(const CostSource *source, int32_t row, double *out) {
    const Cost *cost = source->cost;
    const Sites *cols = &source->sites[COLS];
    for (int32_t j = 0; j < cols->count; j++) out[j] = INFINITY;
    for (int64_t at = cost->starts[row]; at < cost->starts[row + 1]; at++) {
        const int32_t j = cols->place[cost->indices[at]];
        if (j >= 0) out[j] = cost->scale * matrix_value(cost, at);
    }
}

double entry_nanoseconds(const Cost *cost) {
    if (cost->kind != COST_POINTS) return 0.5;
    const double exponent = kernel_exponent(cost);
    return 0.1 * cost->dimensions +
           (cost->unit == 0 && exponent <= 2 && exponent * 2 == floor(exponent * 2) ? 1 : 30);
}

static Status correct_small_angles(const CostSource *source, Worker *worker, int32_t row, double *out) {
    const double small = angle_cost(source->cost, small_angle(source->cost));
    for (int32_t j = 0; j < source->sites[COLS].count; j++) {
        if (!(fabs(out[j]) <= small)) continue;
        out[j] = source_cost(source, row, j);
        TRY(worker_spend(worker, 10 * (int64_t)source->cost->dimensions));
    }
    return STATUS_OK;
}

Status write_rows(const CostSource *source, Worker *worker, int32_t first, int32_t step, int32_t count,
                  double *out, int64_t stride) {
    const Cost *cost = source->cost;
    const Sites *rows = &source->sites[ROWS], *cols = &source->sites[COLS];
    if (cost->kind == COST_DENSE) {
        DISPATCH(gather_rows)(source, first, step, count, out, stride);
        return STATUS_OK;
    }
    const int64_t row_nanoseconds = (int64_t)(entry_nanoseconds(cost) * cols->count);
    for (int32_t i = first, done; count > 0; count -= done, i += done * step, out += done * stride) {
        done = 1;
        if (cost->kind == COST_SPARSE) {
            write_sparse_row(source, site_index(rows, i), out);
        } else if (cost->unit != 0) {
            for (int32_t j = 0; j < cols->count; j++) out[j] = source_cost(source, i, j);
        } else if (folds_in_place(cost)) {
            const double *points[FOLD_ROWS];
            if (count >= FOLD_ROWS) done = FOLD_ROWS;
            for (int r = 0; r < done; r++) points[r] = site_point(cost, ROWS, rows, i + r * step);
            DISPATCH(fold_rows)(cost, points, done, cols, out, stride);
        } else {
            DISPATCH(panel_row)(cost, site_point(cost, ROWS, rows, i), cols->panels, cols->count, out);
        }
        if (cost->kind == COST_POINTS && cost->unit == 0 && cost->negate)
            for (int r = 0; r < done; r++)
                for (int32_t j = 0; j < cols->count; j++) out[r * stride + j] *= -1;
        for (int r = 0; r < done && measures_angles(source) && cost->unit == 0; r++)
            TRY(correct_small_angles(source, worker, i + r * step, out + r * stride));
        TRY(worker_spend(worker, done * row_nanoseconds));
    }
    return STATUS_OK;
}

double source_cost(const CostSource *source, int32_t row, int32_t col) {
    const Cost *cost = source->cost;
    const Sites *rows = &source->sites[ROWS], *cols = &source->sites[COLS];
    if (cost->kind != COST_POINTS)
        return cost->scale * cost_of_pair(cost, site_index(rows, row), site_index(cols, col));
    const double sign = cost->negate ? -1 : 1;
    if (cost->unit != 0) return sign * capped_cost(cost, site_index(rows, row), site_index(cols, col));
    if (measures_angles(source))
        return sign * raise_to(2 * cost->scale * cost->scale *
                                   pair_distance(cost, site_index(rows, row), site_index(cols, col)),
                               cost->p);
    const double *x = site_point(cost, ROWS, rows, row), *y = site_point(cost, COLS, cols, col);
    return sign * raise_to(DISPATCH(fold_pair)(x, y, cost->dimensions, cost->scale, cost->metric),
                           kernel_exponent(cost));
}

Status reader_open(Reader *reader, const CostSource *source, Worker *worker, int32_t step,
                   bool bounds_suffice) {
    const Sites *cols = &source->sites[COLS];
    const int64_t padded = round_up(cols->count, SCREEN_PANEL);
    reader->source = source;
    reader->worker = worker;
    reader->bounds = bounds_suffice && (source->screened || cols->screen);
    reader->matrix = *source;
    if (reader->bounds && source->screened) reader->matrix.cost = source->screened;
    const Cost *cost = reader->matrix.cost;
    reader->in_place =
        cost->kind == COST_DENSE && cost->scale == 1 && cost->stride[COLS] == 1 && !cols->index;
    reader->buffer = ARENA_ARRAY(&worker->arena, double, padded);
    reader->block =
        reader->bounds && !source->screened ? ARENA_ARRAY(&worker->arena, float, SCREEN_ROWS * padded) : NULL;
    reader->step = step;
    reader->block_first = -1;
    const bool regular = reader->in_place && !source->sites[ROWS].index;
    reader->next_row =
        regular * step * cost->stride[ROWS] * (int64_t)(cost->single ? sizeof(float) : sizeof(double));
    return worker_memory(worker);
}

Status reader_produce(Reader *reader, int32_t i, Row *row) {
    const CostSource *source = &reader->matrix;
    const Sites *rows = &source->sites[ROWS], *cols = &source->sites[COLS];
    TRY(worker_spend(reader->worker, cols->count));
    if (!reader->block) {
        *row = (Row){reader->buffer, false, cols->count};
        return write_rows(source, reader->worker, i, 1, 1, reader->buffer, 0);
    }
    const int64_t stride = round_up(cols->count, SCREEN_PANEL);
    if (reader->block_first < 0 || (i - reader->block_first) / reader->step >= SCREEN_ROWS) {
        const int32_t count = (int32_t)min_int(SCREEN_ROWS, (rows->count - 1 - i) / reader->step + 1);
        TRY(screen_rows(source->cost, ROWS, rows, cols->screen, reader->worker, i, reader->step, count,
                        reader->block, stride));
        reader->block_first = i;
    }
    *row = (Row){reader->block + (i - reader->block_first) / reader->step * stride, true, cols->count};
    return STATUS_OK;
}
