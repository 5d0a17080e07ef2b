/* From bytes to costs, weights and rules. */
#include "checks.h"

static const uint8_t *next_byte;
static size_t bytes_left;
static uint64_t counter;

void start_drawing(const uint8_t *bytes, size_t count, uint64_t seed) {
    next_byte = bytes, bytes_left = count, counter = seed << 32;
}

int draw_below(int bound) {
    if (bytes_left == 0 || bound > 256) return (int)scramble_below(counter++, (uint32_t)bound);
    bytes_left--;
    return *next_byte++ % bound;
}

static double draw_fraction(void) {
    const double whole = draw_below(256), high = scramble(counter++);
    return (whole + (high + scramble(counter++) * 0x1p-32) * 0x1p-32) / 256;
}

enum { MOST_BUFFERS = 4096 };
Buffer buffers[MOST_BUFFERS];
int buffer_count;

void *new_buffer(int64_t count, int64_t size, bool input) {
    void *data = calloc((size_t)max_int(count, 1), (size_t)size);
    REQUIRE(data && buffer_count < MOST_BUFFERS, "out of room");
    buffers[buffer_count++] = (Buffer){data, count, size, input};
    return data;
}

void free_buffers(void) {
    while (buffer_count > 0) free(buffers[--buffer_count].data);
}

const void *store_values(const double *values, int64_t count, bool single) {
    if (!single) return memcpy(INPUT(double, count), values, (size_t)count * sizeof *values);
    float *floats = INPUT(float, count);
    for (int64_t k = 0; k < count; k++) floats[k] = (float)values[k];
    return floats;
}

int32_t draw_count(int32_t most) {
    return 1 + draw_below((int)min_int(most, ONE_OF(3, 8, 8, 16, 24, 40, most)));
}

static double draw_value(int style, int64_t k, bool extreme) {
    if (style == 0) return draw_below(3);
    if (style == 1) return draw_below(100) - 20;
    if (style == 2) return 0.1 * draw_below(10); /* ties on paper only */
    if (style == 3) return (double)k + draw_below(2);
    if (style == 4) return 1e6 + draw_fraction();
    if (style == 5 && extreme) return ldexp(1, draw_below(200) - 100);
    if (style == 6 && extreme && draw_below(8) == 0) return ONE_OF(1e9, 1e18, 1e30, 1e300, -1e18, 1e-300);
    if (style == 8 && draw_below(8) >= k % 3) return k % 5 == 0; /* spikes amid distinct values */
    if (style == 7) return power(4 * draw_fraction() - 2, 5);    /* a dense core and long tails */
    return draw_fraction();
}

double *draw_values(int64_t count, bool extreme) {
    double *values = INPUT(double, count);
    const int style = draw_below(9);
    const double scale =
        extreme ? ONE_OF(1, 1, 1, 1, 1, -1, 1e-30, 1e30, 1e-160, 1e150, 1e-300, 1e300, 1, 1, 1, 1e-321) : 1;
    for (int64_t k = 0; k < count; k++)
        values[k] = lesser(greater(scale * draw_value(style, k, extreme), -1.7e308), 1.7e308);
    return values;
}

double *draw_weights(int32_t count) {
    double *weights = INPUT(double, count);
    const int style = draw_below(8);
    const double scale = ONE_OF(1, 1, 1, 1, 1, 1, 1, 1, 0.1, 1e-20, 1e-280, 1e280);
    for (int32_t k = 0; k < count; k++) {
        double weight = style == 0 ? 1 : style <= 3 ? draw_below(3) : draw_fraction();
        if (style == 3 && draw_below(4) == 0) weight = ONE_OF(1e-9, 1e-13, 1e-15, 1e-17, 1e-300, 1e18);
        if (style == 4) weight = ldexp(weight, -draw_below(80));
        if (style == 5) weight = 0.1 * draw_below(4);
        weights[k] = scale * weight;
    }
    if (weights[0] == 0) weights[draw_below(count)] = scale;
    return weights;
}

double total_of(const double *weights, int32_t count) {
    Real total = 0;
    for (int32_t k = 0; k < count; k++) total += weights[k];
    return (double)total;
}

double *draw_weights_for(Totals totals, int32_t count) {
    double *weights = draw_weights(count);
    const double total = total_of(weights, count);
    for (int32_t k = 0; k < count && (totals == TOTALS_CLOSE || totals == TOTALS_EQUAL); k++)
        weights[k] /= total;
    return weights;
}

/* Turns some of the vectors almost parallel to others, and returns all at unit length. */
static double *draw_directions(double *vectors, int64_t count, int32_t d, bool extreme) {
    const int64_t originals = extreme ? ONE_OF(count, count, count, (count + 1) / 2, 3, 1) : count;
    const double noise = ONE_OF(0, 1e-4, 1e-8, 1e-14);
    double *directions = INPUT(double, count *d);
    for (int64_t i = 0; i < count; i++) {
        double *vector = vectors + i * d, length = 0;
        const double size = i < originals ? 1 : ONE_OF(1, 3, 0.7, 1e-200, 1e200);
        for (int k = 0; k < d && i >= originals; k++)
            vector[k] = size * (vectors[i % originals * d + k] + noise * vector[k]);
        for (int k = 0; k < d; k++) length = hypot(length, vector[k]);
        if (length == 0) vector[0] = length = 1;
        for (int k = 0; k < d; k++) directions[i * d + k] = vector[k] / length;
    }
    return directions;
}

static void draw_points(Cost *cost) {
    cost->metric = (Metric)draw_below(4);
    cost->p = ONE_OF(1, 1, 2, 2, 1.5, 3, 7, 100, 1, 20);
    const int32_t d = cost->dimensions = cost->metric == METRIC_COSINE
                                             ? ONE_OF(2, 2, 3, 3, 4, 6, 7, 7, 10, 33)
                                             : ONE_OF(1, 1, 2, 2, 3, 4, 5, 9, 17, 40);
    const int64_t total = cost->count[ROWS] + cost->count[COLS];
    const bool cosine = cost->metric == METRIC_COSINE;
    double *points = draw_values(total * d, cost->p < 10 && !cosine); /* so that a Real holds the powers */
    const int64_t start = draw_below(8) ? cost->count[ROWS] * d : 0;
    if (cosine) {
        EACH_SIDE cost->vectors[side] = points + side * start;
        points = draw_directions(points, total, d, cost->p < 10);
    }
    EACH_SIDE cost->points[side] = points + side * start;
}

static void draw_matrix(Cost *cost) {
    const int32_t rows = cost->count[ROWS], cols = cost->count[COLS];
    const bool smooth = draw_below(3) == 0, banded = draw_below(4) == 0;
    const int forbidden = ONE_OF(0, 0, 0, 1, 4, 10); /* in 16 */
    const double steepness = ONE_OF(1, 1, 1, 2, 12, 40);
    const int32_t first_col = draw_below(2) * rows; /* at 0, smooth costs may be a metric */
    cost->single = draw_below(4) == 0;
    const double *drawn = draw_values(smooth ? rows + cols : rows * cols, true);
    double *values = SCRATCH(double, rows *cols);
    int64_t *starts = SCRATCH(int64_t, rows + 1), count = 0;
    int32_t *indices = SCRATCH(int32_t, rows *cols);
    for (int32_t i = 0; i < rows; starts[++i] = count) {
        for (int32_t j = 0; j < cols; j++) {
            const bool allowed = forbidden == 0 || (banded ? abs(i * cols / rows - j) <= forbidden
                                                           : draw_below(16) >= forbidden);
            if (!allowed && cost->kind == COST_SPARSE) continue;
            const double value =
                smooth ? pow(fabs(drawn[i] - drawn[first_col + j]), steepness) : drawn[i * cols + j];
            const double limit = cost->single ? 3e38 : 1.7e308;
            values[count] = allowed        ? lesser(greater(value, -limit), limit)
                            : cost->negate ? -INFINITY
                                           : INFINITY;
            indices[count++] = j;
        }
    }
    cost->values = store_values(values, count, cost->single);
    if (cost->kind == COST_SPARSE) cost->starts = starts, cost->indices = indices;
}

/* `count` is the caller's shape. Keeps the cost's `negate`. */
void draw_cost(Cost *cost, const int32_t count[2], CostKind kind) {
    const bool transposed = kind == COST_DENSE && draw_below(4) == 0;
    *cost = (Cost){.kind = kind,
                   .count = {count[transposed], count[!transposed]},
                   .negate = cost->negate,
                   .transposed = transposed};
    kind == COST_POINTS ? draw_points(cost) : draw_matrix(cost);
}

/* Any rule but the matchings' own. */
void draw_rule(Problem *problem, const Cost *cost) {
    problem->totals = (Totals)draw_below(TOTALS_OPTIONAL);
    if (problem->totals == TOTALS_NORMALISE && cost->kind != COST_POINTS) problem->totals = TOTALS_CLOSE;
    problem->root = problem->totals == TOTALS_NORMALISE;
    problem->per_unit = !problem->root && draw_below(4) == 0;
    problem->mass = ONE_OF(1, 1, 2, 3, 0.5, 0.1, 1e-12, 1e-285);
    problem->penalty = ONE_OF(NAN, 0, 1, 1e6);
}
