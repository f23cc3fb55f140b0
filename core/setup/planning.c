#include "setup/planning.h"

#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"
#include "setup/abilities.h"
#include "setup/search.h"

#define AIRS_CONTRAST 100.0
#define GREATEST_ESTIMATE 1.5 /* About the difference between unrelated traces. */

/* Nothing of the machine goes in, so that a run which resumes on another keeps its decision. */
static uint64_t hash_inputs(const ttiw_setup *setup)
{
    const ttiw_settings *settings = setup->settings;
    const ttiw_scheme scheme = settings->solver.scheme;
    const double numbers[] = {setup->frequency,
                              setup->wavelet.highest,
                              setup->model.grid.spacing[0],
                              setup->model.grid.spacing[1],
                              setup->model.grid.spacing[2],
                              ttiw_is_given(settings->solver.scheme_from) ? scheme.id : -1,
                              ttiw_number_or(settings->time.dt, 0),
                              scheme.order,
                              ttiw_number_or(settings->boundary.absorbing, -1),
                              settings->boundary.free_surface.on,
                              settings->solver.makes_images,
                              settings->solver.linear_interpolation,
                              settings->solver.qp_weighting};
    uint64_t hash = ttiw_hash(ttiw_hash(0, numbers, sizeof numbers), setup->survey.hashes, sizeof setup->survey.hashes);
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        hash = ttiw_hash_word(hash, setup->model.volumes[k].format == TTIW_CONSTANT ? 0 : setup->scan.hashes[k]);
    for (const ttiw_setting_entry *entry = settings->entries; entry < settings->entries + settings->entry_count;
         entry++)
        if (entry->from.given && entry->topics & TTIW_ABOUT_EARTH && entry->from.text && !entry->path)
            hash = ttiw_hash(ttiw_hash(hash, entry->from.name, strlen(entry->from.name)), entry->from.text,
                             strlen(entry->from.text));
    return hash;
}

/* The spacing that the job fixes, or zeros. */
static ttiw_status read_spacing(const ttiw_setup *setup, double spacing[3])
{
    const ttiw_settings *settings = setup->settings;
    const ttiw_numbers *given = &settings->solver.spacing;
    if (given->count > 0)
        return ttiw_read_spacing(&setup->model, given, spacing);
    if (!settings->solver.accuracy.stated || settings->model.grid.resample.count > 0)
        memcpy(spacing, setup->model.grid.spacing, sizeof setup->model.grid.spacing);
    return TTIW_OK;
}

/* Rounding lets backends, whose round-off differs, report the same figure. */
static double two_digits_up(double value)
{
    const double scale = pow(10, 1 - floor(log10(value)));
    return ceil(value * scale) / scale;
}

static ttiw_status decide(ttiw_setup *setup, ttiw_binding *backend, ttiw_abilities abilities, ttiw_decision *decision)
{
    const ttiw_number accuracy = setup->settings->solver.accuracy;
    decision->numerics = ttiw_numerics_for(setup->settings, abilities);
    TTIW_TRY(read_spacing(setup, decision->numerics.spacing));
    if (!accuracy.stated)
        return TTIW_OK;
    ttiw_estimate *estimate = &decision->estimate;
    TTIW_TRY(ttiw_search_numerics(setup, backend, &decision->numerics, estimate));
    if (estimate->error > 0)
        estimate->error = fmin(two_digits_up(fmax(estimate->error, 1e-4)),
                               estimate->outcome == TTIW_MET ? accuracy.value : GREATEST_ESTIMATE);
    return TTIW_OK;
}

/* Names those that the job sets, of the keys that can keep a plan from its accuracy. */
static void list_limiting_keys(const ttiw_settings *settings, char *text, size_t size)
{
    const ttiw_solver_settings *solver = &settings->solver;
    const ttiw_provenance *const keys[] = {
        settings->model.grid.resample.count > 0 ? settings->model.grid.resample.from : NULL,
        solver->spacing.count > 0 ? solver->spacing.from : NULL,
        solver->linear_interpolation ? solver->interpolation_from : NULL,
        settings->boundary.absorbing.stated ? settings->boundary.absorbing.from : NULL,
        solver->thin_layer.on ? NULL : solver->thin_layer.from,
        settings->time.dt.stated ? settings->time.dt.from : NULL,
        solver->remove_dispersion.on ? NULL : solver->remove_dispersion.from,
    };
    text[0] = '\0';
    for (size_t k = 0; k < TTIW_LENGTH(keys); k++)
        if (ttiw_is_given(keys[k]))
            ttiw_append_name(text, size, keys[k]->name);
}

static void suggest_a_way_out(const ttiw_setup *setup, char *way, size_t size)
{
    const double *spacing = setup->medium.mesh.spacing;
    char keys[160];
    list_limiting_keys(setup->settings, keys, sizeof keys);
    if (setup->estimate.outcome == TTIW_SHORT_OF_MEMORY)
        snprintf(way, size,
                 "A finer mesh would not fit in the device's memory; boundary.aperture and parallel.domains need less");
    else if (setup->estimate.outcome == TTIW_HELD_BY_KEYS && keys[0])
        snprintf(way, size, "The job's own keys hold it back; leave out %s", keys);
    else if (setup->numerics.scheme.id != TTIW_SCHEME_COLLOCATED)
        snprintf(way, size,
                 "The staggered scheme converges slowly; leave out solver.scheme and solver.order, and use a backend "
                 "that has the collocated one");
    else if (setup->scan.least[TTIW_DENSITY] < setup->scan.greatest[TTIW_DENSITY] / AIRS_CONTRAST)
        snprintf(
            way, size,
            "A contrast such as air's converges very slowly; cut the air off, and set boundary.free_surface = yes");
    else
        snprintf(way, size,
                 "No mesh that is allowed and worth its cost does better; go finer with solver.finest_spacing = %.3g "
                 "or solver.spacing, lower source.frequency, or smooth the model",
                 fmin(fmin(spacing[0], spacing[2]) / 2, setup->estimate.wavelength / 4));
}

void ttiw_warn_of_shortfall(const ttiw_setup *setup)
{
    const ttiw_number accuracy = setup->settings->solver.accuracy;
    if (accuracy.stated && setup->estimate.error == 0)
        ttiw_log(setup->ctx, TTIW_LOG_WARNING,
                 "the error could not be measured, since the pilot runs recorded no wave away from a source; the "
                 "traces may miss solver.accuracy");
    if (setup->estimate.outcome == TTIW_MET)
        return;
    char way[256];
    suggest_a_way_out(setup, way, sizeof way);
    ttiw_log(setup->ctx, TTIW_LOG_WARNING,
             "solver.accuracy asks for %g%%, but expect an error of about %g%% in the traces. %s", 100 * accuracy.value,
             100 * setup->estimate.error, way);
}

ttiw_status ttiw_plan_numerics(ttiw_setup *setup, const ttiw_decision *earlier)
{
    /* One process decides for all, since their devices may differ in memory and in round-off. */
    const ttiw_group *world = setup->processes.world;
    const bool asked = setup->settings->solver.accuracy.stated;
    ttiw_decision decision = {.inputs = hash_inputs(setup)};
    ttiw_binding backend = {0};
    ttiw_abilities abilities = {0};
    if (asked && !setup->processes.away_from_leader) { /* The mesh must fit in rank 0's share of its device. */
        TTIW_TRY(ttiw_find_abilities(setup->ctx, setup, &backend, &abilities));
        TTIW_TRY(ttiw_count_sharers(&backend, &setup->processes));
    }
    if (asked && earlier && earlier->inputs == decision.inputs)
        decision = *earlier;
    else if (!asked || ttiw_rank_in(world) == 0)
        TTIW_TRY(decide(setup, &backend, abilities, &decision));
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_all_gather(setup->ctx, world, &decision, sizeof decision, &all));
    const ttiw_decision *taken = asked ? all : &decision;
    setup->estimate = taken->estimate;
    setup->decided_from = taken->inputs;
    return ttiw_lay_out_mesh(setup, &taken->numerics);
}

ttiw_decision ttiw_decision_of(const ttiw_setup *setup)
{
    return (ttiw_decision){setup->decided_from, setup->numerics, setup->estimate};
}
