/* A band of frequencies: its filter, and the set-up that computes it. */
#ifndef TTIW_BAND_H
#define TTIW_BAND_H

#include "acquisition/trace_filter.h"
#include "workflows/run/solver.h"

typedef struct ttiw_band {
    double top, bottom; /* In Hz. The top may be infinite, and the bottom 0. */
    int64_t iterations;
    int32_t misfit;
} ttiw_band;

int ttiw_count_bands(const ttiw_inversion_settings *settings);
/* `wavelet` is the job's own. */
ttiw_band ttiw_band_at(const ttiw_inversion_settings *settings, const ttiw_wavelet *wavelet, int index);
/* Release the filter even if this fails. */
ttiw_status ttiw_band_filter_create(ttiw_context *ctx, const ttiw_band *band, int64_t samples, double interval,
                                    ttiw_trace_filter *filter);

/* Gives the solver the band's wavelet and a sample interval to suit, for its set-up to be settled with. */
ttiw_status ttiw_tune_to_band(ttiw_solver *solver, const ttiw_wavelet *wavelet, const ttiw_band *band);

#endif
