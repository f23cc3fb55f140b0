#include "workflows/inversion/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "workflows/imaging/imaging.h"
#include "workflows/inversion/matching.h"
#include "workflows/run/data.h"

#define KEPT_SHARE 0.2       /* Of the free memory, for keeping filtered records. */
#define TAPER_PERIODS 0.5    /* At each end of a window in time. */
#define EXPLAINED_MARGIN 0.1 /* Of the background's energy, at which Born's data keep half their weight. */
#define WATER_LEVEL 0.1      /* Of the peak of a reflection's spectrum. It bounds the gain of whitening. */

void ttiw_comparison_release(ttiw_comparison *c)
{
    for (int64_t shot = 0; c->kept && shot < c->solver->setup.survey.shot_count; shot++)
        free(c->kept[shot]);
    free(c->kept);
    ttiw_trace_filter_release(&c->whitening);
    ttiw_trace_filter_release(&c->matching);
    *c = (ttiw_comparison){0};
}

/* The records are rounded to float32 whether they are kept or not, so that free memory does not change the result. */
static ttiw_status filter_records(const ttiw_comparison *c, const ttiw_shot *shot, const ttiw_geometry *geometry,
                                  float *out)
{
    const ttiw_setup *setup = &c->solver->setup;
    const double interval = setup->survey.receivers.records->interval;
    const int64_t stride = llround(setup->method.time.filter.to / interval), samples = setup->method.time.samples;
    const ttiw_time_axis recorded = {.samples = (samples - 1) * stride + 1,
                                     .filter = ttiw_time_filter_between(interval, interval)};
    TTIW_SCOPED double *traces =
        ttiw_allocate_large((size_t)shot->receivers, (size_t)recorded.samples * sizeof *traces);
    if (!traces)
        return ttiw_out_of_memory(setup->ctx);
    TTIW_TRY(ttiw_read_records(setup, c->wavelet, &recorded, shot, geometry, traces));
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter filter = {0};
    TTIW_TRY(ttiw_band_filter_create(setup->ctx, &c->band, recorded.samples, interval, &filter));
    TTIW_TRY(ttiw_filter_gather(setup->ctx, &filter, shot->receivers, traces));
    for (int64_t trace = 0; trace < shot->receivers; trace++)
        for (int64_t k = 0; k < samples; k++)
            *out++ = (float)traces[trace * recorded.samples + k * stride];
    return TTIW_OK;
}

static ttiw_status get_records(ttiw_comparison *c, const ttiw_shot *shot, const ttiw_geometry *geometry,
                               double *observed)
{
    const ttiw_setup *setup = &c->solver->setup;
    const size_t count = (size_t)(shot->receivers * setup->method.time.samples);
    if (!c->kept) {
        if (!(c->kept = calloc((size_t)setup->survey.shot_count, sizeof(float *))))
            return ttiw_out_of_memory(setup->ctx);
        c->room = KEPT_SHARE * (double)ttiw_free_host_bytes() / TTIW_MAX(setup->processes.host_ranks, 1);
    }
    float **kept = &c->kept[shot - setup->survey.shots];
    TTIW_SCOPED float *read = *kept ? NULL : calloc(count, sizeof *read);
    if (!*kept && !read)
        return ttiw_out_of_memory(setup->ctx);
    if (read)
        TTIW_TRY(filter_records(c, shot, geometry, read));
    for (size_t k = 0; k < count; k++)
        observed[k] = (read ?: *kept)[k];
    if (read && (c->room -= (double)(count * sizeof *read)) > 0) {
        *kept = read;
        read = NULL;
    }
    return TTIW_OK;
}

static bool is_dead(const double *trace, int64_t samples)
{
    for (int64_t k = 0; k < samples; k++)
        if (trace[k] != 0)
            return false;
    return true;
}

/* By default it makes up for half the spreading, in decibels. All of it would let far traces and their noise rule. */
static double weight_of_offset(const ttiw_setup *setup, double offset)
{
    const ttiw_inversion_settings *settings = &setup->settings->inversion;
    const int64_t *shape = setup->model.grid.shape;
    const double spreading = settings->migrates ? 0 : ((shape[0] > 1) + (shape[1] > 1)) / 4.0,
                 wavelength = setup->scan.extremes.slowest / setup->frequency;
    if (!ttiw_offset_is_chosen(&settings->offsets, offset))
        return 0;
    return pow(hypot(offset / wavelength, 0.5), ttiw_number_or(settings->offset_power, spreading));
}

/* A window's times are those of the records, and the band's filter has delayed them. */
static ttiw_status weigh_trace(const ttiw_comparison *c, const ttiw_geometry *geometry, int64_t receiver, double delay,
                               double near_field, double *weights)
{
    const ttiw_setup *setup = &c->solver->setup;
    const ttiw_inversion_settings *settings = &setup->settings->inversion;
    const double *source = geometry->sources[0].position, *at = geometry->receivers[receiver].position,
                 *times = settings->times.values;
    const double offset = hypot(at[0] - source[0], at[1] - source[1]), taper = TAPER_PERIODS / setup->frequency;
    double weight = 0;
    TTIW_TRY(ttiw_find_sensitivity(setup, geometry, receiver, &weight));
    weight *= weight_of_offset(setup, offset) *
              ttiw_ramp(ttiw_distance_to_receiver(geometry, receiver), 0.7 * near_field, 1.3 * near_field);
    for (int64_t k = 0; k < setup->method.time.samples; k++) {
        const double time = (double)k * setup->method.time.filter.to,
                     since = time - delay - offset / ttiw_number_or(settings->window_speed, INFINITY);
        weights[k] = weight * (settings->migrates ? sqrt(time) : 1);
        if (settings->times.count > 0)
            weights[k] *= ttiw_ramp(since, times[0] - taper, times[0]) * ttiw_ramp(since, times[1] + taper, times[1]);
    }
    return TTIW_OK;
}

/*
 * A Born migration fits what the background's traces leave unexplained. Under a strong direct wave that is mostly the
 * error in modelling the wave, so those samples are weighted down.
 */
static void weigh_down_background(const ttiw_setup *setup, const double *background, const double *observed,
                                  double *weights)
{
    const int64_t samples = setup->method.time.samples,
                  reach = TTIW_MAX(1, llround(0.5 / setup->frequency / setup->method.time.filter.to));
    for (int64_t k = 0; k < samples; k++) {
        double explained = 0, left = 0;
        for (int64_t j = TTIW_MAX(0, k - reach); j <= TTIW_MIN(samples - 1, k + reach); j++) {
            const double nearness = 1 - fabs((double)(j - k)) / (double)(reach + 1);
            explained += nearness * background[j] * background[j];
            left += nearness * (observed[j] - background[j]) * (observed[j] - background[j]);
        }
        weights[k] *= left > 0 ? left / (left + EXPLAINED_MARGIN * explained) : 0;
    }
}

/*
 * A migration's traces are whitened as far as the wavelet reaches. The fine detail, which would otherwise take many
 * iterations, then comes with the rest. The filter has zero phase, and so is its own transpose.
 */
static ttiw_status design_whitening(const ttiw_setup *setup, ttiw_trace_filter *out)
{
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter filter = {0};
    TTIW_TRY(ttiw_find_image_spectrum(setup, &filter));
    double peak = 0;
    for (int64_t k = 0; k < filter.count; k++)
        peak = fmax(peak, creal(filter.gains[k]));
    for (int64_t k = 0; k < filter.count; k++)
        filter.gains[k] = ttiw_ramp((double)k * filter.step / setup->wavelet.highest, 1.35, 1.1) /
                          (creal(filter.gains[k]) / peak + WATER_LEVEL);
    *out = filter;
    filter = (ttiw_trace_filter){0};
    return TTIW_OK;
}

static ttiw_status whiten(ttiw_comparison *c, int64_t count, double *traces)
{
    const ttiw_setup *setup = &c->solver->setup;
    if (!setup->settings->inversion.migrates)
        return TTIW_OK;
    if (!c->whitening.gains)
        TTIW_TRY(design_whitening(setup, &c->whitening));
    return ttiw_filter_gather(setup->ctx, &c->whitening, count, traces);
}

static ttiw_status measure(ttiw_comparison *c, const ttiw_shot *shot, const ttiw_gather_pair *pair, double *value,
                           double *derivative)
{
    const ttiw_solver *solver = c->solver;
    if (!solver->settings.inversion.estimates_wavelet)
        return ttiw_measure_misfit(solver->ctx, c->band.misfit, pair, value, derivative);
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter matching = {0};
    TTIW_TRY(ttiw_measure_matched_misfit(solver->ctx, c->band.misfit, pair, value, derivative, &matching));
    if (shot == solver->setup.survey.shots) { /* The first shot's filter is kept, and the one before is released. */
        const ttiw_trace_filter earlier = c->matching;
        c->matching = matching;
        matching = earlier;
    }
    return TTIW_OK;
}

ttiw_status ttiw_compare_shot(ttiw_comparison *c, const ttiw_shot *shot, const ttiw_geometry *geometry, double *traces,
                              const double *scattered, ttiw_shot_misfit *misfit)
{
    const ttiw_setup *setup = &c->solver->setup;
    const int64_t samples = setup->method.time.samples, count = shot->receivers * samples;
    const double delay = ttiw_wavelet_peak_time(&setup->wavelet) - ttiw_wavelet_peak_time(c->wavelet);
    const double near_field = ttiw_near_field_of(setup, geometry);
    TTIW_SCOPED double *observed = ttiw_allocate_large(3 * (size_t)count, sizeof *observed);
    if (!observed)
        return ttiw_out_of_memory(setup->ctx);
    double *unexplained = observed + count, *weights = unexplained + count;
    TTIW_TRY(get_records(c, shot, geometry, observed));
    for (int64_t first = 0; first < count; first += samples) {
        if (!is_dead(observed + first, samples))
            TTIW_TRY(weigh_trace(c, geometry, first / samples, delay, near_field, weights + first));
        if (scattered)
            weigh_down_background(setup, traces + first, observed + first, weights + first);
    }
    for (int64_t k = 0; k < count; k++) {
        observed[k] *= weights[k];
        if (scattered)
            unexplained[k] = observed[k] - weights[k] * traces[k];
        traces[k] = weights[k] * (traces[k] + (scattered ? scattered[k] : 0));
    }
    TTIW_TRY(whiten(c, shot->receivers, observed));
    if (scattered)
        TTIW_TRY(whiten(c, shot->receivers, unexplained));
    TTIW_TRY(whiten(c, shot->receivers, traces));
    const ttiw_gather_pair pair = {shot->receivers, samples, traces, observed};
    misfit->scale = ttiw_misfit_scale(
        c->band.misfit, &(ttiw_gather_pair){shot->receivers, samples, traces, scattered ? unexplained : observed});
    TTIW_TRY(measure(c, shot, &pair, &misfit->value, traces));
    TTIW_TRY(whiten(c, shot->receivers, traces));
    for (int64_t k = 0; k < count; k++)
        traces[k] *= weights[k];
    return TTIW_OK;
}

/*
 * The band's delay is taken out, and what is left of its filter has zero phase, so the wavelet begins before time zero.
 */
ttiw_status ttiw_get_estimated_wavelet(const ttiw_comparison *c, ttiw_wavelet *wavelet)
{
    const ttiw_setup *setup = &c->solver->setup;
    if (!c->matching.gains)
        return TTIW_OK;
    const int64_t samples = c->matching.samples, early = samples / 4;
    const double interval = setup->method.time.filter.to;
    *wavelet = (ttiw_wavelet){.delay = -(double)early * interval,
                              .interval = interval,
                              .samples = calloc((size_t)samples, sizeof(double)),
                              .count = samples};
    if (!wavelet->samples)
        return ttiw_out_of_memory(setup->ctx);
    for (int64_t k = 0; k < samples; k++)
        wavelet->samples[k] = ttiw_wavelet_at(&setup->wavelet, (double)(k - early) * interval, interval);
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter filter = {0};
    TTIW_TRY(ttiw_band_filter_create(setup->ctx, &c->band, samples, interval, &filter));
    for (int64_t k = 0; k < filter.count; k++)
        filter.gains[k] =
            c->matching.gains[k] * (cabs(filter.gains[k]) > 0 ? conj(filter.gains[k]) / cabs(filter.gains[k]) : 0);
    return ttiw_filter_gather(setup->ctx, &filter, 1, wavelet->samples);
}
