/*
 * What a float32 backend supplies to the host code in this folder, which turns it into a plugin:
 * devices, buffers on them, and kernels. Calls are queued in order; a download blocks.
 */
#ifndef TTIW_RUNTIME_H
#define TTIW_RUNTIME_H

#include <ttiwave/plugin.h>

#include "layout.h"
#include "macros.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TTIW_ITEM_ENUM(name) TTIW_KERNEL_##name,
typedef enum {
    TTIW_ITEM_KERNELS(TTIW_ITEM_ENUM) TTIW_BLOCK_KERNELS(TTIW_ITEM_ENUM) TTIW_ITEM_KERNEL_COUNT
} ttiw_item_kernel;

static inline bool ttiw_is_block_kernel(ttiw_item_kernel kernel)
{
    return kernel >= TTIW_KERNEL_block_filter_x;
}

typedef struct ttiw_runtime ttiw_runtime;

/* The backend's handles, indexed as ttiw_arrays. Those that a kernel does not use may be NULL. */
typedef struct ttiw_buffers {
    void *at[TTIW_BUFFERS];
} ttiw_buffers;

/* Copies that overlap the queued kernels. They run in the order started, and block unless the host memory is pinned. */
typedef struct ttiw_async_copies {
    ttiw_status (*pin)(ttiw_runtime *runtime, size_t bytes, void **memory);
    void (*unpin)(ttiw_runtime *runtime, void *memory);
    ttiw_status (*order_after_kernels)(ttiw_runtime *runtime); /* Later copies wait for the work queued so far. */
    ttiw_status (*download)(ttiw_runtime *runtime, void *buffer, int64_t size, void *to);
    ttiw_status (*upload)(ttiw_runtime *runtime, void *buffer, int64_t size,
                          const void *from); /* Later work waits for it. */
    ttiw_status (*finish)(ttiw_runtime *runtime);
} ttiw_async_copies;

typedef struct ttiw_runtime_traits {
    const char *description;
    const ttiw_option *options;
    int32_t priority;
    int32_t flux_tile_shift; /* Floats by which flux coefficients are offset, so that a tile's halo starts a sector. */
    bool host_memory;        /* Buffers are plain pointers. */

    bool blocking;                           /* No work is ever left queued. */
    const ttiw_async_copies *async_copies;   /* May be NULL. */
    const ttiw_device_arrays *device_arrays; /* May be NULL. */
} ttiw_runtime_traits;

extern const ttiw_runtime_traits ttiw_traits;

ttiw_status ttiw_runtime_count(const ttiw_host *host, int32_t *count);
ttiw_status ttiw_runtime_describe(const ttiw_host *host, int32_t index, ttiw_device *device);

/* Checks the options, and says whether ttiw_runtime_step can take this problem; if not, two passes do. */
ttiw_status ttiw_runtime_accept(const ttiw_host *host, const ttiw_problem *problem, bool *fused);

/* Whatever it stores in *out is closed by the caller, even after a failure. */
ttiw_status ttiw_runtime_open(const ttiw_host *host, const ttiw_problem *problem, const ttiw_layout *layout,
                              ttiw_runtime **out);
void ttiw_runtime_close(ttiw_runtime *runtime);

/* Sizes and offsets are in floats. A new buffer is all zeros, and freeing NULL does nothing. */
ttiw_status ttiw_runtime_allocate(ttiw_runtime *runtime, int64_t size, void **buffer);
void ttiw_runtime_free(ttiw_runtime *runtime, void *buffer);
ttiw_status ttiw_runtime_upload(ttiw_runtime *runtime, void *buffer, int64_t size, const void *from);
ttiw_status ttiw_runtime_download(ttiw_runtime *runtime, void *buffer, int64_t size, void *to);
ttiw_status ttiw_runtime_zero(ttiw_runtime *runtime, void *buffer, int64_t offset, int64_t size);
ttiw_status ttiw_runtime_copy(ttiw_runtime *runtime, void *to, int64_t to_offset, void *from, int64_t from_offset,
                              int64_t size);

ttiw_status ttiw_runtime_launch(ttiw_runtime *runtime, ttiw_item_kernel kernel, const ttiw_task *task,
                                const ttiw_buffers *buffers, int64_t items);

/* A backend that never accepts a problem as fused may leave out the functions that have this mark. */
#define TTIW_IF_FUSED __attribute__((weak, visibility("hidden")))

/* The ways to take a fused step that the options leave open. All give the same bits; the first is the best guess. */
TTIW_IF_FUSED int32_t ttiw_runtime_variants(const ttiw_runtime *runtime);
TTIW_IF_FUSED void ttiw_runtime_name_variant(const ttiw_runtime *runtime, int32_t variant, char *name, size_t size);
#define TTIW_TUNE_OPTION                                                                                               \
    {                                                                                                                  \
        "tune",                                                                                                        \
            "yes: time the kernels now; no: never; by default, once for each device and grid, if the job repays it"    \
    }

/* A fused step, with all the terms of the scheme, for the task's box and states. */
TTIW_IF_FUSED ttiw_status ttiw_runtime_step(ttiw_runtime *runtime, int32_t variant, const ttiw_task *task,
                                            const ttiw_buffers *buffers);
ttiw_status ttiw_runtime_wait(ttiw_runtime *runtime);

#ifdef __cplusplus
}
#endif
#endif
