/* Whether the answer to a transport problem is right. */
#include <float.h>
#include <tgmath.h>

#include "checks.h"

typedef struct {
    int32_t count[2];
    Real *cost; /* to be minimised */
    Real *weight[2], total[2];
    Real mass, excess, penalty, lowest, highest, largest;
    Real grain; /* costs closer than this may count as equal */
    bool balanced, optional;
} Truth;

/* powl is slow enough to take most of a run, above all where long doubles are emulated. */
Real power(Real base, double exponent) {
    if (2 * exponent != floor(2 * exponent)) return pow(base, exponent);
    Real result = exponent == floor(exponent) ? 1 : sqrt(base);
    for (int left = (int)exponent; left; left /= 2, base *= base) result *= left % 2 ? base : 1;
    return result;
}

/* To the last digit of a Real: the leading half of a factor times that of another is exact. */
static Real determinant(double a, double b, double c, double d) {
    const double factors[] = {a, b, c, d};
    Real high[4], low[4];
    for (int k = 0; k < 4; k++) {
        const Real spread = factors[k] * (ldexp(1.0L, LDBL_MANT_DIG - 26) + 1);
        high[k] = spread - (spread - factors[k]), low[k] = factors[k] - high[k];
    }
    return (high[0] * high[3] - high[1] * high[2]) +
           ((high[0] * low[3] + low[0] * high[3]) - (high[1] * low[2] + low[1] * high[2])) +
           (low[0] * low[3] - low[1] * low[2]);
}

/* At small angles by Lagrange's identity. */
static Real cosine_distance(const double *x, const double *y, int32_t d) {
    Real inner = 0, squares[2] = {0}, areas = 0;
    for (int32_t k = 0; k < d; k++)
        inner += (Real)x[k] * y[k], squares[0] += (Real)x[k] * x[k], squares[1] += (Real)y[k] * y[k];
    const Real cosine = inner / sqrt(squares[0] * squares[1]);
    if (cosine < 0.9999) return 1 - cosine;
    for (int32_t k = 0; k < d; k++)
        for (int32_t l = 0; l < k; l++) areas += power(determinant(x[k], x[l], y[k], y[l]), 2);
    return areas / (squares[0] * squares[1]) / (1 + cosine);
}

Real true_cost(const Cost *cost, int32_t i, int32_t j) {
    const int sign = cost->negate ? -1 : 1;
    if (cost->kind == COST_DENSE)
        return sign *
               matrix_value(cost, cost->transposed ? j * cost->count[COLS] + i : i * cost->count[COLS] + j);
    if (cost->kind == COST_SPARSE) {
        for (int64_t at = cost->starts[i]; at < cost->starts[i + 1]; at++)
            if (cost->indices[at] == j) return sign * matrix_value(cost, at);
        return INFINITY;
    }
    const int32_t d = cost->dimensions;
    if (cost->metric == METRIC_COSINE)
        return sign *
               power(cosine_distance(cost->vectors[ROWS] + i * d, cost->vectors[COLS] + j * d, d), cost->p);
    Real sum = 0, squares = 0, most = 0;
    for (int32_t k = 0; k < d; k++) {
        const Real gap = fabs((Real)cost->points[ROWS][i * d + k] - cost->points[COLS][j * d + k]);
        sum += gap, squares += gap * gap, most = gap > most ? gap : most;
    }
    const Real by_metric[] = {sqrt(squares), sum, most};
    return sign * power(by_metric[cost->metric], cost->p);
}

static Truth restate(const Problem *problem) {
    Truth t = {.balanced = problem->totals <= TOTALS_EQUAL, .optional = problem->totals == TOTALS_OPTIONAL};
    EACH_SIDE {
        const Weights *given = &problem->weights[side];
        t.weight[side] = SCRATCH(Real, t.count[side] = given->count);
        for (int32_t k = 0; k < given->count; k++)
            t.total[side] += t.weight[side][k] = given->values ? given->values[k]
                                                 : given->ones ? 1
                                                               : 1.0 / given->count;
    }
    t.cost = SCRATCH(Real, t.count[ROWS] * t.count[COLS]);
    t.highest = -INFINITY;
    for (int32_t at = 0; at < t.count[ROWS] * t.count[COLS]; at++) {
        const Real cost = t.cost[at] = true_cost(problem->cost, at / t.count[COLS], at % t.count[COLS]);
        if (cost < t.lowest) t.lowest = cost;
        if (cost < INFINITY && cost > t.highest) t.highest = cost;
        if (cost < INFINITY && fabs(cost) > t.largest) t.largest = fabs(cost);
    }
    /* A matrix with costs near overflow is scaled down, and its least ones then underflow sooner. */
    t.grain = UNDERFLOW * (problem->cost->kind != COST_POINTS && t.largest > 0x1p940 ? 0x1p84 : 1);
    t.mass = problem->root ? 1 : t.balanced ? t.total[ROWS] : fmin(t.total[ROWS], t.total[COLS]);
    if (problem->totals == TOTALS_PARTIAL) t.mass = fmin(problem->mass, t.mass);
    EACH_SIDE for (int32_t k = 0; k < t.count[side] && t.balanced; k++) t.weight[side][k] *=
        t.mass / t.total[side];
    t.excess = fabs(t.total[ROWS] - t.total[COLS]);
    if (problem->totals == TOTALS_PENALISED || t.optional)
        t.penalty = !isnan(problem->penalty) ? problem->penalty : isfinite(t.highest) ? t.highest : 0;
    return t;
}

const Problem *problem_at_hand;

static void print_array(const char *name, const Real *values, int count) {
    fprintf(stderr, "%s = [", name);
    for (int k = 0; k < count && k < 10000; k++) fprintf(stderr, "%.17Lg, ", values[k]);
    fprintf(stderr, "]\n");
}

void fail(void) {
    const Problem *problem = problem_at_hand;
    problem_at_hand = NULL;
    fputc('\n', stderr);
    if (!problem) abort();
    const Truth t = restate(problem);
    fprintf(stderr,
            "%d by %d, kind %d, metric %d, p %g, totals %d, mass %Lg, penalty %Lg, per unit %d, warm %d\n",
            t.count[ROWS], t.count[COLS], problem->cost->kind, problem->cost->metric, problem->cost->p,
            problem->totals, t.mass, t.penalty, problem->per_unit, problem->warm.duals[ROWS] != NULL);
    EACH_SIDE print_array(side == ROWS ? "a" : "b", t.weight[side], t.count[side]);
    const Cost *cost = problem->cost;
    if (cost->kind != COST_POINTS) print_array("cost", t.cost, t.count[ROWS] * t.count[COLS]);
    EACH_SIDE if (cost->kind == COST_POINTS) {
        Real *points = SCRATCH(Real, t.count[side] * cost->dimensions);
        for (int32_t k = 0; k < t.count[side] * cost->dimensions; k++)
            points[k] = (cost->vectors[side] ? cost->vectors : cost->points)[side][k];
        print_array(side == ROWS ? "x" : "y", points, t.count[side] * cost->dimensions);
    }
    abort();
}

/* Sends up to `amount` from a row along one augmenting path. */
static Real augment(const Truth *t, Real *flow, Real *room, bool *seen, int32_t i, Real amount) {
    const int32_t m = t->count[COLS];
    seen[m + i] = true;
    for (int32_t j = 0; j < m; j++) {
        if (t->cost[i * m + j] == INFINITY || seen[j]) continue;
        seen[j] = true;
        Real sent = fmin(amount, room[j]);
        room[j] -= sent;
        for (int32_t k = 0; k < t->count[ROWS] && sent == 0; k++)
            if (flow[k * m + j] > 0 && !seen[m + k])
                flow[k * m + j] -= sent = augment(t, flow, room, seen, k, fmin(amount, flow[k * m + j]));
        flow[i * m + j] += sent;
        if (sent > 0) return sent;
    }
    return 0;
}

/* By a maximum flow, which uses up the truth's weights. */
static bool is_infeasible(Truth *t, bool partial) {
    const int32_t nodes = t->count[ROWS] + t->count[COLS];
    Real *flow = SCRATCH(Real, t->count[ROWS] * t->count[COLS]), left[2] = {0}, unmoved = t->mass,
         least = t->mass;
    bool *seen = SCRATCH(bool, nodes);
    EACH_SIDE for (int32_t k = 0; k < t->count[side]; k++) if (t->weight[side][k] > 0) least =
        fmin(t->weight[side][k], least);
    for (int32_t i = 0; i < t->count[ROWS]; i++)
        for (Real *supply = &t->weight[ROWS][i], sent = 1; sent > 0 && *supply > 0; *supply -= sent)
            unmoved -= sent = augment(t, flow, t->weight[COLS], memset(seen, 0, nodes), i, *supply);
    EACH_SIDE for (int32_t k = 0; k < t->count[side]; k++) left[side] += t->weight[side][k];
    const Real stranded = partial       ? unmoved
                          : t->balanced ? left[ROWS] + left[COLS]
                                        : fmin(left[ROWS], left[COLS]);
    return stranded > 0x1p-56 * least;
}

/* Tries every way to pair off whole units of weight. NaN unless those are few. */
static Real brute_force(const Truth *t) {
    enum { MOST = 8 };
    int32_t unit[2][MOST], units[2] = {0};
    EACH_SIDE for (int32_t k = 0; k < t->count[side]; k++) {
        const Real weight = t->weight[side][k];
        if (weight != floor(weight) || units[side] + weight > MOST || t->mass != floor(t->mass)) return NAN;
        for (int copy = 0; copy < weight; copy++) unit[side][units[side]++] = k;
    }
    Real best[1 << MOST], least = INFINITY; /* by the set of columns' units in use */
    for (int set = 0; set < 1 << MOST; set++) best[set] = set ? INFINITY : 0;
    for (int i = 0; i < units[ROWS]; i++) {
        for (int set = (1 << units[COLS]) - 1; set > 0; set--) {
            for (int j = 0; j < units[COLS]; j++) {
                const Real cost = t->cost[unit[ROWS][i] * t->count[COLS] + unit[COLS][j]],
                           before = best[set ^ 1 << j];
                if (set >> j & 1 && isfinite(before) && isfinite(cost) && before + cost < best[set])
                    best[set] = before + cost;
            }
        }
    }
    for (int set = 0; set < 1 << units[COLS]; set++)
        if (__builtin_popcount(set) == t->mass && best[set] < least) least = best[set];
    return least;
}

/* The duals are feasible, and tight wherever weight moves or stays. `size` is the plan's sum of |terms|. */
static void judge_duals(const Truth *t, const Solution *s, int sign, Real *moved[2], Real size) {
    const Real mean = size / (t->mass > 0 ? t->mass : 1) + (t->optional ? fabs(t->penalty) : 0);
    for (int32_t at = 0; at < t->count[ROWS] * t->count[COLS]; at++) {
        const Real u = sign * s->duals[ROWS][at / t->count[COLS]],
                   v = sign * s->duals[COLS][at % t->count[COLS]];
        REQUIRE(isfinite(u + v) && u + v - t->cost[at] <= TOLERANCE * (mean + fabs(u) + fabs(v)) + t->grain,
                "pair %d costs %Lg, with duals %Lg and %Lg", at, t->cost[at], u, v);
    }
    Real gap = 0;
    for (int64_t k = 0; k < s->entries; k++) {
        const int64_t i = s->ends[ROWS][k], j = s->ends[COLS][k];
        const Real u = sign * s->duals[ROWS][i], v = sign * s->duals[COLS][j],
                   flow = s->flow ? s->flow[k] : 1;
        gap += flow * (t->cost[i * t->count[COLS] + j] - u - v);
        size += flow * (fabs(u) + fabs(v));
    }
    EACH_SIDE {
        Real top = t->optional ? t->penalty / 2 : -INFINITY;
        for (int32_t k = 0; k < t->count[side] && !t->optional; k++)
            top = fmax(sign * s->duals[side][k], top);
        for (int32_t k = 0; k < t->count[side] && !t->balanced && t->mass > 0; k++) {
            const Real unmoved = t->weight[side][k] - moved[side][k], below = top - sign * s->duals[side][k];
            if (unmoved > TOLERANCE * fmax(t->mass, t->weight[side][k]))
                gap += fmin(unmoved, t->mass) * fabs(below), size += t->mass * fabs(top);
        }
    }
    REQUIRE(gap <= TOLERANCE * size + t->grain * (1 + t->mass), "a gap of %Lg in %Lg", gap, size);
}

static bool shorten(Real *distance, Real offer) { return offer < *distance && (*distance = offer, true); }

/* Huge duals make a weak certificate, so also look for a cheaper way round, by Bellman and Ford. Costs must
 * not be negative, or the distances would drown the margin. */
static void judge_cycles(const Truth *t, const Solution *s, Real *moved[2], Real mean) {
    const int32_t n = t->count[ROWS], m = t->count[COLS];
    const Real margin = TOLERANCE * mean + t->grain, solid = 1e-5 * t->mass;
    Real *row = SCRATCH(Real, n), *col = SCRATCH(Real, m), source = 0, sink = 0;
    for (int32_t round = 0, changed = true; changed; round++) {
        REQUIRE(round < n + m + 4, "a cycle lowers the cost");
        changed = false;
        for (int32_t i = 0; i < n; i++)
            for (int32_t j = 0; j < m; j++) changed |= shorten(&col[j], row[i] + t->cost[i * m + j] + margin);
        for (int64_t k = 0; k < s->entries; k++) {
            const int64_t i = s->ends[ROWS][k], j = s->ends[COLS][k];
            if (!s->flow || s->flow[k] > solid)
                changed |= shorten(&row[i], col[j] - t->cost[i * m + j] + margin);
        }
        for (int32_t i = 0; i < n; i++) {
            if (t->weight[ROWS][i] - moved[ROWS][i] > solid) changed |= shorten(&row[i], source);
            if (moved[ROWS][i] > solid) changed |= shorten(&source, row[i]);
        }
        for (int32_t j = 0; j < m; j++) {
            if (t->weight[COLS][j] - moved[COLS][j] > solid) changed |= shorten(&sink, col[j]);
            if (moved[COLS][j] > solid) changed |= shorten(&col[j], sink);
        }
    }
}

static void judge_refusal(const Problem *problem, Truth *t, Status status) {
    const Real lighter = fmin(t->total[ROWS], t->total[COLS]), heavier = lighter + t->excess;
    const Real allowed = problem->totals == TOTALS_CLOSE ? 0.99e-5 : 0;
    const bool partial = problem->totals == TOTALS_PARTIAL;
    const Real reach =
        fmax(t->largest, fabs(t->penalty)) * (t->count[ROWS] + t->count[COLS]) * fmax(heavier, 1);
    const bool right[STATUS_OVERFLOW + 1] = {
        [STATUS_BAD_VALUE] = lighter == 0,
        [STATUS_BAD_TOTALS] =
            partial ? problem->mass > lighter : t->balanced && t->excess > allowed * heavier,
        [STATUS_INFEASIBLE] = status == STATUS_INFEASIBLE && !t->optional && is_infeasible(t, partial),
        [STATUS_OVERFLOW] = reach * (problem->per_unit ? fmax(1 / t->mass, 1) : 1) > NEAR_OVERFLOW,
    };
    REQUIRE(right[status], "status %d", status);
}

double judge_transport(const Problem *problem, Status status, const Solution *s) {
    Truth t = restate(problem);
    if (status != STATUS_OK) return judge_refusal(problem, &t, status), 0;
    if (t.optional) t.mass = s->entries;
    REQUIRE(s->entries < t.count[ROWS] + t.count[COLS], "too many entries");
    Real *moved[2] = {SCRATCH(Real, t.count[ROWS]), SCRATCH(Real, t.count[COLS])}, sum = 0, size = 0,
         mass = 0;
    Real lost = problem->root ? 0
                              : t.grain * t.mass +
                                    UNDERFLOW * t.excess; /* by costs, penalty and flows that underflow */
    for (int64_t k = 0; k < s->entries; k++) {
        const int64_t i = s->ends[ROWS][k], j = s->ends[COLS][k];
        REQUIRE(0 <= i && i < t.count[ROWS] && 0 <= j && j < t.count[COLS], "an entry outside the cost");
        const Real flow = s->flow ? s->flow[k] : 1, cost = t.cost[i * t.count[COLS] + j];
        REQUIRE(flow >= 0 && cost < INFINITY, "flow %Lg at cost %Lg", flow, cost);
        moved[ROWS][i] += flow, moved[COLS][j] += flow;
        mass += flow, sum += flow * cost, size += flow * fabs(cost), lost += UNDERFLOW * fabs(cost);
    }
    REQUIRE(fabs(mass - t.mass) <= TOLERANCE * t.mass + UNDERFLOW, "moved %Lg of %Lg", mass, t.mass);
    EACH_SIDE for (int32_t k = 0; k < t.count[side]; k++) REQUIRE(
        moved[side][k] <= t.weight[side][k] + TOLERANCE * t.mass + UNDERFLOW, "bin %d gives too much", k);

    const int sign = problem->cost->negate ? -1 : 1;
    const Real penalty = t.optional ? 0 : t.penalty, divisor = problem->per_unit ? t.mass : 1;
    const Real expected = (sum + penalty * t.excess) / divisor, p = problem->root ? problem->cost->p : 1;
    const Real slack =
        (TOLERANCE * p * (size + fabs(penalty) * (t.total[ROWS] + t.total[COLS])) + lost) / divisor;
    REQUIRE(fabs(sign * pow((Real)s->value, p) - expected) <= slack ||
                fabs(sign * s->value - pow(expected, 1 / p)) <= UNDERFLOW,
            "value %.17g for a plan of %.17Lg", s->value, pow(expected, 1 / p));
    judge_duals(&t, s, sign, moved, size);
    if (t.lowest >= 0 && t.mass > 0) judge_cycles(&t, s, moved, size / t.mass);
    const Real least = brute_force(&t);
    REQUIRE(!(fabs(sum - least) > TOLERANCE * size + lost), "%.17Lg, and %.17Lg by brute force", sum, least);
    const Real doubt = 2 * slack + LAST_DIGITS * t.largest * t.mass / divisor;
    return (double)(pow(fabs(expected) + doubt, 1 / p) - pow(fmax(fabs(expected) - doubt, 0), 1 / p) +
                    UNDERFLOW);
}
