/* `convert`: a batch of traces at a time, to float32 in the format that the new name implies. */
#include <math.h>
#include <stdlib.h>

#include "files/input.h"
#include "json.h"

enum { BATCH_SAMPLES = 1 << 20 };

typedef struct conversion {
    const input *in;
    bool by_grid; /* Along x, y and z; otherwise in the stored order, with any trace headers kept. */
    ttiw_writer writer;
} conversion;

static bool has_headers(ttiw_format_id format)
{
    return format == TTIW_SEGY || format == TTIW_SU;
}

static ttiw_status describe_grid(const input *in, ttiw_dataset *dataset)
{
    const ttiw_grid *grid = &in->model.grid;
    if (in->kind == KIND_SNAPSHOTS && has_headers(dataset->format))
        return ttiw_refuse(in->ctx, "snapshots do not fit %s; use .npy or .rsf", ttiw_format_name(dataset->format));

    if (in->kind == KIND_SNAPSHOTS)
        dataset->axes[dataset->rank++] = (ttiw_axis){in->stored.frames, 0, 0, "frame", ""};
    for (int a = 0; a < 3; a++)
        if (has_headers(dataset->format) && grid->shape[a] > 1 && grid->spacing[a] <= 0)
            return ttiw_refuse(in->ctx, "%s does not hold its spacing, which %s needs; add grid.spacing=METRES",
                               in->path, ttiw_format_name(dataset->format));

    dataset->description = TTIW_VOLUME_DESCRIPTION;
    return ttiw_add_grid_axes(in->ctx, grid, dataset);
}

static ttiw_status describe_traces(const input *in, ttiw_dataset *dataset)
{
    if (has_headers(dataset->format) && !(in->interval > 0))
        return ttiw_refuse(in->ctx,
                           "%s does not hold a sample interval; add output.sample_interval=SECONDS, or for a model "
                           "grid.spacing=METRES",
                           in->path);
    if (dataset->format == TTIW_SU && in->segy.file && in->segy.metres != 1)
        return ttiw_refuse(in->ctx, "%s is in feet, which SU has no way to say; use .sgy", in->path);
    if (has_headers(dataset->format) && in->segy.file &&
        (in->settings.model.hints.coordinate_scalar != 0 || in->settings.model.hints.elevation_scalar != 0))
        return ttiw_refuse(in->ctx, "a gather's trace headers are copied as they are, scalars included");
    double own = in->stored.grid.spacing[TTIW_MAX(in->stored.rank, 1) - 1];
    if (own > 0 && fabs(in->interval - own) > 1e-9 * own)
        return ttiw_refuse(in->ctx, "%s is sampled every %g s, and convert does not resample", in->path, own);
    if (in->stored.frames > 0)
        dataset->axes[dataset->rank++] = (ttiw_axis){in->stored.frames, 0, 0, "frame", ""};
    for (int a = 0; a + 1 < in->stored.rank; a++)
        dataset->axes[dataset->rank++] =
            (ttiw_axis){in->stored.grid.shape[a], in->stored.grid.spacing[a], in->stored.grid.origin[a],
                        a + 2 < in->stored.rank ? "shot" : "trace", ""};
    dataset->axes[dataset->rank++] = (ttiw_axis){count_samples(in), in->interval, in->delay, "time", "s"};
    dataset->description = "ttiwave: converted traces.";
    return TTIW_OK;
}

static ttiw_status fetch(const conversion *c, int64_t trace, int64_t count, double *samples)
{
    const input *in = c->in;
    const int64_t *shape = in->model.grid.shape;
    for (int64_t k = 0; k < count && !c->by_grid; k++)
        TTIW_TRY(read_trace(in, trace + k, samples + k * count_samples(in)));
    for (int64_t run = 0; count > 0 && c->by_grid; trace += run, count -= run, samples += run * shape[2]) {
        ttiw_volume frame = frame_of(&in->model, trace / shape[1] / shape[0]);
        int64_t x = trace / shape[1] % shape[0], y = trace % shape[1],
                planes = y == 0 ? TTIW_MIN(count / shape[1], shape[0] - x) : 0;
        ttiw_box box = {{x, y, 0}, {x + TTIW_MAX(planes, 1), TTIW_MIN(y + count, shape[1]), shape[2]}};
        run = ttiw_box_nodes(&box) / shape[2];
        TTIW_TRY(ttiw_volume_status(in->ctx, &frame, ttiw_volume_read(&frame, &box, samples)));
    }
    return TTIW_OK;
}

static ttiw_status make_header(const conversion *c, int64_t trace, ttiw_segy_header *original,
                               ttiw_trace_header *header)
{
    const input *in = c->in;
    int64_t width = c->by_grid            ? in->model.grid.shape[1]
                    : in->stored.rank > 1 ? in->stored.grid.shape[in->stored.rank - 2]
                                          : 1;
    int64_t slow = trace / width, fast = trace % width;
    *header = (ttiw_trace_header){.shot = slow + 1, .channel = fast + 1};
    if (c->by_grid) {
        *header = ttiw_grid_trace_header(&in->model.grid, slow, fast);
    } else if (in->segy.file) {
        header->original = original;
        header->original_is_su = in->segy.su;
        return ttiw_segy_read_header(in->ctx, &in->segy, trace, original);
    }
    return TTIW_OK;
}

static ttiw_status copy_traces(const conversion *c, const ttiw_file *file)
{
    const ttiw_writer *writer = &c->writer;
    ttiw_context *ctx = c->in->ctx;
    int64_t length = writer->dataset.axes[writer->dataset.rank - 1].length,
            batch = TTIW_MIN(1 + BATCH_SAMPLES / (length + 64), writer->traces);
    TTIW_SCOPED double *wide = calloc((size_t)(batch * length), sizeof *wide);
    TTIW_SCOPED float *narrow = calloc((size_t)(batch * length), sizeof *narrow);
    TTIW_SCOPED ttiw_trace_header *headers = calloc((size_t)batch, sizeof *headers);
    TTIW_SCOPED ttiw_segy_header *originals = calloc((size_t)batch, sizeof *originals);
    if (!wide || !narrow || !headers || !originals)
        return ttiw_out_of_memory(ctx);
    for (int64_t first = 0; first < writer->traces; first += batch) {
        int64_t count = TTIW_MIN(batch, writer->traces - first);
        TTIW_TRY(fetch(c, first, count, wide));
        for (int64_t k = 0; k < count * length; k++) {
            narrow[k] = (float)wide[k];
            if (isinf(narrow[k]) && isfinite(wide[k]))
                return ttiw_refuse(ctx, "%s: trace %" PRId64 " holds %g, which float32 cannot", c->in->path,
                                   first + k / length + 1, wide[k]);
        }
        for (int64_t k = 0; k < count && writer->header_bytes; k++)
            TTIW_TRY(make_header(c, first + k, &originals[k], &headers[k]));
        TTIW_TRY(ttiw_writer_put(ctx, writer, file, first, count, headers, narrow));
        TTIW_TRY(ttiw_report_progress(
            ctx, &(ttiw_progress){sizeof(ttiw_progress), 0, 0, 1, first + count, writer->traces, 1}));
    }
    return TTIW_OK;
}

static void release_conversion(conversion *c)
{
    ttiw_writer_release(&c->writer);
}

ttiw_status command_convert(const invocation *call)
{
    const char *path = call->operands[1];
    TTIW_TRY(check_destination(call, path, "npy|rsf|sgy|segy|su|bin|raw|dat|f32"));
    SCOPED_INPUT input in = {0};
    TTIW_TRY(open_input(call, call->operands[0], flag_text(call, FLAG_KIND), &in));
    if (in.kind == KIND_IMAGE_GATHERS)
        return ttiw_refuse(call->ctx,
                           "%s holds common-image gathers, whose axes convert would lose; give output.gathers the "
                           "format that you need, or add --as gather to copy them as plain traces",
                           in.path);
    if (ttiw_same_file(path, in.stored.file.path))
        return ttiw_refuse(call->ctx, "%s holds the input's data, and would be overwritten; choose another name", path);
    ttiw_dataset dataset = {.format = ttiw_format_of(path), .big_endian_su = in.settings.model.hints.big_endian_su};
    const ttiw_grid_settings *grid = &in.settings.model.grid;
    const bool regridded = in.settings.model.hints.coordinate_scalar != 0 || grid->spacing.count > 0 ||
                           grid->origin.count > 0 || grid->rotation.stated || ttiw_is_given(grid->mirrored.from);
    bool keeps_headers = in.stored.format == dataset.format && in.segy.file && !regridded;
    conversion c __attribute__((cleanup(release_conversion))) = {&in, has_grid(&in) && !keeps_headers};
    TTIW_TRY(c.by_grid ? describe_grid(&in, &dataset) : describe_traces(&in, &dataset));
    dataset.feet = !c.by_grid && in.segy.file && in.segy.metres != 1;
    TTIW_TRY(ttiw_writer_create(call->ctx, &dataset, &c.writer));

    TTIW_SCOPED_DRAFT ttiw_draft draft = {0};
    TTIW_TRY(ttiw_draft_open(call->ctx, path, &draft));
    TTIW_TRY(copy_traces(&c, &draft.file));
    TTIW_TRY(ttiw_draft_publish(call->ctx, &draft, ttiw_writer_offset(&c.writer, c.writer.traces)));
    int64_t shape[5];
    for (int a = 0; a < dataset.rank; a++)
        shape[a] = dataset.axes[a].length;
    note("wrote %s: %" PRId64 " traces of %" PRId64 " samples, read as %s", path, c.writer.traces,
         shape[dataset.rank - 1], describe_input_kind(in.kind));
    if (has_flag(call, FLAG_JSON)) {
        json out = json_start();
        json_text(&out, "output", path);
        json_text(&out, "format", ttiw_format_name(dataset.format));
        json_text(&out, "kind", input_kind_name(in.kind));
        json_integers(&out, "stored_shape", shape, dataset.rank);
        json_close(&out);
    }
    return TTIW_OK;
}
