#include "line/line.h"

#include <string.h>

#include "line/circle.h"
#include "line/condense.h"
#include "line/distance.h"
#include "line/tally.h"
#include "runtime/parallel.h"

static const double SORT_NANOSECONDS = 5, MERGE_NANOSECONDS = 1, CIRCLE_NANOSECONDS = 300; /* per value */
static const double ITEM_NANOSECONDS = 60;

static Status checked(double distance) { return isinf(distance) ? STATUS_OVERFLOW : STATUS_OK; }

/* The sorted values and their levels; a bucket for each value of one sample; and the sort of a short pile. */
static void reserve_for_sorting(Worker *worker, const Sample *u, const Sample *v, bool of_cdfs) {
    const int64_t each = u->weights || v->weights || of_cdfs ? 16 : 8, longest = max_int(u->count, v->count);
    const int64_t values = count_with_atoms(u) + count_with_atoms(v);
    arena_reserve(&worker->arena, (size_t)(each * values + 2 * longest + 32 * min_int(longest, 1 << 15)));
}

static Status measure_samples(Worker *worker, const LineMeasure *measure, Sample u, Sample v,
                              double *distance) {
    const double p = measure->p;
    *distance = NAN;
    if (u.survey.has_nan || v.survey.has_nan) return STATUS_OK;
    if (measure->period > 0) return circle_distance(worker, &u, &v, p, measure->period, distance);
    TRY(DISPATCH(tally_sample)(worker, &u, v.count));
    TRY(DISPATCH(tally_sample)(worker, &v, 0));
    double correction = 0;
    if (p == 1) TRY(DISPATCH(condense)(worker, &u, &v, &correction));
    reserve_for_sorting(worker, &u, &v, measure->of_cdfs);
    Quantiles a, b;
    TRY(find_quantiles(worker, u, &a));
    TRY(find_quantiles(worker, v, &b));
    if (measure->of_cdfs && p > 1)
        TRY(DISPATCH(cdf_distance)(worker, a, b, p, distance));
    else
        TRY(DISPATCH(quantile_distance)(worker, a, b, p, distance));
    *distance += correction;
    return checked(*distance);
}

Status line_distance(Worker *worker, const LineMeasure *measure, Source u, Source v, double *distance) {
    Sample a, b;
    TRY(load_sample(worker, u, measure->nan_policy, &a));
    TRY(load_sample(worker, v, measure->nan_policy, &b));
    return measure_samples(worker, measure, a, b, distance);
}

static double mean_count(const LineCollection *items) {
    double total = 0;
    for (int64_t k = 0; k < items->size; k++) total += (double)items->counts[k];
    return total / (double)max_int(items->size, 1);
}

typedef struct {
    const LineMeasure *measure;
    const LineCollection *sides[2];
    Sample shared[2]; /* of a side with one item for all */
    double *distances;
} Pairs;

/* Sorts a sample that many pairs use, so that each of them finds it in order. */
static Status load_shared(Worker *worker, Source source, NanPolicy policy, Sample *sample) {
    TRY(load_sample(worker, source, policy, sample));
    return sample->survey.has_nan ? STATUS_OK : sort_sample(worker, sample);
}

static Status measure_pair(void *context, Worker *worker, int64_t item) {
    const Pairs *pairs = context;
    Sample samples[2] = {pairs->shared[0], pairs->shared[1]};
    for (int s = 0; s < 2; s++)
        if (!samples[s].values)
            TRY(load_sample(worker, line_item(pairs->sides[s], item), pairs->measure->nan_policy,
                            samples + s));
    return measure_samples(worker, pairs->measure, samples[0], samples[1], pairs->distances + item);
}

Status line_pairs(Worker *worker, const LineMeasure *measure, const LineCollection *xs,
                  const LineCollection *ys, double *distances, int64_t *failed_item) {
    Pairs pairs = {.measure = measure, .sides = {xs, ys}, .distances = distances};
    const int64_t count = xs->size == 1 ? ys->size : xs->size;
    *failed_item = 0;
    for (int s = 0; s < 2; s++)
        if (pairs.sides[s]->size == 1 && count > 1)
            TRY(load_shared(worker, line_item(pairs.sides[s], 0), measure->nan_policy, pairs.shared + s));
    const double each = measure->period > 0 ? CIRCLE_NANOSECONDS : SORT_NANOSECONDS;
    const double nanoseconds = ITEM_NANOSECONDS + each * (mean_count(xs) + mean_count(ys));
    return parallel_for(worker, count, nanoseconds, measure_pair, &pairs, failed_item);
}

typedef struct {
    const LineCollection *xs, *ys;
    Quantiles *sorted; /* those of xs, then those of ys */
    double p, *distances;
} Matrix;

static Source matrix_item(const Matrix *matrix, int64_t item) {
    const int64_t rows = matrix->xs->size;
    return item < rows ? line_item(matrix->xs, item) : line_item(matrix->ys, item - rows);
}

/* Room for the values of an item, and behind them for its levels if it has weights. */
static int64_t room_for(Source source) { return source.weights ? 2 * source.count + 1 : source.count; }

static Status sort_item(void *context, Worker *worker, int64_t item) {
    const Matrix *matrix = context;
    Sample sample;
    Quantiles sorted, *kept = matrix->sorted + item;
    TRY(load_sample(worker, matrix_item(matrix, item), NAN_RAISE, &sample));
    /* Whatever gains weights here is under half as long, so its levels fit too. */
    TRY(DISPATCH(tally_sample)(worker, &sample, 0));
    TRY(find_quantiles(worker, sample, &sorted));
    double *room = (double *)kept->values;
    const size_t bytes = (size_t)sorted.count * sizeof *room;
    sorted.values = memcpy(room, sorted.values, bytes);
    if (sorted.levels) sorted.levels = memcpy(room + sorted.count, sorted.levels, bytes + sizeof *room);
    *kept = sorted;
    return STATUS_OK;
}

/* Within one collection, each item takes the half of the others that follow it around a ring. */
static void locate_pair(const Matrix *matrix, int64_t pair, int64_t *row, int64_t *col) {
    const int64_t size = matrix->xs->size, each = matrix->ys ? matrix->ys->size : (size - 1) / 2;
    const bool opposite = pair >= size * each; /* left over when the size is even */
    *row = opposite ? pair - size * each : pair / each;
    *col = opposite ? each : pair % each;
    if (matrix->ys) return;
    const int64_t first = *row, second = first + 1 + *col;
    /* The lower index goes first, as in a single call: the last digit may depend on the order. */
    *row = second < size ? first : second - size;
    *col = second < size ? second : first;
}

static Status measure_entry(void *context, Worker *worker, int64_t pair) {
    const Matrix *matrix = context;
    const int64_t rows = matrix->xs->size, cols = matrix->ys ? matrix->ys->size : rows;
    int64_t row, col;
    locate_pair(matrix, pair, &row, &col);
    const Quantiles *u = matrix->sorted + row, *v = matrix->sorted + (matrix->ys ? rows : 0) + col;
    double *entry = matrix->distances + row * cols + col;
    TRY(DISPATCH(quantile_distance)(worker, *u, *v, matrix->p, entry));
    if (!matrix->ys) matrix->distances[col * cols + row] = *entry;
    return checked(*entry);
}

Status line_matrix(Worker *worker, double p, const LineCollection *xs, const LineCollection *ys,
                   double *distances, int64_t *failed_item) {
    const int64_t rows = xs->size, cols = ys ? ys->size : rows, items = ys ? rows + cols : rows;
    const Matrix matrix = {xs, ys, ARENA_ARRAY(&worker->arena, Quantiles, items), p, distances};
    int64_t total = 0;
    for (int64_t k = 0; k < items; k++) total += room_for(matrix_item(&matrix, k));
    double *room = ARENA_ARRAY(&worker->arena, double, total);
    TRY(worker_memory(worker));
    for (int64_t k = 0; k < items; room += room_for(matrix_item(&matrix, k++)))
        matrix.sorted[k].values = room;
    const double values = mean_count(xs) + mean_count(ys ? ys : xs);
    const double sorting = ITEM_NANOSECONDS + SORT_NANOSECONDS * values / 2;
    TRY(parallel_for(worker, items, sorting, sort_item, (void *)&matrix, failed_item));

    for (int64_t k = 0; k < rows && !ys; k++) distances[k * cols + k] = 0;
    const Status status = parallel_for(worker, ys ? rows * cols : rows * (rows - 1) / 2,
                                       ITEM_NANOSECONDS + MERGE_NANOSECONDS * values, measure_entry,
                                       (void *)&matrix, failed_item);
    if (status == STATUS_OVERFLOW) {
        int64_t row, col;
        locate_pair(&matrix, *failed_item, &row, &col);
        *failed_item = row * cols + col;
    }
    return status;
}
