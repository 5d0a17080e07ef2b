/* Both distances are norms of the difference of two step functions. Their edges cut the line into pieces on
 * which both are constant, and every piece ends at an edge of one of them. A norm needs the pieces in no
 * order, so there is no merge: a vector of each function's edges is searched for those of the other. */
#include "line/distance.h"

#include "line/levels.h"
#include "line/norm.h"
#include "runtime/vector.h"

typedef struct {
    const double *edges; /* the inner ones; NULL stands for first_edge, first_edge + 1, ... */
    const double *heights;
    int64_t count; /* of the edges; there is one more height */
    double first_edge, edge_scale, height_scale;
} Steps;

typedef struct {
    double start, end;
    double slack; /* a piece no wider than this share of its far edge counts as empty */
    double whole; /* where the heights are folded levels, their total; otherwise 0 */
} Span;

/* Consecutive steps, one in each lane. Those past the last are empty. */
typedef struct {
    Vec starts, ends, heights;
    Vec last; /* the last of the ends, in every lane */
} Window;

ALWAYS_INLINE Window window_at(const Steps *steps, int64_t first, Vec start, double end) {
    const int64_t left = steps->count - first;
    Vec ends = vec_iota() + (steps->first_edge + (double)first), heights, last;
    if (__builtin_expect(left >= LANES, 1)) {
        ends = (steps->edges ? vec_load(steps->edges + first) : ends) * steps->edge_scale;
        heights = vec_load(steps->heights + first);
        last = steps->edges ? vec_all(steps->edges[first + LANES - 1]) * steps->edge_scale
                            : vec_spread_last(ends);
    } else {
        if (steps->edges) ends = vec_load_some(steps->edges + first, left, vec_all(INFINITY));
        ends = vec_min(ends * steps->edge_scale, vec_all(end));
        heights = vec_load_some(steps->heights + first, left, vec_all(steps->heights[steps->count]));
        last = vec_all(end);
    }
    return (Window){vec_slide(start, ends, 1), ends, heights * steps->height_scale, last};
}

/* Of two equal edges, the one that wins ties comes first. */
ALWAYS_INLINE Mask precedes(Vec edges, Vec others, bool wins_ties) {
    return wins_ties ? (Mask)(edges <= others) : (Mask)(edges < others);
}

ALWAYS_INLINE int count_within(Window own, Window other, bool wins_ties) {
    return __builtin_popcount(mask_bits(precedes(own.ends, other.last, wins_ties)));
}

/* Writes the pieces that end where a step of `own` does. Those beyond the other window get no width. */
ALWAYS_INLINE void cut_pieces(Window own, Window other, bool wins_ties, Span span, double *width,
                              double *gap) {
    Mask under = {0}; /* the step of `other` in which each piece lies */
#pragma GCC unroll 4
    for (int stride = LANES / 2; stride; stride /= 2)
        under += precedes(vec_lookup(other.ends, under + (stride - 1)), own.ends, !wins_ties) & stride;
    const Mask within = precedes(own.ends, other.last, wins_ties);
    const Vec widths = own.ends - vec_max(own.starts, vec_lookup(other.starts, under));
    const Vec negligible = vec_select(within, span.slack * vec_abs(own.ends), vec_all(INFINITY));
    vec_store(width, (Vec)((Mask)widths & (Mask)(widths > negligible)));
    const Vec others = vec_lookup(other.heights, under);
    Vec gaps = own.heights - others;
    if (span.whole > 0) {
        const Mask whole = (Mask)vec_all(span.whole);
        gaps += (Vec)(whole & (Mask)own.heights >> 63) - (Vec)(whole & (Mask)others >> 63);
    }
    vec_store(gap, gaps);
}

ALWAYS_INLINE Status add_difference(Worker *worker, Steps a, Steps b, Span span, Norm *norm) {
    _Alignas(VECTOR_BYTES) double width[NORM_TERMS], gap[NORM_TERMS];
    Vec reached = vec_all(span.start);
    for (int64_t i = 0, j = 0; i <= a.count && j <= b.count;) {
        int count = 0;
        for (; count < NORM_TERMS && i <= a.count && j <= b.count; count += 2 * LANES) {
            const Window of_a = window_at(&a, i, reached, span.end);
            const Window of_b = window_at(&b, j, reached, span.end);
            const int64_t passed = i + j;
            i += count_within(of_a, of_b, true);
            j += count_within(of_b, of_a, false);
            cut_pieces(of_a, of_b, true, span, width + count, gap + count);
            cut_pieces(of_b, of_a, false, span, width + count + LANES, gap + count + LANES);
            if (i + j == passed) return STATUS_BAD_VALUE; /* another thread has written NaN */
            reached = vec_min(of_a.ends, of_b.ends);
        }
        KERNEL(norm_add)(norm, width, gap, count);
        TRY(worker_spend(worker, count * norm_nanoseconds(norm->p)));
    }
    return STATUS_OK;
}

/* Keeps the differences of huge values finite, and the terms of tiny ones clear of the subnormal numbers. */
static double value_scale(const Quantiles *u, const Quantiles *v) {
    const double least = lesser(u->values[0], v->values[0]);
    const double largest = greater(-least, greater(u->values[u->count - 1], v->values[v->count - 1]));
    return largest > 0x1p1022 ? 0.25 : largest < 0x1p-600 ? 0x1p600 : 1;
}

/* Unit weights and equal sizes: the i-th value goes to the i-th. */
static Status add_matched(Worker *worker, const double *x, const double *y, int64_t n, double scale,
                          Norm *norm) {
    double width[NORM_TERMS], gap[NORM_TERMS];
    norm->unit = (double)n;
    for (int64_t first = 0; first < n; first += NORM_TERMS) {
        const int count = (int)min_int(NORM_TERMS, n - first);
        for (int k = 0; k < count; k++) {
            width[k] = 1;
            gap[k] = scale * x[first + k] - scale * y[first + k];
        }
        KERNEL(norm_add)(norm, width, gap, count);
        TRY(worker_spend(worker, count * norm_nanoseconds(norm->p)));
    }
    return STATUS_OK;
}

/* x[first + places[k]] for places below LANES, or the last of the n if that lies beyond. */
ALWAYS_INLINE Vec entries_near(const double *x, int64_t n, int64_t first, Mask places) {
    if (first + LANES <= n) return vec_lookup(vec_load(x + first), places);
    return vec_lookup(vec_load_some(x + min_int(first, n), n - first, vec_all(x[n - 1])), places);
}

/* Unit weights and n > m need no search either. Each x has mass m and each y room for n, so an x goes to the
 * y being filled, and what does not fit goes to the next. Each lane follows every LANES-th x. */
static Status add_even(Worker *worker, const Quantiles *u, const Quantiles *v, double scale, Norm *norm) {
    const double *x = u->values, *y = v->values;
    const int64_t n = u->count, m = v->count;
    double width[2][NORM_TERMS], gap[2][NORM_TERMS];
    norm->unit = (double)n * (double)m;
    const int64_t stride = LANES * m / n;
    const double surplus = (double)(LANES * m % n);
    Mask filling = {0};
    Vec room = {0};
    for (int64_t lane = 0, j = 0, left = n; lane < LANES; lane++, left -= m) {
        if (left <= 0) left += n, j++;
        filling[lane] = j;
        room[lane] = (double)left;
    }
    for (int64_t first = 0; first < n; first += NORM_TERMS) {
        const int count = (int)min_int(NORM_TERMS, n - first);
        for (int k = 0; k < count; k += LANES) {
            const Vec values = scale * vec_load_some(x + first + k, count - k, (Vec){0});
            const Vec fits = vec_min(room, vec_all((double)m));
            const int64_t j = filling[0];
            vec_store(width[0] + k, fits);
            vec_store(width[1] + k, (double)m - fits);
            vec_store(gap[0] + k, values - scale * entries_near(y, m, j, filling - j));
            vec_store(gap[1] + k, values - scale * entries_near(y, m, j + 1, filling - j));
            const Mask full = (Mask)(room <= surplus);
            room = room - surplus + (Vec)(full & (Mask)vec_all((double)n));
            filling += stride - full;
        }
        for (int part = 0; part < 2; part++) KERNEL(norm_add)(norm, width[part], gap[part], count);
        TRY(worker_spend(worker, count * norm_nanoseconds(norm->p)));
    }
    return STATUS_OK;
}

/* The quantile function below the median, or above it, where the levels count from the top. */
static Steps quantile_half(const Quantiles *u, bool upper, double level_scale, double value_scale) {
    const int64_t first = upper ? u->fold : 0;
    return (Steps){
        .edges = u->levels ? u->levels + first + 1 : NULL,
        .heights = u->values + first,
        .count = upper ? u->count - 1 - u->fold : u->fold,
        .first_edge = (double)(upper ? first + 1 - u->count : 1),
        .edge_scale = level_scale,
        .height_scale = value_scale,
    };
}

static Status add_weighted(Worker *worker, const Quantiles *u, const Quantiles *v, double scale, Norm *norm) {
    const LevelScales levels = level_scales(u, v, LEVEL_EXPONENT);
    const double half = levels.whole / 2, slack = isinf(norm->p) ? LEVEL_ROUNDING : 0;
    norm->unit = levels.whole;
    for (int upper = 0; upper < 2; upper++) {
        const Steps a = quantile_half(u, upper, levels.u, scale);
        const Steps b = quantile_half(v, upper, levels.v, scale);
        TRY(add_difference(worker, a, b, (Span){upper ? -half : 0, upper ? 0 : half, slack, 0}, norm));
    }
    return STATUS_OK;
}

Status KERNEL(quantile_distance)(Worker *worker, Quantiles u, Quantiles v, double p, double *distance) {
    const double scale = value_scale(&u, &v);
    Norm norm = {.p = p, .widest = ldexp(1, LEVEL_EXPONENT)};
    if (u.levels || v.levels)
        TRY(add_weighted(worker, &u, &v, scale, &norm));
    else if (u.count == v.count)
        TRY(add_matched(worker, u.values, v.values, u.count, scale, &norm));
    else if (u.count > v.count)
        TRY(add_even(worker, &u, &v, scale, &norm));
    else
        TRY(add_even(worker, &v, &u, scale, &norm));
    *distance = KERNEL(norm_value)(&norm) / scale;
    return STATUS_OK;
}

Status KERNEL(cdf_distance)(Worker *worker, Quantiles u, Quantiles v, double p, double *distance) {
    TRY(KERNEL(require_levels)(worker, &u));
    TRY(KERNEL(require_levels)(worker, &v));
    const LevelScales levels = level_scales(&u, &v, 0);
    const double scale = isinf(p) ? 1 : value_scale(&u, &v);
    const Steps a = {u.values, u.levels, u.count, .edge_scale = scale, .height_scale = levels.u};
    const Steps b = {v.values, v.levels, v.count, .edge_scale = scale, .height_scale = levels.v};
    const Span span = {
        .start = scale * lesser(u.values[0], v.values[0]),
        .end = scale * greater(u.values[u.count - 1], v.values[v.count - 1]),
        .whole = levels.whole,
    };
    Norm norm = {.p = p, .unit = 1, .widest = span.end - span.start};
    TRY(add_difference(worker, a, b, span, &norm));
    *distance = KERNEL(norm_value)(&norm) / levels.whole * (scale == 1 ? 1 : pow(scale, -1 / p));
    return STATUS_OK;
}
