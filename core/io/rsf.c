/* Madagascar's RSF: text of key=value pairs, the last of a key counting, with the data after it or in another file. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "io/formats.h"
#include "io/units.h"

enum { LONGEST_HEADER = 1 << 20, MOST_AXES = 9 };
static const char end_of_header[] = "\x0c\x0c\x04";

ttiw_rsf_word ttiw_rsf_value(const char *header, const char *key, int axis)
{
    char pattern[32];
    snprintf(pattern, sizeof pattern, axis ? "%s%d=" : "%s=", key, axis);
    const char *value = "";
    for (const char *at = header; (at = strstr(at, pattern)); at++)
        if (at == header || isspace((unsigned char)at[-1]))
            value = at + strlen(pattern);
    bool quoted = *value == '"';
    ttiw_rsf_word found;
    snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(value + quoted, quoted ? "\"\n" : " \t\r\n"),
             value + quoted);
    return found;
}

/* Leaves *number alone if the key is absent. */
static ttiw_status read_number(ttiw_context *ctx, const char *path, const char *header, const char *key, int axis,
                               double *number)
{
    ttiw_rsf_word value = ttiw_rsf_value(header, key, axis);
    if (value.text[0] && (!ttiw_parse_number(value.text, strlen(value.text), number) || !isfinite(*number)))
        return ttiw_refuse(ctx, "%s: the value '%.40s' of %s, for axis %d, is not a number", path, value.text, key,
                           axis);
    return TTIW_OK;
}

#define WHOLE_ORDERS "xyz|xzy|yxz|yzx|zxy|zyx|xz|zx"

/* By a label's first word: x, y or z; h for either horizontal axis; or a question mark. */
static char axis_of_label(ttiw_rsf_word label)
{
    static const char *const words[] = {"x|inline|easting", "y|crossline|xline|northing", "z|depth|vertical",
                                        "distance|lateral|horizontal|position|location|midpoint|offset|cmp|cdp"};
    label.text[strcspn(label.text, " _,([")] = '\0';
    for (size_t k = 0; k < TTIW_LENGTH(words); k++)
        if (ttiw_find_word(words[k], label.text) >= 0)
            return "xyzh"[k];
    return '?';
}

/*
 * Labels that name every axis are followed. Otherwise depth is the axis so labelled, or the fastest that is not
 * labelled as horizontal, and the others are x and then y, as is Madagascar's custom.
 */
static void settle_axes(ttiw_volume *volume)
{
    char *axes = volume->axes;
    if (ttiw_find_word(WHOLE_ORDERS, axes) >= 0)
        return;
    const char *depth = strrchr(axes, 'z') ? strrchr(axes, 'z') : strrchr(axes, '?');
    const int z = depth ? (int)(depth - axes) : volume->rank - 1;
    for (int a = volume->rank - 1, next = 'x'; a >= 0; a--)
        axes[a] = (char)(a == z ? 'z' : next++);
}

/* That release knew fewer labels, and followed them only if they named every axis. */
static void take_axes_of_release_1_0(const char *header, ttiw_volume *volume)
{
    for (int axis = 1; axis <= volume->rank; axis++) {
        const int label = ttiw_find_word("x|y|z|inline|crossline|depth", ttiw_rsf_value(header, "label", axis).text);
        volume->axes[volume->rank - axis] = (char)(label < 0 ? '?' : 'x' + label % 3);
    }
    static const char custom[] = "yxz";
    if (ttiw_find_word(WHOLE_ORDERS, volume->axes) < 0)
        memcpy(volume->axes, custom + 3 - volume->rank, (size_t)volume->rank);
}

static ttiw_status read_axis(ttiw_context *ctx, const char *header, int axis, ttiw_volume *volume)
{
    const int a = volume->rank - axis;
    const ttiw_rsf_word unit = ttiw_rsf_value(header, "unit", axis);
    const bool is_scaled = unit.text[0] && strcmp(unit.text, "degrees") != 0; /* Angle gathers keep their unit. */
    double spacing = 0, origin = NAN, scale = is_scaled ? ttiw_unit_size(unit.text) : 1;
    if (scale == 0) {
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "%s: unit%d is '%.40s', which is no known unit, so the axis is taken to be in metres or seconds; "
                 "grid.spacing and grid.origin override it",
                 volume->file.path, axis, unit.text);
        scale = 1;
    }
    TTIW_TRY(read_number(ctx, volume->file.path, header, "d", axis, &spacing));
    TTIW_TRY(read_number(ctx, volume->file.path, header, "o", axis, &origin));
    volume->grid.spacing[a] = spacing * scale;
    volume->placed[a] = !isnan(origin);
    volume->grid.origin[a] = isnan(origin) ? 0 : origin * scale;
    volume->axes[a] = axis_of_label(ttiw_rsf_value(header, "label", axis));
    return TTIW_OK;
}

static ttiw_status read_axes(ttiw_context *ctx, const char *header, ttiw_volume *volume)
{
    int64_t lengths[MOST_AXES], frames = 1;
    for (int axis = 1; axis <= MOST_AXES; axis++) {
        double length = axis > 1;
        TTIW_TRY(read_number(ctx, volume->file.path, header, "n", axis, &length));
        if (length < 1 || length > 1e15 || length != floor(length) ||
            (axis > 3 && __builtin_mul_overflow(frames, (int64_t)length, &frames)))
            return ttiw_refuse(ctx, "%s: n%d is missing or not a length; is this an RSF header?", volume->file.path,
                               axis);
        lengths[axis - 1] = (int64_t)length;
        if (length > 1 || axis == 1)
            volume->rank = TTIW_MIN(axis, 3);
    }
    volume->frames = frames > 1 ? frames : 0;
    for (int axis = 1; axis <= volume->rank; axis++) {
        volume->grid.shape[volume->rank - axis] = lengths[axis - 1];
        TTIW_TRY(read_axis(ctx, header, axis, volume));
    }
    settle_axes(volume);

    double mirrored = 0;
    TTIW_TRY(read_number(ctx, volume->file.path, header, "ttiwave_rotation", 0, &volume->grid.rotation));
    TTIW_TRY(read_number(ctx, volume->file.path, header, "ttiwave_mirrored", 0, &mirrored));
    volume->grid.mirrored = mirrored != 0;
    return TTIW_OK;
}

static ttiw_status read_encoding(ttiw_context *ctx, const char *header, ttiw_volume *volume)
{
    static const ttiw_encoding encodings[] = {{TTIW_IEEE, 4, 0},   {TTIW_IEEE, 8, 0},   {TTIW_SIGNED, 4, 0},
                                              {TTIW_SIGNED, 2, 0}, {TTIW_SIGNED, 1, 0}, {TTIW_UNSIGNED, 1, 0}};
    ttiw_rsf_word format = ttiw_rsf_value(header, "data_format", 0);
    bool native = strncmp(format.text, "native_", 7) == 0, xdr = strncmp(format.text, "xdr_", 4) == 0;
    int type = native || xdr ? ttiw_find_word("float|double|int|short|char|uchar", strchr(format.text, '_') + 1) : -1;
    if (type < 0)
        return ttiw_refuse(ctx, "%s: data_format is '%.40s'; convert it to native_float with sfdd", volume->file.path,
                           format.text);
    volume->encoding = encodings[type];
    volume->encoding.big_endian = xdr;
    return TTIW_OK;
}

/* A pair of files that has been moved still names the old place, so the header's own directory is tried too. */
static ttiw_status open_data(ttiw_context *ctx, const char *name, ttiw_volume *volume)
{
    const char *slash = strrchr(name, '/');
    TTIW_SCOPED char *named = ttiw_path_beside(volume->file.path, name);
    TTIW_SCOPED char *beside = ttiw_path_beside(volume->file.path, slash ? slash + 1 : name);
    if (!named || !beside)
        return ttiw_out_of_memory(ctx);
    ttiw_file data = {0};
    ttiw_status status =
        ttiw_file_open(ctx, access(named, F_OK) != 0 && access(beside, F_OK) == 0 ? beside : named, &data);
    if (status != TTIW_OK) {
        ttiw_prefix_message(ctx, "%s: its data file", volume->file.path);
        return status;
    }
    ttiw_file_close(&volume->file);
    volume->file = data;
    return TTIW_OK;
}

ttiw_status ttiw_rsf_open(ttiw_context *ctx, const ttiw_file_hints *hints, ttiw_volume *volume)
{
    size_t size = (size_t)TTIW_MIN(volume->file.size, LONGEST_HEADER);
    TTIW_SCOPED char *header = calloc(size + 1, 1);
    if (!header)
        return ttiw_out_of_memory(ctx);
    TTIW_TRY(ttiw_file_read(ctx, &volume->file, 0, header, size));
    char *end = strstr(header, end_of_header);
    if (end)
        *end = '\0';
    else if (volume->file.size > LONGEST_HEADER && strlen(header) == size)
        return ttiw_refuse(ctx, "%s: its header is longer than the limit of %d MiB", volume->file.path,
                           LONGEST_HEADER >> 20);
    TTIW_TRY(read_axes(ctx, header, volume));
    if (hints->as_release_1_0)
        take_axes_of_release_1_0(header, volume);
    TTIW_TRY(read_encoding(ctx, header, volume));
    ttiw_rsf_word in = ttiw_rsf_value(header, "in", 0);
    if (end && strcmp(in.text, "stdin") == 0)
        volume->offset = end - header + (int64_t)strlen(end_of_header);
    else if (in.text[0] && strcmp(in.text, "stdin") != 0)
        TTIW_TRY(open_data(ctx, in.text, volume));
    else
        return ttiw_refuse(ctx, "%s: names no data file with in=, and holds no data itself", volume->file.path);
    return ttiw_volume_fill_file(ctx, volume, false);
}

void ttiw_rsf_preamble(const ttiw_dataset *dataset, FILE *out)
{
    fprintf(out, "ttiwave\n");
    for (int n = 1; n <= dataset->rank; n++) {
        const ttiw_axis *axis = &dataset->axes[dataset->rank - n];
        fprintf(out, "\tn%d=%" PRId64 "\n", n, axis->length);
        if (axis->spacing > 0)
            fprintf(out, "\td%d=%.15g\n", n, axis->spacing);
        if (axis->spacing > 0 || axis->origin != 0)
            fprintf(out, "\to%d=%.15g\n", n, axis->origin);
        fprintf(out, "\tlabel%d=\"%s\"\n\tunit%d=\"%s\"\n", n, axis->label, n, axis->unit);
    }
    if (dataset->rotation != 0 || dataset->mirrored)
        fprintf(out, "\tttiwave_rotation=%.15g\n\tttiwave_mirrored=%d\n", dataset->rotation, dataset->mirrored);
    fprintf(out, "\tdata_format=\"native_float\"\n\tesize=4\n\tin=\"stdin\"\n\n%s", end_of_header);
}
