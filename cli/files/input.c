#include "files/input.h"

#include <math.h>
#include <stdlib.h>

#include "files/image_gathers.h"

enum { SAMPLED_TRACES = 499, POLL_TRACES = 1024 };

const char *input_kind_name(input_kind kind)
{
    static const char *const names[] = {"model", "gather", "snapshots", "image_gathers"};
    return names[kind];
}

const char *describe_input_kind(input_kind kind)
{
    static const char *const words[] = {"a model", "a gather", "snapshots", "common-image gathers"};
    return words[kind];
}

int64_t count_samples(const input *in)
{
    return in->stored.grid.shape[TTIW_MAX(in->stored.rank, 1) - 1];
}

int64_t count_traces(const input *in)
{
    const int64_t *shape = in->stored.grid.shape;
    return shape[0] * shape[1] * shape[2] / count_samples(in) * TTIW_MAX(in->stored.frames, 1);
}

ttiw_volume frame_of(const ttiw_volume *volume, int64_t frame)
{
    ttiw_volume one = *volume;
    one.offset += frame * one.grid.shape[0] * one.grid.shape[1] * one.grid.shape[2] * one.encoding.size;
    one.frames = 0;
    return one;
}

ttiw_status read_trace(const input *in, int64_t trace, double *samples)
{
    ttiw_box box = ttiw_whole_box(in->stored.grid.shape);
    for (int a = in->stored.rank - 2; a >= 0; trace /= in->stored.grid.shape[a--]) {
        box.lo[a] = trace % in->stored.grid.shape[a];
        box.hi[a] = box.lo[a] + 1;
    }
    ttiw_volume frame = frame_of(&in->stored, trace);
    return ttiw_volume_status(in->ctx, &frame, ttiw_volume_read(&frame, &box, samples));
}

ttiw_status measure_values(const input *in, int64_t most_traces, statistics *out)
{
    int64_t traces = count_traces(in), samples = count_samples(in), taken = TTIW_MIN(traces, most_traces);
    TTIW_SCOPED double *values = calloc((size_t)samples, sizeof *values);
    if (!values)
        return ttiw_out_of_memory(in->ctx);
    *out = (statistics){INFINITY, -INFINITY};
    for (int64_t k = 0; k < taken; k++) {
        TTIW_TRY(read_trace(in, taken == traces ? k : (int64_t)((double)k * (double)traces / (double)taken), values));
        for (const double *value = values; value < values + samples; value++) {
            out->not_finite += !isfinite(*value);
            if (isfinite(*value))
                *out = (statistics){TTIW_MIN(out->least, *value), TTIW_MAX(out->greatest, *value), out->mean + *value,
                                    out->rms + *value * *value, out->not_finite};
        }
        if (k % POLL_TRACES == 0)
            TTIW_TRY(ttiw_poll(in->ctx));
    }
    double finite = (double)(taken * samples - out->not_finite);
    out->mean /= finite;
    out->rms = sqrt(out->rms / finite);
    return TTIW_OK;
}

ttiw_status read_place(const input *in, int64_t trace, trace_place *place)
{
    ttiw_file_hints hints = in->settings.model.hints;
    ttiw_segy_header header;
    TTIW_TRY(ttiw_segy_read_header(in->ctx, &in->segy, trace, &header));
    place->shot = ttiw_segy_field(&header, hints.shot_byte, 4);
    for (int a = 0; a < 2; a++) {
        place->source[a] = in->segy.metres * ttiw_segy_scaled(&header, TTIW_TRACE_SOURCE_X + 4 * a,
                                                              TTIW_TRACE_COORDINATE_SCALAR, hints.coordinate_scalar);
        place->receiver[a] = in->segy.metres * ttiw_segy_scaled(&header, TTIW_TRACE_RECEIVER_X + 4 * a,
                                                                TTIW_TRACE_COORDINATE_SCALAR, hints.coordinate_scalar);
    }
    return TTIW_OK;
}

ttiw_station source_of(const trace_place *place)
{
    return (ttiw_station){{place->source[0], place->source[1]}, .shot = place->shot};
}

bool same_shot(const trace_place *a, const trace_place *b)
{
    const ttiw_station sources[] = {source_of(a), source_of(b)};
    return ttiw_is_same_shot(&sources[0], &sources[1], TTIW_MOST_JITTER);
}

static ttiw_status find_offsets(const input *in, bool *found)
{
    for (int64_t k = 0; k < 3; k++) {
        trace_place place;
        TTIW_TRY(read_place(in, k * (in->segy.traces - 1) / 2, &place));
        *found |= (place.receiver[0] != 0 || place.receiver[1] != 0) &&
                  (place.receiver[0] != place.source[0] || place.receiver[1] != place.source[1]);
    }
    return TTIW_OK;
}

/* Recorded traces swing about zero and, in SEG-Y, have receivers apart from their sources. */
static ttiw_status guess_kind(input *in)
{
    statistics values;
    TTIW_TRY(measure_values(in, SAMPLED_TRACES, &values));
    bool swings = values.least <= 0 && fabs(values.mean) <= 0.02 * values.rms, offsets = !in->segy.file;
    if (in->segy.file)
        TTIW_TRY(find_offsets(in, &offsets));
    bool gridded =
        in->settings.model.grid.spacing.count > 0 || in->settings.model.hints.axes || in->stored.format == TTIW_RAW;
    bool timed = in->settings.time.sample_interval.stated;
    in->kind = in->stored.frames > 0                                   ? KIND_SNAPSHOTS
               : gridded                                               ? KIND_MODEL
               : timed || count_traces(in) == 1 || (swings && offsets) ? KIND_GATHER
                                                                       : KIND_MODEL;
    return TTIW_OK;
}

static void apply_triple(const ttiw_numbers *value, double y_if_two, double out[3])
{
    for (int a = 0; a < 3 && value->count > 0; a++)
        out[a] = value->count == 2 && a == 1 ? y_if_two : value->values[a * (value->count - 1) / 2];
}

static ttiw_status open_grid(input *in)
{
    ttiw_file_hints hints = in->settings.model.hints;
    ttiw_grid *grid = &in->model.grid;
    if (in->stored.frames > 0) {
        TTIW_TRY(ttiw_volume_open_stored(in->ctx, in->path, &hints, &in->model));
        in->model.frames = 0;
        TTIW_TRY(ttiw_volume_arrange(in->ctx, &in->model, hints.axes));
    } else {
        TTIW_TRY(ttiw_volume_open(in->ctx, in->path, &hints, &in->model));
    }
    const ttiw_grid_settings *given = &in->settings.model.grid;
    apply_triple(&given->spacing, given->spacing.count > 0 ? given->spacing.values[0] : 0, grid->spacing);
    apply_triple(&given->origin, 0, grid->origin);
    const bool moved = given->origin.count > 0;
    grid->line.step = grid->spacing[0];
    if (moved || given->rotation.stated)
        grid->line.count = 0;
    grid->rotation = ttiw_number_or(given->rotation, moved ? 0 : grid->rotation);
    grid->mirrored = moved || ttiw_is_given(given->mirrored.from) ? given->mirrored.on : grid->mirrored;
    return TTIW_OK;
}

ttiw_status load_file_settings(const invocation *call, ttiw_settings *settings)
{
    TTIW_TRY(load_settings(call, NULL, settings));
    for (const ttiw_setting_entry *entry = settings->entries; entry < settings->entries + settings->entry_count;
         entry++) {
        if (entry->from.given && !(entry->topics & TTIW_ABOUT_ANY_FILE))
            return ttiw_reject(
                call->ctx, &entry->from,
                "only a job uses that key; a lone file takes those that say how it is stored and where its grid lies");
    }
    return TTIW_OK;
}

ttiw_status open_input(const invocation *call, const char *path, const char *kind, input *in)
{
    *in = (input){.ctx = call->ctx, .path = path};
    TTIW_TRY(load_file_settings(call, &in->settings));
    ttiw_file_hints hints = in->settings.model.hints;
    TTIW_TRY(ttiw_volume_open_stored(in->ctx, in->path, &hints, &in->stored));
    if (in->stored.format == TTIW_SEGY || in->stored.format == TTIW_SU)
        TTIW_TRY(ttiw_segy_inspect(in->ctx, &in->stored.file, in->stored.format == TTIW_SU, &hints, &in->segy));
    int last = TTIW_MAX(in->stored.rank, 1) - 1;
    in->interval = ttiw_number_or(in->settings.time.sample_interval, in->stored.grid.spacing[last]);
    in->delay = in->stored.grid.origin[last];

    if (!has_flag(call, FLAG_KIND) && recognise_image_gathers(in)) {
        in->kind = KIND_IMAGE_GATHERS;
        return measure_image_gathers(in);
    }
    const int asked = kind ? ttiw_find_word("model|gather", kind) : KIND_MODEL;
    if (asked < 0)
        return ttiw_refuse(in->ctx, "--as %s: it must be model or gather", kind);
    in->kind = asked == KIND_GATHER ? KIND_GATHER : in->stored.frames > 0 ? KIND_SNAPSHOTS : KIND_MODEL;
    if (!kind)
        TTIW_TRY(guess_kind(in));
    ttiw_status status = in->kind == KIND_GATHER ? TTIW_OK : open_grid(in);
    if (status != TTIW_ERR_INPUT || kind || !in->segy.file)
        return status;
    note("taken as plain traces, since it is no regular volume: %s", ttiw_context_message(in->ctx));
    in->kind = KIND_GATHER;
    return TTIW_OK;
}

void close_input(input *in)
{
    ttiw_segy_release(&in->segy);
    ttiw_volume_close(&in->stored);
    ttiw_volume_close(&in->model);
    ttiw_settings_release(&in->settings);
}
