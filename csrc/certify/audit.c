/* Within this file the problem is a minimisation: under `negate`, costs and duals change sign. */
#include "certify/audit.h"

#include "line/sort.h"
#include "transport/duals.h"

/* A sum, and the sum of its terms' sizes. */
typedef struct {
    Sum sum;
    double size;
} Terms;

typedef struct {
    const Claim *claim;
    const Cost *cost;
    Worker *worker;
    double sign;
    int32_t count[2];
    double *duals[2], *centred[2];
    Sum *moved[2]; /* by each bin */
} Auditor;

static void add_term(Terms *terms, double term) {
    terms->sum = sum_add(terms->sum, term);
    terms->size += fabs(term);
}

/* An overflow leaves NaN in the low part. */
static double value_of(Sum sum) { return isfinite(sum.high) ? sum_value(sum) : sum.high; }

/* For each step of a loop over bins. */
static Status tick(const Auditor *auditor) { return worker_spend(auditor->worker, 4); }

static Status copy_duals(const Auditor *auditor, bool *finite) {
    *finite = true;
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < auditor->count[side]; k++) {
            TRY(tick(auditor));
            auditor->duals[side][k] = auditor->sign * auditor->claim->duals[side][k];
            auditor->moved[side][k] = (Sum){0};
            *finite &= isfinite(auditor->duals[side][k]);
        }
    return STATUS_OK;
}

/* If no bin gives more than it has and the total is right, then neither does one give too little. */
static Status add_up_plan(const Auditor *auditor, Terms *costs, Audit *audit) {
    const Claim *claim = auditor->claim;
    const bool swap = auditor->cost->transposed;
    Sum mass = {0};
    double error = 0;
    for (int64_t k = 0; k < claim->entries; k++) {
        TRY(worker_spend(auditor->worker, 20 + auditor->cost->dimensions));
        const int64_t ends[2] = {claim->ends[ROWS][k], claim->ends[COLS][k]};
        const double flow = claim->flow ? claim->flow[k] : 1;
        if (!isfinite(flow)) return STATUS_OK;
        for (Side side = ROWS; side <= COLS; side++) {
            if (ends[side] < 0 || ends[side] >= auditor->count[side]) return STATUS_OK;
            auditor->moved[side][ends[side]] = sum_add(auditor->moved[side][ends[side]], flow);
        }
        if (flow == 0) continue;
        add_term(costs, auditor->sign * flow *
                            cost_of_pair(auditor->cost, (int32_t)ends[swap], (int32_t)ends[!swap]));
        mass = sum_add(mass, flow);
        error = greater(-flow, error);
    }
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < auditor->count[side]; k++) {
            TRY(tick(auditor));
            error = greater(value_of(auditor->moved[side][k]) - claim->weights[side][k], error);
        }
    audit->marginal_error = greater(error, fabs(value_of(mass) - claim->mass));
    audit->is_plan = true;
    return STATUS_OK;
}

/* Adding a constant to u and taking it from v changes nothing, and must not loosen the tolerance. So the
 * weighted median of u and -v is moved to 0. */
static Status centre_duals(const Auditor *auditor) {
    const int64_t n = auditor->count[ROWS], count = n + auditor->count[COLS];
    double *values = ARENA_ARRAY(&auditor->worker->arena, double, count);
    double *weights = ARENA_ARRAY(&auditor->worker->arena, double, count), total = 0;
    TRY(worker_memory(auditor->worker));
    for (int64_t k = 0; k < count; k++) {
        TRY(tick(auditor));
        values[k] = k < n ? auditor->duals[ROWS][k] : -auditor->duals[COLS][k - n];
        total += weights[k] =
            lesser(auditor->claim->weights[k >= n][k < n ? k : k - n], auditor->claim->mass);
    }
    Survey survey;
    const Records records = {values, weights};
    TRY(DISPATCH(survey_values)(auditor->worker, values, count, &survey));
    TRY(DISPATCH(sort_records)(auditor->worker, records, records, count, &survey));
    int64_t middle = 0;
    for (double level = 0; middle < count - 1 && (level += weights[middle]) < total / 2; middle++)
        TRY(tick(auditor));
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < auditor->count[side]; k++) {
            TRY(tick(auditor));
            auditor->centred[side][k] =
                auditor->duals[side][k] + (side == ROWS ? -values[middle] : values[middle]);
        }
    return STATUS_OK;
}

/* One side's part of it, split so that neither huge unmoved weights nor a huge top dual cancel. */
static Status subtract_dual_objective(const Auditor *auditor, Side side, Terms *gap) {
    const Claim *claim = auditor->claim;
    const double *duals = auditor->centred[side], *weights = claim->weights[side];
    double top = -INFINITY;
    Sum total = {0};
    for (int32_t k = 0; k < auditor->count[side]; k++) {
        TRY(tick(auditor));
        add_term(gap, -value_of(auditor->moved[side][k]) * duals[k]);
        top = greater(duals[k], top);
        total = sum_add(total, weights[k]);
    }
    if (!(value_of(total) - claim->mass > claim->tolerance * claim->mass)) return STATUS_OK;
    for (int32_t k = 0; k < auditor->count[side]; k++) {
        TRY(tick(auditor));
        const double unmoved = weights[k] - value_of(auditor->moved[side][k]);
        if (unmoved > claim->tolerance * weights[k]) add_term(gap, unmoved * (top - duals[k]));
    }
    return STATUS_OK;
}

/* Under a cost limit, whose duals have no constant to spare. `excess` is how far one passes half of it. */
static Status subtract_limited_objective(const Auditor *auditor, Terms *gap, double *excess) {
    const Claim *claim = auditor->claim;
    add_term(gap,
             ((double)auditor->count[ROWS] + auditor->count[COLS] - 2 * claim->mass) * claim->half_limit);
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < auditor->count[side]; k++) {
            TRY(tick(auditor));
            add_term(gap, -auditor->duals[side][k]);
            *excess = greater(auditor->duals[side][k] - claim->half_limit, *excess);
        }
    return STATUS_OK;
}

/* The most by which u + v passes a cost, after each dual is lowered by `relief` times its size. */
static Status largest_violation(const Auditor *auditor, double *const duals[2], double relief, double slack,
                                double *largest) {
    double *given = ARENA_ARRAY(&auditor->worker->arena, double, auditor->count[COLS]);
    double *bounds = ARENA_ARRAY(&auditor->worker->arena, double, auditor->count[ROWS]);
    TRY(worker_memory(auditor->worker));
    for (int32_t j = 0; j < auditor->count[COLS]; j++) {
        TRY(tick(auditor));
        given[j] = auditor->sign * (duals[COLS][j] - relief * fabs(duals[COLS][j]));
    }
    TRY(conjugate_duals(auditor->cost, auditor->worker, (Side)auditor->cost->transposed, given, slack,
                        bounds));
    *largest = 0;
    for (int32_t i = 0; i < auditor->count[ROWS]; i++) {
        TRY(tick(auditor));
        const double violation = duals[ROWS][i] - relief * fabs(duals[ROWS][i]) - auditor->sign * bounds[i];
        *largest = greater(isnan(violation) ? INFINITY : violation, *largest);
    }
    return STATUS_OK;
}

/* Each pair's violation must be small beside its own duals, or beside the plan's mean terms. */
static Status judge_duals(const Auditor *auditor, double excess, Audit *audit) {
    const Claim *claim = auditor->claim;
    const double allowed = claim->tolerance * (audit->gap_size / (claim->mass ? claim->mass : 1));
    audit->dual_violation = INFINITY;
    if (!(allowed < INFINITY)) return STATUS_OK;
    double violation;
    TRY(largest_violation(auditor, auditor->duals, 0, allowed / 16, &violation));
    audit->dual_violation = greater(violation, excess);
    if (violation > allowed)
        TRY(largest_violation(auditor, auditor->centred, claim->tolerance, allowed / 16, &violation));
    audit->duals_feasible = violation <= allowed &&
                            (excess == 0 || excess <= claim->tolerance * fabs(claim->half_limit) + allowed);
    return STATUS_OK;
}

Status audit_claim(const Claim *claim, const Cost *cost, Worker *worker, Audit *audit) {
    Auditor auditor = {.claim = claim, .cost = cost, .worker = worker, .sign = cost->negate ? -1 : 1};
    for (Side side = ROWS; side <= COLS; side++) {
        const int32_t count = auditor.count[side] = cost->count[side != cost->transposed];
        auditor.duals[side] = ARENA_ARRAY(&worker->arena, double, count);
        auditor.centred[side] = ARENA_ARRAY(&worker->arena, double, count);
        auditor.moved[side] = ARENA_ARRAY(&worker->arena, Sum, count);
    }
    TRY(worker_memory(worker));
    *audit = (Audit){0};
    Terms terms = {0};
    bool finite;
    TRY(copy_duals(&auditor, &finite));
    if (finite) TRY(add_up_plan(&auditor, &terms, audit));
    if (!audit->is_plan) return STATUS_OK;
    audit->cost = auditor.sign * value_of(terms.sum);
    audit->cost_size = terms.size;
    TRY(centre_duals(&auditor));
    double excess = 0;
    if (isnan(claim->half_limit))
        for (Side side = ROWS; side <= COLS; side++) TRY(subtract_dual_objective(&auditor, side, &terms));
    else
        TRY(subtract_limited_objective(&auditor, &terms, &excess));
    audit->gap = fabs(value_of(terms.sum));
    audit->gap_size = terms.size;
    return judge_duals(&auditor, excess, audit);
}
