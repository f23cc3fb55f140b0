/* Packs physical properties into the coefficients of physics.h: computed in double, rounded once. */
#include "plan.h"

#define BIT(k) (1u << (k))

static void pack_node(const double *property, double dt, double *c)
{
    double density = property[TTIW_DENSITY], f = property[TTIW_F], eta = property[TTIW_ETA];
    double stiffness = f + 2 * property[TTIW_EPSILON];
    double length = sqrt(stiffness / density), mix = sqrt(f / stiffness);
    double tilt = property[TTIW_TILT], azimuth = property[TTIW_AZIMUTH];
    c[TTIW_SHEAR] = (1 - f) / density;
    c[TTIW_AXIS_X] = length * sin(tilt) * cos(azimuth);
    c[TTIW_AXIS_Y] = length * sin(tilt) * sin(azimuth);
    c[TTIW_AXIS_Z] = length * cos(tilt);
    c[TTIW_MIX_P] = mix * sqrt(1 - eta * eta);
    c[TTIW_MIX_M] = mix * eta;
    c[TTIW_SCALE] = dt * dt * property[TTIW_VP] * property[TTIW_VP] * density;
    c[TTIW_W] = dt * property[TTIW_DAMPING];
}

uint32_t ttiw_constant_coefficients(const ttiw_problem *problem)
{
    enum {
        MIX = BIT(TTIW_F) | BIT(TTIW_EPSILON) | BIT(TTIW_ETA),
        AXIS = BIT(TTIW_F) | BIT(TTIW_EPSILON) | BIT(TTIW_DENSITY) | BIT(TTIW_TILT)
    };
    /* For each coefficient, what it depends on, and which of those make it vanish when they are zero. */
    static const uint32_t inputs[TTIW_COEFFICIENTS][2] = {
        [TTIW_SHEAR] = {BIT(TTIW_F) | BIT(TTIW_DENSITY)},
        [TTIW_AXIS_X] = {AXIS | BIT(TTIW_AZIMUTH), BIT(TTIW_TILT)},
        [TTIW_AXIS_Y] = {AXIS | BIT(TTIW_AZIMUTH), BIT(TTIW_TILT) | BIT(TTIW_AZIMUTH)},
        [TTIW_AXIS_Z] = {AXIS},
        [TTIW_MIX_P] = {MIX},
        [TTIW_MIX_M] = {MIX, BIT(TTIW_ETA)},
        [TTIW_SCALE] = {BIT(TTIW_VP) | BIT(TTIW_DENSITY)},
        [TTIW_W] = {BIT(TTIW_DAMPING)},
    };
    uint32_t zero = 0, constant = 0;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        if (problem->constant & BIT(k) && problem->constants[k] == 0)
            zero |= BIT(k);
    for (int c = 0; c < TTIW_COEFFICIENTS; c++)
        if (!(inputs[c][0] & ~problem->constant) || inputs[c][1] & zero)
            constant |= BIT(c);
    return constant;
}

typedef struct packing {
    const ttiw_plan *plan;
    ttiw_box box;
    ttiw_view from[TTIW_PROPERTY_COUNT], to[TTIW_COEFFICIENTS];
} packing;

static void pack_row(void *argument, int64_t row)
{
    const packing *job = argument;
    const ttiw_plan *plan = job->plan;
    int64_t x = row / ttiw_box_length(&job->box, 1), y = row % ttiw_box_length(&job->box, 1);
    uint32_t skipped = x > 0 ? plan->footprint.constant : 0;
    double property[TTIW_PROPERTY_COUNT] = {0}, c[TTIW_COEFFICIENTS] = {0};
    for (int64_t z = 0; z < ttiw_box_length(&job->box, 2); z++) {
        bool changed = z == 0; /* Water, layers and padding repeat down a row, and the trigonometry is dear. */
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
            double value = ttiw_view_get(&job->from[k], x, y, z);
            changed |= value != property[k];
            property[k] = value;
        }
        if (changed)
            pack_node(property, plan->problem.dt, c);
        /* With no scale, a node on a free surface stays at rest, and kernels need not know. */
        bool held = plan->problem.free_surface && job->box.lo[2] + z == 0;
        for (int k = 0; k < TTIW_COEFFICIENTS; k++)
            if (!(skipped & BIT(k)))
                ttiw_view_set(&job->to[k], x, y, z, k == TTIW_SCALE && held ? 0 : c[k]);
    }
}

static ttiw_view destination(const ttiw_plan *plan, int c, const ttiw_box *box)
{
    const ttiw_layout *layout = &plan->footprint.layout;
    if (!ttiw_traits.host_memory)
        return ttiw_packed_view(box, TTIW_FLOAT32, plan->staging + c * ttiw_box_nodes(box));
    float *corner = plan->coefficients[c];
    corner += ttiw_coefficient_index(layout, c, box->lo[0], box->lo[1], box->lo[2]);
    return (ttiw_view){sizeof(ttiw_view), TTIW_FLOAT32, corner, {layout->coefficient_stride[c], layout->stride[1], 1}};
}

static ttiw_status upload_staged(ttiw_plan *plan, const ttiw_box *box)
{
    int64_t nodes = ttiw_box_nodes(box);
    TTIW_TRY(ttiw_runtime_upload(plan->runtime, plan->work, TTIW_COEFFICIENTS * nodes, plan->staging));
    for (int c = 0; c < TTIW_COEFFICIENTS; c++) {
        ttiw_task task = {.layout = plan->footprint.layout, .work_offset = c * nodes};
        task.layout.origin = task.layout.coefficient_origin[c];
        task.layout.stride[0] = task.layout.coefficient_stride[c];
        ttiw_task_set_box(&task, box);
        ttiw_buffers buffers = {.at = {[0] = plan->coefficients[c], [TTIW_WORK] = plan->work}};
        int64_t items = plan->footprint.constant & BIT(c) ? nodes / ttiw_box_length(box, 0) : nodes;
        TTIW_TRY(ttiw_runtime_launch(plan->runtime, TTIW_KERNEL_box_in, &task, &buffers, items));
    }
    return TTIW_OK;
}

ttiw_status ttiw_plan_write_model(ttiw_plan *plan, const ttiw_box *box, const ttiw_view *const *properties)
{
    packing job = {.plan = plan};
    while (ttiw_next_piece(box, plan->footprint.piece_nodes, &job.box)) {
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
            job.from[k] = ttiw_view_of_piece(properties[k], box, &job.box);
        for (int c = 0; c < TTIW_COEFFICIENTS; c++)
            job.to[c] = destination(plan, c, &job.box);
        plan->host->parallel_for(plan->host, ttiw_box_length(&job.box, 0) * ttiw_box_length(&job.box, 1), pack_row, &job);
        if (!ttiw_traits.host_memory)
            TTIW_TRY(upload_staged(plan, &job.box));
    }
    return TTIW_OK;
}
