/*
 * How the Hopper kernel shares a box among the multiprocessors.
 *
 * One block stays on each multiprocessor and takes column after column, a column being a tile by a run of planes along
 * x. Each tile is cut into columns of one full length, and perhaps a shorter one at the end of the box. Full columns
 * are dealt out in rounds, one to each block, and the blocks that get none in the last round share the short ones:
 *
 *     block 0    [ full      ][ full      ]
 *     block 1    [ full      ][ full      ]
 *     block 2    [ full      ][short][short]      a spare block
 *
 * Neighbouring tiles overlap in what they read. So blocks also keep pace: they count their planes on a shared counter,
 * and one that is ahead of the average waits. What it has fetched is then still in L2 when its neighbours want it.
 */
#ifndef TTIW_HOPPER_SCHEDULE_CUH
#define TTIW_HOPPER_SCHEDULE_CUH

#include "hopper_kinds.cuh"

namespace hopper
{

struct schedule {
    uint32_t columns, full_columns; /* Numbered as by ttiw_column_of, so the full ones come first. */
    uint32_t blocks, spare_blocks;
    uint32_t most_planes;  /* More than any block marches through. */
    uint32_t *planes_done; /* By all blocks together. It is zero between launches. */
};

/* Chooses the length with which the blocks finish soonest, and sets it as task->count. */
static schedule make_schedule(const ttiw_variant &variant, ttiw_task *task)
{
    const int64_t halo = ttiw_halo(variant.shape.stencil), overhead = halo + 1; /* A column's extra cost, in planes. */
    const int64_t planes = task->hi[0] - task->lo[0], processors = variant.resident;
    const int64_t tiles =
        task->states * ttiw_tiles_along_y(task, variant.shape) * ttiw_tiles_along_z(task, variant.shape);
    const int64_t fewest = TTIW_CEIL_DIV(planes, TTIW_MIN(variant.planes, LONGEST_COLUMN));
    schedule best = {};
    int64_t least_time = INT64_MAX;
    for (int64_t wanted = fewest; wanted <= planes && wanted < fewest + processors; wanted++) {
        int64_t length = TTIW_CEIL_DIV(planes, wanted);
        const int64_t cuts = TTIW_CEIL_DIV(planes, length), full = cuts * tiles,
                      rounds = TTIW_CEIL_DIV(full, processors);
        const int64_t spare = TTIW_MIN(rounds * processors - full, tiles),
                      turns = spare ? TTIW_CEIL_DIV(tiles, spare) : 0;
        /* The least length for which turns x (planes - cuts x length + overhead) <= length + overhead. */
        const int64_t balanced =
            spare ? TTIW_CEIL_DIV(turns * (planes + overhead) - overhead, turns * cuts + 1) : length;
        /* A tile has at most one short column, and that must be no longer than the others. */
        length = TTIW_MIN(length, TTIW_MAX(balanced, TTIW_CEIL_DIV(planes, cuts + 1)));
        const int64_t time = rounds * (length + overhead);
        if (time >= least_time)
            continue;
        const bool has_short = cuts * length < planes;
        least_time = time;
        task->count = length;
        best.columns = (uint32_t)(has_short ? full + tiles : full);
        best.full_columns = (uint32_t)full;
        best.spare_blocks = (uint32_t)(has_short ? spare : 0);
        best.blocks = (uint32_t)TTIW_MIN(full + best.spare_blocks, processors);
        best.most_planes = (uint32_t)time;
    }
    return best;
}

/* A block starts with the column of its own number. The result is past the last column when it has had them all. */
TTIW_FN uint32_t next_column(const schedule &work, uint32_t index)
{
    if (index >= work.full_columns)
        return index + work.spare_blocks;
    return index + work.blocks < work.full_columns + work.spare_blocks ? index + work.blocks : work.columns;
}

/* The one thread of a block that keeps it in step with the others. No result depends on it. */
struct pacer {
    static constexpr int SLACK = 1; /* Planes by which a block may lead the average. */
    uint32_t seen = 0;              /* The counter a plane ago. Reading it early hides the load's latency. */

    /* The wait is bounded, because nothing promises that all blocks run at once. */
    __device__ __forceinline__ void count_plane(const schedule &work, uint32_t planes)
    {
        const volatile uint32_t *counter = work.planes_done;
        asm volatile("red.relaxed.gpu.global.add.u32 [%0], 1;" ::"l"(work.planes_done));
        const int needed = ((int)planes - SLACK) * (int)work.blocks;
#pragma unroll 1
        for (int tries = 0; (int)seen < needed && tries < 16; tries++)
            seen = *counter;
        seen = *counter;
    }

    /* Counts the planes that the block did not have, so that none waits for it. The last block clears the counter. */
    __device__ __forceinline__ void finish(const schedule &work, uint32_t planes)
    {
        const uint32_t rest = work.most_planes - planes;
        if (atomicAdd(work.planes_done, rest) + rest == work.most_planes * work.blocks)
            *work.planes_done = 0;
    }
};

} // namespace hopper

#endif
