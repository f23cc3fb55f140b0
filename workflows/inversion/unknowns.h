/*
 * What an inversion solves for, as one vector: a float32 volume on the model's grid for each parameter in turn. They
 * are vp, density, epsilon, the square of the operator's eta, and the tilt in degrees. For a Born migration it is a
 * change in vp.
 */
#ifndef TTIW_UNKNOWNS_H
#define TTIW_UNKNOWNS_H

#include "workflows/run/solver.h"

typedef struct ttiw_unknowns {
    ttiw_solver *solver;
    int64_t nodes;
    int count;
    int parameters[TTIW_INVERTIBLE]; /* Of each volume: TTIW_VP and so on. */
    float *mask;                     /* From 0 where the model is held, to 1. */
    float *vp;                       /* The start's. */
} ttiw_unknowns;

/* Bit k: parameter k is solved for. */
uint32_t ttiw_inverted_parameters(const ttiw_inversion_settings *settings);

/* Release them even if this fails. */
ttiw_status ttiw_unknowns_open(ttiw_solver *solver, ttiw_unknowns *unknowns);
void ttiw_unknowns_release(ttiw_unknowns *unknowns);

/* The volumes of a vector, as the solver's parameters. */
ttiw_parameter_views ttiw_views_of_unknowns(const ttiw_unknowns *unknowns, const float *vector);

/* Stores the solver's present values. */
ttiw_status ttiw_read_unknowns(const ttiw_unknowns *unknowns, float *point);
/*
 * Gives them to the solver. Unless `any_step` is set, it refuses with TTIW_ERR_INPUT if the solver's time step would be
 * unstable.
 */
ttiw_status ttiw_apply_unknowns(const ttiw_unknowns *unknowns, const float *point, bool any_step);
/* In place: from gradients by the solver's parameters to those by the unknowns. */
void ttiw_convert_gradient(const ttiw_unknowns *unknowns, const float *point, float *gradient);

/* The change in an unknown that counts as much as a change of 100% in the speed. */
double ttiw_scale_of_unknown(const ttiw_unknowns *unknowns, int volume, int64_t node);

/*
 * The stable limit falls about as the greatest Courant number rises: a node's fastest speed over the mesh's spacing
 * there. This finds the greatest that the solver's time step leaves room for.
 */
ttiw_status ttiw_find_allowed_courant(const ttiw_unknowns *unknowns, const float *point, double *courant);
/* Stores the user's bounds, with vp also held to that Courant number, and moves the point inside them. */
ttiw_status ttiw_bound_unknowns(const ttiw_unknowns *unknowns, double courant, float *point, float *lower,
                                float *upper);

#endif
