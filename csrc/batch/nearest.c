#include "batch/nearest.h"

#include <pthread.h>
#include <stdlib.h>

#include "batch/bounds.h"
#include "cost/metric.h"
#include "runtime/parallel.h"

enum { FEW_QUERIES = 8, LONG_QUERY_NANOSECONDS = TUNED(5000000, 0) };

typedef struct {
    double value;
    int64_t index;
} Neighbour;

typedef struct {
    Batch *batch;
    const Centres *centres;
    int64_t k;
    double item_nanoseconds;
    Vocabulary vocabulary;
    double *distances;
    int64_t *indices;
} Job;

typedef struct {
    const Job *job;
    int64_t query;
    Table table;      /* of a shared cost; empty if it would be too large */
    Neighbour *queue; /* the corpus by its first bound */
    Neighbour *best;  /* a heap with the worst on top, filled with infinities at first */
    _Atomic double threshold;
    pthread_mutex_t lock;
} Query;

static int compare(const void *first, const void *second) {
    const Neighbour *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->index > b->index) - (a->index < b->index);
}

static void admit(Query *query, Neighbour newcomer) {
    Neighbour *heap = query->best;
    pthread_mutex_lock(&query->lock);
    if (compare(&newcomer, heap) < 0) {
        int64_t at = 0;
        for (int64_t child; (child = 2 * at + 1) < query->job->k; at = child) {
            child += child + 1 < query->job->k && compare(&heap[child + 1], &heap[child]) > 0;
            if (compare(&heap[child], &newcomer) <= 0) break;
            heap[at] = heap[child];
        }
        heap[at] = newcomer;
        query->threshold = heap->value;
    }
    pthread_mutex_unlock(&query->lock);
}

/* What multiplies a mean cost to give the reported value. */
static double query_mass(const Query *query) {
    const Batch *batch = query->job->batch;
    return batch->layout == COSTS_CLOUDS || batch->options.per_unit ? 1
                                                                    : batch->items[ROWS].totals[query->query];
}

static double centre_bound(const Query *query, int64_t item) {
    const Centres *centres = query->job->centres;
    if (!centres[ROWS].points) return -INFINITY;
    Cost metric = *query->job->batch->costs;
    metric.scale = 1;
    const double apart = point_distance(&metric, centres[ROWS].points + query->query * metric.dimensions,
                                        centres[COLS].points + item * metric.dimensions);
    const double least = apart * (1 - 1e-9) - centres[ROWS].errors[query->query] - centres[COLS].errors[item];
    const double bound =
        query->job->batch->options.root ? least : query_mass(query) * raise_to(least, metric.p);
    return least > 0 && bound < INFINITY ? bound : 0;
}

static Status bound_item(void *context, Worker *worker, int64_t item) {
    (void)worker;
    Query *query = context;
    const Batch *batch = query->job->batch;
    double bound = centre_bound(query, item);
    if (query->table.costs) {
        const double relaxed = cost_to_caller(
            batch->costs, relaxed_bound(&query->table, &batch->items[COLS], item), query_mass(query));
        bound = greater(relaxed < INFINITY ? relaxed : -INFINITY, bound);
    }
    query->queue[item] = (Neighbour){bound, item};
    return STATUS_OK;
}

static Status examine(void *context, Worker *worker, int64_t place) {
    Query *query = context;
    const Batch *batch = query->job->batch;
    const double threshold = query->threshold;
    Neighbour item = query->queue[place];
    if (item.value > threshold) return STATUS_OK;
    bool beyond = false;
    if (query->table.costs && (threshold == 0 || isnormal(threshold / query_mass(query)))) {
        const double target = cost_to_solver(batch->costs, threshold / query_mass(query));
        TRY(histogram_is_beyond(&query->table, &batch->items[COLS], item.index, target, worker, &beyond));
    } else if (threshold < INFINITY && batch->layout == COSTS_CLOUDS) {
        TRY(cloud_is_beyond(batch, query->query, item.index, threshold, worker, &beyond));
    }
    if (beyond) return STATUS_OK;
    TRY(batch_value(batch, worker, query->query, item.index, &item.value));
    admit(query, item);
    return STATUS_OK;
}

/* Order matters only until the neighbours are found, so only the least bounds are sorted, to the front. */
static Status sort_promising(Neighbour *queue, int64_t count, Worker *worker) {
    enum { MOST_SORTED = TUNED(1024, 16) };
    for (uint64_t draw = 0; count > MOST_SORTED && draw < 256; draw++) {
        const Neighbour pivot = queue[scramble_below(draw, (uint32_t)min_int(count, UINT32_MAX))];
        int64_t front = 0;
        for (int64_t at = 0; at < count; at++) {
            const Neighbour item = queue[at];
            queue[at] = queue[front], queue[front] = item;
            front += (item.value < pivot.value) | ((item.value == pivot.value) & (item.index < pivot.index));
            TRY(worker_spend(worker, 10));
        }
        if (front >= MOST_SORTED / 4) count = front;
    }
    qsort(queue, (size_t)count, sizeof *queue, compare);
    return STATUS_OK;
}

static Status answer(void *context, Worker *worker, int64_t index) {
    const Job *job = context;
    const int64_t corpus = job->batch->items[COLS].count;
    Query query = {
        .job = job,
        .query = index,
        .queue = ARENA_ARRAY(&worker->arena, Neighbour, corpus),
        .best = ARENA_ARRAY(&worker->arena, Neighbour, job->k),
        .threshold = INFINITY,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TRY(worker_memory(worker));
    for (int64_t at = 0; at < job->k; at++) query.best[at] = (Neighbour){INFINITY, INT64_MAX};
    if (job->vocabulary.slot) TRY(tabulate(job->batch, &job->vocabulary, index, worker, &query.table));
    TRY(parallel_for(worker, corpus, 100, bound_item, &query, NULL));
    TRY(sort_promising(query.queue, corpus, worker));
    const Status status = parallel_for(worker, corpus, job->item_nanoseconds, examine, &query, NULL);
    pthread_mutex_destroy(&query.lock);
    TRY(status);
    qsort(query.best, (size_t)job->k, sizeof *query.best, compare);
    for (int64_t at = 0; at < job->k; at++) {
        job->distances[index * job->k + at] = query.best[at].value;
        job->indices[index * job->k + at] = query.best[at].index;
    }
    return STATUS_OK;
}

Status batch_nearest(Batch *batch, const Centres centres[2], int64_t k, Worker *worker, double *distances,
                     int64_t *indices) {
    TRY(batch_open(batch, (double)(batch->items[ROWS].count * k), worker));
    Job job = {.batch = batch, .centres = centres, .k = k, .distances = distances, .indices = indices};
    /* The bounds need all of both items to move, and could hide that forbidden pairs leave no plan. */
    if (batch->layout == COSTS_SHARED && batch->options.totals <= TOTALS_EQUAL && !batch->costs->forbids)
        TRY(collect_vocabulary(batch, worker, &job.vocabulary));
    job.item_nanoseconds = batch_pair_nanoseconds(batch) / 64; /* most items need no solve */
    const double query_nanoseconds = (double)batch->items[COLS].count * job.item_nanoseconds;
    /* A few long queries would not share out evenly, so the threads share the work of each in turn. */
    const int64_t queries = batch->items[ROWS].count;
    const bool in_turn = queries <= FEW_QUERIES && query_nanoseconds > LONG_QUERY_NANOSECONDS;
    return (in_turn ? serial_for : parallel_for)(worker, queries, query_nanoseconds, answer, &job,
                                                 &batch->failed[ROWS]);
}
