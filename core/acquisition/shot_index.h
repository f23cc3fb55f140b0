/*
 * Which traces belong to which shot, in whatever order they come. A shot is the traces with one number and one source
 * position. Evenly spaced traces are held as one run, so the index of a sorted file does not grow with its traces.
 */
#ifndef TTIW_SHOT_INDEX_H
#define TTIW_SHOT_INDEX_H

#include "acquisition/station.h"
#include "base/context.h"

#define TTIW_MOST_JITTER 1.5 /* The usual tolerance, in metres. */

typedef struct ttiw_trace_run {
    int64_t shot, first, stride, count;
    int64_t place; /* Of its first trace, once the traces are in the order of their shots. */
} ttiw_trace_run;

typedef struct ttiw_indexed_shot {
    ttiw_station source; /* Its first trace's. When the index is finished, the position is the mean. */
    int64_t traces;
    int64_t live;                 /* The traces that are not dead or auxiliary. */
    double drift[3];              /* The sum of their sources' distances from the first. */
    double least[4], greatest[4]; /* Of their receivers' x, y and z, and of the offsets in their headers. */
    bool dropped;
    int64_t last_run, next_in_bucket;
} ttiw_indexed_shot;

/* Start from zeros and a tolerance. */
typedef struct ttiw_shot_index {
    double tolerance;         /* Metres by which a source's position may vary within a shot. */
    bool splits_runs;         /* As release 1.0 did: a shot is a run of traces whose sources are exactly alike. */
    ttiw_indexed_shot *shots; /* In the order of their first traces. */
    ttiw_trace_run *runs;
    int64_t shot_count, run_count;
    int64_t trace_count; /* Once it is finished. */
    int64_t *buckets, bucket_count, latest;
} ttiw_shot_index;

/* Whether two traces' sources are one shot's. Without numbers, only a tenth of the tolerance is allowed. */
bool ttiw_is_same_shot(const ttiw_station *a, const ttiw_station *b, double tolerance);

/* Traces must come in rising order. The shot stays valid until the next call. */
ttiw_status ttiw_shot_index_add(ttiw_context *ctx, ttiw_shot_index *index, const ttiw_station *source, bool live,
                                int64_t trace, ttiw_indexed_shot **shot);
/* Removes the shots that are marked as dropped, and puts the traces of the rest in order. */
void ttiw_shot_index_finish(ttiw_shot_index *index);
/* The trace that has this place in that order. */
int64_t ttiw_shot_index_trace(const ttiw_shot_index *index, int64_t place);
void ttiw_shot_index_release(ttiw_shot_index *index);

#endif
