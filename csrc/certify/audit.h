/* Measures how far a claimed plan and its duals are from optimal, trusting nothing that a solver said. */
#pragma once

#include "cost/cost.h"

/* All in the caller's numbering, units and sign. Only the weights have been checked. */
typedef struct {
    int64_t entries;
    const int64_t *ends[2];
    const double *flow; /* NULL: 1 on each entry */
    const double *duals[2];
    const double *weights[2];
    double mass;       /* that the problem moves */
    double half_limit; /* what an unmatched row or column costs; NaN if that is no option */
    double tolerance;  /* relative */
} Claim;

typedef struct {
    bool is_plan; /* its numbers are finite and its ends are bins; otherwise the rest is void */
    double marginal_error, dual_violation;
    bool duals_feasible;
    double gap, gap_size;   /* between the two objectives, and the size of their terms */
    double cost, cost_size; /* of the plan, likewise */
} Audit;

/* The cost must be prepared. */
CHECKED Status audit_claim(const Claim *claim, const Cost *cost, Worker *worker, Audit *audit);
