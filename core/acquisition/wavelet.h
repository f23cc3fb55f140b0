/* The source's signature: a Ricker wavelet, or samples at their own interval. */
#ifndef TTIW_WAVELET_H
#define TTIW_WAVELET_H

#include "acquisition/settings.h"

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
ttiw_status ttiw_wavelet_open(ttiw_context *ctx, const ttiw_wavelet_settings *settings, ttiw_wavelet *wavelet);
void ttiw_wavelet_release(ttiw_wavelet *wavelet);
#define TTIW_SCOPED_WAVELET __attribute__((cleanup(ttiw_wavelet_release)))

/* Finds `frequency` and `highest` from the samples. It leaves them as they are if every sample is zero. */
ttiw_status ttiw_wavelet_measure(ttiw_context *ctx, ttiw_wavelet *wavelet);

/* When its magnitude is greatest. */
double ttiw_wavelet_peak_time(const ttiw_wavelet *wavelet);

/* How long before time zero it begins, if it is fired this much later. 0 if it begins after that. */
double ttiw_wavelet_lead(const ttiw_wavelet *wavelet, double delay);

/* The value at a time, for a simulation that steps by dt. */
double ttiw_wavelet_at(const ttiw_wavelet *wavelet, double time, double dt);

/* The transpose of that: adds to the samples. */
void ttiw_wavelet_add(ttiw_wavelet *wavelet, double time, double dt, double amount);

/* A wavelet with no samples yet, timed as this one's are. A Ricker counts as one sample for each step. */
ttiw_wavelet ttiw_wavelet_sampling(const ttiw_wavelet *wavelet, double start, double dt, int64_t steps);

#endif
