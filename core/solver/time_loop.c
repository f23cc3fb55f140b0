/* Steps a batch of shots from start to end. The host filters one chunk's samples while the backend runs the next. */
#include <math.h>
#include <stdlib.h>

#include "parallel/domain.h"
#include "solver/reach.h"
#include "solver/recorder.h"
#include "solver/snapshots.h"
#include "solver/spread.h"

typedef struct loop {
    ttiw_solver *solver;
    const ttiw_batch *batch;
    ttiw_spread sources, receivers;
    ttiw_recorder recorder;
    ttiw_reach reach;
    ttiw_camera camera;
} loop;

static void release(loop *l)
{
    ttiw_camera_close(&l->camera);
    free(l->reach.boxes);
    ttiw_recorder_release(&l->recorder);
    ttiw_spread_release(&l->receivers);
    ttiw_spread_release(&l->sources);
}

static ttiw_status prepare(loop *l)
{
    ttiw_solver *solver = l->solver;
    const ttiw_batch *batch = l->batch;
    l->sources = (ttiw_spread){.sources = true, .rows = TTIW_CHUNK_STEPS};
    l->receivers = (ttiw_spread){.state = batch->recorded_state, .rows = TTIW_CHUNK_STEPS};
    TTIW_TRY(ttiw_place_spread(solver, batch, &l->sources));
    TTIW_TRY(ttiw_place_spread(solver, batch, &l->receivers));
    if (!batch->traces.data && !solver->ctx->crew)
        ttiw_spread_release(&l->receivers);
    TTIW_TRY(ttiw_recorder_create(solver->ctx, &solver->timing, &batch->traces, l->receivers.set.count,
                                  solver->engine.problem.type, &l->recorder));
    TTIW_TRY(ttiw_plan_reach(solver, batch->coverage, &l->sources.span, &l->receivers.span, &l->reach));
    return batch->snapshots ? ttiw_camera_open(solver, batch->shots[0], batch->snapshots, &l->camera) : TTIW_OK;
}

static ttiw_status blown_up(const loop *l, int64_t step)
{
    const ttiw_timing *timing = &l->solver->timing;
    return ttiw_fail(
        l->solver->ctx, TTIW_ERR_UNSTABLE, "the wavefield stopped being finite by step %" PRId64 " (%.4g s); %s", step,
        (double)step * timing->dt,
        timing->dt > timing->limit ? "time.dt is above the stable limit" : "source.amplitude may be too large");
}

static ttiw_status check_state(const loop *l, int32_t state, int64_t step)
{
    double largest = 0;
    TTIW_TRY(ttiw_engine_norm(&l->solver->engine, state, &largest));
    return isfinite(largest) ? TTIW_OK : blown_up(l, step);
}

ttiw_status ttiw_take_step(ttiw_solver *solver, ttiw_states states, const ttiw_box *box, const ttiw_point_set *sources,
                           int64_t row)
{
    if (box && solver->ctx->crew) {
        TTIW_TRY(ttiw_step_domain(solver, states.first, box));
    } else if (box) {
        TTIW_TRY(ttiw_engine_step(&solver->engine, states, box));
        solver->statistics.node_steps += (double)ttiw_box_nodes(box) * states.count;
    }
    TTIW_TRY(ttiw_point_set_inject(sources, row));
    return ttiw_engine_swap(&solver->engine, states);
}

ttiw_status ttiw_report_steps(const ttiw_solver *solver, const ttiw_batch *batch, int64_t steps_done)
{
    return ttiw_report_progress(solver->ctx, &(ttiw_progress){.struct_size = sizeof(ttiw_progress),
                                                              .shots_done = batch->shots_done,
                                                              .shots = batch->shots_wanted,
                                                              .steps_done = steps_done,
                                                              .steps = solver->timing.steps + batch->later_steps,
                                                              .shots_in_hand = batch->count});
}

static ttiw_status record_and_step(loop *l, int64_t step)
{
    const ttiw_batch *batch = l->batch;
    const ttiw_box *box = ttiw_reach_at(&l->reach, step);
    TTIW_TRY(ttiw_point_set_record(&l->receivers.set, step % TTIW_CHUNK_STEPS));
    if (batch->snapshots)
        TTIW_TRY(ttiw_camera_take(&l->camera, step));
    TTIW_TRY(ttiw_take_step(l->solver, (ttiw_states){0, batch->count}, box, &l->sources.set, step % TTIW_CHUNK_STEPS));
    if (batch->after_step)
        TTIW_TRY(batch->after_step(batch->argument, step, box));
    return ttiw_report_steps(l->solver, batch, step + 1);
}

static ttiw_status collect_rows(const loop *l, int64_t first, int64_t rows)
{
    void *samples = ttiw_recorder_row(&l->recorder, first);
    TTIW_TRY(ttiw_point_set_read(&l->receivers.set, rows, samples));
    return ttiw_combine(l->solver->ctx->crew, l->recorder.type == TTIW_FLOAT32 ? TTIW_SUM_FLOAT32 : TTIW_SUM_FLOAT64,
                        samples, rows * l->receivers.set.count);
}

static ttiw_status take_steps(loop *l)
{
    int64_t steps = l->solver->timing.steps;
    int32_t states = l->batch->count;
    for (int64_t first = 0; first < steps; first += TTIW_CHUNK_STEPS) {
        int64_t rows = TTIW_MIN(TTIW_CHUNK_STEPS, steps - first);
        TTIW_TRY(ttiw_feed_sources(l->solver, l->batch, &l->sources, &l->solver->wavelet, first, rows));
        for (int64_t step = first; step < first + rows; step++)
            TTIW_TRY(record_and_step(l, step));
        if (l->batch->snapshots)
            TTIW_TRY(ttiw_camera_hurry(&l->camera, first + rows));
        if (!ttiw_recorder_flush(&l->recorder, first))
            return blown_up(l, first);
        TTIW_TRY(collect_rows(l, first, rows));
        if (first + rows < steps)
            TTIW_TRY(check_state(l, (int32_t)(first / TTIW_CHUNK_STEPS % states), first + rows));
    }
    for (int32_t state = 0; state < states; state++)
        TTIW_TRY(check_state(l, state, steps));
    if (!ttiw_recorder_flush(&l->recorder, steps))
        return blown_up(l, steps);
    return l->batch->snapshots ? ttiw_camera_finish(&l->camera) : TTIW_OK;
}

ttiw_status ttiw_model_batch(ttiw_solver *solver, const ttiw_batch *batch)
{
    TTIW_TRY(ttiw_report_steps(solver, batch, 0));
    TTIW_TRY(ttiw_stage_shot(solver, batch->shots[0], batch->count > 1 ? solver->batch : 1, 0));
    return ttiw_step_batch(solver, batch);
}

ttiw_status ttiw_step_batch(ttiw_solver *solver, const ttiw_batch *batch)
{
    double start = ttiw_seconds();
    loop l __attribute__((cleanup(release))) = {solver, batch};
    TTIW_TRY(prepare(&l));
    double prepared = ttiw_seconds();
    ttiw_engine_mark(&solver->engine, "time loop");
    ttiw_status status = take_steps(&l);
    ttiw_engine_mark(&solver->engine, NULL);
    solver->statistics.setup_seconds += prepared - start;
    solver->statistics.step_seconds += ttiw_seconds() - prepared;
    solver->statistics.shots += status == TTIW_OK ? batch->count : 0;
    return status;
}

ttiw_status ttiw_solver_model_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces)
{
    ttiw_view view;
    TTIW_TRY(ttiw_import_traces(solver, shot, traces, &view));
    TTIW_GUARD(solver->ctx);
    const ttiw_shot *chosen = &solver->survey.shots[shot];
    return ttiw_model_batch(solver, &(ttiw_batch){.shots = &chosen, .count = 1, .traces = view, .shots_wanted = 1});
}
