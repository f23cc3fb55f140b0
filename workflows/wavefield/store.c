#include "workflows/wavefield/store.h"

#include <stdlib.h>

#include "base/system.h"
#include "workflows/wavefield/checkpoint_schedule.h"

/* The steps from rest to a frame. */
static int64_t steps_before(const ttiw_store *store, int64_t frame)
{
    const ttiw_storage *storage = store->storage;
    return TTIW_MAX(0, store->propagator->method->time.steps - (storage->frames - frame) * storage->stride);
}

static void plan_next(ttiw_store *store, int64_t wanted)
{
    store->next_kept = store->frame + ttiw_next_checkpoint(wanted - store->frame, store->storage->slots - store->depth);
}

ttiw_status ttiw_store_open(ttiw_store *store)
{
    const ttiw_propagator *propagator = store->propagator;
    const ttiw_storage *storage = store->storage;
    const int64_t steps = propagator->method->time.steps;
    if (storage->compressed)
        return ttiw_compressed_store_open(propagator, store->storage, store->keeps_field,
                                          store->earlier ? &store->earlier->compressed : NULL, &store->compressed);
    store->first_slot = store->earlier ? store->earlier->first_slot + (int32_t)storage->slots : TTIW_WORKING_STATES;
    store->sources = (ttiw_placed){.sources = true, .rows = steps};
    TTIW_TRY(ttiw_place_points(propagator, store->batch->shots, 1, &store->sources));
    TTIW_TRY(ttiw_feed_sources(propagator, store->batch->shots, 1, &store->sources, store->batch->wavelet, 0, steps));
    store->held = calloc((size_t)storage->slots + 1, sizeof *store->held);
    store->host_slots =
        ttiw_allocate_large(1 + (storage->on_host ? (size_t)(storage->slots * storage->slot_bytes) : 0), 1);
    if (!store->held || !store->host_slots)
        return ttiw_out_of_memory(propagator->ctx);

    plan_next(store, storage->frames);
    return TTIW_OK;
}

void ttiw_store_close(ttiw_store *store)
{
    ttiw_placed_release(&store->sources);
    ttiw_compressed_store_close(&store->compressed);
    free(store->held);
    free(store->host_slots);
}

/* Copies the forward state into the last slot in use if `keeps`, and otherwise out of it. */
static ttiw_status move(const ttiw_store *store, bool keeps)
{
    const ttiw_engine *engine = &store->propagator->engine;
    const ttiw_storage *storage = store->storage;
    const int32_t slot = store->first_slot + (int32_t)store->depth - 1;
    if (!storage->on_host)
        return ttiw_engine_copy(engine, keeps ? slot : TTIW_FORWARD_STATE, keeps ? TTIW_FORWARD_STATE : slot);
    const ttiw_box whole = ttiw_whole_box(engine->problem.shape);
    char *memory = store->host_slots + (store->depth - 1) * storage->slot_bytes;
    TTIW_FOR_EACH_FIELD(field, engine->state.arrays) {
        const ttiw_view view = ttiw_packed_view(&whole, engine->problem.type, memory);
        memory += ttiw_box_nodes(&whole) * engine->problem.type;
        TTIW_TRY((keeps ? ttiw_engine_read : ttiw_engine_write)(engine, TTIW_FORWARD_STATE, field, &whole, &view));
    }
    return TTIW_OK;
}

/* Follows each step on the way to the wanted frame, and keeps a checkpoint where the schedule says. */
static ttiw_status note_step(ttiw_store *store, int64_t step, int64_t wanted)
{
    if (step + 1 != steps_before(store, store->frame + 1))
        return TTIW_OK;
    if (++store->frame != store->next_kept || store->frame == wanted)
        return TTIW_OK;
    store->held[store->depth++] = store->frame;
    plan_next(store, wanted);
    return move(store, true);
}

static ttiw_box imaged_part(const ttiw_store *store, const ttiw_box *box)
{
    ttiw_box part;
    return box && ttiw_intersect(box, &store->imaged, &part) ? part : (ttiw_box){0};
}

ttiw_box ttiw_imaged_at(const ttiw_store *store, int64_t step)
{
    return imaged_part(store, ttiw_adaptive_box_at(store->boxes, step));
}

ttiw_status ttiw_store_keep(void *argument, int64_t step, const ttiw_box *box)
{
    ttiw_store *store = argument;
    if (!store->storage->compressed)
        return note_step(store, step, store->storage->frames);
    if (step + 1 != steps_before(store, store->frame + 1))
        return TTIW_OK;
    const ttiw_box lit = imaged_part(store, box), kept = ttiw_imaged_at(store, step);
    if (store->keeps_field)
        TTIW_TRY(ttiw_add_frame_energy(&store->compressed, &lit));
    return ttiw_keep_compressed(&store->compressed, ++store->frame, ttiw_box_nodes(&kept) > 0 ? &kept : NULL);
}

static ttiw_status recompute(ttiw_store *store, int64_t wanted)
{
    ttiw_propagator *propagator = store->propagator;
    const ttiw_states forward = {TTIW_FORWARD_STATE, 1};
    store->frame = store->depth > 0 ? store->held[store->depth - 1] : 0;
    TTIW_TRY(store->depth > 0 ? move(store, false) : ttiw_engine_zero(&propagator->engine, forward));
    plan_next(store, wanted);
    for (int64_t step = steps_before(store, store->frame); store->frame < wanted; step++) {
        TTIW_TRY(ttiw_propagator_step(propagator, forward, ttiw_adaptive_box_at(store->boxes, step),
                                      &store->sources.set, step));
        TTIW_TRY(note_step(store, step, wanted));
        TTIW_TRY(ttiw_report_steps(propagator, store->batch, ++store->steps_done));
    }
    return TTIW_OK;
}

ttiw_status ttiw_store_recall(ttiw_store *store, int64_t step, int32_t *state)
{
    const ttiw_storage *storage = store->storage;
    const int64_t later = store->propagator->method->time.steps - 1 - step,
                  wanted = storage->frames - later / storage->stride;
    *state = later % storage->stride == 0 ? TTIW_FORWARD_STATE : -1;
    if (*state >= 0 && storage->compressed)
        return ttiw_recall_compressed(&store->compressed, wanted);
    if (*state < 0 || wanted == store->frame)
        return TTIW_OK;
    if (store->depth == 0 || store->held[store->depth - 1] != wanted)
        return recompute(store, wanted);
    if (storage->on_host)
        TTIW_TRY(move(store, false));
    else
        *state = store->first_slot + (int32_t)store->depth - 1;
    store->depth--;
    return TTIW_OK;
}

/* If every frame had a slot, they are all still there, and the last is at most one stride's steps from the top one. */
void ttiw_store_rewind(ttiw_store *store)
{
    const ttiw_storage *storage = store->storage;
    store->depth = storage->slots + 1 == storage->frames ? storage->slots : 0;
    store->frame = -1;
    store->compressed.recalling = false;
}
