/* From the caller's weights to those of a balanced level. */
#pragma once

#include "transport/level.h"
#include "transport/transport.h"

typedef struct {
    double moved;     /* in the caller's units */
    double excess;    /* how far the caller's totals differ */
    double flow_unit; /* from the level's flows to the caller's */
} Masses;

/* Checks the weights, and fills in the level's sites, which leave out empty bins, and its slack. */
CHECKED Status balance_masses(const Problem *problem, Worker *worker, Level *level, Masses *masses);

/* For a balanced level without slack, whose cost has no shortcuts: the mass that a bin has on both sides may
 * stay there, so the rest has the same least cost. */
CHECKED Status leave_shared_mass(Sites sites[2], Worker *worker);

/* Whether all bins on both sides weigh the same, so that some optimal plan pairs them off. Then sets the
 * masses. */
bool is_matching(const Problem *problem, Masses *masses);
