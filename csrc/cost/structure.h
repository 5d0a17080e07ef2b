/* What a sample of the costs says about the quickest way to solve. */
#pragma once

#include "cost/reader.h"

/* True for points in a few dimensions and for low-rank matrices, where most sites have others that resemble
 * them; false for noise and for points in many dimensions. Judged on a sample, and only ever a matter of
 * speed. */
bool has_smooth_costs(const CostSource *source);

/* Whether two rows can often swap their columns at no cost, as with distances along a line or a lattice. */
bool has_tied_plans(const CostSource *source);

/* Whether a row's few cheapest columns often cost the same, as with small integers or on a plateau. */
CHECKED Status has_tied_choices(Reader *reader, bool *tied);
