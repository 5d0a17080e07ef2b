/* Tells flow from rounding error, and keeps the latter out of the plan and the prices. */
#pragma once

#include "simplex/simplex.h"

/* Whether the artificial arc above a component carries more than its weights' last digits can explain. */
bool carries_real_flow(const Simplex *simplex, int32_t top);

/* Whether what is left on the artificial arcs is too little to call the problem infeasible. */
bool nearly_feasible(const Simplex *simplex);

/* Moves rounding error off a light node, whose marginal it would spoil. Returns whether any was moved. */
bool shelter_light_nodes(Simplex *simplex);

/* Cuts the arcs that carry no real flow and prices each piece of the plan from 0. */
CHECKED Status cut_idle_arcs(Simplex *simplex);

/* Moves the origin of the prices to their weighted median. */
CHECKED Status centre_prices(Simplex *simplex);
