#include "matching/paths.h"

Status open_matcher(const CostSource *source, int32_t cols, double limit, Worker *worker, Matcher *matcher) {
    Arena *arena = &worker->arena;
    const int32_t rows = source->sites[ROWS].count, width = source->sites[COLS].count, runs = width / RUN + 1;
    const int32_t padded = (int32_t)round_up(width, WIDEST_LANES);
    matcher->rows = rows, matcher->cols = cols, matcher->width = width;
    matcher->limit = limit;
    matcher->past_prices = limit < INFINITY ? fabs(limit) * cols : 0; /* the duals will be that large */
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
    matcher->waiting = ARENA_ARRAY(arena, int32_t, rows);
    const bool sparse = source->cost->kind == COST_SPARSE;
    if (sparse) {
        matcher->heap = (Heap){.cols = ARENA_ARRAY(arena, int32_t, rows + 1),
                               .place = ARENA_ARRAY(arena, int32_t, cols),
                               .level = ARENA_ARRAY(arena, int32_t, rows + 1),
                               .nearest_free = FREE};
        matcher->frontier.heap = &matcher->heap;
    }
    TRY(reader_open(&matcher->reader, source, worker, 1, false));
    memset(matcher->frontier.price, 0, (size_t)padded * sizeof(double));
    for (int32_t j = sparse ? 0 : width; j < padded; j++) matcher->frontier.distance[j] = INFINITY;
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

static inline Status spend_on_sparse_row(Matcher *matcher, int32_t i) {
    const int64_t *span = sparse_span(matcher->reader.source, i);
    return worker_spend(matcher->reader.worker, 50 + 5 * (span[1] - span[0]));
}

static inline Status start(Matcher *matcher, int32_t i, int32_t *nearest) {
    if (matcher->frontier.heap) {
        *nearest = start_sparse_search(matcher->reader.source->cost, i, &matcher->frontier);
        return spend_on_sparse_row(matcher, i);
    }
    Row row;
    TRY(reader_row(&matcher->reader, i, &row));
    *nearest = DISPATCH(start_search)(row, i, &matcher->frontier);
    return STATUS_OK;
}

static inline Status relax(Matcher *matcher, int32_t i, double base, int32_t *nearest) {
    if (matcher->frontier.heap) {
        *nearest = relax_sparse_row(matcher->reader.source->cost, i, base, &matcher->frontier);
        return spend_on_sparse_row(matcher, i);
    }
    Row row;
    TRY(reader_row(&matcher->reader, i, &row));
    *nearest = DISPATCH(relax_row)(row, i, base, &matcher->frontier);
    return STATUS_OK;
}

static inline double distance_to(const Matcher *matcher, int32_t col) {
    return col == FREE ? INFINITY : matcher->frontier.distance[col];
}

static inline void mark_taken(Matcher *matcher, int32_t col) {
    matcher->frontier.taken[col / RUN] |= UINT64_C(1) << col % RUN;
}

/* Each row on the path to `col` takes the next column, and passes on its own. */
static void shift_path(Matcher *matcher, int32_t col) {
    while (col != FREE) {
        const int32_t i = (int32_t)matcher->frontier.via[col], given_up = matcher->choice[i];
        take(matcher, i, col);
        col = given_up;
    }
}

/* Finds the shortest path from a row, whose nearest column is `col`, to a free column or to a row that drops
 * out at the limit. Shifts the matching along it. */
static Status detour(Matcher *matcher, int32_t row, int32_t col, int64_t most_detours) {
    const Frontier *frontier = &matcher->frontier;
    Settled *settled = matcher->settled;
    double length = matcher->limit;
    int32_t dropout = row;
    for (int32_t i; distance_to(matcher, col) < length && (i = matcher->owner[col]) != FREE;) {
        if (settled - matcher->settled >= matcher->rows || i == matcher->rows)
            return STATUS_BAD_VALUE; /* a cost has changed since it was first read */
        if (++matcher->detours > most_detours) {
            while (settled-- > matcher->settled) frontier->price[settled->col] = settled->price;
            return matcher->outcome = TOO_FAR, STATUS_OK;
        }
        const double distance = frontier->distance[col], price = frontier->price[col];
        const double base = distance - (matcher->paid[i] + price);
        *settled++ = (Settled){col, distance, price};
        frontier->price[col] = frontier->distance[col] = INFINITY;
        if (base + matcher->limit < length) length = base + matcher->limit, dropout = i;
        TRY(relax(matcher, i, base, &col));
    }
    if (distance_to(matcher, col) < length) {
        length = frontier->distance[col];
        mark_taken(matcher, col);
    } else if (length < INFINITY) {
        col = matcher->choice[dropout];
        matcher->choice[dropout] = FREE, matcher->paid[dropout] = 0;
    } else {
        return matcher->outcome = BLOCKED, STATUS_OK;
    }
    while (settled-- > matcher->settled)
        frontier->price[settled->col] = settled->price + greater(length - settled->distance, 0);
    shift_path(matcher, col);
    return STATUS_OK;
}

/* Spare columns keep paths short, so with them a bad start says less about what is to come. */
static int64_t allowance(const Matcher *matcher, double share, double each) {
    const double spare = 1 - (double)matcher->rows / matcher->cols;
    return (int64_t)(4 + matcher->rows / 16 + share * matcher->rows * (each + 16 * spare));
}

/* Half of what random costs would bring. Earlier prices tie each row to several columns, so bring as much. */
static int64_t allowed_to_wait(const Matcher *matcher, Patience patience) {
    if (patience >= IF_TIED) return matcher->rows;
    const double share = (double)matcher->next_row / matcher->rows;
    return allowance(matcher, share, share * (patience == IF_WARM ? 0.5 : 0.25));
}

/* Up to the end of the next search. Giving up should waste no more than the other solvers take. */
static int64_t allowed_detours(const Matcher *matcher, Patience patience) {
    /* Good prices need two to six for each column. */
    if (patience >= IF_HOPEFUL) return patience == ALWAYS ? INT64_MAX : 100 * (int64_t)matcher->cols;
    const double share = (matcher->served + 1.0) / (double)max_int(matcher->arrived, 1);
    /* The last searches are the long ones, but the larger the matrix, the sooner an auction wins. */
    const double late = share >= 0.5 ? greater(24 - matcher->cols / 50.0, 0) : 0;
    return allowance(matcher, share, patience == IF_TIED ? 8 + late : patience == IF_WARM ? 6 : 4);
}

/* `col` is the row's nearest. */
static inline Status join(Matcher *matcher, int32_t row, int32_t col, Patience patience) {
    matcher->choice[row] = FREE;
    if (!(distance_to(matcher, col) < matcher->limit) || matcher->owner[col] != FREE)
        return detour(matcher, row, col, allowed_detours(matcher, patience));
    take(matcher, row, col);
    mark_taken(matcher, col);
    return STATUS_OK;
}

Status join_all(Matcher *matcher, Patience patience) {
    memset(matcher->frontier.taken, 0, (size_t)(matcher->width / RUN + 1) * sizeof(uint64_t));
    for (int32_t j = 0; j < matcher->width; j++) matcher->owner[j] = FREE;
    matcher->detours = matcher->next_row = matcher->arrived = matcher->served = 0;
    return join_rest(matcher, patience);
}

/* Searches wait until every row has had its first choice, or a chain of pairs would shift once for each. */
Status join_rest(Matcher *matcher, Patience patience) {
    int32_t nearest;
    matcher->outcome = JOINED;
    while (matcher->next_row < matcher->rows && matcher->outcome == JOINED) {
        const int32_t row = matcher->next_row++;
        TRY(start(matcher, row, &nearest));
        if (distance_to(matcher, nearest) < matcher->limit && matcher->owner[nearest] != FREE) {
            matcher->waiting[matcher->arrived++] = row;
            if (matcher->arrived > allowed_to_wait(matcher, patience)) matcher->outcome = TOO_FAR;
        } else {
            TRY(join(matcher, row, nearest, patience));
        }
    }
    while (matcher->served < matcher->arrived && matcher->outcome == JOINED) {
        TRY(start(matcher, matcher->waiting[matcher->served], &nearest));
        TRY(join(matcher, matcher->waiting[matcher->served], nearest, patience));
        matcher->served += matcher->outcome == JOINED;
    }
    return STATUS_OK;
}

/* An idle row, numbered after the others, joins once for each spare column. The columns that it has taken
 * stay out of its later searches, and end with the price of its last. */
Status level_spare_columns(Matcher *matcher, Patience patience, Row zeros) {
    double *price = matcher->frontier.price, floor = 0;
    const int32_t idle = matcher->rows;
    for (int32_t spare = matcher->cols - idle; spare > 0; spare--) {
        TRY(join(matcher, idle, DISPATCH(start_search)(zeros, idle, &matcher->frontier), patience));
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
        if (matcher->choice[i] != FREE)
            prices += fabs(matcher->frontier.price[matcher->choice[i]]), costs += fabs(matcher->paid[i]);
    return greater(matcher->past_prices, prices) <= 0x1p10 * costs && costs <= LARGEST_SAFE_COST;
}
