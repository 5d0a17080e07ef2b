#include "matching/matching.h"

#include "cost/screen.h"
#include "cost/structure.h"
#include "matching/table.h"

/* Up to this, a cost is written out as a matrix, and paths from any prices beat the simplex. */
enum { MOST_SMALL_PAIRS = TUNED(300 * 300, 10 * 10) };
/* Between these sizes, estimated prices pay. Above them the table no longer fits a cache. Its rows must
 * fill a vector. */
enum { LEAST_ESTIMATED = TUNED(40, WIDEST_LANES), MOST_ESTIMATED = TUNED(1200, 24) };
/* Rows of points in more dimensions are too slow to compute again for each path. */
enum { MOST_RECOMPUTED_DIMENSIONS = 16 };

/* A sparse matrix with under one entry in this many pairs is searched entry by entry. */
enum { THIN = TUNED(8, 2) };

/* The more spare columns, the shorter the paths from no estimate. */
static bool estimates_pay(int64_t rows, int64_t cols) {
    return rows >= LEAST_ESTIMATED && cols <= MOST_ESTIMATED && cols - rows <= rows * rows / TUNED(1024, 32);
}

/* Gives each column the least price that the duals of every `step`-th row allow; 0 for all if `sample` is
 * NULL. With no spare columns, any prices will do to start with. */
static Status fit_prices(Matcher *matcher, int32_t step, const Pairs *sample) {
    double *price = matcher->frontier.price;
    for (int32_t j = 0; j < round_up(matcher->width, ROW_PADDING); j++) price[j] = INFINITY;
    for (int32_t k = 0; k < matcher->rows / step && matcher->rows == matcher->cols; k++) {
        Row row;
        TRY(reader_row(&matcher->reader, k * step, &row));
        const double dual = sample ? sample->paid[k] + sample->price[sample->partner[0][k]] : 0;
        DISPATCH(column_minima)(row, -dual, price);
    }
    for (int32_t j = 0; j < matcher->width; j++) price[j] = price[j] < INFINITY ? -price[j] : 0;
    return STATUS_OK;
}

/* From matching every third row and column of a matrix. Unlike an auction's, these prices leave ties whole,
 * and a search ends at the first free column among them. */
static Status price_by_sample(Matcher *matcher, const CostSource *source) {
    enum { STEP = 3 };
    Cost sample = *source->cost;
    for (Side side = ROWS; side <= COLS; side++)
        sample.count[side] = matcher->rows / STEP, sample.stride[side] *= STEP;
    Pairs pairs;
    bool solved = false;
    const Status status =
        matcher->rows == matcher->cols && has_smooth_costs(source)
            ? match_by_paths(&sample, INFINITY, false, matcher->reader.worker, &pairs, &solved)
            : STATUS_OK;
    if (status != STATUS_INFEASIBLE) TRY(status);
    return solved ? fit_prices(matcher, STEP, &pairs) : fit_prices(matcher, 1, NULL);
}

static Status join_from_estimates(Matcher *matcher, bool small) {
    CostSource source = *matcher->reader.source;
    source.sites[COLS].count = matcher->cols;
    double *values = ARENA_ARRAY(&matcher->reader.worker->arena, double, matcher->width);
    TRY(worker_memory(matcher->reader.worker));
    for (int32_t j = 0; j < matcher->width; j++) values[j] = j < matcher->cols ? 0 : INFINITY;
    const Row zeros = {values, false, matcher->width};

    bool settled = false;
    if (!has_tied_plans(&source)) {
        TRY(fit_prices(matcher, 1, NULL));
        TRY(bid_on_table(&matcher->reader, matcher->cols, zeros, matcher->frontier.price, &settled));
    }
    if (!settled && !small) return STATUS_OK;
    if (!settled) TRY(price_by_sample(matcher, &source));
    for (int32_t j = 0; j < matcher->cols; j++) matcher->past_prices += fabs(matcher->frontier.price[j]);
    const Patience patience = small ? ALWAYS : IF_WELL_PRICED;
    TRY(join_all(matcher, patience));
    if (matcher->outcome != JOINED || matcher->rows == matcher->cols) return STATUS_OK;
    return level_spare_columns(matcher, patience, zeros);
}

Status match_by_paths(const Cost *cost, double limit, bool warm, Worker *worker, Pairs *pairs, bool *solved) {
    const Side short_side = cost->count[COLS] < cost->count[ROWS];
    const int32_t rows = cost->count[short_side], cols = cost->count[!short_side];
    const bool dense = cost->kind == COST_DENSE, limited = limit < INFINITY;
    const bool thin =
        cost->kind == COST_SPARSE && THIN * cost->starts[cost->count[ROWS]] <= (int64_t)rows * cols;
    const bool small =
        (int64_t)rows * cols <= MOST_SMALL_PAIRS && !screen_beats_matrix(cost, (int64_t)rows * cols);
    const bool recomputed = cost->kind == COST_POINTS && cost->dimensions <= MOST_RECOMPUTED_DIMENSIONS;
    const bool estimated =
        !limited && estimates_pay(rows, cols) && !thin && (small || (!warm && (dense || recomputed)));
    *solved = false;
    if (!small && !dense && !thin && !estimated) return STATUS_OK;

    const CostSource given = {.cost = cost,
                              .sites = {{.count = cost->count[ROWS]}, {.count = cost->count[COLS]}}};
    const bool strided = dense && cost->stride[!short_side] != 1;
    const bool in_place = dense && !strided && cost->scale == 1 && cols >= WIDEST_LANES;
    Cost matrix;
    CostSource source;
    if (thin) {
        TRY(source_turn_sparse(&given, short_side, worker, &matrix, &source));
    } else if ((small && !in_place) || (estimated && strided)) {
        TRY(source_as_matrix(&given, short_side, worker, &matrix, &source));
    } else {
        source_turn(&given, short_side, &matrix, &source);
        TRY(prepare_columns(&matrix, &source.sites[COLS], worker));
    }

    Matcher matcher;
    TRY(open_matcher(&source, cols, limit, worker, &matcher));
    if (limited) matcher.past_prices = fabs(limit) * cols; /* the duals will be that large */
    TRY(join_all(&matcher, small && !estimated ? ALWAYS : IF_EASY));
    if (matcher.outcome == TOO_FAR && estimated) TRY(join_from_estimates(&matcher, small));
    *solved = matcher.outcome == JOINED && prices_are_sound(&matcher);
    *pairs =
        (Pairs){short_side, limit, {matcher.choice, matcher.owner}, matcher.paid, matcher.frontier.price};
    return matcher.outcome == BLOCKED ? STATUS_INFEASIBLE : STATUS_OK;
}
