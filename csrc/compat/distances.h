/* The whole matrix of distances between two clouds, for callers who ask for one. Coordinates are not checked:
 * NaN and infinities pass into the result. */
#pragma once

#include "cost/cost.h"
#include "runtime/isa.h"

/* From differences, which is the quicker way in few dimensions. Writes floats if `single`. */
CHECKED Status fill_distances(const Cost *cost, Worker *worker, void *values, bool single);

typedef enum { FROM_PRODUCTS_SQUARES, FROM_PRODUCTS_ROOTS, FROM_PRODUCTS_COSINES } FromProducts;

/* The arrays all hold floats or all hold doubles, row after row. */
typedef struct {
    void *values;
    const void *points[2];
    int64_t count[2], dimensions;
    bool single;
    FromProducts wanted;
    /* Writes the inner products of two sets of points, shaped like those above, to `values`. */
    bool (*multiply)(void *context, const void **factors);
    void *context;
} Products;

/* From a matrix product, which is the quicker way in many dimensions. */
CHECKED Status distances_from_products(const Products *products, Worker *worker);
DECLARE_KERNEL(Status, distances_from_products, const Products *products, Worker *worker);
