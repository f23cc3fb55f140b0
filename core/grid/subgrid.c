#include "grid/subgrid.h"

#include <math.h>
#include <stdlib.h>

#define ROUND_OFF 1e-9

/*
 * The pressure's filter is short enough to stay within a domain's halo. An image holds shorter waves and needs a longer
 * one, so it is first read from all the domains.
 */
static const int half_lengths[] = {[TTIW_FOR_PRESSURE] = 4, [TTIW_FOR_IMAGE] = 8, [TTIW_FOR_ENERGY] = 1};

ttiw_box ttiw_aperture_box(const ttiw_grid *model, const ttiw_box *span, double aperture)
{
    ttiw_box box = ttiw_whole_box(model->shape);
    for (int a = 0; a < 2; a++) {
        const double cells = fmax(ceil(aperture / model->spacing[a] - ROUND_OFF), TTIW_TAPS / 2.0);
        box.lo[a] = (int64_t)fmax(0, (double)span->lo[a] - cells);
        box.hi[a] = (int64_t)fmin((double)box.hi[a], (double)span->hi[a] + cells);
    }
    return box;
}

ttiw_subgrid ttiw_subgrid_around(const ttiw_subgrid *whole, const ttiw_box *span, double aperture)
{
    const ttiw_mesh *mesh = &whole->medium->mesh;
    const ttiw_box box = ttiw_aperture_box(&whole->medium->model->grid, span, aperture);
    ttiw_subgrid part = *whole;
    for (int a = 0; a < 2; a++) {
        /* The points' interpolation needs room in the mesh's own cells. */
        const double room = TTIW_TAPS / 2.0 * mesh->model_cells[a],
                     first = fmin((double)box.lo[a], (double)span->lo[a] - room),
                     last = fmax((double)box.hi[a], (double)span->hi[a] + room) - 1;
        part.inner.lo[a] = (int64_t)fmax(0, floor(ttiw_mesh_node_at(mesh, a, first) + ROUND_OFF));
        part.inner.hi[a] =
            (int64_t)fmin((double)mesh->shape[a], ceil(ttiw_mesh_node_at(mesh, a, last) - ROUND_OFF) + 1);
    }
    return part;
}

ttiw_box ttiw_padded_box(const ttiw_subgrid *subgrid)
{
    ttiw_box box = {0};
    for (int a = 0; a < 3; a++)
        box.hi[a] = subgrid->layer[a][0] + ttiw_box_length(&subgrid->inner, a) + subgrid->layer[a][1];
    return box;
}

ttiw_box ttiw_held_box(const ttiw_subgrid *subgrid)
{
    ttiw_box box = ttiw_padded_box(subgrid);
    for (int a = 0; a < 3; a++) {
        box.lo[a] += subgrid->trim[a][0];
        box.hi[a] -= subgrid->trim[a][1];
    }
    return box;
}

static ttiw_box shifted_by_trim(const ttiw_subgrid *subgrid, ttiw_box box, int sign)
{
    for (int a = 0; a < 3; a++) {
        box.lo[a] += sign * subgrid->trim[a][0];
        box.hi[a] += sign * subgrid->trim[a][0];
    }
    return box;
}

ttiw_box ttiw_padded_to_held(const ttiw_subgrid *subgrid, const ttiw_box *box)
{
    return shifted_by_trim(subgrid, *box, -1);
}

ttiw_box ttiw_held_to_padded(const ttiw_subgrid *subgrid, const ttiw_box *box)
{
    return shifted_by_trim(subgrid, *box, 1);
}

void ttiw_held_shape(const ttiw_subgrid *subgrid, int64_t shape[3])
{
    const ttiw_box held = ttiw_held_box(subgrid);
    for (int a = 0; a < 3; a++)
        shape[a] = ttiw_box_length(&held, a);
}

static ttiw_box shifted_by_held_start(const ttiw_subgrid *subgrid, ttiw_box box, int sign)
{
    for (int a = 0; a < 3; a++) {
        box.lo[a] += sign * ttiw_held_start(subgrid, a);
        box.hi[a] += sign * ttiw_held_start(subgrid, a);
    }
    return box;
}

ttiw_box ttiw_mesh_to_held(const ttiw_subgrid *subgrid, ttiw_box box)
{
    return shifted_by_held_start(subgrid, box, -1);
}

ttiw_box ttiw_held_to_mesh(const ttiw_subgrid *subgrid, ttiw_box box)
{
    return shifted_by_held_start(subgrid, box, 1);
}

int64_t ttiw_node_of_values(const ttiw_subgrid *subgrid, int axis, int64_t held)
{
    const ttiw_box earth = subgrid->squeeze > 0 ? subgrid->inner : ttiw_whole_box(subgrid->medium->mesh.shape);
    return TTIW_MAX(TTIW_MAX(earth.lo[axis], 0), TTIW_MIN(held + ttiw_held_start(subgrid, axis), earth.hi[axis] - 1));
}

ttiw_box ttiw_box_of_values(const ttiw_subgrid *subgrid, const ttiw_box *held)
{
    ttiw_box box;
    for (int a = 0; a < 3; a++) {
        box.lo[a] = ttiw_node_of_values(subgrid, a, held->lo[a]);
        box.hi[a] = ttiw_node_of_values(subgrid, a, held->hi[a] - 1) + 1;
    }
    return box;
}

ttiw_box ttiw_box_for_images(const ttiw_subgrid *subgrid)
{
    const ttiw_mesh *mesh = &subgrid->medium->mesh;
    ttiw_box box = ttiw_padded_box(subgrid);
    for (int a = 0; a < 3; a++) {
        const int64_t reach = (int64_t)ceil(half_lengths[TTIW_FOR_IMAGE] * fmax(1, 1 / mesh->model_cells[a]));
        box.lo[a] += TTIW_MAX(0, subgrid->layer[a][0] - reach);
        box.hi[a] -= TTIW_MAX(0, subgrid->layer[a][1] - reach);
    }
    return box;
}

ttiw_status ttiw_resampler_to_model(const ttiw_subgrid *subgrid, ttiw_resampled_kind kind, ttiw_resampler *resampler)
{
    const ttiw_model *model = subgrid->medium->model;
    const ttiw_mesh *mesh = &subgrid->medium->mesh;
    int64_t held[3];
    ttiw_held_shape(subgrid, held);
    *resampler = (ttiw_resampler){0};
    for (int a = 0; a < 3; a++) {
        const int64_t count = model->grid.shape[a];
        TTIW_SCOPED double *centres = calloc((size_t)(2 * count), sizeof *centres);
        if (!centres)
            return ttiw_out_of_memory(model->ctx);
        double *widths = centres + count;
        for (int64_t node = 0; node < count; node++) {
            const double at = ttiw_mesh_node_at(mesh, a, (double)node);
            centres[node] = at - (double)ttiw_held_start(subgrid, a);
            widths[node] = ttiw_mesh_metric(mesh, a, llround(at)) / mesh->model_cells[a];
        }
        const bool pressure = kind == TTIW_FOR_PRESSURE;
        const ttiw_axis_filter filter = {held[a],
                                         count,
                                         centres,
                                         pressure ? NULL : widths,
                                         half_lengths[kind],
                                         pressure && a == 2 && subgrid->free_surface};
        TTIW_TRY(ttiw_resampler_set_axis(model->ctx, resampler, a, &filter));
    }
    return TTIW_OK;
}
