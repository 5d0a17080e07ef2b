#include "cost/screen.h"

#include "cost/metric.h"
#include "runtime/vector32.h"

/* Twelve accumulators, two operands and a broadcast fill the sixteen registers of AVX2. */
enum { TILE_ROWS = 6, TILE_VECTORS = 2 };

ALWAYS_INLINE Floats lower_cost(Floats squared, double exponent) {
    squared = (Floats)((Ints)squared & (Ints)(squared > 0));
    if (exponent == 1) return squared;
    if (exponent == 0.5) return floats_sqrt(squared) * (1 - 0x1p-22f);
    for (int lane = 0; lane < FLOAT_LANES; lane++) {
        const double cost = pow(squared[lane], exponent);
        squared[lane] = cost > 0x1p-120 ? (float)(cost * (1 - 0x1p-22)) : 0;
    }
    return squared;
}

void KERNEL(screen_block)(const Cost *cost, const float *points, const float *norms, int32_t count,
                          const Screen *screen, int32_t first, int32_t end, float *out, int64_t stride) {
    const int64_t dimensions = cost->dimensions;
    const double exponent = kernel_exponent(cost);
    for (int32_t j = first; j < end; j += TILE_VECTORS * FLOAT_LANES) {
        const float *panel = screen->panels + (j - j % SCREEN_PANEL) * dimensions + j % SCREEN_PANEL;
        for (int32_t i = 0; i < count; i += TILE_ROWS) {
            Floats dot[TILE_ROWS][TILE_VECTORS] = {{{0}}}, sums[TILE_ROWS][TILE_VECTORS];
            const float *rows = points + i * dimensions;
            for (int64_t k = 0; k < dimensions; k++) {
                const Floats left = floats_load(panel + k * SCREEN_PANEL);
                const Floats right = floats_load(panel + k * SCREEN_PANEL + FLOAT_LANES);
#pragma GCC unroll 6
                for (int r = 0; r < TILE_ROWS; r++) {
                    const Floats x = floats_all(rows[r * dimensions + k]);
                    dot[r][0] = floats_multiply_add(x, left, dot[r][0]);
                    dot[r][1] = floats_multiply_add(x, right, dot[r][1]);
                }
            }
#pragma GCC unroll 6
            for (int r = 0; r < TILE_ROWS; r++) sums[r][0] = dot[r][0], sums[r][1] = dot[r][1];
            for (int r = 0; r < min_int(TILE_ROWS, count - i); r++)
                for (int v = 0; v < TILE_VECTORS; v++) {
                    const Floats squared =
                        floats_load(screen->norms + j + v * FLOAT_LANES) + norms[i + r] - 2 * sums[r][v];
                    floats_store(out + (i + r) * stride + j + v * FLOAT_LANES, lower_cost(squared, exponent));
                }
        }
    }
}

double KERNEL(narrow_point)(const double *point, const double *centre, double scale, int32_t dimensions,
                            float *out) {
    Vec squares = vec_all(0);
    int32_t k = 0;
    for (; k + LANES <= dimensions; k += LANES) {
        const Vec value = (vec_load(point + k) - vec_load(centre + k)) * scale;
        const HalfVec narrow = __builtin_convertvector(value, HalfVec);
        memcpy(out + k, &narrow, sizeof narrow);
        squares = vec_multiply_add(value, value, squares);
    }
    double sum = vec_sum(squares);
    for (; k < dimensions; k++) {
        const double value = (point[k] - centre[k]) * scale;
        out[k] = (float)value;
        sum += value * value;
    }
    return sum;
}
