#include "cost/screen.h"

#include "cost/cosine.h"
#include "cost/kd_tree.h"

bool screen_pays(const Cost *cost) {
    /* Beyond the upper limits the error bound, or the power, would leave nothing of a float. */
    return cost->kind == COST_POINTS && sums_squares(cost) && cost->unit == 0 && !cost->negate &&
           cost->p <= 8 && cost->dimensions > KD_MOST_DIMENSIONS && cost->dimensions <= 1 << 16;
}

/* The squared norm, less its share of the error: d roundings in the product, a few around it, those of
 * unit vectors, and underflow. */
static float narrow(const Cost *cost, const double *point, const double *centre, float *out) {
    const double norm = DISPATCH(narrow_point)(point, centre, cost->scale, cost->dimensions, out);
    const double blur = 2 * angle_error(cost) * cost->scale * sqrt(norm);
    return (float)(norm * (1 - 0x1.1p-24 * (cost->dimensions + 16)) - blur - 0x1p-100);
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

    enum { CENTRE_SAMPLE = 16 };
    memset(screen->centre, 0, (size_t)dimensions * sizeof *screen->centre);
    for (int draw = 0; draw < CENTRE_SAMPLE; draw++) {
        const double *point =
            site_point(cost, side, sites, (int32_t)scramble_below((uint64_t)draw, (uint32_t)sites->count));
        for (int64_t k = 0; k < dimensions; k++)
            screen->centre[k] += (point[k] - screen->centre[k]) / (draw + 1);
    }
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
