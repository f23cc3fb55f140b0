/*
 * The two passes of a step above order 8, for 3-D grids. They give the bits of two_pass_kernels.h, and use its
 * buffer of fluxes, but they neither write nor read the fluxes outside the grid. A fused kernel does not suit these
 * orders: its halo would be larger than its tile.
 *
 * Both passes take one difference along each axis, so they share one march. A block takes a tile of
 * 32 x 32 nodes along x, and a thread takes a quad. It keeps its line along x in registers. For y and z, the block puts
 * the current plane in shared memory, with a halo of which each thread fetches one quad:
 *
 *         +-------+
 *         |   y   |        The loads for a plane start while the one before it is computed. Two planes take turns in
 *     +---+-------+---+    shared memory, so one barrier serves for each.
 *     | z | tile  | z |
 *     +---+-------+---+
 *         |   y   |
 *         +-------+
 */
#include "gpu.h"

#include "quad.h"
#include "two_pass_kernels.h"

namespace
{

constexpr int LANES = 8, ROWS = 32, THREADS = LANES * ROWS, HALO_LANES = TTIW_MAX_RADIUS / TTIW_QUAD;
constexpr int Z_HALO_THREADS = 2 * HALO_LANES * ROWS, ROW_QUADS = LANES + 2 * HALO_LANES;
constexpr int PREFETCHED_PLANES = 2;
constexpr int LINE_DOWN = (2 * HALO_LANES + 1) * TTIW_QUAD;

/* A box of nodes, and the arrays that hold it. Values outside it count as zero. */
struct region {
    int lo[3], hi[3];
    int64_t origin; /* Node (x, y, z) is at origin + x * plane + y * row + z. */
    int plane, row;
};

/* A quad's place in each plane of a region. */
struct place {
    int offset;
    bool inside;
};

TTIW_FN place place_in(const region &box, int y, int z)
{
    return {y * box.row + z, y >= box.lo[1] && y < box.hi[1] && z >= box.lo[2] && z < box.hi[2]};
}

TTIW_FN int64_t index_of(const region &box, int x, place at)
{
    return box.origin + (int64_t)x * box.plane + at.offset;
}

TTIW_FN ttiw_quad fetch(const float *array, const region &box, int x, place at)
{
    return ttiw_load_if(at.inside && x >= box.lo[0] && x < box.hi[0], array, index_of(box, x, at));
}

TTIW_FN const float *coefficient_at(const ttiw_layout &layout, const ttiw_arrays &arrays, int c, int x, place at)
{
    return arrays.at[TTIW_MEDIUM + c] + ttiw_coefficient_index(&layout, c, x, 0, at.offset);
}

/* Nothing reads it again before it has left the cache. */
TTIW_FN void store(float *to, ttiw_quad quad)
{
#if defined(__CUDA_ARCH__)
    __stcs(reinterpret_cast<float4 *>(to), ttiw_pack(quad));
#else
    *reinterpret_cast<float4 *>(to) = ttiw_pack(quad);
#endif
}

TTIW_FN void prefetch([[maybe_unused]] const float *address)
{
#if defined(__CUDA_ARCH__)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/* What the host works out for a launch. */
struct pass {
    region fields, fluxes;
    int64_t flux_size; /* Between two components of the fluxes. */
    int lo[3], hi[3];  /* The nodes to compute. */
    int tiles_along_y, tiles_along_z, planes;
};

/* The values for differences along y and along z, of one field in one plane. */
struct shared_plane {
    float4 along_y[(ROWS + 2 * TTIW_MAX_RADIUS - 1) * LANES], along_z[ROWS * ROW_QUADS];
};

/* A thread's part in a march whose differences reach BEHIND nodes back, and 2 RADIUS - 1 - BEHIND ahead. */
template <int RADIUS, int BEHIND, int FIELDS> struct marcher {
    static constexpr int LINE = 2 * RADIUS;
    const int row = (int)threadIdx.x / LANES, lane = (int)threadIdx.x % LANES;
    const bool has_z_halo = (int)threadIdx.x < Z_HALO_THREADS;
    int x, end, y, z, halo_slot;
    place own, halo;
    ttiw_quad line[FIELDS][LINE]; /* Along x. */

    __device__ __forceinline__ marcher(const pass &work, const region &input, int block)
    {
        const int tile_row = block / work.tiles_along_z;
        const int y0 = work.lo[1] + tile_row % work.tiles_along_y * ROWS;
        const int z0 = work.lo[2] + block % work.tiles_along_z * LANES * TTIW_QUAD;
        x = work.lo[0] + tile_row / work.tiles_along_y * work.planes;
        end = TTIW_MIN(x + work.planes, work.hi[0]);
        y = y0 + row;
        z = z0 + TTIW_QUAD * lane;
        own = place_in(input, y, z);
        if (has_z_halo) {
            const int halo_row = (int)threadIdx.x / (2 * HALO_LANES), k = (int)threadIdx.x % (2 * HALO_LANES);
            const int halo_lane = k < HALO_LANES ? k : k + LANES;
            halo = place_in(input, y0 + halo_row, z0 + TTIW_QUAD * (halo_lane - HALO_LANES));
            halo_slot = halo_row * ROW_QUADS + halo_lane;
        } else {
            /* Spare threads repeat the last row. */
            const int k = TTIW_MIN(row - Z_HALO_THREADS / LANES, LINE - 2), halo_row = k < BEHIND ? k : k + ROWS;
            halo = place_in(input, y0 + halo_row - BEHIND, z);
            halo_slot = halo_row * LANES + lane;
        }
    }

    __device__ __forceinline__ void start_line(int u, const float *array, const region &input)
    {
        TTIW_FOR(k, LINE - 1)
            line[u][k + 1] = fetch(array, input, x + k - BEHIND, own);
    }

    __device__ __forceinline__ void slide_line(int u, ttiw_quad newest)
    {
        TTIW_FOR(k, LINE - 1)
            line[u][k] = line[u][k + 1];
        line[u][LINE - 1] = newest;
    }

    __device__ __forceinline__ void share(shared_plane &plane, ttiw_quad for_y, ttiw_quad for_z, ttiw_quad of_halo)
    {
        plane.along_y[(row + BEHIND) * LANES + lane] = ttiw_pack(for_y);
        plane.along_z[row * ROW_QUADS + HALO_LANES + lane] = ttiw_pack(for_z);
        (has_z_halo ? plane.along_z : plane.along_y)[halo_slot] = ttiw_pack(of_halo);
    }

    __device__ __forceinline__ ttiw_quad across(const shared_plane &plane, int offset) const
    {
        return ttiw_unpack(plane.along_y[(row + BEHIND + offset) * LANES + lane]);
    }

    /*
     * The nodes along z from z - TTIW_MAX_RADIUS on. Above a free surface, node -k is `sign` times node k - `shift`:
     * a field is odd about node 0, and a flux is even about the point half a cell above that.
     */
    __device__ __forceinline__ void read_down(const shared_plane &plane, bool free_surface, float sign, int shift,
                                              float (&values)[LINE_DOWN]) const
    {
        TTIW_FOR(q, 2 * HALO_LANES + 1) {
            const ttiw_quad quad = ttiw_unpack(plane.along_z[row * ROW_QUADS + lane + q]);
            TTIW_FOR(n, TTIW_QUAD)
                values[TTIW_QUAD * q + n] = quad.at[n];
        }
        TTIW_FOR(q, HALO_LANES) {
            const int surface = TTIW_MAX_RADIUS - TTIW_QUAD * q;
            TTIW_FOR(k, surface)
                if (free_surface && z == TTIW_QUAD * q)
                    values[k] = sign * values[2 * surface - k - shift];
        }
    }
};

TTIW_FN ttiw_quad quad_at(const float (&values)[LINE_DOWN], int offset)
{
    const float *first = values + TTIW_MAX_RADIUS + offset;
    return {{first[0], first[1], first[2], first[3]}};
}

/* `value` gives the quad at an offset along the axis. */
template <int RADIUS, class VALUE> TTIW_FN ttiw_quad gradient(const float *weights, VALUE value)
{
    ttiw_quad sum = ttiw_zero_quad();
    TTIW_FOR(j, RADIUS) {
        const ttiw_quad ahead = value(j + 1), behind = value(-j);
        TTIW_FOR(n, TTIW_QUAD)
            sum.at[n] = ttiw_fmaf(weights[j], ahead.at[n] - behind.at[n], sum.at[n]);
    }
    return sum;
}

/* Adds the fluxes from offset FIRST to LAST. */
template <int RADIUS, int FIRST = -RADIUS, int LAST = RADIUS - 1, class VALUE>
TTIW_FN ttiw_quad add_divergence(ttiw_quad sum, const float *weights, VALUE flux)
{
    TTIW_FOR(k, LAST - FIRST + 1)
        sum = ttiw_add_flux(ttiw_stencil_of(RADIUS, TTIW_TERM_STAGGERED), sum, flux(FIRST + k), FIRST + k, weights);
    return sum;
}

template <int RADIUS>
__global__ void __launch_bounds__(THREADS)
    tiled_flux_pass(GPU_ARGUMENT ttiw_task task, GPU_ARGUMENT ttiw_arrays arrays, GPU_ARGUMENT pass work)
{
    __shared__ shared_plane planes[2][2];
    const ttiw_layout &layout = task.layout;
    constexpr int BEHIND = RADIUS - 1;
    marcher<RADIUS, BEHIND, 2> march(work, work.fields, (int)blockIdx.x);
    const place to = place_in(work.fluxes, march.y, march.z);
    ttiw_quad newest[2], halo[2], c[TTIW_FLUX_COEFFICIENTS];
    const auto fetch_fields = [&](int u, int x) {
        newest[u] = fetch(arrays.at[TTIW_NOW + u], work.fields, x + RADIUS, march.own);
        halo[u] = fetch(arrays.at[TTIW_NOW + u], work.fields, x, march.halo);
    };
    const auto fetch_coefficients = [&](int x) {
        TTIW_FOR(k, TTIW_FLUX_COEFFICIENTS)
            c[k] = ttiw_load_if(to.inside && x < march.end, coefficient_at(layout, arrays, k, x, march.own), 0);
    };
    TTIW_FOR(u, 2) {
        march.start_line(u, arrays.at[TTIW_NOW + u], work.fields);
        fetch_fields(u, march.x);
    }
    fetch_coefficients(march.x);

    for (int x = march.x; x < march.end; x++) {
        TTIW_FOR(u, 2) {
            march.slide_line(u, newest[u]);
            march.share(planes[x & 1][u], march.line[u][BEHIND], march.line[u][BEHIND], halo[u]);
            fetch_fields(u, x + 1);
        }
        /* No registers are free for the next plane's coefficients until this plane's have been used. */
        TTIW_FOR(k, TTIW_FLUX_COEFFICIENTS)
            if (to.inside && x + 1 < march.end)
                prefetch(coefficient_at(layout, arrays, k, x + 1, march.own));
        ttiw_barrier();
        ttiw_quad flux[2][3];
        TTIW_FOR(u, 2) {
            const shared_plane &plane = planes[x & 1][u];
            float down[LINE_DOWN];
            march.read_down(plane, layout.free_surface, -1, 0, down);
            flux[u][0] = gradient<RADIUS>(layout.weights[0], [&](int k) { return march.line[u][BEHIND + k]; });
            flux[u][2] = gradient<RADIUS>(layout.weights[2], [&](int k) { return quad_at(down, k); });
            flux[u][1] = gradient<RADIUS>(layout.weights[1], [&](int k) { return march.across(plane, k); });
        }
        ttiw_quad_flux(TTIW_TILTED, TTIW_TERM_STAGGERED, c, flux[0], flux[1]);
        fetch_coefficients(x + 1);
        float *stored = arrays.at[TTIW_WORK] + index_of(work.fluxes, x, to);
        TTIW_FOR(k, 6)
            if (to.inside)
                store(stored + k * work.flux_size, flux[k / 3][k % 3]);
    }
}

/*
 * Here p and m do not meet, so each has blocks of its own, which spares registers. A plane takes too little time to
 * hide a load from memory, so its inputs are brought to L2 earlier.
 */
template <int RADIUS>
__global__ void __launch_bounds__(THREADS)
    tiled_update_pass(GPU_ARGUMENT ttiw_task task, GPU_ARGUMENT ttiw_arrays arrays, GPU_ARGUMENT pass work)
{
    __shared__ shared_plane planes[2];
    const ttiw_layout &layout = task.layout;
    const int u = (int)blockIdx.x % 2;
    marcher<RADIUS, RADIUS, 1> march(work, work.fluxes, (int)blockIdx.x / 2);
    const place target = {place_in(work.fields, march.y, march.z).offset, march.y < work.hi[1] && march.z < work.hi[2]};
    const int stepped = ttiw_stepped_nodes(&task, march.z);
    const float *fluxes = arrays.at[TTIW_WORK] + 3 * u * work.flux_size;
    ttiw_quad coming[3], halo;
    const auto fetch_fluxes = [&](int x) {
        TTIW_FOR(axis, 3)
            coming[axis] =
                fetch(fluxes + axis * work.flux_size, work.fluxes, axis == 0 ? x + RADIUS - 1 : x, march.own);
        halo = fetch(fluxes + (march.has_z_halo ? 2 : 1) * work.flux_size, work.fluxes, x, march.halo);
    };
    ttiw_quad coming_now, coming_other, coming_scale, coming_w;
    const auto fetch_for_advance = [&](int x) {
        const bool wanted = target.inside && x < march.end;
        coming_now = ttiw_load_if(wanted, arrays.at[TTIW_NOW + u], index_of(work.fields, x, target));
        coming_scale = ttiw_load_if(wanted, coefficient_at(layout, arrays, TTIW_SCALE, x, target), 0);
        coming_w = ttiw_load_if(wanted, coefficient_at(layout, arrays, TTIW_W, x, target), 0);
        coming_other = ttiw_load_if(wanted, arrays.at[TTIW_OTHER + u], index_of(work.fields, x, target));
    };
    march.start_line(0, fluxes, work.fluxes);
    fetch_fluxes(march.x);
    fetch_for_advance(march.x);

    for (int x = march.x; x < march.end; x++) {
        shared_plane &plane = planes[x & 1];
        march.slide_line(0, coming[0]);
        march.share(plane, coming[1], coming[2], halo);
        const ttiw_quad now = coming_now, scale = coming_scale, w = coming_w;
        ttiw_quad other = coming_other;
        fetch_for_advance(x + 1);
        fetch_fluxes(x + 1);
        if (const int later = x + PREFETCHED_PLANES; target.inside && later < march.end) {
            TTIW_FOR(k, 2) {
                prefetch(arrays.at[(k ? TTIW_OTHER : TTIW_NOW) + u] + index_of(work.fields, later, target));
                prefetch(coefficient_at(layout, arrays, TTIW_SCALE + k, later, target));
            }
            TTIW_FOR(axis, 3)
                prefetch(fluxes + axis * work.flux_size +
                         index_of(work.fluxes, axis == 0 ? TTIW_MIN(later + RADIUS, work.fluxes.hi[0]) - 1 : later,
                                  march.own));
        }
        ttiw_barrier();

        float down[LINE_DOWN];
        march.read_down(plane, layout.free_surface, 1, 1, down);
        const auto along_x = [&](int k) { return march.line[0][RADIUS + k]; };
        ttiw_quad sum = add_divergence<RADIUS, -RADIUS, 0>(ttiw_zero_quad(), layout.weights[0], along_x);
        sum = add_divergence<RADIUS>(sum, layout.weights[2], [&](int k) { return quad_at(down, k); });
        sum = add_divergence<RADIUS>(sum, layout.weights[1], [&](int k) { return march.across(plane, k); });
        sum = add_divergence<RADIUS, 1>(sum, layout.weights[0], along_x);
        TTIW_FOR(n, TTIW_QUAD)
            if (stepped >> n & 1)
                other.at[n] =
                    ttiw_advance(TTIW_TERM_STAGGERED, now.at[n], other.at[n], sum.at[n], scale.at[n], w.at[n]);
        if (target.inside)
            store(arrays.at[TTIW_OTHER + u] + index_of(work.fields, x, target), other);
    }
}

pass describe_pass(const ttiw_task &task, bool is_flux_pass)
{
    const ttiw_layout &layout = task.layout;
    int64_t lo[3], hi[3];
    pass work = {};
    ttiw_flux_box(&task, lo, hi);
    work.fields.origin = layout.origin + task.first_state * layout.state_stride;
    work.fields.plane = (int)layout.stride[0];
    work.fields.row = (int)layout.stride[1];
    /*
     * Rows start at the top of the grid, as the fields' do, so that a tile's rows straddle few cache lines. They fit
     * the buffer, whose rows have at least a memory sector to spare above the grid.
     */
    work.fluxes.row = (int)TTIW_ROUND_UP(layout.shape[2], TTIW_ROW_ALIGNMENT);
    work.fluxes.plane = (int)(hi[1] - lo[1]) * work.fluxes.row;
    work.fluxes.origin = -(lo[0] * work.fluxes.plane + lo[1] * work.fluxes.row);
    work.flux_size = (hi[0] - lo[0]) * work.fluxes.plane;
    for (int a = 0; a < 3; a++) {
        work.fields.hi[a] = (int)layout.shape[a];
        work.fluxes.lo[a] = (int)TTIW_MAX(lo[a], 0);
        work.fluxes.hi[a] = (int)TTIW_MIN(hi[a], layout.shape[a]);
        work.lo[a] = is_flux_pass ? work.fluxes.lo[a] : a == 2 ? ttiw_first_sector(&task) : (int)task.lo[a];
        work.hi[a] = is_flux_pass ? work.fluxes.hi[a] : (int)task.hi[a];
    }
    work.tiles_along_y = TTIW_CEIL_DIV(work.hi[1] - work.lo[1], ROWS);
    work.tiles_along_z = TTIW_CEIL_DIV(work.hi[2] - work.lo[2], LANES * TTIW_QUAD);
    return work;
}

/* The length of column with which the tiles, one to a multiprocessor, finish soonest. */
int choose_planes(const pass &work, int processors)
{
    constexpr int START = 3; /* Filling the line along x costs about as much as this many planes. */
    const int64_t planes = work.hi[0] - work.lo[0], tiles = (int64_t)work.tiles_along_y * work.tiles_along_z;
    int64_t best = planes, least_time = INT64_MAX;
    for (int64_t cuts = 1; cuts <= TTIW_MIN(planes, processors); cuts++) {
        const int64_t length = TTIW_CEIL_DIV(planes, cuts);
        const int64_t time = TTIW_CEIL_DIV(cuts * tiles, processors) * (length + START);
        if (time < least_time) {
            least_time = time;
            best = length;
        }
    }
    return (int)best;
}

template <int RADIUS> GPU(Error_t) queue_pass(bool is_flux_pass, int64_t blocks, void **arguments, GPU(Stream_t) stream)
{
    const auto kernel = is_flux_pass ? tiled_flux_pass<RADIUS> : tiled_update_pass<RADIUS>;
    return GPU(LaunchKernel)(GPU_KERNEL(kernel), dim3((unsigned)blocks), dim3(THREADS), arguments, 0, stream);
}

} // namespace

bool is_tiled_pass(ttiw_item_kernel kernel, const ttiw_layout &layout)
{
    return (kernel == TTIW_KERNEL_flux_pass || kernel == TTIW_KERNEL_update_pass) &&
           layout.radius > TTIW_TILED_RADIUS && layout.shape[0] > 1 && layout.shape[1] > 1;
}

ttiw_status launch_tiled_pass(ttiw_runtime *runtime, ttiw_item_kernel kernel, ttiw_task task,
                              const ttiw_buffers &buffers)
{
    const bool is_flux_pass = kernel == TTIW_KERNEL_flux_pass;
    ttiw_arrays arrays = arrays_of(buffers);
    pass work = describe_pass(task, is_flux_pass);
    work.planes = choose_planes(work, runtime->processors);
    const int64_t blocks = (int64_t)TTIW_CEIL_DIV(work.hi[0] - work.lo[0], work.planes) * work.tiles_along_y *
                           work.tiles_along_z * (is_flux_pass ? 1 : 2);
    void *arguments[] = {&task, &arrays, &work};
    /* Orders 10 and 14 take the next radius up, with a last weight of zero. */
    const auto queue = task.layout.radius <= 6 ? queue_pass<6> : queue_pass<8>;
    return check_launch(runtime, queue(is_flux_pass, blocks, arguments, runtime->stream), "running a tiled pass");
}
