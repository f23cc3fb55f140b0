/*
 * Common-image gathers. What is stacked has, for each place, some traces in depth: the gather's own if it is by offset,
 * and one for each subsurface offset if it is by angle.
 */
#ifndef TTIW_GATHERS_H
#define TTIW_GATHERS_H

#include "workflows/migration/stack_planes.h"

/* ---- gather_plan.c ---- */

typedef struct ttiw_gather_plan {
    bool by_offset;
    double (*places)[3]; /* In the model's fractional nodes. */
    ttiw_axis place_axis, trace_axis;
    int64_t stacked_traces;

    /* By angle. The two wavefields are compared at up to `lags` steps to either side of a place, along x and y. */
    int64_t lags[2], lag_cells[2];  /* A step is that many of the mesh's cells. */
    double largest_lag, ring_width; /* In metres. Each stacked trace holds a ring of subsurface offsets. */
} ttiw_gather_plan;

/* All zeros if the job asks for no gathers. Release the plan even if this fails. */
ttiw_status ttiw_gather_plan_create(const ttiw_setup *setup, ttiw_gather_plan *plan);
void ttiw_gather_plan_release(ttiw_gather_plan *plan);
uint64_t ttiw_hash_gather_plan(const ttiw_gather_plan *plan);
/* At the peak frequency, and the geometric mean of the model's least and greatest vp. */
double ttiw_middle_wavelength(const ttiw_setup *setup);

/* ---- columns.c ---- */

/* One shot's share of the gathers. */
typedef struct ttiw_shot_gathers {
    const ttiw_solver *solver;
    const ttiw_gather_plan *plan;
    ttiw_sharpener sharpener;
    int64_t count, *places; /* Those inside the shot's aperture, by their indices, rising. */
    ttiw_point *centres;    /* Of each, in the padded frame. */
    ttiw_resampler to_model;
    int64_t depths;  /* Of the padded frame. */
    double *traces;  /* [place][stacked trace][the model's depth]. */
    double *columns; /* By offset, the image under each place. By angle, the stacked traces in the padded frame. */
    double *buffers; /* For ttiw_visit_places. */
} ttiw_shot_gathers;

/* For a shot that has begun, with this aperture. Close the gathers even if this fails. */
ttiw_status ttiw_shot_gathers_open(const ttiw_solver *solver, const ttiw_gather_plan *plan, const ttiw_box *box,
                                   ttiw_shot_gathers *gathers);
void ttiw_shot_gathers_close(ttiw_shot_gathers *gathers);

/* A field of the backend's, less another if that is not -1. */
typedef struct ttiw_field_change {
    int32_t state, field, less;
} ttiw_field_change;

/* Gets one or two quantities, each as [lag along x][lag along y][depth in the padded frame]. */
typedef void (*ttiw_place_visitor)(ttiw_shot_gathers *gathers, int64_t place, double *const lattices[2]);
/* Interpolates the quantities around each of the shot's places in turn. The domains of a shot call this together. */
ttiw_status ttiw_visit_places(ttiw_shot_gathers *gathers, const ttiw_field_change *quantities, int count,
                              ttiw_place_visitor visit);

/* Takes a column of an image to the model's depths, and stores it sharpened along z, times a factor. */
void ttiw_sharpen_column(const ttiw_shot_gathers *gathers, const double *column, double factor, double *trace);

/* ---- angle_gathers.c ---- */

/* A backward pass's at_frame. */
ttiw_status ttiw_correlate_across_places(void *gathers, int64_t frame, int32_t forward);
/* Fills in the traces. The factor is that of the pass's image. */
ttiw_status ttiw_finish_correlation(ttiw_shot_gathers *gathers, double factor);
/* From a place's stacked traces to those of its gather. */
ttiw_status ttiw_transform_to_angles(const ttiw_setup *setup, const ttiw_gather_plan *plan, const double *rings,
                                     double *gather);

/* ---- offset_gathers.c ---- */

/* Call the first after the reflectivity's pass, and the second after a pass of traces times their offsets. */
ttiw_status ttiw_read_image_under_places(ttiw_shot_gathers *gathers, double factor);
ttiw_status ttiw_sort_by_offset(ttiw_shot_gathers *gathers, double factor);

/* ---- gathers.c ---- */

ttiw_status ttiw_put_gathers(const ttiw_shot_gathers *gathers, ttiw_partial_image *image);
ttiw_status ttiw_write_gathers(const ttiw_solver *solver, const ttiw_gather_plan *plan, const ttiw_partial_image *stack,
                               const ttiw_draft *drafts);

#endif
