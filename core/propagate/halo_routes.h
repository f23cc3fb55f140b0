/* The memory that a domain's halos travel through, on each side, by the fastest way that both neighbours have. */
#ifndef TTIW_HALO_ROUTES_H
#define TTIW_HALO_ROUTES_H

#include "backend/engine.h"
#include "propagate/method.h"

typedef enum {
    TTIW_THROUGH_HOST,
    TTIW_IN_DEVICE_MESSAGES,
    TTIW_INTO_NEIGHBOUR /* A border is written straight to its device, and the message only says that it is there. */
} ttiw_halo_route;

typedef struct ttiw_halo_routes {
    ttiw_halo_route sides[2];
    int64_t bytes; /* Of the longest message. */
    char *on_host; /* Two of those for each side; NULL if neither goes through the host. */

    /* These outlast a plan. */
    char *on_device, *of_neighbours[2];
    int64_t device_bytes; /* Of each of their four buffers. */
    bool is_shared;
    int64_t exchanges;    /* So far. */
    int64_t tokens[2][2]; /* The messages, out and in, of a side that is written into the neighbour. */
} ttiw_halo_routes;

/* All the domains call this together, with the same bytes, for each new plan. */
ttiw_status ttiw_halo_routes_prepare(ttiw_halo_routes *routes, const ttiw_engine *engine, const ttiw_group *domains,
                                     ttiw_halo_choice choice, int64_t bytes);
/* Call the first before the plan is destroyed, and the second when there will be no more. */
void ttiw_halo_routes_leave_plan(ttiw_halo_routes *routes, const ttiw_engine *engine);
void ttiw_halo_routes_close(ttiw_halo_routes *routes, const ttiw_binding *backend);

/* Where the present exchange's border goes on a side, or where its halo comes from. */
char *ttiw_halo_buffer(const ttiw_halo_routes *routes, int side, bool inward);

#endif
