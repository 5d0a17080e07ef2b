/* A merge is a chain of dependent loads and comparisons. To shorten it the edges become integers, and four
 * chains, each started by a binary search, run side by side. The edges are read once, into buffers that end
 * in sentinels, so the walk stays in bounds whatever they hold. */
#include "line/walk.h"

#include <float.h>

#include "runtime/vector.h"

enum { CHAINS = 4 };
static const int64_t SENTINEL = INT64_MAX;

/* Reverses the order of the negative numbers' bits, and is its own inverse. They then sort below the others
 * as signed integers, as plain values should, and above them with the top bit flipped, as folded levels do.
 */
ALWAYS_INLINE Mask mirror_negatives(Mask bits) {
    const Mask negative = bits >> 63;
    return (Mask)((BitVec)(bits ^ (negative & INT64_MAX)) + (BitVec)negative);
}

ALWAYS_INLINE void store_keys(int64_t *keys, Vec edges, int64_t flip) {
    const Mask ordered = mirror_negatives((Mask)vec_min(edges, vec_all(DBL_MAX))) ^ flip;
    memcpy(keys, &ordered, sizeof ordered);
}

/* Fills keys[0] to keys[steps], and returns how many are real. */
static int load_keys(Edges edges, int64_t first, int steps, int64_t flip, int64_t *keys) {
    const int real = (int)min_int(steps, edges.count - first);
    const double *at = edges.at + first;
    int k = 0;
    for (; k + LANES <= real; k += LANES) store_keys(keys + k, vec_load(at + k) * edges.scale, flip);
    for (; k < real; k++) store_keys(keys + k, vec_all(at[k] * edges.scale), flip);
    for (; k <= steps; k++) keys[k] = SENTINEL;
    return real;
}

/* How many of the first `steps` edges come from a. */
ALWAYS_INLINE int64_t split(const int64_t *a, int a_count, const int64_t *b, int b_count, int steps) {
    const int64_t most = min_int(steps, a_count);
    int64_t least = min_int(most, max_int(0, steps - b_count));
    for (int64_t choices = most - least + 1; choices > 1; choices -= choices / 2) {
        const int64_t middle = least + choices / 2;
        least = a[middle - 1] < b[steps - middle] ? middle : least;
    }
    return least;
}

ALWAYS_INLINE void merge(const int64_t *a, const int64_t *b, int64_t length, int64_t *passed, int64_t *merged,
                         Pieces *pieces) {
    for (int64_t step = 0; step < length; step++) {
#pragma GCC unroll 4
        for (int64_t c = 0; c < CHAINS; c++) {
            const int64_t k = c * length + step, from_a = a[passed[c]], from_b = b[k - passed[c]];
            pieces->passed[k] = (int32_t)passed[c];
            merged[k] = min_int(from_a, from_b);
            passed[c] += from_a < from_b;
        }
    }
}

bool KERNEL(walk_on)(Walk *walk, Pieces *pieces) {
    const int64_t remaining = walk->a.count - walk->i + walk->b.count - walk->j + 1;
    if (remaining == 0) return false;
    const int count = (int)min_int(remaining, PIECES), steps = (int)round_up(count, WIDEST_LANES);
    const int64_t flip = walk->whole > 0 ? INT64_MIN : 0;
    int64_t a[PIECES + WIDEST_LANES], b[PIECES + WIDEST_LANES], merged[PIECES];
    const int a_count = load_keys(walk->a, walk->i, steps, flip, a);
    const int b_count = load_keys(walk->b, walk->j, steps, flip, b);

    int64_t passed[CHAINS];
    for (int c = 0; c < CHAINS; c++) passed[c] = split(a, a_count, b, b_count, c * (steps / CHAINS));
    if (steps == PIECES) /* a constant length frees the registers that the chains need */
        merge(a, b, PIECES / CHAINS, passed, merged, pieces);
    else
        merge(a, b, steps / CHAINS, passed, merged, pieces);

    double edges[1 + PIECES];
    edges[0] = walk->edge;
    for (int k = 0; k < steps; k += LANES) {
        Mask keys;
        memcpy(&keys, merged + k, sizeof keys);
        vec_store(edges + 1 + k, (Vec)mirror_negatives(keys ^ flip));
    }
    if (count == remaining) edges[count] = walk->end;
    const Mask whole = (Mask)vec_all(walk->whole);
    const double slack = walk->slack;
    for (int k = 0; k < steps; k += LANES) {
        const Vec near = vec_load(edges + k), far = vec_load(edges + k + 1);
        const Vec width = far - near + (Vec)(whole & (((Mask)far & ~(Mask)near) >> 63));
        vec_store(pieces->width + k, (Vec)((Mask)width & (Mask)(width > slack * vec_abs(far))));
    }

    pieces->count = count;
    pieces->i = walk->i;
    pieces->j = walk->j;
    walk->edge = edges[count];
    walk->i += passed[CHAINS - 1];
    walk->j += count - passed[CHAINS - 1];
    return true;
}
