/*
 * A formula gives the spacings that a smooth earth would need. A trial measures their error, and how much of it each
 * spacing causes. Those parts add as squares, so curves through all the trials so far predict the error of any pair of
 * spacings, and the cheapest pair that should do is tried next. The search ends when no pair promises to be clearly
 * better than the best trial. So what it returns has been measured, and not only predicted.
 */
#include "setup/search.h"

#include <math.h>

#include "backend/selection.h"
#include "setup/abilities.h"
#include "setup/candidates.h"
#include "setup/error_curve.h"
#include "setup/trial.h"

/* Shares of the accuracy. A section is not the whole survey, and a prediction is not a measurement. */
#define ENOUGH 0.93
#define AIM 0.85
#define LAYERS_SHARE 0.4

/* The orders at which errors are taken to fall, toward the next trial and beyond the reference. */
static const double next_orders[2] = {5, 3.5}, last_orders[2] = {3.5, 2.5};
#define STAGGERED_ORDER 1.3

#define MOST_COARSENING 1.3
#define MOST_REFINEMENT 2.0

/* Another trial must promise a mesh that costs at most this share of the best so far. A small job repays less. */
#define WORTH_A_TRIAL 0.8
#define WORTH_A_TRIAL_FOR_LITTLE 0.5
#define AIM_AFTER_A_MISS 0.93 /* Lowers the aim, so that noise cannot keep the trials just short. */
#define WORTH_EXPONENT 0.15   /* If the accuracy is out of reach, twice the work must take a tenth off the error. */

enum { MOST_WIDENINGS = 3, FEW_SHOTS = 20 };

/* A pair of spacings, with its error as measured or predicted. */
typedef struct pick {
    double spacing[2], error, cost; /* The cost is 0 if there is no pick. */
    double layer_error;
} pick;

typedef struct search {
    ttiw_setup *setup;
    ttiw_candidates candidates;
    double accuracy, aim;

    ttiw_binding pilots_backend;
    ttiw_backend_settings any_backend;
    ttiw_pilot pilot;
    ttiw_judge judge;

    ttiw_error_curve curves[2];
    pick trials[TTIW_MOST_TRIALS];
    int trial_count, widenings;
    double correlation; /* The latest trial's error, over what its parts would add up to. */
    double other_error; /* That no spacing lessens. */
} search;

static void release(search *s)
{
    ttiw_judge_release(&s->judge);
    ttiw_pilot_close(&s->pilot);
}

/* The reference backend is slow, and an older plugin lacks the thin layer, so another runs the pilot for them. */
static ttiw_binding *bind_pilots_backend(search *s)
{
    const uint64_t all = TTIW_FEATURE_WEIGHTS | TTIW_FEATURE_METRIC | TTIW_FEATURE_LAYER_FILTER;
    const ttiw_backend *table = &s->candidates.backend->table;
    if ((table->features & all) == all && table->types & TTIW_FLOAT32)
        return s->candidates.backend;
    s->any_backend = s->setup->settings->backend;
    s->any_backend.name = NULL;
    s->any_backend.device.stated = false;
    ttiw_problem problem = ttiw_small_problem(s->setup, s->candidates.numerics.scheme);
    problem.features = problem.scheme == TTIW_SCHEME_COLLOCATED ? all : 0;
    return ttiw_select_backend(s->setup->ctx, &s->any_backend, &s->setup->processes, &problem, true,
                               &s->pilots_backend) == TTIW_OK
               ? &s->pilots_backend
               : s->candidates.backend;
}

static pick pick_at(const search *s, const double spacing[2], double error)
{
    return (pick){
        {spacing[0], spacing[1]}, error, ttiw_cost_of(&s->candidates, spacing), s->candidates.numerics.layer.error};
}

static double error_for_cost(const pick *p)
{
    return p->error * pow(p->cost, WORTH_EXPONENT);
}

/*
 * Of two picks within the goal, the cheaper is better. Otherwise the more accurate is, if it meets the accuracy. If
 * neither does, the error is weighed against the cost.
 */
static bool is_better(const search *s, const pick *one, const pick *other, double goal)
{
    if (other->cost == 0)
        return true;
    if (one->error <= goal && other->error <= goal)
        return one->cost < other->cost;
    if (one->error <= s->accuracy || other->error <= s->accuracy)
        return one->error < other->error;
    return error_for_cost(one) < error_for_cost(other);
}

static pick best_trial(const search *s, bool allowed_only)
{
    pick best = {0};
    for (const pick *trial = s->trials; trial < s->trials + s->trial_count; trial++)
        if ((!allowed_only || ttiw_may_fit(&s->candidates, trial->spacing)) &&
            is_better(s, trial, &best, ENOUGH * s->accuracy))
            best = *trial;
    return best;
}

static pick best_prediction(const search *s)
{
    double lo[2], hi[2];
    for (int k = 0; k < 2; k++) {
        const ttiw_error_curve *curve = &s->curves[k];
        lo[k] = fmax(s->candidates.finest[k], curve->spacings[curve->count - 1] / MOST_REFINEMENT);
        hi[k] = fmin(s->candidates.coarsest[k],
                     best_trial(s, true).cost > 0 ? curve->spacings[0] * MOST_COARSENING : INFINITY);
    }
    pick best = {0};
    for (int across = ttiw_index_of_spacing(hi[0]); across >= ttiw_index_of_spacing(lo[0]) - 1; across--) {
        for (int down = ttiw_index_of_spacing(hi[1]); down >= ttiw_index_of_spacing(lo[1]) - 1; down--) {
            const double spacing[2] = {
                fmin(fmax(ttiw_spacing_of_index(across), s->candidates.finest[0]), s->candidates.coarsest[0]),
                fmin(fmax(ttiw_spacing_of_index(down), s->candidates.finest[1]), s->candidates.coarsest[1])};
            const double parts =
                hypot(ttiw_error_curve_at(&s->curves[0], spacing[0]), ttiw_error_curve_at(&s->curves[1], spacing[1]));
            const pick next = pick_at(s, spacing, s->correlation * hypot(parts, s->other_error));
            if (ttiw_may_fit(&s->candidates, spacing) && is_better(s, &next, &best, s->aim))
                best = next;
        }
    }
    return best;
}

static bool is_worth_a_trial(const search *s, const pick *next)
{
    const pick best = best_trial(s, true);
    const bool little = !ttiw_is_three_dimensional(s->setup) && s->setup->survey.shot_count < FEW_SHOTS;
    const double share = little ? WORTH_A_TRIAL_FOR_LITTLE : WORTH_A_TRIAL;
    for (const pick *trial = s->trials; trial < s->trials + s->trial_count; trial++)
        if (trial->spacing[0] == next->spacing[0] && trial->spacing[1] == next->spacing[1] &&
            trial->layer_error == next->layer_error)
            return false;
    if (next->cost == 0 || best.cost == 0)
        return next->cost > 0;
    if (best.error <= ENOUGH * s->accuracy)
        return next->error <= s->aim && next->cost < share * best.cost;
    return next->error <= s->accuracy || error_for_cost(next) < pow(share, WORTH_EXPONENT) * error_for_cost(&best);
}

/* A layer that the job leaves open is thickened, and should then keep to its share. Other such errors stay. */
static void respond_to_other_error(search *s, const ttiw_trial *trial)
{
    const double share = LAYERS_SHARE * s->accuracy;
    s->other_error = trial->other;
    const bool layer_alone = !s->setup->method.linear_interpolation && s->candidates.numerics.remove_dispersion;
    if (trial->other > fmax(share, trial->parts[0] / 2) && layer_alone &&
        !s->setup->settings->boundary.absorbing.stated && s->widenings++ < MOST_WIDENINGS) {
        s->candidates.numerics.layer.error *= fmin(fmax(pow(share / trial->other, 2), 0.05), 0.5);
        s->other_error = share;
    }
}

static ttiw_status try_pick(search *s, const pick *next)
{
    const ttiw_numerics numerics = ttiw_numerics_at(&s->candidates, next->spacing);
    ttiw_trial trial = {{next->spacing[0], next->spacing[1]}};
    for (int k = 0; k < 2; k++)
        trial.orders[k] = numerics.scheme.id == TTIW_SCHEME_STAGGERED
                              ? STAGGERED_ORDER
                              : fmin(last_orders[k], fmax(ttiw_error_curve_order(&s->curves[k]), 2));
    TTIW_TRY(ttiw_judge_trial(&s->judge, &numerics, &trial));
    /* Where the horizontal part is too large, the layer or a key of the job's may be to blame. */
    if (trial.error > ENOUGH * s->accuracy && trial.parts[0] > fmax(LAYERS_SHARE * s->accuracy, trial.parts[1] / 2))
        TTIW_TRY(ttiw_judge_other_errors(&s->judge, &numerics, &trial));
    s->trials[s->trial_count++] = pick_at(s, trial.spacing, trial.error);
    s->correlation = trial.error > 0 ? trial.error / hypot(hypot(trial.parts[0], trial.parts[1]), trial.other) : 1;
    for (int k = 0; k < 2; k++)
        ttiw_error_curve_add(&s->curves[k], trial.spacing[k], trial.parts[k]);
    respond_to_other_error(s, &trial);
    if (s->trial_count > 1 && trial.error > ENOUGH * s->accuracy)
        s->aim *= AIM_AFTER_A_MISS;
    return TTIW_OK;
}

static ttiw_status run_trials(search *s)
{
    pick next = {0};
    ttiw_guess_spacing(&s->candidates, next.spacing);
    bool within = true;
    TTIW_TRY(try_pick(s, &next));
    TTIW_TRY(ttiw_check_fit(&s->candidates, next.spacing, &within));
    /* If no wave reaches a receiver, there is nothing to measure, and the formula stands. */
    while (s->trial_count < TTIW_MOST_TRIALS && !(s->trials[0].error == 0 && best_trial(s, true).cost > 0)) {
        next = best_prediction(s);
        if (!is_worth_a_trial(s, &next))
            return TTIW_OK;
        TTIW_TRY(ttiw_check_fit(&s->candidates, next.spacing, &within));
        if (within)
            TTIW_TRY(try_pick(s, &next));
    }
    return TTIW_OK;
}

static ttiw_outcome outcome_of(const search *s, const pick *chosen)
{
    if (chosen->error <= s->accuracy)
        return TTIW_MET;
    if (isfinite(s->candidates.most_nodes))
        return TTIW_SHORT_OF_MEMORY;
    const ttiw_settings *settings = s->setup->settings;
    const bool rigid = ttiw_number_or(settings->boundary.absorbing, 1) == 0; /* Its walls move with the mesh. */
    const bool held = isfinite(s->candidates.greatest_rate) || s->candidates.numerics.spacing[2] > 0 || rigid ||
                      s->other_error > chosen->error / 2;
    return held ? TTIW_HELD_BY_KEYS : TTIW_NEEDS_FINER;
}

ttiw_status ttiw_search_numerics(ttiw_setup *setup, ttiw_binding *backend, ttiw_numerics *numerics,
                                 ttiw_estimate *estimate)
{
    const double accuracy = setup->settings->solver.accuracy.value;
    search s __attribute__((cleanup(release))) = {setup, .accuracy = accuracy, .aim = AIM * accuracy,
                                                  .curves = {{next_orders[0]}, {next_orders[1]}}};
    const ttiw_candidates *candidates = &s.candidates;
    TTIW_TRY(ttiw_candidates_open(setup, backend, numerics, &s.pilot, &s.candidates));
    s.judge = (ttiw_judge){&s.pilot, candidates->wavelength, {candidates->axes[0], candidates->axes[1]}};
    TTIW_TRY(ttiw_pilot_open(setup, bind_pilots_backend(&s), candidates->duration, &s.pilot));
    TTIW_TRY(run_trials(&s));

    /* If nothing fits, the job is refused later for its memory or its time step, with the usual advice. */
    const pick chosen = best_trial(&s, best_trial(&s, true).cost > 0);
    *numerics = ttiw_numerics_at(&s.candidates, chosen.spacing);
    numerics->layer.error = chosen.layer_error;
    *estimate = (ttiw_estimate){chosen.error, outcome_of(&s, &chosen), .wavelength = s.candidates.wavelength};
    for (int k = 0; k < s.pilot.section_count; k++)
        estimate->without_slow_wave |= s.pilot.sections[k].elliptic;
    return TTIW_OK;
}
