/* One shot's records against its modelled traces, in the band that the solver is set up for. */
#ifndef TTIW_COMPARISON_H
#define TTIW_COMPARISON_H

#include "workflows/inversion/band.h"

/* Set the first three members, zero the rest, and release it afterwards. */
typedef struct ttiw_comparison {
    const ttiw_solver *solver;
    const ttiw_wavelet *wavelet; /* The job's own. */
    ttiw_band band;

    float **kept;                /* Each shot's filtered records, once they have been read and if there is room. */
    double room;                 /* The bytes that are left for those. */
    ttiw_trace_filter whitening; /* A migration's, once a shot has needed it. */
    ttiw_trace_filter matching;  /* From the band's wavelet to that of the survey's first shot, if it is estimated. */
} ttiw_comparison;

void ttiw_comparison_release(ttiw_comparison *comparison);

typedef struct ttiw_shot_misfit {
    double value, scale; /* As misfit.h has them. */
} ttiw_shot_misfit;

/*
 * Replaces the modelled traces, as [receiver][sample], by the misfit's derivative. For a Born migration they are the
 * background's, and `scattered` has the reflectivity's; otherwise that is NULL.
 */
ttiw_status ttiw_compare_shot(ttiw_comparison *comparison, const ttiw_shot *shot, const ttiw_geometry *geometry,
                              double *traces, const double *scattered, ttiw_shot_misfit *misfit);

/*
 * The first shot's wavelet, as far as the band shows it. It has no samples if none was estimated. Release it even if
 * this fails.
 */
ttiw_status ttiw_get_estimated_wavelet(const ttiw_comparison *comparison, ttiw_wavelet *wavelet);

#endif
