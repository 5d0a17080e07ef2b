#include "matching/auction.h"

#include "cost/reader.h"

/* What the kernels report for a row with no column left. */
static const double UNREACHABLE = 0x1p999;

/* Relative to the typical lead. Below the last, the simplex finishes sooner than another phase would. */
static const double FIRST_EPSILON = 0.25, LAST_EPSILON = 0.03, EPSILON_STEP = 5;
/* Several times what an auction needs when there is no price war. */
enum { BIDS_PER_ROW = 100, READINGS_PER_ROW = 16 };

typedef struct {
    Reader reader;
    Bidder *bidders;
    double *price, *sum;
    int32_t *owner, *queue;
    int32_t rows, waiting, spare_rows;
    double epsilon;
    int64_t budget, readings_left; /* of bids, and of rows read again */
} Auction;

static Status read_row(Auction *auction, int32_t i) {
    const CostSource *source = auction->reader.source;
    const int64_t *span = source->cost->kind == COST_SPARSE ? sparse_span(source, i) : NULL;
    Bidder *bidder = &auction->bidders[i];
    Shortlist list;
    Row row = {0};
    shortlist_reset(&list, MEMORY, INFINITY);
    if (span) {
        for (int64_t at = span[0]; at < span[1]; at++) {
            const Arc arc = sparse_arc(source, i, at);
            if (arc.head >= 0)
                shortlist_add(&list, arc.cost + auction->price[arc.head], (int32_t)(at - span[0]));
            shortlist_settle(&list);
        }
        shortlist_finish(&list);
        TRY(worker_spend(auction->reader.worker, 5 * (span[1] - span[0])));
    } else {
        TRY(reader_row(&auction->reader, i, &row));
        DISPATCH(scan_row)(row, bidder->bound == -INFINITY ? auction->reader.next_row : 0, auction->price, 0,
                           false, (uint32_t)(auction->budget + i), auction->sum, &list);
    }
    bidder->bound = list.threshold;
    for (int k = 0; k < MEMORY; k++) {
        const Arc arc = k >= list.count ? (Arc){i, 0, INFINITY}
                        : span ? sparse_arc(source, i, span[0] + list.index[k])
                               : (Arc){i, list.index[k], load_value(row.values, row.single, list.index[k])};
        bidder->col[k] = arc.head, bidder->cost[k] = arc.cost;
    }
    return STATUS_OK;
}

/* Every waiting row bids once. */
static Status run_round(Auction *auction) {
    const int32_t bidders = auction->waiting;
    auction->waiting = 0;
    for (int32_t k = 0; k < bidders; k++) {
        const int32_t i = auction->queue[k];
        Bidder *bidder = &auction->bidders[i];
        Appraisal view = DISPATCH(appraise)(bidder, auction->price);
        if (view.best > bidder->bound + auction->epsilon) {
            TRY(read_row(auction, i));
            auction->readings_left--;
            view = DISPATCH(appraise)(bidder, auction->price);
        }
        if (!(view.best < UNREACHABLE)) continue;
        const int32_t col = bidder->col[view.place], outbid = auction->owner[col];
        /* With no cap, a row whose other columns are forbidden or huge would wipe out the price's digits. */
        const double margin =
            lesser(lesser(view.second, bidder->bound) - view.best, 0x1p10 * auction->epsilon);
        auction->price[col] += greater(margin, 0) + auction->epsilon;
        auction->owner[col] = i;
        bidder->choice = col;
        bidder->paid = bidder->cost[view.place];
        if (outbid != FREE) auction->bidders[auction->queue[auction->waiting++] = outbid].choice = FREE;
    }
    auction->budget = auction->readings_left > 0 ? auction->budget - bidders : 0;
    return worker_spend(auction->reader.worker, 30 * (int64_t)bidders);
}

/* If the first phase takes long, epsilon is too small for the errors in the starting prices. */
static Status run_phase(Auction *auction, bool first) {
    int64_t grow_at = auction->budget - 2 * (int64_t)auction->rows;
    while (auction->waiting > auction->spare_rows && auction->budget > 0) {
        TRY(run_round(auction));
        if (first && auction->budget < grow_at) {
            auction->epsilon *= 2;
            grow_at = auction->budget - auction->rows;
        }
    }
    return STATUS_OK;
}

/* Hardly any row would be within a smaller epsilon of its best, so all start again; the prices stay. */
static void free_all(Auction *auction) {
    for (int32_t i = 0; i < auction->rows; i++) {
        Bidder *bidder = &auction->bidders[i];
        if (bidder->choice != FREE) auction->owner[bidder->choice] = FREE;
        bidder->choice = FREE;
        auction->queue[i] = i;
    }
    auction->waiting = auction->rows;
}

/* The typical lead of a row's best column over its fourth, or its last, which is the scale that epsilon has
 * to resolve. */
static double typical_lead(const Auction *auction) {
    double leads[SAMPLE_SIZE];
    for (int draw = 0; draw < SAMPLE_SIZE; draw++) {
        const Bidder *bidder = &auction->bidders[scramble_below((uint64_t)draw, (uint32_t)auction->rows)];
        Shortlist list;
        shortlist_reset(&list, 4, INFINITY);
        for (int k = 0; k < MEMORY; k++)
            shortlist_add(&list, bidder->cost[k] + auction->price[bidder->col[k]], 0);
        shortlist_finish(&list);
        const double least = shortlist_least(&list);
        leads[draw] = 0;
        for (int k = 0; k < list.count; k++) leads[draw] = greater(list.value[k] - least, leads[draw]);
    }
    return positive_median(leads);
}

static Status open_auction(const Level *level, const Simplex *simplex, Auction *auction) {
    Arena *arena = &simplex->worker->arena;
    const int32_t rows = level->source.sites[ROWS].count, cols = level->source.sites[COLS].count;
    *auction = (Auction){
        .bidders = ARENA_ARRAY(arena, Bidder, rows),
        .price = ARENA_ARRAY(arena, double, round_up(cols, ROW_PADDING)),
        .sum = ARENA_ARRAY(arena, double, round_up(cols, ROW_PADDING)),
        .owner = ARENA_ARRAY(arena, int32_t, cols),
        .queue = ARENA_ARRAY(arena, int32_t, rows),
        .rows = rows,
        .waiting = rows,
        .spare_rows = (int32_t)max_int(rows - cols, 0),
        .budget = (int64_t)BIDS_PER_ROW * rows,
        .readings_left = (int64_t)READINGS_PER_ROW * rows,
    };
    TRY(reader_open(&auction->reader, &level->source, simplex->worker, 1, level->source.screened != NULL));
    for (int32_t j = cols; j % ROW_PADDING; j++) auction->price[j] = INFINITY;
    for (int32_t j = 0; j < cols; j++) auction->price[j] = simplex->estimate[j], auction->owner[j] = FREE;
    for (int32_t i = 0; i < rows; i++) {
        auction->queue[i] = i;
        auction->bidders[i].choice = FREE;
        auction->bidders[i].bound = -INFINITY;
        TRY(read_row(auction, i));
    }
    return STATUS_OK;
}

static void hand_over(const Auction *auction, const Level *level, Simplex *simplex, const Search *search,
                      double lead) {
    const int32_t first_row = first_node(level, ROWS), cols = level->source.sites[COLS].count;
    const bool exact = !auction->reader.bounds;
    double *estimate = simplex->estimate, lowest = INFINITY, highest = -INFINITY;
    for (int32_t j = 0; j < cols; j++)
        lowest = lesser(search->price[COLS][j] = estimate[j] = auction->price[j], lowest);
    for (int32_t i = 0; i < auction->rows; i++) {
        const Bidder *bidder = &auction->bidders[i];
        double own = DISPATCH(appraise)(bidder, auction->price).best;
        if (bidder->choice != FREE) {
            const double cost = exact ? bidder->paid : source_cost(&level->source, i, bidder->choice);
            simplex_seed(simplex, (Arc){first_row + i, bidder->choice, cost});
            own = cost + auction->price[bidder->choice];
        }
        estimate[first_row + i] = own < UNREACHABLE ? own : 0;
        highest = greater(estimate[first_row + i], highest);
        uint32_t close = 0;
        double floor = bidder->bound;
        for (int k = 0; k < MEMORY; k++) {
            const double value = bidder->cost[k] + auction->price[bidder->col[k]];
            const bool offered = value < own + lead;
            close |= (uint32_t)offered << k;
            floor = lesser(offered ? INFINITY : value, floor);
        }
        search->floor[i] = floor;
        Arc *slots = offer_slots(search, ROWS, i, __builtin_popcount(close));
        for (; close; close &= close - 1) {
            const int k = __builtin_ctz(close);
            *slots++ = (Arc){i, bidder->col[k],
                             exact ? bidder->cost[k] : source_cost(&level->source, i, bidder->col[k])};
        }
    }
    if (level->slack.weight[ROWS] > 0) estimate[slack_node(level, ROWS)] = lowest;
    if (level->slack.weight[COLS] > 0) estimate[slack_node(level, COLS)] = highest;
    simplex->penalty = auction->epsilon;
}

Status seed_by_auction(const Level *level, Simplex *simplex, const Search *search, bool *seeded) {
    const ArenaMark mark = arena_mark(&simplex->worker->arena);
    Auction auction;
    TRY(open_auction(level, simplex, &auction));
    double lead = typical_lead(&auction);
    auction.epsilon = FIRST_EPSILON * lead;
    if (lead > 0) TRY(run_phase(&auction, true));
    while (lead > 0 && auction.budget > 0 && auction.epsilon > lead * LAST_EPSILON) {
        auction.epsilon /= EPSILON_STEP;
        free_all(&auction);
        TRY(run_phase(&auction, false));
        lead = typical_lead(&auction);
    }
    *seeded = lead > 0 && auction.budget > 0 && auction.epsilon < simplex->cost_bound;
    if (*seeded) hand_over(&auction, level, simplex, search, lead);
    arena_release(&simplex->worker->arena, mark);
    return STATUS_OK;
}
