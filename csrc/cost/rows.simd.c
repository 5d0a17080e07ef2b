#include "cost/rows.h"

#include "cost/row_loads.h"

static void survey_slowly(const void *values, bool single, int64_t first, int64_t end, Survey *survey) {
    for (int64_t at = first; at < end; at++) {
        const double value = load_value(values, single, at), finite = value + (value - value);
        *survey = merge_surveys(
            (Survey){finite, finite, value != value, value == INFINITY, value == -INFINITY}, *survey);
    }
}

/* x + (x - x) is NaN unless x is finite, and vec_min and vec_max pass over a NaN in first place. */
ALWAYS_INLINE void survey_with_infinities(bool single, const void *values, int64_t count, Survey *survey) {
    Vec low = vec_all(INFINITY), high = -low, finite_low = low, finite_high = high;
    Mask nan = {0};
    for (int64_t at = 0; at < count; at += LANES) {
        const Vec value = load_values(values, single, at), finite = value + (value - value);
        low = vec_min(value, low), high = vec_max(value, high);
        finite_low = vec_min(finite, finite_low), finite_high = vec_max(finite, finite_high);
        nan |= (Mask)(value != value);
    }
    *survey =
        merge_surveys(*survey, (Survey){vec_least(finite_low), vec_greatest(finite_high), mask_bits(nan) != 0,
                                        vec_greatest(high) == INFINITY, vec_least(low) == -INFINITY});
}

ALWAYS_INLINE void survey(bool single, const void *values, int64_t count, Survey *survey) {
    const int64_t whole = count - count % (2 * LANES);
    Vec low = vec_all(INFINITY), high = -low;
    Mask nan = {0};
    for (int64_t at = 0; at < whole; at += 2 * LANES) {
        fetch_ahead(values, single, at, 2 * LANES, STREAM_LEAD);
        const Vec first = load_values(values, single, at), second = load_values(values, single, at + LANES);
        low = vec_min(vec_min(first, second), low), high = vec_max(vec_max(first, second), high);
        const Vec sum = first + second;
        nan |= (Mask)(sum != sum);
    }
    const Survey plain = {.low = vec_least(low), .high = vec_greatest(high)};
    if (mask_bits(nan) || plain.low == -INFINITY || plain.high == INFINITY)
        survey_with_infinities(single, values, whole, survey);
    else
        *survey = merge_surveys(*survey, plain);
    survey_slowly(values, single, whole, count, survey);
}

void KERNEL(survey_costs)(const void *values, bool single, int64_t count, Survey *result) {
    SPECIALISE(survey, single, values, count, result);
}

ALWAYS_INLINE void gather(bool single, const CostSource *source, int32_t i, int32_t step, int32_t count,
                          double *out, int64_t stride) {
    const Cost *cost = source->cost;
    const int32_t width = source->sites[COLS].count, *index = source->sites[COLS].index;
    const double scale = cost->scale;
    for (; count-- > 0; i += step, out += stride) {
        const void *row = matrix_address(cost, site_index(&source->sites[ROWS], i) * cost->stride[ROWS]);
        int32_t j = 0;
        if (!index && cost->stride[COLS] == 1)
            for (; j + LANES <= width; j += LANES) vec_store(out + j, scale * load_values(row, single, j));
        for (; j < width; j++)
            out[j] = scale * load_value(row, single, (index ? index[j] : j) * cost->stride[COLS]);
    }
}

void KERNEL(gather_rows)(const CostSource *source, int32_t first, int32_t step, int32_t count, double *out,
                         int64_t stride) {
    SPECIALISE(gather, source->cost->single, source, first, step, count, out, stride);
}

/* The k-th least value, by counting for each value those below it. The array is padded with infinity. */
ALWAYS_INLINE double kth_least(const double *values, int count, int k) {
    Vec kth = vec_all(-INFINITY);
    for (int at = 0; at < count; at += 2 * LANES) {
        const Vec first = vec_load(values + at), second = vec_load(values + at + LANES);
        Mask below_first = {0}, below_second = {0};
        for (int other = 0; other < count; other++) {
            below_first -= (Mask)(vec_all(values[other]) < first);
            below_second -= (Mask)(vec_all(values[other]) < second);
        }
        kth = vec_max(vec_select((Mask)(below_first < k), first, kth), kth);
        kth = vec_max(vec_select((Mask)(below_second < k), second, kth), kth);
    }
    return vec_greatest(kth);
}

void KERNEL(shortlist_trim)(Shortlist *list) {
    const int count = list->count;
    for (int k = 0; k < 2 * LANES; k += LANES) vec_store(list->value + count + k, vec_all(INFINITY));
    const double kth = kth_least(list->value, count, list->wanted);
    uint64_t keep = 0, ties = 0;
    for (int k = 0; k < count; k += LANES) {
        keep |= (uint64_t)mask_bits((Mask)(vec_load(list->value + k) < kth)) << k;
        ties |= (uint64_t)mask_bits((Mask)(vec_load(list->value + k) == kth)) << k;
    }
    for (int room = list->wanted - __builtin_popcountll(keep); room > 0; room--, ties &= ties - 1)
        keep |= ties & -ties;
    int kept = 0;
    for (; keep; keep &= keep - 1, kept++) {
        list->value[kept] = list->value[__builtin_ctzll(keep)];
        list->index[kept] = list->index[__builtin_ctzll(keep)];
    }
    list->count = kept;
    list->threshold = kth;
}

enum { BUCKETS = ROW_PADDING };

/* Also finds the least sum in each bucket, a bucket being every 32nd column. */
ALWAYS_INLINE void add_offsets(bool single, Row row, int64_t next_row, const double *offset, double *sum,
                               double *bucket) {
    Vec least[BUCKETS / LANES];
    for (int v = 0; v < BUCKETS / LANES; v++) least[v] = vec_all(INFINITY);
    int32_t j = 0;
    for (; j + BUCKETS <= row.count; j += BUCKETS) {
        fetch_ahead(row.values, single, j, BUCKETS, next_row);
        for (int v = 0; v < BUCKETS / LANES; v++) {
            const Vec value =
                load_values(row.values, single, j + v * LANES) + vec_load(offset + j + v * LANES);
            vec_store(sum + j + v * LANES, value);
            least[v] = vec_min(value, least[v]);
        }
    }
    for (int v = 0; v < BUCKETS / LANES; v++) vec_store(bucket + v * LANES, least[v]);
    for (int k = 0; j < row.count && k < BUCKETS; k++) {
        sum[j + k] = j + k < row.count ? load_value(row.values, single, j + k) + offset[j + k] : INFINITY;
        bucket[k] = lesser(sum[j + k], bucket[k]);
    }
}

ALWAYS_INLINE uint32_t below(const double *values, double base, double threshold) {
    uint32_t bits = 0;
    for (int v = 0; v < BUCKETS; v += LANES)
        bits |= mask_bits((Mask)(vec_load(values + v) - base < threshold)) << v;
    return bits;
}

double KERNEL(scan_row)(Row row, int64_t next_row, const double *offset, double base, bool fit, uint32_t spin,
                        double *sum, Shortlist *list) {
    double bucket[BUCKETS];
    SPECIALISE(add_offsets, row.single, row, next_row, offset, sum, bucket);
    Vec lanes = vec_load(bucket);
    for (int v = LANES; v < BUCKETS; v += LANES) lanes = vec_min(vec_load(bucket + v), lanes);
    const double least = vec_least(lanes);
    if (fit) base = lesser(least, base);
    const int promising = __builtin_popcount(below(bucket, base, list->threshold));
    if (promising == 0) return least;
    /* At least k entries are no greater than the k-th least bucket, and seldom many more. */
    if (promising > list->wanted) {
        const double kth = kth_least(bucket, BUCKETS, list->wanted) - base;
        list->threshold = lesser(kth + (fabs(kth) * 0x1p-50 + 0x1p-1022), list->threshold);
    }
    const int32_t chunks = (row.count + BUCKETS - 1) / BUCKETS;
    int32_t chunk = (int32_t)scramble_below(spin, (uint32_t)chunks);
    for (int32_t left = chunks; left > 0;) {
        /* First note the chunks with hits, without a branch; then visit those. */
        enum { BATCH = 32 };
        int32_t start[BATCH];
        uint32_t hits[BATCH], noted = 0;
        for (int k = 0; k < BATCH && left > 0; k++, left--) {
            start[k] = chunk * BUCKETS;
            hits[k] = below(sum + start[k], base, list->threshold);
            noted |= (uint32_t)(hits[k] != 0) << k;
            chunk = chunk + 1 == chunks ? 0 : chunk + 1;
        }
        for (; noted; noted &= noted - 1) {
            const int k = __builtin_ctz(noted);
            for (uint32_t bits = hits[k]; bits; bits &= bits - 1) {
                const int32_t j = start[k] + __builtin_ctz(bits);
                shortlist_append(list, sum[j] - base, j);
            }
            if (list->count < 2 * list->wanted) continue;
            KERNEL(shortlist_trim)(list);
            if (list->threshold <= least - base) return least;
        }
    }
    if (list->count > list->wanted) KERNEL(shortlist_trim)(list);
    return least;
}

void KERNEL(challenge_columns)(const double *sum, int32_t count, double base, uint32_t tag, double *best) {
    const int64_t keep = -(INT64_C(1) << TAG_BITS);
    for (int32_t j = 0; j < count; j += LANES) {
        const Vec tagged = (Vec)(((Mask)(vec_load(sum + j) - base) & keep) | (int64_t)tag);
        vec_store(best + j, vec_min(tagged, vec_load(best + j)));
    }
}

ALWAYS_INLINE double minimum(bool single, Row row, int64_t next_row, const double *offset) {
    Vec first = vec_all(INFINITY), second = first;
    int32_t j = 0;
    for (; j + 2 * LANES <= row.count; j += 2 * LANES) {
        fetch_ahead(row.values, single, j, 2 * LANES, next_row);
        first = vec_min(load_values(row.values, single, j) + vec_load(offset + j), first);
        second = vec_min(load_values(row.values, single, j + LANES) + vec_load(offset + j + LANES), second);
    }
    double least = vec_least(vec_min(first, second));
    for (; j < row.count; j++) least = lesser(load_value(row.values, single, j) + offset[j], least);
    return least;
}

double KERNEL(row_minimum)(Row row, int64_t next_row, const double *offset) {
    return SPECIALISE(minimum, row.single, row, next_row, offset);
}

ALWAYS_INLINE void minima(bool single, Row row, double offset, double *least) {
    int32_t j = 0;
    for (; j + LANES <= row.count; j += LANES)
        vec_store(least + j, vec_min(load_values(row.values, single, j) + offset, vec_load(least + j)));
    for (; j < row.count; j++) least[j] = lesser(load_value(row.values, single, j) + offset, least[j]);
}

void KERNEL(column_minima)(Row row, double offset, double *least) {
    SPECIALISE(minima, row.single, row, offset, least);
}
