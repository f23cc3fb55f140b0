/*
 * By stationary phase, one trace adds to a flat reflector's image around its reflection point, in proportion to the
 * source's energy there. Summed over the reflector's area, its share is
 *
 *     Z cos^4(a) s^(D - 1) / (2 cos b),
 *
 * where a is the angle of reflection, Z and b are the impedance and the ray's angle at the receiver, s is how far the
 * reflection point moves when the receiver moves a metre, and D is the number of dimensions. The fold is the density of
 * these shares, each spread over a Fresnel zone. So it follows any geometry, and the gaps and ends of a spread.
 *
 * The rays are those of hyperbolic moveout in the velocity under the source. That is rough, but errs smoothly.
 *
 * Within two wavelengths of the source's depth, the waves that are sent back overlap the source's own pulse and its
 * ghost, which images them wherever they came from. There the fold is overstated more and more, so that the image
 * fades.
 */
#include "workflows/migration/fold.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"

#define FRESNEL_SHARE 0.35 /* A share's standard deviation, over the root of the wavelength times the distance. */
#define DEVIATION 1.5      /* That deviation, in a lattice's steps. */
#define LEAST_COSINE 0.25  /* At a receiver, since the formula fails for waves that graze the spread. */
#define NEAR_FIELD 2.0     /* In wavelengths. */
#define FAINTEST 0.003     /* That the image fades to, at the source's depth. */

enum { REACH = 5 }; /* Of the spreading, in a lattice's steps. A lattice has that margin around the aperture. */

/* Integrals from the top of the model down to each of its nodes. */
typedef struct profile {
    int64_t count;
    double *time;   /* Of slowness. */
    double *spread; /* Of velocity. */
} profile;

typedef struct folding {
    const ttiw_shot_record *record;
    ttiw_fold *fold;
    profile down;
    ttiw_ghost ghost;
    double last_time;
} folding;

static double between(const profile *down, const double *integral, double top, double bottom)
{
    return ttiw_interpolate_table(integral, down->count, bottom) - ttiw_interpolate_table(integral, down->count, top);
}

/* Above the model, a site lies in what is at its top. */
static double below_site(const profile *down, const double *integral, const ttiw_site *site, double bottom)
{
    return between(down, integral, site->node[2], bottom) + fmax(0, -site->node[2]) * between(down, integral, 0, 1);
}

static ttiw_status read_profile(const ttiw_shot_record *record, profile *down)
{
    const ttiw_model *model = &record->setup->model;
    const int64_t x = llround(record->source.node[0]), y = llround(record->source.node[1]);
    const ttiw_box column = {{x, y, 0}, {x + 1, y + 1, down->count}};
    double *vp = down->spread + down->count;
    TTIW_TRY(ttiw_model_status(model, ttiw_model_read_current(model, &column, &(ttiw_properties){.of[TTIW_VP] = vp})));
    for (int64_t z = 1; z < down->count; z++) {
        down->time[z] = down->time[z - 1] + model->grid.spacing[2] * (1 / vp[z - 1] + 1 / vp[z]) / 2;
        down->spread[z] = down->spread[z - 1] + model->grid.spacing[2] * (vp[z - 1] + vp[z]) / 2;
    }
    return TTIW_OK;
}

/* In the model's nodes. Levels crowd toward the top, where the fold changes fastest. */
static double depth_of(const ttiw_fold *fold, int64_t level)
{
    return (double)(fold->box.hi[2] - 1) * pow((double)level / (TTIW_FOLD_LEVELS - 1), 2);
}

/* The root-mean-square velocity over about a wavelength. */
static double speed_at(const folding *f, double depth)
{
    const ttiw_setup *setup = f->record->setup;
    const double reach = fmax(1, f->record->source.vp / setup->wavelet.frequency / setup->model.grid.spacing[2]);
    const double time = between(&f->down, f->down.time, depth - reach, depth + reach);
    return time > 0 ? sqrt(between(&f->down, f->down.spread, depth - reach, depth + reach) / time)
                    : f->record->source.vp;
}

static ttiw_status lay_out_level(const folding *f, int64_t index)
{
    const ttiw_setup *setup = f->record->setup;
    const ttiw_grid *grid = &setup->model.grid;
    const double depth = depth_of(f->fold, index), wavelength = speed_at(f, depth) / setup->wavelet.frequency;
    const double distance = fmax(wavelength, (depth - f->record->source.node[2]) * grid->spacing[2]);
    ttiw_fold_level *level = &f->fold->levels[index];
    for (int a = 0; a < 2; a++) {
        const bool extends = grid->shape[a] > 1;
        level->steps[a] =
            extends ? fmax(1, FRESNEL_SHARE * sqrt(wavelength * distance) / DEVIATION / grid->spacing[a]) : 1;
        level->shape[a] =
            extends ? (int64_t)((double)ttiw_box_length(&f->fold->box, a) / level->steps[a]) + 2 + 2 * (int64_t)REACH
                    : 1;
    }
    /* The second half is for smoothing. */
    level->values = calloc(2 * (size_t)(level->shape[0] * level->shape[1]), sizeof(double));
    return level->values ? TTIW_OK : ttiw_out_of_memory(setup->ctx);
}

/* The four lattice nodes around a place, and their weights. */
typedef struct corners {
    int64_t at[4];
    double weights[4];
} corners;

static corners corners_of(const ttiw_fold *fold, const ttiw_fold_level *level, const double node[2])
{
    corners found = {{0}, {1, 1, 1, 1}};
    for (int a = 0; a < 2; a++) {
        const double at = level->shape[a] > 1 ? REACH + (node[a] - (double)fold->box.lo[a]) / level->steps[a] : 0;
        const double beyond = at - floor(at);
        for (int k = 0; k < 4; k++) {
            const bool next = k >> a & 1;
            found.at[k] += ((int64_t)at + (next && level->shape[a] > 1)) * (a == 0 ? level->shape[1] : 1);
            found.weights[k] *= next ? beyond : 1 - beyond;
        }
    }
    return found;
}

static void add_trace(const folding *f, const ttiw_fold_level *level, double depth, double speed,
                      const ttiw_site *receiver)
{
    const ttiw_site *source = &f->record->source;
    const ttiw_grid *grid = &f->record->setup->model.grid;
    const profile *down = &f->down;
    const double source_spread = below_site(down, down->spread, source, depth),
                 spread = source_spread + below_site(down, down->spread, receiver, depth),
                 vertical = below_site(down, down->time, source, depth) + below_site(down, down->time, receiver, depth);
    const double rms_squared = spread / vertical,
                 time = sqrt(vertical * vertical + pow(receiver->offset, 2) / rms_squared);
    const double slowness = receiver->offset / (rms_squared * time), part = source_spread / spread;
    const double cosine = sqrt(fmax(0, 1 - pow(slowness * receiver->vp, 2)));
    if (time > f->last_time)
        return;
    const double by_angle = pow(fmax(0, 1 - pow(slowness * speed, 2)), 2);
    double share = receiver->weight * receiver->density * receiver->vp * by_angle / (2 * fmax(cosine, LEAST_COSINE)) *
                   ttiw_receiver_response(f->record, f->ghost, receiver, cosine);
    double point[2];
    for (int a = 0; a < 2; a++) {
        point[a] = source->node[a] + part * (receiver->node[a] - source->node[a]);
        share *= grid->shape[a] > 1 ? part / (level->steps[a] * grid->spacing[a]) : 1;
    }
    const corners around = corners_of(f->fold, level, point);
    for (int k = 0; k < 4; k++)
        level->values[around.at[k]] += share * around.weights[k];
}

static void smooth(const ttiw_fold_level *level, int axis)
{
    const int64_t count = level->shape[0] * level->shape[1], stride = axis == 0 ? level->shape[1] : 1;
    double *copy = memcpy(level->values + count, level->values, (size_t)count * sizeof(double));
    double weights[2 * REACH + 1];
    for (int k = -REACH; k <= REACH; k++)
        weights[k + REACH] = exp(-0.5 * pow(k / DEVIATION, 2)) / (DEVIATION * sqrt(2 * TTIW_PI));
    for (int64_t at = 0; at < count; at++) {
        const int64_t along = at / stride % level->shape[axis];
        level->values[at] = 0;
        for (int64_t k = -TTIW_MIN(REACH, along); k <= TTIW_MIN(REACH, level->shape[axis] - 1 - along); k++)
            level->values[at] += weights[k + REACH] * copy[at + k * stride];
    }
}

static void fill_level(void *argument, int worker, int64_t index)
{
    (void)worker;
    const folding *f = argument;
    const ttiw_shot_record *record = f->record;
    const ttiw_fold_level *level = &f->fold->levels[index];
    const double wavelength =
                     record->source.vp / record->setup->wavelet.frequency / record->setup->model.grid.spacing[2],
                 below = depth_of(f->fold, index) - record->source.node[2];
    const double depth = record->source.node[2] + (fabs(below) < wavelength ? wavelength : below),
                 speed = speed_at(f, depth);
    for (const ttiw_site *at = record->receivers; at < record->receivers + record->shot->receivers; at++)
        if (at->weight > 0 && depth > fmax(at->node[2], record->source.node[2]))
            add_trace(f, level, depth, speed, at);
    for (int64_t k = 0; k < level->shape[0] * level->shape[1]; k++)
        level->values[k] /= fmax(FAINTEST, ttiw_ramp(fabs(below), 0, NEAR_FIELD * wavelength));
    for (int a = 0; a < 2; a++)
        if (level->shape[a] > 1)
            smooth(level, a);
}

ttiw_status ttiw_fold_create(const ttiw_shot_record *record, const ttiw_box *box, ttiw_fold *fold)
{
    enum { TRACES_WORTH_A_THREAD = 256 };
    const ttiw_setup *setup = record->setup;
    const ttiw_time_axis *timing = &setup->method.time;
    const int64_t depths = box->hi[2];
    *fold = (ttiw_fold){*box};
    TTIW_SCOPED double *memory = calloc(3 * (size_t)depths, sizeof *memory);
    if (!memory)
        return ttiw_out_of_memory(setup->ctx);
    folding f = {record,
                 fold,
                 {depths, memory, memory + depths},
                 ttiw_mean_ghost(record),
                 (double)timing->samples * timing->filter.to - ttiw_wavelet_peak_time(&setup->wavelet)};
    TTIW_TRY(read_profile(record, &f.down));
    for (int level = 0; level < TTIW_FOLD_LEVELS; level++)
        TTIW_TRY(lay_out_level(&f, level));
    ttiw_parallel_for((int)TTIW_MIN(1 + record->shot->receivers / TRACES_WORTH_A_THREAD, ttiw_worker_count()),
                      TTIW_FOLD_LEVELS, fill_level, &f);
    return TTIW_OK;
}

void ttiw_fold_release(ttiw_fold *fold)
{
    for (int level = 0; level < TTIW_FOLD_LEVELS; level++)
        free(fold->levels[level].values);
}

void ttiw_fold_under(const ttiw_fold *fold, int64_t x, int64_t y, double *column)
{
    double by_level[TTIW_FOLD_LEVELS] = {0};
    for (int index = 0; index < TTIW_FOLD_LEVELS; index++) {
        const corners around = corners_of(fold, &fold->levels[index], (double[]){(double)x, (double)y});
        for (int k = 0; k < 4; k++)
            by_level[index] += around.weights[k] * fold->levels[index].values[around.at[k]];
    }
    for (int64_t z = 0; z < fold->box.hi[2]; z++)
        column[z] =
            ttiw_interpolate_table(by_level, TTIW_FOLD_LEVELS,
                                   (TTIW_FOLD_LEVELS - 1) * sqrt((double)z / fmax(1, (double)(fold->box.hi[2] - 1))));
}
