/* The shots to model: which sources fire together, which receivers hear them, and where all of them lie in the grid. */
#ifndef TTIW_SURVEY_H
#define TTIW_SURVEY_H

#include "acquisition/stations.h"

typedef struct ttiw_shot {
    ttiw_station_group sources, spread;
    int64_t receivers;   /* Of the spread, those inside the model. */
    int64_t first_trace; /* In the output. */
    ttiw_box span;       /* The nodes that enclose its sources and receivers. */
} ttiw_shot;

typedef struct ttiw_survey {
    const ttiw_job *job;
    const ttiw_grid *grid;
    ttiw_stations sources, receivers;
    ttiw_shot *shots;
    int64_t shot_count, traces;
    int64_t fewest_receivers, most_receivers;
    double least[3], greatest[3]; /* Of all positions. */
    uint64_t hashes[2];           /* Of the sources and of the receivers. */
} ttiw_survey;

typedef struct ttiw_receiver {
    double position[3];
    int64_t channel; /* Its place in the spread, from 1. */
} ttiw_receiver;

/* With no sources there is one empty shot. The struct must stay where it is. Release it even if this fails. */
ttiw_status ttiw_survey_open(const ttiw_job *job, const ttiw_grid *grid, ttiw_survey *survey);
void ttiw_survey_release(ttiw_survey *survey);

/* Stores shot->receivers of them. */
ttiw_status ttiw_survey_receivers(const ttiw_survey *survey, const ttiw_shot *shot, ttiw_receiver *out);

/* The fractional node of a position, if it is in the grid. An axis of one node takes any position. */
bool ttiw_locate_inside(const ttiw_grid *grid, const double position[3], double node[3]);
ttiw_status ttiw_refuse_outside(ttiw_context *ctx, const ttiw_grid *grid, const char *what, const double position[3]);

#endif
