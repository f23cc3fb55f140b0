/* The meshes that an accuracy may choose from. In each pair, index 0 is horizontal and 1 vertical. */
#ifndef TTIW_CANDIDATES_H
#define TTIW_CANDIDATES_H

#include "setup/pilot.h"

typedef struct ttiw_candidates {
    ttiw_setup *setup;
    ttiw_binding *backend;
    ttiw_pilot *pilot;
    ttiw_numerics numerics; /* What they have in common. A spacing is 0 unless the job fixes it. */
    double wavelength;      /* The shortest. */
    double duration;        /* Of the record, as far as the pilot runs go. */
    int axes[2];            /* How many of the model's axes have each spacing. */
    double finest[2], coarsest[2];
    double most_nodes, greatest_rate; /* In arbitrary units. They are infinite until a mesh has been too much. */
} ttiw_candidates;

/* The pilot need not be open yet. */
ttiw_status ttiw_candidates_open(ttiw_setup *setup, ttiw_binding *backend, const ttiw_numerics *numerics,
                                 ttiw_pilot *pilot, ttiw_candidates *c);

/* A fixed series with three digits each, so that round-off in the pilot runs seldom changes a choice. */
double ttiw_spacing_of_index(int index);
int ttiw_index_of_spacing(double spacing);

/* What a smooth earth would need. It also rules out weights whose ripple would spoil so long a record. */
void ttiw_guess_spacing(ttiw_candidates *c, double spacing[2]);

ttiw_numerics ttiw_numerics_at(const ttiw_candidates *c, const double spacing[2]);
/* In proportion to the node updates, and never 0. */
double ttiw_cost_of(const ttiw_candidates *c, const double spacing[2]);

/*
 * Whether a mesh fits in the device's memory, and is stable with any time step that the job sets. The first is quick,
 * and goes by what the second has found so far. The second replaces the set-up's mesh.
 */
bool ttiw_may_fit(const ttiw_candidates *c, const double spacing[2]);
ttiw_status ttiw_check_fit(ttiw_candidates *c, const double spacing[2], bool *within);

#endif
