#include "transport/transport.h"

#include "cost/farthest.h"
#include "cost/metric.h"
#include "transport/duals.h"
#include "transport/masses.h"

typedef struct {
    Cost cost;
    Level level;
    Masses masses;
    Simplex simplex;
} Attempt;

/* The ends of the arc above a node, in the caller's numbering. */
static inline void find_ends(const Attempt *attempt, int32_t node, int32_t ends[2]) {
    const Level *level = &attempt->level;
    const int32_t parent = attempt->simplex.tree.node[node].parent;
    const int32_t nodes[2] = {(int32_t)max_int(node, parent), (int32_t)min_int(node, parent)};
    for (Side side = ROWS; side <= COLS; side++) {
        const int32_t place = nodes[side != level->flipped] - first_node(level, side);
        const Sites *sites = &level->source.sites[side];
        ends[side] = place < sites->count ? site_index(sites, place) : SLACK_INDEX;
    }
}

/* Whether the arc above a node is an entry of the plan. */
static inline bool find_entry(const Attempt *attempt, int32_t node, int32_t ends[2]) {
    const Tree *tree = &attempt->simplex.tree;
    if (node == tree->root || tree->node[node].parent == tree->root || !(tree->node[node].flow > 0))
        return false;
    find_ends(attempt, node, ends);
    return ends[ROWS] != SLACK_INDEX && ends[COLS] != SLACK_INDEX;
}

/* In the level's units of flow and cost. */
static double plan_cost(const Attempt *attempt) {
    const Tree *tree = &attempt->simplex.tree;
    const bool slack_costs = attempt->level.slack.cost != 0;
    Sum sum = {0, 0};
    int32_t ends[2];
    for (int32_t k = 0; k < tree->count; k++) {
        const bool counts = slack_costs ? find_entry(attempt, k, ends) : tree->node[k].parent != tree->root;
        sum = sum_add(sum, counts * tree->node[k].flow * tree->node[k].cost);
    }
    return sum_value(sum);
}

static double longest_move(const Attempt *attempt) {
    const Cost *cost = &attempt->cost;
    double longest = 0;
    int32_t ends[2];
    for (int32_t k = 0; k < attempt->simplex.tree.count; k++)
        if (find_entry(attempt, k, ends))
            longest = greater(
                point_distance(cost, point_at(cost, ROWS, ends[ROWS]), point_at(cost, COLS, ends[COLS])),
                longest);
    return longest;
}

static Status attempt_solve(const Problem *problem, Worker *worker, Attempt *attempt) {
    attempt->level.source.cost = &attempt->cost;
    TRY(balance_masses(problem, worker, &attempt->level, &attempt->masses));
    if (attempt->masses.moved == 0) return STATUS_OK;
    return solve_level(&attempt->level, &problem->warm, worker, &attempt->simplex);
}

static bool plan_underflows(const Attempt *attempt) {
    return cost_underflows(&attempt->cost, simplex_mean_cost(&attempt->simplex));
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

static double final_value(const Problem *problem, const Attempt *attempt) {
    const Cost *cost = &attempt->cost;
    const Masses *masses = &attempt->masses;
    const double sum = masses->moved > 0 ? plan_cost(attempt) : 0;
    if (problem->root)
        return raise_to(sum * masses->flow_unit, 1 / cost->p) * solver_length(cost) / distance_factor(cost);
    const double divisor = problem->per_unit ? masses->moved : 1;
    const double extra = problem->totals == TOTALS_PENALISED && masses->excess > 0
                             ? problem->penalty * (masses->excess / divisor)
                             : 0;
    return cost_to_caller(cost, sum, masses->flow_unit / divisor) + extra;
}

/* In order of rows, by counting. */
static Status write_plan(const Attempt *attempt, Worker *worker, Solution *solution) {
    const Tree *tree = &attempt->simplex.tree;
    const Side major = attempt->cost.transposed;
    const int32_t count = attempt->cost.count[major];
    int32_t *start = ARENA_ARRAY(&worker->arena, int32_t, count + 1), ends[2];
    TRY(worker_memory(worker));
    memset(start, 0, ((size_t)count + 1) * sizeof *start);
    for (int32_t k = 0; k < tree->count; k++)
        if (find_entry(attempt, k, ends)) start[ends[major] + 1]++;
    for (int32_t index = 0; index < count; index++) start[index + 1] += start[index];
    solution->entries = start[count];
    for (int32_t k = 0; k < tree->count; k++) {
        if (!find_entry(attempt, k, ends)) continue;
        const int32_t entry = start[ends[major]]++;
        for (Side side = ROWS; side <= COLS; side++) solution->ends[side][entry] = ends[side];
        if (solution->flow) solution->flow[entry] = tree->node[k].flow * attempt->masses.flow_unit;
    }
    return STATUS_OK;
}

static void write_basis(const Attempt *attempt, Solution *solution) {
    const Tree *tree = &attempt->simplex.tree;
    for (int32_t k = tree->previous[tree->root], ends[2]; k != tree->root; k = tree->previous[k]) {
        if (tree->node[k].parent == tree->root) continue;
        find_ends(attempt, k, ends);
        for (Side side = ROWS; side <= COLS; side++) solution->basis[side][solution->arcs] = ends[side];
        solution->arcs++;
    }
}

/* Where the charge for unmatched sites dwarfs the pairs' costs, it settles their number but blurs their
 * choice. So choose that many again, without it. The duals stay: they are as exact as their size allows. */
static Status solve_as_stored(const Problem *problem, Worker *worker, Solution *solution);

static Status rematch(const Problem *problem, Worker *worker, Solution *solution) {
    Problem partial = *problem;
    partial.totals = TOTALS_PARTIAL;
    partial.mass = (double)solution->entries;
    Solution pairs = {.ends = {solution->ends[ROWS], solution->ends[COLS]}};
    TRY(solve_as_stored(&partial, worker, &pairs));
    solution->value = pairs.value;
    return STATUS_OK;
}

static Status solve_as_stored(const Problem *problem, Worker *worker, Solution *solution) {
    const ArenaMark start = arena_mark(&worker->arena);
    Attempt attempt;
    attempt.cost = *problem->cost;
    TRY(attempt_solve(problem, worker, &attempt));
    const bool moved = attempt.masses.moved > 0;
    if (moved && attempt.cost.kind == COST_POINTS && (attempt.cost.unit != 0 || plan_underflows(&attempt)))
        TRY(refit_unit(problem, worker, start, &attempt));
    solution->value = final_value(problem, &attempt);
    solution->mass = attempt.masses.moved;
    solution->entries = solution->arcs = 0;
    if (!isfinite(solution->value)) return STATUS_OVERFLOW;
    if (moved && solution->ends[ROWS]) TRY(write_plan(&attempt, worker, solution));
    if (moved && solution->basis[ROWS]) write_basis(&attempt, solution);
    if (solution->duals[ROWS])
        TRY(write_duals(&attempt.level, moved ? &attempt.simplex : NULL, problem->totals > TOTALS_EQUAL,
                        worker, solution->duals));
    arena_release(&worker->arena, start);
    const bool drowned =
        problem->totals == TOTALS_OPTIONAL && solution->entries > 0 &&
        fabs(problem->penalty) * (double)(problem->weights[ROWS].count + problem->weights[COLS].count -
                                          2 * solution->entries) >
            0x1p6 * fabs(solution->value);
    if (drowned) return rematch(problem, worker, solution);
    return STATUS_OK;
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
    TRY(cost_prepare(cost, worker));
    if (problem->totals == TOTALS_PENALISED && isnan(problem->penalty))
        TRY(largest_cost(cost, worker, &problem->penalty));
    return STATUS_OK;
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
