#include "model/faults.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define ROUND_OFF 2e-6 /* What IBM floats, or deriving epsilon from two velocities, can add to delta - epsilon. */

enum { TOO_SOFT = TTIW_PROPERTY_COUNT, DELTA_HIGH, DELTA_LOW, ROUNDED };
_Static_assert(ROUNDED + 1 == TTIW_FAULTS, "each kind has its place");

/* Phrased so that NaN is a fault. */
static uint32_t faults_of(const ttiw_model *model, const double *v)
{
    double loss = v[TTIW_DAMPING], above = v[TTIW_DELTA] - v[TTIW_EPSILON], below = -v[TTIW_F] / 2 - v[TTIW_DELTA];
    uint32_t own =
        (uint32_t) !(v[TTIW_VP] > 0 && v[TTIW_VP] < 1e9) << TTIW_VP |
        (uint32_t) !(v[TTIW_DENSITY] > 1e-9 && v[TTIW_DENSITY] < 1e9) << TTIW_DENSITY |
        (uint32_t) !(fabs(v[TTIW_EPSILON]) < 1e3) << TTIW_EPSILON |
        (uint32_t) !(fabs(v[TTIW_DELTA]) < 1e3) << TTIW_DELTA |
        (uint32_t) !(v[TTIW_F] > 0 && v[TTIW_F] <= 1) << TTIW_F | (uint32_t) !(fabs(v[TTIW_TILT]) < 1e6) << TTIW_TILT |
        (uint32_t) !(fabs(v[TTIW_AZIMUTH]) < 1e6) << TTIW_AZIMUTH |
        (uint32_t) !(model->keys[TTIW_DAMPING] == TTIW_KEY_Q ? loss > 0 : loss >= 0 && loss < INFINITY) << TTIW_DAMPING;
    if (own || v[TTIW_VP] <= model->water_vp)
        return own;
    if (v[TTIW_F] + 2 * v[TTIW_EPSILON] <= 0)
        return 1u << TOO_SOFT;
    return above > ROUND_OFF   ? 1u << DELTA_HIGH
           : below > ROUND_OFF ? 1u << DELTA_LOW
                               : (uint32_t)(above > 0 || below > 0) << ROUNDED;
}

bool ttiw_note_faults(const ttiw_model *model, const int64_t node[3], const double *values, ttiw_fault *faults)
{
    const uint32_t mask = faults_of(model, values);
    for (int k = 0; mask >> k; k++) {
        if (mask >> k & 1 && faults[k].count++ == 0) {
            memcpy(faults[k].node, node, sizeof faults[k].node);
            memcpy(faults[k].values, values, sizeof faults[k].values);
        }
    }
    return !(mask & TTIW_ALL_PROPERTIES);
}

static bool is_data(const ttiw_volume *volume)
{
    return !ttiw_volume_is_generated(volume);
}

static ttiw_status check_units(const ttiw_model *model, const ttiw_scan *scan)
{
    const ttiw_job *job = model->job;
    if (!ttiw_job_given(job, TTIW_KEY_VELOCITY_UNIT) && scan->greatest[TTIW_VP] < TTIW_LEAST_USUAL_VP)
        return ttiw_reject(job, TTIW_KEY_VP,
                           "the largest value is %g, which looks like km/s; set model.velocity_unit = km/s, "
                           "or m/s to insist",
                           scan->greatest[TTIW_VP]);
    if (!ttiw_job_given(job, TTIW_KEY_DENSITY_UNIT) && scan->greatest[TTIW_DENSITY] < TTIW_LEAST_USUAL_DENSITY)
        return ttiw_reject(job, TTIW_KEY_DENSITY,
                           "the largest value is %g, which looks like g/cm3; set model.density_unit = "
                           "g/cm3, or kg/m3 to insist",
                           scan->greatest[TTIW_DENSITY]);
    if (scan->greatest[TTIW_EPSILON] > 2)
        ttiw_log(job->ctx, TTIW_LOG_WARNING,
                 "epsilon reaches %g, more than any rock has; it is a ratio, and not in percent",
                 scan->greatest[TTIW_EPSILON]);
    int angle = is_data(&model->volumes[TTIW_TILT]) ? TTIW_TILT : TTIW_AZIMUTH;
    double largest = fmax(-scan->least[angle], scan->greatest[angle]) / model->to_si[TTIW_AZIMUTH];
    if (!ttiw_job_given(job, TTIW_KEY_ANGLE_UNIT) && is_data(&model->volumes[angle]) && largest > 0 &&
        largest <= (angle == TTIW_TILT ? 1 : 2) * TTIW_PI * (1 + 1e-6))
        return ttiw_reject(job, model->keys[angle],
                           "the largest magnitude is %g, which looks like radians; set "
                           "model.angle_unit = radians, or degrees to insist",
                           largest);
    return TTIW_OK;
}

typedef struct place {
    char text[200];
} place;

static place place_of(const ttiw_model *model, const ttiw_fault *found, bool everywhere)
{
    place where = {""};
    const int64_t *node = found->node;
    double position[3];
    ttiw_grid_position(&model->stored, (double[3]){(double)node[0], (double)node[1], (double)node[2]}, position);
    if (!everywhere)
        snprintf(where.text, sizeof where.text,
                 " at node (%" PRId64 ", %" PRId64 ", %" PRId64 "), position (%.10g, %.10g, %.10g), "
                 "the first of %" PRId64 " such",
                 node[0], node[1], node[2], position[0], position[1], position[2], found->count);
    return where;
}

static ttiw_status check_ranges(const ttiw_model *model, const ttiw_fault *faults)
{
    static const char *const rules[TTIW_PROPERTY_COUNT] = {
        "above zero and finite", "above zero and finite", "finite, and a ratio", "finite, and a ratio",
        "above 0 and at most 1", "a finite angle",        "a finite angle",      "finite, and zero or more"};
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_fault *found = &faults[k];
        if (found->count)
            return ttiw_reject(model->job, model->keys[k], "the value is %g%s; it must be %s",
                               found->values[k] / model->to_si[k],
                               place_of(model, found, model->volumes[k].format == TTIW_CONSTANT).text,
                               model->keys[k] == TTIW_KEY_Q ? "above zero, or inf for no loss" : rules[k]);
    }
    return TTIW_OK;
}

static ttiw_status check_anisotropy(const ttiw_model *model, const ttiw_fault *faults)
{
    bool uniform = ttiw_model_constants(model) >> TTIW_ETA & 1, clamp = ttiw_job_choice(model->job, TTIW_KEY_CLAMP);
    const double *v = faults[TOO_SOFT].values;
    if (faults[TOO_SOFT].count)
        return ttiw_reject(model->job, TTIW_KEY_EPSILON, "epsilon is %g%s; it must be above -f/2 = %g", v[TTIW_EPSILON],
                           place_of(model, &faults[TOO_SOFT], uniform).text, -v[TTIW_F] / 2);
    for (int k = DELTA_HIGH; k <= DELTA_LOW && !clamp; k++) {
        v = faults[k].values;
        if (faults[k].count)
            return ttiw_reject(model->job, TTIW_KEY_DELTA,
                               "delta (%.7g) is %s (%.7g)%s; the operator needs -f/2 <= delta <= "
                               "epsilon. Set model.clamp = yes to move delta into that range",
                               v[TTIW_DELTA], k == DELTA_HIGH ? "above epsilon" : "below -f/2",
                               k == DELTA_HIGH ? v[TTIW_EPSILON] : -v[TTIW_F] / 2,
                               place_of(model, &faults[k], uniform).text);
    }
    int64_t moved = faults[DELTA_HIGH].count + faults[DELTA_LOW].count;
    if (moved + faults[ROUNDED].count > 0)
        ttiw_log(model->job->ctx, TTIW_LOG_WARNING, "delta was clamped into [-f/2, epsilon] at %" PRId64 " nodes, %s",
                 moved + faults[ROUNDED].count, moved ? "as model.clamp asks" : "where round-off had put it outside");
    return TTIW_OK;
}

ttiw_status ttiw_judge_faults(const ttiw_model *model, const ttiw_scan *scan, const ttiw_fault *faults)
{
    TTIW_TRY(check_ranges(model, faults));
    TTIW_TRY(check_units(model, scan));
    return check_anisotropy(model, faults);
}
