#include "compat/distances.h"

#include "cost/panels.h"

enum { BLOCK = 16 * PANEL, CACHED_COORDINATES = 1 << 15 };

static Status fill_columns(const Cost *cost, Worker *worker, Sites *sites, int64_t first, void *values,
                           bool single) {
    TRY(pack_panels(cost, COLS, sites, worker));
    for (int32_t row = 0; row < cost->count[ROWS]; row++) {
        for (int32_t col = 0; col < sites->count; col += BLOCK) {
            const int32_t count = (int32_t)min_int(BLOCK, sites->count - col);
            const int64_t at = (int64_t)row * cost->count[COLS] + first + col;
            _Alignas(ARENA_ALIGNMENT) double block[BLOCK];
            DISPATCH(panel_row)(cost, point_at(cost, ROWS, row), panel_point(sites, cost->dimensions, col),
                                count, block);
            if (single)
                for (int32_t k = 0; k < count; k++) ((float *)values)[at + k] = (float)block[k];
            else
                for (int32_t k = 0; k < count; k++) ((double *)values)[at + k] = block[k];
            TRY(worker_spend(worker, count * (1 + (int64_t)cost->dimensions / 8)));
        }
    }
    return STATUS_OK;
}

Status fill_distances(const Cost *cost, Worker *worker, void *values, bool single) {
    Cost unscaled = *cost;
    unscaled.scale = 1;
    const int64_t width = round_up(1 + CACHED_COORDINATES / max_int(cost->dimensions, 1), PANEL);
    for (int64_t first = 0; first < cost->count[COLS]; first += width) {
        const ArenaMark mark = arena_mark(&worker->arena);
        Sites sites = {.count = (int32_t)min_int(width, cost->count[COLS] - first),
                       .centroids = point_at(cost, COLS, (int32_t)first)};
        TRY(fill_columns(&unscaled, worker, &sites, first, values, single));
        arena_release(&worker->arena, mark);
    }
    return STATUS_OK;
}

Status distances_from_products(const Products *products, Worker *worker) {
    return DISPATCH(distances_from_products)(products, worker);
}
