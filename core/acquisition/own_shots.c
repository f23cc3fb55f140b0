/* Shots whose stations and wavelets the caller gives after the survey has been read. */
#include <stdlib.h>

#include "acquisition/survey.h"
#include "base/text.h"

void ttiw_own_shot_destroy(ttiw_own_shot *own)
{
    if (!own)
        return;
    for (int64_t k = 0; own->wavelets && k < own->source_count; k++)
        ttiw_wavelet_release(&own->wavelets[k]);
    free(own->wavelets);
    free(own->sources);
    free(own->receivers);
    free(own);
}

static void destroy_scoped(ttiw_own_shot **own)
{
    ttiw_own_shot_destroy(*own);
}

static void read_position(const ttiw_view *table, int64_t row, double position[3])
{
    for (int a = 0; a < 3; a++)
        position[a] = ttiw_view_get(table, row, a, 0);
}

static ttiw_status take_stations(ttiw_context *ctx, const ttiw_shot_change *change, const ttiw_geometry *before,
                                 ttiw_own_shot *own)
{
    own->source_count = change->sources.data ? change->source_count : before->source_count;
    own->receiver_count = change->receivers.data ? change->receiver_count : before->receiver_count;
    own->sources = calloc((size_t)own->source_count + 1, sizeof *own->sources);
    own->receivers = calloc((size_t)own->receiver_count + 1, sizeof *own->receivers);
    if (!own->sources || !own->receivers)
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < own->source_count; k++) {
        own->sources[k] = change->sources.data ? (ttiw_station){.amplitude = 1} : before->sources[k];
        if (change->sources.data)
            read_position(&change->sources, k, own->sources[k].position);
    }
    for (int64_t k = 0; k < own->receiver_count; k++) {
        if (!change->receivers.data) {
            own->receivers[k] = before->receivers[k];
            continue;
        }
        const double component = change->has_components ? ttiw_view_get(&change->receivers, k, 3, 0) : TTIW_PRESSURE;
        if (!ttiw_is_component(component))
            return ttiw_refuse(ctx, "receiver %" PRId64 " has the component %g; it must be 0, 1, 2 or 3", k, component);
        own->receivers[k] = (ttiw_receiver){.channel = k + 1, .component = (ttiw_component)component};
        read_position(&change->receivers, k, own->receivers[k].position);
    }
    return TTIW_OK;
}

static ttiw_status take_wavelets(ttiw_context *ctx, const ttiw_shot_change *change, const ttiw_geometry *before,
                                 ttiw_own_shot *own)
{
    const bool given = change->wavelets.data;
    if (!given && (change->sources.data || !before->wavelets))
        return TTIW_OK;
    if (given && change->wavelet_count != own->source_count)
        return ttiw_refuse(ctx, "there are %" PRId64 " wavelets for %" PRId64 " source(s)", change->wavelet_count,
                           own->source_count);
    if (given && !(change->wavelet_interval >= 1e-9 && change->wavelet_interval <= 1e3))
        return ttiw_refuse(ctx, "the wavelets' interval is %g; give it in seconds", change->wavelet_interval);
    if (!(own->wavelets = calloc((size_t)own->source_count + 1, sizeof *own->wavelets)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < own->source_count; k++) {
        ttiw_wavelet *wavelet = &own->wavelets[k];
        *wavelet =
            given
                ? (ttiw_wavelet){.amplitude = 1, .interval = change->wavelet_interval, .count = change->wavelet_samples}
                : before->wavelets[k];
        if (!(wavelet->samples = calloc((size_t)wavelet->count, sizeof *wavelet->samples)))
            return ttiw_out_of_memory(ctx);
        for (int64_t n = 0; n < wavelet->count; n++)
            wavelet->samples[n] = given ? ttiw_view_get(&change->wavelets, k, n, 0) : before->wavelets[k].samples[n];
        const ttiw_status status = given ? ttiw_wavelet_measure(ctx, wavelet) : TTIW_OK;
        if (status != TTIW_OK) {
            ttiw_prefix_message(ctx, "the wavelet of source %" PRId64, k);
            return status;
        }
    }
    return TTIW_OK;
}

static ttiw_status find_span(const ttiw_survey *survey, const ttiw_own_shot *own, ttiw_box *span)
{
    for (int64_t k = 0; k < own->source_count + own->receiver_count; k++) {
        const bool is_source = k < own->source_count;
        const double *position = is_source ? own->sources[k].position : own->receivers[k - own->source_count].position;
        double node[3];
        if (!isfinite(position[0] + position[1] + position[2]) || !ttiw_locate_inside(survey->grid, position, node))
            return ttiw_refuse_outside(
                survey->ctx, survey->grid,
                is_source ? "a source is outside the model, at" : "a receiver is outside the model, at", position);
        for (int a = 0; a < 3; a++) {
            span->lo[a] = TTIW_MIN(k > 0 ? span->lo[a] : INT64_MAX, (int64_t)floor(node[a]));
            span->hi[a] = TTIW_MAX(k > 0 ? span->hi[a] : 0, (int64_t)ceil(node[a]) + 1);
        }
    }
    return TTIW_OK;
}

static void count_again(ttiw_survey *survey)
{
    survey->changed = true;
    survey->traces = 0;
    survey->highest_frequency = 0;
    for (const ttiw_shot *shot = survey->shots; shot < survey->shots + survey->shot_count; shot++) {
        survey->traces += shot->receivers;
        survey->most_receivers = TTIW_MAX(survey->most_receivers, shot->receivers);
        for (int64_t k = 0; shot->own && shot->own->wavelets && k < shot->own->source_count; k++)
            survey->highest_frequency = fmax(survey->highest_frequency, shot->own->wavelets[k].highest);
    }
}

ttiw_status ttiw_change_shot(ttiw_survey *survey, int64_t index, const ttiw_shot_change *change)
{
    ttiw_context *ctx = survey->ctx;
    if (survey->settings->reciprocal.on)
        return ttiw_reject(ctx, survey->settings->reciprocal.from,
                           "the shots of a reciprocal survey cannot be changed");
    ttiw_shot shot = survey->shots[TTIW_MIN(index, survey->shot_count - 1)];
    TTIW_SCOPED_GEOMETRY ttiw_geometry before = {0};
    TTIW_TRY(ttiw_survey_geometry(survey, &shot, &before));
    ttiw_own_shot *own __attribute__((cleanup(destroy_scoped))) = shot.own = calloc(1, sizeof *own);
    if (!own)
        return ttiw_out_of_memory(ctx);
    TTIW_TRY(take_stations(ctx, change, &before, own));
    TTIW_TRY(take_wavelets(ctx, change, &before, own));
    TTIW_TRY(find_span(survey, own, &shot.span));
    shot.receivers = own->receiver_count;
    if (index == survey->shot_count) {
        if (!ttiw_grow(&survey->shots, survey->shot_count, sizeof shot))
            return ttiw_out_of_memory(ctx);
        survey->shots[survey->shot_count++].own = NULL;
    }
    own = survey->shots[index].own; // NOLINT(clang-analyzer-deadcode.DeadStores): the scope releases the old one.
    survey->shots[index] = shot;
    count_again(survey);
    return TTIW_OK;
}
