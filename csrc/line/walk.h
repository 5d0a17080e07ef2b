/* The merge of two ascending sequences of folded levels. It cuts the mass into pieces, on each of which both
 * quantile functions are constant, and lists them in order, as a plan needs them. */
#pragma once

#include "line/levels.h"

enum { PIECES = 512 };

typedef struct {
    const double *at;
    int64_t count;
    double scale; /* applied to each edge as it is read */
} Edges;

typedef struct {
    Edges a, b;   /* the inner edges; where two are equal, that of b comes first */
    double edge;  /* where the next piece starts */
    double whole; /* the common total of the levels after scaling */
    double slack; /* a piece no wider than this share of its far edge counts as empty */
    int64_t i, j; /* the edges of a and of b passed so far */
} Walk;

/* Piece k lies past `i + passed[k]` edges of a and `j + k - passed[k]` edges of b. Empty pieces are listed
 * too, so a whole walk has one more piece than it has edges. */
typedef struct {
    int count;
    int64_t i, j;
    int32_t passed[PIECES];
    _Alignas(64) double width[PIECES];
} Pieces;

/* Fills in the next pieces; false once there are none. */
DECLARE_KERNEL(bool, walk_on, Walk *walk, Pieces *pieces);

static inline Walk walk_levels(const Quantiles *u, const Quantiles *v) {
    const LevelScales scales = level_scales(u, v, LEVEL_EXPONENT);
    return (Walk){
        .a = {u->levels + 1, u->count - 1, scales.u},
        .b = {v->levels + 1, v->count - 1, scales.v},
        .whole = scales.whole,
    };
}
