/* Repeated values. Counts, ratings and pixels take few distinct ones, and a hash table adds up their weights
 * in one pass. Zero-inflated and clipped samples repeat one or two amid a continuous rest, and those are set
 * aside. */
#pragma once

#include "line/sample.h"

/* Replaces the sample by a shorter one, with weights or atoms, if it repeats enough; otherwise soon gives up.
 * `to_come` counts the values of the other sample, if it has yet to need memory. */
DECLARE_KERNEL(Status, tally_sample, Worker *worker, Sample *sample, int64_t to_come);
