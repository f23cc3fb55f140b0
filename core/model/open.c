/* Opens the volumes that a job names, and notes their units and conventions. */
#include <math.h>
#include <stdlib.h>

#include "model/model.h"

ttiw_file_hints ttiw_job_file_hints(const ttiw_job *job)
{
    static const char *const orders[] = {"xyz", "xzy", "yxz", "yzx", "zxy", "zyx", "xz", "zx"};
    ttiw_file_hints hints = {
        .axes = ttiw_job_given(job, TTIW_KEY_AXES) ? orders[ttiw_job_choice(job, TTIW_KEY_AXES)] : NULL,
        .order_stated = ttiw_job_given(job, TTIW_KEY_BYTE_ORDER),
        .big_endian = ttiw_job_choice(job, TTIW_KEY_BYTE_ORDER),
        .inline_byte = (int)ttiw_job_number(job, TTIW_KEY_INLINE_BYTE, 0),
        .crossline_byte = (int)ttiw_job_number(job, TTIW_KEY_CROSSLINE_BYTE, 0),
        .x_byte = (int)ttiw_job_number(job, TTIW_KEY_X_BYTE, 0),
        .y_byte = (int)ttiw_job_number(job, TTIW_KEY_Y_BYTE, 0),
        .shot_byte = (int)ttiw_job_number(job, TTIW_KEY_SHOT_BYTE, 0),
        .coordinate_scalar = ttiw_job_number(job, TTIW_KEY_COORDINATE_SCALAR, 0),
        .elevation_scalar = ttiw_job_number(job, TTIW_KEY_ELEVATION_SCALAR, 0),
    };
    const ttiw_value *shape = ttiw_job_value(job, TTIW_KEY_SHAPE);
    if (shape->given) {
        hints.shape[0] = (int64_t)shape->numbers[0];
        hints.shape[1] = shape->count == 3 ? (int64_t)shape->numbers[1] : 1;
        hints.shape[2] = (int64_t)shape->numbers[shape->count - 1];
    }
    return hints;
}

static ttiw_status open_volume(const ttiw_value *value, ttiw_context *ctx, const ttiw_file_hints *hints,
                               ttiw_volume *volume)
{
    if (value->path)
        return ttiw_volume_open(ctx, value->path, hints, volume);
    if (value->array.data) {
        *volume = ttiw_volume_of_array(&value->array);
        return ttiw_volume_arrange(ctx, volume, hints->axes);
    }
    *volume = (ttiw_volume){.format = value->count > 2    ? TTIW_LAYERS
                                      : value->count == 2 ? TTIW_RANDOM
                                                          : TTIW_CONSTANT,
                            .low = value->numbers[0],
                            .high = value->numbers[1],
                            .layers = value->numbers,
                            .interfaces = value->count / 2};
    return TTIW_OK;
}

/* Raw files come second, so that they can take their shape from the others. */
static ttiw_status open_volumes(ttiw_model *model)
{
    const ttiw_job *job = model->job;
    ttiw_file_hints hints = ttiw_job_file_hints(job);
    for (int raw = 0; raw < 2; raw++) {
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
            const ttiw_value *value = ttiw_job_value(job, model->keys[k]);
            ttiw_volume *volume = &model->volumes[k];
            if ((value->path && ttiw_format_of(value->path) == TTIW_RAW) != raw)
                continue;
            TTIW_TRY(ttiw_blame(job, model->keys[k], open_volume(value, job->ctx, &hints, volume)));
            if (hints.shape[0] == 0)
                memcpy(hints.shape, volume->grid.shape, sizeof hints.shape);
        }
    }
    return TTIW_OK;
}

static void note_conventions(ttiw_model *model)
{
    static const double velocity[] = {1, 1000, 0.3048}, density[] = {1, 1000, 1000};
    enum { FROM_GRID, FROM_WORLD, FROM_COMPASS, USUAL_WATER_VP = 1550, USUAL_DENSITY = 1000 };
    const ttiw_job *job = model->job;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        model->to_si[k] = 1;
    model->to_si[TTIW_VP] = velocity[ttiw_job_choice(job, TTIW_KEY_VELOCITY_UNIT)];
    if (ttiw_job_given(job, TTIW_KEY_DENSITY))
        model->to_si[TTIW_DENSITY] = density[ttiw_job_choice(job, TTIW_KEY_DENSITY_UNIT)];
    else
        model->volumes[TTIW_DENSITY].low = USUAL_DENSITY;
    model->to_si[TTIW_AZIMUTH] = ttiw_job_choice(job, TTIW_KEY_ANGLE_UNIT) % 2 ? 1 : TTIW_PI / 180;
    model->to_si[TTIW_TILT] = model->to_si[TTIW_AZIMUTH] * (ttiw_job_choice(job, TTIW_KEY_FLIP_TILT) ? -1 : 1);

    int from = ttiw_job_choice(job, TTIW_KEY_AZIMUTH_FROM);
    double turn = from != FROM_GRID && model->grid.mirrored ? -1 : 1;
    model->azimuth_sign = from == FROM_COMPASS ? -turn : turn;
    if (from != FROM_GRID)
        model->azimuth_offset = turn * ((from == FROM_COMPASS ? 90 : 0) - model->grid.rotation) * TTIW_PI / 180;
    model->water_vp = ttiw_job_number(job, TTIW_KEY_WATER, ttiw_job_choice(job, TTIW_KEY_WATER) ? USUAL_WATER_VP : 0);
}

ttiw_status ttiw_model_open(const ttiw_job *job, double frequency, ttiw_model *model)
{
    /* The order in which a peer's script draws the benchmark's medium. */
    static const int draw[] = {[TTIW_VP] = 0,   [TTIW_DENSITY] = 1, [TTIW_EPSILON] = 2, [TTIW_DELTA] = 3,
                               [TTIW_TILT] = 4, [TTIW_AZIMUTH] = 5, [TTIW_F] = 6,       [TTIW_DAMPING] = 7};
    bool has_q = !ttiw_job_given(job, TTIW_KEY_DAMPING);
    *model = (ttiw_model){.job = job,
                          .keys = {TTIW_KEY_VP, TTIW_KEY_DENSITY, TTIW_KEY_EPSILON, TTIW_KEY_DELTA, TTIW_KEY_F,
                                   TTIW_KEY_TILT, TTIW_KEY_AZIMUTH, has_q ? TTIW_KEY_Q : TTIW_KEY_DAMPING}};
    if (!ttiw_job_given(job, TTIW_KEY_VP))
        return ttiw_missing(job, TTIW_KEY_VP, NULL);
    TTIW_TRY(open_volumes(model));
    TTIW_TRY(ttiw_model_settle_grids(model));
    note_conventions(model);

    const int64_t *shape = model->stored.shape;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        if (ttiw_volume_is_generated(&model->volumes[k]))
            model->volumes[k].grid = model->stored;
        model->volumes[k].slope = tan(ttiw_job_number(job, TTIW_KEY_LAYER_DIP, 0) * TTIW_PI / 180);
        model->volumes[k].position = (uint64_t)draw[k] * (uint64_t)(shape[0] * shape[1] * shape[2]);
    }
    const ttiw_volume *q = &model->volumes[TTIW_DAMPING];
    if (has_q)
        model->q_omega = 2 * TTIW_PI * ttiw_job_number(job, TTIW_KEY_Q_FREQUENCY, frequency);
    if (has_q && model->q_omega == 0 && !(q->format == TTIW_CONSTANT && isinf(q->low)))
        return ttiw_missing(job, TTIW_KEY_Q_FREQUENCY, "there is no source to take it from");
    return TTIW_OK;
}

void ttiw_model_close(ttiw_model *model)
{
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        ttiw_volume_close(&model->volumes[k]);
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        free(model->updates[k]);
}
