#include "cost/triangles.h"

#include "cost/rows.h"
#include "runtime/parallel.h"

/* Collinear points meet the inequality only up to rounding. A chain of moves is made direct by halving it
 * some dozen times, so the value errs by as many times this. */
static const double ROUNDING = 0x1p-47;

typedef struct {
    const Cost *cost;
    _Atomic bool broken;
} Check;

static Status check_row(void *context, Worker *worker, int64_t i) {
    Check *check = context;
    if (check->broken) return STATUS_OK;
    const Cost *cost = check->cost;
    const int32_t count = cost->count[ROWS];
    double *two_steps = ARENA_ARRAY(&worker->arena, double, count);
    TRY(worker_memory(worker));
    for (int32_t k = 0; k < count; k++) two_steps[k] = INFINITY;
    for (int64_t j = 0; j < count; j++) {
        const Row onward = {matrix_address(cost, j * count), cost->single, count};
        DISPATCH(column_minima)(onward, matrix_value(cost, i * count + j), two_steps);
        TRY(worker_spend(worker, count));
    }
    bool holds = matrix_value(cost, i * count + i) == 0;
    for (int32_t k = 0; k < count; k++)
        holds &= matrix_value(cost, i * count + k) * (1 - ROUNDING) <= two_steps[k];
    if (!holds) check->broken = true;
    return STATUS_OK;
}

Status check_triangles(Cost *cost, double nanoseconds, Worker *worker) {
    const double count = cost->count[ROWS], row_nanoseconds = count * (4 + count / 10);
    if (cost->kind != COST_DENSE || cost->count[COLS] != count || cost->unchecked || cost->negate ||
        cost->forbids || cost->low < 0 || count * row_nanoseconds > nanoseconds)
        return STATUS_OK;
    Check check = {cost, false};
    TRY(parallel_for(worker, cost->count[ROWS], row_nanoseconds, check_row, &check, NULL));
    cost->no_shortcuts = !check.broken;
    return STATUS_OK;
}
