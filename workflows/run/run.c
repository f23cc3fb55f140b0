#include "workflows/run/run.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "setup/planning.h"

/* Stores the name of an output's draft, and returns its inode, or 0 if there is no such file. */
static uint64_t find_draft(const ttiw_output *output, char name[PATH_MAX])
{
    struct stat status;
    snprintf(name, PATH_MAX, "%s" TTIW_DRAFT_ENDING, output->path);
    ttiw_refresh_directory(name);
    return lstat(name, &status) == 0 ? status.st_ino : 0;
}

/* Looking for the drafts also refreshes this host's cached listing of their directory, which may predate them. */
static ttiw_status find_leaders_drafts(const ttiw_solver *solver)
{
    char name[PATH_MAX];
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.files[k].path; k++)
        if (!find_draft(&solver->outputs.files[k], name))
            return ttiw_fail(solver->ctx, TTIW_ERR_IO,
                             "cannot find %s: %m; all processes must share the output's file system", name);
    return TTIW_OK;
}

ttiw_status ttiw_run_open(ttiw_solver *solver, bool leads, ttiw_run **out)
{
    if (!solver->outputs.files[0].path)
        return ttiw_missing(solver->ctx, &solver->outputs.files[0].from, NULL);
    TTIW_TRY(ttiw_check_domain_group(solver));
    if (!leads)
        TTIW_TRY(find_leaders_drafts(solver));
    ttiw_run *run = *out = calloc(1, solver->workflow->run_size);
    if (!run)
        return ttiw_out_of_memory(solver->ctx);
    *run = (ttiw_run){solver, leads};
    return solver->workflow->open(run);
}

static bool has_lost_a_draft(const ttiw_run *run, char name[PATH_MAX])
{
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        if (run->drafts[k] && find_draft(&run->solver->outputs.files[k], name) != run->drafts[k])
            return true;
    return false;
}

ttiw_status ttiw_run_check_drafts(const ttiw_run *run)
{
    char name[PATH_MAX];
    return has_lost_a_draft(run, name) ? ttiw_draft_is_gone(run->solver->ctx, name) : TTIW_OK;
}

/* Parts hold no finished shot, so none is worth keeping. Only a run that has locked the drafts may remove them. */
static void remove_parts(const ttiw_run *run)
{
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        if (run->drafts[k])
            ttiw_remove_parts(&run->solver->outputs.files[k]);
}

void ttiw_run_close(ttiw_run **run)
{
    if (!*run)
        return;
    /* A workflow clears away the files of a run that finished no shot, and they may be another run's by now. */
    if (has_lost_a_draft(*run, (char[PATH_MAX]){0}))
        (*run)->done = TTIW_MAX((*run)->done, 1);
    else
        remove_parts(*run);
    /* A restart file that this run began would only make a changed job be refused, if it has nothing to resume. */
    if ((*run)->done == 0 && (*run)->restart.file.path && ttiw_restart_is_in_place(&(*run)->restart))
        ttiw_restart_remove(&(*run)->restart);
    (*run)->solver->workflow->close(*run);
    ttiw_restart_close(&(*run)->restart);
    free(*run);
    *run = NULL;
}

ttiw_status ttiw_run_open_restart(ttiw_run *run, char *fingerprint)
{
    const ttiw_solver *solver = run->solver;
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.files[k].path; k++)
        run->drafts[k] = find_draft(&solver->outputs.files[k], (char[PATH_MAX]){0});
    remove_parts(run);
    run->restart = (ttiw_restart){
        .ctx = solver->ctx,
        .path = ttiw_format("%s" TTIW_RESTART_ENDING, solver->outputs.files[0].path),
        .fingerprint = fingerprint,
        .hardware = ttiw_format("%s (%s, ttiwave %s)", solver->setup.backend.device.name,
                                solver->setup.backend.table.name, ttiw_version()),
        .decision = ttiw_decision_of(&solver->setup),
        .is_of_release_1_0 = ttiw_resumes_release_1_0(solver),
        .shots = solver->setup.survey.shot_count,
    };
    return ttiw_restart_open(&run->restart, solver->settings.output.resume);
}

int64_t ttiw_count_listed(const ttiw_restart *restart)
{
    int64_t listed = 0;
    for (int64_t shot = 0; shot < restart->shots; shot++)
        listed += restart->entries[shot].done;
    return listed;
}

void ttiw_run_resume(ttiw_run *run, int64_t listed)
{
    ttiw_context *ctx = run->solver->ctx;
    ttiw_restart *restart = &run->restart;
    run->solver->propagator.statistics.resumed_shots += run->done;
    if (run->done < listed)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%" PRId64
                 " finished shot(s) are missing or damaged in the stopped run's files, and will be done again",
                 listed - run->done);
    if (run->done > 0) {
        ttiw_log(ctx, TTIW_LOG_INFO, "resuming: %" PRId64 " of %" PRId64 " shots are done", run->done, restart->shots);
    } else {
        ttiw_restart_remove(restart);
        restart->file.size = 0;
        restart->names_hardware = false;
    }
}

void ttiw_run_assign(ttiw_run *run, int64_t most, ttiw_assignment *assignment)
{
    assignment->shots_done = run->done;
    for (assignment->count = 0; assignment->count < most && run->next < run->restart.shots; run->next++)
        if (!run->restart.entries[run->next].done)
            assignment->shots[assignment->count++] = run->next;
}

ttiw_status ttiw_run_put(ttiw_context *ctx, const ttiw_run *run, int output, int64_t first, int64_t count,
                         const ttiw_trace_header *headers, const float *samples)
{
    const ttiw_writer *writer = &run->solver->outputs.files[output].writer;
    const ttiw_file *file = run->shared[output];
    const int64_t start = first > 0 ? ttiw_writer_offset(writer, first) : 0; /* The preamble goes with trace 0. */
    if (run->detour)
        TTIW_TRY(run->detour->file_for(ctx, run->detour, output, start,
                                       ttiw_writer_offset(writer, first + count) - start, &file));
    return ttiw_writer_put(ctx, writer, file, first, count, headers, samples);
}

ttiw_status ttiw_run_record(ttiw_run *run, const ttiw_assignment *assignment)
{
    TTIW_TRY(ttiw_run_check_drafts(run));
    for (int64_t k = 0; k < assignment->count; k++)
        run->restart.entries[assignment->shots[k]] = (ttiw_restart_entry){true, assignment->checksums[k]};
    return run->solver->workflow->record(run, assignment);
}

ttiw_status ttiw_run_combine(ttiw_run *run)
{
    if (!run->solver->workflow->combine)
        return TTIW_OK;
    TTIW_TRY(ttiw_run_check_drafts(run));
    return run->solver->workflow->combine(run);
}

ttiw_status ttiw_run_publish(ttiw_run *run)
{
    TTIW_TRY(ttiw_run_check_drafts(run));
    remove_parts(run);
    memset(run->drafts, 0, sizeof run->drafts); /* They lose their names now, and each checks its own as it does. */
    return run->solver->workflow->publish(run);
}

ttiw_status ttiw_status_after_writing(ttiw_status status)
{
    return status == TTIW_ERR_INPUT ? TTIW_ERR_IO : status == TTIW_ERR_UNSUPPORTED ? TTIW_ERR_DEVICE : status;
}

ttiw_status ttiw_run_status(const ttiw_run *run, ttiw_status status)
{
    ttiw_context *ctx = run->solver->ctx;
    if (status == TTIW_OK)
        return TTIW_OK;
    TTIW_TRY(ttiw_run_check_drafts(run));
    /* The inputs passed their checks before the first shot, so records that fail one now have probably been changed. */
    if (status == TTIW_ERR_INPUT && ttiw_check_records(&run->solver->setup.survey.receivers) != TTIW_OK)
        status = TTIW_ERR_IO;
    if (run->done == 0)
        return status;
    if (run->restart.shots > 1 && ttiw_restart_is_in_place(&run->restart))
        ttiw_set_message(ctx, "%s. %" PRId64 " of %" PRId64 " shots are safe; run the job again to go on", ctx->message,
                         run->done, run->restart.shots);
    return ttiw_status_after_writing(status);
}

static ttiw_status work_alone(ttiw_run *run)
{
    TTIW_SCOPED int64_t *shots = calloc((size_t)run->solver->setup.method.batch, sizeof *shots);
    TTIW_SCOPED uint64_t *checksums = calloc((size_t)run->solver->setup.method.batch, sizeof *checksums);
    if (!shots || !checksums)
        return ttiw_out_of_memory(run->solver->ctx);
    ttiw_assignment assignment = {.shots = shots, .checksums = checksums};
    while (run->done < run->restart.shots) {
        ttiw_run_assign(run, run->solver->setup.method.batch, &assignment);
        TTIW_TRY(run->solver->workflow->work(run, &assignment));
        TTIW_TRY(ttiw_run_record(run, &assignment));
        TTIW_TRY(ttiw_run_combine(run));
    }
    return ttiw_run_publish(run);
}

ttiw_status ttiw_run_alone(ttiw_solver *solver)
{
    TTIW_SCOPED_RUN ttiw_run *run = NULL;
    TTIW_TRY(ttiw_run_open(solver, true, &run));
    return ttiw_run_status(run, work_alone(run));
}
