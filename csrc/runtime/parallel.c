#define _POSIX_C_SOURCE 200809L
#include "runtime/parallel.h"

#include <pthread.h>
#include <time.h>

#include "runtime/numeric.h"

/* Starting and joining a thread takes about 50 microseconds. */
static const double NANOSECONDS_PER_THREAD = 200e3;
static const double NANOSECONDS_PER_CHUNK = 20e3;
enum { MOST_THREADS = 256, STACK_BYTES = 1 << 20, WAIT_NANOSECONDS = 10000000, CANCELLED = -1 };

struct Team {
    Task task;
    void *context;
    int64_t count, chunk, item_nanoseconds;
    _Atomic int64_t failed_item; /* count while nothing has failed; later items are dropped */
    Status status;
    int running;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    /* These two change all the time, so they share no cache line with the rest. */
    _Alignas(64) _Atomic int64_t next;
    _Atomic int64_t done;
};

bool team_has_dropped(const Team *team, int64_t item) { return item > team->failed_item; }
int64_t team_items_done(const Team *team) { return team->done; }

static void record_failure(Team *team, int64_t item, Status status) {
    pthread_mutex_lock(&team->lock);
    if (item < team->failed_item) {
        team->failed_item = item;
        team->status = status;
    }
    pthread_mutex_unlock(&team->lock);
}

void team_cancel(Team *team) { record_failure(team, CANCELLED, STATUS_INTERRUPTED); }

static Status run_item(Worker *worker, int64_t item, int64_t nanoseconds, Task task, void *context) {
    const ArenaMark mark = arena_mark(&worker->arena);
    TRY(task(context, worker, item));
    arena_release(&worker->arena, mark);
    return worker_spend(worker, nanoseconds);
}

static int64_t whole_nanoseconds(double guess) { return (int64_t)lesser(greater(guess, 1), 1e15); }

Status serial_for(Worker *worker, int64_t count, double item_nanoseconds, Task task, void *context,
                  int64_t *failed_item) {
    const bool outermost = !worker->team && !worker->serial_depth;
    const int64_t nanoseconds = whole_nanoseconds(item_nanoseconds);
    Status status = STATUS_OK;
    worker->serial_depth++;
    for (int64_t item = 0; item < count && status == STATUS_OK; item++) {
        if (outermost) worker->progress.items_done = item;
        if (failed_item) *failed_item = item;
        status = run_item(worker, item, nanoseconds, task, context);
    }
    worker->serial_depth--;
    return status;
}

static void run_chunks(Team *team, Worker *worker) {
    worker->team = team;
    for (int64_t first; (first = atomic_fetch_add(&team->next, team->chunk)) < team->failed_item;) {
        const int64_t end = min_int(first + team->chunk, team->count);
        for (worker->item = first; worker->item < end; worker->item++) {
            const Status status =
                run_item(worker, worker->item, team->item_nanoseconds, team->task, team->context);
            if (status != STATUS_OK) {
                record_failure(team, worker->item, status);
                return;
            }
        }
        team->done += end - first;
    }
}

static void *run_thread(void *argument) {
    Team *team = argument;
    Worker worker;
    worker_open(&worker, NULL);
    run_chunks(team, &worker);
    worker_close(&worker);
    pthread_mutex_lock(&team->lock);
    team->running--;
    pthread_cond_signal(&team->finished);
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

/* A thread that cannot be started leaves its share to the others. */
static int start_threads(Team *team, pthread_t *threads, int wanted) {
    pthread_attr_t attributes;
    if (wanted == 0 || pthread_attr_init(&attributes) != 0) return 0;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int started = 0;
    pthread_mutex_lock(&team->lock);
    while (started < wanted && pthread_create(&threads[started], &attributes, run_thread, team) == 0)
        started++;
    team->running = started;
    pthread_mutex_unlock(&team->lock);
    pthread_attr_destroy(&attributes);
    return started;
}

/* The caller goes on listening for Ctrl-C while the others finish. */
static void await_threads(Team *team, Worker *worker) {
    worker->item = CANCELLED;
    pthread_mutex_lock(&team->lock);
    while (team->running > 0) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + WAIT_NANOSECONDS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + WAIT_NANOSECONDS) % 1000000000;
        pthread_cond_timedwait(&team->finished, &team->lock, &until);
        if (team->failed_item == CANCELLED) continue;
        pthread_mutex_unlock(&team->lock);
        if (worker_poll(worker) != STATUS_OK) team_cancel(team);
        pthread_mutex_lock(&team->lock);
    }
    pthread_mutex_unlock(&team->lock);
}

static int count_threads(Host *host, int64_t count, double nanoseconds) {
    const int64_t useful =
        min_int(count, (int64_t)lesser(nanoseconds / NANOSECONDS_PER_THREAD, MOST_THREADS));
    if (useful < 2) return 1;
    if (host->workers == 0) host->workers = host->count_cores(host->context);
    return (int)min_int(useful, host->workers);
}

Status parallel_for(Worker *worker, int64_t count, double item_nanoseconds, Task task, void *context,
                    int64_t *failed_item) {
    if (worker->team || count == 1)
        return serial_for(worker, count, item_nanoseconds, task, context, failed_item);
    const int64_t nanoseconds = whole_nanoseconds(item_nanoseconds);
    Team team = {
        .task = task,
        .context = context,
        .count = count,
        .chunk = 1 + (int64_t)NANOSECONDS_PER_CHUNK / nanoseconds,
        .item_nanoseconds = nanoseconds,
        .failed_item = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .finished = PTHREAD_COND_INITIALIZER,
    };
    pthread_t threads[MOST_THREADS];
    const int wanted = count_threads(worker->host, count, (double)nanoseconds * (double)count) - 1;
    const int started = start_threads(&team, threads, wanted);
    run_chunks(&team, worker);
    await_threads(&team, worker);
    for (int t = 0; t < started; t++) pthread_join(threads[t], NULL);
    worker->team = NULL;
    pthread_cond_destroy(&team.finished);
    pthread_mutex_destroy(&team.lock);
    if (failed_item) *failed_item = team.failed_item;
    return team.status;
}
