#include "transport/masses.h"

static const double CLOSE_TOTALS = 1e-5;
/* A few float32 roundings. */
static const double MASS_ROUNDING = 5e-7;
/* Of the mass. A smaller difference between two sides would have too few digits to be solved alone. */
static const double LEAST_MOVING_SHARE = 1e-3;

typedef struct {
    double least, largest; /* of the positive weights */
} Range;

static bool is_uniform(const Range range[2]) {
    return range[ROWS].least == range[ROWS].largest && range[COLS].least == range[COLS].largest;
}

/* Works on a copy, which no other thread can change. */
static Status collect_sites(const Weights *weights, Worker *worker, Sites *sites, Range *range) {
    const int32_t count = weights->count;
    double *weight = ARENA_ARRAY(&worker->arena, double, count);
    int32_t *index = ARENA_ARRAY(&worker->arena, int32_t, count);
    TRY(worker_memory(worker));
    int32_t kept = 0;
    bool valid = true;
    const double uniform = weights->ones ? 1 : 1.0 / count;
    *range = (Range){INFINITY, 0};
    for (int32_t k = 0; k < count; k++) {
        const double value = weights->values ? weights->values[k] : uniform;
        valid &= (value >= 0) & (value < INFINITY);
        weight[kept] = value;
        index[kept] = weights->index ? weights->index[k] : k;
        kept += value > 0;
        range->least = lesser(value > 0 ? value : INFINITY, range->least);
        range->largest = greater(value, range->largest);
    }
    *sites = (Sites){.count = kept, .weight = weight, .index = weights->index || kept < count ? index : NULL};
    return valid ? STATUS_OK : STATUS_BAD_VALUE;
}

/* A weight that would underflow keeps the least that it can, since the simplex takes none of 0. */
static Sum rescale(Sites *sites, double ceiling, double factor) {
    Sum total = {0, 0};
    for (int32_t k = 0; k < sites->count; k++) {
        sites->weight[k] = greater(lesser(sites->weight[k], ceiling) * factor, 0x1p-1022);
        total = sum_add(total, sites->weight[k]);
    }
    return total;
}

static Sum total_of(const Sites *sites, double factor) {
    Sum total = {0, 0};
    for (int32_t k = 0; k < sites->count; k++) total = sum_add(total, sites->weight[k] * factor);
    return total;
}

static double difference(Sum a, Sum b) { return (a.high - b.high) + (a.low - b.low); }

/* Each side is multiplied by the other's total, not divided by its own. Whole numbers then stay whole, so the
 * simplex computes with them exactly, and equal inputs stay equal. */
static Status equalise(const Problem *problem, Sites *sites, const Range *range, Masses *masses) {
    const bool uniform = is_uniform(range);
    double size[2], total[2];
    for (Side side = ROWS; side <= COLS; side++) {
        size[side] = power_of_two_below(range[side].largest);
        total[side] = sum_value(rescale(&sites[side], INFINITY, 1 / size[side]));
    }
    const double ratio = total[COLS] / total[ROWS] * (size[COLS] / size[ROWS]);
    if (problem->totals == TOTALS_CLOSE && !(fabs(ratio - 1) <= CLOSE_TOTALS * greater(ratio, 1)))
        return STATUS_BAD_TOTALS;
    if (problem->totals == TOTALS_EQUAL && ratio != 1) return STATUS_BAD_TOTALS;

    const Side own = problem->cost->transposed; /* the caller's rows, whose total is kept */
    double shrink = 1;                          /* undoes what happens to those rows below */
    if (uniform) {
        const bool square = sites[ROWS].count == sites[COLS].count;
        shrink = sites[own].weight[0] / (square ? 1 : sites[!own].count);
        for (Side side = ROWS; side <= COLS; side++)
            for (int32_t k = 0; k < sites[side].count; k++)
                sites[side].weight[k] = square ? 1 : sites[!side].count;
    } else if (total[!own] * (size[!own] / size[own]) == total[own]) {
        if (size[!own] != size[own]) rescale(&sites[!own], INFINITY, size[!own] / size[own]);
    } else {
        for (Side side = ROWS; side <= COLS; side++) rescale(&sites[side], INFINITY, total[!side]);
        shrink = 1 / total[!own];
    }
    const bool normalise = problem->totals == TOTALS_NORMALISE;
    *masses = (Masses){.moved = normalise ? 1 : total[own] * size[own],
                       .flow_unit = shrink * (normalise ? 1 / total[own] : size[own])};
    return STATUS_OK;
}

static Status add_slack(const Problem *problem, Level *level, Masses *masses) {
    Sites *sites = level->source.sites;
    const Sum whole[2] = {total_of(&sites[ROWS], 1), total_of(&sites[COLS], 1)};
    if (!(whole[ROWS].high < INFINITY && whole[COLS].high < INFINITY)) return STATUS_OVERFLOW;
    const double surplus = difference(whole[ROWS], whole[COLS]);
    const Side lighter = surplus > 0 ? COLS : ROWS;
    const double most = sum_value(whole[lighter]);
    const bool partial = problem->totals == TOTALS_PARTIAL && problem->mass < most;
    if (problem->totals == TOTALS_PARTIAL && problem->mass > most * (1 + MASS_ROUNDING))
        return STATUS_BAD_TOTALS;
    *masses = (Masses){.moved = partial ? problem->mass : most, .excess = fabs(surplus)};
    if (masses->moved == 0) return STATUS_OK;

    /* No site can move more than the whole mass. Without this ceiling a huge one would drown it in the slack.
     * It is a power of two, so that the sites which reach it add no rounding error there. */
    masses->flow_unit = power_of_two_below(masses->moved);
    Sum total[2];
    for (Side side = ROWS; side <= COLS; side++)
        total[side] = rescale(&sites[side], 4 * masses->flow_unit, 1 / masses->flow_unit);
    const Sum moved = partial ? (Sum){masses->moved / masses->flow_unit, 0} : total[lighter];
    for (Side side = ROWS; side <= COLS; side++) {
        const Sum rest = sum_merge(total[side], (Sum){-moved.high, -moved.low});
        const Sum rounded = sum_add((Sum){rest.high, 0}, rest.low);
        level->slack.weight[!side] = greater(rounded.high, 0);
        level->slack.weight_error[!side] = rounded.low;
    }
    return STATUS_OK;
}

Status balance_masses(const Problem *problem, Worker *worker, Level *level, Masses *masses) {
    Sites *sites = level->source.sites;
    Range range[2];
    for (Side side = ROWS; side <= COLS; side++)
        TRY(collect_sites(&problem->weights[side], worker, &sites[side], &range[side]));
    /* With a penalty, one side may be empty: then all of the other is extra mass. */
    const int empty = (sites[ROWS].count == 0) + (sites[COLS].count == 0);
    if (empty > (problem->totals == TOTALS_PENALISED && !problem->per_unit)) return STATUS_BAD_VALUE;
    level->slack = (Slack){.link_cost = INFINITY};
    if (problem->totals == TOTALS_OPTIONAL) {
        /* Beside the costs of points, a charge beyond the safe range decides just as one at its end does. */
        const double charge = cost_to_solver(level->source.cost, problem->penalty / 2);
        level->slack = (Slack){.weight = {total_of(&sites[COLS], 1).high, total_of(&sites[ROWS], 1).high},
                               .cost = greater(lesser(charge, LARGEST_SAFE_COST), -LARGEST_SAFE_COST)};
        *masses = (Masses){.moved = 1, .flow_unit = 1};
        return STATUS_OK;
    }
    return problem->totals <= TOTALS_EQUAL ? equalise(problem, sites, range, masses)
                                           : add_slack(problem, level, masses);
}

/* Bins that are out of order are missed, and merely keep their weight. */
static void subtract_shared(const Sites sites[2], double *rest[2]) {
    for (int32_t i = 0, j = 0; i < sites[ROWS].count && j < sites[COLS].count;) {
        const int32_t row = site_index(&sites[ROWS], i), col = site_index(&sites[COLS], j);
        const double shared = (row == col) * lesser(rest[ROWS][i], rest[COLS][j]);
        rest[ROWS][i] -= shared, rest[COLS][j] -= shared;
        i += row <= col, j += col <= row;
    }
}

Status leave_shared_mass(Sites sites[2], Worker *worker) {
    double *rest[2], totals[2];
    Sites moving[2];
    for (Side side = ROWS; side <= COLS; side++) {
        rest[side] = ARENA_ARRAY(&worker->arena, double, sites[side].count);
        TRY(worker_memory(worker));
        memcpy(rest[side], sites[side].weight, (size_t)sites[side].count * sizeof(double));
    }
    subtract_shared(sites, rest);
    for (Side side = ROWS; side <= COLS; side++) {
        const Weights weights = {
            .values = rest[side], .index = sites[side].index, .count = sites[side].count};
        TRY(collect_sites(&weights, worker, &moving[side], &(Range){0}));
        totals[side] = sum_value(total_of(&moving[side], 1));
    }
    if (!(totals[ROWS] > LEAST_MOVING_SHARE * total_of(&sites[ROWS], 1).high)) return STATUS_OK;
    rescale(&moving[COLS], INFINITY, totals[ROWS] / totals[COLS]);
    memcpy(sites, moving, sizeof moving);
    return STATUS_OK;
}

/* What every site weighs, or 0 if they differ or are not valid. */
static double common_weight(const Weights *weights) {
    if (weights->index || weights->count == 0) return 0;
    if (!weights->values) return weights->ones ? 1 : 1.0 / weights->count;
    const double first = weights->values[0];
    for (int32_t k = 1; k < weights->count; k++)
        if (weights->values[k] != first) return 0;
    return first > 0 && first * weights->count < INFINITY ? first : 0;
}

bool is_matching(const Problem *problem, Masses *masses) {
    const int32_t rows = problem->weights[ROWS].count, cols = problem->weights[COLS].count;
    if (problem->totals >= TOTALS_PARTIAL || (rows != cols && problem->totals <= TOTALS_EQUAL)) return false;
    const double first = common_weight(&problem->weights[ROWS]),
                 second = first > 0 ? common_weight(&problem->weights[COLS]) : 0;
    const bool normalise = problem->totals == TOTALS_NORMALISE;
    const double each = normalise ? 1.0 / rows : first;
    const bool sums_to_one = normalise || (rows == cols && each == 1.0 / rows);
    *masses = (Masses){sums_to_one ? 1 : each * (double)min_int(rows, cols), each * fabs((double)rows - cols),
                       each};
    return second > 0 && (normalise || first == second);
}
