/*
 * A shot's forward wavefield in the backend's archive. Every frame is kept, so no step is taken twice.
 *
 * The images of the modulus and the energy need only the wavefield's change in a step, so for them a frame is that
 * change alone, and comes back as a state whose earlier level is zero. The other images need the earlier level too. The
 * change is compressed for itself even then, since it is far smaller than the two levels and their errors would swamp
 * it.
 *
 * For a reflectivity, a frame is the wavefield itself, and comes back as a state whose change is minus that. Summed by
 * parts, the image is the same if the receivers send back the differences of their traces. The error is far smaller: it
 * is white, so the adjoint wavefield picks it up in proportion to its own size, and the traces for a reflectivity are
 * mostly low frequencies, which the difference weakens. Such frames cannot give the energy, so that is summed on the
 * way forward. They do not suit the plain image, whose traces end abruptly, since the difference there would alias.
 */
#ifndef TTIW_COMPRESSED_STORE_H
#define TTIW_COMPRESSED_STORE_H

#include "workflows/wavefield/storage_plan.h"

typedef struct ttiw_compressed_store {
    const ttiw_propagator *propagator;
    ttiw_storage *storage;
    bool keeps_field;                      /* Whether a frame is the wavefield itself, and not its change in a step. */
    int64_t *first_entries;                /* Of each frame, counting from 1; or -1 if this process holds none of it. */
    int64_t entries, bytes, earlier_bytes; /* In the archive, with any earlier shots'; and those shots' alone. */
    double largest[2];                     /* The size of the last frame, by TTIW_KEEP_*. */
    bool recalling;
} ttiw_compressed_store;

/* It empties the archive, unless it is to follow an earlier shot's entries. Close the store even if this fails. */
ttiw_status ttiw_compressed_store_open(const ttiw_propagator *propagator, ttiw_storage *storage, bool keeps_field,
                                       const ttiw_compressed_store *earlier, ttiw_compressed_store *store);
void ttiw_compressed_store_close(ttiw_compressed_store *store);

/* Frames go from and to the forward state. The box is in the padded frame, or NULL if nothing is stepped. */
ttiw_status ttiw_keep_compressed(ttiw_compressed_store *store, int64_t frame, const ttiw_box *box);
/* Adds the forward state's share to the image of the energy. */
ttiw_status ttiw_add_frame_energy(const ttiw_compressed_store *store, const ttiw_box *box);
ttiw_status ttiw_recall_compressed(ttiw_compressed_store *store, int64_t frame);

#endif
