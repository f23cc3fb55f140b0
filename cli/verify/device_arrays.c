/* Checks of the slots for arrays in device memory. The reference has none, so the host computes what to expect. */
#include <math.h>
#include <stdlib.h>

#include "parameters.h"
#include "verify/trial.h"

/* Room on the device for a float64 at each node. */
typedef struct scratch {
    ttiw_binding *backend;
    ttiw_array array;
} scratch;

static void release_scratch(scratch *s)
{
    ttiw_free_on_device(s->backend, &s->array);
}
#define SCOPED_SCRATCH __attribute__((cleanup(release_scratch)))

static const ttiw_device_arrays *slots_of(const trial *t)
{
    return t->subject.table->device_arrays;
}

/* For a box, with x fastest, so that strides count. */
static ttiw_status open_scratch(const trial *t, const ttiw_box *box, int32_t type, scratch *s)
{
    TTIW_TRY(require_slot(t, slots_of(t)));
    *s = (scratch){t->subject.binding, ttiw_array_for_box(box, type, slots_of(t)->memory, NULL)};
    for (int64_t a = 0, stride = 1; a < 3; stride *= s->array.shape[a++])
        s->array.strides[a] = stride;
    return ttiw_allocate_on_device(s->backend, &s->array);
}

/* The host's side is packed. */
static ttiw_status move_scratch(const scratch *s, bool uploads, double *values, double factor)
{
    const ttiw_box box = ttiw_whole_box(s->array.shape);
    const ttiw_array host = ttiw_array_for_box(&box, TTIW_FLOAT64, TTIW_MEMORY_HOST, values);
    return ttiw_copy_array(s->backend, uploads ? &s->array : &host, uploads ? &host : &s->array, factor);
}

static int64_t index_in(const ttiw_box *box, const int64_t node[3])
{
    int64_t index = 0;
    for (int a = 0; a < 3; a++)
        index = index * ttiw_box_length(box, a) + TTIW_MAX(box->lo[a], TTIW_MIN(node[a], box->hi[a] - 1)) - box->lo[a];
    return index;
}

ttiw_status check_device_copies(trial *t)
{
    SCOPED_SCRATCH scratch s = {0};
    TTIW_TRY(open_scratch(t, &t->whole, TTIW_FLOAT32, &s));
    double *values = t->states[0], *found = t->states[1];
    const ttiw_array host = ttiw_array_for_box(&t->whole, TTIW_FLOAT64, TTIW_MEMORY_HOST, values);
    if (ttiw_check_place(s.backend, &s.array) != TTIW_OK || ttiw_check_place(s.backend, &host) != TTIW_OK)
        return explain(t, STATUS_WRONG, "by what locate says");
    for (int64_t at = 0; at < t->nodes; at++)
        values[at] = draw(t, -1, 1);
    TTIW_TRY(move_scratch(&s, true, values, 4));
    TTIW_TRY(move_scratch(&s, false, found, -0.5));
    for (int64_t at = 0; at < t->nodes; at++)
        values[at] *= -2;
    return explain(t, expect_close(t, found, values, t->nodes, 0), "after a copy to the device and back");
}

static ttiw_status move_once(trial *t, int32_t how, int32_t field, uint32_t flags)
{
    const ttiw_engine *engine = &t->subject;
    const ttiw_transfer transfer = {sizeof transfer, flags, 1, field, draw_box(t)};
    const ttiw_medium_reader medium = ttiw_reader_of(&t->solver->setup.whole);
    const int64_t nodes = ttiw_box_nodes(&transfer.box);
    SCOPED_SCRATCH scratch s = {0};
    TTIW_TRY(open_scratch(t, &transfer.box, flags ? TTIW_FLOAT32 : TTIW_FLOAT64, &s));
    TTIW_TRY(randomise_state(t, 1));
    TTIW_SCOPED double *values = calloc(3 * (size_t)nodes, sizeof *values);
    if (!values)
        return ttiw_out_of_memory(t->ctx);
    double *vp = values + nodes, *density = vp + nodes, *expected = t->states[0] + field * t->nodes;
    TTIW_TRY(medium.read(medium.argument, &transfer.box, vp, density));
    for (int64_t at = 0; at < nodes; at++)
        values[at] = draw(t, -1, 1) * (how == TTIW_MOVE_ADD_SOURCE ? 0x1p-12 : 1);
    TTIW_TRY(move_scratch(&s, true, values, 1));
    TTIW_TRY(ttiw_engine_status(engine, slots_of(t)->move_field(engine->plan, &transfer, how, &s.array)));
    if (flags)
        TTIW_TRY(ttiw_engine_wait(engine, TTIW_WAIT_TRANSFERS));
    TTIW_TRY(move_scratch(&s, false, values, 1));
    TTIW_FOR_EACH_NODE(node, transfer.box) {
        const int64_t at = index_in(&transfer.box, node);
        double *value = &expected[index_in(&t->whole, node)];
        *value = how == TTIW_MOVE_ADD_SOURCE ? *value + pow(engine->problem.dt * vp[at], 2) * density[at] * values[at]
                                             : values[at];
    }
    return expect_state(t, 1, t->states[0], how == TTIW_MOVE_ADD_SOURCE ? round_off(t) : 0);
}

ttiw_status check_device_fields(trial *t)
{
    static const char *const words[] = {"against what move_field read", "after move_field wrote",
                                        "after move_field added a source"};
    for (int turn = 0; turn < 4 * FIELDS; turn++) {
        const int32_t how = turn % (int)TTIW_LENGTH(words);
        TTIW_TRY(explain(t, move_once(t, how, usual_field(t, turn), turn >= 2 * FIELDS ? TTIW_TRANSFER_DEFERRED : 0),
                         words[how]));
        TTIW_TRY(ttiw_engine_swap(&t->subject, (ttiw_states){1, 1}));
    }
    return TTIW_OK;
}

static ttiw_status make_resident(const trial *t, ttiw_device_model *model)
{
    TTIW_TRY(require_slot(t, slots_of(t)));
    TTIW_TRY(ttiw_make_resident(&t->solver->setup));
    *model = t->solver->setup.model.resident;
    return TTIW_OK;
}

ttiw_status check_device_limit(trial *t)
{
    const ttiw_engine *engine = &t->subject;
    const double expected = t->solver->setup.method.stable_limit;
    ttiw_device_model model;
    double limit = 0;
    TTIW_TRY(make_resident(t, &model));
    TTIW_TRY(ttiw_engine_status(engine, slots_of(t)->find_stable_limit(engine->plan, &model, &limit)));
    if (!(fabs(limit - expected) < 1e-5 * expected))
        return ttiw_fail(t->ctx, STATUS_WRONG, "the limit is %.7g s, and should be %.7g s", limit, expected);
    model.properties[TTIW_ETA] = NULL;
    model.constants[TTIW_ETA] = 1.5;
    TTIW_TRY(ttiw_engine_status(engine, slots_of(t)->find_stable_limit(engine->plan, &model, &limit)));
    return limit == 0
               ? TTIW_OK
               : ttiw_fail(t->ctx, STATUS_WRONG, "with eta out of its range, the limit is %g and should be 0", limit);
}

static void release_maps(ttiw_speed_map (*maps)[2])
{
    ttiw_speed_map_release(&(*maps)[0]);
    ttiw_speed_map_release(&(*maps)[1]);
}

/* Another earth is loaded first, so that the plan's own does not pass for the new one. */
ttiw_status check_device_loading(trial *t)
{
    const ttiw_engine *engine = &t->subject;
    ttiw_device_model model, other;
    ttiw_speed_map maps[2] __attribute__((cleanup(release_maps))) = {0};
    TTIW_TRY(make_resident(t, &model));
    other = (ttiw_device_model){sizeof other, .box = t->whole, .constants = {900, 900, 0.4, 0.1, 0.5, 1, 1}};
    for (int k = 0; k < 2; k++) {
        TTIW_TRY(ttiw_speed_map_create(t->ctx, t->whole.hi, &maps[k]));
        TTIW_TRY(ttiw_engine_status(
            engine, slots_of(t)->load_model(engine->plan, k ? &model : &other, (float(*)[2])maps[0].extremes)));
    }
    TTIW_TRY(ttiw_load_subgrid(&t->judge, &t->solver->setup.whole, &maps[1]));
    for (int64_t k = 0; k < 2 * maps[0].blocks[0] * maps[0].blocks[1] * maps[0].blocks[2]; k++)
        if (llabs((long long)maps[0].extremes[k / 2][k % 2] - maps[1].extremes[k / 2][k % 2]) > 16)
            return ttiw_fail(t->ctx, STATUS_WRONG, "a greatest value of cube %" PRId64 " is wrong", k / 2);
    TTIW_TRY(randomise_state(t, 0));
    TTIW_TRY(advance(t, &t->subject, (ttiw_states){0, 1}, 2));
    TTIW_TRY(advance(t, &t->judge, (ttiw_states){0, 1}, 2));
    return explain(t, expect_agreement(t, 0), "after load_model");
}

/* The earth is uniform, and its box leaves out the grid's edges. */
static ttiw_status add_one_gradient(trial *t, ttiw_device_model *model, int property)
{
    const ttiw_engine *engine = &t->subject;
    const double factor = 3, *rock = model->constants;
    double *expected = t->states[2], *values = t->states[1], *of[TTIW_DAMPING];
    for (int k = 0; k < TTIW_DAMPING; k++)
        of[k] = &model->constants[k];
    SCOPED_SCRATCH scratch s = {0};
    TTIW_TRY(open_scratch(t, &model->box, TTIW_FLOAT64, &s));
    TTIW_TRY(randomise_images(t, 1));
    for (int64_t at = 0; at < t->nodes; at++)
        expected[at] = 1e-6;
    TTIW_TRY(move_scratch(&s, true, expected, 1));
    for (int image = 0; image < t->images; image++) {
        const ttiw_view view = ttiw_packed_view(&t->whole, TTIW_FLOAT64, values);
        const double mass =
            image == TTIW_IMAGE_MODULUS ? 1 / (pow(engine->problem.dt * rock[TTIW_VP], 2) * rock[TTIW_DENSITY]) : 1;
        TTIW_TRY(ttiw_engine_read(engine, 0, TTIW_FIELD_IMAGE + image, &t->whole, &view));
        TTIW_FOR_EACH_NODE(node, t->whole)
            expected[index_in(&model->box, node)] +=
                factor * mass * ttiw_image_slope(property, image, of, 0) * values[index_in(&t->whole, node)];
    }
    TTIW_TRY(ttiw_engine_status(engine, slots_of(t)->add_gradient(engine->plan, model, property, factor, &s.array)));
    TTIW_TRY(move_scratch(&s, false, values, 1));
    return explain(t, expect_close(t, values, expected, ttiw_box_nodes(&model->box), round_off(t)),
                   ttiw_parameter_name(property));
}

ttiw_status check_device_gradients(trial *t)
{
    ttiw_device_model model = {sizeof model, .box = t->whole, .constants = {2000, 1500, 0.2, 0.3, 0.8, 0.5, 1}};
    for (int a = 0; a < 3; a++) {
        model.box.lo[a] += model.box.hi[a] > 4 ? 2 : 0;
        model.box.hi[a] -= model.box.hi[a] > 4;
    }
    for (int property = 0; property < (t->images > TTIW_IMAGE_COUNT ? TTIW_UPDATABLE : TTIW_F); property++)
        if (property != TTIW_F)
            TTIW_TRY(add_one_gradient(t, &model, property));
    return TTIW_OK;
}
