/* The tiled kernels that a GPU backend offers, and which of them a job's options leave open. */
#ifndef TTIW_TILE_VARIANTS_H
#define TTIW_TILE_VARIANTS_H

#include <stdio.h>
#include <string.h>

#include "runtime.h"
#include "tiling.h"

/* X(scheme, radius, lanes, rows, planar, has_metric), with the best guess for each kind of problem first. */
// clang-format off
#define TTIW_TILES(X) \
    X(0, 4, 8, 32, 0, 0) X(0, 4, 10, 25, 0, 0) X(0, 4, 16, 16, 0, 0) X(0, 3, 10, 25, 0, 0) \
    X(0, 2, 16, 16, 0, 0) X(0, 2, 10, 25, 0, 0) X(0, 1, 16, 16, 0, 0) \
    X(0, 4, 32, 2, 1, 0) X(0, 4, 16, 4, 1, 0) X(0, 3, 16, 4, 1, 0) X(0, 2, 16, 4, 1, 0) X(0, 1, 16, 4, 1, 0) \
    X(1, 4, 8, 32, 0, 0) X(1, 4, 16, 4, 1, 0) \
    X(1, 4, 8, 32, 0, 1) X(1, 4, 16, 4, 1, 1)
// clang-format on
#define TTIW_TILE_NAME(lanes, rows) "portable-" #lanes "x" #rows

#define TTIW_MOST_VARIANTS 16
#define TTIW_PLANES_OPTION                                                                                             \
    {                                                                                                                  \
        "planes", "the most planes along x that a block marches through, or that two passes take at once"              \
    }

typedef struct ttiw_variant {
    const char *kernel;
    ttiw_tile_shape shape;
    const void *function; /* The backend's handle, if it keeps it here. */
    int64_t resident;     /* Blocks that the device runs at once. */
    int64_t planes;       /* The most in a column. A kernel that leaves it 0 is tried with several. */
} ttiw_variant;

typedef struct ttiw_variants {
    ttiw_variant list[TTIW_MOST_VARIANTS];
    int32_t count;
} ttiw_variants;

static inline bool ttiw_kernel_is_automatic(const ttiw_host *host)
{
    const char *asked = host->option(host, "kernel");
    return !asked || strcmp(asked, "auto") == 0;
}

/* Whether the `kernel` option is unset, or names this kernel or its family. */
static inline bool ttiw_kernel_is_allowed(const ttiw_host *host, const char *kernel)
{
    if (ttiw_kernel_is_automatic(host))
        return true;
    const char *asked = host->option(host, "kernel");
    size_t length = strlen(asked);
    return strncmp(kernel, asked, length) == 0 && (kernel[length] == 0 || kernel[length] == '-');
}

static inline bool ttiw_wants_two_passes(const ttiw_host *host)
{
    return ttiw_kernel_is_allowed(host, "two-pass") && !ttiw_kernel_is_automatic(host);
}

/* As ttiw_runtime_accept. `known` says that the `kernel` option names one of the backend's own. */
static inline ttiw_status ttiw_accept_tiles(const ttiw_host *host, const ttiw_problem *problem, bool known, bool *fused)
{
#define TTIW_NAME_ENTRY(scheme, radius, lanes, rows, planar, has_metric) TTIW_TILE_NAME(lanes, rows),
    static const char *const names[] = {TTIW_TILES(TTIW_NAME_ENTRY)};
    for (size_t k = 0; k < TTIW_LENGTH(names); k++)
        known = known || ttiw_kernel_is_allowed(host, names[k]);
    if (!known && !ttiw_wants_two_passes(host))
        return host->reject_option(
            host, "kernel",
            "there is no such kernel; try portable or two-pass, and --verbose lists those that are timed");
    *fused = problem->order <= 2 * TTIW_TILED_RADIUS && !ttiw_wants_two_passes(host);
    int64_t planes = 0;
    return host->option_integer(host, "planes", 1, 1 << 24, &planes);
}

static inline bool ttiw_tile_suits(ttiw_tile_shape shape, const ttiw_layout *layout)
{
    return shape.stencil.radius == layout->radius && shape.stencil.term == layout->term &&
           shape.planar == (layout->shape[1] == 1) && shape.has_metric == (layout->has_metric != 0);
}

static inline ttiw_task ttiw_cut_for_variant(const ttiw_variant *variant, const ttiw_task *task)
{
    ttiw_task cut = *task;
    ttiw_cut_columns(&cut, variant->shape, variant->resident, variant->planes);
    return cut;
}

/*
 * Pairs kernels with column lengths. If none is the one asked for, all stay, so that one job file serves 2-D and 3-D.
 */
static inline ttiw_status ttiw_list_variants(const ttiw_host *host, const ttiw_variants *kernels,
                                             ttiw_variants *variants)
{
    static const int64_t lengths[] = {512, 128};
    int64_t asked = 0;
    TTIW_TRY(host->option_integer(host, "planes", 1, 1 << 24, &asked));
    bool any_allowed = false;
    for (int32_t k = 0; k < kernels->count; k++)
        any_allowed |= ttiw_kernel_is_allowed(host, kernels->list[k].kernel);
    for (int32_t k = 0; k < kernels->count; k++) {
        const int64_t fixed = asked ? asked : kernels->list[k].planes;
        for (size_t n = 0; n < (fixed ? 1 : TTIW_LENGTH(lengths)) && variants->count < TTIW_MOST_VARIANTS; n++) {
            if (any_allowed && !ttiw_kernel_is_allowed(host, kernels->list[k].kernel))
                break;
            variants->list[variants->count] = kernels->list[k];
            variants->list[variants->count++].planes = fixed ? fixed : lengths[n];
        }
    }
    return TTIW_OK;
}

static inline void ttiw_name_variant(const ttiw_variant *variant, char *name, size_t size)
{
    snprintf(name, size, "kernel = %s, planes = %d", variant->kernel, (int)variant->planes);
}

#endif
