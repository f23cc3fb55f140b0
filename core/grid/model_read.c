/* From the stored volumes to the operator's properties: units, resampling, and then delta into eta. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "grid/averaging.h"

ttiw_status ttiw_model_status(const ttiw_model *model, ttiw_read_result result)
{
    return ttiw_volume_status(model->ctx, &model->volumes[result.property], result.error);
}

ttiw_read_result ttiw_model_read_stored(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        int error = out->of[k] ? ttiw_volume_read(&model->volumes[k], box, out->of[k]) : 0;
        if (error)
            return (ttiw_read_result){error, k};
        const double to_si = model->to_si[k];
        for (int64_t at = 0, nodes = out->of[k] && to_si != 1 ? ttiw_box_nodes(box) : 0; at < nodes; at++)
            out->of[k][at] *= to_si;
    }
    return (ttiw_read_result){0};
}

/* As read_stored, but with Q as damping, which unlike Q is finite and can be interpolated. */
static ttiw_read_result read_damped(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    ttiw_read_result result = ttiw_model_read_stored(model, box, out);
    double *damping = out->of[TTIW_DAMPING];
    if (damping && !result.error && model->settings->has_q)
        for (int64_t at = 0, nodes = ttiw_box_nodes(box); at < nodes; at++)
            damping[at] = model->q_omega / damping[at];
    return result;
}

static double stored_index(const ttiw_model *model, int axis, int64_t node)
{
    double index = (double)node * model->grid.spacing[axis] / model->stored.spacing[axis];
    return fmin(fabs(index - round(index)) < 1e-9 ? round(index) : index, (double)(model->stored.shape[axis] - 1));
}

/* Linear along each axis, which keeps delta in its range. Angles wrap, so they take the nearest node's. */
static double interpolate(const double *values, const int64_t strides[3], const double fraction[3], int axis,
                          bool nearest)
{
    if (axis == 3)
        return *values;
    double part = nearest ? round(fraction[axis]) : fraction[axis];
    if (part == 1)
        return interpolate(values + strides[axis], strides, fraction, axis + 1, nearest);
    double low = interpolate(values, strides, fraction, axis + 1, nearest);
    return part == 0 ? low
                     : low + part * (interpolate(values + strides[axis], strides, fraction, axis + 1, nearest) - low);
}

static ttiw_read_result resample_piece(const ttiw_model *model, int property, const ttiw_box *piece,
                                       const ttiw_view *to)
{
    ttiw_box source;
    for (int a = 0; a < 3; a++) {
        source.lo[a] = (int64_t)stored_index(model, a, piece->lo[a]);
        source.hi[a] = (int64_t)ceil(stored_index(model, a, piece->hi[a] - 1)) + 1;
    }
    TTIW_SCOPED double *values = malloc((size_t)ttiw_box_nodes(&source) * sizeof *values);
    ttiw_properties stored = {0};
    stored.of[property] = values;
    ttiw_read_result result = values ? read_damped(model, &source, &stored) : (ttiw_read_result){ENOMEM, property};
    if (result.error)
        return result;
    const ttiw_view from = ttiw_packed_view(&source, TTIW_FLOAT64, values);
    TTIW_FOR_EACH_NODE(node, *piece) {
        double fraction[3];
        int64_t at = 0;
        for (int a = 0; a < 3; a++) {
            double index = stored_index(model, a, node[a]);
            fraction[a] = index - floor(index);
            at += ((int64_t)index - source.lo[a]) * from.strides[a];
        }
        ttiw_view_set(
            to, node[0] - piece->lo[0], node[1] - piece->lo[1], node[2] - piece->lo[2],
            interpolate(values + at, from.strides, fraction, 0, property == TTIW_TILT || property == TTIW_AZIMUTH));
    }
    return result;
}

static ttiw_read_result read_resampled(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    double nodes = 1 << 20; /* Of the stored grid at a time, however much coarser the computed one is. */
    for (int a = 0; a < 3; a++)
        if (model->stored.shape[a] > 1)
            nodes /= fmax(1, model->grid.spacing[a] / model->stored.spacing[a]);
    ttiw_read_result result = {0};
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        ttiw_view whole = ttiw_packed_view(box, TTIW_FLOAT64, out->of[k]);
        for (ttiw_box piece = {0}; out->of[k] && !result.error && ttiw_next_piece(box, (int64_t)nodes, &piece);) {
            ttiw_view part = ttiw_view_of_piece(&whole, box, &piece);
            result = resample_piece(model, k, &piece, &part);
        }
    }
    return result;
}

/* The scan has refused any delta that this would clamp by more than the user allows. */
static double eta_of(double anellipticity, double epsilon, double f)
{
    double squared = 2 * anellipticity / (f + 2 * epsilon);
    return squared <= 0 ? 0 : squared >= 1 ? 1 : sqrt(squared);
}

void ttiw_model_convert(const ttiw_model *model, int64_t nodes, const ttiw_properties *out)
{
    double *epsilon = out->of[TTIW_EPSILON], *eta = out->of[TTIW_ETA], *azimuth = out->of[TTIW_AZIMUTH];
    for (int64_t at = 0; at < nodes && epsilon; at++) {
        bool water = out->of[TTIW_VP][at] <= model->water_vp;
        if (water)
            epsilon[at] = 0;
        if (eta)
            eta[at] = water ? 0 : eta_of(epsilon[at] - eta[at], epsilon[at], out->of[TTIW_F][at]);
    }
    for (int64_t at = 0; at < nodes && azimuth; at++)
        azimuth[at] = model->azimuth_sign * azimuth[at] + model->azimuth_offset;
}

ttiw_read_result ttiw_model_read_sampled(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    bool same = true;
    for (int a = 0; a < 3; a++)
        same &= model->grid.shape[a] == model->stored.shape[a] && model->grid.spacing[a] == model->stored.spacing[a];
    return same ? read_damped(model, box, out) : read_resampled(model, box, out);
}

static ttiw_read_result converted(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out,
                                  ttiw_read_result result)
{
    if (!result.error)
        ttiw_model_convert(model, ttiw_box_nodes(box), out);
    return result;
}

static ttiw_read_result read_stored_for_operator(const ttiw_model *model, const ttiw_box *box,
                                                 const ttiw_properties *out)
{
    return converted(model, box, out, read_damped(model, box, out));
}

ttiw_read_result ttiw_model_read(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    TTIW_SCOPED_AVERAGER ttiw_averager averager = {model->averaging, model, read_stored_for_operator};
    ttiw_read_result result = model->averaging ? ttiw_average(&averager, box, out)
                                               : converted(model, box, out, ttiw_model_read_sampled(model, box, out));
    double *eta = out->of[TTIW_ETA];
    if (result.error || !eta || model->smoothing == 0)
        return result;
    result = ttiw_read_smooth_anellipticity(model, box, eta);
    for (int64_t at = 0, nodes = ttiw_box_nodes(box); at < nodes && !result.error; at++)
        eta[at] = eta_of(eta[at], out->of[TTIW_EPSILON][at], out->of[TTIW_F][at]);
    return result;
}

/* Overwrites whichever of the properties have been updated. */
static void read_updates(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    const ttiw_box whole = ttiw_whole_box(model->grid.shape);
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!out->of[k] || !model->updates[k])
            continue;
        const ttiw_view all = ttiw_packed_view(&whole, TTIW_FLOAT64, model->updates[k]);
        const ttiw_view from = ttiw_view_of_piece(&all, &whole, box),
                        to = ttiw_packed_view(box, TTIW_FLOAT64, out->of[k]);
        ttiw_copy_view(&to, &from, box);
    }
}

ttiw_read_result ttiw_model_read_current(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    const ttiw_read_result result = ttiw_model_read(model, box, out);
    read_updates(model, box, out);
    return result;
}

ttiw_read_result ttiw_model_read_near(const ttiw_model *model, const double node[3], bool original,
                                      double values[TTIW_PROPERTY_COUNT])
{
    ttiw_box box;
    ttiw_properties wanted = {0};
    for (int a = 0; a < 3; a++)
        box.hi[a] = (box.lo[a] = llround(node[a])) + 1;
    for (int k = 0; k <= TTIW_F; k++)
        wanted.of[k] = &values[k];
    return (original ? ttiw_model_read : ttiw_model_read_current)(model, &box, &wanted);
}

void ttiw_model_unconvert(const ttiw_model *model, int64_t nodes, const ttiw_properties *out)
{
    double *const *of = out->of;
    for (int64_t at = 0; at < nodes; at++) {
        const double eta = of[TTIW_ETA][at], epsilon = of[TTIW_EPSILON][at];
        of[TTIW_DELTA][at] = epsilon - eta * eta * (of[TTIW_F][at] + 2 * epsilon) / 2;
        of[TTIW_AZIMUTH][at] = (of[TTIW_AZIMUTH][at] - model->azimuth_offset) * model->azimuth_sign;
    }
}

uint32_t ttiw_model_constants(const ttiw_model *model)
{
    const ttiw_volume *volumes = model->volumes;
    bool constant[TTIW_PROPERTY_COUNT];
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        constant[k] = volumes[k].format == TTIW_CONSTANT;
    bool some_water = model->water_vp > 0 && !constant[TTIW_VP];
    bool elliptic = volumes[TTIW_EPSILON].low == volumes[TTIW_DELTA].low;
    constant[TTIW_ETA] &= constant[TTIW_EPSILON] && (elliptic || (constant[TTIW_F] && !some_water));
    constant[TTIW_EPSILON] &= !some_water || volumes[TTIW_EPSILON].low == 0;
    uint32_t mask = 0;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        mask |= (uint32_t)(constant[k] && !(k < TTIW_UPDATABLE && model->updates[k]) && !(model->ahead >> k & 1)) << k;
    return model->averaging ? ttiw_constants_when_averaged(mask) : mask;
}
