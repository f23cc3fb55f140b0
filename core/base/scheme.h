/* How a job takes its differences in space. */
#ifndef TTIW_SCHEME_H
#define TTIW_SCHEME_H

#include "stencil.h"

typedef struct ttiw_scheme {
    int32_t id; /* TTIW_SCHEME_*. */
    int order;
} ttiw_scheme;

static inline ttiw_stencil ttiw_scheme_term(ttiw_scheme scheme, int term)
{
    return ttiw_stencil_of(scheme.order / 2, term);
}

/* In nodes, along each axis and across the diagonals. */
static inline int ttiw_step_reach(ttiw_scheme scheme)
{
    return ttiw_halo(ttiw_scheme_term(scheme, TTIW_FIRST_TERM(scheme.id)));
}

static inline const char *ttiw_scheme_name(int32_t id)
{
    return id == TTIW_SCHEME_COLLOCATED ? "collocated" : "staggered";
}

#endif
