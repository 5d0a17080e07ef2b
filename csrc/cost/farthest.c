#include "cost/farthest.h"

#include "cost/cosine.h"
#include "cost/metric.h"
#include "cost/source.h"

typedef struct {
    int32_t ends[2];
    double distance;
} Pair;

static void try_pair(const Cost *cost, int32_t row, int32_t col, Pair *farthest) {
    const double distance = pair_distance(cost, row, col);
    if (distance > farthest->distance) *farthest = (Pair){{row, col}, distance};
}

/* Two points can beat a known pair only if their distances to a third add up to more than its. */
static Status keep_outliers(Cost cost, Worker *worker, Pair known, Sites sites[2]) {
    const Cost *norm = &cost;
    if (cost.metric == METRIC_COSINE) {
        known.distance = sqrt(2 * known.distance) - angle_error(&cost);
        cost.metric = METRIC_EUCLIDEAN;
    }
    double *middle = ARENA_ARRAY(&worker->arena, double, norm->dimensions), *radius[2], reach[2] = {0, 0};
    for (Side side = ROWS; side <= COLS; side++) {
        radius[side] = ARENA_ARRAY(&worker->arena, double, norm->count[side]);
        sites[side] = (Sites){.index = ARENA_ARRAY(&worker->arena, int32_t, norm->count[side])};
    }
    TRY(worker_memory(worker));
    for (int32_t k = 0; k < norm->dimensions; k++)
        middle[k] =
            point_at(norm, ROWS, known.ends[ROWS])[k] / 2 + point_at(norm, COLS, known.ends[COLS])[k] / 2;
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < norm->count[side]; k++)
            reach[side] =
                greater(radius[side][k] = point_distance(norm, middle, point_at(norm, side, k)), reach[side]);
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < norm->count[side]; k++)
            if (radius[side][k] + reach[!side] > known.distance * (1 + 0x1p-46))
                sites[side].index[sites[side].count++] = k;
    return STATUS_OK;
}

static Status farthest_points(const Cost *cost, Worker *worker, Pair *farthest) {
    *farthest = (Pair){{0, 0}, -1};
    for (int sweep = 0; sweep < 2; sweep++) {
        for (int32_t j = 0, i = farthest->ends[ROWS]; j < cost->count[COLS]; j++)
            try_pair(cost, i, j, farthest);
        for (int32_t i = 0, j = farthest->ends[COLS]; i < cost->count[ROWS]; i++)
            try_pair(cost, i, j, farthest);
        TRY(worker_poll(worker));
    }
    Sites sites[2];
    TRY(keep_outliers(*cost, worker, *farthest, sites));
    for (int32_t i = 0; i < sites[ROWS].count; i++) {
        for (int32_t j = 0; j < sites[COLS].count; j++)
            try_pair(cost, sites[ROWS].index[i], sites[COLS].index[j], farthest);
        TRY(worker_spend(worker, (int64_t)sites[COLS].count * (10 + cost->dimensions)));
    }
    return STATUS_OK;
}

Status largest_cost(const Cost *cost, Worker *worker, double *largest) {
    if (cost->kind != COST_POINTS || cost->count[ROWS] == 0 || cost->count[COLS] == 0) {
        *largest = cost->high / cost->scale;
        return STATUS_OK;
    }
    const ArenaMark mark = arena_mark(&worker->arena);
    Pair farthest;
    TRY(farthest_points(cost, worker, &farthest));
    *largest = point_cost(cost, farthest.ends[ROWS], farthest.ends[COLS]);
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

Status prepare_to_maximise(Cost *cost, Worker *worker) {
    cost->low = -1, cost->high = 0;
    if (cost->count[ROWS] == 0 || cost->count[COLS] == 0) return STATUS_OK;
    const ArenaMark mark = arena_mark(&worker->arena);
    Pair farthest;
    TRY(farthest_points(cost, worker, &farthest));
    arena_release(&worker->arena, mark);
    const double longest = farthest.distance;
    if (longest > 0 &&
        (cost->unit != 0 || cost_underflows(cost, raise_to(longest / solver_length(cost), cost->p))))
        cost->unit = longest;
    return STATUS_OK;
}
