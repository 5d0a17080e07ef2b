/* How far each node's price may be from its estimate.
 *
 * An estimate is only as good as the spacing of the sites around it, which the spread of a site's offers
 * measures. With one penalty for all, the dense regions would be solved again for each doubling that the
 * sparse ones need. */
#pragma once

#include "transport/level.h"

/* From a first search and the arcs that it gave, sets the simplex's leeways and first penalty. */
CHECKED Status set_leeways(const Level *level, const Search *search, const ArcList *list, Simplex *simplex);
