/* One thread's share of a call: its scratch memory, and its line to the host for Ctrl-C and progress. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "runtime/arena.h"
#include "runtime/crew.h"
#include "runtime/status.h"

typedef struct {
    int64_t items_done; /* of a collection */
    int64_t level_size; /* of one long solve: the points in the level being solved, or 0 */
    double gap;         /* and that level's relative duality gap */
} Progress;

/* What the core needs from its caller. Both functions run on the calling thread only. */
typedef struct {
    int workers; /* 0: ask count_cores, and only once threads would pay */
    int (*count_cores)(void *context);
    bool (*keep_going)(void *context, const Progress *progress);
    void *context;
} Host;

typedef struct Team Team;

struct Worker {
    Arena arena;
    Host *host;       /* NULL on the threads that the core starts */
    Team *team;       /* the parallel loop that this worker is in, or NULL */
    int serial_depth; /* the serial loops around it; progress is that of the outermost loop */
    int64_t item;
    int64_t credit;
    double next_poll;
    Progress progress;
    Crew crew; /* of the calling thread */
};

void worker_open(Worker *worker, Host *host);
void worker_close(Worker *worker);
CHECKED Status worker_poll(Worker *worker);
double seconds_now(void);

/* Every long loop reports its work here, in rough nanoseconds, and stops when told to. */
CHECKED static inline Status worker_spend(Worker *worker, int64_t nanoseconds) {
    worker->credit -= nanoseconds;
    return worker->credit > 0 ? STATUS_OK : worker_poll(worker);
}

/* The one check after a run of arena requests. */
CHECKED static inline Status worker_memory(const Worker *worker) {
    return worker->arena.failed ? STATUS_NO_MEMORY : STATUS_OK;
}
