/*
 * A step in two passes, for problems that a backend has no fused kernel for: fluxes to the work buffer, then their
 * divergence. It sums in the same order as the fused GPU kernels, so that either gives the same bits.
 */
#ifndef TTIW_TWO_PASS_H
#define TTIW_TWO_PASS_H

#include "physics.h"

/* The node that is an item of a box, z fastest. The host keeps boxes under 2^32 items. */
TTIW_FN void ttiw_locate(const int64_t *lo, const int64_t *hi, int64_t item, int *node)
{
    uint32_t ny = (uint32_t)(hi[1] - lo[1]), nz = (uint32_t)(hi[2] - lo[2]), row = (uint32_t)item / nz;
    node[0] = (int)lo[0] + (int)(row / ny);
    node[1] = (int)lo[1] + (int)(row % ny);
    node[2] = (int)lo[2] + (int)((uint32_t)item - row * nz);
}

TTIW_FN float ttiw_coefficient(const ttiw_layout *layout, const ttiw_arrays *arrays, int c, const int *node)
{
    return arrays->at[TTIW_MEDIUM + c][ttiw_coefficient_index(layout, c, node[0], node[1], node[2])];
}

/* The box of fluxes that the task's box needs. Returns its size. */
TTIW_FN int64_t ttiw_flux_box(const ttiw_task *task, int64_t *lo, int64_t *hi)
{
    int64_t size = 1;
    TTIW_UNROLL
    for (int a = 0; a < 3; a++) {
        bool varies = task->layout.shape[a] > 1;
        lo[a] = task->lo[a] - (varies ? task->layout.radius : 0);
        hi[a] = task->hi[a] + (varies ? task->layout.radius - 1 : 0);
        size *= hi[a] - lo[a];
    }
    return size;
}

TTIW_FN float ttiw_gradient(const ttiw_layout *layout, TTIW_GLOBAL const float *u, int axis, int z)
{
    int64_t stride = axis == 2 ? 1 : layout->stride[axis];
    bool mirrored = axis == 2 && layout->free_surface;
    float sum = 0;
    TTIW_UNROLL
    for (int j = 1; j <= TTIW_MAX_RADIUS; j++) {
        if (j > layout->radius)
            break;
        float behind = mirrored && z < j - 1 ? -u[j - 1 - 2 * z] : u[(1 - j) * stride];
        sum = ttiw_fmaf(layout->weights[axis][j - 1], u[j * stride] - behind, sum);
    }
    return sum;
}

/* An item is a node of the flux box. Above a free surface only the z flux is used, and it is even. */
TTIW_FN void ttiw_store_flux(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)
{
    const ttiw_layout *layout = &task->layout;
    int64_t lo[3], hi[3], size = ttiw_flux_box(task, lo, hi);
    int node[3];
    ttiw_locate(lo, hi, item, node);
    if (layout->free_surface && node[2] < 0)
        node[2] = -node[2] - 1;

    float flux[2][3] = {{0, 0, 0}, {0, 0, 0}};
    if (node[0] >= 0 && node[0] < layout->shape[0] && node[1] >= 0 && node[1] < layout->shape[1] && node[2] >= 0 &&
        node[2] < layout->shape[2]) {
        int64_t at = ttiw_field_index(layout, task->first_state, node[0], node[1], node[2]);
        float c[TTIW_FLUX_COEFFICIENTS];
        TTIW_UNROLL
        for (int k = 0; k < TTIW_FLUX_COEFFICIENTS; k++) {
            c[k] = ttiw_coefficient(layout, arrays, k, node);
            if (layout->shape[k % 3] > 1)
                flux[k / 3][k % 3] = ttiw_gradient(layout, arrays->at[TTIW_NOW + k / 3] + at, k % 3, node[2]);
        }
        ttiw_flux(c, flux[0], flux[1]);
    }
    TTIW_UNROLL
    for (int k = 0; k < 6; k++)
        arrays->at[TTIW_WORK][k * size + item] = flux[k / 3][k % 3];
}

/* Adds D- of a flux to a sum, in order of position, as kernels that march along an axis must. */
TTIW_FN float ttiw_add_divergence(const ttiw_layout *layout, TTIW_GLOBAL const float *flux, int axis, int64_t stride,
                                  int from, int to, float sum)
{
    TTIW_UNROLL
    for (int k = -TTIW_MAX_RADIUS; k < TTIW_MAX_RADIUS; k++)
        if (k >= from && k < to && layout->shape[axis] > 1)
            sum = ttiw_fmaf(k < 0 ? -layout->weights[axis][-k - 1] : layout->weights[axis][k], flux[k * stride], sum);
    return sum;
}

/* An item is a node of the task's box. */
TTIW_FN void ttiw_update_from_flux(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)
{
    const ttiw_layout *layout = &task->layout;
    int64_t lo[3], hi[3], size = ttiw_flux_box(task, lo, hi);
    int node[3], radius = layout->radius;
    ttiw_locate(task->lo, task->hi, item, node);
    int64_t row = hi[2] - lo[2], plane = row * (hi[1] - lo[1]);
    int64_t from = (node[0] - lo[0]) * plane + (node[1] - lo[1]) * row + node[2] - lo[2];
    int64_t at = ttiw_field_index(layout, task->first_state, node[0], node[1], node[2]);
    float scale = ttiw_coefficient(layout, arrays, TTIW_SCALE, node), w = ttiw_coefficient(layout, arrays, TTIW_W, node);
    TTIW_UNROLL
    for (int u = 0; u < 2; u++) {
        TTIW_GLOBAL const float *flux = arrays->at[TTIW_WORK] + size * 3 * u + from;
        float sum = ttiw_add_divergence(layout, flux, 0, plane, -radius, 1, 0);
        sum = ttiw_add_divergence(layout, flux + 2 * size, 2, 1, -radius, radius, sum);
        sum = ttiw_add_divergence(layout, flux + size, 1, row, -radius, radius, sum);
        sum = ttiw_add_divergence(layout, flux, 0, plane, 1, radius, sum);
        TTIW_GLOBAL float *other = arrays->at[TTIW_OTHER + u] + at;
        *other = ttiw_advance(arrays->at[TTIW_NOW + u][at], *other, sum, scale, w);
    }
}

#endif
