/* Which ranks work together, whether they agree on the work, and what they do it on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/ranks.h"

ttiw_status join_or_work_alone(ttiw_context *ctx, bool alone, ttiw_processes *processes)
{
    const launch how = how_launched();
    if (!alone && how.size > 1)
        TTIW_TRY(join_ranks(ctx, processes));
    if (processes->world)
        return take_own_cores(ctx, processes);
    *processes = (ttiw_processes){.host_rank = TTIW_MAX(how.host_rank, 0), .host_ranks = TTIW_MAX(how.host_size, 1)};
    take_cores_alone(processes->host_rank, processes->host_ranks);
    return TTIW_OK;
}

ttiw_status check_rank_count(const invocation *call, ttiw_number domains)
{
    const int ranks = ttiw_size_of(call->processes.world), count = (int)domains.value;
    if (ranks % count == 0)
        return TTIW_OK;
    return ttiw_reject(call->ctx, domains.from,
                       "the number of MPI ranks must be a multiple of it, as with `mpirun -n %d ttiwave`, and is %d%s",
                       count, ranks, TTIW_HAS_MPI ? "" : "; this build has no MPI");
}

typedef struct member {
    uint64_t job;
    uint64_t arithmetic; /* What the domains of a shot must agree on. */
    char device[200];
    char unusable[TTIW_REASON_BYTES];
} member;

static ttiw_status describe_member(ttiw_solver *solver, member *mine)
{
    ttiw_setup *setup = &solver->setup;
    const ttiw_problem problem = ttiw_largest_problem(setup, 1);
    ttiw_state_layout state;
    TTIW_TRY(ttiw_describe_state(&setup->backend, &problem, &state));
    *mine = (member){.arithmetic = (uint64_t)state.exchanged << 32 | (setup->backend.table.types & TTIW_FLOAT32) |
                                   ttiw_adapts(&setup->method)};
    snprintf(mine->device, sizeof mine->device, "%.60s on %s", setup->backend.table.name, setup->backend.device.name);
    memcpy(mine->unusable, setup->backend.unusable, sizeof mine->unusable);
    return ttiw_hash_local_view(solver, &mine->job);
}

static void list_devices(const member *members, int count)
{
    for (int rank = 0; rank < count; rank++) {
        int same = 0, first = -1;
        for (int other = 0; other < count && (first < 0 || first == rank); other++) {
            const bool alike = strcmp(members[rank].device, members[other].device) == 0;
            first = first < 0 && alike ? other : first;
            same += alike;
        }
        if (first == rank)
            note("%d of %d ranks use %s", same, count, members[rank].device);
    }
}

/* Only rank 0 speaks during set-up, so a GPU that is unusable on another host would go unmentioned. */
static void warn_of_unusable_devices(ttiw_context *ctx, const member *members, int count)
{
    for (int rank = 1; rank < count; rank++) {
        int first = 0;
        while (strcmp(members[first].unusable, members[rank].unusable) != 0)
            first++;
        if (first == rank && members[rank].unusable[0])
            ttiw_log(ctx, TTIW_LOG_WARNING, "rank %d: %s. Taking %s instead", rank, members[rank].unusable,
                     members[rank].device);
    }
}

ttiw_status agree_on_job(ttiw_solver *solver)
{
    const ttiw_group *world = solver->setup.processes.world;
    ttiw_context *ctx = solver->ctx;
    if (!world)
        return TTIW_OK;
    member mine;
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(describe_member(solver, &mine));
    TTIW_TRY(ttiw_all_gather(ctx, world, &mine, sizeof mine, &all));
    const member *members = all;
    const int domains = ttiw_domain_count(&solver->setup);
    for (int rank = 1; rank < world->size; rank++) {
        const member *head = &members[rank - rank % domains];
        if (members[rank].job != members[0].job)
            return ttiw_refuse(ctx, "ranks 0 and %d were given different jobs; with --alone, each runs its own", rank);
        if (members[rank].arithmetic != head->arithmetic)
            return ttiw_refuse(ctx, "one shot cannot be shared by %s and %s; name one backend", head->device,
                               members[rank].device);
    }
    if (world->rank == 0) {
        warn_of_unusable_devices(ctx, members, world->size);
        list_devices(members, world->size);
    }
    return domains > 1 ? form_domain_groups(ctx, domains, &solver->propagator.domains) : TTIW_OK;
}
