/* How a gradient keeps the forward wavefield within its budget: where, and how much of it. */
#ifndef TTIW_STORAGE_H
#define TTIW_STORAGE_H

#include "base/context.h"

/* The engine's states. Slots on the device follow. */
enum { TTIW_FORWARD_STATE, TTIW_PARTNER_STATE, TTIW_WORKING_STATES };

/* A frame is the state after every `stride` steps, counted back from the last. A slot holds one. */
typedef struct ttiw_storage {
    uint32_t images; /* That it leaves room for; 0 until it is planned. */
    bool on_host;
    int64_t stride, frames;
    int64_t slots, slot_bytes;
    double sweeps;
} ttiw_storage;

/* Keeps the solver's plan if that has room for these images. Otherwise it frees the engine, and says what it chose. */
ttiw_status ttiw_plan_storage(ttiw_solver *solver, uint32_t images);

const char *ttiw_storage_name(const ttiw_storage *storage);

static inline int32_t ttiw_storage_states(const ttiw_storage *storage)
{
    return TTIW_WORKING_STATES + (storage->on_host ? 0 : (int32_t)storage->slots);
}

#endif
