/* Goes through the headers of shot records, to group their traces into shots and to find what is doubtful in them. */
#include "acquisition/records.h"

#include <math.h>

#include "acquisition/survey.h"

enum { POLL_TRACES = 1 << 16, OFFSET = 3 };
#define LIVE_KINDS ((1u << TTIW_DEAD_TRACE) - 1)

/* The header fields that may hold the depth of the sources, and of the receivers. */
enum { ELEVATION, WATER, DATUM, DEPTH_FIELDS };
static const int depth_bytes[2][DEPTH_FIELDS] = {
    {TTIW_TRACE_SOURCE_ELEVATION, TTIW_TRACE_SOURCE_WATER_DEPTH, TTIW_TRACE_SOURCE_DATUM},
    {TTIW_TRACE_RECEIVER_ELEVATION, TTIW_TRACE_RECEIVER_WATER_DEPTH, TTIW_TRACE_RECEIVER_DATUM}};

/* One pass through the headers. */
typedef struct pass {
    ttiw_records *records;
    const char *path;
    const ttiw_grid *grid;
    bool ignores_numbers;

    /* What the traces in use have shown so far. */
    int64_t live, unplaced;
    const ttiw_segy_member *file; /* Of the latest. */
    bool located, has_offsets, has_depths[2], filled[2][DEPTH_FIELDS];
} pass;

static bool is_at_origin(const ttiw_station *station)
{
    return station->position[0] == 0 && station->position[1] == 0;
}

/* Some programs store depths as positive elevations. Those would lie above a model that starts at or below z = 0. */
static ttiw_status choose_elevation_sign(ttiw_records *records, const char *path, const ttiw_grid *grid)
{
    const ttiw_elevations asked = records->settings->elevations;
    ttiw_recorded_trace first = {.kind = TTIW_DEAD_TRACE};
    records->elevation_sign = asked == TTIW_ELEVATIONS_DOWN ? 1 : -1;
    if (asked != TTIW_GUESS_ELEVATIONS || grid->origin[2] < 0 || records->relations)
        return TTIW_OK;
    for (int64_t trace = 0; trace == 0 || (trace < records->files.traces && first.kind == TTIW_DEAD_TRACE); trace++)
        TTIW_TRY(ttiw_records_read(records, trace, &first));
    const double source = ttiw_vertical_field(records, &first, TTIW_TRACE_SOURCE_ELEVATION),
                 receiver = ttiw_vertical_field(records, &first, TTIW_TRACE_RECEIVER_ELEVATION);
    if (source < 0 || receiver < 0 || source + receiver == 0 ||
        (source > 0 && ttiw_vertical_field(records, &first, TTIW_TRACE_SOURCE_DEPTH) != 0))
        return TTIW_OK;
    records->elevation_sign = 1;
    ttiw_log(records->ctx, TTIW_LOG_WARNING,
             "%s: its elevations are positive and would lie above the model, so they are taken as depths; set "
             "segy.elevations to down or up to settle it",
             path);
    return TTIW_OK;
}

static ttiw_status note_timing(const pass *p, const ttiw_recorded_trace *trace)
{
    ttiw_records *records = p->records;
    const ttiw_segy *segy = &trace->file->segy;
    const bool own = records->settings->hints.interval != TTIW_INTERVAL_OF_FILE &&
                     ttiw_segy_contradicts_interval(&trace->header, segy->interval);
    const double interval =
        (own ? (double)ttiw_segy_unsigned(&trace->header, TTIW_TRACE_INTERVAL) : segy->interval) / 1e6;
    if (p->live > 0 && interval != records->interval && records->settings->reads_samples)
        return ttiw_refuse(records->ctx,
                           "%s: trace %" PRId64 " has a sample interval of %g s, and those before it %g s; resample "
                           "them to one, or set segy.sample_interval = binary if the trace headers are wrong",
                           trace->file->path, trace->number + 1, interval, records->interval);
    records->interval = interval;
    records->start = fmin(records->start, trace->delay);
    records->end =
        fmax(records->end, trace->delay + (double)(ttiw_segy_trace(segy, trace->number).samples - 1) * interval);
    return TTIW_OK;
}

static ttiw_status note_geometry(pass *p, const ttiw_recorded_trace *trace, ttiw_indexed_shot *shot)
{
    const ttiw_records *records = p->records;
    const double *at = trace->receiver.position;
    const double values[] = {at[0], at[1], at[2], (double)ttiw_segy_field(&trace->header, TTIW_TRACE_OFFSET, 4)};
    for (int k = 0; k <= OFFSET; k++) {
        shot->least[k] = shot->live == 1 ? values[k] : fmin(shot->least[k], values[k]);
        shot->greatest[k] = shot->live == 1 ? values[k] : fmax(shot->greatest[k], values[k]);
    }
    p->has_offsets |= values[OFFSET] != 0;
    for (int k = 0; k < 2; k++) {
        const int byte = k ? TTIW_TRACE_RECEIVER_X : TTIW_TRACE_SOURCE_X;
        const ttiw_station *station = k != records->settings->reciprocal.on ? &trace->receiver : &trace->source;
        if (trace->file != p->file)
            TTIW_TRY(ttiw_segy_check_coordinates(records->ctx, &trace->file->segy, &records->settings->hints,
                                                 &trace->header, (int[]){byte, byte + 4}));
        p->located |= !is_at_origin(station);
        p->has_depths[k] |= station->position[2] != 0;
        for (int field = 0; field < DEPTH_FIELDS; field++)
            p->filled[k][field] |= ttiw_segy_field(&trace->header, depth_bytes[k][field], 4) != 0;
    }
    if (trace->file->segy.metres != 1 && (!p->file || p->file->segy.metres == 1))
        ttiw_log(records->ctx, TTIW_LOG_WARNING,
                 "%s: says that its lengths are in feet, so they are converted to metres", trace->file->path);
    p->file = trace->file;
    return TTIW_OK;
}

/* A dead trace keeps its place in a spread, as zeros, if it has one. So does a dead shot in the survey. */
static bool has_place(const pass *p, const ttiw_station *station)
{
    return !(is_at_origin(station) && station->position[2] == 0) &&
           ttiw_locate_inside(p->grid, station->position, (double[3]){0});
}

static ttiw_status take_trace(pass *p, int64_t number)
{
    ttiw_records *records = p->records;
    ttiw_recorded_trace trace;
    TTIW_TRY(ttiw_records_read(records, number, &trace));
    records->counts[trace.kind]++;
    const bool live = records->kinds >> trace.kind & 1;
    p->unplaced += live && !trace.placed;
    /* A dead trace does not say which component it was, and so has no place among a receiver's gathers. */
    const bool keeps_dead = !records->settings->reciprocal.on && has_place(p, &trace.receiver);
    if (!trace.placed || !(live || (trace.kind == TTIW_DEAD_TRACE && keeps_dead)))
        return TTIW_OK;
    if (p->ignores_numbers)
        trace.source.shot = 0;
    ttiw_indexed_shot *shot = NULL;
    TTIW_TRY(ttiw_shot_index_add(records->ctx, &records->index, &trace.source, live, number, &shot));
    if (!live)
        return TTIW_OK;
    TTIW_TRY(note_timing(p, &trace));
    p->live++;
    return records->relations ? TTIW_OK : note_geometry(p, &trace, shot);
}

static ttiw_status index_traces(pass *p, unsigned kinds, bool ignores_numbers)
{
    ttiw_records *records = p->records;
    ignores_numbers |= records->settings->reciprocal.on;
    *p = (pass){records, p->path, p->grid, ignores_numbers};
    records->kinds = kinds;
    records->start = INFINITY;
    records->end = -INFINITY;
    memset(records->counts, 0, sizeof records->counts);
    ttiw_shot_index_release(&records->index);
    for (int64_t trace = 0; trace < records->files.traces; trace++) {
        TTIW_TRY(take_trace(p, trace));
        if (trace % POLL_TRACES == POLL_TRACES - 1)
            TTIW_TRY(ttiw_poll(records->ctx));
    }
    for (int64_t k = 0; k < records->index.shot_count; k++) {
        ttiw_indexed_shot *shot = &records->index.shots[k];
        shot->dropped = shot->live == 0 && (is_at_origin(&shot->source) || !has_place(p, &shot->source));
        if (ignores_numbers)
            shot->source.shot = k + 1;
    }
    ttiw_shot_index_finish(&records->index);
    return TTIW_OK;
}

static int64_t count_geophones(const ttiw_records *records, ttiw_trace_kind *commonest)
{
    int64_t count = 0;
    *commonest = TTIW_VERTICAL_TRACE;
    for (ttiw_trace_kind kind = TTIW_VERTICAL_TRACE; kind < TTIW_DEAD_TRACE; kind++) {
        count += records->counts[kind];
        *commonest = records->counts[kind] > records->counts[*commonest] ? kind : *commonest;
    }
    return count;
}

/* Where the job names its own components, each receiver is wanted once, however many the records have. */
static ttiw_status choose_positions(pass *p)
{
    const ttiw_records *records = p->records;
    ttiw_trace_kind commonest;
    TTIW_TRY(index_traces(p, LIVE_KINDS, false));
    if (count_geophones(records, &commonest) == 0 ||
        (records->settings->components.count == 0 && !records->settings->reciprocal.on))
        return TTIW_OK;
    return index_traces(p, 1u << (records->counts[TTIW_PRESSURE_TRACE] > 0 ? TTIW_PRESSURE_TRACE : commonest), false);
}

/* Records of one component often do not say which it is. */
static ttiw_status choose_named_components(pass *p)
{
    ttiw_records *records = p->records;
    const ttiw_survey_settings *settings = records->settings;
    unsigned kinds = 0;
    for (int k = 0; k < settings->components.count; k++) {
        const ttiw_component component = ttiw_component_at(settings, k);
        records->components[ttiw_kind_of_component(component)] = component;
        kinds |= 1u << ttiw_kind_of_component(component);
    }
    TTIW_TRY(index_traces(p, kinds, false));
    for (ttiw_trace_kind kind = 0; kind < TTIW_DEAD_TRACE; kind++) {
        if (!(kinds >> kind & 1) || records->counts[kind] > 0)
            continue;
        if (settings->components.count > 1 || count_geophones(records, &(ttiw_trace_kind){0}) > 0 ||
            kind == TTIW_PRESSURE_TRACE)
            return ttiw_refuse(records->ctx,
                               "%s: receivers.component asks for %s traces, and bytes 29-30 mark none as such", p->path,
                               ttiw_trace_kind_name(kind));
        ttiw_log(records->ctx, TTIW_LOG_WARNING,
                 "%s: bytes 29-30 mark no trace as a geophone's, so all are taken as %s", p->path,
                 ttiw_trace_kind_name(kind));
        records->components[TTIW_PRESSURE_TRACE] = records->components[kind];
        return index_traces(p, 1u << TTIW_PRESSURE_TRACE, false);
    }
    return TTIW_OK;
}

/* Unless the job names components, the data are the hydrophones' traces or, failing those, one kind of geophone's. */
static ttiw_status choose_kinds(pass *p)
{
    ttiw_records *records = p->records;
    if (!records->settings->reads_samples)
        return choose_positions(p);
    if (records->settings->components.count > 0)
        return choose_named_components(p);
    TTIW_TRY(index_traces(p, 1u << TTIW_PRESSURE_TRACE, false));
    ttiw_trace_kind most;
    const int64_t geophones = count_geophones(records, &most);
    if (geophones == 0)
        return TTIW_OK;
    if (records->counts[TTIW_PRESSURE_TRACE] > 0) {
        ttiw_log(records->ctx, TTIW_LOG_WARNING,
                 "%s: %" PRId64 " traces are left out, since bytes 29-30 mark them as geophone components; "
                 "receivers.component chooses",
                 p->path, geophones);
        return TTIW_OK;
    }
    if (records->counts[most] < geophones)
        return ttiw_refuse(records->ctx,
                           "%s: bytes 29-30 mark its traces as several geophone components, and none as pressure; name "
                           "those to use with receivers.component",
                           p->path);
    ttiw_log(records->ctx, TTIW_LOG_WARNING,
             "%s: bytes 29-30 mark its traces as %s geophones, and they are taken as pressure; receivers.component "
             "would take them as they are",
             p->path, ttiw_trace_kind_name(most));
    return index_traces(p, 1u << most, false);
}

/* Gathers of nodes are often numbered by receiver, which would make a shot of each trace. */
static ttiw_status regroup_lone_traces(pass *p)
{
    ttiw_records *records = p->records;
    const int64_t numbered = records->index.shot_count;
    if (numbered < 4 || numbered < p->live || records->relations || !records->settings->reads_samples ||
        records->settings->reciprocal.on || records->index.splits_runs)
        return TTIW_OK;
    TTIW_TRY(index_traces(p, records->kinds, true));
    const ttiw_indexed_shot *first = records->index.shots;
    if (2 * records->index.shot_count > numbered ||
        (first->least[0] == first->greatest[0] && first->least[1] == first->greatest[1] &&
         first->least[2] == first->greatest[2]))
        return index_traces(p, records->kinds, false);
    ttiw_log(records->ctx, TTIW_LOG_WARNING,
             "%s: the numbers at byte %d are not those of shots, so its traces are grouped by source position, into "
             "shots 1 to %" PRId64 "; segy.shot_byte says where the numbers are",
             p->path, records->settings->hints.shot_byte, records->index.shot_count);
    return TTIW_OK;
}

/* Down a well, offsets may be slant distances, but those cannot vary by more than the depths do. */
static ttiw_status check_coordinates(const pass *p)
{
    const ttiw_records *records = p->records;
    if (!p->located && p->live > 1)
        return ttiw_refuse(records->ctx,
                           "%s: every source and receiver coordinate in its headers is zero%s; fill in bytes 73-88, or "
                           "give SPS files with receivers.relation",
                           p->path, p->has_offsets ? ", and offsets alone do not place them" : "");
    int64_t unplaced = 0, repeats = 0;
    const ttiw_indexed_shot *shots = records->index.shots;
    for (const ttiw_indexed_shot *shot = shots; shot < shots + records->index.shot_count; shot++) {
        const double *least = shot->least, *greatest = shot->greatest;
        if (least[0] == greatest[0] && least[1] == greatest[1] &&
            greatest[OFFSET] - least[OFFSET] > (greatest[2] - least[2]) / records->files.members->segy.metres + 2)
            return ttiw_refuse(records->ctx,
                               "%s: the offsets of shot %" PRId64 " run from %g to %g, but all its receivers are at "
                               "(%.10g, %.10g); fill in their coordinates in bytes 81-88",
                               p->path, shot->source.shot, least[OFFSET], greatest[OFFSET], least[0], least[1]);
        unplaced += is_at_origin(&shot->source);
        repeats += shot > shots && shot->source.shot != 0 && shot->source.shot == shot[-1].source.shot;
    }
    if (unplaced > 1 && unplaced == records->index.shot_count)
        ttiw_log(records->ctx, TTIW_LOG_WARNING,
                 "%s: all %" PRId64 " shots have their source at x = y = 0; are bytes 73-80 of its headers filled in?",
                 p->path, unplaced);
    if (4 * repeats > p->live)
        ttiw_log(records->ctx, TTIW_LOG_WARNING,
                 "%s: the source moves by more than %.3g m between traces of one shot number, so its %" PRId64
                 " traces make %" PRId64 " shots",
                 p->path, records->index.tolerance, p->live, records->index.shot_count);
    return TTIW_OK;
}

static void warn_of_depths(const pass *p)
{
    const ttiw_survey_settings *settings = p->records->settings;
    for (int k = 0; k < 2; k++) {
        const bool *filled = p->filled[k];
        const int field = filled[WATER] && !p->has_depths[k] ? WATER : DATUM;
        if ((k ? settings->receiver_depth : settings->source_depth) == TTIW_DEPTH_UNSTATED && !filled[ELEVATION] &&
            filled[field])
            ttiw_log(p->records->ctx, TTIW_LOG_WARNING,
                     "%s: the %s' elevations are all zero, but the %s at byte %d is not; set %s.depth_from = %s if "
                     "they lie there, or elevation if not",
                     p->path, k ? "receivers" : "sources", field == WATER ? "water depth" : "datum",
                     depth_bytes[k][field], k ? "receivers" : "source", field == WATER ? "water_depth" : "datum");
    }
}

static ttiw_status report(const pass *p)
{
    const ttiw_records *records = p->records;
    if (records->index.shot_count == 0 || (p->live == 0 && records->settings->reads_samples))
        return ttiw_refuse(records->ctx,
                           p->unplaced ? "%s: no relation has the field record and channel of any of its traces, in "
                                         "segy.shot_byte and byte 13"
                                       : "%s: bytes 29-30 mark all its traces as dead or auxiliary",
                           p->path);
    if (!records->relations)
        TTIW_TRY(check_coordinates(p));
    warn_of_depths(p);
    if (p->unplaced > 0)
        ttiw_log(records->ctx, TTIW_LOG_WARNING,
                 "%s: %" PRId64 " traces are left out, since no relation has their field record and channel", p->path,
                 p->unplaced);
    const int64_t left_out = records->settings->reads_samples
                                 ? records->counts[TTIW_DEAD_TRACE]
                                 : records->files.traces - records->index.trace_count - p->unplaced;
    if (left_out > 0)
        ttiw_log(records->ctx, TTIW_LOG_WARNING,
                 "%" PRId64 " of %" PRId64 " traces are left out, since bytes 29-30 mark them as dead or auxiliary",
                 left_out, records->files.traces);
    return TTIW_OK;
}

ttiw_status ttiw_records_open(ttiw_context *ctx, const ttiw_survey_settings *settings, const char *path,
                              const ttiw_grid *grid, const ttiw_relations *relations, ttiw_records *records)
{
    const double cell = fmin(grid->spacing[0], grid->spacing[1]);
    *records = (ttiw_records){ctx, settings, relations, .index.tolerance = fmin(TTIW_MOST_JITTER, cell / 4)};
    records->index.splits_runs = settings->hints.as_release_1_0;
    ttiw_file_hints hints = settings->hints;
    if (!settings->reads_samples) {
        hints.interval = TTIW_INTERVAL_OF_FILE;
        hints.floats = TTIW_FLOATS_AS_LABELLED;
    }
    TTIW_TRY(ttiw_segy_set_open(ctx, path, &hints, &records->files));
    TTIW_TRY(choose_elevation_sign(records, path, grid));
    pass p = {records, path, grid};
    TTIW_TRY(choose_kinds(&p));
    TTIW_TRY(regroup_lone_traces(&p));
    return report(&p);
}

void ttiw_records_release(ttiw_records *records)
{
    ttiw_segy_set_close(&records->files);
    ttiw_shot_index_release(&records->index);
}
