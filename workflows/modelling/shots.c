/* Models shots, into memory or into a run's files. */
#include <stdlib.h>

#include "base/system.h"
#include "propagate/time_loop.h"
#include "workflows/modelling/snapshots.h"
#include "workflows/modelling/trace_files.h"

static ttiw_status begin(ttiw_solver *solver, const ttiw_shot *first, const ttiw_batch *batch)
{
    TTIW_TRY(ttiw_report_steps(&solver->propagator, batch, 0));
    return ttiw_begin_shot(solver, first, batch->count > 1 ? solver->setup.method.batch : 1, 0);
}

static ttiw_status step_with_snapshots(ttiw_solver *solver, const ttiw_shot *shot, ttiw_snapshots sink,
                                       ttiw_batch batch)
{
    ttiw_snapshots snapshots __attribute__((cleanup(ttiw_snapshots_close))) = sink;
    const ttiw_box aperture = ttiw_box_of_shot(&solver->setup, shot);
    TTIW_TRY(ttiw_snapshots_open(&snapshots, &aperture));
    batch.coverage = TTIW_COVER_REACHED;
    batch.before_step = ttiw_snapshots_before_step;
    batch.argument = &snapshots;
    TTIW_TRY(ttiw_step_batch(&solver->propagator, &batch));
    const double start = ttiw_seconds();
    TTIW_TRY(ttiw_snapshots_finish(&snapshots));
    solver->propagator.statistics.step_seconds += ttiw_seconds() - start;
    return TTIW_OK;
}

ttiw_status ttiw_model_into_memory(ttiw_solver *solver, const ttiw_shot_request *request)
{
    const ttiw_output_settings *settings = &solver->settings.output;
    ttiw_outputs frames = {0};
    if (request->take_snapshot)
        TTIW_TRY(ttiw_plan_snapshots(solver, &frames));
    else if (settings->snapshots.path)
        ttiw_log(
            solver->ctx, TTIW_LOG_WARNING,
            "a shot that is modelled into memory writes no output.snapshots; run the survey for the file, or ask for "
            "them through a callback");
    TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
    TTIW_TRY(ttiw_survey_geometry(&solver->setup.survey, request->shot, &geometry));
    const ttiw_batch batch = {&geometry, 1, &solver->setup.wavelet, request->traces, .shots_wanted = 1};
    TTIW_TRY(begin(solver, request->shot, &batch));
    return request->take_snapshot
               ? step_with_snapshots(solver, request->shot,
                                     (ttiw_snapshots){&solver->propagator, &frames, .request = request}, batch)
               : ttiw_step_batch(&solver->propagator, &batch);
}

/* A header describes the real survey, even if that was computed by reciprocity. */
static ttiw_trace_header header_of(const ttiw_solver *solver, const ttiw_shot *shot, const ttiw_geometry *geometry,
                                   const ttiw_receiver *receiver)
{
    const bool reciprocal = geometry->reciprocal;
    ttiw_trace_header header = {.shot = reciprocal ? receiver->shot : shot->sources.shot,
                                .channel = reciprocal ? shot->sources.shot : receiver->channel};
    memcpy(reciprocal ? header.source : header.receiver, receiver->position, sizeof receiver->position);
    if (geometry->source_count > 0)
        memcpy(reciprocal ? header.receiver : header.source, geometry->sources[0].position, sizeof receiver->position);
    if (solver->settings.survey.components.count > 0)
        header.code = ttiw_code_of_component(reciprocal ? shot->force : receiver->component);
    return header;
}

static ttiw_status write_shot(const ttiw_run *run, const ttiw_shot *shot, const ttiw_geometry *geometry,
                              const float *samples)
{
    const ttiw_solver *solver = run->solver;
    TTIW_SCOPED ttiw_trace_header *headers = calloc((size_t)shot->receivers + 1, sizeof *headers);
    if (!headers)
        return ttiw_out_of_memory(solver->ctx);
    TTIW_TRY(ttiw_check_records(&solver->setup.survey.receivers));
    for (int64_t k = 0; k < shot->receivers; k++)
        headers[k] = header_of(solver, shot, geometry, &geometry->receivers[k]);
    return ttiw_run_put(solver->ctx, run, TTIW_TRACE_FILE, shot->first_trace, shot->receivers, headers, samples);
}

/* `geometries` has room for each shot's. */
static ttiw_status model_batch(ttiw_trace_files *files, const ttiw_assignment *assignment, ttiw_geometry *geometries)
{
    ttiw_solver *solver = files->run.solver;
    const ttiw_survey *survey = &solver->setup.survey;
    const int64_t samples = solver->setup.method.time.samples, *indices = assignment->shots;
    const bool keeps_traces = ttiw_rank_in(solver->propagator.domains) == 0;
    TTIW_SCOPED float *traces = keeps_traces ? ttiw_allocate_large((size_t)(assignment->count * survey->most_receivers),
                                                                   (size_t)samples * sizeof *traces)
                                             : NULL;
    if (keeps_traces && !traces)
        return ttiw_out_of_memory(solver->ctx);
    for (int64_t k = 0; k < assignment->count; k++)
        TTIW_TRY(ttiw_survey_geometry(survey, &survey->shots[indices[k]], &geometries[k]));
    const ttiw_batch batch = {.shots = geometries,
                              .count = (int32_t)assignment->count,
                              .wavelet = &solver->setup.wavelet,
                              .traces = {sizeof(ttiw_view), TTIW_FLOAT32, traces, {samples, 1, 0}},
                              .shots_done = assignment->shots_done,
                              .shots_wanted = survey->shot_count};
    TTIW_TRY(begin(solver, &survey->shots[indices[0]], &batch));
    if (solver->outputs.files[TTIW_SNAPSHOT_FILE].path)
        TTIW_TRY(step_with_snapshots(
            solver, &survey->shots[indices[0]],
            (ttiw_snapshots){&solver->propagator, &solver->outputs, &files->run, indices[0] * solver->outputs.frames},
            batch));
    else
        TTIW_TRY(ttiw_step_batch(&solver->propagator, &batch));
    TTIW_TRY(ttiw_group_barrier(solver->propagator.domains)); /* A shot is finished only once all its domains are. */
    if (!keeps_traces)
        return TTIW_OK;

    const float *gather = traces;
    for (int32_t k = 0; k < batch.count; gather += geometries[k++].receiver_count * samples)
        TTIW_TRY(write_shot(&files->run, &survey->shots[indices[k]], &geometries[k], gather));
    /* Across hosts, the shots are whole only once the leader has copied in their parts, and it syncs them then. */
    return ttiw_spans_hosts(&solver->setup.processes) ? TTIW_OK : ttiw_trace_files_sync(files, assignment);
}

ttiw_status ttiw_model_into_files(ttiw_run *run, const ttiw_assignment *assignment)
{
    TTIW_SCOPED ttiw_geometry *geometries = calloc((size_t)assignment->count, sizeof *geometries);
    if (!geometries)
        return ttiw_out_of_memory(run->solver->ctx);
    const ttiw_status status = model_batch((ttiw_trace_files *)run, assignment, geometries);
    for (int64_t k = 0; k < assignment->count; k++)
        ttiw_geometry_release(&geometries[k]);
    return status;
}
