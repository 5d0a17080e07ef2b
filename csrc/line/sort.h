/* A stable distribution sort of doubles, each of which may carry a second double along. */
#pragma once

#include "runtime/isa.h"
#include "runtime/numeric.h"
#include "runtime/worker.h"

/* A pass over a long array reports to its worker after each stretch of this many entries. */
enum { STRETCH = 1 << 14 };

static inline int64_t count_below(const double *sorted, int64_t n, double bound) {
    int64_t low = 0;
    for (int64_t high = n; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (sorted[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    double least, most; /* NaN aside */
    bool has_nan, ascending;
} Survey;

typedef struct {
    double *keys, *cargo; /* cargo may be NULL */
} Records;

DECLARE_KERNEL(Status, survey_values, Worker *worker, const double *x, int64_t n, Survey *survey);

/* `to` may be `from`, which is otherwise only read. `survey` describes the keys, which must be finite. */
DECLARE_KERNEL(Status, sort_records, Worker *worker, Records from, Records to, int64_t n,
               const Survey *survey);
