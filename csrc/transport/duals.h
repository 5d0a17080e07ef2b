/* Duals in the caller's numbering, for every bin. */
#pragma once

#include "transport/transport.h"

/* `simplex` is NULL if nothing was moved. With `capped`, no empty bin's dual passes the largest of its
 * side. */
CHECKED Status write_duals(const Level *level, const Simplex *simplex, bool capped, Worker *worker,
                           double *duals[2]);

/* From the solvers' units to the caller's. */
CHECKED Status convert_duals(const Cost *cost, double *duals[2]);

/* For each index of `side`, the least of cost - dual over the other side, give or take `slack`: the
 * c-transform. All in the caller's units. The cost must be prepared. */
CHECKED Status conjugate_duals(const Cost *cost, Worker *worker, Side side, const double *duals, double slack,
                               double *conjugate);
