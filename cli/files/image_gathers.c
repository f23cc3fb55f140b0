#include "files/image_gathers.h"

#include <math.h>
#include <string.h>

enum { TRACE_PLACE = 21, LONGEST_HEADER = 1 << 16 };

/* Reads "LABEL FIRST STEP UNIT" at *text, and moves past the semicolon after it. Returns which label it is, or -1. */
static int parse_npy_axis(const char **text, const char *labels, double *origin, double *step)
{
    char label[16], first[32], second[32];
    bool whole = sscanf(*text, "%15s %31s %31s", label, first, second) == 3 &&
                 ttiw_parse_number(first, strlen(first), origin) && ttiw_parse_number(second, strlen(second), step);
    *text += strcspn(*text, ";");
    *text += **text == ';';
    return whole && isfinite(*origin) && isfinite(*step) ? ttiw_find_word(labels, label) : -1;
}

static bool parse_npy(const char *header, image_gathers *axes)
{
    static const char marker[] = "# axes:";
    const char *text = strstr(header, marker);
    if (!text || text > header + strcspn(header, "\n"))
        return false;
    text += strlen(marker);
    int place = parse_npy_axis(&text, "x|place", &axes->origin[PLACES], &axes->step[PLACES]);
    int bin = parse_npy_axis(&text, "angle|offset", &axes->origin[BINS], &axes->step[BINS]);
    axes->along_x = place == 0;
    axes->by_angle = bin == 0;
    return place >= 0 && bin >= 0 && parse_npy_axis(&text, "z", &axes->origin[DEPTHS], &axes->step[DEPTHS]) == 0;
}

/* Which of the words an axis's label starts with, or -1. */
static int find_label(const char *words, const char *header, int axis)
{
    ttiw_rsf_word label = ttiw_rsf_value(header, "label", axis);
    label.text[strcspn(label.text, " \t")] = '\0';
    return ttiw_find_word(words, label.text);
}

/* The reader of volumes gives the axes, but drops the slowest if there is only one gather. */
static bool parse_rsf(const char *header, image_gathers *axes)
{
    int bin = find_label("angle|offset", header, 2);
    const ttiw_rsf_word first = ttiw_rsf_value(header, "o", 3);
    axes->by_angle = bin == 0;
    axes->along_x =
        find_label("x", header, 3) == 0 && ttiw_parse_number(first.text, strlen(first.text), &axes->origin[PLACES]);
    return bin >= 0 && find_label("z|depth", header, 1) >= 0;
}

static __attribute__((nonnull)) bool text_header_says(const char *header, const char *words)
{
    uint8_t ebcdic[64];
    const size_t length = strlen(words);
    for (size_t k = 0; k < length; k++)
        ebcdic[k] = ttiw_to_ebcdic(words[k]);
    return memmem(header, TTIW_TEXT_HEADER_BYTES, ebcdic, length) ||
           memmem(header, TTIW_TEXT_HEADER_BYTES, words, length);
}

bool recognise_image_gathers(input *in)
{
    enum { NPY_DICTIONARY = 12 }; /* The bytes before it can be zero. */
    TTIW_SCOPED_FILE ttiw_file file = {0};
    char header[LONGEST_HEADER + 1] = {0};
    if (ttiw_file_open(in->ctx, in->path, &file) != TTIW_OK ||
        ttiw_read_at(&file, 0, header, (size_t)TTIW_MIN(file.size, LONGEST_HEADER)) != 0)
        return false;
    image_gathers *axes = &in->gathers;
    switch (in->stored.format) {
    case TTIW_NPY:
        return parse_npy(header + NPY_DICTIONARY, axes);
    case TTIW_RSF:
        return parse_rsf(header, axes);
    case TTIW_SEGY:
        axes->by_angle = text_header_says(header, "common-image gathers by angle");
        return axes->by_angle || text_header_says(header, "common-image gathers by offset");
    default:
        return false;
    }
}

/* A gather's traces are those up to the first of another place. */
static ttiw_status count_bins(const input *in, int64_t *bins)
{
    if (!in->segy.file) {
        *bins = in->stored.rank > 1 ? in->stored.grid.shape[in->stored.rank - 2] : 1;
        return TTIW_OK;
    }
    ttiw_segy_header first, header;
    TTIW_TRY(ttiw_segy_read_header(in->ctx, &in->segy, 0, &first));
    for (*bins = 1; *bins < in->segy.traces; ++*bins) {
        TTIW_TRY(ttiw_segy_read_header(in->ctx, &in->segy, *bins, &header));
        if (ttiw_segy_field(&header, TRACE_PLACE, 4) != ttiw_segy_field(&first, TRACE_PLACE, 4))
            break;
    }
    if (in->segy.traces % *bins != 0)
        return ttiw_refuse(in->ctx,
                           "%s: its first image gather has %" PRId64 " traces, which does not divide its %" PRId64
                           "; --as gather reads them as plain traces",
                           in->path, *bins, in->segy.traces);
    return TTIW_OK;
}

static void take_axes_from_reader(const input *in, image_gathers *axes)
{
    const ttiw_grid *grid = &in->stored.grid;
    if (in->segy.file) { /* A depth step is in thousandths of a metre where a time step is in microseconds. */
        axes->origin[DEPTHS] = in->segy.delay * in->segy.metres;
        axes->step[DEPTHS] = in->segy.interval / 1000 * in->segy.metres;
    }
    for (int a = 0; in->stored.format == TTIW_RSF && a < in->stored.rank; a++) {
        axes->origin[a + 3 - in->stored.rank] = grid->origin[a];
        axes->step[a + 3 - in->stored.rank] = grid->spacing[a];
    }
}

ttiw_status measure_image_gathers(input *in)
{
    TTIW_TRY(count_bins(in, &in->gathers.bins));
    in->gathers.places = count_traces(in) / in->gathers.bins;
    take_axes_from_reader(in, &in->gathers);
    return TTIW_OK;
}

ttiw_status locate_bin(const input *in, int64_t bin, double *position)
{
    *position = in->gathers.origin[BINS] + (double)bin * in->gathers.step[BINS];
    if (!in->segy.file)
        return TTIW_OK;
    ttiw_segy_header header;
    TTIW_TRY(ttiw_segy_read_header(in->ctx, &in->segy, bin, &header));
    *position = (double)ttiw_segy_field(&header, TTIW_TRACE_OFFSET, 4);
    return TTIW_OK;
}

ttiw_status locate_gather(const input *in, int64_t place, double position[2])
{
    const image_gathers *axes = &in->gathers;
    position[0] = axes->along_x ? axes->origin[PLACES] + (double)place * axes->step[PLACES] : NAN;
    position[1] = NAN;
    if (!in->segy.file)
        return TTIW_OK;
    ttiw_segy_header header;
    TTIW_TRY(ttiw_segy_read_header(in->ctx, &in->segy, place * axes->bins, &header));
    for (int a = 0; a < 2; a++)
        position[a] =
            in->segy.metres * ttiw_segy_scaled(&header, TTIW_TRACE_MIDPOINT_X + 4 * a, TTIW_TRACE_COORDINATE_SCALAR,
                                               in->settings.model.hints.coordinate_scalar);
    return TTIW_OK;
}
