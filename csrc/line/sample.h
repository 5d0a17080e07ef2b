/* From a sample as the caller holds it to its quantile function.
 *
 * Cumulative weights, or levels, are stored folded: up to half the total as they are, and from there on as
 * minus the weight that remains, ending in -0.0. Tiny weights so keep their digits at both ends of the line.
 * Levels are never divided by the total, so those of integer weights are exact. */
#pragma once

#include "line/sort.h"

typedef enum { NAN_RAISE, NAN_OMIT, NAN_PROPAGATE } NanPolicy;

typedef struct {
    const double *values, *weights; /* weights may be NULL */
    int64_t count, value_step, weight_step;
} Source;

/* Contiguous, with finite values and positive weights that can be summed and multiplied without overflow. */
typedef struct {
    const double *values, *weights; /* weights is NULL if all are equal */
    int64_t count;
    Survey survey; /* of the values; has_nan is left set only by NAN_PROPAGATE, and voids the rest */
} Sample;

typedef struct {
    const double *values; /* ascending */
    const double *levels; /* count + 1 of them, from 0; NULL stands for unit weights */
    int64_t count;
    double total;
} Quantiles;

CHECKED Status load_sample(Worker *worker, Source source, NanPolicy policy, Sample *sample);

/* A factor that brings the largest weight into the range of a Sample, applied twice as it may be huge. */
double weight_factor(double largest);

/* The result may point into the sample. */
CHECKED Status sort_sample(Worker *worker, const Sample *sample, Quantiles *quantiles);

/* Turns `weights`, the sorted weights with one spare entry in front, into the levels of `quantiles`. */
CHECKED Status accumulate_levels(Worker *worker, double *weights, Quantiles *quantiles);

/* Writes out the levels of unit weights, if there are no others. */
CHECKED Status require_levels(Worker *worker, Quantiles *quantiles);
