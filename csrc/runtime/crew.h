/* The threads of one call. They start with its first parallel loop and end with the call, so nothing is left
 * to go wrong after fork. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct Worker Worker;
typedef void (*Errand)(void *context, Worker *worker);

enum { MOST_THREADS = 256 };

typedef struct {
    int size; /* while this is 0, the rest is unset */
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    Errand errand; /* NULL once it is withdrawn */
    void *context;
    bool dismissed;
    _Atomic int posts, running;
    pthread_t threads[MOST_THREADS];
} Crew;

/* Offers an errand to `size` threads or more. One that cannot be started, or comes late, does nothing. */
void crew_post(Crew *crew, int size, Errand errand, void *context);

/* Withdraws the errand and waits some milliseconds. Returns whether all that took it have finished. */
bool crew_await(Crew *crew);

void crew_dismiss(Crew *crew);
