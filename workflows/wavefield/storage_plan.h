/* How a gradient keeps the forward wavefield within its budget: where, and how much of it. */
#ifndef TTIW_STORAGE_PLAN_H
#define TTIW_STORAGE_PLAN_H

#include "propagate/propagator.h"
#include "setup/setup.h"

/* The propagator's states. The second is the scattered or the adjoint wavefield. Slots on the device follow. */
enum { TTIW_FORWARD_STATE, TTIW_SECOND_STATE, TTIW_WORKING_STATES };

/* A frame is the state after every `stride` steps, counted back from the last. A slot holds one. */
typedef struct ttiw_storage {
    uint32_t images; /* The images that it leaves room for; 0 until it is planned. */
    bool on_host;
    int64_t stride, frames;
    int64_t slots, slot_bytes;
    double sweeps; /* How often each forward step is taken, on average. */
    double error;  /* That it may add to the result. It is 0 for an exact wavefield, and for a stride that is given. */

    /* When compressed, every frame is kept in the backend's archive, and there are no slots. */
    bool compressed;
    double wavefield_error;
    int64_t archive_budget; /* Bytes of the device. */
    int64_t archive_bytes;  /* A guess, until a shot has been run; then the most that any has taken. */
    bool measured;

    int64_t shots_at_once; /* How many shots' forward wavefields the device has room for. */
    bool shared;           /* Whether the domains of a shot agreed on it. */
    bool aliased;          /* Whether the user has been warned that the stride is too long for the wavelet. */
} ttiw_storage;

/*
 * Keeps the plan if it has room for these images and still suits the wavelet. Otherwise it unloads the propagator, to
 * see how much memory is free, and makes a new plan and says what it chose.
 */
ttiw_status ttiw_plan_storage(ttiw_setup *setup, ttiw_propagator *propagator, uint32_t images, ttiw_storage *storage);

/* The most steps between frames at which a product of two wavefields does not alias. */
int64_t ttiw_safe_stride(const ttiw_setup *setup);

/* Whether these images need the forward wavefield's gradients, and not only its change in a step. */
static inline bool ttiw_needs_gradients(uint32_t images)
{
    return images & ~(1u << TTIW_IMAGE_MODULUS | 1u << TTIW_IMAGE_ENERGY);
}

const char *ttiw_storage_name(const ttiw_storage *storage);

/* How often each forward step is taken for this many backward passes. Unless every frame is kept, each starts anew. */
static inline double ttiw_sweeps_in(const ttiw_storage *storage, int passes)
{
    return storage->compressed || storage->slots + 1 == storage->frames ? storage->sweeps : passes * storage->sweeps;
}

static inline int64_t ttiw_storage_bytes(const ttiw_storage *storage)
{
    return storage->compressed ? storage->archive_bytes : storage->slots * storage->slot_bytes;
}

/* How many states the propagator needs, to keep this many shots. */
static inline int32_t ttiw_storage_states(const ttiw_storage *storage, int64_t shots)
{
    return TTIW_WORKING_STATES + (storage->on_host ? 0 : (int32_t)(shots * storage->slots));
}

#endif
