/* Candidates that a search for each site's cheapest arcs would miss, for a level with no coarser one. */
#pragma once

#include "transport/level.h"

CHECKED Status list_first_arcs(const Level *level, Worker *worker, ArcList *arcs);
