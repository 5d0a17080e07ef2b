/* Problems on the line, one at a time and in collections. */
#pragma once

#include "line/sample.h"

typedef struct {
    double p;
    double period; /* 0 on the line */
    bool of_cdfs;  /* the distance between distribution functions in place of W_p */
    NanPolicy nan_policy;
} LineMeasure;

/* Item k has `counts[k]` entries, `step` apart, from `data + starts[k]` on. */
typedef struct {
    const double *data; /* NULL for absent weights */
    const int64_t *starts;
    int64_t step;
} LineRows;

typedef struct {
    int64_t size;
    const int64_t *counts;
    LineRows values, weights;
} LineCollection;

/* Stacked plans of problems of n by m values, in the order of the input. A plan has n + m - 1 entries, of
 * which some may carry no flow, and its flows sum to 1. The duals, unless NULL, are for |x - y|^p. */
typedef struct {
    int64_t *rows, *cols;
    double *flow, *u, *v;
} LinePlans;

static inline Source line_item(const LineCollection *items, int64_t k) {
    const LineRows *values = &items->values, *weights = &items->weights;
    return (Source){values->data + values->starts[k],
                    weights->data ? weights->data + weights->starts[k] : NULL, items->counts[k], values->step,
                    weights->step};
}

CHECKED Status line_distance(Worker *worker, const LineMeasure *measure, Source u, Source v,
                             double *distance);

/* Item k against item k. A collection of one item is set against every item of the other. */
CHECKED Status line_pairs(Worker *worker, const LineMeasure *measure, const LineCollection *xs,
                          const LineCollection *ys, double *distances, int64_t *failed_item);

/* W_p between all pairs, by rows; with `ys` NULL, of xs with itself. A bad item of ys fails as its index plus
 * the size of xs, and an overflow as its place in `distances`. */
CHECKED Status line_matrix(Worker *worker, double p, const LineCollection *xs, const LineCollection *ys,
                           double *distances, int64_t *failed_item);

/* The monotone plans of item k against item k. Within each collection the counts are equal. */
CHECKED Status line_plans(Worker *worker, double p, const LineCollection *xs, const LineCollection *ys,
                          LinePlans plans, int64_t *failed_item);

/* The gradients of the sum of factors[k] * distances[k] by the values of xs and of ys, item after item, from
 * the plans that attain those distances. */
CHECKED Status line_pull(Worker *worker, const LineMeasure *measure, const LineCollection *xs,
                         const LineCollection *ys, LinePlans plans, const double *distances,
                         const double *factors, double *gradients[2]);
