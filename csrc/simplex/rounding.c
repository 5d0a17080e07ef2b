#include "simplex/rounding.h"

#include <stdlib.h>

/* Rows and columns balance if they differ by no more than two last digits of each weight. */
static const double LAST_DIGITS = 0x1p-51;
/* More than the pivots' rounding adds up to on any flow, as a share of the weights that bound it. */
static const double DRIFT = 0x1p-44;

typedef struct {
    Sum surplus; /* rows' weights less columns' */
    double weight;
} Balance;

static Balance balance_of_subtree(const Simplex *simplex, int32_t top) {
    Balance balance = {{0, 0}, 0};
    for (int32_t k = top, left = simplex->tree.node[top].size; left-- > 0; k = simplex->tree.next[k]) {
        balance.surplus = sum_add(balance.surplus, (2 * is_row(&simplex->tree, k) - 1) * simplex->weight[k]);
        balance.weight += simplex->weight[k];
    }
    return balance;
}

bool carries_real_flow(const Simplex *simplex, int32_t top) {
    const Node *node = &simplex->tree.node[top];
    if (node->flow <= LAST_DIGITS * simplex->weight[top] || node->size == simplex->tree.count - 1)
        return false;
    /* Many equal weights all round the same way, so a heavy node's drift grows with their number. */
    if (node->flow > (DRIFT + 0x1p-52 * simplex->tree.count) * simplex->total) return true;
    const Balance balance = balance_of_subtree(simplex, top);
    /* Drift can leave a surplus on the arc where the weights have a deficit, or the reverse. */
    const double due = (2 * is_row(&simplex->tree, top) - 1) * sum_value(balance.surplus);
    return lesser(node->flow, due) > LAST_DIGITS * balance.weight;
}

bool nearly_feasible(const Simplex *simplex) {
    const Tree *tree = &simplex->tree;
    for (int32_t top = first_component(tree); top != tree->root; top = next_component(tree, top))
        if (carries_real_flow(simplex, top) &&
            tree->node[top].flow > DRIFT * balance_of_subtree(simplex, top).weight)
            return false;
    return true;
}

static int32_t heaviest_of_its_side(const Simplex *simplex, int32_t top) {
    const Tree *tree = &simplex->tree;
    int32_t heaviest = top;
    for (int32_t k = top, left = tree->node[top].size; left-- > 0; k = tree->next[k])
        if (is_row(tree, k) == is_row(tree, top) && simplex->weight[k] > simplex->weight[heaviest])
            heaviest = k;
    return heaviest;
}

bool shelter_light_nodes(Simplex *simplex, bool all) {
    Tree *tree = &simplex->tree;
    bool moved = false;
    for (int32_t top = first_component(tree), following; top != tree->root; top = following) {
        following = next_component(tree, top);
        if (carries_real_flow(simplex, top)) continue;
        if (tree->node[top].flow <= DRIFT * simplex->weight[top] && !all) continue;
        const int32_t heavy = heaviest_of_its_side(simplex, top);
        if (simplex->weight[heavy] < 2 * simplex->weight[top]) continue;
        /* An artificial arc that is just tight takes over the flow and changes no price. */
        const double height = tree->price[heavy] - tree->price[tree->root];
        tree_pivot(tree, is_row(tree, heavy) ? (Arc){heavy, tree->root, height}
                                             : (Arc){tree->root, heavy, -height});
        simplex->pivots++;
        moved = true;
    }
    return moved;
}

Status reseed_from_solid_arcs(Simplex *simplex) {
    Tree *tree = &simplex->tree;
    const ArenaMark mark = arena_mark(&simplex->worker->arena);
    Arc *solid = ARENA_ARRAY(&simplex->worker->arena, Arc, tree->count), *end = solid;
    TRY(worker_memory(simplex->worker));
    for (int32_t k = tree->previous[tree->root]; k != tree->root; k = tree->previous[k]) {
        Node *node = &tree->node[k];
        if (tree->parent[k] != tree->root && node->flow > DRIFT * simplex->total) *end++ = arc_above(tree, k);
        *node = (Node){.flow = simplex->weight[k]};
        tree->parent[k] = tree->root;
        simplex->estimate[k] = 0;
        if (tree->flow_error) tree->flow_error[k] = simplex->weight_error[k];
    }
    for (const Arc *arc = solid; arc < end; arc++)
        if (can_seed(tree, *arc)) simplex_seed(simplex, *arc);
    tree->exact_price[tree->root] = (Sum){0, 0};
    simplex->leeway = NULL; /* a wide one would make the prices large again */
    arena_release(&simplex->worker->arena, mark);
    return STATUS_OK;
}

typedef struct {
    double price;
    int32_t node;
} Ranked;

static int by_price(const void *a, const void *b) {
    const double first = ((const Ranked *)a)->price, second = ((const Ranked *)b)->price;
    return (first > second) - (first < second);
}

void centre_prices(Simplex *simplex) {
    Tree *tree = &simplex->tree;
    /* A sample of equal shares of the weight finds a node near enough to the median. */
    enum { SAMPLES = 63 };
    Ranked sample[SAMPLES] = {{0}};
    tree_reprice(tree);
    int taken = 0;
    double passed = 0;
    for (int32_t k = 0; k < tree->count; k++) {
        passed += simplex->weight[k] / (2 * simplex->total);
        while (taken < SAMPLES && passed * SAMPLES > taken + 0.5)
            sample[taken++] = (Ranked){tree->price[k], k};
    }
    qsort(sample, (size_t)taken, sizeof *sample, by_price);
    const Sum median = tree->exact_price[sample[taken / 2].node];
    Sum *origin = &tree->exact_price[tree->root];
    *origin = sum_merge(*origin, (Sum){-median.high, -median.low});
}
