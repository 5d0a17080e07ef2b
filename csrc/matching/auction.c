#include "matching/auction.h"

enum { FREE = -1 };

typedef struct {
    int64_t *start; /* each row's arcs */
    int32_t *head;
    double *cost;
    double *price;
    int32_t *owner;
    int64_t *choice; /* by row, as an arc */
    int32_t *queue;
    const double *row_estimate, *leeway;
    int32_t rows;
    int64_t budget;
} Auction;

static Status open_auction(Simplex *simplex, const ArcList *list, int32_t rows, int32_t cols,
                           Auction *auction) {
    Arena *arena = &simplex->worker->arena;
    const int32_t first_row = simplex->tree.root + 1;
    *auction = (Auction){
        .start = ARENA_ARRAY(arena, int64_t, rows + 2),
        .head = ARENA_ARRAY(arena, int32_t, list->count),
        .cost = ARENA_ARRAY(arena, double, list->count),
        .price = simplex->estimate,
        .owner = ARENA_ARRAY(arena, int32_t, cols),
        .choice = ARENA_ARRAY(arena, int64_t, rows),
        .queue = ARENA_ARRAY(arena, int32_t, rows),
        .row_estimate = simplex->estimate + first_row,
        .leeway = simplex->leeway + first_row,
        .rows = rows,
        .budget = (int64_t)200 * rows,
    };
    TRY(worker_memory(simplex->worker));
    int64_t *start = auction->start;
    memset(start, 0, ((size_t)rows + 2) * sizeof *start);
    for (const Arc *arc = list->arcs; arc < list->arcs + list->count; arc++)
        start[arc->tail - first_row + 2]++;
    for (int32_t i = 0; i < rows; i++) start[i + 2] += start[i + 1], auction->choice[i] = FREE;
    for (const Arc *arc = list->arcs; arc < list->arcs + list->count; arc++) {
        const int64_t at = start[arc->tail - first_row + 1]++;
        auction->head[at] = arc->head, auction->cost[at] = arc->cost;
    }
    for (int32_t j = 0; j < cols; j++) auction->owner[j] = FREE;
    return STATUS_OK;
}

typedef struct {
    int64_t arc;
    double best, second;
} Bid;

static inline Bid appraise(const Auction *auction, int32_t row) {
    Bid bid = {FREE, INFINITY, INFINITY};
    for (int64_t at = auction->start[row]; at < auction->start[row + 1]; at++) {
        const double value = auction->cost[at] + auction->price[auction->head[at]];
        bid.arc = value < bid.best ? at : bid.arc;
        bid.second = lesser(greater(value, bid.best), bid.second);
        bid.best = lesser(value, bid.best);
    }
    return bid;
}

static Status run_phase(Auction *auction, Worker *worker, double epsilon, double patience) {
    int32_t waiting = 0;
    for (int32_t i = 0; i < auction->rows; i++) {
        const int64_t arc = auction->choice[i];
        if (arc != FREE) {
            const double own = auction->cost[arc] + auction->price[auction->head[arc]];
            if (own <= appraise(auction, i).best + epsilon * auction->leeway[i]) continue;
            auction->owner[auction->head[arc]] = auction->choice[i] = FREE;
        }
        auction->queue[waiting++] = i;
    }
    while (waiting > 0 * auction->rows && auction->budget > 0) {
        const int32_t bidders = waiting;
        waiting = 0;
        for (int32_t k = 0; k < bidders; k++) {
            const int32_t i = auction->queue[k];
            const Bid bid = appraise(auction, i);
            const double ceiling = auction->row_estimate[i] + patience * auction->leeway[i];
            if (!(bid.best < ceiling)) continue;
            const int32_t col = auction->head[bid.arc], outbid = auction->owner[col];
            auction->price[col] +=
                lesser(lesser(bid.second, ceiling) - bid.best, 1e9 * epsilon * auction->leeway[i]) +
                epsilon * auction->leeway[i];
            auction->owner[col] = i;
            auction->choice[i] = bid.arc;
            if (outbid != FREE) auction->choice[auction->queue[waiting++] = outbid] = FREE;
        }
        auction->budget -= bidders;
        TRY(worker_spend(worker, 30 * (int64_t)bidders));
    }
    return STATUS_OK;
}

Status seed_by_auction(Simplex *simplex, const ArcList *list, int32_t rows, int32_t cols, double spread) {
    const ArenaMark mark = arena_mark(&simplex->worker->arena);
    Auction auction;
    TRY(open_auction(simplex, list, rows, cols, &auction));
    double epsilon = spread * 0.25;
    for (int phase = 0; phase < 4; phase++, epsilon /= 5)
        TRY(run_phase(&auction, simplex->worker, epsilon, spread * 16));
    for (int32_t i = 0, row = simplex->tree.root + 1; i < rows; i++, row++) {
        const int64_t arc = auction.choice[i];
        if (arc != FREE) simplex_seed(simplex, (Arc){row, auction.head[arc], auction.cost[arc]});
        const double price =
            arc != FREE ? auction.cost[arc] + auction.price[auction.head[arc]] : appraise(&auction, i).best;
        if (price < INFINITY) simplex->estimate[row] = price;
    }
    simplex->penalty = epsilon * 5;
    arena_release(&simplex->worker->arena, mark);
    return STATUS_OK;
}
