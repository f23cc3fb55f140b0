/* The derivative of a step by the medium, and its transpose. */
#include <math.h>

#include "reference.h"

static stiffness stiffness_slope(const rock *medium, int property)
{
    double b = 1 / medium->property[TTIW_DENSITY], f = medium->property[TTIW_F], eta = medium->property[TTIW_ETA];
    stiffness c = stiffness_of(medium);
    switch (property) {
    case TTIW_DENSITY:
        return (stiffness){-b * c.isotropic_p, -b * c.isotropic_m, -b * c.alpha, -b * c.beta, -b * c.gamma};
    case TTIW_EPSILON:
        return (stiffness){.isotropic_p = 2 * b, .alpha = -2 * b};
    case TTIW_ETA:
        return (stiffness){.alpha = -2 * b * f * eta,
                           .beta = b * f * (1 - 2 * eta * eta) / sqrt(1 - eta * eta),
                           .gamma = 2 * b * f * eta};
    default:
        return (stiffness){0};
    }
}

static double log_scale_slope(const rock *medium, int property)
{
    if (property == TTIW_VP)
        return 2 / medium->property[TTIW_VP];
    return property == TTIW_DENSITY ? 1 / medium->property[TTIW_DENSITY] : 0;
}

static ttiw_box whole_grid(const ttiw_plan *plan)
{
    return (ttiw_box){{0, 0, 0}, {plan->problem.shape[0], plan->problem.shape[1], plan->problem.shape[2]}};
}

/* Adds scale div F, times a factor for each node if `property` is one, to a state's other time level. */
static void add_divergence(ttiw_plan *plan, state *to, int property)
{
    ttiw_box grid = whole_grid(plan);
    FOR_EACH_NODE(node, grid) {
        int64_t at = index_of(plan, node);
        double factor = scale_of(plan, &plan->medium[at]);
        if (property >= 0)
            factor *= log_scale_slope(&plan->medium[at], property) * plan->images[property][at];
        for (int field = 0; field < 2; field++)
            to->other[field][at] += factor * divergence_at(plan, field, node);
    }
}

ttiw_status reference_scatter(ttiw_plan *plan, int32_t to_state, int32_t from_state)
{
    ttiw_box grid = whole_grid(plan);
    double *const *u = plan->states[from_state].now;
    for (int property = 0; property < TTIW_PROPERTY_COUNT; property++) {
        if (!plan->images[property])
            continue;
        store_fluxes(plan, u, &grid);
        add_divergence(plan, &plan->states[to_state], property);
        FOR_EACH_NODE(node, grid) {
            int64_t at = index_of(plan, node);
            vectors gradient = gradient_at(plan, u, node);
            for (int k = 0; k < 6; k++)
                gradient.of[k / 3][k % 3] *= plan->images[property][at];
            plan->flux[at] = flux_of(&plan->medium[at], stiffness_slope(&plan->medium[at], property), &gradient);
        }
        add_divergence(plan, &plan->states[to_state], -1);
    }
    return TTIW_OK;
}

ttiw_status reference_correlate(ttiw_plan *plan, int32_t forward_state, int32_t adjoint_state)
{
    ttiw_box grid = whole_grid(plan);
    double *const *u = plan->states[forward_state].now, *const *v = plan->states[adjoint_state].now;
    store_fluxes(plan, u, &grid);
    FOR_EACH_NODE(node, grid) {
        int64_t at = index_of(plan, node);
        const rock *medium = &plan->medium[at];
        vectors gradient_u = gradient_at(plan, u, node), gradient_v = gradient_at(plan, v, node);
        double through_scale = v[0][at] * divergence_at(plan, 0, node) + v[1][at] * divergence_at(plan, 1, node);
        for (int property = 0; property < TTIW_PROPERTY_COUNT; property++) {
            if (!plan->images[property])
                continue;
            plan->images[property][at] += log_scale_slope(medium, property) * through_scale;
            vectors flux = flux_of(medium, stiffness_slope(medium, property), &gradient_u);
            for (int k = 0; k < 6; k++)
                plan->images[property][at] -= gradient_v.of[k / 3][k % 3] * flux.of[k / 3][k % 3];
        }
    }
    return TTIW_OK;
}
