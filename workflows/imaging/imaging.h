/* Born modelling, and its transpose, the gradient. */
#ifndef TTIW_IMAGING_H
#define TTIW_IMAGING_H

#include "acquisition/trace_filter.h"
#include "propagate/time_loop.h"
#include "workflows/run/solver.h"

extern const ttiw_workflow ttiw_born, ttiw_gradient, ttiw_illumination;

/* Traces that follow each other in memory, indexed by trace and sample. */
static inline ttiw_view ttiw_view_of_gather(double *traces, int64_t samples)
{
    return (ttiw_view){sizeof(ttiw_view), TTIW_FLOAT64, traces, {samples, 1, 0}};
}

static inline ttiw_status ttiw_filter_gather(ttiw_context *ctx, const ttiw_trace_filter *filter, int64_t count,
                                             double *traces)
{
    const ttiw_view view = ttiw_view_of_gather(traces, filter->samples);
    return ttiw_filter_traces(ctx, filter, count, &view, &view);
}

/* Refuses a job whose shots do not start from rest. */
ttiw_status ttiw_check_linearisable(const ttiw_solver *solver);
/* Which nodes the steps must cover to make these images, for a shot that has begun. */
ttiw_coverage ttiw_linear_coverage(const ttiw_propagator *propagator, uint32_t images);

/* Makes a filter whose gains are the spectrum that a reflector's image should have. Release it even if this fails. */
ttiw_status ttiw_find_image_spectrum(const ttiw_setup *setup, ttiw_trace_filter *spectrum);

#endif
