/* Opens the volumes of a model, and notes their units and conventions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grid/averaging.h"

static ttiw_status open_volume(ttiw_context *ctx, const ttiw_input *value, const ttiw_file_hints *hints,
                               ttiw_volume *volume)
{
    if (value->path)
        return ttiw_volume_open(ctx, value->path, hints, volume);
    if (value->array) {
        *volume = ttiw_volume_of_array(value->array);
        return ttiw_volume_arrange(ctx, volume, hints->axes);
    }
    *volume = (ttiw_volume){.format = value->count > 2    ? TTIW_LAYERS
                                      : value->count == 2 ? TTIW_RANDOM
                                                          : TTIW_CONSTANT,
                            .low = value->numbers[0],
                            .high = value->count > 1 ? value->numbers[1] : 0,
                            .layers = value->numbers,
                            .interfaces = value->count / 2};
    return TTIW_OK;
}

/* Raw files come second, so that they can take their shape from the others. */
static ttiw_status open_volumes(ttiw_model *model)
{
    ttiw_file_hints hints = model->settings->hints;
    for (int raw = 0; raw < 2; raw++) {
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
            const ttiw_input *value = &model->settings->properties[k];
            ttiw_volume *volume = &model->volumes[k];
            if ((value->path && ttiw_format_of(value->path) == TTIW_RAW) != raw)
                continue;
            TTIW_TRY(ttiw_blame(model->ctx, value->from, open_volume(model->ctx, value, &hints, volume)));
            if (hints.shape[0] == 0)
                memcpy(hints.shape, volume->grid.shape, sizeof hints.shape);
        }
    }
    return TTIW_OK;
}

static void note_conventions(ttiw_model *model)
{
    const ttiw_model_settings *settings = model->settings;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        model->to_si[k] = 1;
    model->to_si[TTIW_VP] = settings->velocity_unit.value;
    if (ttiw_is_given(ttiw_property_from(model, TTIW_DENSITY))) /* The default is in kg/m3. */
        model->to_si[TTIW_DENSITY] = settings->density_unit.value;
    model->to_si[TTIW_AZIMUTH] = settings->angle_unit.value;
    model->to_si[TTIW_TILT] = settings->angle_unit.value * (settings->flip_tilt ? -1 : 1);

    const ttiw_azimuth_convention from = settings->azimuth_convention;
    double turn = from != TTIW_FROM_GRID_X && model->grid.mirrored ? -1 : 1;
    model->azimuth_sign = from == TTIW_FROM_NORTH ? -turn : turn;
    if (from != TTIW_FROM_GRID_X)
        model->azimuth_offset = turn * ((from == TTIW_FROM_NORTH ? 90 : 0) - model->grid.rotation) * TTIW_PI / 180;
    model->water_vp = settings->water_vp;
}

static ttiw_status prepare_averaging(ttiw_model *model)
{
    if (model->settings->grid.resample.count == 0 || !model->settings->grid.average)
        return TTIW_OK;
    ttiw_mesh nodes = {0};
    for (int a = 0; a < 3; a++) {
        nodes.shape[a] = model->grid.shape[a];
        nodes.model_cells[a] = model->grid.spacing[a] / model->stored.spacing[a];
    }
    if (!(model->averaging = calloc(1, sizeof *model->averaging)))
        return ttiw_out_of_memory(model->ctx);
    return ttiw_averaging_create(model->ctx, model->stored.shape, &nodes, true, model->averaging);
}

ttiw_status ttiw_model_open(ttiw_context *ctx, const ttiw_model_settings *settings, const ttiw_group *world,
                            double frequency, ttiw_model *model)
{
    /* The order in which a script for another solver must draw the properties, to get the same medium. */
    static const int draw[] = {[TTIW_VP] = 0,   [TTIW_DENSITY] = 1, [TTIW_EPSILON] = 2, [TTIW_DELTA] = 3,
                               [TTIW_TILT] = 4, [TTIW_AZIMUTH] = 5, [TTIW_F] = 6,       [TTIW_DAMPING] = 7};
    *model = (ttiw_model){ctx, settings, world, .frequency = frequency};
    TTIW_TRY(open_volumes(model));
    TTIW_TRY(ttiw_model_settle_grids(model));
    TTIW_TRY(prepare_averaging(model));
    note_conventions(model);

    const int64_t *shape = model->stored.shape;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        if (ttiw_volume_is_generated(&model->volumes[k]))
            model->volumes[k].grid = model->stored;
        model->volumes[k].slope = tan(settings->layer_dip * TTIW_PI / 180);
        model->volumes[k].position = (uint64_t)draw[k] * (uint64_t)(shape[0] * shape[1] * shape[2]);
    }
    const ttiw_volume *q = &model->volumes[TTIW_DAMPING];
    if (settings->has_q)
        model->q_omega = 2 * TTIW_PI * ttiw_number_or(settings->q_frequency, frequency);
    if (settings->has_q && model->q_omega == 0 && !(q->format == TTIW_CONSTANT && isinf(q->low)))
        return ttiw_missing(ctx, settings->q_frequency.from, "there is no source to take it from");
    return TTIW_OK;
}

ttiw_status ttiw_model_open_companion(const ttiw_model *model, const ttiw_input *value, ttiw_volume *volume)
{
    const int64_t *shape = model->grid.shape, *own = volume->grid.shape;
    ttiw_file_hints hints = model->settings->hints;
    memcpy(hints.shape, shape, sizeof hints.shape);
    TTIW_TRY(ttiw_blame(model->ctx, value->from, open_volume(model->ctx, value, &hints, volume)));
    volume->slope = tan(model->settings->layer_dip * TTIW_PI / 180);
    if (ttiw_volume_is_generated(volume))
        volume->grid = model->grid;
    if (memcmp(own, shape, sizeof hints.shape) == 0)
        return TTIW_OK;
    return ttiw_reject(model->ctx, value->from,
                       "it has %" PRId64 " x %" PRId64 " x %" PRId64
                       " nodes along x, y and z, and the model has %" PRId64 " x %" PRId64 " x %" PRId64,
                       own[0], own[1], own[2], shape[0], shape[1], shape[2]);
}

void ttiw_model_close(ttiw_model *model)
{
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        ttiw_volume_close(&model->volumes[k]);
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        free(model->updates[k]);
    if (model->averaging)
        ttiw_averaging_release(model->averaging);
    free(model->averaging);
}

int ttiw_model_fastest_axis(const ttiw_model *model)
{
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        if (model->volumes[k].file.path)
            return ttiw_volume_fastest_axis(&model->volumes[k]);
    return 2;
}
