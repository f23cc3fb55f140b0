/*
 * At each frequency the filter is W = sum(P* D) / N, where N = sum(|P|^2) + e. The sums are over traces, P and D are
 * the spectra of the modelled and the observed ones, a star is a conjugate, and e is a share of the mean of sum(|P|^2).
 *
 * Let R be the misfit's derivative by the filtered traces, and A = sum(R* P). The derivative by P is then
 *
 *     W* R  +  (A / N) D  -  (2 Re(A W) / N + c) P,
 *
 * where c comes from e. The last two terms are W's own change. They nearly cancel for least squares, which W minimises,
 * but not for the other misfits.
 */
#include "workflows/inversion/matching.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WATER_LEVEL 1e-3 /* The share that makes e. */

/* Stores the sum of a* b over the traces, for each of the filter's frequencies. `scratch` has room for a spectrum. */
static void sum_cross_spectra(const ttiw_trace_filter *filter, int64_t traces, const double *a, const double *b,
                              double complex *scratch, double complex *sums)
{
    const int64_t size = filter->fft.size, samples = filter->samples;
    double energies[2] = {0};
    for (int64_t k = 0; k < traces * samples; k++) {
        energies[0] += a[k] * a[k];
        energies[1] += b[k] * b[k];
    }
    /* Two traces share one transform, as its real and imaginary parts. They are first made alike in size. */
    const double ratio = energies[0] > 0 && energies[1] > 0 ? sqrt(energies[0] / energies[1]) : 0;
    memset(sums, 0, (size_t)filter->count * sizeof *sums);
    for (int64_t trace = 0; trace < traces && ratio > 0; trace++, a += samples, b += samples) {
        for (int64_t k = 0; k < size; k++)
            scratch[k] = k < samples ? a[k] + I * (ratio * b[k]) : 0;
        ttiw_fft_run(&filter->fft, -1, scratch);
        for (int64_t k = 0; k < filter->count; k++) {
            const double complex mirrored = conj(scratch[(size - k) % size]);
            sums[k] += conj(scratch[k] + mirrored) * (scratch[k] - mirrored) * (-I / (4 * ratio));
        }
    }
}

/* Over all frequencies, of which those between zero and Nyquist's stand for their negatives too. */
static double mean_of(const ttiw_trace_filter *filter, const double complex *values)
{
    double sum = 0;
    for (int64_t k = 0; k < filter->count; k++)
        sum += (k == 0 || k == filter->count - 1 ? 1 : 2) * creal(values[k]);
    return sum / (double)filter->fft.size;
}

static ttiw_status apply(ttiw_context *ctx, ttiw_trace_filter filter, double complex *gains, int64_t traces,
                         const double *from, double *to)
{
    filter.gains = gains;
    return ttiw_filter_traces(ctx, &filter, traces,
                              &(ttiw_view){sizeof(ttiw_view), TTIW_FLOAT64, (void *)from, {filter.samples, 1, 0}},
                              &(ttiw_view){sizeof(ttiw_view), TTIW_FLOAT64, to, {filter.samples, 1, 0}});
}

ttiw_status ttiw_measure_matched_misfit(ttiw_context *ctx, int32_t kind, const ttiw_gather_pair *pair, double *value,
                                        double *derivative, ttiw_trace_filter *matching)
{
    const int64_t traces = pair->traces, count = traces * pair->samples;
    TTIW_TRY(ttiw_trace_filter_create(ctx, pair->samples, 1, matching));
    const int64_t frequencies = matching->count;
    TTIW_SCOPED double complex *n = calloc((size_t)(3 * frequencies + matching->fft.size), sizeof *n);
    TTIW_SCOPED double *r = calloc(2 * (size_t)count, sizeof *r);
    if (!n || !r)
        return ttiw_out_of_memory(ctx);
    double complex *w = matching->gains, *a = n + frequencies, *gains = a + frequencies, *scratch = gains + frequencies;
    double *term = r + count;
    sum_cross_spectra(matching, traces, pair->modelled, pair->modelled, scratch, n);
    sum_cross_spectra(matching, traces, pair->modelled, pair->observed, scratch, w);
    const double floor = WATER_LEVEL * mean_of(matching, n);
    for (int64_t k = 0; k < frequencies; k++)
        w[k] /= n[k] = floor > 0 ? creal(n[k]) + floor : 1;
    TTIW_TRY(apply(ctx, *matching, w, traces, pair->modelled, r));
    TTIW_TRY(ttiw_measure_misfit(ctx, kind, &(ttiw_gather_pair){traces, pair->samples, r, pair->observed}, value, r));

    sum_cross_spectra(matching, traces, r, pair->modelled, scratch, a);
    for (int64_t k = 0; k < frequencies; k++) {
        a[k] /= n[k];
        gains[k] = -2 * creal(a[k] * w[k]);
    }
    const double through_floor = WATER_LEVEL * mean_of(matching, gains);
    for (int64_t k = 0; k < frequencies; k++) {
        gains[k] += through_floor;
        n[k] = conj(w[k]);
    }
    TTIW_TRY(apply(ctx, *matching, gains, traces, pair->modelled, derivative));
    TTIW_TRY(apply(ctx, *matching, a, traces, pair->observed, term));
    TTIW_TRY(apply(ctx, *matching, n, traces, r, r));
    for (int64_t k = 0; k < count; k++)
        derivative[k] += r[k] + term[k];
    return TTIW_OK;
}
