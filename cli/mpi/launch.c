/* Whether there are other ranks, and whether they agree on the work. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "mpi/ranks.h"

launch how_launched(void)
{
    /* Open MPI's, MPICH's and its relatives', and srun's. SLURM_NTASKS would also be set in a batch script. */
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    for (size_t k = 0; k < TTIW_LENGTH(names); k++) {
        const char *rank = getenv(names[k][0]), *size = getenv(names[k][1]);
        if (rank && size)
            return (launch){(int)strtol(rank, NULL, 10), (int)strtol(size, NULL, 10)};
    }
    return (launch){0, 1};
}

void leave_it_to_rank_0(void)
{
    if (how_launched().rank > 0)
        exit(EXIT_SUCCESS); /* A failure would have the launcher kill rank 0 before it had spoken. */
}

ttiw_status check_rank_count(const ttiw_job *job)
{
    const int ranks = ttiw_size_of(job->ctx->world), domains = (int)ttiw_job_number(job, TTIW_KEY_DOMAINS, 1);
    if (ranks % domains == 0)
        return TTIW_OK;
    return ttiw_reject(job, TTIW_KEY_DOMAINS,
                       "the number of MPI ranks must be a multiple of it, as with `mpirun -n %d ttiwave`, and is %d%s",
                       domains, ranks, TTIW_HAS_MPI ? "" : "; this build has no MPI");
}

typedef struct member {
    uint64_t job;
    uint64_t arithmetic; /* What the domains of a shot must agree on. */
    char device[200];
} member;

static ttiw_status sample_file(ttiw_context *ctx, const char *path, uint64_t *hash)
{
    enum { SAMPLES = 64, SAMPLE_BYTES = 4096 };
    TTIW_SCOPED_FILE ttiw_file file = {0};
    TTIW_TRY(ttiw_file_open(ctx, path, &file));
    char bytes[SAMPLE_BYTES];
    const int64_t size = TTIW_MIN(file.size, SAMPLE_BYTES);
    for (int k = 0; k < SAMPLES; k++) {
        TTIW_TRY(ttiw_file_read(ctx, &file, (file.size - size) / (SAMPLES - 1) * k, bytes, (size_t)size));
        *hash = ttiw_hash(ttiw_hash_word(*hash, (uint64_t)file.size), bytes, (size_t)size);
    }
    return TTIW_OK;
}

/* The fingerprint's view of the model is pooled from all ranks, and it has none yet of records to migrate. */
static ttiw_status hash_own_inputs(const ttiw_solver *solver, uint64_t *hash)
{
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_value *value = ttiw_job_value(solver->job, solver->model.keys[k]);
        *hash = ttiw_hash(*hash, value->numbers, (size_t)value->count * sizeof *value->numbers);
        if (value->path)
            TTIW_TRY(sample_file(solver->ctx, solver->model.volumes[k].file.path, hash));
    }
    *hash = ttiw_hash(*hash, &solver->model.volumes[0].slope, sizeof(double));
    return ttiw_migrates(solver) ? sample_file(solver->ctx, ttiw_job_value(solver->job, TTIW_KEY_DATA)->path, hash)
                                 : TTIW_OK;
}

static ttiw_status describe_member(const ttiw_solver *solver, member *mine)
{
    const char *output = solver->outputs.paths[0] ? solver->outputs.paths[0] : "";
    TTIW_SCOPED char *fingerprint = ttiw_fingerprint_job(solver);
    if (!fingerprint)
        return ttiw_out_of_memory(solver->ctx);
    *mine = (member){.arithmetic = 2 * (uint64_t)(solver->backend.table.types & TTIW_FLOAT32) + solver->adaptive};
    mine->job = ttiw_hash(ttiw_hash((uint64_t)ttiw_domain_count(solver), output, strlen(output)), fingerprint,
                          strlen(fingerprint));
    snprintf(mine->device, sizeof mine->device, "%.60s on %s", solver->backend.table.name, solver->backend.device.name);
    return hash_own_inputs(solver, &mine->job);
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

ttiw_status muster(const ttiw_solver *solver)
{
    ttiw_context *ctx = solver->ctx;
    if (!ctx->world)
        return TTIW_OK;
    member mine;
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(describe_member(solver, &mine));
    TTIW_TRY(ttiw_gather(ctx, ctx->world, &mine, sizeof mine, &all));
    const member *members = all;
    const int domains = ttiw_domain_count(solver);
    for (int rank = 1; rank < ctx->world->size; rank++) {
        const member *head = &members[rank - rank % domains];
        if (members[rank].job != members[0].job)
            return ttiw_refuse(ctx, "ranks 0 and %d were given different jobs; with --alone, each runs its own", rank);
        if (members[rank].arithmetic != head->arithmetic)
            return ttiw_refuse(ctx, "one shot cannot be shared by %s and %s; name one backend", head->device,
                               members[rank].device);
    }
    if (ctx->world->rank == 0)
        list_devices(members, ctx->world->size);
    return domains > 1 ? form_crews(ctx, domains) : TTIW_OK;
}
