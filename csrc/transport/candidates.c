/* Large levels: pivot on a list of candidate arcs, and search all pairs for more until none is violated. */
#include "matching/auction.h"
#include "transport/leeway.h"

/* Offers per site. Where one side is much the more numerous, its sites are light and use only their very
 * best. */
enum { ROW_BREADTH = 16, COLUMN_BREADTH = 4, LIGHT_BREADTH = 6, SEEDED_BREADTH = 10 };
/* A list that outgrows this starts again from the latest offers; the basis keeps the progress. */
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

static void forget_floors(Candidates *candidates) {
    for (int32_t i = 0; i < candidates->level->source.sites[ROWS].count; i++)
        candidates->search.floor[i] = -INFINITY;
}

/* Adds the offers that are within reach as the pivots will see them. */
static Status take_offers(Candidates *candidates, const Simplex *simplex, bool *found) {
    const Search *search = &candidates->search;
    if (candidates->list.count + count_slots(candidates, ROWS) + count_slots(candidates, COLS) >
        candidates->capacity) {
        candidates->list.count = candidates->list.next = 0;
        forget_floors(candidates);
        add_slack_arcs(candidates);
    }
    const int64_t before = candidates->list.count;
    for (Side side = ROWS; side <= COLS; side++) {
        for (int64_t first = 0; first < count_slots(candidates, side); first += search->breadth[side]) {
            for (int k = 0; k < search->breadth[side]; k++) {
                Arc arc = search->offers[side][first + k];
                if (arc.tail < 0 && side == ROWS) break;
                if (arc.tail < 0 || (side == COLS && row_offered(search, arc))) continue;
                arc.tail += simplex->tree.root + 1;
                if (search->reach == INFINITY || reduced_cost(&simplex->tree, arc) < search->reach)
                    add_arc(candidates, arc);
            }
            TRY(worker_spend(simplex->worker, 200));
        }
    }
    *found = candidates->list.count > before;
    return STATUS_OK;
}

/* The floors were for the columns' prices as of the last search. */
static void lower_floors(const Search *search, const Sites sites[2], const double *price) {
    double fall = 0, size = 0;
    for (int32_t j = 0; j < sites[COLS].count; j++)
        fall = greater(search->price[COLS][j] - price[j], fall), size = greater(fabs(price[j]), size);
    const double rounding = 0x1p-50;
    for (int32_t i = 0; i < sites[ROWS].count; i++)
        search->floor[i] =
            search->floor[i] * (1 - copysign(rounding, search->floor[i])) - (fall + rounding * (fall + size));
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
        const Arc *offers = search->offers[ROWS] + slot;
        for (const Arc *arc = offers; arc < offers + search->breadth[ROWS] && arc->tail >= 0; arc++)
            worst =
                greater(-reduced_cost(tree, (Arc){arc->tail + tree->root + 1, arc->head, arc->cost}), worst);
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
    if (sites[COLS].count < 2 * (int64_t)sites[ROWS].count) search->breadth[COLS] = 0;
    lower_floors(search, sites, simplex->tree.price);
    TRY(run_search(candidates, simplex->worker, simplex->tree.price));
    report_gap(candidates, simplex);
    return take_offers(candidates, simplex, found);
}

static Status open_candidates(const Level *level, Simplex *simplex, Candidates *candidates) {
    Arena *arena = &simplex->worker->arena;
    const int64_t rows = level->source.sites[ROWS].count, cols = level->source.sites[COLS].count;
    const int64_t capacity = (int64_t)simplex->tree.count * ARCS_PER_NODE,
                  padded = round_up(cols, ROW_PADDING);
    const int row_breadth = rows >= 2 * cols   ? LIGHT_BREADTH
                            : cols >= 2 * rows ? COLUMN_BREADTH
                                               : ROW_BREADTH;
    const int col_breadth = cols >= 2 * rows ? LIGHT_BREADTH : COLUMN_BREADTH;
    *candidates = (Candidates){
        .list.arcs = ARENA_ARRAY(arena, Arc, capacity),
        .capacity = capacity,
        .level = level,
        .search =
            {
                .price[COLS] = ARENA_ARRAY(arena, double, padded),
                .reach = INFINITY,
                .breadth = {row_breadth, col_breadth},
                .floor = ARENA_ARRAY(arena, double, rows),
                .offers = {ARENA_ARRAY(arena, Arc, rows * WIDEST_BREADTH),
                           ARENA_ARRAY(arena, Arc, cols * col_breadth)},
            },
    };
    TRY(worker_memory(simplex->worker));
    for (int64_t j = cols; j < padded; j++) candidates->search.price[COLS][j] = INFINITY;
    forget_floors(candidates);
    return STATUS_OK;
}

static Status start_by_search(Candidates *candidates, Simplex *simplex, bool seeded) {
    candidates->search.fit_rows = !seeded;
    int *breadth = candidates->search.breadth;
    /* The basis serves the columns, and its prices are close enough for fewer offers. */
    if (seeded && breadth[COLS] == COLUMN_BREADTH)
        breadth[ROWS] = (int)min_int(breadth[ROWS], SEEDED_BREADTH), breadth[COLS] = 0;
    TRY(run_search(candidates, simplex->worker, simplex->estimate));
    for (int32_t k = simplex->tree.root + 1; k < simplex->tree.count; k++)
        if (!(simplex->estimate[k] < INFINITY)) simplex->estimate[k] = 0;
    TRY(take_offers(candidates, simplex, &(bool){false}));
    return set_leeways(candidates->level, &candidates->search, &candidates->list, simplex);
}

static Status start_by_auction(Candidates *candidates, Simplex *simplex) {
    Search remembered = candidates->search;
    remembered.breadth[ROWS] = MEMORY, remembered.breadth[COLS] = 0;
    bool seeded;
    TRY(seed_by_auction(candidates->level, simplex, &remembered, &seeded));
    if (!seeded) return start_by_search(candidates, simplex, false);
    candidates->search = remembered;
    return take_offers(candidates, simplex, &seeded);
}

Status solve_on_candidates(const Level *level, Simplex *simplex, Opening opening, const ArcList *first) {
    simplex->worker->progress.level_size = simplex->tree.count - 1;
    simplex->worker->progress.gap = 1;
    Candidates candidates;
    TRY(open_candidates(level, simplex, &candidates));
    candidates.list.choosy = first->choosy;
    TRY(opening == OPEN_BY_AUCTION ? start_by_auction(&candidates, simplex)
                                   : start_by_search(&candidates, simplex, opening == OPEN_BY_SEEDS));
    for (int64_t k = 0; k < first->count; k++) {
        add_arc(&candidates, first->arcs[k]);
        TRY(worker_spend(simplex->worker, 50));
    }
    add_slack_arcs(&candidates);
    const Pricer pricer = {descend, replenish};
    simplex->pricer = &pricer;
    simplex->arcs = &candidates;
    return simplex_run(simplex);
}
