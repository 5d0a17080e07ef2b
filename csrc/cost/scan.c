/* The method for costs without usable geometry: read every row in full. */
#include "cost/kd_order.h"
#include "cost/reader.h"
#include "cost/screen.h"
#include "runtime/parallel.h"

/* Rows are dealt in turn to a fixed number of groups. Each group is one task and offers each column one arc,
 * so the outcome does not depend on the number of threads. */
enum { MOST_GROUPS = 8 };

typedef struct {
    const CostSource *source;
    int32_t groups;
    int64_t padded; /* the number of columns, padded */
    const double *offset;
    const Search *search;
    const Envelope *envelope;
    double *least;
} Pass;

static Status run_pass(Pass *pass, Worker *worker, Task task) {
    const Sites *sites = pass->source->sites;
    const double entries = (double)sites[ROWS].count * sites[COLS].count / pass->groups;
    return parallel_for(worker, pass->groups, entries * entry_nanoseconds(pass->source->cost), task, pass,
                        NULL);
}

static void offer_to_columns(const Pass *pass, int32_t group, const double *best) {
    const Search *search = pass->search;
    for (int32_t j = 0; j < pass->source->sites[COLS].count; j++) {
        Arc *slot = search->offers[COLS] + (int64_t)j * search->breadth[COLS] + group;
        const int32_t i = (int32_t)(double_bits(best[j]) % (1u << TAG_BITS));
        *slot = best[j] < search->reach ? (Arc){i, j, source_cost(pass->source, i, j)} : (Arc){.tail = -1};
    }
}

/* Returns whether any offer is within reach at its true cost. */
static bool scan_and_offer(const Pass *pass, int32_t i, Row row, int64_t next_row, bool exact, double *sum,
                           Shortlist *list) {
    const Search *search = pass->search;
    double *price = &search->price[ROWS][i];
    shortlist_reset(list, search->breadth[ROWS], search->reach);
    const double least =
        DISPATCH(scan_row)(row, next_row, pass->offset, *price, search->fit_rows, (uint32_t)i, sum, list);
    if (search->fit_rows) *price = lesser(least, *price);
    if (search->reach == INFINITY) search->floor[i] = list->threshold + *price - 0x1p-51 * fabs(*price);
    Arc *slots = offer_slots(search, ROWS, i, list->count);
    bool within_reach = false;
    for (int k = 0; k < list->count; k++) {
        const int32_t j = list->index[k];
        slots[k] =
            (Arc){i, j, exact ? load_value(row.values, row.single, j) : source_cost(pass->source, i, j)};
        within_reach |= slots[k].cost + pass->offset[j] - *price < search->reach;
    }
    return within_reach;
}

/* The bounds have filled a row's list with false alarms. Every entry that they leave in doubt gets its true
 * cost. */
static Status resolve_bounds(const Pass *pass, Reader *reader, int32_t i, double *sum, Shortlist *list) {
    const Search *search = pass->search;
    const Row row = {reader->buffer, false, pass->source->sites[COLS].count};
    for (int32_t j = 0; j < row.count; j++) {
        const bool doubtful = sum[j] - search->price[ROWS][i] < search->reach;
        reader->buffer[j] = doubtful ? source_cost(pass->source, i, j) : INFINITY;
        TRY(worker_spend(reader->worker, 1 + doubtful * pass->source->cost->dimensions));
    }
    scan_and_offer(pass, i, row, 0, true, sum, list);
    return STATUS_OK;
}

static inline bool is_settled(const Search *search, int32_t i) {
    return search->floor[i] - search->price[ROWS][i] >= search->reach;
}

static Status search_group(void *context, Worker *worker, int64_t group) {
    const Pass *pass = context;
    const Search *search = pass->search;
    double *sum = ARENA_ARRAY(&worker->arena, double, pass->padded);
    double *best = ARENA_ARRAY(&worker->arena, double, pass->padded);
    Reader reader;
    TRY(reader_open(&reader, pass->source, worker, pass->groups, true));
    for (int64_t j = 0; j < pass->padded; j++) best[j] = INFINITY;
    for (int32_t i = (int32_t)group; i < pass->source->sites[ROWS].count; i += pass->groups) {
        offer_slots(search, ROWS, i, 0);
        if (is_settled(search, i)) continue;
        Row row;
        Shortlist list;
        TRY(reader_row(&reader, i, &row));
        /* Most rows have nothing within reach, and this is the quickest way to tell. */
        if (search->reach < INFINITY)
            search->floor[i] =
                greater(DISPATCH(row_minimum)(row, reader.next_row, pass->offset), search->floor[i]);
        if (is_settled(search, i)) continue;
        if (!scan_and_offer(pass, i, row, reader.next_row, !reader.bounds, sum, &list) && reader.bounds &&
            list.count == list.wanted)
            TRY(resolve_bounds(pass, &reader, i, sum, &list));
        if (list.count > 0 && search->breadth[COLS] > 0)
            DISPATCH(challenge_columns)(sum, row.count, search->price[ROWS][i], (uint32_t)i, best);
    }
    if (search->breadth[COLS] > 0) offer_to_columns(pass, (int32_t)group, best);
    return STATUS_OK;
}

static Status search_rows(const CostSource *source, Worker *worker, const Search *search) {
    Pass pass = {
        .source = source,
        .groups = search->breadth[COLS] > 0 ? search->breadth[COLS] : MOST_GROUPS,
        .padded = round_up(source->sites[COLS].count, ROW_PADDING),
        .offset = search->price[COLS],
        .search = search,
    };
    return run_pass(&pass, worker, search_group);
}

static Status envelope_group(void *context, Worker *worker, int64_t group) {
    const Pass *pass = context;
    Reader reader;
    TRY(reader_open(&reader, pass->source, worker, pass->groups, pass->envelope->rough));
    for (int32_t i = (int32_t)group; i < pass->source->sites[ROWS].count; i += pass->groups) {
        Row row;
        TRY(reader_row(&reader, i, &row));
        if (pass->envelope->side == ROWS)
            pass->least[i] =
                lesser(DISPATCH(row_minimum)(row, reader.next_row, pass->offset), pass->least[i]);
        else
            DISPATCH(column_minima)(row, pass->offset[i], pass->least + group * pass->padded);
    }
    return STATUS_OK;
}

static Status envelope(const CostSource *source, Worker *worker, const Envelope *request) {
    const int32_t cols = source->sites[COLS].count;
    double *least = request->least;
    Pass pass = {source, MOST_GROUPS, round_up(cols, ROW_PADDING), request->offset, NULL, request, least};
    if (request->side == ROWS) return run_pass(&pass, worker, envelope_group);

    const ArenaMark mark = arena_mark(&worker->arena);
    pass.least = ARENA_ARRAY(&worker->arena, double, pass.groups * pass.padded);
    TRY(worker_memory(worker));
    for (int64_t k = 0; k < pass.groups * pass.padded; k++) pass.least[k] = INFINITY;
    TRY(run_pass(&pass, worker, envelope_group));
    for (int32_t group = 0; group < pass.groups; group++)
        for (int32_t j = 0; j < cols; j++) least[j] = lesser(pass.least[group * pass.padded + j], least[j]);
    arena_release(&worker->arena, mark);
    return STATUS_OK;
}

static Status open_sites(const CostSource *source, Side side, Sites *sites, Worker *worker) {
    if (side == ROWS || source->screened) return STATUS_OK;
    return source->screens ? screen_pack(source->cost, COLS, sites, worker, &sites->screen)
                           : prepare_columns(source->cost, sites, worker);
}

/* A site's coordinates are its costs to a few sites of the other side, less their mean, which no plan
 * feels. */
enum { LANDMARKS = 8 };

static void sign_sites(const CostSource *source, Side side, double *signatures) {
    const int32_t others = source->sites[!side].count;
    for (int32_t k = 0; k < source->sites[side].count; k++) {
        double *signature = signatures + (int64_t)k * LANDMARKS, mean = 0;
        for (int mark = 0; mark < LANDMARKS; mark++) {
            const int32_t other = (int32_t)scramble_below((uint64_t)mark, (uint32_t)others);
            const double cost = side == ROWS ? source_cost(source, k, other) : source_cost(source, other, k);
            signature[mark] = lesser(cost, source->cost->high);
            mean += signature[mark] / LANDMARKS;
        }
        for (int mark = 0; mark < LANDMARKS; mark++) signature[mark] -= mean;
    }
}

/* The member nearest to the cell's centre of weight. */
static int32_t represent(const Sites *fine, const double *signatures, const int32_t *members, int count) {
    double centre[LANDMARKS] = {0}, nearest = INFINITY, weight = 0;
    for (int k = 0; k < count; k++) weight += fine->weight[members[k]];
    for (int k = 0; k < count; k++)
        for (int mark = 0; mark < LANDMARKS; mark++)
            centre[mark] +=
                fine->weight[members[k]] / weight * signatures[(int64_t)members[k] * LANDMARKS + mark];
    int32_t chosen = members[0];
    for (int k = 0; k < count; k++) {
        double distance = 0;
        for (int mark = 0; mark < LANDMARKS; mark++)
            distance += fabs(signatures[(int64_t)members[k] * LANDMARKS + mark] - centre[mark]);
        if (distance < nearest) nearest = distance, chosen = members[k];
    }
    return chosen;
}

static Status coarsen(const CostSource *source, Worker *worker, Side side, Sites *coarse) {
    const Sites *fine = &source->sites[side];
    Arena *arena = &worker->arena;
    const int32_t cells = (fine->count + CELL - 1) / CELL;
    int32_t *members = ARENA_ARRAY(arena, int32_t, (int64_t)cells * CELL);
    *coarse = (Sites){.index = ARENA_ARRAY(arena, int32_t, cells),
                      .weight = ARENA_ARRAY(arena, double, cells),
                      .members = members};
    const ArenaMark mark = arena_mark(arena);
    double *signatures = ARENA_ARRAY(arena, double, (int64_t)fine->count * LANDMARKS);
    int32_t *order = ARENA_ARRAY(arena, int32_t, fine->count),
            *stands_for = ARENA_ARRAY(arena, int32_t, fine->count);
    TRY(worker_memory(worker));
    sign_sites(source, side, signatures);
    for (int32_t k = 0; k < fine->count; k++) order[k] = k, stands_for[k] = -1;
    TRY(kd_order(worker, signatures, LANDMARKS, order, fine->count));
    for (int32_t first = 0; first < fine->count; first += CELL)
        stands_for[represent(fine, signatures, order + first, (int)min_int(CELL, fine->count - first))] =
            first;
    /* In the matrix's own order, so that reading a coarse row runs forwards through memory. */
    for (int32_t k = 0; k < fine->count; k++) {
        if (stands_for[k] < 0) continue;
        double weight = 0;
        for (int32_t at = stands_for[k]; at < stands_for[k] + CELL; at++) {
            *members++ = at < fine->count ? order[at] : -1;
            weight += at < fine->count ? fine->weight[order[at]] : 0;
        }
        coarse->index[coarse->count] = site_index(fine, k);
        coarse->weight[coarse->count++] = weight;
    }
    arena_release(arena, mark);
    return open_sites(source, side, coarse, worker);
}

const Method scan_method = {open_sites, search_rows, envelope, coarsen};
