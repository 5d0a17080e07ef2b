/* The one merge: two ascending sequences of edges cut an interval into pieces, on each of which two step
 * functions are both constant. With levels for edges these are quantile functions, which gives W_p and the
 * plan. With values for edges they are distribution functions. */
#pragma once

#include "line/sample.h"

enum { PIECES = 512 };

typedef struct {
    const double *at;
    int64_t count;
    double scale; /* applied to each edge as it is read */
} Edges;

typedef struct {
    Edges a, b;       /* the inner edges; where two are equal, that of b comes first */
    double edge, end; /* where the next piece starts, and where the last one ends */
    double whole;     /* for folded levels, their common total after scaling; 0 for plain values */
    double slack;     /* a piece no wider than this share of its far edge counts as empty */
    int64_t i, j;     /* the edges of a and of b passed so far */
} Walk;

/* Piece k lies past `i + passed[k]` edges of a and `j + k - passed[k]` edges of b. Empty pieces are listed
 * too, so a whole walk has one more piece than it has edges. */
typedef struct {
    int count;
    int64_t i, j;
    int32_t passed[PIECES];
    _Alignas(64) double width[PIECES];
} Pieces;

/* Cumulative weights closer than this, relatively, differ only by rounding. */
static const double LEVEL_ROUNDING = 0x1p-49;

/* Fills in the next pieces; false once there are none. */
DECLARE_KERNEL(bool, walk_on, Walk *walk, Pieces *pieces);

/* A walk over the levels of u and v. Each side is multiplied by the other's total, which is exact for
 * integers, and by the power of two that brings the whole just under 2^exponent. */
static inline Walk walk_levels(const Quantiles *u, const Quantiles *v, int exponent) {
    int product_exponent;
    frexp(u->total * v->total, &product_exponent);
    const double unit = ldexp(1, exponent - product_exponent);
    return (Walk){
        .a = {u->levels + 1, u->count - 1, v->total * unit},
        .b = {v->levels + 1, v->count - 1, u->total * unit},
        .end = -0.0,
        .whole = u->total * v->total * unit,
    };
}

/* With a whole of 2^64, even a subnormal share of it is a normal number. */
enum { LEVEL_EXPONENT = 64 };
