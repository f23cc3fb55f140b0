/*
 * The nodes that one shot is computed on: a box of the mesh, with the absorbing layer around it.
 *
 * They are counted in three frames, which differ only in where their zero is. Along one axis:
 *
 *     mesh      0 ........... inner.lo ====================== inner.hi ......... shape
 *     padded         0 -layer- |                                     | -layer- |
 *     held                          0 -halo- | this domain | -halo- |
 *                    |--- trim[0] --|                               |- trim[1]-|
 *
 * - The mesh's frame starts at the model's first node. `inner` is in it, and is the whole mesh or the shot's aperture.
 *   For a mirror migration it starts above the mesh, and the nodes there repeat the top plane.
 *   Outputs and gradients are on the model's own nodes, which mesh.h relates to these.
 * - The padded frame starts at the layer's outer edge. It is the same on every process that shares the shot, so points,
 *   the adaptive box and the domains' cuts are in it.
 * - The held frame is the backend's. It starts at the first node that this process holds, and is the padded frame
 *   unless the shot is cut into domains.
 */
#ifndef TTIW_SUBGRID_H
#define TTIW_SUBGRID_H

#include "grid/medium.h"

typedef struct ttiw_subgrid {
    const ttiw_medium *medium;
    ttiw_box inner;
    int64_t layer[3][2]; /* Cells before and after it. */
    bool free_surface;
    int64_t trim[3][2]; /* Cells of the padded box, at each end, which only other processes hold. */

    double squeeze;    /* The metric at a thin layer's outer edge; 0 if the layer is a sponge. */
    double centred_dt; /* The time step that the damping is centred in; 0 if it lags by half a step. */
} ttiw_subgrid;

/* The model's nodes within `aperture` metres, along x and y, of a box of them. */
ttiw_box ttiw_aperture_box(const ttiw_grid *model, const ttiw_box *span, double aperture);
/* The part of the whole mesh that holds those. */
ttiw_subgrid ttiw_subgrid_around(const ttiw_subgrid *whole, const ttiw_box *span, double aperture);

/* In the padded frame: all nodes, and those that this process holds. */
ttiw_box ttiw_padded_box(const ttiw_subgrid *subgrid);
ttiw_box ttiw_held_box(const ttiw_subgrid *subgrid);
void ttiw_held_shape(const ttiw_subgrid *subgrid, int64_t shape[3]);

/* The mesh's node at each frame's node 0. It is negative where the layer lies outside the mesh. */
static inline int64_t ttiw_padded_start(const ttiw_subgrid *subgrid, int axis)
{
    return subgrid->inner.lo[axis] - subgrid->layer[axis][0];
}

static inline int64_t ttiw_held_start(const ttiw_subgrid *subgrid, int axis)
{
    return ttiw_padded_start(subgrid, axis) + subgrid->trim[axis][0];
}

ttiw_box ttiw_padded_to_held(const ttiw_subgrid *subgrid, const ttiw_box *box);
ttiw_box ttiw_held_to_padded(const ttiw_subgrid *subgrid, const ttiw_box *box);
ttiw_box ttiw_mesh_to_held(const ttiw_subgrid *subgrid, ttiw_box box);
ttiw_box ttiw_held_to_mesh(const ttiw_subgrid *subgrid, ttiw_box box);

/*
 * The mesh's node whose values a held node has. A sponge holds the earth beyond an aperture, as far as the mesh goes. A
 * thin layer repeats the aperture's edge, since its filter needs an earth that does not change across it.
 */
int64_t ttiw_node_of_values(const ttiw_subgrid *subgrid, int axis, int64_t held);
/* The same for a box. */
ttiw_box ttiw_box_of_values(const ttiw_subgrid *subgrid, const ttiw_box *held);

/*
 * What is taken to the model's grid. The pressure is only interpolated. An image also loses what that grid would alias.
 * So does an energy, but by a filter that keeps it positive.
 */
typedef enum { TTIW_FOR_PRESSURE, TTIW_FOR_IMAGE, TTIW_FOR_ENERGY } ttiw_resampled_kind;

/* From held nodes to the model's. Release the resampler even if this fails. */
ttiw_status ttiw_resampler_to_model(const ttiw_subgrid *subgrid, ttiw_resampled_kind kind, ttiw_resampler *resampler);

/* ---- subgrid_read.c ---- */

/* What a backend is given for a box in the held frame: the medium as it now is, with a sponge's damping added. */
ttiw_read_result ttiw_subgrid_read(const ttiw_subgrid *subgrid, const ttiw_box *box, const ttiw_properties *out);
/* vp before any update, which is what the layer goes by. */
ttiw_read_result ttiw_subgrid_read_original_vp(const ttiw_subgrid *subgrid, const ttiw_box *box, double *vp);
/* Bit k: ttiw_subgrid_read gives the same property k everywhere. */
uint32_t ttiw_subgrid_constants(const ttiw_subgrid *subgrid);
/* The rock's own vp, from the vp and the damping that ttiw_subgrid_read gave. */
double ttiw_uncentred_vp(const ttiw_subgrid *subgrid, double vp, double damping);

/* The nodes of the padded box that an image on the model's grid depends on. */
ttiw_box ttiw_box_for_images(const ttiw_subgrid *subgrid);

#endif
