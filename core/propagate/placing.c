/* Turns stations into a backend's points. A hydrophone is one point, and other stations are sums of several. */
#include <stdlib.h>

#include "acquisition/motion.h"
#include "base/system.h"
#include "propagate/domain.h"
#include "propagate/points.h"

enum { STATIONS_AT_ONCE = 1024, STATIONS_WORTH_A_THREAD = 128, MOST_POINTS = 2 * TTIW_MOST_MOTION_POINTS };

typedef struct station {
    const double *position;
    ttiw_component component;
    bool records; /* Whether it is a receiver in the real survey, which reciprocity may have reversed. */
    int32_t state;
    int count;
    ttiw_point points[MOST_POINTS];
} station;

typedef struct placing {
    const ttiw_propagator *propagator;
    station *stations;
    int64_t waiting; /* Of those, to be weighed. */
    ttiw_read_result failures[TTIW_MOST_WORKERS];

    ttiw_point *points;
    int64_t count, room;
} placing;

static void release(placing *work)
{
    free(work->stations);
    free(work->points);
}

static ttiw_read_result add_points(const ttiw_propagator *propagator, const double node[3], station *s)
{
    const ttiw_subgrid *subgrid = &propagator->subgrid;
    const ttiw_method *method = propagator->method;
    if (s->component != TTIW_PRESSURE)
        return ttiw_add_motion_points(subgrid, method->scheme, method->linear_interpolation, node,
                                      (int)s->component - TTIW_ALONG_X, s->points, &s->count);
    ttiw_point *point = &s->points[s->count++];
    *point = ttiw_point_in_subgrid(subgrid, node, method->linear_interpolation);
    if (!method->qp_weighting || node[2] < 0)
        return (ttiw_read_result){0};
    /* The weights ignore updates, so that gradients need not follow them. */
    double medium[TTIW_PROPERTY_COUNT] = {0};
    const ttiw_read_result result = ttiw_model_read_near(subgrid->medium->model, node, true, medium);
    ttiw_weigh_as_qp(medium[TTIW_ETA], point);
    return result;
}

/* The sea surface reverses the pressure, and so keeps its vertical derivative. */
static ttiw_read_result add_ghost(const ttiw_propagator *propagator, const double node[3], station *s)
{
    const int first = s->count;
    const ttiw_read_result result = add_points(propagator, (double[]){node[0], node[1], -node[2]}, s);
    for (int k = first; k < s->count && s->component != TTIW_ALONG_Z; k++) {
        s->points[k].p_weight *= -1;
        s->points[k].m_weight *= -1;
    }
    return result;
}

static void weigh_station(void *argument, int worker, int64_t index)
{
    placing *work = argument;
    const ttiw_propagator *propagator = work->propagator;
    const bool mirrors = propagator->method->mirror_height > 0;
    station *s = &work->stations[index];
    ttiw_read_result *failure = &work->failures[worker];
    double node[3];
    ttiw_locate_inside(&propagator->subgrid.medium->model->grid, s->position, node);
    s->count = 0;
    if (!failure->error && !(mirrors && s->records))
        *failure = add_points(propagator, node, s);
    if (!failure->error && mirrors && (s->records || propagator->method->source_ghosts))
        *failure = add_ghost(propagator, node, s);
    if (s->count == 0) { /* So that every station has a point, this one weighs nothing. */
        s->points[s->count++] = ttiw_point_in_subgrid(&propagator->subgrid, node, true);
        s->points[0].p_weight = 0;
    }
}

/* Adds the waiting stations' points to the list. They are the last before `end`. */
static ttiw_status weigh_waiting(placing *work, int64_t end, ttiw_placed *placed)
{
    const int workers = ttiw_workers_for(work->waiting, STATIONS_WORTH_A_THREAD);
    ttiw_parallel_for(workers, work->waiting, weigh_station, work);
    for (int worker = 0; worker < workers; worker++)
        TTIW_TRY(ttiw_model_status(work->propagator->subgrid.medium->model, work->failures[worker]));
    for (const station *s = work->stations; work->waiting > 0; s++, work->waiting--) {
        if (work->count + s->count > work->room) {
            ttiw_point *more =
                reallocarray(work->points, (size_t)(work->room = 2 * work->room + MOST_POINTS), sizeof *more);
            if (!more)
                return ttiw_out_of_memory(work->propagator->ctx);
            work->points = more;
        }
        for (int k = 0; k < s->count; k++) {
            work->points[work->count] = s->points[k];
            work->points[work->count++].state = s->state;
        }
        placed->starts[end - work->waiting + 1] = work->count;
    }
    return TTIW_OK;
}

static ttiw_status weigh_stations(placing *work, const ttiw_geometry *shots, int32_t shot_count, ttiw_placed *placed)
{
    int64_t index = 0;
    for (const ttiw_geometry *shot = shots; shot < shots + shot_count; shot++) {
        for (int64_t k = 0; k < (placed->sources ? shot->source_count : shot->receiver_count); k++) {
            station *s = &work->stations[work->waiting++];
            s->position = placed->sources ? shot->sources[k].position : shot->receivers[k].position;
            s->component = placed->sources ? shot->force : shot->receivers[k].component;
            s->records = placed->sources == shot->reciprocal;
            s->state = placed->state + (int32_t)(shot - shots);
            if (!placed->sources && ttiw_records_motion(shot, k)) {
                if (!placed->integrals &&
                    !(placed->integrals = calloc((size_t)placed->count, sizeof *placed->integrals)))
                    return ttiw_out_of_memory(work->propagator->ctx);
                placed->integrals[index].in_use = true;
            }
            if (++index == placed->count || work->waiting == STATIONS_AT_ONCE)
                TTIW_TRY(weigh_waiting(work, index, placed));
        }
    }
    return TTIW_OK;
}

ttiw_status ttiw_place_points(const ttiw_propagator *propagator, const ttiw_geometry *shots, int32_t shot_count,
                              ttiw_placed *placed)
{
    placed->warped = propagator->method->time.warped;
    for (int32_t shot = 0; shot < shot_count; shot++)
        placed->count += placed->sources ? shots[shot].source_count : shots[shot].receiver_count;
    placing work __attribute__((cleanup(release))) = {propagator, .room = placed->count + 1};
    work.stations = malloc((size_t)TTIW_MIN(work.room, STATIONS_AT_ONCE) * sizeof *work.stations);
    work.points = calloc((size_t)work.room, sizeof *work.points);
    if (!work.stations || !work.points || !(placed->starts = calloc((size_t)work.room, sizeof *placed->starts)))
        return ttiw_out_of_memory(propagator->ctx);
    TTIW_TRY(weigh_stations(&work, shots, shot_count, placed));

    const ttiw_point_list list = {sizeof list, placed->sources != placed->adjoint, work.points, work.count,
                                  placed->rows};
    placed->span = work.points[0].box;
    for (ttiw_point *point = work.points; point < work.points + work.count; point++) {
        placed->span = ttiw_enclose(&placed->span, &point->box);
        if (list.injected)
            ttiw_weigh_by_volume(&propagator->subgrid, point);
        if (propagator->domains)
            ttiw_confine_point(propagator, list.injected, point);
    }
    return ttiw_point_set_create(&placed->set, &propagator->engine, &list, ttiw_reader_of(&propagator->subgrid));
}

void ttiw_placed_release(ttiw_placed *placed)
{
    ttiw_point_set_destroy(&placed->set);
    free(placed->starts);
    free(placed->integrals);
    free(placed->fired);
    *placed = (ttiw_placed){.span = placed->span};
}
