/* A vertical section of the model, with one shot moved onto it: a 2-D job that stands for the real one. */
#ifndef TTIW_SECTION_H
#define TTIW_SECTION_H

#include "setup/setup.h"

#define TTIW_MOST_SECTION_SOURCES 16
#define TTIW_MOST_SECTION_RECEIVERS 128

/* It must stay where it is. */
typedef struct ttiw_section {
    ttiw_settings settings;
    ttiw_setup setup; /* Its model and scan are set, and it is ready for ttiw_lay_out_mesh. */
    ttiw_geometry geometry;
    bool elliptic; /* Whether delta has been set to epsilon, because a source would radiate the slow wave. */
    double fastest_vp;

    float *values;
    ttiw_station sources[TTIW_MOST_SECTION_SOURCES];
    ttiw_receiver receivers[TTIW_MOST_SECTION_RECEIVERS];
} ttiw_section;

/*
 * It lies along the grid's axis that the shot's offsets follow most or, with `across`, along the other. It spans the
 * shot's aperture. Close it even if this fails.
 */
ttiw_status ttiw_section_open(const ttiw_setup *job, const ttiw_shot *shot, bool across, ttiw_section *section);
void ttiw_section_close(ttiw_section *section);

static inline bool ttiw_is_three_dimensional(const ttiw_setup *setup)
{
    return setup->model.grid.shape[0] > 1 && setup->model.grid.shape[1] > 1;
}

#endif
