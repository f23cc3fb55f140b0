/* Buffers and launches on an OpenCL queue. */
#include <stdlib.h>

#include "opencl.h"

enum { THREADS_AT_ONCE = 256 /* On a compute unit, given the tiled kernel's registers. */ };

static const ttiw_option options[] = {
    {"kernel",
     "portable, portable-LANESxROWS or two-pass; by default the fastest tile on a GPU, and two-pass elsewhere"},
    TTIW_PLANES_OPTION,
    TTIW_TUNE_OPTION,
    {"dump_kernel", "write the kernels' source to this file, unless it exists"},
    {"kernel_file", "compile this file in place of the built-in source"},
    {"build_options", "more options for the OpenCL compiler"},
    {NULL, NULL},
};

const ttiw_runtime_traits ttiw_traits = {
    .description = "tiled kernels on any OpenCL device",
    .options = options,
    .priority = GPU_PRIORITY,
    .flux_tile_shift = 4,
};

struct ttiw_runtime {
    const ttiw_host *host;
    int32_t index;
    bool debug;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel items[TTIW_ITEM_KERNEL_COUNT], tiles[TTIW_MOST_VARIANTS]; /* Built when first wanted. */
    size_t item_threads[TTIW_ITEM_KERNEL_COUNT];
    ttiw_variants variants;
};

#define ITEM_NAME(name) #name "_kernel",
static const char *const item_names[] = {TTIW_ITEM_KERNELS(ITEM_NAME) TTIW_BLOCK_KERNELS(ITEM_NAME)};

#define ITEM_BIT(name) | UINT64_C(1) << TTIW_KERNEL_##name
#define GROUP(list)                                                                                                    \
    {                                                                                                                  \
        "-DGROUP=" #list, 0 list(ITEM_BIT)                                                                             \
    }
static const struct group {
    const char *definition;
    uint64_t members;
} groups[] = {GROUP(TTIW_BASIC_KERNELS),       GROUP(TTIW_STAGGERED_KERNELS),
              GROUP(TTIW_COLLOCATED_KERNELS),  GROUP(TTIW_METRIC_KERNELS),
              GROUP(TTIW_FILTER_KERNELS),      GROUP(TTIW_IMAGING_KERNELS),
              GROUP(TTIW_COMPRESSION_KERNELS), {"-DBLOCK_KERNELS", 0 TTIW_BLOCK_KERNELS(ITEM_BIT)}};

#define TILED(scheme, radius, lanes, rows, planar, has_metric)                                                         \
    {TTIW_TILE_NAME(lanes, rows), {{radius, TTIW_FIRST_TERM(scheme)}, lanes, rows, planar, has_metric}},
static const ttiw_variant tiled[] = {TTIW_TILES(TILED)};

ttiw_status ttiw_runtime_accept(const ttiw_host *host, const ttiw_problem *problem, bool *fused)
{
    enum { TILE_THREADS = 256 };
    const cl_ulong tile_bytes = problem->scheme == TTIW_SCHEME_COLLOCATED ? 48 << 10 : 32 << 10;
    TTIW_TRY(ttiw_accept_tiles(host, problem, false, fused));
    ttiw_device described = {.struct_size = sizeof described};
    cl_device_id device = NULL;
    size_t threads = 0;
    cl_ulong local_bytes = 0;
    TTIW_TRY(ttiw_runtime_describe(host, problem->device, &described));
    TTIW_TRY(find_device(host, problem->device, &device));
    OPENCL_TRY(host, clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof threads, &threads, NULL),
               "asking the device's limits");
    OPENCL_TRY(host, clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL),
               "asking the device's limits");
    bool automatic = ttiw_kernel_is_automatic(host);
    *fused &= threads >= TILE_THREADS && local_bytes >= tile_bytes && (!automatic || described.kind != TTIW_DEVICE_CPU);
    return dump_source(host);
}

static ttiw_status create_item_kernels(ttiw_runtime *runtime, cl_program program, uint64_t members)
{
    for (int k = 0; k < TTIW_ITEM_KERNEL_COUNT; k++) {
        if (!(members >> k & 1) || runtime->items[k])
            continue;
        cl_int error = CL_SUCCESS;
        size_t most = 0;
        runtime->items[k] = clCreateKernel(program, item_names[k], &error);
        if (error == CL_INVALID_KERNEL_NAME)
            return runtime->host->fail(runtime->host, TTIW_ERR_INPUT, "the kernel source lacks %s", item_names[k]);
        OPENCL_TRY(runtime->host, error, "creating a kernel");
        OPENCL_TRY(runtime->host,
                   clGetKernelWorkGroupInfo(runtime->items[k], runtime->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most,
                                            &most, NULL),
                   "sizing a kernel");
        runtime->item_threads[k] = TTIW_MIN(most, TTIW_BLOCK_THREADS);
    }
    return TTIW_OK;
}

static ttiw_status build_group_of(ttiw_runtime *runtime, ttiw_item_kernel kernel)
{
    const struct group *group = groups;
    while (!(group->members >> kernel & 1))
        group++;
    cl_program program = NULL;
    TTIW_TRY(build_program(runtime->host, runtime->index, group->definition, &program));
    ttiw_status status = create_item_kernels(runtime, program, group->members);
    clReleaseProgram(program);
    return status;
}

ttiw_status ttiw_runtime_open(const ttiw_host *host, const ttiw_problem *problem, const ttiw_layout *layout,
                              ttiw_runtime **out)
{
    ttiw_runtime *runtime = *out = calloc(1, sizeof *runtime);
    if (!runtime)
        return host->fail(host, TTIW_ERR_MEMORY, "out of host memory");
    *runtime = (ttiw_runtime){host, problem->device, problem->debug != 0};
    TTIW_TRY(find_device(host, problem->device, &runtime->device));
    TTIW_TRY(shared_context(host, problem->device, &runtime->context));
    cl_int error = CL_SUCCESS;
    runtime->queue = clCreateCommandQueue(runtime->context, runtime->device, 0, &error);
    OPENCL_TRY(host, error, "creating a queue");
    TTIW_TRY(build_group_of(runtime, TTIW_KERNEL_box_in));

    cl_uint units = 0;
    OPENCL_TRY(host, clGetDeviceInfo(runtime->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL),
               "asking the device's size");
    ttiw_variants kernels = {0};
    for (const ttiw_variant *kernel = tiled; kernel < tiled + TTIW_LENGTH(tiled); kernel++) {
        if (ttiw_tile_suits(kernel->shape, layout)) {
            kernels.list[kernels.count] = *kernel;
            kernels.list[kernels.count++].resident =
                (int64_t)units * (THREADS_AT_ONCE / (kernel->shape.lanes * kernel->shape.rows));
        }
    }
    return ttiw_list_variants(host, &kernels, &runtime->variants);
}

void ttiw_runtime_close(ttiw_runtime *runtime)
{
    if (runtime->queue) {
        clFinish(runtime->queue);
        clReleaseCommandQueue(runtime->queue);
    }
    for (int k = 0; k < TTIW_ITEM_KERNEL_COUNT; k++)
        if (runtime->items[k])
            clReleaseKernel(runtime->items[k]);
    for (int k = 0; k < TTIW_MOST_VARIANTS; k++)
        if (runtime->tiles[k])
            clReleaseKernel(runtime->tiles[k]);
    free(runtime);
}

static size_t bytes_of(int64_t floats)
{
    return (size_t)floats * sizeof(float);
}

ttiw_status ttiw_runtime_allocate(ttiw_runtime *runtime, int64_t size, void **buffer)
{
    char doing[64];
    snprintf(doing, sizeof doing, "allocating an array of %.3g GB", (double)bytes_of(size) / 1e9);
    cl_int error = CL_SUCCESS;
    *buffer = clCreateBuffer(runtime->context, CL_MEM_READ_WRITE, bytes_of(size), NULL, &error);
    OPENCL_TRY(runtime->host, error, doing);
    return ttiw_runtime_zero(runtime, *buffer, 0, size);
}

void ttiw_runtime_free(ttiw_runtime *runtime, void *buffer)
{
    (void)runtime;
    if (buffer)
        clReleaseMemObject(buffer);
}

ttiw_status ttiw_runtime_upload(ttiw_runtime *runtime, void *buffer, int64_t size, const void *from)
{
    return opencl_status(runtime->host,
                         clEnqueueWriteBuffer(runtime->queue, buffer, CL_TRUE, 0, bytes_of(size), from, 0, NULL, NULL),
                         "uploading");
}

ttiw_status ttiw_runtime_download(ttiw_runtime *runtime, void *buffer, int64_t size, void *to)
{
    return opencl_status(runtime->host,
                         clEnqueueReadBuffer(runtime->queue, buffer, CL_TRUE, 0, bytes_of(size), to, 0, NULL, NULL),
                         "downloading");
}

ttiw_status ttiw_runtime_zero(ttiw_runtime *runtime, void *buffer, int64_t offset, int64_t size)
{
    return opencl_status(runtime->host,
                         clEnqueueFillBuffer(runtime->queue, buffer, &(float){0}, sizeof(float), bytes_of(offset),
                                             bytes_of(size), 0, NULL, NULL),
                         "zeroing");
}

ttiw_status ttiw_runtime_copy(ttiw_runtime *runtime, void *to, int64_t to_offset, void *from, int64_t from_offset,
                              int64_t size)
{
    return opencl_status(runtime->host,
                         clEnqueueCopyBuffer(runtime->queue, from, to, bytes_of(from_offset), bytes_of(to_offset),
                                             bytes_of(size), 0, NULL, NULL),
                         "copying");
}

ttiw_status ttiw_runtime_wait(ttiw_runtime *runtime)
{
    return opencl_status(runtime->host, clFinish(runtime->queue),
                         "running queued work (solver.debug = yes finds which)");
}

static ttiw_status enqueue(ttiw_runtime *runtime, cl_kernel kernel, const ttiw_task *task, const ttiw_buffers *buffers,
                           int64_t items, size_t threads, const char *name)
{
    cl_int error = clSetKernelArg(kernel, 0, sizeof *task, task);
    for (cl_uint k = 0; k < TTIW_BUFFERS && error == CL_SUCCESS; k++)
        error = clSetKernelArg(kernel, 1 + k, sizeof(cl_mem), &buffers->at[k]);
    if (error == CL_SUCCESS)
        error = clSetKernelArg(kernel, 1 + TTIW_BUFFERS, sizeof items, &items);
    size_t total = TTIW_CEIL_DIV((size_t)items, threads) * threads;
    if (error == CL_SUCCESS)
        error = clEnqueueNDRangeKernel(runtime->queue, kernel, 1, NULL, &total, &threads, 0, NULL, NULL);
    if (error == CL_SUCCESS && runtime->debug)
        error = clFinish(runtime->queue);
    return error == CL_SUCCESS ? TTIW_OK
                               : runtime->host->fail(runtime->host, TTIW_ERR_DEVICE,
                                                     "OpenCL failed while running %s, with error %d", name, error);
}

ttiw_status ttiw_runtime_launch(ttiw_runtime *runtime, ttiw_item_kernel kernel, const ttiw_task *task,
                                const ttiw_buffers *buffers, int64_t items)
{
    if (!runtime->items[kernel])
        TTIW_TRY(build_group_of(runtime, kernel));
    if (ttiw_is_block_kernel(kernel))
        return enqueue(runtime, runtime->items[kernel], task, buffers, items * TTIW_BLOCK_THREADS, TTIW_BLOCK_THREADS,
                       item_names[kernel]);
    return enqueue(runtime, runtime->items[kernel], task, buffers, items, runtime->item_threads[kernel],
                   item_names[kernel]);
}

int32_t ttiw_runtime_variants(const ttiw_runtime *runtime)
{
    return runtime->variants.count;
}

void ttiw_runtime_name_variant(const ttiw_runtime *runtime, int32_t variant, char *name, size_t size)
{
    ttiw_name_variant(&runtime->variants.list[variant], name, size);
}

static ttiw_status build_tile(ttiw_runtime *runtime, ttiw_tile_shape shape, cl_kernel *kernel)
{
    char definitions[128];
    snprintf(definitions, sizeof definitions, "-DTERM=%d -DRADIUS=%d -DLANES=%d -DROWS=%d -DPLANAR=%d -DHAS_METRIC=%d",
             shape.stencil.term, shape.stencil.radius, shape.lanes, shape.rows, shape.planar, shape.has_metric);
    cl_program program = NULL;
    TTIW_TRY(build_program(runtime->host, runtime->index, definitions, &program));
    cl_int error = CL_SUCCESS;
    *kernel = clCreateKernel(program, "tiled_step", &error);
    clReleaseProgram(program);
    return opencl_status(runtime->host, error, "creating tiled_step");
}

ttiw_status ttiw_runtime_step(ttiw_runtime *runtime, int32_t index, const ttiw_task *task, const ttiw_buffers *buffers)
{
    const ttiw_variant *variant = &runtime->variants.list[index];
    int32_t owner = 0; /* Variants that differ only in their columns' length share a kernel. */
    while (runtime->variants.list[owner].kernel != variant->kernel)
        owner++;
    const ttiw_tile_shape shape = variant->shape;
    const ttiw_task cut = ttiw_cut_for_variant(variant, task);
    cl_kernel *kernel = &runtime->tiles[owner];
    if (!*kernel)
        TTIW_TRY(build_tile(runtime, shape, kernel));
    int threads = shape.lanes * shape.rows;
    return enqueue(runtime, *kernel, &cut, buffers, ttiw_count_blocks(&cut, shape) * threads, (size_t)threads,
                   "tiled_step");
}
