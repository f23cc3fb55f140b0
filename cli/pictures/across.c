/* The axis across a gather: which coordinate it shows, and where on it each trace lies. */
#include <math.h>
#include <stdlib.h>

#include "pictures/selection.h"
#include "sort.h"

typedef enum { BY_DEPTH, BY_OFFSET, BY_X, BY_Y, BY_TRACE } coordinate;

static int by_position(const void *a, const void *b, void *positions)
{
    const int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    const double *at = positions;
    return at[i] != at[j] ? (at[i] > at[j]) - (at[i] < at[j]) : (i > j) - (i < j);
}

static bool is_even(const double *positions, int64_t count, double rounding)
{
    double step = (positions[count - 1] - positions[0]) / (double)TTIW_MAX(count - 1, 1);
    bool even = step != 0;
    for (int64_t k = 0; k < count; k++)
        even &= fabs(positions[k] - positions[0] - (double)k * step) <= fmax(fabs(step) / 4, 2 * rounding);
    return even;
}

/* A high percentile, since the traces of several cables come in clusters whose own gaps are tiny. */
static ttiw_status usual_gap(ttiw_context *ctx, const double *sorted, int64_t count, double *gap)
{
    TTIW_SCOPED double *gaps = calloc((size_t)count, sizeof *gaps);
    if (!gaps)
        return ttiw_out_of_memory(ctx);
    int64_t found = 0;
    for (int64_t k = 1; k < count; k++)
        if (sorted[k] > sorted[k - 1])
            gaps[found++] = sorted[k] - sorted[k - 1];
    sort_numbers(gaps, found);
    *gap = found > 0 ? gaps[(found - 1) * 9 / 10] : 1;
    return TTIW_OK;
}

ttiw_status place_traces(selection *from, const double *positions, double rounding, const char *label)
{
    section *s = &from->layout;
    const int64_t count = s->axes[0].length;
    from->order = calloc((size_t)count, sizeof *from->order);
    s->positions = calloc((size_t)count, sizeof *s->positions);
    if (!from->order || !s->positions)
        return ttiw_out_of_memory(from->ctx);
    for (int64_t k = 0; k < count; k++)
        from->order[k] = k;
    qsort_r(from->order, (size_t)count, sizeof *from->order, by_position, (void *)positions);
    for (int64_t k = 0; k < count; k++)
        s->positions[k] = positions[from->order[k]];
    s->axes[0] = (section_axis){count, s->positions[0]};
    snprintf(s->axes[0].label, sizeof s->axes[0].label, "%s", label);
    if (!is_even(s->positions, count, rounding))
        return usual_gap(from->ctx, s->positions, count, &s->axes[0].step);
    s->axes[0].step = (s->positions[count - 1] - s->positions[0]) / (double)(count - 1);
    free(s->positions);
    s->positions = NULL;
    return TTIW_OK;
}

static double range_of(const double *values, int64_t count)
{
    double least = INFINITY, greatest = -INFINITY;
    for (int64_t k = 0; k < count; k++) {
        least = fmin(least, values[k]);
        greatest = fmax(greatest, values[k]);
    }
    return greatest - least;
}

/* Fills an array for each coordinate. Without coordinates, offsets are the whole numbers that the headers hold. */
static ttiw_status read_coordinates(const selection *from, double *of[BY_TRACE], double *rounding)
{
    const input *in = &from->in;
    const int64_t count = from->layout.axes[0].length;
    const double down = in->settings.survey.elevations == TTIW_ELEVATIONS_DOWN ? 1 : -1;
    bool located = false;
    for (int64_t k = 0; k < count; k++) {
        ttiw_segy_header header;
        TTIW_TRY(ttiw_segy_read_header(from->ctx, &in->segy, from->traces[k], &header));
        of[BY_DEPTH][k] = down * in->segy.metres *
                          ttiw_segy_scaled(&header, TTIW_TRACE_RECEIVER_ELEVATION, TTIW_TRACE_ELEVATION_SCALAR,
                                           in->settings.model.hints.elevation_scalar);
        of[BY_OFFSET][k] = in->segy.metres * (double)ttiw_segy_field(&header, TTIW_TRACE_OFFSET, 4);
        of[BY_X][k] = from->places[k].receiver[0];
        of[BY_Y][k] = from->places[k].receiver[1];
        located |= of[BY_X][k] != 0 || of[BY_Y][k] != 0;
    }
    *rounding = located ? 0 : in->segy.metres / 2;
    /* An offset is negative before the source, along whichever of x and y the spread reaches farther. */
    double reach[2] = {0};
    for (int64_t k = 0; k < count; k++)
        for (int a = 0; a < 2; a++)
            reach[a] = fmax(reach[a], fabs(from->places[k].receiver[a] - from->places[k].source[a]));
    for (int64_t k = 0; k < count && located; k++) {
        const trace_place *place = &from->places[k];
        double apart[2] = {place->receiver[0] - place->source[0], place->receiver[1] - place->source[1]};
        of[BY_OFFSET][k] = copysign(hypot(apart[0], apart[1]), apart[reach[1] > reach[0]]);
    }
    return TTIW_OK;
}

static bool is_monotonic(const double *values, int64_t count)
{
    bool monotonic = count > 1;
    for (int64_t k = 1; k < count; k++)
        monotonic &= (values[k] - values[k - 1]) * (values[1] - values[0]) > 0;
    return monotonic;
}

/* Depth is for receivers that spread more downward than sideways: in a well, and not on a hillside. */
static coordinate guess_coordinate(double *const of[BY_TRACE], int64_t count, double rounding)
{
    bool in_a_well = range_of(of[BY_DEPTH], count) > hypot(range_of(of[BY_X], count), range_of(of[BY_Y], count));
    for (int evenly = 1; evenly >= 0; evenly--)
        for (int by = in_a_well ? BY_DEPTH : BY_OFFSET; by <= (in_a_well ? BY_DEPTH : BY_Y); by++)
            if (is_monotonic(of[by], count) && (!evenly || is_even(of[by], count, by == BY_OFFSET ? rounding : 0)))
                return (coordinate)by;
    return BY_TRACE;
}

ttiw_status choose_across(const invocation *call, selection *from)
{
    static const char *const labels[] = {"receiver depth (m)", "offset (m)", "receiver x (m)", "receiver y (m)"};
    const char *asked = flag_text(call, FLAG_ACROSS);
    const int64_t count = from->layout.axes[0].length;
    int by = asked ? ttiw_find_word("depth|offset|x|y|trace", asked) : BY_TRACE;
    if (by < 0)
        return ttiw_refuse(call->ctx, "--across %s: it must be trace, offset, depth, x or y", asked);
    if (by == BY_TRACE && (asked || !from->places))
        return TTIW_OK;
    if (!from->places)
        return ttiw_refuse(call->ctx, "--across %s: %s has no trace headers to say that; SEG-Y and SU have them", asked,
                           from->path);
    TTIW_SCOPED double *memory = calloc((size_t)count * BY_TRACE, sizeof *memory);
    if (!memory)
        return ttiw_out_of_memory(call->ctx);
    double *of[BY_TRACE] = {memory, memory + count, memory + 2 * count, memory + 3 * count}, rounding;
    TTIW_TRY(read_coordinates(from, of, &rounding));
    by = asked ? by : (int)guess_coordinate(of, count, rounding);
    if (by == BY_TRACE)
        return TTIW_OK;
    if (count > 1 && range_of(of[by], count) == 0)
        return ttiw_refuse(call->ctx, "--across %s: it is %.10g m for every trace of this gather", asked,
                           of[by][0] + 0.0);
    return place_traces(from, of[by], by == BY_OFFSET ? rounding : 0, labels[by]);
}
