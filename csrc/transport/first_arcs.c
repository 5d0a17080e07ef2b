#include "transport/first_arcs.h"

#include "cost/reader.h"
#include "matching/auction.h"

static inline void add_if_allowed(const Level *level, Arc arc, ArcList *arcs) {
    arc.tail += first_node(level, ROWS);
    if (arc.head >= 0 && arc.cost < INFINITY) arcs->arcs[arcs->count++] = arc;
}

/* A heavy row needs more than its few cheapest arcs. If all of a sparse matrix fits, none has to be found
 * late. */
static Status list_entries(const Level *level, Worker *worker, ArcList *arcs) {
    const CostSource *source = &level->source;
    for (int32_t i = 0; i < source->sites[ROWS].count; i++) {
        const int64_t *span = sparse_span(source, i);
        for (int64_t at = span[0]; at < span[1]; at++) add_if_allowed(level, sparse_arc(source, i, at), arcs);
        TRY(worker_spend(worker, 5 * (span[1] - span[0])));
    }
    return STATUS_OK;
}

/* Ties make all sites pick the same few partners. The north-west corner rule gives each one of its own. */
static Status list_corner_plan(const Level *level, Worker *worker, ArcList *arcs) {
    const Sites *rows = &level->source.sites[ROWS], *cols = &level->source.sites[COLS];
    double lead = rows->weight[0] - cols->weight[0];
    for (int32_t i = 0, j = 0;;) {
        add_if_allowed(level, (Arc){i, j, source_cost(&level->source, i, j)}, arcs);
        if (lead > 0 ? ++j == cols->count : ++i == rows->count) return STATUS_OK;
        lead += lead > 0 ? -cols->weight[j] : rows->weight[i];
        TRY(worker_spend(worker, 50));
    }
}

Status list_first_arcs(const Level *level, Worker *worker, ArcList *arcs) {
    const Cost *cost = level->source.cost;
    const int64_t nodes = count_nodes(level, ROWS) + count_nodes(level, COLS);
    const bool sparse = cost->kind == COST_SPARSE;
    const int64_t room = sparse ? cost->starts[cost->count[ROWS]] : nodes;
    if (sparse ? room > 16 * nodes || can_auction(level) : cost->kind != COST_DENSE) return STATUS_OK;
    arcs->arcs = ARENA_ARRAY(&worker->arena, Arc, room);
    TRY(worker_memory(worker));
    return sparse ? list_entries(level, worker, arcs) : list_corner_plan(level, worker, arcs);
}
