/*
 * The filter that gives a reflectivity its wavelet.
 *
 * With w for angular frequency, the wave that reaches a reflector has the power A = |S|^2 g_s w^(D - 3), where S is the
 * source's spectrum, g_s the power of its ghost, and D the number of dimensions. Recording it and sending it back adds
 * the receivers' ghost g_r. The imaging condition's time derivatives and its two Laplacians add w^6. So records that
 * are filtered by F image with the spectrum w^6 F A g_r, and this F makes that w^2 |S| wherever A g_r is not too small
 * to divide by: the second derivative of the source's wavelet, with zero phase. It is scaled so that the peak is the
 * source's energy, the integral of w^2 A. A derivative in time goes with it, since receivers send their traces back as
 * monopoles.
 */
#include <math.h>
#include <stdlib.h>

#include "workflows/imaging/imaging.h"
#include "workflows/migration/conditioning.h"

/*
 * Powers below these shares of the greatest are not divided out. The second grows toward low frequencies, which hold
 * most of the backscatter.
 */
#define WATER_LEVEL 0.001
#define LOW_WATER_LEVEL 0.01

#define LOWEST 0.25    /* Of the peak frequency. The greatest power is looked for above this. */
#define IMAGE_PEAK 1.4 /* The frequency at which the image's spectrum peaks, over the source's. */

void ttiw_limit_band(const ttiw_numbers *corners, ttiw_trace_filter *filter)
{
    if (corners->count == 0)
        return;
    const double *given = corners->values, widened[] = {given[0] / M_SQRT2, given[0], given[1], given[1] * M_SQRT2};
    const double *f = corners->count == 4 ? given : widened;
    for (int64_t k = 0; k < filter->count; k++) {
        const double frequency = (double)k * filter->step;
        filter->gains[k] *= frequency < f[1]   ? ttiw_ramp(frequency, f[0], f[1])
                            : frequency > f[2] ? ttiw_ramp(frequency, f[3], f[2])
                                               : 1;
    }
}

/* Only the notch at zero frequency is kept. The others move with the angle, so a stack has their mean. */
static double ghost_power(ttiw_ghost ghost, double frequency)
{
    const double phase = 2 * TTIW_PI * frequency * ghost.delay;
    return ghost.present ? 2 * (1 + ghost.sign * cos(phase) * exp(-pow(phase / 4, 4))) : 1;
}

/* The ghost's true power near normal incidence, over ghost_power. It sets the image's height, but not its shape. */
static double ghost_excess(ttiw_ghost ghost, double frequency)
{
    const double allowed = ghost_power(ghost, frequency);
    return ghost.present && allowed > 0 ? 2 * (1 + ghost.sign * cos(2 * TTIW_PI * frequency * ghost.delay)) / allowed
                                        : 1;
}

/* A site above the surface is a ghost itself. */
static ttiw_ghost ghost_of(const ttiw_setup *setup, const ttiw_site *site)
{
    return (ttiw_ghost){2 * site->node[2] * setup->model.grid.spacing[2] / site->vp,
                        site->component == TTIW_ALONG_Z ? 1 : -1,
                        setup->settings->boundary.free_surface.on && site->node[2] >= 0};
}

ttiw_ghost ttiw_mean_ghost(const ttiw_shot_record *record)
{
    ttiw_ghost sum = {0};
    double weights = 0;
    for (const ttiw_site *at = record->receivers; at < record->receivers + record->shot->receivers; at++) {
        const ttiw_ghost own = ghost_of(record->setup, at);
        sum = (ttiw_ghost){sum.delay + at->weight * own.delay, sum.sign + at->weight * own.sign, own.present};
        weights += at->weight;
    }
    return weights > 0 ? (ttiw_ghost){sum.delay / weights, sum.sign / weights, sum.present} : sum;
}

double ttiw_receiver_response(const ttiw_shot_record *record, ttiw_ghost mean, const ttiw_site *receiver, double cosine)
{
    const ttiw_setup *setup = record->setup;
    const double frequency = IMAGE_PEAK * setup->wavelet.frequency, allowed = ghost_power(mean, frequency);
    ttiw_ghost own = ghost_of(setup, receiver);
    own.delay *= cosine;
    double direction = 1;
    if (receiver->component == TTIW_ALONG_Z) {
        direction = cosine * cosine;
    } else if (receiver->component != TTIW_PRESSURE) {
        const int a = (int)receiver->component - TTIW_ALONG_X;
        const double along = (receiver->node[a] - record->source.node[a]) * setup->model.grid.spacing[a];
        direction = receiver->offset > 0 ? (1 - cosine * cosine) * pow(along / receiver->offset, 2) : 0;
    }
    return allowed > 0 ? direction * ghost_power(own, frequency) / allowed : 0;
}

/* A geophone or a force takes the gradient of a wave, over the density. */
static double power_of_component(const ttiw_site *site, double frequency)
{
    return site->component == TTIW_PRESSURE ? 1 : pow(2 * TTIW_PI * frequency / (site->density * site->vp), 2);
}

/*
 * A particle velocity is an integral in time, and its trace has been weighted by the impedance. Those cancel the power
 * of its component, unless the survey is reciprocal.
 */
static double receivers_power(const ttiw_shot_record *record, double frequency)
{
    const ttiw_site *any = record->receivers;
    return power_of_component(any, frequency) *
           (ttiw_records_motion(&record->geometry, 0) ? pow(any->sensitivity / (2 * TTIW_PI * frequency), 2) : 1);
}

static double incident_power(const ttiw_shot_record *record, double frequency, double source)
{
    const ttiw_setup *setup = record->setup;
    const int64_t *shape = setup->model.grid.shape;
    const int dimensions = 1 + (shape[0] > 1) + (shape[1] > 1);
    return source * source * ghost_power(ghost_of(setup, &record->source), frequency) *
           power_of_component(&record->source, frequency) * pow(frequency, dimensions - 3);
}

ttiw_status ttiw_shape_for_reflectivity(const ttiw_shot_record *record, ttiw_trace_filter *filter)
{
    const ttiw_setup *setup = record->setup;
    const ttiw_ghost ghost = ttiw_mean_ghost(record), sources = ghost_of(setup, &record->source);
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter wanted = {0};
    TTIW_TRY(ttiw_find_image_spectrum(setup, &wanted));
    TTIW_SCOPED double *power = calloc((size_t)filter->count, sizeof *power);
    if (!power)
        return ttiw_out_of_memory(setup->ctx);

    double greatest = 0, energy = 0, peak = 0;
    for (int64_t k = 1; k < filter->count; k++) {
        const double frequency = (double)k * filter->step, squared = pow(2 * TTIW_PI * frequency, 2),
                     incident = incident_power(record, frequency, creal(wanted.gains[k]) / squared);
        power[k] = incident * ghost_power(ghost, frequency) * receivers_power(record, frequency);
        energy += squared * incident * ghost_excess(sources, frequency);
        if (frequency >= LOWEST * setup->wavelet.frequency)
            greatest = fmax(greatest, power[k]);
    }
    for (int64_t k = 1; k < filter->count && greatest > 0; k++) {
        const double frequency = (double)k * filter->step, sixth = pow(2 * TTIW_PI * frequency, 6),
                     level = WATER_LEVEL + LOW_WATER_LEVEL * pow(setup->wavelet.frequency / frequency, 4);
        filter->gains[k] *= wanted.gains[k] / (sixth * (power[k] + level * greatest));
        peak += sixth * creal(filter->gains[k]) * power[k] * ghost_excess(sources, frequency) *
                ghost_excess(ghost, frequency);
    }
    for (int64_t k = 0; k < filter->count; k++)
        filter->gains[k] *= peak > 0 ? -2 * TTIW_PI * I * (double)k * filter->step * energy / peak : 0;
    return TTIW_OK;
}
