#include "cost/cost.h"

#include "cost/farthest.h"
#include "cost/metric.h"
#include "cost/rows.h"
#include "runtime/parallel.h"

enum { SURVEY_PARTS = 16, SURVEY_STEP = 1 << 18 };

typedef struct {
    const Cost *cost;
    int64_t values, part_size;
    Survey parts[SURVEY_PARTS];
} MatrixSurvey;

static Status survey_part(void *context, Worker *worker, int64_t part) {
    MatrixSurvey *whole = context;
    const int64_t end = min_int((part + 1) * whole->part_size, whole->values);
    Survey *survey = &whole->parts[part];
    *survey = empty_survey();
    for (int64_t at = part * whole->part_size; at < end; at += SURVEY_STEP) {
        const int64_t count = min_int(SURVEY_STEP, end - at);
        DISPATCH(survey_costs)(matrix_address(whole->cost, at), whole->cost->single, count, survey);
        TRY(worker_spend(worker, count));
    }
    return STATUS_OK;
}

static Status survey_matrix(const Cost *cost, Worker *worker, int64_t values, Survey *survey) {
    *survey = empty_survey();
    if (values <= SURVEY_STEP) {
        DISPATCH(survey_costs)(cost->values, cost->single, values, survey);
        return STATUS_OK;
    }
    MatrixSurvey whole = {.cost = cost, .values = values, .part_size = values / SURVEY_PARTS + 1};
    TRY(parallel_for(worker, SURVEY_PARTS, 0.3 * (double)whole.part_size, survey_part, &whole, NULL));
    for (int part = 0; part < SURVEY_PARTS; part++) *survey = merge_surveys(*survey, whole.parts[part]);
    return STATUS_OK;
}

void cost_trust(Cost *cost) {
    cost->stride[ROWS] = cost->count[COLS];
    cost->stride[COLS] = 1;
    cost->scale = cost->negate ? -1 : 1;
    cost->unchecked = true;
}

static Status prepare_matrix(Cost *cost, Worker *worker) {
    const int64_t pairs = (int64_t)cost->count[ROWS] * cost->count[COLS];
    const int64_t values = cost->kind == COST_SPARSE ? cost->starts[cost->count[ROWS]] : pairs;
    cost_trust(cost);
    Survey survey;
    TRY(survey_matrix(cost, worker, values, &survey));
    if (survey.has_nan || (cost->negate ? survey.has_plus_infinity : survey.has_minus_infinity))
        return STATUS_BAD_VALUE;
    if (survey.low > survey.high) survey.low = survey.high = 0;
    if (greater(-survey.low, survey.high) > LARGEST_SAFE_COST) cost->scale *= 0x1p-84;
    cost->unchecked = false;
    cost->low = cost->scale * (cost->negate ? survey.high : survey.low);
    cost->high = cost->scale * (cost->negate ? survey.low : survey.high);
    cost->forbids = values < pairs || survey.has_plus_infinity || survey.has_minus_infinity;
    return STATUS_OK;
}

Status cost_prepare(Cost *cost, Worker *worker) {
    if (cost->kind != COST_POINTS) return prepare_matrix(cost, worker);
    TRY(prepare_points(cost, worker));
    return cost->negate ? prepare_to_maximise(cost, worker) : STATUS_OK;
}

static double sparse_entry(const Cost *cost, int32_t row, int32_t col) {
    int64_t low = cost->starts[row], high = cost->starts[row + 1];
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (cost->indices[middle] == col) return matrix_value(cost, middle);
        if (cost->indices[middle] < col)
            low = middle + 1;
        else
            high = middle;
    }
    return cost->negate ? -INFINITY : INFINITY;
}

double cost_of_pair(const Cost *cost, int32_t row, int32_t col) {
    if (cost->kind == COST_DENSE)
        return matrix_value(cost, row * cost->stride[ROWS] + col * cost->stride[COLS]);
    return cost->kind == COST_SPARSE ? sparse_entry(cost, row, col) : point_cost(cost, row, col);
}

static double caller_unit(const Cost *cost) {
    if (cost->kind != COST_POINTS) return 1 / cost->scale;
    return (cost->negate ? -1 : 1) * raise_to(solver_length(cost) / distance_factor(cost), cost->p);
}

static double log2_caller_unit(const Cost *cost) {
    if (cost->kind != COST_POINTS) return -log2(fabs(cost->scale));
    return cost->p * (log2(solver_length(cost)) - log2(distance_factor(cost)));
}

double cost_to_caller(const Cost *cost, double value, double factor) {
    const double converted = value * factor * caller_unit(cost);
    if (isnormal(converted) && isnormal(value * factor) && isnormal(caller_unit(cost))) return converted;
    if (value == 0 || factor == 0) return 0;
    /* Some step left the range of doubles, though the result may not. */
    return copysign(exp2(log2(fabs(value)) + log2(factor) + log2_caller_unit(cost)),
                    value * caller_unit(cost));
}

double cost_to_solver(const Cost *cost, double value) {
    if (isnormal(caller_unit(cost))) return value / caller_unit(cost);
    return value == 0 ? 0
                      : copysign(exp2(log2(fabs(value)) - log2_caller_unit(cost)), value * caller_unit(cost));
}
