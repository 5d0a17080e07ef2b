/* The simplex on a stated problem, in units that keep the digits of the costs in use. */
#pragma once

#include "transport/masses.h"
#include "transport/plan.h"

typedef struct {
    Cost cost;       /* the problem's, checked; its unit may be changed */
    bool value_only; /* neither the plan nor the duals will be read */
    Masses masses;
    Solved solved; /* the simplex is unset if no mass moves */
} Attempt;

/* Needs `cost`, `value_only` and the level's `matching`. */
CHECKED Status solve_in_fitting_units(const Problem *problem, Worker *worker, Attempt *attempt);
