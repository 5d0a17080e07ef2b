/* Poses and judges the matrices of distances that csrc/compat makes. */
#include "compat/distances.h"

#include <float.h>
#include <tgmath.h>

#include "checks.h"

typedef struct {
    Cost cost;
    Products products; /* without `multiply`, the distances come from differences */
} Distances;

static Status call_distances(void *arguments, Worker *worker) {
    const Distances *job = arguments;
    const Products *products = &job->products;
    if (!products->multiply) return fill_distances(&job->cost, worker, products->values, products->single);
    return distances_from_products(products, worker);
}

static bool multiply(void *context, const void **factors) {
    const Products *products = context;
    const int64_t m = products->count[COLS], d = products->dimensions;
    for (int64_t at = 0; at < products->count[ROWS] * m; at++) {
        Real sum = 0;
        for (int64_t k = 0; k < d; k++)
            sum += (Real)load_value(factors[ROWS], products->single, at / m * d + k) *
                   load_value(factors[COLS], products->single, at % m * d + k);
        if (products->single)
            ((float *)products->values)[at] = (float)sum;
        else
            ((double *)products->values)[at] = (double)sum;
    }
    return true;
}

static Real inner_product(const Cost *cost, Side first, int32_t i, Side second, int32_t j) {
    Real sum = 0;
    for (int32_t k = 0, d = cost->dimensions; k < d; k++)
        sum += (Real)cost->points[first][i * d + k] * cost->points[second][j * d + k];
    return sum;
}

void check_distances(const int32_t count[2]) {
    const int32_t n = count[ROWS], m = count[COLS], d = ONE_OF(1, 2, 3, 5, 9, 33, 70);
    const bool single = draw_below(2), from_products = draw_below(2);
    const FromProducts wanted = (FromProducts)draw_below(3);
    double *points = draw_values((n + m) * d, false);
    for (int32_t k = 0, clusters = draw_below(4); k < (n + m) * d && clusters; k++)
        points[k] += 1e4 * (k / d % clusters);
    for (int32_t k = 0; k < (n + m) * d && single; k++) points[k] = (float)points[k];
    const void *stored = store_values(points, (n + m) * d, single);
    Distances job = {
        .cost = {.kind = COST_POINTS,
                 .count = {n, m},
                 .points = {points, points + n * d},
                 .dimensions = d,
                 .metric = wanted == FROM_PRODUCTS_COSINES ? METRIC_CITYBLOCK : METRIC_EUCLIDEAN,
                 .p = wanted == FROM_PRODUCTS_SQUARES ? 2 : 1},
        .products = {.values = new_buffer(n * m, single ? sizeof(float) : sizeof(double), false),
                     .count = {n, m},
                     .dimensions = d,
                     .single = single,
                     .wanted = wanted,
                     .multiply = from_products ? multiply : NULL,
                     .context = &job.products},
    };
    EACH_SIDE job.products.points[side] =
        (const char *)stored + side * n * d * (single ? sizeof(float) : sizeof(double));
    const Status status = run_core(call_distances, &job);
    REQUIRE(status == STATUS_OK, "status %d", status);

    const bool cosine = from_products && wanted == FROM_PRODUCTS_COSINES;
    const Real tolerance = single ? 0x1p7 * FLT_EPSILON : TOLERANCE;
    for (int32_t at = 0; at < n * m; at++) {
        const int32_t i = at / m, j = at % m;
        const Real value = load_value(job.products.values, single, at);
        const Real truth = !cosine ? true_cost(&job.cost, i, j)
                                   : 1 - inner_product(&job.cost, ROWS, i, COLS, j) /
                                             sqrt(inner_product(&job.cost, ROWS, i, ROWS, i) *
                                                  inner_product(&job.cost, COLS, j, COLS, j));
        REQUIRE(isnan(truth) ? isnan(value) : fabs(value - truth) <= tolerance * (cosine ? 1 : truth),
                "%.17Lg in place of %.17Lg", value, truth);
    }
}
