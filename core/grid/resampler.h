/*
 * Takes values from one grid of nodes to another, with a filter along each axis in turn. It works a plane of the input
 * at a time, so that the input need never be held whole. A node's result does not depend on the box that it is asked
 * for in.
 */
#ifndef TTIW_RESAMPLER_H
#define TTIW_RESAMPLER_H

#include "base/context.h"
#include "boxes.h"

/* An output node is a weighted sum of consecutive inputs along an axis. */
typedef struct ttiw_taps {
    int64_t first, count;
    const double *weights;
} ttiw_taps;

typedef struct ttiw_resampler {
    ttiw_taps *taps[3]; /* For each output node. */
    double *weights[3];
} ttiw_resampler;

typedef struct ttiw_axis_filter {
    int64_t inputs, outputs;
    const double *centres; /* Where each output lies, in input nodes. */
    const double *widths;  /* Of each output's cell, in input nodes, to prevent aliasing. NULL only interpolates. */
    int half_length;       /* Of a windowed sinc, in cells. 1 is a triangle, whose weights are never negative. */
    bool odd;              /* The input is odd about its first node. Otherwise the end values repeat. */
} ttiw_axis_filter;

/* Start from zeros, and set all three axes. Release the resampler even if this fails. */
ttiw_status ttiw_resampler_set_axis(ttiw_context *ctx, ttiw_resampler *resampler, int axis,
                                    const ttiw_axis_filter *filter);
void ttiw_resampler_release(ttiw_resampler *resampler);
#define TTIW_SCOPED_RESAMPLER __attribute__((cleanup(ttiw_resampler_release)))

/* The inputs that a box of outputs needs. */
ttiw_box ttiw_footprint_of(const ttiw_resampler *resampler, const ttiw_box *outputs);

/* A box of outputs, a box of inputs that holds its footprint, and room to work in. Arrays are packed, z fastest. */
typedef struct ttiw_resampling {
    const ttiw_resampler *resampler;
    ttiw_box to, from;
    double *scratch;
} ttiw_resampling;

/* How many numbers the scratch must hold. */
int64_t ttiw_resampling_room(const ttiw_box *to, const ttiw_box *from);

/* Adds the part that input plane x has in the outputs. Give the planes in order. */
void ttiw_resample_plane(const ttiw_resampling *work, int64_t x, const double *plane, double *outputs);
/* The transpose: stores what the outputs give plane x. */
void ttiw_resample_plane_transposed(const ttiw_resampling *work, int64_t x, const double *outputs, double *plane);

/* A whole box at once, on all cores, between views of the two boxes. False if memory ran out. */
bool ttiw_resample(const ttiw_resampler *resampler, const ttiw_box *from_box, const ttiw_view *from,
                   const ttiw_box *to_box, const ttiw_view *to);

#endif
