/*
 * The records and the wavelet pass through one Butterworth filter. It is causal, so it does not matter that the records
 * were cut off before they were filtered and the modelled traces are cut off after, and no steps are needed before time
 * zero. A steeper one would delay the waves more, and push more of them past the end of the record.
 */
#include "workflows/inversion/band.h"

#include <math.h>
#include <stdlib.h>

#include "workflows/imaging/imaging.h"

enum { TOP_POLES = 6, BOTTOM_POLES = 4 };

static const double usual_tops[] = {0.3, 0.5, 0.8}; /* Of the wavelet's peak frequency. */

#define FAINTEST 0.01       /* The share of its peak that the wavelet's spectrum must reach in a band. */
#define SAMPLE_PERIODS 0.25 /* The longest sample interval, in periods of a band's highest frequency. */
#define WAVELET_LENGTH 1.5  /* In lengths of the record, since the steps go on past its end. */

int ttiw_count_bands(const ttiw_inversion_settings *settings)
{
    return settings->frequencies.count > 0 ? settings->frequencies.count
           : settings->migrates            ? 1
                                           : (int)TTIW_LENGTH(usual_tops);
}

static double value_for_band(const ttiw_numbers *list, int index)
{
    return list->values[TTIW_MIN(index, list->count - 1)];
}

ttiw_band ttiw_band_at(const ttiw_inversion_settings *settings, const ttiw_wavelet *wavelet, int index)
{
    return (ttiw_band){settings->frequencies.count > 0 ? settings->frequencies.values[index]
                       : settings->migrates            ? INFINITY
                                                       : usual_tops[index] * wavelet->frequency,
                       ttiw_number_or(settings->lowest_frequency, 0),
                       (int64_t)value_for_band(&settings->iterations, index),
                       (int32_t)value_for_band(&settings->misfits, index)};
}

/* The gain of a low-pass filter, where s is the Laplace variable over the corner's angular frequency. */
static double complex butterworth(int poles, double complex s)
{
    double complex product = 1;
    for (int k = 1; k < poles; k += 2)
        product *= s * s + 2 * sin(TTIW_PI * k / (2 * poles)) * s + 1;
    return 1 / product;
}

static double complex band_gain(const ttiw_band *band, double frequency)
{
    const double complex gain = butterworth(TOP_POLES, I * (frequency / band->top));
    return band->bottom == 0 ? gain
           : frequency > 0   ? gain * butterworth(BOTTOM_POLES, -I * (band->bottom / frequency))
                             : 0;
}

ttiw_status ttiw_band_filter_create(ttiw_context *ctx, const ttiw_band *band, int64_t samples, double interval,
                                    ttiw_trace_filter *filter)
{
    TTIW_TRY(ttiw_trace_filter_create(ctx, samples, interval, filter));
    for (int64_t k = 0; k < filter->count; k++)
        filter->gains[k] = band_gain(band, (double)k * filter->step);
    return TTIW_OK;
}

static ttiw_status check_energy(const ttiw_solver *solver, const ttiw_band *band, const ttiw_trace_filter *filter,
                                const double *samples)
{
    TTIW_SCOPED double complex *spectrum = calloc((size_t)filter->fft.size, sizeof *spectrum);
    if (!spectrum)
        return ttiw_out_of_memory(solver->ctx);
    for (int64_t k = 0; k < filter->samples; k++)
        spectrum[k] = samples[k];
    ttiw_fft_run(&filter->fft, -1, spectrum);
    double peak = 0, in_band = 0;
    for (int64_t k = 0; k < filter->count; k++) {
        peak = fmax(peak, cabs(spectrum[k]));
        in_band = fmax(in_band, cabs(spectrum[k] * filter->gains[k]));
    }
    if (in_band > FAINTEST * peak)
        return TTIW_OK;
    return ttiw_reject(solver->ctx, solver->settings.inversion.frequencies.from,
                       "the wavelet has no energy in the band from %g to %g Hz, where its spectrum is at most %.1g of "
                       "its peak; frequencies are in Hz",
                       band->bottom, band->top, peak > 0 ? in_band / peak : 0);
}

static ttiw_status filter_wavelet(const ttiw_solver *solver, const ttiw_wavelet *whole, const ttiw_band *band,
                                  ttiw_wavelet *out)
{
    ttiw_context *ctx = solver->ctx;
    const double interval = SAMPLE_PERIODS / 2 / whole->highest, lead = ttiw_wavelet_lead(whole, 0);
    const double count = (lead + WAVELET_LENGTH * solver->settings.time.duration.value) / interval + 2;
    if (!(count < 0x1p24))
        return ttiw_refuse(ctx, "the records last %.3g periods of the wavelet, which is too long to invert",
                           count * interval * whole->frequency);
    *out = (ttiw_wavelet){.amplitude = 1, .delay = -lead, .interval = interval, .count = (int64_t)count};
    if (!(out->samples = calloc((size_t)out->count, sizeof *out->samples)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < out->count; k++)
        out->samples[k] = ttiw_wavelet_at(whole, (double)k * interval - lead, interval);
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter filter = {0};
    TTIW_TRY(ttiw_band_filter_create(ctx, band, out->count, interval, &filter));
    TTIW_TRY(check_energy(solver, band, &filter, out->samples));
    TTIW_TRY(ttiw_filter_gather(ctx, &filter, 1, out->samples));
    TTIW_TRY(ttiw_wavelet_measure(ctx, out));
    if (ttiw_wavelet_peak_time(out) < solver->settings.time.duration.value)
        return TTIW_OK;
    return ttiw_reject(ctx, solver->settings.inversion.frequencies.from,
                       "records of %g s are too short for the band up to %g Hz", solver->settings.time.duration.value,
                       band->top);
}

ttiw_status ttiw_tune_to_band(ttiw_solver *solver, const ttiw_wavelet *wavelet, const ttiw_band *band)
{
    ttiw_setup *setup = &solver->setup;
    ttiw_wavelet_release(&setup->wavelet);
    TTIW_TRY(filter_wavelet(solver, wavelet, band, &setup->wavelet));
    setup->frequency = setup->wavelet.frequency;
    const double recorded = setup->survey.receivers.records->interval;
    ttiw_derive_setting(&solver->settings, &solver->settings.time.sample_interval,
                        recorded * fmax(1, floor(SAMPLE_PERIODS / setup->wavelet.highest / recorded)));
    return TTIW_OK;
}
