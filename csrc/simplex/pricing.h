/* The two ways to pick entering arcs, each a Pricer's descend. */
#pragma once

#include "runtime/isa.h"
#include "simplex/simplex.h"

/* All arcs, as a matrix of the rows and columns in node order, padded with infinity. */
typedef struct {
    double *costs;
    int64_t stride;
    int32_t next_row;
} ArcMatrix;

DECLARE_KERNEL(Status, descend_matrix, Simplex *simplex, int64_t *pivots_left);

/* A greedy start: rows take the open columns that are cheapest at the tree's prices, which it uses up. */
DECLARE_KERNEL(void, seed_from_matrix, Simplex *simplex);

/* Some arcs, in no particular order. */
typedef struct {
    Arc *arcs;
    int64_t count, next;
    /* The dearer the pivots get, the longer the blocks and the fewer of their arcs are taken. That halves the
     * time on rough costs. On smooth ones, where the last flow has far to go, it saves no pivots. */
    bool choosy;
} ArcList;

CHECKED Status descend_list(Simplex *simplex, ArcList *list, int64_t *pivots_left);
