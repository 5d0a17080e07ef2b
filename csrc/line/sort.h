/* A stable distribution sort of doubles, each of which may carry a second double along. */
#pragma once

#include "runtime/isa.h"
#include "runtime/numeric.h"
#include "runtime/worker.h"

/* A pass over a long array reports to its worker after each stretch of this many entries. */
enum { STRETCH = 1 << 14 };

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
