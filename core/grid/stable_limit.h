/* The longest time step that is proven to be stable. */
#ifndef TTIW_STABLE_LIMIT_H
#define TTIW_STABLE_LIMIT_H

#include "grid/scheme.h"
#include "grid/subgrid.h"

typedef struct ttiw_limit_request {
    ttiw_scheme scheme;
    bool any_aperture;    /* The limit is to hold for every subgrid inside this one too. */
    bool centred_damping; /* Then no damping lowers it. */
    /*
     * Asks for a tighter bound, which only the collocated scheme has. It gives each axis the rock's speed along that
     * axis, and allows for a metric. The plain bound takes the rock's greatest speed for every axis.
     */
    bool directional;
} ttiw_limit_request;

ttiw_status ttiw_stable_limit(const ttiw_subgrid *subgrid, const ttiw_limit_request *request, double *limit);

#endif
