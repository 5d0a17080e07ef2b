#include "cost/ground.h"
#include "cost/kd_tree.h"

ALWAYS_INLINE Vec field(const double *family, int which, int axis) {
    return vec_load(family + box_field(which, axis));
}

/* For squared distances the least of cost + plane has a closed form, axis by axis. */
ALWAYS_INLINE Vec squared_plane_bound(int dimensions, const double *family, const double *point) {
    Vec distance = vec_all(0), plane = field(family, BOX_HEIGHT, 0);
    for (int k = 0; k < dimensions; k++) {
        const Vec gap = field(family, BOX_CENTRE, k) - point[k], half = field(family, BOX_HALF_WIDTH, k);
        const Vec slope = field(family, BOX_SLOPE, k);
        const Vec step = vec_max(vec_min(-0.5 * slope - gap, half), -half);
        distance = vec_multiply_add(gap + step, gap + step, distance);
        plane = vec_multiply_add(slope, step, plane);
    }
    return vec_multiply_add(distance, vec_all(1 - 0x1p-48), plane);
}

/* And so it has for cityblock distances: along each axis, at the kink or else at the end that the slope
 * favours. */
ALWAYS_INLINE Vec cityblock_plane_bound(int dimensions, const double *family, const double *point) {
    Vec distance = vec_all(0), plane = field(family, BOX_HEIGHT, 0);
    for (int k = 0; k < dimensions; k++) {
        const Vec gap = field(family, BOX_CENTRE, k) - point[k], half = field(family, BOX_HALF_WIDTH, k);
        const Vec slope = field(family, BOX_SLOPE, k);
        const Vec step = vec_select((Mask)(vec_abs(slope) > 1), vec_select((Mask)(slope > 0), -half, half),
                                    vec_max(vec_min(-gap, half), -half));
        distance += vec_abs(gap + step) - 0x1p-50 * half;
        plane = vec_multiply_add(slope, step, plane);
    }
    return vec_multiply_add(distance, vec_all(1 - 0x1p-48), plane);
}

/* Otherwise the cost gives way to its tangent plane at the centre of the box. */
ALWAYS_INLINE Vec tangent_plane_bound(Metric metric, int dimensions, double exponent, const double *family,
                                      const double *point) {
    Vec folded = vec_all(0);
    for (int k = 0; k < dimensions; k++)
        folded = fold_gap(metric, folded, field(family, BOX_CENTRE, k) - point[k]);
    const Vec cost = vec_raise(folded, exponent);
    const Vec steepness = vec_select((Mask)(folded > 0x1p-900), exponent * cost / folded, vec_all(0));
    Vec dip = vec_all(0);
    Mask taken = {0};
    for (int k = 0; k < dimensions; k++) {
        const Vec gap = field(family, BOX_CENTRE, k) - point[k];
        Vec gradient = metric == METRIC_EUCLIDEAN ? 2 * steepness * gap
                                                  : vec_select((Mask)(gap < 0), -steepness, steepness);
        if (metric == METRIC_CHEBYSHEV) {
            const Mask leads = (Mask)(vec_abs(gap) == folded) & ~taken;
            gradient = (Vec)((Mask)gradient & leads);
            taken |= leads;
        }
        dip = vec_multiply_add(vec_abs(gradient + field(family, BOX_SLOPE, k)),
                               field(family, BOX_HALF_WIDTH, k), dip);
    }
    const double margin = 0x1p-49 * (1 + exponent);
    return (Vec)((Mask)(folded > 0x1p-900) & (Mask)cost) * (1 - margin) - dip * (1 + margin) +
           field(family, BOX_HEIGHT, 0);
}

ALWAYS_INLINE Vec box_bound(Metric metric, int dimensions, double exponent, const double *family,
                            const double *point) {
    Vec folded = vec_all(0);
    for (int k = 0; k < dimensions; k++) {
        const Vec gap = vec_abs(field(family, BOX_CENTRE, k) - point[k]) * (1 - 0x1p-50) -
                        field(family, BOX_HALF_WIDTH, k);
        folded = fold_gap(metric, folded, vec_max(gap, vec_all(0)));
    }
    const Vec flat = vec_raise(folded, exponent) + field(family, BOX_FLOOR, 0);
    if (exponent == 1 && metric == METRIC_EUCLIDEAN)
        return vec_max(squared_plane_bound(dimensions, family, point), flat);
    if (exponent == 1 && metric == METRIC_CITYBLOCK)
        return vec_max(cityblock_plane_bound(dimensions, family, point), flat);
    return vec_max(tangent_plane_bound(metric, dimensions, exponent, family, point), flat);
}

typedef struct {
    double bound;
    int32_t box, level;
} Pending;

ALWAYS_INLINE void offer_panel(Metric metric, int dimensions, double exponent, const Sites *sites,
                               int32_t first, const double *point, double base, const Asker *asker,
                               Shortlist *list) {
    Vec costs[PANEL / LANES];
    double values[PANEL];
    panel_costs(metric, dimensions, exponent, point, 1, sites->panels + (int64_t)first * dimensions, costs);
    uint32_t hits = 0;
    for (int v = 0; v < PANEL / LANES; v++) {
        const Vec value = costs[v] + vec_load(sites->kd_tree->offset + first + v * LANES) - base;
        vec_store(values + v * LANES, value);
        hits |= mask_bits((Mask)(value < (asker ? list->threshold + asker->error : list->threshold)))
                << (v * LANES);
    }
    for (; hits; hits &= hits - 1) {
        const int32_t site = first + __builtin_ctz(hits);
        if (asker)
            shortlist_add(list, cost_to_asker(asker, site) + sites->kd_tree->offset[site] - base, site);
        else
            shortlist_append(list, values[site - first], site);
    }
}

ALWAYS_INLINE int64_t query(Metric metric, int dimensions, double exponent, const Sites *sites,
                            const double *point, double base, double slack, const Asker *asker,
                            Shortlist *list) {
    const KdTree *tree = sites->kd_tree;
    Pending stack[KD_MOST_LEVELS * FAN + 1] = {{-INFINITY, 0, tree->levels}};
    int64_t work = 0;
    const double reach = list->threshold;
    bool trimmed = false;
    for (int depth = 1; depth > 0;) {
        const Pending next = stack[--depth];
        if (!(next.bound < list->threshold - slack)) continue;
        work += 20;
        if (next.level == 0) {
            offer_panel(metric, dimensions, exponent, sites, next.box * PANEL, point, base, asker, list);
            if (list->count < (trimmed ? 2 : 1) * list->wanted) continue;
            KERNEL(shortlist_trim)(list);
            /* Rounding would hide no tie from the search, and a list well within reach needs no more of
             * them. */
            if (!trimmed && list->wanted > 1)
                slack += lesser(TIE * (fabs(base) + fabs(list->threshold)), reach - list->threshold);
            trimmed = true;
            continue;
        }
        const double *family =
            tree->families[next.level - 1] + (int64_t)next.box * family_doubles(dimensions);
        double bounds[FAN];
        uint32_t open = 0;
        for (int v = 0; v < FAN; v += LANES) {
            const Vec bound = box_bound(metric, dimensions, exponent, family + v, point) - base;
            vec_store(bounds + v, bound);
            open |= mask_bits((Mask)(bound < list->threshold - slack)) << v;
        }
        /* The most promising child goes on top. */
        const int bottom = depth;
        int best = depth;
        for (; open; open &= open - 1, depth++) {
            const int child = __builtin_ctz(open);
            stack[depth] = (Pending){bounds[child], next.box * FAN + child, next.level - 1};
            best = bounds[child] < stack[best].bound ? depth : best;
        }
        if (depth == bottom) continue;
        const Pending top = stack[best];
        stack[best] = stack[depth - 1];
        stack[depth - 1] = top;
    }
    if (list->count > list->wanted) KERNEL(shortlist_trim)(list);
    return work;
}

int64_t KERNEL(kd_tree_query)(const Cost *cost, const Sites *sites, const double *point, double base,
                              double slack, const Asker *asker, Shortlist *list) {
    const double exponent = kernel_exponent(cost);
    if (asker)
        return query(METRIC_EUCLIDEAN, cost->dimensions, exponent, sites, point, base, slack - asker->error,
                     asker, list);
    if (cost->metric == METRIC_EUCLIDEAN && (cost->dimensions == 2 || cost->dimensions == 3)) {
        if (cost->dimensions == 2)
            return query(METRIC_EUCLIDEAN, 2, exponent, sites, point, base, slack, NULL, list);
        return query(METRIC_EUCLIDEAN, 3, exponent, sites, point, base, slack, NULL, list);
    }
    if (cost->metric == METRIC_CITYBLOCK && cost->dimensions == 2)
        return query(METRIC_CITYBLOCK, 2, exponent, sites, point, base, slack, NULL, list);
    return FOR_METRIC(cost->metric, query, cost->dimensions, exponent, sites, point, base, slack, NULL, list);
}
