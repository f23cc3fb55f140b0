/*
 * A shot's forward wavefield, handed back frame by frame from last to first.
 *
 * The slots are used as a stack. On the way forward, the checkpoint schedule picks the frames to push. On the way back,
 * a wanted frame is either on top, and is popped, or is computed again from the one on top, pushing others on the way.
 * Keeping every frame is the same thing with enough slots. Compressed frames take no slots; see
 * compressed_store.h.
 */
#ifndef TTIW_STORE_H
#define TTIW_STORE_H

#include "propagate/time_loop.h"
#include "workflows/wavefield/compressed_store.h"

typedef struct ttiw_store {
    ttiw_propagator *propagator;
    ttiw_storage *storage;
    const ttiw_batch *batch;
    const ttiw_adaptive_box *boxes;
    const struct ttiw_store *earlier; /* Of the shot before, if that is to be kept too; or else NULL. */
    ttiw_box imaged;                  /* The nodes whose images are wanted, in the padded frame. */
    bool keeps_field;                 /* As compressed_store.h explains. Only compressed frames can. */

    int32_t first_slot; /* Its state, on the device. */
    ttiw_placed sources;
    int64_t *held;      /* The frame in each slot that is in use, rising. Frames count from 1, and 0 is rest. */
    int64_t depth;      /* How many are in use. */
    int64_t frame;      /* The one that the forward state holds. */
    int64_t next_kept;  /* The frame to keep next. */
    int64_t steps_done; /* For progress reports. */
    char *host_slots;
    ttiw_compressed_store compressed;
} ttiw_store;

/* Set the first seven members, for a shot that has begun. Close the store even if this fails. */
ttiw_status ttiw_store_open(ttiw_store *store);
void ttiw_store_close(ttiw_store *store);

/* Where a step's wavefields are correlated. It is empty if there is nowhere. */
ttiw_box ttiw_imaged_at(const ttiw_store *store, int64_t step);

/* The batch's after_step, for the first sweep. */
ttiw_status ttiw_store_keep(void *store, int64_t step, const ttiw_box *box);

/* Finds a state that holds the wavefield after this step, or -1 if that is no frame. Steps must come last to first. */
ttiw_status ttiw_store_recall(ttiw_store *store, int64_t step, int32_t *state);
/* Makes it ready to hand all the frames back, after they have been recalled or another shot has been stepped. */
void ttiw_store_rewind(ttiw_store *store);

#endif
