#include "acquisition/stations.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/sps.h"
#include "io/table.h"

#define MOST_STATIONS 1e8

enum { X, Y, Z, SHOT, AMPLITUDE, DELAY }; /* The columns of a table. */

static ttiw_status add_station(ttiw_stations *stations, const ttiw_station *station)
{
    if (!ttiw_grow(&stations->list, stations->count, sizeof *station))
        return ttiw_out_of_memory(stations->ctx);
    stations->list[stations->count++] = *station;
    return TTIW_OK;
}

/* Counts the entries from `first` on into the last group, or into a new one. */
static ttiw_status extend_group(ttiw_stations *stations, bool starts_group, int64_t shot, int64_t first, int64_t count)
{
    if (starts_group && !ttiw_grow(&stations->groups, stations->group_count, sizeof *stations->groups))
        return ttiw_out_of_memory(stations->ctx);
    if (starts_group)
        stations->groups[stations->group_count++] = (ttiw_station_group){shot, first, 0};
    stations->groups[stations->group_count - 1].count += count;
    return TTIW_OK;
}

/* With `y` NaN, x is in the plane of a 2-D model. */
static ttiw_status add_given(ttiw_stations *stations, const ttiw_grid *grid, ttiw_station station)
{
    for (int a = 0; a < 3; a++)
        station.position[a] *= stations->settings->position_unit.value;
    if (isnan(station.position[1])) {
        bool offset = !stations->are_sources && stations->settings->moving.on;
        if (grid->shape[1] > 1 || fmod(grid->rotation, 180) != 0)
            return ttiw_refuse(stations->ctx, "only x and z are given, but the model is %s and needs y too",
                               grid->shape[1] > 1 ? "3-D" : "rotated");
        station.position[1] = offset ? 0 : grid->origin[1];
    }
    return add_station(stations, &station);
}

static double between(double first, double last, int64_t index, double count)
{
    return count > 1 ? first + (last - first) * (double)index / (count - 1) : first;
}

/* A position is a line of one, and a line is a patch whose one count serves all three axes. */
static ttiw_status lay_out(ttiw_stations *stations, const ttiw_grid *grid, ttiw_station_form form)
{
    const ttiw_input *value = stations->input;
    const double *numbers = value->numbers;
    /* How many coordinates a position has, and where those of the last one begin. */
    const int width = form == TTIW_PATCH ? 3 : form == TTIW_LINE ? value->count / 2 : value->count;
    const int last = form == TTIW_ONE_POSITION ? 0 : width;
    double along = form == TTIW_ONE_POSITION ? 1 : numbers[last + width], across = form == TTIW_PATCH ? numbers[7] : 1;
    if (along < 1 || across < 1 || along != floor(along) || across != floor(across) || along * across > MOST_STATIONS)
        return ttiw_refuse(stations->ctx, "the count at the end must be whole, and from 1 to %.0f in all",
                           MOST_STATIONS);
    if (form == TTIW_PATCH && numbers[2] != numbers[5])
        return ttiw_refuse(stations->ctx, "the corners of a patch must be at one depth; use a table for others");
    for (int64_t j = 0; j < (int64_t)across; j++) {
        for (int64_t i = 0; i < (int64_t)along; i++) {
            ttiw_station station = {.position[1] = NAN, .amplitude = 1, .entry = stations->count + 1};
            for (int k = 0; k < width; k++)
                station.position[width == 2 ? 2 * k : k] = form == TTIW_PATCH && k == 1
                                                               ? between(numbers[k], numbers[last + k], j, across)
                                                               : between(numbers[k], numbers[last + k], i, along);
            TTIW_TRY(add_given(stations, grid, station));
        }
    }
    return TTIW_OK;
}

static ttiw_status read_array(ttiw_stations *stations, const ttiw_grid *grid, ttiw_volume *array)
{
    ttiw_context *ctx = stations->ctx;
    int64_t rows = array->grid.shape[0], width = array->grid.shape[1];
    if (array->rank != 2 || width < 2 || width > 3)
        return ttiw_refuse(ctx, "an array of positions must have the shape [n, 3], or [n, 2] for x and z");
    for (int64_t row = 0; row < rows; row++) {
        double values[3] = {0};
        TTIW_TRY(ttiw_volume_status(ctx, array,
                                    ttiw_volume_read(array, &(ttiw_box){{row, 0, 0}, {row + 1, width, 1}}, values)));
        if (!isfinite(values[0] + values[1] + values[2]))
            return ttiw_refuse(ctx, "row %" PRId64 " is not finite", row + 1);
        TTIW_TRY(add_given(stations, grid,
                           (ttiw_station){{values[0], width == 3 ? values[1] : NAN, values[width - 1]},
                                          .amplitude = 1,
                                          .entry = row + 1}));
    }
    return TTIW_OK;
}

static int by_shot_and_line(const void *left, const void *right)
{
    const ttiw_row *a = left, *b = right;
    const double first = a->values[SHOT], second = b->values[SHOT];
    return first != second ? (first > second) - (first < second) : (a->line > b->line) - (a->line < b->line);
}

/* Shot numbers often start again on each line, and rows of one number would fire together. */
static ttiw_status check_repeated_shots(ttiw_context *ctx, const char *path, ttiw_row *rows, int64_t count)
{
    qsort(rows, (size_t)count, sizeof *rows, by_shot_and_line);
    for (const ttiw_row *row = rows + 1; row < rows + count; row++)
        if (row->values[SHOT] == row[-1].values[SHOT] && row->label != row[-1].label)
            return ttiw_refuse(ctx,
                               "%s:%" PRId64 ": shot %.0f repeats the number in row %" PRId64 ", which is of another "
                               "survey line; give each shot its own number, or drop the shot column. To fire them "
                               "together, drop the column of lines",
                               path, row->line, row->values[SHOT], row[-1].line);
    return TTIW_OK;
}

static ttiw_status read_table(ttiw_stations *stations, const ttiw_grid *grid, const char *path)
{
    ttiw_table_rule rule = {{{"x|easting|east|sx|gx|rx|xs|xr|srcx|recx|sourcex|receiverx|xcoord", true},
                             {"y|northing|north|sy|gy|ry|ys|yr|srcy|recy|sourcey|receivery|ycoord", false},
                             {"z|depth|sz|gz|rz|zs|zr|srcz|recz|sourcez|receiverz|zcoord", true},
                             {"shot|shotid|shotnumber|shotno|ffid|fldr", false}},
                            {[2] = "02", [3] = "012"},
                            "x,y,z"};
    if (stations->are_sources) {
        rule.columns[AMPLITUDE].names = "amplitude|weight";
        rule.columns[DELAY].names = "delay";
        rule.labels =
            "line|lineid|lineno|linenumber|linename|sailline|sourceline|shotline|srcline|sline|swath|sequence|seq";
    }
    TTIW_SCOPED ttiw_row *rows = NULL;
    int64_t count = 0;
    TTIW_TRY(ttiw_table_read(stations->ctx, path, &rule, &rows, &count));
    stations->numbered = !isnan(rows[0].values[SHOT]);
    for (const ttiw_row *row = rows; row < rows + count; row++) {
        const double *v = row->values;
        ttiw_status status = TTIW_OK;
        if (stations->numbered && (v[SHOT] != floor(v[SHOT]) || fabs(v[SHOT]) > INT32_MAX))
            status = ttiw_refuse(stations->ctx, "the shot number %.12g is not a whole number below 2^31", v[SHOT]);
        else
            status = add_given(stations, grid,
                               (ttiw_station){{v[X], v[Y], v[Z]},
                                              isnan(v[AMPLITUDE]) ? 1 : v[AMPLITUDE],
                                              isnan(v[DELAY]) ? 0 : v[DELAY],
                                              stations->numbered ? (int64_t)v[SHOT] : 0,
                                              row->line});
        if (status != TTIW_OK) {
            ttiw_prefix_message(stations->ctx, "%s:%" PRId64, path, row->line);
            return status;
        }
    }
    const bool by_number = stations->are_sources && stations->numbered && !stations->settings->simultaneous.on;
    return by_number ? check_repeated_shots(stations->ctx, path, rows, count) : TTIW_OK;
}

/* Takes a source for each shot, or a group of receivers. */
static ttiw_status take_indexed_shots(ttiw_stations *stations)
{
    const ttiw_shot_index *index = &stations->records->index;
    stations->numbered = true;
    for (int64_t k = 0, first = 0; k < index->shot_count; k++) {
        const ttiw_indexed_shot *shot = &index->shots[k];
        const int64_t count = stations->are_sources ? 1 : shot->traces;
        TTIW_TRY(extend_group(stations, true, shot->source.shot, first, count));
        if (stations->are_sources)
            TTIW_TRY(add_station(stations, &shot->source));
        first += count;
    }
    return TTIW_OK;
}

static ttiw_status take_related_shots(ttiw_stations *stations)
{
    const ttiw_relations *relations = stations->relations;
    stations->numbered = true;
    for (const ttiw_relation *relation = relations->list; relation < relations->list + relations->count; relation++) {
        const bool starts = relation == relations->list || relation->record != relation[-1].record;
        ttiw_station source = relations->sources[relation->source];
        source.shot = relation->record;
        if (!stations->are_sources)
            TTIW_TRY(extend_group(stations, starts, relation->record, relation->place, relation->channels));
        else if (starts)
            TTIW_TRY(add_station(stations, &source));
    }
    return TTIW_OK;
}

static ttiw_status read_records(ttiw_stations *stations, const ttiw_grid *grid)
{
    if (!(stations->records = calloc(1, sizeof *stations->records)))
        return ttiw_out_of_memory(stations->ctx);
    TTIW_TRY(ttiw_records_open(stations->ctx, stations->settings, stations->input->path, grid, stations->relations,
                               stations->records));
    return take_indexed_shots(stations);
}

static ttiw_status read_file(ttiw_stations *stations, const ttiw_grid *grid)
{
    const ttiw_input *value = stations->input;
    if (ttiw_has_trace_headers(value->path))
        return read_records(stations, grid);
    if (stations->relations)
        return take_related_shots(stations);
    if (ttiw_is_sps(value->path))
        return ttiw_read_sps_stations(stations->ctx, stations->settings, value->path, stations->are_sources,
                                      &stations->list, &stations->count);
    if (value->path && ttiw_format_of(value->path) != TTIW_NPY)
        return read_table(stations, grid, value->path);
    TTIW_SCOPED_VOLUME ttiw_volume array = {0};
    if (value->path)
        TTIW_TRY(ttiw_volume_open_stored(stations->ctx, value->path, &(ttiw_file_hints){0}, &array));
    else
        array = ttiw_volume_of_array(value->array);
    return read_array(stations, grid, &array);
}

static int by_shot(const void *left, const void *right)
{
    const ttiw_station *a = left, *b = right;
    return a->shot != b->shot ? (a->shot > b->shot) - (a->shot < b->shot)
                              : (a->entry > b->entry) - (a->entry < b->entry);
}

/* Sources with no numbers are a shot each; receivers with none serve every shot. */
static ttiw_status group_by_shot(ttiw_stations *stations)
{
    bool together = stations->are_sources && stations->settings->simultaneous.on;
    for (int64_t k = 0; k < stations->count && stations->are_sources && (together || !stations->numbered); k++)
        stations->list[k].shot = together ? 1 : k + 1;
    if (!together && (stations->records || (stations->relations && !stations->are_sources)))
        return TTIW_OK;
    qsort(stations->list, (size_t)stations->count, sizeof *stations->list, by_shot);
    stations->group_count = 0;
    for (int64_t k = 0; k < stations->count; k++) {
        int64_t shot = stations->list[k].shot;
        TTIW_TRY(extend_group(stations, k == 0 || shot != stations->list[k - 1].shot, shot, k, 1));
    }
    return TTIW_OK;
}

ttiw_status ttiw_stations_open(ttiw_context *ctx, const ttiw_survey_settings *settings, const ttiw_grid *grid,
                               bool sources, ttiw_stations *stations)
{
    const ttiw_station_settings *own = sources ? &settings->sources : &settings->receivers;
    *stations = (ttiw_stations){ctx, settings, &own->input, .are_sources = sources};
    if (own->form == TTIW_NO_STATIONS)
        return TTIW_OK;
    if (settings->sps.relations.path) {
        if (!(stations->relations = calloc(1, sizeof *stations->relations)))
            return ttiw_out_of_memory(ctx);
        TTIW_TRY(ttiw_relations_open(ctx, settings, stations->relations));
    }
    TTIW_TRY(ttiw_blame(ctx, own->input.from,
                        own->form == TTIW_LISTED ? read_file(stations, grid) : lay_out(stations, grid, own->form)));
    return group_by_shot(stations);
}

ttiw_status ttiw_receivers_open(const ttiw_stations *sources, const ttiw_grid *grid, ttiw_stations *receivers)
{
    const ttiw_survey_settings *settings = sources->settings;
    const ttiw_input *input = &settings->receivers.input;
    if (sources->records ? !input->path || strcmp(input->path, sources->input->path) != 0 : !sources->relations)
        return ttiw_stations_open(sources->ctx, settings, grid, false, receivers);
    *receivers = (ttiw_stations){
        sources->ctx, settings, input, .records = sources->records, .relations = sources->relations, .borrowed = true};
    return receivers->records ? take_indexed_shots(receivers) : take_related_shots(receivers);
}

bool ttiw_fire_alike(const ttiw_stations *sources)
{
    bool alike = sources->group_count == sources->count;
    for (int64_t k = 0; k < sources->count; k++)
        alike &= sources->list[k].amplitude == sources->list[0].amplitude && sources->list[k].amplitude > 0 &&
                 sources->list[k].delay == 0;
    return alike;
}

ttiw_status ttiw_stations_exchange(ttiw_stations *sources, ttiw_stations *receivers)
{
    const ttiw_survey_settings *settings = sources->settings;
    if (sources->count == 0 || (receivers->borrowed && receivers->records && !settings->simultaneous.on))
        return TTIW_OK;
    if (settings->simultaneous.on || !ttiw_fire_alike(sources))
        return ttiw_reject(sources->ctx, settings->reciprocal.from,
                           "sources that are blended, weighted or delayed cannot become receivers");
    if (receivers->numbered || sources->records || settings->moving.on)
        return ttiw_reject(
            sources->ctx, settings->reciprocal.from,
            "it needs receivers that stay for every shot, or shot records that give both sources and receivers");
    const ttiw_stations shots = *sources;
    *sources = *receivers;
    *receivers = shots;
    sources->are_sources = true;
    receivers->are_sources = receivers->numbered = false;
    for (int64_t k = 0; k < sources->count; k++)
        sources->list[k].amplitude = shots.list[0].amplitude;
    receivers->group_count = 0;
    TTIW_TRY(extend_group(receivers, true, 0, 0, receivers->count));
    return group_by_shot(sources);
}

void ttiw_stations_release(ttiw_stations *stations)
{
    free(stations->list);
    free(stations->groups);
    if (stations->borrowed)
        return;
    if (stations->records)
        ttiw_records_release(stations->records);
    if (stations->relations)
        ttiw_relations_release(stations->relations);
    free(stations->records);
    free(stations->relations);
}

ttiw_status ttiw_stations_get(const ttiw_stations *stations, int64_t index, ttiw_station *station)
{
    if (stations->are_sources || !(stations->records || stations->relations)) {
        *station = stations->list[index];
    } else if (!stations->records) {
        *station = ttiw_relations_receiver(stations->relations, index);
    } else {
        ttiw_recorded_trace trace;
        TTIW_TRY(ttiw_records_read(stations->records, ttiw_shot_index_trace(&stations->records->index, index), &trace));
        *station = trace.receiver;
    }
    return TTIW_OK;
}

ttiw_status ttiw_check_records(const ttiw_stations *stations)
{
    return stations->records ? ttiw_segy_set_check(&stations->records->files) : TTIW_OK;
}

ttiw_status ttiw_blame_station(const ttiw_stations *stations, const ttiw_station *station, ttiw_status status)
{
    ttiw_context *ctx = stations->ctx;
    const char *path = stations->input->path;
    const ttiw_segy_member *file =
        stations->records ? ttiw_segy_set_member(&stations->records->files, station->entry - 1) : NULL;
    if (file)
        ttiw_set_message(ctx, "%s: trace %" PRId64 ": %s%s", file->path, station->entry - file->first, ctx->message,
                         stations->relations ? ""
                                             : ". If the headers' scalars are wrong, set segy.coordinate_scalar or "
                                               "segy.elevation_scalar");
    else if (path && ttiw_format_of(path) != TTIW_NPY)
        ttiw_prefix_message(ctx, "%s:%" PRId64, path, station->entry);
    else if (stations->count > 1)
        ttiw_prefix_message(ctx, "number %" PRId64, station->entry);
    return ttiw_blame(ctx, stations->input->from, status);
}
