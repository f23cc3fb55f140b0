#include "setup/trial.h"

#include <math.h>
#include <stdlib.h>

/* How much finer than a trial a new reference is, and an old one must still be. */
static const double new_ratios[2] = {1.5, 1.75}, least_ratios[2] = {1.22, 1.33};

void ttiw_judge_release(ttiw_judge *judge)
{
    free(judge->reference);
    free(judge->latest);
    free(judge->between);
}

/* A fit over a wider band allows longer cells, and pays with a ripple in speed that long waves feel too. */
ttiw_weights ttiw_weights_for(const int axes[2], double wavelength, const double spacing[2], ttiw_weights widest)
{
    /* From this many cells in the shortest wavelength, the next narrower fit errs less for a Ricker wavelet. */
    static const double outdone_from[TTIW_WEIGHT_SETS] = {
        [TTIW_FIT_4_0] = 6.5, [TTIW_FIT_3_5] = 3.75, [TTIW_FIT_3_2] = 3.3};
    const double cells = wavelength / fmax(axes[0] ? spacing[0] : 0, axes[1] ? spacing[1] : 0);
    while (widest > TTIW_TAYLOR_WEIGHTS && cells >= outdone_from[widest])
        widest--;
    return widest;
}

static ttiw_numerics at_spacing(ttiw_numerics numerics, double horizontal, double vertical)
{
    numerics.spacing[0] = horizontal;
    numerics.spacing[2] = vertical;
    return numerics;
}

static bool can_use(const ttiw_judge *judge, const ttiw_numerics *numerics, uint64_t features)
{
    return numerics->scheme.id == TTIW_SCHEME_COLLOCATED &&
           (judge->pilot->backend->table.features & features) == features;
}

/* The same mesh and weights, with everything else as good as the pilot's backend allows. */
static ttiw_numerics without_other_errors(const ttiw_judge *judge, ttiw_numerics numerics)
{
    numerics.layer.thin = can_use(judge, &numerics, TTIW_FEATURE_METRIC | TTIW_FEATURE_LAYER_FILTER);
    numerics.layer.error /= numerics.layer.thin ? 10 : 3;
    numerics.remove_dispersion = true;
    return numerics;
}

static ttiw_status run_finer(ttiw_judge *judge, const ttiw_numerics *numerics, const double spacing[2], float **gather)
{
    ttiw_numerics finer = without_other_errors(judge, at_spacing(*numerics, spacing[0], spacing[1]));
    if (can_use(judge, &finer, TTIW_FEATURE_WEIGHTS))
        finer.scheme.weights = ttiw_weights_for(judge->axes, judge->wavelength, spacing, TTIW_FIT_3_2);
    free(*gather);
    *gather = NULL;
    return ttiw_pilot_run(judge->pilot, &finer, false, gather);
}

static ttiw_status update_reference(ttiw_judge *judge, const ttiw_numerics *numerics, const double spacing[2])
{
    if (judge->reference && judge->spacing[0] * least_ratios[0] <= spacing[0] &&
        judge->spacing[1] * least_ratios[1] <= spacing[1])
        return TTIW_OK;
    for (int k = 0; k < 2; k++)
        judge->spacing[k] = spacing[k] / new_ratios[k];
    return run_finer(judge, numerics, judge->spacing, &judge->reference);
}

/*
 * Each change from one gather to the next is one part of the error. The reference has errors of its own. As in
 * Richardson extrapolation, those are taken to have the same shapes as the changes of spacing, and to be smaller by a
 * power of the spacings' ratio.
 */
static void add_up_section(const ttiw_judge *judge, int section, const float *same_mesh, ttiw_trial *trial)
{
    const float *const changes[3][2] = {
        {same_mesh, judge->between}, {judge->between, judge->reference}, {judge->latest, same_mesh}};
    double factors[3] = {1, 1, 1}, *const sizes[3] = {&trial->parts[0], &trial->parts[1], &trial->other}, square = 0;
    for (int k = 0; k < 2; k++)
        factors[k] = 1 / (1 - pow(judge->spacing[k] / trial->spacing[k], trial->orders[k]));
    for (int one = 0; one < 3; one++) {
        for (int two = 0; two <= one; two++) {
            const double product =
                factors[one] * factors[two] *
                ttiw_product_of_differences(judge->pilot, section, changes[one], changes[two], judge->reference);
            square += one == two ? product : 2 * product;
            if (one == two)
                *sizes[one] = fmax(*sizes[one], sqrt(product));
        }
    }
    trial->error = fmax(trial->error, sqrt(fmax(square, 0)));
}

/* Each figure is that of the section where it is worst. */
static void add_up(const ttiw_judge *judge, const float *same_mesh, ttiw_trial *trial)
{
    trial->error = trial->parts[0] = trial->parts[1] = trial->other = 0;
    for (int section = 0; section < judge->pilot->section_count; section++)
        add_up_section(judge, section, same_mesh, trial);
    ttiw_log(judge->pilot->job->ctx, TTIW_LOG_DEBUG,
             "a mesh of %g by %g m errs by %.3g%%: %.3g%% horizontal, %.3g%% vertical and %.3g%% other",
             trial->spacing[0], trial->spacing[1], 100 * trial->error, 100 * trial->parts[0], 100 * trial->parts[1],
             100 * trial->other);
}

ttiw_status ttiw_judge_trial(ttiw_judge *judge, const ttiw_numerics *numerics, ttiw_trial *trial)
{
    const ttiw_numerics tried = at_spacing(*numerics, trial->spacing[0], trial->spacing[1]);
    TTIW_TRY(update_reference(judge, numerics, trial->spacing));
    TTIW_TRY(run_finer(judge, numerics, (double[]){judge->spacing[0], trial->spacing[1]}, &judge->between));
    free(judge->latest);
    judge->latest = NULL;
    TTIW_TRY(ttiw_pilot_run(judge->pilot, &tried, true, &judge->latest));
    add_up(judge, judge->latest, trial);
    return TTIW_OK;
}

ttiw_status ttiw_judge_other_errors(ttiw_judge *judge, const ttiw_numerics *numerics, ttiw_trial *trial)
{
    TTIW_SCOPED float *gather = NULL;
    const ttiw_numerics same_mesh =
        without_other_errors(judge, at_spacing(*numerics, trial->spacing[0], trial->spacing[1]));
    TTIW_TRY(ttiw_pilot_run(judge->pilot, &same_mesh, false, &gather));
    add_up(judge, gather, trial);
    return TTIW_OK;
}
