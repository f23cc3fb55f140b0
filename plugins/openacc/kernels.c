/* A flat loop over gangs with an explicit count, and a vector loop inside it, is the form that gcc offloads best. */
#include "kernels.h"

#include <openacc.h>

#include "item_kernels.h"
#include "quad_passes.h"

#define LANES 256
#define PRAGMA(text) _Pragma(#text)

/* Each lane reads the arguments through its own restrict pointer, so that the compiler may keep them in registers. */
#define LANE_LOOP(name, lanes, ...)                                                                                    \
    static void name(const launch_arguments *arguments, int gangs)                                                     \
    {                                                                                                                  \
        PRAGMA(acc parallel loop gang num_gangs(gangs) vector_length(lanes) deviceptr(arguments))                      \
        for (int gang = 0; gang < gangs; gang++) {                                                                     \
            PRAGMA(acc loop vector)                                                                                    \
            for (int lane = 0; lane < (lanes); lane++) {                                                               \
                const launch_arguments *restrict own = arguments;                                                      \
                __VA_ARGS__                                                                                            \
            }                                                                                                          \
        }                                                                                                              \
    }

#define ITEM_KERNEL(name)                                                                                              \
    LANE_LOOP(run_##name, LANES, {                                                                                     \
        const int64_t item = (int64_t)gang * LANES + lane;                                                             \
        if (item < own->items)                                                                                         \
            ttiw_##name(&own->task, &own->arrays, item);                                                               \
    })
TTIW_ITEM_KERNELS(ITEM_KERNEL)

#define QUAD_LOOP(name, pass, term, has_metric)                                                                        \
    LANE_LOOP(run_quad_##name, BRICK_QUADS, {                                                                          \
        const int planes = planes_in_brick(&own->bricks);                                                              \
        int node[3];                                                                                                   \
        for (const int end = locate_quad(&own->bricks, (uint32_t)gang, (uint32_t)lane, node); node[0] < end;           \
             node[0] += planes)                                                                                        \
            pass(&own->task, &own->arrays, node, ttiw_stencil_of(TTIW_HERE, term), has_metric);                        \
    })

/* X(the kernel of the fluxes, that of the update, term, has_metric) */
#define QUAD_PASSES(X)                                                                                                 \
    X(flux_pass, update_pass, TTIW_TERM_STAGGERED, false)                                                              \
    X(centred_flux_pass, centred_update_pass, TTIW_TERM_CENTRED, false)                                                \
    X(high_flux_pass, high_update_pass, TTIW_TERM_HIGH_PASS, false)                                                    \
    X(centred_metric_flux_pass, centred_metric_update_pass, TTIW_TERM_CENTRED, true)                                   \
    X(high_metric_flux_pass, high_metric_update_pass, TTIW_TERM_HIGH_PASS, true)

#define QUAD_LOOPS(flux, update, term, has_metric)                                                                     \
    QUAD_LOOP(flux, store_quad_fluxes, term, has_metric)                                                               \
    QUAD_LOOP(update, update_quad, term, has_metric)
QUAD_PASSES(QUAD_LOOPS)

typedef void loop(const launch_arguments *arguments, int gangs);

void run_items(ttiw_item_kernel kernel, launch_arguments *arguments, launch_arguments *copy)
{
#define ITEM_ENTRY(name) run_##name,
    static loop *const loops[] = {TTIW_ITEM_KERNELS(ITEM_ENTRY)};
#define QUAD_ENTRIES(flux, update, term, has_metric)                                                                   \
    [TTIW_KERNEL_##flux] = {run_quad_##flux, true}, [TTIW_KERNEL_##update] = {run_quad_##update, false},
    static const struct {
        loop *run;
        bool takes_flux_box;
    } quad_loops[TTIW_LENGTH(loops)] = {QUAD_PASSES(QUAD_ENTRIES)};
    const ttiw_task *task = &arguments->task;
    loop *run = loops[kernel];
    int gangs = (int)TTIW_CEIL_DIV(arguments->items, LANES);
    if (quad_loops[kernel].run && task->layout.radius == TTIW_HERE && task->layout.shape[0] > 1) {
        int64_t lo[3], hi[3];
        ttiw_flux_box(task, lo, hi);
        const bricks all = arguments->bricks = quad_loops[kernel].takes_flux_box
                                                   ? cut_into_bricks(&task->layout, lo, hi)
                                                   : cut_into_bricks(&task->layout, task->lo, task->hi);
        run = quad_loops[kernel].run;
        gangs = (int)(all.counts[0] * all.counts[1] * all.counts[2]);
    }
    acc_memcpy_to_device(copy, arguments, sizeof *arguments);
    run(copy, gangs);
}

void fill_floats(float *to, int64_t size)
{
#pragma acc parallel loop gang vector vector_length(256) deviceptr(to)
    for (int64_t k = 0; k < size; k++)
        to[k] = 0;
}

void copy_floats(float *to, const float *from, int64_t size)
{
#pragma acc parallel loop gang vector vector_length(256) deviceptr(to, from)
    for (int64_t k = 0; k < size; k++)
        to[k] = from[k];
}

bool kernels_leave_host(void)
{
    int offloaded = 0;
#pragma acc parallel num_gangs(1) copyout(offloaded)
    offloaded = acc_on_device(acc_device_not_host);
    return offloaded;
}
