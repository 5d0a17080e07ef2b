#include "matching/frontier.h"

static inline void put(Heap *heap, int32_t place, int32_t col) {
    heap->place[heap->cols[place] = col] = place;
}

static inline void sift_up(Heap *heap, const double *distance, int32_t place, int32_t col) {
    for (int32_t above; place > 0 && distance[heap->cols[above = (place - 1) / 2]] > distance[col];
         place = above)
        put(heap, place, heap->cols[above]);
    put(heap, place, col);
}

/* The gap sinks to the bottom first, which needs no branch that depends on a distance. */
static void remove_top(Heap *heap, const double *distance) {
    const int32_t last = heap->cols[--heap->count];
    int32_t place = 0;
    for (int32_t below = 1; below < heap->count; place = below, below = 2 * place + 1) {
        below += distance[heap->cols[below + 1]] < distance[heap->cols[below]];
        if (below == heap->count) break;
        put(heap, place, heap->cols[below]);
    }
    sift_up(heap, distance, place, last);
}

/* Nothing beyond the nearest free column is worth noting. */
static int32_t relax(const Cost *cost, int32_t i, double base, const Frontier *frontier) {
    Heap *heap = frontier->heap;
    double *distance = frontier->distance;
    const double level = heap->reached;
    double bound = heap->nearest_free == FREE ? INFINITY : distance[heap->nearest_free];
    for (int64_t at = cost->starts[i]; at < cost->starts[i + 1]; at++) {
        const int32_t j = cost->indices[at];
        const double offer = cost->scale * matrix_value(cost, at) + frontier->price[j] + base,
                     old = distance[j];
        if (!(offer < lesser(old, bound))) continue;
        if (frontier->taken[j / RUN] >> j % RUN & 1) {
            if (old <= level) continue;
            distance[j] = offer;
            if (offer <= level && old == INFINITY)
                heap->level[heap->end++] = j;
            else
                sift_up(heap, distance, old < INFINITY ? heap->place[j] : heap->count++, j);
        } else {
            if (heap->nearest_free != FREE) distance[heap->nearest_free] = INFINITY;
            distance[heap->nearest_free = j] = bound = offer;
        }
        frontier->via[j] = i;
    }
    const int32_t nearest = heap->first < heap->end ? heap->level[heap->first]
                            : heap->count > 0       ? heap->cols[0]
                                                    : FREE;
    if (nearest != FREE) heap->reached = greater(distance[nearest], level);
    return nearest != FREE && distance[nearest] < bound ? nearest : heap->nearest_free;
}

int32_t start_sparse_search(const Cost *cost, int32_t i, const Frontier *frontier) {
    Heap *heap = frontier->heap;
    while (heap->count > 0) frontier->distance[heap->cols[--heap->count]] = INFINITY;
    if (heap->nearest_free != FREE) frontier->distance[heap->nearest_free] = INFINITY;
    while (heap->first < heap->end) frontier->distance[heap->level[heap->first++]] = INFINITY;
    heap->nearest_free = FREE;
    heap->first = heap->end = 0;
    heap->reached = -INFINITY;
    return relax(cost, i, 0, frontier);
}

/* The row is that of the nearest column, which has just been settled. */
int32_t relax_sparse_row(const Cost *cost, int32_t i, double base, const Frontier *frontier) {
    Heap *heap = frontier->heap;
    if (heap->first < heap->end)
        heap->first++;
    else
        remove_top(heap, frontier->distance);
    return relax(cost, i, base, frontier);
}
