/* Dijkstra's search over the columns, a row at a time.
 *
 * Each function returns the nearest open column, a free one if there is a choice, or FREE if there is none.
 * A search starts from row i, and then relaxes the arcs of further rows i, which start at `base`. */
#pragma once

#include "cost/rows.h"

enum { FREE = -1 };

/* Whole rows are handled in runs of this many columns. */
enum { RUN = 64 };

/* The taken columns that a search of sparse rows has reached, nearest first. */
typedef struct {
    int32_t *cols, *place; /* the inverse of each other */
    int32_t count;
    double reached;             /* the distance of the last one settled */
    int32_t *level, first, end; /* a queue of those that are no further, and so need no sorting */
    int32_t nearest_free;
} Heap;

/* Arrays are as long as the rows. */
typedef struct {
    double *price;    /* infinite once the search has settled the column */
    double *distance; /* likewise */
    double *via;      /* the row that the column was reached from */
    uint64_t *taken;  /* a word for each run, with a bit for each column */
    double *least;    /* whole rows: a vector for each run */
    Heap *heap;       /* sparse rows */
} Frontier;

/* For whole rows, of at least WIDEST_LANES entries. A NaN or -inf in the first leaves no column. */
DECLARE_KERNEL(int32_t, start_search, Row row, int32_t i, const Frontier *frontier);
DECLARE_KERNEL(int32_t, relax_row, Row row, int32_t i, double base, const Frontier *frontier);

/* For sparse rows. Before the first search all distances must be infinite. */
int32_t start_sparse_search(const Cost *cost, int32_t i, const Frontier *frontier);
int32_t relax_sparse_row(const Cost *cost, int32_t i, double base, const Frontier *frontier);
