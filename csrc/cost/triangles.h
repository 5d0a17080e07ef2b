/* Finds out whether a matrix is a metric, which points are known to be or not. */
#pragma once

#include "cost/cost.h"

/* Sets `no_shortcuts` of a prepared dense cost, if it holds and the proof takes under so many nanoseconds. */
CHECKED Status check_triangles(Cost *cost, double nanoseconds, Worker *worker);
