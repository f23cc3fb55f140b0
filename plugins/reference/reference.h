/*
 * The operator in float64, written straight from docs/physics.md. It judges the other backends, so it shares no
 * code with them and prefers being obvious to being fast.
 */
#ifndef TTIW_REFERENCE_H
#define TTIW_REFERENCE_H

#include <ttiwave/plugin.h>

/* What multiplies the gradients in the flux, or the derivative of that by one property. */
typedef struct stiffness {
    double isotropic_p, isotropic_m, alpha, beta, gamma;
} stiffness;

typedef struct rock {
    double property[TTIW_PROPERTY_COUNT];
    double axis[3];
} rock;

/* Three components each for p and m. */
typedef struct vectors {
    double of[2][3];
} vectors;

typedef struct state {
    double *now[2], *other[2];
} state;

struct ttiw_plan {
    ttiw_problem problem;
    int64_t stride[3], nodes;
    double weights[8];
    rock *medium;
    vectors *flux;
    state *states;
    double *images[TTIW_PROPERTY_COUNT];
    double *memory; /* Holds the states and the images. */
};

#define FOR_EACH_NODE(node, box)                                                                                       \
    for (int64_t node[3] = {(box).lo[0]}; (node)[0] < (box).hi[0]; (node)[0]++)                                        \
        for ((node)[1] = (box).lo[1]; (node)[1] < (box).hi[1]; (node)[1]++)                                            \
            for ((node)[2] = (box).lo[2]; (node)[2] < (box).hi[2]; (node)[2]++)

static inline int64_t index_of(const ttiw_plan *plan, const int64_t node[3])
{
    return node[0] * plan->stride[0] + node[1] * plan->stride[1] + node[2];
}

void compute_weights(int order, double *weights);
stiffness stiffness_of(const rock *medium);
double scale_of(const ttiw_plan *plan, const rock *medium);
vectors gradient_at(const ttiw_plan *plan, double *const fields[2], const int64_t node[3]);
vectors flux_of(const rock *medium, stiffness c, const vectors *gradient);
void store_fluxes(ttiw_plan *plan, double *const fields[2], const ttiw_box *box);
double divergence_at(const ttiw_plan *plan, int field, const int64_t node[3]);

ttiw_status reference_step(ttiw_plan *plan, ttiw_states states, const ttiw_box *box);
ttiw_status reference_scatter(ttiw_plan *plan, int32_t to_state, int32_t from_state);
ttiw_status reference_correlate(ttiw_plan *plan, int32_t forward_state, int32_t adjoint_state);

#endif
