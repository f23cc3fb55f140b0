/* Devices, memory and streams, through CUDA or HIP. */
#include "gpu.h"

#include <dlfcn.h>
#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ttiw_status gpu_status(const ttiw_host *host, GPU(Error_t) error, const char *doing)
{
    if (error == GPU(Success))
        return TTIW_OK;
    (void)GPU(GetLastError)(); /* Clears the error, unless it is a sticky one. */
    return host->fail(host, error == GPU(ErrorMemoryAllocation) ? TTIW_ERR_MEMORY : TTIW_ERR_DEVICE,
                      GPU_API " failed while %s: %s", doing, GPU(GetErrorString)(error));
}

/* This concerns only NVIDIA's runtime. Its driver is looked up at run time, so that the plugin need not link it. */
bool is_unopened(int device)
{
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    static const auto get_state = reinterpret_cast<int (*)(int, unsigned *, int *)>(
        driver ? dlsym(driver, "cuDevicePrimaryCtxGetState") : nullptr);
    unsigned flags = 0;
    int active = 0;
    return get_state && get_state(device, &flags, &active) == 0 && !active;
}

ttiw_status ttiw_runtime_count(const ttiw_host *host, int32_t *count)
{
    GPU(Error_t) error = GPU(GetDeviceCount)(count);
    if (error == GPU(Success) && *count > 0)
        return TTIW_OK;
    (void)GPU(GetLastError)();
    /* The driver's version is 0 if none is installed. With one, any other error means a GPU that cannot be used. */
    int driver = 0;
    const bool installed = GPU(DriverGetVersion)(&driver) == GPU(Success) && driver > 0;
    (void)GPU(GetLastError)();
    *count = installed && error != GPU(Success) && error != GPU(ErrorNoDevice) && error != GPU(ErrorInvalidDevice);
#if !defined(TTIW_HIP) || defined(__HIP_PLATFORM_NVIDIA__)
    if (error == GPU(ErrorInsufficientDriver) && installed)
        return host->fail(host, TTIW_ERR_UNSUPPORTED,
                          "the NVIDIA driver is for CUDA %d.%d, which is older than this build's toolkit; update it, "
                          "or build with an older toolkit",
                          driver / 1000, driver % 1000 / 10);
    if (error == GPU(ErrorInsufficientDriver))
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "there is no NVIDIA driver");
#endif
    return host->fail(host, TTIW_ERR_UNSUPPORTED, GPU_API " finds no GPU (%s)", GPU(GetErrorString)(error));
}

ttiw_status ttiw_runtime_describe(const ttiw_host *host, int32_t index, ttiw_device *device)
{
    device_scope scope(index);
    gpuDeviceProperties properties;
    size_t free_bytes = 0, total_bytes = 0;
    int driver = 0, toolkit = 0;
    GPU_TRY(host, scope.error, "choosing the device");
    GPU_TRY(host, GPU(GetDeviceProperties)(&properties, index), "asking about the device");
    GPU_TRY(host, GPU(MemGetInfo)(&free_bytes, &total_bytes), "opening the device");
    GPU_TRY(host, GPU(DriverGetVersion)(&driver), "asking about the driver");
    GPU_TRY(host, GPU(RuntimeGetVersion)(&toolkit), "asking about the runtime");
    if (probe_kernels() != GPU(Success))
        return host->fail(host, TTIW_ERR_UNSUPPORTED,
                          "this build has no code for %s (%s); build it for that architecture", properties.name,
                          GPU(GetErrorString)(GPU(GetLastError)()));
    device->kind = GPU_PRIORITY > 0 ? TTIW_DEVICE_GPU : TTIW_DEVICE_OTHER;
    device->priority = GPU_PRIORITY;
    device->free_bytes = (int64_t)free_bytes;
    if (TTIW_HAS_MEMBER(ttiw_device, device, bus_address)) {
        snprintf(device->bus_address, sizeof device->bus_address, "%04hx:%02hhx:%02hhx",
                 (unsigned short)properties.pciDomainID, (unsigned char)properties.pciBusID,
                 (unsigned char)properties.pciDeviceID);
#if !defined(TTIW_HIP)
        memcpy(device->uuid, properties.uuid.bytes, sizeof device->uuid);
#endif
    }
    snprintf(device->name, sizeof device->name, "%.127s", properties.name);
    snprintf(device->runtime, sizeof device->runtime,
             GPU_API " runtime %d, driver %d, capability %d.%d, %d multiprocessors", toolkit, driver, properties.major,
             properties.minor, properties.multiProcessorCount);
    return TTIW_OK;
}

ttiw_status ttiw_runtime_open(const ttiw_host *host, const ttiw_problem *problem, const ttiw_layout *layout,
                              ttiw_runtime **out)
{
    ttiw_runtime *runtime = *out = static_cast<ttiw_runtime *>(calloc(1, sizeof *runtime));
    if (!runtime)
        return host->fail(host, TTIW_ERR_MEMORY, "out of host memory");
    runtime->host = host;
    runtime->device = problem->device;
    runtime->states = problem->states;
    runtime->debug = problem->debug != 0;
    device_scope scope(runtime->device);
    gpuDeviceProperties properties;
    GPU_TRY(host, GPU(GetDeviceProperties)(&properties, runtime->device), "asking about the device");
    runtime->processors = properties.multiProcessorCount;
    GPU_TRY(host, GPU(StreamCreateWithFlags)(&runtime->stream, GPU(StreamNonBlocking)), "creating a stream");
    GPU_TRY(host, GPU(StreamCreateWithFlags)(&runtime->copy_stream, GPU(StreamNonBlocking)), "creating a stream");
    GPU_TRY(host, GPU(EventCreateWithFlags)(&runtime->ready, GPU(EventDisableTiming)), "creating an event");
    return list_variants(runtime, layout);
}

void ttiw_runtime_close(ttiw_runtime *runtime)
{
    device_scope scope(runtime->device);
    for (GPU(Stream_t) stream : {runtime->stream, runtime->copy_stream}) {
        if (stream) {
            (void)GPU(StreamSynchronize)(stream);
            (void)GPU(StreamDestroy)(stream);
        }
    }
    if (runtime->ready)
        (void)GPU(EventDestroy)(runtime->ready);

#if defined(TTIW_HOPPER_KERNEL)
    hopper_release(runtime);
#endif
    free(runtime);
}

static size_t bytes_of(int64_t floats)
{
    return (size_t)floats * sizeof(float);
}

ttiw_status ttiw_runtime_allocate(ttiw_runtime *runtime, int64_t size, void **buffer)
{
    device_scope scope(runtime->device);
    GPU(Error_t) error = GPU(Malloc)(buffer, bytes_of(size));
    size_t free_bytes = 0, total_bytes = 0;
    if (error == GPU(ErrorMemoryAllocation) && GPU(MemGetInfo)(&free_bytes, &total_bytes) == GPU(Success)) {
        (void)GPU(GetLastError)();
        return runtime->host->fail(runtime->host, TTIW_ERR_MEMORY,
                                   "%.3g GB more is needed, and the GPU has %.3g of its %.3g GB free",
                                   (double)bytes_of(size) / 1e9, (double)free_bytes / 1e9, (double)total_bytes / 1e9);
    }
    GPU_TRY(runtime->host, error, "allocating");
    return ttiw_runtime_zero(runtime, *buffer, 0, size);
}

void ttiw_runtime_free(ttiw_runtime *runtime, void *buffer)
{
    device_scope scope(runtime->device);
    if (buffer)
        (void)GPU(Free)(buffer);
}

static ttiw_status copy(ttiw_runtime *runtime, GPU(Stream_t) stream, void *to, const void *from, int64_t size,
                        GPU(MemcpyKind) kind)
{
    device_scope scope(runtime->device);
    return gpu_status(runtime->host, GPU(MemcpyAsync)(to, from, bytes_of(size), kind, stream), "copying");
}

ttiw_status ttiw_runtime_upload(ttiw_runtime *runtime, void *buffer, int64_t size, const void *from)
{
    TTIW_TRY(copy(runtime, runtime->stream, buffer, from, size, GPU(MemcpyHostToDevice)));
    return ttiw_runtime_wait(runtime);
}

ttiw_status ttiw_runtime_download(ttiw_runtime *runtime, void *buffer, int64_t size, void *to)
{
    TTIW_TRY(copy(runtime, runtime->stream, to, buffer, size, GPU(MemcpyDeviceToHost)));
    return ttiw_runtime_wait(runtime);
}

ttiw_status ttiw_runtime_copy(ttiw_runtime *runtime, void *to, int64_t to_offset, void *from, int64_t from_offset,
                              int64_t size)
{
    return copy(runtime, runtime->stream, static_cast<float *>(to) + to_offset,
                static_cast<float *>(from) + from_offset, size, GPU(MemcpyDeviceToDevice));
}

ttiw_status ttiw_runtime_zero(ttiw_runtime *runtime, void *buffer, int64_t offset, int64_t size)
{
    device_scope scope(runtime->device);
    return gpu_status(runtime->host,
                      GPU(MemsetAsync)(static_cast<float *>(buffer) + offset, 0, bytes_of(size), runtime->stream),
                      "zeroing");
}

ttiw_status ttiw_runtime_wait(ttiw_runtime *runtime)
{
    device_scope scope(runtime->device);
    return gpu_status(runtime->host, GPU(StreamSynchronize)(runtime->stream),
                      "running queued work (solver.debug = yes finds which)");
}

ttiw_status make_stream_wait(ttiw_runtime *runtime, GPU(Stream_t) follower, GPU(Stream_t) leader)
{
    device_scope scope(runtime->device);
    GPU_TRY(runtime->host, GPU(EventRecord)(runtime->ready, leader), "recording an event");
    return gpu_status(runtime->host, GPU(StreamWaitEvent)(follower, runtime->ready, 0), "joining streams");
}

/* hipcc would otherwise copy the constant table to the device, where its functions do not exist. */
#if !defined(__HIP_DEVICE_COMPILE__) || defined(__NVCC__)

static ttiw_status pin(ttiw_runtime *runtime, size_t bytes, void **memory)
{
    device_scope scope(runtime->device);
    return gpu_status(runtime->host, gpuAllocatePinned(memory, bytes), "allocating pinned memory");
}

static void unpin(ttiw_runtime *runtime, void *memory)
{
    device_scope scope(runtime->device);
    (void)gpuFreePinned(memory);
}

static ttiw_status order_after_kernels(ttiw_runtime *runtime)
{
    return make_stream_wait(runtime, runtime->copy_stream, runtime->stream);
}

static ttiw_status download_async(ttiw_runtime *runtime, void *buffer, int64_t size, void *to)
{
    return copy(runtime, runtime->copy_stream, to, buffer, size, GPU(MemcpyDeviceToHost));
}

static ttiw_status upload_async(ttiw_runtime *runtime, void *buffer, int64_t size, const void *from)
{
    TTIW_TRY(copy(runtime, runtime->copy_stream, buffer, from, size, GPU(MemcpyHostToDevice)));
    return make_stream_wait(runtime, runtime->stream, runtime->copy_stream);
}

static ttiw_status finish_async(ttiw_runtime *runtime)
{
    device_scope scope(runtime->device);
    return gpu_status(runtime->host, GPU(StreamSynchronize)(runtime->copy_stream), "copying");
}

static const ttiw_async_copies async_copies = {pin,          unpin,       order_after_kernels, download_async,
                                               upload_async, finish_async};

static const ttiw_option options[] = {
    {"kernel", "portable, portable-LANESxROWS, two-pass or, with CUDA on capability 9, hopper; by default the fastest"},
    TTIW_PLANES_OPTION,
    TTIW_TUNE_OPTION,
    {nullptr, nullptr},
};

const ttiw_runtime_traits ttiw_traits = {
    "fused kernels on a GPU, through " GPU_API,
    options,
    GPU_PRIORITY,
    /* flux_tile_shift = */ 4,
    /* host_memory = */ false,
    /* blocking = */ false,
    &async_copies,
    &device_array_slots,
};
#endif
