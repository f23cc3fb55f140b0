#include "base/system.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>

#include "macros.h"

double ttiw_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int ttiw_core_count(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

int ttiw_worker_count(void)
{
    long count = ttiw_core_count();
    const char *limit = getenv("OMP_NUM_THREADS");
    long asked = limit ? strtol(limit, NULL, 10) : 0;
    if (asked > 0 && asked < count)
        count = asked;
    return (int)TTIW_MIN(count, TTIW_MOST_WORKERS);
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
    _Atomic int64_t next;
    _Atomic int workers;
} shared_loop;

static void *work(void *argument)
{
    shared_loop *loop = argument;
    int worker = loop->workers++;
    for (int64_t first; (first = atomic_fetch_add(&loop->next, loop->grain)) < loop->count;)
        for (int64_t index = first; index < TTIW_MIN(first + loop->grain, loop->count); index++)
            loop->body(loop->argument, worker, index);
    return NULL;
}

void ttiw_parallel_for(int workers, int64_t count, void (*body)(void *argument, int worker, int64_t index),
                       void *argument)
{
    shared_loop loop = {.body = body, .argument = argument, .count = count, .grain = 1 + count / workers / 16};
    pthread_t threads[TTIW_MOST_WORKERS];
    int started = 0;
    while (started + 1 < TTIW_MIN(workers, count) && ttiw_start_thread(&threads[started], work, &loop))
        started++;
    work(&loop);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

/* What follows `label` on the first line of a file that starts with it. */
static bool read_labelled(const char *path, const char *label, char *value, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    if (found) {
        const char *rest = line + strlen(label);
        rest += strspn(rest, " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

int64_t ttiw_read_count(const char *path, const char *label, int64_t otherwise)
{
    char value[64];
    return read_labelled(path, label, value, sizeof value) ? strtoll(value, NULL, 10) : otherwise;
}

int64_t ttiw_free_host_bytes(void)
{
    int64_t available = 1024 * ttiw_read_count("/proc/meminfo", "MemAvailable", 0);
    int64_t limit = ttiw_read_count("/sys/fs/cgroup/memory.max", "", 0);
    if (limit > 0)
        available = TTIW_MIN(available, TTIW_MAX(1, limit - ttiw_read_count("/sys/fs/cgroup/memory.stat", "anon ", 0)));
    return available;
}

void ttiw_processor_name(char *name, size_t size)
{
    struct utsname system;
    if (!read_labelled("/proc/cpuinfo", "model name", name, size))
        snprintf(name, size, "%s processor", uname(&system) == 0 ? system.machine : "unknown");
}

void *ttiw_allocate_large(size_t count, size_t size)
{
    const size_t huge_page = 2 << 20;
    char *memory = calloc(count, size);
    size_t skipped = -(uintptr_t)memory % huge_page;
    if (memory && count * size >= 4 * huge_page)
        madvise(memory + skipped, (count * size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
    return memory;
}
