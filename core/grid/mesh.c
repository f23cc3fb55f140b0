/*
 * A stretched axis is a smooth map z(n) from node numbers to depth. The solver takes its differences in n and
 * multiplies them by 1 / z'(n), which keeps their order of accuracy as long as z' changes over several cells and not
 * within one. So the spacing that each depth allows is found first, and then smoothed over node numbers, and the depths
 * are its integral.
 */
#include "grid/mesh.h"

#include <math.h>
#include <stdlib.h>

#define MOST_GROWTH 1.08    /* From one cell to the next. */
#define LEAST_GAIN 1.02     /* A spacing that would grow by less than this in all stays even. */
#define SMOOTHING_CELLS 2.5 /* The standard deviation. */
#define ROUND_OFF 1e-6

enum { SMOOTHING_RADIUS = 10, SPARE_CELLS = 4 * SMOOTHING_RADIUS };

/* Stores `count` spacings, in units of the first. `length` is the model's depth in the same unit. */
static void follow_speed(const ttiw_speed_profile *profile, double length, int64_t count, double *spacing)
{
    double below[TTIW_PROFILE_DEPTHS], slowest = INFINITY, depth = 0;
    for (int64_t k = profile->count - 1; k >= 0; k--)
        below[k] = slowest = fmin(slowest, profile->slowest[k]);
    for (int64_t n = 0; n < count; depth += spacing[n++]) {
        const double allowed = below[(int64_t)(fmin(depth / length, 1) * (double)(profile->count - 1))] / slowest;
        spacing[n] = n == 0 ? 1 : fmin(allowed, MOST_GROWTH * spacing[n - 1]);
    }
}

/* The spacing is even about the first node, as a free surface needs. */
static double smoothed(const double *spacing, int64_t node)
{
    double sum = 0, weights = 0;
    for (int64_t k = -SMOOTHING_RADIUS; k <= SMOOTHING_RADIUS; k++) {
        const double weight = exp(-0.5 * pow((double)k / SMOOTHING_CELLS, 2));
        sum += weight * spacing[llabs(node + k)];
        weights += weight;
    }
    return sum / weights;
}

static ttiw_status stretch(ttiw_context *ctx, const ttiw_speed_profile *profile, double length, ttiw_mesh *mesh)
{
    const int64_t most = mesh->shape[2];
    TTIW_SCOPED double *rough = calloc((size_t)(2 * (most + SPARE_CELLS)), sizeof *rough);
    if (!rough)
        return ttiw_out_of_memory(ctx);
    double *spacing = rough + most + SPARE_CELLS;
    follow_speed(profile, length, most + SPARE_CELLS, rough);
    if (rough[most - 1] < LEAST_GAIN)
        return TTIW_OK;
    for (int64_t n = 0; n < most + 2; n++)
        spacing[n] = smoothed(rough, n);
    mesh->depths = calloc((size_t)most, sizeof *mesh->depths);
    mesh->metric = calloc((size_t)most, sizeof *mesh->metric);
    if (!mesh->depths || !mesh->metric)
        return ttiw_out_of_memory(ctx);
    for (int64_t n = 0;; n++) {
        mesh->metric[n] = 1 / spacing[n];
        mesh->shape[2] = n + 1;
        if (n + 1 == most || mesh->depths[n] >= length)
            return TTIW_OK;
        /* The integral over a cell of the cubic through four nodes. */
        mesh->depths[n + 1] =
            mesh->depths[n] + (13 * (spacing[n] + spacing[n + 1]) - spacing[llabs(n - 1)] - spacing[n + 2]) / 24;
    }
}

ttiw_status ttiw_mesh_create(ttiw_context *ctx, const ttiw_grid *model, const double spacing[3],
                             const ttiw_speed_profile *profile, ttiw_mesh *mesh)
{
    *mesh = (ttiw_mesh){0};
    double shape[3], length = 0;
    for (int a = 0; a < 3; a++) {
        mesh->spacing[a] = model->shape[a] > 1 ? spacing[a] : model->spacing[a];
        mesh->model_cells[a] = mesh->spacing[a] / model->spacing[a];
        length = (double)(model->shape[a] - 1) / mesh->model_cells[a];
        shape[a] = fmax(ceil(length - ROUND_OFF), length > 0) + 1;
    }
    TTIW_TRY(ttiw_check_node_count(ctx, shape));
    for (int a = 0; a < 3; a++)
        mesh->shape[a] = (int64_t)shape[a];
    return profile && mesh->shape[2] > 1 ? stretch(ctx, profile, length, mesh) : TTIW_OK;
}

void ttiw_mesh_release(ttiw_mesh *mesh)
{
    free(mesh->depths);
    free(mesh->metric);
    mesh->depths = mesh->metric = NULL;
}

bool ttiw_mesh_is_the_models(const ttiw_mesh *mesh)
{
    return mesh->model_cells[0] == 1 && mesh->model_cells[1] == 1 && mesh->model_cells[2] == 1 && !mesh->metric;
}

double ttiw_mesh_node_at(const ttiw_mesh *mesh, int axis, double model_node)
{
    const double depth = model_node / mesh->model_cells[axis], *depths = mesh->depths, *metric = mesh->metric;
    if (axis != 2 || !depths)
        return depth;
    if (depth < 0)
        return depth * metric[0];
    int64_t above = 0, below = mesh->shape[2] - 1;
    if (depth >= depths[below])
        return (double)below + (depth - depths[below]) * metric[below];
    while (below - above > 1) {
        const int64_t middle = (above + below) / 2;
        if (depths[middle] <= depth)
            above = middle;
        else
            below = middle;
    }
    /* The cubic that has the right value and slope at both ends of the cell. */
    const double cell = depths[below] - depths[above], t = (depth - depths[above]) / cell;
    return (double)above + t + t * (1 - t) * ((1 - t) * (cell * metric[above] - 1) - t * (cell * metric[below] - 1));
}

double ttiw_model_node_at(const ttiw_mesh *mesh, int axis, int64_t mesh_node)
{
    if (axis != 2 || !mesh->depths)
        return (double)mesh_node * mesh->model_cells[axis];
    const int64_t nearest = TTIW_MAX(0, TTIW_MIN(mesh_node, mesh->shape[2] - 1));
    return (mesh->depths[nearest] + (double)(mesh_node - nearest) / mesh->metric[nearest]) * mesh->model_cells[2];
}

ttiw_grid ttiw_mesh_grid_at(const ttiw_mesh *mesh, int64_t z)
{
    return (ttiw_grid){{mesh->shape[0], mesh->shape[1], mesh->shape[2]},
                       {mesh->spacing[0], mesh->spacing[1], mesh->spacing[2] / ttiw_mesh_metric(mesh, 2, z)}};
}

ttiw_status ttiw_check_node_count(ttiw_context *ctx, const double shape[3])
{
    if (shape[0] * shape[1] * shape[2] <= 0x1p44 && fmax(shape[0], fmax(shape[1], shape[2])) <= 1 << 24)
        return TTIW_OK;
    return ttiw_refuse(ctx,
                       "that is %.0f x %.0f x %.0f nodes, more than any memory holds; the limits are 2^24 along "
                       "an axis and 2^44 in all",
                       shape[0], shape[1], shape[2]);
}
