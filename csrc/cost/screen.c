#include "cost/screen.h"

#include "cost/cosine.h"
#include "cost/kd_tree.h"

/* With fewer, exact rows are as quick. */
enum { LEAST_DIMENSIONS = TUNED(9, KD_MOST_DIMENSIONS + 1) };

bool screen_pays(const Cost *cost) {
    /* Beyond the upper limits the error bound, or the power, would leave nothing of a float. */
    return cost->kind == COST_POINTS && sums_squares(cost) && cost->unit == 0 && !cost->negate &&
           cost->p <= 8 && cost->dimensions >= LEAST_DIMENSIONS && cost->dimensions <= 1 << 16;
}

/* Relative to the squared norms: d roundings in the product and a few around it. */
static double product_error(const Cost *cost) { return 0x1.1p-24 * (cost->dimensions + 16); }

static const double *draw_point(const Cost *cost, Side side, const Sites *sites, int draw) {
    return site_point(cost, side, sites, draw_site(sites, side, (uint64_t)draw));
}

static inline double median_of(double a, double b, double c) {
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

/* A rough median, which unlike a mean stays within a dense core of points. */
static void find_centre(const Cost *cost, Side side, const Sites *sites, double *restrict centre) {
    const double *x[9];
    for (int draw = 0; draw < 9; draw++) x[draw] = draw_point(cost, side, sites, draw);
    for (int32_t k = 0; k < cost->dimensions; k++)
        centre[k] = median_of(median_of(x[0][k], x[1][k], x[2][k]), median_of(x[3][k], x[4][k], x[5][k]),
                              median_of(x[6][k], x[7][k], x[8][k]));
}

static double squared_distance(const Cost *cost, const double *x, const double *y) {
    return DISPATCH(fold_pair)(x, y, cost->dimensions, cost->scale, METRIC_EUCLIDEAN);
}

enum { NEIGHBOURS = 12 };

/* The nearest of the points drawn next that is not the same, if there is one. */
static const double *draw_neighbour(const Cost *cost, Side side, const Sites *sites, int draw) {
    const double *point = draw_point(cost, side, sites, draw), *nearest = point;
    double least = INFINITY;
    for (int k = 1; k < NEIGHBOURS; k++) {
        const double *other = draw_point(cost, side, sites, draw + k),
                     apart = squared_distance(cost, point, other);
        if (apart > 0 && apart < least) least = apart, nearest = other;
    }
    return nearest;
}

Status screen_is_sharp(const CostSource *source, Worker *worker, bool *sharp) {
    enum { TRIALS = 7 };
    const Cost *cost = source->cost;
    const ArenaMark mark = arena_mark(&worker->arena);
    double *centre = ARENA_ARRAY(&worker->arena, double, cost->dimensions);
    TRY(worker_memory(worker));
    find_centre(cost, COLS, &source->sites[COLS], centre);
    int clear = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double *own[2], *near[2];
        double error = 0;
        for (Side side = ROWS; side <= COLS; side++) {
            own[side] = draw_point(cost, side, &source->sites[side], trial * NEIGHBOURS);
            near[side] = draw_neighbour(cost, side, &source->sites[side], trial * NEIGHBOURS);
            error += product_error(cost) * squared_distance(cost, own[side], centre);
        }
        const double swap =
            squared_distance(cost, own[ROWS], near[COLS]) + squared_distance(cost, near[ROWS], own[COLS]) -
            squared_distance(cost, own[ROWS], own[COLS]) - squared_distance(cost, near[ROWS], near[COLS]);
        clear += fabs(swap) > error;
    }
    *sharp = 2 * clear > TRIALS;
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

/* The squared norm, less its share of the error: the product's, that of unit vectors, and underflow. */
static float narrow(const Cost *cost, const double *point, const double *centre, float *out) {
    const double norm = DISPATCH(narrow_point)(point, centre, cost->scale, cost->dimensions, out);
    const double blur = 2 * angle_error(cost) * cost->scale * sqrt(norm);
    return (float)(norm * (1 - product_error(cost)) - blur - 0x1p-100);
}

Status screen_pack(const Cost *cost, Side side, const Sites *sites, Worker *worker, Screen **packed) {
    Arena *arena = &worker->arena;
    const int64_t dimensions = cost->dimensions, padded = round_up(sites->count, SCREEN_PANEL);
    Screen *screen = *packed = ARENA_ARRAY(arena, Screen, 1);
    TRY(worker_memory(worker));
    *screen = (Screen){sites->count, ARENA_ARRAY(arena, double, dimensions),
                       ARENA_ARRAY(arena, float, padded *dimensions), ARENA_ARRAY(arena, float, padded)};
    float *rows = ARENA_ARRAY(arena, float, SCREEN_PANEL * dimensions);
    TRY(worker_memory(worker));

    find_centre(cost, side, sites, screen->centre);
    for (int32_t first = 0; first < padded; first += SCREEN_PANEL) {
        for (int32_t at = 0; at < SCREEN_PANEL; at++) {
            const double *point =
                site_point(cost, side, sites, (int32_t)min_int(first + at, sites->count - 1));
            screen->norms[first + at] = narrow(cost, point, screen->centre, rows + at * dimensions);
        }
        float *panel = screen->panels + first * dimensions;
        for (int64_t k = 0; k < dimensions; k++)
            for (int32_t at = 0; at < SCREEN_PANEL; at++)
                panel[k * SCREEN_PANEL + at] = rows[at * dimensions + k];
        TRY(worker_spend(worker, SCREEN_PANEL * dimensions));
    }
    return STATUS_OK;
}

Status screen_rows(const Cost *cost, Side side, const Sites *sites, const Screen *screen, Worker *worker,
                   int32_t first, int32_t step, int32_t count, float *out, int64_t stride) {
    enum { COLUMNS_PER_POLL = 1024 };
    const ArenaMark mark = arena_mark(&worker->arena);
    const int64_t dimensions = cost->dimensions;
    float *points = ARENA_ARRAY(&worker->arena, float, SCREEN_ROWS * dimensions), norms[SCREEN_ROWS];
    TRY(worker_memory(worker));
    for (; count > 0; count -= SCREEN_ROWS, out += SCREEN_ROWS * stride) {
        const int32_t block = (int32_t)min_int(count, SCREEN_ROWS);
        memset(points + block * dimensions, 0, (size_t)((SCREEN_ROWS - block) * dimensions) * sizeof *points);
        for (int32_t at = 0; at < block; at++, first += step)
            norms[at] =
                narrow(cost, site_point(cost, side, sites, first), screen->centre, points + at * dimensions);
        for (int32_t j = 0; j < screen->count; j += COLUMNS_PER_POLL) {
            const int32_t end = (int32_t)min_int(j + COLUMNS_PER_POLL, screen->count);
            DISPATCH(screen_block)(cost, points, norms, block, screen, j, end, out, stride);
            TRY(worker_spend(worker, block * dimensions * (end - j) / 32));
        }
    }
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}
