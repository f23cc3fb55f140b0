#include "setup/updates.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "grid/invalid_values.h"
#include "grid/tiles.h"

const char *ttiw_parameter_name(int property)
{
    static const char *const names[TTIW_UPDATABLE] = {"vp",           "density",      "epsilon",
                                                      "operator_eta", "illumination", "tilt"};
    return names[property];
}

ttiw_wavelet ttiw_parameter_sampling(const ttiw_setup *setup)
{
    const ttiw_time_axis *timing = &setup->method.time;
    return ttiw_wavelet_sampling(&setup->wavelet, ttiw_time_of_step(timing, 0), timing->dt, timing->steps);
}

ttiw_status ttiw_wavelet_of_view(const ttiw_setup *setup, const ttiw_view *view, ttiw_wavelet *wavelet)
{
    *wavelet = ttiw_parameter_sampling(setup);
    if (!(wavelet->samples = calloc((size_t)wavelet->count, sizeof *wavelet->samples)))
        return ttiw_out_of_memory(setup->ctx);
    for (int64_t k = 0; view && k < wavelet->count; k++)
        wavelet->samples[k] = ttiw_view_get(view, k, 0, 0);
    return TTIW_OK;
}

static bool has_model(const ttiw_parameter_views *values)
{
    bool any = false;
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        any |= values->model[k].data != NULL;
    return any;
}

static ttiw_status refuse_value(ttiw_context *ctx, int property, const int64_t node[3], double value, const char *rule)
{
    return ttiw_refuse(ctx, "%s is %g at node (%" PRId64 ", %" PRId64 ", %" PRId64 "); it must be %s",
                       ttiw_parameter_name(property), value, node[0], node[1], node[2], rule);
}

ttiw_status ttiw_check_finite(const ttiw_setup *setup, const ttiw_parameter_views *values)
{
    const ttiw_box whole = ttiw_whole_box(setup->model.grid.shape);
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!values->model[k].data)
            continue;
        TTIW_FOR_EACH_NODE(node, whole) {
            double value = ttiw_view_get(&values->model[k], node[0], node[1], node[2]);
            if (!isfinite(value))
                return refuse_value(setup->ctx, k, node, value, "finite");
        }
    }
    const int64_t samples = values->wavelet.data ? ttiw_parameter_sampling(setup).count : 0;
    for (int64_t k = 0; k < samples; k++)
        if (!isfinite(ttiw_view_get(&values->wavelet, k, 0, 0)))
            return ttiw_refuse(setup->ctx, "sample %" PRId64 " of the wavelet is not finite", k);
    return TTIW_OK;
}

/* A walk over the model as it now is. */
typedef struct review {
    const ttiw_model *model;
    const ttiw_view *views;
} review;

static ttiw_read_result read_tile(void *argument, const ttiw_tile *tile)
{
    ttiw_properties wanted = {0};
    const review *work = argument;
    for (int k = 0; k <= (work->views && work->views[TTIW_TILT].data ? TTIW_TILT : TTIW_F); k++)
        wanted.of[k] = tile->arrays.of[k];
    return ttiw_model_read_current(work->model, &tile->box, &wanted);
}

static ttiw_status walk_model(const ttiw_model *model, const ttiw_view *views,
                              ttiw_status (*collect)(void *argument, const ttiw_tile *tile))
{
    ttiw_tile_walk walk = {.argument = &(review){model, views}, .visit = read_tile, .collect = collect};
    memcpy(walk.shape, model->grid.shape, sizeof walk.shape);
    return ttiw_walk_tiles(model, &walk);
}

static ttiw_status export_tile(void *argument, const ttiw_tile *tile)
{
    const review *work = argument;
    const ttiw_box whole = ttiw_whole_box(work->model->grid.shape);
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!work->views[k].data)
            continue;
        for (int64_t at = 0; k == TTIW_TILT && at < ttiw_box_nodes(&tile->box); at++)
            tile->arrays.of[k][at] /= TTIW_TILT_UNIT;
        const ttiw_view from = ttiw_packed_view(&tile->box, TTIW_FLOAT64, tile->arrays.of[k]),
                        to = ttiw_view_of_piece(&work->views[k], &whole, &tile->box);
        ttiw_copy_view(&to, &from, &tile->box);
    }
    return TTIW_OK;
}

ttiw_status ttiw_setup_read_parameters(const ttiw_setup *setup, const ttiw_parameter_views *values)
{
    const ttiw_wavelet *wavelet = &setup->wavelet;
    const ttiw_time_axis *timing = &setup->method.time;
    const int64_t samples = values->wavelet.data ? ttiw_parameter_sampling(setup).count : 0;
    for (int64_t k = 0; k < samples; k++)
        ttiw_view_set(&values->wavelet, k, 0, 0,
                      wavelet->samples ? wavelet->samples[k]
                                       : ttiw_wavelet_at(wavelet, ttiw_time_of_step(timing, k), timing->dt));
    return has_model(values) ? walk_model(&setup->model, values->model, export_tile) : TTIW_OK;
}

static ttiw_status check_tile(void *argument, const ttiw_tile *tile)
{
    static const char *const rules[] = {"above zero", "above zero", "above -f/2", "from 0 to 1"};
    double *const *of = tile->arrays.of;
    int64_t at = 0;
    TTIW_FOR_EACH_NODE(node, tile->box) {
        const bool valid[] = {of[TTIW_VP][at] > 0, of[TTIW_DENSITY][at] > 0,
                              of[TTIW_F][at] + 2 * of[TTIW_EPSILON][at] > 0,
                              of[TTIW_ETA][at] >= 0 && of[TTIW_ETA][at] <= 1};
        for (int k = 0; k < (int)TTIW_LENGTH(valid); k++)
            if (!valid[k])
                return refuse_value(((const review *)argument)->model->ctx, k, node, of[k][at], rules[k]);
        at++;
    }
    return TTIW_OK;
}

/* Changes the set-up only if the model, with its updates in place, is good. */
static ttiw_status accept_model(ttiw_setup *setup, bool is_checked)
{
    ttiw_method *method = &setup->method;
    TTIW_TRY(walk_model(&setup->model, NULL, check_tile));
    double limit = 0;
    TTIW_TRY(ttiw_fill_mesh(setup, &limit));
    limit = is_checked ? method->stable_limit : limit;
    if (method->time.dt > limit && !setup->settings->time.allow_unstable)
        return ttiw_refuse(setup->ctx,
                           "the new model's stable limit is %.4g s, and the solver's time step stays at %.4g s; bound "
                           "the model, or make a solver with a shorter time.dt",
                           limit, method->time.dt);
    TTIW_TRY(ttiw_model_scan_updated(&setup->model, &setup->extremes));
    method->stable_limit = limit;
    setup->model.revision++;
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

double ttiw_least_usual_value(const ttiw_setup *setup, int property)
{
    const double least = property == TTIW_VP        ? TTIW_LEAST_USUAL_VP
                         : property == TTIW_DENSITY ? TTIW_LEAST_USUAL_DENSITY
                                                    : 0;
    return setup->scan.greatest[property] < 2 * least ? 0 : least;
}

static ttiw_status check_unit(const ttiw_setup *setup, int property, const double *values, int64_t nodes)
{
    static const struct {
        const char *wrong, *right;
    } units[] = {[TTIW_VP] = {"km/s", "m/s"}, [TTIW_DENSITY] = {"g/cm3", "kg/m3"}};
    const double least = ttiw_least_usual_value(setup, property);
    if (property > TTIW_DENSITY || least == 0)
        return TTIW_OK;
    double greatest = 0;
    for (int64_t at = 0; at < nodes; at++)
        greatest = TTIW_MAX(greatest, values[at]);
    if (greatest <= 0 || greatest >= least)
        return TTIW_OK;
    return ttiw_refuse(setup->ctx,
                       "the largest %s is %g, which looks like %s; parameters are in %s, whatever the job's units",
                       ttiw_parameter_name(property), greatest, units[property].wrong, units[property].right);
}

static ttiw_status update_model(ttiw_setup *setup, const ttiw_view *views, bool is_checked)
{
    const ttiw_box whole = ttiw_whole_box(setup->model.grid.shape);
    double *copies[TTIW_UPDATABLE] __attribute__((cleanup(release_arrays))) = {0};
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!views[k].data)
            continue;
        if (!(copies[k] = ttiw_allocate_large((size_t)ttiw_box_nodes(&whole), sizeof(double))))
            return ttiw_out_of_memory(setup->ctx);
        const ttiw_view to = ttiw_packed_view(&whole, TTIW_FLOAT64, copies[k]);
        ttiw_copy_view(&to, &views[k], &whole);
        for (int64_t at = 0; k == TTIW_TILT && at < ttiw_box_nodes(&whole); at++)
            copies[k][at] *= TTIW_TILT_UNIT;
        if (!is_checked)
            TTIW_TRY(check_unit(setup, k, copies[k], ttiw_box_nodes(&whole)));
    }
    exchange(views, copies, setup->model.updates);
    ttiw_status status = accept_model(setup, is_checked);
    if (status != TTIW_OK) {
        exchange(views, copies, setup->model.updates);
        ttiw_medium_forget(&setup->medium); /* It may hold the refused model. */
    }
    return status;
}

/* A frequency that the user stated for sampled wavelets stays. A Ricker's goes with the Ricker. */
static ttiw_status measure(const ttiw_setup *setup, ttiw_wavelet *wavelet)
{
    const ttiw_wavelet_settings *settings = &setup->settings->wavelet;
    TTIW_TRY(ttiw_wavelet_measure(setup->ctx, wavelet));
    if (settings->samples.path || settings->samples.array)
        wavelet->frequency = ttiw_number_or(settings->frequency, wavelet->frequency);
    return TTIW_OK;
}

ttiw_status ttiw_setup_update(ttiw_setup *setup, const ttiw_parameter_views *values)
{
    TTIW_TRY(ttiw_check_finite(setup, values));
    TTIW_SCOPED_WAVELET ttiw_wavelet wavelet = {0};
    if (values->wavelet.data) {
        TTIW_TRY(ttiw_wavelet_of_view(setup, &values->wavelet, &wavelet));
        TTIW_TRY(measure(setup, &wavelet));
    }
    if (has_model(values))
        TTIW_TRY(update_model(setup, values->model, false));
    if (values->wavelet.data) {
        const ttiw_wavelet old = setup->wavelet;
        setup->wavelet = wavelet;
        wavelet = old;
    }
    setup->updated |= has_model(values) || values->wavelet.data;
    return ttiw_setup_derive(setup);
}

ttiw_status ttiw_adopt_checked_model(ttiw_setup *setup, const ttiw_view *views)
{
    TTIW_TRY(update_model(setup, views, true));
    return ttiw_setup_derive(setup);
}
