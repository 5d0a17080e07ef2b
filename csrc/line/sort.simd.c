/* Keys are dealt into more buckets than there are keys, which leaves each within a few places of its own, and
 * then settled. Crowded buckets are sorted in the same way first, and an array too long for the cache is
 * first dealt into long buckets. */
#include "line/bits.h"
#include "line/buckets.h"
#include "line/few.h"

enum {
    FEW = 24 + 4 * LANES, /* so many keys are placed by comparing all pairs */
    REACH = 5,            /* neighbours compared on each side, so a bucket may hold one more than this */
    CACHED = TUNED(1 << 15, 100), /* the longest array that is dealt straight into short buckets */
    LONG_BUCKET = 1500,
    FEWEST_LONG_BUCKETS = 48, /* with fewer, each count waits for its last change */
    MOST_LONG_BUCKETS = 1024,
    HAND = 8,
    PAGE_DOUBLES = 512,
    FITTED_DEPTHS = 3, /* deeper down, buckets follow the keys' bits, which bounds the depth */
};

typedef struct {
    Vec least, most;
    Mask nan, descent;
} LaneSurvey;

ALWAYS_INLINE void survey_lanes(LaneSurvey *lanes, Vec value, Vec next) {
    lanes->least = vec_min(value, lanes->least);
    lanes->most = vec_max(value, lanes->most);
    lanes->nan = mask_or(lanes->nan, (Mask)(value != value));
    lanes->descent = mask_or(lanes->descent, (Mask)(value > next));
}

Status KERNEL(survey_values)(Worker *worker, const double *x, int64_t n, Survey *survey) {
    const Vec last = vec_all(n ? x[n - 1] : 0);
    LaneSurvey lanes = {.least = vec_all(INFINITY), .most = vec_all(-INFINITY)};
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, end - first));
        int64_t i = first;
#pragma GCC unroll 4
        for (; i + LANES < end; i += LANES) survey_lanes(&lanes, vec_load(x + i), vec_load(x + i + 1));
        survey_lanes(&lanes, vec_load_some(x + i, n - i, last), vec_load_some(x + i + 1, n - i - 1, last));
    }
    *survey = (Survey){vec_least(lanes.least), vec_greatest(lanes.most), mask_bits(lanes.nan),
                       !mask_bits(lanes.descent)};
    return STATUS_OK;
}

static Records records_at(Records records, int64_t offset) {
    return (Records){records.keys + offset, records.cargo ? records.cargo + offset : NULL};
}

static void copy_records(Records from, Records to, int64_t n) {
    memcpy(to.keys, from.keys, (size_t)n * sizeof(double));
    if (from.cargo) memcpy(to.cargo, from.cargo, (size_t)n * sizeof(double));
}

/* Sorts keys that are out of order only with those within REACH places: a key's place is its own, less the
 * larger keys before it, plus the smaller ones after it. `from.keys` needs REACH spare entries in front and
 * REACH + LANES behind. */
static void settle(Records from, Records to, int n) {
    enum { BATCH = 256 };
    for (int k = 1; k <= REACH; k++) from.keys[-k] = -INFINITY;
    for (int k = 0; k < REACH + LANES; k++) from.keys[n + k] = INFINITY;
    for (int first = 0; first < n; first += BATCH) {
        const int count = (int)min_int(BATCH, n - first);
        const Records source = records_at(from, first), target = records_at(to, first);
        _Alignas(VECTOR_BYTES) int64_t places[BATCH];
        Mask here = mask_iota();
        for (int i = 0; i < count; i += LANES, here += LANES) {
            const double *keys = source.keys + i;
            const Vec key = vec_load(keys);
            Mask place = here;
            for (int k = 1; k <= REACH; k++)
                place += (Mask)(vec_load(keys - k) > key) - (Mask)(vec_load(keys + k) < key);
            memcpy(places + i, &place, sizeof place);
        }
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) target.keys[places[i]] = source.keys[i];
        if (!from.cargo) continue;
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) target.cargo[places[i]] = source.cargo[i];
    }
}

/* Keys to be sorted, within so many other buckets. */
typedef struct {
    Records from, to;
    int64_t count;
    Survey survey;
    int depth;
} Pile;

static Status sort_pile(Worker *worker, const Pile *pile);

static Status sort_bucket(Worker *worker, Records from, Records to, int64_t start, int64_t end, int depth) {
    Pile pile = {records_at(from, start), records_at(to, start), end - start, .depth = depth};
    TRY(KERNEL(survey_values)(worker, pile.from.keys, pile.count, &pile.survey));
    return sort_pile(worker, &pile);
}

static void find_buckets_by_bits(const Survey *survey, int count, const double *x, int64_t n,
                                 Bucket *buckets) {
    const uint64_t least = (uint64_t)number_of(survey->least);
    const uint64_t range = (uint64_t)number_of(survey->most) - least;
    int shift = 0;
    while (range >> shift >= (uint64_t)count) shift++;
    for (int64_t i = 0; i < n; i++) buckets[i] = (Bucket)(((uint64_t)number_of(x[i]) - least) >> shift);
}

static Status choose_buckets(Worker *worker, const Pile *pile, int count, Bucket *buckets) {
    const double *keys = pile->from.keys;
    BucketMap map;
    double probes[MOST_PROBES];
    const int size = pile->count < 800 ? 15 : pile->count < 8000 ? 31 : 63; /* a few percent of the time */
    take_probes(keys, pile->count, size, probes);
    KERNEL(fit_buckets)(probes, size, pile->survey.least, pile->survey.most, count, &map);
    for (int64_t first = 0; first < pile->count; first += STRETCH) {
        const int64_t length = min_int(STRETCH, pile->count - first);
        TRY(worker_spend(worker, 2 * length));
        if (pile->depth < FITTED_DEPTHS)
            KERNEL(find_buckets)(&map, keys + first, length, buckets + first);
        else
            find_buckets_by_bits(&pile->survey, count, keys + first, length, buckets + first);
    }
    return STATUS_OK;
}

/* Turns sizes into starts, in whole vectors. Each 64-bit lane holds four, and no sum carries out of its
 * own. */
static void add_up_sizes(uint16_t *sizes, int count) {
    BitVec before = {0};
    for (int b = 0; b < count; b += 4 * LANES) {
        BitVec own;
        memcpy(&own, sizes + b, sizeof own);
        const BitVec pairs = own + (own << 16), fours = pairs + (pairs << 32);
        BitVec totals = fours >> 48;
        totals |= totals << 16;
        totals |= totals << 32;
        BitVec ends = totals;
        for (int places = 1; places < LANES; places *= 2)
            ends += (BitVec)vec_slide((Vec){0}, (Vec)ends, places);
        const BitVec starts = before + (ends - totals) + (fours - own);
        memcpy(sizes + b, &starts, sizeof starts);
        before += (BitVec)vec_spread_last((Vec)ends);
    }
}

static Status sort_short(Worker *worker, const Pile *pile) {
    Arena *arena = &worker->arena;
    const int n = (int)pile->count, count = n + n / 2, padded = (int)round_up(count + 1, 4 * LANES);
    const Records from = pile->from;
    Records dealt = {ARENA_ARRAY(arena, double, n + 3 * WIDEST_LANES),
                     from.cargo ? ARENA_ARRAY(arena, double, n) : NULL};
    Bucket *buckets = ARENA_ARRAY(arena, Bucket, n), *crowded = ARENA_ARRAY(arena, Bucket, n / REACH);
    uint16_t *ranks = ARENA_ARRAY(arena, uint16_t, n), *starts = ARENA_ARRAY(arena, uint16_t, padded);
    TRY(worker_memory(worker));
    dealt.keys += WIDEST_LANES;
    TRY(choose_buckets(worker, pile, count, buckets));
    memset(starts, 0, (size_t)padded * sizeof *starts);
    int crowds = 0;
#pragma GCC unroll 4
    for (int i = 0; i < n; i++) {
        const Bucket bucket = buckets[i];
        const uint16_t rank = starts[bucket]++;
        ranks[i] = rank;
        if (__builtin_expect(rank == REACH + 1, 0)) crowded[crowds++] = bucket;
    }
    add_up_sizes(starts, padded);
#pragma GCC unroll 4
    for (int i = 0; i < n; i++) {
        const size_t place = (size_t)starts[buckets[i]] + ranks[i];
        dealt.keys[place] = from.keys[i];
        if (from.cargo) dealt.cargo[place] = from.cargo[i];
    }
    for (int k = 0; k < crowds; k++)
        TRY(sort_bucket(worker, dealt, dealt, starts[crowded[k]], starts[crowded[k] + 1], pile->depth + 1));
    settle(dealt, pile->to, n);
    return STATUS_OK;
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
static Status deal_long(Worker *worker, const Pile *pile, Records dealt, int count, int64_t *restrict ends) {
    const int64_t n = pile->count;
    const Records from = pile->from;
    const ArenaMark mark = arena_mark(&worker->arena);
    Bucket *buckets = ARENA_ARRAY(&worker->arena, Bucket, n);
    TRY(worker_memory(worker));
    TRY(choose_buckets(worker, pile, count, buckets));
    memset(ends, 0, (size_t)count * sizeof *ends);
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, end - first));
#pragma GCC unroll 4
        for (int64_t i = first; i < end; i++) ends[buckets[i]]++;
    }
    for (int64_t b = 0, start = 0; b < count; b++) {
        const int64_t size = ends[b];
        ends[b] = start;
        start += size;
    }
    if (count == MOST_LONG_BUCKETS) TRY(touch_pages(worker, dealt, n));
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, 4 * (end - first)));
        int64_t i = first;
        for (; i + HAND <= end; i += HAND) deal_hand(records_at(from, i), dealt, buckets + i, HAND, ends);
        for (; i < end; i++) deal_hand(records_at(from, i), dealt, buckets + i, 1, ends);
    }
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

static Status sort_long(Worker *worker, const Pile *pile) {
    const int count =
        (int)min_int(max_int(pile->count / LONG_BUCKET, FEWEST_LONG_BUCKETS), MOST_LONG_BUCKETS);
    Records dealt = pile->to;
    if (pile->from.keys == pile->to.keys) {
        dealt.keys = ARENA_ARRAY(&worker->arena, double, pile->count);
        if (dealt.cargo) dealt.cargo = ARENA_ARRAY(&worker->arena, double, pile->count);
    }
    int64_t *ends = ARENA_ARRAY(&worker->arena, int64_t, count);
    TRY(worker_memory(worker));
    TRY(deal_long(worker, pile, dealt, count, ends));
    for (int b = 0; b < count; b++)
        TRY(sort_bucket(worker, dealt, pile->to, b ? ends[b - 1] : 0, ends[b], pile->depth + 1));
    return STATUS_OK;
}

static Status sort_pile(Worker *worker, const Pile *pile) {
    const Records from = pile->from, to = pile->to;
    const int64_t n = pile->count;
    if (pile->survey.has_nan) return STATUS_BAD_VALUE; /* written by another thread since the first survey */
    if (pile->survey.ascending) {
        for (int64_t first = 0; first < n && from.keys != to.keys; first += STRETCH) {
            copy_records(records_at(from, first), records_at(to, first), min_int(STRETCH, n - first));
            TRY(worker_spend(worker, min_int(STRETCH, n)));
        }
    } else if (n <= FEW) {
        sort_few(from, to, (int)n);
    } else {
        const ArenaMark mark = arena_mark(&worker->arena);
        TRY(n <= CACHED ? sort_short(worker, pile) : sort_long(worker, pile));
        arena_release(&worker->arena, mark);
    }
    return STATUS_OK;
}

Status KERNEL(sort_records)(Worker *worker, Records from, Records to, int64_t n, const Survey *survey) {
    return sort_pile(worker, &(Pile){from, to, n, *survey, 0});
}
