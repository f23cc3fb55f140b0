/* The host's side of the Hopper kernel: the choice of its form, its tensor maps, and its launch. */
#include "gpu.h"

#include <cudaTypedefs.h>
#include <stdlib.h>

#include "hopper_kernel.cuh"

using namespace hopper;

/* What the host needs to know of a kernel_kind. */
struct hopper_kernel {
    const void *function;
    ttiw_tile_shape shape;
    size_t shared_bytes;
    int symmetry;
};

struct hopper_state {
    PFN_cuTensorMapEncodeTiled_v12000 encode;
    uint32_t *planes_done;
    change_table changes;
    int64_t model_writes; /* As the plan had counted when the table was made. */
    /* For each of the two time levels, made when first wanted. */
    struct {
        const void *function;
        tensor_maps maps;
    } levels[2];
};

template <int FIRST_TERM, bool HAS_METRIC, int SYMMETRY> static hopper_kernel compiled_kernel()
{
    using kind = kernel_kind<FIRST_TERM, HAS_METRIC, SYMMETRY>;
    return {reinterpret_cast<const void *>(step<kind>), kind::shape(), sizeof(workspace<kind>), kind::SYMMETRY};
}

template <int FIRST_TERM, bool HAS_METRIC> static hopper_kernel kernel_of_scheme(int symmetry)
{
    return symmetry == TTIW_ISOTROPIC  ? compiled_kernel<FIRST_TERM, HAS_METRIC, TTIW_ISOTROPIC>()
           : symmetry == TTIW_VERTICAL ? compiled_kernel<FIRST_TERM, HAS_METRIC, TTIW_VERTICAL>()
                                       : compiled_kernel<FIRST_TERM, HAS_METRIC, TTIW_TILTED>();
}

static hopper_kernel kernel_for(const ttiw_layout &layout, int symmetry)
{
    return layout.term == TTIW_TERM_STAGGERED ? kernel_of_scheme<TTIW_TERM_STAGGERED, false>(symmetry)
           : layout.has_metric                ? kernel_of_scheme<TTIW_TERM_CENTRED, true>(symmetry)
                                              : kernel_of_scheme<TTIW_TERM_CENTRED, false>(symmetry);
}

/* Once m has a value, isotropic rock takes the vertical form, which steps both fields. */
static int form_for(const ttiw_task &task)
{
    return task.layout.symmetry == TTIW_ISOTROPIC && !task.m_is_zero ? TTIW_VERTICAL : task.layout.symmetry;
}

/* The general form takes the most shared memory, so the others fit where it does. */
static bool can_run(int device, const ttiw_layout &layout)
{
    const hopper_kernel kernel = kernel_for(layout, TTIW_TILTED);
    int shared_bytes = 0;
    return layout.radius == RADIUS && layout.shape[0] > 1 && layout.shape[1] > 1 && has_capability_9_code() &&
           cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device) == cudaSuccess &&
           (size_t)shared_bytes >= kernel.shared_bytes;
}

ttiw_status list_hopper_kernel(ttiw_runtime *runtime, const ttiw_layout *layout, ttiw_variants *kernels)
{
    const ttiw_host *host = runtime->host;
    if (!can_run(runtime->device, *layout))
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
    GPU_TRY(host, cudaMemsetAsync(state->planes_done, 0, sizeof *state->planes_done, runtime->stream), "zeroing");
    state->model_writes = -1;
    change_table &table = state->changes;
    for (int a = 0; a < 2; a++)
        table.patches[a] = (int)TTIW_CEIL_DIV(layout->shape[1 + a] + RADIUS, PATCH);
    table.words_in_patch = (int)TTIW_CEIL_DIV(layout->shape[0] + INPUT_LOOKBACK, PLANES_IN_WORD);
    GPU_TRY(host, cudaMalloc(&table.words, sizeof(uint4) * table.patches[0] * table.patches[1] * table.words_in_patch),
            "allocating");
    if (state->encode)
        kernels->list[kernels->count++] = {"hopper", kernel_for(*layout, TTIW_TILTED).shape, nullptr,
                                           runtime->processors, LONGEST_COLUMN};
    return TTIW_OK;
}

void hopper_release(ttiw_runtime *runtime)
{
    if (runtime->hopper) {
        (void)cudaFree(runtime->hopper->planes_done);
        (void)cudaFree(runtime->hopper->changes.words);
    }
    free(runtime->hopper);
}

/* An array of [state][x][y][z], with the strides of a field. */
struct tensor {
    float *corner;
    int64_t states, planes;
};

static tensor tensor_of(const ttiw_runtime *runtime, const ttiw_layout &layout, const ttiw_buffers &buffers, int buffer)
{
    float *start = static_cast<float *>(buffers.at[buffer]);
    const int64_t *shape = layout.shape;
    if (buffer < TTIW_MEDIUM)
        return {start + layout.origin, runtime->states, shape[0]};
    const int c = buffer - TTIW_MEDIUM;
    return {start + layout.coefficient_origin[c], 1, layout.coefficient_stride[c] ? shape[0] : 1};
}

/* For tiles of this many lanes and rows, in one plane. */
static ttiw_status encode(ttiw_runtime *runtime, const ttiw_layout &layout, const tensor &array, int lanes, int rows,
                          CUtensorMap *map)
{
    const cuuint64_t lengths[] = {(cuuint64_t)layout.shape[2], (cuuint64_t)layout.shape[1], (cuuint64_t)array.planes,
                                  (cuuint64_t)array.states};
    const cuuint64_t strides[] = {layout.stride[1] * sizeof(float), layout.stride[0] * sizeof(float),
                                  layout.state_stride * sizeof(float)};
    const cuuint32_t box[] = {(cuuint32_t)(TTIW_QUAD * lanes), (cuuint32_t)rows, 1, 1};
    const cuuint32_t steps[] = {1, 1, 1, 1};
    CUresult result = runtime->hopper->encode(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, array.corner, lengths, strides,
                                              box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                              CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return result == CUDA_SUCCESS ? TTIW_OK
                                  : runtime->host->fail(runtime->host, TTIW_ERR_DEVICE,
                                                        "CUDA refused a tensor map, with error %d", (int)result);
}

static ttiw_status encode_all(ttiw_runtime *runtime, const hopper_kernel &kernel, const ttiw_layout &layout,
                              const ttiw_buffers &buffers, tensor_maps *maps)
{
    static const int inputs[UPDATE_INPUTS] = {TTIW_OTHER, TTIW_OTHER + 1, TTIW_MEDIUM + TTIW_SCALE,
                                              TTIW_MEDIUM + TTIW_W};
    const int rows = kernel.shape.rows;
    *maps = {};
    maps->changes = runtime->hopper->changes;
    if (layout.has_metric)
        maps->plane_factors = reinterpret_cast<const float4 *>(static_cast<float *>(buffers.at[TTIW_METRIC]) +
                                                               layout.metric_origin[TTIW_PLANE_FACTORS]);
    for (int u = 0; u < 2; u++)
        TTIW_TRY(encode(runtime, layout, tensor_of(runtime, layout, buffers, TTIW_NOW + u), FIELD_LANES,
                        rows + ttiw_halo(kernel.shape.stencil), &maps->now[u]));
    for (int k = 0; k < count_flux_tiles(kernel.symmetry); k++) {
        const int buffer = TTIW_MEDIUM + coefficient_in_tile(kernel.symmetry, k);
        const tensor array = tensor_of(runtime, layout, buffers, buffer);
        maps->constant_coefficients |= (array.planes == 1) << k;
        TTIW_TRY(encode(runtime, layout, array, FLUX_LANES, rows, &maps->coefficients[k]));
    }
    for (int k = 0; k < UPDATE_INPUTS; k++) {
        const tensor array = tensor_of(runtime, layout, buffers, inputs[k]);
        maps->constant_inputs |= (array.planes == 1) << k;
        TTIW_TRY(encode(runtime, layout, array, LANES, ROWS, &maps->update_inputs[k]));
    }
    return TTIW_OK;
}

/* Makes the table of changes again if the model has been written to. */
static ttiw_status update_changes(ttiw_runtime *runtime, ttiw_task *task, const ttiw_buffers &buffers)
{
    hopper_state *state = runtime->hopper;
    if (state->model_writes == task->model_writes)
        return TTIW_OK;
    void *arguments[] = {&task->layout, const_cast<ttiw_buffers *>(&buffers), &state->changes};
    TTIW_TRY(launch_kernel(runtime, reinterpret_cast<const void *>(find_changes),
                           state->changes.patches[0] * state->changes.patches[1], WARP, arguments, 0,
                           "finding where the medium changes"));
    state->model_writes = task->model_writes;
    return TTIW_OK;
}

ttiw_status hopper_step(ttiw_runtime *runtime, const ttiw_variant &variant, ttiw_task task, const ttiw_buffers &buffers)
{
    const hopper_kernel kernel = kernel_for(task.layout, form_for(task));
    auto &level = runtime->hopper->levels[buffers.at[TTIW_NOW] < buffers.at[TTIW_OTHER]];
    if (level.function != kernel.function) {
        level.function = nullptr;
        GPU_TRY(runtime->host,
                cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     (int)kernel.shared_bytes),
                "reserving shared memory");
        TTIW_TRY(encode_all(runtime, kernel, task.layout, buffers, &level.maps));
        level.function = kernel.function;
    }
    TTIW_TRY(update_changes(runtime, &task, buffers));
    schedule work = make_schedule(variant, &task);
    work.planes_done = runtime->hopper->planes_done;
    void *arguments[] = {&task, const_cast<ttiw_buffers *>(&buffers), &level.maps, &work};
    return launch_kernel(runtime, kernel.function, work.blocks, THREADS, arguments, kernel.shared_bytes,
                         "running the Hopper step");
}
