/* The slots that check a model in device memory, load it, and take gradients by it. */
#include "each_node.cuh"
#include "parameters.h"

/* A model's properties, at any node of the grid. */
struct earth {
    ttiw_device_model model;

    GPU_METHOD double at(int property, const int64_t node[3]) const
    {
        int64_t index = 0;
        TTIW_FOR(a, 3) {
            const int64_t lo = model.box.lo[a], hi = model.box.hi[a];
            index = index * (hi - lo) + TTIW_MAX(lo, TTIW_MIN(node[a], hi - 1)) - lo;
        }
        return model.properties[property] ? model.properties[property][index] : model.constants[property];
    }

    GPU_METHOD float modulus(const int64_t node[3]) const
    {
        const float vp = (float)at(TTIW_VP, node);
        return vp * vp * (float)at(TTIW_DENSITY, node);
    }

    /* The greatest in any direction. */
    GPU_METHOD float stiffness(const int64_t node[3]) const
    {
        return (1 + 2 * fmaxf((float)at(TTIW_EPSILON, node), 0)) / (float)at(TTIW_DENSITY, node);
    }

    GPU_METHOD bool is_valid(const int64_t node[3]) const
    {
        const double vp = at(TTIW_VP, node), density = at(TTIW_DENSITY, node), eta = at(TTIW_ETA, node),
                     stretch = at(TTIW_F, node) + 2 * at(TTIW_EPSILON, node);
        return vp > 0 && density > 0 && stretch > 0 && eta >= 0 && eta <= 1 &&
               vp + density + stretch + fabs(at(TTIW_TILT, node)) < INFINITY;
    }
};

/* Positive floats order as their bits do. Most values raise nothing, and reading first spares them the atomic. */
TTIW_FN void raise_to(uint32_t *greatest, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (bits > *(volatile uint32_t *)greatest)
        atomicMax(greatest, bits);
}

/*
 * A node's Gershgorin sum, as core/grid/stable_limit.c has it. Along each axis, the matrix's entry between this node
 * and another sums the stiffness of every flux that both of them reach, times the weights with which they do.
 */
struct limit_of_node {
    earth rock;
    ttiw_layout layout;
    int first_term, last_term;
    float weights[TTIW_TERM_HIGH_PASS + 1][3][TTIW_MAX_RADIUS];
    const float *w;
    double dt;
    uint32_t *greatest_rate;

    /* In a term's gradient, of the node that lies `offset` on. */
    GPU_METHOD float weight(int term, int axis, int offset) const
    {
        const int j = offset > 0 ? offset - 1 : -offset - ttiw_gap(ttiw_stencil_of(layout.radius, term));
        return j < 0 || j >= layout.radius ? 0 : offset > 0 ? weights[term][axis][j] : -weights[term][axis][j];
    }

    GPU_METHOD float sum_along(int axis, const int64_t node[3]) const
    {
        const int radius = layout.radius;
        const bool mirrors = axis == 2 && layout.free_surface;
        int64_t other[3] = {node[0], node[1], node[2]};
        float entries[4 * TTIW_MAX_RADIUS + 1] = {}, sum = 0;
        for (int term = first_term; term <= last_term; term++) {
            for (int offset = -radius; offset <= radius; offset++) {
                const int at = (int)node[axis] + offset;
                other[axis] = mirrors && at < 0 ? ttiw_mirrored_flux(ttiw_stencil_of(radius, term), at) : at;
                if (other[axis] < 0 || other[axis] >= layout.shape[axis])
                    continue;
                const float own = weight(term, axis, -offset) * rock.stiffness(other);
                for (int further = -radius; further <= radius; further++)
                    entries[2 * radius + offset + further] += own * weight(term, axis, further);
            }
        }
        for (int distance = -2 * radius; distance <= 2 * radius; distance++) {
            const int at = (int)node[axis] + distance;
            other[axis] = mirrors && at < 0 ? -at : at;
            if (other[axis] >= 0 && other[axis] < layout.shape[axis])
                sum += fabsf(entries[2 * radius + distance]) * sqrtf(rock.modulus(other));
        }
        return sum;
    }

    GPU_METHOD void operator()(const int64_t node[3]) const
    {
        float sum = 0;
        for (int a = 0; a < 3; a++)
            sum += layout.shape[a] > 1 ? sum_along(a, node) : 0;
        const float sigma = w[ttiw_coefficient_index(&layout, TTIW_W, node[0], node[1], node[2])] / (float)dt,
                    rate = sigma + sqrtf(sigma * sigma + 4 * sqrtf(rock.modulus(node)) * sum);
        raise_to(greatest_rate, rock.is_valid(node) && rate < INFINITY ? rate : INFINITY);
    }
};

/* Runs a body over the grid with some zeroed words, and brings them to the host. */
template <class BODY>
static ttiw_status gather_from_grid(ttiw_plan *plan, BODY body, uint32_t *BODY::*words, int64_t count, void *out)
{
    ttiw_runtime *runtime = plan->runtime;
    device_scope scope(runtime->device);
    void *buffer = nullptr;
    ttiw_status status = ttiw_runtime_allocate(runtime, count, &buffer);
    body.*words = static_cast<uint32_t *>(buffer);
    if (status == TTIW_OK)
        status = for_each_node(plan->host, runtime->stream, plan->problem.shape, body);
    if (status == TTIW_OK)
        status = ttiw_runtime_download(runtime, buffer, count, out);
    ttiw_runtime_free(runtime, buffer);
    return status;
}

ttiw_status find_stable_limit(ttiw_plan *plan, const ttiw_device_model *model, double *limit)
{
    const int scheme = plan->problem.scheme;
    limit_of_node body = {{*model},
                          plan->footprint.layout,
                          TTIW_FIRST_TERM(scheme),
                          TTIW_LAST_TERM(scheme),
                          {},
                          static_cast<float *>(plan->coefficients[TTIW_W]),
                          plan->problem.dt};
    memcpy(body.weights, plan->footprint.weights, sizeof body.weights);
    float rate = 0;
    TTIW_TRY(gather_from_grid(plan, body, &limit_of_node::greatest_rate, 1, &rate));
    *limit = 4.0 / rate;
    return TTIW_OK;
}

struct load_node {
    earth rock;
    ttiw_layout layout;
    float *coefficients[TTIW_W];
    double dt;
    int64_t blocks[3];
    uint32_t *greatest;

    GPU_METHOD void operator()(const int64_t node[3]) const
    {
        const ttiw_rock_coefficients c =
            ttiw_coefficients_of(rock.at(TTIW_VP, node), rock.at(TTIW_DENSITY, node), rock.at(TTIW_EPSILON, node),
                                 rock.at(TTIW_ETA, node), rock.at(TTIW_F, node), dt);
        const double tilt = rock.at(TTIW_TILT, node), azimuth = rock.at(TTIW_AZIMUTH, node);
        const double values[TTIW_W] = {c.shear,
                                       sin(tilt) * cos(azimuth) * c.axis_length,
                                       sin(tilt) * sin(azimuth) * c.axis_length,
                                       cos(tilt) * c.axis_length,
                                       c.mix_p,
                                       c.mix_m,
                                       layout.free_surface && node[2] == 0 ? 0 : c.scale};
        TTIW_FOR(k, TTIW_W)
            if (node[0] == 0 || layout.coefficient_stride[k] != 0)
                coefficients[k][ttiw_coefficient_index(&layout, k, node[0], node[1], node[2])] = (float)values[k];
        int64_t block = 0;
        TTIW_FOR(a, 3)
            block = block * blocks[a] + node[a] / TTIW_SPEED_BLOCK;
        raise_to(&greatest[2 * block], rock.modulus(node));
        raise_to(&greatest[2 * block + 1], rock.stiffness(node));
    }
};

ttiw_status load_device_model(ttiw_plan *plan, const ttiw_device_model *model, float (*greatest)[2])
{
    load_node body = {{*model}, plan->footprint.layout, {}, plan->problem.dt};
    plan->model_writes++;
    for (int k = 0; k < TTIW_W; k++)
        body.coefficients[k] = static_cast<float *>(plan->coefficients[k]);
    for (int a = 0; a < 3; a++)
        body.blocks[a] = TTIW_CEIL_DIV(plan->problem.shape[a], TTIW_SPEED_BLOCK);
    return gather_from_grid(plan, body, &load_node::greatest, 2 * body.blocks[0] * body.blocks[1] * body.blocks[2],
                            greatest);
}

/* For a line along an axis: moves an image's values outside the box to the nearest node inside. */
struct fold_line {
    ttiw_layout layout; /* With the image's origin. */
    float *images;
    int axis;
    int64_t lo, hi;

    GPU_METHOD void operator()(const int64_t node[3]) const
    {
        float *line = images + ttiw_field_index(&layout, 0, node[0], node[1], node[2]);
        const int64_t stride = axis == 2 ? 1 : layout.stride[axis];
        for (int side = 0; side < 2; side++) {
            double sum = 0;
            for (int64_t i = side ? hi : 0; i < (side ? layout.shape[axis] : lo); i++) {
                sum += line[i * stride];
                line[i * stride] = 0;
            }
            line[(side ? hi - 1 : lo) * stride] += (float)sum;
        }
    }
};

struct add_node_gradient {
    earth rock;
    ttiw_layout layout; /* With the image's origin. */
    const float *images;
    int property, image;
    double factor, dt;
    strided gradient;

    GPU_METHOD void operator()(const int64_t element[3]) const
    {
        const int64_t *corner = rock.model.box.lo;
        const int64_t node[3] = {corner[0] + element[0], corner[1] + element[1], corner[2] + element[2]};
        double values[TTIW_DAMPING], *of[TTIW_DAMPING];
        TTIW_FOR(k, TTIW_DAMPING)
            *(of[k] = &values[k]) = rock.at(k, node);
        /* The modulus's image lacks the mass, which is the same at every step. */
        const double mass =
            image == TTIW_IMAGE_MODULUS ? 1 / (dt * dt * values[TTIW_VP] * values[TTIW_VP] * values[TTIW_DENSITY]) : 1;
        gradient.set(element,
                     gradient.get(element) + factor * mass * ttiw_image_slope(property, image, of, 0) *
                                                 images[ttiw_field_index(&layout, 0, node[0], node[1], node[2])]);
    }
};

static bool moves(int property, int image)
{
    double usual = 0.5, *of[TTIW_DAMPING];
    for (double *&one : of)
        one = &usual;
    return ttiw_image_slope(property, image, of, 0) != 0;
}

ttiw_status add_device_gradient(ttiw_plan *plan, const ttiw_device_model *model, int32_t property, double factor,
                                const ttiw_array *gradient)
{
    device_scope scope(plan->runtime->device);
    float *images = static_cast<float *>(plan->images);
    for (int image = 0; image < TTIW_IMAGE_LIMIT; image++) {
        if (!moves(property, image))
            continue;
        ttiw_layout layout = plan->footprint.layout;
        layout.origin = ttiw_image_origin(plan, image);
        for (int a = 0; a < 3; a++) {
            int64_t lines[3] = {layout.shape[0], layout.shape[1], layout.shape[2]};
            lines[a] = 1;
            TTIW_TRY(for_each_node(plan->host, plan->runtime->stream, lines,
                                   fold_line{layout, images, a, model->box.lo[a], model->box.hi[a]}));
        }
        TTIW_TRY(for_each_element(
            plan, gradient,
            add_node_gradient{
                {*model}, layout, images, property, image, factor, plan->problem.dt, strided_of(gradient)}));
    }
    return TTIW_OK;
}
