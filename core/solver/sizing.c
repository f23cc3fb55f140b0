/* What a job asks of a backend: the window that each shot needs, and how many shots go at once. */
#include <math.h>

#include "backend/selection.h"

#include "parallel/domain.h"
#include "solver/solver.h"

enum {
    SMALL_GRID_NODES = 1 << 21, /* Below this, one shot cannot fill a GPU. */
    BATCH_NODES = 1 << 25,
    BATCH_TRACES = 1 << 16
};

ttiw_window ttiw_window_of_shot(const ttiw_solver *solver, const ttiw_shot *shot)
{
    ttiw_window window = solver->window;
    for (int a = 0; a < 2 && ttiw_has_aperture(solver); a++) {
        double cells = ceil(ttiw_job_number(solver->job, TTIW_KEY_APERTURE, 0) / solver->model.grid.spacing[a] - 1e-9);
        cells = fmax(cells, TTIW_TAPS / 2.0); /* Room for the interpolation. */
        window.inner.lo[a] = (int64_t)fmax(0, (double)shot->span.lo[a] - cells);
        window.inner.hi[a] = (int64_t)fmin((double)window.inner.hi[a], (double)shot->span.hi[a] + cells);
    }
    return window;
}

static ttiw_status read_constants(const ttiw_window *window, ttiw_problem *problem)
{
    ttiw_properties properties;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        properties.of[k] = &problem->constants[k];
    return ttiw_model_status(window->model, ttiw_model_read(window->model, &(ttiw_box){.hi = {1, 1, 1}}, &properties));
}

ttiw_problem ttiw_problem_of_window(const ttiw_solver *solver, const ttiw_window *window, int32_t states)
{
    ttiw_problem problem = {
        .struct_size = sizeof problem,
        .scheme = ttiw_job_choice(solver->job, TTIW_KEY_SCHEME),
        .order = ttiw_solver_scheme(solver).order,
        .free_surface = window->free_surface,
        .states = states,
        .constant = ttiw_model_constants(window->model),
        .debug = (uint32_t)ttiw_job_choice(solver->job, TTIW_KEY_DEBUG),
        .dt = solver->timing.dt,
        .expected_steps =
            solver->timing.steps *
            (ttiw_has_aperture(solver) ? 1 : TTIW_CEIL_DIV(solver->survey.shot_count, TTIW_MAX(solver->batch, 1))),
    };
    ttiw_window_shape(window, problem.shape);
    memcpy(problem.spacing, window->model->grid.spacing, sizeof problem.spacing);
    if (ttiw_window_absorbs(window))
        problem.constant &= ~(1u << TTIW_DAMPING);
    /* A file that cannot be read is reported when the model is. */
    if (read_constants(window, &problem) != TTIW_OK)
        problem.constant = 0;
    return problem;
}

static double nodes_of(const ttiw_window *window)
{
    int64_t shape[3];
    ttiw_window_shape(window, shape);
    return (double)shape[0] * (double)shape[1] * (double)shape[2];
}

static ttiw_status settle_batch(ttiw_solver *solver, ttiw_problem *problem, double nodes)
{
    double most = floor(fmin(BATCH_NODES / nodes, BATCH_TRACES / ((double)solver->survey.most_receivers + 1)));
    most = fmax(
        1, ttiw_job_number(solver->job, TTIW_KEY_BATCH, solver->backend.device.kind == TTIW_DEVICE_GPU ? most : 1));
    int64_t shots = solver->survey.shot_count, free_bytes = solver->backend.device.free_bytes;
    bool together = !solver->adaptive && ttiw_domain_count(solver) == 1 && !ttiw_has_aperture(solver) &&
                    !ttiw_job_given(solver->job, TTIW_KEY_SNAPSHOTS) && !ttiw_migrates(solver);
    for (int64_t batches = together ? TTIW_CEIL_DIV(shots, (int64_t)most) : shots;; batches *= 2) {
        solver->batch = problem->states = (int32_t)TTIW_CEIL_DIV(shots, batches);
        TTIW_TRY(ttiw_estimate_bytes(&solver->backend, problem, &solver->device_bytes));
        if (solver->batch == 1 || free_bytes == 0 || solver->device_bytes < free_bytes / 2)
            return TTIW_OK;
    }
}

ttiw_window ttiw_largest_window(const ttiw_solver *solver)
{
    ttiw_window largest = ttiw_window_of_shot(solver, solver->survey.shots);
    for (int64_t k = 1; k < solver->survey.shot_count && ttiw_has_aperture(solver); k++) {
        ttiw_window window = ttiw_window_of_shot(solver, &solver->survey.shots[k]);
        if (nodes_of(&window) > nodes_of(&largest))
            largest = window;
    }
    return largest;
}

ttiw_status ttiw_settle_backend(ttiw_solver *solver)
{
    const ttiw_window widest = ttiw_largest_window(solver), largest = ttiw_largest_domain(solver, &widest);
    ttiw_problem problem = ttiw_problem_of_window(solver, &largest, 1);
    TTIW_TRY(ttiw_select_backend(solver->job, &problem, false, &solver->backend));

    /* Shots in a batch share one box. So that batching cannot change their bits, such a grid never adapts. */
    bool small = solver->backend.device.kind == TTIW_DEVICE_GPU && nodes_of(&solver->window) < SMALL_GRID_NODES;
    solver->adaptive = ttiw_job_choice(solver->job, TTIW_KEY_ADAPTIVE) && !small && !ttiw_starts_random(solver);
    return settle_batch(solver, &problem, nodes_of(&largest));
}
