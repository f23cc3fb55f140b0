#include "solver/reach.h"

#include <math.h>
#include <stdlib.h>

#include "solver/dispersion.h"

enum { LEAST_STAGE_STEPS = 8, MOST_STAGES = 4096 };

/* A discrete front has a tail ahead of it, which widens as the cube root of the way gone. */
#define SPEED_MARGIN 1.03
#define TAIL_CELLS 2.0

typedef struct front {
    const ttiw_solver *solver;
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
                               ttiw_solver_scheme(f->solver).order);
        box.lo[a] = (int64_t)fmax(0, (double)f->start.lo[a] - cells[0]);
        box.hi[a] = (int64_t)fmin(length, (double)f->start.hi[a] + cells[1]);
    }
    return box;
}

/* Each face moves at the greatest speed between it and the edge of the box. */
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
            f->travelled[a][side] += f->cells_per_speed[a] * ttiw_fastest_in(&f->solver->speeds, &slab);
        }
    }
    return box_of(f);
}

ttiw_status ttiw_plan_reach(const ttiw_solver *solver, ttiw_coverage coverage, const ttiw_box *sources,
                            const ttiw_box *receivers, ttiw_reach *reach)
{
    const ttiw_timing *timing = &solver->timing;
    const ttiw_grid *grid = &solver->model.grid;
    const bool whole = !solver->adaptive || coverage == TTIW_COVER_ALL;
    reach->stage_steps = whole ? timing->steps : TTIW_MAX(LEAST_STAGE_STEPS, TTIW_CEIL_DIV(timing->steps, MOST_STAGES));
    int64_t stages = TTIW_CEIL_DIV(timing->steps, reach->stage_steps);
    reach->boxes = malloc((size_t)stages * sizeof *reach->boxes);
    if (!reach->boxes)
        return ttiw_out_of_memory(solver->ctx);

    reach->boxes[0] = ttiw_untrimmed_box(&solver->engine.window);
    if (whole)
        return TTIW_OK;

    front forward = {solver, reach->boxes[0], *sources};
    for (int a = 0; a < 3; a++)
        forward.cells_per_speed[a] =
            SPEED_MARGIN * (double)reach->stage_steps * timing->dt / grid->spacing[a] *
            ttiw_group_speed_excess(grid, a, ttiw_solver_scheme(solver), timing->dt / timing->limit);
    front backward = forward;
    for (int64_t stage = 0; stage < stages; stage++)
        reach->boxes[stage] = advance(&forward);
    for (int64_t stage = stages - 1; stage >= 0 && coverage == TTIW_COVER_HEARD && ttiw_box_nodes(receivers) > 0;
         stage--) {
        backward.start = *receivers;
        ttiw_box heard = advance(&backward), reached = reach->boxes[stage];
        if (!ttiw_intersect(&heard, &reached, &reach->boxes[stage]))
            reach->boxes[stage] = (ttiw_box){0};
    }
    return TTIW_OK;
}

const ttiw_box *ttiw_reach_at(const ttiw_reach *reach, int64_t step)
{
    const ttiw_box *box = &reach->boxes[step / reach->stage_steps];
    return ttiw_box_nodes(box) > 0 ? box : NULL;
}
