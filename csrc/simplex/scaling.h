/* Rough prices for a small matrix, by Sinkhorn's scaling in single precision.
 *
 * They only steer the greedy start, which then leaves the simplex about half of its pivots. So nothing here
 * needs to be accurate: a float's bits serve as its logarithm, and tiny weights and kernels are raised. */
#pragma once

#include "simplex/pricing.h"

/* Writes a finite price for each place in the rows of the simplex's ArcMatrix. */
DECLARE_KERNEL(Status, price_by_scaling, const Simplex *simplex, double *price);
