/* Counts, ratings and pixels take few distinct values. A hash table adds up their weights in one pass. */
#pragma once

#include "line/sample.h"

/* Replaces the sample by its distinct values if they are few, and otherwise soon gives up. */
DECLARE_KERNEL(Status, tally_sample, Worker *worker, Sample *sample);
