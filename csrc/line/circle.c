/* Unroll the circle, so that v repeats once a period. An optimal plan sends level t of u to level t + shift
 * of v, and its cost is convex and piecewise linear in the shift, so bisection on the slope finds it.
 *
 * Positions are exact remainders plus a count of turns, which keeps every digit of a small gap. The circle
 * is cut opposite the bulk of u, so that outliers of tiny weight lie at the ends, where levels are finest.
 * At a large p they can matter even beside heavy traffic, so then it is cut again where the plan parts. */
#include "line/circle.h"

#include "line/bits.h"
#include "line/levels.h"
#include "line/norm.h"
#include "line/walk.h"

/* Up to this p, mass at the level of rounding cannot outweigh the mass that crosses the first cut. */
static const double LARGEST_SINGLE_CUT_P = 4;

typedef struct {
    Records sorted;
    int64_t first;       /* the cut, as a place in `sorted` that may lie some turns away */
    Quantiles quantiles; /* in order from the cut */
    int64_t turns;       /* of the first value */
    int64_t wrapped;     /* from this one on, values lie one turn further */
} Ring;

typedef struct {
    Ring u, v;
    double p, period;
    bool weighted;
    Walk levels;
    double *shifted; /* room for the levels of v */
} Circle;

static Status sort_remainders(Worker *worker, const Sample *sample, double period, double scale,
                              Records *sorted) {
    const int64_t n = sample->count;
    double *remainders = ARENA_ARRAY(&worker->arena, double, n);
    sorted->keys = ARENA_ARRAY(&worker->arena, double, n);
    sorted->cargo = sample->weights ? ARENA_ARRAY(&worker->arena, double, n) : NULL;
    TRY(worker_memory(worker));
    for (int64_t i = 0; i < n; i++) {
        TRY(worker_spend(worker, 20));
        remainders[i] = remainder(sample->values[i], period) * scale;
    }
    Survey survey;
    TRY(DISPATCH(survey_values)(worker, remainders, n, &survey));
    return DISPATCH(sort_records)(worker, (Records){remainders, (double *)sample->weights}, *sorted, n,
                                  &survey);
}

static Status find_rough_median(Worker *worker, Records sorted, int64_t n, double *median) {
    int64_t low = 0, high = n - 1;
    for (double below = 0, above = 0; sorted.cargo && low < high;) {
        TRY(worker_spend(worker, 5));
        if (below + sorted.cargo[low] < above + sorted.cargo[high])
            below += sorted.cargo[low++];
        else
            above += sorted.cargo[high--];
    }
    *median = sorted.keys[(low + high) / 2];
    return STATUS_OK;
}

static Status cut_ring(Worker *worker, Ring *ring) {
    const int64_t n = ring->quantiles.count, start = (ring->first % n + n) % n;
    double *values = ARENA_ARRAY(&worker->arena, double, 2 * n + 1);
    TRY(worker_memory(worker));
    double *weights = values + n + 1;
    for (int64_t i = 0; i < n; i++) {
        TRY(worker_spend(worker, 2));
        const int64_t from = start + i < n ? start + i : start + i - n;
        values[i] = ring->sorted.keys[from];
        weights[i] = ring->sorted.cargo ? ring->sorted.cargo[from] : 1;
    }
    ring->quantiles.values = values;
    ring->turns = (ring->first - start) / n;
    ring->wrapped = n - start;
    return DISPATCH(accumulate_levels)(worker, weights, weights - 1, &ring->quantiles);
}

/* From value i of u to value j of v, counted through its copies from the one before. */
static inline double gap_between(const Circle *circle, int64_t i, int64_t j) {
    const int64_t m = circle->v.quantiles.count, copy = (j >= m) + (j >= 2 * m) + (j >= 3 * m);
    j -= copy * m;
    const int64_t turns =
        copy - 1 + circle->v.turns + (j >= circle->v.wrapped) - circle->u.turns - (i >= circle->u.wrapped);
    const double half = (double)turns * (circle->period / 2);
    return (circle->v.quantiles.values[j] + half) - (circle->u.quantiles.values[i] - half);
}

/* Where value j of v ends, less the shift and `wholes` wholes. It is rounded up, so that comparing it
 * with a level of u gives the exact answer, however small the shift. */
static inline double shifted_level(const Circle *circle, int64_t j, double shift, int wholes) {
    const int64_t m = circle->v.quantiles.count, copy = (j >= m) + (j >= 2 * m);
    const double level = circle->v.quantiles.levels[j - copy * m + 1] * circle->levels.b.scale;
    const double turns = (double)(copy - 1 + !!signbit(level) - wholes) * circle->levels.whole;
    const Sum exact = sum_add(sum_add((Sum){level, 0}, -shift), turns);
    const Sum nearest = sum_add((Sum){exact.high, 0}, exact.low);
    return double_numbered(number_of(nearest.high) + (nearest.low > 0));
}

/* The walk of u against one turn of v, which starts within value `*first`. */
static Status shift_walk(Worker *worker, const Circle *circle, double shift, Walk *walk, int64_t *first) {
    const int64_t m = circle->v.quantiles.count;
    int64_t low = 0;
    for (int64_t high = 2 * m; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (shifted_level(circle, middle, shift, 0) > 0)
            high = middle;
        else
            low = middle + 1;
    }
    *walk = circle->levels;
    walk->b = (Edges){circle->shifted, m, 1};
    for (int64_t k = 0; k < m; k++) {
        if (k % STRETCH == 0) TRY(worker_spend(worker, 3 * min_int(m, STRETCH)));
        const double level = shifted_level(circle, low + k, shift, 0);
        circle->shifted[k] =
            level <= walk->whole / 2 ? level : -fabs(lesser(shifted_level(circle, low + k, shift, 1), 0));
    }
    *first = low;
    return STATUS_OK;
}

static bool ends_at_v(const Walk *walk, const Pieces *pieces, int k) {
    const int64_t next = k + 1 < pieces->count ? pieces->passed[k + 1] : walk->i - pieces->i;
    return (next == pieces->passed[k]) & (pieces->j + k - pieces->passed[k] < walk->b.count);
}

/* A larger shift moves mass, at each edge of v, from the value before the edge to the one after it. */
static Status cost_falls(Worker *worker, const Circle *circle, double shift, bool *falls) {
    Walk walk;
    int64_t first;
    TRY(shift_walk(worker, circle, shift, &walk, &first));
    Norm lost = {.p = circle->p, .unit = 1}, gained = lost;
    double ones[PIECES], before[PIECES], after[PIECES];
    for (Pieces pieces; DISPATCH(walk_on)(&walk, &pieces);) {
        int32_t ending[PIECES]; /* the pieces that end at an edge of v */
        int count = 0;
        for (int k = 0; k < pieces.count; k++) {
            ending[count] = k;
            count += ends_at_v(&walk, &pieces, k);
        }
        for (int e = 0; e < count; e++) {
            const int64_t passed = pieces.passed[ending[e]], j = first + pieces.j + ending[e] - passed;
            ones[e] = 1;
            before[e] = gap_between(circle, pieces.i + passed, j);
            after[e] = gap_between(circle, pieces.i + passed, j + 1);
        }
        DISPATCH(norm_add)(&lost, ones, before, count);
        DISPATCH(norm_add)(&gained, ones, after, count);
        TRY(worker_spend(worker, 2 * pieces.count * norm_nanoseconds(circle->p)));
    }
    *falls = DISPATCH(norm_value)(&gained) < DISPATCH(norm_value)(&lost);
    return STATUS_OK;
}

/* With weights the shift is rounded. The slivers that this leaves could dominate at a large p. */
static Status cost_at(Worker *worker, const Circle *circle, double shift, double *distance) {
    Walk walk;
    int64_t first;
    TRY(shift_walk(worker, circle, shift, &walk, &first));
    const double rounding = walk.slack = circle->weighted ? LEVEL_ROUNDING : 0;
    Norm norm = {.p = circle->p, .unit = walk.whole, .widest = walk.whole};
    double gap[PIECES];
    for (Pieces pieces; DISPATCH(walk_on)(&walk, &pieces);) {
        for (int k = 0; k < pieces.count; k++) {
            gap[k] =
                gap_between(circle, pieces.i + pieces.passed[k], first + pieces.j + k - pieces.passed[k]);
            if (pieces.width[k] <= rounding * fabs(shift)) pieces.width[k] = 0;
        }
        DISPATCH(norm_add)(&norm, pieces.width, gap, pieces.count);
        TRY(worker_spend(worker, pieces.count * norm_nanoseconds(circle->p)));
    }
    *distance = DISPATCH(norm_value)(&norm);
    return STATUS_OK;
}

/* Moves the cuts to where an edge of u meets one of v; of several such places, to that of the largest gap. */
static Status move_cuts(Worker *worker, Circle *circle, double shift) {
    Walk walk;
    int64_t first, u_step = 0, v_step = 0;
    TRY(shift_walk(worker, circle, shift, &walk, &first));
    double largest = -1;
    bool from_v = false;
    for (Pieces pieces; DISPATCH(walk_on)(&walk, &pieces);) {
        TRY(worker_spend(worker, 5 * pieces.count));
        for (int k = 0; k < pieces.count; k++) {
            const int64_t i = pieces.i + pieces.passed[k], j = first + pieces.j + k - pieces.passed[k];
            const bool to_v = ends_at_v(&walk, &pieces, k);
            const double gap = fabs(gap_between(circle, i, j));
            if (to_v != from_v && pieces.width[k] <= LEVEL_ROUNDING * walk.whole && gap > largest) {
                largest = gap;
                u_step = i + from_v;
                v_step = j + to_v - walk.b.count;
            }
            from_v = to_v;
        }
    }
    circle->u.first += u_step;
    circle->v.first += v_step;
    return STATUS_OK;
}

/* Candidate shifts are numbered in order: the multiples of `step`, or every double if that is 0. */
static double shift_numbered(int64_t number, double step) {
    return step > 0 ? (double)number * step : double_numbered(number);
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

/* Without weights, edges meet only at multiples of the whole over the least common multiple of the sizes. */
static Status find_shift(Worker *worker, Circle *circle, double *shift) {
    TRY(cut_ring(worker, &circle->u));
    TRY(cut_ring(worker, &circle->v));
    circle->levels = walk_levels(&circle->u.quantiles, &circle->v.quantiles);
    const int64_t n = circle->u.quantiles.count, m = circle->v.quantiles.count;
    int64_t high = circle->weighted ? number_of(circle->levels.whole) : n / common_divisor(n, m) * m;
    const double step = circle->weighted ? 0 : circle->levels.whole / (double)high;
    for (int64_t low = -high; low < high;) {
        const int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        bool falls;
        TRY(cost_falls(worker, circle, shift_numbered(middle, step), &falls));
        if (falls)
            low = middle + 1;
        else
            high = middle;
    }
    *shift = shift_numbered(high, step);
    return STATUS_OK;
}

Status circle_distance(Worker *worker, const Sample *u, const Sample *v, double p, double period,
                       double *distance) {
    const double scale = period > 0x1p1020 ? 0x1p-4 : 1; /* gaps reach a few periods */
    Circle circle = {
        .u.quantiles.count = u->count,
        .v.quantiles.count = v->count,
        .p = p,
        .period = period * scale,
        .weighted = u->weights || v->weights,
        .shifted = ARENA_ARRAY(&worker->arena, double, v->count),
    };
    TRY(sort_remainders(worker, u, period, scale, &circle.u.sorted));
    TRY(sort_remainders(worker, v, period, scale, &circle.v.sorted));
    double bulk;
    TRY(find_rough_median(worker, circle.u.sorted, u->count, &bulk));
    const double cut = bulk - copysign(circle.period / 2, bulk);
    circle.u.first = count_below(circle.u.sorted.keys, u->count, cut);
    circle.v.first = count_below(circle.v.sorted.keys, v->count, cut);
    double shift;
    TRY(find_shift(worker, &circle, &shift));
    if (circle.weighted && p > LARGEST_SINGLE_CUT_P && shift != 0) {
        TRY(move_cuts(worker, &circle, shift));
        TRY(find_shift(worker, &circle, &shift));
    }
    TRY(cost_at(worker, &circle, shift, distance));
    *distance /= scale;
    return STATUS_OK;
}
