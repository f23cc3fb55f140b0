/* The slots for a caller's arrays in device memory, but for those that take a model. */
#include "each_node.cuh"

/* Only the table at the end uses these functions, and hipcc's pass for the device leaves that out. */
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__NVCC__)
#pragma clang diagnostic ignored "-Wunused-function"
#endif

static ttiw_status locate(const ttiw_host *, int32_t device, const void *address, int32_t *holder)
{
    device_scope scope(device);
#if defined(TTIW_HIP) && !defined(__HIP_PLATFORM_NVIDIA__)
    hipPointerAttribute_t attributes = {};
    const bool known = hipPointerGetAttributes(&attributes, address) == hipSuccess;
#if HIP_VERSION_MAJOR >= 6
    const hipMemoryType type = attributes.type;
    const bool unregistered = type == hipMemoryTypeUnregistered;
#else
    const hipMemoryType type = attributes.memoryType;
    const bool unregistered = false;
#endif
    const bool on_device = type == hipMemoryTypeDevice && !attributes.isManaged;
#else
    cudaPointerAttributes attributes = {};
    const bool known = cudaPointerGetAttributes(&attributes, address) == cudaSuccess;
    const bool unregistered = attributes.type == cudaMemoryTypeUnregistered,
               on_device = attributes.type == cudaMemoryTypeDevice;
#endif
    (void)GPU(GetLastError)();
    *holder = !known || unregistered ? TTIW_ON_HOST : on_device ? attributes.device : TTIW_ON_BOTH;
    return TTIW_OK;
}

static ttiw_status allocate_array(const ttiw_host *host, int32_t device, size_t bytes, void **memory)
{
    device_scope scope(device);
    return gpu_status(host, GPU(Malloc)(memory, bytes), "allocating an array");
}

static void release_array(int32_t device, void *memory)
{
    device_scope scope(device);
    (void)GPU(Free)(memory);
}

struct scaled_copy {
    strided to, from;
    double factor;

    GPU_METHOD void operator()(const int64_t node[3]) const
    {
        to.set(node, factor * from.get(node));
    }
};

static ttiw_status copy_array(const ttiw_host *host, int32_t device, const ttiw_array *to, const ttiw_array *from,
                              double factor)
{
    device_scope scope(device);
    const auto stream = static_cast<GPU(Stream_t)>(to->stream);
    const bool uploads = from->memory == TTIW_MEMORY_HOST;
    if (uploads || to->memory == TTIW_MEMORY_HOST)
        GPU_TRY(host,
                GPU(MemcpyAsync)(to->data, from->data, (size_t)(to->shape[0] * to->shape[1] * to->shape[2] * to->type),
                                 uploads ? GPU(MemcpyHostToDevice) : GPU(MemcpyDeviceToHost), stream),
                "copying an array");
    else
        TTIW_TRY(for_each_node(host, stream, to->shape, scaled_copy{strided_of(to), strided_of(from), factor}));
    return gpu_status(host, GPU(StreamSynchronize)(stream), "copying an array");
}

struct field_move {
    ttiw_layout layout;
    ttiw_transfer transfer;
    int how;
    float *field;
    const float *scale;
    strided theirs;

    GPU_METHOD void operator()(const int64_t node[3]) const
    {
        const int64_t x = transfer.box.lo[0] + node[0], y = transfer.box.lo[1] + node[1],
                      z = transfer.box.lo[2] + node[2];
        float &value = field[ttiw_field_index(&layout, transfer.state, x, y, z)];
        if (how == TTIW_MOVE_READ)
            theirs.set(node, value);
        else if (how == TTIW_MOVE_WRITE)
            value = (float)theirs.get(node);
        else
            value = (float)(value + scale[ttiw_coefficient_index(&layout, TTIW_SCALE, x, y, z)] * theirs.get(node));
    }
};

static ttiw_status move_field(ttiw_plan *plan, const ttiw_transfer *transfer, int32_t how, const ttiw_array *array)
{
    device_scope scope(plan->runtime->device);
    const int level = plan->parity[transfer->state] ^ transfer->field / 2, u = transfer->field % 2;
    plan->has_m[transfer->state] |= u == 1 && how != TTIW_MOVE_READ;
    const field_move body = {plan->footprint.layout,
                             *transfer,
                             how,
                             static_cast<float *>(plan->fields[level][u]),
                             static_cast<float *>(plan->coefficients[TTIW_SCALE]),
                             strided_of(array)};
    if (!(transfer->flags & TTIW_TRANSFER_DEFERRED))
        return for_each_element(plan, array, body);
    TTIW_TRY(for_each_node(plan->host, plan->runtime->stream, array->shape, body));
    return make_stream_wait(plan->runtime, plan->runtime->copy_stream, plan->runtime->stream);
}

static_assert(sizeof(GPU(IpcMemHandle_t)) <= TTIW_HANDLE_BYTES, "a handle must fit");

static ttiw_status share_array(const ttiw_host *host, int32_t device, void *memory, uint8_t handle[TTIW_HANDLE_BYTES])
{
    device_scope scope(device);
    GPU(IpcMemHandle_t) own;
    GPU_TRY(host, GPU(IpcGetMemHandle)(&own, memory), "sharing an array");
    memcpy(handle, &own, sizeof own);
    return TTIW_OK;
}

static ttiw_status open_shared(const ttiw_host *host, int32_t device, const uint8_t handle[TTIW_HANDLE_BYTES],
                               void **memory)
{
    device_scope scope(device);
    GPU(IpcMemHandle_t) theirs;
    memcpy(&theirs, handle, sizeof theirs);
    return gpu_status(host, GPU(IpcOpenMemHandle)(memory, theirs, GPU(IpcMemLazyEnablePeerAccess)),
                      "opening another process's array");
}

static void close_shared(int32_t device, void *memory)
{
    device_scope scope(device);
    (void)GPU(IpcCloseMemHandle)(memory);
}

/* hipcc would otherwise copy the constant table to the device, where its functions do not exist. */
#if !defined(__HIP_DEVICE_COMPILE__) || defined(__NVCC__)
const ttiw_device_arrays device_array_slots = {
    sizeof device_array_slots,
    GPU_MEMORY,
    locate,
    allocate_array,
    release_array,
    copy_array,
    move_field,
    find_stable_limit,
    load_device_model,
    add_device_gradient,
    share_array,
    open_shared,
    close_shared,
};
#endif
