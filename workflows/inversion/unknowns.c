#include "workflows/inversion/unknowns.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"

/* Traces are even in eta, so its gradient vanishes at zero, and that by its square is found by dividing by it. */
#define LEAST_SQUARED_ETA 1e-3
#define GREATEST_SQUARED_ETA 0.95
#define STABLE_SHARE 0.97 /* Of the room that the time step leaves, since the Courant number is only a guide. */

/* The choices of inversion.parameters are numbered as the parameters are, but for the last, which is the tilt. */
static int parameter_of(int choice)
{
    return choice + 1 < TTIW_INVERTIBLE ? choice : TTIW_TILT;
}

uint32_t ttiw_inverted_parameters(const ttiw_inversion_settings *settings)
{
    uint32_t mask = 0;
    for (int k = 0; k < settings->parameters.count; k++)
        mask |= 1u << parameter_of((int)settings->parameters.values[k]);
    return mask;
}

/* One plane of the job's own model at a time. Set the first member. */
typedef struct planes {
    const ttiw_model *model;
    int64_t nodes;
    ttiw_properties rock;
} planes;

static void release_planes(planes *p)
{
    free(p->rock.of[0]);
}

static ttiw_box plane_at(const ttiw_model *model, int64_t x)
{
    return (ttiw_box){{x, 0, 0}, {x + 1, model->grid.shape[1], model->grid.shape[2]}};
}

static ttiw_status read_plane(planes *p, int64_t x)
{
    const ttiw_box plane = plane_at(p->model, x);
    p->nodes = ttiw_box_nodes(&plane);
    if (!p->rock.of[0] && !(p->rock.of[0] = calloc((size_t)p->nodes, (TTIW_F + 1) * sizeof(double))))
        return ttiw_out_of_memory(p->model->ctx);
    for (int k = 1; k <= TTIW_F; k++)
        p->rock.of[k] = k == TTIW_DENSITY ? NULL : p->rock.of[0] + k * p->nodes;
    TTIW_TRY(ttiw_model_status(p->model, ttiw_model_read(p->model, &plane, &p->rock)));
    return ttiw_poll(p->model->ctx);
}

static ttiw_status read_mask(ttiw_unknowns *u)
{
    const ttiw_model *model = &u->solver->setup.model;
    const ttiw_inversion_settings *settings = &u->solver->settings.inversion;
    const int64_t depths = model->grid.shape[2], nodes = model->grid.shape[1] * depths;
    TTIW_SCOPED_VOLUME ttiw_volume volume = {0};
    TTIW_TRY(ttiw_model_open_companion(model, &settings->mask, &volume));
    TTIW_SCOPED double *values = calloc((size_t)nodes, sizeof *values);
    if (!values)
        return ttiw_out_of_memory(model->ctx);
    bool in_water = false, any = false;
    for (int64_t x = 0, node = 0; x < model->grid.shape[0]; x++) {
        const ttiw_box plane = plane_at(model, x);
        TTIW_TRY(ttiw_volume_status(model->ctx, &volume, ttiw_volume_read(&volume, &plane, values)));
        for (int64_t k = 0; k < nodes; k++, node++) {
            if (!(values[k] >= 0 && values[k] <= 1))
                return ttiw_reject(model->ctx, settings->mask.from,
                                   "it must be from 0 to 1, and is %g at node (%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                                   values[k], x, k / depths, k % depths);
            in_water = (in_water || k % depths == 0) && u->vp[node] <= ttiw_number_or(settings->water_vp, 0);
            any |= (u->mask[node] = in_water ? 0 : (float)values[k]) > 0;
        }
    }
    return any ? TTIW_OK
               : ttiw_refuse(model->ctx, "inversion.mask and inversion.water_speed hold the whole model fixed");
}

ttiw_status ttiw_unknowns_open(ttiw_solver *solver, ttiw_unknowns *u)
{
    const ttiw_box whole = ttiw_whole_box(solver->setup.model.grid.shape);
    *u = (ttiw_unknowns){solver, ttiw_box_nodes(&whole)};
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (ttiw_inverted_parameters(&solver->settings.inversion) >> k & 1)
            u->parameters[u->count++] = k;
    if (!(u->mask = ttiw_allocate_large((size_t)u->nodes, 2 * sizeof(float))))
        return ttiw_out_of_memory(solver->ctx);
    u->vp = u->mask + u->nodes;
    TTIW_TRY(ttiw_setup_read_parameters(
        &solver->setup, &(ttiw_parameter_views){.model[TTIW_VP] = ttiw_packed_view(&whole, TTIW_FLOAT32, u->vp)}));
    return read_mask(u);
}

void ttiw_unknowns_release(ttiw_unknowns *u)
{
    free(u->mask);
    u->mask = NULL;
}

ttiw_parameter_views ttiw_views_of_unknowns(const ttiw_unknowns *u, const float *vector)
{
    const ttiw_box whole = ttiw_whole_box(u->solver->setup.model.grid.shape);
    ttiw_parameter_views views = {0};
    for (int k = 0; k < u->count; k++)
        views.model[u->parameters[k]] = ttiw_packed_view(&whole, TTIW_FLOAT32, (float *)vector + k * u->nodes);
    return views;
}

ttiw_status ttiw_read_unknowns(const ttiw_unknowns *u, float *point)
{
    if (u->solver->settings.inversion.born)
        return TTIW_OK;
    const ttiw_parameter_views views = ttiw_views_of_unknowns(u, point);
    TTIW_TRY(ttiw_setup_read_parameters(&u->solver->setup, &views));
    float *eta = views.model[TTIW_ETA].data;
    for (int64_t k = 0; eta && k < u->nodes; k++)
        eta[k] *= eta[k];
    return TTIW_OK;
}

ttiw_status ttiw_apply_unknowns(const ttiw_unknowns *u, const float *point, bool any_step)
{
    ttiw_solver *solver = u->solver;
    if (solver->settings.inversion.born)
        return TTIW_OK;
    ttiw_parameter_views views = ttiw_views_of_unknowns(u, point);
    const float *squared = views.model[TTIW_ETA].data;
    TTIW_SCOPED float *eta = squared ? ttiw_allocate_large((size_t)u->nodes, sizeof *eta) : NULL;
    if (squared && !eta)
        return ttiw_out_of_memory(solver->ctx);
    for (int64_t k = 0; squared && k < u->nodes; k++)
        eta[k] = sqrtf(squared[k]);
    views.model[TTIW_ETA].data = eta;
    const bool allowed = solver->settings.time.allow_unstable;
    solver->settings.time.allow_unstable |= any_step;
    const ttiw_status status = ttiw_solver_update(solver, &views);
    solver->settings.time.allow_unstable = allowed;
    return status;
}

void ttiw_convert_gradient(const ttiw_unknowns *u, const float *point, float *gradient)
{
    for (int volume = 0; volume < u->count; volume++)
        for (int64_t node = 0, k = volume * u->nodes; node < u->nodes; node++, k++)
            gradient[k] = u->mask[node] == 0                  ? 0
                          : u->parameters[volume] == TTIW_ETA ? gradient[k] / (2 * sqrtf(point[k]))
                                                              : gradient[k];
}

double ttiw_scale_of_unknown(const ttiw_unknowns *u, int volume, int64_t node)
{
    static const double usual[TTIW_UPDATABLE] = {
        [TTIW_DENSITY] = 2000, [TTIW_EPSILON] = 1.5, [TTIW_ETA] = 4, [TTIW_TILT] = 250};
    return u->parameters[volume] == TTIW_VP ? u->vp[node] : usual[u->parameters[volume]];
}

/* Stores, for each depth of the model, the reciprocal of the mesh's effective spacing. */
static ttiw_status find_rates(const ttiw_setup *setup, double **rates)
{
    const ttiw_mesh *mesh = &setup->medium.mesh;
    if (!(*rates = calloc((size_t)setup->model.grid.shape[2], sizeof **rates)))
        return ttiw_out_of_memory(setup->ctx);
    for (int64_t z = 0; z < setup->model.grid.shape[2]; z++) {
        const ttiw_grid cells = ttiw_mesh_grid_at(mesh, llround(ttiw_mesh_node_at(mesh, 2, (double)z)));
        for (int a = 0; a < 3; a++)
            (*rates)[z] = hypot((*rates)[z], cells.shape[a] > 1 ? 1 / cells.spacing[a] : 0);
    }
    return TTIW_OK;
}

static double courant_for_unit_speed(const planes *p, const double *rates, int64_t k)
{
    return rates[k % p->model->grid.shape[2]] * sqrt(1 + 2 * TTIW_MAX(p->rock.of[TTIW_EPSILON][k], 0));
}

ttiw_status ttiw_find_allowed_courant(const ttiw_unknowns *u, const float *point, double *courant)
{
    const ttiw_setup *setup = &u->solver->setup;
    planes p __attribute__((cleanup(release_planes))) = {&setup->model};
    TTIW_SCOPED double *rates = NULL;
    TTIW_TRY(find_rates(setup, &rates));
    *courant = 0;
    for (int64_t x = 0; x < setup->model.grid.shape[0] && u->parameters[0] == TTIW_VP; x++) {
        TTIW_TRY(read_plane(&p, x));
        for (int64_t k = 0; k < p.nodes; k++, point++)
            *courant = TTIW_MAX(*courant, *point * courant_for_unit_speed(&p, rates, k));
    }
    *courant *= fmax(1, STABLE_SHARE * setup->method.stable_limit / setup->method.time.dt);
    return TTIW_OK;
}

/* In the unknown's own terms, at node k of a plane. */
static void find_bounds(const ttiw_setup *setup, int parameter, const planes *p, int64_t k, double bounds[2])
{
    const ttiw_numbers *given = &setup->settings->inversion.bounds[TTIW_MIN(parameter, TTIW_INVERTIBLE - 1)];
    const double least = setup->scan.least[parameter], greatest = setup->scan.greatest[parameter];
    const double f = p->rock.of[TTIW_F][k], per_anellipticity = 2 / (f + 2 * p->rock.of[TTIW_EPSILON][k]),
                 eta = p->rock.of[TTIW_ETA][k];
    const double usual[TTIW_UPDATABLE][2] = {[TTIW_VP] = {0.9 * least, 1.5 * greatest},
                                             [TTIW_DENSITY] = {0.9 * least, 1.5 * greatest},
                                             [TTIW_EPSILON] = {TTIW_MIN(least, 0), TTIW_MAX(greatest, 0.5)},
                                             [TTIW_ETA] = {0, TTIW_MAX(eta * eta / per_anellipticity, 0.3)},
                                             [TTIW_TILT] = {-INFINITY, INFINITY}};
    for (int side = 0; side < 2; side++) {
        bounds[side] = given->count > 0 ? given->values[side] : usual[parameter][side];
        if (parameter == TTIW_ETA)
            bounds[side] = fmin(fmax(bounds[side] * per_anellipticity, LEAST_SQUARED_ETA), GREATEST_SQUARED_ETA);
        if (parameter == TTIW_EPSILON)
            bounds[side] = fmax(bounds[side], -0.49 * f);
    }
}

ttiw_status ttiw_bound_unknowns(const ttiw_unknowns *u, double courant, float *point, float *lower, float *upper)
{
    const ttiw_setup *setup = &u->solver->setup;
    planes p __attribute__((cleanup(release_planes))) = {&setup->model};
    TTIW_SCOPED double *rates = NULL;
    TTIW_TRY(find_rates(setup, &rates));
    for (int64_t x = 0; x < setup->model.grid.shape[0]; x++) {
        TTIW_TRY(read_plane(&p, x));
        for (int volume = 0; volume < u->count; volume++) {
            for (int64_t k = 0, node = x * p.nodes, at = volume * u->nodes + node; k < p.nodes; k++, node++, at++) {
                double bounds[2] = {-INFINITY, INFINITY};
                if (u->mask[node] == 0) {
                    bounds[0] = bounds[1] = point[at];
                } else if (!setup->settings->inversion.born) {
                    find_bounds(setup, u->parameters[volume], &p, k, bounds);
                    if (u->parameters[volume] == TTIW_VP)
                        bounds[1] = fmax(bounds[0], fmin(bounds[1], courant / courant_for_unit_speed(&p, rates, k)));
                }
                lower[at] = (float)bounds[0];
                upper[at] = (float)bounds[1];
                point[at] = TTIW_MIN(TTIW_MAX(point[at], lower[at]), upper[at]);
            }
        }
    }
    return TTIW_OK;
}
