/* The sources' samples, from the wavelet, and the transpose of that. */
#include <math.h>
#include <stdlib.h>

#include "acquisition/time_warp.h"
#include "base/text.h"
#include "propagate/points.h"

static ttiw_status create_warp(const ttiw_propagator *propagator, ttiw_time_warp *warp)
{
    const ttiw_time_axis *timing = &propagator->method->time;
    return ttiw_time_warp_create(propagator->ctx, TTIW_WARP_WAVELET, timing->dt, timing->dt, timing->steps,
                                 timing->steps, warp);
}

static void sample_wavelet(const ttiw_wavelet *wavelet, const ttiw_time_axis *timing, double delay, int64_t first,
                           int64_t rows, double *wave)
{
    for (int64_t row = 0; row < rows; row++)
        wave[row] = ttiw_wavelet_at(wavelet, ttiw_time_of_step(timing, first + row) - delay, timing->dt);
}

static const ttiw_wavelet *wavelet_of(const ttiw_geometry *shot, int64_t source, const ttiw_wavelet *shared)
{
    return shot->wavelets ? &shot->wavelets[source] : shared;
}

/* Whether a source fires as the one before it does, which had this delay. */
static bool repeats(const ttiw_geometry *shot, int64_t source, double delay)
{
    return !shot->wavelets && shot->sources[source].delay == delay;
}

/* The warp depends on the time since the start, so each delay needs its own. */
static ttiw_status warp_wavelets(const ttiw_propagator *propagator, const ttiw_geometry *shots, int32_t shot_count,
                                 const ttiw_wavelet *wavelet, ttiw_placed *sources)
{
    const ttiw_time_axis *timing = &propagator->method->time;
    int64_t count = 0;
    double delay = NAN;
    for (const ttiw_geometry *shot = shots; shot < shots + shot_count; shot++) {
        for (int64_t k = 0; k < shot->source_count; k++) {
            if (repeats(shot, k, delay))
                continue;
            if (!ttiw_grow(&sources->fired, count, (size_t)timing->steps * sizeof(double)))
                return ttiw_out_of_memory(propagator->ctx);
            delay = shot->sources[k].delay;
            sample_wavelet(wavelet_of(shot, k, wavelet), timing, delay, 0, timing->steps,
                           sources->fired + count++ * timing->steps);
        }
    }
    TTIW_SCOPED_WARP ttiw_time_warp warp = {0};
    TTIW_TRY(create_warp(propagator, &warp));
    const ttiw_view series = {sizeof series, TTIW_FLOAT64, sources->fired, {timing->steps, 1, 0}};
    return ttiw_time_warp_apply(propagator->ctx, &warp, false, count, &series, &series);
}

ttiw_status ttiw_feed_sources(const ttiw_propagator *propagator, const ttiw_geometry *shots, int32_t shot_count,
                              ttiw_placed *sources, const ttiw_wavelet *wavelet, int64_t first, int64_t rows)
{
    const ttiw_problem *problem = &propagator->engine.problem;
    const ttiw_time_axis *timing = &propagator->method->time;
    if (timing->warped && !sources->fired && sources->count > 0)
        TTIW_TRY(warp_wavelets(propagator, shots, shot_count, wavelet, sources));
    TTIW_SCOPED void *memory = malloc((size_t)(rows * sources->count * problem->type + 1));
    TTIW_SCOPED double *wave = calloc((size_t)rows, sizeof *wave);
    if (!memory || !wave)
        return ttiw_out_of_memory(propagator->ctx);
    ttiw_view samples = {sizeof samples, problem->type, memory, {sources->count, 1, 0}};
    double volume = ttiw_cell_volume(problem->shape, problem->spacing), delay = NAN;

    for (int64_t state = 0, column = 0, delays = 0; state < shot_count; state++) {
        for (int64_t k = 0; k < shots[state].source_count; k++, column++) {
            const ttiw_station *source = &shots[state].sources[k];
            const bool is_new = !repeats(&shots[state], k, delay);
            if (is_new && sources->fired)
                memcpy(wave, sources->fired + delays++ * timing->steps + first, (size_t)rows * sizeof *wave);
            else if (is_new)
                sample_wavelet(wavelet_of(&shots[state], k, wavelet), timing, source->delay, first, rows, wave);
            delay = source->delay;
            for (int64_t row = 0; row < rows; row++)
                ttiw_view_set(&samples, row, column, 0, source->amplitude * wave[row] / volume);
        }
    }
    return ttiw_write_rows(sources, rows, memory);
}

ttiw_status ttiw_add_source_records(const ttiw_propagator *propagator, const ttiw_geometry *shot,
                                    const ttiw_placed *sources, double factor, ttiw_wavelet *wavelet)
{
    const ttiw_problem *problem = &propagator->engine.problem;
    TTIW_SCOPED void *memory = malloc((size_t)(sources->rows * sources->count * problem->type + 1));
    if (!memory)
        return ttiw_out_of_memory(propagator->ctx);
    TTIW_TRY(ttiw_read_rows(sources, sources->rows, memory));
    TTIW_TRY(ttiw_all_sum(propagator->domains, problem->type, memory, sources->rows * sources->count));
    const ttiw_view series = {sizeof series, problem->type, memory, {1, sources->count, 0}};
    if (propagator->method->time.warped) {
        TTIW_SCOPED_WARP ttiw_time_warp warp = {0};
        TTIW_TRY(create_warp(propagator, &warp));
        TTIW_TRY(ttiw_time_warp_apply(propagator->ctx, &warp, true, sources->count, &series, &series));
    }
    factor /= ttiw_cell_volume(problem->shape, problem->spacing);
    for (int64_t k = 0; k < shot->source_count; k++) {
        const ttiw_station *source = &shot->sources[k];
        for (int64_t row = 0; row < sources->rows; row++)
            ttiw_wavelet_add(wavelet, ttiw_time_of_step(&propagator->method->time, row) - source->delay, problem->dt,
                             factor * source->amplitude * ttiw_view_get(&series, k, row, 0));
        TTIW_TRY(ttiw_poll(propagator->ctx));
    }
    return TTIW_OK;
}
