/*
 * Measures the error of some numerics with three pilot runs: with the numerics themselves, with a finer horizontal
 * spacing, and with both spacings finer. The last is the reference, and serves again while it is still fine enough.
 *
 * In the pairs here and in search.c, index 0 is horizontal and 1 vertical.
 */
#ifndef TTIW_TRIAL_H
#define TTIW_TRIAL_H

#include "setup/pilot.h"

typedef struct ttiw_trial {
    double spacing[2];
    double orders[2]; /* At which the error is taken to fall beyond the reference. */

    double error;    /* Against the converged traces, as far as they can be extrapolated. 0 if nothing was recorded. */
    double parts[2]; /* What each spacing alone would cause. */
    /* What the layer, the time step and the points cause. Until it is measured it is 0, and counts as horizontal. */
    double other;
} ttiw_trial;

/* Holds the gathers that trials are measured against. Set the first three members, and zero the rest. */
typedef struct ttiw_judge {
    ttiw_pilot *pilot;
    double wavelength; /* The shortest. */
    int axes[2];       /* How many of the model's axes have each spacing. */

    double spacing[2];
    float *reference;
    float *latest, *between; /* The latest trial's other two gathers. */
} ttiw_judge;

void ttiw_judge_release(ttiw_judge *judge);

/* Set the trial's spacings and orders. */
ttiw_status ttiw_judge_trial(ttiw_judge *judge, const ttiw_numerics *numerics, ttiw_trial *trial);
/* For the latest trial: takes one more run, to measure its other errors. */
ttiw_status ttiw_judge_other_errors(ttiw_judge *judge, const ttiw_numerics *numerics, ttiw_trial *trial);

/* The weights that suit a mesh best, among those that are fitted over no wider a band than `widest`. */
ttiw_weights ttiw_weights_for(const int axes[2], double wavelength, const double spacing[2], ttiw_weights widest);

#endif
