/* The method for points in a few dimensions: sites in k-d order, and a tree over each side to search. */
#include "cost/cosine.h"
#include "cost/kd_order.h"
#include "cost/kd_tree.h"
#include "cost/reader.h"
#include "runtime/parallel.h"

static Status index_sites(const Cost *cost, Side side, Sites *sites, Worker *worker) {
    TRY(pack_panels(cost, side, sites, worker));
    return kd_tree_build(sites, cost->dimensions, worker);
}

static Status open_sites(const CostSource *source, Side side, Sites *sites, Worker *worker) {
    const Cost *cost = source->cost;
    Arena *arena = &worker->arena;
    int32_t *index = ARENA_ARRAY(arena, int32_t, sites->count);
    const ArenaMark mark = arena_mark(arena);
    double *points = ARENA_ARRAY(arena, double, (int64_t)sites->count * cost->dimensions);
    double *weight = ARENA_ARRAY(arena, double, sites->count);
    TRY(worker_memory(worker));
    for (int32_t k = 0; k < sites->count; k++) {
        index[k] = k;
        memcpy(points + (int64_t)k * cost->dimensions, site_point(cost, side, sites, k),
               (size_t)cost->dimensions * sizeof *points);
        if (sites->weight) weight[k] = sites->weight[k];
    }
    TRY(kd_order(worker, points, cost->dimensions, index, sites->count));
    for (int32_t k = 0; k < sites->count; k++) {
        if (sites->weight) sites->weight[k] = weight[index[k]];
        index[k] = site_index(sites, index[k]);
    }
    sites->index = index;
    arena_release(arena, mark);
    return index_sites(cost, side, sites, worker);
}

static Status coarsen(const CostSource *source, Worker *worker, Side side, Sites *coarse) {
    const Cost *cost = source->cost;
    const Sites *fine = &source->sites[side];
    const int32_t cells = (fine->count + CELL - 1) / CELL, dimensions = cost->dimensions;
    double *centroids = ARENA_ARRAY(&worker->arena, double, (int64_t)cells * dimensions);
    *coarse =
        (Sites){.count = cells, .weight = ARENA_ARRAY(&worker->arena, double, cells), .centroids = centroids};
    TRY(worker_memory(worker));
    for (int32_t cell = 0; cell < cells; cell++, centroids += dimensions) {
        double weight = 0;
        memcpy(centroids, site_point(cost, side, fine, cell * CELL), (size_t)dimensions * sizeof *centroids);
        for (int32_t k = cell * CELL; k < min_int((cell + 1) * CELL, fine->count); k++) {
            const double *point = site_point(cost, side, fine, k);
            weight += fine->weight[k];
            for (int axis = 0; axis < dimensions; axis++)
                centroids[axis] += (point[axis] - centroids[axis]) * (fine->weight[k] / weight);
        }
        coarse->weight[cell] = weight;
    }
    return index_sites(cost, side, coarse, worker);
}

/* Queries from one side into the tree of the other, a run of neighbours to a task. */
enum { RUN = 256 };

typedef struct {
    const CostSource *source;
    Side side;
    const Search *search;
    const Envelope *envelope;
} Queries;

static void load_point(const Sites *sites, int dimensions, int32_t place, double *point) {
    for (int k = 0; k < dimensions; k++) point[k] = panel_point(sites, dimensions, place)[k * PANEL];
}

static Status query_site(const Queries *queries, Worker *worker, int32_t site, double base, double slack,
                         Shortlist *list) {
    const CostSource *source = queries->source;
    const Side side = queries->side;
    double point[KD_MOST_DIMENSIONS];
    load_point(&source->sites[side], source->cost->dimensions, site, point);
    const bool angles = measures_angles(source);
    const Asker asker = {source, side, site, angles ? small_angle_error(source->cost) : 0};
    return worker_spend(worker, DISPATCH(kd_tree_query)(source->cost, &source->sites[!side], point, base,
                                                        slack, angles ? &asker : NULL, list));
}

/* As source_cost, but from the panels, which the query has just brought into the cache. */
static double panel_cost(const CostSource *source, int32_t row, int32_t col) {
    const Cost *cost = source->cost;
    if (measures_angles(source)) return source_cost(source, row, col);
    double x[KD_MOST_DIMENSIONS], y[KD_MOST_DIMENSIONS];
    load_point(&source->sites[ROWS], cost->dimensions, row, x);
    load_point(&source->sites[COLS], cost->dimensions, col, y);
    return raise_to(DISPATCH(fold_pair)(x, y, cost->dimensions, 1, cost->metric), kernel_exponent(cost));
}

static int32_t end_of_run(const Queries *queries, int64_t run) {
    return (int32_t)min_int((run + 1) * RUN, queries->source->sites[queries->side].count);
}

static Status search_run(void *context, Worker *worker, int64_t run) {
    const Queries *queries = context;
    const Search *search = queries->search;
    const Side side = queries->side;
    const bool fit = search->fit_rows && side == ROWS;
    for (int32_t k = (int32_t)run * RUN; k < end_of_run(queries, run); k++) {
        double *price = &search->price[side][k];
        Shortlist list;
        shortlist_reset(&list, search->breadth[side], fit ? INFINITY : search->reach);
        TRY(query_site(queries, worker, k, fit ? 0 : side == ROWS ? *price : -*price, 0, &list));
        if (fit) *price = lesser(shortlist_least(&list), *price);
        Arc *slots = offer_slots(search, side, k, list.count);
        for (int at = 0; at < list.count; at++) {
            const int32_t row = side == ROWS ? k : list.index[at], col = side == ROWS ? list.index[at] : k;
            slots[at] = (Arc){row, col, panel_cost(queries->source, row, col)};
        }
    }
    return STATUS_OK;
}

static Status envelope_run(void *context, Worker *worker, int64_t run) {
    const Queries *queries = context;
    double *least = queries->envelope->least;
    for (int32_t k = (int32_t)run * RUN; k < end_of_run(queries, run); k++) {
        Shortlist list;
        shortlist_reset(&list, 1, least[k]);
        TRY(query_site(queries, worker, k, 0, queries->envelope->slack, &list));
        least[k] = lesser(shortlist_least(&list), least[k]);
    }
    return STATUS_OK;
}

static Status run_queries(Queries queries, Worker *worker, Task task, const double *offset, double sign) {
    const CostSource *source = queries.source;
    TRY(kd_tree_fit(&source->sites[!queries.side], source->cost->dimensions, worker, offset, sign));
    const int64_t runs = (source->sites[queries.side].count + RUN - 1) / RUN;
    return parallel_for(worker, runs, 400 * RUN, task, &queries, NULL);
}

static Status search_trees(const CostSource *source, Worker *worker, const Search *search) {
    TRY(run_queries((Queries){source, ROWS, search, NULL}, worker, search_run, search->price[COLS], 1));
    if (search->breadth[COLS] == 0) return STATUS_OK;
    return run_queries((Queries){source, COLS, search, NULL}, worker, search_run, search->price[ROWS], -1);
}

static Status envelope(const CostSource *source, Worker *worker, const Envelope *request) {
    return run_queries((Queries){source, request->side, NULL, request}, worker, envelope_run, request->offset,
                       1);
}

const Method kd_method = {open_sites, search_trees, envelope, coarsen};
