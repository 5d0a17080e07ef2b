/* Vector kernels over rows of costs. */
#pragma once

#include "cost/shortlist.h"
#include "cost/source.h"
#include "runtime/isa.h"

typedef struct {
    double low, high; /* of the finite values */
    bool has_nan, has_plus_infinity, has_minus_infinity;
} Survey;

static inline Survey empty_survey(void) { return (Survey){.low = INFINITY, .high = -INFINITY}; }

static inline Survey merge_surveys(Survey a, Survey b) {
    return (Survey){lesser(a.low, b.low), greater(a.high, b.high), a.has_nan || b.has_nan,
                    a.has_plus_infinity || b.has_plus_infinity, a.has_minus_infinity || b.has_minus_infinity};
}

DECLARE_KERNEL(void, survey_costs, const void *values, bool single, int64_t count, Survey *survey);

/* write_rows for a dense cost. */
DECLARE_KERNEL(void, gather_rows, const CostSource *source, int32_t first, int32_t step, int32_t count,
               double *out, int64_t stride);

/* A row where it lies, unpadded. */
typedef struct {
    const void *values;
    bool single;
    int32_t count;
} Row;

/* The arrays that go with a row are padded to a multiple of this; offsets with infinity. */
enum { ROW_PADDING = 32 };

/* Writes sum = row + offset, and returns its least entry. Offers the list its least entries, as sum - base.
 * If `fit`, the base is first lowered to that least entry. `spin` varies which of many ties are taken.
 * `next_row` is how many bytes on the next row to be read lies, or 0. */
DECLARE_KERNEL(double, scan_row, Row row, int64_t next_row, const double *offset, double base, bool fit,
               uint32_t spin, double *sum, Shortlist *list);

/* Lowers best[j] to sum[j] - base, with `tag` in place of its lowest TAG_BITS bits. */
enum { TAG_BITS = 26 };
DECLARE_KERNEL(void, challenge_columns, const double *sum, int32_t count, double base, uint32_t tag,
               double *best);

/* The least of row + offset, and the same for each column: least[j] is lowered to row[j] + offset. */
DECLARE_KERNEL(double, row_minimum, Row row, int64_t next_row, const double *offset);
DECLARE_KERNEL(void, column_minima, Row row, double offset, double *least);
