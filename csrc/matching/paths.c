#include "matching/paths.h"

#include "cost/reader.h"
#include "cost/screen.h"
#include "cost/structure.h"

/* Up to the first, paths beat the auction and the simplex on any costs. From the second, estimates pay. */
enum { MOST_SMALL_PAIRS = TUNED(300 * 300, 12 * 12), LEAST_ESTIMATED = TUNED(48, 6) };

typedef struct {
    int32_t col;
    double distance, price;
} Settled;

typedef struct {
    Reader reader;
    int32_t rows, cols, width; /* the rows as read may be padded */
    Frontier frontier;
    int32_t *owner, *choice; /* by column, by row */
    double *paid;            /* by row: the cost of its choice */
    double first_prices;     /* the sum of their sizes at the start */
    Settled *settled;
    int64_t detours; /* rows read, beyond one for each search */
    int32_t ties;    /* detours that found a free column as cheap as the taken one */
} Matcher;

typedef enum { JOINED, BLOCKED, TOO_FAR } Outcome;

static void take(Matcher *matcher, int32_t row, int32_t col) {
    const Cost *cost = matcher->reader.source->cost;
    matcher->owner[col] = row;
    matcher->choice[row] = col;
    matcher->paid[row] =
        cost->scale * matrix_value(cost, row * cost->stride[ROWS] + col * cost->stride[COLS]);
}

/* Finds the shortest path from a row whose nearest column is taken, and shifts the matching along it. */
static Status detour(Matcher *matcher, int32_t row, int32_t *end, int64_t most_detours) {
    const Frontier *frontier = &matcher->frontier;
    Settled *settled = matcher->settled;
    for (int32_t j = 0; j < matcher->width; j++) frontier->via[j] = row;
    for (int32_t col = *end, i; (i = matcher->owner[col]) != FREE; col = *end) {
        const double distance = frontier->distance[col], price = frontier->price[col];
        *settled++ = (Settled){col, distance, price};
        frontier->price[col] = frontier->distance[col] = INFINITY;
        Row costs;
        TRY(reader_row(&matcher->reader, i, &costs));
        *end = DISPATCH(relax_row)(costs, i, distance - (matcher->paid[i] + price), frontier);
        if (*end < 0 || ++matcher->detours > most_detours) return STATUS_OK;
        if (settled - matcher->settled > row)
            return STATUS_BAD_VALUE; /* a cost has changed since it was checked */
    }
    matcher->ties += frontier->distance[*end] <= matcher->settled->distance;
    while (settled-- > matcher->settled)
        frontier->price[settled->col] =
            settled->price + greater(frontier->distance[*end] - settled->distance, 0);
    for (int32_t col = *end, i = FREE; i != row;) {
        const int32_t given_up = matcher->choice[i = (int32_t)frontier->via[col]];
        take(matcher, i, col);
        col = given_up;
    }
    return STATUS_OK;
}

/* Half of what random costs would need, until giving up would waste as much as going on. Spare columns and
 * ties keep paths short, so with them a bad start says less about what is to come. */
static int64_t allowed_detours(const Matcher *matcher, int32_t joined) {
    const double share = (double)joined / matcher->rows, spare = 1 - (double)matcher->rows / matcher->cols;
    const double each = matcher->ties > 0 ? 8 : share >= 0.5 ? 4 : share / 4;
    return (int64_t)(4 + matcher->rows / 16 + joined * (each + 16 * spare));
}

/* From the prices as they are. */
static Status join_all(Matcher *matcher, bool only_if_easy, Outcome *outcome) {
    const Frontier *frontier = &matcher->frontier;
    memset(frontier->taken, 0, (size_t)(matcher->width + 63) / 64 * sizeof *frontier->taken);
    for (int32_t j = 0; j < matcher->width; j++) matcher->owner[j] = FREE;
    matcher->detours = matcher->ties = 0;
    for (int32_t row = 0; row < matcher->rows; row++) {
        Row costs;
        TRY(reader_row(&matcher->reader, row, &costs));
        int32_t end = DISPATCH(start_search)(costs, frontier);
        int64_t most_detours = INT64_MAX;
        if (end >= 0 && matcher->owner[end] == FREE) {
            take(matcher, row, end);
        } else if (end >= 0) {
            if (only_if_easy) most_detours = allowed_detours(matcher, row);
            TRY(detour(matcher, row, &end, most_detours));
        }
        *outcome = end < 0 ? BLOCKED : matcher->detours > most_detours ? TOO_FAR : JOINED;
        if (*outcome != JOINED) break;
        frontier->taken[end / 64] |= UINT64_C(1) << end % 64;
    }
    return STATUS_OK;
}

/* `source` is dense, and `cols` of its columns are real. */
static Status open_matcher(const CostSource *source, int32_t cols, Worker *worker, Matcher *matcher) {
    Arena *arena = &worker->arena;
    const int32_t rows = source->sites[ROWS].count, width = source->sites[COLS].count;
    const int32_t padded = (int32_t)round_up(width, WIDEST_LANES);
    matcher->rows = rows, matcher->cols = cols, matcher->width = width;
    matcher->first_prices = 0;
    matcher->frontier =
        (Frontier){ARENA_ARRAY(arena, double, padded), ARENA_ARRAY(arena, double, padded),
                   ARENA_ARRAY(arena, double, padded), ARENA_ARRAY(arena, uint64_t, width / 64 + 1)};
    matcher->owner = ARENA_ARRAY(arena, int32_t, width);
    matcher->choice = ARENA_ARRAY(arena, int32_t, rows);
    matcher->paid = ARENA_ARRAY(arena, double, rows);
    matcher->settled = ARENA_ARRAY(arena, Settled, rows + 1);
    TRY(reader_open(&matcher->reader, source, worker, 1, false));
    memset(matcher->frontier.price, 0, (size_t)padded * sizeof(double));
    for (int32_t j = width; j < padded; j++) matcher->frontier.distance[j] = INFINITY;
    return STATUS_OK;
}

/* With no spare columns, any prices will do to start with. Smooth costs get them from matching every third
 * row and column, and others from each column's cheapest row. */
static Status estimate_prices(Matcher *matcher, Worker *worker) {
    CostSource source = *matcher->reader.source;
    source.sites[COLS].count = matcher->cols;
    const int32_t step = has_smooth_costs(&source) ? 3 : 1, count = matcher->rows / step;
    Cost sample = *source.cost;
    for (Side side = ROWS; side <= COLS; side++) sample.count[side] = count, sample.stride[side] *= step;
    Pairs pairs;
    bool solved = false;
    const Status status = step > 1 ? match_by_paths(&sample, worker, &pairs, &solved) : STATUS_OK;
    if (status != STATUS_INFEASIBLE) TRY(status);

    double *price = matcher->frontier.price;
    for (int32_t j = 0; j < matcher->width; j++) price[j] = INFINITY;
    for (int32_t k = 0; k < count; k++) {
        Row row;
        TRY(reader_row(&matcher->reader, k * step, &row));
        DISPATCH(column_minima)(row, solved ? -(pairs.paid[k] + pairs.price[pairs.partner[0][k]]) : 0, price);
    }
    for (int32_t j = 0; j < matcher->width; j++) {
        price[j] = price[j] < INFINITY ? -price[j] : 0;
        matcher->first_prices += fabs(price[j]);
    }
    return STATUS_OK;
}

/* A huge cost that is not in use can leave the prices far above those that are, and short of digits. Prices
 * only rise, so they are largest in size at the start or at the end. */
static bool prices_are_sound(const Matcher *matcher) {
    double prices = 0, costs = 0;
    for (int32_t i = 0; i < matcher->rows; i++)
        prices += fabs(matcher->frontier.price[matcher->choice[i]]), costs += fabs(matcher->paid[i]);
    return greater(prices, matcher->first_prices) <= 0x1p10 * costs && costs < INFINITY;
}

Status match_by_paths(const Cost *cost, Worker *worker, Pairs *pairs, bool *solved) {
    const Side short_side = cost->count[COLS] < cost->count[ROWS];
    const int32_t rows = cost->count[short_side], cols = cost->count[!short_side];
    const bool small =
        (int64_t)rows * cols <= MOST_SMALL_PAIRS && !screen_beats_matrix(cost, (int64_t)rows * cols);
    *solved = false;
    if (!small && cost->kind != COST_DENSE) return STATUS_OK;
    const CostSource given = {.cost = cost,
                              .sites = {{.count = cost->count[ROWS]}, {.count = cost->count[COLS]}}};
    const bool readable = cost->kind == COST_DENSE && cost->stride[!short_side] == 1 && cost->scale == 1 &&
                          cols >= WIDEST_LANES;
    Cost matrix;
    CostSource source;
    if (small && !readable)
        TRY(source_as_matrix(&given, short_side, worker, &matrix, &source));
    else
        source_turn(&given, short_side, &matrix, &source);

    Matcher matcher;
    Outcome outcome = JOINED;
    TRY(open_matcher(&source, cols, worker, &matcher));
    const bool can_estimate = small && rows == cols && rows >= LEAST_ESTIMATED;
    TRY(join_all(&matcher, !small || can_estimate, &outcome));
    if (outcome == TOO_FAR && can_estimate) {
        TRY(estimate_prices(&matcher, worker));
        TRY(join_all(&matcher, false, &outcome));
    }
    *solved = outcome == JOINED && prices_are_sound(&matcher);
    *pairs = (Pairs){short_side, {matcher.choice, matcher.owner}, matcher.paid, matcher.frontier.price};
    return outcome == BLOCKED ? STATUS_INFEASIBLE : STATUS_OK;
}
