#include "matching/auction.h"

#include "runtime/vector.h"

/* A value carries its place in its last bits, so one comparison moves both. Infinities would turn into
 * NaN. */
ALWAYS_INLINE Vec tagged(Vec value, Mask tag, int64_t tags) {
    return (Vec)(((Mask)vec_min(value, vec_all(0x1p1000)) & -tags) | tag);
}

ALWAYS_INLINE void keep_two(Vec value, Vec *best, Vec *second) {
    *second = vec_min(vec_max(value, *best), *second);
    *best = vec_min(value, *best);
}

Appraisal KERNEL(appraise)(const Bidder *bidder, const double *price) {
    Vec best = vec_all(0x1p1001), second = best;
    for (int k = 0; k < MEMORY; k += LANES) {
        Vec prices = {0};
        Mask places = {0};
        for (int lane = 0; lane < LANES; lane++)
            prices[lane] = price[bidder->col[k + lane]], places[lane] = k + lane;
        keep_two(tagged(vec_load(bidder->cost + k) + prices, places, MEMORY), &best, &second);
    }
    const Vec least = vec_spread_min(best);
    const Vec rest = vec_select((Mask)(best == least), second, best);
    return (Appraisal){least[0], vec_least(rest), (int)(double_bits(least[0]) % MEMORY)};
}
