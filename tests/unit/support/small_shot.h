/* The first shot of a job, taken through the core alone, on the reference backend. */
#ifndef TTIW_SMALL_SHOT_H
#define TTIW_SMALL_SHOT_H

#include "propagate/time_loop.h"
#include "setup/setup.h"

/* It must stay where it is. */
typedef struct small_shot {
    ttiw_settings settings;
    ttiw_setup setup;
    ttiw_geometry geometry;
    ttiw_propagator propagator;
    ttiw_batch batch;
    double *traces; /* [receiver][sample] */
} small_shot;

/* Makes the set-up from a job file's text. Skips the test if the reference backend was not built. */
void open_shot(ttiw_context *ctx, const char *job_text, small_shot *shot);
/* Readies the propagator, and steps the shot into its traces. Safe on any thread. */
ttiw_status step_shot(small_shot *shot);
void close_shot(small_shot *shot);

#endif
