/* The public functions that read and write a model or an image. */
#include <math.h>
#include <stdlib.h>

#include "api/arrays.h"
#include "backend/device_array.h"
#include "base/array.h"
#include "job/resolve.h"

static ttiw_status import_values(ttiw_context *ctx, const ttiw_array *theirs, const int64_t shape[3], ttiw_view *view)
{
    ttiw_array array;
    TTIW_TRY(ttiw_import_array(ctx, theirs, &array));
    array = ttiw_with_three_axes(&array);
    *view = ttiw_view_of_array(&array);
    return memcmp(array.shape, shape, sizeof array.shape) == 0
               ? TTIW_OK
               : ttiw_refuse(ctx, "the values must have the grid's shape, [%" PRId64 "][%" PRId64 "][%" PRId64 "]",
                             shape[0], shape[1], shape[2]);
}

static ttiw_status read_values(ttiw_context *ctx, const ttiw_volume *volume, const ttiw_view *to)
{
    enum { PIECE_NODES = 1 << 22 };
    const ttiw_box whole = ttiw_whole_box(volume->grid.shape);
    TTIW_SCOPED double *values = malloc((size_t)TTIW_MIN(ttiw_box_nodes(&whole), PIECE_NODES) * sizeof *values);
    if (!values)
        return ttiw_out_of_memory(ctx);
    for (ttiw_box piece = {0}; ttiw_next_piece(&whole, PIECE_NODES, &piece);) {
        const ttiw_view from = ttiw_packed_view(&piece, TTIW_FLOAT64, values),
                        part = ttiw_view_of_piece(to, &whole, &piece);
        TTIW_TRY(ttiw_volume_status(ctx, volume, ttiw_volume_read(volume, &piece, values)));
        ttiw_copy_view(&part, &from, &piece);
        TTIW_TRY(ttiw_poll(ctx));
    }
    return TTIW_OK;
}

ttiw_status ttiw_read_volume(const ttiw_job *job, const char *path, ttiw_volume_grid *grid, const ttiw_array *values)
{
    if (!job || !path)
        return job ? ttiw_refuse(job->ctx, "the path is NULL") : TTIW_ERR_INPUT;
    ttiw_context *ctx = job->ctx;
    TTIW_GUARD(ctx);
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    TTIW_SCOPED_VOLUME ttiw_volume volume = {0};
    TTIW_TRY(ttiw_resolve_settings(job, &settings));
    TTIW_TRY(ttiw_volume_open(ctx, path, &settings.model.hints, &volume));
    ttiw_volume_grid ours = {.rotation = volume.grid.rotation, .mirrored = volume.grid.mirrored};
    memcpy(ours.shape, volume.grid.shape, sizeof ours.shape);
    memcpy(ours.spacing, volume.grid.spacing, sizeof ours.spacing);
    memcpy(ours.origin, volume.grid.origin, sizeof ours.origin);
    ttiw_view view;
    if (values) {
        TTIW_TRY(import_values(ctx, values, ours.shape, &view));
        TTIW_TRY(read_values(ctx, &volume, &view));
    }
    return ttiw_export_result(ctx, grid, &ours, sizeof ours);
}

static ttiw_status import_grid(ttiw_context *ctx, const ttiw_volume_grid *theirs, bool needs_spacing, ttiw_grid *grid)
{
    ttiw_volume_grid given = {0};
    if (theirs)
        TTIW_TRY(ttiw_import_request(ctx, &given, sizeof given, theirs));
    *grid = (ttiw_grid){.rotation = given.rotation, .mirrored = given.mirrored != 0};
    for (int a = 0; a < 3; a++) {
        grid->shape[a] = given.shape[a];
        grid->spacing[a] = given.spacing[a];
        grid->origin[a] = given.origin[a];
        if (given.shape[a] < 1 || given.spacing[a] < 0 ||
            !isfinite(given.spacing[a] + given.origin[a] + given.rotation))
            return ttiw_refuse(ctx,
                               "the grid needs its struct_size, a shape, and a spacing and an origin that are finite");
        if (needs_spacing && given.shape[a] > 1 && given.spacing[a] == 0)
            return ttiw_refuse(ctx, "SEG-Y and SU need the spacing along %c", "xyz"[a]);
    }
    return TTIW_OK;
}

static ttiw_status write_planes(ttiw_context *ctx, const ttiw_grid *grid, const ttiw_view *from,
                                const ttiw_writer *writer, const ttiw_file *file)
{
    const int64_t rows = grid->shape[1], depths = grid->shape[2];
    TTIW_SCOPED float *samples = calloc((size_t)(rows * depths), sizeof *samples);
    TTIW_SCOPED ttiw_trace_header *headers = calloc((size_t)rows, sizeof *headers);
    if (!samples || !headers)
        return ttiw_out_of_memory(ctx);
    for (int64_t x = 0; x < grid->shape[0]; x++) {
        for (int64_t y = 0; y < rows; y++) {
            headers[y] = ttiw_grid_trace_header(grid, x, y);
            for (int64_t z = 0; z < depths; z++)
                TTIW_TRY(ttiw_narrow_sample(ctx, ttiw_view_get(from, x, y, z), &samples[y * depths + z]));
        }
        TTIW_TRY(ttiw_writer_put(ctx, writer, file, x * rows, rows, headers, samples));
        TTIW_TRY(ttiw_poll(ctx));
    }
    return TTIW_OK;
}

ttiw_status ttiw_write_volume(const ttiw_job *job, const char *path, const ttiw_volume_grid *grid,
                              const ttiw_array *values)
{
    if (!job || !path)
        return job ? ttiw_refuse(job->ctx, "the path is NULL") : TTIW_ERR_INPUT;
    ttiw_context *ctx = job->ctx;
    TTIW_GUARD(ctx);
    if (!ttiw_has_extension(path, "npy|rsf|sgy|segy|su|bin|raw|dat|f32"))
        return ttiw_refuse(ctx, "%s: the name must end in .sgy, .segy, .su, .rsf, .npy, or for raw floats .bin", path);
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    ttiw_grid ours;
    ttiw_view view;
    TTIW_TRY(ttiw_resolve_settings(job, &settings));
    TTIW_TRY(import_grid(ctx, grid, ttiw_has_trace_headers(path), &ours));
    TTIW_TRY(import_values(ctx, values, ours.shape, &view));
    ttiw_dataset dataset = {.format = ttiw_format_of(path),
                            .big_endian_su = settings.model.hints.big_endian_su,
                            .description = TTIW_VOLUME_DESCRIPTION};
    TTIW_SCOPED_WRITER ttiw_writer writer = {0};
    TTIW_SCOPED_DRAFT ttiw_draft draft = {0};
    TTIW_TRY(ttiw_add_grid_axes(ctx, &ours, &dataset));
    TTIW_TRY(ttiw_writer_create(ctx, &dataset, &writer));
    TTIW_TRY(ttiw_check_writable(ctx, path));
    TTIW_TRY(ttiw_draft_open(ctx, path, &draft));
    TTIW_TRY(write_planes(ctx, &ours, &view, &writer, &draft.file));
    return ttiw_draft_publish(ctx, &draft, ttiw_writer_offset(&writer, writer.traces));
}
