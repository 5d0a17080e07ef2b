#include "matching/estimate.h"

#include "cost/structure.h"
#include "matching/matching.h"
#include "matching/table.h"

/* With fewer rows, the columns' least costs are estimate enough. */
enum { LEAST_BID = TUNED(40, 10) };

/* Those must end with the least price, so all must start with it. */
static bool may_leave_columns(const Matcher *matcher) {
    return matcher->rows < matcher->cols || matcher->limit < INFINITY;
}

/* From the columns' least costs, which stand in their place. */
static void turn_into_prices(Matcher *matcher) {
    double *price = matcher->frontier.price;
    for (int32_t j = 0; j < matcher->width; j++) price[j] = price[j] < INFINITY ? -price[j] : 0;
}

static void note_price_sizes(Matcher *matcher) {
    for (int32_t j = 0; j < matcher->cols; j++) matcher->past_prices += fabs(matcher->frontier.price[j]);
}

/* Gives each column the least price that the duals of every `step`-th row allow. Without a `sample` those
 * duals are 0. With spare columns, which must end cheapest, all prices are. */
static Status fit_prices(Matcher *matcher, int32_t step, const Pairs *sample) {
    double *price = matcher->frontier.price;
    for (int32_t j = 0; j < round_up(matcher->width, ROW_PADDING); j++) price[j] = INFINITY;
    for (int32_t k = 0; k < matcher->rows / step && matcher->rows == matcher->cols; k++) {
        Row row;
        TRY(reader_row(&matcher->reader, k * step, &row));
        const double dual = sample ? sample->paid[k] + sample->price[sample->partner[0][k]] : 0;
        DISPATCH(column_minima)(row, -dual, price);
    }
    turn_into_prices(matcher);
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
            ? match_by_paths(&sample, INFINITY, NULL, matcher->reader.worker, &pairs, &solved)
            : STATUS_OK;
    if (status != STATUS_INFEASIBLE) TRY(status);
    return solved ? fit_prices(matcher, STEP, &pairs) : fit_prices(matcher, 1, NULL);
}

Status join_from_estimates(Matcher *matcher, bool must_finish) {
    CostSource source = *matcher->reader.source;
    source.sites[COLS].count = matcher->cols;
    double *values = ARENA_ARRAY(&matcher->reader.worker->arena, double, matcher->width);
    TRY(worker_memory(matcher->reader.worker));
    for (int32_t j = 0; j < matcher->width; j++) values[j] = j < matcher->cols ? 0 : INFINITY;
    const Row zeros = {values, false, matcher->width};

    const bool tiny = matcher->rows < LEAST_BID, bids = !tiny && !has_tied_plans(&source);
    bool settled = tiny;
    if (tiny || bids) TRY(fit_prices(matcher, 1, NULL));
    if (bids) TRY(bid_on_table(&matcher->reader, matcher->cols, zeros, matcher->frontier.price, &settled));
    if (!settled && !must_finish) return STATUS_OK;
    if (!settled) TRY(price_by_sample(matcher, &source));
    note_price_sizes(matcher);
    const Patience patience = must_finish ? ALWAYS : IF_HOPEFUL;
    TRY(join_all(matcher, patience));
    if (matcher->outcome != JOINED || matcher->rows == matcher->cols) return STATUS_OK;
    return level_spare_columns(matcher, patience, zeros);
}

Status join_from_minima(Matcher *matcher) {
    if (may_leave_columns(matcher)) return join_rest(matcher, IF_HOPEFUL);
    double *price = matcher->frontier.price,
           *zeros = memset(matcher->paid, 0, (size_t)matcher->rows * sizeof *zeros);
    for (int32_t j = 0; j < matcher->cols; j++) price[j] = INFINITY;
    TRY(sparse_method.envelope(matcher->reader.source, matcher->reader.worker,
                               &(Envelope){COLS, zeros, .least = price}));
    turn_into_prices(matcher);
    note_price_sizes(matcher);
    return join_all(matcher, IF_HOPEFUL);
}

bool price_from_duals(Matcher *matcher, const Cost *cost, const double *duals) {
    if (may_leave_columns(matcher)) return false;
    double *price = matcher->frontier.price, mean = 0;
    for (int32_t j = 0; j < matcher->cols; j++)
        mean += (price[j] = -cost_to_solver(cost, duals[j])) / matcher->cols;
    for (int32_t j = 0; j < matcher->cols; j++) price[j] -= mean;
    note_price_sizes(matcher);
    if (matcher->past_prices < LARGEST_SAFE_COST) return true;
    memset(price, 0, (size_t)matcher->cols * sizeof *price);
    matcher->past_prices = 0;
    return false;
}
