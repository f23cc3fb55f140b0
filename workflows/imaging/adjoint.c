/*
 * The adjoint run. Write a step as
 *
 *     M (u[n+1] - u[n]) = M (1 - w) (u[n] - u[n-1]) - K u[n] + s[n],
 *
 * where M = 1 / (dt^2 vp^2 density) and w = dt sigma are diagonal, and K = -div(C grad) is symmetric. Take the
 * functional J = sum of r[n] . u[n], where r holds the traces spread back onto nodes and steps. Multiply step n by a
 * field v[n], sum over n, and collect the terms in each u[n]. They cancel those of J if
 *
 *     M (v[n-1] - v[n]) = M (1 - w) (v[n] - v[n+1]) - K v[n] + r[n],    with v = 0 after the last step.
 *
 * That is the same step with time reversed and the receivers as sources, so the same kernel computes it. What is left
 * of the sum is the change in J when the model or the source changes:
 *
 *     dJ = sum of v[n] . ds[n]  -  v[n] . dK u[n]  -  (v[n] - (1 - w) v[n+1]) . dM (u[n+1] - u[n]).
 *
 * The first term is v recorded at the sources. The other two are what a backend's correlate slot adds up, given the
 * forward state (u[n+1], u[n]) and the adjoint one (v[n], v[n+1]). The last has been summed by parts, so that it needs
 * no third time level of u.
 *
 * A metric divides M, and K's weights, by the product of its factors, which is the cell's volume. A thin layer's filter
 * R acts on u[n+1] - u[n] and is symmetric under M, so it only turns the M on the left into M R^-1, and the adjoint is
 * again the same step. The extra part of that term is what the filter slot adds to the modulus's image. Time dispersion
 * is removed by linear maps of the wavelet and the traces, whose transposes go before and after all this.
 */
#include "workflows/imaging/adjoint.h"

#include <math.h>
#include <stdlib.h>

#include "acquisition/trace_filter.h"
#include "base/system.h"
#include "propagate/domain.h"
#include "propagate/playback.h"
#include "propagate/recorder.h"
#include "workflows/imaging/chain_rule.h"

#define ALIAS_TAPER 1.3 /* Where the filter against aliasing ends, over the frames' Nyquist frequency. */

enum { ENERGY = 1 << TTIW_IMAGE_ENERGY };

ttiw_status ttiw_check_linearisable(const ttiw_solver *solver)
{
    return solver->settings.solver.random_start.on ? ttiw_reject(solver->ctx, solver->settings.solver.random_start.from,
                                                                 "imaging needs a shot that starts from rest")
                                                   : TTIW_OK;
}

/* What the adaptive box leaves out is below float32's round-off, but would spoil the transpose in float64. */
ttiw_coverage ttiw_linear_coverage(const ttiw_propagator *propagator, uint32_t images)
{
    return propagator->engine.problem.type == TTIW_FLOAT64 ? TTIW_COVER_ALL
           : images & ENERGY                               ? TTIW_COVER_REACHED
                                                           : TTIW_COVER_RECORDED;
}

ttiw_status ttiw_adjoint_open(ttiw_solver *solver, const ttiw_shot *shot, const ttiw_adjoint_run *run, ttiw_adjoint *a)
{
    *a = (ttiw_adjoint){solver, *run};
    ttiw_propagator *propagator = &solver->propagator;
    ttiw_storage *storage = &solver->storage;
    const int64_t steps = solver->setup.method.time.steps;
    const bool sweeps_forward = run->images || run->modelled.data;
    if (run->earlier) {
        TTIW_TRY(ttiw_engine_zero(&propagator->engine, (ttiw_states){TTIW_FORWARD_STATE, 1}));
    } else {
        TTIW_TRY(ttiw_plan_storage(&solver->setup, propagator, run->images, storage));
        TTIW_TRY(ttiw_begin_shot(solver, shot, ttiw_storage_states(storage, run->images ? 1 + run->more_shots : 0),
                                 run->images ? storage->images : 0));
    }
    const double start = ttiw_seconds(), sweeps = run->images ? ttiw_sweeps_in(storage, run->passes) : sweeps_forward;
    a->batch = (ttiw_batch){.shots = run->geometry,
                            .count = 1,
                            .wavelet = &solver->setup.wavelet,
                            .traces = run->modelled,
                            .shots_done = run->shots_done,
                            .shots_wanted = run->shots_wanted,
                            .later_steps = (int64_t)ceil((sweeps + run->passes - 1) * (double)steps),
                            .coverage = ttiw_linear_coverage(propagator, run->images),
                            .after_step = run->images ? ttiw_store_keep : NULL,
                            .argument = &a->store};
    a->receivers = (ttiw_placed){.adjoint = true, .state = TTIW_SECOND_STATE, .rows = TTIW_CHUNK_STEPS};
    a->sources = (ttiw_placed){
        .sources = true, .adjoint = true, .state = TTIW_SECOND_STATE, .rows = run->records_sources ? steps : 1};
    TTIW_TRY(ttiw_place_points(propagator, run->geometry, 1, &a->receivers));
    TTIW_TRY(ttiw_place_points(propagator, run->geometry, 1, &a->sources));
    const bool keeps_field = run->may_keep_field && storage->compressed && !ttiw_needs_gradients(storage->images);
    /* With the energy summed on the way forward, the rest is needed only where it can affect the record. */
    const ttiw_coverage coverage = keeps_field && run->needs_only_images
                                       ? ttiw_linear_coverage(propagator, run->images & ~ENERGY)
                                       : a->batch.coverage;
    TTIW_TRY(ttiw_adaptive_box_plan(propagator, coverage, &a->sources.span, &a->receivers.span, &a->boxes));
    if (!run->records_sources)
        ttiw_placed_release(&a->sources);
    a->store = (ttiw_store){propagator,
                            storage,
                            &a->batch,
                            &a->boxes,
                            run->earlier ? &run->earlier->store : NULL,
                            run->needs_only_images ? ttiw_box_for_images(&propagator->subgrid)
                                                   : ttiw_padded_box(&propagator->subgrid),
                            keeps_field};
    if (keeps_field)
        TTIW_TRY(ttiw_clear_images(&propagator->engine, ENERGY));
    if (run->images)
        TTIW_TRY(ttiw_store_open(&a->store));
    a->store.steps_done = sweeps_forward ? steps : 0;
    propagator->statistics.setup_seconds += ttiw_seconds() - start;
    return sweeps_forward ? ttiw_step_batch(propagator, &a->batch) : TTIW_OK;
}

void ttiw_adjoint_close(ttiw_adjoint *a)
{
    ttiw_store_close(&a->store);
    ttiw_adaptive_box_release(&a->boxes);
    ttiw_placed_release(&a->sources);
    ttiw_placed_release(&a->receivers);
}

/* A power of two near the largest sample. Dividing by it keeps any unit of data within float32's range. */
static ttiw_status find_size(const ttiw_adjoint *a, const ttiw_view *traces, double *size)
{
    double largest = 0;
    for (int64_t trace = 0; trace < a->run.geometry->receiver_count; trace++) {
        for (int64_t sample = 0; sample < a->solver->setup.method.time.samples; sample++) {
            double value = ttiw_view_get(traces, trace, sample, 0);
            if (!isfinite(value))
                return ttiw_refuse(a->solver->ctx, "sample %" PRId64 " of trace %" PRId64 " is %g", sample, trace,
                                   value);
            largest = TTIW_MAX(largest, fabs(value));
        }
    }
    *size = isnormal(largest) ? ldexp(1, ilogb(largest)) : 1;
    return TTIW_OK;
}

/*
 * Noise far above the wavelet's band adds nothing to a sum over all steps, but would alias into a sum over frames. If
 * an error has been promised, this points the view at a filtered copy, in memory to free(). A gradient by the wavelet
 * needs those frequencies, so then they stay.
 */
static ttiw_status remove_aliases(const ttiw_adjoint *a, const ttiw_backward_pass *pass, ttiw_view *traces,
                                  double **memory)
{
    ttiw_context *ctx = a->solver->ctx;
    const ttiw_storage *storage = &a->solver->storage;
    const ttiw_time_axis *timing = &a->solver->setup.method.time;
    const double interval = (double)storage->stride * timing->dt, nyquist = 0.5 / interval;
    const int64_t count = a->run.geometry->receiver_count;
    if (!pass->images || pass->wavelet || storage->error == 0 || storage->stride == 1 || interval <= timing->filter.to)
        return TTIW_OK;
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter filter = {0};
    TTIW_TRY(ttiw_trace_filter_create(ctx, timing->samples, timing->filter.to, &filter));
    for (int64_t k = 0; k < filter.count; k++)
        filter.gains[k] = ttiw_ramp((double)k * filter.step, ALIAS_TAPER * nyquist, nyquist);
    if (!(*memory = ttiw_allocate_large((size_t)count + 1, (size_t)timing->samples * sizeof(double))))
        return ttiw_out_of_memory(ctx);
    *traces = ttiw_view_of_gather(*memory, timing->samples);
    return ttiw_filter_traces(ctx, &filter, count, &pass->traces, traces);
}

/* Correlates the two wavefields, and takes the adjoint one back a step. */
static ttiw_status take_step(ttiw_adjoint *a, const ttiw_backward_pass *pass, int64_t step, int64_t row)
{
    ttiw_propagator *propagator = &a->solver->propagator;
    const ttiw_storage *storage = &a->solver->storage;
    const ttiw_box *box = ttiw_adaptive_box_at(&a->boxes, step);
    const ttiw_states adjoint = {TTIW_SECOND_STATE, 1};
    int32_t forward = -1;
    ttiw_box part;
    TTIW_TRY(ttiw_point_set_record(&a->sources.set, step));
    if (pass->images)
        TTIW_TRY(ttiw_store_recall(&a->store, step, &forward));
    const ttiw_box imaged = ttiw_imaged_at(&a->store, step);
    if (forward >= 0 && ttiw_held_part(propagator, &imaged, &part))
        TTIW_TRY(ttiw_engine_correlate(&propagator->engine, &(ttiw_pairing){sizeof(ttiw_pairing), pass->images, forward,
                                                                            TTIW_SECOND_STATE, part}));
    if (forward >= 0 && box && pass->at_frame)
        TTIW_TRY(
            pass->at_frame(pass->argument, (propagator->method->time.steps - 1 - step) / storage->stride, forward));
    TTIW_TRY(ttiw_propagator_advance(propagator, adjoint, box, &a->receivers.set, row));
    return ttiw_propagator_finish_step(propagator, adjoint, box, pass->images >> TTIW_IMAGE_MODULUS & 1 ? forward : -1);
}

static ttiw_status step_backward(ttiw_adjoint *a, const ttiw_backward_pass *pass, double size)
{
    ttiw_solver *solver = a->solver;
    ttiw_view traces = pass->traces;
    TTIW_SCOPED double *filtered = NULL;
    TTIW_TRY(remove_aliases(a, pass, &traces, &filtered));
    ttiw_playback playback __attribute__((cleanup(ttiw_playback_release))) = {0};
    TTIW_TRY(ttiw_playback_create(solver->ctx, &solver->setup.method.time, &traces, a->run.geometry->receiver_count,
                                  1 / size, &playback));
    playback.differenced = a->store.keeps_field;
    TTIW_TRY(ttiw_engine_zero(&solver->propagator.engine, (ttiw_states){TTIW_SECOND_STATE, 1}));
    ttiw_restart_rows(&a->receivers);
    for (int64_t end = solver->setup.method.time.steps, first; end > 0; end = first) {
        first = TTIW_MAX(0, end - TTIW_CHUNK_STEPS);
        TTIW_TRY(ttiw_play_back(&playback, first, end - first, &a->receivers));
        for (int64_t step = end - 1; step >= first; step--) {
            TTIW_TRY(take_step(a, pass, step, step - first));
            TTIW_TRY(ttiw_report_steps(&solver->propagator, &a->batch, ++a->store.steps_done));
        }
    }
    double largest = 0;
    TTIW_TRY(ttiw_engine_norm(&solver->propagator.engine, TTIW_SECOND_STATE, &largest));
    return isfinite(largest) ? TTIW_OK
                             : ttiw_fail(solver->ctx, TTIW_ERR_UNSTABLE, "the adjoint wavefield stopped being finite");
}

ttiw_status ttiw_adjoint_pass(ttiw_adjoint *a, const ttiw_backward_pass *asked, double *factor)
{
    ttiw_backward_pass pass = *asked;
    if (a->store.keeps_field) /* The forward sweep has summed the energy. */
        pass.images &= ~(uint32_t)ENERGY;
    ttiw_propagator *propagator = &a->solver->propagator;
    const double start = ttiw_seconds();
    double size = 1;
    TTIW_TRY(find_size(a, &pass.traces, &size));
    TTIW_TRY(ttiw_clear_images(&propagator->engine, pass.images));
    if (a->passes_done++ > 0 || a->run.more_shots > 0)
        ttiw_store_rewind(&a->store);
    const double prepared = ttiw_seconds();
    ttiw_engine_mark(&propagator->engine, "adjoint loop");
    const ttiw_status status = step_backward(a, &pass, size);
    ttiw_engine_mark(&propagator->engine, NULL);
    propagator->statistics.setup_seconds += prepared - start;
    propagator->statistics.step_seconds += ttiw_seconds() - prepared;
    TTIW_TRY(status);
    *factor = size * (double)a->solver->storage.stride;
    return pass.wavelet ? ttiw_add_source_records(propagator, a->run.geometry, &a->sources, size, pass.wavelet)
                        : TTIW_OK;
}
