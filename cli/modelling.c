/* `run`, `migrate` and `check`, which differ in what they do with a solver. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "config/job.h"
#include "json.h"
#include "mpi/ranks.h"
#include "summary.h"

typedef enum { TO_MODEL, TO_MIGRATE, TO_CHECK } purpose;

/* A job that says both is checked as the step that comes next: migration, once the records exist. */
static bool migrates(const ttiw_job *job, purpose wanted)
{
    const char *data = ttiw_job_value(job, TTIW_KEY_DATA)->path;
    return wanted == TO_CHECK ? data && (!ttiw_job_given(job, TTIW_KEY_TRACES) || access(data, F_OK) == 0)
                              : wanted == TO_MIGRATE;
}

static ttiw_status open_solver(const invocation *call, purpose wanted, ttiw_solver **solver, ttiw_summary *summary)
{
    SCOPED_JOB ttiw_job *job = NULL;
    TTIW_TRY(load_job(call, call->operands[0], &job));
    if (wanted == TO_MODEL)
        TTIW_TRY(check_rank_count(job));
    const char *data = ttiw_job_value(job, TTIW_KEY_DATA)->path;
    if (wanted == TO_CHECK && data && !migrates(job, wanted) &&
        strcmp(data, ttiw_job_value(job, TTIW_KEY_TRACES)->path) != 0)
        ttiw_log(call->ctx, TTIW_LOG_WARNING, "there is no %s to migrate, so only the modelling is checked", data);
    TTIW_TRY((migrates(job, wanted) ? ttiw_solver_create_migration : ttiw_solver_create)(job, solver));
    *summary = (ttiw_summary){.struct_size = sizeof *summary};
    return ttiw_solver_summary(*solver, summary);
}

ttiw_status command_check(const invocation *call)
{
    SCOPED_SOLVER ttiw_solver *solver = NULL;
    ttiw_summary summary;
    TTIW_TRY(open_solver(call, TO_CHECK, &solver, &summary));
    if (ttiw_rank_in(call->ctx->world) > 0)
        return TTIW_OK;
    if (has_flag(call, FLAG_JSON)) {
        json out = start_summary(solver, &summary);
        json_close(&out);
    } else {
        print_summary(solver, &summary);
    }
    return TTIW_OK;
}

/* The work is that of all ranks, and the times are the longest that any took. */
static void report(const invocation *call, const ttiw_solver *solver, const ttiw_summary *summary,
                   const ttiw_statistics *of_rank)
{
    const int ranks = ttiw_size_of(call->ctx->world);
    ttiw_statistics done = of_rank[0];
    for (int rank = 1; rank < ranks; rank++) {
        done.node_steps += of_rank[rank].node_steps;
        done.setup_seconds = fmax(done.setup_seconds, of_rank[rank].setup_seconds);
        done.step_seconds = fmax(done.step_seconds, of_rank[rank].step_seconds);
    }
    double rate = done.step_seconds > 0 ? done.node_steps / done.step_seconds / 1e9 : 0;
    note("wrote %s%s %" PRId64 " traces of %" PRId64 " samples; set-up %s, stepping %s at %.3g GPts/s", summary->output,
         ttiw_migrates(solver) ? ", its raw image and its illumination from" : ":", summary->traces, summary->samples,
         in_seconds(done.setup_seconds).text, in_seconds(done.step_seconds).text, rate);
    if (!has_flag(call, FLAG_JSON))
        return;
    json out = start_summary(solver, summary);
    json_integer(&out, "resumed_shots", done.resumed_shots);
    json_list(&out, "shots_by_rank");
    for (int rank = 0; rank < ranks; rank++)
        json_integer(&out, NULL, of_rank[rank].shots);
    json_close(&out);
    json_number(&out, "setup_seconds", done.setup_seconds);
    json_number(&out, "seconds", done.step_seconds);
    json_number(&out, "node_steps", done.node_steps);
    json_number(&out, "gpts_per_s", rate);
    json_close(&out);
}

static ttiw_status run_survey(const invocation *call, purpose wanted)
{
    const ttiw_group *world = call->ctx->world;
    SCOPED_SOLVER ttiw_solver *solver = NULL;
    ttiw_summary summary;
    TTIW_TRY(open_solver(call, wanted, &solver, &summary));
    if (summary.output)
        announce(&summary);
    TTIW_TRY(muster(solver));
    let_every_rank_warn();
    TTIW_TRY(world ? run_on_ranks(solver) : ttiw_solver_run(solver));

    TTIW_SCOPED void *of_rank = NULL;
    TTIW_TRY(ttiw_gather(call->ctx, world, &solver->statistics, sizeof solver->statistics, &of_rank));
    if (ttiw_rank_in(world) == 0)
        report(call, solver, &summary, of_rank);
    return TTIW_OK;
}

ttiw_status command_run(const invocation *call)
{
    return run_survey(call, TO_MODEL);
}

ttiw_status command_migrate(const invocation *call)
{
    return run_survey(call, TO_MIGRATE);
}
