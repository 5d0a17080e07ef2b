/* Finds, among points y with offsets w(y), those that minimise cost(x, y) + w(y), without visiting most of
 * them.
 *
 * The leaves are the panels, and each node has eight children, so that one vector step bounds several. Prices
 * slope steeply wherever mass travels far, so a box's least offset says little. Each box also keeps a plane
 * that lies under its offsets. The cost is convex and lies above its tangent plane, so the sum of the two
 * planes is a lower bound whose error is only of second order in the size of the box. */
#pragma once

#include "cost/panels.h"
#include "cost/reader.h"
#include "cost/shortlist.h"

enum { KD_MOST_DIMENSIONS = 6, FAN = 8, KD_MOST_LEVELS = 10 };

/* Eight siblings are stored together, as FAN doubles for each field. The last three repeat for each axis. */
enum { BOX_FLOOR, BOX_HEIGHT, BOX_CENTRE, BOX_HALF_WIDTH, BOX_SLOPE };

struct KdTree {
    int levels;
    double *families[KD_MOST_LEVELS]; /* level 0 bounds the panels; the top level is one family */
    double *offset;                   /* by site, padded with infinity */
};

static inline int family_doubles(int dimensions) { return (2 + 3 * dimensions) * FAN; }
static inline int box_field(int field, int axis) { return (field + 3 * axis) * FAN; }

CHECKED Status kd_tree_build(Sites *sites, int dimensions, Worker *worker);

/* Sets the offsets to sign * offset, and fits the bounds to them. */
CHECKED Status kd_tree_fit(const Sites *sites, int dimensions, Worker *worker, const double *offset,
                           double sign);

/* Whose query it is, where small angles make the panels' costs only bounds. */
typedef struct {
    const CostSource *source;
    Side side;
    int32_t place;
    double error; /* how much less a true cost may be */
} Asker;

static inline double cost_to_asker(const Asker *asker, int32_t other) {
    return asker->side == ROWS ? source_cost(asker->source, asker->place, other)
                               : source_cost(asker->source, other, asker->place);
}

/* Offers the list the sites' cost + offset - base, for a point that is already scaled. `asker` is NULL unless
 * the source measures angles. Returns the work done. */
DECLARE_KERNEL(int64_t, kd_tree_query, const Cost *cost, const Sites *sites, const double *point, double base,
               double slack, const Asker *asker, Shortlist *list);
