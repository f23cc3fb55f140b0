/*
 * Gathers by reflection angle, from subsurface offsets (Sava and Fomel, 2003).
 *
 * The source's wavefield at a horizontal distance h to one side of a place is correlated with the receivers' at h to
 * the other. Waves that meet at the angle a make an event in that image whose depth changes by h tan a. So a slant
 * stack over h, at a vertical wavenumber k, picks the angle out: its kernel is cos(k h tan a) on a line, and J0(k h tan
 * a) over all azimuths. Both depend only on the length of h, so offsets are stacked in rings. A slant stack integrates
 * once for each horizontal dimension, which a factor of k for each undoes. The sharpener weighs an angle by the fourth
 * power of its cosine, and half of that is undone too. Angles are those of the waves' phase.
 */
#include <math.h>
#include <stdlib.h>

#include "acquisition/trace_filter.h"
#include "base/vectors.h"
#include "workflows/migration/gathers.h"

/* Frames may be far more frequent than the waves need. */
static int64_t frames_between_reads(const ttiw_solver *solver)
{
    return TTIW_MAX(1, ttiw_safe_stride(&solver->setup) / solver->storage.stride);
}

static double lag_step(const ttiw_setup *setup, const ttiw_gather_plan *plan, int axis)
{
    return (double)plan->lag_cells[axis] * setup->medium.mesh.spacing[axis];
}

TTIW_WIDE_VECTORS static void add_products(double *restrict sums, const double *first, const double *second,
                                           int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        sums[k] += first[k] * second[k];
}

static void correlate(ttiw_shot_gathers *gathers, int64_t place, double *const lattices[2])
{
    const ttiw_gather_plan *plan = gathers->plan;
    const ttiw_setup *setup = &gathers->solver->setup;
    const int64_t depths = gathers->depths, last = (2 * plan->lags[0] + 1) * (2 * plan->lags[1] + 1) - 1;
    for (int64_t i = -plan->lags[0], at = 0; i <= plan->lags[0]; i++) {
        for (int64_t j = -plan->lags[1]; j <= plan->lags[1]; j++, at++) {
            const int64_t ring = llround(
                hypot((double)i * lag_step(setup, plan, 0), (double)j * lag_step(setup, plan, 1)) / plan->ring_width);
            if (ring < plan->stacked_traces)
                add_products(gathers->columns + (place * plan->stacked_traces + ring) * depths,
                             lattices[0] + at * depths, lattices[1] + (last - at) * depths, depths);
        }
    }
}

ttiw_status ttiw_correlate_across_places(void *argument, int64_t frame, int32_t forward)
{
    ttiw_shot_gathers *gathers = argument;
    const ttiw_field_change changes[] = {{forward, TTIW_FIELD_P, TTIW_FIELD_P_OTHER},
                                         {TTIW_SECOND_STATE, TTIW_FIELD_P, TTIW_FIELD_P_OTHER}};
    return frame % frames_between_reads(gathers->solver) == 0 ? ttiw_visit_places(gathers, changes, 2, correlate)
                                                              : TTIW_OK;
}

ttiw_status ttiw_finish_correlation(ttiw_shot_gathers *gathers, double factor)
{
    const int64_t depths = gathers->solver->setup.model.grid.shape[2];
    for (int64_t k = 0; k < gathers->count * gathers->plan->stacked_traces; k++)
        ttiw_sharpen_column(gathers, gathers->columns + k * gathers->depths,
                            factor * (double)frames_between_reads(gathers->solver), gathers->traces + k * depths);
    return ttiw_poll(gathers->solver->ctx);
}

/*
 * The slant stacks give the image's density over tan a. This scale makes an event that is lit evenly up to 45 degrees
 * as strong as it is in the stack.
 */
static double slant_gain(const ttiw_setup *setup, const ttiw_gather_plan *plan, double wavenumber)
{
    double gain = 1;
    for (int a = 0; a < 2; a++)
        gain *= plan->lag_cells[a] > 0 ? wavenumber * lag_step(setup, plan, a) / (2 * TTIW_PI) : 1;
    return gain * (plan->lag_cells[0] > 0 && plan->lag_cells[1] > 0 ? TTIW_PI : 2);
}

ttiw_status ttiw_transform_to_angles(const ttiw_setup *setup, const ttiw_gather_plan *plan, const double *rings,
                                     double *gather)
{
    const int64_t depths = setup->model.grid.shape[2];
    const bool is_3d = plan->lag_cells[0] > 0 && plan->lag_cells[1] > 0;
    const double coarsest = fmax(lag_step(setup, plan, 0), lag_step(setup, plan, 1));
    TTIW_SCOPED_FFT ttiw_fft fft = {0};
    TTIW_TRY(ttiw_fft_create(setup->ctx, 2 * depths, &fft));
    TTIW_SCOPED double complex *spectra = calloc((size_t)((plan->stacked_traces + 1) * fft.size), sizeof *spectra);
    if (!spectra)
        return ttiw_out_of_memory(setup->ctx);
    double complex *sum = spectra + plan->stacked_traces * fft.size;
    for (int64_t ring = 0; ring < plan->stacked_traces; ring++) {
        const double taper = ttiw_ramp((double)ring, (double)plan->stacked_traces, 0.4 * (double)plan->stacked_traces);
        for (int64_t z = 0; z < depths; z++)
            spectra[ring * fft.size + z] = taper * rings[ring * depths + z];
        ttiw_fft_run(&fft, -1, spectra + ring * fft.size);
    }
    for (int64_t trace = 0; trace < plan->trace_axis.length; trace++) {
        const double slope = tan((double)trace * plan->trace_axis.spacing * TTIW_PI / 180);
        memset(sum, 0, (size_t)fft.size * sizeof *sum);
        for (int64_t k = 1; k < fft.size / 2; k++) {
            const double vertical = 2 * TTIW_PI * (double)k / ((double)fft.size * setup->model.grid.spacing[2]),
                         across = vertical * slope;
            /* A gain that rose all the way to the Nyquist wavenumber would make the traces ring. */
            const double fade = ttiw_ramp((double)k / (double)fft.size, 0.475, 0.25);
            /* Lags alias what changes faster across them, and no wave in the records changes that fast. */
            const double gain = 2 * (1 + slope * slope) * slant_gain(setup, plan, vertical) * fade *
                                ttiw_ramp(across * coarsest, 1.1 * TTIW_PI, 0.8 * TTIW_PI);
            for (int64_t ring = 0; ring < plan->stacked_traces && gain > 0; ring++)
                sum[k] +=
                    gain * (is_3d ? j0 : cos)(across * (double)ring * plan->ring_width) * spectra[ring * fft.size + k];
        }
        ttiw_fft_run(&fft, 1, sum);
        for (int64_t z = 0; z < depths; z++)
            gather[trace * depths + z] = creal(sum[z]) / (double)fft.size;
    }
    return TTIW_OK;
}
