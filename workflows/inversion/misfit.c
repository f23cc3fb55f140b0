/*
 * With p for a modelled trace and d for the observed one, the misfits are these:
 *
 *     least squares    |p - d|^2 / 2
 *     normalised       1 - p . d / (|p| |d|)
 *     adaptive         the sum over lags t of (w t)^2 (u - u0)^2 / 2
 *
 * The last follows Warner and Guasch (2016). u is the filter that turns d into p, scaled to unit energy, and w is the
 * mean angular frequency of d. A delay moves u from zero lag, so the misfit goes on rising however many cycles the
 * delay is. A filter of limited band has some length even where p is d, and a model could shorten it by adding false
 * high frequencies. So that filter, u0, is subtracted, which makes the truth the minimum.
 *
 * The last two divide by the size of p, which may be next to nothing where waves have not arrived. So a small share of
 * the gather's mean energy is added to each trace's, and the derivative follows that too.
 */
#include "workflows/inversion/misfit.h"

#include <math.h>
#include <stdlib.h>

#include "base/fft.h"
#include "base/system.h"

#define FAINTEST 1e-6    /* That share. */
#define WATER_LEVEL 0.01 /* Of the observed trace's greatest power. */

/* One trace's misfit, and its derivative by the floor. */
typedef struct outcome {
    double value, by_floor;
} outcome;

typedef struct measuring {
    int32_t kind;
    const ttiw_gather_pair *pair;
    double floor; /* The energy that is added to each modelled trace's. */
    ttiw_fft fft;
    double complex *scratch; /* Two spectra for each worker. */
    double *derivative;
    outcome *outcomes;
} measuring;

static double dot(const double *a, const double *b, int64_t count)
{
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

static outcome normalised(const measuring *m, const double *p, const double *d, double *derivative)
{
    const int64_t samples = m->pair->samples;
    const double energy = dot(p, p, samples) + m->floor, sizes = sqrt(energy) * sqrt(dot(d, d, samples)),
                 correlation = dot(p, d, samples) / sizes;
    for (int64_t k = 0; k < samples; k++)
        derivative[k] = correlation * p[k] / energy - d[k] / sizes;
    return (outcome){1 - correlation, correlation / energy / 2};
}

static void transform(const measuring *m, const double *trace, double complex *spectrum)
{
    for (int64_t k = 0; k < m->fft.size; k++)
        spectrum[k] = k < m->pair->samples ? trace[k] : 0;
    ttiw_fft_run(&m->fft, -1, spectrum);
}

static double power_of(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static outcome adaptive(const measuring *m, const double *p, const double *d, double complex *inverse,
                        double *derivative)
{
    const int64_t size = m->fft.size;
    double complex *filter = inverse + size;
    transform(m, d, inverse);
    transform(m, p, filter);
    double greatest = 0, energy = 0, moment = 0;
    double gain = 0; /* From a trace's energy to its filter's. */
    for (int64_t k = 0; k < size; k++) {
        greatest = fmax(greatest, power_of(inverse[k]));
        energy += power_of(inverse[k]);
        moment += power_of(inverse[k]) * pow(2 * TTIW_PI * (double)TTIW_MIN(k, size - k) / (double)size, 2);
    }
    /* Both filters are real, so one transform gives u as its real part and u0 as its imaginary part. */
    for (int64_t k = 0; k < size; k++) {
        const double power = power_of(inverse[k]), divisor = (power + WATER_LEVEL * greatest) * (double)size;
        inverse[k] = conj(inverse[k]) / divisor;
        gain += power / energy * power_of(inverse[k]) * (double)(size * size);
        filter[k] = filter[k] * inverse[k] + I * (power / divisor);
    }
    ttiw_fft_run(&m->fft, 1, filter);

    double total = gain * m->floor, ideal = 0, value = 0, along = 0;
    for (int64_t k = 0; k < size; k++) {
        total += creal(filter[k]) * creal(filter[k]);
        ideal += cimag(filter[k]) * cimag(filter[k]);
    }
    for (int64_t k = 0; k < size; k++) {
        const double u = creal(filter[k]) / sqrt(total), difference = u - cimag(filter[k]) / sqrt(ideal),
                     weighted = moment / energy / 2 * pow((double)TTIW_MIN(k, size - k), 2) * difference;
        value += weighted * difference;
        along += weighted * u;
        filter[k] = u + I * weighted;
    }
    for (int64_t k = 0; k < size; k++)
        filter[k] = 2 * (cimag(filter[k]) - along * creal(filter[k])) / sqrt(total);
    ttiw_fft_run(&m->fft, -1, filter);
    for (int64_t k = 0; k < size; k++)
        filter[k] *= conj(inverse[k]);
    ttiw_fft_run(&m->fft, 1, filter);
    for (int64_t k = 0; k < m->pair->samples; k++)
        derivative[k] = creal(filter[k]);
    return (outcome){value, -along * gain / total};
}

static void measure_trace(void *argument, int worker, int64_t trace)
{
    const measuring *m = argument;
    const int64_t samples = m->pair->samples;
    const double *p = m->pair->modelled + trace * samples, *d = m->pair->observed + trace * samples;
    double *derivative = m->derivative + trace * samples;
    if (dot(d, d, samples) == 0)
        return;
    m->outcomes[trace] = m->floor == 0 ? (outcome){1}
                         : m->kind == TTIW_MISFIT_NORMALISED
                             ? normalised(m, p, d, derivative)
                             : adaptive(m, p, d, m->scratch + 2 * m->fft.size * worker, derivative);
}

static void release(measuring *m)
{
    ttiw_fft_release(&m->fft);
    free(m->scratch);
    free(m->derivative);
    free(m->outcomes);
}

static ttiw_status measure_each_trace(ttiw_context *ctx, int32_t kind, const ttiw_gather_pair *pair, double *value,
                                      double *derivative)
{
    enum { TRACES_WORTH_A_THREAD = 64 };
    const int workers = (int)TTIW_MIN(1 + pair->traces / TRACES_WORTH_A_THREAD, ttiw_worker_count());
    const int64_t count = pair->traces * pair->samples;
    const double share = FAINTEST / (double)pair->traces;
    measuring m __attribute__((cleanup(release))) = {kind, pair, share * dot(pair->modelled, pair->modelled, count)};
    TTIW_TRY(ttiw_fft_create(ctx, 2 * pair->samples, &m.fft));
    m.scratch = calloc((size_t)(2 * m.fft.size * workers), sizeof *m.scratch);
    m.derivative = calloc((size_t)count, sizeof *m.derivative);
    m.outcomes = calloc((size_t)pair->traces, sizeof *m.outcomes);
    if (!m.scratch || !m.derivative || !m.outcomes)
        return ttiw_out_of_memory(ctx);
    ttiw_parallel_for(workers, pair->traces, measure_trace, &m);
    double by_floor = 0;
    for (int64_t trace = 0; trace < pair->traces; trace++) {
        *value += m.outcomes[trace].value;
        by_floor += m.outcomes[trace].by_floor;
    }
    for (int64_t k = 0; k < count; k++)
        derivative[k] = m.derivative[k] + 2 * share * by_floor * pair->modelled[k];
    return TTIW_OK;
}

ttiw_status ttiw_measure_misfit(ttiw_context *ctx, int32_t kind, const ttiw_gather_pair *pair, double *value,
                                double *derivative)
{
    *value = 0;
    if (kind != TTIW_MISFIT_LEAST_SQUARES)
        return measure_each_trace(ctx, kind, pair, value, derivative);
    for (int64_t k = 0; k < pair->traces * pair->samples; k++) {
        derivative[k] = pair->modelled[k] - pair->observed[k];
        *value += derivative[k] * derivative[k] / 2;
    }
    return TTIW_OK;
}

double ttiw_misfit_scale(int32_t kind, const ttiw_gather_pair *pair)
{
    double scale = 0;
    for (const double *d = pair->observed; d < pair->observed + pair->traces * pair->samples; d += pair->samples)
        scale += kind == TTIW_MISFIT_LEAST_SQUARES ? dot(d, d, pair->samples) / 2 : dot(d, d, pair->samples) > 0;
    return scale;
}
