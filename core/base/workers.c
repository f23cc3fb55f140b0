/* The threads that the core computes with on the host. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/system.h"
#include "macros.h"

static _Thread_local int worker_limit;

int ttiw_limit_workers(int limit)
{
    const int before = worker_limit;
    worker_limit = limit;
    return before;
}

int ttiw_worker_count(void)
{
    long count = ttiw_core_count();
    const char *limit = getenv("OMP_NUM_THREADS");
    long asked = worker_limit > 0 ? worker_limit : limit ? strtol(limit, NULL, 10) : 0;
    if (asked > 0 && asked < count)
        count = asked;
    return (int)TTIW_MIN(count, TTIW_MOST_WORKERS);
}

int ttiw_workers_for(int64_t work, int64_t worth_a_thread)
{
    const int most = ttiw_worker_count();
    return (int)TTIW_MIN(1 + work / worth_a_thread, most);
}

bool ttiw_start_thread(pthread_t *thread, void *(*body)(void *argument), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0;
}

typedef struct shared_loop {
    void (*body)(void *argument, int worker, int64_t index);
    void *argument;
    int64_t count, grain;
    int limit;
    _Atomic int64_t next;
    _Atomic int workers;
} shared_loop;

static void *work(void *argument)
{
    shared_loop *loop = argument;
    int worker = loop->workers++;
    worker_limit = loop->limit;
    for (int64_t first; (first = atomic_fetch_add(&loop->next, loop->grain)) < loop->count;)
        for (int64_t index = first; index < TTIW_MIN(first + loop->grain, loop->count); index++)
            loop->body(loop->argument, worker, index);
    return NULL;
}

void ttiw_parallel_for(int workers, int64_t count, void (*body)(void *argument, int worker, int64_t index),
                       void *argument)
{
    shared_loop loop = {
        .body = body, .argument = argument, .count = count, .grain = 1 + count / workers / 16, .limit = worker_limit};
    pthread_t threads[TTIW_MOST_WORKERS];
    int started = 0;
    while (started + 1 < TTIW_MIN(workers, count) && ttiw_start_thread(&threads[started], work, &loop))
        started++;
    work(&loop);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
