/*
 * The spectrum is needed between the frequencies of a Fourier transform. It is interpolated there with a Gaussian, from
 * a transform that is at least twice as long as the series. Smoothing a spectrum with a Gaussian multiplies the series
 * by another, so the series is first divided by that. The result is right to about one part in a million.
 */
#include "acquisition/time_warp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

#define STOP_BAND 0.8 /* Of pi f dt. Nothing that passes is delayed by more than 1 / 0.6, so nothing wraps around. */
#define VARIANCE 1.5  /* Of the Gaussian, in bins squared. */

/* The warp smears an abrupt end back in time as an Airy function, which this many of its widths put below 1e-4. */
#define AIRY_WIDTHS 5.0
#define TAPER_STEPS 16.0

enum { TAPS = 14, SAMPLES_WORTH_A_THREAD = 1 << 15 };

typedef struct ttiw_warp_bin {
    double complex gain;
    int64_t first; /* The first of the input's bins that it is interpolated from. It may be negative. */
    double weights[TAPS];
} bin;

double ttiw_time_warp_margin(double dt, double duration)
{
    return AIRY_WIDTHS * cbrt(duration * dt * dt / 8) + TAPER_STEPS * dt;
}

/* The series is shifted to have its middle at time 0, where the Gaussian in time is greatest. */
static int64_t middle_of(const ttiw_time_warp *warp)
{
    return warp->inputs / 2;
}

static bin make_bin(const ttiw_time_warp *warp, int64_t index, double read_at, double taper)
{
    const double size = (double)warp->fft.size;
    bin b = {taper * (index > 0 ? 2 : 1) / size * cexp(-2 * TTIW_PI * I * read_at * (double)middle_of(warp) / size),
             (int64_t)floor(read_at) + 1 - TAPS / 2};
    for (int k = 0; k < TAPS; k++) {
        const double distance = (double)(b.first + k) - read_at;
        b.weights[k] = exp(-distance * distance / (2 * VARIANCE)) / sqrt(2 * TTIW_PI * VARIANCE);
    }
    return b;
}

ttiw_status ttiw_time_warp_create(ttiw_context *ctx, ttiw_warp_direction direction, double dt, double interval,
                                  int64_t inputs, int64_t outputs, ttiw_time_warp *warp)
{
    *warp = (ttiw_time_warp){inputs, outputs};
    TTIW_TRY(ttiw_fft_create(ctx, 2 * inputs + TAPS, &warp->fft));
    const double size = (double)warp->fft.size, angle_per_bin = TTIW_PI * dt / (size * interval);
    warp->sharpening = calloc((size_t)inputs, sizeof *warp->sharpening);
    warp->bins = calloc((size_t)fmin(size / 2, 1 + asin(STOP_BAND) / angle_per_bin) + 1, sizeof *warp->bins);
    if (!warp->sharpening || !warp->bins)
        return ttiw_out_of_memory(ctx);
    for (int64_t n = 0; n < inputs; n++)
        warp->sharpening[n] = exp(2 * VARIANCE * pow(TTIW_PI * (double)(n - middle_of(warp)) / size, 2));
    for (int64_t k = 0;; k++) {
        const double angle = (double)k * angle_per_bin,
                     true_angle = direction == TTIW_WARP_WAVELET ? sin(angle) : angle;
        const double read_at = (direction == TTIW_WARP_WAVELET ? true_angle : asin(fmin(angle, 1))) / angle_per_bin;
        if (true_angle >= STOP_BAND || fmax(read_at, (double)k) >= size / 2)
            return TTIW_OK;
        const double into_taper = fmax(0, (true_angle - TTIW_WARP_PASS_BAND) / (STOP_BAND - TTIW_WARP_PASS_BAND));
        warp->bins[warp->bin_count++] = make_bin(warp, k, read_at, pow(cos(TTIW_PI / 2 * into_taper), 2));
    }
}

void ttiw_time_warp_skip(ttiw_time_warp *warp, double samples)
{
    for (int64_t k = 0; k < warp->bin_count && samples != 0; k++)
        warp->bins[k].gain *= cexp(2 * TTIW_PI * I * (double)k * samples / (double)warp->fft.size);
}

void ttiw_time_warp_release(ttiw_time_warp *warp)
{
    ttiw_fft_release(&warp->fft);
    free(warp->sharpening);
    free(warp->bins);
    *warp = (ttiw_time_warp){0};
}

typedef struct task {
    const ttiw_time_warp *warp;
    const ttiw_view *from, *to;
    double complex *scratch; /* Two transforms for each worker. */
} task;

static void warp_series(void *argument, int worker, int64_t series)
{
    const task *t = argument;
    const ttiw_time_warp *warp = t->warp;
    const int64_t size = warp->fft.size, wrap = size - 1;
    double complex *in = memset(t->scratch + 2 * size * worker, 0, 2 * (size_t)size * sizeof *in), *out = in + size;
    for (int64_t n = 0; n < warp->inputs; n++)
        in[(n - middle_of(warp)) & wrap] = warp->sharpening[n] * ttiw_view_get(t->from, series, n, 0);
    ttiw_fft_run(&warp->fft, -1, in);
    for (int64_t k = 0; k < warp->bin_count; k++) {
        const bin *b = &warp->bins[k];
        for (int tap = 0; tap < TAPS; tap++)
            out[k] += b->weights[tap] * in[(b->first + tap) & wrap];
        out[k] *= b->gain;
    }
    ttiw_fft_run(&warp->fft, 1, out);
    for (int64_t n = 0; n < warp->outputs; n++)
        ttiw_view_set(t->to, series, n, 0, creal(out[n]));
}

static void warp_series_transposed(void *argument, int worker, int64_t series)
{
    const task *t = argument;
    const ttiw_time_warp *warp = t->warp;
    const int64_t size = warp->fft.size, wrap = size - 1;
    double complex *in = memset(t->scratch + 2 * size * worker, 0, 2 * (size_t)size * sizeof *in), *out = in + size;
    for (int64_t n = 0; n < warp->outputs; n++)
        out[n] = ttiw_view_get(t->from, series, n, 0);
    ttiw_fft_run(&warp->fft, -1, out);
    for (int64_t k = 0; k < warp->bin_count; k++) {
        const bin *b = &warp->bins[k];
        const double complex amount = out[k] * conj(b->gain);
        for (int tap = 0; tap < TAPS; tap++)
            in[(b->first + tap) & wrap] += b->weights[tap] * amount;
    }
    ttiw_fft_run(&warp->fft, 1, in);
    for (int64_t n = 0; n < warp->inputs; n++)
        ttiw_view_set(t->to, series, n, 0, warp->sharpening[n] * creal(in[(n - middle_of(warp)) & wrap]));
}

ttiw_status ttiw_time_warp_apply(ttiw_context *ctx, const ttiw_time_warp *warp, bool transposed, int64_t series,
                                 const ttiw_view *from, const ttiw_view *to)
{
    const int most = ttiw_workers_for(series * warp->fft.size, SAMPLES_WORTH_A_THREAD);
    const int workers = (int)TTIW_MIN(most, TTIW_MAX(series, 1));
    TTIW_SCOPED double complex *scratch = malloc(2 * (size_t)(warp->fft.size * workers) * sizeof *scratch);
    if (!scratch)
        return ttiw_out_of_memory(ctx);
    ttiw_parallel_for(workers, series, transposed ? warp_series_transposed : warp_series,
                      &(task){warp, from, to, scratch});
    return TTIW_OK;
}
