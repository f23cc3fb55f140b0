/* Settles the grid: a setting overrides the files, and the files must agree with each other. */
#include <math.h>

#include "grid/model.h"

#define SHAPE_FORMAT "%" PRId64 " x %" PRId64 " x %" PRId64
#define SHAPE_OF(grid) (grid).shape[0], (grid).shape[1], (grid).shape[2]
#define MOST_ASPECT 200.0

static const char *name_of(const ttiw_model *model, int property)
{
    return ttiw_property_from(model, property)->name;
}

static bool has_grid(const ttiw_volume *volume)
{
    return !ttiw_volume_is_generated(volume);
}

static ttiw_status settle_shape(ttiw_model *model)
{
    const ttiw_grid_settings *settings = &model->settings->grid;
    ttiw_grid *grid = &model->stored;
    const char *from = "grid.shape";
    memcpy(grid->shape, model->settings->hints.shape, sizeof grid->shape);
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_grid *own = &model->volumes[k].grid;
        if (has_grid(&model->volumes[k]) && grid->shape[0] == 0) {
            memcpy(grid->shape, own->shape, sizeof grid->shape);
            from = name_of(model, k);
        }
        if (has_grid(&model->volumes[k]) && memcmp(grid->shape, own->shape, sizeof grid->shape) != 0) {
            bool permuted =
                own->shape[0] + own->shape[1] + own->shape[2] == grid->shape[0] + grid->shape[1] + grid->shape[2];
            const char *advice = model->volumes[k].format == TTIW_SEGY
                                     ? "; in SEG-Y, x follows the inline number"
                                     : "; if the axes are in another order, set model.axes, such as zx";
            return ttiw_reject(model->ctx, ttiw_property_from(model, k),
                               "it has " SHAPE_FORMAT " nodes along x, y and z, but %s has " SHAPE_FORMAT "%s",
                               SHAPE_OF(*own), from, SHAPE_OF(*grid), permuted ? advice : "");
        }
    }
    return grid->shape[0] ? TTIW_OK : ttiw_missing(model->ctx, settings->shape.from, "no model file holds it");
}

ttiw_status ttiw_read_triple(const ttiw_model *model, const ttiw_numbers *value, double y_if_two, double out[3])
{
    if (value->count == 2 && model->stored.shape[1] > 1)
        return ttiw_reject(model->ctx, value->from, "two values are x and z of a 2-D model, but this one is 3-D");
    out[0] = value->values[0];
    out[1] = value->count == 2 ? y_if_two : value->values[value->count / 2];
    out[2] = value->values[value->count - 1];
    return TTIW_OK;
}

/* Axes of one node do not count. */
static bool is_too_uneven(const int64_t shape[3], const double spacing[3], int *widest, int *narrowest)
{
    *widest = *narrowest = shape[2] > 1 ? 2 : shape[1] > 1;
    for (int a = 0; a < 2; a++) {
        *widest = shape[a] > 1 && spacing[a] > spacing[*widest] ? a : *widest;
        *narrowest = shape[a] > 1 && spacing[a] < spacing[*narrowest] ? a : *narrowest;
    }
    return spacing[*widest] > MOST_ASPECT * spacing[*narrowest];
}

ttiw_status ttiw_read_spacing(const ttiw_model *model, const ttiw_numbers *value, double out[3])
{
    int widest, narrowest;
    TTIW_TRY(ttiw_read_triple(model, value, value->values[0], out));
    if (!is_too_uneven(model->stored.shape, out, &widest, &narrowest))
        return TTIW_OK;
    return ttiw_reject(model->ctx, value->from,
                       "the spacing along %c is %.4g times that along %c, and the limit is %g; all are in metres",
                       "xyz"[widest], out[widest] / out[narrowest], "xyz"[narrowest], MOST_ASPECT);
}

static const char *const axis_names[] = {"x", "y", "z"};

/* Of a property whose file disagrees with that of the `first`. */
static ttiw_status refuse_mismatch(const ttiw_model *model, int property, int first, const char *what, const char *axis,
                                   double own, double firsts, const char *key)
{
    return ttiw_reject(model->ctx, ttiw_property_from(model, property),
                       "its %s%s is %.10g, but that of %s is %.10g; put the files on one "
                       "grid, or set %s if their headers are wrong",
                       what, axis, own, name_of(model, first), firsts, key);
}

static ttiw_status settle_spacing(ttiw_model *model)
{
    const ttiw_grid_settings *settings = &model->settings->grid;
    double *spacing = model->stored.spacing;
    if (settings->spacing.count > 0)
        return ttiw_read_spacing(model, &settings->spacing, spacing);
    for (int a = 0; a < 3; a++) {
        double cells = (double)(model->stored.shape[a] - 1);
        for (int k = 0, first = 0; k < TTIW_PROPERTY_COUNT && cells > 0; k++) {
            double own = model->volumes[k].grid.spacing[a];
            if (own < 0)
                return ttiw_reject(model->ctx, ttiw_property_from(model, k),
                                   "its spacing along %c is %g; it must be above zero", "xyz"[a], own);
            if (own > 0 && spacing[a] == 0) {
                spacing[a] = own;
                first = k;
            }
            if (own > 0 && fabs(own - spacing[a]) * cells > spacing[a] / 20)
                return refuse_mismatch(model, k, first, "spacing along ", axis_names[a], own, spacing[a],
                                       "grid.spacing");
        }
        if (spacing[a] == 0 && cells > 0)
            return ttiw_missing(model->ctx, settings->spacing.from, "no model file holds it for every axis");
    }
    int widest, narrowest;
    if (is_too_uneven(model->stored.shape, spacing, &widest, &narrowest))
        return ttiw_reject(
            model->ctx, ttiw_property_from(model, TTIW_VP),
            "the files' spacing is %g m along %c and %g m along %c, and the limit on their ratio is %g; "
            "an axis may be in seconds or kilometres, or be a longitude. The model must be in depth, and "
            "grid.spacing overrides the files",
            spacing[widest], "xyz"[widest], spacing[narrowest], "xyz"[narrowest], MOST_ASPECT);
    for (int a = 0; a < 3; a++)
        if (spacing[a] == 0)
            spacing[a] = spacing[0] > 0 ? spacing[0] : fmax(fmax(spacing[1], spacing[2]), 1);
    return TTIW_OK;
}

static ttiw_status place_by_files(ttiw_model *model, int axis)
{
    ttiw_grid *grid = &model->stored;
    double cells = (double)TTIW_MAX(grid->shape[0], grid->shape[1]);
    for (int k = 0, first = -1; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_grid *own = &model->volumes[k].grid;
        if (!model->volumes[k].placed[axis])
            continue;
        if (first < 0) {
            first = k;
            grid->origin[axis] = own->origin[axis];
            if (axis == 0) {
                grid->rotation = own->rotation;
                grid->mirrored = own->mirrored;
                grid->line = own->line;
            }
        }
        if (fabs(own->origin[axis] - grid->origin[axis]) > grid->spacing[axis] / 10)
            return refuse_mismatch(model, k, first, "origin along ", axis_names[axis], own->origin[axis],
                                   grid->origin[axis], "grid.origin");
        double turned = fabs(remainder(own->rotation - grid->rotation, 360)) * TTIW_PI / 180;
        if (axis == 0 && (turned * cells > 0.1 || own->mirrored != grid->mirrored))
            return refuse_mismatch(model, k, first, "handedness differs, or its rotation", "", own->rotation,
                                   grid->rotation, "grid.origin");
    }
    return TTIW_OK;
}

static ttiw_status settle_place(ttiw_model *model)
{
    const ttiw_grid_settings *settings = &model->settings->grid;
    ttiw_grid *grid = &model->stored;
    if (settings->origin.count > 0)
        TTIW_TRY(ttiw_read_triple(model, &settings->origin, 0, grid->origin));
    else
        for (int a = 0; a < 3; a++)
            TTIW_TRY(place_by_files(model, a));
    grid->rotation = ttiw_number_or(settings->rotation, grid->rotation);
    grid->line.step = grid->spacing[0];
    if (settings->rotation.stated)
        grid->line.count = 0;
    if (ttiw_is_given(settings->mirrored.from))
        grid->mirrored = settings->mirrored.on;
    return TTIW_OK;
}

static ttiw_status check_size(ttiw_context *ctx, const ttiw_provenance *from, const double shape[3])
{
    return ttiw_blame(ctx, from, ttiw_check_node_count(ctx, shape));
}

static ttiw_status derive_computed_grid(ttiw_model *model)
{
    const ttiw_grid_settings *settings = &model->settings->grid;
    const ttiw_grid *stored = &model->stored;
    double shape[3] = {(double)stored->shape[0], (double)stored->shape[1], (double)stored->shape[2]};
    TTIW_TRY(check_size(model->ctx,
                        settings->shape.count > 0 ? settings->shape.from : ttiw_property_from(model, TTIW_VP), shape));
    model->grid = *stored;
    if (settings->resample.count > 0) {
        TTIW_TRY(ttiw_read_spacing(model, &settings->resample, model->grid.spacing));
        /* Rounded up, so that whatever lies in the stored model lies in this one. */
        for (int a = 0; a < 3; a++)
            shape[a] = ceil((shape[a] - 1) * stored->spacing[a] / model->grid.spacing[a] - 1e-6) + 1;
        TTIW_TRY(check_size(model->ctx, settings->resample.from, shape));
    }
    if (settings->extend_y.stated) {
        if (stored->shape[1] > 1)
            return ttiw_reject(model->ctx, settings->extend_y.from, "the model is 3-D already");
        shape[1] = settings->extend_y.value;
        TTIW_TRY(check_size(model->ctx, settings->extend_y.from, shape));
    }
    for (int a = 0; a < 3; a++)
        model->grid.shape[a] = (int64_t)shape[a];
    return TTIW_OK;
}

ttiw_status ttiw_model_settle_grids(ttiw_model *model)
{
    TTIW_TRY(settle_shape(model));
    TTIW_TRY(settle_spacing(model));
    TTIW_TRY(settle_place(model));
    return derive_computed_grid(model);
}
