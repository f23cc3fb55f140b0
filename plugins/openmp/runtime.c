/* The host's cores as a device. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "blocking.h"
#include "scratch.h"
#include "team.h"

enum {
    PRIORITY = 30,
    HUGE_PAGE = 2 << 20,
    HEADER_BYTES = 64,
    STAGGER_BYTES = 4096 + 5 * 64, /* Between arrays, so that the same node of each falls in another cache set. */
    LENGTHY_NODES = 1 << 21,
    ITEMS_WORTH_A_THREAD = 2048,
    FILTERED_NODES_WORTH_THREADS = 4096
};

static const ttiw_option options[] = {
    {"threads", "how many; by default as solver.threads or OMP_NUM_THREADS says, or one for each core"},
    {"pin", "yes or no; by default threads are pinned if they fill the cores and no OMP_ variable places them"},
    {"isa", "avx512, avx2 or baseline; by default the widest that the processor has"},
    {"block_y", "the most rows in a block"},
    {"block_z", "the most nodes along z in a block"},
    TTIW_TUNE_OPTION,
    {NULL, NULL},
};

const ttiw_runtime_traits ttiw_traits = {
    .description = "one fused, blocked, vectorised pass on the host's cores",
    .options = options,
    .priority = PRIORITY,
    .host_memory = true,
    .blocking = true,
};

typedef struct instruction_set {
    const char *name;
    const ttiw_cpu_kernels *kernels;
    bool present;
} instruction_set;

typedef struct settings {
    int64_t threads, pin;
    ttiw_block_size block;
    instruction_set isa;
} settings;

struct ttiw_runtime {
    const ttiw_host *host;
    const ttiw_cpu_kernels *kernels;
    ttiw_team team;
    ttiw_block_size sizes[TTIW_MOST_BLOCK_SIZES];
    int32_t size_count;
    int64_t allocations;
    float *scratch;
    int64_t thread_scratch;
};

static ttiw_status choose_isa(const ttiw_host *host, instruction_set *chosen)
{
    const instruction_set sets[] = {
#if defined(__x86_64__)
        {"avx512", &ttiw_kernels_avx512, __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")},
        {"avx2", &ttiw_kernels_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
        {"baseline", &ttiw_kernels_baseline, true},
    };
    const char *asked = host->option(host, "isa");
    bool any = !asked || strcmp(asked, "auto") == 0;
    for (size_t k = 0; k < TTIW_LENGTH(sets); k++) {
        *chosen = sets[k];
        if (any ? chosen->present : strcmp(asked, chosen->name) == 0)
            return chosen->present ? TTIW_OK : host->fail(host, TTIW_ERR_UNSUPPORTED, "this processor lacks %s", asked);
    }
    return host->reject_option(host, "isa", "it must be auto, baseline or, on x86-64, avx2 or avx512");
}

static ttiw_status read_settings(const ttiw_host *host, settings *out)
{
    *out = (settings){.threads = host->threads ? (int)host->threads : omp_get_max_threads(), .pin = -1};
    TTIW_TRY(host->option_integer(host, "threads", 1, CPU_SETSIZE, &out->threads));
    TTIW_TRY(host->option_integer(host, "pin", 0, 1, &out->pin));
    TTIW_TRY(host->option_integer(host, "block_y", 1, 1024, &out->block.rows));
    TTIW_TRY(host->option_integer(host, "block_z", 1, 4096, &out->block.length));
    return choose_isa(host, &out->isa);
}

ttiw_status ttiw_runtime_count(const ttiw_host *host, int32_t *count)
{
    (void)host;
    *count = 1;
    return TTIW_OK;
}

ttiw_status ttiw_runtime_describe(const ttiw_host *host, int32_t index, ttiw_device *device)
{
    (void)index;
    settings chosen;
    TTIW_TRY(read_settings(host, &chosen));
    device->kind = TTIW_DEVICE_CPU;
    device->priority = PRIORITY;
    snprintf(device->runtime, sizeof device->runtime, "%d thread%s, %s, compiler %s", (int)chosen.threads,
             chosen.threads == 1 ? "" : "s", chosen.isa.name, __VERSION__);
    return TTIW_OK;
}

ttiw_status ttiw_runtime_accept(const ttiw_host *host, const ttiw_problem *problem, bool *fused)
{
    for (int k = 0; k < 2 && problem->features & TTIW_FEATURE_WEIGHTS; k++) {
        const double *weights = problem->weights[k]; /* The kernel factors the first out of each difference. */
        if (weights[0] == 0 && (weights[1] != 0 || weights[2] != 0 || weights[3] != 0))
            return host->fail(host, TTIW_ERR_UNSUPPORTED, "a difference's first weight may be zero only if all are");
    }
    settings chosen;
    *fused = true;
    return read_settings(host, &chosen);
}

ttiw_status ttiw_runtime_open(const ttiw_host *host, const ttiw_problem *problem, const ttiw_layout *layout,
                              ttiw_runtime **out)
{
    (void)problem;
    settings chosen;
    TTIW_TRY(read_settings(host, &chosen));
    ttiw_runtime *runtime = *out = calloc(1, sizeof *runtime);
    if (!runtime)
        return host->fail(host, TTIW_ERR_MEMORY, "out of host memory");
    runtime->host = host;
    runtime->kernels = chosen.isa.kernels;
    ttiw_team_form(&runtime->team, (int)chosen.threads, (int)chosen.pin);
    runtime->size_count = ttiw_list_block_sizes(layout, chosen.block, runtime->team.threads, runtime->sizes);
    for (const ttiw_block_size *size = runtime->sizes; size < runtime->sizes + runtime->size_count; size++)
        runtime->thread_scratch = TTIW_MAX(runtime->thread_scratch,
                                           ttiw_lay_out_scratch(ttiw_kind_of(layout), size->rows, size->length).floats);
    return ttiw_runtime_allocate(runtime, runtime->thread_scratch * runtime->team.threads, (void **)&runtime->scratch);
}

void ttiw_runtime_close(ttiw_runtime *runtime)
{
    ttiw_runtime_free(runtime, runtime->scratch);
    free(runtime);
}

typedef struct copying {
    float *to;
    const float *from; /* NULL for zeros. */
    int64_t size, parts;
} copying;

static void copy_part(void *argument, int thread, int64_t part)
{
    (void)thread;
    const copying *job = argument;
    int64_t first = job->size * part / job->parts;
    size_t bytes = (size_t)(job->size * (part + 1) / job->parts - first) * sizeof(float);
    if (job->from)
        memcpy(job->to + first, job->from + first, bytes);
    else
        memset(job->to + first, 0, bytes);
}

static ttiw_status copy_floats(ttiw_runtime *runtime, float *to, const float *from, int64_t size)
{
    bool lengthy = size >= LENGTHY_NODES;
    copying job = {to, from, size, lengthy ? runtime->team.threads : 1};
    ttiw_team_run(&runtime->team, job.parts, lengthy, copy_part, &job);
    return TTIW_OK;
}

/* Zeroing is each page's first touch, which places it near the thread that takes that part of x. */
ttiw_status ttiw_runtime_allocate(ttiw_runtime *runtime, int64_t size, void **buffer)
{
    size_t offset = HEADER_BYTES + (size_t)(runtime->allocations++ % 16) * STAGGER_BYTES;
    size_t bytes = offset + (size_t)size * sizeof(float);
    bool huge = bytes >= 2 * (size_t)HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : HEADER_BYTES, bytes) != 0)
        return runtime->host->fail(runtime->host, TTIW_ERR_MEMORY, "cannot allocate %.3g GB more of host memory",
                                   (double)bytes / 1e9);
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE);
    *buffer = (char *)memory + offset;
    ((void **)*buffer)[-1] = memory;
    return copy_floats(runtime, *buffer, NULL, size);
}

void ttiw_runtime_free(ttiw_runtime *runtime, void *buffer)
{
    (void)runtime;
    if (buffer)
        free(((void **)buffer)[-1]);
}

ttiw_status ttiw_runtime_upload(ttiw_runtime *runtime, void *buffer, int64_t size, const void *from)
{
    return copy_floats(runtime, buffer, from, size);
}

ttiw_status ttiw_runtime_download(ttiw_runtime *runtime, void *buffer, int64_t size, void *to)
{
    return copy_floats(runtime, to, buffer, size);
}

ttiw_status ttiw_runtime_zero(ttiw_runtime *runtime, void *buffer, int64_t offset, int64_t size)
{
    return copy_floats(runtime, (float *)buffer + offset, NULL, size);
}

ttiw_status ttiw_runtime_copy(ttiw_runtime *runtime, void *to, int64_t to_offset, void *from, int64_t from_offset,
                              int64_t size)
{
    return copy_floats(runtime, (float *)to + to_offset, (float *)from + from_offset, size);
}

typedef struct launch {
    const ttiw_runtime *runtime;
    const ttiw_task *task;
    ttiw_arrays arrays;
    ttiw_item_kernel kernel;
    int axis; /* Of a filter. */
    int64_t items, parts;
    ttiw_blocking blocking;
} launch;

static launch describe_launch(const ttiw_runtime *runtime, const ttiw_task *task, const ttiw_buffers *buffers)
{
    launch job = {.runtime = runtime, .task = task};
    for (int k = 0; k < TTIW_BUFFERS; k++)
        job.arrays.at[k] = buffers->at[k];
    return job;
}

static void run_part(void *argument, int thread, int64_t part)
{
    (void)thread;
    const launch *job = argument;
    job->runtime->kernels->run_items(job->kernel, job->task, &job->arrays, job->items * part / job->parts,
                                     job->items * (part + 1) / job->parts);
}

static void filter_part(void *argument, int thread, int64_t part)
{
    (void)thread;
    const launch *job = argument;
    job->runtime->kernels->filter_pieces(job->task, &job->arrays, job->axis, job->items * part / job->parts,
                                         job->items * (part + 1) / job->parts);
}

static void run_filter(launch *job, int axis, int64_t lines)
{
    const ttiw_team *team = &job->runtime->team;
    const int64_t nodes = lines * (job->task->faces[0].hi - job->task->faces[0].lo);
    job->axis = axis;
    job->items = ttiw_count_filter_pieces(job->task, axis);
    job->parts = nodes < FILTERED_NODES_WORTH_THREADS ? 1 : team->threads;
    ttiw_team_run(team, job->parts, nodes >= LENGTHY_NODES, filter_part, job);
}

/* A rough figure, which decides whether threads are worth waking. */
static int64_t cost_of_item(ttiw_item_kernel kernel)
{
#define CASE(name) case TTIW_KERNEL_##name:
    switch (kernel) {
        TTIW_COMPRESSION_KERNELS(CASE)
        return 256;
        CASE(record)
        return 64;
        CASE(inject)
        TTIW_IMAGING_KERNELS(CASE)
        return 8;
    default:
        return 1;
    }
}

ttiw_status ttiw_runtime_launch(ttiw_runtime *runtime, ttiw_item_kernel kernel, const ttiw_task *task,
                                const ttiw_buffers *buffers, int64_t items)
{
    launch job = describe_launch(runtime, task, buffers);
    if (kernel >= TTIW_KERNEL_filter_x && kernel <= TTIW_KERNEL_filter_z) {
        run_filter(&job, (int)kernel - TTIW_KERNEL_filter_x, items);
        return TTIW_OK;
    }
    job.kernel = kernel;
    job.items = items;
    job.parts = items * cost_of_item(kernel) < ITEMS_WORTH_A_THREAD ? 1 : runtime->team.threads;
    ttiw_team_run(&runtime->team, job.parts, items >= LENGTHY_NODES, run_part, &job);
    return TTIW_OK;
}

static void run_block(void *argument, int thread, int64_t index)
{
    const launch *job = argument;
    const ttiw_runtime *runtime = job->runtime;
    ttiw_block block = ttiw_block_at(&job->blocking, index);
    runtime->kernels->step_block(job->task, &job->arrays, &block, runtime->scratch + thread * runtime->thread_scratch);
}

int32_t ttiw_runtime_variants(const ttiw_runtime *runtime)
{
    return runtime->size_count;
}

void ttiw_runtime_name_variant(const ttiw_runtime *runtime, int32_t variant, char *name, size_t size)
{
    snprintf(name, size, "block_y = %d, block_z = %d", (int)runtime->sizes[variant].rows,
             (int)runtime->sizes[variant].length);
}

ttiw_status ttiw_runtime_step(ttiw_runtime *runtime, int32_t variant, const ttiw_task *task,
                              const ttiw_buffers *buffers)
{
    launch job = describe_launch(runtime, task, buffers);
    job.blocking = ttiw_cut_task(task, runtime->sizes[variant], runtime->team.threads);
    int64_t nodes = task->states;
    for (int a = 0; a < 3; a++)
        nodes *= task->hi[a] - task->lo[a];
    ttiw_team_run(&runtime->team, job.blocking.count, nodes >= LENGTHY_NODES, run_block, &job);
    return TTIW_OK;
}

ttiw_status ttiw_runtime_wait(ttiw_runtime *runtime)
{
    (void)runtime;
    return TTIW_OK;
}
