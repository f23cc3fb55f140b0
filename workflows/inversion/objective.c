#include "workflows/inversion/objective.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/system.h"
#include "workflows/imaging/adjoint.h"
#include "workflows/imaging/chain_rule.h"
#include "workflows/inversion/exact_sum.h"

ttiw_status ttiw_objective_create(const ttiw_unknowns *unknowns, ttiw_objective *o)
{
    const int64_t shots = unknowns->solver->setup.survey.shot_count;
    *o = (ttiw_objective){unknowns, .shots = calloc((size_t)shots, sizeof *o->shots)};
    if (!o->shots)
        return ttiw_out_of_memory(unknowns->solver->ctx);
    ttiw_draw_shots(o, shots, 0);
    return TTIW_OK;
}

void ttiw_objective_release(ttiw_objective *o)
{
    ttiw_comparison_release(&o->comparison);
    free(o->shots);
}

/* The survey is cut into equal runs of shots, and one is drawn from each, so that no part of it is missed. */
void ttiw_draw_shots(ttiw_objective *o, int64_t count, uint64_t seed)
{
    const int64_t all = o->unknowns->solver->setup.survey.shot_count;
    o->shot_count = TTIW_MIN(count, all);
    for (int64_t k = 0; k < o->shot_count; k++) {
        const int64_t first = k * all / o->shot_count, end = (k + 1) * all / o->shot_count;
        o->shots[k] = first + (int64_t)(ttiw_hash(ttiw_hash_word(1, seed), &k, sizeof k) % (uint64_t)(end - first));
    }
}

typedef struct evaluation {
    ttiw_objective *objective;
    ttiw_solver *solver;
    const float *point;
    ttiw_parameter_views gradients;
    bool scatters; /* Whether a Born migration's reflectivity is other than zero. */

    ttiw_shot_misfit *misfits; /* Of each shot, and zeros for those of other processes. */
    ttiw_mesh_values total;
    ttiw_exact_sum sums[TTIW_MESH_PARAMETERS]; /* The parameters differ too much in size to share one. */
} evaluation;

static void release(evaluation *e)
{
    free(e->misfits);
    ttiw_mesh_values_release(&e->total);
    for (int k = 0; k < TTIW_MESH_PARAMETERS; k++)
        ttiw_exact_sum_release(&e->sums[k]);
}

static void add_to_sums(evaluation *e, const ttiw_mesh_values *own)
{
    const int64_t *shape = e->total.box.hi, depths = ttiw_box_length(&own->box, 2);
    for (int k = 0; k < TTIW_MESH_PARAMETERS; k++) {
        const double *row = own->views[k].data;
        for (int64_t x = own->box.lo[0]; x < own->box.hi[0] && e->sums[k].bins; x++)
            for (int64_t y = own->box.lo[1]; y < own->box.hi[1]; y++, row += depths)
                ttiw_exact_sum_add(&e->sums[k], (x * shape[1] + y) * shape[2] + own->box.lo[2], depths, row);
    }
}

static ttiw_status add_shot(evaluation *e, int64_t index)
{
    ttiw_solver *solver = e->solver;
    const ttiw_shot *shot = &solver->setup.survey.shots[e->objective->shots[index]];
    const int64_t samples = solver->setup.method.time.samples;
    const bool born = solver->settings.inversion.born;
    TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
    TTIW_TRY(ttiw_survey_geometry(&solver->setup.survey, shot, &geometry));
    TTIW_SCOPED double *traces = ttiw_allocate_large((size_t)(shot->receivers * samples), (1 + born) * sizeof *traces);
    if (!traces)
        return ttiw_out_of_memory(solver->ctx);
    double *scattered = born ? traces + shot->receivers * samples : NULL;
    const ttiw_view view = ttiw_view_of_gather(traces, samples);
    if (e->scatters)
        TTIW_TRY(ttiw_born.compute_shot(
            solver, &(ttiw_shot_request){shot, ttiw_view_of_gather(scattered, samples),
                                         ttiw_views_of_unknowns(e->objective->unknowns, e->point), .is_quiet = true}));

    const ttiw_adjoint_run run = {.geometry = &geometry,
                                  .images = ttiw_images_of(e->gradients.model),
                                  .passes = 1,
                                  .modelled = view,
                                  .shots_done = index,
                                  .shots_wanted = e->objective->shot_count};
    TTIW_SCOPED_ADJOINT ttiw_adjoint adjoint = {0};
    TTIW_SCOPED_MESH_VALUES ttiw_mesh_values own = {0};
    ttiw_shot_misfit misfit = {0};
    double factor = 0;
    TTIW_TRY(ttiw_adjoint_open(solver, shot, &run, &adjoint));
    TTIW_TRY(ttiw_compare_shot(&e->objective->comparison, shot, &geometry, traces, scattered, &misfit));
    TTIW_TRY(ttiw_adjoint_pass(&adjoint, &(ttiw_backward_pass){view, run.images}, &factor));
    TTIW_TRY(ttiw_read_mesh_gradients(&solver->propagator, factor, e->gradients.model, &own));
    if (ttiw_rank_in(solver->propagator.domains) == 0) {
        e->misfits[index] = misfit;
        add_to_sums(e, &own);
    }
    return TTIW_OK;
}

static ttiw_status start(evaluation *e)
{
    const ttiw_medium *medium = &e->solver->setup.medium;
    const ttiw_box whole = ttiw_whole_box(medium->mesh.shape);
    if (!(e->misfits = calloc((size_t)e->objective->shot_count, sizeof *e->misfits)))
        return ttiw_out_of_memory(e->solver->ctx);
    TTIW_TRY(ttiw_mesh_values_create(medium, &whole, e->gradients.model, &e->total));
    /* The rotations may share the tilt's array, which is then summed once. */
    for (int k = 0; k < TTIW_MESH_PARAMETERS; k++)
        if (e->total.views[k].data && (k == 0 || e->total.views[k].data != e->total.views[k - 1].data))
            TTIW_TRY(ttiw_exact_sum_create(e->solver->ctx, ttiw_box_nodes(&whole), &e->sums[k]));
    return TTIW_OK;
}

/* The sums are brought to a size that float32 holds well before they go to the model's grid. */
static ttiw_status finish(evaluation *e, double *value)
{
    const ttiw_group *world = e->solver->setup.processes.world;
    TTIW_TRY(ttiw_all_reduce(world, TTIW_SUM_FLOAT64, e->misfits, 2 * e->objective->shot_count));
    ttiw_shot_misfit all = {0};
    for (int64_t k = 0; k < e->objective->shot_count; k++)
        all = (ttiw_shot_misfit){all.value + e->misfits[k].value, all.scale + e->misfits[k].scale};
    *value = all.scale > 0 ? all.value / all.scale : NAN;
    for (int k = 0; k < TTIW_MESH_PARAMETERS; k++) {
        double *total = e->total.views[k].data, divisor = k == TTIW_LIGHT ? 0 : all.scale;
        if (!e->sums[k].bins)
            continue;
        TTIW_TRY(ttiw_exact_sum_finish(&e->sums[k], world, total));
        for (int64_t at = 0; k == TTIW_LIGHT && at < e->sums[k].count; at++)
            divisor = TTIW_MAX(divisor, total[at]);
        for (int64_t at = 0; at < e->sums[k].count; at++)
            total[at] = divisor > 0 ? total[at] / divisor : 0;
    }
    return ttiw_add_mesh_gradients(&e->solver->setup.medium, &e->total, e->gradients.model);
}

ttiw_status ttiw_evaluate(ttiw_objective *o, const float *point, double *value, float *gradient, float *illumination)
{
    const ttiw_unknowns *u = o->unknowns;
    ttiw_solver *solver = u->solver;
    evaluation e __attribute__((cleanup(release))) = {o, solver, point, ttiw_views_of_unknowns(u, gradient)};
    memset(gradient, 0, (size_t)(u->count * u->nodes) * sizeof *gradient);
    if (illumination) {
        e.gradients.model[TTIW_LIGHT] = e.gradients.model[u->parameters[0]];
        e.gradients.model[TTIW_LIGHT].data = memset(illumination, 0, (size_t)u->nodes * sizeof *illumination);
    }
    for (int64_t k = 0; k < u->nodes && solver->settings.inversion.born; k++)
        e.scatters |= point[k] != 0;
    TTIW_TRY(start(&e));
    /* Groups of processes take the shots in turn, so that each keeps the same records from one pass to the next. */
    const int domains = ttiw_domain_count(&solver->setup);
    const ttiw_group *world = solver->setup.processes.world;
    for (int64_t k = ttiw_rank_in(world) / domains; k < o->shot_count; k += ttiw_size_of(world) / domains)
        TTIW_TRY(add_shot(&e, k));
    TTIW_TRY(finish(&e, value));
    ttiw_convert_gradient(u, point, gradient);
    return TTIW_OK;
}
