#include "summary_survey.h"

#include <math.h>
#include <stdlib.h>

static void widen(double range[2], double value)
{
    range[0] = fmin(range[0], value);
    range[1] = fmax(range[1], value);
}

static ttiw_status measure_shot(const ttiw_shot *shot, int64_t *fold, field_survey *out)
{
    TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
    TTIW_TRY(ttiw_survey_geometry(out->survey, shot, &geometry));
    widen(out->shot_numbers, (double)shot->sources.shot);
    for (int64_t s = 0; s < geometry.source_count; s++) {
        const double *source = geometry.sources[s].position;
        widen(out->source_depths, source[2]);
        for (int64_t r = 0; r < geometry.receiver_count; r++) {
            const double *receiver = geometry.receivers[r].position;
            const int64_t bin = bin_of_midpoint(&out->bins, source, receiver);
            widen(out->receiver_depths, receiver[2]);
            widen(out->offsets, hypot(receiver[0] - source[0], receiver[1] - source[1]));
            if (bin >= 0 && ++fold[bin] > out->greatest_fold)
                out->greatest_fold = fold[bin];
        }
    }
    return ttiw_poll(out->survey->ctx);
}

ttiw_status measure_field_survey(const ttiw_survey *survey, field_survey *out)
{
    if (!(survey->receivers.records || survey->receivers.relations) || survey->sources.count == 0)
        return TTIW_OK;
    *out = (field_survey){
        survey, {INFINITY, -INFINITY}, {INFINITY, -INFINITY}, {INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    TTIW_TRY(choose_bins(survey, &out->bins, &(bool){0}));
    TTIW_SCOPED int64_t *fold = calloc((size_t)(out->bins.count[0] * out->bins.count[1]), sizeof *fold);
    if (!fold)
        return ttiw_out_of_memory(survey->ctx);
    for (const ttiw_shot *shot = survey->shots; shot < survey->shots + survey->shot_count; shot++)
        TTIW_TRY(measure_shot(shot, fold, out));
    return TTIW_OK;
}

static short_text as_range(const double range[2])
{
    short_text out;
    snprintf(out.text, sizeof out.text, range[0] == range[1] ? "%.10g" : "%.10g to %.10g", range[0], range[1]);
    return out;
}

/* Six digits are enough for a length. */
static short_text in_metres(const double range[2])
{
    short_text out;
    snprintf(out.text, sizeof out.text, range[0] == range[1] ? "%g m" : "%g to %g m", range[0], range[1]);
    return out;
}

static bool is_used(const ttiw_records *records, ttiw_trace_kind kind)
{
    return records->counts[kind] > 0 && records->kinds >> kind & 1;
}

static void print_records(const ttiw_records *records)
{
    printf("records     %" PRId64 " traces in %" PRId64 " file(s)", records->files.traces, records->files.count);
    if (isfinite(records->end))
        printf(", from %g to %g s", records->start, records->end);
    const char *before = "\ncomponents  ";
    for (ttiw_trace_kind kind = 0; kind < TTIW_TRACE_KINDS; kind++) {
        if (records->counts[kind] == 0)
            continue;
        printf("%s%" PRId64 " %s%s", before, records->counts[kind], ttiw_trace_kind_name(kind),
               is_used(records, kind) ? "" : " (not used)");
        before = ", ";
    }
    printf("\n");
}

void print_field_survey(const field_survey *field)
{
    const ttiw_survey *survey = field->survey;
    if (!survey)
        return;
    if (survey->receivers.records)
        print_records(survey->receivers.records);
    printf("shots       numbered %s, with %s traces each\n", as_range(field->shot_numbers).text,
           as_range((double[]){(double)survey->fewest_receivers, (double)survey->most_receivers}).text);
    printf("offsets     %s\n", in_metres(field->offsets).text);
    printf("depths      sources at %s, receivers at %s\n", in_metres(field->source_depths).text,
           in_metres(field->receiver_depths).text);
    printf("fold        up to %" PRId64 ", in bins of %.4g", field->greatest_fold, field->bins.size[0]);
    if (isfinite(field->bins.size[1]))
        printf(" x %.4g", field->bins.size[1]);
    printf(" m; `ttiwave plot --map` draws it\n");
}

static void add_records(json *out, const ttiw_records *records)
{
    json_integer(out, "files", records->files.count);
    json_numbers(out, "time_range", (double[]){records->start, records->end}, 2);
    json_list(out, "components");
    for (ttiw_trace_kind kind = 0; kind < TTIW_TRACE_KINDS; kind++) {
        if (records->counts[kind] == 0)
            continue;
        json_object(out, NULL);
        json_text(out, "name", ttiw_trace_kind_name(kind));
        json_integer(out, "traces", records->counts[kind]);
        json_boolean(out, "used", is_used(records, kind));
        json_close(out);
    }
    json_close(out);
}

void add_field_survey(json *out, const field_survey *field)
{
    const ttiw_survey *survey = field->survey;
    if (!survey)
        return;
    json_object(out, "survey");
    if (survey->receivers.records)
        add_records(out, survey->receivers.records);
    json_numbers(out, "shot_numbers", field->shot_numbers, 2);
    json_integers(out, "traces_per_shot", (int64_t[]){survey->fewest_receivers, survey->most_receivers}, 2);
    json_numbers(out, "offsets", field->offsets, 2);
    json_numbers(out, "source_depths", field->source_depths, 2);
    json_numbers(out, "receiver_depths", field->receiver_depths, 2);
    json_integer(out, "greatest_fold", field->greatest_fold);
    json_numbers(out, "bin_size", field->bins.size, 2);
    json_close(out);
}
