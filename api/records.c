/* The public functions that read shot records. */
#include <math.h>
#include <stdlib.h>

#include "acquisition/record_samples.h"
#include "api/arrays.h"
#include "job/resolve.h"

struct ttiw_shot_records {
    ttiw_settings settings;
    ttiw_relations relations;
    ttiw_records records;
    int64_t *starts; /* Of each shot's traces in the index. */
};

static ttiw_status open_records(const ttiw_job *job, const char *path, ttiw_shot_records *r)
{
    /* An axis of one node takes any position, so nothing is outside this grid. */
    static const ttiw_grid anywhere = {{1, 1, 1}, {1e3, 1e3, 1e3}};
    ttiw_context *ctx = job->ctx;
    ttiw_survey_settings *survey = &r->settings.survey;
    if (!ttiw_has_trace_headers(path))
        return ttiw_name_foreign_format(ctx, path,
                                        ttiw_refuse(ctx, "%s: shot records must end in .sgy, .segy or .su", path));
    TTIW_TRY(ttiw_resolve_settings(job, &r->settings));
    survey->reads_samples = true;
    if (survey->sps.relations.path)
        TTIW_TRY(ttiw_relations_open(ctx, survey, &r->relations));
    TTIW_TRY(ttiw_records_open(ctx, survey, path, &anywhere, survey->sps.relations.path ? &r->relations : NULL,
                               &r->records));
    const ttiw_shot_index *index = &r->records.index;
    if (!(r->records.interval > 0 && r->records.end >= 0))
        return ttiw_refuse(ctx, "%s: its headers give a sample interval of %g s, and a record that ends at %g s", path,
                           r->records.interval, r->records.end);
    if (!(r->starts = calloc((size_t)index->shot_count + 1, sizeof *r->starts)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < index->shot_count; k++)
        r->starts[k + 1] = r->starts[k] + index->shots[k].traces;
    return TTIW_OK;
}

ttiw_status ttiw_shot_records_open(const ttiw_job *job, const char *path, ttiw_shot_records **out)
{
    if (!job || !path || !out)
        return job ? ttiw_refuse(job->ctx, "an argument is NULL") : TTIW_ERR_INPUT;
    TTIW_GUARD(job->ctx);
    ttiw_shot_records *records = calloc(1, sizeof *records);
    const ttiw_status status = records ? open_records(job, path, records) : ttiw_out_of_memory(job->ctx);
    if (status == TTIW_OK)
        *out = records;
    else
        ttiw_shot_records_close(records);
    return status;
}

void ttiw_shot_records_close(ttiw_shot_records *records)
{
    if (!records)
        return;
    ttiw_records_release(&records->records);
    ttiw_relations_release(&records->relations);
    ttiw_settings_release(&records->settings);
    free(records->starts);
    free(records);
}

ttiw_status ttiw_shot_records_describe(const ttiw_shot_records *records, int64_t shot, ttiw_recorded_shot *info)
{
    if (!records)
        return TTIW_ERR_INPUT;
    const ttiw_records *own = &records->records;
    if (shot < 0 || shot >= own->index.shot_count)
        return ttiw_refuse(own->ctx, "there is no shot %" PRId64 "; they count from 0 to %" PRId64, shot,
                           own->index.shot_count - 1);
    const ttiw_indexed_shot *indexed = &own->index.shots[shot];
    ttiw_recorded_shot ours = {.shots = own->index.shot_count,
                               .number = indexed->source.shot,
                               .traces = indexed->traces,
                               .samples = (int64_t)floor(own->end / own->interval + 1e-9) + 1,
                               .sample_interval = own->interval};
    memcpy(ours.source, indexed->source.position, sizeof ours.source);
    return ttiw_export_result(own->ctx, info, &ours, sizeof ours);
}

ttiw_status ttiw_shot_records_read(ttiw_shot_records *records, int64_t shot, const ttiw_array *receivers,
                                   const ttiw_array *traces)
{
    ttiw_recorded_shot info = {sizeof info};
    TTIW_TRY(ttiw_shot_records_describe(records, shot, &info));
    ttiw_context *ctx = records->records.ctx;
    TTIW_GUARD(ctx);
    ttiw_view stations, gather;
    TTIW_TRY(ttiw_import_table(ctx, "receivers", receivers, info.traces, 4, &stations));
    TTIW_TRY(ttiw_import_table(ctx, "traces", traces, info.traces, info.samples, &gather));
    TTIW_SCOPED_SAMPLE_READER ttiw_sample_reader reader = {&records->records};
    TTIW_SCOPED double *samples = calloc((size_t)info.samples, sizeof *samples);
    if (!samples)
        return ttiw_out_of_memory(ctx);
    for (int64_t trace = 0; trace < info.traces; trace++) {
        TTIW_TRY(ttiw_read_samples(&reader, records->starts[shot] + trace));
        memset(samples, 0, (size_t)info.samples * sizeof *samples);
        ttiw_add_samples(&reader, info.samples, samples);
        for (int64_t k = 0; k < info.samples; k++)
            ttiw_view_set(&gather, trace, k, 0, samples[k]);
        for (int k = 0; k < 4; k++)
            ttiw_view_set(&stations, trace, k, 0, k < 3 ? reader.receiver.position[k] : reader.receiver.component);
    }
    return ttiw_segy_set_check(&records->records.files);
}
