/* The source's signature: a Ricker wavelet, or samples at their own interval. */
#ifndef TTIW_WAVELET_H
#define TTIW_WAVELET_H

#include "config/job.h"

typedef struct ttiw_wavelet {
    double frequency; /* The peak's, in Hz. */
    double highest;   /* Above this the spectrum stays 30 dB below its peak. */
    double amplitude;
    double delay; /* Of a Ricker's peak, or of the first sample. */
    double interval;
    double *samples; /* NULL for a Ricker. */
    int64_t count;
} ttiw_wavelet;

/* Release the wavelet even if this fails. */
ttiw_status ttiw_wavelet_open(const ttiw_job *job, ttiw_wavelet *wavelet);
void ttiw_wavelet_release(ttiw_wavelet *wavelet);

/* When its magnitude is greatest. */
double ttiw_wavelet_peak_time(const ttiw_wavelet *wavelet);

/* The value at a time, for a simulation that steps by dt. */
double ttiw_wavelet_at(const ttiw_wavelet *wavelet, double time, double dt);

#endif
