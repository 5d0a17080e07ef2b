#include "line/norm.h"

#include "runtime/vector.h"

/* A plain sum above this many widths has lost nothing that matters to underflow. */
static const double SAFE_SUM = 1e-280;
enum { MOST_MULTIPLIED = 1024 };

/* x^(halves / 2) */
ALWAYS_INLINE Vec half_power(Vec x, int halves) {
    Vec power = halves % 2 ? vec_sqrt(x) : vec_all(1);
    for (int exponent = halves / 2; exponent; exponent /= 2, x *= x)
        if (exponent % 2) power *= x;
    return power;
}

ALWAYS_INLINE double multiplied_sum(const double *width, const double *gap, int count, int halves) {
    Vec sums[WIDEST_LANES / LANES] = {0};
    for (int k = 0; k < count; k += WIDEST_LANES)
        for (int s = 0; s < WIDEST_LANES / LANES; s++)
            sums[s] +=
                vec_load(width + k + s * LANES) * half_power(vec_abs(vec_load(gap + k + s * LANES)), halves);
    for (int s = 1; s < WIDEST_LANES / LANES; s++) sums[0] += sums[s];
    return vec_sum(sums[0]);
}

static double plain_sum(const double *width, const double *gap, int count, double p) {
    if (p == 1) return multiplied_sum(width, gap, count, 2);
    if (p == 2) return multiplied_sum(width, gap, count, 4);
    if (p == 3) return multiplied_sum(width, gap, count, 6);
    if (p <= MOST_MULTIPLIED && 2 * p == (int)(2 * p)) return multiplied_sum(width, gap, count, (int)(2 * p));
    double sum = 0;
    for (int k = 0; k < count; k++) sum += width[k] > 0 ? width[k] * pow(fabs(gap[k]), p) : 0;
    return sum;
}

static double largest_gap(const double *width, const double *gap, int count) {
    Vec largest = {0};
    for (int k = 0; k < count; k += LANES)
        largest = vec_max((Vec)((Mask)vec_abs(vec_load(gap + k)) & (Mask)(vec_load(width + k) > 0)), largest);
    return vec_greatest(largest);
}

static double root(double x, double p) { return p == 1 ? x : p == 2 ? sqrt(x) : pow(x, 1 / p); }

/* Adds top^p * scaled. */
static void add_scaled(Norm *norm, double top, double scaled) {
    if (top > norm->top) {
        norm->scaled = scaled + norm->scaled * pow(norm->top / top, norm->p);
        norm->top = top;
    } else if (top > 0) {
        norm->scaled += scaled * pow(top / norm->top, norm->p);
    }
}

void KERNEL(norm_add)(Norm *norm, double *width, double *gap, int count) {
    for (; count % WIDEST_LANES; count++) width[count] = gap[count] = 0;
    const double p = norm->p;
    if (isinf(p)) {
        norm->top = greater(largest_gap(width, gap, count), norm->top);
        return;
    }
    const double sum = plain_sum(width, gap, count, p);
    if (sum > SAFE_SUM * greater(norm->widest, 1) && sum < 1 / SAFE_SUM) {
        norm->plain = sum_add(norm->plain, sum);
    } else if (largest_gap(width, gap, count) > 0) {
        Norm part = {.p = p}; /* summed apart, so that rounding errors do not pile up */
        const double unit = root(norm->unit, p);
        for (int k = 0; k < count; k++) add_scaled(&part, fabs(gap[k]) * (root(width[k], p) / unit), 1);
        add_scaled(norm, part.top, part.scaled);
    }
}

double KERNEL(norm_value)(const Norm *norm) {
    if (isinf(norm->p)) return norm->top;
    const double plain = root(sum_value(norm->plain) / norm->unit, norm->p);
    if (norm->top == 0) return plain;
    Norm all = *norm;
    add_scaled(&all, plain, 1);
    return all.top * root(all.scaled, all.p);
}
