#include "simplex/pricing.h"

enum { LONGEST_BLOCK = 4096 };

Status descend_list(Simplex *simplex, ArcList *list, int64_t *pivots_left) {
    Tree *tree = &simplex->tree;
    const double threshold = -simplex->tolerance;
    const int64_t block = (int64_t)256;
    const Arc *violated[LONGEST_BLOCK + 1];
    for (int64_t clean = 0; clean < list->count && *pivots_left > 0;) {
        const Arc *first = list->arcs + list->next, *end = first + min_int(block, list->count - list->next);
        list->next = end == list->arcs + list->count ? 0 : end - list->arcs;
        int found = 0;
        for (const Arc *run = first; run < end; run += 64) {
            uint64_t hits = 0;
            for (const Arc *arc = run + min_int(64, end - run); arc-- > run;)
                hits = 2 * hits + (reduced_cost(tree, *arc) < threshold);
            for (; hits; hits &= hits - 1) violated[found++] = run + __builtin_ctzll(hits);
        }
        clean = found ? 0 : clean + (end - first);
        int64_t work = end - first;
        for (int turns = 1 + (int)(found * 0.25); turns > 0 && found > 0; turns--) {
            double least = threshold;
            int best = -1;
            for (int k = 0; k < found; k++) {
                const double reduced = reduced_cost(tree, *violated[k]);
                best = reduced < least ? k : best;
                least = lesser(reduced, least);
            }
            if (best < 0) break;
            work += 2 * tree_pivot(tree, *violated[best]);
            violated[best] = violated[--found];
            --*pivots_left;
        }
        TRY(worker_spend(simplex->worker, work));
    }
    return STATUS_OK;
}
