/* Threads in place of MPI's processes, as the domains of one shot. */
#ifndef TTIW_DOMAIN_THREADS_H
#define TTIW_DOMAIN_THREADS_H

#include "base/group.h"

enum { MOST_DOMAINS = 4 };

/* Calls the function on `count` threads at once, and waits for them. If one fails, the program aborts. */
void run_as_group(int count, ttiw_status (*work)(const ttiw_group *group, void *argument), void *argument);

#endif
