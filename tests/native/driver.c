/* driver CHECK COUNT [FIRST_SEED], where CHECK is
 *     seeded        judge every answer
 *     threads       the same on large problems and four threads, after interrupting each call
 *     allocations   first make each allocation fail in turn
 *     scribbled     first change the inputs during the call, which may give any answer but must end */
#define _DEFAULT_SOURCE
#include <float.h>
#include <signal.h>
#include <sys/time.h>

#include "checks.h"

enum { MOST_SECONDS = 60, TICK_MICROSECONDS = 50, MOST_TICKS = 256 };
enum { MOST_POINTS = LDBL_MANT_DIG > 64 ? 200 : 400 }; /* longer ones are emulated, and the judge is slow */
static long seed;
static _Atomic long allocations_left = -1;
static long disturbed;

void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes) { return allocations_left-- == 0 ? NULL : __real_malloc(bytes); }

static Status run_short_of_memory(Call call, void *arguments) {
    for (long failing = 0;; failing += 1 + failing / 200, disturbed++) {
        allocations_left = failing;
        const Status status = run_plainly(call, arguments);
        const bool refused = allocations_left < 0;
        allocations_left = -1;
        if (!refused || status != STATUS_NO_MEMORY) return status; /* to be judged like any other */
    }
}

static bool stop(void *context, const Progress *progress) {
    (void)progress;
    *(bool *)context = true;
    return false;
}

/* Ctrl-C after more and more work. */
static Status run_interrupted(Call call, void *arguments) {
    for (int64_t credit = 1 + draw_below(100);; credit *= 30, disturbed++) {
        bool asked = false;
        Host host = {.workers = workers, .keep_going = stop, .context = &asked};
        Worker worker;
        worker_open(&worker, &host);
        worker.credit = credit, worker.next_poll = -1;
        const Status status = call(arguments, &worker);
        worker_close(&worker);
        REQUIRE(asked == (status == STATUS_INTERRUPTED), "status %d", status);
        if (!asked || credit > 100000000) return run_plainly(call, arguments);
    }
}

static void set_timer(int which, long microseconds) {
    const struct timeval period = {microseconds / 1000000, microseconds % 1000000};
    setitimer(which, &(struct itimerval){period, period}, NULL);
}

/* A timer's signal stands in for the other thread, since it lands anywhere even on one core. */
static volatile sig_atomic_t ticks_to_wait, scribbles_left;
static uint64_t scribble_counter;

static void scribble(int signal) {
    (void)signal;
    if (ticks_to_wait-- > 0 || scribbles_left == 0) return;
    if (--scribbles_left == 0) set_timer(ITIMER_REAL, 0);
    static const double values[] = {NAN, INFINITY, -INFINITY, 0,      -1,      0.5,
                                    3,   1e6,      1e300,     -1e300, 1.7e308, 1e-320};
    const double value = values[scramble_below(scribble_counter++, sizeof values / sizeof *values)];
    const uint32_t step = 1 + scramble_below(scribble_counter++, 64) * (scribbles_left % 2);
    for (const Buffer *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
        if (!buffer->input || scramble(scribble_counter++) % 2) continue;
        for (int64_t at = scramble_below(scribble_counter++, step); at < buffer->count; at += step) {
            if (buffer->size == sizeof(float))
                ((float *)buffer->data)[at] = (float)value;
            else
                ((double *)buffer->data)[at] = value;
        }
    }
}

static Status run_scribbled(Call call, void *arguments) {
    size_t bytes = 0;
    for (int k = 0; k < buffer_count; k++) bytes += buffers[k].input * buffers[k].count * buffers[k].size;
    char *saved = malloc(bytes + 1), *at = saved;
    for (const Buffer *b = buffers; b < buffers + buffer_count; at += b->input * b->count * b->size, b++)
        if (b->input) memcpy(at, b->data, b->count * b->size);
    for (int wait = 0, reached = true; reached && wait < MOST_TICKS; wait += 1 + wait, disturbed += reached) {
        ticks_to_wait = wait, scribbles_left = 1 + 2 * (wait % 3);
        set_timer(ITIMER_REAL, TICK_MICROSECONDS);
        (void)run_plainly(call, arguments);
        set_timer(ITIMER_REAL, 0);
        reached = ticks_to_wait < 0;
        at = saved;
        for (const Buffer *b = buffers; b < buffers + buffer_count; at += b->input * b->count * b->size, b++)
            if (b->input) memcpy(b->data, at, b->count * b->size);
    }
    free(saved);
    return run_plainly(call, arguments);
}

static Status (*run_chosen)(Call call, void *arguments) = run_plainly;

/* Only the core is timed: where long doubles are emulated, the judge can take a thousand times as long. */
static Status run_watched(Call call, void *arguments) {
    set_timer(ITIMER_PROF, MOST_SECONDS * 1000000L);
    const Status status = run_chosen(call, arguments);
    set_timer(ITIMER_PROF, 0);
    return status;
}

void __sanitizer_print_stack_trace(void) __attribute__((weak));

static void give_up(int signal) {
    if (signal != SIGABRT && __sanitizer_print_stack_trace) __sanitizer_print_stack_trace();
    fprintf(stderr, "seed %ld %s\n", seed,
            signal == SIGPROF   ? "does not end"
            : signal == SIGTERM ? "was stopped"
                                : "failed");
    _Exit(1);
}

/* So that a sanitizer's report ends with the seed too. */
const char *__asan_default_options(void) { return "abort_on_error=1"; }
const char *__ubsan_default_options(void) { return "abort_on_error=1:print_stacktrace=1"; }

int main(int argc, char **argv) {
    REQUIRE(argc >= 3, "usage: driver seeded|threads|allocations|scribbled COUNT [FIRST_SEED]");
    const bool threads = !strcmp(argv[1], "threads");
    if (threads) run_chosen = run_interrupted;
    if (!strcmp(argv[1], "allocations")) run_chosen = run_short_of_memory;
    if (!strcmp(argv[1], "scribbled")) run_chosen = run_scribbled;
    REQUIRE(run_chosen != run_plainly || !strcmp(argv[1], "seeded"), "no check named %s", argv[1]);
    run_core = run_watched;
    signal(SIGALRM, scribble), signal(SIGABRT, give_up), signal(SIGPROF, give_up), signal(SIGTERM, give_up);
    const long count = atol(argv[2]), first = argc > 3 ? atol(argv[3]) : 0;
    for (seed = first; seed < first + count; seed++) {
        start_drawing(NULL, 0, (uint64_t)seed);
        scribble_counter = (uint64_t)seed << 32;
        workers = run_chosen != run_scribbled && (threads || seed % 2) ? 4 : 1;
        check_problem(threads                                          ? (seed % 8 == 7 ? 800 : 200)
                      : seed % 200 == 199 && run_chosen == run_plainly ? MOST_POINTS
                                                                       : 100);
    }
    printf("%s: %ld problems passed, with %ld calls disturbed\n", argv[1], count, disturbed);
    return 0;
}
