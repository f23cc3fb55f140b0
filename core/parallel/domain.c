/* Where a window is cut, and whose each node and point is. */
#include "parallel/domain.h"

#include <string.h>

#define MOST_HALO_NODES 0x1p30 /* MPI counts in ints. */

/* Kernels march along x, and its planes are contiguous, so y is cut only if it is much longer. */
int ttiw_cut_axis(const ttiw_window *window)
{
    const ttiw_box whole = ttiw_untrimmed_box(window);
    return 2 * whole.hi[1] >= 3 * whole.hi[0];
}

static ttiw_box slab(const ttiw_solver *solver, const ttiw_window *window, int index)
{
    const int axis = ttiw_cut_axis(window), count = ttiw_domain_count(solver);
    ttiw_box box = ttiw_untrimmed_box(window);
    box.lo[axis] = box.hi[axis] * index / count;
    box.hi[axis] = box.hi[axis] * (index + 1) / count;
    return box;
}

ttiw_status ttiw_check_domains(const ttiw_solver *solver)
{
    const int64_t windows = ttiw_has_aperture(solver) ? solver->survey.shot_count : 1;
    for (int64_t k = 0; k < windows && ttiw_domain_count(solver) > 1; k++) {
        const ttiw_window window = ttiw_window_of_shot(solver, &solver->survey.shots[k]);
        const int axis = ttiw_cut_axis(&window);
        const ttiw_box whole = ttiw_untrimmed_box(&window);
        const int64_t length = whole.hi[axis], most = TTIW_MAX(1, length / ttiw_halo_depth(solver));
        if (ttiw_domain_count(solver) > most)
            return ttiw_reject(solver->job, TTIW_KEY_DOMAINS,
                               "a shot has %" PRId64 " nodes along %c and each domain needs %" PRId64
                               ", so there can be at most %" PRId64,
                               length, "xy"[axis], ttiw_halo_depth(solver), most);
        const double halo = (double)whole.hi[!axis] * (double)whole.hi[2] * (double)ttiw_halo_depth(solver);
        if (halo >= MOST_HALO_NODES)
            return ttiw_reject(solver->job, TTIW_KEY_DOMAINS, "a halo would have %.3g nodes, and the limit is 2^30",
                               halo);
    }
    return TTIW_OK;
}

ttiw_status ttiw_check_crew(const ttiw_solver *solver)
{
    if (ttiw_size_of(solver->ctx->crew) == ttiw_domain_count(solver))
        return TTIW_OK;
    return ttiw_reject(solver->job, TTIW_KEY_DOMAINS,
                       "it needs the command under MPI, as in `mpirun -n %d ttiwave run JOB.ini`",
                       ttiw_domain_count(solver));
}

ttiw_window ttiw_domain_of(const ttiw_solver *solver, const ttiw_window *window, int index)
{
    const int axis = ttiw_cut_axis(window);
    const ttiw_box owned = slab(solver, window, index);
    ttiw_window domain = *window;
    domain.trim[axis][0] = TTIW_MAX(0, owned.lo[axis] - ttiw_halo_depth(solver));
    domain.trim[axis][1] = TTIW_MAX(0, ttiw_untrimmed_box(window).hi[axis] - owned.hi[axis] - ttiw_halo_depth(solver));
    return domain;
}

ttiw_window ttiw_largest_domain(const ttiw_solver *solver, const ttiw_window *window)
{
    const int axis = ttiw_cut_axis(window);
    ttiw_window largest = ttiw_domain_of(solver, window, 0);
    for (int index = 1; index < ttiw_domain_count(solver); index++) {
        const ttiw_window domain = ttiw_domain_of(solver, window, index);
        if (domain.trim[axis][0] + domain.trim[axis][1] < largest.trim[axis][0] + largest.trim[axis][1])
            largest = domain;
    }
    return largest;
}

ttiw_box ttiw_owned_box(const ttiw_solver *solver)
{
    return slab(solver, &solver->engine.window, ttiw_rank_in(solver->ctx->crew));
}

bool ttiw_share_of_box(const ttiw_solver *solver, const ttiw_box *box, ttiw_box *share)
{
    const ttiw_window *window = &solver->engine.window;
    const int axis = ttiw_cut_axis(window), index = ttiw_rank_in(solver->ctx->crew);
    const int64_t start = ttiw_untrimmed_start(window, axis);
    const ttiw_box owned = ttiw_owned_box(solver);
    ttiw_box claimed = *box;
    if (index > 0)
        claimed.lo[axis] = start + owned.lo[axis];
    if (index + 1 < ttiw_domain_count(solver))
        claimed.hi[axis] = start + owned.hi[axis];
    return ttiw_intersect(box, &claimed, share);
}

void ttiw_confine_point(const ttiw_solver *solver, bool injected, ttiw_point *point)
{
    const ttiw_window *window = &solver->engine.window;
    const ttiw_box limits = injected ? ttiw_held_box(window) : ttiw_owned_box(solver);
    const ttiw_point whole = *point;
    ttiw_box part;
    *point = (ttiw_point){.box.hi = {1, 1, 1}, .state = whole.state};
    if (!ttiw_intersect(&whole.box, &limits, &part))
        return;
    *point = (ttiw_point){ttiw_box_in_trimmed(window, &part), {{0}}, whole.p_weight, whole.m_weight, whole.state};
    for (int a = 0; a < 3; a++)
        memcpy(point->taps[a], whole.taps[a] + (part.lo[a] - whole.box.lo[a]),
               (size_t)ttiw_box_length(&part, a) * sizeof(double));
}
