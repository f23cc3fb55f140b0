/* Walks a grid in tiles on all cores, so that set-up needs memory for a few tiles and never for the model. */
#ifndef TTIW_TILES_H
#define TTIW_TILES_H

#include "grid/model.h"

#define TTIW_MOST_SPARE_ARRAYS 5

typedef struct ttiw_tile {
    ttiw_box box;
    int64_t index;
    int worker;
    ttiw_properties arrays;                /* Scratch, each with room for the box and its halo. */
    double *spare[TTIW_MOST_SPARE_ARRAYS]; /* More of the same. */
} ttiw_tile;

typedef struct ttiw_tile_walk {
    int64_t shape[3];
    int64_t largest[3]; /* The most nodes of a tile along each axis; zeros for what suits the model's files. */
    int halo, spare_arrays;
    const ttiw_group *shared_by; /* If not NULL, each member walks only its own run of the tiles. */
    void *argument;
    /* Each tile is visited on any thread, and then collected on the calling one, in order. `collect` may be NULL. */
    ttiw_read_result (*visit)(void *argument, const ttiw_tile *tile);
    ttiw_status (*collect)(void *argument, const ttiw_tile *tile);
} ttiw_tile_walk;

/* A tile's `worker` is below TTIW_MOST_WORKERS, and no other tile has the same until it has been collected. */
ttiw_status ttiw_walk_tiles(const ttiw_model *model, const ttiw_tile_walk *walk);

#endif
