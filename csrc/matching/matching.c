#include "matching/matching.h"

#include "cost/screen.h"
#include "cost/structure.h"
#include "matching/estimate.h"

/* Up to this, a cost is written out as a matrix, and paths from any prices beat the simplex. */
enum { MOST_SMALL_PAIRS = TUNED(300 * 300, 10 * 10) };
/* Between these sizes, paths from estimated prices pay. Above them the rows no longer fit a cache. They must
 * fill a vector. */
enum { LEAST_ESTIMATED = TUNED(12, WIDEST_LANES), MOST_ESTIMATED = TUNED(1200, 24) };
/* With fewer rows, a sample of the costs takes longer than it could save. */
enum { LEAST_SAMPLED = TUNED(100, 0) };
/* Rows of points in more dimensions are too slow to compute again for each path. */
enum { MOST_RECOMPUTED_DIMENSIONS = 16 };

typedef struct {
    Side short_side; /* plays the rows */
    bool small, thin, estimated, warm;
    Patience patience; /* of the first try */
} Route;

static Route choose_route(const Cost *cost, double limit, bool warm) {
    Route route = {.short_side = cost->count[COLS] < cost->count[ROWS]};
    const int64_t rows = cost->count[route.short_side], cols = cost->count[!route.short_side];
    const int64_t pairs = rows * cols;
    /* The more spare columns, the shorter the paths from no estimate. */
    const bool nearly_square = cols - rows <= rows * rows / TUNED(1024, 32);
    const double branching = is_thin(cost) ? (double)cost->starts[cost->count[ROWS]] / (double)rows : 0;
    const bool bushy = nearly_square && branching > 4; /* long searches, which a heap would slow down */
    route.small = pairs <= MOST_SMALL_PAIRS && !screen_beats_matrix(cost, pairs) &&
                  !(bushy && entries_beat_matrix(cost, pairs));
    route.thin = is_thin(cost) && !(bushy && route.small);
    const bool quick_rows = cost->kind == COST_DENSE ||
                            (cost->kind == COST_POINTS && cost->dimensions <= MOST_RECOMPUTED_DIMENSIONS);
    route.estimated = rows >= LEAST_ESTIMATED && cols <= MOST_ESTIMATED && nearly_square &&
                      limit == INFINITY && !route.thin && (route.small || (quick_rows && !warm));
    route.warm = warm && (route.thin || cols <= MOST_ESTIMATED);
    const bool stringy = route.thin && branching <= 2.5; /* searches stay narrow */
    route.patience = route.small && !route.estimated ? ALWAYS : stringy ? IF_HOPEFUL : IF_EASY;
    return route;
}

/* With the short side as its rows; a copy, where rows will be read often and are slow to read. */
static Status open_source(const Cost *cost, Route route, Worker *worker, Cost *turned, CostSource *source) {
    const CostSource given = {.cost = cost,
                              .sites = {{.count = cost->count[ROWS]}, {.count = cost->count[COLS]}}};
    const bool strided = cost->kind == COST_DENSE && cost->stride[!route.short_side] != 1;
    const bool in_place = cost->kind == COST_DENSE && !strided && cost->scale == 1 &&
                          cost->count[!route.short_side] >= WIDEST_LANES;
    if (!route.thin && ((route.small && !in_place) || (route.estimated && strided)))
        return source_as_matrix(&given, route.short_side, worker, turned, source);
    if (route.thin)
        TRY(source_turn_sparse(&given, route.short_side, worker, turned, source));
    else
        source_turn(&given, route.short_side, turned, source);
    return prepare_columns(turned, &source->sites[COLS], worker);
}

/* Ties end most searches early, unless the costs are smooth, and they slow down the other solvers. */
static Status persist_if_tied(Matcher *matcher, Route route) {
    bool tied;
    TRY(has_tied_choices(&matcher->reader, &tied));
    if (!tied || has_smooth_costs(matcher->reader.source)) return STATUS_OK;
    return route.thin ? join_from_minima(matcher) : join_rest(matcher, IF_TIED);
}

Status match_by_paths(const Cost *cost, double limit, const double *warm, Worker *worker, Pairs *pairs,
                      bool *solved) {
    const Route route = choose_route(cost, limit, warm != NULL);
    *solved = false;
    if (cost->kind != COST_DENSE && !route.small && !route.thin && !route.estimated) return STATUS_OK;
    Cost turned;
    CostSource source;
    Matcher matcher;
    TRY(open_source(cost, route, worker, &turned, &source));
    TRY(open_matcher(&source, cost->count[!route.short_side], limit, worker, &matcher));
    const bool priced = route.warm && price_from_duals(&matcher, cost, warm);
    TRY(join_all(&matcher, priced && route.patience == IF_EASY ? IF_WARM : route.patience));
    if (matcher.outcome == TOO_FAR && matcher.rows >= LEAST_SAMPLED) TRY(persist_if_tied(&matcher, route));
    if (matcher.outcome == TOO_FAR && route.estimated) TRY(join_from_estimates(&matcher, route.small));
    *solved = matcher.outcome == JOINED && prices_are_sound(&matcher);
    *pairs = (Pairs){
        route.short_side, limit, {matcher.choice, matcher.owner}, matcher.paid, matcher.frontier.price};
    return matcher.outcome == BLOCKED ? STATUS_INFEASIBLE : STATUS_OK;
}
