/*
 * One shot on several processes. Its window is cut into slabs along x or y. Each process owns one, and also holds a
 * halo as deep as a step reaches, which its neighbours refresh at every step.
 */
#ifndef TTIW_DOMAIN_H
#define TTIW_DOMAIN_H

#include "parallel/group.h"
#include "solver/solver.h"

static inline int ttiw_domain_count(const ttiw_solver *solver)
{
    return (int)ttiw_job_number(solver->job, TTIW_KEY_DOMAINS, 1);
}

static inline int64_t ttiw_halo_depth(const ttiw_solver *solver)
{
    return ttiw_step_reach(ttiw_solver_scheme(solver));
}

/* ---- domain.c ---- */

/* Refuses more domains than some shot's window has room for, and a halo too large for one message. */
ttiw_status ttiw_check_domains(const ttiw_solver *solver);
/* Refuses to step without a process for each domain. */
ttiw_status ttiw_check_crew(const ttiw_solver *solver);

int ttiw_cut_axis(const ttiw_window *window);
/* The window, trimmed to a domain and its halo. */
ttiw_window ttiw_domain_of(const ttiw_solver *solver, const ttiw_window *window, int index);
ttiw_window ttiw_largest_domain(const ttiw_solver *solver, const ttiw_window *window);

/* What this process steps, in the nodes of the whole window that its engine holds part of. */
ttiw_box ttiw_owned_box(const ttiw_solver *solver);
/* Its part of a box of the model. The parts beyond the window go to the domains at its ends. False if it has none. */
bool ttiw_share_of_box(const ttiw_solver *solver, const ttiw_box *box, ttiw_box *share);

/*
 * Moves a point from the whole window to the engine. It is recorded where it is owned, and the parts are summed.
 * It is injected in halos too, since they are exchanged before that. A point with no part here gets no weight.
 */
void ttiw_confine_point(const ttiw_solver *solver, bool injected, ttiw_point *point);

/* ---- halo.c ---- */

/* For the engine's present window. */
ttiw_status ttiw_prepare_halos(ttiw_solver *solver);
/* Steps what this process owns of a box of the whole window, and gives the halo its next time level too. */
ttiw_status ttiw_step_domain(ttiw_solver *solver, int32_t state, const ttiw_box *box);
/* The nodes whose values go to the neighbour on a side, or come from it. */
ttiw_box ttiw_border(const ttiw_solver *solver, int side, bool inward);

#endif
