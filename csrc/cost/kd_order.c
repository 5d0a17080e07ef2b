#include "cost/kd_order.h"

#include "runtime/numeric.h"

enum { MOST_DIMENSIONS = 8, SPREAD_SAMPLE = 64 };

typedef struct {
    double key;
    int64_t index;
} Keyed;

typedef struct {
    const double *points;
    int dimensions;
    uint64_t draws;
} Splitter;

/* Judged on a sample, which is quicker and misses most outliers. */
static int widest_axis(const Splitter *splitter, const Keyed *items, int32_t count) {
    const int dimensions = splitter->dimensions;
    const int32_t taken = (int32_t)min_int(count, SPREAD_SAMPLE), step = count / taken;
    double low[MOST_DIMENSIONS], high[MOST_DIMENSIONS];
    for (int k = 0; k < dimensions; k++) low[k] = INFINITY, high[k] = -INFINITY;
    for (int32_t at = 0; at < taken; at++) {
        const double *point = splitter->points + items[at * step].index * dimensions;
        for (int k = 0; k < dimensions; k++)
            low[k] = lesser(point[k], low[k]), high[k] = greater(point[k], high[k]);
    }
    int widest = 0;
    for (int k = 1; k < dimensions; k++) widest = high[k] - low[k] > high[widest] - low[widest] ? k : widest;
    return widest;
}

/* Moves the keys below the pivot, or up to it, to the front, without a branch. Returns their number. */
static inline int32_t partition(Keyed *items, int32_t count, double pivot, bool inclusive) {
    int32_t front = 0;
    for (int32_t at = 0; at < count; at++) {
        const Keyed item = items[at];
        items[at] = items[front];
        items[front] = item;
        front += inclusive ? !(item.key > pivot) : item.key < pivot;
    }
    return front;
}

static void select_least(Splitter *splitter, Keyed *items, int32_t count, int32_t wanted) {
    while (wanted > 0 && wanted < count) {
        double sample[3];
        for (int k = 0; k < 3; k++) sample[k] = items[scramble_below(splitter->draws++, (uint32_t)count)].key;
        const double pivot =
            greater(lesser(sample[0], sample[1]), lesser(greater(sample[0], sample[1]), sample[2]));
        int32_t front = partition(items, count, pivot, false);
        if (front == 0 && (front = partition(items, count, pivot, true)) >= wanted) return;
        if (wanted <= front)
            count = front;
        else
            items += front, count -= front, wanted -= front;
    }
}

static Status split(Splitter *splitter, Worker *worker, Keyed *items, int32_t count) {
    while (count > CELL) {
        const int axis = widest_axis(splitter, items, count);
        for (int32_t at = 0; at < count; at++)
            items[at].key = splitter->points[items[at].index * splitter->dimensions + axis];
        const int32_t left = 1 << (31 - __builtin_clz((uint32_t)count - 1));
        select_least(splitter, items, count, left);
        TRY(worker_spend(worker, 10 * (int64_t)count));
        TRY(split(splitter, worker, items, left));
        items += left, count -= left;
    }
    return STATUS_OK;
}

Status kd_order(Worker *worker, const double *points, int dimensions, int32_t *index, int32_t count) {
    const ArenaMark mark = arena_mark(&worker->arena);
    Keyed *items = ARENA_ARRAY(&worker->arena, Keyed, count);
    TRY(worker_memory(worker));
    for (int32_t at = 0; at < count; at++) items[at].index = index[at];
    TRY(split(&(Splitter){points, dimensions, 0}, worker, items, count));
    for (int32_t at = 0; at < count; at++) index[at] = (int32_t)items[at].index;
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}
