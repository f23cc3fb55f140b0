#include "workflows/migration/conditioning.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "workflows/imaging/imaging.h"

#define MUTE_PERIODS 1.5
#define TAPER_PERIODS 0.5
#define END_PERIODS 1.25 /* Over which a record fades out. */
/* Of a shot's largest offset: its traces fade out from here, since a sharp end would diffract. */
#define FAR_TAPER 0.85

#define NOTHING_LEFT 1e-12 /* Of a gather's energy. */

double ttiw_offset_between(const ttiw_grid *grid, const double from[3], const double to[3])
{
    return hypot((to[0] - from[0]) * grid->spacing[0], (to[1] - from[1]) * grid->spacing[1]);
}

double ttiw_interpolate_table(const double *values, int64_t count, double at)
{
    at = fmax(0, fmin(at, (double)(count - 1)));
    const int64_t below = (int64_t)at, above = TTIW_MIN(below + 1, count - 1);
    return values[below] + (at - (double)below) * (values[above] - values[below]);
}

/* `is_receiver` refers to the real survey, whose receivers are the sources of a reciprocal one. */
static ttiw_status find_site(const ttiw_shot_record *record, const double position[3], bool is_receiver,
                             bool reads_rock, ttiw_site *site)
{
    const ttiw_model *model = &record->setup->model;
    double rock[TTIW_PROPERTY_COUNT] = {0}, *node = site->node;
    ttiw_locate_inside(&model->grid, position, node);
    if (is_receiver && record->setup->settings->survey.mirrored)
        node[2] = -node[2];
    if (reads_rock)
        TTIW_TRY(ttiw_model_status(
            model, ttiw_model_read_near(model, (double[]){node[0], node[1], fmax(node[2], 0)}, false, rock)));
    site->vp = rock[TTIW_VP];
    site->density = rock[TTIW_DENSITY];
    site->offset = ttiw_offset_between(&model->grid, record->source.node, node);
    return TTIW_OK;
}

static bool mute_is_stated(const ttiw_migration_settings *settings)
{
    return settings->mute_speed.stated || settings->mute_delay.stated;
}

/* In a well or on the seabed, the direct wave is not at the source's speed, and reflections follow it closely. */
static bool is_far_from_source_depth(const ttiw_shot_record *record, const ttiw_site *receiver)
{
    const ttiw_setup *setup = record->setup;
    return setup->settings->migration.mutes && !mute_is_stated(&setup->settings->migration) &&
           fabs(receiver->node[2] - record->source.node[2]) * setup->model.grid.spacing[2] >
               record->source.vp / setup->wavelet.frequency;
}

static bool has_arrival_subtracted(const ttiw_shot_record *record, const ttiw_site *receiver)
{
    return !record->mutes_every_depth && is_far_from_source_depth(record, receiver);
}

static bool is_any(const ttiw_shot_record *record, const ttiw_site *receiver)
{
    (void)record;
    (void)receiver;
    return true;
}

ttiw_status ttiw_find_far_receiver(const ttiw_setup *setup, bool *found)
{
    *found = false;
    for (int64_t shot = 0; shot < setup->survey.shot_count && !*found; shot++) {
        ttiw_shot_record record __attribute__((cleanup(ttiw_shot_record_close))) = {setup, &setup->survey.shots[shot]};
        const ttiw_geometry *geometry = &record.geometry;
        TTIW_TRY(ttiw_survey_geometry(&setup->survey, record.shot, &record.geometry));
        TTIW_TRY(find_site(&record, geometry->sources[0].position, geometry->reciprocal, true, &record.source));
        for (int64_t k = 0; k < record.shot->receivers; k++) {
            ttiw_site receiver = {0};
            TTIW_TRY(find_site(&record, geometry->receivers[k].position, !geometry->reciprocal, false, &receiver));
            *found |= is_far_from_source_depth(&record, &receiver);
        }
    }
    return TTIW_OK;
}

ttiw_status ttiw_shot_record_open(const ttiw_solver *solver, const ttiw_shot *shot, bool for_reflectivity,
                                  ttiw_shot_record *record)
{
    const ttiw_setup *setup = &solver->setup;
    const size_t count = (size_t)shot->receivers + 1, samples = (size_t)setup->method.time.samples;
    *record = (ttiw_shot_record){setup, shot, .receivers = calloc(count, sizeof(ttiw_site)),
                                 .traces = ttiw_allocate_large(count, samples * sizeof(double)),
                                 .mutes_every_depth = ttiw_resumes_release_1_0(solver)};
    if (!record->receivers || !record->traces)
        return ttiw_out_of_memory(setup->ctx);
    TTIW_TRY(ttiw_survey_geometry(&setup->survey, shot, &record->geometry));
    const ttiw_geometry *geometry = &record->geometry;
    record->source.component = geometry->force;
    TTIW_TRY(find_site(record, geometry->sources[0].position, geometry->reciprocal, true, &record->source));
    bool predicts = for_reflectivity && setup->settings->migration.mutes;
    for (int64_t k = 0; k < shot->receivers; k++) {
        record->receivers[k].component = geometry->receivers[k].component;
        TTIW_TRY(ttiw_find_sensitivity(setup, geometry, k, &record->receivers[k].sensitivity));
        TTIW_TRY(find_site(record, geometry->receivers[k].position, !geometry->reciprocal, for_reflectivity,
                           &record->receivers[k]));
        predicts |= has_arrival_subtracted(record, &record->receivers[k]);
    }
    if (predicts && !(record->predicted = ttiw_allocate_large(count, samples * sizeof(float))))
        return ttiw_out_of_memory(setup->ctx);
    return TTIW_OK;
}

void ttiw_shot_record_close(ttiw_shot_record *record)
{
    ttiw_geometry_release(&record->geometry);
    free(record->receivers);
    free(record->traces);
    free(record->predicted);
}

static double *trace_of(const ttiw_shot_record *record, int64_t receiver)
{
    return record->traces + receiver * record->setup->method.time.samples;
}

static double energy_of(const ttiw_shot_record *record, int64_t receiver)
{
    const double *trace = trace_of(record, receiver);
    double sum = 0;
    for (int64_t k = 0; k < record->setup->method.time.samples; k++)
        sum += trace[k] * trace[k];
    return sum;
}

static ttiw_status read_chosen_offsets(ttiw_shot_record *record)
{
    const ttiw_numbers *range = &record->setup->settings->migration.offsets;
    TTIW_TRY(ttiw_read_records(record->setup, &record->setup->wavelet, &record->setup->method.time, record->shot,
                               &record->geometry, record->traces));
    for (int64_t k = 0; k < record->shot->receivers; k++) {
        ttiw_site *receiver = &record->receivers[k];
        if (!ttiw_offset_is_chosen(range, receiver->offset))
            memset(trace_of(record, k), 0, (size_t)record->setup->method.time.samples * sizeof(double));
        receiver->weight = energy_of(record, k) > 0;
    }
    return TTIW_OK;
}

/* Removes everything up to a straight ray's arrival. */
static void mute(const ttiw_shot_record *record, int64_t receiver)
{
    const ttiw_setup *setup = record->setup;
    const ttiw_migration_settings *settings = &setup->settings->migration;
    const double *source = record->geometry.sources[0].position, *at = record->geometry.receivers[receiver].position;
    const double distance = hypot(hypot(at[0] - source[0], at[1] - source[1]), at[2] - source[2]);
    const double end = ttiw_wavelet_peak_time(&setup->wavelet) +
                       ttiw_number_or(settings->mute_delay, MUTE_PERIODS / setup->wavelet.frequency) +
                       distance / ttiw_number_or(settings->mute_speed, record->source.vp);
    const double taper = TAPER_PERIODS / setup->wavelet.frequency, interval = setup->method.time.filter.to;
    double *trace = trace_of(record, receiver);
    for (int64_t k = 0; k < setup->method.time.samples && (double)k * interval < end; k++)
        trace[k] *= pow(cos(TTIW_PI / 2 * fmin(1, (end - (double)k * interval) / taper)), 2);
}

/*
 * A gradient shows an interface as a step in the model, which passes through zero at the interface. Integrating from
 * the end of the record turns that into a peak, as a derivative in depth would, without boosting the shortest waves.
 */
static void integrate(const ttiw_time_axis *timing, double *trace)
{
    double sum = 0;
    for (int64_t k = timing->samples - 1; k >= 0; k--) {
        double area = trace[k] * timing->filter.to;
        trace[k] = sum + area / 2;
        sum += area;
    }
}

/* A geophone records a wave over the impedance, and sends it back over the impedance again. */
static void weigh_geophones(const ttiw_shot_record *record)
{
    for (int64_t k = 0; k < record->shot->receivers; k++)
        for (int64_t sample = 0; sample < record->setup->method.time.samples; sample++)
            trace_of(record, k)[sample] *= record->receivers[k].sensitivity * record->receivers[k].sensitivity;
}

static void warn_if_empty(const ttiw_shot_record *record, double recorded, double kept)
{
    if (kept > NOTHING_LEFT * recorded)
        return;
    ttiw_log(record->setup->ctx, TTIW_LOG_WARNING, "shot %" PRId64 " adds nothing to the image, since %s",
             record->shot->sources.shot,
             recorded > 0 ? "the mute takes its whole record; migration.mute_delay is in seconds"
             : record->setup->settings->migration.offsets.count > 0 ? "it has no live trace within migration.offsets"
                                                                    : "its traces are all zero or dead");
}

static ttiw_status filter_traces(const ttiw_shot_record *record, bool shapes)
{
    const ttiw_setup *setup = record->setup;
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter filter = {0};
    TTIW_TRY(ttiw_trace_filter_create(setup->ctx, setup->method.time.samples, setup->method.time.filter.to, &filter));
    ttiw_limit_band(&setup->settings->migration.band, &filter);
    if (shapes)
        TTIW_TRY(ttiw_shape_for_reflectivity(record, &filter));
    return ttiw_filter_gather(setup->ctx, &filter, record->shot->receivers, record->traces);
}

ttiw_status ttiw_condition_for_image(ttiw_shot_record *record)
{
    const ttiw_migration_settings *settings = &record->setup->settings->migration;
    double recorded = 0, kept = 0;
    TTIW_TRY(read_chosen_offsets(record));
    if (record->predicted)
        TTIW_TRY(ttiw_remove_direct_arrivals(record, has_arrival_subtracted));
    weigh_geophones(record);
    for (int64_t k = 0; k < record->shot->receivers; k++) {
        integrate(&record->setup->method.time, trace_of(record, k));
        recorded += energy_of(record, k);
        if (settings->mutes && !has_arrival_subtracted(record, &record->receivers[k]))
            mute(record, k);
        kept += energy_of(record, k);
    }
    warn_if_empty(record, recorded, kept);
    return settings->band.count > 0 ? filter_traces(record, false) : TTIW_OK;
}

/* A spread with few different offsets, such as a well's, has no far end to speak of. */
static void taper_far_offsets(ttiw_shot_record *record)
{
    double least = INFINITY, largest = 0;
    for (const ttiw_site *at = record->receivers; at < record->receivers + record->shot->receivers; at++) {
        least = at->weight > 0 ? fmin(least, at->offset) : least;
        largest = at->weight > 0 ? fmax(largest, at->offset) : largest;
    }
    for (ttiw_site *at = record->receivers; at < record->receivers + record->shot->receivers; at++)
        if (least < largest / 2)
            at->weight *= ttiw_ramp(at->offset, 1.02 * largest, FAR_TAPER * largest);
}

ttiw_status ttiw_condition_for_reflectivity(ttiw_shot_record *record)
{
    const ttiw_setup *setup = record->setup;
    const ttiw_time_axis *timing = &setup->method.time;
    const double fading = END_PERIODS / setup->wavelet.frequency / timing->filter.to, end = (double)timing->samples;
    double recorded = 0, kept = 0;
    TTIW_TRY(read_chosen_offsets(record));
    if (record->predicted)
        TTIW_TRY(ttiw_remove_direct_arrivals(record, is_any));
    weigh_geophones(record);
    taper_far_offsets(record);
    for (int64_t k = 0; k < record->shot->receivers; k++) {
        double *trace = trace_of(record, k);
        recorded += energy_of(record, k);
        if (setup->settings->migration.mutes && mute_is_stated(&setup->settings->migration))
            mute(record, k);
        kept += energy_of(record, k);
        for (int64_t sample = 0; sample < timing->samples; sample++)
            trace[sample] *= record->receivers[k].weight * ttiw_ramp((double)sample, end, end - fading);
    }
    if (!setup->settings->output.image.path)
        warn_if_empty(record, recorded, kept);
    TTIW_TRY(filter_traces(record, true));
    /* The filter spreads low frequencies past the end, and the step that they would leave there would be imaged. */
    for (int64_t sample = (int64_t)fmax(0, end - 2 * fading); sample < timing->samples; sample++)
        for (int64_t k = 0; k < record->shot->receivers; k++)
            trace_of(record, k)[sample] *= pow(ttiw_ramp((double)sample, end, end - 2 * fading), 2);
    return TTIW_OK;
}
