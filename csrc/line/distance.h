/* Distances between sorted samples. A result beyond float64 comes back as infinity. */
#pragma once

#include "line/sample.h"

/* W_p: the L_p distance between the quantile functions. */
DECLARE_KERNEL(Status, quantile_distance, Worker *worker, Quantiles u, Quantiles v, double p,
               double *distance);

/* The L_p distance between the distribution functions. */
DECLARE_KERNEL(Status, cdf_distance, Worker *worker, Quantiles u, Quantiles v, double p, double *distance);
