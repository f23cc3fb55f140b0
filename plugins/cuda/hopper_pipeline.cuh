/*
 * How the Hopper kernel gets its data into shared memory.
 *
 * Tiles. The box is cut in y and z into tiles, and a block marches a tile along x through a column of planes. Each
 * thread owns a quad: four consecutive nodes along z. A row of a tile runs along z, and a lane is a quad's place in its
 * row. A step is a divergence of fluxes of gradients, so a block works with three nested tiles:
 *
 *     +--------------------------+   field tile: p and m at time t, as far as the fluxes' gradients reach
 *     |   +------------------+   |   flux tile: the coefficients, as far as the divergence reaches
 *     |   |   +----------+   |   |   inner tile: the 32 x 32 nodes that the block updates
 *   y |   |   +----------+   |   |
 *     |   +------------------+   |   Neighbouring blocks both compute the fluxes in their overlap,
 *     +--------------------------+   and so need nothing from each other.
 *                  z
 *
 * The ring. When the fluxes of plane x are computed, the field tiles of planes x to x + 4 are in shared memory, and
 * that of x + 5 is on its way. They take turns in a ring of six slots, so that each is fetched once. A thread keeps its
 * own quad of the planes behind x in registers. It also keeps a running divergence for each plane that the x flux of
 * plane x contributes to. The oldest of these sums is complete after each plane, and that plane is then updated.
 *
 *     plane      x-4  x-3  x-2  x-1   x   x+1  x+2  x+3  x+4  x+5
 *     p and m   [    registers     ][          ring          ][in flight]
 *     sums      [                 registers                  ]
 *
 * The pipeline. One thread starts every copy. The tensor memory accelerator (TMA) carries it out, and counts its bytes
 * on a barrier that the readers wait at. When the block has finished reading plane x, that thread refills three
 * buffers: the inputs of the next update, which are the fields at t - dt, scale and w; the slot of the ring, with plane
 * x + 6; and one of the two stages of coefficients, with plane x + 2. So memory is busy while the block computes. TMA
 * fills in zeros outside the grid, and the kernel tests no bounds when it reads.
 *
 * A coefficient that is the same as in the plane which its buffer holds is not copied again: see hopper_changes.cuh.
 *
 * Those figures are for the general kernel. One that needs less of the medium has room to fetch further ahead.
 */
#ifndef TTIW_HOPPER_PIPELINE_CUH
#define TTIW_HOPPER_PIPELINE_CUH

#include "bulk_copy.cuh"
#include "hopper_changes.cuh"

namespace hopper
{

template <int QUADS> struct alignas(128) tile {
    static constexpr uint32_t BYTES = QUADS * sizeof(float4);
    float4 at[QUADS];
};

enum { BEFORE_P, BEFORE_M, SCALE, W, UPDATE_INPUTS };

/* A tensor map tells TMA the layout of an array, and the size of the tile to copy from it. */
struct tensor_maps {
    CUtensorMap now[2], coefficients[TTIW_FLUX_COEFFICIENTS], update_inputs[UPDATE_INPUTS];
    uint32_t constant_coefficients, constant_inputs; /* Bit k: that array has one plane, which serves for all. */
    const float4 *plane_factors;                     /* The metric along x, if there is one. */
    change_table changes;
};

/*
 * The shared memory that TMA fills. Every thread counts the `planes` that its block has marched through, over all its
 * columns, and that count gives the stage and the barriers' phases.
 */
template <class KIND> struct pipeline {
    using field_tile = tile<FIELD_LANES * KIND::FIELD_ROWS>;
    using flux_tile = tile<FLUX_LANES * KIND::FLUX_ROWS>;
    using inner_tile = tile<LANES * ROWS>;
    static constexpr int STAGES = KIND::STAGES, INPUT_STAGES = KIND::INPUT_STAGES, RING = RADIUS + STAGES;
    static constexpr uint32_t ALL_COEFFICIENTS = (1 << KIND::FLUX_TILES) - 1;
    static constexpr uint32_t ALL_INPUTS = (1 << UPDATE_INPUTS) - 1 - (KIND::FIELDS == 1 ? 1 << BEFORE_M : 0);

    field_tile fields[RING][KIND::FIELDS];
    flux_tile coefficients[STAGES][KIND::FLUX_TILES];
    inner_tile update_inputs[INPUT_STAGES][UPDATE_INPUTS];
    float4 plane_factors[STAGES];
    column_changes<KIND> changes;
    uint64_t plane_copied[STAGES], inputs_copied[INPUT_STAGES];

    __device__ __forceinline__ void create_barriers()
    {
        TTIW_FOR(stage, STAGES)
            barrier_create(&plane_copied[stage], 1);
        TTIW_FOR(stage, INPUT_STAGES)
            barrier_create(&inputs_copied[stage], 1);
    }

    /*
     * Fetches the coefficients of plane x, and the last `count` planes of the fields that its gradients reach. A stage
     * keeps a coefficient that has not `changed`, until the end of the grid turns it to zero. The loops stay rolled,
     * because the kernel already fills the instruction cache.
     */
    __device__ __forceinline__ void fetch_plane(const tensor_maps &maps, const ttiw_layout &layout,
                                                const ttiw_column &column, int x, int stage, int last_slot, int count,
                                                uint32_t changed)
    {
        uint32_t wanted = x < (int)layout.shape[0] ? flux_tiles_of(KIND::SYMMETRY, changed) : ALL_COEFFICIENTS;
        uint64_t *barrier = &plane_copied[stage];
        barrier_expect(barrier, KIND::FIELDS * count * field_tile::BYTES + __popc(wanted) * flux_tile::BYTES +
                                    (KIND::shape().has_metric ? sizeof(float4) : 0));
        if (KIND::shape().has_metric)
            copy_quad(&plane_factors[stage], maps.plane_factors + x, barrier);
#pragma unroll 1
        for (int k = count - 1; k >= 0; k--)
            TTIW_FOR(u, KIND::FIELDS)
                copy_box(&fields[last_slot - k][u], &maps.now[u], column.state, x + RADIUS - k, column.y - KIND::HALO,
                         column.z - 2 * TTIW_QUAD, barrier, evict_normal_policy());
#pragma unroll 1
        for (int k = 0; wanted; k++, wanted >>= 1) {
            const int plane = maps.constant_coefficients >> k & 1 && x < (int)layout.shape[0] ? 0 : x;
            if (wanted & 1)
                copy_box(&coefficients[stage][k], &maps.coefficients[k], 0, plane, column.y - RADIUS,
                         column.z - TTIW_QUAD, barrier, evict_normal_policy());
        }
    }

    __device__ __forceinline__ void fetch_update_inputs(const tensor_maps &maps, const ttiw_column &column, int x,
                                                        int stage, uint32_t changed)
    {
        const uint32_t kept = x >= column.x + INPUT_STAGES ? ~changed >> TTIW_SCALE << SCALE : 0;
        const uint32_t wanted = ALL_INPUTS & ~kept;
        barrier_expect(&inputs_copied[stage], __popc(wanted) * inner_tile::BYTES);
#pragma unroll 1
        for (int k = 0; k < UPDATE_INPUTS; k++) {
            const bool is_constant = maps.constant_inputs >> k & 1, is_read_once = k >= SCALE && !is_constant;
            if (wanted >> k & 1)
                copy_box(&update_inputs[stage][k], &maps.update_inputs[k], k < SCALE ? column.state : 0,
                         is_constant ? 0 : x, column.y, column.z, &inputs_copied[stage],
                         is_read_once ? evict_first_policy() : evict_normal_policy());
        }
    }

    /* Fills the ring and every stage for a new column. One whole warp calls this, and also refill. */
    __device__ __forceinline__ void start(const tensor_maps &maps, const ttiw_layout &layout, const ttiw_column &column,
                                          uint32_t planes)
    {
        if (!is_elected())
            return;
        fence_before_copies();
#pragma unroll 1
        for (int k = 0; k < STAGES; k++)
            fetch_plane(maps, layout, column, first_plane(column) + k, (planes + k) % STAGES, RADIUS + k,
                        k == 0 ? RADIUS + 1 : 1, ~0u);
    }

    /*
     * Once every thread has read plane x, which was in this slot of the ring, refills its buffers. Copies arrive in
     * about the order that they were started, so an update's inputs, which are wanted soonest, go first. The block made
     * `earlier_updates` in the columns before this one.
     */
    __device__ __forceinline__ void refill(const tensor_maps &maps, const ttiw_layout &layout,
                                           const ttiw_column &column, int x, uint32_t planes, int slot,
                                           uint32_t earlier_updates)
    {
        /* Nothing is left to fetch after the last plane, and the next column's changes may be arriving. */
        if (x + 1 == column.end + KIND::LAG || !is_elected())
            return;
        const uint32_t changed = changes.at(column, x + STAGES);
        fence_before_copies();
        const int updated = x - KIND::LAG + INPUT_STAGES;
        if (updated >= column.x && updated < column.end)
            fetch_update_inputs(maps, column, updated, (earlier_updates + updated - column.x) % INPUT_STAGES, changed);
        if (x + STAGES < column.end + KIND::LAG)
            fetch_plane(maps, layout, column, x + STAGES, planes % STAGES, slot, 1, changed);
    }

    __device__ __forceinline__ void wait_for_plane(uint32_t planes)
    {
        barrier_wait(&plane_copied[planes % STAGES], planes / STAGES);
    }

    __device__ __forceinline__ void read_inputs(uint32_t updates, int index, ttiw_quad (&inputs)[UPDATE_INPUTS])
    {
        barrier_wait(&inputs_copied[updates % INPUT_STAGES], updates / INPUT_STAGES);
        TTIW_FOR(k, UPDATE_INPUTS)
            if (ALL_INPUTS >> k & 1)
                inputs[k] = ttiw_unpack(update_inputs[updates % INPUT_STAGES][k].at[index]);
    }

    /* The coefficients of a quad, given its index in a flux tile. Those that the kernel does not use are zero. */
    __device__ __forceinline__ void read_coefficients(uint32_t planes, int index,
                                                      ttiw_quad (&c)[TTIW_FLUX_COEFFICIENTS]) const
    {
        const flux_tile *tiles = coefficients[planes % STAGES];
        TTIW_FOR(k, TTIW_FLUX_COEFFICIENTS)
            c[k] = ttiw_zero_quad();
        TTIW_FOR(k, KIND::FLUX_TILES)
            c[coefficient_in_tile(KIND::SYMMETRY, k)] = ttiw_unpack(tiles[k].at[index]);
    }
};

/* A thread's quad of p and m on the planes that a gradient along x spans. */
template <class KIND> struct x_window {
    static constexpr int RING = pipeline<KIND>::RING;
    ttiw_quad at[KIND::FIELDS][TTIW_SPAN];
    int slot = 0; /* Of the current plane in the ring. */

    /* The ring never holds the planes behind x, so a column starts by loading its own. */
    __device__ __forceinline__ x_window(const ttiw_layout &layout, const ttiw_arrays &arrays, const ttiw_column &column,
                                        int y, int z)
    {
        const bool inside = y >= 0 && y < (int)layout.shape[1] && z >= 0 && z < (int)layout.shape[2];
        TTIW_FOR(k, TTIW_HERE) {
            const int x = first_plane(column) - TTIW_HERE + k;
            TTIW_FOR(u, KIND::FIELDS)
                at[u][k] = ttiw_load_if(ttiw_spans(KIND::shape().stencil, k) && inside && x >= 0,
                                        arrays.at[TTIW_NOW + u], ttiw_field_index(&layout, column.state, x, y, z));
        }
    }

    /* `own` is the quad's index in a field tile. */
    __device__ __forceinline__ void read_ring(const pipeline<KIND> &pipe, int own)
    {
        TTIW_FOR(u, KIND::FIELDS)
            TTIW_FOR(k, RADIUS + 1)
                at[u][TTIW_HERE + k] =
                    ttiw_unpack(pipe.fields[slot + k >= RING ? slot + k - RING : slot + k][u].at[own]);
    }

    __device__ __forceinline__ void move_on()
    {
        slot = slot + 1 == RING ? 0 : slot + 1;
        TTIW_FOR(u, KIND::FIELDS)
            TTIW_FOR(k, TTIW_HERE)
                at[u][k] = at[u][k + 1];
    }
};

} // namespace hopper

#endif
