/* One balanced problem, ready for the simplex: the caller's own, or a coarser copy of it. */
#pragma once

#include "cost/source.h"
#include "simplex/pricing.h"

/* Weight that stays put goes to a slack column, and demand that stays unmet comes from a slack row. */
typedef struct {
    double weight[2]; /* of the slack row and the slack column; 0 if there is none */
    double cost;      /* between a site and the other side's slack */
    double link_cost; /* between the two */
    double weight_error[2];
} Slack;

typedef struct {
    CostSource source;
    Slack slack;
    bool matching; /* all sites weigh the same, and any slack is the difference in their numbers */
    bool flipped;  /* the source's columns are the simplex's rows; set by solve_level */
} Level;

/* A side's nodes are its sites and then its slack. */
static inline int32_t count_nodes(const Level *level, Side side) {
    return level->source.sites[side].count + (level->slack.weight[side] > 0);
}

static inline int32_t first_node(const Level *level, Side side) {
    return (side == COLS) != level->flipped ? 0 : count_nodes(level, !side) + 1;
}

static inline int32_t slack_node(const Level *level, Side side) {
    return first_node(level, side) + level->source.sites[side].count;
}

enum { SLACK_INDEX = -1 };

/* What an earlier solution can tell this one, in the caller's numbering and units. */
typedef struct {
    const double *duals[2];  /* NULL for a cold start */
    const int32_t *basis[2]; /* the ends of its tree's arcs, leaves first */
    int64_t arcs;
} WarmStart;

/* Leaves the optimal basis in `simplex`, and its memory in the worker's arena. */
CHECKED Status solve_level(Level *level, const WarmStart *warm, Worker *worker, Simplex *simplex);

/* What a large level starts from. The first two need estimates for the columns and the slack, and ceilings
 * for the rows; the last, a warm start's seeds. */
typedef enum { OPEN_BY_ESTIMATE, OPEN_BY_AUCTION, OPEN_BY_SEEDS } Opening;

/* The two ways to solve an open simplex. The second adds `first` to its candidates, and prices as it says. */
CHECKED Status solve_on_matrix(const Level *level, Simplex *simplex);
CHECKED Status solve_on_candidates(const Level *level, Simplex *simplex, Opening opening,
                                   const ArcList *first);

CHECKED Status seed_from_warm_start(const Level *level, const WarmStart *warm, Simplex *simplex);
