/* Steps a batch of shots from start to end. The host filters one chunk's samples while the backend runs the next. */
#include <math.h>
#include <stdlib.h>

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
    ttiw_point_set_destroy(&l->receivers.set);
    ttiw_point_set_destroy(&l->sources.set);
}

static ttiw_status prepare(loop *l)
{
    ttiw_solver *solver = l->solver;
    const ttiw_batch *batch = l->batch;
    TTIW_TRY(ttiw_place_sources(solver, batch, &l->sources));
    TTIW_TRY(ttiw_place_receivers(solver, batch, &l->receivers));
    TTIW_TRY(ttiw_recorder_create(solver->ctx, &solver->timing, &batch->traces, l->receivers.set.count,
                                  solver->engine.problem.type, &l->recorder));
    if (solver->adaptive)
        TTIW_TRY(ttiw_plan_reach(solver, &l->sources.span,
                                 batch->snapshots || l->receivers.set.count == 0 ? NULL : &l->receivers.span,
                                 &l->reach));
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

static ttiw_status take_step(loop *l, int64_t step)
{
    ttiw_solver *solver = l->solver;
    const ttiw_engine *engine = &solver->engine;
    const ttiw_batch *batch = l->batch;
    ttiw_states states = {0, batch->count};
    ttiw_box whole = ttiw_whole_box(engine->problem.shape);
    const ttiw_box *box = solver->adaptive ? ttiw_reach_at(&l->reach, step) : &whole;

    TTIW_TRY(ttiw_point_set_record(&l->receivers.set, step % TTIW_CHUNK_STEPS));
    if (batch->snapshots)
        TTIW_TRY(ttiw_camera_take(&l->camera, step));
    if (box) {
        TTIW_TRY(ttiw_engine_step(engine, states, box));
        solver->statistics.node_steps += (double)ttiw_box_nodes(box) * batch->count;
    }
    TTIW_TRY(ttiw_point_set_inject(&l->sources.set, step % TTIW_CHUNK_STEPS));
    TTIW_TRY(ttiw_engine_swap(engine, states));
    ttiw_progress progress = {sizeof progress,      0,           batch->shots_done, batch->shots_wanted, step + 1,
                              solver->timing.steps, batch->count};
    return ttiw_report_progress(solver->ctx, &progress);
}

static ttiw_status take_steps(loop *l)
{
    int64_t steps = l->solver->timing.steps;
    int32_t states = l->batch->count;
    for (int64_t first = 0; first < steps; first += TTIW_CHUNK_STEPS) {
        int64_t rows = TTIW_MIN(TTIW_CHUNK_STEPS, steps - first);
        TTIW_TRY(ttiw_feed_sources(l->solver, l->batch, &l->sources, first, rows));
        for (int64_t step = first; step < first + rows; step++)
            TTIW_TRY(take_step(l, step));
        if (l->batch->snapshots)
            TTIW_TRY(ttiw_camera_hurry(&l->camera, first + rows));
        if (!ttiw_recorder_flush(&l->recorder, first))
            return blown_up(l, first);
        TTIW_TRY(ttiw_point_set_read(&l->receivers.set, rows, ttiw_recorder_row(&l->recorder, first)));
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
    ttiw_progress progress = {sizeof progress,      0,           batch->shots_done, batch->shots_wanted, 0,
                              solver->timing.steps, batch->count};
    TTIW_TRY(ttiw_report_progress(solver->ctx, &progress));
    TTIW_TRY(ttiw_stage_shot(solver, batch->shots[0]));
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
    int64_t receivers = 0;
    TTIW_TRY(ttiw_solver_receiver_count(solver, shot, &receivers));
    TTIW_GUARD(solver->ctx);
    ttiw_array array;
    TTIW_TRY(ttiw_import_array(solver->ctx, traces, &array));
    if (array.rank != 2 || array.shape[0] != receivers || array.shape[1] != solver->timing.samples)
        return ttiw_refuse(solver->ctx, "the traces must have the shape [%" PRId64 "][%" PRId64 "]", receivers,
                           solver->timing.samples);
    const ttiw_shot *chosen = &solver->survey.shots[shot];
    ttiw_view view = {sizeof view, array.type, array.data, {array.strides[0], array.strides[1], 0}};
    return ttiw_model_batch(solver, &(ttiw_batch){.shots = &chosen, .count = 1, .traces = view, .shots_wanted = 1});
}
