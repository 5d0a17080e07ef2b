/* The few least of a stream of values. Entries are appended unsorted and trimmed now and then, which costs
 * fewer mispredicted branches than a heap. */
#pragma once

#include "cost/source.h"
#include "runtime/isa.h"

/* Between two calls of shortlist_settle, up to SHORTLIST_BURST entries may be added. */
enum { SHORTLIST_BURST = 32, SHORTLIST_ROOM = 2 * WIDEST_BREADTH + SHORTLIST_BURST + 2 * WIDEST_LANES };
_Static_assert(2 * WIDEST_BREADTH + SHORTLIST_BURST <= 64, "a trim marks its entries in one word");

typedef struct {
    int count, wanted;
    double threshold; /* every value that was dropped or turned away is at least this */
    double value[SHORTLIST_ROOM];
    int32_t index[SHORTLIST_ROOM];
} Shortlist;

/* Keeps the `wanted` least; there must be at least that many. */
DECLARE_KERNEL(void, shortlist_trim, Shortlist *list);

static inline void shortlist_reset(Shortlist *list, int wanted, double threshold) {
    list->count = 0;
    list->wanted = wanted;
    list->threshold = threshold;
}

static inline void shortlist_append(Shortlist *list, double value, int32_t index) {
    list->value[list->count] = value;
    list->index[list->count++] = index;
}

static inline void shortlist_add(Shortlist *list, double value, int32_t index) {
    if (value < list->threshold) shortlist_append(list, value, index);
}

static inline void shortlist_settle(Shortlist *list) {
    if (list->count >= 2 * list->wanted) DISPATCH(shortlist_trim)(list);
}

static inline void shortlist_finish(Shortlist *list) {
    if (list->count > list->wanted) DISPATCH(shortlist_trim)(list);
}

static inline double shortlist_least(const Shortlist *list) {
    double least = INFINITY;
    for (int k = 0; k < list->count; k++) least = lesser(list->value[k], least);
    return least;
}

/* Reduced costs that differ by less than this share of their terms are taken for ties. Only speed depends on
 * it. */
static const double TIE = 0x1p-28;

enum { SAMPLE_SIZE = 15 };

/* The median of those values that are positive and finite, or 0. */
static inline double positive_median(const double values[SAMPLE_SIZE]) {
    Shortlist list;
    shortlist_reset(&list, 0, INFINITY);
    for (int k = 0; k < SAMPLE_SIZE; k++)
        if (values[k] > 0) shortlist_add(&list, values[k], 0);
    if (list.count == 0) return 0;
    list.wanted = (list.count + 1) / 2;
    DISPATCH(shortlist_trim)(&list);
    return list.threshold;
}

/* Where a site's offers go, marked unused from `used` on. */
static inline Arc *offer_slots(const Search *search, Side side, int32_t site, int used) {
    Arc *slots = search->offers[side] + (int64_t)site * search->breadth[side];
    for (int k = used; k < search->breadth[side]; k++) slots[k].tail = -1;
    return slots;
}
