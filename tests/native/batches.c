/* Poses collections of transport problems, and compares each answer with that of the same problem alone. */
#include "batch/nearest.h"
#include "checks.h"

enum { MOST_ITEMS = 6, MOST_CORPUS = 24 };

typedef struct {
    enum { PAIRS, PLANS, MATRIX, SYMMETRIC, NEAREST } form;
    Batch batch;
    Cost costs[MOST_ITEMS];      /* of each item, as the batch should read them */
    Weights own[2][MOST_CORPUS]; /* likewise */
    Centres centres[2];
    int64_t k, indices[MOST_ITEMS * MOST_CORPUS];
    double values[MOST_ITEMS * MOST_CORPUS];
    Solution solutions[MOST_ITEMS];
} Many;

static Status call_batch(void *arguments, Worker *worker) {
    Many *many = arguments;
    Batch batch = many->batch;
    Cost costs[MOST_ITEMS];
    batch.costs = memcpy(costs, many->costs, sizeof costs);
    if (many->form == PAIRS) return batch_pairs(&batch, worker, many->values, NULL);
    if (many->form == PLANS) return batch_pairs(&batch, worker, NULL, many->solutions);
    if (many->form == NEAREST)
        return batch_nearest(&batch, many->centres, many->k, worker, many->values, many->indices);
    return batch_matrix(&batch, worker, many->form == SYMMETRIC, many->values);
}

/* Histograms over all of the cost's bins, or clouds that share out its points. */
static void draw_items(Many *many, Side side, int32_t bins, int count) {
    Batch *batch = &many->batch;
    Weights *own = many->own[side];
    const bool clouds = batch->layout == COSTS_CLOUDS, sparse = !clouds && draw_below(2);
    const bool matching = batch->options.weights[side].ones, uniform = matching || (clouds && draw_below(2));
    int64_t *starts = SCRATCH(int64_t, count + 1), at = 0;
    double *weights = INPUT(double, count *bins), *totals = SCRATCH(double, count);
    int32_t *index = SCRATCH(int32_t, count *bins);
    for (int item = 0; item < count; starts[++item] = at) {
        const int32_t size = clouds ? (item + 1) * bins / count - item * bins / count : bins;
        const double *drawn = uniform ? NULL : draw_weights_for(batch->options.totals, size);
        own[item] = (Weights){.values = drawn, .count = size, .ones = matching};
        totals[item] = uniform ? size : total_of(drawn, size);
        for (int32_t k = 0; k < size; k++)
            if (uniform || !sparse || drawn[k] > 0) index[at] = k, weights[at++] = uniform ? 1 : drawn[k];
    }
    batch->items[side] = matching ? (Items){.count = count}
                                  : (Items){count,
                                            starts,
                                            uniform ? NULL : weights,
                                            sparse ? index : NULL,
                                            bins,
                                            clouds ? many->costs->points[side] : NULL,
                                            clouds ? many->costs->vectors[side] : NULL,
                                            totals};
}

static void draw_costs(Many *many, const int32_t count[2], int items) {
    Cost *first = many->costs;
    if (many->batch.layout == COSTS_STACKED) {
        draw_cost(first, (int32_t[]){items * count[ROWS], count[COLS]}, COST_DENSE);
        first->transposed = false, first->count[ROWS] = count[ROWS], first->count[COLS] = count[COLS];
    }
    for (int item = 1; item < items; item++) {
        Cost *cost = memcpy(first + item, first, sizeof *cost);
        if (many->batch.layout == COSTS_LISTED) draw_cost(cost, count, (CostKind)draw_below(3));
        if (many->batch.layout == COSTS_STACKED)
            cost->values = matrix_address(first, item * count[ROWS] * count[COLS]);
    }
}

static Centres find_centres(const Many *many, Side side) {
    const Items *items = &many->batch.items[side];
    const int32_t d = many->costs->dimensions;
    double *centres = SCRATCH(double, items->count *d), *errors = SCRATCH(double, items->count);
    for (int64_t at = 0; at < items->count * d; at++) {
        const Weights *own = &many->own[side][at / d];
        const double *column =
            many->costs->points[side] + (items->points ? items->starts[at / d] * d : 0) + at % d;
        Real sum = 0;
        for (int32_t k = 0; k < own->count; k++) {
            sum += (Real)column[k * d] * (own->values ? own->values[k] : 1);
            errors[at / d] = greater(1e-15 * d * fabs(column[k * d]) + 1e-300, errors[at / d]);
        }
        centres[at] = (double)(sum / items->totals[at / d]);
    }
    return (Centres){centres, errors};
}

static Solve solve_alone(const Many *many, int row, int col, Cost *cost) {
    Problem problem = many->batch.options;
    *cost = many->costs[row];
    problem.cost = cost;
    EACH_SIDE {
        const int item = side == ROWS ? row : col;
        problem.weights[side] = many->own[side][item];
        if (many->batch.layout != COSTS_CLOUDS) continue;
        cost->count[side] = problem.weights[side].count;
        const int64_t start = many->batch.items[side].starts[item] * cost->dimensions;
        cost->points[side] += start;
        if (cost->vectors[side]) cost->vectors[side] += start;
    }
    Solve solve = solve_and_judge(problem);
    if (solve.status != STATUS_OK) solve.solution.value = NAN; /* its duals may overflow */
    return solve;
}

static void judge_nearest(const Many *many, int query, const Solve *solves, int count) {
    const int64_t *found = many->indices + query * many->k;
    const double *values = many->values + query * many->k;
    bool listed[MOST_CORPUS] = {0};
    for (int at = 0; at < many->k; listed[found[at++]] = true) {
        REQUIRE(0 <= found[at] && found[at] < count && !listed[found[at]], "neighbour %d", at);
        REQUIRE(at == 0 || values[at - 1] <= values[at], "neighbours out of order");
        const Solve *solve = &solves[found[at]];
        REQUIRE(!(fabs(values[at] - solve->solution.value) > solve->slack), "a neighbour at %g", values[at]);
    }
    for (int j = 0; j < count; j++)
        REQUIRE(listed[j] || !(solves[j].solution.value + solves[j].slack < values[many->k - 1]), "missed %d",
                j);
}

static void judge_batch(const Many *many, Status status) {
    const int rows = (int)many->batch.items[ROWS].count, cols = (int)many->batch.items[COLS].count;
    bool explained = status == STATUS_OK;
    for (int i = 0; i < rows; i++) {
        Solve solves[MOST_CORPUS];
        for (int j = 0; j < cols; j++) {
            if (many->form <= PLANS && i != j) continue;
            Cost cost;
            const Solve alone = solves[j] = solve_alone(many, i, j, &cost);
            explained |= alone.status == status;
            if (status != STATUS_OK || many->form == NEAREST) continue;
            if (many->form == PLANS) judge_transport(&alone.problem, status, &many->solutions[i]);
            const double value = many->form == PLANS ? many->solutions[i].value
                                                     : many->values[many->form == PAIRS ? i : i * cols + j];
            REQUIRE(alone.status == STATUS_OVERFLOW || fabs(value - alone.solution.value) <= alone.slack,
                    "%.17g in a batch, %.17g alone", value, alone.solution.value);
        }
        if (status == STATUS_OK && many->form == NEAREST) judge_nearest(many, i, solves, cols);
    }
    REQUIRE(explained, "status %d, which no pair has alone", status);
}

void check_batch(const int32_t shape[2]) {
    Many many = {.form = min_int(draw_below(NEAREST + 3), NEAREST)};
    Batch *batch = &many.batch;
    Cost *cost = many.costs;
    const bool paired = many.form <= PLANS, symmetric = many.form == SYMMETRIC;
    const int32_t count[2] = {shape[ROWS], shape[symmetric ? ROWS : COLS]};
    const bool matching = many.form == PLANS && draw_below(2);
    cost->negate = matching && draw_below(4) == 0;
    draw_cost(cost, count, symmetric ? COST_POINTS : (CostKind)min_int(draw_below(4), COST_POINTS));
    if (symmetric) cost->points[COLS] = cost->points[ROWS], cost->vectors[COLS] = cost->vectors[ROWS];
    draw_rule(&batch->options, cost);
    if (matching)
        batch->options = (Problem){.totals = TOTALS_SMALLER, .weights = {{.ones = true}, {.ones = true}}};
    batch->layout = batch->options.root ? COSTS_CLOUDS
                    : paired            ? (CostLayout)draw_below(COSTS_CLOUDS)
                                        : COSTS_SHARED;

    int items[2];
    items[ROWS] = items[COLS] = 1 + draw_below((int)min_int(MOST_ITEMS, min_int(count[ROWS], count[COLS])));
    if (many.form == NEAREST && draw_below(2))
        items[ROWS] = 1,
        items[COLS] =
            1 + draw_below((int)min_int(MOST_CORPUS, batch->options.root ? count[COLS] : MOST_CORPUS));
    many.k = 1 + draw_below(draw_below(2) ? items[COLS] : 1);
    draw_costs(&many, count, items[ROWS]);
    EACH_SIDE draw_items(&many, side, count[side], items[side]);
    if (symmetric)
        batch->items[COLS] = batch->items[ROWS], memcpy(many.own[COLS], many.own[ROWS], sizeof *many.own);
    for (int item = 0; item < items[ROWS] && many.form == PLANS; item++)
        many.solutions[item] = new_solution(many.own[ROWS][item].count, many.own[COLS][item].count, matching);
    if (many.form == NEAREST && cost->kind == COST_POINTS && cost->metric != METRIC_COSINE &&
        batch->options.totals <= TOTALS_CLOSE)
        EACH_SIDE many.centres[side] = find_centres(&many, side);
    judge_batch(&many, run_core(call_batch, &many));
}
