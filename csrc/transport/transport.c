#include "transport/transport.h"

#include "cost/farthest.h"
#include "cost/metric.h"
#include "transport/attempt.h"
#include "transport/duals.h"

/* a * b / c, though either step alone might leave the range of doubles. */
static double product_over(double a, double b, double c) {
    int exponent[3];
    const double fraction = frexp(a, &exponent[0]) * frexp(b, &exponent[1]) / frexp(c, &exponent[2]);
    return ldexp(fraction, exponent[0] + exponent[1] - exponent[2]);
}

/* `sum` is the plan's cost in the solver's units. */
static Status report_value(const Problem *problem, const Cost *cost, const Masses *masses, double sum,
                           Solution *solution) {
    const double divisor = problem->per_unit ? masses->moved : 1;
    const bool penalised = problem->totals == TOTALS_PENALISED && masses->excess > 0;
    solution->value = problem->root ? raise_to(sum * masses->flow_unit, 1 / cost->p) * solver_length(cost) /
                                          distance_factor(cost)
                                    : cost_to_caller(cost, sum, masses->flow_unit / divisor);
    if (penalised) solution->value += product_over(problem->penalty, masses->excess, divisor);
    solution->mass = masses->moved;
    solution->entries = solution->arcs = 0;
    return isfinite(solution->value) ? STATUS_OK : STATUS_OVERFLOW;
}

static Status solve_by_paths(const Problem *problem, const Masses *masses, Worker *worker, Solution *solution,
                             bool *solved) {
    const Cost *cost = problem->cost;
    Pairs pairs;
    const bool optional = problem->totals == TOTALS_OPTIONAL;
    const double limit =
        optional ? lesser(cost_to_solver(cost, problem->penalty), LARGEST_SAFE_COST) : INFINITY;
    TRY(match_by_paths(cost, limit, problem->warm.duals[COLS], worker, &pairs, solved));
    if (!*solved) return STATUS_OK;
    const double sum = pairs_cost(cost, &pairs);
    if (may_need_refitting(cost) &&
        (cost->unit != 0 || cost_underflows(cost, sum / cost->count[pairs.short_side])))
        *solved = false;
    if (!*solved) return STATUS_OK;
    TRY(report_value(problem, cost, masses, sum, solution));
    if (solution->ends[ROWS]) write_pairs(cost, &pairs, masses->flow_unit, solution);
    return solution->duals[ROWS] ? convert_duals(cost, solution->duals) : STATUS_OK;
}

/* If a site stays unmatched at a charge that had to be clipped, every dual is that charge or its negative. */
static bool restore_clipped_charge(const Problem *problem, const Slack *slack, Solution *solution) {
    const int32_t *count = problem->cost->count;
    if (fabs(slack->cost) != LARGEST_SAFE_COST || 2 * solution->entries == count[ROWS] + count[COLS])
        return false;
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < count[side]; k++)
            solution->duals[side][k] = solution->duals[side][k] / slack->cost * (problem->penalty / 2);
    return true;
}

static Status solve_by_simplex(const Problem *problem, const Cost *cost, bool matching, Worker *worker,
                               Solution *solution) {
    Attempt attempt;
    const Solved *solved = &attempt.solved;
    attempt.cost = *cost;
    attempt.value_only = !solution->ends[ROWS] && !solution->duals[ROWS];
    attempt.solved.level.matching = matching;
    TRY(solve_in_fitting_units(problem, worker, &attempt));
    const bool moved = attempt.masses.moved > 0;
    TRY(report_value(problem, &attempt.cost, &attempt.masses, moved ? plan_cost(solved) : 0, solution));
    if (moved && solution->ends[ROWS]) TRY(write_plan(solved, attempt.masses.flow_unit, worker, solution));
    if (moved && solution->basis[ROWS]) write_basis(solved, solution);
    if (!solution->duals[ROWS]) return STATUS_OK;
    TRY(write_duals(&solved->level, moved ? &solved->simplex : NULL, problem->totals > TOTALS_EQUAL, worker,
                    solution->duals));
    if (restore_clipped_charge(problem, &solved->level.slack, solution)) return STATUS_OK;
    return convert_duals(&attempt.cost, solution->duals);
}

/* Where the charge for unmatched sites dwarfs the pairs' costs, it settles their number but blurs their
 * choice. So choose that many again, without it. The duals stay: they are as exact as their size allows. */
static Status rematch(const Problem *problem, Worker *worker, Solution *solution) {
    Problem partial = *problem;
    partial.totals = TOTALS_PARTIAL;
    partial.mass = (double)solution->entries;
    Solution pairs = {.ends = {solution->ends[ROWS], solution->ends[COLS]}};
    TRY(solve_by_simplex(&partial, problem->cost, false, worker, &pairs));
    solution->value = pairs.value;
    return STATUS_OK;
}

static bool charge_drowns_costs(const Problem *problem, const Solution *solution) {
    const int64_t unmatched =
        problem->weights[ROWS].count + problem->weights[COLS].count - 2 * solution->entries;
    return solution->entries > 0 &&
           fabs(problem->penalty) * (double)unmatched > 0x1p6 * fabs(solution->value);
}

static Status solve_as_stored(const Problem *problem, Worker *worker, Solution *solution) {
    const ArenaMark start = arena_mark(&worker->arena);
    Masses masses = {.moved = 1, .flow_unit = 1};
    const bool optional = problem->totals == TOTALS_OPTIONAL;
    const bool matching = !optional && is_matching(problem, &masses);
    bool solved = false;
    const Status status =
        matching || optional ? solve_by_paths(problem, &masses, worker, solution, &solved) : STATUS_OK;
    arena_release(&worker->arena, start);
    if (solved || (status != STATUS_OK && status != STATUS_INFEASIBLE)) return status;

    Cost cost = *problem->cost;
    if (cost.unchecked) TRY(cost_prepare(&cost, worker));
    /* Unless the paths were blocked by the overflow of costs that have now been scaled down. */
    if (status == STATUS_INFEASIBLE && cost.scale == problem->cost->scale) return status;
    TRY(solve_by_simplex(problem, &cost, matching, worker, solution));
    arena_release(&worker->arena, start);
    return optional && charge_drowns_costs(problem, solution) ? rematch(problem, worker, solution)
                                                              : STATUS_OK;
}

static Status match_nothing(const Problem *problem, Solution *solution) {
    solution->value = solution->mass = 0;
    solution->entries = solution->arcs = 0;
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < problem->weights[side].count; k++)
            solution->duals[side][k] = problem->totals == TOTALS_OPTIONAL ? problem->penalty / 2 : 0;
    return STATUS_OK;
}

Status transport_prepare(Problem *problem, Cost *cost, Worker *worker) {
    problem->cost = cost;
    const bool wants_largest = problem->totals == TOTALS_PENALISED && isnan(problem->penalty);
    /* An easy matching reads the matrix only once, so a pass to check it would double the time. */
    if (cost->kind == COST_DENSE && !wants_largest && is_matching(problem, &(Masses){0})) {
        cost_trust(cost);
        return STATUS_OK;
    }
    TRY(cost_prepare(cost, worker));
    return wants_largest ? largest_cost(cost, worker, &problem->penalty) : STATUS_OK;
}

Status transport_solve(const Problem *problem, Worker *worker, Solution *solution) {
    const Cost *cost = problem->cost;
    if (problem->weights[ROWS].ones && (cost->count[ROWS] == 0 || cost->count[COLS] == 0))
        return match_nothing(problem, solution);
    if (!cost->transposed) return solve_as_stored(problem, worker, solution);
    Problem turned = *problem;
    Solution result = *solution;
    for (Side side = ROWS; side <= COLS; side++) {
        turned.weights[side] = problem->weights[!side];
        turned.warm.duals[side] = problem->warm.duals[!side];
        turned.warm.basis[side] = problem->warm.basis[!side];
        result.ends[side] = solution->ends[!side];
        result.duals[side] = solution->duals[!side];
        result.basis[side] = solution->basis[!side];
    }
    TRY(solve_as_stored(&turned, worker, &result));
    solution->value = result.value, solution->mass = result.mass;
    solution->entries = result.entries, solution->arcs = result.arcs;
    return STATUS_OK;
}
