/*
 * Shots handed out on demand. The ranks that share a shot are a group, often of one. Each group's first rank reports
 * the shots that it has finished, and gets an order for more. Rank 0 answers between its own time steps, so no
 * rank is set aside for dispatching.
 */
#include <stdlib.h>
#include <string.h>

#include "mpi/parts.h"
#include "mpi/world.h"

/*
 * A message is these 64-bit words, then the shots. In a report their checksums follow, and then those of the parts that
 * each rank of the group has written.
 */
enum { COUNT, WANTED, SHOTS_DONE = WANTED, HEADER };

typedef struct dispatcher {
    ttiw_run *run;
    int64_t groups;
    int64_t groups_at_work; /* Not counting rank 0's. */
    int64_t unassigned;
    part_writer parts;
} dispatcher;

static ttiw_assignment assignment_in(int64_t *message)
{
    return (ttiw_assignment){message[COUNT], message[SHOTS_DONE], message + HEADER,
                             (uint64_t *)message + HEADER + message[COUNT]};
}

static uint64_t *parts_in(int64_t *report)
{
    return (uint64_t *)report + HEADER + 2 * report[COUNT];
}

static int64_t report_length(const dispatcher *d, int64_t shots)
{
    return HEADER + 2 * shots + (int64_t)ttiw_domain_count(&d->run->solver->setup) * TTIW_OUTPUT_FILES;
}

static bool spans_hosts(const dispatcher *d)
{
    return ttiw_spans_hosts(&d->run->solver->setup.processes);
}

/* Batches shrink toward the end, so that the groups finish together. */
static void write_order(dispatcher *d, int64_t wanted, int64_t *order)
{
    ttiw_assignment next = {.shots = order + HEADER};
    ttiw_run_assign(d->run, TTIW_MIN(wanted, TTIW_CEIL_DIV(d->unassigned, d->groups)), &next);
    d->unassigned -= order[COUNT] = next.count;
    order[SHOTS_DONE] = next.shots_done;
}

static ttiw_status record(dispatcher *d, int first_rank, int64_t *report)
{
    const ttiw_assignment finished = assignment_in(report);
    if (finished.count == 0)
        return TTIW_OK;
    for (int64_t k = 0; k < ttiw_domain_count(&d->run->solver->setup); k++)
        TTIW_TRY(join_parts(d->run, first_rank + (int)k, finished.shots[0], parts_in(report) + k * TTIW_OUTPUT_FILES));
    return ttiw_run_record(d->run, &finished);
}

static ttiw_status answer(dispatcher *d, const MPI_Status *envelope)
{
    int length = 0;
    MPI_Get_count(envelope, MPI_INT64_T, &length);
    TTIW_SCOPED int64_t *report = calloc((size_t)length, sizeof *report), *order = NULL;
    if (!report)
        return ttiw_out_of_memory(d->run->solver->ctx);
    MPI_Recv(report, length, MPI_INT64_T, envelope->MPI_SOURCE, TAG_REPORT, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!(order = calloc((size_t)(HEADER + report[WANTED]), sizeof *order)))
        return ttiw_out_of_memory(d->run->solver->ctx);
    /* Copying in parts is slow, so the group need not wait for that. */
    if (!spans_hosts(d))
        TTIW_TRY(record(d, envelope->MPI_SOURCE, report));
    write_order(d, report[WANTED], order);
    MPI_Send(order, (int)(HEADER + order[COUNT]), MPI_INT64_T, envelope->MPI_SOURCE, TAG_ORDER, MPI_COMM_WORLD);
    d->groups_at_work -= order[COUNT] == 0;
    return spans_hosts(d) ? record(d, envelope->MPI_SOURCE, report) : TTIW_OK;
}

/* One round at most, so that quick groups cannot keep rank 0 from noticing a failure. */
static ttiw_status answer_reports(void *argument)
{
    dispatcher *d = argument;
    for (int64_t turn = 0; turn <= d->groups; turn++) {
        int waiting = 0;
        MPI_Status envelope;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_REPORT, MPI_COMM_WORLD, &waiting, &envelope);
        if (waiting)
            TTIW_TRY(answer(d, &envelope));
        else if (turn > 0) /* The first probe may only have brought a message in. */
            break;
    }
    return TTIW_OK;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not see await().
/* Replaces the report in a message by the next order. */
static ttiw_status ask_for_more(const dispatcher *d, int64_t wanted, int64_t *message)
{
    MPI_Request request;
    message[WANTED] = wanted;
    MPI_Isend(message, (int)report_length(d, message[COUNT]), MPI_INT64_T, 0, TAG_REPORT, MPI_COMM_WORLD, &request);
    TTIW_TRY(await(1, &request, true));
    MPI_Irecv(message, (int)(HEADER + wanted), MPI_INT64_T, 0, TAG_ORDER, MPI_COMM_WORLD, &request);
    return await(1, &request, true);
}

static ttiw_status tell_group(const ttiw_group *group, int64_t wanted, int64_t *order)
{
    MPI_Request request;
    MPI_Ibcast(order, (int)(HEADER + wanted), MPI_INT64_T, 0, ((const mpi_group *)group)->communicator, &request);
    return await(1, &request, true);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static ttiw_status serve_self(dispatcher *d, int64_t wanted, int64_t *message)
{
    TTIW_TRY(record(d, 0, message));
    TTIW_TRY(ttiw_run_combine(d->run));
    write_order(d, wanted, message);
    return TTIW_OK;
}

/* Turns the order in a message into its report. */
static ttiw_status carry_out(dispatcher *d, int64_t *message)
{
    const ttiw_solver *solver = d->run->solver;
    const ttiw_group *domains = solver->propagator.domains;
    const ttiw_assignment order = assignment_in(message);
    uint64_t own[TTIW_OUTPUT_FILES];
    d->parts.first_shot = order.shots[0];
    TTIW_TRY(solver->workflow->work(d->run, &order));
    TTIW_TRY(finish_parts(&d->parts, own));
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_all_gather(solver->ctx, domains, own, sizeof own, &all));
    memcpy(parts_in(message), all, (size_t)ttiw_size_of(domains) * sizeof own);
    return TTIW_OK;
}

static ttiw_status work(dispatcher *d)
{
    ttiw_run *run = d->run;
    ttiw_context *ctx = run->solver->ctx;
    const ttiw_group *domains = run->solver->propagator.domains;
    const int64_t wanted = run->solver->setup.method.batch;
    TTIW_SCOPED int64_t *message = calloc((size_t)report_length(d, wanted), sizeof *message);
    if (!message)
        return ttiw_out_of_memory(ctx);
    for (;;) {
        if (ttiw_rank_in(domains) == 0)
            TTIW_TRY(run->leads ? serve_self(d, wanted, message) : ask_for_more(d, wanted, message));
        if (domains)
            TTIW_TRY(tell_group(domains, wanted, message));
        if (message[COUNT] == 0)
            break;
        TTIW_TRY(carry_out(d, message));
    }
    for (int64_t combined = run->done; run->leads && d->groups_at_work > 0;) {
        TTIW_TRY(run->done > combined ? ttiw_run_combine(run) : TTIW_OK);
        combined = run->done;
        TTIW_TRY(idle(true));
    }
    return run->leads ? ttiw_poll(ctx) : TTIW_OK;
}

ttiw_status run_on_ranks(ttiw_solver *solver)
{
    ttiw_context *ctx = solver->ctx;
    TTIW_GUARD(ctx);
    const ttiw_group *world = solver->setup.processes.world;
    const bool leads = world->rank == 0;
    TTIW_SCOPED_RUN ttiw_run *run = NULL;
    /* Rank 0 creates the drafts before the others open them. */
    if (!leads)
        TTIW_TRY(ttiw_group_barrier(world));
    TTIW_TRY(ttiw_run_open(solver, leads, &run));
    if (leads) {
        TTIW_TRY(make_room_for_parts(run));
        TTIW_TRY(ttiw_group_barrier(world));
    }
    /* Rank 0 could otherwise finish, and rename a file that another rank has yet to open. */
    TTIW_TRY(ttiw_group_barrier(world));

    const int64_t groups = world->size / ttiw_domain_count(&solver->setup);
    dispatcher d = {run, groups, groups - 1, solver->setup.survey.shot_count - run->done};
    open_part_writer(run, &d.parts);
    set_report_handler(answer_reports, &d);
    ttiw_status status = first_failure(work(&d));
    set_report_handler(NULL, NULL);
    close_part_writer(&d.parts);
    if (status == TTIW_OK && leads)
        status = first_failure(ttiw_run_publish(run));
    TTIW_TRY(ttiw_run_status(run, status));
    ttiw_run_close(&run);

    /* Every host has looked for the outputs in vain, and would remember that when the next job came to read them. */
    TTIW_TRY(ttiw_group_barrier(world));
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.files[k].path; k++)
        ttiw_refresh_directory(solver->outputs.files[k].path);
    return TTIW_OK;
}
