#include "acquisition/relations.h"

#include <stdlib.h>

#include "io/sps.h"

static void release_points(ttiw_sps_points *points)
{
    free(points->list);
}

#define SCOPED_POINTS __attribute__((cleanup(release_points)))

static ttiw_status make_stations(ttiw_context *ctx, const ttiw_survey_settings *settings, const char *path,
                                 bool sources, const ttiw_sps_points *points, ttiw_station **list)
{
    const ttiw_depth_field field = sources ? settings->source_depth : settings->receiver_depth;
    const double unit = ttiw_number_or(settings->position_unit, points->metres);
    bool has_depths = false, has_water = false;
    if (!(*list = calloc((size_t)points->count, sizeof **list)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < points->count; k++) {
        const ttiw_sps_point *point = &points->list[k];
        const double z = field == TTIW_DEPTH_BY_WATER   ? point->water_depth - point->elevation
                         : field == TTIW_DEPTH_BY_DATUM ? point->depth - point->datum
                                                        : point->depth - point->elevation;
        (*list)[k] =
            (ttiw_station){{unit * point->east, unit * point->north, unit * z}, .amplitude = 1, .entry = point->entry};
        has_depths |= z != 0;
        has_water |= point->water_depth != 0;
    }
    if (unit != 1 && !settings->position_unit.stated)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%s: says that its unit is %.8g m, so its coordinates, elevations and depths are converted to metres",
                 path, unit);
    if (field == TTIW_DEPTH_UNSTATED && has_water && !has_depths)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%s: puts every point at z = 0, but gives water depths; set %s.depth_from = water_depth if they lie "
                 "on the seabed, or elevation if not",
                 path, sources ? "source" : "receivers");
    return TTIW_OK;
}

ttiw_status ttiw_read_sps_stations(ttiw_context *ctx, const ttiw_survey_settings *settings, const char *path,
                                   bool sources, ttiw_station **list, int64_t *count)
{
    SCOPED_POINTS ttiw_sps_points points = {0};
    TTIW_TRY(ttiw_sps_read_points(ctx, path, sources ? 'S' : 'R', &points));
    TTIW_TRY(make_stations(ctx, settings, path, sources, &points, list));
    *count = points.count;
    return TTIW_OK;
}

/* A point begins with its name, so either may be a name alone. */
static int by_name(const void *left, const void *right)
{
    return ttiw_sps_compare(left, right);
}

/* A point may be listed again, as where swaths overlap, so long as it has not moved. */
static ttiw_status sort_points(ttiw_context *ctx, const char *path, ttiw_sps_points *points)
{
    int64_t kept = 1;
    qsort(points->list, (size_t)points->count, sizeof *points->list, by_name);
    for (const ttiw_sps_point *point = points->list + 1; point < points->list + points->count; point++) {
        const ttiw_sps_point *last = &points->list[kept - 1];
        if (by_name(last, point) != 0)
            points->list[kept++] = *point;
        else if (last->east != point->east || last->north != point->north || last->elevation != point->elevation ||
                 last->depth != point->depth)
            return ttiw_refuse(ctx,
                               "%s:%" PRId64 ": point %.12g of line %s is also on line %" PRId64
                               " of the file, in another place; give one of them another index",
                               path, point->entry, point->name.point, point->name.line, last->entry);
    }
    points->count = kept;
    return TTIW_OK;
}

static ttiw_status read_points(ttiw_context *ctx, const ttiw_survey_settings *settings, bool sources,
                               ttiw_sps_points *points, ttiw_station **list)
{
    const ttiw_input *input = sources ? &settings->sps.sources : &settings->sps.receivers;
    if (!input->path)
        return ttiw_missing(ctx, input->from, "receivers.relation needs SPS files of both sources and receivers");
    TTIW_TRY(ttiw_blame(ctx, input->from, ttiw_sps_read_points(ctx, input->path, sources ? 'S' : 'R', points)));
    TTIW_TRY(ttiw_blame(ctx, input->from, sort_points(ctx, input->path, points)));
    return make_stations(ctx, settings, input->path, sources, points, list);
}

static ttiw_status look_up(ttiw_context *ctx, const ttiw_sps_points *points, const ttiw_sps_name *name,
                           const char *what, int64_t *index)
{
    const ttiw_sps_point *found = bsearch(name, points->list, (size_t)points->count, sizeof *found, by_name);
    if (!found)
        return ttiw_refuse(ctx, "the %s' file has no point %.12g with index %d on line %s", what, name->point,
                           name->index, name->line);
    *index = found - points->list;
    return TTIW_OK;
}

/* The channels go to the points between the two ends, or to every second or third of them; or several to each. */
static ttiw_status resolve(ttiw_context *ctx, const ttiw_sps_points points[2], const ttiw_sps_relation *given,
                           ttiw_relation *out)
{
    int64_t last = 0;
    *out = (ttiw_relation){given->record, given->first_channel, given->channels, given->channel_step};
    TTIW_TRY(look_up(ctx, &points[0], &given->source, "sources", &out->source));
    TTIW_TRY(look_up(ctx, &points[1], &given->first_receiver, "receivers", &out->first_receiver));
    TTIW_TRY(look_up(ctx, &points[1], &given->last_receiver, "receivers", &last));
    const int64_t gaps = last - out->first_receiver, receivers = llabs(gaps) + 1;
    if (out->channels % receivers == 0) {
        out->channel_step *= out->channels / receivers;
        out->channels = receivers;
    }
    if (out->channels == 1 ? gaps != 0 : gaps % (out->channels - 1) != 0)
        return ttiw_refuse(
            ctx, "its %" PRId64 " channel(s) do not match the %" PRId64 " receivers from point %.12g to %.12g",
            out->channels, receivers, given->first_receiver.point, given->last_receiver.point);
    out->receiver_step = gaps / TTIW_MAX(out->channels - 1, 1);
    return TTIW_OK;
}

static int by_channel(const void *left, const void *right)
{
    const ttiw_sps_relation *a = left, *b = right;
    const int64_t difference = a->record != b->record                 ? a->record - b->record
                               : a->first_channel != b->first_channel ? a->first_channel - b->first_channel
                                                                      : a->entry - b->entry;
    return (difference > 0) - (difference < 0);
}

static ttiw_status follow(ttiw_context *ctx, const ttiw_relation *before, ttiw_relation *relation)
{
    relation->place = before->place + before->channels;
    if (before->record != relation->record ||
        (before->source == relation->source && before->first_channel != relation->first_channel))
        return TTIW_OK;
    return ttiw_refuse(ctx,
                       "field record %" PRId64 " is given twice, or with two sources; each needs a number of its own",
                       relation->record);
}

static ttiw_status read_relations(ttiw_context *ctx, const char *path, const ttiw_sps_points points[2],
                                  ttiw_relations *relations)
{
    TTIW_SCOPED ttiw_sps_relation *given = NULL;
    int64_t count = 0, unused = points[0].count;
    TTIW_TRY(ttiw_sps_read_relations(ctx, path, points[0].revision_2, &given, &count));
    qsort(given, (size_t)count, sizeof *given, by_channel);
    TTIW_SCOPED bool *fired = calloc((size_t)points[0].count, sizeof *fired);
    if (!fired || !(relations->list = calloc((size_t)count, sizeof *relations->list)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < count; k++) {
        ttiw_relation *relation = &relations->list[k];
        if (resolve(ctx, points, &given[k], relation) != TTIW_OK ||
            (k > 0 && follow(ctx, relation - 1, relation) != TTIW_OK)) {
            ttiw_prefix_message(ctx, "%s:%" PRId64, path, given[k].entry);
            return TTIW_ERR_INPUT;
        }
        unused -= !fired[relation->source];
        fired[relation->source] = true;
    }
    relations->count = count;
    if (unused > 0)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%s: has no record for %" PRId64 " of the %" PRId64 " sources, which are left out", path, unused,
                 points[0].count);
    return TTIW_OK;
}

ttiw_status ttiw_relations_open(ttiw_context *ctx, const ttiw_survey_settings *settings, ttiw_relations *relations)
{
    SCOPED_POINTS ttiw_sps_points sources = {0};
    SCOPED_POINTS ttiw_sps_points receivers = {0};
    TTIW_TRY(read_points(ctx, settings, true, &sources, &relations->sources));
    TTIW_TRY(read_points(ctx, settings, false, &receivers, &relations->receivers));
    const ttiw_input *input = &settings->sps.relations;
    return ttiw_blame(ctx, input->from,
                      read_relations(ctx, input->path, (ttiw_sps_points[]){sources, receivers}, relations));
}

void ttiw_relations_release(ttiw_relations *relations)
{
    free(relations->sources);
    free(relations->receivers);
    free(relations->list);
}

/* The last relation whose record, or whose place, is at most this; or else the first. */
static const ttiw_relation *last_up_to(const ttiw_relations *relations, bool by_record, int64_t value)
{
    int64_t low = 0;
    for (int64_t high = relations->count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        const ttiw_relation *relation = &relations->list[middle];
        if ((by_record ? relation->record : relation->place) <= value)
            low = middle;
        else
            high = middle;
    }
    return &relations->list[low];
}

static const ttiw_station *receiver_of(const ttiw_relations *relations, const ttiw_relation *relation, int64_t k)
{
    return &relations->receivers[relation->first_receiver + k * relation->receiver_step];
}

ttiw_station ttiw_relations_receiver(const ttiw_relations *relations, int64_t place)
{
    const ttiw_relation *relation = last_up_to(relations, false, place);
    return *receiver_of(relations, relation, place - relation->place);
}

/* The channels between a relation's own are its receivers' other components, unless another relation lists them. */
bool ttiw_relations_find(const ttiw_relations *relations, int64_t record, int64_t channel, double source[3],
                         double receiver[3])
{
    bool found = false;
    for (int64_t k = last_up_to(relations, true, record) - relations->list;
         k >= 0 && relations->list[k].record == record; k--) {
        const ttiw_relation *relation = &relations->list[k];
        const int64_t past = channel - relation->first_channel, step = relation->channel_step;
        if (past < 0 || past >= relation->channels * step || (found && past % step != 0))
            continue;
        memcpy(source, relations->sources[relation->source].position, 3 * sizeof *source);
        memcpy(receiver, receiver_of(relations, relation, past / step)->position, 3 * sizeof *receiver);
        found = true;
    }
    return found;
}
