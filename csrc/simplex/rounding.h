/* Tells flow from rounding error, and keeps the latter out of the plan and the prices. */
#pragma once

#include "simplex/simplex.h"

/* Whether the artificial arc above a component carries more than its weights' last digits can explain. */
bool carries_real_flow(const Simplex *simplex, int32_t top);

/* Whether what is left on the artificial arcs is too little to call the problem infeasible. */
bool nearly_feasible(const Simplex *simplex);

/* Hangs settled components from heavy nodes: `all` of them, or those where rounding error would spoil a light
 * node's marginal. Returns whether it changed any. */
bool shelter_light_nodes(Simplex *simplex, bool all);

/* Starts afresh, with estimates of 0, from the arcs whose flow is surely more than rounding error. */
CHECKED Status reseed_from_solid_arcs(Simplex *simplex);

/* Moves the origin of the prices to their weighted median. */
void centre_prices(Simplex *simplex);
