#include "simplex/scaling.h"

#include "runtime/vector32.h"
#include "simplex/row_least.h"

/* The cost that halves the kernel, as a share of the spread. A third step costs what it saves. */
static const double FIRST_BLUR = 0.1, LAST_BLUR = 0.02;

enum { GROUP = 4 };                                            /* rows that are scaled together */
enum { ONE = 127 << 23, OCTAVE = 1 << 23, MOST_OCTAVES = 30 }; /* in a float's bits */

typedef struct {
    const ArcMatrix *matrix;
    int32_t rows, width; /* the width is a whole number of vectors */
    float *kernel;       /* with rows to make whole groups */
    float *row_weight, *col_weight;
    float *factor, *sum; /* by column */
} Scaling;

ALWAYS_INLINE Vec finite_or_zero(Vec value) { return (Vec)((Mask)value & (Mask)(vec_abs(value) < INFINITY)); }

/* Takes out each column's mean cost. Returns the mean of what is left above each row's least. */
static double centre_columns(const Scaling *scaling, double *price) {
    const int64_t stride = scaling->matrix->stride;
    const double *costs = scaling->matrix->costs;
    for (int64_t j = 0; j < stride; j += LANES) {
        Vec mean = vec_all(0);
        for (int32_t i = 0; i < scaling->rows; i++)
            mean += finite_or_zero(vec_load(costs + i * stride + j)) * (double)scaling->row_weight[i];
        vec_store(price + j, -mean);
    }
    double spread = 0;
    for (int32_t i = 0; i < scaling->rows; i++)
        spread -= scaling->row_weight[i] * row_least(costs + i * stride, price, stride);
    return spread;
}

/* 2^-(reduced cost / blur) */
static void write_kernel(const Scaling *scaling, const double *price, double blur) {
    const int64_t stride = scaling->matrix->stride;
    const double slope = OCTAVE / blur;
    for (int32_t i = 0; i < scaling->rows; i++) {
        const double *costs = scaling->matrix->costs + i * stride, least = row_least(costs, price, stride);
        for (int64_t j = 0; j < stride; j += LANES) {
            const Vec fall = (vec_load(costs + j) + vec_load(price + j) - least) * slope;
            const Vec clipped = vec_max(vec_min(fall, vec_all(MOST_OCTAVES * OCTAVE)), vec_all(0));
            const HalfInts bits = ONE - __builtin_convertvector(clipped, HalfInts);
            memcpy(scaling->kernel + i * scaling->width + j, &bits, sizeof bits);
        }
    }
}

/* Scales the rows to their weights, and then the columns to theirs. */
ALWAYS_INLINE void scale_once(Scaling scaling) {
    const int32_t width = scaling.width;
    for (int32_t i = 0; i < scaling.rows; i += GROUP) {
        const float *kernel = scaling.kernel + i * width;
        Floats share[GROUP] = {{0}};
        for (int32_t j = 0; j < width; j += FLOAT_LANES)
            for (int k = 0; k < GROUP; k++)
                share[k] = floats_multiply_add(floats_load(kernel + k * width + j),
                                               floats_load(scaling.factor + j), share[k]);
        for (int k = 0; k < GROUP; k++)
            share[k] = floats_all(scaling.row_weight[i + k] / floats_sum(share[k]));
        for (int32_t j = 0; j < width; j += FLOAT_LANES) {
            Floats sum = floats_load(kernel + j) * share[0];
            for (int k = 1; k < GROUP; k++)
                sum = floats_multiply_add(floats_load(kernel + k * width + j), share[k], sum);
            floats_store(scaling.sum + j, floats_load(scaling.sum + j) + sum);
        }
    }
    for (int32_t j = 0; j < width; j += FLOAT_LANES) {
        floats_store(scaling.factor + j, floats_load(scaling.col_weight + j) / floats_load(scaling.sum + j));
        floats_store(scaling.sum + j, floats_all(0x1p-100f));
    }
}

static void refine(const Scaling *scaling, double *price, double blur, int rounds) {
    write_kernel(scaling, price, blur);
    for (int32_t j = 0; j < scaling->width; j += FLOAT_LANES) {
        floats_store(scaling->factor + j, floats_load(scaling->col_weight + j));
        floats_store(scaling->sum + j, floats_all(0x1p-100f));
    }
    while (rounds-- > 0) scale_once(*scaling);
    for (int64_t j = 0; j < scaling->matrix->stride; j += LANES) {
        HalfInts factor, weight;
        memcpy(&factor, scaling->factor + j, sizeof factor),
            memcpy(&weight, scaling->col_weight + j, sizeof weight);
        const Vec rise = __builtin_convertvector(weight, Vec) - __builtin_convertvector(factor, Vec);
        vec_store(price + j, vec_load(price + j) + rise * (blur / OCTAVE));
    }
}

static void write_weights(const Simplex *simplex, int32_t first, int32_t count, int32_t padded, float *out) {
    const double scale = 1 / simplex->total;
    for (int32_t k = 0; k < count; k++) out[k] = (float)greater(simplex->weight[first + k] * scale, 0x1p-24);
    for (int32_t k = count; k < padded; k++) out[k] = 0;
}

Status KERNEL(price_by_scaling)(const Simplex *simplex, double *price) {
    Arena *arena = &simplex->worker->arena;
    const ArenaMark mark = arena_mark(arena);
    const ArcMatrix *matrix = simplex->arcs;
    const int32_t cols = simplex->tree.root, rows = simplex->tree.count - cols - 1;
    const int32_t height = (int32_t)round_up(rows, GROUP),
                  width = (int32_t)round_up(matrix->stride, FLOAT_LANES);
    const Scaling scaling = {matrix,
                             rows,
                             width, ARENA_ARRAY(arena, float, height * width),
                             ARENA_ARRAY(arena, float, height),
                             ARENA_ARRAY(arena, float, width),
                             ARENA_ARRAY(arena, float, width),
                             ARENA_ARRAY(arena, float, width)};
    TRY(worker_memory(simplex->worker));
    write_weights(simplex, cols + 1, rows, height, scaling.row_weight);
    write_weights(simplex, 0, cols, width, scaling.col_weight);
    /* The padding has no weight, so any positive kernel will do for it. */
    for (int32_t i = 0; i < height; i++)
        for (int32_t j = i < rows ? width - FLOAT_LANES : 0; j < width; j += FLOAT_LANES)
            floats_store(scaling.kernel + i * width + j, floats_all(1));
    const double spread = centre_columns(&scaling, price);
    if (spread > 0x1p-900 && spread < INFINITY) {
        const int rounds = (int)sqrt((rows + cols) / 2.0);
        refine(&scaling, price, FIRST_BLUR * spread, rounds);
        refine(&scaling, price, LAST_BLUR * spread, rounds);
    }
    arena_release(arena, mark);
    return STATUS_OK;
}
