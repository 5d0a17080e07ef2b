/* Poses one drawn problem to the core, in each of the ways that its callers do. */
#include "batch/nearest.h"
#include "checks.h"
#include "line/line.h"
#include "runtime/isa.h"

int workers = 1;
Status (*run_core)(Call call, void *arguments) = run_plainly;

static bool keep_going(void *context, const Progress *progress) {
    return (void)context, (void)progress, true;
}

Status run_plainly(Call call, void *arguments) {
    Host host = {.workers = workers, .keep_going = keep_going};
    Worker worker;
    worker_open(&worker, &host);
    const Status status = call(arguments, &worker);
    worker_close(&worker);
    return status;
}

typedef struct {
    Problem problem;
    Solution solution;
    Status status;
    double slack;
} Solve;

static Status call_transport(void *arguments, Worker *worker) {
    Solve *solve = arguments;
    Problem problem = solve->problem;
    Cost cost = *problem.cost;
    solve->solution.entries = 0;
    TRY(transport_prepare(&problem, &cost, worker));
    return transport_solve(&problem, worker, &solve->solution);
}

static Solve solve_and_judge(Problem problem) {
    const int32_t n = problem.weights[ROWS].count, m = problem.weights[COLS].count;
    const bool matching = problem.weights[ROWS].ones;
    Solve solve = {.problem = problem, .solution.flow = matching ? NULL : SCRATCH(double, n + m)};
    EACH_SIDE {
        solve.solution.ends[side] = SCRATCH(int64_t, matching ? min_int(n, m) : n + m);
        solve.solution.duals[side] = SCRATCH(double, problem.weights[side].count);
        solve.solution.basis[side] = matching ? NULL : SCRATCH(int32_t, n + m + 1);
    }
    problem_at_hand = &problem;
    solve.status = run_core(call_transport, &solve);
    solve.slack = judge_transport(&problem, solve.status, &solve.solution);
    problem_at_hand = NULL;
    return solve;
}

typedef struct {
    LineMeasure measure;
    Source sources[2];
    double distance;
} Line;

static Status call_line(void *arguments, Worker *worker) {
    Line *line = arguments;
    return line_distance(worker, &line->measure, line->sources[0], line->sources[1], &line->distance);
}

static void measure_and_judge(const double *values[2], const Weights weights[2], double p) {
    Line line = {.measure.p = p};
    EACH_SIDE line.sources[side] = (Source){values[side], weights[side].values, weights[side].count, 1, 1};
    const Status status = run_core(call_line, &line);
    REQUIRE(status == STATUS_OK || status == STATUS_OVERFLOW, "status %d", status);
    judge_line(values, weights, p, status == STATUS_OK ? line.distance : INFINITY);

    /* The other measures are only watched for faults of memory. */
    line.measure = draw_below(2) ? (LineMeasure){.p = ONE_OF(1, 2, 3), .period = ONE_OF(1, 7, 1e-200, 1e200)}
                                 : (LineMeasure){.p = ONE_OF(2, 3, INFINITY), .of_cdfs = draw_below(2)};
    const Status other = run_core(call_line, &line);
    REQUIRE(other == STATUS_OK ? line.distance >= 0 : other == STATUS_OVERFLOW, "status %d", other);
}

static void check_line(int32_t most) {
    Weights weights[2];
    EACH_SIDE {
        weights[side].count = draw_count(most) * ONE_OF(1, 1, 1, 5, 30);
        weights[side].values = draw_below(2) ? draw_weights(weights[side].count) : NULL;
    }
    const double *values = draw_values(weights[ROWS].count + weights[COLS].count, true);
    measure_and_judge((const double *[]){values, values + weights[ROWS].count}, weights,
                      ONE_OF(1, 1, 2, 1.5, 7));
}

static double total_of(const double *weights, int32_t count) {
    Real total = 0;
    for (int32_t k = 0; k < count; k++) total += weights[k];
    return (double)total;
}

/* Under the rules that need equal totals, they sum to 1. */
static double *weights_for(Totals totals, int32_t count) {
    double *weights = draw_weights(count);
    const double total = total_of(weights, count);
    for (int32_t k = 0; k < count && (totals == TOTALS_CLOSE || totals == TOTALS_EQUAL); k++)
        weights[k] /= total;
    return weights;
}

static void check_transport(const int32_t count[2]) {
    Cost cost = {0};
    Problem problem = {.cost = &cost};
    const CostKind kind = (CostKind)draw_below(3);
    draw_cost(&cost, count, kind);
    draw_rule(&problem, &cost);
    for (int again = draw_below(3) == 0; again >= 0; again--) {
        const int style = draw_below(6);
        EACH_SIDE problem.weights[side] = (Weights){
            .values = style ? weights_for(problem.totals, count[side]) : NULL, .count = count[side]};
        if (style == 1 && count[ROWS] == count[COLS]) problem.weights[COLS] = problem.weights[ROWS];
        if (style == 2) { /* equal totals, in whole units */
            const int units = 1 + draw_below(4 * count[ROWS]);
            EACH_SIDE {
                double *weights = INPUT(double, count[side]);
                for (int k = 0; k < units; k++) weights[draw_below(count[side])]++;
                problem.weights[side].values = weights;
            }
        }
        const Solve solve = solve_and_judge(problem);
        const Solution *s = &solve.solution;
        if (solve.status != STATUS_OK) return;
        if (problem.root && cost.dimensions == 1) {
            judge_line(cost.points, problem.weights, cost.p, s->value);
            measure_and_judge(cost.points, problem.weights, cost.p);
        }
        problem.warm =
            (WarmStart){{s->duals[ROWS], s->duals[COLS]}, {s->basis[ROWS], s->basis[COLS]}, s->arcs};
        if (again && draw_below(2)) draw_cost(&cost, count, kind);
    }
}

static void check_matching(const int32_t count[2]) {
    const CostKind kind = (CostKind)draw_below(3);
    const int variant = draw_below(4);
    Cost cost = {.negate = variant == 0};
    draw_cost(&cost, count, kind);
    Problem problem = {.cost = &cost, .totals = variant == 1 ? TOTALS_OPTIONAL : TOTALS_SMALLER};
    problem.penalty = ONE_OF(0, 0.3, 1, 2, 30, -1, 1e9, 1e100);
    EACH_SIDE problem.weights[side] = (Weights){.count = count[side], .ones = true};
    solve_and_judge(problem);
}

enum { MOST_ITEMS = 6 };

typedef struct {
    Batch batch;
    enum { PAIRS, MATRIX, NEAREST } form;
    int64_t k, indices[MOST_ITEMS * MOST_ITEMS];
    double values[MOST_ITEMS * MOST_ITEMS];
} Many;

static Status call_batch(void *arguments, Worker *worker) {
    Many *many = arguments;
    Batch batch = many->batch;
    Cost cost = *batch.costs;
    batch.costs = &cost;
    if (many->form == PAIRS) return batch_pairs(&batch, worker, many->values, NULL);
    if (many->form == MATRIX) return batch_matrix(&batch, worker, false, many->values);
    return batch_nearest(&batch, (Centres[2]){0}, many->k, worker, many->values, many->indices);
}

/* Histograms over all of the cost's bins, or clouds that share out its points. `own` gets each item alone. */
static Items draw_items(const Batch *batch, Side side, int32_t bins, int count, Weights *own) {
    const bool clouds = batch->layout == COSTS_CLOUDS, sparse = !clouds && draw_below(2);
    int64_t *starts = SCRATCH(int64_t, count + 1), at = 0;
    double *weights = INPUT(double, count *bins), *totals = SCRATCH(double, count);
    int32_t *index = SCRATCH(int32_t, count *bins);
    for (int item = 0; item < count; starts[++item] = at) {
        const int32_t size = clouds ? (item + 1) * bins / count - item * bins / count : bins;
        own[item] = (Weights){.values = weights_for(batch->options.totals, size), .count = size};
        totals[item] = total_of(own[item].values, size);
        for (int32_t k = 0; k < size; k++)
            if (!sparse || own[item].values[k] > 0) index[at] = k, weights[at++] = own[item].values[k];
    }
    return (Items){
        count, starts, weights, sparse ? index : NULL, bins, clouds ? batch->costs->points[side] : NULL,
        totals};
}

static void judge_nearest(const Many *many, int query, const Solve *solves, int count) {
    const int64_t *found = many->indices + query * many->k;
    const double *values = many->values + query * many->k;
    bool listed[MOST_ITEMS] = {0};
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

static void check_batch(const int32_t count[2]) {
    Cost cost = {0};
    draw_cost(&cost, count, (CostKind)draw_below(3));
    Many many = {.batch.costs = &cost, .form = draw_below(3)};
    Batch *batch = &many.batch;
    draw_rule(&batch->options, &cost);
    batch->layout = batch->options.root ? COSTS_CLOUDS : COSTS_SHARED;
    const int items = 1 + draw_below((int)min_int(MOST_ITEMS, min_int(count[ROWS], count[COLS])));
    many.k = 1 + draw_below(items);
    Weights own[2][MOST_ITEMS];
    EACH_SIDE batch->items[side] = draw_items(batch, side, count[side], items, own[side]);
    const Status status = run_core(call_batch, &many);
    bool explained = status == STATUS_OK;
    for (int i = 0; i < items; i++) {
        Solve solves[MOST_ITEMS];
        for (int j = 0; j < items; j++) {
            if (many.form == PAIRS && i != j) continue;
            Cost part = cost;
            Problem problem = batch->options;
            problem.cost = &part;
            EACH_SIDE {
                problem.weights[side] = own[side][side == ROWS ? i : j];
                if (batch->layout != COSTS_CLOUDS) continue;
                part.count[side] = problem.weights[side].count;
                part.points[side] += batch->items[side].starts[side == ROWS ? i : j] * cost.dimensions;
            }
            solves[j] = solve_and_judge(problem);
            if (solves[j].status != STATUS_OK) solves[j].solution.value = NAN; /* its duals may overflow */
            explained |= solves[j].status == status;
            if (status != STATUS_OK || many.form == NEAREST) continue;
            const double value = many.values[many.form == PAIRS ? i : i * items + j];
            REQUIRE(solves[j].status == STATUS_OVERFLOW ||
                        fabs(value - solves[j].solution.value) <= solves[j].slack,
                    "%.17g in a batch, %.17g alone", value, solves[j].solution.value);
        }
        if (status == STATUS_OK && many.form == NEAREST) judge_nearest(&many, i, solves, items);
    }
    REQUIRE(explained, "status %d, which no pair has alone", status);
}

void check_problem(int32_t most_points) {
    for (isa_active = (Isa)draw_below(3); !isa_supported(isa_active);) isa_active--;
    int32_t count[2];
    EACH_SIDE count[side] = most_points > 100 ? 1 + draw_below(most_points) : draw_count(most_points);
    if (draw_below(3) == 0) count[COLS] = count[ROWS];
    const int kind = draw_below(8);
    if (kind == 0)
        check_line(most_points);
    else
        (kind == 1 ? check_batch : kind < 4 ? check_matching : check_transport)(count);
    free_buffers();
}

/* The first byte seeds whatever the others are too few to choose. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (count == 0) return 0;
    start_drawing(bytes + 1, count - 1, bytes[0]);
    check_problem(80);
    return 0;
}
