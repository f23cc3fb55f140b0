/* An inversion that is under way. Only the leading process has files. */
#ifndef TTIW_ITERATIONS_H
#define TTIW_ITERATIONS_H

#include "workflows/inversion/inversion.h"
#include "workflows/inversion/lbfgs.h"
#include "workflows/inversion/objective.h"
#include "workflows/inversion/preconditioner.h"

/* Where it has got to. The saved state holds this as it is, so a change here is a new version of that file. */
typedef struct ttiw_stage {
    int64_t band;
    int64_t iteration; /* Those of the band that are finished; -1 until its first gradient is. */
    int64_t evaluations;
    int64_t is_fitted; /* Whether the latest band that ended was. */
    double seconds;
    double first_misfit, fall; /* The band's misfit at its start, and the share of that which is left. */
    double dt, courant;        /* The band's time step, and the greatest Courant number that it allows. */
    ttiw_stored_decision decision;
} ttiw_stage;

typedef struct ttiw_iterations {
    ttiw_run run;
    ttiw_draft drafts[TTIW_OUTPUT_FILES];
    char *folder;

    ttiw_wavelet wavelet;        /* The job's own. */
    ttiw_decision last_decision; /* For the last band, which the solver was made for. */
    ttiw_unknowns unknowns;
    ttiw_objective objective;
    ttiw_preconditioner preconditioner;
    ttiw_lbfgs lbfgs;
    float *band_start; /* The unknowns, as the band found them. */
    ttiw_stage stage;
    double clock; /* When the stage's seconds were last brought up to date. */
} ttiw_iterations;

/* The workflow's slots. */
ttiw_status ttiw_iterations_open(ttiw_run *run);
void ttiw_iterations_close(ttiw_run *run);
ttiw_status ttiw_iterate(ttiw_solver *solver);

/* ---- saved_state.c ---- */

/* Makes all that the next iteration needs durable. */
ttiw_status ttiw_save_state(ttiw_iterations *work);
/* Every process calls this, and gets what the leader finds. Without a stopped run it changes nothing. */
ttiw_status ttiw_restore_state(ttiw_iterations *work, bool *restored);
void ttiw_remove_state(const ttiw_iterations *work);

/* ---- model_files.c ---- */

/* Names the outputs, and then lays them out. */
ttiw_status ttiw_name_model_files(ttiw_solver *solver);
ttiw_status ttiw_lay_out_model_files(ttiw_solver *solver);
/* Makes the folder of iterations. Unless the run is resumed, it removes what an earlier one left there. */
ttiw_status ttiw_prepare_folder(const ttiw_iterations *work, bool resumed);
/* Writes the history, any estimated wavelet, and the present model if it is due. */
ttiw_status ttiw_write_iteration(const ttiw_iterations *work);
ttiw_status ttiw_publish_model(ttiw_iterations *work);

#endif
