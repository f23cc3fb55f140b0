/* A copy of a job that the reference can afford: the benchmark on fewer nodes, or a user's job on a coarser grid. */
#include <math.h>
#include <stdlib.h>

#include "timing/measurement.h"

#define AFFORDABLE_NODE_STEPS 1e7
enum { BENCHMARK_STEPS = 16, DIAGONAL_RECEIVERS = 61, MANY_RECEIVERS = 500, THIN_CELLS = 6 };

static ttiw_status set_number(ttiw_job *job, const char *key, double value)
{
    return ttiw_job_set_numbers(job, key, &value, 1);
}

/* The source and receivers make the copy test injection and recording too. */
static ttiw_status shrink_benchmark(const ttiw_solver *solver, ttiw_job *copy)
{
    static const double largest[3] = {23, 29, 67};
    const ttiw_grid *grid = &solver->setup.model.grid;
    double shape[3], line[7] = {[6] = DIAGONAL_RECEIVERS}, far[3], middle[3], source[3];
    for (int a = 0; a < 3; a++) {
        shape[a] = fmin((double)grid->shape[a], largest[a]);
        far[a] = shape[a] - 1;
        middle[a] = 0.47 * far[a];
    }
    ttiw_grid_position(grid, (double[]){0, 0, solver->setup.whole.free_surface}, line);
    ttiw_grid_position(grid, far, line + 3);
    ttiw_grid_position(grid, middle, source);
    TTIW_TRY(ttiw_job_set_numbers(copy, "grid.shape", shape, 3));
    TTIW_TRY(ttiw_job_set_numbers(copy, "receivers.line", line, 7));
    TTIW_TRY(ttiw_job_set_numbers(copy, "source.position", source, 3));
    TTIW_TRY(ttiw_job_set(copy, "grid.position_unit", "m"));
    const double frequency = solver->setup.assessment.safe_frequency / 4; /* Infinite on a grid of one node. */
    TTIW_TRY(set_number(copy, "source.frequency", frequency < 1e9 ? frequency : 1));
    TTIW_TRY(set_number(copy, "source.delay", 0));
    return set_number(copy, "time.steps", BENCHMARK_STEPS);
}

/* The copy is to test the same kernels, on any backend, so it takes the job's plan and runs no pilot of its own. */
static ttiw_status fix_plan(const ttiw_solver *solver, ttiw_job *copy)
{
    const ttiw_numerics *numerics = &solver->setup.numerics;
    const char *const keys[][2] = {
        {"solver.accuracy", "none"},
        {"solver.scheme", ttiw_scheme_name(numerics->scheme.id)},
        {"solver.weights", ttiw_weights_name(numerics->scheme.weights)},
        {"solver.stretch", numerics->stretch ? "yes" : "no"},
        {"boundary.layer", numerics->layer.thin ? "thin" : "sponge"},
        {"time.remove_dispersion", numerics->remove_dispersion ? "yes" : "no"},
    };
    for (size_t k = 0; k < TTIW_LENGTH(keys); k++)
        TTIW_TRY(ttiw_job_set(copy, keys[k][0], keys[k][1]));
    return solver->setup.medium.averaged ? ttiw_job_set_numbers(copy, "solver.spacing", numerics->spacing, 3) : TTIW_OK;
}

static ttiw_status coarsen_grid(const ttiw_solver *solver, double factor, ttiw_job *copy)
{
    const ttiw_grid *grid = &solver->setup.model.grid;
    const bool has_mesh = solver->setup.medium.averaged;
    double spacing[3], cells[3];
    for (int a = 0; a < 3; a++) {
        cells[a] = ceil((double)(grid->shape[a] - 1) / factor);
        spacing[a] = has_mesh ? solver->setup.numerics.spacing[a] * factor
                              : grid->spacing[a] * (cells[a] > 0 ? (double)(grid->shape[a] - 1) / cells[a] : factor);
    }
    TTIW_TRY(ttiw_job_set_numbers(copy, has_mesh ? "solver.spacing" : "grid.resample", spacing, 3));
    return solver->settings.model.grid.extend_y.stated && !has_mesh ? set_number(copy, "grid.extend_y", cells[1] + 1)
                                                                    : TTIW_OK;
}

/* Cells, the time step and the wavelet's period all grow by one factor, and the model keeps its extent. */
static ttiw_status coarsen(const ttiw_solver *solver, ttiw_job *copy)
{
    const ttiw_problem *problem = &solver->propagator.engine.problem;
    double work = (double)solver->setup.method.time.recorded_steps, dimensions = 1;
    for (int a = 0; a < 3; a++) {
        work *= (double)problem->shape[a];
        dimensions += problem->shape[a] > 1;
    }
    double factor = pow(work / AFFORDABLE_NODE_STEPS, 1 / dimensions);
    if (factor <= 1)
        return TTIW_OK;
    TTIW_TRY(coarsen_grid(solver, factor, copy));
    const ttiw_number absorbing = solver->settings.boundary.absorbing;
    const bool thin = ttiw_has_thin_layer(&solver->setup.whole);
    if (absorbing.stated || thin)
        TTIW_TRY(set_number(copy, "boundary.absorbing", thin ? THIN_CELLS : ceil(absorbing.value / factor)));
    if (solver->setup.wavelet.frequency > 0)
        TTIW_TRY(set_number(copy, "source.frequency", solver->setup.wavelet.frequency / factor));
    static const char *const dropped[] = {"source.wavelet", "source.sample_interval", "source.delay", "time.dt"};
    for (size_t k = 0; k < TTIW_LENGTH(dropped); k++)
        TTIW_TRY(ttiw_job_set(copy, dropped[k], NULL));
    return set_number(copy, "time.duration",
                      (double)solver->setup.method.time.recorded_steps * solver->setup.method.time.dt);
}

typedef struct gather {
    double *samples;
    int64_t count;
    double tolerance;
} gather;

static void release_gather(gather *g)
{
    free(g->samples);
}

static ttiw_status model_first_shot(const ttiw_job *job, gather *out)
{
    SCOPED_SOLVER ttiw_solver *solver = NULL;
    TTIW_TRY(ttiw_solver_create(job, &solver));
    int64_t receivers = solver->setup.survey.shots[0].receivers, samples = solver->setup.method.time.samples;
    free(out->samples);
    *out = (gather){calloc((size_t)(receivers * samples) + 1, sizeof(double)), receivers * samples};
    if (!out->samples)
        return ttiw_out_of_memory(job->ctx);
    out->tolerance = solver->setup.scan.greatest[TTIW_F] > 0.99 ? 2e-3
                     : solver->setup.method.time.steps > 5000   ? 5e-4
                                                                : 1e-4;
    return ttiw_solver_model_shot(
        solver, 0, &(ttiw_array){sizeof(ttiw_array), TTIW_FLOAT64, out->samples, 2, {receivers, samples}});
}

static ttiw_status judge(const ttiw_solver *solver, ttiw_job *copy, double *error, double *tolerance)
{
    gather ours __attribute__((cleanup(release_gather))) = {0}, expected __attribute__((cleanup(release_gather))) = {0};
    TTIW_TRY(ttiw_job_set(copy, "solver.backend", solver->setup.backend.table.name));
    TTIW_TRY(set_number(copy, "solver.device", solver->setup.backend.device_index));
    TTIW_TRY(model_first_shot(copy, &ours));
    TTIW_TRY(ttiw_job_set(copy, "solver.backend", "reference"));
    TTIW_TRY(set_number(copy, "solver.device", 0));
    TTIW_TRY(model_first_shot(copy, &expected));
    double difference = 0, energy = 0;
    for (int64_t k = 0; k < ours.count; k++) {
        difference += pow(ours.samples[k] - expected.samples[k], 2);
        energy += pow(expected.samples[k], 2);
    }
    *error = energy > 1e-30 * pow(solver->setup.wavelet.amplitude, 2) ? sqrt(difference / energy) : NAN;
    *tolerance = expected.tolerance;
    return TTIW_OK;
}

ttiw_status check_small_copy(const ttiw_job *job, const ttiw_solver *solver, double *error, double *tolerance)
{
    static const char *const dropped[] = {"output.traces", "output.snapshots", "output.sample_interval"};
    SCOPED_JOB ttiw_job *copy = NULL;
    TTIW_TRY(ttiw_job_copy(job, &copy));
    for (size_t k = 0; k < TTIW_LENGTH(dropped); k++)
        TTIW_TRY(ttiw_job_set(copy, dropped[k], NULL));
    if (solver->setup.survey.most_receivers > MANY_RECEIVERS)
        TTIW_TRY(ttiw_job_set(copy, "solver.interpolation", "linear"));
    TTIW_TRY(fix_plan(solver, copy));
    TTIW_TRY(solver->setup.survey.traces == 0 ? shrink_benchmark(solver, copy) : coarsen(solver, copy));
    TTIW_TRY(judge(solver, copy, error, tolerance));
    if (!isnan(*error))
        return TTIW_OK;
    /* No wave reached a receiver, and silence proves nothing. */
    TTIW_TRY(ttiw_job_set(copy, "time.start", "random"));
    return judge(solver, copy, error, tolerance);
}
