#include "line/condense.h"

#include "line/buckets.h"

enum { SHORTEST = 8000, MOST_BUCKETS = 1 << 15 };
/* Between samples of one distribution U - V is about 1 / sqrt(n), and a bucket must hold much less. */
static const double BUCKETS_PER_ROOT = 12;
/* |U - V| must stay above this share of a bucket's mass, which bounds the cancellation in the correction, */
static const double MARGIN = 1. / 64;
/* and above this, to be clear of the rounding in U and V. */
static const double LEAST_LEAD = 1e-12;
/* Within these extents no moment overflows or underflows. */
static const double LEAST_EXTENT = 1e-100, MOST_EXTENT = 1e100;

enum { MASS, MOMENT };
typedef double Moments __attribute__((vector_size(2 * sizeof(double))));

typedef struct {
    Moments high, low;
} Bin;

typedef struct {
    Sample *sample;
    Bucket *buckets;
    Bin *bins;
    double total;
} Side;

static double bin_sum(const Bin *bin, int which) { return bin->high[which] + bin->low[which]; }

static Status fill_bins(Worker *worker, const BucketMap *map, const double *spots, Side *side) {
    const int64_t n = side->sample->count;
    const double *x = side->sample->values, *weights = side->sample->weights;
    Bucket *buckets = side->buckets = ARENA_ARRAY(&worker->arena, Bucket, n + WIDEST_LANES);
    Bin *bins = side->bins = ARENA_ARRAY(&worker->arena, Bin, map->count);
    TRY(worker_memory(worker));
    memset(bins, 0, (size_t)map->count * sizeof *bins);
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, 3 * (end - first)));
        KERNEL(find_buckets)(map, x + first, end - first, buckets + first);
        for (int64_t i = first; i < end; i++) {
            Bin *bin = bins + buckets[i];
            const Moments term = (Moments){1, spots[buckets[i]] - x[i]} * (weights ? weights[i] : 1);
            const Moments before = bin->high, after = before + term;
            bin->high = after;
            bin->low += term - (after - before);
        }
    }
    Sum total = {0};
    for (int b = 0; b < map->count; b++) total = sum_add(total, bin_sum(bins + b, MASS));
    side->total = sum_value(total);
    return STATUS_OK;
}

/* The points of the open buckets, and one point for each of the others. */
static Status gather(Worker *worker, const Side *side, const double *spots, const bool *open, int count) {
    const Sample *sample = side->sample;
    const int64_t n = sample->count;
    const double *x = sample->values, *given = sample->weights;
    const Bucket *buckets = side->buckets;
    int64_t size = 0;
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, end - first));
#pragma GCC unroll 4
        for (int64_t i = first; i < end; i++) size += open[buckets[i]];
    }
    double *values = ARENA_ARRAY(&worker->arena, double, 2 * (size + count + 1));
    TRY(worker_memory(worker));
    double *weights = values + size + count + 1;
    size = 0;
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int length = (int)min_int(STRETCH, n - first);
        TRY(worker_spend(worker, length));
        uint16_t chosen[STRETCH];
        int64_t found = 0;
#pragma GCC unroll 4
        for (int k = 0; k < length; k++) {
            chosen[found] = (uint16_t)k;
            found += open[buckets[first + k]];
        }
        for (int64_t k = 0; k < found; k++, size++) {
            values[size] = x[first + chosen[k]];
            weights[size] = given ? given[first + chosen[k]] : 1;
        }
    }
    for (int b = 0; b < count; b++) {
        values[size] = spots[b];
        weights[size] = bin_sum(side->bins + b, MASS);
        size += !open[b] & (weights[size] > 0);
    }
    *side->sample = (Sample){.values = values, .weights = weights, .count = size};
    if (size == 0) return STATUS_BAD_VALUE; /* another thread has changed the weights */
    return KERNEL(survey_values)(worker, values, size, &side->sample->survey);
}

Status KERNEL(condense)(Worker *worker, Sample *u, Sample *v, double *correction) {
    *correction = 0;
    const Sample *longer = u->count > v->count ? u : v;
    const double least = lesser(u->survey.least, v->survey.least),
                 most = greater(u->survey.most, v->survey.most);
    if (min_int(u->count, v->count) < SHORTEST || (u->survey.ascending && v->survey.ascending))
        return STATUS_OK;
    const int count = (int)lesser(BUCKETS_PER_ROOT * sqrt((double)min_int(u->count, v->count)), MOST_BUCKETS);
    const BucketMap map = KERNEL(fit_buckets)(longer->values, longer->count, least, most, count);
    if (!(map.spread > LEAST_EXTENT && most - least < MOST_EXTENT)) return STATUS_OK;

    const ArenaMark mark = arena_mark(&worker->arena);
    double *spots = ARENA_ARRAY(&worker->arena, double, count);
    Bucket *homes = ARENA_ARRAY(&worker->arena, Bucket, count + WIDEST_LANES);
    bool *open = ARENA_ARRAY(&worker->arena, bool, count);
    TRY(worker_memory(worker));
    for (int b = 0; b < count; b++) spots[b] = bucket_middle(&map, b);
    KERNEL(find_buckets)(&map, spots, count, homes);
    Side a = {.sample = u}, b = {.sample = v};
    TRY(fill_bins(worker, &map, spots, &a));
    TRY(fill_bins(worker, &map, spots, &b));

    const double per_u = 1 / a.total, per_v = 1 / b.total;
    Sum lead = {0}, moved = {0}; /* U - V on entering a bucket; the correction */
    double open_mass = 0;
    for (int k = 0; k < count; k++) {
        const double rise = bin_sum(a.bins + k, MASS) * per_u, fall = bin_sum(b.bins + k, MASS) * per_v;
        const double entering = sum_value(lead), clearance = greater(entering - fall, -entering - rise);
        const double moment = bin_sum(a.bins + k, MOMENT) * per_u - bin_sum(b.bins + k, MOMENT) * per_v;
        open[k] = !(clearance > MARGIN * (rise + fall) + LEAST_LEAD) || homes[k] != k;
        if (open[k])
            open_mass += rise + fall;
        else
            moved = sum_add(moved, entering > 0 ? moment : -moment);
        lead = sum_add(lead, rise - fall);
    }
    if (open_mass > 1) { /* over half of the two samples */
        arena_release(&worker->arena, mark);
        return STATUS_OK;
    }
    *correction = sum_value(moved);
    TRY(gather(worker, &a, spots, open, count));
    return gather(worker, &b, spots, open, count);
}
