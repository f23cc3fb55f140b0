#include "grid/tiles.h"

#include <stdlib.h>

#include "base/system.h"

enum { TILE_NODES = 1 << 18, LONGEST_RUN = 512, ROWS = 24 };

typedef struct round_of_tiles {
    const ttiw_tile_walk *walk;
    ttiw_tile tiles[TTIW_MOST_WORKERS];
    ttiw_read_result results[TTIW_MOST_WORKERS];
} round_of_tiles;

/* Long along the axis that the files store fastest, so that reads are too. */
static void size_tiles(const ttiw_model *model, const int64_t shape[3], int64_t size[3])
{
    const int fastest = ttiw_model_fastest_axis(model);
    int middle = fastest == 1 ? 2 : 1, slowest = 3 - fastest - middle;
    size[fastest] = TTIW_CEIL_DIV(shape[fastest], TTIW_CEIL_DIV(shape[fastest], LONGEST_RUN));
    size[middle] = TTIW_MIN(shape[middle], TTIW_MAX(ROWS, TILE_NODES / size[fastest] / shape[slowest]));
    size[slowest] = TTIW_MIN(shape[slowest], TILE_NODES / size[fastest] / size[middle]);
}

static void visit_tile(void *argument, int worker, int64_t slot)
{
    (void)worker;
    round_of_tiles *round = argument;
    round->results[slot] = round->walk->visit(round->walk->argument, &round->tiles[slot]);
}

ttiw_status ttiw_walk_tiles(const ttiw_model *model, const ttiw_tile_walk *walk)
{
    int64_t size[3], counts[3], count = 1, room = 1;
    size_tiles(model, walk->shape, size);
    for (int a = 0; a < 3; a++) {
        if (walk->largest[a] > 0)
            size[a] = TTIW_CEIL_DIV(walk->shape[a], TTIW_CEIL_DIV(walk->shape[a], walk->largest[a]));
        count *= counts[a] = TTIW_CEIL_DIV(walk->shape[a], size[a]);
        room *= size[a] + (walk->shape[a] > 1 ? 2 * walk->halo : 0);
    }
    const int rank = ttiw_rank_in(walk->shared_by), ranks = ttiw_size_of(walk->shared_by);
    const int64_t begin = count * rank / ranks, end = count * (rank + 1) / ranks;
    if (begin == end)
        return TTIW_OK;
    int workers = (int)TTIW_MIN(ttiw_worker_count(), end - begin);
    const int arrays = TTIW_PROPERTY_COUNT + walk->spare_arrays;
    TTIW_SCOPED double *scratch = ttiw_allocate_large((size_t)(room * workers * arrays), sizeof *scratch);
    if (!scratch)
        return ttiw_out_of_memory(model->ctx);

    round_of_tiles round = {.walk = walk};
    for (int64_t first = begin; first < end; first += workers) {
        int slots = (int)TTIW_MIN(workers, end - first);
        for (int slot = 0; slot < slots; slot++) {
            ttiw_tile *tile = &round.tiles[slot];
            *tile = (ttiw_tile){.index = first + slot, .worker = slot};
            for (int64_t a = 2, rest = tile->index; a >= 0; rest /= counts[a--]) {
                tile->box.lo[a] = rest % counts[a] * size[a];
                tile->box.hi[a] = TTIW_MIN(tile->box.lo[a] + size[a], walk->shape[a]);
            }
            for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
                tile->arrays.of[k] = scratch + (slot * arrays + k) * room;
            for (int k = 0; k < walk->spare_arrays; k++)
                tile->spare[k] = scratch + (slot * arrays + TTIW_PROPERTY_COUNT + k) * room;
        }
        ttiw_parallel_for(workers, slots, visit_tile, &round);
        for (int slot = 0; slot < slots; slot++) {
            TTIW_TRY(ttiw_model_status(model, round.results[slot]));
            if (walk->collect)
                TTIW_TRY(walk->collect(walk->argument, &round.tiles[slot]));
        }
        TTIW_TRY(ttiw_poll(model->ctx));
    }
    return TTIW_OK;
}
