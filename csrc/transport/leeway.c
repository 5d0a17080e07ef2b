#include "transport/leeway.h"

#include "cost/shortlist.h"

/* Relative to the typical node's. */
static const double LEAST_LEEWAY = 0.25, MOST_LEEWAY = 0x1p20;

/* 0 if the site's offers tie. */
static double spread_of(const Search *search, Side side, int32_t site) {
    const Arc *slots = search->offers[side] + (int64_t)site * search->breadth[side];
    double low = INFINITY, high = -INFINITY, size = 0;
    for (const Arc *arc = slots; arc < slots + search->breadth[side] && arc->tail >= 0; arc++) {
        const double reduced = arc->cost + search->price[COLS][arc->head] - search->price[ROWS][arc->tail];
        low = lesser(reduced, low), high = greater(reduced, high);
        size = fabs(arc->cost) + fabs(search->price[COLS][arc->head]);
    }
    return high - low > TIE * size ? high - low : 0;
}

Status set_leeways(const Level *level, const Search *search, const ArcList *list, Simplex *simplex) {
    const int32_t nodes = simplex->tree.count;
    double *leeway = ARENA_ARRAY(&simplex->worker->arena, double, nodes);
    double *votes = simplex->tree.price; /* free until the first repricing */
    TRY(worker_memory(simplex->worker));
    for (int32_t k = 0; k < nodes; k++) leeway[k] = votes[k] = 0;

    /* The side with more offers is measured, and the other takes the mean of its partners. */
    const Side side = search->breadth[COLS] > search->breadth[ROWS];
    const int32_t count = level->source.sites[side].count, others = level->source.sites[!side].count;
    double sample[SAMPLE_SIZE];
    for (int draw = 0; draw < SAMPLE_SIZE; draw++)
        sample[draw] = spread_of(search, side, (int32_t)scramble_below((uint64_t)draw, (uint32_t)count));
    double typical = positive_median(sample);
    if (typical == 0) typical = greater(simplex->cost_bound * 0x1p-6, 0x1p-1000);
    for (int32_t k = 0; k < count; k++) {
        leeway[first_node(level, side) + k] =
            lesser(greater(spread_of(search, side, k) / typical, LEAST_LEEWAY), MOST_LEEWAY);
        TRY(worker_spend(simplex->worker, 50));
    }
    for (const Arc *arc = list->arcs; arc < list->arcs + list->count; arc++) {
        const int32_t voter = side == ROWS ? arc->tail : arc->head, partner = arc->tail + arc->head - voter;
        leeway[partner] += leeway[voter], votes[partner]++;
        TRY(worker_spend(simplex->worker, 10));
    }
    for (int32_t k = 0; k < nodes; k++)
        leeway[k] = votes[k] > 0 ? leeway[k] / votes[k] : leeway[k] > 0 ? leeway[k] : 1;
    simplex->leeway = leeway;
    /* A site with many partners has them far apart, but its price is known all the better. */
    simplex->penalty = 0.25 * typical * sqrt((double)min_int(count, others) / (double)max_int(count, others));
    return STATUS_OK;
}
