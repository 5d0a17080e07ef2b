/* The derivative of W_p by the gap of a plan's entry is flow * sign(gap) * |gap / W_p|^(p - 1). */
#include <string.h>

#include "line/line.h"

/* In units of the distance, and 0 for an entry without flow. */
static double relative_gap(const LineMeasure *measure, Source x, Source y, LinePlans plans, int64_t entry,
                           double distance) {
    double gap = x.values[plans.rows[entry] * x.value_step] - y.values[plans.cols[entry] * y.value_step];
    if (measure->period > 0) gap = remainder(gap, measure->period);
    return plans.flow[entry] > 0 ? gap / distance : 0;
}

static double sign_of(double value) { return (value > 0) - (value < 0); }

Status line_pull(Worker *worker, const LineMeasure *measure, const LineCollection *xs,
                 const LineCollection *ys, LinePlans plans, const double *distances, const double *factors,
                 double *gradients[2]) {
    const double p = measure->p;
    for (int64_t item = 0; item < xs->size; item++) {
        const Source x = line_item(xs, item), y = line_item(ys, item);
        double *by_x = memset(gradients[0] + item * x.count, 0, (size_t)x.count * sizeof *by_x);
        double *by_y = memset(gradients[1] + item * y.count, 0, (size_t)y.count * sizeof *by_y);
        if (distances[item] == 0) continue; /* a minimum, so 0 is a subgradient */
        const int64_t entries = x.count + y.count - 1;
        int64_t attaining = item * entries;
        double attained = 0;
        for (int64_t entry = item * entries; entry < (item + 1) * entries; entry++) {
            TRY(worker_spend(worker, 10));
            const double gap = relative_gap(measure, x, y, plans, entry, distances[item]);
            /* At p = ∞ only the gap that equals the distance counts; wider ones carry mere rounding. */
            if (p == INFINITY) {
                if (fabs(fabs(gap) - 1) < fabs(fabs(attained) - 1)) attaining = entry, attained = gap;
                continue;
            }
            const double slope = p == 1               ? sign_of(gap)
                                 : p == 2 || gap == 0 ? gap
                                                      : copysign(pow(fabs(gap), p - 1), gap);
            by_x[plans.rows[entry]] += factors[item] * (plans.flow[entry] * slope);
            by_y[plans.cols[entry]] -= factors[item] * (plans.flow[entry] * slope);
        }
        if (attained != 0)
            by_y[plans.cols[attaining]] = -(by_x[plans.rows[attaining]] = factors[item] * sign_of(attained));
    }
    return STATUS_OK;
}
