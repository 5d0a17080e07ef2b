/* Bytes are decoded into a problem, the core solves it, and code that shares nothing with the core judges. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "line/line.h"
#include "transport/transport.h"

/* Its range holds any product of doubles. */
typedef long double Real;
static const Real TOLERANCE = 1e-11, LAST_DIGITS = 1e-14, UNDERFLOW = 1e-320, NEAR_OVERFLOW = 1e300;

/* Prints the problem being judged, if any, and aborts. */
_Noreturn void fail(void);
extern const Problem *problem_at_hand;

#define REQUIRE(condition, ...)                                                                              \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: not %s: ", __FILE__, __LINE__, #condition),                      \
                    fprintf(stderr, __VA_ARGS__), fail()))
#define EACH_SIDE for (Side side = ROWS; side <= COLS; side++)

/* draw.c: choices come from the bytes, and from the seed once those run out. */
void start_drawing(const uint8_t *bytes, size_t count, uint64_t seed);
int draw_below(int bound);
#define ONE_OF(...)                                                                                          \
    ((const double[]){__VA_ARGS__})[draw_below(sizeof((double[]){__VA_ARGS__}) / sizeof(double))]
int32_t draw_count(int32_t most);
double *draw_values(int64_t count, bool extreme);
double *draw_weights(int32_t count);
/* Under the rules that need equal totals, they sum to 1. */
double *draw_weights_for(Totals totals, int32_t count);
double total_of(const double *weights, int32_t count);
void draw_cost(Cost *cost, const int32_t count[2], CostKind kind);
void draw_rule(Problem *problem, const Cost *cost);

/* Memory that lasts for one problem. An input is what another thread of the user's could change. */
typedef struct {
    void *data;
    int64_t count, size;
    bool input;
} Buffer;
extern Buffer buffers[];
extern int buffer_count;
void *new_buffer(int64_t count, int64_t size, bool input);
#define SCRATCH(type, count) ((type *)new_buffer(count, sizeof(type), false))
#define INPUT(type, count) ((type *)new_buffer(count, sizeof(type), true))
const void *store_values(const double *values, int64_t count, bool single); /* as an input */
void free_buffers(void);

/* judge.c. Returns how far another right value may lie from this one. */
double judge_transport(const Problem *problem, Status status, const Solution *solution);
Real true_cost(const Cost *cost, int32_t row, int32_t col);
Real power(Real base, double exponent);

/* judge_line.c. An infinite distance stands for an overflow. */
void judge_line(LineMeasure measure, Source u, Source v, double distance);
void judge_line_plan(double p, Source u, Source v, LinePlans plan);
double plan_distance(LineMeasure measure, Source u, Source v, LinePlans plan);
void judge_line_pull(LineMeasure measure, Source u, Source v, LinePlans plan, double factor,
                     double *gradients[2]);

/* problems.c. Every call of the core goes through `run_core`, which may repeat it. */
typedef Status (*Call)(void *arguments, Worker *worker);
extern Status (*run_core)(Call call, void *arguments);
extern int workers;
Status run_plainly(Call call, void *arguments);
void check_problem(int32_t most_points);

typedef struct {
    Problem problem;
    Solution solution;
    Status status;
    double slack; /* as judge_transport returns it */
} Solve;
Solution new_solution(int32_t rows, int32_t cols, bool matching);
Solve solve_and_judge(Problem problem);

/* audits.c, batches.c, lines.c and distances.c */
void check_audit(const Solve *solve); /* spoils its solution */
void check_batch(const int32_t count[2]);
void check_line(const int32_t count[2]);
void check_lines(const int32_t count[2]);
void check_line_plans(const int32_t count[2]);
void check_distances(const int32_t count[2]);
