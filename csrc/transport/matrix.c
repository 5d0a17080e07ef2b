/* Small levels: write the matrix out and price whole rows. */
#include "simplex/scaling.h"
#include "transport/level.h"

/* With fewer nodes than this, a start from no prices is as quick. */
enum { LEAST_SCALED = TUNED(18, 6) };

static Status write_matrix(const Level *level, Worker *worker, ArcMatrix *matrix) {
    const Side down = level->flipped, across = !down;
    const int32_t rows = count_nodes(level, down), cols = count_nodes(level, across);
    const int32_t real_rows = level->source.sites[down].count, real_cols = level->source.sites[across].count;
    const int64_t stride = round_up(cols, WIDEST_LANES);
    double *costs = ARENA_ARRAY(&worker->arena, double, rows * stride);
    TRY(worker_memory(worker));
    *matrix = (ArcMatrix){costs, stride, 0};
    TRY(source_fill(&level->source, down, worker, costs, stride));
    for (int64_t j = real_cols; j < stride; j++)
        for (int32_t i = 0; i < rows; i++) costs[i * stride + j] = j < cols ? level->slack.cost : INFINITY;
    if (rows > real_rows)
        for (int32_t j = 0; j < cols; j++)
            costs[real_rows * stride + j] = j < real_cols ? level->slack.cost : level->slack.link_cost;
    return STATUS_OK;
}

Status solve_on_matrix(const Level *level, Simplex *simplex) {
    ArcMatrix matrix;
    TRY(write_matrix(level, simplex->worker, &matrix));
    const Pricer pricer = {DISPATCH(descend_matrix), NULL};
    simplex->pricer = &pricer;
    simplex->arcs = &matrix;
    if (simplex->tree.count > LEAST_SCALED && count_nodes(level, ROWS) > 1 && count_nodes(level, COLS) > 1)
        TRY(DISPATCH(price_by_scaling)(simplex, simplex->tree.price));
    else
        memset(simplex->tree.price, 0, (size_t)matrix.stride * sizeof(double));
    DISPATCH(seed_from_matrix)(simplex);
    /* Trees this small gain nothing from stages, so the first penalty is meant to be the last. */
    const double mean = simplex_mean_cost(simplex);
    simplex->penalty = mean > 0 ? 32 * mean : greater(simplex->cost_bound, 0x1p-1000);
    return simplex_run(simplex);
}
