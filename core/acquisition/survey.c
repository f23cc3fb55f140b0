#include "acquisition/survey.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"

/* What is learnt from going through positions. */
typedef struct tally {
    int64_t count, on_surface, off_plane, fractional;
    ttiw_box span;
    uint64_t hash;
} tally;

static const tally empty_tally = {.span = {{INT64_MAX, INT64_MAX, INT64_MAX}, {0, 0, 0}}};

static void count_in(ttiw_survey *survey, const double position[3], const double node[3], tally *sum)
{
    double free_node[3];
    ttiw_grid_locate(survey->grid, position, free_node);
    sum->count++;
    sum->on_surface += node[2] < 1e-9;
    sum->hash = ttiw_hash(sum->hash, position, 3 * sizeof *position);
    for (int a = 0; a < 3; a++) {
        sum->off_plane += survey->grid->shape[a] == 1 && fabs(free_node[a]) > 1;
        sum->fractional += position[a] != floor(position[a]);
        sum->span.lo[a] = TTIW_MIN(sum->span.lo[a], (int64_t)floor(node[a]));
        sum->span.hi[a] = TTIW_MAX(sum->span.hi[a], (int64_t)ceil(node[a]) + 1);
        survey->least[a] = fmin(survey->least[a], position[a]);
        survey->greatest[a] = fmax(survey->greatest[a], position[a]);
    }
}

static void merge_tally(tally *into, const tally *part)
{
    into->count += part->count;
    into->on_surface += part->on_surface;
    into->off_plane += part->off_plane;
    into->fractional += part->fractional;
    into->hash = ttiw_hash_word(into->hash, part->hash);
    for (int a = 0; a < 3; a++) {
        into->span.lo[a] = TTIW_MIN(into->span.lo[a], part->span.lo[a]);
        into->span.hi[a] = TTIW_MAX(into->span.hi[a], part->span.hi[a]);
    }
}

static ttiw_status get_receiver(const ttiw_survey *survey, const ttiw_shot *shot, int64_t index, ttiw_station *receiver)
{
    TTIW_TRY(ttiw_stations_get(&survey->receivers, shot->spread.first + index, receiver));
    for (int a = 0; a < 2 && shot->sources.count > 0 && survey->settings->moving.on; a++)
        receiver->position[a] += survey->sources.list[shot->sources.first].position[a];
    return TTIW_OK;
}

void ttiw_geometry_release(ttiw_geometry *geometry)
{
    free(geometry->receivers);
    *geometry = (ttiw_geometry){0};
}

/* How many traces each receiver gives. Records that are data list each component as a receiver already. */
static int count_repeats(const ttiw_survey_settings *settings)
{
    return settings->reads_samples ? 1 : ttiw_count_components(settings);
}

static ttiw_component component_of(const ttiw_survey_settings *settings, const ttiw_station *receiver, int repeat)
{
    return settings->reads_samples ? receiver->component : ttiw_component_at(settings, repeat);
}

static ttiw_status copy_own_geometry(ttiw_context *ctx, const ttiw_shot *shot, ttiw_geometry *geometry)
{
    const ttiw_own_shot *own = shot->own;
    *geometry = (ttiw_geometry){own->sources,      calloc((size_t)own->receiver_count + 1, sizeof(ttiw_receiver)),
                                own->source_count, own->receiver_count,
                                shot->force,       .wavelets = own->wavelets};
    if (!geometry->receivers)
        return ttiw_out_of_memory(ctx);
    memcpy(geometry->receivers, own->receivers, (size_t)own->receiver_count * sizeof(ttiw_receiver));
    return TTIW_OK;
}

ttiw_status ttiw_survey_geometry(const ttiw_survey *survey, const ttiw_shot *shot, ttiw_geometry *geometry)
{
    if (shot->own)
        return copy_own_geometry(survey->ctx, shot, geometry);
    const ttiw_survey_settings *settings = survey->settings;
    const int64_t places = shot->receivers / (settings->reciprocal.on ? 1 : count_repeats(settings));
    ttiw_receiver *out = calloc((size_t)shot->receivers + 1, sizeof *out);
    *geometry = (ttiw_geometry){shot->sources.count > 0 ? &survey->sources.list[shot->sources.first] : NULL,
                                out,
                                shot->sources.count,
                                shot->receivers,
                                shot->force,
                                settings->reciprocal.on};
    if (!out)
        return ttiw_out_of_memory(survey->ctx);
    int64_t kept = 0;
    for (int64_t k = 0; k < shot->spread.count && kept < places; k++) {
        ttiw_station receiver;
        TTIW_TRY(get_receiver(survey, shot, k, &receiver));
        if (ttiw_locate_inside(survey->grid, receiver.position, (double[3]){0}))
            out[kept++] =
                (ttiw_receiver){{receiver.position[0], receiver.position[1], receiver.position[2]},
                                k + 1,
                                settings->reciprocal.on ? settings->force : component_of(settings, &receiver, 0),
                                (int32_t)receiver.shot};
    }
    for (int64_t k = places; k < shot->receivers; k++) {
        out[k] = out[k % places];
        out[k].component = ttiw_component_at(settings, k / places);
    }
    TTIW_TRY(ttiw_check_records(&survey->receivers));
    return kept == places ? TTIW_OK : ttiw_fail(survey->ctx, TTIW_ERR_IO, "the receivers' file changed during the run");
}

static ttiw_status count_sources(ttiw_survey *survey, const ttiw_shot *shot, tally *sum)
{
    for (int64_t k = 0; k < shot->sources.count; k++) {
        const ttiw_station *source = &survey->sources.list[shot->sources.first + k];
        double node[3];
        if (!ttiw_locate_inside(survey->grid, source->position, node))
            return ttiw_blame_station(
                &survey->sources, source,
                ttiw_refuse_outside(survey->ctx, survey->grid, "a source is outside the model, at", source->position));
        count_in(survey, source->position, node, sum);
        sum->hash = ttiw_hash(sum->hash, (double[]){source->amplitude, source->delay, (double)source->shot},
                              3 * sizeof(double));
    }
    return TTIW_OK;
}

static ttiw_status count_receivers(ttiw_survey *survey, const ttiw_shot *shot, tally *sum)
{
    ttiw_context *ctx = survey->ctx;
    bool drop = survey->settings->drop_outside;
    for (int64_t k = 0; k < shot->spread.count; k++) {
        ttiw_station receiver;
        double node[3];
        TTIW_TRY(get_receiver(survey, shot, k, &receiver));
        if (ttiw_locate_inside(survey->grid, receiver.position, node)) {
            count_in(survey, receiver.position, node, sum);
        } else if (!drop || (k + 1 == shot->spread.count && sum->count == 0)) {
            ttiw_refuse_outside(ctx, survey->grid,
                                drop ? "all of a shot's receivers are outside the model, the last at"
                                     : "a receiver is outside the model, at",
                                receiver.position);
            ttiw_set_message(ctx, "for shot %" PRId64 ", %s%s", shot->sources.shot, ctx->message,
                             drop ? "" : ". Set receivers.outside = drop to leave such receivers out");
            return ttiw_blame_station(&survey->receivers, &receiver, TTIW_ERR_INPUT);
        }
    }
    return TTIW_OK;
}

static bool is_selected(const ttiw_numbers *range, int64_t number)
{
    if (range->count == 0)
        return true;
    int64_t first = (int64_t)range->values[0], last = (int64_t)range->values[range->count > 1];
    int64_t step = range->count > 2 ? (int64_t)range->values[2] : 1;
    return number >= first && number <= last && step > 0 && (number - first) % step == 0;
}

/* Both lists usually come in the same order, so the search starts where the last one ended. */
static ttiw_status find_spread(const ttiw_survey *survey, int64_t *cursor, ttiw_shot *shot)
{
    const ttiw_stations *receivers = &survey->receivers;
    bool shared = !receivers->numbered || (receivers->records && receivers->group_count == 1);
    for (int64_t tried = 0; tried < receivers->group_count; tried++) {
        shot->spread = receivers->groups[(*cursor)++ % receivers->group_count];
        if (shared || shot->spread.shot == shot->sources.shot)
            return TTIW_OK;
    }
    return receivers->group_count ? ttiw_reject(survey->ctx, receivers->input->from,
                                                "it has no receivers for shot %" PRId64, shot->sources.shot)
                                  : TTIW_OK;
}

static ttiw_status select_shots(ttiw_survey *survey)
{
    const ttiw_survey_settings *settings = survey->settings;
    const ttiw_stations *sources = &survey->sources;
    for (int64_t k = 0, cursor = 0; k < TTIW_MAX(sources->group_count, 1); k++) {
        ttiw_shot shot = {.sources = sources->group_count ? sources->groups[k] : (ttiw_station_group){.shot = 1}};
        if (!is_selected(&settings->shots, shot.sources.shot))
            continue;
        TTIW_TRY(find_spread(survey, &cursor, &shot));
        const bool reciprocal = settings->reciprocal.on && shot.sources.count > 0;
        for (int repeat = 0; repeat < (reciprocal ? count_repeats(settings) : 1); repeat++) {
            shot.force =
                reciprocal ? component_of(settings, &sources->list[shot.sources.first], repeat) : settings->force;
            if (!ttiw_grow(&survey->shots, survey->shot_count, sizeof shot))
                return ttiw_out_of_memory(survey->ctx);
            survey->shots[survey->shot_count++] = shot;
        }
    }
    if (survey->shot_count == 0)
        return ttiw_reject(survey->ctx, settings->shots.from,
                           "that selects none of the shots, which are numbered %" PRId64 " to %" PRId64,
                           sources->group_count ? sources->groups[0].shot : 1,
                           sources->group_count ? sources->groups[sources->group_count - 1].shot : 1);
    return TTIW_OK;
}

/* Positions in kilometres or cells land inside the model, but all in one corner of it. */
static ttiw_status check_position_unit(const ttiw_survey *survey, const tally *all)
{
    const ttiw_grid *grid = survey->grid;
    double scaled[2][3], node[3], extent = 0;
    bool cells = all->fractional == 0 && survey->most_receivers >= 8;
    for (int a = 0; a < 3; a++) {
        scaled[0][a] = 1000 * survey->least[a];
        scaled[1][a] = 1000 * survey->greatest[a];
        extent += (survey->greatest[a] - survey->least[a]) / grid->spacing[a];
        cells &= survey->least[a] >= 0 && survey->greatest[a] < (double)grid->shape[a] && grid->spacing[a] >= 2;
    }
    cells &= extent < (double)survey->most_receivers / 2 &&
             4 * (survey->greatest[0] - survey->least[0]) >= (double)grid->shape[0];
    bool kilometres = ttiw_locate_inside(grid, scaled[0], node) && ttiw_locate_inside(grid, scaled[1], node);
    if (survey->settings->position_unit.stated || survey->sources.count == 0 || extent == 0 || !(kilometres || cells))
        return TTIW_OK;
    ttiw_refuse_outside(survey->ctx, grid, "no source or receiver lies beyond", survey->greatest);
    return ttiw_reject(survey->ctx, survey->sources.input->from,
                       "positions look like %s: %s. %s grid.position_unit = m to insist",
                       kilometres ? "kilometres" : "cell numbers", survey->ctx->message,
                       kilometres ? "Set grid.position_unit = km, or" : "Give them in metres, or set");
}

static bool is_all_vertical(const ttiw_survey_settings *settings, bool receivers)
{
    return receivers ? ttiw_count_components(settings) == 1 && ttiw_component_at(settings, 0) == TTIW_ALONG_Z
                     : settings->force == TTIW_ALONG_Z;
}

static void warn(const ttiw_survey *survey, const tally totals[2], int64_t dropped, bool free_surface)
{
    ttiw_context *ctx = survey->ctx;
    for (int k = 0; k < 2; k++) {
        const bool receivers = k != survey->settings->reciprocal.on;
        const char *what = receivers ? "receiver" : "source";
        if (totals[k].on_surface && free_surface && !is_all_vertical(survey->settings, receivers))
            ttiw_log(ctx, TTIW_LOG_WARNING,
                     "%" PRId64 " %s position(s) lie on the free surface, where the pressure is zero, and so "
                     "will their traces be; put them deeper, or use %s",
                     totals[k].on_surface, what, receivers ? "only receivers.component = vz" : "source.force = z");
        if (totals[k].off_plane)
            ttiw_log(ctx, TTIW_LOG_WARNING,
                     "%" PRId64 " %s position(s) lie more than a cell off the model's plane, and are moved "
                     "onto it; positions are x, y, z",
                     totals[k].off_plane, what);
    }
    if (dropped)
        ttiw_log(ctx, TTIW_LOG_WARNING, "%" PRId64 " traces are left out, their receivers being outside the model",
                 dropped);
}

static ttiw_status place_shots(ttiw_survey *survey, bool free_surface)
{
    tally totals[2] = {empty_tally, empty_tally}, spread = empty_tally;
    bool moving = survey->settings->moving.on;
    int64_t dropped = 0;
    for (ttiw_shot *shot = survey->shots; shot < survey->shots + survey->shot_count; shot++) {
        tally sources = empty_tally;
        TTIW_TRY(count_sources(survey, shot, &sources));
        if (shot == survey->shots || moving || shot->spread.first != shot[-1].spread.first) {
            spread = empty_tally;
            TTIW_TRY(count_receivers(survey, shot, &spread));
            TTIW_TRY(ttiw_poll(survey->ctx));
        }
        merge_tally(&totals[0], &sources);
        merge_tally(&totals[1], &spread);
        merge_tally(&sources, &spread);
        shot->span = sources.count ? sources.span : ttiw_whole_box(survey->grid->shape);
        shot->receivers = spread.count * (survey->settings->reciprocal.on ? 1 : count_repeats(survey->settings));
        shot->first_trace = survey->traces;
        survey->traces += shot->receivers;
        survey->fewest_receivers = TTIW_MIN(survey->fewest_receivers, shot->receivers);
        survey->most_receivers = TTIW_MAX(survey->most_receivers, shot->receivers);
        dropped += shot->spread.count - spread.count;
    }
    survey->hashes[0] = totals[0].hash;
    survey->hashes[1] = totals[1].hash;
    if (moving && totals[1].off_plane && fmod(survey->grid->rotation, 180) != 0)
        return ttiw_reject(survey->ctx, survey->settings->moving.from,
                           "the offsets leave the 2-D line, which is turned by %g degrees; they are along the "
                           "positions' own x and y, such as east and north",
                           survey->grid->rotation);
    warn(survey, totals, dropped, free_surface);
    merge_tally(&totals[0], &totals[1]);
    return check_position_unit(survey, &totals[0]);
}

static ttiw_status check_components(ttiw_context *ctx, const ttiw_survey_settings *settings, const ttiw_grid *grid)
{
    unsigned named = 0;
    for (int k = 0; k < settings->components.count; k++) {
        if (named >> ttiw_component_at(settings, k) & 1)
            return ttiw_reject(ctx, settings->components.from, "it names a component twice");
        named |= 1u << ttiw_component_at(settings, k);
    }
    for (int a = 0; a < 3; a++)
        if (grid->shape[a] == 1 && (named | 1u << settings->force) >> (TTIW_ALONG_X + a) & 1)
            ttiw_log(ctx, TTIW_LOG_WARNING,
                     "the model has one node along %c, so a component or a force along it gives little or nothing",
                     "xyz"[a]);
    return TTIW_OK;
}

ttiw_status ttiw_survey_open(ttiw_context *ctx, const ttiw_survey_settings *settings, const ttiw_grid *grid,
                             bool free_surface, ttiw_survey *survey)
{
    *survey = (ttiw_survey){.ctx = ctx,
                            .settings = settings,
                            .grid = grid,
                            .fewest_receivers = INT64_MAX,
                            .least = {INFINITY, INFINITY, INFINITY},
                            .greatest = {-INFINITY, -INFINITY, -INFINITY}};
    TTIW_TRY(check_components(ctx, settings, grid));
    TTIW_TRY(ttiw_stations_open(ctx, settings, grid, true, &survey->sources));
    TTIW_TRY(ttiw_receivers_open(&survey->sources, grid, &survey->receivers));
    if ((survey->receivers.records || survey->receivers.relations) && settings->moving.on)
        return ttiw_reject(ctx, settings->moving.from,
                           "receivers from shot records or SPS relations have their own positions");
    if (settings->reciprocal.on)
        TTIW_TRY(ttiw_stations_exchange(&survey->sources, &survey->receivers));
    TTIW_TRY(select_shots(survey));
    return place_shots(survey, free_surface);
}

void ttiw_survey_release(ttiw_survey *survey)
{
    ttiw_stations_release(&survey->sources);
    ttiw_stations_release(&survey->receivers);
    for (int64_t k = 0; k < survey->shot_count; k++)
        ttiw_own_shot_destroy(survey->shots[k].own);
    free(survey->shots);
}

bool ttiw_survey_has_motion(const ttiw_survey *survey)
{
    bool any = survey->settings->force != TTIW_PRESSURE;
    for (int k = 0; k < ttiw_count_components(survey->settings); k++)
        any |= ttiw_component_at(survey->settings, k) != TTIW_PRESSURE;
    for (const ttiw_shot *shot = survey->shots; shot < survey->shots + survey->shot_count; shot++)
        for (int64_t k = 0; shot->own && k < shot->receivers; k++)
            any |= shot->own->receivers[k].component != TTIW_PRESSURE;
    return any;
}
