/* The public functions that make, run and destroy a solver. */
#include <stdlib.h>

#include "api/arrays.h"
#include "api/communicator.h"
#include "api/internal.h"
#include "setup/resident_model.h"
#include "workflows/run/devices.h"

/* A client's processes are the domains of every shot. */
static ttiw_status open_shared(ttiw_solver *solver, const ttiw_communicator *communicator)
{
    ttiw_processes processes;
    ttiw_number *domains = &solver->settings.solver.domains;
    TTIW_TRY(ttiw_import_communicator(solver->ctx, communicator, &solver->own_group, &processes));
    if (ttiw_is_given(domains->from) && domains->value != communicator->size)
        return ttiw_reject(solver->ctx, domains->from, "the communicator has %d processes", communicator->size);
    domains->value = communicator->size;
    TTIW_TRY(ttiw_solver_open(solver, &processes));
    solver->propagator.domains = communicator->size > 1 ? solver->own_group : NULL;
    return TTIW_OK;
}

/* With no processes, they are the communicator's. */
static ttiw_status create(const ttiw_job *job, ttiw_workflow_id workflow, const ttiw_processes *processes,
                          const ttiw_communicator *communicator, ttiw_solver **out)
{
    if (!job)
        return TTIW_ERR_INPUT;
    ttiw_context *ctx = job->ctx;
    TTIW_GUARD(ctx);
    if (!out)
        return ttiw_refuse(ctx, "the place for the solver is NULL");
    TTIW_TRY(ttiw_report_progress(ctx, &(ttiw_progress){.struct_size = sizeof(ttiw_progress)}));
    ttiw_solver *solver = calloc(1, sizeof *solver);
    if (!solver)
        return ttiw_out_of_memory(ctx);
    solver->ctx = ctx;
    solver->workflow = ttiw_workflows[workflow];
    ttiw_status status = ttiw_resolve_settings(job, &solver->settings);
    if (status == TTIW_OK)
        status = processes ? ttiw_solver_open(solver, processes) : open_shared(solver, communicator);
    if (status == TTIW_OK)
        *out = solver;
    else
        ttiw_solver_destroy(solver);
    return status;
}

ttiw_status ttiw_solver_create_for(const ttiw_job *job, ttiw_workflow_id workflow, const ttiw_processes *processes,
                                   ttiw_solver **out)
{
    return create(job, workflow, processes, NULL, out);
}

ttiw_status ttiw_solver_create_in_domains(const ttiw_job *job, const ttiw_communicator *communicator, ttiw_solver **out)
{
    return create(job, TTIW_MODELLING, NULL, communicator, out);
}

ttiw_status ttiw_solver_create(const ttiw_job *job, ttiw_solver **out)
{
    return ttiw_solver_create_for(job, TTIW_MODELLING, &(ttiw_processes){0}, out);
}

ttiw_status ttiw_solver_create_migration(const ttiw_job *job, ttiw_solver **out)
{
    return ttiw_solver_create_for(job, TTIW_MIGRATION, &(ttiw_processes){0}, out);
}

ttiw_status ttiw_solver_create_inversion(const ttiw_job *job, ttiw_solver **out)
{
    return ttiw_solver_create_for(job, TTIW_INVERSION, &(ttiw_processes){0}, out);
}

void ttiw_solver_destroy(ttiw_solver *solver)
{
    if (!solver)
        return;
    ttiw_solver_close(solver);
    ttiw_settings_release(&solver->settings);
    free(solver);
}

ttiw_status ttiw_solver_run(ttiw_solver *solver)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    if (solver->setup.survey.changed || solver->own_group)
        return ttiw_refuse(solver->ctx, "a solver %s models into memory only",
                           solver->own_group ? "on a communicator" : "whose shots have been changed");
    TTIW_TRY(ttiw_fetch_resident_model(&solver->setup)); /* A restart is recognised by the model's values. */
    if (solver->device_count > 1)
        return ttiw_run_on_devices(solver);
    return solver->workflow->iterate ? solver->workflow->iterate(solver) : ttiw_run_alone(solver);
}
