#include "simplex/pricing.h"

#include "runtime/vector.h"

enum { SHORTEST_BLOCK = 256, LONGEST_BLOCK = 8192 };
/* For each node, in one sweep. Stopping there halves the pricing and adds no pivots. */
static const double FEW_PIVOTS = 0.07;

_Static_assert(LANES == 2, "prices are fetched one by one, so wider vectors would gain nothing");

ALWAYS_INLINE Vec fetch_two(const double *values, int32_t first, int32_t second) {
    return (Vec){values[first], values[second]};
}

/* As reduced_cost. */
ALWAYS_INLINE Vec reduced_costs(const Tree *tree, Arc a, Arc b) {
    const Vec reduced = (Vec){a.cost, b.cost} + fetch_two(tree->price, a.head, b.head) -
                        fetch_two(tree->price, a.tail, b.tail);
    if (!tree->pieces) return reduced;
    const int32_t *piece = tree->pieces->of_node;
    const double *offset = tree->pieces->offset;
    return reduced + (fetch_two(offset, piece[a.head], piece[b.head]) -
                      fetch_two(offset, piece[a.tail], piece[b.tail]));
}

/* Notes hits in a word and lists them afterwards, so that neither a branch nor an address waits on a
 * price. */
static inline int find_violated(const Simplex *simplex, const Arc *first, const Arc *end,
                                const Arc **violated) {
    const Tree *tree = &simplex->tree;
    int found = 0;
    for (const Arc *run = first; run < end; run += 64) {
        uint64_t hits = 0;
        int left = (int)min_int(64, end - run);
        if (left % 2) hits = reduced_cost(tree, run[--left]) < -simplex->tolerance;
#pragma GCC unroll 4
        for (const Arc *pair = run + left; pair > run; pair -= 2)
            hits =
                4 * hits + mask_bits((Mask)(reduced_costs(tree, pair[-2], pair[-1]) < -simplex->tolerance));
        for (; hits; hits &= hits - 1) violated[found++] = run + __builtin_ctzll(hits);
    }
    return found;
}

/* Or -1 if none is violated any more. */
static inline int most_violated(const Simplex *simplex, const Arc **violated, int count) {
    double least = -simplex->tolerance;
    int best = -1;
    for (int k = 0; k < count; k++) {
        const double reduced = reduced_cost(&simplex->tree, *violated[k]);
        best = reduced < least ? k : best;
        least = lesser(reduced, least);
    }
    return best;
}

static Status pivot_on_list(Simplex *simplex, ArcList *list, Pieces *pieces, int64_t *pivots_left) {
    const Arc *violated[LONGEST_BLOCK];
    /* Outside the stages, the trees are large and there are fewer violated arcs to choose from. */
    const int boost = simplex->hurried ? 1 : 2;
    double pivot_work = 0;                          /* a running mean */
    int64_t priced = 0, left_before = *pivots_left; /* of this sweep through the list */
    for (int64_t clean = 0; clean < list->count && *pivots_left > 0;) {
        if (priced >= list->count) {
            if (simplex->hurried && left_before - *pivots_left < FEW_PIVOTS * simplex->tree.count) break;
            priced = 0, left_before = *pivots_left;
        }
        const int64_t wanted =
            min_int(boost * SHORTEST_BLOCK + (int64_t)(list->choosy * 0.3 * pivot_work), LONGEST_BLOCK);
        const int64_t block = min_int(wanted, list->count - list->next);
        int found =
            find_violated(simplex, list->arcs + list->next, list->arcs + list->next + block, violated);
        list->next = list->next + block == list->count ? 0 : list->next + block;
        clean = found ? 0 : clean + block;
        int64_t work = 0;
        priced += block;
        for (int turns = 1 + found * boost / 4, best; turns > 0 && (!list->choosy || work < 6 * block);
             turns--) {
            if ((best = most_violated(simplex, violated, found)) < 0) break;
            const int32_t touched = tree_pivot(&simplex->tree, *violated[best]);
            pieces_review(pieces, &simplex->tree);
            violated[best] = violated[--found];
            pivot_work += (touched - pivot_work) / 64;
            work += touched;
            --*pivots_left;
        }
        TRY(worker_spend(simplex->worker, block + 3 * work));
    }
    return STATUS_OK;
}

Status descend_list(Simplex *simplex, ArcList *list, int64_t *pivots_left) {
    const ArenaMark mark = arena_mark(&simplex->worker->arena);
    Pieces pieces;
    TRY(pieces_open(&pieces, &simplex->tree, simplex->worker));
    const Status status = pivot_on_list(simplex, list, &pieces, pivots_left);
    pieces_join(&simplex->tree);
    arena_release(&simplex->worker->arena, mark);
    return status;
}
