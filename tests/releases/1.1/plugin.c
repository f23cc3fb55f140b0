/* A plugin as it could be written against release 1.1, with chosen weights and a metric. It must never be changed. */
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

/* The staggered scheme has one of these, and the collocated scheme has two. */
typedef struct term {
    float weights[8];
    int staggered, coupled;
} term;

enum { FEATURES = TTIW_FEATURE_WEIGHTS | TTIW_FEATURE_METRIC };

struct ttiw_plan {
    ttiw_problem problem;
    int64_t nodes;
    term terms[2];
    int term_count;
    float *rates[3]; /* One over the local spacing. */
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
    for (int a = 0; a < 3; a++)
        free(plan->rates[a]);
    free(plan->media);
    free(plan->fields);
    free(plan->fluxes);
    free(plan->level);
    free(plan);
}

static void choose_terms(ttiw_plan *plan)
{
    const ttiw_problem *problem = &plan->problem;
    if (problem->scheme == TTIW_SCHEME_COLLOCATED) {
        plan->terms[0] = (term){{4.0f / 5, -1.0f / 5, 4.0f / 105, -1.0f / 280}, .coupled = 1};
        plan->terms[1] = (term){{0.77f, -0.406f, 0.098f, -0.006f}, .staggered = 1};
        plan->term_count = 2;
        for (int k = 0; k < 8 && problem->features & TTIW_FEATURE_WEIGHTS; k++)
            plan->terms[k / 4].weights[k % 4] = (float)problem->weights[k / 4][k % 4];
        return;
    }
    plan->terms[0] = (term){.staggered = 1, .coupled = 1};
    plan->term_count = 1;
    for (int j = 1; j < problem->order; j += 2) {
        double weight = 1.0 / j;
        for (int k = 1; k < problem->order; k += 2)
            weight *= k == j ? 1 : (double)(k * k) / (k * k - j * j);
        plan->terms[0].weights[j / 2] = (float)weight;
    }
}

/* Returns 0 if there is no memory for them. */
static int find_rates(ttiw_plan *plan)
{
    const ttiw_problem *problem = &plan->problem;
    for (int a = 0; a < 3; a++) {
        if (!(plan->rates[a] = calloc((size_t)problem->shape[a], sizeof(float))))
            return 0;
        for (int64_t k = 0; k < problem->shape[a] && problem->shape[a] > 1; k++)
            plan->rates[a][k] =
                (float)((problem->features & TTIW_FEATURE_METRIC ? problem->metric[a][k] : 1) / problem->spacing[a]);
    }
    return 1;
}

static ttiw_status describe_state(const ttiw_host *host, const ttiw_problem *problem, ttiw_state_layout *layout)
{
    (void)host;
    (void)problem;
    layout->arrays = 15;
    layout->current = 1 << TTIW_FIELD_P | 1 << TTIW_FIELD_M;
    return TTIW_OK;
}

static ttiw_status create(const ttiw_host *host, const ttiw_problem *problem, ttiw_plan **out)
{
    if (problem->scheme != TTIW_SCHEME_STAGGERED && problem->scheme != TTIW_SCHEME_COLLOCATED)
        return host->fail(host, TTIW_ERR_UNSUPPORTED, "the scheme is unknown here");
    ttiw_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return host->fail(host, TTIW_ERR_MEMORY, "out of memory");
    memcpy(&plan->problem, problem, problem->struct_size < sizeof *problem ? problem->struct_size : sizeof *problem);
    if (plan->problem.features & ~(uint64_t)FEATURES)
        abort(); /* The core promises never to ask for a feature that is not declared. */
    plan->nodes = problem->shape[0] * problem->shape[1] * problem->shape[2];
    choose_terms(plan);
    plan->media = calloc((size_t)plan->nodes, sizeof *plan->media);
    plan->fields = calloc((size_t)(plan->nodes * problem->states), 4 * sizeof(float));
    plan->fluxes = calloc((size_t)plan->nodes, 6 * sizeof(float));
    plan->level = calloc((size_t)problem->states, sizeof *plan->level);
    if (!plan->media || !plan->fields || !plan->fluxes || !plan->level || !find_rates(plan)) {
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

/* Outside the grid all is zero, but above a free surface a field is odd and its flux is even. */
static float neighbour(const ttiw_plan *plan, const term *t, const float *array, const int64_t node[3], int axis,
                       int offset, int is_flux)
{
    int64_t other[3] = {node[0], node[1], node[2]};
    float sign = 1;
    other[axis] += offset;
    if (axis == 2 && other[2] < 0 && plan->problem.free_surface) {
        other[2] = -other[2] - is_flux * t->staggered;
        sign = is_flux ? 1 : -1;
    }
    return other[axis] < 0 || other[axis] >= plan->problem.shape[axis] ? 0 : sign * array[index_of(plan, other)];
}

static float difference(const ttiw_plan *plan, const term *t, const float *array, const int64_t node[3], int axis,
                        int is_flux)
{
    float sum = 0;
    for (int j = 1; j <= plan->problem.order / 2 && plan->problem.shape[axis] > 1; j++)
        sum += t->weights[j - 1] * (neighbour(plan, t, array, node, axis, j - is_flux * t->staggered, is_flux) -
                                    neighbour(plan, t, array, node, axis, !is_flux * t->staggered - j, is_flux));
    return sum * plan->rates[axis][node[axis]];
}

static void store_fluxes(ttiw_plan *plan, const term *t, int32_t state, const ttiw_box *box)
{
    FOR_EACH_NODE(node, box) {
        const medium *m = &plan->media[index_of(plan, node)];
        float gradient[2][3], along[2] = {0, 0};
        for (int k = 0; k < 6; k++) {
            gradient[k / 3][k % 3] = difference(plan, t, field_of(plan, state, k / 3), node, k % 3, 0);
            along[k / 3] += m->axis[k % 3] * gradient[k / 3][k % 3];
        }
        for (int k = 0; k < 6; k++) {
            const float n = m->axis[k % 3], of_p = t->coupled ? along[0] : n * gradient[0][k % 3],
                        of_m = t->coupled ? along[1] : n * gradient[1][k % 3];
            plan->fluxes[k * plan->nodes + index_of(plan, node)] =
                m->isotropic[k / 3] * gradient[k / 3][k % 3] +
                n * (m->coupling[k / 3][0] * of_p + m->coupling[k / 3][1] * of_m);
        }
    }
}

/* The first term also takes the step in time, and a second only adds to it. */
static void update(ttiw_plan *plan, const term *t, int32_t state, const ttiw_box *box)
{
    FOR_EACH_NODE(node, box) {
        int64_t at = index_of(plan, node);
        const medium *m = &plan->media[at];
        for (int u = 0; u < 2; u++) {
            float divergence = 0, now = field_of(plan, state, u)[at],
                  *other = &field_of(plan, state, TTIW_FIELD_P_OTHER + u)[at];
            for (int a = 0; a < 3; a++)
                divergence += difference(plan, t, plan->fluxes + (3 * u + a) * plan->nodes, node, a, 1);
            float change = now - *other;
            if (plan->problem.free_surface && node[2] == 0)
                *other = 0;
            else if (t == plan->terms)
                *other = now + (change - m->w * change + m->scale * divergence);
            else
                *other += m->scale * divergence;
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
        for (const term *t = plan->terms; t < plan->terms + plan->term_count; t++) {
            store_fluxes(plan, t, state, &wider);
            update(plan, t, state, box);
        }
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
        .description = "the required slots, with chosen weights and a metric",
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
        .features = FEATURES,
        .describe_state = describe_state,
    };
    return &table;
}
