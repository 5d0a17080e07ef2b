#include "simplex/simplex.h"

#include <float.h>

#include "simplex/rounding.h"

/* Reduced costs above -ACCURACY * (mean cost) leave the value within ACCURACY of the optimum: 9e-13. A
 * tighter bound would only chase the rounding in costs that tie on paper. */
static const double ACCURACY = 0x1p-40;
/* Prices drift by less than this share of the largest between two repricings. */
static const double PRICE_DRIFT = 0x1p-44;
/* Prices up to this many times the mean cost round by less than twice ACCURACY. */
static const double HARMLESS_PRICE = 0x1p10;

double simplex_mean_cost(const Simplex *simplex) {
    const Tree *tree = &simplex->tree;
    double sum = 0;
    for (int32_t k = 0; k < tree->count; k++)
        sum += (tree->parent[k] != tree->root) * tree->node[k].flow * fabs(tree->node[k].cost);
    return sum / simplex->total;
}

static double mean_price(const Simplex *simplex) {
    double sum = 0;
    for (int32_t k = 0; k < simplex->tree.count; k++)
        sum += simplex->weight[k] * fabs(simplex->tree.price[k]);
    return sum / (2 * simplex->total);
}

/* Pivots until no arc at hand is violated. */
static Status descend(Simplex *simplex) {
    for (;;) {
        tree_check(&simplex->tree, simplex->weight);
        const double largest = tree_reprice(&simplex->tree);
        if (largest > 0x1p1020) return STATUS_BAD_VALUE; /* a cost has changed since it was checked */
        simplex->tolerance =
            simplex->tree.careful ? ACCURACY * simplex_mean_cost(simplex) : PRICE_DRIFT * largest;
        const int64_t allowed = 8 * (int64_t)simplex->tree.count;
        int64_t pivots_left = allowed;
        TRY(simplex->pricer->descend(simplex, &pivots_left));
        simplex->pivots += allowed - pivots_left;
        /* The plan may have become so much cheaper that the tolerance no longer suits it. */
        const bool too_coarse = simplex->tree.careful && pivots_left < allowed &&
                                simplex->tolerance > 2 * ACCURACY * simplex_mean_cost(simplex);
        if (pivots_left > 0 && !too_coarse) return STATUS_OK;
    }
}

static Status replenish(Simplex *simplex, bool *found) {
    *found = false;
    return simplex->pricer->replenish ? simplex->pricer->replenish(simplex, found) : STATUS_OK;
}

static double unplaced_weight(const Simplex *simplex) {
    const Tree *tree = &simplex->tree;
    double unplaced = 0;
    for (int32_t top = first_component(tree); top != tree->root; top = next_component(tree, top))
        if (carries_real_flow(simplex, top)) unplaced += tree->node[top].flow;
    return unplaced;
}

/* Brings the artificial arcs in the tree up to the penalty. Returns whether any was behind. */
static bool charge_penalty(Simplex *simplex, bool spare_settled) {
    Tree *tree = &simplex->tree;
    bool behind = false;
    for (int32_t top = first_component(tree); top != tree->root; top = next_component(tree, top)) {
        if (spare_settled && !carries_real_flow(simplex, top)) continue;
        const double cost = (2 * is_row(tree, top) - 1) * simplex->estimate[top] +
                            simplex->penalty * (simplex->leeway ? simplex->leeway[top] : 1);
        behind |= tree->node[top].cost < cost;
        tree->node[top].cost = cost;
    }
    return behind;
}

/* With a penalty above this, any path of real arcs is cheaper than two artificial ones. */
static double sufficient_penalty(const Simplex *simplex) {
    double estimate = 0;
    for (int32_t k = 0; k < simplex->tree.count; k++)
        estimate = greater(fabs(simplex->estimate[k]), estimate);
    return greater(simplex->tree.count * simplex->cost_bound + estimate, DBL_MIN);
}

/* Weights too light to register elsewhere have no deficit to draw them. They find a place only by moving
 * against components that stand still, and whose heavy nodes take up the difference. */
static const double DUST = 0x1p-36;
/* Of one stage. Two components may balance together but not apart, and then join and part for ever. */
enum { MOST_REPEATS = 64 };

/* Pivots at one penalty. If another stage is sure to follow, it will undo the last few pivots of this one, so
 * they may be left out. */
static Status run_stage(Simplex *simplex, bool may_hurry, double *unplaced) {
    simplex->hurried = may_hurry && simplex->pricer->replenish && unplaced_weight(simplex) > 0;
    TRY(descend(simplex));
    *unplaced = unplaced_weight(simplex);
    if (simplex->hurried && *unplaced < DUST * simplex->total) return run_stage(simplex, false, unplaced);
    simplex->hurried = false;
    while (*unplaced < DUST * simplex->total && shelter_light_nodes(simplex, *unplaced > 0))
        *unplaced = unplaced_weight(simplex);
    return STATUS_OK;
}

/* Raises the penalty until the plan is feasible. */
static Status place_all_weight(Simplex *simplex, bool only_dust) {
    tree_thread(&simplex->tree);
    simplex->penalty = greater(simplex->penalty, DBL_MIN); /* one that has underflowed could not grow */
    charge_penalty(simplex, false);
    double growth = 2, unplaced_before = INFINITY, sufficient = 0;
    /* A larger penalty lets prices stray further, so the arcs at hand are renewed as it grows. */
    double replenish_at = 8 * simplex->penalty;
    for (int repeats = 0;;) {
        const int64_t pivots_before = simplex->pivots;
        const bool routine = growth == 2 && !only_dust && (sufficient == 0 || simplex->penalty < sufficient);
        double unplaced;
        TRY(run_stage(simplex, routine, &unplaced));
        if (unplaced == 0) return STATUS_OK;

        if (sufficient == 0) sufficient = sufficient_penalty(simplex);
        /* The last rise was large enough to open every path, and opened none. */
        const bool stuck = simplex->penalty > 8 * sufficient &&
                           (simplex->pivots == pivots_before || simplex->penalty > 0x1p40 * sufficient);
        bool found = false;
        if (stuck || simplex->penalty >= replenish_at) {
            TRY(replenish(simplex, &found));
            replenish_at = 4 * simplex->penalty;
        }
        if (stuck && found) continue;
        const bool dust = only_dust || unplaced < DUST * simplex->total;
        if (dust && charge_penalty(simplex, true) && repeats++ < MOST_REPEATS) continue;
        repeats = 0;
        if (stuck && dust == only_dust) return nearly_feasible(simplex) ? STATUS_OK : STATUS_INFEASIBLE;

        growth = unplaced < 0.9 * unplaced_before ? 2 : found ? growth : lesser(growth * growth, 0x1p64);
        unplaced_before = unplaced;
        simplex->penalty = lesser(growth * simplex->penalty, 2 * greater(sufficient, simplex->penalty));
        /* From here on every rise must lift a node above all that stood still, so all rise alike. */
        const bool levels = simplex->leeway && (dust || simplex->penalty > sufficient);
        if (levels) simplex->leeway = NULL;
        charge_penalty(simplex, dust && !levels);
        only_dust = dust && !levels;
    }
}

/* From a feasible plan to one that no pair improves, as judged by prices free of drift. */
static Status reach_optimum(Simplex *simplex) {
    for (bool found = true; found;) {
        simplex->tree.careful = true;
        TRY(descend(simplex));
        TRY(replenish(simplex, &found));
        simplex->tree.careful = false;
        if (found) TRY(descend(simplex));
    }
    return STATUS_OK;
}

/* A column's artificial arc that carries only rounding error blocks no pivot. So arcs that were found after
 * the weight was placed can send it back through the root, if the penalty is too low for them. */
static Status reach_feasible_optimum(Simplex *simplex) {
    for (;;) {
        TRY(reach_optimum(simplex));
        if (nearly_feasible(simplex)) return STATUS_OK;
        simplex->penalty *= 2;
        TRY(place_all_weight(simplex, false));
    }
}

void simplex_estimate_from_seeds(Simplex *simplex) {
    Tree *tree = &simplex->tree;
    tree_thread(tree);
    simplex->penalty = 0;
    charge_penalty(simplex, false);
    tree_reprice(tree);
    memcpy(simplex->estimate, tree->price, (size_t)tree->count * sizeof *tree->price);
}

Status simplex_run(Simplex *simplex) {
    simplex->pivots = 0;
    TRY(place_all_weight(simplex, false));
    if (simplex->rough) {
        bool found;
        TRY(replenish(simplex, &found));
        return found ? descend(simplex) : STATUS_OK;
    }
    TRY(reach_feasible_optimum(simplex));
    /* Prices far above the costs in use have lost the digits that tell plans apart. They come from arcs that
     * carry nothing but rounding error, so drop those and go on, for as long as that helps. */
    for (double size_before = INFINITY, mean_before = INFINITY;;) {
        const double size = mean_price(simplex), mean = simplex_mean_cost(simplex);
        if (size <= HARMLESS_PRICE * mean || !(size < size_before / 2 || mean < mean_before / 2))
            return STATUS_OK;
        size_before = lesser(size, size_before), mean_before = lesser(mean, mean_before);
        TRY(reseed_from_solid_arcs(simplex));
        simplex->penalty = simplex_mean_cost(simplex);
        TRY(place_all_weight(simplex, true));
        centre_prices(simplex);
        TRY(reach_feasible_optimum(simplex));
    }
}
