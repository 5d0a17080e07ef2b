/* A cost as the caller states it: a dense matrix, a sparse one, or two sets of points. */
#pragma once

#include "runtime/numeric.h"
#include "runtime/worker.h"

/* Below this, a sum over all nodes times the largest penalty still fits a double. */
#define LARGEST_SAFE_COST 0x1p940

typedef enum { COST_DENSE, COST_SPARSE, COST_POINTS } CostKind;
typedef enum { METRIC_EUCLIDEAN, METRIC_CITYBLOCK, METRIC_CHEBYSHEV, METRIC_COSINE } Metric;
typedef enum { ROWS, COLS } Side;

typedef struct {
    CostKind kind;
    int32_t count[2];
    bool negate; /* solve for minus the costs */

    const void *values; /* dense: row after row; sparse: the stored entries */
    bool single;        /* the values are floats */
    int64_t stride[2];  /* dense only, in values; set by cost_prepare */
    bool transposed;    /* dense only: the caller's rows are the columns here */

    const int64_t *starts; /* sparse: compressed rows, with ascending, distinct indices */
    const int32_t *indices;

    const double *points[2];  /* point after point; of unit length for the cosine */
    const double *vectors[2]; /* cosine only: the same before they were brought to that length */
    int32_t dimensions;
    Metric metric;
    double p;

    /* Set by cost_prepare. Solvers see costs in units of their own, in which sums cannot overflow. */
    double low, high;  /* bounds on the finite costs, in those units */
    bool unchecked;    /* only `stride` and `scale` are set: see cost_trust */
    bool forbids;      /* some pair is not allowed */
    bool no_shortcuts; /* row k and column k are one place, and no way round beats a direct move */
    double scale;      /* what multiplies a matrix's values, or the coordinates */
    double unit;       /* points: if not 0, costs are (distance / unit)^p, computed the slow, safe way */
} Cost;

/* Checks every value, and sets the fields above. */
CHECKED Status cost_prepare(Cost *cost, Worker *worker);

/* Instead, for a dense cost whose reader will notice bad and huge values itself. */
void cost_trust(Cost *cost);

/* In the caller's units; infinite for a pair that is not allowed. */
double cost_of_pair(const Cost *cost, int32_t row, int32_t col);

/* A value in the solvers' units times a factor that is not negative, in the caller's units. */
double cost_to_caller(const Cost *cost, double value, double factor);
double cost_to_solver(const Cost *cost, double value);

static inline double load_value(const void *values, bool single, int64_t at) {
    return single ? (double)((const float *)values)[at] : ((const double *)values)[at];
}

static inline double matrix_value(const Cost *cost, int64_t at) {
    return load_value(cost->values, cost->single, at);
}

static inline const void *matrix_address(const Cost *cost, int64_t at) {
    return (const char *)cost->values + at * (int64_t)(cost->single ? sizeof(float) : sizeof(double));
}
