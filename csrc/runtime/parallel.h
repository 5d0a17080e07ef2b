/* The batch driver: one loop over independent items, for collections and for pricing passes alike. */
#pragma once

#include "runtime/worker.h"

/* Whatever a task takes from its worker's arena is released when it returns. */
typedef Status (*Task)(void *context, Worker *worker, int64_t item);

/* Runs the task on items 0 to count - 1. `item_nanoseconds` is a rough guess that sizes the chunks and keeps
 * small work on the calling thread; a loop inside another loop's task stays there too. On failure the status
 * and `*failed_item` (which may be NULL) are those of the lowest failing item, whatever the thread count. */
CHECKED Status parallel_for(Worker *worker, int64_t count, double item_nanoseconds, Task task, void *context,
                            int64_t *failed_item);

/* The same on the calling thread alone, which leaves each item free to start threads of its own. */
CHECKED Status serial_for(Worker *worker, int64_t count, double item_nanoseconds, Task task, void *context,
                          int64_t *failed_item);

/* For worker_poll. */
bool team_has_dropped(const Team *team, int64_t item);
int64_t team_items_done(const Team *team);
void team_cancel(Team *team);
