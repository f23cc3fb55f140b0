#include "campaign/campaign.h"

#include <stdlib.h>

#include "base/text.h"
#include "parallel/domain.h"

ttiw_status ttiw_campaign_open(ttiw_solver *solver, bool leads, ttiw_campaign **out)
{
    const ttiw_campaign_kind *kind = ttiw_migrates(solver) ? &ttiw_migration : &ttiw_modelling;
    if (!solver->outputs.paths[0])
        return ttiw_missing(solver->job, ttiw_migrates(solver) ? TTIW_KEY_IMAGE : TTIW_KEY_TRACES, NULL);
    TTIW_TRY(ttiw_check_crew(solver));
    ttiw_campaign *campaign = *out = calloc(1, kind->size);
    if (!campaign)
        return ttiw_out_of_memory(solver->ctx);
    *campaign = (ttiw_campaign){kind, solver, leads};
    return kind->open(campaign);
}

void ttiw_campaign_close(ttiw_campaign **campaign)
{
    if (!*campaign)
        return;
    (*campaign)->kind->close(*campaign);
    ttiw_journal_close(&(*campaign)->journal);
    free(*campaign);
    *campaign = NULL;
}

ttiw_status ttiw_campaign_open_journal(ttiw_campaign *campaign, char *fingerprint)
{
    const ttiw_solver *solver = campaign->solver;
    campaign->journal = (ttiw_journal){
        .ctx = solver->ctx,
        .path = ttiw_format("%s" TTIW_JOURNAL_ENDING, solver->outputs.paths[0]),
        .fingerprint = fingerprint,
        .hardware =
            ttiw_format("%s (%s, ttiwave %s)", solver->backend.device.name, solver->backend.table.name, ttiw_version()),
        .shots = solver->survey.shot_count,
    };
    return ttiw_journal_open(&campaign->journal, ttiw_job_choice(solver->job, TTIW_KEY_RESUME));
}

int64_t ttiw_count_listed(const ttiw_journal *journal)
{
    int64_t listed = 0;
    for (int64_t shot = 0; shot < journal->shots; shot++)
        listed += journal->entries[shot].done;
    return listed;
}

void ttiw_campaign_resume(ttiw_campaign *campaign, int64_t listed)
{
    ttiw_context *ctx = campaign->solver->ctx;
    ttiw_journal *journal = &campaign->journal;
    campaign->solver->statistics.resumed_shots += campaign->done;
    if (campaign->done < listed)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%" PRId64
                 " finished shot(s) are missing or damaged in the stopped run's files, and will be done again",
                 listed - campaign->done);
    if (campaign->done > 0) {
        ttiw_log(ctx, TTIW_LOG_INFO, "resuming: %" PRId64 " of %" PRId64 " shots are done", campaign->done,
                 journal->shots);
    } else {
        ttiw_journal_remove(journal);
        journal->file.size = 0;
        journal->names_hardware = false;
    }
}

void ttiw_campaign_assign(ttiw_campaign *campaign, int64_t most, ttiw_assignment *assignment)
{
    assignment->shots_done = campaign->done;
    for (assignment->count = 0; assignment->count < most && campaign->next < campaign->journal.shots; campaign->next++)
        if (!campaign->journal.entries[campaign->next].done)
            assignment->shots[assignment->count++] = campaign->next;
}

ttiw_status ttiw_campaign_record(ttiw_campaign *campaign, const ttiw_assignment *assignment)
{
    for (int64_t k = 0; k < assignment->count; k++)
        campaign->journal.entries[assignment->shots[k]] = (ttiw_journal_entry){true, assignment->checksums[k]};
    return campaign->kind->record(campaign, assignment);
}

ttiw_status ttiw_campaign_tidy(ttiw_campaign *campaign)
{
    return campaign->kind->tidy ? campaign->kind->tidy(campaign) : TTIW_OK;
}

ttiw_status ttiw_campaign_status(const ttiw_campaign *campaign, ttiw_status status)
{
    ttiw_context *ctx = campaign->solver->ctx;
    if (status != TTIW_OK && campaign->done > 0 && campaign->journal.shots > 1)
        ttiw_set_message(ctx, "%s. %" PRId64 " of %" PRId64 " shots are safe; run the job again to go on", ctx->message,
                         campaign->done, campaign->journal.shots);
    return status;
}

static ttiw_status work_alone(ttiw_campaign *campaign)
{
    TTIW_SCOPED int64_t *shots = calloc((size_t)campaign->solver->batch, sizeof *shots);
    TTIW_SCOPED uint64_t *checksums = calloc((size_t)campaign->solver->batch, sizeof *checksums);
    if (!shots || !checksums)
        return ttiw_out_of_memory(campaign->solver->ctx);
    ttiw_assignment assignment = {.shots = shots, .checksums = checksums};
    while (campaign->done < campaign->journal.shots) {
        ttiw_campaign_assign(campaign, campaign->solver->batch, &assignment);
        TTIW_TRY(campaign->kind->work(campaign, &assignment));
        TTIW_TRY(ttiw_campaign_record(campaign, &assignment));
        TTIW_TRY(ttiw_campaign_tidy(campaign));
    }
    return campaign->kind->finish(campaign);
}

ttiw_status ttiw_solver_run(ttiw_solver *solver)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_GUARD(solver->ctx);
    TTIW_SCOPED_CAMPAIGN ttiw_campaign *campaign = NULL;
    TTIW_TRY(ttiw_campaign_open(solver, true, &campaign));
    return ttiw_campaign_status(campaign, work_alone(campaign));
}
