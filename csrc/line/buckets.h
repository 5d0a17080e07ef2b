/* A monotone map from values to numbered buckets, for *.simd.c files.
 *
 * With d = (x - centre) / spread, the curve d / (|d| + 1) is cut into equal steps. For normal, uniform and
 * Cauchy samples alike, no bucket then expects much over twice its share, and outliers cost nothing. */
#pragma once

#include "line/sort.h"
#include "runtime/vector.h"

typedef uint16_t Bucket;

typedef struct {
    double centre, per_spread;
    float start, density; /* the curve at the least value, and buckets per unit of the curve */
    int count;
} BucketMap;

/* Fitted to a few values of x; `least` < `most` bound all that it will be given. */
BucketMap KERNEL(fit_buckets)(const double *x, int64_t n, double least, double most, int count);

/* Any value at all, NaN too, gets a valid bucket. */
void KERNEL(find_buckets)(const BucketMap *map, const double *x, int64_t n, Bucket *buckets);

/* A value in the middle of a bucket, unless rounding has put it outside. */
static inline double bucket_middle(const BucketMap *map, int bucket) {
    const double height = map->start + (bucket + 0.5) * (1. / map->density);
    return map->centre + height / ((1 - fabs(height)) * map->per_spread);
}
