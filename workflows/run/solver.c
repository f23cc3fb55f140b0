#include "workflows/run/solver.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "base/text.h"
#include "setup/planning.h"
#include "workflows/run/devices.h"
#include "workflows/run/restart_file.h"

/* Release 1.0 read some files in another way, so whether it began this run must be known before any is opened. */
static ttiw_status notice_release_1_0(ttiw_solver *solver)
{
    ttiw_settings *settings = &solver->settings;
    const char *output = settings->survey.reads_samples ? settings->output.image.path : settings->output.traces.path;
    if (!output || !settings->output.resume || solver->workflow->iterate)
        return TTIW_OK;
    TTIW_SCOPED char *path = ttiw_format("%s" TTIW_RESTART_ENDING, output);
    if (!path)
        return ttiw_out_of_memory(solver->ctx);
    if (!ttiw_restart_is_of_release_1_0(solver->ctx, path))
        return TTIW_OK;
    settings->model.hints.as_release_1_0 = settings->survey.hints.as_release_1_0 = true;
    ttiw_log(solver->ctx, TTIW_LOG_INFO,
             "%s: release 1.0 began this run, so the model and any shot records are read as it read them", path);
    return TTIW_OK;
}

/* Release 1.0 cut wavelets off at time zero, and the shots of one run must agree. */
static void keep_cut_wavelet(ttiw_solver *solver, const char *restart_path)
{
    if (!ttiw_resumes_release_1_0(solver) || ttiw_lead_of_sources(&solver->setup) == 0)
        return;
    solver->settings.time.lead = (ttiw_number){0, true};
    ttiw_log(solver->ctx, TTIW_LOG_WARNING,
             "%s: the stopped run cut the wavelet off at time zero, and so will its other shots; set output.resume = "
             "no to start again with the whole wavelet",
             restart_path);
}

/* A stopped run's shots were computed with one plan, and so must the rest be, whatever pilot runs would find now. */
static ttiw_status settle(ttiw_solver *solver)
{
    const char *output = solver->outputs.files[0].path;
    if (solver->leader) {
        const ttiw_decision decision = ttiw_decision_of(&solver->leader->setup);
        solver->settings.time.lead = solver->leader->settings.time.lead;
        return ttiw_setup_settle(&solver->setup, &decision);
    }
    if (!output || !solver->settings.output.resume)
        return ttiw_setup_settle(&solver->setup, NULL);
    TTIW_SCOPED char *path = ttiw_format("%s" TTIW_RESTART_ENDING, output);
    if (!path)
        return ttiw_out_of_memory(solver->ctx);
    keep_cut_wavelet(solver, path);
    if (!solver->settings.solver.accuracy.stated)
        return ttiw_setup_settle(&solver->setup, NULL);
    ttiw_decision earlier;
    ttiw_restart_read_decision(solver->ctx, path, &earlier);
    return ttiw_setup_settle(&solver->setup, &earlier);
}

/* A backend refuses a grid that is too large, but knows nothing of the traces. */
static void warn_of_memory(const ttiw_solver *solver)
{
    const int64_t needed = ttiw_host_bytes(&solver->setup), available = ttiw_free_host_bytes();
    if (available > 0 && needed > available)
        ttiw_log(
            solver->ctx, TTIW_LOG_WARNING,
            "the receivers and traces need %.3g GB of memory, and %.3g GB is free; use fewer receivers or a longer "
            "output.sample_interval",
            (double)needed / 1e9, (double)available / 1e9);
}

ttiw_status ttiw_solver_open(ttiw_solver *solver, const ttiw_processes *processes)
{
    const double start = ttiw_seconds();
    const ttiw_workflow *workflow = solver->workflow;
    solver->propagator = (ttiw_propagator){solver->ctx, &solver->setup.backend, &solver->setup.method};
    ttiw_limit_workers(solver->settings.backend.threads);
    TTIW_TRY(ttiw_choose_first_device(solver, processes));
    if (!solver->leader) {
        TTIW_TRY(workflow->adapt(solver->ctx, &solver->settings));
        TTIW_TRY(notice_release_1_0(solver));
    }
    solver->for_helpers = solver->settings;
    solver->for_helpers.owner = NULL;
    TTIW_TRY(ttiw_setup_open(solver->ctx, &solver->settings, processes, &solver->setup));
    TTIW_TRY(workflow->check(solver));
    TTIW_TRY(settle(solver));
    TTIW_TRY(ttiw_list_devices(solver));
    TTIW_TRY(workflow->prepare(solver));
    warn_of_memory(solver);
    ttiw_warn_of_disk_space(solver->ctx, &solver->outputs);
    solver->propagator.statistics.setup_seconds = ttiw_seconds() - start;
    return TTIW_OK;
}

void ttiw_solver_close(ttiw_solver *solver)
{
    ttiw_propagator_close(&solver->propagator);
    ttiw_outputs_release(&solver->outputs);
    ttiw_setup_close(&solver->setup);
    free(solver->history);
    free(solver->own_group);
    free(solver->devices);
}

ttiw_status ttiw_solver_update(ttiw_solver *solver, const ttiw_parameter_views *values)
{
    TTIW_TRY(ttiw_setup_update(&solver->setup, values));
    ttiw_end_held_work(&solver->propagator);
    /* The storage follows the wavelet. It is planned at once, since the summary and a restart's hashes show it. */
    return ttiw_plan_storage(&solver->setup, &solver->propagator, 0, &solver->storage);
}

ttiw_status ttiw_copy_updates(ttiw_solver *solver, const ttiw_solver *from)
{
    const ttiw_setup *theirs = &from->setup;
    const ttiw_box whole = ttiw_whole_box(theirs->model.grid.shape);
    if (!theirs->updated && !ttiw_model_is_updated(&theirs->model))
        return TTIW_OK;
    ttiw_parameter_views views = {0};
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        views.model[k] = ttiw_packed_view(&whole, TTIW_FLOAT64, theirs->model.updates[k]);
    const int64_t tilts = theirs->model.updates[TTIW_TILT] ? ttiw_box_nodes(&whole) : 0;
    TTIW_SCOPED double *degrees = calloc((size_t)tilts + 1, sizeof *degrees);
    if (!degrees)
        return ttiw_out_of_memory(solver->ctx);
    for (int64_t at = 0; at < tilts; at++)
        degrees[at] = theirs->model.updates[TTIW_TILT][at] / TTIW_TILT_UNIT;
    views.model[TTIW_TILT].data = tilts > 0 ? degrees : NULL;
    /* An inversion makes each band's wavelet itself. */
    views.wavelet =
        (ttiw_view){sizeof(ttiw_view), TTIW_FLOAT64, solver->workflow->iterate ? NULL : theirs->wavelet.samples, {1}};
    return ttiw_solver_update(solver, &views);
}

static int64_t most_nodes(const ttiw_setup *setup)
{
    const ttiw_subgrid largest = ttiw_largest_subgrid(setup);
    const ttiw_box box = ttiw_padded_box(&largest);
    return ttiw_box_nodes(&box);
}

ttiw_status ttiw_solver_change_shot(ttiw_solver *solver, int64_t index, const ttiw_shot_change *change)
{
    ttiw_setup *setup = &solver->setup;
    const int64_t nodes = most_nodes(setup);
    const double highest = setup->survey.highest_frequency;
    TTIW_TRY(ttiw_change_shot(&setup->survey, index, change));
    ttiw_end_held_work(&solver->propagator);
    setup->updated = true;
    if (setup->survey.highest_frequency > fmax(highest, 1.1 * setup->wavelet.highest))
        ttiw_log(solver->ctx, TTIW_LOG_WARNING,
                 "a source's wavelet reaches %.3g Hz, and the mesh, the time step and the advice are for %.3g Hz",
                 setup->survey.highest_frequency, setup->wavelet.highest);
    const uint32_t images = solver->storage.images;
    if (most_nodes(setup) > nodes) { /* The storage was planned for a smaller aperture. */
        solver->storage = (ttiw_storage){0};
        TTIW_TRY(ttiw_setup_derive(setup));
    }
    return ttiw_plan_storage(setup, &solver->propagator, images, &solver->storage);
}

ttiw_status ttiw_check_domain_group(const ttiw_solver *solver)
{
    const int count = ttiw_domain_count(&solver->setup);
    if (ttiw_size_of(solver->propagator.domains) == count)
        return TTIW_OK;
    return ttiw_reject(solver->ctx, solver->settings.solver.domains.from,
                       "it needs the command under MPI, as in `mpirun -n %d ttiwave run JOB.ini`", count);
}

ttiw_status ttiw_begin_shot(ttiw_solver *solver, const ttiw_shot *shot, int32_t states, uint32_t imaged)
{
    TTIW_TRY(ttiw_check_domain_group(solver));
    const ttiw_subgrid subgrid = ttiw_subgrid_of_shot(&solver->setup, shot);
    return ttiw_propagator_begin(&solver->propagator, &subgrid, states, imaged);
}
