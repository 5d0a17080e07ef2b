/* The tree's invariants, verified in builds with -DCHECK_INVARIANTS. */
#include "simplex/tree.h"

#ifdef CHECK_INVARIANTS
#undef NDEBUG
#include <assert.h>

void tree_check(const Tree *tree, const double *weight) {
    const Node *node = tree->node;
    double total = 0;
    for (int32_t k = 0; k < tree->count; k++) total += weight[k];
    assert(node[tree->root].size == tree->count);
    for (int32_t k = 0; k < tree->count; k++) {
        assert(tree->previous[tree->next[k]] == k);
        int32_t size = 1, last = k;
        Sum flow = {node[k].flow, 0};
        while (size < node[k].size) {
            const int32_t child = tree->next[last];
            assert(tree->parent[child] == k);
            assert(k == tree->root || is_row(tree, child) != is_row(tree, k));
            size += node[child].size;
            flow = sum_add(flow, node[child].flow);
            last = tree->last[child];
        }
        assert(size == node[k].size && last == tree->last[k]);
        if (k == tree->root) continue;
        assert(is_row(tree, k) ? node[k].flow >= 0 : node[k].flow > 0);
        assert(fabs(sum_value(flow) - weight[k]) <= 1e-12 * total);
    }
}
#else
void tree_check(const Tree *tree, const double *weight) { (void)tree, (void)weight; }
#endif
