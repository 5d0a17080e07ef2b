#include "cost/cosine.h"

/* A vector, times a power of two that brings its largest coordinate near 1. */
typedef struct {
    const double *values;
    double factor;
    int32_t largest;
} Scaled;

static Scaled scaled_vector(const Cost *cost, Side side, int32_t index) {
    Scaled vector = {.values = cost->vectors[side] + (int64_t)index * cost->dimensions};
    double size = 0;
    for (int32_t k = 0; k < cost->dimensions; k++)
        if (fabs(vector.values[k]) > size) size = fabs(vector.values[vector.largest = k]);
    vector.factor = 1 / power_of_two_below(size);
    return vector;
}

static double coordinate(Scaled vector, int32_t k) { return vector.values[k] * vector.factor; }

/* Coordinate k of x[top] * y - y[top] * x, where top is x's largest. The products' rounding errors are kept,
 * so it has all its digits however much cancels. */
static double eliminate(Scaled x, Scaled y, int32_t k) {
    const double a = coordinate(x, x.largest), b = coordinate(y, x.largest), product = b * coordinate(x, k);
    return fma(a, coordinate(y, k), -product) + fma(-b, coordinate(x, k), product);
}

/* That vector is 0 at x's largest coordinate, so a fair share of it is across x, and that gives the sine. */
double acute_cosine_distance(const Cost *cost, int32_t row, int32_t col) {
    const int64_t dimensions = cost->dimensions;
    if (!memcmp(cost->vectors[ROWS] + row * dimensions, cost->vectors[COLS] + col * dimensions,
                (size_t)dimensions * sizeof(double)))
        return 0;
    const Scaled x = scaled_vector(cost, ROWS, row), y = scaled_vector(cost, COLS, col);
    double x_squares = 0, y_squares = 0, along = 0, across = 0;
    for (int32_t k = 0; k < dimensions; k++) {
        x_squares += coordinate(x, k) * coordinate(x, k), y_squares += coordinate(y, k) * coordinate(y, k);
        along += eliminate(x, y, k) * coordinate(x, k);
    }
    along /= x_squares;
    const double shrink = 1 / (coordinate(x, x.largest) * sqrt(y_squares));
    for (int32_t k = 0; k < dimensions; k++) {
        const double part = (eliminate(x, y, k) - along * coordinate(x, k)) * shrink;
        across += part * part;
    }
    return across / (1 + sqrt(1 - across));
}
