/*
 * A term of a step in two passes, for problems that a backend has no fused kernel for. The first pass writes the six
 * fluxes of a slab of the grid, and of a halo round it, to the work buffer. The second takes their divergence and
 * updates the slab. Neither needs a barrier or shared memory. Memory sees 112 bytes a node.
 *
 * An item owns one (y, z) and marches through task->count planes along x. It keeps the values that a difference along x
 * needs in `lines`, a shift register, so that only the y and z neighbours come from the cache. Consecutive items cover
 * a patch of the y-z plane, so that most of those neighbours are loaded by the same block. The sums are taken in the
 * order of tile_terms.h, so a staggered step has the same bits. A collocated one differs by rounding, because here each
 * term updates the fields in turn.
 */
#ifndef TTIW_TWO_PASS_KERNELS_H
#define TTIW_TWO_PASS_KERNELS_H

#include "physics.h"

#define TTIW_LINE (2 * TTIW_MAX_RADIUS)
#define TTIW_PATCH_LENGTH 32 /* A patch's nodes along z. */
#define TTIW_PATCH_ROWS 8    /* Its rows, unless the box has fewer. */

/* The box of fluxes that the task's box needs, with rows of whole memory sectors. Returns its size. */
TTIW_HOST_FN int64_t ttiw_flux_box(const ttiw_task *task, int64_t *lo, int64_t *hi)
{
    TTIW_FOR(a, 3) {
        bool varies = task->layout.shape[a] > 1 || a == 2;
        lo[a] = task->lo[a] - (varies ? task->layout.radius : 0);
        hi[a] = task->hi[a] + (varies ? ttiw_lag(ttiw_stencil_in(&task->layout)) : 0);
    }
    lo[2] &= ~(int64_t)7;
    hi[2] = (hi[2] + 7) & ~(int64_t)7;
    return (hi[0] - lo[0]) * (hi[1] - lo[1]) * (hi[2] - lo[2]);
}

TTIW_HOST_FN uint32_t ttiw_patch_rows(const int64_t *lo, const int64_t *hi)
{
    return hi[1] - lo[1] < TTIW_PATCH_ROWS ? 1 : TTIW_PATCH_ROWS;
}

/* The items that cover a box in marches of task->count planes. */
TTIW_HOST_FN int64_t ttiw_count_marches(const ttiw_task *task, const int64_t *lo, const int64_t *hi)
{
    int64_t rows = ttiw_patch_rows(lo, hi);
    return ((hi[0] - lo[0] - 1) / task->count + 1) * ((hi[1] - lo[1] - 1) / rows + 1) * rows *
           ((hi[2] - lo[2] - 1) / TTIW_PATCH_LENGTH + 1) * TTIW_PATCH_LENGTH;
}

/* Finds where an item starts, and returns how many planes it takes. */
TTIW_FN int ttiw_locate_march(const ttiw_task *task, const int64_t *lo, const int64_t *hi, uint32_t item, int *node)
{
    uint32_t rows = ttiw_patch_rows(lo, hi), row = item / TTIW_PATCH_LENGTH, patch = row / rows;
    uint32_t along_z = (uint32_t)(hi[2] - lo[2] - 1) / TTIW_PATCH_LENGTH + 1,
             along_y = (uint32_t)(hi[1] - lo[1] - 1) / rows + 1;
    node[0] = (int)lo[0] + (int)(patch / along_z / along_y) * (int)task->count;
    node[1] = (int)lo[1] + (int)(patch / along_z % along_y * rows + row % rows);
    node[2] = (int)lo[2] + (int)(patch % along_z * TTIW_PATCH_LENGTH + item % TTIW_PATCH_LENGTH);
    int left = (int)hi[0] - node[0];
    return node[1] >= hi[1] || node[2] >= hi[2] ? 0 : left < task->count ? left : (int)task->count;
}

/* Slides a line of the values that a difference along x needs, and puts the newest at its end. */
TTIW_FN void ttiw_slide(float *line, int end, float newest)
{
    TTIW_FOR(k, TTIW_LINE)
        line[k] = k >= end ? newest : line[(k + 1) % TTIW_LINE];
}

/* `mirrored` is the distance to a free surface, above which the field is odd; TTIW_MAX_RADIUS if there is none near. */
TTIW_FN float ttiw_gradient(ttiw_stencil stencil, TTIW_GLOBAL const float *u, float own, int stride, int mirrored,
                            const float *weights)
{
    float sum = 0;
    TTIW_FOR(j, TTIW_MAX_RADIUS) {
        if (j < stencil.radius) {
            int back = j + ttiw_gap(stencil);
            float behind = back == 0 ? own : u[back > mirrored ? back - 2 * mirrored : -back * stride];
            sum = ttiw_fmaf(weights[j], u[(j + 1) * stride] - (back > mirrored ? -behind : behind), sum);
        }
    }
    return sum;
}

/* The loads that miss the cache. They are issued one plane early, so that they overlap the arithmetic. */
typedef struct ttiw_flux_inputs {
    float fields[2], c[TTIW_FLUX_COEFFICIENTS];
} ttiw_flux_inputs;

TTIW_FN ttiw_flux_inputs ttiw_fetch_for_flux(const ttiw_task *task, const ttiw_arrays *arrays, bool wanted, int x,
                                             int y, int z, int radius)
{
    const ttiw_layout *layout = &task->layout;
    ttiw_flux_inputs inputs = {{0, 0}, {0, 0, 0, 0, 0, 0}};
    if (wanted && x < layout->shape[0]) {
        /* As far as a stencil reaches past the grid, the fields are padded with zeros. */
        TTIW_FOR(u, 2)
            inputs.fields[u] = arrays->at[TTIW_NOW + u][ttiw_field_index(layout, task->first_state, x + radius, y, z)];
        TTIW_FOR(k, TTIW_FLUX_COEFFICIENTS)
            inputs.c[k] = arrays->at[TTIW_MEDIUM + k][ttiw_coefficient_index(layout, k, x < 0 ? 0 : x, y, z)];
    }
    return inputs;
}

/* Above a free surface it stores the fluxes of the mirrored node: only the z flux is read there, and that is even. */
TTIW_FN void ttiw_store_fluxes(const ttiw_task *task, const ttiw_arrays *arrays, uint32_t item, ttiw_stencil stencil,
                               bool has_metric)
{
    const ttiw_layout *layout = &task->layout;
    const int radius = stencil.radius, lag = ttiw_lag(stencil);
    int64_t lo[3], hi[3], size = ttiw_flux_box(task, lo, hi), plane = (hi[1] - lo[1]) * (hi[2] - lo[2]);
    int node[3], planes = ttiw_locate_march(task, lo, hi, item, node), nx = (int)layout->shape[0];
    int y = node[1], z = layout->free_surface && node[2] < 0 ? ttiw_mirrored_flux(stencil, node[2]) : node[2];
    bool inside = planes > 0 && y >= 0 && y < layout->shape[1] && z >= 0 && z < layout->shape[2];
    bool near_surface = layout->free_surface && z < radius;
    TTIW_GLOBAL float *to =
        arrays->at[TTIW_WORK] + (node[0] - lo[0]) * plane + (y - lo[1]) * (hi[2] - lo[2]) + node[2] - lo[2];
    float lines[2][TTIW_LINE];
    TTIW_FOR(k, 2 * TTIW_LINE) {
        int offset = k % TTIW_LINE - TTIW_MAX_RADIUS, x = node[0] + offset;
        bool wanted = inside && offset >= -lag && offset < radius && x >= 0 && x < nx;
        lines[k / TTIW_LINE][k % TTIW_LINE] =
            wanted ? arrays->at[TTIW_NOW + k / TTIW_LINE][ttiw_field_index(layout, task->first_state, x, y, z)] : 0;
    }
    float metric[3] = {1, 1, 1};
    if (has_metric && inside) {
        metric[1] = ttiw_metric(layout, arrays, 1)[y];
        metric[2] = ttiw_metric(layout, arrays, 2)[z];
    }
    ttiw_flux_inputs coming = ttiw_fetch_for_flux(task, arrays, inside, node[0], y, z, radius);
    for (int x = node[0]; x < node[0] + planes; x++, to += plane) {
        const ttiw_flux_inputs inputs = coming;
        coming = ttiw_fetch_for_flux(task, arrays, inside && x + 1 < node[0] + planes, x + 1, y, z, radius);
        int64_t at = ttiw_field_index(layout, task->first_state, x, y, z);
        float flux[2][3] = {{0, 0, 0}, {0, 0, 0}};
        TTIW_FOR(u, 2)
            ttiw_slide(lines[u], TTIW_MAX_RADIUS - 1 + radius, inputs.fields[u]);
        if (inside && x >= 0 && x < nx) {
            if (has_metric)
                metric[0] = ttiw_metric(layout, arrays, 0)[x];
            TTIW_FOR(u, 2) {
                TTIW_GLOBAL const float *field = arrays->at[TTIW_NOW + u] + at;
                const float *here = lines[u] + TTIW_MAX_RADIUS - 1;
                TTIW_FOR(j, TTIW_MAX_RADIUS)
                    if (j < radius)
                        flux[u][0] =
                            ttiw_fmaf(layout->weights[0][j], here[j + 1] - here[-j - ttiw_gap(stencil)], flux[u][0]);
                flux[u][1] =
                    ttiw_gradient(stencil, field, *here, (int)layout->stride[1], TTIW_MAX_RADIUS, layout->weights[1]);
                flux[u][2] = near_surface
                                 ? ttiw_gradient(stencil, field, *here, 1, z, layout->weights[2])
                                 : ttiw_gradient(stencil, field, *here, 1, TTIW_MAX_RADIUS, layout->weights[2]);
                TTIW_FOR(a, 3)
                    flux[u][a] *= metric[a];
            }
            ttiw_flux(stencil.term, inputs.c, flux[0], flux[1]);
        }
        TTIW_FOR(k, 6)
            to[k * size] = flux[k / 3][k % 3];
    }
}

/* Adds the fluxes in order of position, as the fused kernels do. A metric multiplies their sum. */
TTIW_FN float ttiw_add_divergence(ttiw_stencil stencil, float before, TTIW_GLOBAL const float *flux, float own,
                                  int stride, const float *weights, bool has_metric, float metric)
{
    float sum = has_metric ? 0 : before;
    TTIW_FOR(k, TTIW_LINE)
        if (ttiw_divergence_takes(stencil, k - TTIW_MAX_RADIUS))
            sum = ttiw_fmaf(ttiw_divergence_weight(stencil, weights, k - TTIW_MAX_RADIUS),
                            k == TTIW_MAX_RADIUS ? own : flux[(k - TTIW_MAX_RADIUS) * stride], sum);
    return has_metric ? ttiw_fmaf(metric, sum, before) : sum;
}

typedef struct ttiw_update_inputs {
    float fluxes[2][3], now[2], before[2], scale, w;
} ttiw_update_inputs;

TTIW_FN ttiw_update_inputs ttiw_fetch_for_update(const ttiw_task *task, const ttiw_arrays *arrays,
                                                 TTIW_GLOBAL const float *flux, int64_t size, int64_t newest, int x,
                                                 int y, int z)
{
    const ttiw_layout *layout = &task->layout;
    int64_t at = ttiw_field_index(layout, task->first_state, x, y, z);
    ttiw_update_inputs inputs;
    TTIW_FOR(u, 2) {
        TTIW_FOR(a, 3)
            inputs.fluxes[u][a] = flux[(3 * u + a) * size + (a == 0 ? newest : 0)];
        inputs.now[u] = arrays->at[TTIW_NOW + u][at];
        inputs.before[u] = arrays->at[TTIW_OTHER + u][at];
    }
    inputs.scale = arrays->at[TTIW_MEDIUM + TTIW_SCALE][ttiw_coefficient_index(layout, TTIW_SCALE, x, y, z)];
    inputs.w = arrays->at[TTIW_MEDIUM + TTIW_W][ttiw_coefficient_index(layout, TTIW_W, x, y, z)];
    return inputs;
}

TTIW_FN void ttiw_update_from_fluxes(const ttiw_task *task, const ttiw_arrays *arrays, uint32_t item,
                                     ttiw_stencil stencil, bool has_metric)
{
    const ttiw_layout *layout = &task->layout;
    const int radius = stencil.radius, lag = ttiw_lag(stencil);
    int64_t lo[3], hi[3], size = ttiw_flux_box(task, lo, hi), row = hi[2] - lo[2], plane = row * (hi[1] - lo[1]);
    int node[3], planes = ttiw_locate_march(task, task->lo, task->hi, item, node), y = node[1], z = node[2];
    if (planes == 0)
        return;
    /* Along an axis of one node, the weights are zero and the neighbours are the node itself. */
    int64_t stride_x = layout->shape[0] > 1 ? plane : 0;
    int stride_y = layout->shape[1] > 1 ? (int)row : 0;
    TTIW_GLOBAL const float *flux = arrays->at[TTIW_WORK] + (node[0] - lo[0]) * plane + (y - lo[1]) * row + z - lo[2];
    float lines[2][TTIW_LINE];
    TTIW_FOR(k, 2 * TTIW_LINE) {
        int offset = k % TTIW_LINE - TTIW_MAX_RADIUS - 1;
        lines[k / TTIW_LINE][k % TTIW_LINE] =
            offset >= -radius && offset < lag ? flux[3 * (k / TTIW_LINE) * size + offset * stride_x] : 0;
    }
    const float metric_y = has_metric ? ttiw_metric(layout, arrays, 1)[y] : 1,
                metric_z = has_metric ? ttiw_metric(layout, arrays, 2)[z] : 1;
    ttiw_update_inputs coming = ttiw_fetch_for_update(task, arrays, flux, size, lag * stride_x, node[0], y, z);
    for (int x = node[0]; x < node[0] + planes; x++, flux += plane) {
        const ttiw_update_inputs inputs = coming;
        if (x + 1 < node[0] + planes)
            coming = ttiw_fetch_for_update(task, arrays, flux + plane, size, lag * stride_x, x + 1, y, z);
        int64_t at = ttiw_field_index(layout, task->first_state, x, y, z);
        const float metric_x = has_metric ? ttiw_metric(layout, arrays, 0)[x] : 1;
        float next[2];
        TTIW_FOR(u, 2) {
            TTIW_GLOBAL const float *own = flux + size * 3 * u;
            ttiw_slide(lines[u], TTIW_MAX_RADIUS + lag, inputs.fluxes[u][0]);
            float sum = 0;
            TTIW_FOR(k, TTIW_LINE) {
                int offset = k - TTIW_MAX_RADIUS;
                if (ttiw_divergence_takes(stencil, offset))
                    sum = ttiw_fmaf(metric_x * ttiw_divergence_weight(stencil, layout->weights[0], offset), lines[u][k],
                                    sum);
                if (offset == 0) {
                    sum = ttiw_add_divergence(stencil, sum, own + 2 * size, inputs.fluxes[u][2], 1, layout->weights[2],
                                              has_metric, metric_z);
                    sum = ttiw_add_divergence(stencil, sum, own + size, inputs.fluxes[u][1], stride_y,
                                              layout->weights[1], has_metric, metric_y);
                }
            }
            next[u] = ttiw_advance(stencil.term, inputs.now[u], inputs.before[u], sum, inputs.scale, inputs.w);
        }
        TTIW_FOR(u, 2)
            arrays->at[TTIW_OTHER + u][at] = next[u];
    }
}

/* Orders 12 and 16 always take two passes on a GPU. A constant radius lets the compiler issue their loads together. */
TTIW_FN void ttiw_flux_pass(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)
{
    if (task->layout.radius == 6)
        ttiw_store_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(6, TTIW_TERM_STAGGERED), false);
    else if (task->layout.radius == 8)
        ttiw_store_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(8, TTIW_TERM_STAGGERED), false);
    else
        ttiw_store_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(task->layout.radius, TTIW_TERM_STAGGERED),
                          false);
}

TTIW_FN void ttiw_update_pass(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)
{
    if (task->layout.radius == 6)
        ttiw_update_from_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(6, TTIW_TERM_STAGGERED), false);
    else if (task->layout.radius == 8)
        ttiw_update_from_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(8, TTIW_TERM_STAGGERED), false);
    else
        ttiw_update_from_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(task->layout.radius, TTIW_TERM_STAGGERED),
                                false);
}

/* Defines ttiw_NAME_flux_pass and ttiw_NAME_update_pass, for one term of the collocated scheme. */
#define TTIW_COLLOCATED_PASSES(name, term, has_metric)                                                                 \
    TTIW_FN void ttiw_##name##_flux_pass(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)               \
    {                                                                                                                  \
        ttiw_store_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(TTIW_COLLOCATED_RADIUS, term), has_metric);    \
    }                                                                                                                  \
    TTIW_FN void ttiw_##name##_update_pass(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)             \
    {                                                                                                                  \
        ttiw_update_from_fluxes(task, arrays, (uint32_t)item, ttiw_stencil_of(TTIW_COLLOCATED_RADIUS, term),           \
                                has_metric);                                                                           \
    }

TTIW_COLLOCATED_PASSES(centred, TTIW_TERM_CENTRED, false)
TTIW_COLLOCATED_PASSES(high, TTIW_TERM_HIGH_PASS, false)
TTIW_COLLOCATED_PASSES(centred_metric, TTIW_TERM_CENTRED, true)
TTIW_COLLOCATED_PASSES(high_metric, TTIW_TERM_HIGH_PASS, true)

#endif
