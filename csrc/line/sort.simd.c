/* Keys are dealt into about as many buckets as there are keys, which leaves each within a few places of its
 * own. Counting the inversions with its neighbours then gives that place, without a branch. Crowded buckets
 * are sorted in the same way first, and an array too long for the cache is first dealt into long buckets. */
#include "line/bits.h"
#include "line/buckets.h"

enum {
    FEW = 24,         /* so many keys are placed by comparing all pairs */
    REACH = 7,        /* neighbours compared on each side, so a bucket may hold one more than this */
    CACHED = 1 << 14, /* the longest array that is dealt straight into short buckets */
    LONG_BUCKET = 1500,
    MOST_LONG_BUCKETS = 1024,
    HAND = 8,
    PAGE_DOUBLES = 512,
    PROBES = 15,
    FITTED_DEPTHS = 3, /* deeper down, buckets follow the keys' bits, which bounds the depth */
};

Status KERNEL(survey_values)(Worker *worker, const double *x, int64_t n, Survey *survey) {
    Vec least = vec_all(INFINITY), most = -least;
    Mask nan = {0}, descent = {0};
    int64_t i = 0;
    while (i + LANES < n) {
        const int64_t end = min_int(i + STRETCH, n - LANES);
        TRY(worker_spend(worker, end - i));
        for (; i < end; i += LANES) {
            const Vec value = vec_load(x + i);
            least = vec_min(value, least);
            most = vec_max(value, most);
            nan = mask_or(nan, (Mask)(value != value));
            descent = mask_or(descent, (Mask)(value > vec_load(x + i + 1)));
        }
    }
    Survey found = {vec_least(least), vec_greatest(most), mask_bits(nan), !mask_bits(descent)};
    for (; i < n; i++) {
        found.least = lesser(x[i], found.least);
        found.most = greater(x[i], found.most);
        found.has_nan |= isnan(x[i]);
        found.ascending &= !(x[i] > x[min_int(i + 1, n - 1)]);
    }
    *survey = found;
    return STATUS_OK;
}

static Records records_at(Records records, int64_t offset) {
    return (Records){records.keys + offset, records.cargo ? records.cargo + offset : NULL};
}

static void copy_records(Records from, Records to, int64_t n) {
    memcpy(to.keys, from.keys, (size_t)n * sizeof(double));
    if (from.cargo) memcpy(to.cargo, from.cargo, (size_t)n * sizeof(double));
}

/* Sorts keys that are out of order only with those within `reach` places. `from.keys` needs `reach` spare
 * entries in front and `reach + LANES` behind. */
ALWAYS_INLINE void settle(Records from, Records to, int n, int reach) {
    enum { BATCH = 256 };
    for (int k = 1; k <= reach; k++) from.keys[-k] = -INFINITY;
    for (int k = 0; k < reach + LANES; k++) from.keys[n + k] = INFINITY;
    for (int first = 0; first < n; first += BATCH) {
        const int count = (int)min_int(BATCH, n - first);
        const Records source = records_at(from, first), target = records_at(to, first);
        int64_t places[BATCH];
        Mask here = __builtin_convertvector(vec_iota(), Mask);
        for (int i = 0; i < count; i += LANES, here += LANES) {
            const Vec key = vec_load(source.keys + i);
            Mask place = here;
            for (int k = 1; k <= reach; k++)
                place +=
                    (Mask)(vec_load(source.keys + i - k) > key) - (Mask)(vec_load(source.keys + i + k) < key);
            memcpy(places + i, &place, sizeof place);
        }
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) target.keys[places[i]] = source.keys[i];
        if (!from.cargo) continue;
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) target.cargo[places[i]] = source.cargo[i];
    }
}

static void sort_few(Records from, Records to, int n) {
    double keys[3 * FEW + LANES], cargo[FEW];
    const Records padded = {keys + FEW, from.cargo ? cargo : NULL};
    copy_records(from, padded, n);
    settle(padded, to, n, n - 1);
}

/* Each step of it is monotone even after rounding, which d / (|d| + 1) is not. */
ALWAYS_INLINE float curve(const BucketMap *map, double x) {
    const float d = (float)((x - map->centre) * map->per_spread);
    return copysignf(1 - 1 / (fabsf(d) + 1), d);
}

BucketMap KERNEL(fit_buckets)(const double *x, int64_t n, double least, double most, int count) {
    double probes[PROBES];
    for (int k = 0; k < PROBES; k++) probes[k] = x[(2 * k + 1) * n / (2 * PROBES)];
    sort_few((Records){probes, NULL}, (Records){probes, NULL}, PROBES);
    const double range = most - least, middle_half = probes[PROBES - 1 - PROBES / 4] - probes[PROBES / 4];
    const bool has_tails = middle_half > 0 && range > 4 * middle_half;
    BucketMap map = {.centre = probes[PROBES / 2],
                     .per_spread = 1 / (has_tails ? middle_half : 8 * range),
                     .count = count};
    map.start = curve(&map, least);
    map.density = (float)count / (curve(&map, most) - map.start);
    return map;
}

void KERNEL(find_buckets)(const BucketMap *map, const double *x, int64_t n, Bucket *buckets) {
    const float last = (float)(map->count - 1);
    for (int64_t i = 0; i < n; i++) {
        const float place = fabsf((curve(map, x[i]) - map->start) * map->density);
        buckets[i] = (Bucket)(int32_t)(place < last ? place : last);
    }
}

static void find_buckets_by_bits(const Survey *survey, int count, const double *x, int64_t n,
                                 Bucket *buckets) {
    const uint64_t least = (uint64_t)number_of(survey->least),
                   range = (uint64_t)number_of(survey->most) - least;
    int shift = 0;
    while (range >> shift >= (uint64_t)count) shift++;
    for (int64_t i = 0; i < n; i++) buckets[i] = (Bucket)(((uint64_t)number_of(x[i]) - least) >> shift);
}

/* All places are found before any is written to. Otherwise each count waits for the address of the store
 * before it, which measured twice as slow. */
ALWAYS_INLINE void deal_hand(Records from, Records to, const Bucket *buckets, int size, int64_t *next) {
    int64_t places[HAND];
    for (int k = 0; k < size; k++) places[k] = next[buckets[k]]++;
    atomic_signal_fence(memory_order_seq_cst); /* keeps the compiler from interleaving the loops */
    for (int k = 0; k < size; k++) to.keys[places[k]] = from.keys[k];
    for (int k = 0; k < size && from.cargo; k++) to.cargo[places[k]] = from.cargo[k];
}

/* The first records dealt would touch every page at once, for too long to leave Ctrl-C unheard. */
static Status touch_pages(Worker *worker, Records fresh, int64_t n) {
    for (int64_t i = 0; i < n; i += PAGE_DOUBLES) {
        TRY(worker_spend(worker, 4 * PAGE_DOUBLES));
        fresh.keys[i] = 0;
        if (fresh.cargo) fresh.cargo[i] = 0;
    }
    return STATUS_OK;
}

/* Deals the records into `count` buckets, and leaves in `ends` where each one ends. */
static Status deal(Worker *worker, Records from, Records to, int64_t n, const Survey *survey, int depth,
                   int count, int64_t *restrict ends) {
    const ArenaMark mark = arena_mark(&worker->arena);
    Bucket *buckets = ARENA_ARRAY(&worker->arena, Bucket, n);
    TRY(worker_memory(worker));
    const BucketMap map = KERNEL(fit_buckets)(from.keys, n, survey->least, survey->most, count);
    memset(ends, 0, (size_t)count * sizeof *ends);
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t length = min_int(STRETCH, n - first);
        TRY(worker_spend(worker, length));
        if (depth < FITTED_DEPTHS)
            KERNEL(find_buckets)(&map, from.keys + first, length, buckets + first);
        else
            find_buckets_by_bits(survey, count, from.keys + first, length, buckets + first);
#pragma GCC unroll 4
        for (int64_t i = first; i < first + length; i++) ends[buckets[i]]++;
    }
#pragma GCC unroll 4
    for (int64_t b = 0, start = 0; b < count; b++) {
        const int64_t size = ends[b];
        ends[b] = start;
        start += size;
    }
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, 4 * (end - first)));
        int64_t i = first;
        for (; i + HAND <= end; i += HAND) deal_hand(records_at(from, i), to, buckets + i, HAND, ends);
        for (; i < end; i++) deal_hand(records_at(from, i), to, buckets + i, 1, ends);
    }
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

/* The first bucket from `b` on with more than `limit` records, or `count`. */
static int next_crowded(const int64_t *ends, int b, int count, int64_t limit) {
    for (; b + LANES <= count; b += LANES) {
        Mask start, end;
        memcpy(&start, ends + b - 1, sizeof start);
        memcpy(&end, ends + b, sizeof end);
        if (mask_bits((start + limit - end) >> 63)) break;
    }
    while (b < count && ends[b] - ends[b - 1] <= limit) b++;
    return b;
}

static Status sort(Worker *worker, Records from, Records to, int64_t n, const Survey *survey, int depth) {
    if (survey->has_nan) return STATUS_BAD_VALUE; /* written by another thread since the first survey */
    if (survey->ascending) {
        for (int64_t first = 0; first < n && from.keys != to.keys; first += STRETCH) {
            copy_records(records_at(from, first), records_at(to, first), min_int(STRETCH, n - first));
            TRY(worker_spend(worker, STRETCH));
        }
        return STATUS_OK;
    }
    if (n <= FEW) {
        sort_few(from, to, (int)n);
        return STATUS_OK;
    }
    const ArenaMark mark = arena_mark(&worker->arena);
    const bool cached = n <= CACHED;
    const int count = (int)(cached ? n : min_int(n / LONG_BUCKET, MOST_LONG_BUCKETS));
    Records dealt = to;
    if (cached || from.keys == to.keys) {
        dealt.keys = ARENA_ARRAY(&worker->arena, double, n + 3 * WIDEST_LANES);
        if (from.cargo) dealt.cargo = ARENA_ARRAY(&worker->arena, double, n);
    }
    int64_t *ends = ARENA_ARRAY(&worker->arena, int64_t, count + 1);
    TRY(worker_memory(worker));
    if (dealt.keys != to.keys) dealt.keys += WIDEST_LANES;
    *ends++ = 0;
    if (count == MOST_LONG_BUCKETS && !cached) TRY(touch_pages(worker, dealt, n));
    TRY(deal(worker, from, dealt, n, survey, depth, count, ends));
    for (int b = 0; (b = next_crowded(ends, b, count, cached ? REACH + 1 : 0)) < count; b++) {
        const int64_t start = ends[b - 1], size = ends[b] - start;
        Survey part;
        TRY(KERNEL(survey_values)(worker, dealt.keys + start, size, &part));
        TRY(sort(worker, records_at(dealt, start), records_at(cached ? dealt : to, start), size, &part,
                 depth + 1));
    }
    if (cached) settle(dealt, to, (int)n, REACH);
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

Status KERNEL(sort_records)(Worker *worker, Records from, Records to, int64_t n, const Survey *survey) {
    return sort(worker, from, to, n, survey, 0);
}
