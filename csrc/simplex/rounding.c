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

static Balance balance_of(const Simplex *simplex, int32_t node) {
    const double weight = simplex->weight[node];
    return (Balance){{is_row(&simplex->tree, node) ? weight : -weight, 0}, weight};
}

static Balance combine(Balance a, Balance b) {
    return (Balance){sum_merge(a.surplus, b.surplus), a.weight + b.weight};
}

static bool is_balanced(Balance balance) {
    return fabs(sum_value(balance.surplus)) <= LAST_DIGITS * balance.weight;
}

static Balance balance_of_subtree(const Simplex *simplex, int32_t top) {
    Balance balance = {{0, 0}, 0};
    for (int32_t k = top, left = simplex->tree.node[top].size; left-- > 0; k = simplex->tree.next[k])
        balance = combine(balance, balance_of(simplex, k));
    return balance;
}

bool carries_real_flow(const Simplex *simplex, int32_t top) {
    const Node *node = &simplex->tree.node[top];
    if (node->flow <= LAST_DIGITS * simplex->weight[top] || node->size == simplex->tree.count - 1)
        return false;
    if (node->flow > DRIFT * simplex->total) return true;
    const Balance balance = balance_of_subtree(simplex, top);
    return node->flow > LAST_DIGITS * balance.weight && !is_balanced(balance);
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

bool shelter_light_nodes(Simplex *simplex) {
    Tree *tree = &simplex->tree;
    bool moved = false;
    for (int32_t top = first_component(tree), following; top != tree->root; top = following) {
        following = next_component(tree, top);
        if (tree->node[top].flow <= DRIFT * simplex->weight[top]) continue;
        const int32_t heavy = heaviest_of_its_side(simplex, top);
        if (simplex->weight[heavy] < 2 * simplex->weight[top]) continue;
        /* An artificial arc that is just tight takes over the flow and changes no price. */
        const double height = tree->price[heavy] - tree->price[tree->root];
        tree_pivot(tree, is_row(tree, heavy) ? (Arc){heavy, tree->root, height}
                                             : (Arc){tree->root, heavy, -height});
        moved = true;
    }
    return moved;
}

/* The flow above a node is idle if neither end would miss it and the nodes on one side of it balance. */
static bool is_idle(const Simplex *simplex, int32_t k, Balance below, Balance whole) {
    const Node *node = &simplex->tree.node[k];
    if (node->flow > 0x1p-20 * lesser(simplex->weight[k], simplex->weight[node->parent])) return false;
    const Sum deficit = {-below.surplus.high, -below.surplus.low};
    const Balance above = combine(whole, (Balance){deficit, -below.weight});
    return node->flow <= LAST_DIGITS * lesser(below.weight, above.weight) ||
           is_balanced(below.weight <= above.weight ? below : above);
}

static void cut_component(Simplex *simplex, int32_t top, Balance *below) {
    Tree *tree = &simplex->tree;
    Node *node = tree->node;
    const Balance whole = balance_of_subtree(simplex, top);
    for (int32_t k = tree->last[top]; k != top; k = tree->previous[k]) {
        if (is_idle(simplex, k, below[k], whole))
            node[k].parent = tree->root;
        else
            below[node[k].parent] = combine(below[node[k].parent], below[k]);
    }
}

Status cut_idle_arcs(Simplex *simplex) {
    Tree *tree = &simplex->tree;
    Node *node = tree->node;
    const ArenaMark mark = arena_mark(&simplex->worker->arena);
    Balance *below = ARENA_ARRAY(&simplex->worker->arena, Balance, tree->count);
    TRY(worker_memory(simplex->worker));
    for (int32_t k = 0; k < tree->count; k++) below[k] = balance_of(simplex, k);
    for (int32_t top = first_component(tree); top != tree->root; top = next_component(tree, top))
        cut_component(simplex, top, below);
    /* Only a row may hang from an empty arc, so a column at the top changes places with a child. */
    for (int32_t row = tree->root + 1; row < tree->count; row++) {
        const int32_t col = node[row].parent;
        if (col != tree->root && node[col].parent == tree->root && node[row].flow > 0) {
            node[col].parent = row;
            node[col].flow = node[row].flow;
            node[col].cost = node[row].cost;
            node[row].parent = tree->root;
        }
        if (node[row].parent == tree->root) node[row].flow = node[row].cost = 0;
    }
    tree->exact_price[tree->root] = (Sum){0, 0};
    tree_thread(tree);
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

Status centre_prices(Simplex *simplex) {
    Tree *tree = &simplex->tree;
    const ArenaMark mark = arena_mark(&simplex->worker->arena);
    /* A sample of equal shares of the weight finds a node near enough to the median. */
    enum { SAMPLES = 63 };
    Ranked *sample = ARENA_ARRAY(&simplex->worker->arena, Ranked, SAMPLES);
    TRY(worker_memory(simplex->worker));
    int taken = 0;
    double passed = 0;
    for (int32_t k = 0; k < tree->count; k++) {
        passed += simplex->weight[k] / (2 * simplex->total);
        while (taken < SAMPLES && passed * SAMPLES > taken + 0.5)
            sample[taken++] = (Ranked){sum_value(tree->exact_price[k]), k};
    }
    qsort(sample, (size_t)taken, sizeof *sample, by_price);
    const Sum median = tree->exact_price[sample[taken / 2].node];
    Sum *origin = &tree->exact_price[tree->root];
    *origin = sum_merge(*origin, (Sum){-median.high, -median.low});
    arena_release(&simplex->worker->arena, mark);
    return STATUS_OK;
}
