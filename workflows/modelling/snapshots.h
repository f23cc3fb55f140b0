/*
 * Streams a shot's snapshots to a file: one frame leaves the device while a thread writes the one before. Or it hands
 * each to a callback, on the calling thread.
 */
#ifndef TTIW_SNAPSHOTS_H
#define TTIW_SNAPSHOTS_H

#include "base/system.h"
#include "propagate/propagator.h"
#include "workflows/run/run.h"

typedef struct ttiw_snapshots {
    const ttiw_propagator *propagator;
    const ttiw_outputs *outputs;
    const ttiw_run *run;
    int64_t first_frame;              /* Of this shot, in the file. */
    const ttiw_shot_request *request; /* With the callback, if there is no run. */

    ttiw_box box;     /* What this process writes of each frame. */
    ttiw_box covered; /* The part of that within the shot's aperture. The rest stays zero. */
    void *frames[2];  /* NULL if it writes nothing. */

    /* If the mesh is not the model's grid, the frames hold a box of it, and the writing thread interpolates them. */
    ttiw_resampler resampler;
    ttiw_box footprint;
    float *interpolated;

    int64_t taken, written;
    pthread_t writer;
    bool writing;
    ttiw_context writer_context; /* The thread's own, since it may not share the solver's. */
    ttiw_status writer_status;
} ttiw_snapshots;

/* Sets the box and the frames of some outputs, as the settings say. */
ttiw_status ttiw_plan_snapshots(const ttiw_solver *solver, ttiw_outputs *outputs);

/* Set the first five members, for a shot that has begun. Close it even if this fails. */
ttiw_status ttiw_snapshots_open(ttiw_snapshots *snapshots, const ttiw_box *aperture);
void ttiw_snapshots_close(ttiw_snapshots *snapshots);

/* A batch's before_step. Takes a snapshot of state 0 if one is due. */
ttiw_status ttiw_snapshots_before_step(void *snapshots, int64_t step);
/* Blocks until every snapshot taken is in the file. */
ttiw_status ttiw_snapshots_finish(ttiw_snapshots *snapshots);

#endif
