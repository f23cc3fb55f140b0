/* Opens a file of any kind for a picture, and matches a second file's traces to a first's. */
#include "pictures/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An image swings about zero as traces do, but the labels of an RSF file tell the two apart. */
static bool has_labels_of_a_volume(const input *in)
{
    return in->stored.format == TTIW_RSF && ttiw_find_word("xz|xyz", in->stored.axes) >= 0;
}

static ttiw_status open_lone_file(const invocation *call, const char *kind, selection *out)
{
    static const contents holds[] = {[KIND_MODEL] = HOLDS_VOLUME,
                                     [KIND_GATHER] = HOLDS_SHOTS,
                                     [KIND_SNAPSHOTS] = HOLDS_SNAPSHOTS,
                                     [KIND_IMAGE_GATHERS] = HOLDS_IMAGE_GATHERS};
    TTIW_TRY(open_input(call, out->path, kind, &out->in));
    if (!kind && !has_flag(call, FLAG_SHOT) && out->in.kind == KIND_GATHER && has_labels_of_a_volume(&out->in)) {
        close_input(&out->in);
        TTIW_TRY(open_input(call, out->path, "model", &out->in));
    }
    out->holds = holds[out->in.kind];
    out->grid = out->in.model.grid;
    return TTIW_OK;
}

ttiw_status open_selection(const invocation *call, const char *path, const char *kind, selection *out)
{
    *out = (selection){.ctx = call->ctx, .path = path, .holds = HOLDS_JOB, .layout.panels = 1};
    add_to_title(&out->layout.text, "%.80s", basename(path));
    if (!is_job_file(path))
        return open_lone_file(call, kind, out);
    TTIW_TRY(open_job(call, path, &out->job));
    out->grid = out->job.setup.model.grid;
    return ttiw_model_scan(&out->job.setup.model, &out->job.setup.scan);
}

void close_selection(selection *from)
{
    release_section(&from->layout);
    close_job(&from->job);
    close_input(&from->in);
    free(from->order);
    free(from->properties);
    free(from->traces);
    free(from->places);
}

ttiw_status select_traces(const invocation *call, selection *from)
{
    if (from->holds == HOLDS_IMAGE_GATHERS)
        return select_image_gathers(call, from);
    if (from->holds == HOLDS_SHOTS) {
        TTIW_TRY(select_shot(call, from));
        return choose_across(call, from);
    }
    TTIW_TRY(choose_slice(call, from));
    TTIW_TRY(select_slice(call, from));
    return from->holds == HOLDS_JOB ? mark_job(call, from) : TTIW_OK;
}

static ttiw_status check_same_axis(const selection *first, const selection *other, int k)
{
    const section_axis *a = &first->layout.axes[k], *b = &other->layout.axes[k];
    if (a->length != b->length)
        return ttiw_refuse(first->ctx, "--minus: %s has %" PRId64 " %s here, and %s has %" PRId64, first->path,
                           a->length, k ? "samples a trace" : "traces", other->path, b->length);
    /* Headers round what they hold, so the ends need only agree to a part of a step. */
    double start = b->origin - a->origin, end = start + (double)(a->length - 1) * (b->step - a->step);
    if (a->counted || b->counted || (strcmp(a->label, b->label) == 0 && fmax(fabs(start), fabs(end)) <= a->step / 4))
        return TTIW_OK;
    return ttiw_refuse(first->ctx,
                       "--minus: %s has %s from %.10g in steps of %g, and %s has %s from %.10g in steps of %g",
                       first->path, a->label, a->origin, a->step, other->path, b->label, b->origin, b->step);
}

/* Two recordings of one survey never agree exactly, so this is no reason to refuse. */
static void warn_if_moved(const selection *first, const selection *other)
{
    double farthest = 0;
    for (int64_t k = 0; first->places && other->places && k < first->layout.axes[0].length; k++) {
        const trace_place *a = &first->places[k], *b = &other->places[k];
        farthest = fmax(farthest, fmax(hypot(a->source[0] - b->source[0], a->source[1] - b->source[1]),
                                       hypot(a->receiver[0] - b->receiver[0], a->receiver[1] - b->receiver[1])));
    }
    if (farthest > 1)
        ttiw_log(first->ctx, TTIW_LOG_WARNING, "the sources or receivers of %s lie up to %.4g m from those of %s",
                 other->path, farthest, first->path);
    if (memcmp(first->layout.headings, other->layout.headings, sizeof first->layout.headings) != 0)
        ttiw_log(first->ctx, TTIW_LOG_WARNING, "the gathers of %s may not be at the places of those of %s", other->path,
                 first->path);
}

ttiw_status select_same_traces(const invocation *call, const selection *first, selection *from)
{
    if (is_gridded(first) ? !is_gridded(from) : from->holds != first->holds)
        return ttiw_refuse(call->ctx, "--minus: %s and %s do not hold the same kind of data", first->path, from->path);
    if (is_gridded(first)) {
        if (memcmp(first->grid.shape, from->grid.shape, sizeof from->grid.shape) != 0)
            return ttiw_refuse(call->ctx, "--minus: %s has %s nodes, and %s has %s", first->path,
                               as_shape(first->grid.shape).text, from->path, as_shape(from->grid.shape).text);
        from->cut = first->cut;
        TTIW_TRY(select_slice(call, from));
    } else {
        TTIW_TRY(from->holds == HOLDS_SHOTS ? select_shot(call, from) : select_image_gathers(call, from));
    }
    for (int k = 0; k < 2; k++)
        TTIW_TRY(check_same_axis(first, from, k));
    if (from->holds == HOLDS_IMAGE_GATHERS && count_traces(&from->in) != count_traces(&first->in))
        return ttiw_refuse(call->ctx, "--minus: %s and %s hold different numbers of gathers", first->path, from->path);
    warn_if_moved(first, from);
    return TTIW_OK;
}
