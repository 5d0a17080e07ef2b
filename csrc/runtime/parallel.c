#include "runtime/parallel.h"

#include "runtime/isa.h"
#include "runtime/numeric.h"

/* Starting and joining a thread takes about 50 microseconds. */
static const double NANOSECONDS_PER_THREAD = 200e3;
static const double NANOSECONDS_PER_CHUNK = 20e3;
enum { CANCELLED = -1 };

struct Team {
    Task task;
    void *context;
    int64_t count, chunk, item_nanoseconds;
    _Atomic int64_t failed_item; /* count while nothing has failed; later items are dropped */
    Status status;
    pthread_mutex_t lock;
    /* These two change all the time, so they share no cache line with the rest. */
    _Alignas(CACHE_LINE) _Atomic int64_t next;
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

static void run_chunks(void *context, Worker *worker) {
    Team *team = context;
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

/* The caller goes on listening for Ctrl-C while the others finish. */
static void await_crew(Team *team, Worker *worker) {
    worker->item = CANCELLED;
    while (!crew_await(&worker->crew))
        if (team->failed_item != CANCELLED && worker_poll(worker) != STATUS_OK) team_cancel(team);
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
    };
    const int others = count_threads(worker->host, count, (double)nanoseconds * (double)count) - 1;
    if (others > 0) crew_post(&worker->crew, others, run_chunks, &team);
    run_chunks(&team, worker);
    if (others > 0) await_crew(&team, worker);
    worker->team = NULL;
    pthread_mutex_destroy(&team.lock);
    if (failed_item) *failed_item = team.failed_item;
    return team.status;
}
