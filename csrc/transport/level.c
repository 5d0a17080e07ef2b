/* Coarse to fine: each large level starts from prices estimated by the one before. */
#include "transport/level.h"

#include "matching/paths.h"

/* Above about this many pairs, candidate arcs beat the pricing of whole rows. */
static bool is_small(const Level *level) {
    const int64_t rows = count_nodes(level, ROWS), cols = count_nodes(level, COLS);
    const int64_t narrow = min_int(rows, cols), wide = max_int(rows, cols);
    return wide * round_up(narrow, WIDEST_LANES) <= 160 * 160;
}

static Status open_simplex(const Level *level, Worker *worker, Simplex *simplex) {
    const int32_t rows = count_nodes(level, level->flipped), cols = count_nodes(level, !level->flipped);
    double *weight = ARENA_ARRAY(&worker->arena, double, rows + cols + 1);
    double *estimate = ARENA_ARRAY(&worker->arena, double, rows + cols + 1);
    TRY(worker_memory(worker));
    double total = 0;
    for (Side side = ROWS; side <= COLS; side++) {
        const Sites *sites = &level->source.sites[side];
        double *own = weight + first_node(level, side);
        for (int32_t k = 0; k < sites->count; k++) total += own[k] = sites->weight[k];
        if (level->slack.weight[side] > 0) total += own[sites->count] = level->slack.weight[side];
    }
    weight[cols] = 0;
    memset(estimate, 0, (size_t)(rows + cols + 1) * sizeof *estimate);
    const Cost *cost = level->source.cost;
    simplex->worker = worker;
    simplex->weight = weight;
    simplex->estimate = estimate;
    simplex->leeway = NULL;
    simplex->total = total / 2;
    simplex->cost_bound = greater(greater(-cost->low, cost->high), fabs(level->slack.cost));
    return tree_open(&simplex->tree, worker, rows, cols, weight);
}

/* Sets each site's dual to the most that the other side's slack allows. */
static void bound_by_slack(const Level *level, Side side, double *estimate) {
    double bound = INFINITY;
    if (level->slack.weight[!side] > 0)
        bound = level->slack.cost + (side == ROWS ? 1 : -1) * estimate[slack_node(level, !side)];
    for (int32_t k = 0; k < level->source.sites[side].count; k++)
        estimate[first_node(level, side) + k] = bound;
}

/* Gives each column the best dual that the rows of a solved coarse level leave it. */
static Status refine_prices(const Level *coarse, const Simplex *solved, const Level *level,
                            double *estimate) {
    const Tree *tree = &solved->tree;
    double *price = tree->price, centre = 0;
    for (int32_t k = 0; k < tree->count; k++) centre += solved->weight[k] / (2 * solved->total) * price[k];
    for (int32_t k = 0; k < tree->count; k++)
        price[k] = coarse->flipped ? centre - price[k] : price[k] - centre;
    for (Side side = ROWS; side <= COLS; side++)
        if (level->slack.weight[side] > 0)
            estimate[slack_node(level, side)] = price[slack_node(coarse, side)];

    CostSource mixed = level->source;
    mixed.sites[ROWS] = coarse->source.sites[ROWS];
    double *offset = price + first_node(coarse, ROWS);
    for (int32_t i = 0; i < mixed.sites[ROWS].count; i++) offset[i] = -offset[i];
    bound_by_slack(level, COLS, estimate);
    const Envelope envelope = {COLS, offset, 0x1p-30 * simplex_mean_cost(solved), true, estimate};
    TRY(mixed.method->envelope(&mixed, solved->worker, &envelope));
    for (int32_t j = 0; j < mixed.sites[COLS].count; j++)
        estimate[j] = estimate[j] < INFINITY ? -estimate[j] : 0;
    return STATUS_OK;
}

static Status solve_from(Level *level, const WarmStart *warm, Worker *worker, Simplex *simplex);

static Status estimate_from_coarse(const Level *level, Worker *worker, double *estimate) {
    const ArenaMark mark = arena_mark(&worker->arena);
    const CostSource *source = &level->source;
    Level coarse = *level;
    coarse.matching = false;
    for (Side side = ROWS; side <= COLS; side++)
        if (2 * (int64_t)source->sites[side].count >= source->sites[!side].count)
            TRY(source->method->coarsen(source, worker, side, &coarse.source.sites[side]));
    Simplex simplex = {.rough = true};
    const Status status = solve_from(&coarse, NULL, worker, &simplex);
    /* Forbidden pairs can block the coarse problem and not the fine one, which then starts from nothing. */
    if (status != STATUS_INFEASIBLE) {
        TRY(status);
        TRY(refine_prices(&coarse, &simplex, level, estimate));
    }
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

static Status solve_from(Level *level, const WarmStart *warm, Worker *worker, Simplex *simplex) {
    const bool small = is_small(level);
    /* Pricing whole rows wants many short ones. */
    level->flipped = small && count_nodes(level, COLS) > 2 * count_nodes(level, ROWS);
    TRY(open_simplex(level, worker, simplex));
    const bool small_for_paths =
        (int64_t)count_nodes(level, ROWS) * count_nodes(level, COLS) <= 200 * 200 || small;
    if (level->matching && (small_for_paths || (level->source.cost->kind == COST_DENSE && !warm && 1))) {
        bool solved;
        TRY(match_by_paths(level, simplex, small_for_paths, &solved));
        if (solved) return STATUS_OK;
    }
    if (small) return solve_on_matrix(level, simplex);
    if (warm) {
        TRY(seed_from_warm_start(level, warm, simplex));
        return solve_on_candidates(level, simplex, true);
    }
    if (level->source.method->coarsen && 1) TRY(estimate_from_coarse(level, worker, simplex->estimate));
    bound_by_slack(level, ROWS, simplex->estimate);
    return solve_on_candidates(level, simplex, false);
}

Status solve_level(Level *level, const WarmStart *warm, Worker *worker, Simplex *simplex) {
    if (!is_small(level)) TRY(source_open(&level->source, worker));
    simplex->rough = false;
    return solve_from(level, warm->duals[ROWS] ? warm : NULL, worker, simplex);
}
