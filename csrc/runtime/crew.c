#define _POSIX_C_SOURCE 200809L
#include "runtime/crew.h"

#include <sched.h>
#include <time.h>

#include "runtime/worker.h"

enum { STACK_BYTES = 1 << 20, WAIT_NANOSECONDS = 10000000 };
/* Waking a thread takes longer than many a wait between two loops. */
static const double AWAKE_SECONDS = 3e-4;

/* Yields the core, and says whether to look again rather than go to sleep. */
static bool linger(double since) {
    sched_yield();
    return seconds_now() < since + AWAKE_SECONDS;
}

static void *serve(void *argument) {
    Crew *crew = argument;
    Worker worker;
    worker_open(&worker, NULL);
    for (int seen = 0;;) {
        for (const double since = seconds_now(); crew->posts == seen && linger(since);) continue;
        pthread_mutex_lock(&crew->lock);
        while (crew->posts == seen) pthread_cond_wait(&crew->posted, &crew->lock);
        seen = crew->posts;
        const bool dismissed = crew->dismissed;
        const Errand errand = crew->errand;
        void *context = crew->context;
        crew->running += errand != NULL;
        pthread_mutex_unlock(&crew->lock);
        if (dismissed) break;
        if (!errand) continue;
        errand(context, &worker);
        pthread_mutex_lock(&crew->lock);
        crew->running--;
        pthread_cond_signal(&crew->finished);
        pthread_mutex_unlock(&crew->lock);
    }
    worker_close(&worker);
    return NULL;
}

static void announce(Crew *crew, Errand errand, void *context) {
    pthread_mutex_lock(&crew->lock);
    crew->errand = errand, crew->context = context, crew->dismissed = !errand;
    crew->posts++;
    pthread_cond_broadcast(&crew->posted);
    pthread_mutex_unlock(&crew->lock);
}

void crew_post(Crew *crew, int size, Errand errand, void *context) {
    if (crew->size == 0)
        *crew = (Crew){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .posted = PTHREAD_COND_INITIALIZER,
                       .finished = PTHREAD_COND_INITIALIZER};
    announce(crew, errand, context);
    pthread_attr_t attributes;
    if (crew->size >= size || pthread_attr_init(&attributes) != 0) return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (crew->size < size && pthread_create(&crew->threads[crew->size], &attributes, serve, crew) == 0)
        crew->size++;
    pthread_attr_destroy(&attributes);
}

bool crew_await(Crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->errand = NULL;
    pthread_mutex_unlock(&crew->lock);
    for (const double since = seconds_now(); crew->running > 0 && linger(since);) continue;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + WAIT_NANOSECONDS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + WAIT_NANOSECONDS) % 1000000000;
    pthread_mutex_lock(&crew->lock);
    if (crew->running > 0) pthread_cond_timedwait(&crew->finished, &crew->lock, &until);
    const bool finished = crew->running == 0;
    pthread_mutex_unlock(&crew->lock);
    return finished;
}

void crew_dismiss(Crew *crew) {
    if (crew->size == 0) return;
    announce(crew, NULL, NULL);
    for (int t = 0; t < crew->size; t++) pthread_join(crew->threads[t], NULL);
    pthread_cond_destroy(&crew->posted);
    pthread_cond_destroy(&crew->finished);
    pthread_mutex_destroy(&crew->lock);
}
