/* Poses problems on the line: one pair, collections, and plans. */
#include "checks.h"

enum { MOST_ITEMS = 5 };

typedef struct {
    enum { ONE, PAIRS, MATRIX, OWN_MATRIX, PLANS, PULL } form;
    LineMeasure measure;
    LineCollection sides[2];
    double distances[MOST_ITEMS * MOST_ITEMS];
    LinePlans plans;
    double *factors, *gradients[2];
    int64_t failed;
} Lines;

static Status call_lines(void *arguments, Worker *worker) {
    Lines *lines = arguments;
    const LineCollection *xs = &lines->sides[0], *ys = lines->form == OWN_MATRIX ? NULL : &lines->sides[1];
    if (lines->form == ONE)
        return line_distance(worker, &lines->measure, line_item(xs, 0), line_item(ys, 0), lines->distances);
    if (lines->form == PAIRS)
        return line_pairs(worker, &lines->measure, xs, ys, lines->distances, &lines->failed);
    if (lines->form == PLANS)
        return line_plans(worker, lines->measure.p, xs, ys, lines->plans, &lines->failed);
    if (lines->form == PULL)
        return line_pull(worker, &lines->measure, xs, ys, lines->plans, lines->distances, lines->factors,
                         lines->gradients);
    return line_matrix(worker, lines->measure.p, xs, ys, lines->distances, &lines->failed);
}

/* Items of up to `longest` values, whose entries lie side by side or interleaved. */
static void draw_collections(Lines *lines, const int size[2], const int32_t longest[2]) {
    double *values = draw_values(size[0] * longest[0] + size[1] * longest[1], true);
    EACH_SIDE {
        const int32_t room = longest[side];
        const int64_t step = draw_below(3) ? 1 : size[side];
        int64_t *starts = SCRATCH(int64_t, size[side]), *counts = SCRATCH(int64_t, size[side]);
        double *weights = draw_below(2) ? INPUT(double, size[side] * room) : NULL;
        for (int item = 0; item < size[side]; item++) {
            starts[item] = step == 1 ? item * room : item;
            counts[item] = item == 0 || lines->form == PLANS ? room : 1 + draw_below(room);
            const double *drawn = weights ? draw_weights((int32_t)counts[item]) : NULL;
            for (int64_t k = 0; drawn && k < counts[item]; k++) weights[starts[item] + k * step] = drawn[k];
            if (lines->measure.nan_policy == NAN_OMIT && counts[item] > 1 && (!drawn || drawn[0] > 0))
                values[starts[item] + (1 + draw_below((int)counts[item] - 1)) * step] = NAN;
        }
        lines->sides[side] =
            (LineCollection){size[side], counts, {values, starts, step}, {weights, starts, step}};
        values += size[side] * room;
    }
}

static LineMeasure draw_measure(void) {
    const NanPolicy policy = draw_below(4) ? NAN_RAISE : NAN_OMIT;
    const int kind = draw_below(4);
    if (kind == 0)
        return (LineMeasure){
            .p = ONE_OF(1, 2, 3, 7), .period = ONE_OF(1, 1, 7, 0.3, 1e-200, 1e200), .nan_policy = policy};
    return (LineMeasure){.p = ONE_OF(1, 1, 2, 1.5, 7, INFINITY), .of_cdfs = kind == 1, .nan_policy = policy};
}

/* Judges the distance at one place. After an overflow, only the place at fault is known. */
static void judge_place(const Lines *lines, Status status, int64_t place, int64_t row, int64_t col) {
    REQUIRE(status == STATUS_OK || status == STATUS_OVERFLOW, "status %d", status);
    if (status == STATUS_OVERFLOW && place != lines->failed) return;
    judge_line(lines->measure, line_item(&lines->sides[0], row),
               line_item(&lines->sides[lines->form != OWN_MATRIX], col),
               status == STATUS_OK ? lines->distances[place] : INFINITY);
}

void check_line(const int32_t count[2]) {
    Lines lines = {.form = ONE, .measure = draw_measure()};
    int32_t longest[2];
    EACH_SIDE longest[side] =
        count[side] * (lines.measure.period ? ONE_OF(1, 1, 1, 5) : ONE_OF(1, 1, 1, 1, 5, 5, 30, 100));
    if (count[ROWS] == count[COLS] && draw_below(2)) longest[COLS] = longest[ROWS];
    draw_collections(&lines, (int[]){1, 1}, longest);
    judge_place(&lines, run_core(call_lines, &lines), 0, 0, 0);
}

void check_lines(const int32_t count[2]) {
    Lines lines = {.form = PAIRS + draw_below(3)};
    lines.measure = lines.form == PAIRS ? draw_measure() : (LineMeasure){.p = ONE_OF(1, 2, 1.5, INFINITY)};
    int size[2];
    EACH_SIDE size[side] = 1 + draw_below(MOST_ITEMS);
    if (lines.form == OWN_MATRIX || (lines.form == PAIRS && size[0] > 1 && size[1] > 1)) size[1] = size[0];
    draw_collections(&lines, size, count);
    const Status status = run_core(call_lines, &lines);
    for (int k = 0; lines.form == PAIRS && k < max_int(size[0], size[1]); k++)
        judge_place(&lines, status, k, k % size[0], k % size[1]);
    for (int k = 0; lines.form != PAIRS && k < size[0] * size[1]; k++)
        judge_place(&lines, status, k, k / size[1], k % size[1]);
}

static LinePlans plan_of(const Lines *lines, int item) {
    const int64_t n = item * lines->sides[0].counts[0], m = item * lines->sides[1].counts[0],
                  at = n + m - item;
    const LinePlans all = lines->plans;
    return (LinePlans){all.rows + at, all.cols + at, all.flow + at, all.u + n, all.v + m};
}

/* Any plan will do, so the measure is drawn anew. */
static void check_pull(Lines *lines, const int32_t count[2]) {
    const int size = (int)lines->sides[0].size;
    lines->form = PULL;
    lines->measure = (LineMeasure){.p = ONE_OF(1, 2, 1.5, 7, INFINITY), .period = ONE_OF(0, 0, 1, 0.3)};
    lines->factors = INPUT(double, size);
    EACH_SIDE lines->gradients[side] = SCRATCH(double, size *count[side]);
    for (int item = 0; item < size; item++) {
        lines->factors[item] = ONE_OF(1, -3, 0.1);
        lines->distances[item] = plan_distance(lines->measure, line_item(&lines->sides[0], item),
                                               line_item(&lines->sides[1], item), plan_of(lines, item));
    }
    const Status status = run_core(call_lines, lines);
    REQUIRE(status == STATUS_OK, "status %d", status);
    for (int item = 0; item < size; item++)
        judge_line_pull(
            lines->measure, line_item(&lines->sides[0], item), line_item(&lines->sides[1], item),
            plan_of(lines, item), lines->factors[item],
            (double *[]){lines->gradients[0] + item * count[0], lines->gradients[1] + item * count[1]});
}

void check_line_plans(const int32_t count[2]) {
    const int size = 1 + draw_below(3);
    const int32_t n = count[ROWS], m = count[COLS], entries = n + m - 1;
    Lines lines = {.form = PLANS, .measure.p = ONE_OF(1, 2, 1.5, 7)};
    draw_collections(&lines, (int[]){size, size}, count);
    lines.plans =
        (LinePlans){SCRATCH(int64_t, size *entries), SCRATCH(int64_t, size *entries),
                    SCRATCH(double, size *entries), SCRATCH(double, size *n), SCRATCH(double, size *m)};
    const Status status = run_core(call_lines, &lines);
    Real largest = 0;
    for (int k = 0; k < size * (n + m); k++) largest = fmaxl(fabs(lines.sides[0].values.data[k]), largest);
    if (status == STATUS_OVERFLOW && power(2 * largest, lines.measure.p) > NEAR_OVERFLOW) return;
    REQUIRE(status == STATUS_OK, "status %d", status);
    for (int item = 0; item < size; item++)
        judge_line_plan(lines.measure.p, line_item(&lines.sides[0], item), line_item(&lines.sides[1], item),
                        plan_of(&lines, item));
    check_pull(&lines, count);
}
