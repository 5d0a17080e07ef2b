#include "batch/bounds.h"

#include "cost/metric.h"
#include "cost/screen.h"
#include "runtime/parallel.h"

enum { MOST_TABLE_FLOATS = 1 << 24, MOST_CLOUD_PAIRS = 1 << 20, LINES_PER_TASK = 4 * SCREEN_ROWS };
/* Costs are capped here, which only lowers them. */
static const float LARGEST_COST = 1e30f;

static int32_t bin_at(const Items *items, int64_t item, int64_t at) {
    return items->bins ? items->bins[at] : (int32_t)(at - items->starts[item]);
}

Status collect_vocabulary(const Batch *batch, Worker *worker, Vocabulary *vocabulary) {
    const Items *corpus = &batch->items[COLS];
    const int32_t count = batch->costs->count[!batch->costs->transposed];
    int32_t *slot = ARENA_ARRAY(&worker->arena, int32_t, count);
    int32_t *index = ARENA_ARRAY(&worker->arena, int32_t, count);
    bool *used = ARENA_ARRAY(&worker->arena, bool, count);
    TRY(worker_memory(worker));
    memset(used, !corpus->bins, (size_t)count);
    const int32_t *bins = corpus->bins;
    for (int64_t at = 0, end = bins ? corpus->starts[corpus->count] : 0; at < end; at++)
        used[bins[at]] = true;
    int32_t kept = 0;
    for (int32_t bin = 0; bin < count; kept += used[bin++]) index[slot[bin] = kept] = bin;
    *vocabulary = (Vocabulary){.bins = {.count = kept, .index = index}, .slot = slot};
    return STATUS_OK;
}

typedef struct {
    CostSource source; /* its rows are the table's lines */
    Screen *screen;
    Table *table;
} Tabulation;

static Status write_lines(void *context, Worker *worker, int64_t task) {
    const Tabulation *job = context;
    const Table *table = job->table;
    const Sites *all = &job->source.sites[ROWS];
    const int32_t first = (int32_t)task * LINES_PER_TASK;
    const int32_t count = (int32_t)min_int(LINES_PER_TASK, all->count - first);
    float *lines = table->costs + first * table->stride;
    if (job->screen) {
        TRY(screen_rows(job->source.cost, ROWS, all, job->screen, worker, first, 1, count, lines,
                        table->stride));
    } else {
        CostSource part = job->source;
        part.sites[ROWS] = (Sites){.count = count, .index = all->index + first};
        double *exact = ARENA_ARRAY(&worker->arena, double, count * table->stride);
        TRY(worker_memory(worker));
        TRY(source_fill(&part, ROWS, worker, exact, table->stride));
        for (int64_t k = 0; k < count; k++)
            for (int32_t i = 0; i < table->count; i++)
                lines[k * table->stride + i] = (float)lesser(exact[k * table->stride + i], LARGEST_COST);
    }
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = table->count; i < round_up(table->count, TABLE_PADDING); i++)
            lines[k * table->stride + i] = INFINITY;
    DISPATCH(find_nearest)(table, first, first + count);
    return STATUS_OK;
}

/* `lines` must have an index. */
static Status build_table(const Cost *cost, const Weights *query, Sites lines, Worker *worker, Table *table) {
    Arena *arena = &worker->arena;
    Sites own = {.index = ARENA_ARRAY(arena, int32_t, query->count)};
    float *share = ARENA_ARRAY(arena, float, round_up(query->count, TABLE_PADDING));
    TRY(worker_memory(worker));
    double total = 0;
    for (int32_t k = 0; k < query->count; k++) total += query->values ? query->values[k] : 1;
    for (int32_t k = 0; k < query->count; k++) {
        const double weight = query->values ? query->values[k] : 1;
        share[own.count] = (float)(weight / total);
        own.index[own.count] = query->index ? query->index[k] : k;
        own.count += weight > 0;
    }
    for (int32_t k = own.count; k % TABLE_PADDING; k++) share[k] = 0;
    const int64_t stride = round_up(own.count, screen_pays(cost) ? SCREEN_PANEL : TABLE_PADDING);
    if (own.count == 0 || !(total < INFINITY) || stride * lines.count > MOST_TABLE_FLOATS ||
        cost->low < -LARGEST_COST || cost->kind == COST_SPARSE)
        return STATUS_OK;

    *table = (Table){.stride = stride, .count = own.count, .share = share};
    table->costs = ARENA_ARRAY(arena, float, (stride * lines.count));
    table->nearest = ARENA_ARRAY(arena, float, lines.count);
    TRY(worker_memory(worker));
    const Side query_side = cost->transposed;
    CostSource source = {.cost = cost};
    source.sites[query_side] = own;
    source.sites[!query_side] = lines;
    Cost turned;
    Tabulation job = {.table = table};
    source_turn(&source, !query_side, &turned, &job.source);
    if (screen_pays(cost)) TRY(screen_pack(&turned, COLS, &own, worker, &job.screen));
    const double task_nanoseconds = LINES_PER_TASK * (double)stride * (1 + cost->dimensions / 32.0);
    return parallel_for(worker, (lines.count + LINES_PER_TASK - 1) / LINES_PER_TASK, task_nanoseconds,
                        write_lines, &job, NULL);
}

Status tabulate(const Batch *batch, const Vocabulary *vocabulary, int64_t query, Worker *worker,
                Table *table) {
    Cost cost;
    Problem problem;
    TRY(batch_pose(batch, worker, query, 0, &cost, &problem));
    TRY(build_table(&cost, &problem.weights[ROWS], vocabulary->bins, worker, table));
    table->slot = vocabulary->slot;
    return STATUS_OK;
}

double relaxed_bound(const Table *table, const Items *corpus, int64_t item) {
    const double unit = 1 / corpus->totals[item];
    double bound = 0;
    for (int64_t at = corpus->starts[item]; at < corpus->starts[item + 1]; at++) {
        const double nearest = table->nearest[table->slot[bin_at(corpus, item, at)]];
        bound += corpus->weights[at] * unit * (nearest - 0x1p-22 * fabs(nearest));
    }
    return unit > 0 && bound < INFINITY ? bound - 0x1p-120 : -INFINITY;
}

Status histogram_is_beyond(const Table *table, const Items *corpus, int64_t item, double target,
                           Worker *worker, bool *beyond) {
    const int64_t first = corpus->starts[item], end = corpus->starts[item + 1];
    Demand *demands = ARENA_ARRAY(&worker->arena, Demand, end - first);
    float *scratch = ARENA_ARRAY(&worker->arena, float, 2 * table->stride);
    TRY(worker_memory(worker));
    int32_t count = 0;
    for (int64_t at = first; at < end; at++) {
        const double weight = corpus->weights ? corpus->weights[at] : 1;
        const int32_t bin = bin_at(corpus, item, at);
        if (weight > 0)
            demands[count++] = (Demand){table->costs + (table->slot ? table->slot[bin] : bin) * table->stride,
                                        (float)(weight / corpus->totals[item])};
    }
    *beyond =
        corpus->totals[item] < INFINITY && DISPATCH(ascend_beyond)(table, demands, count, target, scratch);
    return worker_spend(worker, count * table->stride);
}

Status cloud_is_beyond(const Batch *batch, int64_t query, int64_t item, double target, Worker *worker,
                       bool *beyond) {
    Cost cost;
    Problem problem;
    TRY(batch_pose(batch, worker, query, item, &cost, &problem));
    if ((int64_t)cost.count[ROWS] * cost.count[COLS] > MOST_CLOUD_PAIRS) return STATUS_OK;
    Sites lines = {.count = cost.count[COLS], .index = ARENA_ARRAY(&worker->arena, int32_t, cost.count[COLS])};
    TRY(worker_memory(worker));
    for (int32_t j = 0; j < lines.count; j++) lines.index[j] = j;
    Table table = {0};
    TRY(build_table(&cost, &problem.weights[ROWS], lines, worker, &table));
    if (!table.costs) return STATUS_OK;
    const double mean_cost =
        raise_to(target * distance_factor(&cost) / solver_length(&cost) * (1 + 1e-9), cost.p);
    return histogram_is_beyond(&table, &batch->items[COLS], item, mean_cost, worker, beyond);
}
