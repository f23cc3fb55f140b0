#include "setup/resident_model.h"

#include <stdlib.h>

#include "backend/device_array.h"
#include "base/system.h"
#include "grid/tiles.h"

const char *ttiw_why_not_resident(const ttiw_setup *setup)
{
    return !setup->backend.table.device_arrays ? "the backend takes no arrays on its device"
           : setup->medium.averaged            ? "the host averages it onto the mesh"
           : setup->numerics.directional_limit || setup->whole.centred_dt > 0
               ? "the host prepares it for the longer time step"
           : ttiw_has_aperture(setup) || setup->method.mirror_height > 0 ? "each shot has an aperture of its own"
           : ttiw_domain_count(setup) > 1                                ? "shots are cut into domains"
           : setup->settings->survey.reads_samples || ttiw_survey_has_motion(&setup->survey)
               ? "the host weighs geophones and forces by it"
               : NULL;
}

static double unit_of(int parameter)
{
    return parameter == TTIW_TILT ? TTIW_TILT_UNIT : 1;
}

static ttiw_array volume_at(const ttiw_setup *setup, void *data, int64_t memory, void *stream)
{
    const ttiw_box whole = ttiw_whole_box(setup->model.grid.shape);
    ttiw_array array = ttiw_array_for_box(&whole, TTIW_FLOAT32, memory, data);
    array.stream = stream;
    return array;
}

static ttiw_array on_device(const ttiw_setup *setup, float *data, void *stream)
{
    return volume_at(setup, data, setup->backend.table.device_arrays->memory, stream);
}

/* Frees the arrays that another model does not share. */
static void release_arrays(const ttiw_setup *setup, const ttiw_device_model *model, const ttiw_device_model *other)
{
    for (int k = 0; k < TTIW_DAMPING; k++)
        if (model->properties[k] != other->properties[k])
            ttiw_free_on_device(&setup->backend, &(ttiw_array){.data = model->properties[k]});
}

void ttiw_release_resident_model(ttiw_setup *setup)
{
    release_arrays(setup, &setup->model.resident, &(ttiw_device_model){0});
    setup->model.resident = (ttiw_device_model){0};
    setup->model.ahead = 0;
}

static ttiw_status copy_in(ttiw_setup *setup, const ttiw_array *from, double factor, float **to)
{
    ttiw_array array = on_device(setup, NULL, from->stream);
    TTIW_TRY(ttiw_allocate_on_device(&setup->backend, &array));
    *to = array.data;
    return ttiw_copy_array(&setup->backend, &array, from, factor);
}

/* A walk that gathers the model's properties in float32. */
typedef struct gathering {
    const ttiw_model *model;
    float *values[TTIW_DAMPING]; /* NULL for a constant. */
    double *constants;
} gathering;

static void release_gathering(gathering *work)
{
    for (int k = 0; k < TTIW_DAMPING; k++)
        free(work->values[k]);
}

static ttiw_read_result gather_tile(void *argument, const ttiw_tile *tile)
{
    const gathering *work = argument;
    const ttiw_box whole = ttiw_whole_box(work->model->grid.shape);
    const ttiw_read_result result = ttiw_model_read_current(work->model, &tile->box, &tile->arrays);
    for (int k = 0; k < TTIW_DAMPING && !result.error; k++) {
        if (tile->index == 0)
            work->constants[k] = tile->arrays.of[k][0];
        if (!work->values[k])
            continue;
        const ttiw_view from = ttiw_packed_view(&tile->box, TTIW_FLOAT64, tile->arrays.of[k]),
                        all = ttiw_packed_view(&whole, TTIW_FLOAT32, work->values[k]),
                        to = ttiw_view_of_piece(&all, &whole, &tile->box);
        ttiw_copy_view(&to, &from, &tile->box);
    }
    return result;
}

static ttiw_status upload_model(ttiw_setup *setup, ttiw_device_model *resident)
{
    const ttiw_model *model = &setup->model;
    gathering work __attribute__((cleanup(release_gathering))) = {model, .constants = resident->constants};
    for (int k = 0; k < TTIW_DAMPING; k++)
        if (!(ttiw_model_constants(model) >> k & 1) &&
            !(work.values[k] = ttiw_allocate_large((size_t)ttiw_box_nodes(&resident->box), sizeof(float))))
            return ttiw_out_of_memory(setup->ctx);
    ttiw_tile_walk walk = {.argument = &work, .visit = gather_tile};
    memcpy(walk.shape, model->grid.shape, sizeof walk.shape);
    TTIW_TRY(ttiw_walk_tiles(model, &walk));
    for (int k = 0; k < TTIW_DAMPING; k++) {
        const ttiw_array from = volume_at(setup, work.values[k], TTIW_MEMORY_HOST, NULL);
        if (from.data)
            TTIW_TRY(copy_in(setup, &from, 1, &resident->properties[k]));
    }
    return TTIW_OK;
}

ttiw_status ttiw_make_resident(ttiw_setup *setup)
{
    ttiw_device_model *resident = &setup->model.resident;
    if (resident->struct_size)
        return TTIW_OK;
    *resident = (ttiw_device_model){sizeof *resident, .box = ttiw_whole_box(setup->model.grid.shape)};
    const ttiw_status status = upload_model(setup, resident);
    if (status != TTIW_OK)
        ttiw_release_resident_model(setup);
    return status;
}

ttiw_status ttiw_read_resident_parameter(const ttiw_setup *setup, ttiw_binding *backend, int parameter,
                                         const ttiw_array *to)
{
    const ttiw_array from = on_device(setup, setup->model.resident.properties[parameter], to->stream);
    return ttiw_copy_array(backend, to, &from, 1 / unit_of(parameter));
}

ttiw_status ttiw_fetch_resident_model(ttiw_setup *setup)
{
    gathering fetched __attribute__((cleanup(release_gathering))) = {0};
    ttiw_view views[TTIW_UPDATABLE] = {0};
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!(setup->model.ahead >> k & 1))
            continue;
        if (!(fetched.values[k] =
                  ttiw_allocate_large((size_t)ttiw_box_nodes(&setup->model.resident.box), sizeof(float))))
            return ttiw_out_of_memory(setup->ctx);
        const ttiw_array to = volume_at(setup, fetched.values[k], TTIW_MEMORY_HOST, NULL);
        TTIW_TRY(ttiw_read_resident_parameter(setup, &setup->backend, k, &to));
        views[k] = ttiw_view_of_array(&to);
    }
    if (setup->model.ahead)
        TTIW_TRY(ttiw_adopt_checked_model(setup, views));
    ttiw_release_resident_model(setup);
    return TTIW_OK;
}

static ttiw_status try_model(ttiw_setup *setup, const ttiw_propagator *propagator, const ttiw_array *values,
                             ttiw_device_model *candidate, double *limit)
{
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (values[k].data)
            TTIW_TRY(copy_in(setup, &values[k], unit_of(k), &candidate->properties[k]));
    const ttiw_engine *engine = &propagator->engine;
    const ttiw_device_model placed = ttiw_resident_model_in(propagator, candidate);
    return ttiw_engine_status(engine, engine->table->device_arrays->find_stable_limit(engine->plan, &placed, limit));
}

/*
 * No limit depends on the scale of the density, so its last value is fetched. If that looks like g/cm3, the host judges
 * the whole array.
 */
static ttiw_status has_usual_density(ttiw_setup *setup, const ttiw_device_model *candidate, void *stream, bool *usual)
{
    float last = 0;
    const ttiw_box node = {.hi = {1, 1, 1}};
    ttiw_array from = ttiw_array_for_box(&node, TTIW_FLOAT32, setup->backend.table.device_arrays->memory,
                                         candidate->properties[TTIW_DENSITY] + ttiw_box_nodes(&candidate->box) - 1),
               to = ttiw_array_for_box(&node, TTIW_FLOAT32, TTIW_MEMORY_HOST, &last);
    from.stream = to.stream = stream;
    TTIW_TRY(ttiw_copy_array(&setup->backend, &to, &from, 1));
    *usual = last >= ttiw_least_usual_value(setup, TTIW_DENSITY);
    return TTIW_OK;
}

ttiw_status ttiw_update_resident_model(ttiw_setup *setup, const ttiw_propagator *propagator, const ttiw_array *values,
                                       bool *accepted)
{
    ttiw_model *model = &setup->model;
    TTIW_TRY(ttiw_make_resident(setup));
    const ttiw_device_model before = model->resident;
    ttiw_device_model candidate = before;
    double limit = 0;
    bool usual_density = true;
    ttiw_status status = try_model(setup, propagator, values, &candidate, &limit);
    if (status == TTIW_OK && values[TTIW_DENSITY].data)
        status = has_usual_density(setup, &candidate, values[TTIW_DENSITY].stream, &usual_density);
    /* A limit that has grown this much is more likely of speeds in km/s. */
    *accepted =
        status == TTIW_OK && usual_density && limit >= setup->method.time.dt && limit < 10 * setup->method.stable_limit;
    release_arrays(setup, *accepted ? &before : &candidate, *accepted ? &candidate : &before);
    if (!*accepted)
        return status;

    const uint32_t constants = ttiw_model_constants(model);
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        model->ahead |= values[k].data ? 1u << k : 0;
    model->resident = candidate;
    model->resident_revision++;
    model->revision += ttiw_model_constants(model) != constants; /* The backend must make room for what now varies. */
    setup->method.stable_limit = limit;
    setup->updated = true;
    return TTIW_OK;
}

ttiw_status ttiw_add_resident_gradients(const ttiw_setup *setup, const ttiw_propagator *propagator, double factor,
                                        const ttiw_array *gradients)
{
    const ttiw_engine *engine = &propagator->engine;
    const ttiw_device_model model = ttiw_resident_model_in(propagator, &setup->model.resident);
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (gradients[k].data)
            TTIW_TRY(ttiw_engine_status(engine, engine->table->device_arrays->add_gradient(
                                                    engine->plan, &model, k, factor * unit_of(k), &gradients[k])));
    return TTIW_OK;
}
