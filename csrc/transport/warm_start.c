/* Starts from an earlier basis. Its arcs, at their new costs, follow each point's own movement, which the
 * earlier duals cannot; those only place the tops of its trees. */
#include "cost/reader.h"
#include "transport/level.h"

enum { NO_NODE = -1 };

/* Finds the node of each of the caller's indices, with the slack at -1, and estimates from the earlier
 * duals. */
static Status map_side(const Level *level, const WarmStart *warm, Side side, Simplex *simplex,
                       int32_t **nodes) {
    const CostSource *source = &level->source;
    const int32_t count = source->cost->count[side], first = first_node(level, side);
    int32_t *node = ARENA_ARRAY(&simplex->worker->arena, int32_t, count + 1);
    TRY(worker_memory(simplex->worker));
    *nodes = ++node;
    for (int32_t index = SLACK_INDEX; index < count; index++) node[index] = NO_NODE;
    const double sign = side == ROWS ? 1 : -1, limit = 4.0 * simplex->tree.count * simplex->cost_bound;
    double largest = -limit;
    for (int32_t k = 0; k < source->sites[side].count; k++) {
        const int32_t index = site_index(&source->sites[side], k);
        const double dual =
            greater(lesser(cost_to_solver(source->cost, warm->duals[side][index]), limit), -limit);
        node[index] = first + k;
        simplex->estimate[first + k] = sign * dual;
        largest = greater(dual, largest);
    }
    if (level->slack.weight[side] > 0) node[SLACK_INDEX] = slack_node(level, side);
    if (level->slack.weight[!side] > 0)
        simplex->estimate[slack_node(level, !side)] = sign * (largest - level->slack.cost);
    return STATUS_OK;
}

/* Of infinite cost if it has no place in this level. */
static Arc map_arc(const Level *level, int32_t *const nodes[2], int32_t row, int32_t col) {
    const int32_t *count = level->source.cost->count;
    const Arc none = {.cost = INFINITY};
    if (row < SLACK_INDEX || row >= count[ROWS] || col < SLACK_INDEX || col >= count[COLS]) return none;
    Arc arc = {nodes[ROWS][row], nodes[COLS][col], row == col ? level->slack.link_cost : level->slack.cost};
    if (arc.tail == NO_NODE || arc.head == NO_NODE) return none;
    if (row != SLACK_INDEX && col != SLACK_INDEX)
        arc.cost = source_cost(&level->source, arc.tail - first_node(level, ROWS), arc.head);
    return arc;
}

Status seed_from_warm_start(const Level *level, const WarmStart *warm, Simplex *simplex) {
    Arena *arena = &simplex->worker->arena;
    const ArenaMark mark = arena_mark(arena);
    Arc *arcs = ARENA_ARRAY(arena, Arc, warm->arcs);
    int32_t *nodes[2];
    for (Side side = ROWS; side <= COLS; side++) TRY(map_side(level, warm, side, simplex, &nodes[side]));
    /* In a loop of their own, the reads from all over the matrix overlap. */
    for (int64_t k = 0; k < warm->arcs; k++)
        arcs[k] = map_arc(level, nodes, warm->basis[ROWS][k], warm->basis[COLS][k]);
    for (const Arc *arc = arcs; arc < arcs + warm->arcs; arc++)
        if (arc->cost < INFINITY && can_seed(&simplex->tree, *arc)) simplex_seed(simplex, *arc);
    simplex_estimate_from_seeds(simplex);
    arena_release(arena, mark);
    return STATUS_OK;
}
