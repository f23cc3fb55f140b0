/* The kernels that CUDA and HIP share, and the choice among fused ones. */
#include "gpu.h"

#include <initializer_list>
#include <stdio.h>
#include <string.h>

#include "items.h"
#include "tiled.h"

enum { ITEM_THREADS = 256 };

#define ITEM_KERNEL(name)                                                                                              \
    __global__ void __launch_bounds__(ITEM_THREADS) name##_kernel(GPU_ARGUMENT ttiw_task task, GPU_ARGUMENT ttiw_arrays arrays, int64_t items) \
    {                                                                                                                  \
        int64_t item = (int64_t)blockIdx.x * ITEM_THREADS + threadIdx.x;                                               \
        if (item < items)                                                                                              \
            ttiw_##name(&task, &arrays, item);                                                                         \
    }
TTIW_ITEM_KERNELS(ITEM_KERNEL)

template <int RADIUS, int LANES, int ROWS, bool PLANAR>
__global__ void __launch_bounds__(LANES *ROWS) tiled_step(GPU_ARGUMENT ttiw_task task, GPU_ARGUMENT ttiw_arrays arrays, int64_t)
{
    static_assert((LANES - 2) * ROWS >= (2 * RADIUS - 1) * LANES || PLANAR, "too few threads to fetch the halo");
    __shared__ float4 shared[TTIW_SHARED_QUADS(RADIUS, LANES, ROWS)];
    ttiw_march_tile(&task, &arrays, ttiw_tile_shape{RADIUS, LANES, ROWS, PLANAR}, shared, blockIdx.x, (int)threadIdx.x);
}

#define TILED(radius, lanes, rows, planar)                                                                             \
    {"portable-" #lanes "x" #rows, reinterpret_cast<const void *>(tiled_step<radius, lanes, rows, planar>), {radius, lanes, rows, planar}}

/* The best guess for each radius comes first. */
static const step_variant tiled_kernels[] = {
    TILED(4, 10, 25, false), TILED(4, 8, 32, false),  TILED(4, 16, 16, false), TILED(4, 12, 21, false), TILED(4, 16, 24, false), TILED(4, 12, 32, false),
    TILED(3, 10, 25, false), TILED(3, 16, 16, false), TILED(3, 16, 24, false), TILED(2, 16, 16, false), TILED(2, 16, 24, false), TILED(1, 16, 16, false),
    TILED(4, 16, 4, true),   TILED(4, 16, 8, true), TILED(4, 32, 2, true), TILED(4, 32, 4, true),  TILED(3, 16, 4, true),   TILED(2, 16, 4, true),   TILED(1, 16, 4, true),
};

GPU(Error_t) probe_kernels(void)
{
    GPU(FuncAttributes) attributes;
    return GPU(FuncGetAttributes)(&attributes, reinterpret_cast<const void *>(box_in_kernel));
}

ttiw_status launch_kernel(ttiw_runtime *runtime, const void *function, int64_t blocks, int threads, void **arguments, size_t shared_bytes, const char *name)
{
    GPU_TRY(runtime->host, GPU(LaunchKernel)(function, dim3((unsigned)blocks), dim3((unsigned)threads), arguments, shared_bytes, runtime->stream), name);
    return runtime->debug ? gpu_status(runtime->host, GPU(StreamSynchronize)(runtime->stream), name) : TTIW_OK;
}

static ttiw_status launch_task(ttiw_runtime *runtime, const void *function, ttiw_task task, const ttiw_buffers *buffers, int64_t items, int threads, const char *name)
{
    ttiw_arrays arrays;
    for (int k = 0; k < TTIW_BUFFERS; k++)
        arrays.at[k] = static_cast<float *>(buffers->at[k]);
    void *arguments[] = {&task, &arrays, &items};
    return launch_kernel(runtime, function, TTIW_CEIL_DIV(items, threads), threads, arguments, 0, name);
}

ttiw_status ttiw_runtime_launch(ttiw_runtime *runtime, ttiw_item_kernel kernel, const ttiw_task *task, const ttiw_buffers *buffers, int64_t items)
{
#define ITEM_ENTRY(name) {reinterpret_cast<const void *>(name##_kernel), "running " #name},
    static const struct {
        const void *function;
        const char *name;
    } kernels[] = {TTIW_ITEM_KERNELS(ITEM_ENTRY)};
    device_scope scope(runtime->device);
    return launch_task(runtime, kernels[kernel].function, *task, buffers, items, ITEM_THREADS, kernels[kernel].name);
}

static bool wants_two_passes(const ttiw_host *host)
{
    const char *asked = host->option(host, "kernel");
    return asked && strcmp(asked, "two-pass") == 0;
}

static bool is_asked_for(const ttiw_host *host, const char *kernel)
{
    const char *asked = host->option(host, "kernel");
    if (!asked || strcmp(asked, "auto") == 0)
        return true;
    size_t length = strlen(asked);
    return strncmp(kernel, asked, length) == 0 && (kernel[length] == 0 || kernel[length] == '-');
}

ttiw_status ttiw_runtime_accept(const ttiw_host *host, const ttiw_problem *problem, bool *fused)
{
    int64_t planes = 0;
    bool known = wants_two_passes(host);
#if defined(TTIW_HOPPER_KERNEL)
    known |= is_asked_for(host, "hopper") || strncmp(host->option(host, "kernel"), "hopper", 6) == 0;
#endif
    for (const step_variant &kernel : tiled_kernels)
        known |= is_asked_for(host, kernel.kernel);
    if (!known)
        return host->reject_option(host, "kernel", "there is no such kernel; try portable or two-pass, and --verbose lists those that are timed");
    *fused = problem->order <= 2 * TTIW_TILED_RADIUS && !wants_two_passes(host);
    return host->option_integer(host, "planes", 1, 1 << 24, &planes);
}

ttiw_status list_variants(ttiw_runtime *runtime, const ttiw_layout *layout)
{
    const ttiw_host *host = runtime->host;
    step_variant kernels[MOST_VARIANTS];
    int count = 0;
#if defined(TTIW_HOPPER_KERNEL)
    TTIW_TRY(list_hopper_kernels(runtime, layout, kernels, &count));
#endif
    for (step_variant kernel : tiled_kernels) {
        if (kernel.shape.radius != layout->radius || kernel.shape.planar != (layout->shape[1] == 1))
            continue;
        int blocks = 0;
        GPU_TRY(host, GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, kernel.function, kernel.shape.lanes * kernel.shape.rows, 0), "sizing a kernel");
        kernel.resident = (int64_t)blocks * runtime->processors;
        if (blocks > 0)
            kernels[count++] = kernel;
    }

    /* A kernel that does not suit this problem gives way to those that do, so that one job file serves 2-D and 3-D. */
    bool any_asked = false;
    for (int k = 0; k < count; k++)
        any_asked |= is_asked_for(host, kernels[k].kernel);
    int64_t asked_planes = 0;
    TTIW_TRY(host->option_integer(host, "planes", 1, 1 << 24, &asked_planes));
    for (int k = 0; k < count; k++) {
        for (int64_t planes : {128, 48, 512}) {
            if ((any_asked && !is_asked_for(host, kernels[k].kernel)) || runtime->variant_count == MOST_VARIANTS)
                break;
            kernels[k].planes = asked_planes ? asked_planes : planes;
            runtime->variants[runtime->variant_count++] = kernels[k];
            if (asked_planes)
                break;
        }
    }
    if (count == 0 && layout->radius <= TTIW_TILED_RADIUS && !wants_two_passes(host))
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "no fused kernel fits this GPU; set kernel = two-pass");
    return TTIW_OK;
}

int32_t ttiw_runtime_variants(const ttiw_runtime *runtime)
{
    return runtime->variant_count;
}

void ttiw_runtime_name_variant(const ttiw_runtime *runtime, int32_t variant, char *name, size_t size)
{
    snprintf(name, size, "kernel = %s, planes = %d", runtime->variants[variant].kernel, (int)runtime->variants[variant].planes);
}

ttiw_status ttiw_runtime_step(ttiw_runtime *runtime, int32_t index, const ttiw_task *task, const ttiw_buffers *buffers)
{
    device_scope scope(runtime->device);
    const step_variant &variant = runtime->variants[index];
    ttiw_task cut = *task;
    ttiw_cut_columns(&cut, variant.shape, variant.resident, variant.planes);
#if defined(TTIW_HOPPER_KERNEL)
    if (variant.hopper)
        return hopper_step(runtime, variant, cut, *buffers);
#endif
    int threads = variant.shape.lanes * variant.shape.rows;
    return launch_task(runtime, variant.function, cut, buffers, ttiw_count_blocks(&cut, variant.shape) * threads, threads, "running the tiled step");
}
