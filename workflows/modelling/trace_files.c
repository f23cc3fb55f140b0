#include "workflows/modelling/trace_files.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "workflows/run/identity.h"

/* Reads back a shot's part of each file. Returns 0 or an errno value. */
static int checksum_shot(const ttiw_solver *solver, const ttiw_file *const *copies, int64_t index, uint64_t *checksum)
{
    enum { BLOCK_BYTES = 1 << 16 };
    char block[BLOCK_BYTES];
    const ttiw_shot *shot = &solver->setup.survey.shots[index];
    *checksum = (uint64_t)index;
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.files[k].path; k++) {
        const ttiw_writer *writer = &solver->outputs.files[k].writer;
        int64_t count = k == TTIW_TRACE_FILE ? shot->receivers : writer->traces / solver->setup.survey.shot_count;
        int64_t first = k == TTIW_TRACE_FILE ? shot->first_trace : index * count,
                end = ttiw_writer_offset(writer, first + count);
        for (int64_t at = first > 0 ? ttiw_writer_offset(writer, first) : 0; at < end && count > 0; at += BLOCK_BYTES) {
            size_t size = (size_t)TTIW_MIN(BLOCK_BYTES, end - at);
            int error = ttiw_read_at(copies[k], at, block, size);
            if (error)
                return error;
            *checksum = ttiw_hash(*checksum, block, size);
        }
    }
    return 0;
}

/* Counts in run.done the finished shots whose bytes in `copies` still have their checksums. */
static ttiw_status count_intact(ttiw_trace_files *files, const ttiw_file *const *copies, bool forget_damaged)
{
    files->run.done = 0;
    for (int64_t shot = 0; shot < files->run.restart.shots; shot++) {
        ttiw_restart_entry *entry = &files->run.restart.entries[shot];
        uint64_t checksum = 0;
        if (!entry->done)
            continue;
        if (checksum_shot(files->run.solver, copies, shot, &checksum) == 0 && checksum == entry->checksum)
            files->run.done++;
        else if (forget_damaged)
            entry->done = false;
        TTIW_TRY(ttiw_poll(files->run.solver->ctx));
    }
    return TTIW_OK;
}

/* A run that was killed between renaming its files and removing its restart file had finished. */
static ttiw_status find_published(ttiw_trace_files *files)
{
    ttiw_file finals[TTIW_OUTPUT_FILES] = {0};
    const ttiw_file *copies[TTIW_OUTPUT_FILES];
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        const ttiw_draft *draft = &files->drafts[k];
        bool moved = draft->file.path && !draft->kept &&
                     ttiw_file_open(files->run.solver->ctx, draft->final_path, &finals[k]) == TTIW_OK;
        copies[k] = moved ? &finals[k] : &draft->file;
    }
    ttiw_status status = count_intact(files, copies, false);
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        files->published[k] = finals[k].path && files->run.done == files->run.restart.shots;
        ttiw_file_close(&finals[k]);
    }
    return status;
}

#define DRAFT_FILES(files) ((const ttiw_file *[TTIW_OUTPUT_FILES]){&(files)->drafts[0].file, &(files)->drafts[1].file})

static ttiw_status resume(ttiw_trace_files *files)
{
    ttiw_run *run = &files->run;
    const int64_t listed = ttiw_count_listed(&run->restart);
    if (listed == run->restart.shots)
        TTIW_TRY(find_published(files));
    if (run->done < listed)
        TTIW_TRY(count_intact(files, DRAFT_FILES(files), true));
    ttiw_run_resume(run, listed);
    for (int k = 0; k < TTIW_OUTPUT_FILES && run->done == 0; k++)
        files->drafts[k].kept = false;
    return TTIW_OK;
}

ttiw_status ttiw_trace_files_open(ttiw_run *run)
{
    ttiw_trace_files *files = (ttiw_trace_files *)run;
    const ttiw_solver *solver = run->solver;
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.files[k].path; k++)
        TTIW_TRY((run->leads ? ttiw_draft_open : ttiw_draft_join)(solver->ctx, solver->outputs.files[k].path,
                                                                  &files->drafts[k]));
    if (!run->leads)
        return TTIW_OK;
    TTIW_TRY(ttiw_run_open_restart(run, ttiw_fingerprint_job(solver)));
    return resume(files);
}

void ttiw_trace_files_close(ttiw_run *run)
{
    ttiw_close_drafts(((ttiw_trace_files *)run)->drafts);
}

/* A survey of one shot is published as soon as that is done, so it needs no restart file. */
static bool is_lone_shot(const ttiw_run *run)
{
    return run->solver->setup.survey.shot_count == 1;
}

ttiw_status ttiw_trace_files_sync(const ttiw_trace_files *files, const ttiw_assignment *assignment)
{
    const ttiw_solver *solver = files->run.solver;
    if (is_lone_shot(&files->run) && files->run.leads)
        return TTIW_OK;
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.files[k].path; k++)
        TTIW_TRY(ttiw_file_sync(solver->ctx, &files->drafts[k].file));
    for (int64_t k = 0; k < assignment->count; k++) {
        int error = checksum_shot(solver, DRAFT_FILES(files), assignment->shots[k], &assignment->checksums[k]);
        if (error)
            return ttiw_fail(solver->ctx, TTIW_ERR_IO, "cannot read back %s: %s", files->drafts[0].file.path,
                             strerror(error));
    }
    return TTIW_OK;
}

ttiw_status ttiw_trace_files_record(ttiw_run *run, const ttiw_assignment *assignment)
{
    if (!is_lone_shot(run)) {
        TTIW_TRY(ttiw_restart_add(&run->restart, assignment->shots, assignment->count));
        for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
            ((ttiw_trace_files *)run)->drafts[k].kept = true;
    }
    run->done += assignment->count;
    return TTIW_OK;
}

/* A file system that caches on each host may let one process's write undo its neighbour's. */
static ttiw_status check_shared_writes(ttiw_trace_files *files)
{
    ttiw_run *run = &files->run;
    if (!run->solver->setup.processes.world || is_lone_shot(run) || files->published[0] || files->published[1])
        return TTIW_OK;
    const ttiw_status status = count_intact(files, DRAFT_FILES(files), true);
    run->done = ttiw_count_listed(&run->restart);
    if (status != TTIW_OK || run->done == run->restart.shots)
        return status;
    return ttiw_fail(run->solver->ctx, TTIW_ERR_IO,
                     "some shots in %s do not read back as their ranks wrote them, so its "
                     "file system may not suit several writers",
                     files->drafts[0].file.path);
}

ttiw_status ttiw_trace_files_publish(ttiw_run *run)
{
    ttiw_trace_files *files = (ttiw_trace_files *)run;
    const ttiw_outputs *outputs = &run->solver->outputs;
    TTIW_TRY(check_shared_writes(files));
    for (int k = TTIW_OUTPUT_FILES - 1; k >= 0; k--)
        if (outputs->files[k].path && !files->published[k])
            TTIW_TRY(ttiw_draft_publish(run->solver->ctx, &files->drafts[k], ttiw_output_size(&outputs->files[k])));
    ttiw_restart_remove(&run->restart);
    return TTIW_OK;
}
