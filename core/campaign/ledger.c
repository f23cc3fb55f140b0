#include "campaign/ledger.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"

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
    ledger->campaign.done = 0;
    for (int64_t shot = 0; shot < ledger->campaign.journal.shots; shot++) {
        ttiw_journal_entry *entry = &ledger->campaign.journal.entries[shot];
        uint64_t checksum = 0;
        if (!entry->done)
            continue;
        if (checksum_shot(ledger->campaign.solver, files, shot, &checksum) == 0 && checksum == entry->checksum)
            ledger->campaign.done++;
        else if (forget_damaged)
            entry->done = false;
        TTIW_TRY(ttiw_poll(ledger->campaign.solver->ctx));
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
                     ttiw_file_open(ledger->campaign.solver->ctx, draft->final_path, &finals[k]) == TTIW_OK;
        files[k] = moved ? &finals[k] : &draft->file;
    }
    ttiw_status status = count_intact(ledger, files, false);
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        ledger->published[k] = finals[k].path && ledger->campaign.done == ledger->campaign.journal.shots;
        ttiw_file_close(&finals[k]);
    }
    return status;
}

#define DRAFT_FILES(ledger)                                                                                            \
    ((const ttiw_file *[TTIW_OUTPUT_FILES]){&(ledger)->drafts[0].file, &(ledger)->drafts[1].file})

static ttiw_status take_over(ttiw_ledger *ledger)
{
    ttiw_campaign *campaign = &ledger->campaign;
    const int64_t listed = ttiw_count_listed(&campaign->journal);
    if (listed == campaign->journal.shots)
        TTIW_TRY(find_published(ledger));
    if (campaign->done < listed)
        TTIW_TRY(count_intact(ledger, DRAFT_FILES(ledger), true));
    ttiw_campaign_resume(campaign, listed);
    for (int k = 0; k < TTIW_OUTPUT_FILES && campaign->done == 0; k++)
        ledger->drafts[k].kept = false;
    return TTIW_OK;
}

ttiw_status ttiw_ledger_open(ttiw_campaign *campaign)
{
    ttiw_ledger *ledger = (ttiw_ledger *)campaign;
    const ttiw_solver *solver = campaign->solver;
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.paths[k]; k++)
        TTIW_TRY((campaign->leads ? ttiw_draft_open : ttiw_draft_join)(solver->ctx, solver->outputs.paths[k],
                                                                       &ledger->drafts[k]));
    if (!campaign->leads)
        return TTIW_OK;
    TTIW_TRY(ttiw_campaign_open_journal(campaign, ttiw_fingerprint_job(solver)));
    return take_over(ledger);
}

void ttiw_ledger_close(ttiw_campaign *campaign)
{
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        ttiw_draft_close(&((ttiw_ledger *)campaign)->drafts[k]);
}

/* It is published at once, so it needs no journal. */
static bool is_lone_shot(const ttiw_campaign *campaign)
{
    return campaign->solver->survey.shot_count == 1;
}

ttiw_status ttiw_ledger_seal(const ttiw_ledger *ledger, const ttiw_assignment *assignment)
{
    const ttiw_solver *solver = ledger->campaign.solver;
    if (is_lone_shot(&ledger->campaign) && ledger->campaign.leads)
        return TTIW_OK;
    for (int k = 0; k < TTIW_OUTPUT_FILES && solver->outputs.paths[k]; k++)
        TTIW_TRY(ttiw_file_sync(solver->ctx, &ledger->drafts[k].file));
    for (int64_t k = 0; k < assignment->count; k++) {
        int error = checksum_shot(solver, DRAFT_FILES(ledger), assignment->shots[k], &assignment->checksums[k]);
        if (error)
            return ttiw_fail(solver->ctx, TTIW_ERR_IO, "cannot read back %s: %s", ledger->drafts[0].file.path,
                             strerror(error));
    }
    return TTIW_OK;
}

ttiw_status ttiw_ledger_record(ttiw_campaign *campaign, const ttiw_assignment *assignment)
{
    if (!is_lone_shot(campaign)) {
        for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
            ((ttiw_ledger *)campaign)->drafts[k].kept = true;
        TTIW_TRY(ttiw_journal_add(&campaign->journal, assignment->shots, assignment->count));
    }
    campaign->done += assignment->count;
    return TTIW_OK;
}

/* A file system that caches on each host may let one process's write undo its neighbour's. */
static ttiw_status check_shared_writes(ttiw_ledger *ledger)
{
    ttiw_campaign *campaign = &ledger->campaign;
    if (!campaign->solver->ctx->world || is_lone_shot(campaign) || ledger->published[0] || ledger->published[1])
        return TTIW_OK;
    const ttiw_status status = count_intact(ledger, DRAFT_FILES(ledger), true);
    campaign->done = ttiw_count_listed(&campaign->journal);
    if (status != TTIW_OK || campaign->done == campaign->journal.shots)
        return status;
    return ttiw_fail(campaign->solver->ctx, TTIW_ERR_IO,
                     "some shots in %s do not read back as their ranks wrote them, so its "
                     "file system may not suit several writers",
                     ledger->drafts[0].file.path);
}

ttiw_status ttiw_ledger_publish(ttiw_campaign *campaign)
{
    ttiw_ledger *ledger = (ttiw_ledger *)campaign;
    const ttiw_outputs *outputs = &campaign->solver->outputs;
    TTIW_TRY(check_shared_writes(ledger));
    for (int k = TTIW_OUTPUT_FILES - 1; k >= 0; k--)
        if (outputs->paths[k] && !ledger->published[k])
            TTIW_TRY(ttiw_draft_publish(campaign->solver->ctx, &ledger->drafts[k],
                                        ttiw_writer_offset(&outputs->writers[k], outputs->writers[k].traces)));
    ttiw_journal_remove(&campaign->journal);
    return TTIW_OK;
}
