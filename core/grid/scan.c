#include "grid/scan.h"

#include <math.h>

#include "base/hash.h"
#include "base/system.h"
#include "base/vectors.h"
#include "grid/invalid_values.h"
#include "grid/tiles.h"

typedef struct findings {
    ttiw_scan scan;
    ttiw_invalid_nodes invalid[TTIW_INVALID_KINDS];
} findings;

typedef struct scanner {
    const ttiw_model *model;
    bool updated; /* Whether this is a scan of the model's grid with its updates, and not of the stored one. */
    int64_t shape[3], depth_ranges;
    findings total, of_worker[TTIW_MOST_WORKERS];
} scanner;

static void start_findings(findings *found)
{
    *found = (findings){.scan.extremes.slowest = INFINITY};
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        found->scan.least[k] = INFINITY;
        found->scan.greatest[k] = -INFINITY;
    }
    for (int k = 0; k < TTIW_PROFILE_DEPTHS; k++)
        found->scan.profile.slowest[k] = INFINITY;
}

/* 0 along a grid axis, rising to 1 at 45 degrees from it. */
static double obliquity(double angle)
{
    double quarters = fabs(angle) * (2 / TTIW_PI);
    return 1 - fabs(2 * (quarters - (double)(int64_t)quarters) - 1);
}

static void consider(ttiw_worst_node *worst, double score, const double *values)
{
    if (score > worst->score) {
        worst->score = score;
        memcpy(worst->values, values, sizeof worst->values);
    }
}

static void note_worst_nodes(const ttiw_model *model, const double *v, ttiw_scan *scan)
{
    double slowness_squared = 1 / (v[TTIW_VP] * v[TTIW_VP]);
    double anisotropy = v[TTIW_VP] > model->water_vp ? TTIW_MAX(fabs(v[TTIW_EPSILON]), fabs(v[TTIW_DELTA])) : 0;
    consider(&scan->extremes.worst_nodes[0], slowness_squared, v);
    if (anisotropy * slowness_squared <= scan->extremes.worst_nodes[1].score)
        return;
    double level = obliquity(v[TTIW_TILT] / 2),
           turned = level * level * obliquity(model->azimuth_sign * v[TTIW_AZIMUTH] + model->azimuth_offset);
    consider(&scan->extremes.worst_nodes[1], anisotropy * slowness_squared * TTIW_MAX(obliquity(v[TTIW_TILT]), turned),
             v);
}

static double anellipticity_at(const ttiw_model *model, const ttiw_properties *properties, int64_t at)
{
    double difference = properties->of[TTIW_EPSILON][at] - properties->of[TTIW_DELTA][at];
    return properties->of[TTIW_VP][at] > model->water_vp && difference > 0 ? difference : 0;
}

/* A jump reflects about f eta^2 / (4 sqrt(1 - f)). That has no bound as f nears 1, where it no longer holds. */
static void note_jump(const scanner *state, double size, const int64_t node[3], const double *v, ttiw_jump *worst)
{
    if (size <= worst->size)
        return;
    double f = v[TTIW_F], reflection = f * 2 * size / (f + 2 * v[TTIW_EPSILON]) / (4 * sqrt(fmax(1 - f, 0.02)));
    *worst = (ttiw_jump){reflection, size, v[TTIW_VP]};
    ttiw_grid_position(state->updated ? &state->model->grid : &state->model->stored,
                       (double[]){(double)node[0], (double)node[1], (double)node[2]}, worst->position);
}

/* The present properties, put back into the terms that the user gives them in. */
static ttiw_read_result read_updated(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out)
{
    const ttiw_read_result result = ttiw_model_read_current(model, box, out);
    if (result.error)
        return result;
    ttiw_model_unconvert(model, ttiw_box_nodes(box), out);
    for (int64_t at = 0, nodes = ttiw_box_nodes(box); at < nodes; at++)
        out->of[TTIW_DAMPING][at] = 1; /* Valid as Q and as a rate. The extremes do not depend on it. */
    return result;
}

/* A run of nodes along z in a tile, and where its values start in the tile's arrays. */
typedef struct row {
    int64_t first[3], length, at;
    const ttiw_properties *properties;
    const int64_t *strides;
} row;

/* The hash of a constant is never used. */
static void note_ranges_and_hashes(const scanner *state, const row *r, uint64_t *places, ttiw_scan *scan)
{
    const int64_t start = (r->first[0] * state->shape[1] + r->first[1]) * state->shape[2] + r->first[2];
    for (int64_t z = 0; z < r->length; z++)
        places[z] = ttiw_hash_word(0, (uint64_t)(start + z));
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const double *values = r->properties->of[k] + r->at;
        const int64_t count = !state->updated && state->model->volumes[k].format == TTIW_CONSTANT ? 1 : r->length;
        double least = scan->least[k], greatest = scan->greatest[k];
        uint64_t sum = 0, bits;
        for (int64_t z = 0; z < count; z++) {
            least = TTIW_MIN(values[z], least);
            greatest = TTIW_MAX(values[z], greatest);
            memcpy(&bits, &values[z], sizeof bits);
            sum += ttiw_hash_word(ttiw_hash_word(places[z], bits), 0);
        }
        scan->least[k] = least;
        scan->greatest[k] = greatest;
        scan->hashes[k] += sum;
    }
}

static void note_faces(const scanner *state, const row *r, ttiw_scan *scan)
{
    const double *vp = r->properties->of[TTIW_VP] + r->at;
    for (int a = 0; a < 3; a++) {
        for (int side = 0; side < 2; side++) {
            /* A row lies in a face across x or y, or misses it. It has at most one node of a face across z. */
            const int64_t from = (side ? state->shape[a] - 1 : 0) - r->first[a];
            const int64_t count = a == 2 ? from >= 0 && from < r->length : from == 0 ? r->length : 0;
            for (int64_t z = from; z < from + count; z++)
                scan->side_vp[a][side] = TTIW_MAX(vp[z], scan->side_vp[a][side]);
        }
    }
}

/* Until the tile is done, the profile holds squares of speeds. */
static void note_slowest(const scanner *state, const row *r, ttiw_scan *scan)
{
    const double ranges_per_node = (double)state->depth_ranges / (double)state->shape[2],
                 water_vp = state->model->water_vp;
    const double *vp = r->properties->of[TTIW_VP] + r->at, *epsilon = r->properties->of[TTIW_EPSILON] + r->at,
                 *delta = r->properties->of[TTIW_DELTA] + r->at;
    for (int64_t z = 0; z < r->length; z++) {
        /* A negative delta slows oblique waves by about a quarter as much as a negative epsilon slows level ones. */
        const double softest = TTIW_MIN(epsilon[z], TTIW_MAX(delta[z], -0.5) / 4);
        const double square = vp[z] * vp[z] * (softest < 0 && vp[z] > water_vp ? 1 + 2 * softest : 1);
        double *least = &scan->profile.slowest[(int64_t)((double)(r->first[2] + z) * ranges_per_node)];
        *least = TTIW_MIN(square, *least);
    }
}

/* As obliquity, to round-off, in a form that can be vectorised. */
static inline double quick_obliquity(double angle)
{
    const double rounder = 0x1.8p52, quarters = angle * (2 / TTIW_PI);
    return 2 * fabs(quarters - (quarters + rounder - rounder));
}

/* Whether note_nodes could find a jump or a node in the row that is worse than these. Few rows have one. */
TTIW_WIDE_VECTORS static bool may_be_worse(const ttiw_model *model, const row *r, const double *anellipticity,
                                           const double worst[3])
{
    double *const *of = r->properties->of;
    const double *vp = of[TTIW_VP] + r->at, *epsilon = of[TTIW_EPSILON] + r->at, *delta = of[TTIW_DELTA] + r->at,
                 *tilt = of[TTIW_TILT] + r->at, *azimuth = of[TTIW_AZIMUTH] + r->at, *own = anellipticity + r->at;
    const double sign = model->azimuth_sign, offset = model->azimuth_offset, round_off = 1e-9;
    int64_t count = 0;
    for (int64_t z = 0; z < r->length; z++) {
        const double slowness_squared = 1 / (vp[z] * vp[z]), level = quick_obliquity(tilt[z] / 2);
        const double scale = (1 + round_off) * slowness_squared * TTIW_MAX(fabs(epsilon[z]), fabs(delta[z]));
        count += slowness_squared > worst[0];
        count += scale * quick_obliquity(tilt[z]) > worst[1];
        count += scale * level * level * quick_obliquity(sign * azimuth[z] + offset) > worst[1];
    }
    for (int a = 0; a < 3; a++)
        for (int64_t z = r->first[a] > 0 ? 0 : a == 2 ? 1 : r->length; z < r->length; z++)
            count += fabs(own[z] - own[z - r->strides[a]]) > worst[2];
    return count > 0;
}

static void note_nodes(const scanner *state, const row *r, const double *anellipticity, findings *found)
{
    ttiw_scan *scan = &found->scan;
    const ttiw_extremes *ours = &scan->extremes, *earlier = &state->total.scan.extremes;
    const double worst[3] = {fmax(ours->worst_nodes[0].score, earlier->worst_nodes[0].score),
                             fmax(ours->worst_nodes[1].score, earlier->worst_nodes[1].score),
                             fmax(ours->jump.size, earlier->jump.size)};
    if (ttiw_all_valid(state->model, r->properties, r->at, r->length) &&
        !may_be_worse(state->model, r, anellipticity, worst))
        return;
    int64_t node[3] = {r->first[0], r->first[1], r->first[2]};
    for (int64_t at = r->at; at < r->at + r->length; at++, node[2]++) {
        double v[TTIW_PROPERTY_COUNT];
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
            v[k] = r->properties->of[k][at];
        for (int a = 0; a < 3; a++)
            if (node[a] > 0)
                note_jump(state, fabs(anellipticity[at] - anellipticity[at - r->strides[a]]), node, v,
                          &scan->extremes.jump);
        if (ttiw_note_invalid(state->model, node, v, found->invalid))
            note_worst_nodes(state->model, v, scan);
    }
}

static ttiw_read_result scan_tile(void *argument, const ttiw_tile *tile)
{
    scanner *state = argument;
    ttiw_box wider = tile->box; /* With the neighbours that jumps are taken from. */
    for (int a = 0; a < 3; a++)
        wider.lo[a] = TTIW_MAX(wider.lo[a] - 1, 0);
    const ttiw_view layout = ttiw_packed_view(&wider, TTIW_FLOAT64, NULL);
    ttiw_read_result result =
        (state->updated ? read_updated : ttiw_model_read_stored)(state->model, &wider, &tile->arrays);
    if (result.error)
        return result;
    double *anellipticity = tile->spare[0];
    for (int64_t at = 0, nodes = ttiw_box_nodes(&wider); at < nodes; at++)
        anellipticity[at] = anellipticity_at(state->model, &tile->arrays, at);
    findings found;
    start_findings(&found);
    ttiw_scan *scan = &found.scan;
    ttiw_box rows = tile->box;
    rows.hi[2] = rows.lo[2] + 1;
    TTIW_FOR_EACH_NODE(node, rows) {
        const row r = {{node[0], node[1], node[2]},
                       ttiw_box_length(&tile->box, 2),
                       (node[0] - wider.lo[0]) * layout.strides[0] + (node[1] - wider.lo[1]) * layout.strides[1] +
                           node[2] - wider.lo[2],
                       &tile->arrays,
                       layout.strides};
        note_ranges_and_hashes(state, &r, (uint64_t *)tile->spare[1], scan);
        note_faces(state, &r, scan);
        note_slowest(state, &r, scan);
        note_nodes(state, &r, anellipticity, &found);
    }
    for (int64_t k = 0; k < state->depth_ranges; k++) {
        scan->profile.slowest[k] = sqrt(scan->profile.slowest[k]);
        scan->extremes.slowest = fmin(scan->extremes.slowest, scan->profile.slowest[k]);
    }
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
    scan->profile.count = state->depth_ranges;
    for (int64_t k = 0; k < state->depth_ranges; k++)
        scan->profile.slowest[k] = fmin(scan->profile.slowest[k], part->scan.profile.slowest[k]);
    scan->extremes.slowest = fmin(scan->extremes.slowest, part->scan.extremes.slowest);
    if (part->scan.extremes.jump.size > scan->extremes.jump.size)
        scan->extremes.jump = part->scan.extremes.jump;
    for (int k = 0; k < 2; k++)
        consider(&scan->extremes.worst_nodes[k], part->scan.extremes.worst_nodes[k].score,
                 part->scan.extremes.worst_nodes[k].values);
    for (int k = 0; k < 6; k++)
        scan->side_vp[k / 2][k % 2] = fmax(scan->side_vp[k / 2][k % 2], part->scan.side_vp[k / 2][k % 2]);
    for (int k = 0; k < TTIW_INVALID_KINDS; k++) {
        ttiw_invalid_nodes *total = &state->total.invalid[k];
        int64_t count = total->count + part->invalid[k].count;
        if (total->count == 0)
            *total = part->invalid[k];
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
    TTIW_TRY(ttiw_all_gather(ctx, state->model->world, &state->total, sizeof state->total, &all));
    start_findings(&state->total);
    for (int rank = 0; rank < ttiw_size_of(state->model->world); rank++)
        merge(state, (const findings *)all + rank);
    return TTIW_OK;
}

static ttiw_status scan_all(scanner *state)
{
    state->depth_ranges = TTIW_MIN(state->shape[2], TTIW_PROFILE_DEPTHS);
    start_findings(&state->total);
    ttiw_tile_walk walk = {.halo = 1,
                           .spare_arrays = 2,
                           .shared_by = state->model->world,
                           .argument = state,
                           .visit = scan_tile,
                           .collect = merge_tile};
    memcpy(walk.shape, state->shape, sizeof walk.shape);
    TTIW_TRY(ttiw_walk_tiles(state->model, &walk));
    return merge_processes(state, state->model->ctx);
}

ttiw_status ttiw_model_scan(const ttiw_model *model, ttiw_scan *scan)
{
    scanner state = {.model = model, .shape = {1, 1, 1}};
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        if (model->volumes[k].format != TTIW_CONSTANT)
            memcpy(state.shape, model->stored.shape, sizeof state.shape);
    TTIW_TRY(scan_all(&state));
    TTIW_TRY(ttiw_refuse_invalid(model, &state.total.scan, state.total.invalid));
    *scan = state.total.scan;
    return TTIW_OK;
}

ttiw_status ttiw_model_scan_updated(const ttiw_model *model, ttiw_extremes *extremes)
{
    scanner state = {.model = model, .updated = true};
    memcpy(state.shape, model->grid.shape, sizeof state.shape);
    TTIW_TRY(scan_all(&state));
    *extremes = state.total.scan.extremes;
    return TTIW_OK;
}
