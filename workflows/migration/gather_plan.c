/* Where the gathers are, and which traces they have. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "io/table.h"
#include "workflows/migration/conditioning.h"
#include "workflows/migration/gathers.h"

#define USUAL_LARGEST_ANGLE 60
#define USUAL_ANGLE_STEP 2
#define LARGEST_ANGLE 80

enum { USUAL_PLACES = 9, MOST_PLACES = 1000000, MOST_TRACES = 1000 };

static ttiw_status make_room(const ttiw_setup *setup, int64_t count, ttiw_gather_plan *plan)
{
    plan->place_axis = (ttiw_axis){count, 1, 1, "place", ""};
    return (plan->places = calloc((size_t)count, sizeof *plan->places)) ? TTIW_OK : ttiw_out_of_memory(setup->ctx);
}

/* The position is in the user's unit, and its y is NaN if it was left out. */
static ttiw_status set_place(const ttiw_setup *setup, double x, double y, double node[3])
{
    const ttiw_grid *grid = &setup->model.grid;
    const double unit = setup->settings->survey.position_unit.value;
    if (isnan(y) && (grid->shape[1] > 1 || fmod(grid->rotation, 180) != 0))
        return ttiw_refuse(setup->ctx, "only x is given, but the model is %s and needs y too",
                           grid->shape[1] > 1 ? "3-D" : "rotated");
    const double position[3] = {x * unit, isnan(y) ? grid->origin[1] : y * unit, grid->origin[2]};
    return ttiw_locate_inside(grid, position, node)
               ? TTIW_OK
               : ttiw_refuse_outside(setup->ctx, grid, "a gather lies outside the model, at", position);
}

static ttiw_status place_along_line(const ttiw_setup *setup, const ttiw_numbers *line, ttiw_gather_plan *plan)
{
    const bool has_y = line->count == 5;
    const double *first = line->values, *last = first + 1 + has_y, count = line->values[line->count - 1];
    if (count < 1 || count > MOST_PLACES || count != floor(count))
        return ttiw_refuse(setup->ctx, "the last number counts the places, and must be whole, from 1 to %d",
                           MOST_PLACES);
    TTIW_TRY(make_room(setup, (int64_t)count, plan));
    for (int64_t k = 0; k < plan->place_axis.length; k++) {
        const double along = (double)k / fmax(1, count - 1);
        TTIW_TRY(set_place(setup, first[0] + along * (last[0] - first[0]),
                           has_y ? first[1] + along * (last[1] - first[1]) : NAN, plan->places[k]));
    }
    return TTIW_OK;
}

static ttiw_status place_by_table(const ttiw_setup *setup, const char *path, ttiw_gather_plan *plan)
{
    static const ttiw_table_rule rule = {
        {{"x|cdpx|easting", true}, {"y|cdpy|northing", false}}, {[1] = "0", [2] = "01"}, "x,y"};
    TTIW_SCOPED ttiw_row *rows = NULL;
    int64_t count = 0;
    TTIW_TRY(ttiw_table_read(setup->ctx, path, &rule, &rows, &count));
    TTIW_TRY(make_room(setup, count, plan));
    for (int64_t k = 0; k < count; k++)
        TTIW_TRY(set_place(setup, rows[k].values[0], rows[k].values[1], plan->places[k]));
    return TTIW_OK;
}

/* Along the longer side of the box that holds the survey, through its middle and short of its ends. */
static ttiw_status place_across_survey(const ttiw_setup *setup, ttiw_gather_plan *plan)
{
    const double *spacing = setup->model.grid.spacing;
    ttiw_box span = setup->survey.shots[0].span;
    for (int64_t k = 1; k < setup->survey.shot_count; k++)
        span = ttiw_enclose(&span, &setup->survey.shots[k].span);
    const int axis =
        (double)(ttiw_box_length(&span, 1) - 1) * spacing[1] > (double)(ttiw_box_length(&span, 0) - 1) * spacing[0];
    const int64_t step = ttiw_box_length(&span, axis) / (USUAL_PLACES + 1), count = step > 0 ? USUAL_PLACES : 1;
    TTIW_TRY(make_room(setup, count, plan));
    for (int64_t k = 0; k < count; k++) {
        for (int a = 0; a < 2; a++) {
            const int64_t node = (span.lo[a] + span.hi[a] - 1) / 2 + (a == axis) * (k - count / 2) * step;
            plan->places[k][a] = (double)node;
        }
    }
    return TTIW_OK;
}

/* Places that lie evenly along x or along y get that as their axis, in place of their numbers. */
static void label_places(const ttiw_grid *grid, ttiw_gather_plan *plan)
{
    const int64_t count = plan->place_axis.length;
    double first[3], last[3], at[3];
    ttiw_grid_position(grid, plan->places[0], first);
    ttiw_grid_position(grid, plan->places[count - 1], last);
    const int axis = fabs(last[1] - first[1]) > fabs(last[0] - first[0]);
    const double step = count > 1 ? (last[axis] - first[axis]) / (double)(count - 1) : 1, slack = 1e-3;
    bool even = step > 0;
    for (int64_t k = 0; k < count; k++) {
        ttiw_grid_position(grid, plan->places[k], at);
        even &= fabs(at[axis] - first[axis] - (double)k * step) < slack && fabs(at[!axis] - first[!axis]) < slack;
    }
    if (even)
        plan->place_axis = (ttiw_axis){count, step, first[axis], axis ? "y" : "x", "m"};
}

/* The largest offset that is migrated, and the least distance from one shot to the next. */
static ttiw_status measure_survey(const ttiw_setup *setup, double *largest, double *shot_spacing)
{
    const ttiw_grid *grid = &setup->model.grid;
    const ttiw_numbers *range = &setup->settings->migration.offsets;
    double source[3] = {0}, node[3];
    *largest = *shot_spacing = 0;
    for (int64_t k = 0; k < setup->survey.shot_count; k++) {
        TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
        TTIW_TRY(ttiw_survey_geometry(&setup->survey, &setup->survey.shots[k], &geometry));
        ttiw_locate_inside(grid, geometry.sources[0].position, node);
        const double moved = k > 0 ? ttiw_offset_between(grid, source, node) : 0;
        *shot_spacing = moved > 0 && (moved < *shot_spacing || *shot_spacing == 0) ? moved : *shot_spacing;
        memcpy(source, node, sizeof source);
        for (int64_t receiver = 0; receiver < geometry.receiver_count; receiver++) {
            ttiw_locate_inside(grid, geometry.receivers[receiver].position, node);
            *largest = fmax(*largest, ttiw_offset_between(grid, source, node));
        }
    }
    *largest = range->count > 0 ? fmin(*largest, range->values[1]) : *largest;
    return TTIW_OK;
}

/* The next of 1, 2, 2.5 and 5 times a power of ten. */
static double round_up(double value)
{
    const double power = pow(10, floor(log10(value))), digits = value / power - 1e-6;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 2.5 ? 2.5 : digits <= 5 ? 5 : 10);
}

static ttiw_status choose_traces(const ttiw_setup *setup, ttiw_gather_plan *plan)
{
    const ttiw_gather_settings *settings = &setup->settings->gathers;
    double largest = USUAL_LARGEST_ANGLE, step = USUAL_ANGLE_STEP;
    if (plan->by_offset) {
        /* A shot gives a place one offset at each depth, and the next shot gives it one that is twice as far on. */
        double shot_spacing = 0;
        TTIW_TRY(measure_survey(setup, &largest, &shot_spacing));
        largest = ttiw_number_or(settings->largest, largest);
        step = round_up(fmax(1, fmax(largest / 30, fmin(2 * shot_spacing, largest / 4))));
    } else if (ttiw_number_or(settings->largest, 0) > LARGEST_ANGLE) {
        return ttiw_reject(setup->ctx, settings->largest.from,
                           "it can be at most %d degrees; for metres, set gathers.by = offset", LARGEST_ANGLE);
    }
    step = ttiw_number_or(settings->step, step);
    const double count = 1 + floor(ttiw_number_or(settings->largest, largest) / step + 1e-6);
    if (count > MOST_TRACES)
        return ttiw_reject(setup->ctx, settings->step.from, "a gather would have %.0f traces, and the limit is %d",
                           count, MOST_TRACES);
    plan->trace_axis =
        (ttiw_axis){(int64_t)count, step, 0, plan->by_offset ? "offset" : "angle", plan->by_offset ? "m" : "degrees"};
    plan->stacked_traces = plan->trace_axis.length;
    return TTIW_OK;
}

double ttiw_middle_wavelength(const ttiw_setup *setup)
{
    return sqrt(setup->scan.least[TTIW_VP] * setup->scan.greatest[TTIW_VP]) / setup->wavelet.frequency;
}

/* A product of two waves changes twice as fast as either, so a step is at most a quarter of the shortest wavelength. */
static void choose_lags(const ttiw_setup *setup, ttiw_gather_plan *plan)
{
    const ttiw_mesh *mesh = &setup->medium.mesh;
    const bool is_3d = mesh->shape[0] > 1 && mesh->shape[1] > 1;
    const double wavelength = ttiw_middle_wavelength(setup);
    double widest = 0;
    for (int a = 0; a < 2; a++)
        widest = fmax(widest, (double)(mesh->shape[a] - 1) * mesh->spacing[a] / 2);
    plan->largest_lag =
        fmin(widest, ttiw_number_or(setup->settings->gathers.subsurface_offset, (is_3d ? 2 : 3) * wavelength));
    plan->ring_width = INFINITY;
    for (int a = 0; a < 2; a++) {
        if (mesh->shape[a] == 1)
            continue;
        plan->lag_cells[a] = (int64_t)fmax(1, setup->extremes.slowest / setup->wavelet.highest / 4 / mesh->spacing[a]);
        const double step = (double)plan->lag_cells[a] * mesh->spacing[a];
        plan->lags[a] = (int64_t)(plan->largest_lag / step);
        plan->ring_width = fmin(plan->ring_width, is_3d ? step / 3 : step);
    }
    plan->stacked_traces = 1 + llround(plan->largest_lag / plan->ring_width);
}

ttiw_status ttiw_gather_plan_create(const ttiw_setup *setup, ttiw_gather_plan *plan)
{
    const ttiw_gather_settings *settings = &setup->settings->gathers;
    *plan = (ttiw_gather_plan){0};
    if (!setup->settings->output.gathers.path)
        return TTIW_OK;
    plan->by_offset = settings->by_offset;
    if (settings->line.count > 0)
        TTIW_TRY(ttiw_blame(setup->ctx, settings->line.from, place_along_line(setup, &settings->line, plan)));
    else if (settings->table.path)
        TTIW_TRY(ttiw_blame(setup->ctx, settings->table.from, place_by_table(setup, settings->table.path, plan)));
    else
        TTIW_TRY(place_across_survey(setup, plan));
    label_places(&setup->model.grid, plan);
    TTIW_TRY(choose_traces(setup, plan));
    if (plan->by_offset)
        return TTIW_OK;
    if (setup->medium.mesh.shape[0] * setup->medium.mesh.shape[1] == 1)
        return ttiw_reject(setup->ctx, setup->settings->output.gathers.from, "a model of one column has no angles");
    choose_lags(setup, plan);
    return TTIW_OK;
}

void ttiw_gather_plan_release(ttiw_gather_plan *plan)
{
    free(plan->places);
    plan->places = NULL;
}

uint64_t ttiw_hash_gather_plan(const ttiw_gather_plan *plan)
{
    const double numbers[] = {plan->by_offset, plan->trace_axis.spacing, (double)plan->stacked_traces,
                              plan->largest_lag, plan->ring_width};
    return ttiw_hash(ttiw_hash(0, numbers, sizeof numbers), plan->places,
                     (size_t)plan->place_axis.length * sizeof *plan->places);
}
