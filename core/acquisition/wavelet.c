#include "acquisition/wavelet.h"

#include <math.h>
#include <stdlib.h>

#include "acquisition/sinc.h"
#include "base/fft.h"
#include "io/table.h"
#include "io/volume.h"

#define RICKER_HIGHEST 2.5 /* Peak frequencies. */
#define RICKER_DELAY 1.5   /* Periods. */
#define RICKER_FAINT 0.85  /* Periods from its peak, beyond which it is under a hundredth of that. */
#define QUIET 0.0328       /* A Ricker's spectrum at RICKER_HIGHEST, over its peak. */

enum { MOST_SAMPLES = 1 << 22 };

static ttiw_status make_room(ttiw_context *ctx, int64_t count, ttiw_wavelet *wavelet)
{
    if (count < 2 || count > MOST_SAMPLES)
        return ttiw_refuse(ctx, "a wavelet needs from 2 to %d samples, and this has %" PRId64, MOST_SAMPLES, count);
    wavelet->samples = calloc((size_t)count, sizeof *wavelet->samples);
    wavelet->count = count;
    return wavelet->samples ? TTIW_OK : ttiw_out_of_memory(ctx);
}

static ttiw_status read_table(ttiw_context *ctx, const char *path, ttiw_wavelet *wavelet)
{
    enum { TIME, AMPLITUDE };
    static const ttiw_table_rule rule = {
        {{"time|t", false}, {"amplitude|amp|value|wavelet|signature|pressure", true, .any_unit = true}},
        {[1] = "1", [2] = "01"},
        "time,amplitude"};
    TTIW_SCOPED ttiw_row *rows = NULL;
    int64_t count = 0;
    TTIW_TRY(ttiw_table_read(ctx, path, &rule, &rows, &count));
    TTIW_TRY(make_room(ctx, count, wavelet));
    if (!isnan(rows[0].values[TIME])) {
        wavelet->delay = rows[0].values[TIME];
        wavelet->interval = (rows[count - 1].values[TIME] - wavelet->delay) / (double)(count - 1);
    }
    for (int64_t k = 0; k < count; k++) {
        wavelet->samples[k] = rows[k].values[AMPLITUDE];
        if (fabs(rows[k].values[TIME] - wavelet->delay - (double)k * wavelet->interval) >= wavelet->interval / 20)
            return ttiw_refuse(ctx, "%s:%" PRId64 ": the time %g is off an even, rising sampling", path, rows[k].line,
                               rows[k].values[TIME]);
    }
    return TTIW_OK;
}

static ttiw_status read_trace(ttiw_context *ctx, const ttiw_wavelet_settings *settings, ttiw_wavelet *wavelet)
{
    const ttiw_input *value = &settings->samples;
    ttiw_file_hints hints = settings->hints;
    if (settings->interval.stated)
        hints.interval = TTIW_INTERVAL_OF_FILE;
    TTIW_SCOPED_VOLUME ttiw_volume volume = {0};
    if (value->array)
        volume = ttiw_volume_of_array(value->array);
    else
        TTIW_TRY(ttiw_volume_open_stored(ctx, value->path, &hints, &volume));
    ttiw_box all = ttiw_whole_box(volume.grid.shape);
    int along =
        volume.format == TTIW_NPY || volume.format == TTIW_MEMORY ? ttiw_volume_fastest_axis(&volume) : volume.rank - 1;
    if (ttiw_box_nodes(&all) != all.hi[along] || volume.frames > 1)
        return ttiw_refuse(ctx, "it holds %" PRId64 " traces, and a wavelet is one",
                           ttiw_box_nodes(&all) / all.hi[along]);
    TTIW_TRY(make_room(ctx, all.hi[along], wavelet));
    wavelet->interval = volume.grid.spacing[along];
    wavelet->delay = volume.grid.origin[along];
    return ttiw_volume_status(ctx, &volume, ttiw_volume_read(&volume, &all, wavelet->samples));
}

ttiw_status ttiw_wavelet_measure(ttiw_context *ctx, ttiw_wavelet *wavelet)
{
    TTIW_SCOPED_FFT ttiw_fft fft = {0};
    TTIW_TRY(ttiw_fft_create(ctx, TTIW_MAX(4096, 2 * wavelet->count), &fft));
    const int64_t size = fft.size;
    TTIW_SCOPED double complex *spectrum = calloc((size_t)size, sizeof *spectrum);
    if (!spectrum)
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < wavelet->count; k++) {
        spectrum[k] = wavelet->samples[k];
        if (!isfinite(wavelet->samples[k]))
            return ttiw_refuse(ctx, "sample %" PRId64 " is %g", k + 1, wavelet->samples[k]);
    }
    ttiw_fft_run(&fft, -1, spectrum);
    int64_t peak = 0, last = 0;
    for (int64_t k = 0; k <= size / 2; k++) {
        peak = cabs(spectrum[k]) > cabs(spectrum[peak]) ? k : peak;
        last = cabs(spectrum[k]) > QUIET * cabs(spectrum[peak]) ? k : last;
    }
    if (cabs(spectrum[peak]) == 0)
        return TTIW_OK;
    /* A bubble or an offset can put the peak near 0 Hz, which would make the absorbing layer enormous. */
    wavelet->highest = (double)TTIW_MAX(last, 1) / (double)size / wavelet->interval;
    wavelet->frequency = fmax((double)peak / (double)size / wavelet->interval, wavelet->highest / 5);
    return TTIW_OK;
}

/* Whether the samples are symmetric about a peak that is in their middle, as a zero-phase wavelet is stored. */
static bool is_centred(const ttiw_wavelet *wavelet)
{
    const double peak = (ttiw_wavelet_peak_time(wavelet) - wavelet->delay) / wavelet->interval;
    const double *samples = wavelet->samples;
    double best = 0, energy = 0;
    for (int64_t k = 0; k < wavelet->count; k++)
        energy += samples[k] * samples[k];
    for (int64_t mirror = wavelet->count - 2; mirror <= wavelet->count; mirror++) {
        double sum = 0;
        for (int64_t k = 1; k + 1 < wavelet->count; k++)
            sum += samples[k] * samples[mirror - k];
        best = fmax(best, sum);
    }
    return fabs(peak - (double)(wavelet->count - 1) / 2) < 1.25 && best > 0.95 * energy;
}

static ttiw_status open_samples(ttiw_context *ctx, const ttiw_wavelet_settings *settings, ttiw_wavelet *wavelet)
{
    const ttiw_input *value = &settings->samples;
    bool table = value->path && ttiw_has_extension(value->path, "txt|csv|tsv|asc");
    if (value->path && !table && ttiw_format_of(value->path) == TTIW_RAW)
        return ttiw_name_foreign_format(
            ctx, value->path,
            ttiw_reject(ctx, value->from,
                        "it must be ricker, or a file ending in .sgy, .su, .rsf, .npy, .csv or .txt"));
    TTIW_TRY(ttiw_blame(ctx, value->from,
                        table ? read_table(ctx, value->path, wavelet) : read_trace(ctx, settings, wavelet)));
    wavelet->interval = ttiw_number_or(settings->interval, wavelet->interval);
    wavelet->delay = ttiw_number_or(settings->delay, wavelet->delay);
    if (!(wavelet->interval > 0))
        return ttiw_missing(ctx, settings->interval.from, "the wavelet's file does not hold it");
    TTIW_TRY(ttiw_blame(ctx, value->from, ttiw_wavelet_measure(ctx, wavelet)));
    if (wavelet->highest == 0)
        return ttiw_reject(ctx, value->from, "every sample is zero");
    wavelet->frequency = ttiw_number_or(settings->frequency, wavelet->frequency);
    if (value->path && !settings->delay.stated && wavelet->delay == 0 && is_centred(wavelet))
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%s: is symmetric about its middle, so it may be zero-phase, but it starts at time zero and peaks at "
                 "%.6g s; set source.delay to the time of its first sample, %.6g for zero phase or else 0",
                 value->path, ttiw_wavelet_peak_time(wavelet), -ttiw_wavelet_peak_time(wavelet));
    return TTIW_OK;
}

ttiw_status ttiw_wavelet_open(ttiw_context *ctx, const ttiw_wavelet_settings *settings, ttiw_wavelet *wavelet)
{
    *wavelet = (ttiw_wavelet){.amplitude = settings->amplitude};
    if (settings->samples.path || settings->samples.array)
        return open_samples(ctx, settings, wavelet);
    if (!settings->frequency.stated)
        return ttiw_missing(ctx, settings->frequency.from, "a Ricker wavelet needs it");
    wavelet->frequency = settings->frequency.value;
    wavelet->highest = RICKER_HIGHEST * wavelet->frequency;
    wavelet->delay = ttiw_number_or(settings->delay, RICKER_DELAY / wavelet->frequency);
    return TTIW_OK;
}

void ttiw_wavelet_release(ttiw_wavelet *wavelet)
{
    free(wavelet->samples);
    wavelet->samples = NULL;
}

/* The samples that the filter reaches from a time after the first. */
static void find_samples(const ttiw_wavelet *wavelet, const ttiw_time_filter *filter, double time, int64_t *first,
                         int64_t *end)
{
    double count = (double)wavelet->count;
    *first = (int64_t)fmin(count, fmax(0, ceil((time - filter->reach) / wavelet->interval)));
    *end = (int64_t)fmin(count, fmax(0, floor((time + filter->reach) / wavelet->interval) + 1));
}

double ttiw_wavelet_at(const ttiw_wavelet *wavelet, double time, double dt)
{
    time -= wavelet->delay;
    if (!wavelet->samples) {
        double square = pow(TTIW_PI * wavelet->frequency * time, 2);
        return wavelet->amplitude * (1 - 2 * square) * exp(-square);
    }
    const ttiw_time_filter filter = ttiw_time_filter_between(wavelet->interval, dt);
    int64_t first, end;
    find_samples(wavelet, &filter, time, &first, &end);
    double sum = 0;
    for (int64_t k = first; k < end; k++)
        sum += wavelet->samples[k] * ttiw_time_filter_weight(&filter, (double)k * wavelet->interval - time);
    return wavelet->amplitude * sum;
}

void ttiw_wavelet_add(ttiw_wavelet *wavelet, double time, double dt, double amount)
{
    time -= wavelet->delay;
    const ttiw_time_filter filter = ttiw_time_filter_between(wavelet->interval, dt);
    int64_t first, end;
    find_samples(wavelet, &filter, time, &first, &end);
    for (int64_t k = first; k < end; k++)
        wavelet->samples[k] +=
            wavelet->amplitude * amount * ttiw_time_filter_weight(&filter, (double)k * wavelet->interval - time);
}

ttiw_wavelet ttiw_wavelet_sampling(const ttiw_wavelet *wavelet, double start, double dt, int64_t steps)
{
    ttiw_wavelet sampling = *wavelet;
    sampling.samples = NULL;
    return wavelet->samples ? sampling : (ttiw_wavelet){wavelet->frequency, wavelet->highest, .amplitude = 1,
                                                        .delay = start,     .interval = dt,   .count = steps};
}

double ttiw_wavelet_peak_time(const ttiw_wavelet *wavelet)
{
    int64_t peak = 0;
    for (int64_t k = 1; k < wavelet->count; k++)
        peak = fabs(wavelet->samples[k]) > fabs(wavelet->samples[peak]) ? k : peak;
    return wavelet->delay + (double)peak * wavelet->interval;
}

/* A Ricker has no beginning. Users often delay it by one period, which cuts off too little to be worth more steps. */
double ttiw_wavelet_lead(const ttiw_wavelet *wavelet, double delay)
{
    const double time = wavelet->delay + delay;
    if (wavelet->samples || wavelet->frequency == 0)
        return fmax(0, -time);
    return time < RICKER_FAINT / wavelet->frequency ? RICKER_DELAY / wavelet->frequency - time : 0;
}
