#include "cost/source.h"

#include "cost/kd_tree.h"
#include "cost/reader.h"
#include "cost/screen.h"
#include "runtime/parallel.h"

static Cost dense_cost(const void *values, bool single, int32_t rows, int32_t cols, int64_t stride) {
    return (Cost){.kind = COST_DENSE,
                  .count = {rows, cols},
                  .values = values,
                  .single = single,
                  .stride = {stride, 1},
                  .scale = 1};
}

static const Method *choose_method(const CostSource *source) {
    const Cost *cost = source->cost;
    if (cost->kind == COST_SPARSE) return &sparse_method;
    const bool low_dimensional = cost->kind == COST_POINTS && cost->dimensions <= KD_MOST_DIMENSIONS;
    /* One envelope over few sites, or for few, does not repay the trees. */
    const bool brief = !source->sites[ROWS].weight &&
                       min_int(source->sites[ROWS].count, source->sites[COLS].count) <= TUNED(64, 2);
    return low_dimensional && !brief && cost->unit == 0 && !cost->negate ? &kd_method : &scan_method;
}

/* A bounded cache, for the sizes at which repeating the matrix product in each pass would be most of the
 * time. */
enum { MOST_SCREENED_PAIRS = TUNED(1 << 23, 1 << 12) };

typedef struct {
    const Cost *cost;
    Screen *screen;
    float *bounds;
    int64_t stride;
} Screening;

static Status screen_some_rows(void *context, Worker *worker, int64_t block) {
    const Screening *job = context;
    const Sites all = {.count = job->cost->count[ROWS]};
    const int32_t first = (int32_t)block * SCREEN_ROWS,
                  count = (int32_t)min_int(SCREEN_ROWS, all.count - first);
    return screen_rows(job->cost, ROWS, &all, job->screen, worker, first, 1, count,
                       job->bounds + first * job->stride, job->stride);
}

static Status screen_all_pairs(CostSource *source, Worker *worker) {
    const Cost *cost = source->cost;
    Screening job = {.cost = cost, .stride = round_up(cost->count[COLS], SCREEN_PANEL)};
    Cost *screened = ARENA_ARRAY(&worker->arena, Cost, 1);
    job.bounds = ARENA_ARRAY(&worker->arena, float, cost->count[ROWS] * job.stride);
    const ArenaMark mark = arena_mark(&worker->arena);
    TRY(screen_pack(cost, COLS, &(Sites){.count = cost->count[COLS]}, worker, &job.screen));
    const int64_t blocks = (cost->count[ROWS] + SCREEN_ROWS - 1) / SCREEN_ROWS;
    TRY(parallel_for(worker, blocks, (double)job.stride * cost->dimensions, screen_some_rows, &job, NULL));
    arena_release(&worker->arena, mark);
    *screened = dense_cost(job.bounds, true, cost->count[ROWS], cost->count[COLS], job.stride);
    source->screened = screened;
    return STATUS_OK;
}

Status source_open(CostSource *source, Worker *worker) {
    const Cost *cost = source->cost;
    const int64_t pairs = cost->count[ROWS] * round_up(cost->count[COLS], SCREEN_PANEL);
    const int64_t pairs_in_use = (int64_t)source->sites[ROWS].count * source->sites[COLS].count;
    source->method = choose_method(source);
    source->screened = NULL;
    source->screens = source->sites[ROWS].weight && screen_pays(cost);
    if (source->screens) TRY(screen_is_sharp(source, worker, &source->screens));
    if (source->screens && pairs <= MOST_SCREENED_PAIRS && pairs <= 4 * pairs_in_use)
        TRY(screen_all_pairs(source, worker));
    for (Side side = ROWS; side <= COLS; side++)
        TRY(source->method->open(source, side, &source->sites[side], worker));
    return STATUS_OK;
}

void source_turn(const CostSource *source, Side down, Cost *cost, CostSource *turned) {
    *cost = *source->cost;
    *turned = (CostSource){.cost = cost};
    for (Side side = ROWS; side <= COLS; side++) {
        const Side from = side != down;
        const Sites *sites = &source->sites[from];
        cost->count[side] = source->cost->count[from];
        cost->stride[side] = source->cost->stride[from];
        cost->points[side] = source->cost->points[from];
        cost->vectors[side] = source->cost->vectors[from];
        turned->sites[side] =
            (Sites){.count = sites->count, .index = sites->index, .centroids = sites->centroids};
    }
}

Status source_fill(const CostSource *source, Side down, Worker *worker, double *matrix, int64_t stride) {
    const int32_t rows = source->sites[down].count, cols = source->sites[!down].count;
    if (source->cost->kind == COST_DENSE && down == ROWS)
        return write_rows(source, worker, 0, 1, rows, matrix, stride);
    if (source->cost->kind == COST_SPARSE && down == COLS) {
        for (int32_t i = 0; i < rows; i++)
            for (int32_t j = 0; j < cols; j++) matrix[i * stride + j] = source_cost(source, j, i);
        return STATUS_OK;
    }
    const ArenaMark mark = arena_mark(&worker->arena);
    Cost cost;
    CostSource turned;
    source_turn(source, down, &cost, &turned);
    TRY(prepare_columns(&cost, &turned.sites[COLS], worker));
    TRY(write_rows(&turned, worker, 0, 1, rows, matrix, stride));
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

Status source_as_matrix(const CostSource *source, Side down, Worker *worker, Cost *cost, CostSource *dense) {
    const int32_t rows = source->sites[down].count, cols = source->sites[!down].count;
    const int32_t stride = (int32_t)round_up(cols, WIDEST_LANES);
    double *matrix = ARENA_ARRAY(&worker->arena, double, (int64_t)rows * stride);
    TRY(worker_memory(worker));
    TRY(source_fill(source, down, worker, matrix, stride));
    for (int32_t j = cols; j < stride; j++)
        for (int32_t i = 0; i < rows; i++) matrix[(int64_t)i * stride + j] = INFINITY;
    *cost = dense_cost(matrix, false, rows, stride, stride);
    cost->unchecked = true;
    *dense = (CostSource){.cost = cost, .sites = {{.count = rows}, {.count = stride}}};
    return STATUS_OK;
}
