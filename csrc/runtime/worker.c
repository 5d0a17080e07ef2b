#define _POSIX_C_SOURCE 200809L
#include "runtime/worker.h"

#include <time.h>

#include "runtime/parallel.h"

/* The clock is read after about this much reported work, so an estimate may be 100 times too low. */
enum { CREDIT_NANOSECONDS = 500000 };
/* Asking the host takes its interpreter lock, which may mean a wait of some milliseconds. */
static const double POLL_SECONDS = 0.05;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void worker_open(Worker *worker, Host *host) {
    arena_open(&worker->arena);
    worker->host = host;
    worker->team = NULL;
    worker->serial_depth = 0;
    worker->credit = CREDIT_NANOSECONDS;
    worker->next_poll = 0;
    worker->progress = (Progress){0};
    worker->crew.size = 0;
}

void worker_close(Worker *worker) {
    crew_dismiss(&worker->crew);
    arena_close(&worker->arena);
}

Status worker_poll(Worker *worker) {
    worker->credit = CREDIT_NANOSECONDS;
    if (worker->team && team_has_dropped(worker->team, worker->item)) return STATUS_INTERRUPTED;
    if (!worker->host) return STATUS_OK;
    const double now = seconds_now();
    if (worker->next_poll == 0) worker->next_poll = now + POLL_SECONDS;
    if (now < worker->next_poll) return STATUS_OK;
    worker->next_poll = now + POLL_SECONDS;
    if (worker->team && !worker->serial_depth) worker->progress.items_done = team_items_done(worker->team);
    if (worker->host->keep_going(worker->host->context, &worker->progress)) return STATUS_OK;
    if (worker->team) team_cancel(worker->team);
    return STATUS_INTERRUPTED;
}
