/* Threads of one process, as a group with no halos. If one fails, the others' calls fail too, and none waits for it. */
#ifndef TTIW_THREAD_GROUP_H
#define TTIW_THREAD_GROUP_H

#include <pthread.h>

#include "base/group.h"

/* What the threads share. Each call waits here until all of them have made it. */
typedef struct ttiw_meeting {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int size, waiting;
    int64_t rounds;
    bool abandoned;
    const void **shown; /* Each member's task in the present call. */
} ttiw_meeting;

typedef struct ttiw_thread_group {
    ttiw_group group;
    ttiw_meeting *meeting;
    ttiw_context *ctx;
} ttiw_thread_group;

/* Close the meeting even if this fails. */
ttiw_status ttiw_meeting_open(ttiw_context *ctx, int size, ttiw_meeting *meeting);
void ttiw_meeting_close(ttiw_meeting *meeting);
/* The members' calls then fail with TTIW_ERR_CANCELLED. True for the first to do this. */
bool ttiw_abandon_meeting(ttiw_meeting *meeting);

ttiw_thread_group ttiw_join_meeting(ttiw_meeting *meeting, int rank, ttiw_context *ctx);

#endif
