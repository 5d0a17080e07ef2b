/* From a sample as the caller holds it to its quantile function. */
#pragma once

#include "line/sort.h"

typedef enum { NAN_RAISE, NAN_OMIT, NAN_PROPAGATE } NanPolicy;

typedef struct {
    const double *values, *weights; /* weights may be NULL */
    int64_t count, value_step, weight_step;
} Source;

/* Further copies of a value. Those of atom a go with value a of the sample. */
typedef struct {
    double value;
    int64_t copies;
} Atom;
enum { MOST_ATOMS = 4 };

/* Contiguous, with finite values and positive weights that can be summed and multiplied without overflow. */
typedef struct {
    const double *values, *weights; /* weights is NULL if all are equal */
    int64_t count;
    Survey survey;  /* of the values; has_nan is left set only by NAN_PROPAGATE, and voids the rest */
    int atom_count; /* 0 if there are weights */
    Atom atoms[MOST_ATOMS];
} Sample;

typedef struct {
    const double *values; /* ascending */
    const double *levels; /* count + 1 of them, as levels.h describes; NULL stands for unit weights */
    int64_t count;
    int64_t fold; /* the last level that counts from below */
    double total;
} Quantiles;

static inline Quantiles unit_quantiles(const double *values, int64_t count) {
    return (Quantiles){.values = values, .count = count, .fold = count / 2, .total = (double)count};
}

static inline int64_t count_with_atoms(const Sample *sample) {
    int64_t count = sample->count;
    for (int a = 0; a < sample->atom_count; a++) count += sample->atoms[a].copies;
    return count;
}

CHECKED Status load_sample(Worker *worker, Source source, NanPolicy policy, Sample *sample);

/* A factor that brings the largest weight into the range of a Sample, applied twice as it may be huge. */
double weight_factor(double largest);

/* Points the sample to a sorted copy. */
CHECKED Status sort_sample(Worker *worker, Sample *sample);

/* The result may point into the sample. */
CHECKED Status find_quantiles(Worker *worker, Sample sample, Quantiles *quantiles);
