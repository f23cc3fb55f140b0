/* The adjoint run: one sweep forward through a shot, and then any number of passes backward. adjoint.c derives it. */
#ifndef TTIW_ADJOINT_H
#define TTIW_ADJOINT_H

#include "workflows/imaging/imaging.h"
#include "workflows/wavefield/store.h"

typedef struct ttiw_adjoint_run {
    const ttiw_geometry *geometry;
    uint32_t images; /* All that any pass will ask for. */
    int passes;
    bool records_sources;             /* Whether a pass will ask for the gradient by the wavelet. */
    ttiw_view modelled;               /* For the forward wavefield's traces. With no data, none are kept. */
    int64_t shots_done, shots_wanted; /* For progress reports. */

    /* Whether only the images are read, and only as far into the absorbing layer as their resampling reaches. */
    bool needs_only_images;

    /*
     * Whether compressed frames may hold the wavefield itself, as compressed_store.h explains. Every pass must then
     * send back traces that fade out at their end, and none may ask for the gradient by the wavelet.
     */
    bool may_keep_field;

    /* For keeping several shots at once. */
    int64_t more_shots;                 /* How many are kept besides this one. */
    const struct ttiw_adjoint *earlier; /* The one that was opened just before this, or NULL. */
} ttiw_adjoint_run;

typedef struct ttiw_adjoint {
    ttiw_solver *solver;
    ttiw_adjoint_run run;
    ttiw_batch batch;
    ttiw_placed receivers, sources;
    ttiw_adaptive_box boxes;
    ttiw_store store;
    int passes_done;
} ttiw_adjoint;

/* Takes the forward sweep. The struct must stay where it is. Close it even if this fails. */
ttiw_status ttiw_adjoint_open(ttiw_solver *solver, const ttiw_shot *shot, const ttiw_adjoint_run *run,
                              ttiw_adjoint *adjoint);
void ttiw_adjoint_close(ttiw_adjoint *adjoint);
#define TTIW_SCOPED_ADJOINT __attribute__((cleanup(ttiw_adjoint_close)))

typedef struct ttiw_backward_pass {
    ttiw_view traces;      /* What the receivers send back. */
    uint32_t images;       /* To leave in the propagator's engine. */
    ttiw_wavelet *wavelet; /* To add the gradient to; may be NULL. */

    /*
     * If not NULL, this is called for each frame, counted from the last. The forward wavefield is in the state given,
     * and the adjoint one in TTIW_SECOND_STATE. Only the difference between the first's time levels can be relied on.
     */
    ttiw_status (*at_frame)(void *argument, int64_t frame, int32_t forward);
    void *argument;
} ttiw_backward_pass;

/*
 * The images, and any other sum of the two wavefields' products over all frames, must still be multiplied by *factor.
 */
ttiw_status ttiw_adjoint_pass(ttiw_adjoint *adjoint, const ttiw_backward_pass *pass, double *factor);

/* ---- kept_shots.c ---- */

/*
 * Models the requests' shots, and leaves the propagator holding the adjoint runs of as many of the last as fit. Their
 * parameters only say which gradients will be wanted.
 */
ttiw_status ttiw_model_and_keep(ttiw_solver *solver, int64_t count, const ttiw_shot_request *requests);
/* The kept run that can give these gradients for a shot, or NULL. */
ttiw_adjoint *ttiw_find_kept_shot(const ttiw_solver *solver, const ttiw_shot *shot, const ttiw_adjoint_run *wanted);

#endif
