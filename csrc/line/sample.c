#include "line/sample.h"

#include <string.h>

#include "line/levels.h"

/* Weights within this range are used as they are; others are scaled so that the largest is near 2^100. */
static const double LEAST_PLAIN_WEIGHT = 1e-100, MOST_PLAIN_WEIGHT = 1e100;
/* No scaled weight falls below this, 1e-328 of the largest, so none vanishes from a level. */
static const double LEAST_SCALED_WEIGHT = 0x1p-990;
/* With under one value in so many outside the atoms, weights are quicker than the copies. */
enum { LEAST_REST = 6 };

double weight_factor(double largest) { return ldexp(1, (100 - ilogb(largest)) / 2); }

/* The columns of a table are read in order, and each fetches its share of the cache lines for the next
 * few. */
static Status make_contiguous(Worker *worker, const double **x, int64_t n, int64_t step) {
    if (step == 1) return STATUS_OK;
    double *copy = ARENA_ARRAY(&worker->arena, double, n);
    TRY(worker_memory(worker));
    const double *from = *x;
    const int64_t turn = (int64_t)((uintptr_t)from / sizeof *from % LINE_DOUBLES);
    for (int64_t first = 0; first < n; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, n);
        TRY(worker_spend(worker, 4 * (end - first)));
        int64_t i = first;
        for (; i + LINE_DOUBLES < end; i += LINE_DOUBLES) {
            __builtin_prefetch(from + (i + turn) * step + LINE_DOUBLES, 0, 2);
            for (int k = 0; k < LINE_DOUBLES; k++) copy[i + k] = from[(i + k) * step];
        }
        for (; i < end; i++) copy[i] = from[i * step];
    }
    *x = copy;
    return STATUS_OK;
}

/* Copies what is not NaN and has weight, then surveys it afresh. */
static Status keep_present(Worker *worker, Sample *sample, Survey *weights) {
    const int64_t n = sample->count;
    double *values = ARENA_ARRAY(&worker->arena, double, n);
    double *scaled = sample->weights ? ARENA_ARRAY(&worker->arena, double, n) : NULL;
    TRY(worker_memory(worker));
    const double factor = weight_factor(weights->most);
    int64_t kept = 0;
    for (int64_t i = 0; i < n; i++) {
        if (i % STRETCH == STRETCH - 1) TRY(worker_spend(worker, 2 * STRETCH));
        const double value = sample->values[i], weight = scaled ? sample->weights[i] : 1;
        values[kept] = value;
        if (scaled) scaled[kept] = greater(weight * factor * factor, LEAST_SCALED_WEIGHT);
        kept += !isnan(value) & (weight > 0);
    }
    if (kept == 0) return STATUS_BAD_VALUE;
    *sample = (Sample){.values = values, .weights = scaled, .count = kept};
    if (scaled) TRY(DISPATCH(survey_values)(worker, scaled, kept, weights));
    return DISPATCH(survey_values)(worker, values, kept, &sample->survey);
}

/* The largest weight of a value that is not NaN, which sets the scale once the others are omitted. */
static Status largest_present(Worker *worker, const Sample *sample, double *largest) {
    double most = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        if (i % STRETCH == STRETCH - 1) TRY(worker_spend(worker, STRETCH));
        most = greater(isnan(sample->values[i]) ? 0 : sample->weights[i], most);
    }
    *largest = most;
    return most > 0 ? STATUS_OK : STATUS_BAD_VALUE;
}

Status load_sample(Worker *worker, Source source, NanPolicy policy, Sample *sample) {
    const int64_t n = source.count;
    if (n == 0) return STATUS_BAD_VALUE;
    Survey weights = {.least = 1, .most = 1};
    if (source.weights) {
        TRY(make_contiguous(worker, &source.weights, n, source.weight_step));
        TRY(DISPATCH(survey_values)(worker, source.weights, n, &weights));
        if (weights.has_nan || weights.least < 0 || weights.most <= 0 || isinf(weights.most))
            return STATUS_BAD_VALUE;
    }
    TRY(make_contiguous(worker, &source.values, n, source.value_step));
    *sample = (Sample){.values = source.values, .weights = source.weights, .count = n};
    const Survey *survey = &sample->survey;
    TRY(DISPATCH(survey_values)(worker, source.values, n, &sample->survey));
    if (survey->least == -INFINITY || survey->most == INFINITY) return STATUS_BAD_VALUE;
    if (survey->has_nan && policy != NAN_OMIT) return policy == NAN_RAISE ? STATUS_BAD_VALUE : STATUS_OK;
    if (survey->has_nan && source.weights) TRY(largest_present(worker, sample, &weights.most));
    if (survey->has_nan || weights.least < LEAST_PLAIN_WEIGHT || weights.most > MOST_PLAIN_WEIGHT)
        TRY(keep_present(worker, sample, &weights));
    if (weights.least == weights.most) sample->weights = NULL;
    return STATUS_OK;
}

/* The first place in sorted values that holds no less, or the last. */
static int64_t place_of(double value, const double *values, int64_t count) {
    return count_below(values, count - 1, value);
}

/* Among values that are sorted, and have room behind them. */
static Status insert_copies(Worker *worker, double *values, int64_t count, Atom atom) {
    const int64_t place = place_of(atom.value, values, count);
    for (int64_t end = count; end > place; end -= STRETCH) {
        const int64_t first = max_int(end - STRETCH, place);
        memmove(values + first + atom.copies, values + first, (size_t)(end - first) * sizeof *values);
        TRY(worker_spend(worker, end - first));
    }
    for (int64_t first = place; first < place + atom.copies; first += STRETCH) {
        const int64_t end = min_int(first + STRETCH, place + atom.copies);
        for (int64_t i = first; i < end; i++) values[i] = atom.value;
        TRY(worker_spend(worker, end - first));
    }
    return STATUS_OK;
}

/* `weights` is where the sorted weights go, if there are any. The atoms stay aside. */
static Status sort_with_room(Worker *worker, Sample *sample, double *weights, int64_t room) {
    double *values = ARENA_ARRAY(&worker->arena, double, room);
    TRY(worker_memory(worker));
    const Records given = {(double *)sample->values, (double *)sample->weights};
    TRY(DISPATCH(sort_records)(worker, given, (Records){values, weights}, sample->count, &sample->survey));
    sample->values = values;
    sample->weights = weights;
    sample->survey.ascending = true;
    return STATUS_OK;
}

Status sort_sample(Worker *worker, Sample *sample) {
    double *weights = sample->weights ? ARENA_ARRAY(&worker->arena, double, sample->count) : NULL;
    return sort_with_room(worker, sample, weights, sample->count);
}

static Status sort_and_insert_atoms(Worker *worker, Sample *sample) {
    TRY(sort_with_room(worker, sample, NULL, count_with_atoms(sample)));
    for (int a = 0; a < sample->atom_count; sample->count += sample->atoms[a++].copies)
        TRY(insert_copies(worker, (double *)sample->values, sample->count, sample->atoms[a]));
    return STATUS_OK;
}

static Status sort_and_weigh_atoms(Worker *worker, Sample *sample) {
    double *weights = ARENA_ARRAY(&worker->arena, double, sample->count);
    TRY(sort_with_room(worker, sample, NULL, sample->count));
    for (int64_t i = 0; i < sample->count; i++) weights[i] = 1;
    for (const Atom *atom = sample->atoms; atom < sample->atoms + sample->atom_count; atom++)
        weights[place_of(atom->value, sample->values, sample->count)] += (double)atom->copies;
    sample->weights = weights;
    return STATUS_OK;
}

Status find_quantiles(Worker *worker, Sample sample, Quantiles *quantiles) {
    if (sample.atom_count) {
        const bool mostly_atoms = LEAST_REST * sample.count < count_with_atoms(&sample);
        TRY(mostly_atoms ? sort_and_weigh_atoms(worker, &sample) : sort_and_insert_atoms(worker, &sample));
    }
    double *levels = sample.weights ? ARENA_ARRAY(&worker->arena, double, sample.count + 1) : NULL;
    TRY(worker_memory(worker));
    if (!sample.survey.ascending)
        TRY(sort_with_room(worker, &sample, levels ? levels + 1 : NULL, sample.count));
    *quantiles = unit_quantiles(sample.values, sample.count);
    return levels ? DISPATCH(accumulate_levels)(worker, sample.weights, levels, quantiles) : STATUS_OK;
}
