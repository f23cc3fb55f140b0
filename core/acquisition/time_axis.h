/* The time axis: the step, how many are taken, and the samples that are kept. */
#ifndef TTIW_TIME_AXIS_H
#define TTIW_TIME_AXIS_H

#include "acquisition/sinc.h"
#include "acquisition/wavelet.h"
#include "grid/scheme.h"

typedef struct ttiw_time_axis {
    double dt;
    int64_t lead_steps;     /* Before time zero, where the record starts. */
    int64_t recorded_steps; /* That span the record. */
    int64_t steps;          /* Both, and those that the filters need past its end. */
    int64_t samples;
    ttiw_time_filter filter; /* From dt to the sample interval. */

    bool warped;              /* Whether time dispersion is removed, from the filter's output. */
    int64_t filtered_samples; /* That the filter makes: the record's, or if warped, all that the steps give. */
} ttiw_time_axis;

static inline double ttiw_time_of_step(const ttiw_time_axis *timing, int64_t step)
{
    return (double)(step - timing->lead_steps) * timing->dt;
}

/* The step at the time of the filter's first sample. */
static inline int64_t ttiw_first_filtered_step(const ttiw_time_axis *timing)
{
    return timing->warped ? 0 : timing->lead_steps;
}

/* What the time step is chosen from. */
typedef struct ttiw_step_rule {
    ttiw_scheme scheme;
    double limit; /* The longest stable step. */
    bool remove_dispersion;
} ttiw_step_rule;

ttiw_status ttiw_settle_time_axis(ttiw_context *ctx, const ttiw_time_settings *settings, const ttiw_step_rule *rule,
                                  const ttiw_wavelet *wavelet, ttiw_time_axis *timing);

/* A sample is a weighted sum of this many consecutive steps, from its first tap on. Some may lie outside the run. */
int64_t ttiw_sample_taps(const ttiw_time_axis *timing);
int64_t ttiw_first_tap(const ttiw_time_axis *timing, int64_t sample);
double ttiw_tap_weight(const ttiw_time_axis *timing, int64_t sample, int64_t step);

#endif
