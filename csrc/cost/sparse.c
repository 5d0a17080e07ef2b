/* The method for sparse matrices: read the stored entries. */
#include "cost/reader.h"
#include "cost/shortlist.h"

static Status open_sites(const CostSource *source, Side side, Sites *sites, Worker *worker) {
    return side == COLS ? prepare_columns(source->cost, sites, worker) : STATUS_OK;
}

static Status envelope(const CostSource *source, Worker *worker, const Envelope *request) {
    const Side side = request->side;
    const double *offset = request->offset;
    double *least = request->least;
    for (int32_t i = 0; i < source->sites[ROWS].count; i++) {
        const int64_t *span = sparse_span(source, i);
        for (int64_t at = span[0]; at < span[1]; at++) {
            const Arc arc = sparse_arc(source, i, at);
            if (arc.head < 0) continue;
            double *target = &least[side == ROWS ? i : arc.head];
            *target = lesser(arc.cost + offset[side == ROWS ? arc.head : i], *target);
        }
        TRY(worker_spend(worker, 2 * (span[1] - span[0])));
    }
    return STATUS_OK;
}

static Status search_entries(const CostSource *source, Worker *worker, const Search *search) {
    if (search->fit_rows)
        TRY(envelope(source, worker, &(Envelope){ROWS, search->price[COLS], .least = search->price[ROWS]}));
    const ArenaMark mark = arena_mark(&worker->arena);
    const int groups = search->breadth[COLS];
    const int64_t slots = (int64_t)source->sites[COLS].count * groups;
    double *best = ARENA_ARRAY(&worker->arena, double, slots);
    TRY(worker_memory(worker));
    for (int64_t slot = 0; slot < slots; slot++)
        best[slot] = search->reach, search->offers[COLS][slot].tail = -1;

    for (int32_t i = 0; i < source->sites[ROWS].count; i++) {
        const int64_t *span = sparse_span(source, i);
        const int group = groups ? i % groups : 0;
        Shortlist list;
        shortlist_reset(&list, search->breadth[ROWS], search->reach);
        for (int64_t at = span[0]; at < span[1]; at++) {
            const Arc arc = sparse_arc(source, i, at);
            if (arc.head < 0) continue;
            const double reduced = arc.cost + search->price[COLS][arc.head] - search->price[ROWS][i];
            if (!(reduced < search->reach)) continue;
            shortlist_add(&list, reduced, (int32_t)(at - span[0]));
            shortlist_settle(&list);
            const int64_t slot = (int64_t)arc.head * groups + group;
            if (groups && reduced < best[slot]) best[slot] = reduced, search->offers[COLS][slot] = arc;
        }
        shortlist_finish(&list);
        Arc *offers = offer_slots(search, ROWS, i, list.count);
        for (int k = 0; k < list.count; k++) offers[k] = sparse_arc(source, i, span[0] + list.index[k]);
        TRY(worker_spend(worker, 5 * (span[1] - span[0])));
    }
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

Status source_turn_sparse(const CostSource *source, Side down, Worker *worker, Cost *cost,
                          CostSource *turned) {
    source_turn(source, down, cost, turned);
    if (down == ROWS) return STATUS_OK;
    const Cost *given = source->cost;
    const int32_t rows = given->count[ROWS], cols = given->count[COLS];
    int64_t *starts = ARENA_ARRAY(&worker->arena, int64_t, cols + 2);
    int32_t *indices = ARENA_ARRAY(&worker->arena, int32_t, given->starts[rows]);
    double *values = ARENA_ARRAY(&worker->arena, double, given->starts[rows]);
    TRY(worker_memory(worker));
    memset(starts, 0, ((size_t)cols + 2) * sizeof *starts);
    for (int32_t i = 0; i < rows; i++) {
        for (int64_t at = given->starts[i]; at < given->starts[i + 1]; at++) starts[given->indices[at] + 2]++;
        TRY(worker_spend(worker, 5 * (given->starts[i + 1] - given->starts[i])));
    }
    for (int32_t j = 0; j < cols; j++) starts[j + 2] += starts[j + 1];
    for (int32_t i = 0; i < rows; i++) {
        for (int64_t at = given->starts[i]; at < given->starts[i + 1]; at++) {
            const int64_t place = starts[given->indices[at] + 1]++;
            indices[place] = i, values[place] = matrix_value(given, at);
        }
        TRY(worker_spend(worker, 20 * (given->starts[i + 1] - given->starts[i])));
    }
    cost->starts = starts, cost->indices = indices, cost->values = values, cost->single = false;
    return STATUS_OK;
}

const Method sparse_method = {open_sites, search_entries, envelope, NULL};
