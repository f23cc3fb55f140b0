/* Checks of the layer's filter, and of the layout of a state. */
#include "verify/trial.h"

/* Gives both engines the same random filter on one face. The Courant numbers come in a view of either type. */
static ttiw_status write_face(trial *t, int axis, int side, int32_t type)
{
    const int64_t length = t->subject.problem.filter_cells[axis][side] + 1;
    double *gamma = t->states[0], *phi = gamma + length;
    for (int64_t d = 0; d < length; d++) {
        gamma[d] = draw(t, 0, 0.2);
        phi[d] = draw(t, 0.2, 1);
    }
    ttiw_box face = t->whole;
    face.hi[axis] = 1;
    const ttiw_view courant = {sizeof courant, type, t->states[1], {1, face.hi[0], face.hi[0] * face.hi[1]}};
    TTIW_FOR_EACH_NODE(node, face)
        ttiw_view_set(&courant, node[0], node[1], node[2], draw(t, 0.2, 0.6));
    const ttiw_layer_filter filter = {sizeof filter, axis, side, 0, gamma, phi, &courant};
    TTIW_TRY(ttiw_engine_status(&t->subject, t->subject.table->write_filter(t->subject.plan, &filter)));
    return ttiw_engine_status(&t->judge, t->judge.table->write_filter(t->judge.plan, &filter));
}

static ttiw_status write_filters(trial *t, int32_t type)
{
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            if (t->subject.problem.filter_cells[axis][side] > 0)
                TTIW_TRY(write_face(t, axis, side, type));
    return TTIW_OK;
}

static ttiw_status filter_both(const trial *t, int32_t forward, ttiw_states states, ttiw_box box)
{
    const ttiw_filtering filtering = {sizeof filtering, forward, states, box};
    TTIW_TRY(ttiw_engine_status(&t->subject, t->subject.table->filter(t->subject.plan, &filtering)));
    return ttiw_engine_status(&t->judge, t->judge.table->filter(t->judge.plan, &filtering));
}

enum { FILTER_BOXES = 7 };

/*
 * First the whole grid. Then, for each axis, a box that holds only some of the lines along it. Then, for each axis, one
 * that lacks the outermost node at one end, so that the face there must be left alone.
 */
static ttiw_box box_to_filter(trial *t, int round)
{
    const int axis = round % 3;
    ttiw_box box = round >= 1 && round <= 3 ? draw_box(t) : t->whole;
    box.lo[axis] = 0;
    box.hi[axis] = t->whole.hi[axis];
    if (round > 3 && box.hi[axis] > 1) {
        box.lo[axis] += axis == 0;
        box.hi[axis] -= axis != 0;
    }
    return box;
}

/* Two of four states, which have been swapped unequally often. Half-way, the filters are set again. */
ttiw_status check_filter(trial *t)
{
    TTIW_TRY(ttiw_engine_swap(&t->subject, (ttiw_states){2, 1}));
    for (int round = 0; round < FILTER_BOXES; round++) {
        if (round % 4 == 0)
            TTIW_TRY(write_filters(t, round ? TTIW_FLOAT32 : TTIW_FLOAT64));
        for (int32_t state = 0; state < 4; state++)
            TTIW_TRY(randomise_state(t, state));
        TTIW_TRY(filter_both(t, -1, (ttiw_states){1, 2}, box_to_filter(t, round)));
        for (int32_t state = 0; state < 4; state++)
            TTIW_TRY(expect_agreement(t, state));
    }
    return TTIW_OK;
}

ttiw_status check_filter_correlation(trial *t)
{
    TTIW_TRY(require_slot(t, t->subject.table->correlate));
    TTIW_TRY(write_filters(t, TTIW_FLOAT64));
    for (int round = 0; round < FILTER_BOXES; round++) {
        TTIW_TRY(ttiw_engine_swap(&t->subject, (ttiw_states){1, 1}));
        TTIW_TRY(randomise_state(t, 1));
        TTIW_TRY(randomise_state(t, 2));
        TTIW_TRY(randomise_images(t, 1));
        TTIW_TRY(filter_both(t, 1 + round % 2, (ttiw_states){2 - round % 2, 1}, box_to_filter(t, round)));
        for (int32_t state = 0; state < 3; state++)
            TTIW_TRY(expect_agreement(t, state));
        TTIW_TRY(expect_images_agree(t));
    }
    return TTIW_OK;
}

/* In the order of a time loop, so that a backend which queues its work must keep that order. */
ttiw_status check_filtered_steps(trial *t)
{
    const ttiw_states first = {0, 1};
    TTIW_TRY(write_filters(t, TTIW_FLOAT64));
    TTIW_TRY(randomise_state(t, 0));
    for (int step = 0; step < 3; step++) {
        TTIW_TRY(ttiw_engine_step(&t->subject, first, &t->whole));
        TTIW_TRY(ttiw_engine_step(&t->judge, first, &t->whole));
        TTIW_TRY(filter_both(t, -1, first, t->whole));
        TTIW_TRY(ttiw_engine_swap(&t->subject, first));
        TTIW_TRY(ttiw_engine_swap(&t->judge, first));
    }
    return expect_agreement(t, 0);
}

/* Copies some fields inside a box, between two arrays that each hold a state. */
static void copy_fields(const trial *t, uint32_t fields, const ttiw_box *box, double *to, double *from)
{
    TTIW_FOR_EACH_FIELD(field, fields) {
        ttiw_view whole = ttiw_packed_view(&t->whole, TTIW_FLOAT64, to + field * t->nodes);
        const ttiw_view target = ttiw_view_of_piece(&whole, &t->whole, box);
        whole.data = from + field * t->nodes;
        const ttiw_view source = ttiw_view_of_piece(&whole, &t->whole, box);
        ttiw_copy_view(&target, &source, box);
    }
}

/* Fails unless some fields of two states have the same bits, and says what that shows. */
static ttiw_status expect_same(const trial *t, uint32_t fields, const double *values, const double *expected,
                               const char *complaint)
{
    TTIW_FOR_EACH_FIELD(field, fields)
        if (memcmp(values + field * t->nodes, expected + field * t->nodes, (size_t)t->nodes * sizeof *values) != 0)
            return ttiw_fail(t->ctx, STATUS_WRONG, "field %d differs, so %s", field, complaint);
    return TTIW_OK;
}

/* State 1 is given the listed arrays of state 0, as from a checkpoint, and must then go the same way. */
static ttiw_status check_listed_arrays(trial *t)
{
    const ttiw_engine *engine = &t->subject;
    TTIW_TRY(randomise_state(t, 0));
    TTIW_TRY(advance(t, engine, (ttiw_states){0, 1}, 3));
    TTIW_TRY(get_state(t, engine, 0, t->states[0]));
    TTIW_TRY(put_state(t, engine, 1, t->states[0]));
    TTIW_TRY(advance(t, engine, (ttiw_states){0, 2}, 3));
    TTIW_TRY(get_state(t, engine, 0, t->states[0]));
    TTIW_TRY(get_state(t, engine, 1, t->states[1]));
    return expect_same(t, engine->state.arrays, t->states[1], t->states[0],
                       "a step depends on more than describe_state lists as `arrays`");
}

static ttiw_status check_current_arrays(trial *t)
{
    const ttiw_engine *engine = &t->subject;
    TTIW_TRY(get_state(t, engine, 2, t->states[0]));
    TTIW_TRY(ttiw_engine_step(engine, (ttiw_states){2, 1}, &t->whole));
    TTIW_TRY(get_state(t, engine, 2, t->states[1]));
    return expect_same(t, engine->state.current, t->states[1], t->states[0],
                       "a step changes an array that describe_state lists as `current`");
}

/* State 1 plays a domain in the middle of the grid, and state 0, which is stepped everywhere, plays its neighbours. */
static ttiw_status check_exchanged_arrays(trial *t)
{
    const ttiw_engine *engine = &t->subject;
    ttiw_box owned;
    for (int a = 0; a < 3; a++) {
        owned.lo[a] = t->whole.hi[a] / 3;
        owned.hi[a] = t->whole.hi[a] - t->whole.hi[a] / 3;
    }
    for (int step = 0; step < 4; step++) {
        TTIW_TRY(ttiw_engine_step(engine, (ttiw_states){0, 1}, &t->whole));
        TTIW_TRY(ttiw_engine_step(engine, (ttiw_states){1, 1}, &owned));
        TTIW_TRY(get_state(t, engine, 0, t->states[0]));
        TTIW_TRY(get_state(t, engine, 1, t->states[1]));
        TTIW_TRY(get_state(t, engine, 0, t->states[2]));
        copy_fields(t, engine->state.arrays, &owned, t->states[2], t->states[1]);
        TTIW_TRY(expect_same(t, engine->state.arrays, t->states[2], t->states[0],
                             "a halo needs more than describe_state lists as `exchanged`"));
        copy_fields(t, engine->state.exchanged, &t->whole, t->states[1], t->states[0]);
        TTIW_TRY(put_state(t, engine, 1, t->states[1]));
        TTIW_TRY(ttiw_engine_swap(engine, (ttiw_states){0, 2}));
    }
    return TTIW_OK;
}

/* A plugin without describe_state claims the usual layout, so that is checked too. */
ttiw_status check_state_layout(trial *t)
{
    TTIW_TRY(randomise_state(t, 2));
    TTIW_TRY(check_current_arrays(t));
    TTIW_TRY(check_listed_arrays(t));
    return check_exchanged_arrays(t);
}
