#include "line/condense.h"

#include "line/buckets.h"

/* Shorter samples are sorted sooner. */
enum { SHORTEST = 16000, SHORTEST_WEIGHTED = 4000 };
enum { MOST_BUCKETS = 1 << 15, LONGEST_RUN = 32, RUN_GROWTH = 16, WORD = 64, LOOKAHEAD = 32 };
/* Between samples of one distribution U - V is about 1 / sqrt(n), and a bucket must hold much less. */
static const double BUCKETS_PER_ROOT = 20, FEWEST_PER_BUCKET = 8;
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
    Bucket *buckets = side->buckets = ARENA_ARRAY(&worker->arena, Bucket, n);
    Bin *bins = side->bins = ARENA_ARRAY(&worker->arena, Bin, map->count);
    TRY(worker_memory(worker));
    memset(bins, 0, (size_t)map->count * sizeof *bins);
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, 3 * (end - first)));
        KERNEL(find_buckets)(map, x + first, end - first, buckets + first);
        for (int64_t i = first; i < end; i++) {
            const Bucket ahead = buckets[min_int(i + LOOKAHEAD, end - 1)];
            __builtin_prefetch(bins + ahead);
            __builtin_prefetch(spots + ahead);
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

static void hand_mass_over(Bin *from, Bin *to) {
    const Sum mass =
        sum_merge((Sum){to->high[MASS], to->low[MASS]}, (Sum){from->high[MASS], from->low[MASS]});
    *to = (Bin){{mass.high}, {mass.low}};
    *from = (Bin){0};
}

/* Marks as open the buckets in which U - V may change sign, and returns their mass. The mass of the others
 * moves to the spot of the first bucket in their run, which takes `*moved` off W_1. Runs are short, and end
 * where |U - V| has grown much, to bound the cancellation again. */
static double close_buckets(Side *u, Side *v, const double *spots, int count, bool *open, double *moved) {
    const double per_u = 1 / u->total, per_v = 1 / v->total;
    Sum lead = {0}, change = {0}; /* the lead is U - V on entering a bucket */
    double open_mass = 0, least_clearance = 0;
    for (int k = 0, run = 0; k < count; k++) {
        Bin *a = u->bins + k, *b = v->bins + k;
        const double rise = bin_sum(a, MASS) * per_u, fall = bin_sum(b, MASS) * per_v;
        const double entering = sum_value(lead), clearance = greater(entering - fall, -entering - rise);
        lead = sum_add(lead, rise - fall);
        open[k] |= !(clearance > MARGIN * (rise + fall) + LEAST_LEAD);
        if (open[k]) {
            open_mass += rise + fall;
            least_clearance = 0;
            continue;
        }
        double moment = bin_sum(a, MOMENT) * per_u - bin_sum(b, MOMENT) * per_v;
        if (k - run < LONGEST_RUN && clearance + rise + fall < RUN_GROWTH * least_clearance) {
            moment += (rise - fall) * (spots[run] - spots[k]);
            hand_mass_over(a, u->bins + run);
            hand_mass_over(b, v->bins + run);
            least_clearance = lesser(clearance, least_clearance);
        } else {
            run = k;
            least_clearance = clearance;
        }
        change = sum_add(change, entering > 0 ? moment : -moment);
    }
    *moved = sum_value(change);
    return open_mass;
}

/* The points of the open buckets, and one point for each run of the others. */
static Status gather(Worker *worker, const Side *side, const double *spots, const bool *open, int count) {
    const Sample *sample = side->sample;
    const int64_t n = sample->count;
    const double *x = sample->values, *given = sample->weights;
    const Bucket *buckets = side->buckets;
    uint64_t *chosen = ARENA_ARRAY(&worker->arena, uint64_t, n / WORD + 1);
    TRY(worker_memory(worker));
    int64_t room = 1;
    for (int64_t first = 0; first < n; first += WORD) {
        TRY(worker_spend(worker, WORD));
        uint64_t bits = 0;
#pragma GCC unroll 8
        for (int64_t i = min_int(first + WORD, n) - 1; i >= first; i--) bits = 2 * bits + open[buckets[i]];
        chosen[first / WORD] = bits;
        room += __builtin_popcountll(bits);
    }
    for (int b = 0; b < count; b++) room += !open[b] & (bin_sum(side->bins + b, MASS) > 0);
    double *values = ARENA_ARRAY(&worker->arena, double, 2 * room);
    TRY(worker_memory(worker));
    double *weights = values + room;
    int64_t size = 0;
    for (int64_t first = 0; first < n; first += WORD) {
        TRY(worker_spend(worker, WORD));
        for (uint64_t bits = chosen[first / WORD]; bits; bits &= bits - 1, size++) {
            const int64_t i = first + __builtin_ctzll(bits);
            values[size] = x[i];
            weights[size] = given ? given[i] : 1;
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
    const double n = (double)min_int(u->count, v->count);
    if (n < (u->weights || v->weights ? SHORTEST_WEIGHTED : SHORTEST)) return STATUS_OK;
    if (u->survey.ascending && v->survey.ascending) return STATUS_OK;
    const int count = (int)lesser(lesser(BUCKETS_PER_ROOT * sqrt(n), n / FEWEST_PER_BUCKET), MOST_BUCKETS);
    const BucketMap map = KERNEL(fit_buckets)(longer->values, longer->count, least, most, count);
    if (!(map.per_spread * LEAST_EXTENT < 1 && most - least < MOST_EXTENT)) return STATUS_OK;

    const ArenaMark mark = arena_mark(&worker->arena);
    double *spots = ARENA_ARRAY(&worker->arena, double, count);
    Bucket *homes = ARENA_ARRAY(&worker->arena, Bucket, count);
    bool *open = ARENA_ARRAY(&worker->arena, bool, count);
    TRY(worker_memory(worker));
    for (int b = 0; b < count; b++) spots[b] = bucket_middle(&map, b);
    KERNEL(find_buckets)(&map, spots, count, homes);
    Side a = {.sample = u}, b = {.sample = v};
    TRY(fill_bins(worker, &map, spots, &a));
    TRY(fill_bins(worker, &map, spots, &b));

    for (int k = 0; k < count; k++) open[k] = homes[k] != k;
    double moved;
    const double open_mass = close_buckets(&a, &b, spots, count, open, &moved);
    if (open_mass > 1) { /* over half of the two samples */
        arena_release(&worker->arena, mark);
        return STATUS_OK;
    }
    *correction = moved;
    TRY(gather(worker, &a, spots, open, count));
    return gather(worker, &b, spots, open, count);
}
