/* How the float32 backends lay out their arrays, and the arguments that all their kernels take. */
#ifndef TTIW_LAYOUT_H
#define TTIW_LAYOUT_H

#include "stencil.h"

#define TTIW_ROW_ALIGNMENT 16 /* Floats: a cache line, and the widest vector. */
#define TTIW_METRIC_PAD 16

/*
 * The metric has an array for each axis, and then one for the fused GPU kernels, with a quad for each plane x: its
 * factor, the reciprocal of that, the factor of plane x - 4, and a float that is not used.
 */
enum { TTIW_PLANE_FACTORS = 3, TTIW_METRIC_ARRAYS };

/* The coefficients of a node, which physics.h defines. The flux needs the first TTIW_FLUX_COEFFICIENTS. */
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

/* What holds at every node of a medium. A kernel may use it to skip work, which changes no result. */
enum {
    TTIW_TILTED,   /* Nothing. */
    TTIW_VERTICAL, /* The symmetry axis is vertical, so TTIW_AXIS_X and TTIW_AXIS_Y are 0. */
    TTIW_ISOTROPIC /* Also, TTIW_MIX_P is 1 and TTIW_MIX_M is 0, so p and m do not affect each other. */
};

/*
 * Node (x, y, z) of state s is at origin + s * state_stride + x * stride[0] + y * stride[1] + z.
 *
 * At least `radius` zeros lie between rows, between planes and between states, and serve the nodes on both sides.
 * An axis of length 1 has weights of zero and, for x and y, a stride of zero and no padding.
 * A constant coefficient is stored as the plane x = 0 alone.
 *
 * A collocated problem also has a buffer for its metric, which holds ones if the problem gave none. The factor of node
 * i along axis a is at metric_origin[a] + i. Each origin is aligned as a row is, and at least TTIW_METRIC_PAD ones lie
 * before and after each array.
 */
typedef struct ttiw_layout {
    int64_t shape[3];
    int64_t stride[2];
    int64_t origin, state_stride;
    int64_t coefficient_origin[TTIW_COEFFICIENTS];
    int64_t coefficient_stride[TTIW_COEFFICIENTS]; /* Along x. */
    float weights[3][TTIW_MAX_RADIUS];             /* Of the current term, divided by the spacing. */
    float weight_ratios[TTIW_MAX_RADIUS];          /* Of each of those to the first, which all axes share. */
    float high_pass_weights[3][TTIW_MAX_RADIUS];   /* For kernels that take both collocated terms at once. */
    float high_pass_ratios[TTIW_MAX_RADIUS];
    int32_t radius, term;
    int64_t free_surface;
    int32_t metric_origin[TTIW_METRIC_ARRAYS];
    int32_t has_metric, symmetry;
} ttiw_layout;

#define TTIW_MOST_FILTER_CELLS 256
#define TTIW_FILTER_PAD 16

/*
 * A face whose lines are filtered, and where its tables lie in their buffer. Node i of a line has its gamma at
 * gamma + i and its phi at phi + i, and TTIW_FILTER_PAD zeros lie on each side of both. The line at node i of the
 * face's slow axis and j of its fast one has its Courant number at courant + i * pitch + j.
 */
typedef struct ttiw_face {
    int64_t gamma, phi, courant, pitch;
    int32_t lo, hi; /* The lines hold the nodes lo <= i < hi. They are equal if the face has no filter. */
} ttiw_face;

/* The two axes of the face that is normal to an axis, in memory order. */
TTIW_HOST_FN int ttiw_slow_axis(int normal)
{
    return normal == 0 ? 1 : 0;
}

TTIW_HOST_FN int ttiw_fast_axis(int normal)
{
    return normal == 2 ? 1 : 2;
}

/* As TTIW_IMAGE_* of plugin.h, which OpenCL cannot include. */
enum {
    TTIW_MODULUS,
    TTIW_BUOYANCY,
    TTIW_STRETCH,
    TTIW_MIXING,
    TTIW_ENERGY,
    TTIW_ROTATION,
    TTIW_IMAGES = TTIW_ROTATION + 3
};

/* The images that enter through the stiffness, counted from 0. */
#define TTIW_STIFFNESS_IMAGES 6
TTIW_HOST_FN int ttiw_stiffness_image(int k)
{
    return k < 3 ? TTIW_BUOYANCY + k : TTIW_ROTATION + k - 3;
}

/* The nodes along z that an item of imaging_kernels.h takes on a CPU. On a GPU it takes one. */
#define TTIW_HOST_RUN 64

/* The buffers that a kernel can see. */
enum {
    TTIW_NOW,                                    /* p, then m, at time t. */
    TTIW_OTHER = TTIW_NOW + 2,                   /* The other time level. */
    TTIW_MEDIUM = TTIW_OTHER + 2,                /* The coefficients. */
    TTIW_WORK = TTIW_MEDIUM + TTIW_COEFFICIENTS, /* Staging, samples, fluxes or the filter's tables. */
    TTIW_TABLE,                                  /* Points, images or a page of the archive. */
    TTIW_METRIC,
    TTIW_BUFFERS
};

/*
 * The kernels of item_kernels.h, where `name` stands for the function ttiw_name. OpenCL compiles a group when a job
 * first needs one of its kernels.
 */
#define TTIW_BASIC_KERNELS(X) X(box_in) X(box_out) X(record) X(inject) X(norm) X(norm_merge) X(stream)
#define TTIW_STAGGERED_KERNELS(X) X(flux_pass) X(update_pass)
#define TTIW_COLLOCATED_KERNELS(X) X(centred_flux_pass) X(centred_update_pass) X(high_flux_pass) X(high_update_pass)
#define TTIW_METRIC_KERNELS(X)                                                                                         \
    X(centred_metric_flux_pass) X(centred_metric_update_pass) X(high_metric_flux_pass) X(high_metric_update_pass)
#define TTIW_FILTER_KERNELS(X) X(filter_x) X(filter_y) X(filter_z)
#define TTIW_IMAGING_KERNELS(X)                                                                                        \
    X(scatter_change) X(scatter_flux) X(scatter_divergence) X(correlate_change) X(correlate_gradients)
#define TTIW_COMPRESSION_KERNELS(X) X(compress) X(decompress)
// clang-format off
#define TTIW_ITEM_KERNELS(X) \
    TTIW_BASIC_KERNELS(X) TTIW_STAGGERED_KERNELS(X) TTIW_COLLOCATED_KERNELS(X) TTIW_METRIC_KERNELS(X) \
    TTIW_FILTER_KERNELS(X) TTIW_IMAGING_KERNELS(X) TTIW_COMPRESSION_KERNELS(X)
// clang-format on

/* Those of block_kernels.h. Only a backend with fused GPU kernels has them, and their items are blocks. */
#define TTIW_BLOCK_KERNELS(X)                                                                                          \
    X(block_filter_x) X(block_filter_y) X(block_filter_z) X(block_record) X(block_inject) X(block_correlate)
#define TTIW_BLOCK_THREADS 256

typedef struct ttiw_arrays {
    TTIW_GLOBAL float *at[TTIW_BUFFERS];
} ttiw_arrays;

/* The arguments of one launch. Each kernel reads only the members that concern it. */
typedef struct ttiw_task {
    ttiw_layout layout;
    int64_t lo[3], hi[3];
    int64_t first_state, states;
    int64_t work_offset;
    int64_t count;                      /* Of points or their tiles, faces, planes in a column, or free words. */
    int64_t dry_run;                    /* Non-zero: a step writes back the old values, so that it can be timed. */
    int64_t m_is_zero;                  /* Non-zero if m is zero in all the states, and will stay so. */
    int64_t model_writes;               /* It grows whenever a coefficient is changed. */
    int64_t partner;                    /* The second state, for kernels that read two. */
    int64_t partner_swapped;            /* Non-zero if that state has its time t in the TTIW_OTHER buffers. */
    int64_t image_origins[TTIW_IMAGES]; /* Of arrays with the strides of a field; -1 for those that take no part. */
    ttiw_face faces[2];                 /* Those to filter. */
    int64_t keeps_change;               /* Non-zero to compress the change in a step, and zero for the other level. */
    float step_ratio, least_step;       /* A block's quantisation step over its mean magnitude, and a floor for it. */
} ttiw_task;

TTIW_HOST_FN ttiw_stencil ttiw_stencil_in(const ttiw_layout *layout)
{
    return ttiw_stencil_of(layout->radius, layout->term);
}

/* The z at which the task's rows enter their first 32-byte memory sector. Tiles start there. */
TTIW_HOST_FN int ttiw_first_sector(const ttiw_task *task)
{
    return (int)task->lo[2] / 8 * 8;
}

TTIW_FN int64_t ttiw_field_index(const ttiw_layout *layout, int64_t state, int64_t x, int64_t y, int64_t z)
{
    return layout->origin + state * layout->state_stride + x * layout->stride[0] + y * layout->stride[1] + z;
}

TTIW_FN int64_t ttiw_coefficient_index(const ttiw_layout *layout, int c, int64_t x, int64_t y, int64_t z)
{
    return layout->coefficient_origin[c] + x * layout->coefficient_stride[c] + y * layout->stride[1] + z;
}

/* The metric's factors along an axis, indexed by node; or the quads of TTIW_PLANE_FACTORS. */
TTIW_FN TTIW_GLOBAL const float *ttiw_metric(const ttiw_layout *layout, const ttiw_arrays *arrays, int axis)
{
    return arrays->at[TTIW_METRIC] + layout->metric_origin[axis];
}

#endif
