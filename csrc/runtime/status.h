/* How every fallible function of the core ends. */
#pragma once

typedef enum {
    STATUS_OK,
    STATUS_NO_MEMORY,
    STATUS_INTERRUPTED,
    STATUS_BAD_VALUE, /* NaN, a negative weight and the like; the Python layer finds and names it */
    STATUS_BAD_TOTALS,
    STATUS_INFEASIBLE,
    STATUS_OVERFLOW,
} Status;

/* A size at which one method gives way to another. A checking build lowers it, so that problems small enough
 * for exact arithmetic reach every method. */
#ifdef CHECK_INVARIANTS
#define TUNED(fastest, for_checking) (for_checking)
#else
#define TUNED(fastest, for_checking) (fastest)
#endif

#define CHECKED __attribute__((warn_unused_result))

/* Nothing needs freeing on the way out: all scratch memory belongs to an arena. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const Status status_ = (call);                                                                       \
        if (status_ != STATUS_OK) return status_;                                                            \
    } while (0)
