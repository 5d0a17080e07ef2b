#include "cost/kd_tree.h"

#include "runtime/parallel.h"

/* Bounds are lowered by this share of their terms, which covers their rounding. */
static const double BOUND_MARGIN = 0x1p-49;

static int64_t box_span(int level) { return (int64_t)PANEL << (3 * level); }
static int64_t count_boxes(const Sites *sites, int level) { return (sites->count - 1) / box_span(level) + 1; }

static double *box_at(const Sites *sites, int dimensions, int level, int64_t box) {
    return sites->kd_tree->families[level] + box / FAN * family_doubles(dimensions) + box % FAN;
}

static void measure_box(const Sites *sites, int dimensions, int level, int64_t box) {
    double *fields = box_at(sites, dimensions, level, box);
    const int64_t end = min_int((box + 1) * box_span(level), sites->count);
    for (int k = 0; k < dimensions; k++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t first = box * box_span(level); first < end; first += PANEL) {
            const double *values = panel_point(sites, dimensions, (int32_t)first) + k * PANEL;
            for (int at = 0; at < PANEL; at++)
                low = lesser(values[at], low), high = greater(values[at], high);
        }
        const double centre = (low + high) / 2;
        fields[box_field(BOX_CENTRE, k)] = centre;
        fields[box_field(BOX_HALF_WIDTH, k)] = greater(high - centre, centre - low) * (1 + BOUND_MARGIN);
    }
}

Status kd_tree_build(Sites *sites, int dimensions, Worker *worker) {
    KdTree *tree = sites->kd_tree = ARENA_ARRAY(&worker->arena, KdTree, 1);
    double *offset = ARENA_ARRAY(&worker->arena, double, round_up(sites->count, PANEL));
    TRY(worker_memory(worker));
    *tree = (KdTree){.offset = offset};
    for (int64_t boxes = INT64_MAX; boxes > FAN; tree->levels++) {
        const int level = tree->levels;
        boxes = count_boxes(sites, level);
        const int64_t doubles = round_up(boxes, FAN) / FAN * family_doubles(dimensions);
        tree->families[level] = ARENA_ARRAY(&worker->arena, double, doubles);
        TRY(worker_memory(worker));
        memset(tree->families[level], 0, (size_t)doubles * sizeof(double));
        for (int64_t box = 0; box < boxes; box++) measure_box(sites, dimensions, level, box);
        for (int64_t box = boxes; box % FAN; box++) {
            double *unused = box_at(sites, dimensions, level, box);
            unused[box_field(BOX_FLOOR, 0)] = unused[box_field(BOX_HEIGHT, 0)] = INFINITY;
        }
        TRY(worker_spend(worker, (int64_t)sites->count * dimensions));
    }
    return STATUS_OK;
}

/* Solves the normal equations in place; the last column is the right-hand side. A direction in which the
 * points hardly spread gets no slope. */
static void solve_slopes(int dimensions, double moments[][KD_MOST_DIMENSIONS + 1], double *slope) {
    double spread[KD_MOST_DIMENSIONS];
    for (int k = 0; k < dimensions; k++) spread[k] = moments[k][k];
    for (int k = 0; k < dimensions; k++) {
        slope[k] = moments[k][k] > 1e-9 * spread[k] + 0x1p-900 ? 1 / moments[k][k] : 0;
        for (int row = k + 1; row < dimensions; row++)
            for (int col = row; col <= dimensions; col++)
                moments[row][col] -= moments[k][row] * slope[k] * moments[k][col];
    }
    for (int k = dimensions - 1; k >= 0; k--) {
        double rest = moments[k][dimensions];
        for (int col = k + 1; col < dimensions; col++) rest -= moments[k][col] * slope[col];
        slope[k] *= rest;
    }
}

/* Least squares on up to 64 of the box's points. Any slope gives a valid bound; a good one gives a tight
 * one. */
static inline void fit_slopes(const Sites *sites, int dimensions, int64_t first, int64_t end, double *slope) {
    enum { SAMPLE = 64 };
    const int taken = (int)min_int(end - first, SAMPLE);
    const int64_t step = (end - first) / taken;
    double sample[KD_MOST_DIMENSIONS + 1][SAMPLE], moments[KD_MOST_DIMENSIONS][KD_MOST_DIMENSIONS + 1];
    for (int at = 0; at < taken; at++) {
        const int32_t place = (int32_t)(first + at * step);
        for (int k = 0; k < dimensions; k++) sample[k][at] = panel_point(sites, dimensions, place)[k * PANEL];
        sample[dimensions][at] = sites->kd_tree->offset[place];
    }
    for (int k = 0; k <= dimensions; k++) {
        double mean = 0;
        for (int at = 0; at < taken; at++) mean += sample[k][at];
        for (int at = 0; at < taken; at++) sample[k][at] -= mean / taken;
    }
    for (int row = 0; row < dimensions; row++)
        for (int col = row; col <= dimensions; col++) {
            double sum = 0;
            for (int at = 0; at < taken; at++) sum += sample[row][at] * sample[col][at];
            moments[row][col] = sum;
        }
    solve_slopes(dimensions, moments, slope);
    for (int k = 0; k < dimensions; k++)
        if (!(fabs(slope[k]) < 0x1p100)) slope[k] = 0;
}

static void fit_box(const Sites *sites, int dimensions, int level, int64_t box) {
    double *fields = box_at(sites, dimensions, level, box), slope[KD_MOST_DIMENSIONS], tilt = 0;
    const int64_t start = box * box_span(level), end = min_int(start + box_span(level), sites->count);
    fit_slopes(sites, dimensions, start, end, slope);
    for (int k = 0; k < dimensions; k++) {
        fields[box_field(BOX_SLOPE, k)] = slope[k];
        tilt += fabs(slope[k]) * fields[box_field(BOX_HALF_WIDTH, k)];
    }
    double floors[PANEL], heights[PANEL], floor = INFINITY, height = INFINITY;
    for (int at = 0; at < PANEL; at++) floors[at] = heights[at] = INFINITY;
    for (int64_t first = start; first < end; first += PANEL) {
        const double *offset = sites->kd_tree->offset + first,
                     *panel = panel_point(sites, dimensions, (int32_t)first);
        double level_offset[PANEL];
        memcpy(level_offset, offset, sizeof level_offset);
        for (int k = 0; k < dimensions; k++)
            for (int at = 0; at < PANEL; at++)
                level_offset[at] -= slope[k] * (panel[k * PANEL + at] - fields[box_field(BOX_CENTRE, k)]);
        for (int at = 0; at < PANEL; at++)
            floors[at] = lesser(offset[at], floors[at]), heights[at] = lesser(level_offset[at], heights[at]);
    }
    for (int at = 0; at < PANEL; at++)
        floor = lesser(floors[at], floor), height = lesser(heights[at], height);
    fields[box_field(BOX_FLOOR, 0)] = floor;
    fields[box_field(BOX_HEIGHT, 0)] = height - BOUND_MARGIN * (lesser(fabs(height), 0x1p1000) + 2 * tilt);
}

Status kd_tree_fit(const Sites *sites, int dimensions, Worker *worker, const double *offset, double sign) {
    const KdTree *tree = sites->kd_tree;
    for (int32_t k = 0; k < round_up(sites->count, PANEL); k++)
        tree->offset[k] = k < sites->count ? sign * offset[k] : INFINITY;
    for (int level = 0; level < tree->levels; level++)
        for (int64_t box = 0; box < count_boxes(sites, level); box++) {
            fit_box(sites, dimensions, level, box);
            TRY(worker_spend(worker, 200 + box_span(level)));
        }
    return STATUS_OK;
}
