/* Figures and names as people read them. */
#include <math.h>
#include <stdlib.h>

#include "command.h"

long_text printable(const char *name)
{
    long_text out;
    snprintf(out.text, sizeof out.text, "%s", name);
    ttiw_mask_controls(out.text);
    return out;
}

short_text in_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < TTIW_LENGTH(units); unit++)
        bytes /= 1000;
    short_text out;
    snprintf(out.text, sizeof out.text, "%.3g %s", bytes, units[unit]);
    return out;
}

short_text in_seconds(double seconds)
{
    short_text out;
    double minutes = round(seconds / 60);
    if (seconds < 100)
        snprintf(out.text, sizeof out.text, "%.3g s", seconds);
    else if (seconds < 3600)
        snprintf(out.text, sizeof out.text, "%.0f min %02.0f s", floor(round(seconds) / 60), fmod(round(seconds), 60));
    else
        snprintf(out.text, sizeof out.text, "%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
    return out;
}

short_text as_shape(const int64_t shape[3])
{
    short_text out;
    snprintf(out.text, sizeof out.text, "%d x %d x %d", (int)shape[0], (int)shape[1], (int)shape[2]);
    return out;
}

ttiw_status append(ttiw_context *ctx, char **text, const char *format, ...)
{
    char *added = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&added, format, arguments);
    va_end(arguments);
    if (length < 0)
        return ttiw_out_of_memory(ctx);
    char *joined = ttiw_format("%s%s", *text ? *text : "", added);
    free(added);
    if (!joined)
        return ttiw_out_of_memory(ctx);
    free(*text);
    *text = joined;
    return TTIW_OK;
}
