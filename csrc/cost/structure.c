#include "cost/structure.h"

enum { SIZE = 16 };

/* Less the means of the rows and of the columns, which no plan feels, and scaled to 1. Returns false if
 * nearly all are the same, since a few exceptions on a plateau would pass for low rank. */
static bool sample_costs(const CostSource *source, double costs[SIZE][SIZE]) {
    double means[2][SIZE] = {{0}}, mean = 0, largest = 0x1p-1000;
    const double ceiling = source->cost->unchecked ? LARGEST_SAFE_COST : source->cost->high;
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) {
            const int32_t row = draw_site(&source->sites[ROWS], ROWS, (uint64_t)i),
                          col = draw_site(&source->sites[COLS], COLS, (uint64_t)j);
            costs[i][j] = lesser(source_cost(source, row, col), ceiling);
            means[ROWS][i] += costs[i][j] / SIZE, means[COLS][j] += costs[i][j] / SIZE;
            mean += costs[i][j] / (SIZE * SIZE);
        }
    int repeats = 0;
    for (int i = 0; i < SIZE; i++)
        for (int j = 1; j < SIZE; j++) repeats += costs[i][j] == costs[i][j - 1];
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            largest = greater(fabs(costs[i][j] += mean - means[ROWS][i] - means[COLS][j]), largest);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) costs[i][j] *= 1 / largest;
    return repeats < 0.9 * SIZE * (SIZE - 1);
}

/* The effective rank, (sum of s^2)^2 / (sum of s^4) over the singular values s, is about 8 for noise. */
bool has_smooth_costs(const CostSource *source) {
    if (source->method == &kd_method || source->cost->kind == COST_SPARSE)
        return source->method == &kd_method;
    if (source->sites[ROWS].count == 1 || source->sites[COLS].count == 1) return true; /* as on a line */
    double costs[SIZE][SIZE], squares = 0, fourths = 0;
    if (!sample_costs(source, costs)) return false;
    for (int i = 0; i < SIZE; i++)
        for (int other = 0; other <= i; other++) {
            double dot = 0;
            for (int j = 0; j < SIZE; j++) dot += costs[i][j] * costs[other][j];
            squares += other == i ? dot : 0;
            fourths += (other == i ? 1 : 2) * dot * dot;
        }
    return squares * squares < 5 * fourths;
}

/* Equal costs in one row or column do not count: they are mostly a stand-in for forbidden pairs. */
bool has_tied_plans(const CostSource *source) {
    enum { DRAWS = 32 };
    int ties = 0;
    for (uint64_t draw = 0; draw < DRAWS; draw++) {
        double cost[2][2];
        for (uint64_t i = 0; i < 2; i++)
            for (uint64_t j = 0; j < 2; j++)
                cost[i][j] = source_cost(source, draw_site(&source->sites[ROWS], ROWS, 2 * draw + i),
                                         draw_site(&source->sites[COLS], COLS, 2 * draw + j));
        const double straight = cost[0][0] + cost[1][1], crossed = cost[0][1] + cost[1][0];
        ties += fabs(straight - crossed) < 0x1p-48 * fabs(straight) && cost[0][0] != cost[0][1] &&
                cost[0][0] != cost[1][0] && cost[1][1] != cost[0][1] && cost[1][1] != cost[1][0];
    }
    return ties >= 2;
}

Status has_tied_choices(Reader *reader, bool *tied) {
    const Sites *sites = reader->source->sites;
    const int64_t padded = round_up(sites[COLS].count, ROW_PADDING);
    double *zeros = ARENA_ARRAY(&reader->worker->arena, double, padded),
           *sum = ARENA_ARRAY(&reader->worker->arena, double, padded);
    TRY(worker_memory(reader->worker));
    memset(zeros, 0, (size_t)padded * sizeof *zeros);
    int repeats = 0, chances = 0;
    for (int draw = 0; draw < min_int(2 + sites[ROWS].count / 64, SIZE); draw++) {
        Row row;
        Shortlist list;
        TRY(reader_row(reader, draw_site(&reader->source->sites[ROWS], ROWS, (uint64_t)draw), &row));
        shortlist_reset(&list, 8, INFINITY);
        DISPATCH(scan_row)(row, 0, zeros, 0, false, 0, sum, &list);
        for (int k = 1; k < list.count; k++, chances++) {
            bool repeated = false;
            for (int before = 0; before < k; before++) repeated |= list.value[before] == list.value[k];
            repeats += repeated;
        }
    }
    *tied = 5 * repeats > chances;
    return STATUS_OK;
}
