#include "model/scan.h"

#include <math.h>

#include "base/hash.h"
#include "base/system.h"
#include "model/faults.h"
#include "model/tiles.h"

typedef struct findings {
    ttiw_scan scan;
    ttiw_fault faults[TTIW_FAULTS];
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
        const uint64_t place =
            ttiw_hash_word(0, (uint64_t)((node[0] * state->shape[1] + node[1]) * state->shape[2] + node[2]));
        double v[TTIW_PROPERTY_COUNT];
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
            v[k] = properties.of[k][at];
            scan->least[k] = TTIW_MIN(v[k], scan->least[k]);
            scan->greatest[k] = TTIW_MAX(v[k], scan->greatest[k]);
            uint64_t bits;
            memcpy(&bits, &v[k], sizeof bits);
            scan->hashes[k] += ttiw_hash_word(ttiw_hash_word(place, bits), 0);
        }
        double own = anellipticity_at(state->model, &properties, at);
        for (int a = 0; a < 3; a++)
            if (node[a] > 0)
                note_jump(fabs(own - anellipticity_at(state->model, &properties, at - layout.strides[a])), node, v,
                          &scan->jump);
        if (ttiw_note_faults(state->model, node, v, found.faults))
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
    for (int k = 0; k < TTIW_FAULTS; k++) {
        ttiw_fault *total = &state->total.faults[k];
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
    TTIW_TRY(ttiw_judge_faults(model, &state.total.scan, state.total.faults));
    *scan = state.total.scan;
    return TTIW_OK;
}
