#include "propagate/domain.h"

#include <math.h>
#include <string.h>

#include "grid/layer.h"

#define MOST_HALO_NODES 0x1p30 /* MPI counts in ints. */

/* Kernels march along x, and its planes are contiguous, so y is cut only if it is much longer. */
int ttiw_cut_axis(const ttiw_subgrid *subgrid)
{
    const ttiw_box whole = ttiw_padded_box(subgrid);
    return 2 * whole.hi[1] >= 3 * whole.hi[0];
}

static ttiw_box slab(const ttiw_subgrid *subgrid, int count, int index)
{
    const int axis = ttiw_cut_axis(subgrid);
    ttiw_box box = ttiw_padded_box(subgrid);
    box.lo[axis] = box.hi[axis] * index / count;
    box.hi[axis] = box.hi[axis] * (index + 1) / count;
    return box;
}

ttiw_status ttiw_check_domains(ttiw_context *ctx, const ttiw_subgrid *subgrid, ttiw_scheme scheme, int count)
{
    const int axis = ttiw_cut_axis(subgrid);
    const ttiw_box whole = ttiw_padded_box(subgrid);
    const int64_t length = whole.hi[axis], depth = ttiw_step_radius(scheme);
    /* A thin layer is filtered after halos are exchanged, so no neighbour may hold any of the one at an end. */
    const int64_t least = depth + (ttiw_has_thin_layer(subgrid) ? subgrid->layer[axis][0] + 1 : 0),
                  most = TTIW_MAX(1, length / least);
    if (count > most)
        return ttiw_refuse(ctx,
                           "a shot has %" PRId64 " nodes along %c and each domain needs %" PRId64
                           ", so there can be at most %" PRId64,
                           length, "xy"[axis], least, most);
    const double halo = (double)whole.hi[!axis] * (double)whole.hi[2] * (double)depth;
    return halo < MOST_HALO_NODES ? TTIW_OK
                                  : ttiw_refuse(ctx, "a halo would have %.3g nodes, and the limit is 2^30", halo);
}

ttiw_subgrid ttiw_domain_of(const ttiw_subgrid *subgrid, ttiw_scheme scheme, int count, int index)
{
    const int axis = ttiw_cut_axis(subgrid);
    const ttiw_box owned = slab(subgrid, count, index);
    ttiw_subgrid domain = *subgrid;
    domain.trim[axis][0] = TTIW_MAX(0, owned.lo[axis] - ttiw_step_radius(scheme));
    domain.trim[axis][1] = TTIW_MAX(0, ttiw_padded_box(subgrid).hi[axis] - owned.hi[axis] - ttiw_step_radius(scheme));
    return domain;
}

ttiw_subgrid ttiw_largest_domain(const ttiw_subgrid *subgrid, ttiw_scheme scheme, int count)
{
    const int axis = ttiw_cut_axis(subgrid);
    ttiw_subgrid largest = ttiw_domain_of(subgrid, scheme, count, 0);
    for (int index = 1; index < count; index++) {
        const ttiw_subgrid domain = ttiw_domain_of(subgrid, scheme, count, index);
        if (domain.trim[axis][0] + domain.trim[axis][1] < largest.trim[axis][0] + largest.trim[axis][1])
            largest = domain;
    }
    return largest;
}

ttiw_box ttiw_owned_box(const ttiw_propagator *propagator)
{
    return slab(&propagator->subgrid, ttiw_size_of(propagator->domains), ttiw_rank_in(propagator->domains));
}

/* The model's first node that is not before a node of the padded frame. */
static int64_t model_node_from(const ttiw_subgrid *subgrid, int axis, int64_t padded)
{
    return (int64_t)ceil(ttiw_model_node_at(&subgrid->medium->mesh, axis, padded + ttiw_padded_start(subgrid, axis)));
}

bool ttiw_share_of_box(const ttiw_propagator *propagator, const ttiw_box *box, ttiw_box *share)
{
    const ttiw_subgrid *subgrid = &propagator->subgrid;
    const int axis = ttiw_cut_axis(subgrid), index = ttiw_rank_in(propagator->domains);

    const ttiw_box owned = ttiw_owned_box(propagator);
    ttiw_box claimed = *box;
    if (index > 0)
        claimed.lo[axis] = model_node_from(subgrid, axis, owned.lo[axis]);
    if (index + 1 < ttiw_size_of(propagator->domains))
        claimed.hi[axis] = model_node_from(subgrid, axis, owned.hi[axis]);
    return ttiw_intersect(box, &claimed, share);
}

bool ttiw_held_part(const ttiw_propagator *propagator, const ttiw_box *box, ttiw_box *part)
{
    const ttiw_box held = ttiw_held_box(&propagator->subgrid);
    if (!box || !ttiw_intersect(box, &held, part))
        return false;
    *part = ttiw_padded_to_held(&propagator->subgrid, part);
    return true;
}

ttiw_subgrid ttiw_uncut_subgrid(const ttiw_propagator *propagator)
{
    ttiw_subgrid subgrid = propagator->subgrid;
    memset(subgrid.trim, 0, sizeof subgrid.trim);
    return subgrid;
}

ttiw_status ttiw_read_from_domains(const ttiw_propagator *propagator, int32_t state, int32_t field, const ttiw_box *box,
                                   int32_t type, void *values)
{
    const ttiw_box owned = ttiw_owned_box(propagator);
    ttiw_box part;
    const bool owns_any = ttiw_intersect(box, &owned, &part);
    if (memcmp(&part, box, sizeof part) != 0)
        memset(values, 0, (size_t)(ttiw_box_nodes(box) * type));
    if (owns_any) {
        const ttiw_view all = ttiw_packed_view(box, type, values), view = ttiw_view_of_piece(&all, box, &part);
        part = ttiw_padded_to_held(&propagator->subgrid, &part);
        TTIW_TRY(ttiw_engine_read(&propagator->engine, state, field, &part, &view));
    }
    return ttiw_all_sum(propagator->domains, type, values, ttiw_box_nodes(box));
}

void ttiw_confine_point(const ttiw_propagator *propagator, bool injected, ttiw_point *point)
{
    const ttiw_subgrid *subgrid = &propagator->subgrid;
    const ttiw_box limits = injected ? ttiw_held_box(subgrid) : ttiw_owned_box(propagator);
    const ttiw_point whole = *point;
    ttiw_box part;
    *point = (ttiw_point){.box.hi = {1, 1, 1}, .state = whole.state};
    if (!ttiw_intersect(&whole.box, &limits, &part))
        return;
    *point = (ttiw_point){ttiw_padded_to_held(subgrid, &part), {{0}}, whole.p_weight, whole.m_weight, whole.state};
    for (int a = 0; a < 3; a++)
        memcpy(point->taps[a], whole.taps[a] + (part.lo[a] - whole.box.lo[a]),
               (size_t)ttiw_box_length(&part, a) * sizeof(double));
}
