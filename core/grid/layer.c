#include "grid/layer.h"

#include <math.h>
#include <stdlib.h>

enum { SPONGE_WAVELENGTHS = 4, SPONGE_STRENGTH = 24, THICKEST_SPONGE = 100000 };

/*
 * A sponge of four wavelengths adds this error to a marine shot. For another error, its thickness is scaled by a power
 * of the ratio, but it is never less than two wavelengths.
 */
#define USUAL_SPONGE_ERROR 0.0075
#define SPONGE_EXPONENT 0.75

/* A thin layer's last cell is at least 100 cells long, and five wavelengths. */
#define GREATEST_SQUEEZE 0.01
#define LAST_CELL_WAVELENGTHS 5.0
#define LEAST_SQUEEZE 1e-4

/*
 * It has k ln(1 / squeeze) cells, where the squeeze is an inner cell's length over that of its last. With k = 2.6 it
 * adds an error of at most 1.6%, and adding 1 to k divides that by 3.
 */
#define FEWEST_CELLS_PER_E 2.6
#define ERROR_WITH_FEWEST 0.016
#define CELLS_PER_E_OF_ERROR 0.92

/* Of the cells next to a face. */
static double spacing_at(const ttiw_subgrid *subgrid, int axis, int side)
{
    const ttiw_mesh *mesh = &subgrid->medium->mesh;
    return mesh->spacing[axis] / ttiw_mesh_metric(mesh, axis, side ? mesh->shape[axis] - 1 : 0);
}

static bool absorbs_at(const ttiw_subgrid *subgrid, int axis, int side)
{
    return subgrid->medium->mesh.shape[axis] > 1 && !(axis == 2 && side == 0 && subgrid->free_surface);
}

static ttiw_status size_sponge(const ttiw_boundary_settings *settings, const ttiw_scan *scan, double frequency,
                               double error, ttiw_subgrid *subgrid)
{
    const double wavelengths =
        SPONGE_WAVELENGTHS * (error > 0 ? fmax(pow(USUAL_SPONGE_ERROR / error, SPONGE_EXPONENT), 0.5) : 1);
    for (int a = 0; a < 3; a++) {
        for (int side = 0; side < 2; side++) {
            if (!absorbs_at(subgrid, a, side))
                continue;
            const double spacing = spacing_at(subgrid, a, side);
            const double cells = settings->absorbing.stated
                                     ? settings->absorbing.value
                                     : ceil(wavelengths * scan->side_vp[a][side] / frequency / spacing - 1e-9);
            if (cells > THICKEST_SPONGE)
                return ttiw_reject(subgrid->medium->model->ctx, settings->absorbing.from,
                                   "%s wavelengths at %g Hz are %.3g cells of %g m; check the units of "
                                   "the spacing and the frequency",
                                   error > 0 ? "the sponge's" : "four", frequency, cells, spacing);
            subgrid->layer[a][side] = (int64_t)cells;
        }
    }
    return TTIW_OK;
}

static void size_thin_layer(const ttiw_boundary_settings *settings, const ttiw_scan *scan, double frequency,
                            double error, ttiw_subgrid *subgrid)
{
    double squeeze = GREATEST_SQUEEZE;
    for (int face = 0; face < 6 && frequency > 0; face++) {
        const int a = face / 2, side = face % 2;
        if (absorbs_at(subgrid, a, side))
            squeeze = fmin(squeeze,
                           frequency * spacing_at(subgrid, a, side) / (LAST_CELL_WAVELENGTHS * scan->side_vp[a][side]));
    }
    squeeze = fmax(squeeze, LEAST_SQUEEZE);
    const double cells_per_e = FEWEST_CELLS_PER_E + CELLS_PER_E_OF_ERROR * fmax(0, log(ERROR_WITH_FEWEST / error));
    const double cells = ttiw_number_or(settings->absorbing, ceil(-cells_per_e * log(squeeze)));
    /* Too few cells for the stretch would reflect more than a shorter stretch lets back. */
    subgrid->squeeze = fmax(squeeze, exp(-cells / FEWEST_CELLS_PER_E));
    for (int face = 0; face < 6; face++)
        subgrid->layer[face / 2][face % 2] = absorbs_at(subgrid, face / 2, face % 2) ? (int64_t)cells : 0;
}

ttiw_status ttiw_pad_mesh(const ttiw_medium *medium, const ttiw_boundary_settings *settings, const ttiw_scan *scan,
                          double frequency, ttiw_layer_choice layer, ttiw_subgrid *subgrid)
{
    ttiw_context *ctx = medium->model->ctx;
    *subgrid = (ttiw_subgrid){medium, ttiw_whole_box(medium->mesh.shape), .free_surface = settings->free_surface.on};
    if (subgrid->free_surface && medium->mesh.shape[2] == 1)
        return ttiw_reject(ctx, settings->free_surface.from,
                           "the model has one node along z, so it would all be surface");
    if (!settings->absorbing.stated && frequency == 0)
        return ttiw_reject(ctx, settings->absorbing.from, "auto needs a source's frequency; give a number of cells");
    if (!layer.thin)
        return size_sponge(settings, scan, frequency, layer.error, subgrid);
    size_thin_layer(settings, scan, frequency, layer.error, subgrid);
    return TTIW_OK;
}

static bool has_layer(const ttiw_subgrid *subgrid)
{
    int64_t cells = 0;
    for (int a = 0; a < 3; a++)
        cells += subgrid->layer[a][0] + subgrid->layer[a][1];
    return cells > 0;
}

bool ttiw_has_sponge(const ttiw_subgrid *subgrid)
{
    return subgrid->squeeze == 0 && has_layer(subgrid);
}

bool ttiw_has_thin_layer(const ttiw_subgrid *subgrid)
{
    return subgrid->squeeze > 0 && has_layer(subgrid);
}

double ttiw_sponge_thickness(const ttiw_subgrid *subgrid, int axis, int side)
{
    return subgrid->squeeze > 0 ? 0 : (double)subgrid->layer[axis][side] * spacing_at(subgrid, axis, side);
}

double ttiw_sponge_strength(const ttiw_subgrid *subgrid, int axis, int side)
{
    const double thickness = ttiw_sponge_thickness(subgrid, axis, side);
    return thickness > 0 ? SPONGE_STRENGTH / thickness : 0;
}

/* How far out through the layer a node of the mesh's frame lies; 0 if it is inside. */
static double fraction_out(const ttiw_subgrid *subgrid, int axis, int64_t node)
{
    const int side = node >= subgrid->inner.lo[axis];
    const int64_t depth = side ? node - (subgrid->inner.hi[axis] - 1) : subgrid->inner.lo[axis] - node;
    return depth > 0 ? (double)depth / (double)subgrid->layer[axis][side] : 0;
}

static double ramp(const ttiw_subgrid *subgrid, int axis, int64_t node)
{
    const double fraction = fraction_out(subgrid, axis, node);
    return fraction > 0
               ? ttiw_sponge_strength(subgrid, axis, node >= subgrid->inner.lo[axis]) * fraction * fraction * fraction
               : 0;
}

void ttiw_add_sponge(const ttiw_subgrid *subgrid, const ttiw_box *nodes, const double *vp, double *damping)
{
    for (int64_t x = nodes->lo[0]; x < nodes->hi[0]; x++) {
        for (int64_t y = nodes->lo[1]; y < nodes->hi[1]; y++) {
            double across = fmax(ramp(subgrid, 0, x), ramp(subgrid, 1, y));
            for (int64_t z = nodes->lo[2]; z < nodes->hi[2]; z++) {
                double down = ramp(subgrid, 2, z);
                *damping++ += *vp++ * TTIW_MAX(across, down);
            }
        }
    }
}

double ttiw_layer_phi(const ttiw_subgrid *subgrid, double fraction)
{
    return pow(subgrid->squeeze, fraction * fraction * fraction);
}

double ttiw_layer_gamma(double fraction)
{
    return 0.6 * fraction * sqrt(fraction);
}

double ttiw_metric_at(const ttiw_subgrid *subgrid, int axis, int64_t padded)
{
    const int64_t node = padded + ttiw_padded_start(subgrid, axis);
    const double fraction = subgrid->squeeze > 0 ? fraction_out(subgrid, axis, node) : 0;
    return ttiw_mesh_metric(&subgrid->medium->mesh, axis, node) *
           (fraction > 0 ? ttiw_layer_phi(subgrid, fraction) : 1);
}

ttiw_status ttiw_held_metric(const ttiw_subgrid *subgrid, double **memory, const double *metric[3])
{
    const ttiw_box held = ttiw_held_box(subgrid);
    double *next = *memory = calloc(
        (size_t)(ttiw_box_length(&held, 0) + ttiw_box_length(&held, 1) + ttiw_box_length(&held, 2)), sizeof *next);
    if (!next)
        return ttiw_out_of_memory(subgrid->medium->model->ctx);
    for (int a = 0; a < 3; a++) {
        metric[a] = next;
        for (int64_t node = held.lo[a]; node < held.hi[a]; node++)
            *next++ = ttiw_metric_at(subgrid, a, node);
    }
    return TTIW_OK;
}

bool ttiw_has_metric(const ttiw_subgrid *subgrid)
{
    return subgrid->medium->mesh.metric || ttiw_has_thin_layer(subgrid);
}
