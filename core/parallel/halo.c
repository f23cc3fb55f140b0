/* A step of one domain: its borders first, so that they can travel while its interior is stepped. */
#include "base/system.h"
#include "parallel/domain.h"

enum { SIDES = 2, DIRECTIONS = 2, FIELDS = 2 };

ttiw_box ttiw_border(const ttiw_solver *solver, int side, bool inward)
{
    const int axis = ttiw_cut_axis(&solver->engine.window);
    const int64_t depth = ttiw_halo_depth(solver);
    const bool at_end = solver->ctx->crew->rank == (side ? solver->ctx->crew->size - 1 : 0);
    ttiw_box box = ttiw_owned_box(solver);
    const int64_t cut = side ? box.hi[axis] : box.lo[axis];
    box.lo[axis] = box.hi[axis] = cut;
    if (!at_end && side == inward)
        box.hi[axis] += depth;
    else if (!at_end)
        box.lo[axis] -= depth;
    return box;
}

/* Enough for both fields of any one border. */
static int64_t parcel_bytes(const ttiw_solver *solver)
{
    const ttiw_box border = ttiw_border(solver, solver->ctx->crew->rank == 0, false);
    return FIELDS * ttiw_box_nodes(&border) * solver->engine.problem.type;
}

ttiw_status ttiw_prepare_halos(ttiw_solver *solver)
{
    ttiw_engine *engine = &solver->engine;
    ttiw_engine_free_host(engine, engine->mail);
    engine->mail = NULL;
    return ttiw_engine_allocate_host(engine, (size_t)(parcel_bytes(solver) * SIDES * DIRECTIONS), &engine->mail);
}

typedef struct exchange {
    ttiw_solver *solver;
    int32_t state;
    const ttiw_box *box;
    ttiw_box borders[SIDES][DIRECTIONS]; /* What the box has of each, in the engine's nodes. */
    ttiw_parcels parcels[SIDES];
} exchange;

static void plan_exchange(exchange *e)
{
    const ttiw_engine *engine = &e->solver->engine;
    for (int side = 0; side < SIDES; side++) {
        int64_t bytes[DIRECTIONS] = {0};
        for (int inward = 0; inward < DIRECTIONS; inward++) {
            const ttiw_box border = ttiw_border(e->solver, side, inward);
            ttiw_box part;
            if (!ttiw_intersect(&border, e->box, &part))
                continue;
            e->borders[side][inward] = ttiw_box_in_trimmed(&engine->window, &part);
            bytes[inward] = FIELDS * ttiw_box_nodes(&part) * engine->problem.type;
        }
        char *mail = (char *)engine->mail + parcel_bytes(e->solver) * DIRECTIONS * side;
        e->parcels[side] = (ttiw_parcels){mail, mail + parcel_bytes(e->solver), bytes[0], bytes[1]};
    }
}

static ttiw_status move_borders(const exchange *e, bool inward)
{
    const ttiw_engine *engine = &e->solver->engine;
    for (int side = 0; side < SIDES; side++) {
        const ttiw_box *box = &e->borders[side][inward];
        char *memory = inward ? e->parcels[side].in : e->parcels[side].out;
        for (int32_t u = 0; u < FIELDS && ttiw_box_nodes(box) > 0; u++) {
            const ttiw_view view =
                ttiw_packed_view(box, engine->problem.type, memory + u * ttiw_box_nodes(box) * engine->problem.type);
            TTIW_TRY((inward ? ttiw_engine_write_later : ttiw_engine_read_later)(engine, e->state,
                                                                                 TTIW_FIELD_P_OTHER + u, box, &view));
        }
    }
    return TTIW_OK;
}

static ttiw_status step_slab(const exchange *e, const ttiw_box *slab)
{
    ttiw_box part;
    if (!ttiw_intersect(slab, e->box, &part))
        return TTIW_OK;
    e->solver->statistics.node_steps += (double)ttiw_box_nodes(&part);
    part = ttiw_box_in_trimmed(&e->solver->engine.window, &part);
    return ttiw_engine_step(&e->solver->engine, (ttiw_states){e->state, 1}, &part);
}

ttiw_status ttiw_step_domain(ttiw_solver *solver, int32_t state, const ttiw_box *box)
{
    const ttiw_group *crew = solver->ctx->crew;
    const int axis = ttiw_cut_axis(&solver->engine.window);
    exchange e = {solver, state, box};
    plan_exchange(&e);

    /* The borders of a thin domain overlap, and no node may be stepped twice. */
    ttiw_box low = ttiw_border(solver, 0, false), high = ttiw_border(solver, 1, false), interior = low;
    interior.lo[axis] = low.hi[axis];
    interior.hi[axis] = high.lo[axis] = TTIW_MAX(high.lo[axis], low.hi[axis]);
    TTIW_TRY(step_slab(&e, &low));
    TTIW_TRY(step_slab(&e, &high));
    TTIW_TRY(move_borders(&e, false));

    /* A backend that queues its work gets the interior at once. One that blocks gets it after the parcels are sent. */
    const bool queues = solver->engine.table->wait;
    if (queues)
        TTIW_TRY(step_slab(&e, &interior));
    TTIW_TRY(ttiw_engine_wait(&solver->engine, TTIW_WAIT_TRANSFERS));
    const double started = ttiw_seconds();
    TTIW_TRY(crew->start_exchange(crew, e.parcels));
    const double posted = ttiw_seconds();
    const ttiw_status stepped = queues ? TTIW_OK : step_slab(&e, &interior);
    const double resumed = ttiw_seconds();
    TTIW_TRY(crew->finish_exchange(crew));
    solver->exchange_seconds += posted - started + ttiw_seconds() - resumed;
    TTIW_TRY(stepped);
    return move_borders(&e, true);
}
