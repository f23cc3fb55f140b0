/*
 * The fused step of order 8, staggered or collocated, for compute capability 9. It does the arithmetic of tile_terms.h.
 * Read hopper_pipeline.cuh first, for the tiles and how their data arrives. hopper_kinds.cuh has the forms that are
 * compiled, and hopper_schedule.cuh deals out the columns.
 *
 * A block's warps have three roles. None computes the corners of the flux tile, which no divergence reaches:
 *
 *         +-------+        inner, 8 warps: all the fluxes, their divergence and the update
 *         |   Y   |        Y halo, 2 warps: the y fluxes of four rows on each side; one also starts the copies
 *     +---+-------+---+    Z halo, 2 warps: the z fluxes of one lane at each end of a row; one also keeps pace
 *     | Z | inner | Z |
 *     +---+-------+---+    The y fluxes pass through shared memory. An inner warp holds four whole rows, so the
 *         |   Y   |        z fluxes pass by shuffles, and through shared memory only from the Z halo.
 *         +-------+
 *
 * There is room for only one plane of fluxes, so two barriers guard it. Arriving at one and waiting there are separate
 * acts, and a warp does other work in between, so it is seldom held up. For each plane:
 *
 *     an inner warp                                    a halo warp
 *     wait: plane_copied                               wait: plane_copied
 *     compute the fluxes                               compute the fluxes
 *     wait: fluxes_read, of the plane before           wait: fluxes_read, of the plane before
 *     store the y fluxes                               store the y or z fluxes
 *     wait: inputs_copied, and load them
 *     arrive: fluxes_written                           arrive: fluxes_written
 *     scatter the x fluxes, and update plane x - lag
 *     shuffle the z fluxes
 *     wait: fluxes_written                             wait: fluxes_written
 *     add the z and y divergence                       refill the pipeline, or keep pace
 *     arrive: fluxes_read
 *
 * A warp has read all that TMA copied for the plane before it arrives at fluxes_written. So that barrier also says that
 * the pipeline's buffers may be refilled.
 */
#ifndef TTIW_HOPPER_KERNEL_CUH
#define TTIW_HOPPER_KERNEL_CUH

#include "hopper_pipeline.cuh"
#include "hopper_schedule.cuh"

namespace hopper
{

constexpr int INNER_THREADS = LANES * ROWS, Y_HALO_THREADS = 2 * RADIUS * LANES, Z_HALO_THREADS = 2 * ROWS;
constexpr int THREADS = INNER_THREADS + Y_HALO_THREADS + Z_HALO_THREADS;

template <class KIND> struct workspace {
    pipeline<KIND> pipe;
    tile<INNER_THREADS + Y_HALO_THREADS> y_fluxes[KIND::TERMS][KIND::FIELDS];
    tile<Z_HALO_THREADS> z_fluxes[KIND::TERMS][KIND::FIELDS]; /* Above and below each row in turn. */
    uint64_t fluxes_written, fluxes_read;
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

/* Only a column's own planes need y and z fluxes. Those before and after it give it only their x fluxes. */
TTIW_FN bool is_own_plane(const ttiw_column &column, int x)
{
    return x >= column.x && x < column.end;
}

template <class KIND> struct fluxes {
    ttiw_quad of[KIND::TERMS][2][3]; /* By term, then p and m, then axis. */
};

/* A thread's march through one column. Its row and lane count from the corner of the inner tile. */
template <class KIND> struct marcher {
    const int row, lane, y, z;
    const bool at_surface;
    x_window<KIND> window;
    ttiw_quad_metric metric;

    __device__ __forceinline__ marcher(const ttiw_layout &layout, const ttiw_arrays &arrays, const ttiw_column &column,
                                       int row, int lane)
        : row(row), lane(lane), y(column.y + row), z(column.z + TTIW_QUAD * lane),
          at_surface(layout.free_surface && z == 0), window(layout, arrays, column, y, z),
          metric(ttiw_metric_at(&layout, &arrays, KIND::shape(), y, z))
    {
    }

    __device__ __forceinline__ int field_index() const
    {
        return (row + KIND::HALO) * FIELD_LANES + lane + 2;
    }

    __device__ __forceinline__ int y_flux_index() const
    {
        return (row + RADIUS) * LANES + lane;
    }

    __device__ __forceinline__ void read_plane(pipeline<KIND> &pipe, uint32_t planes)
    {
        pipe.wait_for_plane(planes);
        window.read_ring(pipe, field_index());
        if (KIND::shape().has_metric)
            ttiw_move_metric(&metric, pipe.plane_factors[planes % KIND::STAGES]);
    }

    /* The compiler drops the fluxes that a role does not use. */
    __device__ __forceinline__ fluxes<KIND> compute_fluxes(const ttiw_layout &layout, const pipeline<KIND> &pipe,
                                                           uint32_t planes) const
    {
        fluxes<KIND> flux = {};
        TTIW_FOR(u, KIND::FIELDS)
            TTIW_FOR(t, KIND::TERMS)
                ttiw_tile_gradient(&layout, KIND::shape(), t, window.at[u],
                                   pipe.fields[window.slot][u].at + field_index(), at_surface, &metric, flux.of[t][u]);
        ttiw_quad c[TTIW_FLUX_COEFFICIENTS];
        pipe.read_coefficients(planes, (row + RADIUS) * FLUX_LANES + lane + 1, c);
        TTIW_FOR(t, KIND::TERMS)
            ttiw_quad_flux(KIND::SYMMETRY, ttiw_term_of(KIND::shape(), t).term, c, flux.of[t][0], flux.of[t][1]);
        return flux;
    }
};

/* Stores the fluxes along one axis, once those of the plane before have been read. */
template <class KIND, class TILE>
TTIW_FN void store_fluxes(workspace<KIND> &space, uint32_t planes, const fluxes<KIND> &flux, int axis,
                          TILE (&tiles)[KIND::TERMS][KIND::FIELDS], int index)
{
    barrier_wait(&space.fluxes_read, planes - 1);
    TTIW_FOR(t, KIND::TERMS)
        TTIW_FOR(u, KIND::FIELDS)
            tiles[t][u].at[index] = ttiw_pack(flux.of[t][u][axis]);
}

template <class KIND>
TTIW_FN void march_halo(const ttiw_task &task, const ttiw_arrays &arrays, const tensor_maps &maps, const schedule &work,
                        workspace<KIND> &space, int warp)
{
    const ttiw_layout &layout = task.layout;
    const int thread = (int)threadIdx.x % Y_HALO_THREADS;
    const bool is_y_halo = warp < Y_HALO_THREADS / WARP, copies = warp == 0, paces = threadIdx.x == THREADS - 1;
    /* The staggered scheme needs a row less. Its spare threads repeat the last row, to stay inside the tiles. */
    const int y_row = thread / LANES + (warp == 0 ? -RADIUS : ROWS - RADIUS), last_row = ROWS + KIND::LAG - 1;
    const int row = is_y_halo ? min(y_row, last_row) : thread / 2;
    const int z_lane = thread % 2 ? LANES : -1, lane = is_y_halo ? thread % LANES : z_lane;
    uint32_t planes = 0, earlier_updates = 0;
    pacer pace;
    for (uint32_t index = blockIdx.x; index < work.columns; index = next_column(work, index)) {
        const ttiw_column column = ttiw_column_of(&task, KIND::shape(), index, 0);
        if (copies)
            space.pipe.start(maps, layout, column, planes);
        marcher<KIND> march(layout, arrays, column, row, lane);
        for (int x = first_plane(column); x < column.end + KIND::LAG; x++, planes++, march.window.move_on()) {
            march.read_plane(space.pipe, planes);
            if (is_own_plane(column, x) && is_y_halo)
                store_fluxes(space, planes, march.compute_fluxes(layout, space.pipe, planes), 1, space.y_fluxes,
                             (y_row + RADIUS) * LANES + lane);
            else if (is_own_plane(column, x))
                store_fluxes(space, planes, march.compute_fluxes(layout, space.pipe, planes), 2, space.z_fluxes,
                             thread);
            barrier_arrive(&space.fluxes_written);
            barrier_wait(&space.fluxes_written, planes);
            if (copies)
                space.pipe.refill(maps, layout, column, x, planes, march.window.slot, earlier_updates);
            if (paces)
                pace.count_plane(work, planes);
            __syncwarp();
        }
        earlier_updates += column.end - column.x;
    }
    if (paces)
        pace.finish(work, planes);
}

/* A thread's z fluxes between those of the lanes on both sides. The outer ones at the ends of a row are not valid. */
TTIW_FN ttiw_z_fluxes with_neighbours(ttiw_quad own)
{
    ttiw_z_fluxes three = {own, own, own};
    TTIW_FOR(n, TTIW_QUAD) {
        three.above.at[n] = __shfl_up_sync(~0u, own.at[n], 1);
        three.below.at[n] = __shfl_down_sync(~0u, own.at[n], 1);
    }
    return three;
}

/* Adds field u's divergence along z and y to the sum of the current plane. `down` comes from with_neighbours. */
template <class KIND>
TTIW_FN ttiw_quad add_divergence(const ttiw_layout &layout, const workspace<KIND> &space, const marcher<KIND> &march,
                                 const fluxes<KIND> &flux, int u, ttiw_z_fluxes *down, ttiw_quad sum)
{
    ttiw_y_fluxes across[TTIW_MOST_TERMS];
    TTIW_FOR(t, KIND::TERMS) {
        const float4 *halo = space.z_fluxes[t][u].at + 2 * march.row;
        if (march.lane == 0)
            down[t].above = ttiw_unpack(halo[0]);
        if (march.lane == LANES - 1)
            down[t].below = ttiw_unpack(halo[1]);
        across[t] = {flux.of[t][u][1], space.y_fluxes[t][u].at + march.y_flux_index()};
    }
    sum = ttiw_add_along_z(&layout, KIND::shape(), sum, down, march.at_surface, &march.metric);
    return ttiw_add_along_y(&layout, KIND::shape(), sum, across, LANES, &march.metric);
}

template <class KIND>
TTIW_FN void march_inner(const ttiw_task &task, const ttiw_arrays &arrays, const tensor_maps &maps,
                         const schedule &work, workspace<KIND> &space, int warp)
{
    const ttiw_layout &layout = task.layout;
    const int thread = (int)threadIdx.x;
    uint32_t planes = 0, updates = 0; /* So far. They give the barriers' phases. */
    for (uint32_t index = blockIdx.x; index < work.columns; index = next_column(work, index)) {
        const ttiw_column column = ttiw_column_of(&task, KIND::shape(), index, 0);
        space.pipe.changes.load(maps.changes, column, warp);
        marcher<KIND> march(layout, arrays, column, thread / LANES, thread % LANES);
        const int stepped = ttiw_stepped_nodes(&task, march.z);
        const bool in_box = march.y < (int)task.hi[1] && march.z < (int)task.hi[2];
        const int corner = column.y * (int)layout.stride[1] + column.z;
        ttiw_quad sums[KIND::FIELDS][TTIW_SPAN] = {};
        for (int x = first_plane(column); x < column.end + KIND::LAG; x++, planes++, march.window.move_on()) {
            const bool finishes_plane = x - KIND::LAG >= column.x;
            march.read_plane(space.pipe, planes);
            const fluxes<KIND> flux = march.compute_fluxes(layout, space.pipe, planes);
            store_fluxes(space, planes, flux, 1, space.y_fluxes, march.y_flux_index());
            ttiw_quad inputs[UPDATE_INPUTS] = {};
            if (finishes_plane)
                space.pipe.read_inputs(updates++, thread, inputs);
            barrier_arrive(&space.fluxes_written);

            int place = thread;
            TTIW_OPAQUE(place); /* There is no register to keep the index in from plane to plane. */
            const int in_tile = place / LANES * (int)layout.stride[1] + place % LANES * TTIW_QUAD;
            const int64_t at = ttiw_field_index(&layout, column.state, x - KIND::LAG, 0, corner + in_tile);
            ttiw_z_fluxes down[KIND::FIELDS][TTIW_MOST_TERMS];
            TTIW_FOR(u, KIND::FIELDS) {
                TTIW_FOR(t, KIND::TERMS)
                    ttiw_scatter_along_x(&layout, KIND::shape(), t, sums[u], flux.of[t][u][0]);
                const ttiw_quad next =
                    ttiw_update_quad(KIND::shape(), march.window.at[u], sums[u], inputs[BEFORE_P + u], inputs[SCALE],
                                     inputs[W], &march.metric, stepped);
                if (finishes_plane && in_box)
                    __stcs(reinterpret_cast<float4 *>(arrays.at[TTIW_OTHER + u] + at), ttiw_pack(next));
                TTIW_FOR(t, KIND::TERMS)
                    down[u][t] = with_neighbours(flux.of[t][u][2]);
            }

            barrier_wait(&space.fluxes_written, planes);
            if (is_own_plane(column, x))
                TTIW_FOR(u, KIND::FIELDS)
                    sums[u][TTIW_HERE] = add_divergence(layout, space, march, flux, u, down[u], sums[u][TTIW_HERE]);
            barrier_arrive(&space.fluxes_read);
        }
    }
}

/*
 * Each thread starts with 168 registers, and an inner thread needs more, so the halo warps hand some over. Only code
 * for sm_90a can do that. Other code spills registers, and is slower.
 */
template <bool IS_INNER> TTIW_FN void trade_registers()
{
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
    constexpr int INNER_REGISTERS = 200, HALO_REGISTERS = 3 * 168 - 2 * INNER_REGISTERS;
    if (IS_INNER)
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(INNER_REGISTERS));
    else
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(HALO_REGISTERS));
#endif
}

#endif

template <class KIND>
__global__ void __launch_bounds__(THREADS, 1) step(GPU_ARGUMENT ttiw_task task, GPU_ARGUMENT ttiw_arrays arrays,
                                                   GPU_ARGUMENT tensor_maps maps, GPU_ARGUMENT schedule work)
{
#if __CUDA_ARCH__ >= 900
    extern __shared__ __align__(128) char memory[];
    auto &space = *reinterpret_cast<workspace<KIND> *>(memory);
    if (threadIdx.x == 0) {
        space.pipe.create_barriers();
        barrier_create(&space.fluxes_written, THREADS);
        barrier_create(&space.fluxes_read, INNER_THREADS);
    }
    __syncthreads();
    follow_earlier_kernels();
    /* Taking the warp's number through a shuffle tells the compiler that branches on it do not diverge. */
    const int warp = __shfl_sync(~0u, (int)threadIdx.x / WARP, 0);
    if (warp < INNER_THREADS / WARP) {
        trade_registers<true>();
        march_inner(task, arrays, maps, work, space, warp);
    } else {
        trade_registers<false>();
        march_halo(task, arrays, maps, work, space, warp - INNER_THREADS / WARP);
    }
#endif
}

} // namespace hopper

#endif
