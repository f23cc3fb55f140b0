#include "acquisition/trace_filter.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"

enum { TRACES_WORTH_A_THREAD = 256 };

ttiw_status ttiw_trace_filter_create(ttiw_context *ctx, int64_t samples, double interval, ttiw_trace_filter *filter)
{
    *filter = (ttiw_trace_filter){.samples = samples};
    TTIW_TRY(ttiw_fft_create(ctx, 2 * samples, &filter->fft));
    filter->count = filter->fft.size / 2 + 1;
    filter->step = 1 / (interval * (double)filter->fft.size);
    if (!(filter->gains = calloc((size_t)filter->count, sizeof *filter->gains)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < filter->count; k++)
        filter->gains[k] = 1;
    return TTIW_OK;
}

void ttiw_trace_filter_release(ttiw_trace_filter *filter)
{
    ttiw_fft_release(&filter->fft);
    free(filter->gains);
    filter->gains = NULL;
}

typedef struct filtering {
    const ttiw_trace_filter *filter;
    const ttiw_view *from, *to;
    double complex *spectra; /* One for each worker. */
} filtering;

static void filter_trace(void *argument, int worker, int64_t trace)
{
    const filtering *work = argument;
    const ttiw_trace_filter *filter = work->filter;
    const int64_t size = filter->fft.size;
    double complex *values = work->spectra + worker * size;
    for (int64_t k = 0; k < size; k++)
        values[k] = k < filter->samples ? ttiw_view_get(work->from, trace, k, 0) : 0;
    ttiw_fft_run(&filter->fft, -1, values);
    for (int64_t k = 0; k < size; k++)
        values[k] *= k < filter->count ? filter->gains[k] : conj(filter->gains[size - k]);
    ttiw_fft_run(&filter->fft, 1, values);
    for (int64_t k = 0; k < filter->samples; k++)
        ttiw_view_set(work->to, trace, k, 0, creal(values[k]) / (double)size);
}

ttiw_status ttiw_filter_traces(ttiw_context *ctx, const ttiw_trace_filter *filter, int64_t count, const ttiw_view *from,
                               const ttiw_view *to)
{
    const int workers = ttiw_workers_for(count, TRACES_WORTH_A_THREAD);
    TTIW_SCOPED double complex *spectra = calloc((size_t)(workers * filter->fft.size), sizeof *spectra);
    if (!spectra)
        return ttiw_out_of_memory(ctx);
    ttiw_parallel_for(workers, count, filter_trace, &(filtering){filter, from, to, spectra});
    return TTIW_OK;
}

double ttiw_ramp(double at, double start, double end)
{
    const double fraction = (at - start) / (end - start);
    return fraction <= 0 ? 0 : fraction < 1 ? (1 - cos(TTIW_PI * fraction)) / 2 : 1;
}
