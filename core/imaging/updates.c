/* Reading a solver's model and wavelet, and replacing them between iterations. */
#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "imaging/imaging.h"
#include "model/faults.h"
#include "model/tiles.h"

/* A walk over the model as it now is, with no layer. */
typedef struct review {
    ttiw_window window;
    const ttiw_view *views;
} review;

static ttiw_read_result read_tile(void *argument, const ttiw_tile *tile)
{
    ttiw_properties wanted = {0};
    for (int k = 0; k <= TTIW_F; k++)
        wanted.of[k] = tile->arrays.of[k];
    return ttiw_window_read(&((const review *)argument)->window, &tile->box, &wanted);
}

static ttiw_status walk_model(const ttiw_model *model, const ttiw_view *views,
                              ttiw_status (*collect)(void *argument, const ttiw_tile *tile))
{
    ttiw_tile_walk walk = {.argument = &(review){{model, ttiw_whole_box(model->grid.shape)}, views},
                           .visit = read_tile,
                           .collect = collect};
    memcpy(walk.shape, model->grid.shape, sizeof walk.shape);
    return ttiw_walk_tiles(model, &walk);
}

static ttiw_status export_tile(void *argument, const ttiw_tile *tile)
{
    const review *job = argument;
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!job->views[k].data)
            continue;
        const ttiw_view from = ttiw_packed_view(&tile->box, TTIW_FLOAT64, tile->arrays.of[k]),
                        to = ttiw_view_of_piece(&job->views[k], &job->window.inner, &tile->box);
        ttiw_copy_view(&to, &from, &tile->box);
    }
    return TTIW_OK;
}

ttiw_status ttiw_solver_get_parameters(const ttiw_solver *solver, const ttiw_parameters *values)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_GUARD(solver->ctx);
    ttiw_parameter_views views;
    TTIW_TRY(ttiw_import_parameters(solver, values, &views));
    const ttiw_wavelet *wavelet = &solver->wavelet;
    const double dt = solver->timing.dt;
    for (int64_t k = 0; views.wavelet.data && k < views.sampling.count; k++)
        ttiw_view_set(&views.wavelet, k, 0, 0,
                      wavelet->samples ? wavelet->samples[k] : ttiw_wavelet_at(wavelet, (double)k * dt, dt));
    return ttiw_images_of(views.model) ? walk_model(&solver->model, views.model, export_tile) : TTIW_OK;
}

static ttiw_status check_tile(void *argument, const ttiw_tile *tile)
{
    static const char *const rules[TTIW_UPDATABLE] = {"above zero", "above zero", "above -f/2", "from 0 to 1"};
    double *const *of = tile->arrays.of;
    int64_t at = 0;
    TTIW_FOR_EACH_NODE(node, tile->box) {
        const bool valid[TTIW_UPDATABLE] = {of[TTIW_VP][at] > 0, of[TTIW_DENSITY][at] > 0,
                                            of[TTIW_F][at] + 2 * of[TTIW_EPSILON][at] > 0,
                                            of[TTIW_ETA][at] >= 0 && of[TTIW_ETA][at] <= 1};
        for (int k = 0; k < TTIW_UPDATABLE; k++)
            if (!valid[k])
                return ttiw_refuse_parameter(((const review *)argument)->window.model->job->ctx, k, node, of[k][at],
                                             rules[k]);
        at++;
    }
    return TTIW_OK;
}

static ttiw_status accept_model(ttiw_solver *solver)
{
    TTIW_TRY(walk_model(&solver->model, NULL, check_tile));
    double limit = 0;
    TTIW_TRY(ttiw_stable_limit(&solver->window, ttiw_solver_scheme(solver), ttiw_has_aperture(solver), &limit));
    if (solver->timing.dt > limit && !ttiw_job_choice(solver->job, TTIW_KEY_ALLOW_UNSTABLE))
        return ttiw_refuse(solver->ctx,
                           "the new model's stable limit is %.4g s, and the solver's time step stays at %.4g s; bound "
                           "the model, or make a solver with a shorter time.dt",
                           limit, solver->timing.dt);
    solver->timing.limit = limit;
    solver->adaptive &= solver->timing.dt <= limit;
    solver->loaded = false;
    return TTIW_OK;
}

static void release_arrays(double *(*arrays)[TTIW_UPDATABLE])
{
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        free((*arrays)[k]);
}

static void exchange(const ttiw_view *views, double **ours, double **theirs)
{
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (views[k].data) {
            double *kept = ours[k];
            ours[k] = theirs[k];
            theirs[k] = kept;
        }
    }
}

static ttiw_status check_unit(const ttiw_solver *solver, int property, const double *values, int64_t nodes)
{
    static const struct {
        double least;
        const char *name, *wrong, *right;
    } units[] = {[TTIW_VP] = {TTIW_LEAST_USUAL_VP, "vp", "km/s", "m/s"},
                 [TTIW_DENSITY] = {TTIW_LEAST_USUAL_DENSITY, "density", "g/cm3", "kg/m3"}};
    if (property > TTIW_DENSITY || solver->scan.greatest[property] < 2 * units[property].least)
        return TTIW_OK;
    double greatest = 0;
    for (int64_t at = 0; at < nodes; at++)
        greatest = TTIW_MAX(greatest, values[at]);
    if (greatest <= 0 || greatest >= units[property].least)
        return TTIW_OK;
    return ttiw_refuse(solver->ctx,
                       "the largest %s is %g, which looks like %s; parameters are in %s, whatever the job's units",
                       units[property].name, greatest, units[property].wrong, units[property].right);
}

static ttiw_status update_model(ttiw_solver *solver, const ttiw_view *views)
{
    const ttiw_box whole = ttiw_whole_box(solver->model.grid.shape);
    double *copies[TTIW_UPDATABLE] __attribute__((cleanup(release_arrays))) = {0};
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!views[k].data)
            continue;
        if (!(copies[k] = ttiw_allocate_large((size_t)ttiw_box_nodes(&whole), sizeof(double))))
            return ttiw_out_of_memory(solver->ctx);
        const ttiw_view to = ttiw_packed_view(&whole, TTIW_FLOAT64, copies[k]);
        ttiw_copy_view(&to, &views[k], &whole);
        TTIW_TRY(check_unit(solver, k, copies[k], ttiw_box_nodes(&whole)));
    }
    exchange(views, copies, solver->model.updates);
    ttiw_status status = accept_model(solver);
    if (status != TTIW_OK)
        exchange(views, copies, solver->model.updates);
    return status;
}

ttiw_status ttiw_solver_set_parameters(ttiw_solver *solver, const ttiw_parameters *values)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_GUARD(solver->ctx);
    ttiw_parameter_views views;
    TTIW_TRY(ttiw_import_parameters(solver, values, &views));
    TTIW_TRY(ttiw_check_parameters(solver, &views));
    TTIW_SCOPED_WAVELET ttiw_wavelet wavelet = {0};
    if (views.wavelet.data)
        TTIW_TRY(ttiw_wavelet_of_views(solver->ctx, &views, true, &wavelet));
    if (ttiw_images_of(views.model))
        TTIW_TRY(update_model(solver, views.model));
    if (views.wavelet.data) {
        ttiw_wavelet old = solver->wavelet;
        solver->wavelet = wavelet;
        wavelet = old;
    }
    return TTIW_OK;
}
