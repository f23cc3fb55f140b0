#include "domain_threads.h"

#include "base/thread_group.h"
#include "checks.h"

/* The core's group of threads has no halos, so they are added here. */
typedef struct member {
    ttiw_thread_group own;
    const ttiw_halo_messages *sides;
    ttiw_status (*work)(const ttiw_group *group, void *argument);
    void *argument;
    pthread_t thread;
} member;

static member members[MOST_DOMAINS]; /* A propagator may keep its group until it is closed. */

static ttiw_status start_exchange(const ttiw_group *group, const ttiw_halo_messages sides[2])
{
    members[group->rank].sides = sides;
    return ttiw_group_barrier(group);
}

static ttiw_status finish_exchange(const ttiw_group *group)
{
    for (int side = 0; side < 2; side++) {
        const int neighbour = group->rank + 2 * side - 1;
        if (neighbour < 0 || neighbour == group->size)
            continue;
        const ttiw_halo_messages *ours = &members[group->rank].sides[side], *theirs = &members[neighbour].sides[!side];
        if (ours->in_bytes != theirs->out_bytes || ours->in_bytes % 8 != 0)
            abort(); /* A thread cannot fail a test, and the others would wait for it. */
        memcpy(ours->in, theirs->out, (size_t)ours->in_bytes);
    }
    return ttiw_group_barrier(group);
}

static void *take_part(void *argument)
{
    const member *m = argument;
    if (m->work(&m->own.group, m->argument) != TTIW_OK)
        abort();
    return NULL;
}

void run_as_group(int count, ttiw_status (*work)(const ttiw_group *group, void *argument), void *argument)
{
    ttiw_meeting meeting;
    assert_ok(ttiw_meeting_open(test_context, count, &meeting));
    for (int rank = 0; rank < count; rank++) {
        member *m = &members[rank];
        *m = (member){ttiw_join_meeting(&meeting, rank, test_context), .work = work, .argument = argument};
        m->own.group.start_exchange = start_exchange;
        m->own.group.finish_exchange = finish_exchange;
        assert_int_equal(pthread_create(&m->thread, NULL, take_part, m), 0);
    }
    for (int rank = 0; rank < count; rank++)
        pthread_join(members[rank].thread, NULL);
    ttiw_meeting_close(&meeting);
}
