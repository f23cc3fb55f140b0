/* The time axis: the step, how many are taken, and the samples that are kept. */
#ifndef TTIW_TIMING_H
#define TTIW_TIMING_H

#include "acquisition/sinc.h"
#include "acquisition/wavelet.h"

typedef struct ttiw_timing {
    double dt, limit;
    int64_t recorded_steps; /* That span the record. */
    int64_t steps;          /* With those that the anti-alias filter needs past its end. */
    int64_t samples;
    ttiw_time_filter filter; /* From dt to the sample interval. */
} ttiw_timing;

ttiw_status ttiw_settle_timing(const ttiw_job *job, const ttiw_wavelet *wavelet, double limit, ttiw_timing *timing);

/* A sample is a weighted sum of this many consecutive steps, from its first tap on. Some may lie outside the run. */
int64_t ttiw_sample_taps(const ttiw_timing *timing);
int64_t ttiw_first_tap(const ttiw_timing *timing, int64_t sample);
double ttiw_tap_weight(const ttiw_timing *timing, int64_t sample, int64_t step);

#endif
