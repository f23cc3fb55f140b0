/* `run`, `migrate`, `invert` and `check`, which differ in what they do with a solver. */
#include <math.h>
#include <string.h>

#include "command.h"
#include "json.h"
#include "mpi/ranks.h"
#include "pictures/draw.h"
#include "summary.h"

/* In place of a workflow: whichever would run next. */
#define NEXT_WORKFLOW TTIW_WORKFLOW_COUNT

static ttiw_workflow_id workflow_to_check(ttiw_context *ctx, const ttiw_settings *settings)
{
    const ttiw_workflow_id next = ttiw_next_workflow(settings);
    const char *data = settings->inversion.data.path ?: settings->migration.data.path;
    if (data && next == TTIW_MODELLING && strcmp(data, settings->output.traces.path) != 0)
        ttiw_log(ctx, TTIW_LOG_WARNING, "there is no %s to %s, so only the modelling is checked", data,
                 settings->inversion.data.path ? "invert" : "migrate");
    return next;
}

static ttiw_status open_solver(const invocation *call, ttiw_workflow_id workflow, ttiw_solver **solver,
                               ttiw_summary *summary)
{
    SCOPED_JOB ttiw_job *job = NULL;
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    TTIW_TRY(load_job(call, call->operands[0], &job));
    TTIW_TRY(ttiw_resolve_settings(job, &settings));
    if (workflow == TTIW_MODELLING)
        TTIW_TRY(check_rank_count(call, settings.solver.domains));
    if (workflow == NEXT_WORKFLOW)
        workflow = workflow_to_check(call->ctx, &settings);
    TTIW_TRY(ttiw_solver_create_for(job, workflow, &call->processes, solver));
    *summary = (ttiw_summary){.struct_size = sizeof *summary};
    return ttiw_solver_summary(*solver, summary);
}

ttiw_status command_check(const invocation *call)
{
    SCOPED_SOLVER ttiw_solver *solver = NULL;
    ttiw_summary summary;
    TTIW_TRY(open_solver(call, NEXT_WORKFLOW, &solver, &summary));
    if (ttiw_rank_in(call->processes.world) > 0)
        return TTIW_OK;
    field_survey field = {0};
    TTIW_TRY(measure_field_survey(&solver->setup.survey, &field));
    if (has_flag(call, FLAG_JSON)) {
        json out = start_summary(solver, &summary);
        add_field_survey(&out, &field);
        json_close(&out);
    } else {
        print_summary(solver, &summary, &field);
    }
    return TTIW_OK;
}

static void add_history(json *out, const ttiw_solver *solver)
{
    json_list(out, "history");
    for (const ttiw_iteration *row = solver->history; row < solver->history + solver->history_count; row++) {
        json_object(out, NULL);
        json_integer(out, "band", row->band);
        json_number(out, "frequency", row->frequency);
        json_integer(out, "iteration", row->iteration);
        json_number(out, "misfit", row->misfit);
        json_integer(out, "evaluations", row->evaluations);
        json_number(out, "seconds", row->seconds);
        json_close(out);
    }
    json_close(out);
}

/* An inversion that stopped or failed gets its picture too, and its own message stands. */
static ttiw_status iterate(const invocation *call, ttiw_solver *solver)
{
    const ttiw_status status = ttiw_solver_run(solver);
#if TTIW_HAS_CAIRO
    if (solver->history_count == 0 || ttiw_rank_in(call->processes.world) > 0)
        return status;
    const long_text message = printable(call->ctx->message);
    TTIW_SCOPED char *folder = ttiw_name_iterations_folder(solver);
    TTIW_SCOPED char *table = folder ? ttiw_format("%s/" TTIW_MISFIT_FILE, folder) : NULL;
    TTIW_SCOPED char *picture = folder ? ttiw_format("%s/convergence.png", folder) : NULL;
    if ((table && picture ? draw_convergence(call->ctx, table, picture) : ttiw_out_of_memory(call->ctx)) != TTIW_OK &&
        status == TTIW_OK)
        ttiw_log(call->ctx, TTIW_LOG_WARNING, "the misfit is not drawn: %s", call->ctx->message);
    ttiw_set_message(call->ctx, "%s", message.text);
#else
    (void)call;
#endif
    return status;
}

/* The work is that of all ranks, and the times are the longest that any took. */
static void report(const invocation *call, const ttiw_solver *solver, const ttiw_summary *summary,
                   const ttiw_statistics *of_rank)
{
    const int ranks = ttiw_size_of(call->processes.world);
    ttiw_statistics done = of_rank[0];
    for (int rank = 1; rank < ranks; rank++) {
        done.node_steps += of_rank[rank].node_steps;
        done.setup_seconds = fmax(done.setup_seconds, of_rank[rank].setup_seconds);
        done.step_seconds = fmax(done.step_seconds, of_rank[rank].step_seconds);
    }
    double rate = done.step_seconds > 0 ? done.node_steps / done.step_seconds / 1e9 : 0;
    note("wrote %s%s %" PRId64 " traces of %" PRId64 " samples; set-up %s, stepping %s at %.3g GPts/s", summary->output,
         solver->outputs.companions, summary->traces, summary->samples, in_seconds(done.setup_seconds).text,
         in_seconds(done.step_seconds).text, rate);
    if (!has_flag(call, FLAG_JSON))
        return;
    json out = start_summary(solver, summary);
    json_integer(&out, "resumed_shots", done.resumed_shots);
    json_list(&out, "shots_by_rank");
    for (int rank = 0; rank < ranks; rank++)
        json_integer(&out, NULL, of_rank[rank].shots);
    json_close(&out);
    if (solver->history_count > 0)
        add_history(&out, solver);
    json_number(&out, "setup_seconds", done.setup_seconds);
    json_number(&out, "seconds", done.step_seconds);
    json_number(&out, "node_steps", done.node_steps);
    json_number(&out, "gpts_per_s", rate);
    json_close(&out);
}

static ttiw_status run_survey(const invocation *call, ttiw_workflow_id workflow)
{
    const ttiw_group *world = call->processes.world;
    SCOPED_SOLVER ttiw_solver *solver = NULL;
    ttiw_summary summary;
    TTIW_TRY(open_solver(call, workflow, &solver, &summary));
    if (summary.output && workflow != TTIW_INVERSION) /* An inversion announces each band itself. */
        announce(&summary);
    TTIW_TRY(agree_on_job(solver));
    if (workflow != TTIW_INVERSION) /* In an inversion, all ranks would give the same warnings. */
        let_every_rank_warn();
    TTIW_TRY(workflow == TTIW_INVERSION ? iterate(call, solver)
             : world                    ? run_on_ranks(solver)
                                        : ttiw_solver_run(solver));

    TTIW_TRY(ttiw_solver_summary(solver, &summary)); /* What a compressed wavefield takes is known only now. */
    TTIW_SCOPED void *of_rank = NULL;
    TTIW_TRY(ttiw_all_gather(call->ctx, world, &solver->propagator.statistics, sizeof solver->propagator.statistics,
                             &of_rank));
    if (workflow != TTIW_INVERSION)
        TTIW_TRY(gather_warnings(call));
    if (ttiw_rank_in(world) == 0)
        report(call, solver, &summary, of_rank);
    return TTIW_OK;
}

ttiw_status command_run(const invocation *call)
{
    return run_survey(call, TTIW_MODELLING);
}

ttiw_status command_migrate(const invocation *call)
{
    return run_survey(call, TTIW_MIGRATION);
}

ttiw_status command_invert(const invocation *call)
{
    return run_survey(call, TTIW_INVERSION);
}
