/* Lays out a problem's arrays, and allocates them. */
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "tiling.h"
#include "two_pass_kernels.h"

enum {
    FRONT_PAD = 32,          /* Floats before the first node: room for the widest stencil, and 128-byte aligned. */
    PIECE_NODES = 1 << 19,   /* Large enough to hide a launch, small enough to stay in the host's cache. */
    PINNED_NODES = 1 << 22,  /* From this size on, a grid is staged in pinned memory. */
    SLAB_NODES = 1 << 27,    /* Two passes recompute the fluxes where slabs meet, so slabs are large. */
    LEAST_SLAB_PLANES = 16,  /* For the same reason. */
    LARGEST_PLANE = 1 << 26, /* Kernels index a few planes with 32 bits. */
    LONGEST_AXIS = 1 << 24
};

static int64_t plane_floats(const ttiw_layout *layout)
{
    int64_t pitch = TTIW_ROUND_UP(layout->shape[2] + layout->radius, TTIW_ROW_ALIGNMENT);
    return pitch * (layout->shape[1] > 1 ? layout->shape[1] + layout->radius : 1);
}

void ttiw_choose_term(const ttiw_footprint *footprint, int term, ttiw_layout *layout)
{
    layout->term = term;
    memcpy(layout->weights, footprint->weights[term], sizeof layout->weights);
    memcpy(layout->weight_ratios, footprint->weight_ratios[term], sizeof layout->weight_ratios);
}

/* An older core's problem is shorter, and the members that it lacks read as zero. */
static ttiw_problem import_problem(const ttiw_problem *theirs)
{
    ttiw_problem ours = {0};
    memcpy(&ours, theirs, TTIW_MIN(theirs->struct_size, sizeof ours));
    if (!(ours.features & TTIW_FEATURE_LAYER_FILTER))
        memset(ours.filter_cells, 0, sizeof ours.filter_cells);
    return ours;
}

/* For a spacing of 1. */
static double weight_of(const ttiw_problem *problem, int term, int j)
{
    return problem->features & TTIW_FEATURE_WEIGHTS ? problem->weights[term == TTIW_TERM_HIGH_PASS][j]
                                                    : ttiw_stencil_weight(ttiw_stencil_of(problem->order / 2, term), j);
}

static void choose_weights(const ttiw_problem *problem, ttiw_footprint *footprint)
{
    TTIW_FOR_EACH_TERM(term, problem->scheme) {
        for (int j = 0; j < problem->order / 2; j++) {
            const double weight = weight_of(problem, term, j), first = weight_of(problem, term, 0);
            footprint->weight_ratios[term][j] = first != 0 ? (float)(weight / first) : 0;
            for (int a = 0; a < 3; a++)
                footprint->weights[term][a][j] = problem->shape[a] > 1 ? (float)(weight / problem->spacing[a]) : 0;
        }
    }
}

static void lay_out_metric(const ttiw_problem *problem, ttiw_footprint *footprint)
{
    footprint->layout.has_metric = (problem->features & TTIW_FEATURE_METRIC) != 0;
    for (int a = 0; a < TTIW_METRIC_ARRAYS && problem->scheme == TTIW_SCHEME_COLLOCATED; a++) {
        const int width = a == TTIW_PLANE_FACTORS ? 4 : 1;
        footprint->layout.metric_origin[a] = (int32_t)footprint->metric + width * TTIW_METRIC_PAD;
        footprint->metric += width * TTIW_ROUND_UP(problem->shape[a % 3] + 2 * TTIW_METRIC_PAD, TTIW_ROW_ALIGNMENT);
    }
}

static void lay_out(const ttiw_problem *problem, ttiw_footprint *footprint)
{
    ttiw_layout *layout = &footprint->layout;
    int radius = layout->radius = problem->order / 2;
    layout->symmetry = ttiw_symmetry_of(problem);
    layout->free_surface = problem->free_surface != 0;
    memcpy(layout->shape, problem->shape, sizeof layout->shape);
    choose_weights(problem, footprint);
    lay_out_metric(problem, footprint);
    ttiw_lay_out_filter(problem, footprint);
    ttiw_choose_term(footprint, TTIW_FIRST_TERM(problem->scheme), layout);
    memcpy(layout->high_pass_weights, footprint->weights[TTIW_TERM_HIGH_PASS], sizeof layout->high_pass_weights);
    memcpy(layout->high_pass_ratios, footprint->weight_ratios[TTIW_TERM_HIGH_PASS], sizeof layout->high_pass_ratios);
    int64_t nx = problem->shape[0], ny = problem->shape[1], plane = plane_floats(layout);
    layout->stride[0] = nx > 1 ? plane : 0;
    layout->stride[1] = ny > 1 ? plane / (ny + radius) : 0;
    layout->state_stride = plane * (nx > 1 ? nx + radius : 1);
    layout->origin = TTIW_ROUND_UP(radius * (layout->stride[0] + layout->stride[1]), FRONT_PAD) + FRONT_PAD;
    footprint->field = layout->origin + problem->states * layout->state_stride + FRONT_PAD;

    footprint->images = __builtin_popcount(problem->imaged) * layout->state_stride;

    footprint->constant = ttiw_constant_coefficients(problem);
    /* Above this radius no kernel is fused, so none reads the coefficients in a halo. */
    const int shift = radius <= TTIW_TILED_RADIUS ? ttiw_traits.flux_tile_shift : 0;
    for (int c = 0; c < TTIW_COEFFICIENTS; c++) {
        bool constant = footprint->constant >> c & 1;
        layout->coefficient_origin[c] = FRONT_PAD + (c < TTIW_FLUX_COEFFICIENTS ? shift : 0);
        layout->coefficient_stride[c] = constant ? 0 : layout->stride[0];
        footprint->coefficients[c] = layout->coefficient_origin[c] + plane * (constant ? 1 : nx);
    }
}

static void size_work(ttiw_footprint *footprint, int64_t most_planes)
{
    const ttiw_layout *layout = &footprint->layout;
    footprint->piece_nodes = TTIW_MIN(layout->state_stride, PIECE_NODES);
    footprint->work = footprint->piece_nodes * (ttiw_traits.host_memory ? 1 : TTIW_COEFFICIENTS);
    if (footprint->fused)
        return;
    int64_t lo[3], hi[3];
    ttiw_flux_box(&(ttiw_task){*layout, .hi = {1, layout->shape[1], layout->shape[2]}}, lo, hi);
    int64_t flux_plane = TTIW_MAX(1, (hi[1] - lo[1]) * (hi[2] - lo[2]));
    footprint->slab_planes =
        TTIW_MIN(TTIW_MIN(layout->shape[0], most_planes), TTIW_MAX(SLAB_NODES / flux_plane, LEAST_SLAB_PLANES));
    footprint->work = TTIW_MAX(footprint->work, 6 * (footprint->slab_planes + hi[0] - lo[0] - 1) * flux_plane);
}

static ttiw_status measure(const ttiw_host *host, const ttiw_problem *problem, ttiw_footprint *footprint)
{
    const int64_t *shape = problem->shape;
    if (problem->scheme != TTIW_SCHEME_STAGGERED &&
        (problem->scheme != TTIW_SCHEME_COLLOCATED || problem->order != 2 * TTIW_COLLOCATED_RADIUS))
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "scheme %d of order %d is unknown here", problem->scheme,
                          problem->order);
    if (problem->features & ~(uint64_t)TTIW_PLAN_FEATURES)
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "the problem needs a feature that is unknown here");
    if (problem->features & ~(uint64_t)TTIW_FEATURE_AXIS_IMAGES && problem->scheme != TTIW_SCHEME_COLLOCATED)
        return host->fail(host, TTIW_ERR_UNSUPPORTED,
                          "chosen weights, a metric and the layer's filter need the collocated scheme");
    if (TTIW_MAX(shape[0], TTIW_MAX(shape[1], shape[2])) > LONGEST_AXIS || shape[1] * shape[2] > LARGEST_PLANE)
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "an axis may have at most %d nodes, and a y-z plane %d",
                          LONGEST_AXIS, LARGEST_PLANE);
    TTIW_TRY(ttiw_check_filter(host, problem));
    bool fused = false;
    TTIW_TRY(host->option_integer(host, "tune", 0, 1, &(int64_t){0}));
    TTIW_TRY(ttiw_runtime_accept(host, problem, &fused));
    *footprint = (ttiw_footprint){.fused = fused};
    lay_out(problem, footprint);
    if (plane_floats(&footprint->layout) > 2 * (int64_t)LARGEST_PLANE)
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "with its rows padded, a y-z plane may have at most %d nodes",
                          2 * LARGEST_PLANE);
    int64_t planes = LONGEST_AXIS;
    TTIW_TRY(host->option_integer(host, "planes", 1, LONGEST_AXIS, &planes));
    size_work(footprint, planes);
    return TTIW_OK;
}

ttiw_status ttiw_plan_estimate(const ttiw_host *host, const ttiw_problem *problem, int64_t *bytes)
{
    ttiw_footprint footprint = {0};
    const ttiw_problem imported = import_problem(problem);
    TTIW_TRY(measure(host, &imported, &footprint));
    int64_t floats = 4 * footprint.field + footprint.metric + footprint.filter + footprint.images + footprint.work +
                     ttiw_scattered_floats(&imported, &footprint);
    for (int c = 0; c < TTIW_COEFFICIENTS; c++)
        floats += footprint.coefficients[c];
    *bytes = floats * (int64_t)sizeof(float);
    return TTIW_OK;
}

static ttiw_status upload_metric(ttiw_plan *plan)
{
    const ttiw_layout *layout = &plan->footprint.layout;
    const int64_t size = plan->footprint.metric;
    TTIW_TRY(ttiw_runtime_allocate(plan->runtime, size, &plan->metric));
    float *factors = malloc((size_t)size * sizeof *factors);
    if (!factors)
        return plan->host->fail(plan->host, TTIW_ERR_MEMORY, "out of host memory");
    for (int64_t k = 0; k < size; k++)
        factors[k] = 1;
    for (int a = 0; a < 3 && layout->has_metric; a++)
        for (int64_t i = 0; i < layout->shape[a] && layout->shape[a] > 1; i++)
            factors[layout->metric_origin[a] + i] = (float)plan->problem.metric[a][i];
    const float *along_x = factors + layout->metric_origin[0];
    for (int64_t x = 0; x < layout->shape[0] + TTIW_COLLOCATED_RADIUS; x++) {
        const float quad[4] = {along_x[x], 1 / along_x[x], along_x[x - TTIW_COLLOCATED_RADIUS]};
        memcpy(factors + layout->metric_origin[TTIW_PLANE_FACTORS] + 4 * x, quad, sizeof quad);
    }
    const ttiw_status status = ttiw_runtime_upload(plan->runtime, plan->metric, size, factors);
    free(factors);
    return status;
}

/* Copies from pinned memory are several times faster, but pinning is slow, so it repays only on a large grid. */
static ttiw_status allocate_staging(ttiw_plan *plan)
{
    const size_t bytes = (size_t)plan->footprint.piece_nodes * TTIW_COEFFICIENTS * sizeof(float);
    void *memory = NULL;
    plan->staging_is_pinned = ttiw_traits.async_copies && plan->footprint.layout.state_stride >= PINNED_NODES &&
                              ttiw_traits.async_copies->pin(plan->runtime, bytes, &memory) == TTIW_OK;
    plan->staging = plan->staging_is_pinned ? memory : calloc(TTIW_MAX(bytes, 1), 1);
    return plan->staging ? TTIW_OK : plan->host->fail(plan->host, TTIW_ERR_MEMORY, "out of host memory");
}

static ttiw_status allocate(ttiw_plan *plan)
{
    const ttiw_host *host = plan->host;
    ttiw_footprint *footprint = &plan->footprint;
    TTIW_TRY(measure(host, &plan->problem, footprint));
    plan->parity = calloc((size_t)plan->problem.states, 1);
    plan->has_m = calloc((size_t)plan->problem.states, sizeof *plan->has_m);
    if (!plan->parity || !plan->has_m)
        return host->fail(host, TTIW_ERR_MEMORY, "out of host memory");

    TTIW_TRY(ttiw_runtime_open(host, &plan->problem, &footprint->layout, &plan->runtime));
    if (!ttiw_traits.host_memory)
        TTIW_TRY(allocate_staging(plan));
    if (footprint->metric)
        TTIW_TRY(upload_metric(plan));
    for (int k = 0; k < 4; k++)
        TTIW_TRY(ttiw_runtime_allocate(plan->runtime, footprint->field, &plan->fields[k / 2][k % 2]));
    for (int c = 0; c < TTIW_COEFFICIENTS; c++)
        TTIW_TRY(ttiw_runtime_allocate(plan->runtime, footprint->coefficients[c], &plan->coefficients[c]));
    if (footprint->filter)
        TTIW_TRY(ttiw_runtime_allocate(plan->runtime, footprint->filter, &plan->filter));
    if (footprint->images)
        TTIW_TRY(ttiw_runtime_allocate(plan->runtime, footprint->images, &plan->images));
    return ttiw_runtime_allocate(plan->runtime, footprint->work, &plan->work);
}

ttiw_status ttiw_plan_create(const ttiw_host *host, const ttiw_problem *problem, ttiw_plan **out)
{
    ttiw_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return host->fail(host, TTIW_ERR_MEMORY, "out of host memory");
    plan->host = host;
    plan->problem = import_problem(problem);
    ttiw_status status = allocate(plan);
    memset(plan->problem.metric, 0, sizeof plan->problem.metric);
    if (status == TTIW_OK)
        *out = plan;
    else
        ttiw_plan_destroy(plan);
    return status;
}

void ttiw_plan_destroy(ttiw_plan *plan)
{
    if (plan->runtime) {
        ttiw_archive_destroy(plan);
        for (int k = 0; k < 4; k++)
            ttiw_runtime_free(plan->runtime, plan->fields[k / 2][k % 2]);
        for (int c = 0; c < TTIW_COEFFICIENTS; c++)
            ttiw_runtime_free(plan->runtime, plan->coefficients[c]);
        ttiw_runtime_free(plan->runtime, plan->metric);
        ttiw_runtime_free(plan->runtime, plan->filter);
        ttiw_runtime_free(plan->runtime, plan->images);
        ttiw_runtime_free(plan->runtime, plan->scattered_fluxes);
        ttiw_runtime_free(plan->runtime, plan->work);
        for (int k = 0; k < TTIW_TRANSFER_BUFFERS; k++) {
            ttiw_runtime_free(plan->runtime, plan->outgoing.buffers[k]);
            ttiw_runtime_free(plan->runtime, plan->incoming.buffers[k]);
        }
        if (plan->staging_is_pinned)
            ttiw_traits.async_copies->unpin(plan->runtime, plan->staging);
        else
            free(plan->staging);
        ttiw_runtime_close(plan->runtime);
    }
    free(plan->parity);
    free(plan->has_m);
    free(plan);
}

void ttiw_plan_prepare(const ttiw_plan *plan, ttiw_states states, ttiw_task *task, ttiw_buffers *buffers)
{
    int parity = plan->parity[states.first];
    *task = (ttiw_task){.layout = plan->footprint.layout, .first_state = states.first, .states = 1};
    while (task->states < states.count && plan->parity[states.first + task->states] == parity)
        task->states++;
    task->model_writes = plan->model_writes;
    task->m_is_zero = task->layout.symmetry == TTIW_ISOTROPIC;
    for (int32_t s = 0; s < task->states; s++)
        task->m_is_zero &= !plan->has_m[states.first + s];
    *buffers = (ttiw_buffers){.at = {[TTIW_WORK] = plan->work, [TTIW_METRIC] = plan->metric}};
    for (int u = 0; u < 2; u++) {
        buffers->at[TTIW_NOW + u] = plan->fields[parity][u];
        buffers->at[TTIW_OTHER + u] = plan->fields[!parity][u];
    }
    for (int c = 0; c < TTIW_COEFFICIENTS; c++)
        buffers->at[TTIW_MEDIUM + c] = plan->coefficients[c];
}

void ttiw_task_set_box(ttiw_task *task, const ttiw_box *box)
{
    memcpy(task->lo, box->lo, sizeof task->lo);
    memcpy(task->hi, box->hi, sizeof task->hi);
}
