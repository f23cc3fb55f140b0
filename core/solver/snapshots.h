/* Streams a shot's snapshots to a file: one frame leaves the device while a thread writes the one before. */
#ifndef TTIW_SNAPSHOTS_H
#define TTIW_SNAPSHOTS_H

#include "base/system.h"
#include "solver/solver.h"

typedef struct ttiw_camera {
    const ttiw_solver *solver;
    const ttiw_file *file;
    int64_t first_frame; /* Of this shot, in the file. */
    ttiw_box box;        /* What this process writes of each frame. */
    void *frames[2];     /* NULL if that is nothing. */
    int64_t taken, written;
    pthread_t writer;
    bool writing;
    ttiw_context writer_context; /* Its own, for a message. */
    ttiw_status writer_status;
} ttiw_camera;

/* Close the camera even if this fails. Closing one that is all zeros does nothing. */
ttiw_status ttiw_camera_open(const ttiw_solver *solver, const ttiw_shot *shot, const ttiw_file *file,
                             ttiw_camera *camera);
void ttiw_camera_close(ttiw_camera *camera);

/* Takes a snapshot of state 0 if one is due at this step. */
ttiw_status ttiw_camera_take(ttiw_camera *camera, int64_t step);
/* Starts writing the last snapshot, if that is unlikely to mean waiting for it or for the one before. */
ttiw_status ttiw_camera_hurry(ttiw_camera *camera, int64_t step);
/* Blocks until every snapshot taken is in the file. */
ttiw_status ttiw_camera_finish(ttiw_camera *camera);

#endif
