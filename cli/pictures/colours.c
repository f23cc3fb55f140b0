#include "pictures/colours.h"

#include <math.h>
#include <stdlib.h>

#include "sort.h"

enum { MAGENTA = 0xff00ff };

/* Lightness changes steadily from a map's start or centre, so that it survives grey print and colour blindness. */
static const struct {
    const char *name;
    int count;
    uint32_t stops[9];
} maps[] = {
    [COLOURS_GREY] = {"grey", 2, {WHITE, 0}}, /* Peaks are black, as are a wiggle's. */
    [COLOURS_SEISMIC] = {"seismic", 5, {0x183e8c, 0x76a0d6, 0xfafafa, 0xe4866a, 0x961622}},
    [COLOURS_VIRIDIS] = {"viridis",
                         9,
                         {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
};

ttiw_status asked_colours(const invocation *call, colour_map *map)
{
    const char *name = flag_text(call, FLAG_COLOURS);
    if (!name)
        return TTIW_OK;
    int found = ttiw_find_word("grey|seismic|viridis|gray", name);
    if (found < 0)
        return ttiw_refuse(call->ctx, "--colours %s: it must be grey, seismic or viridis", name);
    *map = (colour_map)(found % (int)TTIW_LENGTH(maps));
    return TTIW_OK;
}

const char *colour_map_name(colour_map map)
{
    return maps[map].name;
}

ttiw_status fit_scale(ttiw_context *ctx, const double *values, int64_t count, bool swings, double clip,
                      colour_scale *scale)
{
    int64_t finite = 0;
    TTIW_SCOPED double *sorted = calloc((size_t)count, sizeof *sorted);
    if (!sorted)
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < count; k++)
        if (isfinite(values[k]))
            sorted[finite++] = swings ? fabs(values[k]) : values[k];
    sort_numbers(sorted, finite);
    int64_t last = TTIW_MAX(finite - 1, 0), cut = (int64_t)((double)last * (1 - clip / 100) / (swings ? 1 : 2));
    if (sorted[last - cut] - (swings ? 0 : sorted[cut]) <= 1e-6 * (sorted[last] - (swings ? 0 : sorted[0])))
        cut = 0; /* Nearly all is one value, and clipping would hide the rest. */
    scale->high = sorted[last - cut];
    scale->low = swings ? -scale->high : sorted[cut];
    if (scale->high - scale->low <= 1e-9 * fabs(scale->high)) {
        double room = scale->high != 0 ? 0.1 * fabs(scale->high) : 1;
        scale->low -= room;
        scale->high += room;
    }
    return TTIW_OK;
}

uint32_t mix_colours(uint32_t from, uint32_t to, double fraction)
{
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double a = from >> shift & 0xff, b = to >> shift & 0xff;
        colour |= (uint32_t)lrint(a + fraction * (b - a)) << shift;
    }
    return colour;
}

uint32_t colour_of(const colour_scale *scale, double value)
{
    if (isnan(value))
        return MAGENTA;
    const uint32_t *stops = maps[scale->map].stops;
    int last = maps[scale->map].count - 1;
    double place = fmin(fmax((value - scale->low) / (scale->high - scale->low), 0), 1) * last;
    int stop = TTIW_MIN((int)place, last - 1);
    return mix_colours(stops[stop], stops[stop + 1], place - stop);
}
