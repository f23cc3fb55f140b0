/* Picks a file's format and opens it. */
#include "io/formats.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

ttiw_format_id ttiw_format_of(const char *path)
{
    if (ttiw_has_extension(path, "npy"))
        return TTIW_NPY;
    if (ttiw_has_extension(path, "rsf"))
        return TTIW_RSF;
    if (ttiw_has_extension(path, "su"))
        return TTIW_SU;
    return ttiw_has_extension(path, "sgy|segy|seg-y|seg") ? TTIW_SEGY : TTIW_RAW;
}

bool ttiw_has_trace_headers(const char *path)
{
    return path && (ttiw_format_of(path) == TTIW_SEGY || ttiw_format_of(path) == TTIW_SU);
}

const char *ttiw_format_name(ttiw_format_id format)
{
    static const char *const names[] = {"raw", "npy", "RSF", "SEG-Y", "SU", "array", "constant", "random", "layers"};
    return names[format];
}

/* A file of unknown extension is raw if it has a raw file's size. Otherwise its contents may be .npy or SEG-Y. */
static ttiw_format_id recognise(ttiw_context *ctx, const ttiw_file *file, const ttiw_file_hints *hints)
{
    ttiw_format_id format = ttiw_format_of(file->path);
    double raw_bytes = 4.0 * (double)hints->shape[0] * (double)hints->shape[1] * (double)hints->shape[2];
    if (format != TTIW_RAW || (double)file->size == raw_bytes)
        return format;
    char magic[6];
    if (ttiw_read_at(file, 0, magic, sizeof magic) == 0 && memcmp(magic, "\x93NUMPY", sizeof magic) == 0)
        return TTIW_NPY;
    TTIW_SCOPED_SEGY ttiw_segy trial = {0};
    return ttiw_segy_lay_out(ctx, file, false, &trial) == TTIW_OK ? TTIW_SEGY : TTIW_RAW;
}

int64_t ttiw_peek(const char *path, char *start, size_t size)
{
    struct stat about;
    const int descriptor = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return 0;
    const ssize_t count = pread(descriptor, start, size, 0);
    close(descriptor);
    return TTIW_MAX(count, 0);
}

ttiw_status ttiw_name_foreign_format(ttiw_context *ctx, const char *path, ttiw_status status)
{
    static const char unpack[] = "unpack it first", export[] = "save the array as .npy";
    static const char *const formats[][3] = {
        {"\x1f\x8b\x08", "compressed with gzip", unpack},
        {"BZh", "compressed with bzip2", unpack},
        {"\xfd\x37zXZ", "compressed with xz", unpack},
        {"\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
        {"PK\x03\x04", "a compressed archive, such as .zip, .npz or .xlsx", "unpack it, or save a table as CSV"},
        {"\x89HDF", "HDF5 or netCDF", export},
        {"CDF\x01", "netCDF", export},
        {"CDF\x02", "netCDF", export},
        {"MATLAB ", "a MATLAB file", export}};
    char start[8] = {0};
    if (status == TTIW_ERR_INPUT)
        ttiw_peek(path, start, sizeof start);
    for (size_t k = 0; k < TTIW_LENGTH(formats); k++)
        if (memcmp(start, formats[k][0], strlen(formats[k][0])) == 0)
            ttiw_set_message(ctx, "%s: is %s, which is not read; %s", path, formats[k][1], formats[k][2]);
    return status;
}

static ttiw_status open_as(ttiw_context *ctx, const char *path, const ttiw_file_hints *hints, bool model,
                           ttiw_volume *out)
{
    *out = (ttiw_volume){.grid.shape = {1, 1, 1}};
    TTIW_TRY(ttiw_file_open(ctx, path, &out->file));
    out->format = recognise(ctx, &out->file, hints);
    switch (out->format) {
    case TTIW_NPY:
        return ttiw_npy_open(ctx, out);
    case TTIW_RSF:
        return ttiw_rsf_open(ctx, hints, out);
    case TTIW_SEGY:
    case TTIW_SU:
        return model ? ttiw_segy_open_model(ctx, hints, out) : ttiw_segy_open_traces(ctx, hints, out);
    default:
        return ttiw_raw_open(ctx, hints, out);
    }
}

ttiw_status ttiw_volume_open_stored(ttiw_context *ctx, const char *path, const ttiw_file_hints *hints, ttiw_volume *out)
{
    return ttiw_name_foreign_format(ctx, path, open_as(ctx, path, hints, false, out));
}

ttiw_status ttiw_volume_open(ttiw_context *ctx, const char *path, const ttiw_file_hints *hints, ttiw_volume *out)
{
    TTIW_TRY(ttiw_name_foreign_format(ctx, path, open_as(ctx, path, hints, true, out)));
    if (out->format == TTIW_RAW)
        TTIW_TRY(ttiw_raw_check_shape(ctx, out));
    if (out->format == TTIW_SEGY || out->format == TTIW_SU || ttiw_volume_arrange(ctx, out, hints->axes) == TTIW_OK)
        return TTIW_OK;
    ttiw_prefix_message(ctx, "%s", path);
    return TTIW_ERR_INPUT;
}

ttiw_status ttiw_volume_fill_file(ttiw_context *ctx, ttiw_volume *volume, bool first_axis_fastest)
{
    int64_t bytes = volume->encoding.size, present = volume->file.size - volume->offset;
    bool overflow = false;
    for (int k = 0; k < volume->rank; k++) {
        int a = first_axis_fastest ? k : volume->rank - 1 - k;
        volume->strides[a] = bytes;
        overflow |= __builtin_mul_overflow(bytes, volume->grid.shape[a], &bytes);
    }
    overflow |= __builtin_mul_overflow(bytes, TTIW_MAX(volume->frames, 1), &bytes);
    if (!overflow && bytes == present && bytes > 0)
        return TTIW_OK;
    const int64_t *shape = volume->grid.shape;
    return ttiw_refuse(
        ctx, "%s: holds %" PRId64 " bytes of data, but %" PRId64 " x %" PRId64 " x %" PRId64 " values of %s take %.15g",
        volume->file.path, present, shape[0], shape[1], shape[2], ttiw_encoding_name(volume->encoding),
        (double)shape[0] * (double)shape[1] * (double)shape[2] * volume->encoding.size *
            (double)TTIW_MAX(volume->frames, 1));
}
