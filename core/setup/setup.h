/*
 * What the settings resolve to: the open inputs, the grid and its layer, the time axis and the backend. It is what
 * `check` prints and what a restart is recognised by. Only an update to the model or the wavelet changes it once it is
 * made, and then everything that follows from those is derived again, by ttiw_setup_derive.
 */
#ifndef TTIW_SETUP_H
#define TTIW_SETUP_H

#include "acquisition/survey.h"
#include "backend/negotiation.h"
#include "grid/scan.h"
#include "propagate/method.h"
#include "setup/assessment.h"
#include "setup/numerics.h"

/* Whether an accuracy was met, or else why not. Restart files hold these numbers. */
typedef enum { TTIW_MET, TTIW_NEEDS_FINER, TTIW_SHORT_OF_MEMORY, TTIW_HELD_BY_KEYS } ttiw_outcome;

/* What the pilot runs found, for the job's own model and wavelet. All zeros if the job asks for no accuracy. */
typedef struct ttiw_estimate {
    double error; /* 0 if they recorded nothing. */
    ttiw_outcome outcome;
    bool without_slow_wave; /* Whether a source radiates it, which the pilot runs left out. */
    double wavelength;      /* The shortest, in metres. */
} ttiw_estimate;

/* All that the pilot runs decide, so that a stopped run can go on with the same. */
typedef struct ttiw_decision {
    uint64_t inputs; /* A hash of what it was made from. */
    ttiw_numerics numerics;
    ttiw_estimate estimate;
} ttiw_decision;

typedef struct ttiw_setup {
    ttiw_context *ctx;
    const ttiw_settings *settings;
    ttiw_processes processes;

    ttiw_wavelet wavelet; /* All zeros if there is no source. */
    ttiw_model model;
    ttiw_survey survey;

    /* These stay as the job's own model and wavelet set them, so that gradients need not follow them. */
    double frequency; /* The wavelet's peak, which sized the layer and the time step. */
    ttiw_scan scan;
    ttiw_numerics numerics;
    ttiw_subgrid whole;
    ttiw_method method; /* Except its stable limit, which follows updates. */
    ttiw_binding backend;

    ttiw_estimate estimate;
    uint64_t decided_from; /* As ttiw_decision's inputs. */

    /* These follow updates. */
    bool updated;       /* Then the estimate is no longer of this model and wavelet. */
    ttiw_medium medium; /* Except its mesh, which stays. */
    ttiw_extremes extremes;
    ttiw_assessment assessment;
    int64_t device_bytes;
} ttiw_setup;

/*
 * A set-up is made in two stages, so that the quick checks, the caller's included, come before the slow ones. The first
 * opens the inputs and reads the geometry. The second reads the whole model, and chooses everything that is automatic.
 * The set-up and its settings must stay where they are. Close it even if either stage fails.
 */
ttiw_status ttiw_setup_open(ttiw_context *ctx, const ttiw_settings *settings, const ttiw_processes *processes,
                            ttiw_setup *setup);
/* It follows an earlier decision, unless that is NULL or was made for another job. */
ttiw_status ttiw_setup_settle(ttiw_setup *setup, const ttiw_decision *earlier);
/*
 * Chooses everything again, for the wavelet and the sampling that it has now. No plan of its backend may be in use. The
 * mesh and the layer go by the job's own model, and the time step by the updated one, unless dt is above 0.
 */
ttiw_status ttiw_setup_settle_again(ttiw_setup *setup, const ttiw_decision *earlier, double dt);
void ttiw_setup_close(ttiw_setup *setup);

/* Brings the members that follow updates up to date, from the extremes and the wavelet. */
ttiw_status ttiw_setup_derive(ttiw_setup *setup);

static inline int ttiw_domain_count(const ttiw_setup *setup)
{
    return (int)setup->settings->solver.domains.value;
}

static inline bool ttiw_has_aperture(const ttiw_setup *setup)
{
    return setup->settings->boundary.aperture.stated;
}

/* ---- discretise.c ---- */

/* Makes the mesh and its layer for these numerics, in place of any that there were. It reads nothing. */
ttiw_status ttiw_lay_out_mesh(ttiw_setup *setup, const ttiw_numerics *numerics);
/* Averages the model as it now is onto the mesh, and finds the longest stable step. */
ttiw_status ttiw_fill_mesh(ttiw_setup *setup, double *limit);
/* How long before time zero the earliest source begins. */
double ttiw_lead_of_sources(const ttiw_setup *setup);
/* From the method's stable limit, unless dt is above 0. */
ttiw_status ttiw_settle_time(ttiw_setup *setup, double dt);

/* ---- sizing.c ---- */

/* The model's nodes that a shot's outputs cover. */
ttiw_box ttiw_box_of_shot(const ttiw_setup *setup, const ttiw_shot *shot);

/* The radius of solver.near_field, in metres. A short spread keeps most of its traces all the same. */
double ttiw_near_field_of(const ttiw_setup *setup, const ttiw_geometry *geometry);

ttiw_subgrid ttiw_subgrid_of_shot(const ttiw_setup *setup, const ttiw_shot *shot);
ttiw_subgrid ttiw_largest_subgrid(const ttiw_setup *setup);
/* What the process with the most to hold asks of its backend. */
ttiw_problem ttiw_largest_problem(const ttiw_setup *setup, int32_t states);

/* What a run keeps on the host for its stations, and for the traces of one batch. */
int64_t ttiw_host_bytes(const ttiw_setup *setup);

/* Settles the backend, the batch and whether the box adapts. */
ttiw_status ttiw_settle_backend(ttiw_setup *setup);

#endif
