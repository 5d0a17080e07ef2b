#include "matching/paths.h"

#include "cost/reader.h"

enum { FREE = -1 };

typedef struct {
    int32_t col;
    double distance, price;
} Settled;

typedef struct {
    Reader reader;
    Frontier frontier;
    int32_t *owner, *choice; /* by column, by row */
    double *paid;            /* by row: the cost of its choice */
    Settled *settled;
    int64_t detours; /* rows scanned, beyond one for each search */
} Matcher;

typedef enum { JOINED, BLOCKED, TOO_FAR } Outcome;

static void augment(Matcher *matcher, int32_t col) {
    while (col != FREE) {
        const int32_t row = (int32_t)matcher->frontier.via[col], given_up = matcher->choice[row];
        matcher->owner[col] = row;
        matcher->choice[row] = col;
        matcher->paid[row] = source_cost(matcher->reader.source, row, col);
        col = given_up;
    }
}

static Status join(Matcher *matcher, int32_t row, int64_t most_detours, Outcome *outcome) {
    const Frontier *frontier = &matcher->frontier;
    Settled *settled = matcher->settled, *end = settled;
    double base = 0;
    for (int32_t i = row;; matcher->detours++) {
        Row costs;
        TRY(reader_row(&matcher->reader, i, &costs));
        const int32_t col = DISPATCH(relax_row)(costs, i, base, i == row, frontier);
        *outcome = col < 0 ? BLOCKED : matcher->detours > most_detours ? TOO_FAR : JOINED;
        if (*outcome != JOINED) return STATUS_OK;
        const double distance = frontier->distance[col];
        if ((i = matcher->owner[col]) == FREE) {
            for (; settled < end; settled++)
                frontier->price[settled->col] = settled->price + greater(distance - settled->distance, 0);
            frontier->taken[col] = INFINITY;
            augment(matcher, col);
            return STATUS_OK;
        }
        *end++ = (Settled){col, distance, frontier->price[col]};
        base = distance - (matcher->paid[i] + frontier->price[col]);
        frontier->price[col] = frontier->distance[col] = INFINITY;
    }
}

static Status open_matcher(const CostSource *source, int32_t cols, Worker *worker, Matcher *matcher) {
    Arena *arena = &worker->arena;
    const int32_t rows = source->sites[ROWS].count, width = source->sites[COLS].count;
    *matcher = (Matcher){
        .frontier = {ARENA_ARRAY(arena, double, width), ARENA_ARRAY(arena, double, width),
                     ARENA_ARRAY(arena, double, width), ARENA_ARRAY(arena, double, width)},
        .owner = ARENA_ARRAY(arena, int32_t, width),
        .choice = ARENA_ARRAY(arena, int32_t, rows),
        .paid = ARENA_ARRAY(arena, double, rows),
        .settled = ARENA_ARRAY(arena, Settled, rows),
    };
    TRY(reader_open(&matcher->reader, source, worker, 1, false));
    for (int32_t j = 0; j < width; j++) {
        matcher->frontier.price[j] = j < cols ? 0 : INFINITY;
        matcher->frontier.taken[j] = 0;
        matcher->owner[j] = FREE;
    }
    for (int32_t i = 0; i < rows; i++) matcher->choice[i] = FREE;
    return STATUS_OK;
}

/* Prices are sums of differences of costs that were matched along the way. A huge negative cost that was
 * given up again leaves them far above the costs in use, and short of digits. */
static bool prices_are_sound(const Matcher *matcher, int32_t rows) {
    double prices = 0, costs = 0;
    for (int32_t i = 0; i < rows; i++)
        prices += matcher->frontier.price[matcher->choice[i]], costs += fabs(matcher->paid[i]);
    return prices <= 0x1p10 * costs;
}

/* Each matched pair is a tree of its own; the free columns hang from the slack. */
static void plant(const Matcher *matcher, const Level *level, Side short_side, Simplex *simplex) {
    const int32_t first_short = first_node(level, short_side), first_long = first_node(level, !short_side);
    const double sign = first_short > first_long ? 1 : -1;
    for (int32_t j = 0; j < level->source.sites[!short_side].count; j++) {
        const int32_t i = matcher->owner[j],
                      mate = i == FREE ? slack_node(level, short_side) : first_short + i;
        const double cost = i == FREE ? 0 : matcher->paid[i], price = matcher->frontier.price[j];
        simplex->estimate[first_long + j] = sign * price;
        simplex->estimate[mate] = sign * (cost + price);
        simplex_seed(simplex, (Arc){(int32_t)max_int(mate, first_long + j),
                                    (int32_t)min_int(mate, first_long + j), cost});
    }
    simplex_estimate_from_seeds(simplex);
}

Status match_by_paths(const Level *level, Simplex *simplex, bool small, bool *solved) {
    Worker *worker = simplex->worker;
    const ArenaMark mark = arena_mark(&worker->arena);
    const Side short_side = level->source.sites[COLS].count < level->source.sites[ROWS].count;
    const int32_t rows = level->source.sites[short_side].count, cols = level->source.sites[!short_side].count;
    Cost cost;
    CostSource source;
    if (small)
        TRY(source_as_matrix(&level->source, short_side, worker, &cost, &source));
    else
        source_turn(&level->source, short_side, &cost, &source);
    Matcher matcher;
    TRY(open_matcher(&source, cols, worker, &matcher));
    /* Spare columns keep paths short, so there a bad start says less about what is to come. */
    const double allowance = small ? rows : 0.5 + 16 * (1 - (double)rows / cols);
    Outcome outcome = JOINED;
    for (int32_t row = 0; row < rows && outcome == JOINED; row++)
        TRY(join(&matcher, row, 16 + (int64_t)(allowance * (row + 1)), &outcome));
    if (outcome == BLOCKED) return STATUS_INFEASIBLE;
    *solved = outcome == JOINED && prices_are_sound(&matcher, rows);
    if (*solved) plant(&matcher, level, short_side, simplex);
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}
