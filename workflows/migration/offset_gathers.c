/*
 * Gathers by surface offset, from two migrations of a shot in place of one for each offset (Bleistein, 1987).
 *
 * A point of a shot's image comes from the traces around one specular ray. If each trace is first multiplied by its
 * offset, the point is multiplied by that ray's offset. So the ratio of the two images, fitted over a wavelength of
 * depth, says which trace of the gather each sample belongs in. Events that cross in one shot get their mean offset.
 */
#include <math.h>
#include <stdlib.h>

#include "workflows/migration/gathers.h"

#define FIT_WAVELENGTHS 0.6 /* To either side, of the wave at the model's middle speed. */

static void copy_column(ttiw_shot_gathers *gathers, int64_t place, double *const lattices[2])
{
    memcpy(gathers->columns + place * gathers->depths, lattices[0], (size_t)gathers->depths * sizeof(double));
}

static ttiw_status read_columns(ttiw_shot_gathers *gathers)
{
    return ttiw_visit_places(gathers, &(ttiw_field_change){0, TTIW_FIELD_IMAGE + TTIW_IMAGE_MODULUS, -1}, 1,
                             copy_column);
}

static double *gather_of(const ttiw_shot_gathers *gathers, int64_t place)
{
    return gathers->traces + place * gathers->plan->stacked_traces * gathers->solver->setup.model.grid.shape[2];
}

/* Each gather's first trace holds the image until it is sorted. */
ttiw_status ttiw_read_image_under_places(ttiw_shot_gathers *gathers, double factor)
{
    TTIW_TRY(read_columns(gathers));
    for (int64_t place = 0; place < gathers->count; place++)
        ttiw_sharpen_column(gathers, gathers->columns + place * gathers->depths, factor, gather_of(gathers, place));
    return TTIW_OK;
}

/*
 * A sample is shared between the two nearest traces. It is multiplied by the number of traces, so that an evenly lit
 * event is as strong as in the stack.
 */
static void sort(const ttiw_shot_gathers *gathers, const double *image, const double *weighted, double *gather)
{
    const ttiw_setup *setup = &gathers->solver->setup;
    const ttiw_axis *offsets = &gathers->plan->trace_axis;
    const int64_t depths = setup->model.grid.shape[2];
    const int64_t reach = 1 + (int64_t)(FIT_WAVELENGTHS * ttiw_middle_wavelength(setup) / setup->model.grid.spacing[2]);
    for (int64_t z = 0; z < depths; z++) {
        double product = 0, square = 0;
        for (int64_t k = TTIW_MAX(0, z - reach); k <= TTIW_MIN(depths - 1, z + reach); k++) {
            const double weight = (double)(reach + 1 - llabs(k - z));
            product += weight * image[k] * weighted[k];
            square += weight * image[k] * image[k];
        }
        const double at = square > 0 ? fmax(0, product / square / offsets->spacing) : 0;
        if (!(at < (double)offsets->length))
            continue;
        for (int64_t trace = (int64_t)at; trace < TTIW_MIN((int64_t)at + 2, offsets->length); trace++)
            gather[trace * depths + z] = (double)offsets->length * (1 - fabs(at - (double)trace)) * image[z];
    }
}

ttiw_status ttiw_sort_by_offset(ttiw_shot_gathers *gathers, double factor)
{
    const size_t depths = (size_t)gathers->solver->setup.model.grid.shape[2];
    TTIW_SCOPED double *image = calloc(2 * depths, sizeof *image);
    if (!image)
        return ttiw_out_of_memory(gathers->solver->ctx);
    TTIW_TRY(read_columns(gathers));
    for (int64_t place = 0; place < gathers->count; place++) {
        double *gather = gather_of(gathers, place);
        memcpy(image, gather, depths * sizeof *image);
        memset(gather, 0, depths * sizeof *image);
        ttiw_sharpen_column(gathers, gathers->columns + place * gathers->depths, factor, image + depths);
        sort(gathers, image, image + depths, gather);
    }
    return TTIW_OK;
}
