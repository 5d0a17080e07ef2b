/* W_p on a circle, for finite p. */
#pragma once

#include "line/sample.h"

CHECKED Status circle_distance(Worker *worker, const Sample *u, const Sample *v, double p, double period,
                               double *distance);
