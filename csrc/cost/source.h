/* A cost source: how a solver gets arcs from a cost without forming its matrix.
 *
 * A source is a cost and the rows and columns, together called sites, that take part. It offers arcs a row or
 * a block at a time, in the solvers' units, and numbers sites by their place in its own lists. */
#pragma once

#include "cost/cost.h"
#include "simplex/tree.h"

typedef struct KdTree KdTree;
typedef struct Screen Screen;

typedef struct {
    int32_t count;
    int32_t *index; /* the cost's row or column at each place; NULL if that is the place itself */
    double *weight; /* NULL if the source is only for exact envelopes */

    /* Of a coarse level: CELL finer sites, or -1, for each; NULL if they come in turn. */
    const int32_t *members;

    /* A method's own. */
    const double *centroids; /* of a coarse level, in place of the cost's points */
    double *panels;
    KdTree *kd_tree;
    int32_t *place; /* the inverse of index, or -1 */
    Screen *screen;
} Sites;

static inline int32_t site_index(const Sites *sites, int32_t place) {
    return sites->index ? sites->index[place] : place;
}

/* The place of a site for a sample; the two sides draw differently. */
static inline int32_t draw_site(const Sites *sites, Side side, uint64_t draw) {
    return (int32_t)scramble_below(2 * draw + side, (uint32_t)sites->count);
}

typedef struct Method Method;

typedef struct {
    const Cost *cost;
    Sites sites[2];
    /* Set by source_open. */
    const Method *method;
    bool screens;         /* rows are first read as lower bounds */
    const Cost *screened; /* lower bounds on all costs, if they are worth keeping and few enough */
} CostSource;

/* Whether small angles need the care that cosine.h describes. Centroids give only estimates anyway. */
static inline bool measures_angles(const CostSource *source) {
    return source->cost->metric == METRIC_COSINE && !source->sites[ROWS].centroids &&
           !source->sites[COLS].centroids;
}

/* A request for each site's arcs of least reduced cost, cost - price[ROWS][tail] + price[COLS][head]. */
typedef struct {
    double *price[2];
    bool fit_rows;  /* first lower each row's price until none of its arcs is violated */
    double reach;   /* only arcs with a reduced cost below this are wanted */
    int breadth[2]; /* arcs per row, at least 1, and per column; at most WIDEST_BREADTH */
    double *floor;  /* no arc that is new to a row has cost + price[COLS] below this; a method may raise it */
    Arc *offers[2]; /* breadth slots per site; an unused slot has tail -1 */
} Search;

enum { WIDEST_BREADTH = 16 };

/* A request to lower least[k] to the least of cost + offset over the arcs of each site k of one side. */
typedef struct {
    Side side;
    const double *offset; /* by site of the other side */
    double slack;         /* an error that is acceptable */
    bool rough;           /* and so is one of single precision */
    double *least;
} Envelope;

/* If a row has arcs within reach, a search offers it at least one. A column's offers are a good sample. */
struct Method {
    Status (*open)(const CostSource *source, Side side, Sites *sites, Worker *worker);
    Status (*search)(const CostSource *source, Worker *worker, const Search *search);
    Status (*envelope)(const CostSource *source, Worker *worker, const Envelope *envelope);
    /* About one site for every four, with their weight; opened. NULL if the cost has no such structure. */
    Status (*coarsen)(const CostSource *source, Worker *worker, Side side, Sites *coarse);
};

/* Picks the method and builds its tables. May reorder the sites, their weights included. */
CHECKED Status source_open(CostSource *source, Worker *worker);

/* The same source with `down` as its rows, on `cost`. Only dense and point costs can be turned. Not open. */
void source_turn(const CostSource *source, Side down, Cost *cost, CostSource *turned);

/* The same for a sparse cost with all its sites, which takes a copy of the entries if `down` is COLS. */
CHECKED Status source_turn_sparse(const CostSource *source, Side down, Worker *worker, Cost *cost,
                                  CostSource *turned);

/* Writes out the matrix of a small source, which need not be open, with `down` as its rows. Rows may be
 * overrun to a multiple of WIDEST_LANES. */
CHECKED Status source_fill(const CostSource *source, Side down, Worker *worker, double *matrix,
                           int64_t stride);

/* The same as a dense source on `cost`, with forbidden columns as padding. */
CHECKED Status source_as_matrix(const CostSource *source, Side down, Worker *worker, Cost *cost,
                                CostSource *dense);

extern const Method scan_method, sparse_method, kd_method;
