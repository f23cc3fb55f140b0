#include "model/window.h"

#include <math.h>

enum { LAYER_WAVELENGTHS = 4, LAYER_STRENGTH = 24, THICKEST_LAYER = 100000 };

ttiw_status ttiw_window_of_model(const ttiw_model *model, const ttiw_scan *scan, double frequency, ttiw_window *window)
{
    const ttiw_job *job = model->job;
    const ttiw_grid *grid = &model->grid;
    *window =
        (ttiw_window){model, ttiw_whole_box(grid->shape), .free_surface = ttiw_job_choice(job, TTIW_KEY_FREE_SURFACE)};
    if (window->free_surface && grid->shape[2] == 1)
        return ttiw_reject(job, TTIW_KEY_FREE_SURFACE, "the model has one node along z, so it would all be surface");
    double asked = ttiw_job_number(job, TTIW_KEY_ABSORBING, -1);
    if (asked < 0 && frequency == 0)
        return ttiw_reject(job, TTIW_KEY_ABSORBING, "auto needs a source's frequency; give a number of cells");
    for (int a = 0; a < 3; a++) {
        for (int side = a == 2 && window->free_surface; side < 2 && grid->shape[a] > 1; side++) {
            double cells = asked >= 0
                               ? asked
                               : ceil(LAYER_WAVELENGTHS * scan->side_vp[a][side] / frequency / grid->spacing[a] - 1e-9);
            if (cells > THICKEST_LAYER)
                return ttiw_reject(job, TTIW_KEY_ABSORBING,
                                   "four wavelengths at %g Hz are %.3g cells of %g m; check the units of "
                                   "the spacing and the frequency",
                                   frequency, cells, grid->spacing[a]);
            window->layer[a][side] = (int64_t)cells;
        }
    }
    return TTIW_OK;
}

ttiw_box ttiw_untrimmed_box(const ttiw_window *window)
{
    ttiw_box box = {0};
    for (int a = 0; a < 3; a++)
        box.hi[a] = window->layer[a][0] + ttiw_box_length(&window->inner, a) + window->layer[a][1];
    return box;
}

ttiw_box ttiw_held_box(const ttiw_window *window)
{
    ttiw_box box = ttiw_untrimmed_box(window);
    for (int a = 0; a < 3; a++) {
        box.lo[a] += window->trim[a][0];
        box.hi[a] -= window->trim[a][1];
    }
    return box;
}

static ttiw_box shifted_by_trim(const ttiw_window *window, ttiw_box box, int sign)
{
    for (int a = 0; a < 3; a++) {
        box.lo[a] += sign * window->trim[a][0];
        box.hi[a] += sign * window->trim[a][0];
    }
    return box;
}

ttiw_box ttiw_box_in_trimmed(const ttiw_window *window, const ttiw_box *box)
{
    return shifted_by_trim(window, *box, -1);
}

ttiw_box ttiw_box_in_untrimmed(const ttiw_window *window, const ttiw_box *box)
{
    return shifted_by_trim(window, *box, 1);
}

void ttiw_window_shape(const ttiw_window *window, int64_t shape[3])
{
    const ttiw_box held = ttiw_held_box(window);
    for (int a = 0; a < 3; a++)
        shape[a] = ttiw_box_length(&held, a);
}

int64_t ttiw_untrimmed_start(const ttiw_window *window, int axis)
{
    return window->inner.lo[axis] - window->layer[axis][0];
}

int64_t ttiw_window_start(const ttiw_window *window, int axis)
{
    return ttiw_untrimmed_start(window, axis) + window->trim[axis][0];
}

ttiw_box ttiw_box_in_window(const ttiw_window *window, ttiw_box box)
{
    for (int a = 0; a < 3; a++) {
        box.lo[a] -= ttiw_window_start(window, a);
        box.hi[a] -= ttiw_window_start(window, a);
    }
    return box;
}

bool ttiw_window_absorbs(const ttiw_window *window)
{
    int64_t cells = 0;
    for (int a = 0; a < 3; a++)
        cells += window->layer[a][0] + window->layer[a][1];
    return cells > 0;
}

double ttiw_layer_strength(const ttiw_window *window, int axis, int side)
{
    double thickness = (double)window->layer[axis][side] * window->model->grid.spacing[axis];
    return thickness > 0 ? LAYER_STRENGTH / thickness : 0;
}

static double ramp(const ttiw_window *window, int axis, int64_t node)
{
    int side = node >= window->inner.lo[axis];
    int64_t depth = side ? node - (window->inner.hi[axis] - 1) : window->inner.lo[axis] - node;
    if (depth <= 0)
        return 0;
    double fraction = (double)depth / (double)window->layer[axis][side];
    return ttiw_layer_strength(window, axis, side) * fraction * fraction * fraction;
}

static int64_t nearest_in(const ttiw_box *box, int axis, int64_t node)
{
    return TTIW_MAX(box->lo[axis], TTIW_MIN(node, box->hi[axis] - 1)) - box->lo[axis];
}

/* In place, from the end: each value moves only forward. */
static void extend_edges(double *values, const ttiw_box *have, const ttiw_box *want)
{
    double *to = values + ttiw_box_nodes(want);
    for (int64_t x = want->hi[0] - 1; x >= want->lo[0]; x--) {
        for (int64_t y = want->hi[1] - 1; y >= want->lo[1]; y--) {
            const double *row = values + (nearest_in(have, 0, x) * ttiw_box_length(have, 1) + nearest_in(have, 1, y)) *
                                             ttiw_box_length(have, 2);
            for (int64_t z = want->hi[2] - 1; z >= want->lo[2]; z--)
                *--to = row[nearest_in(have, 2, z)];
        }
    }
}

static void add_layer(const ttiw_window *window, const ttiw_box *nodes, const double *vp, double *damping)
{
    for (int64_t x = nodes->lo[0]; x < nodes->hi[0]; x++) {
        for (int64_t y = nodes->lo[1]; y < nodes->hi[1]; y++) {
            double across = fmax(ramp(window, 0, x), ramp(window, 1, y));
            for (int64_t z = nodes->lo[2]; z < nodes->hi[2]; z++) {
                double down = ramp(window, 2, z);
                *damping++ += *vp++ * TTIW_MAX(across, down);
            }
        }
    }
}

static void read_update(const ttiw_model *model, int property, const ttiw_box *have, const ttiw_box *want, double *out)
{
    const ttiw_box whole = ttiw_whole_box(model->grid.shape);
    const ttiw_view all = ttiw_packed_view(&whole, TTIW_FLOAT64, model->updates[property]);
    const ttiw_view from = ttiw_view_of_piece(&all, &whole, have), to = ttiw_packed_view(have, TTIW_FLOAT64, out);
    ttiw_copy_view(&to, &from, have);
    extend_edges(out, have, want);
}

ttiw_read_result ttiw_window_read(const ttiw_window *window, const ttiw_box *box, const ttiw_properties *out)
{
    ttiw_box whole = ttiw_whole_box(window->model->grid.shape), want, have;
    for (int a = 0; a < 3; a++) {
        want.lo[a] = box->lo[a] + ttiw_window_start(window, a);
        want.hi[a] = box->hi[a] + ttiw_window_start(window, a);
        have.lo[a] = nearest_in(&whole, a, want.lo[a]);
        have.hi[a] = nearest_in(&whole, a, want.hi[a] - 1) + 1;
    }
    ttiw_read_result result = ttiw_model_read(window->model, &have, out);
    if (result.error)
        return result;
    for (int k = 0; k < TTIW_PROPERTY_COUNT && ttiw_box_nodes(&have) < ttiw_box_nodes(&want); k++)
        if (out->of[k])
            extend_edges(out->of[k], &have, &want);
    if (out->of[TTIW_DAMPING] && ttiw_window_absorbs(window))
        add_layer(window, &want, out->of[TTIW_VP], out->of[TTIW_DAMPING]);
    for (int k = 0; k < TTIW_UPDATABLE; k++) /* Last, so that the layer's damping does not follow them. */
        if (out->of[k] && window->model->updates[k])
            read_update(window->model, k, &have, &want, out->of[k]);
    return result;
}
