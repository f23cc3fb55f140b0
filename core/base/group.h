/* Processes that work together. The command supplies these over MPI, and a client of the library through callbacks. */
#ifndef TTIW_GROUP_H
#define TTIW_GROUP_H

#include "base/context.h"

typedef struct ttiw_group ttiw_group;

typedef enum {
    TTIW_SUM_FLOAT32 = TTIW_REDUCE_SUM_FLOAT32,
    TTIW_SUM_FLOAT64 = TTIW_REDUCE_SUM_FLOAT64,
    TTIW_GREATEST_UINT32 = TTIW_REDUCE_MAX_UINT32
} ttiw_reduction;

/* All members make the same calls in the same order. A member that fails ends the whole job, so none waits for it. */
struct ttiw_group {
    int rank, size;
    /* Fills `all` with each member's bytes, in order of rank. */
    ttiw_status (*all_gather)(const ttiw_group *group, const void *mine, size_t bytes, void *all);
    ttiw_status (*all_reduce)(const ttiw_group *group, ttiw_reduction how, void *values, int64_t count);
    /* With the ranks before and after this one. Finish what was started before freeing its memory. */
    ttiw_status (*start_exchange)(const ttiw_group *group, const ttiw_halo_messages sides[2]);
    ttiw_status (*finish_exchange)(const ttiw_group *group);

    unsigned device_messages; /* Bit k: an exchange takes memory of the kind k, of TTIW_MEMORY_*. */
    /*
     * The same for the members on one machine, who may then write into each other's device memory; 0 if they may not.
     * That memory is never freed, since no member can know that its neighbours have let go of it.
     */
    int64_t machine;
};

/* This process among those that work on one job. One that works alone has no groups, and may be all zeros. */
typedef struct ttiw_processes {
    const ttiw_group *world;
    int host_rank, host_ranks; /* Its rank among those on this machine, and their number. */
    const ttiw_group *host;    /* Those on this machine. */
    bool away_from_leader;     /* Whether the world's rank 0 is on another machine. */
} ttiw_processes;

static inline bool ttiw_spans_hosts(const ttiw_processes *processes)
{
    return processes->world && processes->world->size > processes->host_ranks;
}

/* A NULL group is this process alone. */
static inline int ttiw_rank_in(const ttiw_group *group)
{
    return group ? group->rank : 0;
}

static inline int ttiw_size_of(const ttiw_group *group)
{
    return group ? group->size : 1;
}

/* Stores in *all the members' bytes, in memory to free() even if this fails. */
ttiw_status ttiw_all_gather(ttiw_context *ctx, const ttiw_group *group, const void *mine, size_t bytes, void **all);
ttiw_status ttiw_all_reduce(const ttiw_group *group, ttiw_reduction how, void *values, int64_t count);
/* The sum of values whose type is TTIW_FLOAT32 or TTIW_FLOAT64. */
ttiw_status ttiw_all_sum(const ttiw_group *group, int32_t type, void *values, int64_t count);
/* Returns once all members have called it. */
ttiw_status ttiw_group_barrier(const ttiw_group *group);

#endif
