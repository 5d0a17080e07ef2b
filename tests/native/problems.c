/* Draws one problem of any kind; those of transport and matching are posed here. */
#include "checks.h"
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

static Status call_transport(void *arguments, Worker *worker) {
    Solve *solve = arguments;
    Problem problem = solve->problem;
    Cost cost = *problem.cost;
    solve->solution.entries = 0;
    TRY(transport_prepare(&problem, &cost, worker));
    return transport_solve(&problem, worker, &solve->solution);
}

Solution new_solution(int32_t n, int32_t m, bool matching) {
    Solution solution = {.flow = matching ? NULL : SCRATCH(double, n + m)};
    EACH_SIDE {
        solution.ends[side] = SCRATCH(int64_t, matching ? min_int(n, m) : n + m);
        solution.duals[side] = SCRATCH(double, side == ROWS ? n : m);
        solution.basis[side] = matching ? NULL : SCRATCH(int32_t, n + m + 1);
    }
    return solution;
}

Solve solve_and_judge(Problem problem) {
    const Weights *weights = problem.weights;
    Solve solve = {.problem = problem,
                   .solution = new_solution(weights[ROWS].count, weights[COLS].count, weights[ROWS].ones)};
    problem_at_hand = &problem;
    solve.status = run_core(call_transport, &solve);
    solve.slack = judge_transport(&problem, solve.status, &solve.solution);
    problem_at_hand = NULL;
    return solve;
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
            .values = style ? draw_weights_for(problem.totals, count[side]) : NULL, .count = count[side]};
        if (style == 1 && count[ROWS] == count[COLS]) problem.weights[COLS] = problem.weights[ROWS];
        if (style == 3 && count[ROWS] == count[COLS]) { /* the same but for their last digits */
            double *weights = INPUT(double, count[COLS]);
            for (int k = 0; k < count[COLS]; k++)
                weights[k] = problem.weights[ROWS].values[k] * (1 + 0x1p-52 * (draw_below(3) - 1));
            problem.weights[COLS].values = weights;
        }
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
            Source samples[2];
            EACH_SIDE samples[side] =
                (Source){cost.points[side], problem.weights[side].values, count[side], 1, 1};
            judge_line((LineMeasure){.p = cost.p}, samples[ROWS], samples[COLS], s->value);
        }
        if (!again && draw_below(3) == 0) check_audit(&solve);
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
    problem.penalty = ONE_OF(0, 0.3, 1, 2, 30, -1, 1e9, 1e100, -1e100, 1e280, 1e-200);
    EACH_SIDE problem.weights[side] = (Weights){.count = count[side], .ones = true};
    const Solve solve = solve_and_judge(problem);
    if (solve.status == STATUS_OK && draw_below(3) == 0) check_audit(&solve);
}

void check_problem(int32_t most_points) {
    for (isa_active = (Isa)draw_below(3); !isa_supported(isa_active);) isa_active--;
    int32_t count[2];
    EACH_SIDE count[side] = most_points > 100 ? 1 + draw_below(most_points) : draw_count(most_points);
    if (draw_below(3) == 0) count[COLS] = count[ROWS];
    void (*const checks[])(const int32_t count[2]) = {
        check_transport, check_transport, check_transport,  check_transport, check_transport, check_transport,
        check_matching,  check_matching,  check_matching,   check_batch,     check_batch,     check_line,
        check_line,      check_lines,     check_line_plans, check_distances};
    checks[draw_below(sizeof checks / sizeof *checks)](count);
    free_buffers();
}

/* The first byte seeds whatever the others are too few to choose. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    if (count == 0) return 0;
    start_drawing(bytes + 1, count - 1, bytes[0]);
    check_problem(80);
    return 0;
}
