/* Turns rows of samples, one for each step, into traces at the output's interval. It keeps only the rows it needs. */
#ifndef TTIW_RECORDER_H
#define TTIW_RECORDER_H

#include <ttiwave/plugin.h>

#include "acquisition/time_axis.h"

/* Samples move between the host and the backend this many steps at a time. */
#define TTIW_CHUNK_STEPS 64

typedef struct ttiw_recorder {
    const ttiw_time_axis *timing;
    ttiw_view traces;   /* Indexed by trace and sample. With no data, the rows go nowhere. */
    ttiw_view filtered; /* The filter's output: the traces or, if time is warped, the recorder's own memory. */
    int64_t count;      /* Of traces. */
    int32_t type;       /* Of the rows. */
    char *ring;
    int64_t ring_rows, taps;
    double *weights;
    int64_t samples_done;
} ttiw_recorder;

/* Release the recorder even if this fails. */
ttiw_status ttiw_recorder_create(ttiw_context *ctx, const ttiw_time_axis *timing, const ttiw_view *traces,
                                 int64_t count, int32_t type, ttiw_recorder *recorder);
void ttiw_recorder_release(ttiw_recorder *recorder);

/* How many rows it keeps. */
int64_t ttiw_ring_rows(const ttiw_time_axis *timing);
/* Where a step's row goes. The rows of a chunk follow each other. */
void *ttiw_recorder_row(const ttiw_recorder *recorder, int64_t step);

/* Stores the samples that the first `rows` rows settle. Call it after each chunk. False if any is not finite. */
bool ttiw_recorder_flush(ttiw_recorder *recorder, int64_t rows);

/* After the last flush: removes time dispersion, if the time axis says to. */
ttiw_status ttiw_recorder_finish(ttiw_context *ctx, const ttiw_recorder *recorder);

/*
 * These two also serve the playback. The first makes a view of memory, to free(), for the filter's samples. The second
 * removes time dispersion from those, or applies the transpose of that.
 */
ttiw_status ttiw_allocate_filtered(ttiw_context *ctx, const ttiw_time_axis *timing, int64_t count, int32_t type,
                                   ttiw_view *filtered);
ttiw_status ttiw_warp_traces(ttiw_context *ctx, const ttiw_time_axis *timing, bool transposed, int64_t count,
                             const ttiw_view *from, const ttiw_view *to);

#endif
