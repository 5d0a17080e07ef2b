/* |x|² - 2 x·y + |y|² cancels for near points, so it is kept only where it is a fair share of its terms. */
#include <float.h>

#include "compat/distances.h"
#include "runtime/vector.h"

ALWAYS_INLINE Vec load(const void *values, bool single, int64_t at) {
    return single ? vec_load_floats((const float *)values + at) : vec_load((const double *)values + at);
}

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

ALWAYS_INLINE Vec add_squares(Vec sums, const void *x, int64_t i, const void *y, int64_t j, bool single) {
    const Vec gap = y ? load(x, single, i) - load(y, single, j) : load(x, single, i);
    return vec_multiply_add(gap, gap, sums);
}

/* The squared distance from point i of x to point j of y, or to the origin if y is NULL. */
ALWAYS_INLINE double squared(const void *x, int64_t i, const void *y, int64_t j, int64_t d, bool single) {
    enum { CHAINS = 4 };
    Vec sums[CHAINS] = {{0}};
    int64_t k = 0;
    for (; k + CHAINS * LANES <= d; k += CHAINS * LANES)
        for (int c = 0; c < CHAINS; c++)
            sums[c] = add_squares(sums[c], x, i * d + k + c * LANES, y, j * d + k + c * LANES, single);
    for (; k + LANES <= d; k += LANES) sums[0] = add_squares(sums[0], x, i * d + k, y, j * d + k, single);
    double sum = vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; k < d; k++) {
        const double gap = load_value(x, single, i * d + k) - (y ? load_value(y, single, j * d + k) : 0);
        sum += gap * gap;
    }
    return sum;
}

/* Below this, products may have underflowed. */
static double least_square(bool single) { return single ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON; }

/* The squared norm; for the cosine the inverse norm, or NaN if the products cannot be trusted. */
ALWAYS_INLINE double size_of(const Products *products, Side side, int64_t point, bool single) {
    const double square = squared(products->factors[side], point, NULL, 0, products->dimensions, single);
    if (products->wanted != FROM_PRODUCTS_COSINES) return square;
    return square > least_square(single) && square < (single ? FLT_MAX : DBL_MAX) ? 1 / sqrt(square) : NAN;
}

/* `count` lanes are in use, from column `col` on. */
ALWAYS_INLINE Vec finish_lanes(const Products *products, Vec inner, double own, Vec others, int64_t row,
                               int64_t col, int count, bool single, FromProducts wanted) {
    if (wanted == FROM_PRODUCTS_COSINES) return vec_abs(1 - inner * own * others);
    const Vec norms = own + others;
    Vec square = vec_multiply_add(inner, vec_all(-2), norms);
    const Vec least = vec_multiply_add(norms, vec_all(products->least_share), vec_all(least_square(single)));
    unsigned unsound = ~(mask_bits((Mask)(square > least)) & mask_bits((Mask)(square < vec_all(INFINITY))));
    for (unsound &= (1u << count) - 1; __builtin_expect(unsound != 0, 0); unsound &= unsound - 1) {
        const int lane = __builtin_ctz(unsound);
        const double exact = squared(products->points[ROWS], row, products->points[COLS], col + lane,
                                     products->dimensions, single);
        square = vec_select((Mask)(vec_iota() == vec_all(lane)), vec_all(exact), square);
    }
    return wanted == FROM_PRODUCTS_ROOTS ? vec_sqrt(square) : square;
}

ALWAYS_INLINE void finish_row(const Products *products, const double *sizes, int64_t row, bool single,
                              FromProducts wanted) {
    const int64_t columns = products->count[COLS], start = row * columns;
    const double own = size_of(products, ROWS, row, single);
    int64_t col = 0;
    for (; col + LANES <= columns; col += LANES)
        store(products->values, single, start + col,
              finish_lanes(products, load(products->values, single, start + col), own, vec_load(sizes + col),
                           row, col, LANES, single, wanted));
    for (; col < columns; col++) {
        const Vec inner = vec_all(load_value(products->values, single, start + col));
        store_one(products->values, single, start + col,
                  finish_lanes(products, inner, own, vec_all(sizes[col]), row, col, 1, single, wanted)[0]);
    }
}

ALWAYS_INLINE Status finish_all(const Products products, Worker *worker, bool single) {
    const int64_t columns = products.count[COLS], each = 1 + products.dimensions / 8;
    double *sizes = ARENA_ARRAY(&worker->arena, double, columns);
    TRY(worker_memory(worker));
    for (int64_t col = 0; col < columns; col++) {
        sizes[col] = size_of(&products, COLS, col, single);
        TRY(worker_spend(worker, each));
    }
    for (int64_t row = 0; row < products.count[ROWS]; row++) {
        if (products.wanted == FROM_PRODUCTS_SQUARES)
            finish_row(&products, sizes, row, single, FROM_PRODUCTS_SQUARES);
        else if (products.wanted == FROM_PRODUCTS_ROOTS)
            finish_row(&products, sizes, row, single, FROM_PRODUCTS_ROOTS);
        else
            finish_row(&products, sizes, row, single, FROM_PRODUCTS_COSINES);
        TRY(worker_spend(worker, each * (1 + columns)));
    }
    return STATUS_OK;
}

Status KERNEL(finish_products)(const Products *products, Worker *worker) {
    return products->single ? finish_all(*products, worker, true) : finish_all(*products, worker, false);
}
