/* One shot's correlation and the energy of its source's wavefield, from the backend to its aperture's nodes. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "propagate/domain.h"
#include "workflows/migration/shot.h"

#define TAPER_CELLS 10.0

/* The backend's two images, on their way to the model's nodes. */
typedef struct images {
    const ttiw_solver *solver;
    const ttiw_fold *fold;
    ttiw_box box;                          /* The shot's aperture. */
    float *resampled[TTIW_STACKED_VALUES]; /* Over that; NULL if the mesh is the model's grid. */
    double factor;
} images;

static void release_images(images *shot)
{
    for (int k = 0; k < TTIW_STACKED_VALUES; k++)
        free(shot->resampled[k]);
}

static int32_t field_of(int value)
{
    return TTIW_FIELD_IMAGE + (value == TTIW_ILLUMINATION ? TTIW_IMAGE_ENERGY : TTIW_IMAGE_MODULUS);
}

/*
 * Before its division by the modulus, an image is a product of wavefields, which is smooth even where the model is not.
 */
static ttiw_status resample_image(images *shot, int value)
{
    const ttiw_propagator *propagator = &shot->solver->propagator;
    TTIW_SCOPED_RESAMPLER ttiw_resampler resampler = {0};
    const ttiw_subgrid uncut = ttiw_uncut_subgrid(propagator);
    TTIW_TRY(
        ttiw_resampler_to_model(&uncut, value == TTIW_ILLUMINATION ? TTIW_FOR_ENERGY : TTIW_FOR_IMAGE, &resampler));
    const ttiw_box held = ttiw_footprint_of(&resampler, &shot->box);
    TTIW_SCOPED float *values = ttiw_allocate_large((size_t)ttiw_box_nodes(&held), sizeof *values);
    shot->resampled[value] = ttiw_allocate_large((size_t)ttiw_box_nodes(&shot->box), sizeof(float));
    if (!values || !shot->resampled[value])
        return ttiw_out_of_memory(propagator->ctx);
    const ttiw_view from = ttiw_packed_view(&held, TTIW_FLOAT32, values),
                    to = ttiw_packed_view(&shot->box, TTIW_FLOAT32, shot->resampled[value]);
    TTIW_TRY(ttiw_read_from_domains(propagator, 0, field_of(value), &held, TTIW_FLOAT32, values));
    return ttiw_resample(&resampler, &held, &from, &shot->box, &to) ? TTIW_OK : ttiw_out_of_memory(propagator->ctx);
}

/* Falls to zero where an aperture cuts the model, since the Laplacian would make a stripe of a sharp edge. */
static double taper(const images *shot, int axis, int64_t node)
{
    const ttiw_box *box = &shot->box;
    const ttiw_grid *grid = &shot->solver->setup.model.grid;
    double cells =
        fmin(TAPER_CELLS, fmax(TTIW_TAPS / 2.0, shot->solver->settings.boundary.aperture.value / grid->spacing[axis]));
    double inside = fmin(box->lo[axis] > 0 ? (double)(node - box->lo[axis]) : cells,
                         box->hi[axis] < grid->shape[axis] ? (double)(box->hi[axis] - 1 - node) : cells);
    return pow(sin(TTIW_PI / 2 * fmin(inside / cells, 1)), 2);
}

static ttiw_status fetch_plane(const images *shot, const ttiw_box *plane, int value, double *values)
{
    const ttiw_propagator *propagator = &shot->solver->propagator;
    if (!shot->resampled[value]) {
        const ttiw_subgrid uncut = ttiw_uncut_subgrid(propagator);
        const ttiw_box padded = ttiw_mesh_to_held(&uncut, *plane);
        return ttiw_read_from_domains(propagator, 0, field_of(value), &padded, TTIW_FLOAT64, values);
    }
    const ttiw_view all = ttiw_packed_view(&shot->box, TTIW_FLOAT32, shot->resampled[value]),
                    from = ttiw_view_of_piece(&all, &shot->box, plane),
                    to = ttiw_packed_view(plane, TTIW_FLOAT64, values);
    ttiw_copy_view(&to, &from, plane);
    return TTIW_OK;
}

enum { PLANE_ARRAYS = TTIW_STACKED_VALUES + 4 };

/* `values` has room for PLANE_ARRAYS numbers at each node of a plane of the aperture. */
static ttiw_status read_plane(const images *shot, int64_t x, double *values)
{
    const ttiw_solver *solver = shot->solver;
    const ttiw_model *model = &solver->setup.model;
    const ttiw_time_axis *timing = &solver->setup.method.time;
    ttiw_box plane = shot->box;
    plane.hi[0] = (plane.lo[0] = x) + 1;
    const int64_t nodes = ttiw_box_nodes(&plane), length = ttiw_box_length(&plane, 2);
    /* The reflectivity needs the fold and not the rock, so the fold takes the place of vp. */
    double *correlation = values + TTIW_STACKED_VALUES * nodes, *energy = correlation + nodes, *vp = energy + nodes,
           *density = vp + nodes, *fold = vp;
    if (!shot->fold)
        TTIW_TRY(ttiw_model_status(
            model, ttiw_model_read_current(model, &plane,
                                           &(ttiw_properties){.of = {[TTIW_VP] = vp, [TTIW_DENSITY] = density}})));
    TTIW_TRY(fetch_plane(shot, &plane, TTIW_RAW_IMAGE, correlation));
    TTIW_TRY(fetch_plane(shot, &plane, TTIW_ILLUMINATION, energy));
    for (int64_t y = plane.lo[1], at = 0; y < plane.hi[1]; y++) {
        const double weight = taper(shot, 0, x) * taper(shot, 1, y), dt = timing->dt;
        if (shot->fold)
            ttiw_fold_under(shot->fold, x, y, fold);
        for (int64_t z = 0; z < length; z++, at++, values += TTIW_STACKED_VALUES) {
            values[TTIW_RAW_IMAGE] = correlation[at] * (shot->fold ? weight * shot->factor
                                                                   : weight * shot->factor * timing->filter.to /
                                                                         (dt * dt * vp[at] * vp[at] * density[at]));
            values[TTIW_ILLUMINATION] =
                energy[at] * (weight * (double)solver->storage.stride / dt) * (shot->fold ? fold[z] : 1);
            if (!(fabs(values[TTIW_RAW_IMAGE]) + values[TTIW_ILLUMINATION] < FLT_MAX))
                return ttiw_fail(solver->ctx, TTIW_ERR_UNSTABLE, "the image is beyond float32; lower source.amplitude");
        }
    }
    return TTIW_OK;
}

ttiw_status ttiw_put_volume(const ttiw_solver *solver, const ttiw_box *box, double factor, const ttiw_fold *fold,
                            ttiw_partial_image *image)
{
    const ttiw_part part = fold ? TTIW_REFLECTIVITY_PART : TTIW_IMAGE_PART;
    images made __attribute__((cleanup(release_images))) = {solver, fold, *box, .factor = factor};
    TTIW_SCOPED double *plane =
        calloc((size_t)(ttiw_box_length(box, 1) * ttiw_box_length(box, 2)), PLANE_ARRAYS * sizeof *plane);
    if (!plane)
        return ttiw_out_of_memory(solver->ctx);
    for (int k = 0; k < TTIW_STACKED_VALUES && !ttiw_mesh_is_the_models(&solver->setup.medium.mesh); k++)
        TTIW_TRY(resample_image(&made, k));
    if (image)
        ttiw_partial_image_begin(image, part, TTIW_FLOAT32, box);
    for (int64_t x = box->lo[0]; x < box->hi[0]; x++) {
        TTIW_TRY(read_plane(&made, x, plane));
        if (image)
            TTIW_TRY(ttiw_partial_image_put(solver->ctx, image, part, x, plane));
    }
    return TTIW_OK;
}
