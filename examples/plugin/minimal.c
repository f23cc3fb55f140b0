/*
 * A whole backend with only the required slots, in float32. The core stands in for the rest.
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags ttiwave) minimal.c -lm -o minimal.so
 *     ttiwave verify minimal solver.plugin_path=.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <ttiwave/plugin.h>

#define FOR_EACH_NODE(node, box)                                                                                       \
    for (int64_t node[3] = {(box)->lo[0]}; (node)[0] < (box)->hi[0]; (node)[0]++)                                      \
        for ((node)[1] = (box)->lo[1]; (node)[1] < (box)->hi[1]; (node)[1]++)                                          \
            for ((node)[2] = (box)->lo[2]; (node)[2] < (box)->hi[2]; (node)[2]++)
#define IN_VIEW(node, box) (node)[0] - (box)->lo[0], (node)[1] - (box)->lo[1], (node)[2] - (box)->lo[2]

/* The symbols are those of docs/physics.md. */
typedef struct medium {
    float isotropic[2], coupling[2][2], axis[3], scale, w;
} medium;

struct ttiw_plan {
    ttiw_problem problem;
    int64_t nodes;
    float weights[8];
    medium *media;
    float *fields; /* [state][level][p or m][node] */
    float *fluxes; /* [p or m][axis][node] */
    int *level;    /* For each state, which one is time t. */
};

static int64_t index_of(const ttiw_plan *plan, const int64_t node[3])
{
    return (node[0] * plan->problem.shape[1] + node[1]) * plan->problem.shape[2] + node[2];
}

static float *field_of(const ttiw_plan *plan, int32_t state, int32_t field)
{
    return plan->fields + (4 * (int64_t)state + (field ^ 2 * plan->level[state])) * plan->nodes;
}

static ttiw_status count_devices(const ttiw_host *host, int32_t *count)
{
    (void)host;
    *count = 1;
    return TTIW_OK;
}

static ttiw_status describe_device(const ttiw_host *host, int32_t index, ttiw_device *device)
{
    (void)host;
    (void)index;
    device->kind = TTIW_DEVICE_CPU; /* The priority stays 0, so `auto` never takes this backend. */
    return TTIW_OK;
}

static void destroy(ttiw_plan *plan)
{
    free(plan->media);
    free(plan->fields);
    free(plan->fluxes);
    free(plan->level);
    free(plan);
}

static ttiw_status create(const ttiw_host *host, const ttiw_problem *problem, ttiw_plan **out)
{
    if (problem->scheme != TTIW_SCHEME_STAGGERED)
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "this example has only the staggered scheme");
    ttiw_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return host->fail(host, TTIW_ERR_MEMORY, "out of memory");
    memcpy(&plan->problem, problem, problem->struct_size < sizeof *problem ? problem->struct_size : sizeof *problem);
    plan->nodes = problem->shape[0] * problem->shape[1] * problem->shape[2];
    for (int j = 1; j < problem->order; j += 2) {
        double weight = 1.0 / j;
        for (int k = 1; k < problem->order; k += 2)
            weight *= k == j ? 1 : (double)(k * k) / (k * k - j * j);
        plan->weights[j / 2] = (float)weight;
    }
    plan->media = calloc((size_t)plan->nodes, sizeof *plan->media);
    plan->fields = calloc((size_t)(plan->nodes * problem->states), 4 * sizeof(float));
    plan->fluxes = calloc((size_t)plan->nodes, 6 * sizeof(float));
    plan->level = calloc((size_t)problem->states, sizeof *plan->level);
    if (!plan->media || !plan->fields || !plan->fluxes || !plan->level) {
        destroy(plan);
        return host->fail(host, TTIW_ERR_MEMORY, "out of memory");
    }
    *out = plan;
    return TTIW_OK;
}

static ttiw_status write_model(ttiw_plan *plan, const ttiw_box *box, const ttiw_view *const *properties)
{
    FOR_EACH_NODE(node, box) {
        double v[TTIW_PROPERTY_COUNT], dt = plan->problem.dt;
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
            v[k] = ttiw_view_get(properties[k], IN_VIEW(node, box));
        double b = 1 / v[TTIW_DENSITY], f = v[TTIW_F], eta = v[TTIW_ETA], tilt = v[TTIW_TILT];
        float alpha = (float)(-b * (2 * v[TTIW_EPSILON] + f * eta * eta)),
              beta = (float)(b * f * eta * sqrt(1 - eta * eta));
        plan->media[index_of(plan, node)] = (medium){
            {(float)(b * (1 + 2 * v[TTIW_EPSILON])), (float)(b * (1 - f))},
            {{alpha, beta}, {beta, (float)(b * f * eta * eta)}},
            {(float)(sin(tilt) * cos(v[TTIW_AZIMUTH])), (float)(sin(tilt) * sin(v[TTIW_AZIMUTH])), (float)cos(tilt)},
            (float)(dt * dt * v[TTIW_VP] * v[TTIW_VP] / b),
            (float)(dt * v[TTIW_DAMPING]),
        };
    }
    return TTIW_OK;
}

static ttiw_status write_box(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *from)
{
    FOR_EACH_NODE(node, &transfer->box)
        field_of(plan, transfer->state, transfer->field)[index_of(plan, node)] =
            (float)ttiw_view_get(from, IN_VIEW(node, &transfer->box));
    return TTIW_OK;
}

static ttiw_status read_box(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *to)
{
    FOR_EACH_NODE(node, &transfer->box)
        ttiw_view_set(to, IN_VIEW(node, &transfer->box),
                      field_of(plan, transfer->state, transfer->field)[index_of(plan, node)]);
    return TTIW_OK;
}

/* Outside the grid all is zero, but above a free surface a field is odd and its flux, half a cell lower, is even. */
static float neighbour(const ttiw_plan *plan, const float *array, const int64_t node[3], int axis, int offset,
                       int is_flux)
{
    int64_t other[3] = {node[0], node[1], node[2]};
    float sign = 1;
    other[axis] += offset;
    if (axis == 2 && other[2] < 0 && plan->problem.free_surface) {
        other[2] = -other[2] - is_flux;
        sign = is_flux ? 1 : -1;
    }
    return other[axis] < 0 || other[axis] >= plan->problem.shape[axis] ? 0 : sign * array[index_of(plan, other)];
}

/* D+ of a field, or D- of a flux. */
static float difference(const ttiw_plan *plan, const float *array, const int64_t node[3], int axis, int is_flux)
{
    float sum = 0;
    for (int j = 0; j < plan->problem.order / 2 && plan->problem.shape[axis] > 1; j++)
        sum += plan->weights[j] * (neighbour(plan, array, node, axis, j + 1 - is_flux, is_flux) -
                                   neighbour(plan, array, node, axis, -j - is_flux, is_flux));
    return sum / (float)plan->problem.spacing[axis];
}

static void store_fluxes(ttiw_plan *plan, int32_t state, const ttiw_box *box)
{
    FOR_EACH_NODE(node, box) {
        const medium *m = &plan->media[index_of(plan, node)];
        float gradient[2][3], along[2] = {0, 0};
        for (int k = 0; k < 6; k++)
            along[k / 3] += m->axis[k % 3] *
                            (gradient[k / 3][k % 3] = difference(plan, field_of(plan, state, k / 3), node, k % 3, 0));
        for (int k = 0; k < 6; k++)
            plan->fluxes[k * plan->nodes + index_of(plan, node)] =
                m->isotropic[k / 3] * gradient[k / 3][k % 3] +
                m->axis[k % 3] * (m->coupling[k / 3][0] * along[0] + m->coupling[k / 3][1] * along[1]);
    }
}

static void update(ttiw_plan *plan, int32_t state, const ttiw_box *box)
{
    FOR_EACH_NODE(node, box) {
        int64_t at = index_of(plan, node);
        const medium *m = &plan->media[at];
        for (int u = 0; u < 2; u++) {
            float divergence = 0, now = field_of(plan, state, u)[at],
                  *other = &field_of(plan, state, TTIW_FIELD_P_OTHER + u)[at];
            for (int a = 0; a < 3; a++)
                divergence += difference(plan, plan->fluxes + (3 * u + a) * plan->nodes, node, a, 1);
            float change = now - *other;
            *other =
                plan->problem.free_surface && node[2] == 0 ? 0 : now + (change - m->w * change + m->scale * divergence);
        }
    }
}

static ttiw_status step(ttiw_plan *plan, ttiw_states states, const ttiw_box *box)
{
    ttiw_box wider;
    for (int a = 0, radius = plan->problem.order / 2; a < 3; a++) {
        wider.lo[a] = box->lo[a] > radius ? box->lo[a] - radius : 0;
        wider.hi[a] = box->hi[a] + radius < plan->problem.shape[a] ? box->hi[a] + radius : plan->problem.shape[a];
    }
    for (int32_t state = states.first; state < states.first + states.count; state++) {
        store_fluxes(plan, state, &wider);
        update(plan, state, box);
    }
    return TTIW_OK;
}

static ttiw_status swap(ttiw_plan *plan, ttiw_states states)
{
    for (int32_t state = states.first; state < states.first + states.count; state++)
        plan->level[state] ^= 1;
    return TTIW_OK;
}

const ttiw_backend *ttiw_plugin(void)
{
    static const ttiw_backend table = {
        .struct_size = sizeof table,
        .major = TTIW_PLUGIN_MAJOR,
        .name = "minimal",
        .description = "an example with only the required slots",
        .types = TTIW_FLOAT32,
        .count_devices = count_devices,
        .describe_device = describe_device,
        .create = create,
        .destroy = destroy,
        .write_model = write_model,
        .write = write_box,
        .read = read_box,
        .step = step,
        .swap = swap,
    };
    return &table;
}
