/* A shot's forward wavefield, kept as the solver's storage plans, and handed back frame by frame from last to first. */
#ifndef TTIW_HISTORY_H
#define TTIW_HISTORY_H

#include "solver/reach.h"
#include "solver/spread.h"

typedef struct ttiw_history {
    ttiw_solver *solver;
    const ttiw_batch *batch;
    ttiw_spread sources;
    ttiw_reach reach;
    int64_t *held;      /* The frame in each slot that is in use, rising. Frames count from 1, and 0 is rest. */
    int64_t depth;      /* How many are in use. */
    int64_t frame;      /* That the forward state is at. */
    int64_t next_kept;  /* The frame to keep next. */
    int64_t steps_done; /* For progress reports. */
    char *host_slots;
} ttiw_history;

/* For a staged shot, whose receivers span a box. Close the history even if this fails. */
ttiw_status ttiw_history_open(ttiw_solver *solver, const ttiw_batch *batch, const ttiw_box *receivers,
                              ttiw_history *history);
void ttiw_history_close(ttiw_history *history);

/* The batch's after_step, for the first sweep. */
ttiw_status ttiw_history_keep(void *history, int64_t step, const ttiw_box *box);

/* Finds a state that holds the wavefield after this step, or -1 if that is no frame. Steps must come last to first. */
ttiw_status ttiw_history_recall(ttiw_history *history, int64_t step, int32_t *state);

#endif
