/* A merge is a chain of dependent loads and comparisons. To shorten it the edges become integers, and four
 * chains, each started by a binary search, run side by side. The edges are read once, into buffers that end
 * in sentinels, so the walk stays in bounds whatever they hold. The keys of b are stored backwards, b[-j],
 * which lets one index serve for both loads. */
#include "line/walk.h"

#include "runtime/vector.h"

typedef uint64_t Key;
enum { CHAINS = 4 };
static const Key SENTINEL = UINT64_MAX;

/* Reverses the order of the negative numbers' bits, and is its own inverse. They then sort above the others,
 * as folded levels do. */
ALWAYS_INLINE BitVec mirror_negatives(BitVec bits) {
    const BitVec negative = (BitVec)((Mask)bits >> 63);
    return (bits ^ (negative & INT64_MAX)) + negative;
}

/* Fills keys[0] to keys[way * steps], for a `way` of 1 or -1, and returns how many are real. */
ALWAYS_INLINE int load_keys(Edges edges, int64_t first, int steps, Key *keys, int way) {
    const int real = (int)min_int(steps, edges.count - first);
    const double *at = edges.at + first;
    int k = 0;
    for (; k + LANES <= real; k += LANES) {
        const Vec loaded = vec_load(at + k) * edges.scale;
        const BitVec ordered = mirror_negatives((BitVec)(way > 0 ? loaded : vec_reverse(loaded)));
        memcpy(way > 0 ? keys + k : keys - k - (LANES - 1), &ordered, sizeof ordered);
    }
    for (; k < real; k++) keys[way * k] = mirror_negatives((BitVec)vec_all(at[k] * edges.scale))[0];
    for (; k <= steps; k++) keys[way * k] = SENTINEL;
    return real;
}

/* How many of the first `steps` edges come from a. */
ALWAYS_INLINE int64_t split(const Key *a, int a_count, const Key *b, int b_count, int steps) {
    const int64_t most = min_int(steps, a_count);
    int64_t least = min_int(most, max_int(0, steps - b_count));
    for (int64_t choices = most - least + 1; choices > 1; choices -= choices / 2) {
        const int64_t middle = least + choices / 2;
        least = a[middle - 1] < b[middle - steps] ? middle : least;
    }
    return least;
}

ALWAYS_INLINE void merge(const Key *a, const Key *b, int64_t length, int64_t *passed, Key *merged,
                         Pieces *pieces) {
    for (int64_t step = 0; step < length; step++) {
        const Key *b_now = b - step;
        __asm__("" : "+r"(b_now)); /* or the compiler subtracts `step` anew in each chain */
#pragma GCC unroll 4
        for (int64_t c = 0; c < CHAINS; c++) {
            const Key from_a = a[passed[c]], from_b = b_now[passed[c] - c * length];
            pieces->passed[c * length + step] = (int32_t)passed[c];
            merged[c * length + step] = from_a < from_b ? from_a : from_b;
            passed[c] += from_a < from_b;
        }
    }
}

bool KERNEL(walk_on)(Walk *walk, Pieces *pieces) {
    const int64_t remaining = walk->a.count - walk->i + walk->b.count - walk->j + 1;
    if (remaining == 0) return false;
    const int count = (int)min_int(remaining, PIECES), steps = (int)round_up(count, WIDEST_LANES);
    _Alignas(VECTOR_BYTES) Key a[PIECES + 1], b_buffer[PIECES + LANES], merged[PIECES];
    Key *b = b_buffer + PIECES + LANES - 1;
    const int a_count = load_keys(walk->a, walk->i, steps, a, 1);
    const int b_count = load_keys(walk->b, walk->j, steps, b, -1);

    int64_t passed[CHAINS];
    for (int c = 0; c < CHAINS; c++) passed[c] = split(a, a_count, b, b_count, c * (steps / CHAINS));
    if (steps == PIECES) /* a constant length frees the registers that the chains need */
        merge(a, b, PIECES / CHAINS, passed, merged, pieces);
    else
        merge(a, b, steps / CHAINS, passed, merged, pieces);

    _Alignas(VECTOR_BYTES) double edge_buffer[LANES + PIECES];
    double *ends = edge_buffer + LANES;
    ends[-1] = walk->edge;
    for (int k = 0; k < steps; k += LANES) {
        BitVec keys;
        memcpy(&keys, merged + k, sizeof keys);
        vec_store(ends + k, (Vec)mirror_negatives(keys));
    }
    if (count == remaining) ends[count - 1] = -0.0;
    const Mask whole = (Mask)vec_all(walk->whole);
    const double slack = walk->slack;
    for (int k = 0; k < steps; k += LANES) {
        const Vec start = vec_load(ends + k - 1), end = vec_load(ends + k);
        const Mask crosses_fold = ((Mask)end & ~(Mask)start) >> 63;
        const Vec width = end - start + (Vec)(whole & crosses_fold);
        vec_store(pieces->width + k, (Vec)((Mask)width & (Mask)(width > slack * vec_abs(end))));
    }

    pieces->count = count;
    pieces->i = walk->i;
    pieces->j = walk->j;
    walk->edge = ends[count - 1];
    walk->i += passed[CHAINS - 1];
    walk->j += count - passed[CHAINS - 1];
    return true;
}
