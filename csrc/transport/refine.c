#include "transport/refine.h"

#include "cost/kd_order.h"
#include "cost/reader.h"

void bound_by_slack(const Level *level, Side side, double *estimate) {
    double bound = INFINITY;
    if (level->slack.weight[!side] > 0)
        bound = level->slack.cost + (side == ROWS ? 1 : -1) * estimate[slack_node(level, !side)];
    for (int32_t k = 0; k < level->source.sites[side].count; k++)
        estimate[first_node(level, side) + k] = bound;
}

/* Gives each column the best dual that some rows leave it; `offset` is minus their duals. */
static Status fit_columns(const Level *level, const Sites *rows, const double *offset, double slack,
                          Worker *worker, double *estimate) {
    CostSource mixed = level->source;
    mixed.sites[ROWS] = *rows;
    bound_by_slack(level, COLS, estimate);
    TRY(mixed.method->envelope(&mixed, worker, &(Envelope){COLS, offset, slack, true, estimate}));
    for (int32_t j = 0; j < mixed.sites[COLS].count; j++)
        estimate[j] = estimate[j] < INFINITY ? -estimate[j] : 0;
    return STATUS_OK;
}

Status estimate_from_minima(const Level *level, Worker *worker, double *estimate) {
    const double *zeros = estimate + first_node(level, ROWS);
    if (level->slack.weight[ROWS] > 0) return STATUS_OK; /* most columns may go without */
    return fit_columns(level, &level->source.sites[ROWS], zeros, 0, worker, estimate);
}

Status refine_prices(const Level *coarse, const Simplex *solved, const Level *level, double *estimate) {
    const Tree *tree = &solved->tree;
    double *price = tree->price, centre = 0;
    for (int32_t k = 0; k < tree->count; k++) centre += solved->weight[k] / (2 * solved->total) * price[k];
    for (int32_t k = 0; k < tree->count; k++)
        price[k] = coarse->flipped ? centre - price[k] : price[k] - centre;
    for (Side side = ROWS; side <= COLS; side++)
        if (level->slack.weight[side] > 0)
            estimate[slack_node(level, side)] = price[slack_node(coarse, side)];
    const Sites *rows = &coarse->source.sites[ROWS];
    double *offset = price + first_node(coarse, ROWS);
    for (int32_t i = 0; i < rows->count; i++) offset[i] = -offset[i];
    return fit_columns(level, rows, offset, 0x1p-30 * simplex_mean_cost(solved), solved->worker, estimate);
}

/* How far the sharing out of a coarse site's weight has got. */
typedef struct {
    int32_t member; /* counted from the first of its cell */
    double used;    /* of that member's weight */
} Cursor;

static int32_t member_of(const Sites *coarse, const Sites *fine, int32_t cell, int32_t member) {
    if (coarse->count == fine->count) return member == 0 ? cell : -1;
    const int64_t at = (int64_t)cell * CELL + member;
    if (member == CELL) return -1;
    return coarse->members ? coarse->members[at] : at < fine->count ? (int32_t)at : -1;
}

static void share_out(const Level *coarse, const Level *level, const int32_t cell[2], Cursor *cursor[2],
                      double flow, ArcList *arcs) {
    for (;;) {
        int32_t site[2];
        double room[2];
        for (Side side = ROWS; side <= COLS; side++) {
            const Sites *cells = &coarse->source.sites[side], *sites = &level->source.sites[side];
            const bool slack = cell[side] == cells->count;
            site[side] = slack ? sites->count : member_of(cells, sites, cell[side], cursor[side]->member);
            if (site[side] < 0) return;
            room[side] = slack ? INFINITY : sites->weight[site[side]] - cursor[side]->used;
        }
        if (room[ROWS] + room[COLS] < INFINITY) {
            const double cost = source_cost(&level->source, site[ROWS], site[COLS]);
            if (cost < INFINITY)
                arcs->arcs[arcs->count++] = (Arc){first_node(level, ROWS) + site[ROWS], site[COLS], cost};
        }
        const double amount = lesser(lesser(room[ROWS], room[COLS]), flow);
        for (Side side = ROWS; side <= COLS; side++)
            *cursor[side] = amount == room[side]
                                ? (Cursor){cursor[side]->member + 1, 0}
                                : (Cursor){cursor[side]->member, cursor[side]->used + amount};
        if (!((flow -= amount) > 0)) return;
    }
}

Status refine_plan(const Level *coarse, const Simplex *solved, const Level *level, ArcList *arcs) {
    const Tree *tree = &solved->tree;
    Cursor *cursors = ARENA_ARRAY(&solved->worker->arena, Cursor, tree->count);
    TRY(worker_memory(solved->worker));
    memset(cursors, 0, (size_t)tree->count * sizeof *cursors);
    for (int32_t k = 0; k < tree->count; k++) {
        if (k == tree->root || tree->parent[k] == tree->root || tree->node[k].flow == 0) continue;
        const Arc arc = arc_above(tree, k);
        const int32_t row = coarse->flipped ? arc.head : arc.tail, col = arc.head + arc.tail - row;
        share_out(coarse, level, (int32_t[]){row - first_node(coarse, ROWS), col - first_node(coarse, COLS)},
                  (Cursor *[]){cursors + row, cursors + col}, tree->node[k].flow, arcs);
        TRY(worker_spend(solved->worker, 100 + level->source.cost->dimensions));
    }
    return STATUS_OK;
}
