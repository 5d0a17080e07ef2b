#include "matching/paths.h"

Status open_matcher(const CostSource *source, int32_t cols, Worker *worker, Matcher *matcher) {
    Arena *arena = &worker->arena;
    const int32_t rows = source->sites[ROWS].count, width = source->sites[COLS].count, runs = width / RUN + 1;
    const int32_t padded = (int32_t)round_up(width, WIDEST_LANES);
    matcher->rows = rows, matcher->cols = cols, matcher->width = width;
    matcher->past_prices = 0;
    matcher->frontier = (Frontier){
        .price = ARENA_ARRAY(arena, double, round_up(width, ROW_PADDING)),
        .distance = ARENA_ARRAY(arena, double, padded),
        .via = ARENA_ARRAY(arena, double, padded),
        .taken = ARENA_ARRAY(arena, uint64_t, runs),
        .least = ARENA_ARRAY(arena, double, WIDEST_LANES *runs),
    };
    matcher->owner = ARENA_ARRAY(arena, int32_t, width);
    matcher->choice = ARENA_ARRAY(arena, int32_t, rows + 1);
    matcher->paid = ARENA_ARRAY(arena, double, rows);
    matcher->settled = ARENA_ARRAY(arena, Settled, rows);
    TRY(reader_open(&matcher->reader, source, worker, 1, false));
    memset(matcher->frontier.price, 0, (size_t)padded * sizeof(double));
    for (int32_t j = width; j < padded; j++) matcher->frontier.distance[j] = INFINITY;
    return STATUS_OK;
}

static void take(Matcher *matcher, int32_t row, int32_t col) {
    const CostSource *source = matcher->reader.source;
    const Cost *cost = source->cost;
    matcher->owner[col] = row;
    matcher->choice[row] = col;
    if (row == matcher->rows) return;
    matcher->paid[row] =
        cost->kind == COST_DENSE
            ? cost->scale * matrix_value(cost, row * cost->stride[ROWS] + col * cost->stride[COLS])
            : source_cost(source, row, col);
}

/* Finds the shortest path from a row whose nearest column is taken, and shifts the matching along it. */
static Status detour(Matcher *matcher, int32_t row, int32_t *end, int64_t most_detours) {
    const Frontier *frontier = &matcher->frontier;
    Settled *settled = matcher->settled;
    for (int32_t col = *end, i; (i = matcher->owner[col]) != FREE; col = *end) {
        if (settled - matcher->settled >= row || i == matcher->rows)
            return STATUS_BAD_VALUE; /* a cost has changed since it was first read */
        const double distance = frontier->distance[col], price = frontier->price[col];
        *settled++ = (Settled){col, distance, price};
        frontier->price[col] = frontier->distance[col] = INFINITY;
        Row costs;
        TRY(reader_row(&matcher->reader, i, &costs));
        *end = DISPATCH(relax_row)(costs, i, distance - (matcher->paid[i] + price), frontier);
        if (*end < 0 || ++matcher->detours > most_detours) return STATUS_OK;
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

static int64_t allowed_detours(const Matcher *matcher, Patience patience, int32_t joined) {
    /* Good prices need two to six for each column. */
    if (patience != IF_EASY) return patience == ALWAYS ? INT64_MAX : 100 * (int64_t)matcher->cols;
    /* Half of what random costs would need, until giving up would waste as much as going on. Spare columns
     * and ties keep paths short, so with them a bad start says less about what is to come. */
    const double share = (double)joined / matcher->rows, spare = 1 - (double)matcher->rows / matcher->cols;
    const double each = matcher->ties > 0 ? 8 : share >= 0.5 ? 4 : share / 4;
    return (int64_t)(4 + matcher->rows / 16 + joined * (each + 16 * spare));
}

static inline Status join(Matcher *matcher, int32_t row, Row costs, Patience patience) {
    int32_t end = DISPATCH(start_search)(costs, row, &matcher->frontier);
    int64_t most_detours = INT64_MAX;
    if (end >= 0 && matcher->owner[end] == FREE)
        take(matcher, row, end);
    else if (end >= 0)
        TRY(detour(matcher, row, &end, most_detours = allowed_detours(matcher, patience, row)));
    matcher->outcome = end < 0 ? BLOCKED : matcher->detours > most_detours ? TOO_FAR : JOINED;
    if (end >= 0) matcher->frontier.taken[end / RUN] |= UINT64_C(1) << end % RUN;
    return STATUS_OK;
}

Status join_all(Matcher *matcher, Patience patience) {
    memset(matcher->frontier.taken, 0, (size_t)(matcher->width / RUN + 1) * sizeof(uint64_t));
    for (int32_t j = 0; j < matcher->width; j++) matcher->owner[j] = FREE;
    matcher->detours = matcher->ties = 0;
    matcher->outcome = JOINED;
    for (int32_t row = 0; row < matcher->rows && matcher->outcome == JOINED; row++) {
        Row costs;
        TRY(reader_row(&matcher->reader, row, &costs));
        TRY(join(matcher, row, costs, patience));
    }
    return STATUS_OK;
}

/* An idle row, numbered after the others, joins once for each spare column. The columns that it has taken
 * stay out of its later searches, and end with the price of its last. */
Status level_spare_columns(Matcher *matcher, Patience patience, Row zeros) {
    double *price = matcher->frontier.price, floor = 0;
    const int32_t idle = matcher->rows;
    for (int32_t spare = matcher->cols - idle; spare > 0; spare--) {
        TRY(join(matcher, idle, zeros, patience));
        TRY(worker_spend(matcher->reader.worker, zeros.count));
        if (matcher->outcome != JOINED) return STATUS_OK;
        floor = price[matcher->choice[idle]];
        price[matcher->choice[idle]] = INFINITY;
    }
    matcher->past_prices += fabs(floor) * matcher->cols;
    for (int32_t j = 0; j < matcher->cols; j++) {
        if (matcher->owner[j] == idle) matcher->owner[j] = FREE;
        price[j] = matcher->owner[j] == FREE ? 0 : greater(price[j] - floor, 0);
    }
    return STATUS_OK;
}

bool prices_are_sound(const Matcher *matcher) {
    double prices = 0, costs = 0;
    for (int32_t i = 0; i < matcher->rows; i++)
        prices += fabs(matcher->frontier.price[matcher->choice[i]]), costs += fabs(matcher->paid[i]);
    return greater(matcher->past_prices, prices) <= 0x1p10 * costs && costs <= LARGEST_SAFE_COST;
}
