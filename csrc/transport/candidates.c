/* Large levels: pivot on a list of candidate arcs, and search all pairs for more until none is violated. */
#include <stdlib.h>

#include "cost/rows.h"
#include "matching/auction.h"
#include "simplex/pricing.h"
#include "transport/level.h"

/* Arcs per row and per column. The more numerous side gets the wide share: its sites are the lighter ones, so
 * their few best arcs are all that they use. */
#define WIDE ((int)12)
#define NARROW ((int)4)
enum { ARCS_PER_NODE = 32 };

typedef struct {
    ArcList list;
    int64_t capacity;
    const Level *level;
    Search search;
    uint64_t draws;
} Candidates;

/* At a random place, since pricing blocks that are spread over the whole problem find better arcs. */
static inline void add_arc(Candidates *candidates, Arc arc) {
    ArcList *list = &candidates->list;
    const int64_t place = scramble_below(candidates->draws++, (uint32_t)list->count + 1);
    list->arcs[list->count++] = list->arcs[place];
    list->arcs[place] = arc;
}

static void add_slack_arcs(Candidates *candidates) {
    const Level *level = candidates->level;
    const Slack *slack = &level->slack;
    const int32_t slack_row = slack_node(level, ROWS), slack_col = slack_node(level, COLS);
    for (int32_t row = first_node(level, ROWS); row < slack_row && slack->weight[COLS] > 0; row++)
        add_arc(candidates, (Arc){row, slack_col, slack->cost});
    for (int32_t col = 0; col < slack_col && slack->weight[ROWS] > 0; col++)
        add_arc(candidates, (Arc){slack_row, col, slack->cost});
    if (slack->weight[ROWS] > 0 && slack->weight[COLS] > 0)
        add_arc(candidates, (Arc){slack_row, slack_col, slack->link_cost});
}

static int64_t count_slots(const Candidates *candidates, Side side) {
    return (int64_t)candidates->level->source.sites[side].count * candidates->search.breadth[side];
}

static bool row_offered(const Search *search, Arc arc) {
    const Arc *slots = search->offers[ROWS] + (int64_t)arc.tail * search->breadth[ROWS];
    bool offered = false;
    for (int k = 0; k < search->breadth[ROWS]; k++)
        offered |= (slots[k].head == arc.head) & (slots[k].tail >= 0);
    return offered;
}

/* Adds the offers whose reduced cost, as the pivots will compute it, is below `limit`. Returns their number.
 */
static int64_t take_offers(Candidates *candidates, const Tree *tree, double limit) {
    const Search *search = &candidates->search;
    if (candidates->list.count + count_slots(candidates, ROWS) + count_slots(candidates, COLS) >
        candidates->capacity) {
        candidates->list.count = candidates->list.next = 0;
        add_slack_arcs(candidates);
    }
    const int64_t before = candidates->list.count;
    for (Side side = ROWS; side <= COLS; side++) {
        for (int64_t slot = 0; slot < count_slots(candidates, side); slot++) {
            Arc arc = search->offers[side][slot];
            if (arc.tail < 0) {
                if (side == ROWS) slot += search->breadth[ROWS] - 1 - slot % search->breadth[ROWS];
                continue;
            }
            if (side == COLS && row_offered(search, arc)) continue;
            arc.tail += tree->root + 1;
            if (limit == INFINITY || reduced_cost(tree, arc) < limit) add_arc(candidates, arc);
        }
    }
    return candidates->list.count - before;
}

static Status run_search(Candidates *candidates, Worker *worker, double *price) {
    const CostSource *source = &candidates->level->source;
    Search *search = &candidates->search;
    memcpy(search->price[COLS], price, (size_t)source->sites[COLS].count * sizeof *price);
    search->price[ROWS] = price + first_node(candidates->level, ROWS);
    return source->method->search(source, worker, search);
}

static Status descend(Simplex *simplex, int64_t *pivots_left) {
    return descend_list(simplex, &((Candidates *)simplex->arcs)->list, pivots_left);
}

/* How much the violated arcs could still save, as a share of the plan's cost. */
static void report_gap(const Candidates *candidates, Simplex *simplex) {
    const Search *search = &candidates->search;
    const Tree *tree = &simplex->tree;
    double saving = 0;
    for (int64_t slot = 0; slot < count_slots(candidates, ROWS); slot += search->breadth[ROWS]) {
        double worst = 0;
        Arc arc = search->offers[ROWS][slot];
        for (int k = 0; k < search->breadth[ROWS] && (arc = search->offers[ROWS][slot + k]).tail >= 0; k++)
            worst = greater(-reduced_cost(tree, (Arc){arc.tail + tree->root + 1, arc.head, arc.cost}), worst);
        saving += worst * simplex->weight[tree->root + 1 + slot / search->breadth[ROWS]];
    }
    simplex->worker->progress.gap =
        saving > 0 ? lesser(saving / (simplex->total * simplex_mean_cost(simplex)), 1) : 0;
}

static Status replenish(Simplex *simplex, bool *found) {
    Candidates *candidates = simplex->arcs;
    const Sites *sites = candidates->level->source.sites;
    Search *search = &candidates->search;
    search->fit_rows = false;
    search->reach = -simplex->tolerance;
    search->slack = 0;
    if (sites[COLS].count < 2 * sites[ROWS].count) search->breadth[COLS] = 0;
    TRY(run_search(candidates, simplex->worker, simplex->tree.price));
    const int64_t taken = take_offers(candidates, &simplex->tree, search->reach);
    *found = taken > 0;
    report_gap(candidates, simplex);
    return STATUS_OK;
}

static double median_of_sample(const double *values, int32_t count) {
    Shortlist sample;
    shortlist_reset(&sample, 0, INFINITY);
    for (int draw = 0; draw < WIDEST_BREADTH; draw++) {
        const double value = values[scramble_below((uint64_t)draw, (uint32_t)count)];
        if (value > 0) shortlist_add(&sample, value, 0);
    }
    if (sample.count == 0) return 0;
    sample.wanted = (sample.count + 1) / 2;
    DISPATCH(shortlist_trim)(&sample);
    return sample.threshold;
}

/* An estimate is only as good as the spacing of the sites around it, which the spread of a site's offers
 * measures. With one penalty for all, the dense regions would have to be solved again for each doubling that
 * the sparse ones need. Sets the leeways, and returns the typical spread. */
static double measure_spreads(const Candidates *candidates, const Simplex *simplex, double *leeway,
                              double *votes) {
    const Search *search = &candidates->search;
    const Level *level = candidates->level;
    const Side side = search->breadth[COLS] > search->breadth[ROWS];
    const int32_t count = level->source.sites[side].count, first_row = first_node(level, ROWS);
    for (int32_t k = 0; k < simplex->tree.count; k++) leeway[k] = votes[k] = 0;
    double *spread = leeway + first_node(level, side);
    for (int32_t k = 0; k < count; k++) {
        const Arc *slots = search->offers[side] + (int64_t)k * search->breadth[side];
        double low = INFINITY, high = -INFINITY;
        for (const Arc *arc = slots; arc < slots + search->breadth[side] && arc->tail >= 0; arc++) {
            const double reduced =
                arc->cost + simplex->estimate[arc->head] - simplex->estimate[first_row + arc->tail];
            low = lesser(reduced, low), high = greater(reduced, high);
        }
        spread[k] = greater(high - low, 0);
    }
    double typical = median_of_sample(spread, count);
    if (typical == 0) typical = greater(simplex->cost_bound * 0x1p-6, 0x1p-1000);
    for (int32_t k = 0; k < count; k++) spread[k] = lesser(greater(spread[k] / typical, 0.25), 0x1p20);
    for (const Arc *arc = candidates->list.arcs; arc < candidates->list.arcs + candidates->list.count;
         arc++) {
        const int32_t voter = side == ROWS ? arc->tail : arc->head, partner = arc->tail + arc->head - voter;
        leeway[partner] += leeway[voter], votes[partner]++;
    }
    for (int32_t k = 0; k < simplex->tree.count; k++)
        leeway[k] = votes[k] > 0 ? leeway[k] / votes[k] : leeway[k] > 0 ? leeway[k] : 1;
    return typical;
}

static Status open_candidates(const Level *level, Simplex *simplex, Candidates *candidates) {
    Arena *arena = &simplex->worker->arena;
    const Sites *sites = level->source.sites;
    const int64_t capacity = (int64_t)simplex->tree.count * ARCS_PER_NODE;
    const int64_t padded = round_up(sites[COLS].count, ROW_PADDING);
    const bool wide = sites[COLS].count >= 2 * (int64_t)sites[ROWS].count;
    const bool tall = sites[ROWS].count >= 2 * (int64_t)sites[COLS].count;
    *candidates = (Candidates){
        .list.arcs = ARENA_ARRAY(arena, Arc, capacity),
        .capacity = capacity,
        .level = level,
        .search = {.price[COLS] = ARENA_ARRAY(arena, double, padded),
                   .reach = INFINITY,
                   .breadth = {tall   ? (int)6
                               : wide ? NARROW
                                      : WIDE,
                               wide ? (int)6 : NARROW}},
    };
    Search *search = &candidates->search;
    for (Side side = ROWS; side <= COLS; side++)
        search->offers[side] = ARENA_ARRAY(arena, Arc, count_slots(candidates, side));
    TRY(worker_memory(simplex->worker));
    for (int64_t j = sites[COLS].count; j < padded; j++) search->price[COLS][j] = INFINITY;
    return STATUS_OK;
}

Status solve_on_candidates(const Level *level, Simplex *simplex, bool seeded) {
    Worker *worker = simplex->worker;
    Tree *tree = &simplex->tree;
    worker->progress.level_size = tree->count - 1;
    worker->progress.gap = 1;
    Candidates candidates;
    double *leeway = ARENA_ARRAY(&worker->arena, double, tree->count);
    TRY(open_candidates(level, simplex, &candidates));
    candidates.search.fit_rows = !seeded;
    TRY(run_search(&candidates, worker, simplex->estimate));
    for (int32_t k = tree->root + 1; k < tree->count; k++)
        if (!(simplex->estimate[k] < INFINITY)) simplex->estimate[k] = 0;
    take_offers(&candidates, tree, INFINITY);
    const double spread = measure_spreads(&candidates, simplex, leeway, tree->price);
    simplex->leeway = leeway;
    simplex->penalty = spread * 0.25;
    const int32_t rows = level->source.sites[ROWS].count, cols = level->source.sites[COLS].count;
    if (level->matching && !seeded && 50 * (int64_t)abs(rows - cols) <= rows && 1)
        TRY(seed_by_auction(simplex, &candidates.list, rows, cols, spread));
    add_slack_arcs(&candidates);
    const Pricer pricer = {descend, replenish};
    simplex->pricer = &pricer;
    simplex->arcs = &candidates;
    return simplex_run(simplex);
}
