/* Coarse to fine: each large level starts from prices estimated by the one before. */
#include "transport/level.h"

#include "cost/screen.h"
#include "cost/structure.h"
#include "matching/auction.h"
#include "transport/first_arcs.h"
#include "transport/refine.h"

/* About what a large level asks of the arena; half of it is room for arcs that may never be touched. */
enum { BYTES_PER_NODE = 1024 };

/* Above this, candidate arcs beat the pricing of whole rows. */
enum { MOST_SMALL_PAIRS = TUNED(240 * 240, 4 * 8) };

/* So many roundings add up to less than 5e-13. */
enum { MOST_PLAIN_ADDITIONS = TUNED(1 << 12, 1 << 5) };

static bool is_small(const Level *level) {
    const int64_t rows = count_nodes(level, ROWS), cols = count_nodes(level, COLS);
    const int64_t narrow = min_int(rows, cols), wide = max_int(rows, cols);
    if (narrow == 1) return true; /* there is only one plan */
    return wide * round_up(narrow, WIDEST_LANES) <= MOST_SMALL_PAIRS &&
           !screen_beats_matrix(level->source.cost, rows * cols) &&
           !entries_beat_matrix(level->source.cost, rows * cols);
}

/* With slack on both sides, the mass that is moved is only the difference between large totals. And a node
 * that is filled by very many light ones may round the same way for each. */
static Status carry_rounding_errors(const Level *level, Simplex *simplex) {
    const size_t bytes = (size_t)simplex->tree.count * sizeof(double);
    double *errors = arena_take(&simplex->worker->arena, bytes);
    simplex->tree.flow_error = arena_take(&simplex->worker->arena, bytes);
    TRY(worker_memory(simplex->worker));
    memset(errors, 0, bytes);
    for (Side side = ROWS; side <= COLS; side++)
        if (level->slack.weight[side] > 0) errors[slack_node(level, side)] = level->slack.weight_error[side];
    memcpy(simplex->tree.flow_error, errors, bytes);
    simplex->weight_error = errors;
    return STATUS_OK;
}

static Status open_simplex(const Level *level, Worker *worker, Simplex *simplex) {
    const int32_t rows = count_nodes(level, level->flipped), cols = count_nodes(level, !level->flipped);
    double *weight = ARENA_ARRAY(&worker->arena, double, rows + cols + 1);
    double *estimate = ARENA_ARRAY(&worker->arena, double, rows + cols + 1);
    TRY(worker_memory(worker));
    double total = 0, heaviest = 0;
    for (Side side = ROWS; side <= COLS; side++) {
        const Sites *sites = &level->source.sites[side];
        double *own = weight + first_node(level, side);
        for (int32_t k = 0; k < sites->count; k++) total += own[k] = sites->weight[k];
        if (level->slack.weight[side] > 0) total += own[sites->count] = level->slack.weight[side];
    }
    weight[cols] = 0;
    for (int32_t k = 0; k <= rows + cols && rows + cols > MOST_PLAIN_ADDITIONS; k++)
        heaviest = greater(weight[k], heaviest);
    memset(estimate, 0, (size_t)(rows + cols + 1) * sizeof *estimate);
    const Cost *cost = level->source.cost;
    simplex->worker = worker;
    simplex->weight = weight;
    simplex->estimate = estimate;
    simplex->leeway = NULL;
    simplex->total = total / 2;
    simplex->cost_bound = greater(greater(-cost->low, cost->high), fabs(level->slack.cost));
    TRY(tree_open(&simplex->tree, worker, rows, cols, weight));
    const bool partial = level->slack.weight[ROWS] > 0 && level->slack.weight[COLS] > 0;
    const bool drifts = heaviest * (rows + cols) > MOST_PLAIN_ADDITIONS * simplex->total;
    return partial || drifts ? carry_rounding_errors(level, simplex) : STATUS_OK;
}

static Status solve_from(Level *level, const WarmStart *warm, Worker *worker, Simplex *simplex);

static Status estimate_from_coarse(const Level *level, Worker *worker, double *estimate, ArcList *arcs) {
    const ArenaMark mark = arena_mark(&worker->arena);
    const CostSource *source = &level->source;
    Level coarse = *level;
    coarse.matching = false;
    /* A side that is already much the shorter stays as it is. */
    for (Side side = ROWS; side <= COLS; side++)
        if (2 * (int64_t)source->sites[side].count >= source->sites[!side].count)
            TRY(source->method->coarsen(source, worker, side, &coarse.source.sites[side]));
    Simplex simplex = {.rough = true};
    const Status status = solve_from(&coarse, NULL, worker, &simplex);
    /* Forbidden pairs can block the coarse problem and not the fine one, which then starts from nothing. */
    if (status != STATUS_INFEASIBLE) {
        TRY(status);
        TRY(refine_prices(&coarse, &simplex, level, estimate));
        TRY(refine_plan(&coarse, &simplex, level, arcs));
    }
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

static Status solve_from(Level *level, const WarmStart *warm, Worker *worker, Simplex *simplex) {
    const bool small = is_small(level);
    /* Pricing whole rows wants many short ones. */
    level->flipped = small && count_nodes(level, COLS) > 2 * count_nodes(level, ROWS);
    TRY(open_simplex(level, worker, simplex));
    if (small) return solve_on_matrix(level, simplex);

    ArcList first = {0};
    if (warm) {
        TRY(seed_from_warm_start(level, warm, simplex));
        return solve_on_candidates(level, simplex, OPEN_BY_SEEDS, &first);
    }
    const bool smooth = has_smooth_costs(&level->source);
    first.choosy = !smooth;
    if (smooth) {
        first.arcs = ARENA_ARRAY(&worker->arena, Arc, 2 * (int64_t)simplex->tree.count);
        TRY(worker_memory(worker));
        TRY(estimate_from_coarse(level, worker, simplex->estimate, &first));
    } else {
        TRY(estimate_from_minima(level, worker, simplex->estimate));
        TRY(list_first_arcs(level, worker, &first));
    }
    bound_by_slack(level, ROWS, simplex->estimate);
    return solve_on_candidates(level, simplex,
                               can_auction(level) && !smooth ? OPEN_BY_AUCTION : OPEN_BY_ESTIMATE, &first);
}

Status solve_level(Level *level, const WarmStart *warm, Worker *worker, Simplex *simplex) {
    if (!is_small(level)) {
        arena_reserve(&worker->arena,
                      BYTES_PER_NODE * (size_t)(count_nodes(level, ROWS) + count_nodes(level, COLS)));
        TRY(source_open(&level->source, worker));
    }
    simplex->rough = false;
    return solve_from(level, warm->duals[ROWS] ? warm : NULL, worker, simplex);
}
