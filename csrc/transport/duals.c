#include "transport/duals.h"

#include "cost/metric.h"

/* The c-transform from the sites of one side to those of the other, in the solvers' units. Both arrays are in
 * the caller's numbering. */
static Status conjugate_sites(CostSource source, Worker *worker, Side side, const double *duals, double slack,
                              double *conjugate) {
    const Sites *own = &source.sites[side], *other = &source.sites[!side];
    if (own->count == 0) return STATUS_OK;
    const ArenaMark mark = arena_mark(&worker->arena);
    double *offset = ARENA_ARRAY(&worker->arena, double, other->count);
    double *least = ARENA_ARRAY(&worker->arena, double, own->count);
    TRY(worker_memory(worker));
    for (int32_t k = 0; k < own->count; k++) least[k] = INFINITY;
    if (other->count > 0) {
        TRY(source_open(&source, worker));
        for (int32_t k = 0; k < other->count; k++) offset[k] = -duals[site_index(other, k)];
        TRY(source.method->envelope(&source, worker, &(Envelope){side, offset, slack, false, least}));
    }
    for (int32_t k = 0; k < own->count; k++) conjugate[site_index(own, k)] = least[k];
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

Status conjugate_duals(const Cost *cost, Worker *worker, Side side, const double *duals, double slack,
                       double *conjugate) {
    double *scaled = ARENA_ARRAY(&worker->arena, double, cost->count[!side]), largest = fabs(slack);
    TRY(worker_memory(worker));
    for (int32_t k = 0; k < cost->count[!side]; k++) largest = greater(fabs(duals[k]), largest);
    /* If these duals and the slack underflow or overflow in the usual units, measure in units of them. */
    Cost fitted = *cost;
    const double usual = fabs(cost_to_solver(cost, largest));
    const bool too_small = may_need_refitting(cost) && (cost->unit != 0 || cost_underflows(cost, usual));
    if (largest > 0 && (too_small || (cost->kind == COST_POINTS && usual > COST_CAP)))
        fitted.unit = pow(largest, 1 / cost->p) * distance_factor(cost);
    for (int32_t k = 0; k < cost->count[!side]; k++) scaled[k] = cost_to_solver(&fitted, duals[k]);
    const CostSource source = {.cost = &fitted,
                               .sites = {{.count = cost->count[ROWS]}, {.count = cost->count[COLS]}}};
    TRY(conjugate_sites(source, worker, side, scaled, fabs(cost_to_solver(&fitted, slack)), conjugate));
    for (int32_t k = 0; k < cost->count[side]; k++)
        conjugate[k] = conjugate[k] < INFINITY ? cost_to_caller(&fitted, conjugate[k], 1)
                       : cost->negate          ? -INFINITY
                                               : INFINITY;
    return STATUS_OK;
}

static double node_dual(const Tree *tree, int32_t node) {
    return (2 * is_row(tree, node) - 1) * sum_value(tree->exact_price[node]);
}

/* Returns the largest. The duals of empty bins are left as NaN. */
static double copy_duals(const Level *level, const Tree *tree, Side side, double *duals) {
    const Sites *sites = &level->source.sites[side];
    /* Slack with a cost has dual 0 in the caller's terms. Each site takes over the part that is missing. */
    const bool optional = level->slack.link_cost == 0;
    const double slack_dual =
        level->slack.weight[!side] > 0 ? node_dual(tree, slack_node(level, !side)) : -INFINITY;
    const double ceiling = level->slack.cost - slack_dual;
    double largest = -INFINITY;
    if (sites->count < level->source.cost->count[side])
        for (int32_t index = 0; index < level->source.cost->count[side]; index++) duals[index] = NAN;
    for (int32_t k = 0; k < sites->count; k++) {
        double dual = lesser(node_dual(tree, first_node(level, side) + k), ceiling);
        const bool tight = ceiling - dual <= 0x1p-50 * (fabs(slack_dual) + fabs(level->slack.cost));
        if (optional) dual = tight ? level->slack.cost : lesser(dual + slack_dual, level->slack.cost);
        largest = greater(duals[site_index(sites, k)] = dual, largest);
    }
    return largest;
}

/* An empty bin gets the largest dual that is feasible, which is the cost of giving it some weight. */
static Status fill_empty_bins(const Level *level, Worker *worker, Side side, double largest, bool capped,
                              double slack, double *duals[2]) {
    const Cost *cost = level->source.cost;
    if (level->source.sites[side].count == cost->count[side]) return STATUS_OK;
    CostSource source = {.cost = cost};
    for (Side each = ROWS; each <= COLS; each++) {
        Sites *sites = &source.sites[each];
        sites->index = ARENA_ARRAY(&worker->arena, int32_t, cost->count[each]);
        TRY(worker_memory(worker));
        for (int32_t index = 0; index < cost->count[each]; index++)
            if (isnan(duals[each][index]) == (each == side)) sites->index[sites->count++] = index;
    }
    TRY(conjugate_sites(source, worker, side, duals[!side], slack, duals[side]));
    for (int32_t k = 0; k < source.sites[side].count; k++) {
        double *dual = &duals[side][source.sites[side].index[k]];
        if (cost->kind == COST_POINTS && *dual > 0) *dual = greater(*dual - underflow_error(cost), 0);
        if (capped || !(*dual < COST_CAP)) *dual = lesser(*dual, largest);
    }
    return STATUS_OK;
}

Status write_duals(const Level *level, const Simplex *simplex, bool capped, Worker *worker,
                   double *duals[2]) {
    const Cost *cost = level->source.cost;
    if (!simplex) {
        for (Side side = ROWS; side <= COLS; side++)
            for (int32_t k = 0; k < cost->count[side]; k++) duals[side][k] = side == ROWS ? cost->low : 0;
        return STATUS_OK;
    }
    double largest[2];
    for (Side side = ROWS; side <= COLS; side++)
        largest[side] = copy_duals(level, &simplex->tree, side, duals[side]);
    const double slack = 0x1p-42 * simplex_mean_cost(simplex);
    for (Side side = ROWS; side <= COLS; side++)
        TRY(fill_empty_bins(level, worker, side, largest[side], capped, slack, duals));
    return STATUS_OK;
}

Status convert_duals(const Cost *cost, double *duals[2]) {
    if (cost->kind != COST_POINTS && cost->scale == 1) return STATUS_OK;
    for (Side side = ROWS; side <= COLS; side++)
        for (int32_t k = 0; k < cost->count[side]; k++)
            if (!isfinite(duals[side][k] = cost_to_caller(cost, duals[side][k], 1))) return STATUS_OVERFLOW;
    return STATUS_OK;
}
