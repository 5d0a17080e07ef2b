/* Whether an answer on the line or the circle is right, straight from the definitions. */
#include <tgmath.h>

#include "checks.h"

typedef struct {
    Real value, weight;
} Particle;

/* Ascending, with positive weights that sum to 1. */
typedef struct {
    Particle *atom;
    int64_t count;
} Atoms;

static int by_value(const void *a, const void *b) {
    const Real first = ((const Particle *)a)->value, second = ((const Particle *)b)->value;
    return (first > second) - (first < second);
}

static Real value_at(Source source, int64_t k) { return source.values[k * source.value_step]; }
static Real weight_at(Source source, int64_t k) {
    return source.weights ? source.weights[k * source.weight_step] : 1;
}

static Atoms sort_atoms(Source source, Real period) {
    Atoms atoms = {SCRATCH(Particle, source.count), 0};
    Real total = 0;
    for (int64_t k = 0; k < source.count; k++) {
        const Real value = period ? remainder(value_at(source, k), period) : value_at(source, k);
        if (weight_at(source, k) == 0 || isnan(value)) continue;
        atoms.atom[atoms.count++] = (Particle){value, weight_at(source, k)};
        total += weight_at(source, k);
    }
    for (int64_t k = 0; k < atoms.count; k++) atoms.atom[k].weight /= total;
    qsort(atoms.atom, (size_t)atoms.count, sizeof(Particle), by_value);
    return atoms;
}

/* The monotone plan, with v repeated once a period and `shift` of its weight skipped. Gives its cost, or at
 * an infinite p the longest move of more than `least` weight. */
static Real monotone_cost(Atoms u, Atoms v, double p, Real period, Real shift, Real least) {
    Real cost = 0, turns = floor(shift), supply = u.atom->weight, demand = v.atom->weight - (shift - turns);
    for (int64_t i = 0, j = 0;;) {
        const Real flow = supply < demand ? supply : demand;
        if (flow > least) {
            const Real gap = fabs(u.atom[i].value - v.atom[j].value - turns * period);
            cost = isinf(p) ? fmax(gap, cost) : cost + flow * power(gap, p);
        }
        if (flow > 0) supply -= flow, demand -= flow;
        if (demand <= 0) {
            if (++j == v.count && period == 0) return cost;
            if (j == v.count) j = 0, turns++;
            demand += v.atom[j].weight;
        } else {
            if (++i == u.count) return cost;
            supply = u.atom[i].weight;
        }
    }
}

/* The cost is convex in the shift, so a golden section search finds its least. */
static Real circle_cost(Atoms u, Atoms v, double p, Real period) {
    const Real golden = (sqrt(5.0L) - 1) / 2;
    Real far = -1, near = 1, inner = far + golden * (near - far);
    Real least = monotone_cost(u, v, p, period, inner, 0);
    while (fabs(near - far) > 1e-16) {
        const Real probe = near + golden * (far - near), cost = monotone_cost(u, v, p, period, probe, 0);
        if (cost < least)
            near = inner, inner = probe, least = cost;
        else
            far = near, near = probe;
    }
    return least;
}

/* The integral of |U - V|^p, or its largest value. `noise` is added to each difference. */
static Real cdf_cost(Atoms u, Atoms v, double p, Real noise) {
    Real cost = 0, apart = 0, last = 0;
    for (int64_t i = 0, j = 0; i < u.count || j < v.count;) {
        const bool from_u = j == v.count || (i < u.count && u.atom[i].value <= v.atom[j].value);
        const Particle atom = from_u ? u.atom[i++] : v.atom[j++];
        const Real height = fmax(fabs(apart) + noise, 0);
        if (i + j > 1 && atom.value > last)
            cost = isinf(p) ? fmax(height, cost) : cost + (atom.value - last) * power(height, p);
        apart += from_u ? atom.weight : -atom.weight, last = atom.value;
    }
    return cost;
}

void judge_line(LineMeasure measure, Source first, Source second, double distance) {
    const double p = measure.p;
    const Atoms u = sort_atoms(first, measure.period), v = sort_atoms(second, measure.period);
    const Real span =
        fmax(u.atom[u.count - 1].value, v.atom[v.count - 1].value) - fmin(u.atom->value, v.atom->value);
    Real low = 0, high = span;
    if (measure.of_cdfs) {
        low = cdf_cost(u, v, p, -LAST_DIGITS), high = cdf_cost(u, v, p, LAST_DIGITS);
    } else if (isinf(p)) {
        low = monotone_cost(u, v, p, 0, 0, LAST_DIGITS);
        /* With unit weights, a move is either rounding error or far more. */
        if (!first.weights && !second.weights) high = low;
    } else {
        const bool wraps = measure.period > 0 && 2 * span > measure.period;
        const Real cost = wraps ? circle_cost(u, v, p, measure.period) : monotone_cost(u, v, p, 0, 0, 0);
        const Real doubt = LAST_DIGITS * power(span, p);
        low = fmax(cost - doubt, 0), high = cost + doubt;
    }
    if (!isinf(p)) low = pow(low, 1 / (Real)p), high = pow(high, 1 / (Real)p);
    REQUIRE(distance >= low * (1 - TOLERANCE) - UNDERFLOW &&
                (distance <= high * (1 + TOLERANCE) + UNDERFLOW || (isinf(distance) && high > NEAR_OVERFLOW)),
            "%.17g, and from %.17Lg to %.17Lg by sorting; p %g, period %g, of CDFs %d", distance, low, high,
            p, measure.period, measure.of_cdfs);
}

/* It is optimal if its marginals are right and its duals are feasible and tight. */
void judge_line_plan(double p, Source u, Source v, LinePlans plan) {
    const Source sources[2] = {u, v};
    const int64_t *ends[2] = {plan.rows, plan.cols}, entries = u.count + v.count - 1;
    EACH_SIDE {
        const Source source = sources[side];
        Real *moved = SCRATCH(Real, source.count), total = 0;
        for (int64_t k = 0; k < entries; k++) {
            REQUIRE(0 <= ends[side][k] && ends[side][k] < source.count && plan.flow[k] >= 0, "entry %d",
                    (int)k);
            moved[ends[side][k]] += plan.flow[k];
        }
        for (int64_t k = 0; k < source.count; k++) total += weight_at(source, k);
        for (int64_t k = 0; k < source.count; k++)
            REQUIRE(fabs(moved[k] - weight_at(source, k) / total) <= LAST_DIGITS, "value %d moves %Lg",
                    (int)k, moved[k]);
    }
    Real size = 0;
    for (int64_t k = 0; k < entries; k++)
        size = fmax(fabs(plan.u[plan.rows[k]]) + fabs((Real)plan.v[plan.cols[k]]), size);
    const Real slack = TOLERANCE * size + UNDERFLOW;
    for (int64_t k = -entries; k < u.count * v.count; k++) { /* the entries, then all pairs */
        const int64_t i = k < 0 ? plan.rows[~k] : k / v.count, j = k < 0 ? plan.cols[~k] : k % v.count;
        const Real reduced = power(fabs(value_at(u, i) - value_at(v, j)), p) - plan.u[i] - plan.v[j];
        REQUIRE((k < 0 ? fabs(reduced) : -reduced) <= slack, "a reduced cost of %Lg", reduced);
    }
}

static double gap_of(LineMeasure measure, Source u, Source v, LinePlans plan, int64_t k) {
    const double gap = u.values[plan.rows[k] * u.value_step] - v.values[plan.cols[k] * v.value_step];
    return measure.period ? remainder(gap, measure.period) : gap;
}

/* Along a fixed plan, after each value has moved by `step` times its entry of `moves`, if there are any. */
static Real moved_distance(LineMeasure measure, Source u, Source v, LinePlans plan, double *moves[2],
                           Real step) {
    Real sum = 0;
    for (int64_t k = 0; k < u.count + v.count - 1; k++) {
        if (plan.flow[k] == 0) continue;
        const Real shift = moves ? step * (moves[ROWS][plan.rows[k]] - moves[COLS][plan.cols[k]]) : 0;
        const Real gap = fabsl(gap_of(measure, u, v, plan, k) + shift);
        sum = measure.p == INFINITY ? fmaxl(gap, sum) : sum + plan.flow[k] * power(gap, measure.p);
    }
    return measure.p == INFINITY ? sum : powl(sum, 1.0L / measure.p);
}

double plan_distance(LineMeasure measure, Source u, Source v, LinePlans plan) {
    return (double)moved_distance(measure, u, v, plan, NULL, 0);
}

/* Along a fixed plan the distance is convex, so it lies above its tangent, a short step either way. */
void judge_line_pull(LineMeasure measure, Source u, Source v, LinePlans plan, double factor,
                     double *gradients[2]) {
    const Real distance = moved_distance(measure, u, v, plan, NULL, 0);
    if (distance != 0 && !(1 / NEAR_OVERFLOW < distance && distance < NEAR_OVERFLOW)) return;
    for (int64_t k = 0; k < u.count + v.count - 1; k++)
        if (!isfinite(gap_of(measure, u, v, plan, k))) return;
    double *moves[2];
    Real slope = 0;
    EACH_SIDE {
        const int64_t count = side == ROWS ? u.count : v.count;
        moves[side] = SCRATCH(double, count);
        for (int64_t k = 0; k < count; k++)
            slope += (moves[side][k] = draw_below(9) - 4) * gradients[side][k] / factor;
    }
    for (int way = -1; way <= 1; way += 2) {
        const Real step = way * 1e-6 * distance,
                   rise = moved_distance(measure, u, v, plan, moves, step) - distance;
        REQUIRE(rise >= step * slope - TOLERANCE * distance, "a slope of %Lg, against a difference of %Lg",
                slope, rise / step);
    }
}
