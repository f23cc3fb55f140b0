#include "pictures/coverage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "files/input.h"
#include "pictures/open_job.h"

/* Points are told apart on a grid of this many cells a side, which is finer than a picture's pixels. */
enum { CELLS = 1024 };

void release_coverage(coverage *c)
{
    free(c->sources.at);
    free(c->receivers.at);
    free(c->shot_sources.at);
    free(c->spread.at);
    free(c->fold);
}

/* `taken` has a flag for each cell, or is NULL to keep every point. */
static bool add_point(const coverage *c, const double position[3], const double source[3], bool *taken, points *list)
{
    double at[2] = {position[0], position[1]};
    if (c->is_line) {
        at[0] = distance_along(&c->bins, 0, position) - c->line_start;
        at[1] = distance_along(&c->bins, 0, source) - c->line_start;
    }
    if (taken) {
        int64_t cell = 0;
        for (int a = 0; a < 2; a++)
            cell = cell * CELLS +
                   (int64_t)fmin(fmax(CELLS * (at[a] - c->least[a]) / (c->greatest[a] - c->least[a]), 0), CELLS - 1);
        if (taken[cell])
            return true;
        taken[cell] = true;
    }
    if (!ttiw_grow(&list->at, list->count, sizeof *list->at))
        return false;
    memcpy(list->at[list->count++], at, sizeof at);
    return true;
}

/* Each of a blended shot's sources makes a midpoint with each receiver. */
static ttiw_status add_shot(const ttiw_survey *survey, const ttiw_shot *shot, bool picked, bool *taken, coverage *c)
{
    TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
    TTIW_TRY(ttiw_survey_geometry(survey, shot, &geometry));
    bool added = true;
    for (int64_t s = 0; s < geometry.source_count; s++) {
        const double *source = geometry.sources[s].position;
        added &= add_point(c, source, source, taken, &c->sources);
        added &= !picked || add_point(c, source, source, NULL, &c->shot_sources);
        for (int64_t r = 0; r < geometry.receiver_count; r++) {
            const double *receiver = geometry.receivers[r].position;
            added &= add_point(c, receiver, source, taken + CELLS * CELLS, &c->receivers);
            added &= !picked || (s > 0 && !c->is_line) || add_point(c, receiver, source, NULL, &c->spread);
            int64_t bin = bin_of_midpoint(&c->bins, source, receiver);
            if (bin >= 0 && ++c->fold[bin] > c->greatest_fold)
                c->greatest_fold = c->fold[bin];
        }
    }
    return added ? ttiw_poll(survey->ctx) : ttiw_out_of_memory(survey->ctx);
}

/* A line along x or y keeps that coordinate. Any other is measured from its start. */
static void lay_out_line(const ttiw_survey *survey, coverage *c)
{
    const bins *b = &c->bins;
    const int along = fabs(b->direction[1]) > fabs(b->direction[0]);
    const bool oblique = fabs(b->direction[!along]) > 1e-6;
    c->line_start = oblique ? b->reach[0] : 0;
    c->least[0] = b->reach[0] - c->line_start;
    c->greatest[0] = b->reach[1] - c->line_start;
    c->least[1] = INFINITY;
    c->greatest[1] = -INFINITY;
    for (const ttiw_shot *shot = survey->shots; shot < survey->shots + survey->shot_count; shot++) {
        for (int64_t k = 0; k < shot->sources.count; k++) {
            double at = distance_along(b, 0, survey->sources.list[shot->sources.first + k].position) - c->line_start;
            c->least[1] = fmin(c->least[1], at);
            c->greatest[1] = fmax(c->greatest[1], at);
        }
    }
    const char *name = oblique ? "distance" : along ? "y" : "x";
    snprintf(c->labels[0], sizeof c->labels[0], "%s%s (m)", name, oblique ? " along the line" : "");
    snprintf(c->labels[1], sizeof c->labels[1], "source %s (m)", name);
    add_remark(&c->text, "bins of %.4g m", b->size[0]);
}

static void lay_out_area(const ttiw_survey *survey, coverage *c)
{
    for (int a = 0; a < 2; a++) {
        c->least[a] = survey->least[a];
        c->greatest[a] = survey->greatest[a];
        snprintf(c->labels[a], sizeof c->labels[a], "%c (m)", "xy"[a]);
    }
    add_remark(&c->text, "bins of %.4g × %.4g m", c->bins.size[0], c->bins.size[1]);
}

static ttiw_status cover(const invocation *call, const ttiw_survey *survey, coverage *c)
{
    const ttiw_shot *picked = NULL;
    if (survey->sources.count == 0 || survey->traces == 0)
        return ttiw_refuse(call->ctx, "--map: %s has no sources or no receivers", call->operands[0]);
    TTIW_TRY(asked_shot(call, survey, &picked));
    TTIW_TRY(choose_bins(survey, &c->bins, &c->is_line));
    c->shot = picked->sources.shot;
    c->shots = survey->shot_count;
    c->traces = survey->traces;
    add_to_title(&c->text, "%.80s", basename(call->operands[0]));
    add_remark(&c->text, "%" PRId64 " shot%s, %" PRId64 " trace%s", c->shots, c->shots == 1 ? "" : "s", c->traces,
               c->traces == 1 ? "" : "s");
    snprintf(c->text.quantity, sizeof c->text.quantity, "fold");
    if (c->is_line)
        lay_out_line(survey, c);
    else
        lay_out_area(survey, c);
    /* A stacking chart shows every spread already. */
    if (c->is_line && !has_flag(call, FLAG_SHOT))
        picked = NULL;

    TTIW_SCOPED bool *taken = calloc((size_t)2 * CELLS * CELLS, sizeof *taken);
    c->fold = calloc((size_t)(c->bins.count[0] * c->bins.count[1]), sizeof *c->fold);
    if (!taken || !c->fold)
        return ttiw_out_of_memory(call->ctx);
    for (const ttiw_shot *shot = survey->shots; shot < survey->shots + survey->shot_count; shot++)
        TTIW_TRY(add_shot(survey, shot, shot == picked, taken, c));
    return TTIW_OK;
}

/* Records are read as a migration reads them, in a grid that holds any position. */
static ttiw_status cover_records(const invocation *call, coverage *c)
{
    static const ttiw_grid everywhere = {{2, 2, 2}, {2e10, 2e10, 2e10}, {-1e10, -1e10, -1e10}};
    TTIW_SCOPED_SETTINGS ttiw_settings keys = {0};
    TTIW_TRY(load_file_settings(call, &keys));
    ttiw_survey_settings *settings = &keys.survey;
    settings->sources = settings->receivers = (ttiw_station_settings){TTIW_LISTED, {.path = call->operands[0]}};
    settings->position_unit.stated = true;
    ttiw_survey survey __attribute__((cleanup(ttiw_survey_release))) = {0};
    TTIW_TRY(ttiw_survey_open(call->ctx, settings, &everywhere, false, &survey));
    return cover(call, &survey, c);
}

ttiw_status read_coverage(const invocation *call, coverage *c)
{
    const char *path = call->operands[0];
    if (ttiw_has_trace_headers(path))
        return cover_records(call, c);
    if (!is_job_file(path))
        return ttiw_refuse(call->ctx, "--map is for a job, or shot records in SEG-Y or SU; %s has no geometry", path);
    opened_job job __attribute__((cleanup(close_job))) = {0};
    TTIW_TRY(open_job(call, path, &job));
    return cover(call, &job.setup.survey, c);
}
