#include "propagate/time_loop.h"

#include <math.h>

#include "base/system.h"
#include "propagate/recorder.h"

typedef struct loop {
    ttiw_propagator *propagator;
    const ttiw_batch *batch;
    ttiw_placed sources, receivers;
    ttiw_recorder recorder;
    ttiw_adaptive_box boxes;
} loop;

static void release(loop *l)
{
    ttiw_adaptive_box_release(&l->boxes);
    ttiw_recorder_release(&l->recorder);
    ttiw_placed_release(&l->receivers);
    ttiw_placed_release(&l->sources);
}

static ttiw_status prepare(loop *l)
{
    ttiw_propagator *propagator = l->propagator;
    const ttiw_batch *batch = l->batch;
    l->sources = (ttiw_placed){.sources = true, .rows = TTIW_CHUNK_STEPS};
    l->receivers = (ttiw_placed){.state = batch->recorded_state, .rows = TTIW_CHUNK_STEPS};
    TTIW_TRY(ttiw_place_points(propagator, batch->shots, batch->count, &l->sources));
    TTIW_TRY(ttiw_place_points(propagator, batch->shots, batch->count, &l->receivers));
    if (!batch->traces.data && !propagator->domains)
        ttiw_placed_release(&l->receivers);
    TTIW_TRY(ttiw_recorder_create(propagator->ctx, &propagator->method->time, &batch->traces, l->receivers.count,
                                  propagator->engine.problem.type, &l->recorder));
    return ttiw_adaptive_box_plan(propagator, batch->coverage, &l->sources.span, &l->receivers.span, &l->boxes);
}

static ttiw_status blown_up(const loop *l, int64_t step)
{
    const ttiw_time_axis *timing = &l->propagator->method->time;
    return ttiw_fail(l->propagator->ctx, TTIW_ERR_UNSTABLE,
                     "the wavefield stopped being finite by step %" PRId64 " (%.4g s); %s", step,
                     ttiw_time_of_step(timing, step),
                     timing->dt > l->propagator->method->stable_limit ? "time.dt is above the stable limit"
                                                                      : "source.amplitude may be too large");
}

static ttiw_status check_state(const loop *l, int32_t state, int64_t step)
{
    double largest = 0;
    TTIW_TRY(ttiw_engine_norm(&l->propagator->engine, state, &largest));
    return isfinite(largest) ? TTIW_OK : blown_up(l, step);
}

ttiw_status ttiw_report_steps(const ttiw_propagator *propagator, const ttiw_batch *batch, int64_t steps_done)
{
    if (batch->shots_wanted == 0)
        return ttiw_poll(propagator->ctx);
    return ttiw_report_progress(propagator->ctx,
                                &(ttiw_progress){.struct_size = sizeof(ttiw_progress),
                                                 .shots_done = batch->shots_done,
                                                 .shots = batch->shots_wanted,
                                                 .steps_done = steps_done,
                                                 .steps = propagator->method->time.steps + batch->later_steps,
                                                 .shots_in_hand = batch->count});
}

static ttiw_status record_and_step(loop *l, int64_t step)
{
    const ttiw_batch *batch = l->batch;
    const ttiw_box *box = ttiw_adaptive_box_at(&l->boxes, step);
    TTIW_TRY(ttiw_point_set_record(&l->receivers.set, step % TTIW_CHUNK_STEPS));
    if (batch->before_step)
        TTIW_TRY(batch->before_step(batch->argument, step));
    TTIW_TRY(ttiw_propagator_step(l->propagator, (ttiw_states){0, batch->count}, box, &l->sources.set,
                                  step % TTIW_CHUNK_STEPS));
    if (batch->after_step)
        TTIW_TRY(batch->after_step(batch->argument, step, box));
    return ttiw_report_steps(l->propagator, batch, step + 1);
}

static ttiw_status collect_rows(const loop *l, int64_t first, int64_t rows)
{
    void *samples = ttiw_recorder_row(&l->recorder, first);
    TTIW_TRY(ttiw_read_rows(&l->receivers, rows, samples));
    return ttiw_all_sum(l->propagator->domains, l->recorder.type, samples, rows * l->receivers.count);
}

static ttiw_status take_steps(loop *l)
{
    int64_t steps = l->propagator->method->time.steps;
    int32_t states = l->batch->count;
    for (int64_t first = 0; first < steps; first += TTIW_CHUNK_STEPS) {
        int64_t rows = TTIW_MIN(TTIW_CHUNK_STEPS, steps - first);
        TTIW_TRY(
            ttiw_feed_sources(l->propagator, l->batch->shots, states, &l->sources, l->batch->wavelet, first, rows));
        for (int64_t step = first; step < first + rows; step++)
            TTIW_TRY(record_and_step(l, step));

        /* The chunk before this one is filtered now, while a device is still busy with the steps just queued. */
        if (!ttiw_recorder_flush(&l->recorder, first))
            return blown_up(l, first);
        TTIW_TRY(collect_rows(l, first, rows));
        if (first + rows < steps)
            TTIW_TRY(check_state(l, (int32_t)(first / TTIW_CHUNK_STEPS % states), first + rows));
    }
    for (int32_t state = 0; state < states; state++)
        TTIW_TRY(check_state(l, state, steps));
    return ttiw_recorder_flush(&l->recorder, steps) ? ttiw_recorder_finish(l->propagator->ctx, &l->recorder)
                                                    : blown_up(l, steps);
}

ttiw_status ttiw_step_batch(ttiw_propagator *propagator, const ttiw_batch *batch)
{
    double start = ttiw_seconds();
    loop l __attribute__((cleanup(release))) = {propagator, batch};
    TTIW_TRY(prepare(&l));
    double prepared = ttiw_seconds();
    ttiw_engine_mark(&propagator->engine, "time loop");
    ttiw_status status = take_steps(&l);
    ttiw_engine_mark(&propagator->engine, NULL);
    propagator->statistics.setup_seconds += prepared - start;
    propagator->statistics.step_seconds += ttiw_seconds() - prepared;
    propagator->statistics.shots += status == TTIW_OK ? batch->count : 0;
    return status;
}
