#include "transport/attempt.h"

#include "cost/metric.h"

static double longest_move(const Attempt *attempt) {
    const Cost *cost = &attempt->cost;
    double longest = 0;
    int32_t ends[2];
    for (int32_t k = 0; k < attempt->solved.simplex.tree.count; k++)
        if (find_entry(&attempt->solved, k, ends))
            longest = greater(pair_distance(cost, ends[ROWS], ends[COLS]), longest);
    return longest;
}

static Status attempt_solve(const Problem *problem, Worker *worker, Attempt *attempt) {
    attempt->solved.level.source.cost = &attempt->cost;
    TRY(balance_masses(problem, worker, &attempt->solved.level, &attempt->masses));
    if (attempt->masses.moved == 0) return STATUS_OK;
    if (attempt->value_only && attempt->cost.no_shortcuts && problem->totals <= TOTALS_EQUAL)
        TRY(leave_shared_mass(attempt->solved.level.source.sites, worker));
    return solve_level(&attempt->solved.level, &problem->warm, worker, &attempt->solved.simplex);
}

static bool plan_underflows(const Attempt *attempt) {
    return cost_underflows(&attempt->cost, simplex_mean_cost(&attempt->solved.simplex));
}

/* Solves again, in other units, until the costs in use neither underflow nor reach the cap. The longest move
 * of a plan is always a unit that is large enough; every second try bisects, since a huge p gains little from
 * each. */
static Status refit_unit(const Problem *problem, Worker *worker, ArenaMark start, Attempt *attempt) {
    double too_small = 0x1p-1074, enough = INFINITY;
    for (bool bisect = false;; bisect = !bisect) {
        const double longest = longest_move(attempt), unit = attempt->cost.unit;
        const bool capped = unit != 0 && raise_to(longest / unit, attempt->cost.p) >= COST_CAP;
        if (longest == 0 || (!capped && (!plan_underflows(attempt) || longest == unit))) return STATUS_OK;
        if (capped && unit == enough) return STATUS_OK;
        if (capped) too_small = unit;
        enough = lesser(longest, enough);
        attempt->cost.unit = bisect ? greater(sqrt(too_small) * sqrt(enough), too_small) : enough;
        attempt->cost.high = COST_CAP;
        arena_release(&worker->arena, start);
        TRY(attempt_solve(problem, worker, attempt));
    }
}

/* A limit that underflows beside the points' largest cost would count as 0, so it becomes the unit. */
static void fit_unit_to_limit(Cost *cost, double limit) {
    if (cost->kind != COST_POINTS || limit == 0 || !cost_underflows(cost, cost_to_solver(cost, limit)))
        return;
    cost->unit = greater(pow(limit, 1 / cost->p) * distance_factor(cost), 0x1p-1074);
    cost->high = COST_CAP;
}

Status solve_in_fitting_units(const Problem *problem, Worker *worker, Attempt *attempt) {
    const ArenaMark start = arena_mark(&worker->arena);
    const Cost *cost = &attempt->cost;
    if (problem->totals == TOTALS_OPTIONAL) fit_unit_to_limit(&attempt->cost, fabs(problem->penalty));
    TRY(attempt_solve(problem, worker, attempt));
    const bool doubtful = attempt->masses.moved > 0 && may_need_refitting(cost) &&
                          (cost->unit != 0 || plan_underflows(attempt));
    return doubtful ? refit_unit(problem, worker, start, attempt) : STATUS_OK;
}
