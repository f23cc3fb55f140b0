/* What a job asks of a backend: the subgrid that each shot needs, and how many shots go at once. */
#include <math.h>

#include "backend/selection.h"
#include "propagate/domain.h"
#include "propagate/recorder.h"
#include "setup/setup.h"

enum {
    SMALL_GRID_NODES = 1 << 21, /* Below this, one shot cannot fill a GPU. */
    BATCH_NODES = 1 << 25,
    BATCH_TRACES = 1 << 16
};

static double nodes_of(const int64_t shape[3])
{
    return (double)shape[0] * (double)shape[1] * (double)shape[2];
}

ttiw_box ttiw_box_of_shot(const ttiw_setup *setup, const ttiw_shot *shot)
{
    return ttiw_has_aperture(setup)
               ? ttiw_aperture_box(&setup->model.grid, &shot->span, setup->settings->boundary.aperture.value)
               : ttiw_whole_box(setup->model.grid.shape);
}

ttiw_subgrid ttiw_subgrid_of_shot(const ttiw_setup *setup, const ttiw_shot *shot)
{
    return ttiw_has_aperture(setup)
               ? ttiw_subgrid_around(&setup->whole, &shot->span, setup->settings->boundary.aperture.value)
               : setup->whole;
}

ttiw_subgrid ttiw_largest_subgrid(const ttiw_setup *setup)
{
    ttiw_subgrid largest = ttiw_subgrid_of_shot(setup, setup->survey.shots);
    for (int64_t k = 1; k < setup->survey.shot_count && ttiw_has_aperture(setup); k++) {
        const ttiw_subgrid subgrid = ttiw_subgrid_of_shot(setup, &setup->survey.shots[k]);
        if (nodes_of(ttiw_padded_box(&subgrid).hi) > nodes_of(ttiw_padded_box(&largest).hi))
            largest = subgrid;
    }
    return largest;
}

ttiw_problem ttiw_largest_problem(const ttiw_setup *setup, int32_t states)
{
    const ttiw_subgrid subgrid = ttiw_largest_subgrid(setup),
                       domain = ttiw_largest_domain(&subgrid, setup->method.scheme, ttiw_domain_count(setup));
    return ttiw_problem_for(&setup->method, &domain, states);
}

int64_t ttiw_host_bytes(const ttiw_setup *setup)
{
    const ttiw_survey *survey = &setup->survey;
    const ttiw_records *records = survey->receivers.records;
    const ttiw_time_axis *timing = &setup->method.time;
    const bool images = setup->settings->solver.makes_images; /* Then traces are in float64, and are played back. */
    const double type = setup->backend.table.types & TTIW_FLOAT32 ? TTIW_FLOAT32 : TTIW_FLOAT64;
    const double rows = TTIW_CHUNK_STEPS + (double)(images ? TTIW_CHUNK_STEPS : ttiw_ring_rows(timing));
    const double trace = (double)(sizeof(ttiw_receiver) + sizeof(ttiw_point)) + rows * type +
                         (double)timing->samples * (images ? TTIW_FLOAT64 : TTIW_FLOAT32) +
                         (double)(timing->warped * timing->filtered_samples) * (images ? TTIW_FLOAT64 : type);
    const double lists = (double)(survey->sources.count + survey->receivers.count) * sizeof(ttiw_station) +
                         (double)survey->shot_count * sizeof(ttiw_shot) +
                         (records ? (double)records->index.run_count * sizeof(ttiw_trace_run) : 0);
    return (int64_t)fmin(lists + trace * setup->method.batch * (double)survey->most_receivers, 0x1p61);
}

static ttiw_status settle_batch(ttiw_setup *setup, ttiw_problem *problem)
{
    const ttiw_device *device = &setup->backend.device;
    const int64_t shots = setup->survey.shot_count;
    double most =
        floor(fmin(BATCH_NODES / nodes_of(problem->shape), BATCH_TRACES / ((double)setup->survey.most_receivers + 1)));
    most = fmax(1, ttiw_number_or(setup->settings->solver.batch, device->kind == TTIW_DEVICE_GPU ? most : 1));
    int32_t most_states = 0;
    TTIW_TRY(ttiw_most_states(&setup->backend, problem, &most_states));
    most = fmin(most, most_states);
    const bool together = !setup->method.adaptive && ttiw_domain_count(setup) == 1 && !ttiw_has_aperture(setup);
    for (int64_t batches = together ? TTIW_CEIL_DIV(shots, (int64_t)most) : shots;; batches *= 2) {
        int64_t bytes = 0;
        setup->method.batch = problem->states = (int32_t)TTIW_CEIL_DIV(shots, batches);
        TTIW_TRY(ttiw_estimate_bytes(&setup->backend, problem, &bytes));
        if (setup->method.batch == 1 || device->free_bytes == 0 || bytes < device->free_bytes / 2)
            return TTIW_OK;
    }
}

ttiw_status ttiw_settle_backend(ttiw_setup *setup)
{
    ttiw_method *method = &setup->method;
    method->shots_per_plan = ttiw_has_aperture(setup) ? 1 : setup->survey.shot_count;
    ttiw_problem problem = ttiw_largest_problem(setup, 1);
    TTIW_TRY(ttiw_select_backend(setup->ctx, &setup->settings->backend, &setup->processes, &problem, false,
                                 &setup->backend));

    /*
     * Shots in a batch share one box. So that batching cannot change their bits, a grid small enough to batch never
     * adapts.
     */
    const bool small =
        setup->backend.device.kind == TTIW_DEVICE_GPU && nodes_of(ttiw_padded_box(&setup->whole).hi) < SMALL_GRID_NODES;
    method->adaptive = setup->settings->solver.adaptive && !small && !method->random_start;
    return settle_batch(setup, &problem);
}

double ttiw_near_field_of(const ttiw_setup *setup, const ttiw_geometry *geometry)
{
    double farthest = 0;
    for (int64_t k = 0; k < geometry->receiver_count; k++)
        farthest = fmax(farthest, ttiw_distance_to_receiver(geometry, k));
    /* By the job's own model. Weights that followed an update would change a misfit unknown to its gradient. */
    return fmin(setup->settings->solver.near_field * setup->scan.extremes.slowest / setup->frequency, farthest / 3);
}
