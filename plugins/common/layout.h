/* How the float32 backends lay out their arrays, and the arguments that all their kernels take. */
#ifndef TTIW_LAYOUT_H
#define TTIW_LAYOUT_H

#include "portable.h"

#define TTIW_MAX_RADIUS 8
#define TTIW_ROW_ALIGNMENT 16 /* Floats: a cache line, and the widest vector. */

enum {
    TTIW_SHEAR,
    TTIW_AXIS_X,
    TTIW_AXIS_Y,
    TTIW_AXIS_Z,
    TTIW_MIX_P,
    TTIW_MIX_M,
    TTIW_FLUX_COEFFICIENTS,
    TTIW_SCALE = TTIW_FLUX_COEFFICIENTS,
    TTIW_W,
    TTIW_COEFFICIENTS
};

/*
 * Node (x, y, z) of state s is at origin + s * state_stride + x * stride[0] + y * stride[1] + z.
 *
 * At least `radius` zeros lie between rows, between planes and between states, and serve the nodes on both sides.
 * An axis of length 1 has weights of zero and, for x and y, a stride of zero and no padding.
 * A constant coefficient is stored as the plane x = 0 alone.
 */
typedef struct ttiw_layout {
    int64_t shape[3];
    int64_t stride[2];
    int64_t origin, state_stride;
    int64_t coefficient_origin[TTIW_COEFFICIENTS];
    int64_t coefficient_stride[TTIW_COEFFICIENTS]; /* Along x. */
    float weights[3][TTIW_MAX_RADIUS];             /* Of the staggered difference, over the spacing. */
    int32_t radius, free_surface;
} ttiw_layout;

/* The buffers that a kernel can see. */
enum {
    TTIW_NOW,                                    /* p, then m, at time t. */
    TTIW_OTHER = TTIW_NOW + 2,                   /* The other time level. */
    TTIW_MEDIUM = TTIW_OTHER + 2,                /* The coefficients. */
    TTIW_WORK = TTIW_MEDIUM + TTIW_COEFFICIENTS, /* Staging, samples or fluxes. */
    TTIW_TABLE,                                  /* Points. */
    TTIW_BUFFERS
};

/* The kernels of items.h, each a loop over independent items. */
#define TTIW_ITEM_KERNELS(X)                                                                                           \
    X(box_in) X(box_out) X(record) X(inject) X(norm) X(norm_merge) X(flux_pass) X(update_pass) X(stream)

typedef struct ttiw_arrays {
    TTIW_GLOBAL float *at[TTIW_BUFFERS];
} ttiw_arrays;

typedef struct ttiw_task {
    ttiw_layout layout;
    int64_t lo[3], hi[3];
    int64_t first_state, states;
    int64_t work_offset;
    int64_t count;     /* Of points, of tiles of points, or of planes that a block marches through. */
    int64_t rehearsal; /* Non-zero: a step writes back the values that it found. */
} ttiw_task;

/* The weight in D- of a flux that lies `offset` nodes on, from -radius to radius - 1. */
TTIW_FN float ttiw_divergence_weight(const float *weights, int offset)
{
    return offset < 0 ? -weights[-offset - 1] : weights[offset];
}

TTIW_FN int64_t ttiw_field_index(const ttiw_layout *layout, int64_t state, int64_t x, int64_t y, int64_t z)
{
    return layout->origin + state * layout->state_stride + x * layout->stride[0] + y * layout->stride[1] + z;
}

TTIW_FN int64_t ttiw_coefficient_index(const ttiw_layout *layout, int c, int64_t x, int64_t y, int64_t z)
{
    return layout->coefficient_origin[c] + x * layout->coefficient_stride[c] + y * layout->stride[1] + z;
}

#endif
