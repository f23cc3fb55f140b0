#include "model/scan.h"

#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/system.h"
#include "model/tiles.h"

#define ROUND_OFF 2e-6 /* What IBM floats, or deriving epsilon from two velocities, can add to delta - epsilon. */

/* Each property's own range is a fault, at the property's index. These follow. */
enum { TOO_SOFT = TTIW_PROPERTY_COUNT, DELTA_HIGH, DELTA_LOW, ROUNDED, FAULTS };

typedef struct fault {
    int64_t count, node[3]; /* The first in memory order of the first tile that has one. */
    double values[TTIW_PROPERTY_COUNT];
} fault;

typedef struct findings {
    ttiw_scan scan;
    fault faults[FAULTS];
} findings;

typedef struct scanner {
    const ttiw_model *model;
    int64_t shape[3];
    findings total, of_worker[TTIW_MOST_WORKERS];
} scanner;

static void start_findings(findings *found)
{
    *found = (findings){.scan.slowest = INFINITY};
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        found->scan.least[k] = INFINITY;
        found->scan.greatest[k] = -INFINITY;
    }
}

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

static void note_faults(uint32_t mask, const int64_t node[3], const double *values, fault *faults)
{
    for (int k = 0; k < FAULTS; k++) {
        if (mask >> k & 1 && faults[k].count++ == 0) {
            memcpy(faults[k].node, node, sizeof faults[k].node);
            memcpy(faults[k].values, values, sizeof faults[k].values);
        }
    }
}

/* 0 along a grid axis, rising to 1 at 45 degrees from it. */
static double obliquity(double angle)
{
    double quarters = fabs(angle) * (2 / TTIW_PI);
    return 1 - fabs(2 * (quarters - (double)(int64_t)quarters) - 1);
}

static void consider(ttiw_suspect *suspect, double score, const double *values)
{
    if (score > suspect->score) {
        suspect->score = score;
        memcpy(suspect->values, values, sizeof suspect->values);
    }
}

static void note_suspects(const ttiw_model *model, const double *v, ttiw_scan *scan)
{
    double slowness_squared = 1 / (v[TTIW_VP] * v[TTIW_VP]);
    double anisotropy = v[TTIW_VP] > model->water_vp ? TTIW_MAX(fabs(v[TTIW_EPSILON]), fabs(v[TTIW_DELTA])) : 0;
    consider(&scan->suspects[0], slowness_squared, v);
    if (anisotropy * slowness_squared <= scan->suspects[1].score)
        return;
    double level = obliquity(v[TTIW_TILT] / 2),
           turned = level * level * obliquity(model->azimuth_sign * v[TTIW_AZIMUTH] + model->azimuth_offset);
    consider(&scan->suspects[1], anisotropy * slowness_squared * fmax(obliquity(v[TTIW_TILT]), turned), v);
}

static double anellipticity_at(const ttiw_model *model, const ttiw_properties *properties, int64_t at)
{
    double difference = properties->of[TTIW_EPSILON][at] - properties->of[TTIW_DELTA][at];
    return properties->of[TTIW_VP][at] > model->water_vp && difference > 0 ? difference : 0;
}

/* A jump reflects about f eta^2 / (4 sqrt(1 - f)). That has no bound as f nears 1, where it no longer holds. */
static void note_jump(double size, const int64_t node[3], const double *v, ttiw_jump *worst)
{
    if (size <= worst->size)
        return;
    double f = v[TTIW_F], reflection = f * 2 * size / (f + 2 * v[TTIW_EPSILON]) / (4 * sqrt(fmax(1 - f, 0.02)));
    *worst = (ttiw_jump){reflection, size, v[TTIW_VP], {node[0], node[1], node[2]}};
}

static ttiw_read_result scan_tile(void *argument, const ttiw_tile *tile)
{
    scanner *state = argument;
    const ttiw_properties properties = tile->arrays;
    ttiw_box wider = tile->box; /* With the neighbours that jumps are taken from. */
    for (int a = 0; a < 3; a++)
        wider.lo[a] = TTIW_MAX(wider.lo[a] - 1, 0);
    const ttiw_view layout = ttiw_packed_view(&wider, TTIW_FLOAT64, NULL);
    ttiw_read_result result = ttiw_model_read_stored(state->model, &wider, &properties);
    if (result.error)
        return result;
    findings found;
    start_findings(&found);
    ttiw_scan *scan = &found.scan;
    double least_square = INFINITY;
    TTIW_FOR_EACH_NODE(node, tile->box) {
        int64_t at = (node[0] - wider.lo[0]) * layout.strides[0] + (node[1] - wider.lo[1]) * layout.strides[1] +
                     node[2] - wider.lo[2];
        double v[TTIW_PROPERTY_COUNT];
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
            v[k] = properties.of[k][at];
            scan->least[k] = TTIW_MIN(v[k], scan->least[k]);
            scan->greatest[k] = TTIW_MAX(v[k], scan->greatest[k]);
            uint64_t bits;
            memcpy(&bits, &v[k], sizeof bits);
            scan->hashes[k] = ttiw_hash_word(scan->hashes[k], bits);
        }
        double own = anellipticity_at(state->model, &properties, at);
        for (int a = 0; a < 3; a++)
            if (node[a] > 0)
                note_jump(fabs(own - anellipticity_at(state->model, &properties, at - layout.strides[a])), node, v,
                          &scan->jump);
        uint32_t faults = faults_of(state->model, v);
        if (faults)
            note_faults(faults, node, v, found.faults);
        if (!(faults & TTIW_ALL_PROPERTIES))
            note_suspects(state->model, v, scan);
        /* A negative delta slows oblique waves by about a quarter as much as a negative epsilon slows level ones. */
        double softest = TTIW_MIN(v[TTIW_EPSILON], TTIW_MAX(v[TTIW_DELTA], -0.5) / 4);
        double square =
            v[TTIW_VP] * v[TTIW_VP] * (softest < 0 && v[TTIW_VP] > state->model->water_vp ? 1 + 2 * softest : 1);
        least_square = TTIW_MIN(square, least_square);
        for (int a = 0; a < 3; a++)
            for (int side = 0; side < 2; side++)
                if (node[a] == (side ? state->shape[a] - 1 : 0))
                    scan->side_vp[a][side] = TTIW_MAX(v[TTIW_VP], scan->side_vp[a][side]);
    }
    scan->slowest = sqrt(least_square);
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) /* So that they can be summed, however the tiles are shared out. */
        scan->hashes[k] = ttiw_hash_word(scan->hashes[k], (uint64_t)tile->index);
    state->of_worker[tile->worker] = found;
    return result;
}

static void merge(scanner *state, const findings *part)
{
    ttiw_scan *scan = &state->total.scan;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        scan->least[k] = fmin(scan->least[k], part->scan.least[k]);
        scan->greatest[k] = fmax(scan->greatest[k], part->scan.greatest[k]);
        scan->hashes[k] += part->scan.hashes[k];
    }
    scan->slowest = fmin(scan->slowest, part->scan.slowest);
    if (part->scan.jump.size > scan->jump.size)
        scan->jump = part->scan.jump;
    for (int k = 0; k < 2; k++)
        consider(&scan->suspects[k], part->scan.suspects[k].score, part->scan.suspects[k].values);
    for (int k = 0; k < 6; k++)
        scan->side_vp[k / 2][k % 2] = fmax(scan->side_vp[k / 2][k % 2], part->scan.side_vp[k / 2][k % 2]);
    for (int k = 0; k < FAULTS; k++) {
        fault *total = &state->total.faults[k];
        int64_t count = total->count + part->faults[k].count;
        if (total->count == 0)
            *total = part->faults[k];
        total->count = count;
    }
}

static ttiw_status merge_tile(void *argument, const ttiw_tile *tile)
{
    scanner *state = argument;
    merge(state, &state->of_worker[tile->worker]);
    return TTIW_OK;
}

static ttiw_status merge_processes(scanner *state, ttiw_context *ctx)
{
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_gather(ctx, ctx->world, &state->total, sizeof state->total, &all));
    start_findings(&state->total);
    for (int rank = 0; rank < ttiw_size_of(ctx->world); rank++)
        merge(state, (const findings *)all + rank);
    return TTIW_OK;
}

static bool is_data(const ttiw_volume *volume)
{
    return !ttiw_volume_is_generated(volume);
}

static ttiw_status check_units(const ttiw_model *model, const ttiw_scan *scan)
{
    const ttiw_job *job = model->job;
    if (!ttiw_job_given(job, TTIW_KEY_VELOCITY_UNIT) && scan->greatest[TTIW_VP] < 20)
        return ttiw_reject(job, TTIW_KEY_VP,
                           "the largest value is %g, which looks like km/s; set model.velocity_unit = km/s, "
                           "or m/s to insist",
                           scan->greatest[TTIW_VP]);
    if (!ttiw_job_given(job, TTIW_KEY_DENSITY_UNIT) && scan->greatest[TTIW_DENSITY] < 25)
        return ttiw_reject(job, TTIW_KEY_DENSITY,
                           "the largest value is %g, which looks like g/cm3; set model.density_unit = "
                           "g/cm3, or kg/m3 to insist",
                           scan->greatest[TTIW_DENSITY]);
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

static place place_of(const scanner *state, const fault *found, bool everywhere)
{
    place where = {""};
    const int64_t *node = found->node;
    double position[3];
    ttiw_grid_position(&state->model->stored, (double[3]){(double)node[0], (double)node[1], (double)node[2]}, position);
    if (!everywhere)
        snprintf(where.text, sizeof where.text,
                 " at node (%" PRId64 ", %" PRId64 ", %" PRId64 "), position (%.10g, %.10g, %.10g), "
                 "the first of %" PRId64 " such",
                 node[0], node[1], node[2], position[0], position[1], position[2], found->count);
    return where;
}

static ttiw_status check_ranges(const scanner *state)
{
    static const char *const rules[TTIW_PROPERTY_COUNT] = {
        "above zero and finite", "above zero and finite", "finite, and a ratio", "finite, and a ratio",
        "above 0 and at most 1", "a finite angle",        "a finite angle",      "finite, and zero or more"};
    const ttiw_model *model = state->model;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const fault *found = &state->total.faults[k];
        if (found->count)
            return ttiw_reject(model->job, model->keys[k], "the value is %g%s; it must be %s",
                               found->values[k] / model->to_si[k],
                               place_of(state, found, model->volumes[k].format == TTIW_CONSTANT).text,
                               model->keys[k] == TTIW_KEY_Q ? "above zero, or inf for no loss" : rules[k]);
    }
    return TTIW_OK;
}

static ttiw_status check_anisotropy(const scanner *state)
{
    const ttiw_model *model = state->model;
    const fault *faults = state->total.faults;
    bool uniform = ttiw_model_constants(model) >> TTIW_ETA & 1, clamp = ttiw_job_choice(model->job, TTIW_KEY_CLAMP);
    const double *v = faults[TOO_SOFT].values;
    if (faults[TOO_SOFT].count)
        return ttiw_reject(model->job, TTIW_KEY_EPSILON, "epsilon is %g%s; it must be above -f/2 = %g", v[TTIW_EPSILON],
                           place_of(state, &faults[TOO_SOFT], uniform).text, -v[TTIW_F] / 2);
    for (int k = DELTA_HIGH; k <= DELTA_LOW && !clamp; k++) {
        v = faults[k].values;
        if (faults[k].count)
            return ttiw_reject(model->job, TTIW_KEY_DELTA,
                               "delta (%.7g) is %s (%.7g)%s; the operator needs -f/2 <= delta <= "
                               "epsilon. Set model.clamp = yes to move delta into that range",
                               v[TTIW_DELTA], k == DELTA_HIGH ? "above epsilon" : "below -f/2",
                               k == DELTA_HIGH ? v[TTIW_EPSILON] : -v[TTIW_F] / 2,
                               place_of(state, &faults[k], uniform).text);
    }
    int64_t moved = faults[DELTA_HIGH].count + faults[DELTA_LOW].count;
    if (moved + faults[ROUNDED].count > 0)
        ttiw_log(model->job->ctx, TTIW_LOG_WARNING, "delta was clamped into [-f/2, epsilon] at %" PRId64 " nodes, %s",
                 moved + faults[ROUNDED].count, moved ? "as model.clamp asks" : "where round-off had put it outside");
    return TTIW_OK;
}

ttiw_status ttiw_model_scan(const ttiw_model *model, ttiw_scan *scan)
{
    scanner state = {.model = model, .shape = {1, 1, 1}};
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        if (model->volumes[k].format != TTIW_CONSTANT)
            memcpy(state.shape, model->stored.shape, sizeof state.shape);
    start_findings(&state.total);
    ttiw_tile_walk walk = {
        .halo = 1, .shared_by = model->job->ctx->world, .argument = &state, .visit = scan_tile, .collect = merge_tile};
    memcpy(walk.shape, state.shape, sizeof walk.shape);
    TTIW_TRY(ttiw_walk_tiles(model, &walk));
    TTIW_TRY(merge_processes(&state, model->job->ctx));
    TTIW_TRY(check_ranges(&state));
    TTIW_TRY(check_units(model, &state.total.scan));
    TTIW_TRY(check_anisotropy(&state));
    *scan = state.total.scan;
    return TTIW_OK;
}
