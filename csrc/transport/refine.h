/* From a solved coarse level to the start of a finer one. */
#pragma once

#include "transport/level.h"

/* Estimates the columns' prices, and the slack's. */
CHECKED Status refine_prices(const Level *coarse, const Simplex *solved, const Level *level,
                             double *estimate);

/* The same with no coarse level: from each column's cheapest arc. */
CHECKED Status estimate_from_minima(const Level *level, Worker *worker, double *estimate);

/* Sets each site's dual to the most that the other side's slack allows. */
void bound_by_slack(const Level *level, Side side, double *estimate);

/* Shares out the coarse plan among the sites, and writes the arcs that this uses: at most one for each node
 * of the two levels. With them the candidates are sure to hold a feasible plan, even where ties make all
 * sites pick the same few partners. */
CHECKED Status refine_plan(const Level *coarse, const Simplex *solved, const Level *level, ArcList *arcs);
