/* |x|² - 2 x·y + |y|² cancels for near points, so it is kept only where it is a fair share of its terms, and
 * other entries are taken from differences. In a tight cluster far from the origin that would be every entry,
 * so such a cluster gets an anchor. With a and b the anchors nearest to x and y, of which the origin is
 * always one,
 *
 *     |x - y|² = |x - b|² - 2 (x - a)·(y - b) + (|y - a|² - |a - b|²). */
#include <float.h>

#include "compat/distances.h"
#include "cost/row_loads.h"

enum { MOST_ANCHORS = 16, MOST_SAMPLES = 48, POINTS_PER_SAMPLE = 8 };

typedef struct {
    int count;
    const void *places[MOST_ANCHORS]; /* NULL for the origin, which is the first */
} Anchors;

/* One side's points, seen from the anchors. */
typedef struct {
    const void *factors; /* each point less its home */
    uint8_t *homes;      /* the nearest anchor */
    double *sizes;       /* anchor after anchor, each point's size_of */
} Anchored;

ALWAYS_INLINE void store_one(void *values, bool single, int64_t at, double value) {
    if (single)
        ((float *)values)[at] = (float)value;
    else
        ((double *)values)[at] = value;
}

ALWAYS_INLINE void store(void *values, bool single, int64_t at, Vec value) {
    const HalfVec floats = __builtin_convertvector(value, HalfVec);
    if (single)
        memcpy((float *)values + at, &floats, sizeof floats);
    else
        vec_store((double *)values + at, value);
}

ALWAYS_INLINE const void *point_of(const Products *products, Side side, int64_t point, bool single) {
    return (const char *)products->points[side] +
           point * products->dimensions * (single ? sizeof(float) : sizeof(double));
}

ALWAYS_INLINE Vec add_squares(Vec sums, const void *x, const void *y, int64_t k, bool single) {
    const Vec gap = y ? load_values(x, single, k) - load_values(y, single, k) : load_values(x, single, k);
    return vec_multiply_add(gap, gap, sums);
}

/* The squared distance from point x to point y, or to the origin if y is NULL. */
ALWAYS_INLINE double squared(const void *x, const void *y, int64_t d, bool single) {
    enum { CHAINS = 4 };
    Vec sums[CHAINS] = {{0}};
    int64_t k = 0;
    for (; k + CHAINS * LANES <= d; k += CHAINS * LANES)
        for (int c = 0; c < CHAINS; c++) sums[c] = add_squares(sums[c], x, y, k + c * LANES, single);
    for (; k + LANES <= d; k += LANES) sums[0] = add_squares(sums[0], x, y, k, single);
    double sum = vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; k < d; k++) {
        const double gap = load_value(x, single, k) - (y ? load_value(y, single, k) : 0);
        sum += gap * gap;
    }
    return sum;
}

/* Below this, products may have underflowed. */
static double least_square(bool single) { return single ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON; }

/* Of its terms, for a square to be kept. */
static double least_share(bool single) { return single ? 0x1p-4 : 0x1p-10; }

/* Groups a few points around the first of each tight cluster, and keeps those whose pairs repay an anchor. */
ALWAYS_INLINE Anchors choose_anchors(const Products *products, bool single) {
    Anchors anchors = {.count = 1};
    const int64_t n = products->count[ROWS], m = products->count[COLS], d = products->dimensions;
    const int samples = (int)min_int(min_int(n, m) / POINTS_PER_SAMPLE, MOST_SAMPLES);
    if (products->wanted == FROM_PRODUCTS_COSINES || samples < 2) return anchors;
    const void *leaders[MOST_SAMPLES];
    int followers[MOST_SAMPLES], groups = 0;
    for (int s = 0; s < samples; s++) {
        const int64_t step = products->count[s % 2] / samples;
        const void *point = point_of(products, s % 2, s * step + scramble_below(s, (uint32_t)step), single);
        const double near = 4 * least_share(single) * squared(point, NULL, d, single);
        int group = 0;
        while (group < groups && !(squared(point, leaders[group], d, single) < near)) group++;
        if (group < groups)
            followers[group]++;
        else
            leaders[groups] = point, followers[groups++] = 0;
    }
    for (int group = 0; group < groups && anchors.count < MOST_ANCHORS; group++) {
        const double share = (double)followers[group] / (samples - 1);
        if (share * share * (double)n * (double)m > 2 * (double)(n + m))
            anchors.places[anchors.count++] = leaders[group];
    }
    return anchors;
}

/* The squared distance; for the cosine the inverse norm, or NaN if the products cannot be trusted. */
ALWAYS_INLINE double size_of(const Products *products, const void *point, const void *anchor, bool single) {
    const double square = squared(point, anchor, products->dimensions, single);
    if (products->wanted != FROM_PRODUCTS_COSINES) return square;
    return square > least_square(single) && square < (single ? FLT_MAX : DBL_MAX) ? 1 / sqrt(square) : NAN;
}

ALWAYS_INLINE void subtract(const void *x, const void *y, int64_t d, void *restrict gaps, bool single) {
    if (!y) memcpy(gaps, x, (size_t)d * (single ? sizeof(float) : sizeof(double)));
    for (int64_t k = 0; y && single && k < d; k++)
        ((float *)gaps)[k] = ((const float *)x)[k] - ((const float *)y)[k];
    for (int64_t k = 0; y && !single && k < d; k++)
        ((double *)gaps)[k] = ((const double *)x)[k] - ((const double *)y)[k];
}

ALWAYS_INLINE Status anchor_side(const Products *products, const Anchors *anchors, Side side, Worker *worker,
                                 Anchored *anchored, bool single) {
    const int64_t count = products->count[side], d = products->dimensions;
    const int64_t bytes = d * (int64_t)(single ? sizeof(float) : sizeof(double));
    char *moved = anchors->count > 1 ? ARENA_ARRAY(&worker->arena, char, count * bytes) : NULL;
    uint8_t *homes = ARENA_ARRAY(&worker->arena, uint8_t, count);
    double *sizes = ARENA_ARRAY(&worker->arena, double, count * anchors->count);
    TRY(worker_memory(worker));
    for (int64_t i = 0; i < count; i++) {
        const void *point = point_of(products, side, i, single);
        int home = 0;
        for (int a = 0; a < anchors->count; a++) {
            sizes[a * count + i] = size_of(products, point, anchors->places[a], single);
            home = sizes[a * count + i] < sizes[home * count + i] ? a : home;
        }
        homes[i] = (uint8_t)home;
        if (moved) subtract(point, anchors->places[home], d, moved + i * bytes, single);
        TRY(worker_spend(worker, anchors->count * (1 + d / 8)));
    }
    *anchored = (Anchored){moved ? moved : products->points[side], homes, sizes};
    return STATUS_OK;
}

/* `count` lanes are in use, from column `col` on. */
ALWAYS_INLINE Vec finish_lanes(const Products *products, Vec inner, Vec own, Vec others, int64_t row,
                               int64_t col, int count, bool single, FromProducts wanted) {
    if (wanted == FROM_PRODUCTS_COSINES) return vec_abs(1 - inner * own * others);
    Vec square = vec_multiply_add(inner, vec_all(-2), own + others);
    const Vec least =
        vec_multiply_add(own + vec_abs(others), vec_all(least_share(single)), vec_all(least_square(single)));
    unsigned unsound = ~(mask_bits((Mask)(square > least)) & mask_bits((Mask)(square < vec_all(INFINITY))));
    for (unsound &= (1u << count) - 1; __builtin_expect(unsound != 0, 0); unsound &= unsound - 1) {
        const int lane = __builtin_ctz(unsound);
        const double exact =
            squared(point_of(products, ROWS, row, single), point_of(products, COLS, col + lane, single),
                    products->dimensions, single);
        square = vec_select((Mask)(vec_iota() == vec_all(lane)), vec_all(exact), square);
    }
    return wanted == FROM_PRODUCTS_ROOTS ? vec_sqrt(square) : square;
}

/* `own` has the row's size from each anchor, and `homes` is NULL if the origin is the only one. */
ALWAYS_INLINE void finish_row(const Products *products, int64_t row, const double *own, const uint8_t *homes,
                              const double *others, bool single, FromProducts wanted) {
    const int64_t columns = products->count[COLS], start = row * columns;
    Vec owns = vec_all(own[0]);
    int64_t col = 0;
    for (; col + LANES <= columns; col += LANES) {
        for (int lane = 0; homes && lane < LANES; lane++) owns[lane] = own[homes[col + lane]];
        store(products->values, single, start + col,
              finish_lanes(products, load_values(products->values, single, start + col), owns,
                           vec_load(others + col), row, col, LANES, single, wanted));
    }
    for (; col < columns; col++) {
        const Vec inner = vec_all(load_value(products->values, single, start + col));
        store_one(products->values, single, start + col,
                  finish_lanes(products, inner, vec_all(own[homes ? homes[col] : 0]), vec_all(others[col]),
                               row, col, 1, single, wanted)[0]);
    }
}

/* From the columns' sizes to the last term of the formula. */
ALWAYS_INLINE void subtract_spans(const Products *products, const Anchors *anchors, const Anchored *cols,
                                  double *others, bool single) {
    const int64_t m = products->count[COLS];
    for (int a = 0; a < anchors->count; a++) {
        double spans[MOST_ANCHORS];
        for (int b = 0; b < anchors->count; b++)
            spans[b] = a == b ? 0
                              : squared(anchors->places[max_int(a, b)], anchors->places[min_int(a, b)],
                                        products->dimensions, single);
        for (int64_t j = 0; j < m; j++) others[a * m + j] = cols->sizes[a * m + j] - spans[cols->homes[j]];
    }
}

ALWAYS_INLINE Status from_products(const Products products, Worker *worker, bool single) {
    const int64_t n = products.count[ROWS], m = products.count[COLS];
    const Anchors anchors = choose_anchors(&products, single);
    if (anchors.count > 1)
        arena_reserve(&worker->arena, (size_t)((n + m) * (8 * products.dimensions + 32 * anchors.count)));
    Anchored rows, cols;
    TRY(anchor_side(&products, &anchors, ROWS, worker, &rows, single));
    if (products.points[ROWS] == products.points[COLS] && n == m)
        cols = rows;
    else
        TRY(anchor_side(&products, &anchors, COLS, worker, &cols, single));
    double *others = ARENA_ARRAY(&worker->arena, double, m * anchors.count);
    TRY(worker_memory(worker));
    subtract_spans(&products, &anchors, &cols, others, single);
    if (!products.multiply(products.context, (const void *[]){rows.factors, cols.factors}))
        return STATUS_INTERRUPTED;
    const uint8_t *homes = anchors.count > 1 ? cols.homes : NULL;
    for (int64_t row = 0; row < n; row++) {
        double own[MOST_ANCHORS] = {0};
        for (int a = 0; a < anchors.count; a++) own[a] = rows.sizes[a * n + row];
        const double *terms = others + rows.homes[row] * m;
        if (products.wanted == FROM_PRODUCTS_SQUARES)
            finish_row(&products, row, own, homes, terms, single, FROM_PRODUCTS_SQUARES);
        else if (products.wanted == FROM_PRODUCTS_ROOTS)
            finish_row(&products, row, own, homes, terms, single, FROM_PRODUCTS_ROOTS);
        else
            finish_row(&products, row, own, NULL, terms, single, FROM_PRODUCTS_COSINES);
        TRY(worker_spend(worker, (1 + products.dimensions / 8) * (1 + m)));
    }
    return STATUS_OK;
}

Status KERNEL(distances_from_products)(const Products *products, Worker *worker) {
    return products->single ? from_products(*products, worker, true)
                            : from_products(*products, worker, false);
}
