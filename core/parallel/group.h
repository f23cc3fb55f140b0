/* Processes that work together. The command supplies these over MPI, and the library on its own has none. */
#ifndef TTIW_GROUP_H
#define TTIW_GROUP_H

#include "base/context.h"

typedef enum { TTIW_SUM_FLOAT32, TTIW_SUM_FLOAT64, TTIW_GREATEST_UINT32 } ttiw_combination;

/* What goes to one neighbour, and what comes from it. Either may be empty. */
typedef struct ttiw_parcels {
    void *out, *in;
    int64_t out_bytes, in_bytes;
} ttiw_parcels;

/* All members make the same calls in the same order. One that fails instead ends the job, so none waits for it. */
struct ttiw_group {
    int rank, size;
    /* Fills `all` with each member's bytes, in order of rank. */
    ttiw_status (*gather)(const ttiw_group *group, const void *mine, size_t bytes, void *all);
    ttiw_status (*combine)(const ttiw_group *group, ttiw_combination how, void *values, int64_t count);
    /* With the ranks before and after this one. Finish what was started before freeing its memory. */
    ttiw_status (*start_exchange)(const ttiw_group *group, const ttiw_parcels sides[2]);
    ttiw_status (*finish_exchange)(const ttiw_group *group);
};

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
ttiw_status ttiw_gather(ttiw_context *ctx, const ttiw_group *group, const void *mine, size_t bytes, void **all);
ttiw_status ttiw_combine(const ttiw_group *group, ttiw_combination how, void *values, int64_t count);
/* Returns once all members have called it. */
ttiw_status ttiw_meet(const ttiw_group *group);

#endif
