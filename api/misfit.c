/* The public function that compares two gathers. */
#include <math.h>

#include "api/arrays.h"
#include "base/array.h"
#include "base/system.h"
#include "workflows/inversion/matching.h"

ttiw_status ttiw_misfit(ttiw_context *ctx, int32_t kind, const ttiw_array *modelled, const ttiw_array *observed,
                        double *value, const ttiw_array *derivative)
{
    if (!ctx)
        return TTIW_ERR_INPUT;
    TTIW_GUARD(ctx);
    const int32_t measure = kind & ~TTIW_MISFIT_ESTIMATE_WAVELET;
    if (!value || measure < 0 || measure > TTIW_MISFIT_ADAPTIVE)
        return ttiw_refuse(ctx, value ? "there is no such misfit" : "the place for the value is NULL");
    ttiw_array first;
    TTIW_TRY(ttiw_import_array(ctx, modelled, &first));
    if (first.rank != 2)
        return ttiw_refuse(ctx, "the modelled traces must have the shape [traces][samples]");
    const ttiw_box all = {.hi = {first.shape[0], first.shape[1], 1}};
    const int64_t count = ttiw_box_nodes(&all);
    ttiw_view theirs[3];
    TTIW_TRY(ttiw_import_table(ctx, "modelled traces", modelled, all.hi[0], all.hi[1], &theirs[0]));
    TTIW_TRY(ttiw_import_table(ctx, "observed traces", observed, all.hi[0], all.hi[1], &theirs[1]));
    TTIW_TRY(ttiw_import_table(ctx, "derivative", derivative, all.hi[0], all.hi[1], &theirs[2]));
    TTIW_SCOPED double *samples = ttiw_allocate_large((size_t)count, 2 * sizeof *samples);
    if (!samples)
        return ttiw_out_of_memory(ctx);
    const ttiw_view ours[2] = {ttiw_packed_view(&all, TTIW_FLOAT64, samples),
                               ttiw_packed_view(&all, TTIW_FLOAT64, samples + count)};
    for (int k = 0; k < 2; k++)
        ttiw_copy_view(&ours[k], &theirs[k], &all);
    for (int64_t k = 0; k < 2 * count; k++)
        if (!isfinite(samples[k]))
            return ttiw_refuse(ctx, "sample %" PRId64 " of %s trace %" PRId64 " is %g", k % all.hi[1],
                               k < count ? "modelled" : "observed", k % count / all.hi[1], samples[k]);

    const ttiw_gather_pair pair = {all.hi[0], all.hi[1], samples, samples + count};
    TTIW_SCOPED_TRACE_FILTER ttiw_trace_filter matching = {0};
    double found = 0;
    TTIW_TRY(kind == measure ? ttiw_measure_misfit(ctx, measure, &pair, &found, samples)
                             : ttiw_measure_matched_misfit(ctx, measure, &pair, &found, samples, &matching));
    ttiw_copy_view(&theirs[2], &ours[0], &all);
    *value = found;
    return TTIW_OK;
}
