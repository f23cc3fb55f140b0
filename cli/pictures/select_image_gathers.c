/* Common-image gathers, as panels side by side. */
#include <math.h>
#include <stdlib.h>

#include "files/image_gathers.h"
#include "pictures/selection.h"

static ttiw_status place_bins(selection *from)
{
    const input *in = &from->in;
    const int64_t bins = in->gathers.bins;
    TTIW_SCOPED double *positions = calloc((size_t)bins, sizeof *positions);
    if (!positions)
        return ttiw_out_of_memory(in->ctx);
    for (int64_t k = 0; k < bins; k++)
        TTIW_TRY(locate_bin(in, k, &positions[k]));
    from->layout.axes[0] = (section_axis){bins, 1, 1, "trace", .counted = true};
    if (bins > 1 && positions[0] == positions[bins - 1])
        return TTIW_OK;
    return place_traces(from, positions, in->segy.file ? 0.5 : 0,
                        in->gathers.by_angle ? "angle (degrees)" : "offset (m)");
}

/* A y of zero is left out, as on a 2-D line. */
static ttiw_status write_heading(selection *from, int panel, int64_t place)
{
    char(*lines)[sizeof **from->layout.headings] = from->layout.headings[panel];
    double at[2];
    TTIW_TRY(locate_gather(&from->in, place, at));
    if (isnan(at[0]))
        snprintf(lines[0], sizeof *lines, "gather %" PRId64, place + 1);
    else
        snprintf(lines[0], sizeof *lines, "x = %.7g m", at[0]);
    if (fabs(at[1]) > 0)
        snprintf(lines[1], sizeof *lines, "y = %.7g m", at[1]);
    return TTIW_OK;
}

static ttiw_status read_panels(const selection *from, int64_t trace, double *samples)
{
    const int64_t bins = from->layout.axes[0].length;
    return read_trace(&from->in, from->traces[trace / bins] + trace % bins, samples);
}

/* If there are more gathers than fit, evenly spaced ones are taken, centred on the middle one. */
static ttiw_status choose_places(const invocation *call, selection *from)
{
    section *s = &from->layout;
    const int64_t bins = from->in.gathers.bins, places = from->in.gathers.places;
    const int64_t most =
        has_flag(call, FLAG_WIGGLE) ? TTIW_MIN(TTIW_MAX(MOST_WIGGLES / bins, 1), MOST_PANELS) : MOST_PANELS;
    const int64_t step = TTIW_CEIL_DIV(places, most);
    double first = 1 + floor((double)((places - 1) % step) / 2);
    TTIW_TRY(flag_number(call, FLAG_GATHER, 1, (double)places, true, &first));
    s->panels = has_flag(call, FLAG_GATHER) ? 1 : (int)TTIW_CEIL_DIV(places, step);
    if (has_flag(call, FLAG_GATHER))
        add_to_title(&s->text, ", gather %.0f of %" PRId64, first, places);
    else if (step > 1)
        add_remark(&s->text, "%d of %" PRId64 " gathers", s->panels, places);
    from->traces = calloc((size_t)s->panels, sizeof *from->traces);
    if (!from->traces)
        return ttiw_out_of_memory(call->ctx);
    for (int panel = 0; panel < s->panels; panel++) {
        int64_t place = (int64_t)first - 1 + panel * step;
        from->traces[panel] = place * bins;
        TTIW_TRY(write_heading(from, panel, place));
    }
    return TTIW_OK;
}

ttiw_status select_image_gathers(const invocation *call, selection *from)
{
    const input *in = &from->in;
    const image_gathers *axes = &in->gathers;
    section *s = &from->layout;
    TTIW_TRY(place_bins(from));
    s->axes[1] = axes->step[DEPTHS] > 0
                     ? (section_axis){count_samples(in), axes->origin[DEPTHS], axes->step[DEPTHS], "depth (m)"}
                     : (section_axis){count_samples(in), 0, 1, "sample", .counted = true};
    s->swings = true;
    snprintf(s->text.quantity, sizeof s->text.quantity, "amplitude");
    from->read = read_panels;
    return choose_places(call, from);
}
