#include "propagate/propagator.h"

#include "base/system.h"
#include "grid/layer.h"
#include "propagate/domain.h"
#include "propagate/halo.h"

void ttiw_end_held_work(ttiw_propagator *propagator)
{
    const ttiw_held_work held = propagator->held;
    propagator->held = (ttiw_held_work){0};
    if (held.end)
        held.end(held.work);
}

void ttiw_propagator_unload(ttiw_propagator *propagator)
{
    ttiw_end_held_work(propagator);
    ttiw_halo_routes_leave_plan(&propagator->halos, &propagator->engine);
    ttiw_engine_destroy(&propagator->engine);
    ttiw_speed_map_release(&propagator->speeds);
    propagator->loaded = false;
}

void ttiw_propagator_close(ttiw_propagator *propagator)
{
    ttiw_propagator_unload(propagator);
    ttiw_halo_routes_close(&propagator->halos, propagator->backend);
}

static bool has_room(const ttiw_engine *engine, int32_t states, uint32_t imaged)
{
    return engine->plan && engine->problem.states >= states && !(imaged & ~engine->imaged);
}

static ttiw_status load(ttiw_propagator *propagator, const ttiw_subgrid *subgrid, int32_t states, uint32_t imaged)
{
    ttiw_engine *engine = &propagator->engine;
    ttiw_problem problem = ttiw_problem_for(propagator->method, subgrid, states);
    problem.imaged = imaged;
    propagator->loaded = false;
    if (!has_room(engine, states, imaged) || problem.constant != engine->problem.constant ||
        memcmp(problem.shape, engine->problem.shape, sizeof problem.shape) != 0 ||
        memcmp(problem.filter_cells, engine->problem.filter_cells, sizeof problem.filter_cells) != 0) {
        ttiw_propagator_unload(propagator);
        TTIW_SCOPED double *metric = NULL;
        if (ttiw_has_metric(subgrid))
            TTIW_TRY(ttiw_held_metric(subgrid, &metric, problem.metric));
        TTIW_TRY(ttiw_engine_create(engine, propagator->backend, &problem));
        propagator->at_rest = true;
    }
    propagator->subgrid = *subgrid;
    ttiw_speed_map_release(&propagator->speeds);
    ttiw_speed_map *speeds = ttiw_adapts(propagator->method) ? &propagator->speeds : NULL;
    if (speeds)
        TTIW_TRY(ttiw_speed_map_create(propagator->ctx, ttiw_padded_box(subgrid).hi, speeds));
    TTIW_TRY(ttiw_load_subgrid(engine, subgrid, speeds));
    if (speeds)
        TTIW_TRY(ttiw_speed_map_finish(speeds, propagator->domains));
    if (propagator->domains)
        TTIW_TRY(ttiw_prepare_halos(propagator));
    propagator->loaded = true;
    propagator->loaded_revision = subgrid->medium->model->revision;
    propagator->loaded_resident_revision = 0;
    return TTIW_OK;
}

ttiw_device_model ttiw_resident_model_in(const ttiw_propagator *propagator, const ttiw_device_model *resident)
{
    ttiw_device_model model = *resident;
    model.box = ttiw_mesh_to_held(&propagator->subgrid, resident->box);
    return model;
}

/* Overwrites the properties that the host loaded. The damping and the layer's filters stay as the host set them. */
static ttiw_status load_resident_model(ttiw_propagator *propagator, const ttiw_model *model)
{
    const ttiw_engine *engine = &propagator->engine;
    const ttiw_device_model resident = ttiw_resident_model_in(propagator, &model->resident);
    ttiw_speed_map *speeds = &propagator->speeds;
    ttiw_speed_map_release(speeds);
    TTIW_TRY(ttiw_speed_map_create(propagator->ctx, engine->problem.shape, speeds));
    TTIW_TRY(ttiw_engine_status(
        engine, engine->table->device_arrays->load_model(engine->plan, &resident, (float(*)[2])speeds->extremes)));
    propagator->loaded_resident_revision = model->resident_revision;
    return ttiw_speed_map_finish(speeds, NULL);
}

ttiw_status ttiw_propagator_begin(ttiw_propagator *propagator, const ttiw_subgrid *subgrid, int32_t states,
                                  uint32_t imaged)
{
    const double start = ttiw_seconds();
    const ttiw_method *method = propagator->method;
    const ttiw_subgrid held =
        ttiw_domain_of(subgrid, method->scheme, ttiw_size_of(propagator->domains), ttiw_rank_in(propagator->domains));
    const ttiw_model *model = held.medium->model;
    ttiw_end_held_work(propagator);
    if (!propagator->loaded || propagator->loaded_revision != model->revision ||
        !has_room(&propagator->engine, states, imaged) ||
        memcmp(&held.inner, &propagator->subgrid.inner, sizeof held.inner) != 0)
        TTIW_TRY(load(propagator, &held, states, imaged));
    if (model->ahead && propagator->loaded_resident_revision != model->resident_revision)
        TTIW_TRY(load_resident_model(propagator, model));

    const int32_t starting = TTIW_MIN(states, method->batch);
    const bool at_rest = propagator->at_rest;
    propagator->at_rest = false;
    if (!at_rest) /* Before a random start too, which does not fill a backend's own arrays. */
        TTIW_TRY(ttiw_engine_zero(&propagator->engine, (ttiw_states){0, starting}));
    for (int32_t state = 0; state < starting && method->random_start; state++)
        TTIW_TRY(ttiw_fill_with_noise(propagator, state));
    TTIW_TRY(ttiw_engine_wait(&propagator->engine, TTIW_WAIT_ALL));
    propagator->statistics.setup_seconds += ttiw_seconds() - start;
    return TTIW_OK;
}

ttiw_status ttiw_propagator_advance(ttiw_propagator *propagator, ttiw_states states, const ttiw_box *box,
                                    const ttiw_point_set *sources, int64_t row)
{
    if (box && propagator->domains) {
        TTIW_TRY(ttiw_step_domain(propagator, states.first, box));
    } else if (box) {
        TTIW_TRY(ttiw_engine_step(&propagator->engine, states, box));
        propagator->statistics.node_steps += (double)ttiw_box_nodes(box) * states.count;
    }
    return ttiw_point_set_inject(sources, row);
}

ttiw_status ttiw_propagator_finish_step(const ttiw_propagator *propagator, ttiw_states states, const ttiw_box *box,
                                        int32_t forward)
{
    ttiw_box part;
    /* A domain filters its halo too, since halos are exchanged before this. */
    if (ttiw_has_thin_layer(&propagator->subgrid) && ttiw_held_part(propagator, box, &part))
        TTIW_TRY(
            ttiw_engine_filter(&propagator->engine, &(ttiw_filtering){sizeof(ttiw_filtering), forward, states, part}));
    return ttiw_engine_swap(&propagator->engine, states);
}

ttiw_status ttiw_propagator_step(ttiw_propagator *propagator, ttiw_states states, const ttiw_box *box,
                                 const ttiw_point_set *sources, int64_t row)
{
    TTIW_TRY(ttiw_propagator_advance(propagator, states, box, sources, row));
    return ttiw_propagator_finish_step(propagator, states, box, -1);
}
