/* The shots to model: which sources fire together, which receivers record them, and where they lie in the grid. */
#ifndef TTIW_SURVEY_H
#define TTIW_SURVEY_H

#include <math.h>

#include "acquisition/stations.h"
#include "acquisition/wavelet.h"

typedef struct ttiw_shot {
    ttiw_station_group sources, spread; /* The spread is its receivers. */
    int64_t receivers;                  /* Of the spread, those inside the model, once for each component. */
    int64_t first_trace;                /* In the output. */
    ttiw_box span;                      /* The nodes that enclose its sources and receivers. */
    ttiw_component force;               /* What its sources fire. */
    struct ttiw_own_shot *own;          /* If not NULL, its stations are these, and not those of the survey's lists. */
} ttiw_shot;

typedef struct ttiw_survey {
    ttiw_context *ctx;
    const ttiw_survey_settings *settings;
    const ttiw_grid *grid;
    ttiw_stations sources, receivers;
    ttiw_shot *shots;
    int64_t shot_count, traces;
    int64_t fewest_receivers, most_receivers;
    double least[3], greatest[3]; /* Of all positions. */
    uint64_t hashes[2];           /* Of the sources and of the receivers. */

    /* Once the caller has changed a shot, only its own figures, the counts and most_receivers are kept up to date. */
    bool changed;
    double highest_frequency; /* Of the shots' own wavelets; 0 if they have none. */
} ttiw_survey;

typedef struct ttiw_receiver {
    double position[3];
    int64_t channel; /* Its place in the spread, from 1. */
    ttiw_component component;
    int32_t shot; /* In a reciprocal survey, the number of the shot that it stands for. */
} ttiw_receiver;

/* One shot, as a propagator takes it. */
typedef struct ttiw_geometry {
    const ttiw_station *sources;
    ttiw_receiver *receivers;
    int64_t source_count, receiver_count;
    ttiw_component force;
    bool reciprocal; /* Then the source is a receiver of the real survey, and the receivers are its sources. */
    const ttiw_wavelet *wavelets; /* One for each source, or NULL if they share the job's. */
} ttiw_geometry;

/* The stations of a shot that the caller has changed. */
typedef struct ttiw_own_shot {
    ttiw_station *sources;
    ttiw_receiver *receivers;
    ttiw_wavelet *wavelets;
    int64_t source_count, receiver_count;
} ttiw_own_shot;

/* ---- own_shots.c ---- */

/* Tables in the caller's memory, as in ttiw_acquisition. One with no data stays as it was. */
typedef struct ttiw_shot_change {
    ttiw_view sources, receivers, wavelets;
    int64_t source_count, receiver_count, wavelet_count, wavelet_samples;
    bool has_components;
    double wavelet_interval;
} ttiw_shot_change;

/* An index past the last shot adds one. If it fails, nothing changes. */
ttiw_status ttiw_change_shot(ttiw_survey *survey, int64_t index, const ttiw_shot_change *change);
void ttiw_own_shot_destroy(ttiw_own_shot *own);

/* ---- placement.c ---- */

/* The fractional node of a position, if it is in the grid. An axis of one node takes any position. */
bool ttiw_locate_inside(const ttiw_grid *grid, const double position[3], double node[3]);
/* The message is `what`, the position, and where the grid lies. */
ttiw_status ttiw_refuse_outside(ttiw_context *ctx, const ttiw_grid *grid, const char *what, const double position[3]);

/* ---- survey.c ---- */

/* Whether a receiver's trace is a particle velocity. */
static inline bool ttiw_records_motion(const ttiw_geometry *geometry, int64_t receiver)
{
    return (geometry->reciprocal ? geometry->force : geometry->receivers[receiver].component) != TTIW_PRESSURE;
}

/* With no sources there is one empty shot. The struct must stay where it is. Release it even if this fails. */
ttiw_status ttiw_survey_open(ttiw_context *ctx, const ttiw_survey_settings *settings, const ttiw_grid *grid,
                             bool free_surface, ttiw_survey *survey);
void ttiw_survey_release(ttiw_survey *survey);

/* Whether any source or receiver is other than of the pressure. */
bool ttiw_survey_has_motion(const ttiw_survey *survey);

/* Reads a shot's receivers. Release the geometry even if this fails. */
ttiw_status ttiw_survey_geometry(const ttiw_survey *survey, const ttiw_shot *shot, ttiw_geometry *geometry);
void ttiw_geometry_release(ttiw_geometry *geometry);
#define TTIW_SCOPED_GEOMETRY __attribute__((cleanup(ttiw_geometry_release)))

/* From the first source. */
static inline double ttiw_distance_to_receiver(const ttiw_geometry *geometry, int64_t receiver)
{
    const double *from = geometry->sources[0].position, *to = geometry->receivers[receiver].position;
    return hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
}

#endif
