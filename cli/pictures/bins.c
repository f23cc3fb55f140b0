#include "pictures/bins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sort.h"

#define SAME_PLACE 1e-3 /* Metres. */

enum { SHORTEST_LINE = 4, MOST_BINS = 1500, MOST_BINS_ON_A_LINE = 100000, MOST_SAMPLED = 1 << 17 };

/* The first line of a list of stations. Its spacing is 0 if they all lie in one place, as in a well. */
typedef struct station_line {
    double spacing, direction[2], length;
} station_line;

typedef struct station_list {
    const void *positions;
    size_t stride; /* In bytes. */
    int64_t count;
} station_list;

static const double *position_in(const station_list *list, int64_t index)
{
    return (const double *)((const char *)list->positions + (size_t)index * list->stride);
}

/*
 * Finds the station nearest to a point, and returns its distance. The point and the result are both relative to the
 * first station, and stations in that same place do not count.
 */
static double find_nearest(const station_list *list, const double point[2], double found[2])
{
    const double *start = list->positions;
    double least = INFINITY;
    for (int64_t k = 1; k < list->count; k++) {
        const double own[2] = {position_in(list, k)[0] - start[0], position_in(list, k)[1] - start[1]},
                     distance = hypot(own[0] - point[0], own[1] - point[1]);
        if (distance < least && hypot(own[0], own[1]) >= SAME_PLACE) {
            least = distance;
            memcpy(found, own, sizeof own);
        }
    }
    return least;
}

/* For stations in no order. The line runs from the first to its neighbour, and as far as others lie on it. */
static double follow_neighbours(const station_list *list, double reach[2])
{
    const double spacing = find_nearest(list, (double[2]){0}, reach);
    for (int side = 1; side >= -1; side -= 2)
        for (double next[2] = {0};
             find_nearest(list, (double[]){2 * side * reach[0], 2 * side * reach[1]}, next) < spacing / 2;)
            for (int a = 0; a < 2; a++)
                reach[a] = side * next[a];
    return spacing;
}

/* The line ends where a step is unlike the usual one, or turns aside. */
static ttiw_status follow_line(ttiw_context *ctx, const station_list *list, station_line *out)
{
    TTIW_SCOPED double *gaps = calloc((size_t)list->count + 1, sizeof *gaps);
    if (!gaps)
        return ttiw_out_of_memory(ctx);
    const double *start = list->positions, *previous = start;
    double reach[2] = {0};
    int64_t steps = 0, on_line = 0;
    for (int64_t k = 1; k < list->count; k++) {
        const double *next = position_in(list, k);
        double step[2] = {next[0] - previous[0], next[1] - previous[1]}, gap = hypot(step[0], step[1]);
        previous = next;
        if (gap < SAME_PLACE)
            continue;
        if (on_line == steps && step[0] * reach[0] + step[1] * reach[1] >= 0.9 * gap * hypot(reach[0], reach[1])) {
            reach[0] = next[0] - start[0];
            reach[1] = next[1] - start[1];
            on_line++;
        }
        gaps[steps++] = gap;
    }
    *out = (station_line){0, {1, 0}, hypot(reach[0], reach[1])};
    if (steps == 0)
        return TTIW_OK;
    sort_numbers(gaps, steps);
    /* The whole line gives the spacing best where coordinates are rounded, unless it has holes. */
    double median = gaps[(steps - 1) / 2];
    out->spacing = fabs(out->length / (double)on_line - median) < 0.1 * median ? out->length / (double)on_line : median;
    if (on_line < SHORTEST_LINE && steps > 2 * on_line) {
        out->spacing = follow_neighbours(list, reach);
        out->length = hypot(reach[0], reach[1]);
    }
    double sign = reach[fabs(reach[1]) > fabs(reach[0])] < 0 ? -1 : 1;
    for (int a = 0; a < 2; a++)
        out->direction[a] = sign * reach[a] / out->length;
    return TTIW_OK;
}

/* Midpoints lie half as far apart as the receivers or the sources, whichever are the closer. */
static ttiw_status choose_first_axis(const ttiw_survey *survey, bins *b)
{
    const ttiw_shot *fullest = survey->shots;
    while (fullest->receivers < survey->most_receivers)
        fullest++;
    TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
    station_line receivers, sources;
    TTIW_TRY(ttiw_survey_geometry(survey, fullest, &geometry));
    TTIW_TRY(follow_line(
        survey->ctx, &(station_list){geometry.receivers->position, sizeof *geometry.receivers, geometry.receiver_count},
        &receivers));
    TTIW_TRY(follow_line(
        survey->ctx,
        &(station_list){survey->sources.list->position, sizeof *survey->sources.list, survey->sources.count},
        &sources));
    bool by_sources = receivers.spacing == 0 || (sources.spacing > 0 && sources.spacing < 0.9 * receivers.spacing);
    const station_line *line = by_sources ? &sources : &receivers;
    *b = (bins){{line->direction[0], line->direction[1]}, .size[0] = line->spacing > 0 ? line->spacing / 2 : 1};
    return TTIW_OK;
}

/* Where the stations reach on the bins' axes, and some of the midpoints' distances across the lines. */
typedef struct extent {
    double least[2], greatest[2];
    double midpoint[2]; /* The first. */
    double *across;
    int64_t sampled;
} extent;

static void extend(const bins *b, const double position[2], extent *e)
{
    for (int a = 0; a < 2; a++) {
        e->least[a] = fmin(e->least[a], distance_along(b, a, position));
        e->greatest[a] = fmax(e->greatest[a], distance_along(b, a, position));
    }
}

static ttiw_status measure_shot(const ttiw_survey *survey, const ttiw_shot *shot, const bins *b, extent *e)
{
    TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
    TTIW_TRY(ttiw_survey_geometry(survey, shot, &geometry));
    for (int64_t k = 0; k < geometry.source_count; k++)
        extend(b, geometry.sources[k].position, e);
    for (int64_t k = 0; k < geometry.receiver_count; k++) {
        const double *source = geometry.sources->position, *receiver = geometry.receivers[k].position;
        const double midpoint[2] = {(source[0] + receiver[0]) / 2, (source[1] + receiver[1]) / 2};
        const double across = distance_along(b, 1, midpoint);
        extend(b, receiver, e);
        for (int a = 0; a < 2 && e->sampled == 0; a++)
            e->midpoint[a] = distance_along(b, a, midpoint);
        if (e->sampled == 0 ||
            (e->sampled < MOST_SAMPLED && fabs(across - e->across[e->sampled - 1]) > b->size[0] / 20))
            e->across[e->sampled++] = across;
    }
    return ttiw_poll(survey->ctx);
}

/* The distance between lines of midpoints, if they form lines. Scattered ones get square bins. */
static double size_across(const bins *b, extent *e)
{
    sort_numbers(e->across, e->sampled);
    const double width = e->across[e->sampled - 1] - e->across[0];
    double empty = 0, start = e->across[0], previous = start;
    int64_t lines = 0;
    for (int64_t k = 1; k < e->sampled; k++) { /* The array is reused for the distances between lines. */
        const double here = e->across[k];
        if (here - previous > b->size[0] / 5) {
            empty += here - previous;
            e->across[lines++] = here - start;
            start = here;
        }
        previous = here;
    }
    sort_numbers(e->across, lines);
    return lines > 0 && empty > 0.75 * width ? e->across[(lines - 1) / 2] : b->size[0];
}

ttiw_status choose_bins(const ttiw_survey *survey, bins *b, bool *is_line)
{
    TTIW_TRY(choose_first_axis(survey, b));
    TTIW_SCOPED double *across = calloc(MOST_SAMPLED, sizeof *across);
    if (!across)
        return ttiw_out_of_memory(survey->ctx);
    extent e = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, .across = across};
    for (const ttiw_shot *shot = survey->shots; shot < survey->shots + survey->shot_count; shot++)
        TTIW_TRY(measure_shot(survey, shot, b, &e));
    *is_line = e.greatest[1] - e.least[1] <= fmax(b->size[0], 0.005 * (e.greatest[0] - e.least[0]));
    b->size[1] = *is_line ? INFINITY : size_across(b, &e);
    b->count[1] = 1;
    b->reach[0] = e.least[0];
    b->reach[1] = e.greatest[0];
    for (int a = 0; a < (*is_line ? 1 : 2); a++) {
        const double length = e.greatest[a] - e.least[a];
        b->size[a] *= fmax(ceil(length / b->size[a] / (*is_line ? MOST_BINS_ON_A_LINE : MOST_BINS)), 1);
        b->first[a] = e.midpoint[a] - b->size[a] * ceil((e.midpoint[a] - e.least[a]) / b->size[a]);
        b->count[a] = (int64_t)ceil((e.greatest[a] - b->first[a]) / b->size[a]) + 1;
    }
    return TTIW_OK;
}

int64_t bin_of(const bins *b, const double position[2])
{
    int64_t index = 0;
    for (int a = 0; a < 2; a++) {
        /* Midpoints often lie on the edge of a bin. All then go one way, however their coordinates are rounded. */
        double place = floor((distance_along(b, a, position) - b->first[a]) / b->size[a] + 0.513);
        if (!(place >= 0 && place < (double)b->count[a]))
            return -1;
        index = index * b->count[a] + (int64_t)place;
    }
    return index;
}
