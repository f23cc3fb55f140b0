/* What Born modelling, its adjoint and migration share. */
#ifndef TTIW_IMAGING_CORE_H
#define TTIW_IMAGING_CORE_H

#include "solver/solver.h"

/* ---- parameters.c ---- */

/* A caller's ttiw_parameters, checked. A view that takes no part has no data. */
typedef struct ttiw_parameter_views {
    ttiw_view model[TTIW_UPDATABLE], wavelet;
    ttiw_wavelet sampling; /* Of the wavelet, with no samples. */
} ttiw_parameter_views;

ttiw_status ttiw_import_parameters(const ttiw_solver *solver, const ttiw_parameters *theirs,
                                   ttiw_parameter_views *ours);
ttiw_status ttiw_refuse_parameter(ttiw_context *ctx, int property, const int64_t node[3], double value,
                                  const char *rule);
/* Refuses values that are not finite. */
ttiw_status ttiw_check_parameters(const ttiw_solver *solver, const ttiw_parameter_views *values);
/* The sampling, with the wavelet view's samples if `copied`, and otherwise zeros. Release it even if this fails. */
ttiw_status ttiw_wavelet_of_views(ttiw_context *ctx, const ttiw_parameter_views *views, bool copied,
                                  ttiw_wavelet *wavelet);

/* ---- chain_rule.c: between the user's parameters on the model, and the backend's images on the window ---- */

uint32_t ttiw_images_of(const ttiw_view *parameters);
ttiw_status ttiw_write_changes(const ttiw_engine *engine, const ttiw_view *changes);
ttiw_status ttiw_clear_images(const ttiw_engine *engine, uint32_t images);
/* Adds the images times a factor. The nodes outside the model count for those on its edge, whose values they have. */
ttiw_status ttiw_add_gradients(const ttiw_engine *engine, double factor, const ttiw_view *gradients);

/* ---- playback.c ---- */

/* The transpose of recording: what `count` traces give `rows` steps from `first` on, times a factor. */
typedef struct ttiw_playback {
    const ttiw_timing *timing;
    const ttiw_view *traces;
    int64_t count;
    double factor;
} ttiw_playback;

ttiw_status ttiw_play_back(const ttiw_playback *playback, int64_t first, int64_t rows, const ttiw_point_set *receivers);

/* ---- adjoint.c ---- */

typedef struct ttiw_adjoint_run {
    const ttiw_shot *shot;
    ttiw_view traces;
    int64_t shots_done, shots_wanted; /* For progress reports. */
    uint32_t images;                  /* To leave in the engine. */
    ttiw_wavelet *wavelet;            /* To add the gradient to; may be NULL. */

    /* If not NULL, the traces are modelled first, and this then makes residuals of them. */
    ttiw_status (*make_residuals)(void *argument);
    void *argument;
} ttiw_adjoint_run;

/* The images must still be multiplied by *factor. */
ttiw_status ttiw_run_adjoint(ttiw_solver *solver, const ttiw_adjoint_run *run, double *factor);

/* Refuses a job that has no shot to linearise. */
ttiw_status ttiw_check_linearisable(const ttiw_solver *solver);
/* Of a staged shot. */
ttiw_coverage ttiw_linear_coverage(const ttiw_solver *solver, uint32_t images);

#endif
