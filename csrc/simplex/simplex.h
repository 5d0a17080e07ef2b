/* The primal network simplex for the balanced transport problem, with a staged start.
 *
 * Each node starts on an artificial arc to or from the root, costed so that its price lies a small penalty
 * from an estimate. The penalty grows until those arcs carry nothing but rounding error. Unlike one big M,
 * this keeps the basis a forest of small trees, where pivots are cheap, and keeps prices no larger than the
 * problem needs, so that huge unused costs never enter them. An artificial arc that has left never returns.
 *
 * The simplex does not know where arcs come from: that is its Pricer's business. */
#pragma once

#include "simplex/tree.h"

typedef struct Simplex Simplex;

typedef struct {
    /* Pivots on the arcs at hand while one has a reduced cost below -tolerance, counting down `*pivots_left`,
     * and returns early at 0. */
    Status (*descend)(Simplex *simplex, int64_t *pivots_left);
    /* Looks through all pairs and takes in violated arcs; NULL if all arcs are at hand anyway. */
    Status (*replenish)(Simplex *simplex, bool *found);
} Pricer;

struct Simplex {
    Tree tree;
    Worker *worker;
    const Pricer *pricer;
    void *arcs;                 /* the pricer's own */
    const double *weight;       /* by node; positive, but 0 at the root */
    const double *weight_error; /* what a slack's weight lost in rounding; NULL with tree.flow_error */
    double *estimate;           /* of each node's price */
    const double *leeway;       /* what multiplies the penalty at each node; NULL for 1 */
    double total;               /* of either side's weights */
    double cost_bound;          /* no finite cost is larger in size */
    double penalty;
    bool rough;   /* only an estimate of the prices is wanted */
    bool hurried; /* the pricer may stop once it finds few violated arcs */
    double tolerance;
    int64_t pivots;
};

static inline bool can_seed(const Tree *tree, Arc arc) {
    return tree->parent[arc.tail] == tree->root && tree->parent[arc.head] == tree->root;
}

/* Before simplex_run: sends all that it can along an arc between two nodes that still hang from the root. */
static inline void simplex_seed(Simplex *simplex, Arc arc) {
    Node *node = simplex->tree.node;
    /* On a tie the column goes under the row, since only a row may hang from an empty arc. */
    const bool column_filled = node[arc.head].flow <= node[arc.tail].flow;
    const int32_t child = column_filled ? arc.head : arc.tail, parent = arc.head + arc.tail - child;
    simplex->tree.parent[child] = parent;
    node[child].cost = arc.cost;
    node[parent].flow = changed_flow(&simplex->tree, parent, -node[child].flow);
}

/* Replaces the estimates by the prices that the seeded arcs imply. */
void simplex_estimate_from_seeds(Simplex *simplex);

/* Solves from the open tree and whatever was seeded. On success tree.exact_price holds optimal prices. */
CHECKED Status simplex_run(Simplex *simplex);

/* The plan's cost in size, per unit of weight. */
double simplex_mean_cost(const Simplex *simplex);
