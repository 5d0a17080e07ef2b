/* The monotone plan is a staircase through the sorted cost matrix. With its empty steps it is a spanning
 * tree, which fixes the duals, and they are feasible because |x - y|^p is a Monge cost. Values of zero
 * weight stay in, so that they get duals too. */
#include "line/levels.h"
#include "line/line.h"
#include "line/walk.h"
#include "runtime/parallel.h"

typedef struct {
    Quantiles quantiles;
    const double *origins; /* where each sorted value stood */
} Ranked;

typedef struct {
    double p;
    const LineCollection *xs, *ys;
    LinePlans plans;
} Stack;

/* Sorts a copy: the origins are used as indices, so no other thread may disturb the sort. */
static Status rank_source(Worker *worker, Source source, Ranked *ranked) {
    const int64_t n = source.count;
    if (n == 0) return STATUS_BAD_VALUE;
    double *values = ARENA_ARRAY(&worker->arena, double, 3 * n + 1);
    TRY(worker_memory(worker));
    double *origins = values + n, *weights = origins + n + 1, largest = source.weights ? 0 : 1;
    for (int64_t i = 0; i < n; i++) {
        if (i % STRETCH == STRETCH - 1) TRY(worker_spend(worker, 4 * STRETCH));
        values[i] = source.values[i * source.value_step];
        origins[i] = (double)i;
        const double weight = source.weights ? source.weights[i * source.weight_step] : 1;
        if (!isfinite(values[i]) || !isfinite(weight) || weight < 0) return STATUS_BAD_VALUE;
        largest = greater(weight, largest);
    }
    if (largest == 0) return STATUS_BAD_VALUE;
    Survey survey;
    TRY(DISPATCH(survey_values)(worker, values, n, &survey));
    TRY(DISPATCH(sort_records)(worker, (Records){values, origins}, (Records){values, origins}, n, &survey));
    *ranked = (Ranked){unit_quantiles(values, n), origins};
    if (!source.weights) return DISPATCH(require_levels)(worker, &ranked->quantiles);
    const double factor = weight_factor(largest);
    for (int64_t i = 0; i < n; i++) {
        if (i % STRETCH == STRETCH - 1) TRY(worker_spend(worker, 10 * STRETCH));
        weights[i] = source.weights[(int64_t)origins[i] * source.weight_step] * factor * factor;
    }
    return DISPATCH(accumulate_levels)(worker, weights, weights - 1, &ranked->quantiles);
}

static double cost_of(double gap, double p) {
    return p == 1 ? fabs(gap) : p == 2 ? gap * gap : pow(fabs(gap), p);
}

/* From the median of the plan outwards, so that light values far away cannot swamp the duals of the rest. The
 * plan's entries still count in sorted order. */
static Status find_duals(const Stack *stack, Worker *worker, int64_t item, const Ranked *x, const Ranked *y) {
    const int64_t n = x->quantiles.count, m = y->quantiles.count, entries = n + m - 1;
    const LinePlans plans = stack->plans;
    const int64_t *rows = plans.rows + item * entries, *cols = plans.cols + item * entries;
    int64_t median = 0;
    for (double moved = 0; median < entries - 1 && (moved += plans.flow[item * entries + median]) < 0.5;)
        median++;
    for (int step = -1; step <= 1; step += 2) {
        double u = 0, v = 0;
        for (int64_t k = median, last_row = rows[k]; k >= 0 && k < entries; last_row = rows[k], k += step) {
            const double cost =
                cost_of(x->quantiles.values[rows[k]] - y->quantiles.values[cols[k]], stack->p);
            if (rows[k] != last_row)
                u = cost - v;
            else
                v = cost - u;
            plans.u[item * n + (int64_t)x->origins[rows[k]]] = u;
            plans.v[item * m + (int64_t)y->origins[cols[k]]] = v;
            TRY(worker_spend(worker, 20));
        }
        if (!isfinite(u) || !isfinite(v)) return STATUS_OVERFLOW;
    }
    return STATUS_OK;
}

static Status plan_item(void *context, Worker *worker, int64_t item) {
    const Stack *stack = context;
    const LinePlans plans = stack->plans;
    Ranked x, y;
    TRY(rank_source(worker, line_item(stack->xs, item), &x));
    TRY(rank_source(worker, line_item(stack->ys, item), &y));
    const int64_t n = x.quantiles.count, m = y.quantiles.count;
    Walk walk = walk_levels(&x.quantiles, &y.quantiles);
    const int64_t first = item * (n + m - 1);
    int64_t entry = first;
    for (Pieces pieces; DISPATCH(walk_on)(&walk, &pieces);) {
        TRY(worker_spend(worker, 20 * pieces.count));
        for (int k = 0; k < pieces.count; k++, entry++) {
            plans.rows[entry] = pieces.i + pieces.passed[k];
            plans.cols[entry] = pieces.j + k - pieces.passed[k];
            plans.flow[entry] = pieces.width[k] / walk.whole;
        }
    }
    if (plans.u) TRY(find_duals(stack, worker, item, &x, &y));
    for (entry = first; entry < first + n + m - 1; entry++) {
        plans.rows[entry] = (int64_t)x.origins[plans.rows[entry]];
        plans.cols[entry] = (int64_t)y.origins[plans.cols[entry]];
    }
    return STATUS_OK;
}

Status line_plans(Worker *worker, double p, const LineCollection *xs, const LineCollection *ys,
                  LinePlans plans, int64_t *failed_item) {
    Stack stack = {p, xs, ys, plans};
    const int64_t values = xs->size ? xs->counts[0] + ys->counts[0] : 0;
    return parallel_for(worker, xs->size, 100 + 15 * (double)values, plan_item, &stack, failed_item);
}
