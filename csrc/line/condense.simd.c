#include "line/condense.h"

#include "line/buckets.h"
#include "runtime/vector.h"

/* Shorter samples are sorted sooner. */
enum { SHORTEST = TUNED(8000, 64), SHORTEST_WEIGHTED = TUNED(2000, 64) };
enum { MOST_BUCKETS = 1 << 15, LONGEST_RUN = 32, RUN_GROWTH = 16, WORD = 64, BATCH = 1024 };
/* Between samples of one distribution U - V is about 1 / sqrt(n), and a bucket must hold much less. */
static const double BUCKETS_PER_ROOT = 16, FEWEST_PER_BUCKET = 8;
/* |U - V| must stay above this share of a bucket's mass, which bounds the cancellation in the correction, */
static const double MARGIN = 1. / 64;
/* and above this, to be clear of the rounding in U and V. */
static const double LEAST_LEAD = 1e-12;
/* Within these extents no moment overflows or underflows. */
static const double LEAST_EXTENT = 1e-100, MOST_EXTENT = 1e100;

typedef struct {
    Sample *sample;
    Bucket *buckets;
    Sum *masses; /* of each bucket */
    double total;
} Side;

static int64_t copies_of(const Sample *sample, int64_t i) {
    return i < sample->atom_count ? sample->atoms[i].copies : 0;
}

/* A bucket's fate is the spot that its points move to, with the last bit set if U < V there, or else OPEN. */
static const uint64_t OPEN = UINT64_MAX;

ALWAYS_INLINE Vec spots_of(BitVec fates) { return (Vec)(fates & ~UINT64_C(1)); }

/* The memory takes about as long to deliver a long sample as the work on it does, so the two overlap. */
ALWAYS_INLINE void prefetch_ahead(const Sample *sample, int64_t i) {
    const int64_t ahead = min_int(i + BATCH, sample->count);
    __builtin_prefetch(sample->values + ahead);
    if (sample->weights) __builtin_prefetch(sample->weights + ahead);
}

/* Without weights, the points are only counted. */
ALWAYS_INLINE void weigh_points(const Sample *sample, const Bucket *buckets, int64_t first, int size,
                                Sum *masses, int64_t *counts) {
    prefetch_ahead(sample, first);
    for (int k = 0; k < size && !sample->weights; k++) counts[buckets[first + k]]++;
    for (int k = 0; k < size && sample->weights; k++) {
        Sum *mass = masses + buckets[first + k];
        const double weight = sample->weights[first + k], before = mass->high, after = before + weight;
        *mass = (Sum){after, mass->low + (weight - (after - before))};
    }
}

static Status weigh_buckets(Worker *worker, const BucketMap *map, int count, Side *side) {
    const Sample sample = *side->sample;
    const int64_t n = sample.count;
    Bucket *buckets = side->buckets = ARENA_ARRAY(&worker->arena, Bucket, round_up(n, WORD));
    Sum *masses = side->masses = ARENA_ARRAY(&worker->arena, Sum, count);
    int64_t *counts = ARENA_ARRAY(&worker->arena, int64_t, count);
    TRY(worker_memory(worker));
    memset(masses, 0, (size_t)count * sizeof *masses);
    memset(counts, 0, (size_t)count * sizeof *counts);
    for (int64_t first = 0; first < n; first += BATCH) {
        const int64_t end = min_int(first + BATCH, n);
        TRY(worker_spend(worker, 2 * BATCH));
        KERNEL(find_buckets)(map, sample.values + first, end - first, buckets + first);
        int64_t i = first;
        for (; i + LINE_DOUBLES <= end; i += LINE_DOUBLES)
            weigh_points(&sample, buckets, i, LINE_DOUBLES, masses, counts);
        for (; i < end; i++) weigh_points(&sample, buckets, i, 1, masses, counts);
    }
    for (int a = 0; a < sample.atom_count; a++) counts[buckets[a]] += sample.atoms[a].copies;
    for (int64_t i = n; i % WORD; i++) buckets[i] = (Bucket)count;
    VecSum total = {0};
    for (int b = 0; b < count; b++) masses[b].high += (double)counts[b];
    for (int b = 0; b < 2 * count; b += LANES)
        total = vec_sum_add(total, vec_load_some((double *)masses + b, 2 * count - b, (Vec){0}));
    side->total = sum_value(vec_sum_fold(total));
    return STATUS_OK;
}

static void hand_mass_over(Sum *from, Sum *to) {
    *to = sum_merge(*to, *from);
    *from = (Sum){0};
}

/* `fates` comes with each bucket's middle, or OPEN. Opens the buckets in which U - V may change sign, and
 * returns their mass. The mass of the others goes to the first bucket in their run. Runs are short, and end
 * where |U - V| has grown much, to bound the cancellation again. */
static double close_buckets(Side *u, Side *v, int count, uint64_t *fates) {
    const double per_u = 1 / u->total, per_v = 1 / v->total;
    Sum lead = {0}; /* U - V on entering a bucket */
    double open_mass = 0, least_clearance = 0;
    for (int k = 0, run = 0; k < count; k++) {
        const double rise = sum_value(u->masses[k]) * per_u, fall = sum_value(v->masses[k]) * per_v;
        const double entering = sum_value(lead), clearance = greater(entering - fall, -entering - rise);
        lead = sum_add(lead, rise - fall);
        if (fates[k] == OPEN || !(clearance > MARGIN * (rise + fall) + LEAST_LEAD)) {
            fates[k] = OPEN;
            u->masses[k] = v->masses[k] = (Sum){0};
            open_mass += rise + fall;
            least_clearance = 0;
        } else if (k - run < LONGEST_RUN && clearance + rise + fall < RUN_GROWTH * least_clearance) {
            fates[k] = fates[run];
            hand_mass_over(u->masses + k, u->masses + run);
            hand_mass_over(v->masses + k, v->masses + run);
            least_clearance = lesser(clearance, least_clearance);
        } else {
            fates[k] |= entering < 0;
            run = k;
            least_clearance = clearance;
        }
    }
    return open_mass;
}

/* The open mass up to which condensing pays: half of that outside the atoms, and the atoms' own, which is no
 * work. */
static double affordable_mass(const Side *side, const uint64_t *fates) {
    double mass = side->total / 2;
    for (int a = 0; a < side->sample->atom_count; a++)
        mass += (double)side->sample->atoms[a].copies * (fates[side->buckets[a]] == OPEN ? 0.5 : -0.5);
    return mass / side->total;
}

/* Moves up to WORD points, and returns a bit for each that stays. */
ALWAYS_INLINE uint64_t move_word(const Sample *sample, const Bucket *buckets, const uint64_t *fates,
                                 int64_t first, int64_t size, Vec *change) {
    uint64_t staying = 0;
#pragma GCC unroll 8
    for (int k = 0; k < size; k += LANES) {
        if (k % LINE_DOUBLES == 0) prefetch_ahead(sample, first + k);
        BitVec fate = {0};
        for (int lane = 0; lane < LANES; lane++) fate[lane] = fates[buckets[first + k + lane]];
        const Vec spots = spots_of(fate), zero = {0};
        const Mask open = (Mask)(spots != spots);
        Vec moved = spots - vec_load_some(sample->values + first + k, size - k, zero);
        if (sample->weights) moved *= vec_load_some(sample->weights + first + k, size - k, zero);
        *change += (Vec)(((BitVec)moved ^ fate << 63) & ~(BitVec)open);
        staying |= (uint64_t)mask_bits(open) << k;
    }
    return staying;
}

/* Adds up what moving the points does to the integral of sign(U - V) times this side's distribution function,
 * and sets a bit in `staying` for each point of an open bucket. */
static Status move_points(Worker *worker, const Side *side, const uint64_t *fates, uint64_t *staying,
                          double *change) {
    const Sample sample = *side->sample;
    VecSum sum = {0};
    for (int64_t first = 0; first < sample.count; first += WORD) {
        TRY(worker_spend(worker, WORD));
        const int64_t left = sample.count - first;
        Vec part = {0};
        staying[first / WORD] = left >= WORD ? move_word(&sample, side->buckets, fates, first, WORD, &part)
                                             : move_word(&sample, side->buckets, fates, first, left, &part);
        sum = vec_sum_add(sum, part);
    }
    for (int a = 0; a < sample.atom_count; a++) {
        const uint64_t fate = fates[side->buckets[a]];
        const double moved =
            (spots_of((BitVec){fate})[0] - sample.values[a]) * (double)sample.atoms[a].copies;
        if (fate != OPEN) sum = vec_sum_add(sum, (Vec){fate & 1 ? -moved : moved});
    }
    *change = sum_value(vec_sum_fold(sum)) / side->total;
    return STATUS_OK;
}

/* Leaves the points of the open buckets, and one point for each run of the others. */
static Status shrink(Worker *worker, const Side *side, const uint64_t *fates, int count, double *change) {
    const int64_t words = (side->sample->count + WORD - 1) / WORD;
    const double *x = side->sample->values, *given = side->sample->weights;
    uint64_t *staying = ARENA_ARRAY(&worker->arena, uint64_t, words);
    TRY(worker_memory(worker));
    TRY(move_points(worker, side, fates, staying, change));
    int64_t room = 1, size = 0;
    for (int64_t word = 0; word < words; word++) room += __builtin_popcountll(staying[word]);
    for (int b = 0; b < count; b++) room += side->masses[b].high > 0;
    double *values = ARENA_ARRAY(&worker->arena, double, 2 * room);
    TRY(worker_memory(worker));
    double *weights = values + room;
    for (int64_t word = 0; word < words; word++) {
        TRY(worker_spend(worker, WORD));
        for (uint64_t bits = staying[word]; bits; bits &= bits - 1) {
            const int64_t i = word * WORD + __builtin_ctzll(bits);
            values[size] = x[i];
            weights[size++] = given ? given[i] : 1 + (double)copies_of(side->sample, i);
        }
    }
    for (int b = 0; b < count; b++) {
        values[size] = spots_of((BitVec){fates[b]})[0];
        weights[size] = sum_value(side->masses[b]);
        size += side->masses[b].high > 0;
    }
    *side->sample = (Sample){.values = values, .weights = weights, .count = size};
    if (size == 0) return STATUS_BAD_VALUE; /* another thread has changed the weights */
    return KERNEL(survey_values)(worker, values, size, &side->sample->survey);
}

/* Each bucket's middle, or OPEN where that does not lie in it. */
static Status find_spots(Worker *worker, const BucketMap *map, int count, uint64_t *fates) {
    const ArenaMark mark = arena_mark(&worker->arena);
    double *spots = ARENA_ARRAY(&worker->arena, double, count);
    Bucket *homes = ARENA_ARRAY(&worker->arena, Bucket, count);
    TRY(worker_memory(worker));
    KERNEL(find_middles)(map, spots);
    for (int b = 0; b < count; b++) fates[b] = double_bits(spots[b]) & ~UINT64_C(1);
    memcpy(spots, fates, (size_t)count * sizeof *spots);
    KERNEL(find_buckets)(map, spots, count, homes);
    for (int b = 0; b < count; b++)
        fates[b] = ((homes[b] == b) & (fabs(spots[b]) < INFINITY)) ? fates[b] : OPEN;
    fates[count] = 0; /* for the padding of a last vector, whose values are 0 too */
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

Status KERNEL(condense)(Worker *worker, Sample *u, Sample *v, double *correction) {
    *correction = 0;
    const double n = (double)min_int(u->count, v->count);
    if (n < (u->weights || v->weights || u->atom_count || v->atom_count ? SHORTEST_WEIGHTED : SHORTEST))
        return STATUS_OK;
    if (u->survey.ascending && v->survey.ascending) return STATUS_OK;
    const double least = lesser(u->survey.least, v->survey.least);
    const double most = greater(u->survey.most, v->survey.most);
    const int count = (int)lesser(lesser(BUCKETS_PER_ROOT * sqrt(n), n / FEWEST_PER_BUCKET), MOST_BUCKETS);
    if (!(most - least < MOST_EXTENT)) return STATUS_OK;
    BucketMap map;
    double probes[MOST_PROBES];
    take_probes(u->values, u->count, MOST_PROBES / 2, probes);
    take_probes(v->values, v->count, MOST_PROBES / 2, probes + MOST_PROBES / 2);
    KERNEL(fit_buckets)(probes, MOST_PROBES, least, most, count, &map);
    for (int c = 0; c < map.cluster_count; c++)
        if (!(map.clusters[c].per_spread * LEAST_EXTENT < 1)) return STATUS_OK;

    arena_reserve(&worker->arena, (size_t)(3 * (u->count + v->count) + 128 * count));
    const ArenaMark mark = arena_mark(&worker->arena);
    uint64_t *fates = ARENA_ARRAY(&worker->arena, uint64_t, count + 1);
    TRY(find_spots(worker, &map, count, fates));
    Side a = {.sample = u}, b = {.sample = v};
    TRY(weigh_buckets(worker, &map, count, &a));
    TRY(weigh_buckets(worker, &map, count, &b));
    const double open_mass = close_buckets(&a, &b, count, fates);
    if (affordable_mass(&a, fates) + affordable_mass(&b, fates) < open_mass) {
        arena_release(&worker->arena, mark);
        return STATUS_OK;
    }
    double of_u, of_v;
    TRY(shrink(worker, &a, fates, count, &of_u));
    TRY(shrink(worker, &b, fates, count, &of_v));
    *correction = of_u - of_v;
    return STATUS_OK;
}
