/* From a solver's answer to a plan in the caller's numbering. */
#pragma once

#include "matching/matching.h"
#include "transport/transport.h"

typedef struct {
    Level level;
    Simplex simplex;
} Solved;

/* Whether the arc above a node is an entry of the plan, and its row and column. */
bool find_entry(const Solved *solved, int32_t node, int32_t ends[2]);

/* In the solver's units of flow and cost. */
double plan_cost(const Solved *solved);
double pairs_cost(const Cost *cost, const Pairs *pairs);

/* In order of the caller's rows. */
CHECKED Status write_plan(const Solved *solved, double flow_unit, Worker *worker, Solution *solution);
void write_basis(const Solved *solved, Solution *solution);

/* Plan, basis and duals, the last still in the solver's units. */
void write_pairs(const Cost *cost, const Pairs *pairs, double flow, Solution *solution);
