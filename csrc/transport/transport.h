/* The transport problem as callers state it: least sum of flow * cost, given the weights on either side. */
#pragma once

#include "cost/cost.h"
#include "transport/level.h"

typedef enum {
    TOTALS_NORMALISE, /* each side is scaled to 1 */
    TOTALS_CLOSE,     /* they must nearly agree, and the columns are scaled to the rows */
    TOTALS_EQUAL,     /* they must agree */
    TOTALS_SMALLER,   /* the smaller is moved */
    TOTALS_PENALISED, /* and `penalty` is charged on the difference */
    TOTALS_PARTIAL,   /* `mass` is moved */
    TOTALS_OPTIONAL,  /* any weight may stay unmoved, at `penalty` / 2 a unit, which the value leaves out */
} Totals;

typedef struct {
    const double *values; /* NULL: uniform, summing to 1 */
    const int32_t *index; /* of a sparse histogram's bins; NULL: all bins in turn */
    int32_t count;
    bool ones; /* with no values: each weighs 1 instead */
} Weights;

typedef struct {
    const Cost *cost;
    Weights weights[2];
    Totals totals;
    double mass, penalty; /* a penalty of NaN stands for the largest finite cost */
    bool per_unit;        /* divide the value by the mass moved */
    bool root;            /* point costs: take the value's p-th root */
    WarmStart warm;
} Problem;

typedef struct {
    double value, mass;
    /* The caller provides these or leaves them NULL. The plan needs room for rows + columns - 1 entries. */
    int64_t entries, *ends[2];
    double *flow;
    double *duals[2];
    int64_t arcs;
    int32_t *basis[2]; /* for a WarmStart; room for rows + columns + 1 arcs */
} Solution;

/* Prepares the cost and makes it the problem's. */
CHECKED Status transport_prepare(Problem *problem, Cost *cost, Worker *worker);

CHECKED Status transport_solve(const Problem *problem, Worker *worker, Solution *solution);
