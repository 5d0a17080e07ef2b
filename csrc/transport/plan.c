#include "transport/plan.h"

/* The ends of the arc above a node, in the caller's numbering. */
static inline void find_ends(const Solved *solved, int32_t node, int32_t ends[2]) {
    const Level *level = &solved->level;
    const Arc arc = arc_above(&solved->simplex.tree, node);
    const int32_t nodes[2] = {arc.tail, arc.head};
    for (Side side = ROWS; side <= COLS; side++) {
        const int32_t place = nodes[side != level->flipped] - first_node(level, side);
        const Sites *sites = &level->source.sites[side];
        ends[side] = place < sites->count ? site_index(sites, place) : SLACK_INDEX;
    }
}

bool find_entry(const Solved *solved, int32_t node, int32_t ends[2]) {
    const Tree *tree = &solved->simplex.tree;
    if (node == tree->root || tree->parent[node] == tree->root || !(tree->node[node].flow > 0)) return false;
    find_ends(solved, node, ends);
    return ends[ROWS] != SLACK_INDEX && ends[COLS] != SLACK_INDEX;
}

double plan_cost(const Solved *solved) {
    const Tree *tree = &solved->simplex.tree;
    const bool slack_costs = solved->level.slack.cost != 0;
    Sum sum = {0, 0};
    int32_t ends[2];
    for (int32_t k = 0; k < tree->count; k++) {
        const bool counts = slack_costs ? find_entry(solved, k, ends) : tree->parent[k] != tree->root;
        sum = sum_add(sum, counts * tree->node[k].flow * tree->node[k].cost);
    }
    return sum_value(sum);
}

Status write_plan(const Solved *solved, double flow_unit, Worker *worker, Solution *solution) {
    const Tree *tree = &solved->simplex.tree;
    const Side major = solved->level.source.cost->transposed;
    const int32_t count = solved->level.source.cost->count[major];
    int32_t *start = ARENA_ARRAY(&worker->arena, int32_t, count + 1), ends[2];
    TRY(worker_memory(worker));
    memset(start, 0, ((size_t)count + 1) * sizeof *start);
    for (int32_t k = 0; k < tree->count; k++)
        if (find_entry(solved, k, ends)) start[ends[major] + 1]++;
    for (int32_t index = 0; index < count; index++) start[index + 1] += start[index];
    solution->entries = start[count];
    for (int32_t k = 0; k < tree->count; k++) {
        if (!find_entry(solved, k, ends)) continue;
        const int32_t entry = start[ends[major]]++;
        for (Side side = ROWS; side <= COLS; side++) solution->ends[side][entry] = ends[side];
        if (solution->flow) solution->flow[entry] = tree->node[k].flow * flow_unit;
    }
    return STATUS_OK;
}

void write_basis(const Solved *solved, Solution *solution) {
    const Tree *tree = &solved->simplex.tree;
    for (int32_t k = tree->previous[tree->root], ends[2]; k != tree->root; k = tree->previous[k]) {
        if (tree->parent[k] == tree->root) continue;
        find_ends(solved, k, ends);
        for (Side side = ROWS; side <= COLS; side++) solution->basis[side][solution->arcs] = ends[side];
        solution->arcs++;
    }
}

double pairs_cost(const Cost *cost, const Pairs *pairs) {
    Sum sum = {0, 0};
    for (int32_t k = 0; k < cost->count[pairs->short_side]; k++) sum = sum_add(sum, pairs->paid[k]);
    return sum_value(sum);
}

void write_pairs(const Cost *cost, const Pairs *pairs, double flow, Solution *solution) {
    const Side major = cost->transposed, short_side = pairs->short_side;
    const int32_t *partner = pairs->partner[major != short_side];
    int64_t entries = 0;
    for (int32_t k = 0; k < cost->count[major]; k++)
        if (partner[k] != FREE)
            solution->ends[major][entries] = k, solution->ends[!major][entries++] = partner[k];
    solution->entries = entries;
    for (int64_t k = 0; solution->flow && k < entries; k++) solution->flow[k] = flow;
    for (Side side = ROWS; side <= COLS && solution->basis[side]; side++)
        for (solution->arcs = 0; solution->arcs < entries; solution->arcs++)
            solution->basis[side][solution->arcs] = (int32_t)solution->ends[side][solution->arcs];
    if (!solution->duals[ROWS]) return;
    /* With a limit, the two sides share it. */
    const double share = pairs->limit < INFINITY ? pairs->limit / 2 : 0, ceiling = pairs->limit / 2;
    for (int32_t k = 0; k < cost->count[short_side]; k++) {
        const int32_t other = pairs->partner[0][k];
        solution->duals[short_side][k] =
            other == FREE ? share : lesser(pairs->paid[k] + pairs->price[other] - share, ceiling);
    }
    for (int32_t k = 0; k < cost->count[!short_side]; k++)
        solution->duals[!short_side][k] = share - pairs->price[k];
}
