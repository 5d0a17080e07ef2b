/* Has csrc/certify audit a solver's answer, as it is or spoilt, and works each figure out again. */
#include <tgmath.h>

#include "certify/audit.h"
#include "checks.h"

typedef struct {
    const Cost *cost;
    int32_t count[2];
    Claim claim;
    Audit audit;
} Job;

static Status call_audit(void *arguments, Worker *worker) {
    Job *job = arguments;
    Cost cost = *job->cost;
    TRY(cost_prepare(&cost, worker));
    return audit_claim(&job->claim, &cost, worker, &job->audit);
}

static Claim claim_of(const Solve *solve) {
    const Solution *s = &solve->solution;
    const Problem *problem = &solve->problem;
    Claim claim = {.entries = s->entries,
                   .flow = s->flow ? store_values(s->flow, s->entries, false) : NULL,
                   .mass = s->flow ? total_of(s->flow, (int32_t)s->entries) : (double)s->entries,
                   .half_limit = problem->totals == TOTALS_OPTIONAL ? problem->penalty / 2 : NAN,
                   .tolerance = TOLERANCE};
    EACH_SIDE {
        const Weights given = problem->weights[side];
        double *weights = INPUT(double, given.count);
        for (int32_t k = 0; k < given.count; k++)
            weights[k] = given.values ? given.values[k] : given.ones ? 1 : 1.0 / given.count;
        claim.ends[side] = s->ends[side], claim.weights[side] = weights;
        claim.duals[side] = store_values(s->duals[side], given.count, false);
    }
    return claim;
}

static double spoilt(double value) {
    return ONE_OF(NAN, INFINITY, -INFINITY, 0, -value, value + 1, value * (1 + 1e-6), 1.7e308, -1.7e308);
}

static void spoil(Job *job) {
    Claim *claim = &job->claim;
    const Side side = (Side)draw_below(2);
    const int32_t count = job->count[side];
    const int how = draw_below(claim->entries ? 5 : 2);
    const int at = draw_below(how < 2 ? count : (int)claim->entries);
    if (how == 0) claim->duals[side] = draw_values(count, true);
    if (how == 1) ((double *)claim->duals[side])[at] = spoilt(claim->duals[side][at]);
    if (how == 2)
        ((int64_t *)claim->ends[side])[at] = ONE_OF(0, count - 1, count / 2, -1, count, 0x1p32, -0x1p63);
    if (how == 3 && claim->flow) ((double *)claim->flow)[at] = spoilt(claim->flow[at]);
    if (how == 4) claim->entries--;
}

static bool is_plan(const Job *job) {
    const Claim *claim = &job->claim;
    bool sound = true;
    EACH_SIDE {
        for (int32_t k = 0; k < job->count[side]; k++) sound &= (bool)isfinite(claim->duals[side][k]);
        for (int64_t k = 0; k < claim->entries; k++)
            sound &= 0 <= claim->ends[side][k] && claim->ends[side][k] < job->count[side] &&
                     (!claim->flow || isfinite(claim->flow[k]));
    }
    return sound;
}

/* Near overflow, a figure may be anything. */
static void compare(const char *name, double figure, Real truth, Real size, Real lost) {
    REQUIRE(!(size < NEAR_OVERFLOW) || fabs(figure - truth) <= 4 * TOLERANCE * size + lost,
            "%s of %.17g in place of %.17Lg", name, figure, truth);
}

static void judge_sums(const Job *job, int sign, Real grain) {
    const Claim *claim = &job->claim;
    const bool limited = !isnan(claim->half_limit);
    Real *moved[2] = {SCRATCH(Real, job->count[ROWS]), SCRATCH(Real, job->count[COLS])};
    Real cost = 0, cost_size = 0, mass = 0, flows = 0, error = 0, largest = 0;
    for (int64_t k = 0; k < claim->entries; k++) {
        const Real flow = claim->flow ? claim->flow[k] : 1;
        if (flow == 0) continue;
        const Real price = true_cost(job->cost, (int32_t)claim->ends[ROWS][k], (int32_t)claim->ends[COLS][k]);
        EACH_SIDE moved[side][claim->ends[side][k]] += flow;
        cost += flow * price, cost_size += fabs(flow * price), largest = fmax(fabs(price), largest);
        mass += flow, flows += fabs(flow), error = fmax(-flow, error);
    }
    Real gap = cost, gap_size = cost_size + job->audit.gap_size, held = 0, widest = 0;
    EACH_SIDE {
        const double *weights = claim->weights[side], *duals = claim->duals[side];
        const bool spare = total_of(weights, job->count[side]) > claim->mass * (1 + TOLERANCE);
        Real top = -INFINITY;
        for (int32_t k = 0; k < job->count[side]; k++) top = fmax(sign * duals[k], top);
        for (int32_t k = 0; k < job->count[side]; k++) {
            const Real dual = sign * duals[k], unmoved = weights[k] - moved[side][k];
            error = fmax(-unmoved, error);
            gap += limited ? claim->half_limit - dual
                           : spare * fmax(unmoved, 0) * (top - dual) - moved[side][k] * dual;
            held += weights[k] + fabs(moved[side][k]), widest = fmax(fabs(dual), widest);
        }
        gap -= limited ? (Real)claim->mass * claim->half_limit : 0;
        gap_size += limited ? job->count[side] * fabs(claim->half_limit) : 0;
    }
    const Real lost = grain * (flows + job->count[ROWS] + job->count[COLS]);
    compare("a marginal error", job->audit.marginal_error, fmax(error, fabs(mass - claim->mass)),
            flows + claim->mass, UNDERFLOW);
    if (isinf(cost_size) && flows < NEAR_OVERFLOW)
        REQUIRE(!(job->audit.gap_size < INFINITY), "a forbidden pair went unnoticed");
    if (largest + widest > NEAR_OVERFLOW) return;
    compare("a cost", job->audit.cost, sign * cost, cost_size, lost);
    compare("a gap", job->audit.gap, fabs(gap), gap_size + held * widest, lost);
}

static void judge_violation(const Job *job, int sign, Real grain) {
    const Claim *claim = &job->claim;
    const Real allowed = TOLERANCE * job->audit.gap_size / (claim->mass ? claim->mass : 1);
    Real least = 0, most = 0, largest = isnan(claim->half_limit) ? 0 : fabs(claim->half_limit);
    for (int32_t i = 0; i < job->count[ROWS]; i++)
        for (int32_t j = 0; j < job->count[COLS]; j++) {
            const Real u = sign * claim->duals[ROWS][i], v = sign * claim->duals[COLS][j];
            const Real price = true_cost(job->cost, i, j);
            const Real excess = fmax(u + v - price, fmax(u, v) - claim->half_limit);
            const Real doubt = TOLERANCE * (fabs(u) + fabs(v) + (excess > 0 ? excess : 0));
            least = fmax(excess - doubt, least), most = fmax(excess + doubt, most);
            largest = fmax(fabs(u) + fabs(v), largest);
        }
    const Real margin = allowed + grain;
    if (least > 2 * margin + 4 * TOLERANCE * largest && largest < NEAR_OVERFLOW)
        REQUIRE(!job->audit.duals_feasible, "duals passed with a violation of %Lg", least);
    if (!(allowed / TOLERANCE < NEAR_OVERFLOW && largest < NEAR_OVERFLOW && most < NEAR_OVERFLOW)) return;
    /* Between points, costs are capped far above the plan's, which may overstate a violation. */
    if (job->cost->kind == COST_POINTS && allowed < 1e-200 * largest) most = INFINITY;
    REQUIRE(least - margin <= job->audit.dual_violation && job->audit.dual_violation <= most + margin,
            "a violation of %g, outside %Lg to %Lg", job->audit.dual_violation, least, most);
    REQUIRE(job->audit.duals_feasible || most + grain > allowed / 2, "feasible duals failed");
}

void check_audit(const Solve *solve) {
    Job job = {.cost = solve->problem.cost, .claim = claim_of(solve)};
    EACH_SIDE job.count[side] = solve->problem.weights[side].count;
    for (int times = draw_below(3); times > 0; times--) spoil(&job);
    problem_at_hand = &solve->problem;
    const Status status = run_core(call_audit, &job);
    REQUIRE(status == STATUS_OK, "status %d", status);
    REQUIRE(job.audit.is_plan == is_plan(&job), "is_plan is %d", job.audit.is_plan);
    if (job.audit.is_plan) {
        const int sign = job.cost->negate ? -1 : 1;
        const Real grain = UNDERFLOW * 0x1p84; /* as under a matrix that has been scaled down */
        judge_sums(&job, sign, grain);
        judge_violation(&job, sign, grain);
    }
    problem_at_hand = NULL;
}
