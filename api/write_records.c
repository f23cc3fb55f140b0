/* The public function that writes shot records. */
#include <math.h>
#include <stdlib.h>

#include "api/arrays.h"
#include "job/resolve.h"

typedef struct shot_to_write {
    ttiw_recorded_shot info;
    ttiw_view receivers, traces;
    bool has_components;
} shot_to_write;

static ttiw_status take_in_position(ttiw_context *ctx, const double position[3], ttiw_dataset *dataset)
{
    dataset->largest_coordinate = fmax(dataset->largest_coordinate, fmax(fabs(position[0]), fabs(position[1])));
    dataset->largest_depth = fmax(dataset->largest_depth, fabs(position[2]));
    return isfinite(position[0] + position[1] + position[2]) ? TTIW_OK : ttiw_refuse(ctx, "a position is not finite");
}

static ttiw_status make_header(ttiw_context *ctx, const shot_to_write *shot, int64_t trace, ttiw_trace_header *header)
{
    const double component = shot->has_components ? ttiw_view_get(&shot->receivers, trace, 3, 0) : TTIW_PRESSURE;
    if (!ttiw_is_component(component))
        return ttiw_refuse(ctx, "a receiver has the component %g; it must be 0, 1, 2 or 3", component);
    *header = (ttiw_trace_header){shot->info.number, trace + 1,
                                  .code = shot->has_components ? ttiw_code_of_component((ttiw_component)component) : 0};
    for (int a = 0; a < 3; a++) {
        header->source[a] = shot->info.source[a];
        header->receiver[a] = ttiw_view_get(&shot->receivers, trace, a, 0);
    }
    return TTIW_OK;
}

/* Also adds it to the dataset, whose last axis is the first shot's. */
static ttiw_status import_shot(ttiw_context *ctx, const ttiw_recorded_shot *info, const ttiw_array *receivers,
                               const ttiw_array *traces, shot_to_write *shot, ttiw_dataset *dataset)
{
    if (!info || !receivers)
        return ttiw_refuse(ctx, "a shot or its receivers are NULL");
    TTIW_TRY(ttiw_import_request(ctx, &shot->info, sizeof shot->info, info));
    info = &shot->info;
    shot->has_components = receivers->shape[1] == 4;
    TTIW_TRY(ttiw_import_table(ctx, "receivers", receivers, info->traces, 3 + shot->has_components, &shot->receivers));
    TTIW_TRY(ttiw_import_table(ctx, "traces", traces, info->traces, info->samples, &shot->traces));
    ttiw_axis *time = &dataset->axes[1];
    if (time->length == 0)
        *time = (ttiw_axis){info->samples, info->sample_interval, 0, "time", "s"};
    if (!(info->sample_interval > 0) || info->sample_interval != time->spacing || info->samples != time->length)
        return ttiw_refuse(ctx, "all shots must have one number of samples, and one interval above zero");
    if (info->number < INT32_MIN || info->number > INT32_MAX)
        return ttiw_refuse(ctx, "a trace header cannot hold the shot number %" PRId64, info->number);
    dataset->axes[0].length += info->traces;
    dataset->ensemble_traces = TTIW_MAX(dataset->ensemble_traces, info->traces);
    TTIW_TRY(take_in_position(ctx, info->source, dataset));
    for (int64_t trace = 0; trace < info->traces; trace++) {
        ttiw_trace_header header;
        TTIW_TRY(make_header(ctx, shot, trace, &header));
        TTIW_TRY(take_in_position(ctx, header.receiver, dataset));
    }
    return TTIW_OK;
}

static ttiw_status write_shot(ttiw_context *ctx, const shot_to_write *shot, const ttiw_writer *writer,
                              const ttiw_file *file, int64_t first)
{
    const int64_t count = shot->info.traces, length = shot->info.samples;
    TTIW_SCOPED float *samples = calloc((size_t)(count * length), sizeof *samples);
    TTIW_SCOPED ttiw_trace_header *headers = calloc((size_t)count, sizeof *headers);
    if (!samples || !headers)
        return ttiw_out_of_memory(ctx);
    for (int64_t trace = 0; trace < count; trace++) {
        TTIW_TRY(make_header(ctx, shot, trace, &headers[trace]));
        for (int64_t k = 0; k < length; k++)
            TTIW_TRY(ttiw_narrow_sample(ctx, ttiw_view_get(&shot->traces, trace, k, 0), &samples[trace * length + k]));
    }
    TTIW_TRY(ttiw_writer_put(ctx, writer, file, first, count, headers, samples));
    return ttiw_poll(ctx);
}

ttiw_status ttiw_shot_records_write(const ttiw_job *job, const char *path, int64_t count,
                                    const ttiw_recorded_shot *const *shots, const ttiw_array *const *receivers,
                                    const ttiw_array *const *traces)
{
    if (!job)
        return TTIW_ERR_INPUT;
    ttiw_context *ctx = job->ctx;
    TTIW_GUARD(ctx);
    if (!path || count < 1 || !shots || !receivers || !traces)
        return ttiw_refuse(ctx, "an argument is NULL, or there are no shots");
    if (!ttiw_has_trace_headers(path))
        return ttiw_refuse(ctx, "%s: shot records must end in .sgy, .segy or .su", path);
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    TTIW_TRY(ttiw_resolve_settings(job, &settings));
    TTIW_SCOPED shot_to_write *list = calloc((size_t)count, sizeof *list);
    if (!list)
        return ttiw_out_of_memory(ctx);
    ttiw_dataset dataset = {ttiw_format_of(path),
                            2,
                            {{0, 1, 1, "trace", ""}},
                            .big_endian_su = settings.survey.hints.big_endian_su,
                            .description = "ttiwave: shot records."};
    for (int64_t k = 0; k < count; k++)
        TTIW_TRY(import_shot(ctx, shots[k], receivers[k], traces[k], &list[k], &dataset));

    TTIW_SCOPED_WRITER ttiw_writer writer = {0};
    TTIW_SCOPED_DRAFT ttiw_draft draft = {0};
    TTIW_TRY(ttiw_writer_create(ctx, &dataset, &writer));
    TTIW_TRY(ttiw_check_writable(ctx, path));
    TTIW_TRY(ttiw_draft_open(ctx, path, &draft));
    for (int64_t k = 0, first = 0; k < count; first += list[k++].info.traces)
        TTIW_TRY(write_shot(ctx, &list[k], &writer, &draft.file, first));
    return ttiw_draft_publish(ctx, &draft, ttiw_writer_offset(&writer, writer.traces));
}
