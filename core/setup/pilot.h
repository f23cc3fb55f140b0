/* Pilot runs model a few of a job's shots on vertical sections, to see how the traces depend on the numerics. */
#ifndef TTIW_PILOT_H
#define TTIW_PILOT_H

#include "setup/section.h"

#define TTIW_MOST_SECTIONS 3

/* It must stay where it is. */
typedef struct ttiw_pilot {
    const ttiw_setup *job;
    ttiw_binding *backend;
    ttiw_section sections[TTIW_MOST_SECTIONS];
    int section_count;
    ttiw_wavelet wavelet;
    ttiw_time_settings time;
    double silence;          /* A pressure below this is taken for round-off. */
    int64_t traces, samples; /* Of a gather, which holds every section's. */

    double growth; /* Of the spacing from the top to the bottom, in the latest run. */
} ttiw_pilot;

/* Close the pilot even if this fails. */
ttiw_status ttiw_pilot_open(const ttiw_setup *job, ttiw_binding *backend, double duration, ttiw_pilot *pilot);
void ttiw_pilot_close(ttiw_pilot *pilot);

/*
 * Stores a gather, to free() even if this fails. The numerics' spacing along x is the one along each section. The job's
 * own time step, thickness of layer and interpolation are used only if `as_the_job` is true. The traces are weighted by
 * time, so that late arrivals count as they do on a plot.
 */
ttiw_status ttiw_pilot_run(ttiw_pilot *pilot, const ttiw_numerics *numerics, bool as_the_job, float **gather);

/* The stable limit of a section, scaled from its fastest rock to the model's. It takes no steps. */
ttiw_status ttiw_pilot_limit(ttiw_pilot *pilot, const ttiw_numerics *numerics, double *limit);

/*
 * The mean over one section's traces of (a - b).(c - d), each divided by the trace's energy in `scale`. With the same
 * pair twice, its root is the error that an accuracy refers to. It is 0 if no wave has reached a receiver.
 */
double ttiw_product_of_differences(const ttiw_pilot *pilot, int section, const float *const a_b[2],
                                   const float *const c_d[2], const float *scale);

#endif
