#include "simplex/tree.h"

#include "runtime/isa.h"

/* Covers the rounding of a price to a double, and of the two additions in a reduced cost. */
static const double PRICE_MARGIN = 0x1p-50;

Status tree_open(Tree *tree, Worker *worker, int32_t rows, int32_t cols, const double *weight) {
    Arena *arena = &worker->arena;
    const int32_t count = rows + cols + 1;
    *tree = (Tree){
        .root = cols,
        .count = count,
        .node = ARENA_ARRAY(arena, Node, count + 1),
        .parent = ARENA_ARRAY(arena, int32_t, count + 1),
        .next = ARENA_ARRAY(arena, int32_t, count),
        .previous = ARENA_ARRAY(arena, int32_t, count),
        .last = ARENA_ARRAY(arena, int32_t, count + 1),
        .price = ARENA_ARRAY(arena, double, count + WIDEST_LANES),
        .exact_price = ARENA_ARRAY(arena, Sum, count),
        .cycle = ARENA_ARRAY(arena, int32_t, 2 * (int64_t)count + 2),
        .clock = 1,
    };
    TRY(worker_memory(worker));
    for (int32_t k = 0; k < count; k++) tree->node[k] = (Node){.flow = weight[k]}, tree->parent[k] = cols;
    /* Above the root is a node that is its own parent, where upward walks idle without a test. */
    tree->node[count] = tree->node[cols] = (Node){0};
    tree->parent[count] = tree->parent[cols] = count;
    tree->last[count] = -1;
    tree->exact_price[cols] = (Sum){0, 0};
    for (int k = 0; k < WIDEST_LANES; k++) tree->price[count + k] = 0;
    return STATUS_OK;
}

static inline void link(Tree *tree, int32_t first, int32_t second) {
    tree->next[first] = second;
    tree->previous[second] = first;
}

void tree_thread(Tree *tree) {
    Node *node = tree->node;
    int32_t *waiting = tree->cycle, *ready = waiting + tree->count + 1, end = 0;
    for (int32_t k = 0; k <= tree->count; k++) waiting[k] = 0;
    for (int32_t k = 0; k < tree->count; k++) {
        waiting[tree->parent[k]]++;
        node[k].size = 1;
        tree->last[k] = k;
    }
    for (int32_t k = 0; k < tree->count; k++) {
        ready[end] = k;
        end += waiting[k] == 0;
    }
    /* Leaves first: each finished subtree goes to the end of its parent's. */
    for (int32_t done = 0; done < tree->count - 1; done++) {
        const int32_t child = ready[done], parent = tree->parent[child];
        link(tree, tree->last[parent], child);
        tree->last[parent] = tree->last[child];
        node[parent].size += node[child].size;
        ready[end] = parent;
        end += --waiting[parent] == 0;
    }
    link(tree, tree->last[tree->root], tree->root);
}

static double reprice_run(Tree *tree, int32_t first, int32_t count) {
    const double margin = tree->careful ? PRICE_MARGIN : 0;
    double largest = 0;
    for (int32_t k = first; count-- > 0; k = tree->next[k]) {
        const double sign = 2 * is_row(tree, k) - 1;
        Sum exact = sum_add(tree->exact_price[tree->parent[k]], sign * tree->node[k].cost);
        const double price = sum_value(exact);
        /* After a cancellation both parts may be far larger than their sum, and have no room for small
         * costs. */
        if (tree->careful) exact = sum_add((Sum){exact.high, 0}, exact.low);
        tree->exact_price[k] = exact;
        tree->price[k] = price - sign * margin * fabs(price);
        largest = greater(lesser(fabs(price), INFINITY), largest);
    }
    return largest;
}

double tree_reprice(Tree *tree) {
    tree->price[tree->root] = sum_value(tree->exact_price[tree->root]);
    return reprice_run(tree, first_component(tree), tree->count - 1);
}

/* The cycle that an entering arc closes, as the nodes under its arcs. It runs in the direction of the new
 * flow, from the apex down to the tail at at[-1], across the entering arc at at[0], and from the head at
 * at[1] back up. Rows and columns alternate, so the arcs at odd places are those that lose flow. */
typedef struct {
    int32_t *at;
    int32_t first, last;
} Cycle;

/* Both ends climb at once, since two chains of loads take no longer than one. */
static inline Cycle find_cycle(Tree *tree, Arc entering) {
    Node *node = tree->node;
    if (tree->clock > INT32_MAX) {
        for (int32_t k = 0; k < tree->count; k++) node[k].seen[0] = node[k].seen[1] = 0;
        tree->clock = 1;
    }
    const uint32_t start = tree->clock;
    const int32_t *parent = tree->parent;
    int32_t *at = tree->cycle + tree->count, down = entering.tail, up = entering.head, steps = 0;
    for (;; steps++) {
        at[-1 - steps] = down;
        at[1 + steps] = up;
        node[down].seen[0] = node[up].seen[1] = start + (uint32_t)steps;
        if ((node[down].seen[1] >= start) | (node[up].seen[0] >= start)) break;
        down = parent[down];
        up = parent[up];
    }
    const Node *apex = &node[node[down].seen[1] >= start ? down : up];
    tree->clock = start + (uint32_t)steps + 1;
    at[0] = tree->count;
    return (Cycle){at, -(int32_t)(apex->seen[0] - start), (int32_t)(apex->seen[1] - start)};
}

/* The last of the blocking arcs leaves, which keeps the tree strongly feasible. Flows are not negative, so
 * their bits order as they do, and comparing those compiles to conditional moves. */
static inline int32_t find_leaving(const Tree *tree, Cycle cycle) {
    int32_t leaving = 0;
    uint64_t least = UINT64_MAX;
    for (int32_t place = cycle.first | 1; place <= cycle.last; place += 2) {
        const uint64_t flow = double_bits(tree->node[cycle.at[place]].flow);
        leaving = flow <= least ? place : leaving;
        least = flow <= least ? flow : least;
    }
    return leaving;
}

/* Also moves the size of the subtree that is cut off from one side of the cycle to the other. */
static inline void push_flow(Tree *tree, Cycle cycle, int32_t leaving) {
    const Node cut = tree->node[cycle.at[leaving]];
    const int32_t ends[2] = {cycle.first, cycle.last};
    double end_flow[2] = {-1, -1};
    for (int end = 0; end < 2 && tree->flow_error; end++)
        if (tree->parent[cycle.at[ends[end]]] == tree->root)
            end_flow[end] = changed_flow(tree, cycle.at[ends[end]], ends[end] & 1 ? -cut.flow : cut.flow);
    double change = cycle.first & 1 ? -cut.flow : cut.flow;
    for (int32_t place = cycle.first; place <= cycle.last; place++, change = -change) {
        Node *node = &tree->node[cycle.at[place]];
        node->flow += change;
        node->size += (place ^ leaving) < 0 ? cut.size : -cut.size;
    }
    tree->node[tree->count].size = 0;
    for (int end = 0; end < 2; end++)
        if (end_flow[end] >= 0) tree->node[cycle.at[ends[end]]].flow = end_flow[end];
}

static inline void replace_last(Tree *tree, int32_t from, int32_t old, int32_t new) {
    for (int32_t k = from; tree->last[k] == old; k = tree->parent[k]) tree->last[k] = new;
}

/* Cuts the leaving arc and hangs that subtree from `anchor`, which turns over the stem between the two arcs.
 * In the new preorder each stem node brings what came before, then after, its child on the stem. */
static inline void rehang(Tree *tree, Cycle cycle, int32_t leaving, int32_t anchor, Node above_top) {
    Node *node = tree->node;
    const int32_t step = leaving > 0 ? 1 : -1, top = cycle.at[step], cut = cycle.at[leaving];
    const int32_t before = tree->previous[cut], old_last = tree->last[cut];
    link(tree, before, tree->next[old_last]);
    replace_last(tree, tree->parent[cut], old_last, before);

    int32_t end = tree->last[top], child_last = end;
    int32_t before_child = tree->previous[top], after_child = tree->next[end];
    Node above = above_top;
    for (int32_t place = step, parent = anchor;; place += step) {
        const int32_t k = cycle.at[place];
        const Node old = node[k];
        tree->parent[k] = parent;
        node[k].size = above.size;
        node[k].flow = above.flow;
        node[k].cost = above.cost;
        if (place == leaving) break;
        above = (Node){.size = -old.size, .flow = old.flow, .cost = old.cost};
        parent = k;

        const int32_t stem = cycle.at[place + step], before_stem = tree->previous[stem],
                      stem_last = tree->last[stem];
        link(tree, end, stem);
        end = before_child;
        if (stem_last != child_last) {
            link(tree, end, after_child);
            end = child_last = stem_last;
            after_child = tree->next[end];
        }
        before_child = before_stem;
    }
    for (int32_t place = step; place != leaving + step; place += step) tree->last[cycle.at[place]] = end;
    link(tree, end, tree->next[anchor]);
    link(tree, anchor, top);
    replace_last(tree, anchor, anchor, end);
}

/* Walks in from both ends. */
static inline void shift_run(Tree *tree, int32_t first, int32_t last, int32_t count, double shift) {
    double *price = tree->price;
    const int32_t *next = tree->next, *previous = tree->previous;
    for (int32_t pairs = count / 2; pairs > 0; pairs--, first = next[first], last = previous[last]) {
        price[first] += shift;
        price[last] += shift;
    }
    price[first] += shift * (count & 1);
}

/* Only differences of prices matter, so the smaller side of the cut moves. */
static inline int32_t shift_prices(Tree *tree, int32_t top, double shift) {
    const int32_t size = tree->node[top].size, rest = tree->count - size, last = tree->last[top];
    if (tree->careful) {
        reprice_run(tree, top, size);
        return size;
    }
    if (size <= rest) {
        shift_run(tree, top, last, size, shift);
        return size;
    }
    shift_run(tree, tree->next[last], tree->previous[top], rest, -shift);
    return rest;
}

int32_t tree_pivot(Tree *tree, Arc entering) {
    const double reduced = reduced_cost(tree, entering);
    const Cycle cycle = find_cycle(tree, entering);
    const int32_t leaving = find_leaving(tree, cycle);
    Node above_top = tree->node[cycle.at[leaving]];
    above_top.cost = entering.cost;
    push_flow(tree, cycle, leaving);
    const int32_t step = leaving > 0 ? 1 : -1, top = cycle.at[step],
                  anchor = entering.head + entering.tail - top;
    const double shift = -step * reduced;
    int32_t work = cycle.last - cycle.first;
    tree->moved = above_top.size;
    if (tree->pieces) work += pieces_pivot(tree, cycle.at + step, step, step * leaving, anchor, shift);
    rehang(tree, cycle, leaving, anchor, above_top);
    return tree->pieces ? work : work + shift_prices(tree, top, shift);
}
