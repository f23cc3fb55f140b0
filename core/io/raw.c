/* Raw float32 with no header. */
#include "io/formats.h"

static ttiw_status check_byte_order(ttiw_context *ctx, const ttiw_volume *volume)
{
    enum { PLACES = 16, VALUES = 256 };
    int64_t wild[2] = {0, 0}, values = volume->file.size / 4, count = TTIW_MIN(values, VALUES);
    for (int place = 0; place < PLACES; place++) {
        float sample[VALUES];
        TTIW_TRY(
            ttiw_file_read(ctx, &volume->file, (values - count) / (PLACES - 1) * place * 4, sample, (size_t)count * 4));
        for (int big = 0; big < 2; big++)
            wild[big] += ttiw_count_wild(sample, count, big);
    }
    if (wild[0] > 4 * wild[1])
        return ttiw_refuse(ctx,
                           "%s: its values make sense only as big-endian; set model.byte_order = big, or little "
                           "to insist",
                           volume->file.path);
    return TTIW_OK;
}

ttiw_status ttiw_raw_open(ttiw_context *ctx, const ttiw_file_hints *hints, ttiw_volume *volume)
{
    const char *axes = hints->axes ? hints->axes : "xyz";
    if (hints->shape[0] == 0)
        return ttiw_refuse(ctx, "%s: is not .npy, SEG-Y, SU or RSF, and as raw float32 it needs grid.shape",
                           volume->file.path);
    if (strlen(axes) == 2 && hints->shape[1] > 1)
        return ttiw_refuse(ctx, "%s: model.axes = %s is for 2-D models, and ny is %" PRId64, volume->file.path, axes,
                           hints->shape[1]);
    volume->rank = (int)strlen(axes);
    for (int a = 0; a < volume->rank; a++)
        volume->grid.shape[a] = hints->shape[axes[a] - 'x'];
    volume->encoding = (ttiw_encoding){TTIW_IEEE, 4, hints->big_endian};
    if (ttiw_volume_fill_file(ctx, volume, false) != TTIW_OK) {
        bool doubled = (double)volume->file.size ==
                       8.0 * (double)hints->shape[0] * (double)hints->shape[1] * (double)hints->shape[2];
        return ttiw_refuse(ctx, "%s; %s", ctx->message,
                           doubled ? "it may be float64, which needs saving as .npy" : "check grid.shape");
    }
    return hints->order_stated ? TTIW_OK : check_byte_order(ctx, volume);
}
