/* Turns physical properties into the coefficients of physics.h, which are computed in double and rounded once. */
#include "parameters.h"
#include "plan.h"

#define BIT(k) (1u << (k))

enum { RUN = 128 };

typedef struct angle {
    double radians, sine, cosine;
} angle;

/* Sines and cosines are slow, and an angle often repeats down a row: in water, flat beds and the absorbing layer. */
static void set_angle(angle *a, double radians)
{
    if (radians != a->radians)
        *a = (angle){radians, sin(radians), cos(radians)};
}

static void pack_run(double (*restrict property)[RUN], int64_t count, double dt, double (*restrict c)[RUN])
{
    angle tilt = {.cosine = 1}, azimuth = {.cosine = 1};
    for (int64_t n = 0; n < count; n++) {
        set_angle(&tilt, property[TTIW_TILT][n]);
        set_angle(&azimuth, property[TTIW_AZIMUTH][n]);
        c[TTIW_AXIS_X][n] = tilt.sine * azimuth.cosine;
        c[TTIW_AXIS_Y][n] = tilt.sine * azimuth.sine;
        c[TTIW_AXIS_Z][n] = tilt.cosine;
    }
    for (int64_t n = 0; n < count; n++) {
        const ttiw_rock_coefficients rock =
            ttiw_coefficients_of(property[TTIW_VP][n], property[TTIW_DENSITY][n], property[TTIW_EPSILON][n],
                                 property[TTIW_ETA][n], property[TTIW_F][n], dt);
        c[TTIW_SHEAR][n] = rock.shear;
        for (int a = 0; a < 3; a++)
            c[TTIW_AXIS_X + a][n] *= rock.axis_length;
        c[TTIW_MIX_P][n] = rock.mix_p;
        c[TTIW_MIX_M][n] = rock.mix_m;
        c[TTIW_SCALE][n] = rock.scale;
        c[TTIW_W][n] = dt * property[TTIW_DAMPING][n];
    }
}

/* Bit k is set if property k is zero at every node. */
static uint32_t zero_properties(const ttiw_problem *problem)
{
    uint32_t zero = 0;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        if (problem->constant & BIT(k) && problem->constants[k] == 0)
            zero |= BIT(k);
    return zero;
}

int ttiw_symmetry_of(const ttiw_problem *problem)
{
    const uint32_t zero = zero_properties(problem);
    if (!(zero & BIT(TTIW_TILT)))
        return TTIW_TILTED;
    return zero & BIT(TTIW_EPSILON) && zero & BIT(TTIW_ETA) ? TTIW_ISOTROPIC : TTIW_VERTICAL;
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
    const uint32_t zero = zero_properties(problem);
    uint32_t constant = 0;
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
    for (int64_t z = 0, length = ttiw_box_length(&job->box, 2); z < length; z += RUN) {
        double property[TTIW_PROPERTY_COUNT][RUN], c[TTIW_COEFFICIENTS][RUN];
        ttiw_box whole = {0}, run = {{x, y, z}, {x + 1, y + 1, TTIW_MIN(z + RUN, length)}};
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
            ttiw_view from = ttiw_view_of_piece(&job->from[k], &whole, &run),
                      to = ttiw_packed_view(&run, TTIW_FLOAT64, property[k]);
            ttiw_copy_view(&to, &from, &run);
        }
        pack_run(property, run.hi[2] - z, plan->problem.dt, c);
        /* A scale of zero keeps the nodes of a free surface at rest, so the kernels need no special case. */
        if (plan->problem.free_surface && job->box.lo[2] + z == 0)
            c[TTIW_SCALE][0] = 0;
        for (int k = 0; k < TTIW_COEFFICIENTS; k++) {
            ttiw_view from = ttiw_packed_view(&run, TTIW_FLOAT64, c[k]),
                      to = ttiw_view_of_piece(&job->to[k], &whole, &run);
            if (!(skipped & BIT(k)))
                ttiw_copy_view(&to, &from, &run);
        }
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
    plan->model_writes++;
    while (ttiw_next_piece(box, ttiw_traits.host_memory ? INT64_MAX : plan->footprint.piece_nodes, &job.box)) {
        for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
            job.from[k] = ttiw_view_of_piece(properties[k], box, &job.box);
        for (int c = 0; c < TTIW_COEFFICIENTS; c++)
            job.to[c] = destination(plan, c, &job.box);
        plan->host->parallel_for(plan->host, ttiw_box_length(&job.box, 0) * ttiw_box_length(&job.box, 1), pack_row,
                                 &job);
        if (!ttiw_traits.host_memory)
            TTIW_TRY(upload_staged(plan, &job.box));
    }
    return TTIW_OK;
}
