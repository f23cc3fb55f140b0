#include "solver/ledger.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"

/* Reads back a shot's part of each file. Returns 0 or an errno value. */
static int checksum_shot(const ttiw_solver *solver, const ttiw_file *const *files, int64_t index, uint64_t *checksum)
{
    enum { BLOCK_BYTES = 1 << 16 };
    char block[BLOCK_BYTES];
    const ttiw_shot *shot = &solver->survey.shots[index];
    *checksum = (uint64_t)index;
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.paths[k]; k++) {
        const ttiw_writer *writer = &solver->outputs.writers[k];
        int64_t count = k == TTIW_TRACE_FILE ? shot->receivers : writer->traces / solver->survey.shot_count;
        int64_t first = k == TTIW_TRACE_FILE ? shot->first_trace : index * count,
                end = ttiw_writer_offset(writer, first + count);
        for (int64_t at = first > 0 ? ttiw_writer_offset(writer, first) : 0; at < end && count > 0; at += BLOCK_BYTES) {
            size_t size = (size_t)TTIW_MIN(BLOCK_BYTES, end - at);
            int error = ttiw_read_at(files[k], at, block, size);
            if (error)
                return error;
            *checksum = ttiw_hash(*checksum, block, size);
        }
    }
    return 0;
}

static ttiw_status count_intact(ttiw_ledger *ledger, const ttiw_file *const *files, bool forget_damaged)
{
    ledger->done = 0;
    for (int64_t shot = 0; shot < ledger->journal.shots; shot++) {
        ttiw_journal_entry *entry = &ledger->journal.entries[shot];
        uint64_t checksum = 0;
        if (!entry->done)
            continue;
        if (checksum_shot(ledger->solver, files, shot, &checksum) == 0 && checksum == entry->checksum)
            ledger->done++;
        else if (forget_damaged)
            entry->done = false;
        TTIW_TRY(ttiw_poll(ledger->solver->ctx));
    }
    return TTIW_OK;
}

/* A run that was killed between renaming its files and removing its journal had finished. */
static ttiw_status find_published(ttiw_ledger *ledger)
{
    ttiw_file finals[TTIW_OUTPUT_FILES] = {0};
    const ttiw_file *files[TTIW_OUTPUT_FILES];
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        const ttiw_draft *draft = &ledger->drafts[k];
        bool moved = draft->file.path && !draft->kept &&
                     ttiw_file_open(ledger->solver->ctx, draft->final_path, &finals[k]) == TTIW_OK;
        files[k] = moved ? &finals[k] : &draft->file;
    }
    ttiw_status status = count_intact(ledger, files, false);
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        ledger->published[k] = finals[k].path && ledger->done == ledger->journal.shots;
        ttiw_file_close(&finals[k]);
    }
    return status;
}

static ttiw_status take_over(ttiw_ledger *ledger)
{
    int64_t listed = 0;
    for (int64_t shot = 0; shot < ledger->journal.shots; shot++)
        listed += ledger->journal.entries[shot].done;
    if (listed == ledger->journal.shots)
        TTIW_TRY(find_published(ledger));
    if (ledger->done < listed)
        TTIW_TRY(count_intact(ledger, (const ttiw_file *[]){&ledger->drafts[0].file, &ledger->drafts[1].file}, true));
    ttiw_context *ctx = ledger->solver->ctx;
    if (ledger->done < listed)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%" PRId64 " finished shot(s) are missing or damaged in the " TTIW_DRAFT_ENDING
                 " files, and will be modelled again",
                 listed - ledger->done);
    if (ledger->done > 0)
        ttiw_log(ctx, TTIW_LOG_INFO, "resuming: %" PRId64 " of %" PRId64 " shots are done", ledger->done,
                 ledger->journal.shots);
    return TTIW_OK;
}

ttiw_status ttiw_ledger_open(const ttiw_solver *solver, ttiw_ledger *ledger)
{
    const char *const *paths = solver->outputs.paths;
    const ttiw_binding *backend = &solver->backend;
    *ledger = (ttiw_ledger){.solver = solver};
    for (int k = 0; k < TTIW_OUTPUT_FILES && paths[k]; k++)
        TTIW_TRY(ttiw_draft_open(solver->ctx, paths[k], &ledger->drafts[k]));
    ledger->journal = (ttiw_journal){
        .ctx = solver->ctx,
        .path = ttiw_format("%s" TTIW_JOURNAL_ENDING, paths[TTIW_TRACE_FILE]),
        .fingerprint = ttiw_fingerprint_job(solver),
        .hardware = ttiw_format("%s (%s, ttiwave %s)", backend->device.name, backend->table.name, ttiw_version()),
        .shots = solver->survey.shot_count,
    };
    TTIW_TRY(ttiw_journal_open(&ledger->journal, ttiw_job_choice(solver->job, TTIW_KEY_RESUME)));
    TTIW_TRY(take_over(ledger));
    for (int k = 0; k < TTIW_OUTPUT_FILES && ledger->done == 0; k++)
        ledger->drafts[k].kept = false;
    if (ledger->done == 0) {
        ttiw_journal_remove(&ledger->journal);
        ledger->journal.file.size = 0;
        ledger->journal.names_hardware = false;
    }
    return TTIW_OK;
}

void ttiw_ledger_close(ttiw_ledger *ledger)
{
    ttiw_journal_close(&ledger->journal);
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        ttiw_draft_close(&ledger->drafts[k]);
}

ttiw_status ttiw_ledger_commit(ttiw_ledger *ledger, const int64_t *shots, int64_t count)
{
    const ttiw_solver *solver = ledger->solver;
    if (ledger->journal.shots > 1) { /* A lone shot is published at once. */
        for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.paths[k]; k++)
            TTIW_TRY(ttiw_file_sync(solver->ctx, &ledger->drafts[k].file));
        for (int64_t k = 0; k < count; k++) {
            ttiw_journal_entry *entry = &ledger->journal.entries[shots[k]];
            int error = checksum_shot(solver, (const ttiw_file *[]){&ledger->drafts[0].file, &ledger->drafts[1].file},
                                      shots[k], &entry->checksum);
            if (error)
                return ttiw_fail(solver->ctx, TTIW_ERR_IO, "cannot read back %s: %s", ledger->drafts[0].file.path,
                                 strerror(error));
            entry->done = true;
        }
        for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
            ledger->drafts[k].kept = true;
        TTIW_TRY(ttiw_journal_add(&ledger->journal, shots, count));
    }
    ledger->done += count;
    return TTIW_OK;
}

ttiw_status ttiw_ledger_publish(ttiw_ledger *ledger)
{
    const ttiw_outputs *outputs = &ledger->solver->outputs;
    for (int k = TTIW_OUTPUT_FILES - 1; k >= 0; k--)
        if (outputs->paths[k] && !ledger->published[k])
            TTIW_TRY(ttiw_draft_publish(ledger->solver->ctx, &ledger->drafts[k],
                                        ttiw_writer_offset(&outputs->writers[k], outputs->writers[k].traces)));
    ttiw_journal_remove(&ledger->journal);
    return TTIW_OK;
}
