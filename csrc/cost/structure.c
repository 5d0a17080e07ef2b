#include "cost/structure.h"

#include "cost/reader.h"

enum { SIZE = 16 };

/* Less the means of the rows and of the columns, which no plan feels, and scaled to 1. */
static void sample_costs(const CostSource *source, double costs[SIZE][SIZE]) {
    double means[2][SIZE] = {{0}}, mean = 0, largest = 0x1p-1000;
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) {
            const int32_t row = (int32_t)scramble_below((uint64_t)i, (uint32_t)source->sites[ROWS].count);
            const int32_t col =
                (int32_t)scramble_below((uint64_t)(SIZE + j), (uint32_t)source->sites[COLS].count);
            costs[i][j] = lesser(source_cost(source, row, col), source->cost->high);
            means[ROWS][i] += costs[i][j] / SIZE, means[COLS][j] += costs[i][j] / SIZE,
                mean += costs[i][j] / (SIZE * SIZE);
        }
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            largest = greater(fabs(costs[i][j] += mean - means[ROWS][i] - means[COLS][j]), largest);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) costs[i][j] *= 1 / largest;
}

/* The effective rank, (sum of s^2)^2 / (sum of s^4) over the singular values s, is about 8 for noise. */
bool has_smooth_costs(const CostSource *source) {
    if (source->method == &kd_method || source->cost->kind == COST_SPARSE)
        return source->method == &kd_method;
    double costs[SIZE][SIZE], squares = 0, fourths = 0;
    sample_costs(source, costs);
    for (int i = 0; i < SIZE; i++)
        for (int other = 0; other <= i; other++) {
            double dot = 0;
            for (int j = 0; j < SIZE; j++) dot += costs[i][j] * costs[other][j];
            squares += other == i ? dot : 0;
            fourths += (other == i ? 1 : 2) * dot * dot;
        }
    return squares * squares < 5 * fourths;
}
