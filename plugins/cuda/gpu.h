/* What the files of the CUDA and HIP backend share. */
#ifndef TTIW_GPU_H
#define TTIW_GPU_H

#include "vendor.h"

#include "tile_variants.h"

struct hopper_state;

struct ttiw_runtime {
    const ttiw_host *host;
    int device, processors, states;
    bool debug;
    bool overlaps_launches; /* A kernel may start before the one ahead of it has ended. */
    GPU(Stream_t) stream;
    ttiw_variants variants;
    hopper_state *hopper;

    /* For transfers that overlap stepping. */
    GPU(Stream_t) copy_stream;
    GPU(Event_t) ready;
};

/* Whether a device has no context yet. Making it current would create one, which takes hundreds of megabytes. */
bool is_unopened(int device);

/* Makes a device current for a scope. It then restores the thread's previous device, if that one has a context. */
class device_scope
{
  public:
    explicit device_scope(int device) : wanted(device)
    {
        if (GPU(GetDevice)(&previous) != GPU(Success) || previous != wanted)
            error = GPU(SetDevice)(wanted);
    }
    ~device_scope()
    {
        if (previous != wanted && !is_unopened(previous))
            (void)GPU(SetDevice)(previous);
    }
    device_scope(const device_scope &) = delete;
    device_scope &operator=(const device_scope &) = delete;

    GPU(Error_t) error = GPU(Success);

  private:
    int wanted, previous = 0;
};

ttiw_status gpu_status(const ttiw_host *host, GPU(Error_t) error, const char *doing);
#define GPU_TRY(host, call, doing) TTIW_TRY(gpu_status(host, call, doing))

/*
 * A kernel that launch_kernel starts must call this before it touches device memory. From compute capability 9 on, it
 * is launched while the one ahead of it still runs, which hides the few microseconds that a launch takes, and it waits
 * here instead.
 */
TTIW_FN void follow_earlier_kernels(void)
{
#if defined(TTIW_HOPPER_KERNEL) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

inline ttiw_arrays arrays_of(const ttiw_buffers &buffers)
{
    ttiw_arrays arrays;
    for (int k = 0; k < TTIW_BUFFERS; k++)
        arrays.at[k] = static_cast<float *>(buffers.at[k]);
    return arrays;
}

/* With the `debug` option it also waits for the kernel, so that a fault is blamed on the right one. */
ttiw_status check_launch(const ttiw_runtime *runtime, GPU(Error_t) launched, const char *name);
ttiw_status launch_kernel(ttiw_runtime *runtime, const void *function, int64_t blocks, int threads, void **arguments,
                          size_t shared_bytes, const char *name);

/* Whether tiled_passes.cu has a faster form of this item kernel. */
bool is_tiled_pass(ttiw_item_kernel kernel, const ttiw_layout &layout);
ttiw_status launch_tiled_pass(ttiw_runtime *runtime, ttiw_item_kernel kernel, ttiw_task task,
                              const ttiw_buffers &buffers);

/* Makes later work on one stream wait for what is queued on another. */
ttiw_status make_stream_wait(ttiw_runtime *runtime, GPU(Stream_t) follower, GPU(Stream_t) leader);

extern const ttiw_device_arrays device_array_slots;

ttiw_status list_variants(ttiw_runtime *runtime, const ttiw_layout *layout);
/* Whether the device can run the kernels in this build. */
GPU(Error_t) probe_kernels(void);

#if defined(TTIW_HOPPER_KERNEL)
/* Whether the current device runs code that was compiled for compute capability 9 or later. */
bool has_capability_9_code(void);

/* Adds the kernel if it suits this device and layout. */
ttiw_status list_hopper_kernel(ttiw_runtime *runtime, const ttiw_layout *layout, ttiw_variants *kernels);
ttiw_status hopper_step(ttiw_runtime *runtime, const ttiw_variant &variant, ttiw_task task,
                        const ttiw_buffers &buffers);
void hopper_release(ttiw_runtime *runtime);
#endif

#endif
