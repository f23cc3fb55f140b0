/* Models a survey into its files, batch by batch. */
#include <stdlib.h>

#include "base/system.h"
#include "solver/ledger.h"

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

static ttiw_status model_remaining(ttiw_solver *solver, ttiw_ledger *ledger)
{
    const ttiw_survey *survey = &solver->survey;
    int64_t samples = solver->timing.samples;
    TTIW_SCOPED const ttiw_shot **shots = calloc((size_t)solver->batch, sizeof(const ttiw_shot *));
    TTIW_SCOPED int64_t *indices = calloc((size_t)solver->batch, sizeof *indices);
    TTIW_SCOPED float *traces =
        ttiw_allocate_large((size_t)(solver->batch * survey->most_receivers), (size_t)samples * sizeof *traces);
    if (!shots || !indices || !traces)
        return ttiw_out_of_memory(solver->ctx);
    ttiw_batch batch = {.shots = shots,
                        .traces = {sizeof(ttiw_view), TTIW_FLOAT32, traces, {samples, 1, 0}},
                        .shots_wanted = survey->shot_count};
    if (solver->outputs.paths[TTIW_SNAPSHOT_FILE])
        batch.snapshots = &ledger->drafts[TTIW_SNAPSHOT_FILE].file;

    for (int64_t next = 0; ledger->done < survey->shot_count;) {
        for (batch.count = 0; batch.count < solver->batch && next < survey->shot_count; next++) {
            if (!ledger->journal.entries[next].done) {
                indices[batch.count] = next;
                shots[batch.count++] = &survey->shots[next];
            }
        }
        batch.shots_done = ledger->done;
        TTIW_TRY(ttiw_model_batch(solver, &batch));
        const float *gather = traces;
        for (int32_t k = 0; k < batch.count; gather += shots[k++]->receivers * samples)
            TTIW_TRY(write_shot(solver, &ledger->drafts[TTIW_TRACE_FILE].file, shots[k], gather));
        TTIW_TRY(ttiw_ledger_commit(ledger, indices, batch.count));
    }
    return ttiw_ledger_publish(ledger);
}

ttiw_status ttiw_solver_run(ttiw_solver *solver)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    ttiw_context *ctx = solver->ctx;
    TTIW_GUARD(ctx);
    if (!solver->outputs.paths[TTIW_TRACE_FILE])
        return ttiw_missing(solver->job, TTIW_KEY_TRACES, NULL);
    ttiw_ledger ledger __attribute__((cleanup(ttiw_ledger_close))) = {0};
    TTIW_TRY(ttiw_ledger_open(solver, &ledger));
    solver->statistics.resumed_shots += ledger.done;
    ttiw_status status = model_remaining(solver, &ledger);
    if (status != TTIW_OK && ledger.done > 0 && solver->survey.shot_count > 1)
        ttiw_set_message(ctx, "%s. %" PRId64 " of %" PRId64 " shots are safe; run the job again to go on", ctx->message,
                         ledger.done, solver->survey.shot_count);
    return status;
}
