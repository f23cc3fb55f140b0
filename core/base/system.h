/* What the core asks of the machine: its clock, cores, memory and name. */
#ifndef TTIW_SYSTEM_H
#define TTIW_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A clock for durations, which never runs backward. */
double ttiw_seconds(void);

/* How many cores this thread may run on. */
int ttiw_core_count(void);

void ttiw_processor_name(char *name, size_t size);

/* The number after `label` in one of the kernel's text files. */
int64_t ttiw_read_count(const char *path, const char *label, int64_t otherwise);

/* ---- workers.c ---- */

#define TTIW_MOST_WORKERS 32

/* The threads that set-up may use: the process's cores, within TTIW_MOST_WORKERS and the limit below. */
int ttiw_worker_count(void);
/* The same for a small task, which gets one more thread for each `worth_a_thread` of its work. */
int ttiw_workers_for(int64_t work, int64_t worth_a_thread);
/*
 * Sets that limit for the calling thread and its workers, and returns the one before; 0 stands for OMP_NUM_THREADS.
 * Like the locale, it is put back when the outermost public function returns.
 */
int ttiw_limit_workers(int limit);

/* The thread blocks all signals, so that the host program's handlers run on its own threads. */
bool ttiw_start_thread(pthread_t *thread, void *(*body)(void *argument), void *argument);

/* Calls body(argument, worker, i) for 0 <= i < count, in any order, with worker below `workers`. */
void ttiw_parallel_for(int workers, int64_t count, void (*body)(void *argument, int worker, int64_t index),
                       void *argument);

/* ---- host_memory.c ---- */

/* What can be allocated without swapping, within the limits of any container or batch job. 0 if unknown. */
int64_t ttiw_free_host_bytes(void);

/* As calloc, on huge pages if it is large, so that its first use does not stall on page faults. */
void *ttiw_allocate_large(size_t count, size_t size);

#endif
