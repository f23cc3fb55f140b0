/* The host's side of the Hopper kernel: its tensor maps and its launch. */
#include "gpu.h"

#include <cudaTypedefs.h>
#include <stdlib.h>

#include "hopper_kernel.cuh"

using namespace hopper;

struct hopper_state {
    PFN_cuTensorMapEncodeTiled_v12000 encode;
    uint32_t *planes_done;
    struct {
        const void *now; /* Which time level they are for. */
        tensor_maps maps;
    } levels[2][2]; /* For the first and last terms. */
};

struct term_kernel {
    const void *function;
    size_t shared_bytes;
};

#define TERM_KERNEL(term)                                                                                              \
    {                                                                                                                  \
        reinterpret_cast<const void *>(step<term>), sizeof(workspace<term>)                                            \
    }
static const term_kernel term_kernels[] = {TERM_KERNEL(TTIW_TERM_STAGGERED), TERM_KERNEL(TTIW_TERM_CENTRED),
                                           TERM_KERNEL(TTIW_TERM_HIGH_PASS)};

ttiw_status list_hopper_kernel(ttiw_runtime *runtime, const ttiw_layout *layout, ttiw_variants *kernels)
{
    const ttiw_variant kernel = {"hopper", {ttiw_stencil_in(layout), LANES, ROWS, false}, {}, runtime->processors};
    const term_kernel &widest = term_kernels[TTIW_TERM_CENTRED];
    const ttiw_host *host = runtime->host;
    cudaFuncAttributes attributes;
    int shared_bytes = 0;
    GPU_TRY(host, cudaFuncGetAttributes(&attributes, widest.function), "loading a kernel");
    GPU_TRY(host, cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, runtime->device),
            "asking about the device");
    if (attributes.ptxVersion < 90 || (size_t)shared_bytes < widest.shared_bytes || layout->radius != RADIUS ||
        layout->shape[0] == 1 || layout->shape[1] == 1)
        return TTIW_OK;

    hopper_state *state = runtime->hopper =
        static_cast<hopper_state *>(aligned_alloc(alignof(hopper_state), sizeof *state));
    if (!state)
        return host->fail(host, TTIW_ERR_MEMORY, "out of host memory");
    *state = {};
    /* Looked up, so that the plugin need not link the driver's library. */
    GPU_TRY(host,
            cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void **>(&state->encode), 12000,
                                             cudaEnableDefault),
            "finding the tensor map encoder");
    GPU_TRY(host, cudaMalloc(&state->planes_done, sizeof *state->planes_done), "allocating");
    for (const term_kernel &term : term_kernels)
        GPU_TRY(
            host,
            cudaFuncSetAttribute(term.function, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)term.shared_bytes),
            "reserving shared memory");
    if (state->encode)
        kernels->list[kernels->count++] = kernel;
    return TTIW_OK;
}

void hopper_release(ttiw_runtime *runtime)
{
    if (runtime->hopper)
        (void)cudaFree(runtime->hopper->planes_done);
    free(runtime->hopper);
}

/* A tensor of [state][x][y][z] over one of the buffers, read in boxes of one plane. */
static ttiw_status encode(ttiw_runtime *runtime, const ttiw_layout &layout, const ttiw_buffers &buffers, int buffer,
                          int lanes, int rows, CUtensorMap *map)
{
    int c = buffer - TTIW_MEDIUM;
    float *corner = static_cast<float *>(buffers.at[buffer]) + (c < 0 ? layout.origin : layout.coefficient_origin[c]);
    const cuuint64_t lengths[] = {(cuuint64_t)layout.shape[2], (cuuint64_t)layout.shape[1],
                                  c < 0 || layout.coefficient_stride[c] ? (cuuint64_t)layout.shape[0] : 1,
                                  c < 0 ? (cuuint64_t)runtime->states : 1};
    const cuuint64_t strides[] = {layout.stride[1] * sizeof(float), layout.stride[0] * sizeof(float),
                                  layout.state_stride * sizeof(float)};
    const cuuint32_t box[] = {(cuuint32_t)(TTIW_QUAD * lanes), (cuuint32_t)rows, 1, 1}, steps[] = {1, 1, 1, 1};
    CUresult result = runtime->hopper->encode(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, corner, lengths, strides, box,
                                              steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                              CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return result == CUDA_SUCCESS ? TTIW_OK
                                  : runtime->host->fail(runtime->host, TTIW_ERR_DEVICE,
                                                        "CUDA refused a tensor map, with error %d", (int)result);
}

static ttiw_status encode_all(ttiw_runtime *runtime, const ttiw_layout &layout, const ttiw_buffers &buffers,
                              tensor_maps *maps)
{
    static const int inputs[UPDATE_INPUTS] = {TTIW_OTHER, TTIW_OTHER + 1, TTIW_MEDIUM + TTIW_SCALE,
                                              TTIW_MEDIUM + TTIW_W};
    const int halo = ttiw_halo(ttiw_stencil_in(&layout));
    for (int u = 0; u < 2; u++)
        TTIW_TRY(encode(runtime, layout, buffers, TTIW_NOW + u, FIELD_LANES, ROWS + halo, &maps->now[u]));
    for (int c = 0; c < TTIW_FLUX_COEFFICIENTS; c++)
        TTIW_TRY(encode(runtime, layout, buffers, TTIW_MEDIUM + c, LANES, ROWS, &maps->coefficients[c]));
    for (int k = 0; k < UPDATE_INPUTS; k++)
        TTIW_TRY(encode(runtime, layout, buffers, inputs[k], INNER_LANES, ROWS - halo, &maps->update_inputs[k]));
    return TTIW_OK;
}

ttiw_status hopper_step(ttiw_runtime *runtime, const ttiw_variant &variant, const ttiw_task &task,
                        const ttiw_buffers &buffers, int64_t columns)
{
    const term_kernel &kernel = term_kernels[task.layout.term];
    auto &level =
        runtime->hopper->levels[buffers.at[TTIW_NOW] < buffers.at[TTIW_OTHER]][task.layout.term == TTIW_TERM_HIGH_PASS];
    if (level.now != buffers.at[TTIW_NOW])
        TTIW_TRY(encode_all(runtime, task.layout, buffers, &level.maps));
    level.now = buffers.at[TTIW_NOW];

    int64_t rounds = TTIW_CEIL_DIV(columns, variant.resident);
    pacing pace = {runtime->hopper->planes_done, (uint32_t)columns};
    GPU_TRY(runtime->host, cudaMemsetAsync(pace.planes_done, 0, sizeof *pace.planes_done, runtime->stream), "zeroing");
    void *arguments[] = {const_cast<ttiw_task *>(&task), const_cast<ttiw_buffers *>(&buffers), &level.maps, &pace};
    return launch_kernel(runtime, kernel.function, TTIW_CEIL_DIV(columns, rounds), THREADS, arguments,
                         kernel.shared_bytes, "running the Hopper step");
}
