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

Status seed_from_warm_start(const Level *level, const WarmStart *warm, Simplex *simplex) {
    const CostSource *source = &level->source;
    const ArenaMark mark = arena_mark(&simplex->worker->arena);
    int32_t *nodes[2];
    for (Side side = ROWS; side <= COLS; side++) TRY(map_side(level, warm, side, simplex, &nodes[side]));
    for (int64_t k = 0; k < warm->arcs; k++) {
        const int32_t row = warm->basis[ROWS][k], col = warm->basis[COLS][k];
        if (row < SLACK_INDEX || row >= source->cost->count[ROWS] || col < SLACK_INDEX ||
            col >= source->cost->count[COLS])
            continue;
        Arc arc = {nodes[ROWS][row], nodes[COLS][col],
                   row == col ? level->slack.link_cost : level->slack.cost};
        if (arc.tail == NO_NODE || arc.head == NO_NODE || !can_seed(&simplex->tree, arc)) continue;
        if (row != SLACK_INDEX && col != SLACK_INDEX)
            arc.cost = source_cost(source, arc.tail - first_node(level, ROWS), arc.head);
        if (arc.cost < INFINITY) simplex_seed(simplex, arc);
    }
    simplex_estimate_from_seeds(simplex);
    arena_release(&simplex->worker->arena, mark);
    return STATUS_OK;
}
