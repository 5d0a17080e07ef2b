/* The method for points in a few dimensions: sites in k-d order, searched through a tree on the other side.
 */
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
    double *centroids = ARENA_ARRAY(&worker->arena, double, (int64_t)cells *dimensions);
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
    const Search *search; /* or else an envelope */
    double slack, *least;
} Queries;

static void load_point(const Sites *sites, int dimensions, int32_t place, double *point) {
    for (int k = 0; k < dimensions; k++) point[k] = panel_point(sites, dimensions, place)[k * PANEL];
}

static Status search_run(void *context, Worker *worker, int64_t run) {
    const Queries *queries = context;
    const CostSource *source = queries->source;
    const Search *search = queries->search;
    const Side side = queries->side;
    const Sites *own = &source->sites[side], *other = &source->sites[!side];
    const bool fit = search && search->fit_rows && side == ROWS;
    const bool angles = measures_angles(source);
    const double error = angles ? small_angle_error(source->cost) : 0;
    for (int32_t k = (int32_t)run * RUN; k < min_int((run + 1) * RUN, own->count); k++) {
        double point[KD_MOST_DIMENSIONS];
        load_point(own, source->cost->dimensions, k, point);
        Shortlist list;
        shortlist_reset(&list, search ? search->breadth[side] : 1,
                        !search ? queries->least[k]
                        : fit   ? INFINITY
                                : search->reach);
        const double base = !search || fit ? 0
                            : side == ROWS ? search->price[ROWS][k]
                                           : -search->price[COLS][k];
        const Asker asker = {source, side, k, error};
        TRY(worker_spend(worker, DISPATCH(kd_tree_query)(source->cost, other, point, base, queries->slack,
                                                         angles ? &asker : NULL, &list)));
        if (!search || fit) queries->least[k] = lesser(shortlist_least(&list), queries->least[k]);
        if (!search) continue;
        Arc *slots = offer_slots(search, side, k, list.count);
        for (int at = 0; at < list.count; at++) {
            double partner[KD_MOST_DIMENSIONS];
            load_point(other, source->cost->dimensions, list.index[at], partner);
            const double folded =
                DISPATCH(fold_pair)(point, partner, source->cost->dimensions, 1, source->cost->metric);
            const double cost = angles ? cost_to_asker(&asker, list.index[at])
                                       : raise_to(folded, kernel_exponent(source->cost));
            slots[at] = side == ROWS ? (Arc){k, list.index[at], cost} : (Arc){list.index[at], k, cost};
        }
    }
    return STATUS_OK;
}

static Status run_queries(Queries queries, Worker *worker, const double *offset, double sign) {
    const CostSource *source = queries.source;
    TRY(kd_tree_fit(&source->sites[!queries.side], source->cost->dimensions, worker, offset, sign));
    const int64_t runs = (source->sites[queries.side].count + RUN - 1) / RUN;
    return parallel_for(worker, runs, 400 * RUN, search_run, &queries, NULL);
}

static Status search_trees(const CostSource *source, Worker *worker, const Search *search) {
    TRY(run_queries((Queries){source, ROWS, search, 0, search->price[ROWS]}, worker, search->price[COLS], 1));
    if (search->breadth[COLS] == 0) return STATUS_OK;
    return run_queries((Queries){source, COLS, search, 0, NULL}, worker, search->price[ROWS], -1);
}

static Status envelope(const CostSource *source, Worker *worker, const Envelope *request) {
    return run_queries((Queries){source, request->side, NULL, request->slack, request->least}, worker,
                       request->offset, 1);
}

const Method kd_method = {open_sites, search_trees, envelope, coarsen};
