/* Models a survey into its files, batch by batch. */
#include <stdlib.h>

#include "base/system.h"
#include "campaign/ledger.h"
#include "parallel/domain.h"

static ttiw_status write_shot(const ttiw_solver *solver, const ttiw_file *file, const ttiw_shot *shot,
                              const float *samples)
{
    TTIW_SCOPED ttiw_receiver *receivers = calloc((size_t)shot->receivers + 1, sizeof *receivers);
    TTIW_SCOPED ttiw_trace_header *headers = calloc((size_t)shot->receivers + 1, sizeof *headers);
    if (!receivers || !headers)
        return ttiw_out_of_memory(solver->ctx);
    TTIW_TRY(ttiw_survey_receivers(&solver->survey, shot, receivers));
    for (int64_t k = 0; k < shot->receivers; k++) {
        headers[k] = (ttiw_trace_header){.shot = shot->sources.shot, .channel = receivers[k].channel};
        memcpy(headers[k].receiver, receivers[k].position, sizeof headers[k].receiver);
        if (shot->sources.count > 0)
            memcpy(headers[k].source, solver->survey.sources.list[shot->sources.first].position,
                   sizeof headers[k].source);
    }
    return ttiw_writer_put(solver->ctx, &solver->outputs.writers[TTIW_TRACE_FILE], file, shot->first_trace,
                           shot->receivers, headers, samples);
}

static ttiw_status model_shots(ttiw_campaign *campaign, const ttiw_assignment *assignment)
{
    const ttiw_ledger *ledger = (ttiw_ledger *)campaign;
    ttiw_solver *solver = campaign->solver;
    const ttiw_survey *survey = &solver->survey;
    const int64_t samples = solver->timing.samples;
    const bool keeps_traces = ttiw_rank_in(solver->ctx->crew) == 0;
    TTIW_SCOPED const ttiw_shot **shots = calloc((size_t)assignment->count, sizeof(const ttiw_shot *));
    TTIW_SCOPED float *traces = keeps_traces ? ttiw_allocate_large((size_t)(assignment->count * survey->most_receivers),
                                                                   (size_t)samples * sizeof *traces)
                                             : NULL;
    if (!shots || (keeps_traces && !traces))
        return ttiw_out_of_memory(solver->ctx);
    for (int64_t k = 0; k < assignment->count; k++)
        shots[k] = &survey->shots[assignment->shots[k]];
    ttiw_batch batch = {.shots = shots,
                        .count = (int32_t)assignment->count,
                        .traces = {sizeof(ttiw_view), TTIW_FLOAT32, traces, {samples, 1, 0}},
                        .shots_done = assignment->shots_done,
                        .shots_wanted = survey->shot_count};
    if (solver->outputs.paths[TTIW_SNAPSHOT_FILE]) {
        batch.snapshots = &ledger->drafts[TTIW_SNAPSHOT_FILE].file;
        batch.coverage = TTIW_COVER_REACHED;
    }
    TTIW_TRY(ttiw_model_batch(solver, &batch));
    if (batch.snapshots && !keeps_traces)
        TTIW_TRY(ttiw_file_sync(solver->ctx, batch.snapshots));
    TTIW_TRY(ttiw_meet(solver->ctx->crew)); /* A shot is finished only once all its domains are. */
    if (!keeps_traces)
        return TTIW_OK;

    const float *gather = traces;
    for (int32_t k = 0; k < batch.count; gather += shots[k++]->receivers * samples)
        TTIW_TRY(write_shot(solver, &ledger->drafts[TTIW_TRACE_FILE].file, shots[k], gather));
    return ttiw_ledger_seal(ledger, assignment);
}

const ttiw_campaign_kind ttiw_modelling = {sizeof(ttiw_ledger), ttiw_ledger_open, model_shots, ttiw_ledger_record, NULL,
                                           ttiw_ledger_publish, ttiw_ledger_close};
