#include "cost/metric.h"

#include <float.h>

#include "cost/cosine.h"
#include "cost/panels.h"
#include "runtime/parallel.h"

static const double HUGE_COORDINATE = 0x1p960, HUGE_FACTOR = 0x1p-40;

double distance_factor(const Cost *cost) { return cost->scale == 0 ? HUGE_FACTOR : 1; }

static bool is_one_set(const Cost *cost) {
    const double *x = cost->points[ROWS], *y = cost->points[COLS];
    return cost->count[ROWS] == cost->count[COLS] &&
           (x == y || memcmp(x, y, (size_t)cost->count[ROWS] * cost->dimensions * sizeof *x) == 0);
}

typedef struct {
    const Cost *cost;
    bool one_set;
    int parts;
    double *low, *high; /* a box for each part, `stride` apart */
    int64_t stride;
} Boxes;

static Status bound_part(void *context, Worker *worker, int64_t part) {
    enum { STEP = 256 };
    const Boxes *boxes = context;
    const Cost *cost = boxes->cost;
    double *low = boxes->low + part * boxes->stride, *high = boxes->high + part * boxes->stride;
    for (int32_t k = 0; k < cost->dimensions; k++) low[k] = INFINITY, high[k] = -INFINITY;
    for (Side side = boxes->one_set; side <= COLS; side++) {
        for (int32_t first = (int32_t)part * STEP; first < cost->count[side]; first += boxes->parts * STEP) {
            const int32_t count = (int32_t)min_int(STEP, cost->count[side] - first);
            if (!DISPATCH(widen_box)(point_at(cost, side, first), count, cost->dimensions, low, high))
                return STATUS_BAD_VALUE;
            TRY(worker_spend(worker, (int64_t)count * cost->dimensions));
        }
    }
    return STATUS_OK;
}

/* A search over a large vocabulary spends a fair share of its time here, so that is shared among threads. */
static Status bounding_box(const Cost *cost, bool one_set, Worker *worker, double **low, double **high) {
    const double values = ((double)cost->count[ROWS] + cost->count[COLS]) * cost->dimensions;
    Boxes boxes = {cost, one_set, values > 1e6 ? 8 : 1, .stride = round_up(cost->dimensions, WIDEST_LANES)};
    *low = boxes.low = ARENA_ARRAY(&worker->arena, double, boxes.parts * boxes.stride);
    *high = boxes.high = ARENA_ARRAY(&worker->arena, double, boxes.parts * boxes.stride);
    TRY(worker_memory(worker));
    if (boxes.parts == 1) return bound_part(&boxes, worker, 0);
    TRY(parallel_for(worker, boxes.parts, 0.3 * values / boxes.parts, bound_part, &boxes, NULL));
    for (int64_t at = boxes.stride; at < boxes.parts * boxes.stride; at += boxes.stride)
        for (int32_t k = 0; k < cost->dimensions; k++)
            boxes.low[k] = lesser(boxes.low[at + k], boxes.low[k]),
            boxes.high[k] = greater(boxes.high[at + k], boxes.high[k]);
    return STATUS_OK;
}

Status prepare_points(Cost *cost, Worker *worker) {
    const ArenaMark mark = arena_mark(&worker->arena);
    double *low, *high;
    const bool one_set = is_one_set(cost);
    TRY(bounding_box(cost, one_set, worker, &low, &high));
    double largest = 0;
    for (int32_t k = 0; k < cost->dimensions; k++) largest = greater(greater(-low[k], high[k]), largest);

    cost->scale = largest > HUGE_COORDINATE ? 0 : 1;
    double diameter = cost->count[ROWS] || cost->count[COLS] ? point_distance(cost, low, high) : 0;
    if (cost->metric == METRIC_COSINE) diameter = sqrt(2 * diameter) + angle_error(cost);
    if (diameter == 0) diameter = greater(largest * distance_factor(cost), 1);
    if (cost->scale != 0) cost->scale = 0.5 / power_of_two_below(diameter);
    const bool kernels_fit = cost->scale != 0 && largest * cost->scale <= HUGE_COORDINATE;
    cost->unit = kernels_fit ? 0 : diameter;
    cost->low = 0;
    cost->high = kernels_fit ? 1 : COST_CAP;
    cost->forbids = false;
    cost->no_shortcuts = one_set && cost->p == 1 && cost->metric != METRIC_COSINE && !cost->negate;
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

static double fold_differences(const Cost *cost, const double *x, const double *y, double before,
                               double after, Metric metric) {
    double folded = 0;
    for (int32_t k = 0; k < cost->dimensions; k++) {
        const double gap = fabs(x[k] * before - y[k] * before) * after;
        folded = metric == METRIC_CHEBYSHEV ? greater(gap, folded)
                                            : folded + (metric == METRIC_CITYBLOCK ? gap : gap * gap);
    }
    return folded;
}

static bool squares_are_safe(double sum) { return sum > 0x1p-900 && sum < 0x1p900; }

double point_distance(const Cost *cost, const double *x, const double *y) {
    const double factor = distance_factor(cost);
    const double folded = DISPATCH(fold_pair)(x, y, cost->dimensions, factor, cost->metric);
    if (cost->metric != METRIC_EUCLIDEAN) return cost->metric == METRIC_COSINE ? folded / 2 : folded;
    if (squares_are_safe(folded)) return sqrt(folded);
    const double size = power_of_two_below(fold_differences(cost, x, y, factor, 1, METRIC_CHEBYSHEV));
    return size * sqrt(fold_differences(cost, x, y, factor, 1 / size, METRIC_EUCLIDEAN));
}

double pair_distance(const Cost *cost, int32_t row, int32_t col) {
    const double distance = point_distance(cost, point_at(cost, ROWS, row), point_at(cost, COLS, col));
    const bool blurred =
        cost->metric == METRIC_COSINE && 2 * distance < small_angle(cost) * small_angle(cost);
    return blurred ? acute_cosine_distance(cost, row, col) : distance;
}

double point_cost(const Cost *cost, int32_t row, int32_t col) {
    const double *x = point_at(cost, ROWS, row), *y = point_at(cost, COLS, col);
    if (cost->metric == METRIC_EUCLIDEAN &&
        cost->p == 2) /* no root to square again, so integers stay exact */
        return DISPATCH(fold_pair)(x, y, cost->dimensions, 1, cost->metric);
    return raise_to(pair_distance(cost, row, col) / distance_factor(cost), cost->p);
}

double capped_cost(const Cost *cost, int32_t row, int32_t col) {
    return lesser(raise_to(pair_distance(cost, row, col) / cost->unit, cost->p), COST_CAP);
}

double solver_length(const Cost *cost) {
    if (cost->unit != 0) return cost->unit;
    return cost->metric == METRIC_COSINE ? 0.5 / cost->scale / cost->scale : 1 / cost->scale;
}
