#include "workflows/wavefield/compressed_store.h"

#include <stdlib.h>

#include "propagate/domain.h"

/*
 * Waves below these shares of the last frame's largest are kept to the same absolute error as those at them. A
 * reflectivity fades out where the illumination is weak, so it needs little of them.
 */
#define QUIET 0.003
#define QUIET_FOR_REFLECTIVITY 0.25

ttiw_status ttiw_compressed_store_open(const ttiw_propagator *propagator, ttiw_storage *storage, bool keeps_field,
                                       const ttiw_compressed_store *earlier, ttiw_compressed_store *store)
{
    *store =
        (ttiw_compressed_store){propagator, storage, keeps_field, calloc((size_t)storage->frames + 1, sizeof(int64_t))};
    if (!store->first_entries)
        return ttiw_out_of_memory(propagator->ctx);
    if (!earlier)
        return ttiw_engine_start_archive(&propagator->engine, storage->archive_budget);
    store->entries = earlier->entries;
    store->bytes = store->earlier_bytes = earlier->bytes;
    return TTIW_OK;
}

void ttiw_compressed_store_close(ttiw_compressed_store *store)
{
    free(store->first_entries);
}

static ttiw_status add_entry(ttiw_compressed_store *store, int32_t kept, const ttiw_box *box)
{
    ttiw_storage *storage = store->storage;
    ttiw_compression compression = {sizeof compression,
                                    TTIW_FORWARD_STATE,
                                    kept,
                                    .box = *box,
                                    .error = storage->wavefield_error,
                                    .quiet =
                                        (store->keeps_field ? QUIET_FOR_REFLECTIVITY : QUIET) * store->largest[kept]};
    TTIW_TRY(ttiw_engine_compress(&store->propagator->engine, &compression));
    store->entries++;
    store->largest[kept] = compression.largest;
    storage->archive_bytes =
        TTIW_MAX(storage->measured ? storage->archive_bytes : 0, compression.bytes - store->earlier_bytes);
    store->bytes = compression.bytes;
    storage->measured = true;
    return TTIW_OK;
}

ttiw_status ttiw_keep_compressed(ttiw_compressed_store *store, int64_t frame, const ttiw_box *box)
{
    const ttiw_propagator *propagator = store->propagator;
    const bool gradients = ttiw_needs_gradients(store->storage->images);
    ttiw_box wider = box ? *box : (ttiw_box){0}, part;
    for (int a = 0; a < 3 && box && gradients; a++) {
        wider.lo[a] -= ttiw_step_radius(propagator->method->scheme);
        wider.hi[a] += ttiw_step_radius(propagator->method->scheme);
    }
    store->first_entries[frame] = -1;
    if (!ttiw_held_part(propagator, &wider, &part))
        return TTIW_OK;
    store->first_entries[frame] = store->entries;
    if (store->keeps_field) {
        const ttiw_states forward = {TTIW_FORWARD_STATE, 1};
        TTIW_TRY(ttiw_engine_swap(&propagator->engine, forward));
        TTIW_TRY(add_entry(store, TTIW_KEEP_OTHER, &part));
        return ttiw_engine_swap(&propagator->engine, forward);
    }
    TTIW_TRY(add_entry(store, TTIW_KEEP_CHANGE, &part));
    return gradients ? add_entry(store, TTIW_KEEP_OTHER, &part) : TTIW_OK;
}

ttiw_status ttiw_add_frame_energy(const ttiw_compressed_store *store, const ttiw_box *box)
{
    ttiw_pairing pairing = {sizeof pairing, 1u << TTIW_IMAGE_ENERGY, TTIW_FORWARD_STATE, TTIW_SECOND_STATE};
    return ttiw_held_part(store->propagator, box, &pairing.box)
               ? ttiw_engine_correlate(&store->propagator->engine, &pairing)
               : TTIW_OK;
}

ttiw_status ttiw_recall_compressed(ttiw_compressed_store *store, int64_t frame)
{
    const ttiw_engine *engine = &store->propagator->engine;
    const int64_t first = store->first_entries[frame];
    if (!store->recalling)
        TTIW_TRY(ttiw_engine_zero(engine, (ttiw_states){TTIW_FORWARD_STATE, 1}));
    store->recalling = true;
    if (first < 0)
        return TTIW_OK;
    if (ttiw_needs_gradients(store->storage->images))
        TTIW_TRY(ttiw_engine_decompress(engine, first + 1, TTIW_FORWARD_STATE));
    return ttiw_engine_decompress(engine, first, TTIW_FORWARD_STATE);
}
