/*
 * A term of the order-8 step for capability 9. It does the portable kernel's arithmetic, but the copy engine brings
 * every tile to shared memory a plane or two ahead, z fluxes pass between lanes by shuffles, and a plane needs one
 * barrier.
 *
 * One block stays on each multiprocessor and takes column after column. Blocks keep within a few planes of each other,
 * so that the halo that one has fetched is still in L2 when its neighbour wants it.
 */
#ifndef TTIW_HOPPER_KERNEL_CUH
#define TTIW_HOPPER_KERNEL_CUH

#include "bulk_copy.cuh"
#include "quad.h"
#include "tiling.h"

namespace hopper
{

constexpr int RADIUS = 4, LANES = 16, ROWS = 24, THREADS = LANES * ROWS;
constexpr int FIELD_LANES = LANES + 2, INNER_LANES = LANES - 2;
constexpr int SLACK = 2;         /* Planes by which a block may lead the average. */
constexpr int RING = RADIUS + 2; /* The current plane, those ahead that the stencil reaches, and one on its way. */

/* These follow from a TERM in scope. */
#define STENCIL (ttiw_stencil{RADIUS, TERM})
#define SHAPE (ttiw_tile_shape{STENCIL, LANES, ROWS, false})
#define LAG (TERM == TTIW_TERM_CENTRED ? RADIUS : RADIUS - 1)
#define HALO (RADIUS + LAG)

template <int QUADS> struct alignas(128) tile {
    static constexpr uint32_t bytes = QUADS * sizeof(float4);
    float4 at[QUADS];
};
using flux_tile = tile<THREADS>;

enum { BEFORE_P, BEFORE_M, SCALE, W, UPDATE_INPUTS };

template <int TERM> struct workspace {
    using field_tile = tile<FIELD_LANES *(ROWS + HALO)>;
    using inner_tile = tile<INNER_LANES *(ROWS - HALO)>;

    field_tile fields[RING][2];
    flux_tile coefficients[2][TTIW_FLUX_COEFFICIENTS];
    flux_tile y_fluxes[2][2];
    inner_tile update_inputs[UPDATE_INPUTS];
    uint64_t plane_landed[2], inputs_landed;
};

struct tensor_maps {
    CUtensorMap now[2], coefficients[TTIW_FLUX_COEFFICIENTS], update_inputs[UPDATE_INPUTS];
};

struct pacing {
    uint32_t *planes_done; /* By all blocks together. */
    uint32_t columns;
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

/* A constant coefficient is one plane, which must still give zeros outside the grid. */
TTIW_FN int coefficient_plane(const ttiw_layout &layout, int c, int x)
{
    return x < 0 || x >= (int)layout.shape[0] ? -1 : layout.coefficient_stride[c] ? x : 0;
}

template <int TERM>
TTIW_FN void fetch_fields(workspace<TERM> &space, const tensor_maps &maps, const ttiw_column &column, int x, int slot,
                          uint64_t *barrier)
{
    TTIW_FOR(u, 2)
        copy_box(&space.fields[slot][u], &maps.now[u], column.state, x, column.y - HALO, column.z - 2 * TTIW_QUAD,
                 barrier, evict_normal_policy());
}

/* What the fluxes of plane x still lack: its coefficients, and the last `planes` planes of the fields that they reach.
 */
template <int TERM>
TTIW_FN void fetch_plane(workspace<TERM> &space, const tensor_maps &maps, const ttiw_layout &layout,
                         const ttiw_column &column, int x, int stage, int last_slot, int planes)
{
    uint64_t *barrier = &space.plane_landed[stage];
    barrier_expect(barrier,
                   2 * planes * workspace<TERM>::field_tile::bytes + TTIW_FLUX_COEFFICIENTS * flux_tile::bytes);
    for (int k = planes - 1; k >= 0; k--)
        fetch_fields(space, maps, column, x + RADIUS - k, last_slot - k, barrier);
    TTIW_FOR(c, TTIW_FLUX_COEFFICIENTS)
        copy_box(&space.coefficients[stage][c], &maps.coefficients[c], 0, coefficient_plane(layout, c, x),
                 column.y - RADIUS, column.z - TTIW_QUAD, barrier, evict_normal_policy());
}

template <int TERM>
TTIW_FN void fetch_update_inputs(workspace<TERM> &space, const tensor_maps &maps, const ttiw_layout &layout,
                                 const ttiw_column &column, int x)
{
    constexpr int INPUTS = TERM == TTIW_TERM_HIGH_PASS ? W : UPDATE_INPUTS;
    barrier_expect(&space.inputs_landed, INPUTS * workspace<TERM>::inner_tile::bytes);
    TTIW_FOR(k, INPUTS) {
        int plane = k < SCALE ? x : coefficient_plane(layout, TTIW_SCALE + k - SCALE, x);
        copy_box(&space.update_inputs[k], &maps.update_inputs[k], k < SCALE ? column.state : 0, plane, column.y,
                 column.z, &space.inputs_landed,
                 k >= SCALE && plane == x ? evict_first_policy() : evict_normal_policy());
    }
}

/* Only a hint: the wait is bounded, in case some blocks are not yet running. */
TTIW_FN uint32_t keep_pace(const pacing &pace, uint32_t planes, uint32_t seen)
{
    atomicAdd(pace.planes_done, 1);
    int needed = ((int)planes - SLACK) * (int)gridDim.x;
    for (int tries = 0; (int)seen < needed && tries < 16; tries++)
        seen = *(volatile uint32_t *)pace.planes_done;
    return *(volatile uint32_t *)pace.planes_done;
}

TTIW_FN ttiw_quad from_lane(ttiw_quad quad, int offset)
{
    TTIW_FOR(n, TTIW_QUAD)
        quad.at[n] = offset < 0 ? __shfl_up_sync(~0u, quad.at[n], 1) : __shfl_down_sync(~0u, quad.at[n], 1);
    return quad;
}

/* All warps meet here, from either of the two loops below. */
TTIW_FN void meet(void)
{
    asm volatile("bar.sync 1, %0;" ::"n"(THREADS) : "memory");
}

/* A thread's way through one column. It holds the line along x up to place HELD, and the ring holds the rest. */
template <int TERM, int HELD> struct marcher {
    ttiw_quad line[2][TTIW_SPAN];
    int y, z, slot;
    bool at_surface;

    __device__ __forceinline__ marcher(const ttiw_layout &layout, const ttiw_arrays &arrays, const ttiw_column &column)
        : y(column.y - RADIUS + (int)threadIdx.x / LANES), z(column.z + TTIW_QUAD * ((int)threadIdx.x % LANES - 1)),
          slot(0), at_surface(layout.free_surface && z == 0)
    {
        bool inside = y >= 0 && y < (int)layout.shape[1] && z >= 0 && z < (int)layout.shape[2];
        TTIW_FOR(k, HELD) {
            int x = column.x - RADIUS - TTIW_HERE + k;
            TTIW_FOR(u, 2)
                line[u][k] = ttiw_load_if(ttiw_spans(STENCIL, k) && inside && x >= 0 && x < (int)layout.shape[0],
                                          arrays.at[TTIW_NOW + u], ttiw_field_index(&layout, column.state, x, y, z));
        }
    }

    /* Computes the fluxes of the next plane, and stores those along y. */
    __device__ __forceinline__ void compute(const ttiw_layout &layout, workspace<TERM> &space, uint32_t planes,
                                            ttiw_quad (&flux)[2][3])
    {
        const int thread = (int)threadIdx.x, own = thread + thread / LANES * 2 + LAG * FIELD_LANES + 1,
                  stage = planes % 2;
        barrier_wait(&space.plane_landed[stage], planes / 2 % 2);
        TTIW_FOR(u, 2) {
            TTIW_FOR(k, TTIW_SPAN) {
                int ahead = slot + k - TTIW_HERE;
                if (k >= HELD)
                    line[u][k] = ttiw_unpack(space.fields[ahead >= RING ? ahead - RING : ahead][u].at[own]);
            }
            const float4 *centre = space.fields[slot][u].at + own;
            ttiw_quad rows[TTIW_SPAN];
            TTIW_FOR(k, TTIW_SPAN)
                rows[k] = k == TTIW_HERE || !ttiw_spans(STENCIL, k)
                              ? line[u][TTIW_HERE]
                              : ttiw_unpack(centre[(k - TTIW_HERE) * FIELD_LANES]);
            flux[u][0] = ttiw_gradient_across(STENCIL, line[u], layout.weights[0]);
            flux[u][1] = ttiw_gradient_across(STENCIL, rows, layout.weights[1]);
            flux[u][2] = ttiw_gradient_down(STENCIL, ttiw_unpack(centre[-1]), line[u][TTIW_HERE],
                                            ttiw_unpack(centre[1]), at_surface, layout.weights[2]);
        }
        ttiw_quad c[TTIW_FLUX_COEFFICIENTS];
        TTIW_FOR(k, TTIW_FLUX_COEFFICIENTS)
            c[k] = ttiw_unpack(space.coefficients[stage][k].at[thread]);
        ttiw_quad_flux(TERM, c, flux[0], flux[1]);
        TTIW_FOR(u, 2)
            space.y_fluxes[stage][u].at[thread] = ttiw_pack(flux[u][1]);
    }

    __device__ __forceinline__ void move_on()
    {
        slot = slot + 1 == RING ? 0 : slot + 1;
        TTIW_FOR(u, 2)
            TTIW_FOR(k, HELD)
                line[u][k] = line[u][k + 1];
    }
};

/* Warps whose rows are all halo have time and registers to spare, so they also drive the copies and keep the pace. */
template <int TERM>
TTIW_FN void serve(const ttiw_task &task, const ttiw_arrays &arrays, const tensor_maps &maps, const pacing &pace,
                   workspace<TERM> &space)
{
    const ttiw_layout &layout = task.layout;
    const bool copies = threadIdx.x == 0, paces = threadIdx.x == 32;
    uint32_t planes = 0, seen = 0;
    for (uint32_t index = blockIdx.x; index < pace.columns; index += gridDim.x) {
        const ttiw_column column = ttiw_column_of(&task, SHAPE, index, 0);
        const int first = column.x - RADIUS, last = column.end + LAG - 1;
        meet();
        if (copies) {
            fetch_plane(space, maps, layout, column, first, planes % 2, RADIUS, RADIUS + 1);
            fetch_plane(space, maps, layout, column, first + 1, (planes + 1) % 2, RADIUS + 1, 1);
        }
        marcher<TERM, TTIW_SPAN - 1> march(layout, arrays, column);
        for (int x = first; x <= last; x++, planes++, march.move_on()) {
            ttiw_quad flux[2][3];
            march.compute(layout, space, planes, flux);
            meet();
            if (copies && x + 1 - LAG >= column.x && x < last)
                fetch_update_inputs(space, maps, layout, column, x + 1 - LAG);
            if (copies && x + 2 <= last)
                fetch_plane(space, maps, layout, column, x + 2, planes % 2, march.slot, 1);
            if (paces)
                seen = keep_pace(pace, planes, seen);
            __syncwarp();
        }
    }
    if (paces) /* So that nobody waits for a block that has ended. */
        atomicAdd(pace.planes_done,
                  (pace.columns + gridDim.x - 1) / gridDim.x * (uint32_t)(task.count + HALO) - planes);
}

template <int TERM>
TTIW_FN void update(const ttiw_task &task, const ttiw_arrays &arrays, const pacing &pace, workspace<TERM> &space)
{
    const ttiw_layout &layout = task.layout;
    const int thread = (int)threadIdx.x, lane = thread % LANES, row = thread / LANES;
    uint32_t planes = 0, updated = 0; /* Counts that give the barriers' phases. */
    for (uint32_t index = blockIdx.x; index < pace.columns; index += gridDim.x) {
        const ttiw_column column = ttiw_column_of(&task, SHAPE, index, 0);
        meet();
        marcher<TERM, TTIW_HERE> march(layout, arrays, column);
        const bool updates =
            lane > 0 && lane < LANES - 1 && row < ROWS - LAG && march.y < (int)task.hi[1] && march.z < (int)task.hi[2];
        const int stepped = ttiw_stepped_nodes(&task, march.z),
                  inner = updates ? (row - RADIUS) * INNER_LANES + lane - 1 : 0;
        int64_t at = ttiw_field_index(&layout, column.state, column.x, march.y, march.z);
        ttiw_quad sums[2][TTIW_SPAN] = {};
        for (int done = -HALO, length = column.end - column.x; done < length; done++, planes++, march.move_on()) {
            ttiw_quad flux[2][3];
            march.compute(layout, space, planes, flux);
            TTIW_FOR(u, 2)
                ttiw_scatter_along_x(STENCIL, sums[u], flux[u][0], layout.weights[0]);
            if (done >= 0) {
                barrier_wait(&space.inputs_landed, updated++ % 2);
                const ttiw_quad scale = ttiw_unpack(space.update_inputs[SCALE].at[inner]),
                                w = ttiw_unpack(space.update_inputs[W].at[inner]);
                TTIW_FOR(u, 2) {
                    float4 next = ttiw_pack(ttiw_advance_quad(TERM, march.line[u][TTIW_HERE - LAG],
                                                              ttiw_unpack(space.update_inputs[u].at[inner]),
                                                              sums[u][TTIW_HERE - LAG], scale, w, stepped));
                    if (updates)
                        __stcs(reinterpret_cast<float4 *>(arrays.at[TTIW_OTHER + u] + at), next);
                }
                at += layout.stride[0];
            }
            TTIW_FOR(u, 2)
                sums[u][TTIW_HERE] =
                    ttiw_add_divergence_down(STENCIL, sums[u][TTIW_HERE], from_lane(flux[u][2], -1), flux[u][2],
                                             from_lane(flux[u][2], 1), march.at_surface, layout.weights[2]);
            meet();
            TTIW_FOR(u, 2) {
                const float4 *along_y = space.y_fluxes[planes % 2][u].at + (row < ROWS - LAG ? thread : thread - LANES);
                sums[u][TTIW_HERE] = ttiw_add_divergence_across(STENCIL, sums[u][TTIW_HERE], flux[u][1], along_y, LANES,
                                                                layout.weights[1]);
            }
        }
    }
}

template <int TERM>
__global__ void __launch_bounds__(THREADS, 1) step(GPU_ARGUMENT ttiw_task task, GPU_ARGUMENT ttiw_arrays arrays,
                                                   GPU_ARGUMENT tensor_maps maps, GPU_ARGUMENT pacing pace)
{
    extern __shared__ __align__(128) char memory[];
    auto &space = *reinterpret_cast<workspace<TERM> *>(memory);
    if (threadIdx.x == 0) {
        barrier_create(&space.plane_landed[0]);
        barrier_create(&space.plane_landed[1]);
        barrier_create(&space.inputs_landed);
    }
    const int first_row =
        __shfl_sync(~0u, (int)threadIdx.x / LANES, 0); /* A shuffle shows the compiler that it is uniform. */
    if (first_row >= RADIUS && first_row < ROWS - LAG)
        update(task, arrays, pace, space);
    else
        serve(task, arrays, maps, pace, space);
}

#else

template <int TERM> __global__ void step(ttiw_task, ttiw_arrays, tensor_maps, pacing)
{
    __trap();
}

#endif

} // namespace hopper

#endif
