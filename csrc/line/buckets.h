/* A monotone map from values to numbered buckets, for *.simd.c files.
 *
 * With d = (x - centre) / spread, the curve d / (|d| + 1) is cut into equal steps. For normal, uniform and
 * Cauchy samples alike, no bucket then expects much over twice its share, and outliers cost nothing. Where
 * wide gaps part the values into clusters, each has a curve of its own. */
#pragma once

#include "line/sort.h"

typedef uint16_t Bucket;
enum { MOST_CLUSTERS = 8, MOST_PROBES = 64 };

typedef struct {
    double least; /* of the values that belong here */
    double centre, per_spread;
    float start, density; /* the curve at the least value, and buckets per unit of the curve */
    int first, count;     /* its buckets */
} Cluster;

typedef struct {
    Cluster clusters[MOST_CLUSTERS];
    int cluster_count;
} BucketMap;

/* One value from each of `size` stretches of x, which is at least so long. */
static inline void take_probes(const double *x, int64_t n, int size, double *probes) {
    const int64_t step = n / size;
    for (int k = 0; k < size; k++) probes[k] = x[k * step + scramble_below(k, (uint32_t)step)];
}

/* Fits `count` buckets to the probes, and overwrites those. `least` < `most` bound all the values. */
void KERNEL(fit_buckets)(double *probes, int size, double least, double most, int count, BucketMap *map);

/* Any value at all, NaN too, gets a valid bucket. */
void KERNEL(find_buckets)(const BucketMap *map, const double *x, int64_t n, Bucket *buckets);

/* A value in the middle of each bucket, unless rounding has put it outside. */
void KERNEL(find_middles)(const BucketMap *map, double *middles);
