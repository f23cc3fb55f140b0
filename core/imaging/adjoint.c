/* The operator is its own transpose, so the adjoint is the same recursion, run from the last step to the first. */
#include <math.h>

#include "base/system.h"
#include "imaging/history.h"
#include "imaging/imaging.h"
#include "solver/recorder.h"

typedef struct sweep {
    ttiw_solver *solver;
    const ttiw_adjoint_run *run;
    ttiw_batch batch;
    ttiw_spread receivers, sources;
    ttiw_history history;
} sweep;

static void release(sweep *s)
{
    ttiw_history_close(&s->history);
    ttiw_spread_release(&s->sources);
    ttiw_spread_release(&s->receivers);
}

ttiw_status ttiw_check_linearisable(const ttiw_solver *solver)
{
    return ttiw_starts_random(solver)
               ? ttiw_reject(solver->job, TTIW_KEY_START, "imaging needs a shot that starts from rest")
               : TTIW_OK;
}

/* What the adaptive box leaves out is below float32's round-off, but would spoil the transpose in float64. */
ttiw_coverage ttiw_linear_coverage(const ttiw_solver *solver, uint32_t images)
{
    return solver->engine.problem.type == TTIW_FLOAT64 ? TTIW_COVER_ALL
           : images >> TTIW_IMAGE_ENERGY & 1           ? TTIW_COVER_REACHED
                                                       : TTIW_COVER_HEARD;
}

/* A power of two near the largest sample. Dividing by it keeps any unit of data within float32's range. */
static ttiw_status find_size(const sweep *s, double *size)
{
    double largest = 0;
    for (int64_t trace = 0; trace < s->run->shot->receivers; trace++) {
        for (int64_t sample = 0; sample < s->solver->timing.samples; sample++) {
            double value = ttiw_view_get(&s->run->traces, trace, sample, 0);
            if (!isfinite(value))
                return ttiw_refuse(s->solver->ctx, "sample %" PRId64 " of trace %" PRId64 " is %g", sample, trace,
                                   value);
            largest = TTIW_MAX(largest, fabs(value));
        }
    }
    *size = isnormal(largest) ? ldexp(1, ilogb(largest)) : 1;
    return TTIW_OK;
}

static ttiw_status correlate(sweep *s, int64_t step, const ttiw_box *box)
{
    int32_t state = -1;
    TTIW_TRY(ttiw_history_recall(&s->history, step, &state));
    if (state < 0 || !box)
        return TTIW_OK;
    return ttiw_engine_correlate(
        &s->solver->engine, &(ttiw_pairing){sizeof(ttiw_pairing), s->run->images, state, TTIW_PARTNER_STATE, *box});
}

static ttiw_status step_backward(sweep *s, double size)
{
    ttiw_solver *solver = s->solver;
    const ttiw_playback playback = {&solver->timing, &s->run->traces, s->run->shot->receivers, 1 / size};
    const ttiw_states adjoint = {TTIW_PARTNER_STATE, 1};
    TTIW_TRY(ttiw_engine_zero(&solver->engine, adjoint));
    for (int64_t end = solver->timing.steps, first; end > 0; end = first) {
        first = TTIW_MAX(0, end - TTIW_CHUNK_STEPS);
        TTIW_TRY(ttiw_play_back(&playback, first, end - first, &s->receivers.set));
        for (int64_t step = end - 1; step >= first; step--) {
            const ttiw_box *box = ttiw_reach_at(&s->history.reach, step);
            TTIW_TRY(ttiw_point_set_record(&s->sources.set, step));
            if (s->run->images)
                TTIW_TRY(correlate(s, step, box));
            TTIW_TRY(ttiw_take_step(solver, adjoint, box, &s->receivers.set, step - first));
            TTIW_TRY(ttiw_report_steps(solver, &s->batch, ++s->history.steps_done));
        }
    }
    double largest = 0;
    TTIW_TRY(ttiw_engine_norm(&solver->engine, TTIW_PARTNER_STATE, &largest));
    return isfinite(largest) ? TTIW_OK
                             : ttiw_fail(solver->ctx, TTIW_ERR_UNSTABLE, "the adjoint wavefield stopped being finite");
}

static ttiw_status prepare(sweep *s)
{
    ttiw_solver *solver = s->solver;
    const ttiw_adjoint_run *run = s->run;
    const ttiw_storage *storage = &solver->storage;
    const int64_t steps = solver->timing.steps;
    TTIW_TRY(ttiw_plan_storage(solver, run->images));
    TTIW_TRY(ttiw_stage_shot(solver, run->shot, run->images ? ttiw_storage_states(storage) : TTIW_WORKING_STATES,
                             run->images ? storage->images : 0));
    const double start = ttiw_seconds(), sweeps = run->images ? storage->sweeps : run->make_residuals != NULL;
    s->batch = (ttiw_batch){.shots = (const ttiw_shot **)&run->shot,
                            .count = 1,
                            .traces = run->make_residuals ? run->traces : (ttiw_view){0},
                            .shots_done = run->shots_done,
                            .shots_wanted = run->shots_wanted,
                            .later_steps = (int64_t)ceil(sweeps * (double)steps),
                            .coverage = ttiw_linear_coverage(solver, run->images),
                            .after_step = run->images ? ttiw_history_keep : NULL,
                            .argument = &s->history};
    s->receivers = (ttiw_spread){.adjoint = true, .state = TTIW_PARTNER_STATE, .rows = TTIW_CHUNK_STEPS};
    s->sources = (ttiw_spread){.sources = true, .adjoint = true, .state = TTIW_PARTNER_STATE, .rows = steps};
    TTIW_TRY(ttiw_place_spread(solver, &s->batch, &s->receivers));
    if (run->wavelet)
        TTIW_TRY(ttiw_place_spread(solver, &s->batch, &s->sources));
    TTIW_TRY(ttiw_history_open(solver, &s->batch, &s->receivers.span, &s->history));
    s->history.steps_done = sweeps > 0 ? steps : 0;
    TTIW_TRY(ttiw_clear_images(&solver->engine, run->images));
    solver->statistics.setup_seconds += ttiw_seconds() - start;
    return TTIW_OK;
}

ttiw_status ttiw_run_adjoint(ttiw_solver *solver, const ttiw_adjoint_run *run, double *factor)
{
    sweep s __attribute__((cleanup(release))) = {solver, run};
    double size = 1;
    if (!run->make_residuals)
        TTIW_TRY(find_size(&s, &size));
    TTIW_TRY(prepare(&s));
    if (run->images || run->make_residuals)
        TTIW_TRY(ttiw_step_batch(solver, &s.batch));
    if (run->make_residuals) {
        TTIW_TRY(run->make_residuals(run->argument));
        TTIW_TRY(find_size(&s, &size));
    }
    const double start = ttiw_seconds();
    ttiw_engine_mark(&solver->engine, "adjoint loop");
    ttiw_status status = step_backward(&s, size);
    ttiw_engine_mark(&solver->engine, NULL);
    solver->statistics.step_seconds += ttiw_seconds() - start;
    TTIW_TRY(status);
    *factor = size * (double)solver->storage.stride;
    return run->wavelet ? ttiw_hear_sources(solver, run->shot, &s.sources, size, run->wavelet) : TTIW_OK;
}
