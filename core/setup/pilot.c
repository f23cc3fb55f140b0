#include "setup/pilot.h"

#include <math.h>
#include <stdlib.h>

#include "base/fft.h"
#include "base/system.h"
#include "propagate/time_loop.h"

#define SAMPLE_PERIODS 0.2 /* Of the wavelet's highest frequency. */

#define SHORTEST_STEP 0.05 /* Of the stable limit. A shorter one would only take longer. */

/* A trace that waves have barely reached counts as if it had this share of the gather's mean energy. */
#define FAINTEST 1e-4
/* Of density times the source's peak. A 2-D wave still has about 0.03 of that after ten wavelengths. */
#define SILENCE 1e-7

/*
 * A point source's waves have its wavelet's spectrum in 3-D, and that over the root of the frequency in 2-D. Half a
 * derivative makes up for it. Its tail is cut where the record ends.
 */
static ttiw_status half_differentiate(ttiw_context *ctx, const ttiw_wavelet *wavelet, double duration,
                                      ttiw_wavelet *out)
{
    const double interval = SAMPLE_PERIODS / 2 / wavelet->highest;
    const double lead = ttiw_wavelet_lead(wavelet, 0);
    *out =
        (ttiw_wavelet){wavelet->frequency, wavelet->highest,     .amplitude = 1,
                       .delay = -lead,     .interval = interval, .count = (int64_t)((lead + duration) / interval) + 2};
    TTIW_SCOPED_FFT ttiw_fft fft = {0};
    TTIW_TRY(ttiw_fft_create(ctx, 2 * out->count, &fft));
    TTIW_SCOPED double complex *spectrum = calloc((size_t)fft.size, sizeof *spectrum);
    if (!spectrum || !(out->samples = calloc((size_t)out->count, sizeof *out->samples)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < out->count; k++)
        spectrum[k] = ttiw_wavelet_at(wavelet, (double)k * interval - lead, interval);
    ttiw_fft_run(&fft, -1, spectrum);
    for (int64_t k = 0; k < fft.size; k++)
        spectrum[k] *= 2 * k < fft.size ? csqrt(I * (double)k / (double)fft.size) / (double)fft.size : 0;
    ttiw_fft_run(&fft, 1, spectrum);
    for (int64_t k = 0; k < out->count; k++)
        out->samples[k] = creal(spectrum[k]);
    return TTIW_OK;
}

static const ttiw_wavelet *wavelet_of(const ttiw_pilot *pilot)
{
    return pilot->wavelet.samples ? &pilot->wavelet : &pilot->job->wavelet;
}

static double loudest_source(const ttiw_pilot *pilot)
{
    const ttiw_wavelet *wavelet = wavelet_of(pilot);
    double loudest = 0;
    for (const ttiw_section *section = pilot->sections; section < pilot->sections + pilot->section_count; section++)
        for (int64_t k = 0; k < section->geometry.source_count; k++)
            loudest = fmax(loudest, fabs(section->sources[k].amplitude));
    return loudest * fabs(ttiw_wavelet_at(wavelet, ttiw_wavelet_peak_time(wavelet), wavelet->interval));
}

ttiw_status ttiw_pilot_open(const ttiw_setup *job, ttiw_binding *backend, double duration, ttiw_pilot *pilot)
{
    const int64_t shots = job->survey.shot_count;
    /* The record holds a whole number of samples, so that every run has the same. */
    const double samples = fmax(ceil(duration * job->wavelet.highest / SAMPLE_PERIODS), 2) + 1;
    *pilot = (ttiw_pilot){job, backend,
                          .time = {.duration = {duration, true, job->settings->time.duration.from},
                                   .lead = {ttiw_lead_of_sources(job), true},
                                   .sample_interval = {duration / (samples - 1), true}}};
    pilot->samples = (int64_t)samples;
    /* In 3-D the second section crosses the others, even if it must take the same shot. */
    const int count = (int)TTIW_MIN(TTIW_MAX(shots, ttiw_is_three_dimensional(job) ? 2 : 1), TTIW_MOST_SECTIONS);
    for (int k = 0; k < count; k++) {
        pilot->section_count++;
        TTIW_TRY(ttiw_section_open(job, &job->survey.shots[(2 * k + 1) * shots / (2 * (int64_t)count)], k % 2,
                                   &pilot->sections[k]));
        pilot->traces += pilot->sections[k].geometry.receiver_count;
    }
    if (ttiw_is_three_dimensional(job))
        TTIW_TRY(half_differentiate(job->ctx, &job->wavelet, duration, &pilot->wavelet));
    pilot->silence = SILENCE * job->scan.least[TTIW_DENSITY] * loudest_source(pilot);
    return TTIW_OK;
}

void ttiw_pilot_close(ttiw_pilot *pilot)
{
    for (int k = 0; k < pilot->section_count; k++)
        ttiw_section_close(&pilot->sections[k]);
    ttiw_wavelet_release(&pilot->wavelet);
}

/* If the job asks for no layer, its rigid walls are part of the earth, so every run keeps them. */
static ttiw_status discretise(ttiw_pilot *pilot, ttiw_section *section, const ttiw_numerics *numerics, bool as_the_job)
{
    const ttiw_setup *job = pilot->job;
    const ttiw_number absorbing = job->settings->boundary.absorbing, dt = job->settings->time.dt;
    ttiw_setup *setup = &section->setup;
    ttiw_method *method = &setup->method;
    setup->wavelet = *wavelet_of(pilot);
    section->settings.boundary.absorbing.stated = absorbing.stated && (as_the_job || absorbing.value == 0);
    method->linear_interpolation = as_the_job && job->method.linear_interpolation;
    method->adaptive = pilot->backend->device.kind != TTIW_DEVICE_GPU;
    method->batch = 1;
    method->shots_per_plan = 0; /* So that no backend spends time on tuning. */
    TTIW_TRY(ttiw_lay_out_mesh(setup, numerics));
    TTIW_TRY(ttiw_fill_mesh(setup, &method->stable_limit));
    section->settings.time = pilot->time;
    if (as_the_job && dt.stated && dt.value <= method->stable_limit)
        section->settings.time.dt = (ttiw_number){fmax(dt.value, SHORTEST_STEP * method->stable_limit), true, dt.from};

    TTIW_TRY(ttiw_settle_time(setup, 0));
    method->time.samples = pilot->samples; /* Round-off must not change their number from run to run. */
    if (!method->time.warped)
        method->time.filtered_samples = pilot->samples;
    return TTIW_OK;
}

/* Brings a trace to about the size of a hydrophone's from a source of pressure, so that they can be judged alike. */
static double as_pressure(const ttiw_setup *job, const ttiw_geometry *geometry, int64_t trace)
{
    const double omega = 2 * TTIW_PI * job->frequency,
                 impedance = job->scan.least[TTIW_DENSITY] * job->extremes.slowest;
    const int derivatives =
        (geometry->force != TTIW_PRESSURE) + (geometry->receivers[trace].component != TTIW_PRESSURE);
    return pow(impedance / omega, derivatives) * (ttiw_records_motion(geometry, trace) ? omega : 1);
}

static ttiw_status model_section(ttiw_pilot *pilot, ttiw_section *section, float *traces)
{
    const ttiw_setup *setup = &section->setup;
    const int64_t samples = pilot->samples, count = section->geometry.receiver_count;
    TTIW_SCOPED_PROPAGATOR ttiw_propagator propagator = {setup->ctx, pilot->backend, &setup->method};
    TTIW_TRY(ttiw_propagator_begin(&propagator, &setup->whole, 1, 0));
    TTIW_TRY(ttiw_step_batch(&propagator, &(ttiw_batch){&section->geometry,
                                                        1,
                                                        &setup->wavelet,
                                                        {sizeof(ttiw_view), TTIW_FLOAT32, traces, {samples, 1, 0}}}));
    for (int64_t trace = 0; trace < count; trace++) {
        const float factor = (float)as_pressure(pilot->job, &section->geometry, trace);
        for (int64_t sample = 0; sample < samples; sample++)
            traces[trace * samples + sample] *= factor;
    }
    /* Waves spread faster in 3-D, by the root of the time. */
    for (int64_t sample = 0; sample < samples; sample++) {
        const float weight =
            (float)pow((double)sample / (double)samples, ttiw_is_three_dimensional(pilot->job) ? 0.5 : 1);
        for (int64_t trace = 0; trace < count; trace++)
            traces[trace * samples + sample] *= weight;
    }
    return TTIW_OK;
}

/* The log is silenced, since any warning about the time axis or the backend will come again for the job itself. */
static ttiw_status run_quietly(ttiw_pilot *pilot, ttiw_section *section, const ttiw_numerics *numerics, bool as_the_job,
                               float *traces)
{
    ttiw_context *ctx = pilot->job->ctx;
    const ttiw_log_fn log = ctx->log;
    ctx->log = NULL;
    ttiw_status status = discretise(pilot, section, numerics, as_the_job);
    if (status == TTIW_OK && traces)
        status = model_section(pilot, section, traces);
    ctx->log = log;
    return status;
}

ttiw_status ttiw_pilot_run(ttiw_pilot *pilot, const ttiw_numerics *numerics, bool as_the_job, float **gather)
{
    const double start = ttiw_seconds();
    if (!(*gather = calloc((size_t)(pilot->traces * pilot->samples + 1), sizeof(float))))
        return ttiw_out_of_memory(pilot->job->ctx);
    float *traces = *gather;
    for (ttiw_section *section = pilot->sections; section < pilot->sections + pilot->section_count; section++) {
        TTIW_TRY(run_quietly(pilot, section, numerics, as_the_job, traces));
        traces += section->geometry.receiver_count * pilot->samples;
        pilot->growth = 1 / ttiw_mesh_metric(&section->setup.medium.mesh, 2, INT64_MAX);
    }
    ttiw_log(pilot->job->ctx, TTIW_LOG_DEBUG, "a pilot run at %.4g by %.4g m took %.3g s", numerics->spacing[0],
             numerics->spacing[2], ttiw_seconds() - start);
    return TTIW_OK;
}

ttiw_status ttiw_pilot_limit(ttiw_pilot *pilot, const ttiw_numerics *numerics, double *limit)
{
    *limit = INFINITY;
    for (ttiw_section *section = pilot->sections; section < pilot->sections + pilot->section_count; section++) {
        TTIW_TRY(run_quietly(pilot, section, numerics, true, NULL));
        *limit =
            fmin(*limit, section->setup.method.stable_limit * section->fastest_vp / pilot->job->scan.greatest[TTIW_VP]);
    }
    return TTIW_OK;
}

static double energy_of(const float *samples, int64_t count)
{
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += (double)samples[k] * samples[k];
    return sum;
}

double ttiw_product_of_differences(const ttiw_pilot *pilot, int section, const float *const a_b[2],
                                   const float *const c_d[2], const float *scale)
{
    const int64_t samples = pilot->samples, traces = pilot->sections[section].geometry.receiver_count;
    int64_t start = 0;
    for (int k = 0; k < section; k++)
        start += pilot->sections[k].geometry.receiver_count * samples;
    const double energy = traces > 0 ? energy_of(scale + start, traces * samples) / (double)traces : 0;
    if (energy <= pow(pilot->silence, 2) * (double)samples)
        return 0;
    double mean = 0;
    for (int64_t first = start; first < start + traces * samples; first += samples) {
        double sum = 0;
        for (int64_t k = first; k < first + samples; k++)
            sum += ((double)a_b[0][k] - a_b[1][k]) * ((double)c_d[0][k] - c_d[1][k]);
        mean += sum / fmax(energy_of(scale + first, samples), FAINTEST * energy) / (double)traces;
    }
    return mean;
}
