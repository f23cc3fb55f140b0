#include "propagate/adaptive_box.h"

#include <math.h>
#include <stdlib.h>

#include "grid/dispersion.h"
#include "grid/layer.h"

enum { LEAST_STAGE_STEPS = 8, MOST_STAGES = 4096 };

/* A discrete front has a tail ahead of it, which widens as the cube root of the way gone. */
#define SPEED_MARGIN 1.03
#define TAIL_CELLS 2.0

typedef struct front {
    const ttiw_propagator *propagator;
    ttiw_box whole, start;
    double travelled[3][2];    /* In cells, by each face. */
    double cells_per_speed[3]; /* In one stage. */
} front;

static ttiw_box box_of(const front *f)
{
    ttiw_box box;
    for (int a = 0; a < 3; a++) {
        double cells[2], length = (double)f->whole.hi[a];
        for (int side = 0; side < 2; side++)
            cells[side] = ceil(f->travelled[a][side] + TAIL_CELLS * cbrt(f->travelled[a][side]) +
                               f->propagator->method->scheme.order);
        box.lo[a] = (int64_t)fmax(0, (double)f->start.lo[a] - cells[0]);
        box.hi[a] = (int64_t)fmin(length, (double)f->start.hi[a] + cells[1]);
    }
    return box;
}

/*
 * Moves the front on by one stage, and returns its box. Each face moves at the greatest speed between the front and the
 * edge of the box, which also holds the tail.
 */
static ttiw_box advance(front *f)
{
    ttiw_box box = box_of(f), blocks;
    for (int a = 0; a < 3; a++) {
        blocks.lo[a] = box.lo[a] / TTIW_SPEED_BLOCK;
        blocks.hi[a] = TTIW_CEIL_DIV(box.hi[a], TTIW_SPEED_BLOCK);
    }
    for (int a = 0; a < 3; a++) {
        for (int side = 0; side < 2; side++) {
            ttiw_box slab = blocks;
            if (side ? box.hi[a] == f->whole.hi[a] : box.lo[a] == 0)
                continue;
            if (side)
                slab.lo[a] = (f->start.hi[a] - 1 + (int64_t)f->travelled[a][1]) / TTIW_SPEED_BLOCK;
            else
                slab.hi[a] = (f->start.lo[a] - (int64_t)f->travelled[a][0]) / TTIW_SPEED_BLOCK + 1;
            /* A mesh's cells never get shorter with depth, so the shortest are at the slab's top. */
            const ttiw_subgrid *subgrid = &f->propagator->subgrid;
            const double metric = ttiw_mesh_metric(&subgrid->medium->mesh, a,
                                                   slab.lo[a] * TTIW_SPEED_BLOCK + ttiw_padded_start(subgrid, a));
            f->travelled[a][side] += f->cells_per_speed[a] * metric * ttiw_fastest_in(&f->propagator->speeds, &slab);
        }
    }
    return box_of(f);
}

/* A thin layer is filtered a whole line at a time, so a box has all of its thickness or none. */
static void take_in_layers(const ttiw_subgrid *subgrid, ttiw_box *box)
{
    const ttiw_box whole = ttiw_padded_box(subgrid);
    for (int a = 0; a < 3; a++) {
        const int64_t before = subgrid->layer[a][0], after = subgrid->layer[a][1],
                      last_inside = whole.hi[a] - 1 - after;
        if (before > 0 && box->lo[a] <= before) {
            box->lo[a] = 0;
            box->hi[a] = TTIW_MAX(box->hi[a], before + 1);
        }
        if (after > 0 && box->hi[a] > last_inside) {
            box->lo[a] = TTIW_MIN(box->lo[a], last_inside);
            box->hi[a] = whole.hi[a];
        }
    }
}

ttiw_status ttiw_adaptive_box_plan(const ttiw_propagator *propagator, ttiw_coverage coverage, const ttiw_box *sources,
                                   const ttiw_box *receivers, ttiw_adaptive_box *plan)
{
    const ttiw_time_axis *timing = &propagator->method->time;
    const ttiw_mesh *mesh = &propagator->subgrid.medium->mesh;
    const bool whole = !ttiw_adapts(propagator->method) || coverage == TTIW_COVER_ALL;
    plan->stage_steps = whole ? timing->steps : TTIW_MAX(LEAST_STAGE_STEPS, TTIW_CEIL_DIV(timing->steps, MOST_STAGES));
    int64_t stages = TTIW_CEIL_DIV(timing->steps, plan->stage_steps);
    plan->boxes = malloc((size_t)stages * sizeof *plan->boxes);
    if (!plan->boxes)
        return ttiw_out_of_memory(propagator->ctx);

    plan->boxes[0] = ttiw_padded_box(&propagator->subgrid);
    if (whole)
        return TTIW_OK;

    front forward = {propagator, plan->boxes[0], *sources};
    const ttiw_grid top = ttiw_mesh_grid_at(mesh, 0), bottom = ttiw_mesh_grid_at(mesh, mesh->shape[2] - 1);
    const ttiw_scheme scheme = propagator->method->scheme;
    const double fraction = timing->dt / propagator->method->stable_limit;
    for (int a = 0; a < 3; a++)
        forward.cells_per_speed[a] = SPEED_MARGIN * (double)plan->stage_steps * timing->dt / mesh->spacing[a] *
                                     fmax(ttiw_group_speed_excess(&top, a, scheme, fraction),
                                          ttiw_group_speed_excess(&bottom, a, scheme, fraction));
    front backward = forward;
    for (int64_t stage = 0; stage < stages; stage++)
        plan->boxes[stage] = advance(&forward);
    for (int64_t stage = stages - 1; stage >= 0 && coverage == TTIW_COVER_RECORDED && ttiw_box_nodes(receivers) > 0;
         stage--) {
        backward.start = *receivers;
        ttiw_box in_time = advance(&backward), reached = plan->boxes[stage];
        if (!ttiw_intersect(&in_time, &reached, &plan->boxes[stage]))
            plan->boxes[stage] = (ttiw_box){0};
    }
    for (int64_t stage = 0; stage < stages && ttiw_has_thin_layer(&propagator->subgrid); stage++)
        if (ttiw_box_nodes(&plan->boxes[stage]) > 0)
            take_in_layers(&propagator->subgrid, &plan->boxes[stage]);
    return TTIW_OK;
}

void ttiw_adaptive_box_release(ttiw_adaptive_box *plan)
{
    free(plan->boxes);
}

const ttiw_box *ttiw_adaptive_box_at(const ttiw_adaptive_box *plan, int64_t step)
{
    const ttiw_box *box = &plan->boxes[step / plan->stage_steps];
    return ttiw_box_nodes(box) > 0 ? box : NULL;
}
