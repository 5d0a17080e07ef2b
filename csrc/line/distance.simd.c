#include "line/distance.h"

#include "line/levels.h"
#include "line/norm.h"
#include "line/walk.h"

/* Values this large are quartered first, so that their differences are finite. */
static const double HUGE_VALUE = 0x1p1022;

static bool has_huge_values(const Quantiles *u, const Quantiles *v) {
    const double least = lesser(u->values[0], v->values[0]);
    return greater(-least, greater(u->values[u->count - 1], v->values[v->count - 1])) > HUGE_VALUE;
}

static Status quarter_values(Worker *worker, Quantiles *u) {
    double *values = ARENA_ARRAY(&worker->arena, double, u->count);
    TRY(worker_memory(worker));
    for (int64_t i = 0; i < u->count; i++) {
        if (i % STRETCH == 0) TRY(worker_spend(worker, STRETCH));
        values[i] = u->values[i] / 4;
    }
    u->values = values;
    return STATUS_OK;
}

/* Unit weights and equal sizes: the i-th value goes to the i-th. */
static Status add_matched(Worker *worker, const double *x, const double *y, int64_t n, Norm *norm) {
    double width[PIECES], gap[PIECES];
    norm->unit = (double)n;
    for (int64_t first = 0; first < n; first += PIECES) {
        const int count = (int)min_int(PIECES, n - first);
        for (int k = 0; k < count; k++) {
            width[k] = 1;
            gap[k] = x[first + k] - y[first + k];
        }
        KERNEL(norm_add)(norm, width, gap, count);
        TRY(worker_spend(worker, count * norm_nanoseconds(norm->p)));
    }
    return STATUS_OK;
}

/* Unit weights and n > m need no merge either. Each x has mass m and each y room for n, so an x goes to the
 * y being filled, and what does not fit goes to the next. */
static Status add_even(Worker *worker, const double *x, int64_t n, const double *y, int64_t m, Norm *norm) {
    double width[PIECES], gap[PIECES];
    norm->unit = (double)n * (double)m;
    int64_t room = n, j = 0;
    for (int64_t first = 0; first < n; first += PIECES / 2) {
        const int count = (int)min_int(PIECES / 2, n - first);
        for (int k = 0; k < count; k++) {
            const int64_t spills = room < m;
            width[k] = (double)room;
            gap[k] = x[first + k] - y[j];
            j += spills;
            gap[count + k] = x[first + k] - y[j];
            room = spills ? room + (n - m) : room - m;
        }
        for (int k = 0; k < count; k++) {
            width[k] = lesser(width[k], (double)m);
            width[count + k] = (double)m - width[k];
        }
        KERNEL(norm_add)(norm, width, gap, 2 * count);
        TRY(worker_spend(worker, count * norm_nanoseconds(norm->p)));
    }
    return STATUS_OK;
}

static Status add_weighted(Worker *worker, Quantiles u, Quantiles v, Norm *norm) {
    TRY(KERNEL(require_levels)(worker, &u));
    TRY(KERNEL(require_levels)(worker, &v));
    Walk walk = walk_levels(&u, &v, LEVEL_EXPONENT);
    walk.slack = isinf(norm->p) ? LEVEL_ROUNDING : 0;
    norm->unit = walk.whole;
    double gap[PIECES];
    for (Pieces pieces; KERNEL(walk_on)(&walk, &pieces);) {
        const double *x = u.values + pieces.i, *y = v.values + pieces.j;
#pragma GCC unroll 4
        for (int64_t k = 0; k < pieces.count; k++) gap[k] = x[pieces.passed[k]] - y[k - pieces.passed[k]];
        KERNEL(norm_add)(norm, pieces.width, gap, pieces.count);
        TRY(worker_spend(worker, pieces.count * norm_nanoseconds(norm->p)));
    }
    return STATUS_OK;
}

Status KERNEL(quantile_distance)(Worker *worker, Quantiles u, Quantiles v, double p, double *distance) {
    const bool huge = has_huge_values(&u, &v);
    if (huge) TRY(quarter_values(worker, &u));
    if (huge) TRY(quarter_values(worker, &v));
    Norm norm = {.p = p, .widest = 0x1p64};
    if (u.levels || v.levels)
        TRY(add_weighted(worker, u, v, &norm));
    else if (u.count == v.count)
        TRY(add_matched(worker, u.values, v.values, u.count, &norm));
    else if (u.count > v.count)
        TRY(add_even(worker, u.values, u.count, v.values, v.count, &norm));
    else
        TRY(add_even(worker, v.values, v.count, u.values, u.count, &norm));
    *distance = KERNEL(norm_value)(&norm) * (huge ? 4 : 1);
    return STATUS_OK;
}

Status KERNEL(cdf_distance)(Worker *worker, Quantiles u, Quantiles v, double p, double *distance) {
    TRY(KERNEL(require_levels)(worker, &u));
    TRY(KERNEL(require_levels)(worker, &v));
    const Walk levels = walk_levels(&u, &v, 0);
    const double scale = has_huge_values(&u, &v) && !isinf(p) ? 0.25 : 1;
    Walk walk = {
        .a = {u.values, u.count, scale},
        .b = {v.values, v.count, scale},
        .edge = scale * lesser(u.values[0], v.values[0]),
        .end = scale * greater(u.values[u.count - 1], v.values[v.count - 1]),
    };
    Norm norm = {.p = p, .unit = 1, .widest = walk.end - walk.edge};
    double gap[PIECES];
    for (Pieces pieces; KERNEL(walk_on)(&walk, &pieces);) {
        const double *below_u = u.levels + pieces.i, *below_v = v.levels + pieces.j;
        for (int k = 0; k < pieces.count; k++) {
            const double a = below_u[pieces.passed[k]], b = below_v[k - pieces.passed[k]];
            const double folds = (copysign(0.5, b) - copysign(0.5, a)) * levels.whole;
            gap[k] = a * levels.a.scale - b * levels.b.scale + folds;
        }
        KERNEL(norm_add)(&norm, pieces.width, gap, pieces.count);
        TRY(worker_spend(worker, pieces.count * norm_nanoseconds(p)));
    }
    *distance = KERNEL(norm_value)(&norm) / levels.whole * (scale == 1 ? 1 : pow(4, 1 / p));
    return STATUS_OK;
}
