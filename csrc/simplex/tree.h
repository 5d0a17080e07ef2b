/* The basis of the network simplex: a spanning tree over columns, rows and one artificial root.
 *
 * Nodes are numbered columns first, then the root, then rows. Arcs run from a row to a column, from a row to
 * the root, or from the root to a column, and have no capacity. So the arc above a row always points up and
 * the arc above a column points down, and its flow and cost can live on the node.
 *
 * An arc's reduced cost is cost - price[tail] + price[head]: a row's price is its dual u, a column's is -v.
 *
 * Invariant: the tree is strongly feasible, that is, the arc above a column carries flow. With the tie-break
 * of the ratio test this rules out cycling (Cunningham, 1976).
 *
 * Flows are plain doubles. No flow exceeds the weight of either of its ends, so a rounding error changes each
 * node's marginal only in that node's own last digit, however unequal the weights are. */
#pragma once

#include "runtime/numeric.h"
#include "simplex/pieces.h"

typedef struct {
    int32_t tail, head;
    double cost;
} Arc;

typedef struct {
    int32_t size;     /* of the subtree */
    uint32_t seen[2]; /* when the walk from an entering arc's tail, or head, last passed */
    double flow, cost;
} Node;

struct Tree {
    int32_t root, count; /* count includes the root */
    Node *node;
    int32_t *parent;          /* on its own, so that a walk up the tree stays in the cache */
    int32_t *next, *previous; /* the nodes in preorder, as a ring */
    int32_t *last;            /* of the subtree, in that order */
    double *price;
    Sum *exact_price; /* as of the last tree_reprice; exact_price[root] is the origin and may be moved */
    bool careful;     /* pivots keep exact_price current, and price errs on the feasible side of it */
    int32_t *cycle;
    double *flow_error; /* by node, of its artificial arc; NULL if that may round like any other */
    uint32_t clock;
    Pieces *pieces; /* if not NULL, their offsets add to `price` */
    int32_t moved;  /* the size of the subtree that the last pivot rehung */
};

static inline bool is_row(const Tree *tree, int32_t node) { return node > tree->root; }

static inline double reduced_cost(const Tree *tree, Arc arc) {
    const double reduced = arc.cost + tree->price[arc.head] - tree->price[arc.tail];
    const Pieces *pieces = tree->pieces;
    if (!pieces) return reduced;
    return reduced + (pieces->offset[pieces->of_node[arc.head]] - pieces->offset[pieces->of_node[arc.tail]]);
}

static inline Arc arc_above(const Tree *tree, int32_t node) {
    const int32_t parent = tree->parent[node];
    return (Arc){(int32_t)max_int(node, parent), (int32_t)min_int(node, parent), tree->node[node].cost};
}

/* Adds to the flow on an artificial arc. A slack node's starts at far more than the mass that is moved, and
 * its rounding errors would all end up in that mass, so they are carried along. */
static inline double changed_flow(Tree *tree, int32_t top, double change) {
    const double flow = tree->node[top].flow;
    if (!tree->flow_error) return flow + change;
    Sum exact = sum_add((Sum){flow, tree->flow_error[top]}, change);
    exact = sum_add((Sum){exact.high, 0}, exact.low);
    tree->flow_error[top] = exact.high > 0 ? exact.low : 0;
    return exact.high > 0 ? exact.high : flow + change;
}

/* The root's children: for (k = first_component(tree); k != tree->root; k = next_component(tree, k)). */
static inline int32_t first_component(const Tree *tree) { return tree->next[tree->root]; }
static inline int32_t next_component(const Tree *tree, int32_t top) { return tree->next[tree->last[top]]; }

/* Every node starts as a child of the root with its whole weight as flow. Callers may then change parent,
 * flow and cost of the nodes at will, and finish with tree_thread and tree_reprice. */
CHECKED Status tree_open(Tree *tree, Worker *worker, int32_t rows, int32_t cols, const double *weight);
void tree_thread(Tree *tree);

/* Recomputes all prices from the tree's arcs, without drift. Returns the largest in size; NaN counts as
 * infinite. */
double tree_reprice(Tree *tree);

/* Brings an arc into the basis. Returns the number of nodes that it touched. */
int32_t tree_pivot(Tree *tree, Arc entering);

/* Aborts a checking build if the tree is malformed or its flows miss the weights. */
void tree_check(const Tree *tree, const double *weight);
