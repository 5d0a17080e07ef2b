/* Prices of a large tree, shifted a piece at a time.
 *
 * Late in a large solve, each pivot moves a good share of all prices by one amount. So the tree is cut into
 * connected pieces, each with an offset that adds to its nodes' prices. The pieces form a tree of their own,
 * and a pivot splits at most one of them: the one that holds the leaving arc. */
#pragma once

#include "runtime/worker.h"

typedef struct Tree Tree;

typedef struct {
    int32_t parent, first_child, next, previous; /* the last two among its siblings; 0 for none */
} Piece;

typedef struct {
    int32_t *of_node;
    Piece *piece; /* numbered from 1 */
    double *offset;
    int32_t *queue;
    int32_t count, capacity;
    int32_t size;   /* that a piece starts with, roughly */
    int64_t excess; /* of recent shifts over short ones */
} Pieces;

CHECKED Status pieces_open(Pieces *pieces, const Tree *tree, Worker *worker);

/* After each pivot. Cuts the tree once long shifts have cost as much as that would, cuts it afresh when the
 * pieces run out, and joins it when shifts are short again. */
void pieces_review(Pieces *pieces, Tree *tree);

/* Adds the offsets, if there are any, to the tree's prices. */
void pieces_join(Tree *tree);

/* Before the tree is rehung: `stem` runs in steps of `step` from the new top of the subtree to the node under
 * the leaving arc. Adds `shift` to the subtree's prices, and returns the work done. */
int32_t pieces_pivot(Tree *tree, const int32_t *stem, int32_t step, int32_t length, int32_t anchor,
                     double shift);
