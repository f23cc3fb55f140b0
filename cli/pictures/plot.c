/* `plot`: checks that the flags suit the file, has its picture read and drawn, and says what that shows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "pictures/draw.h"
#include "pictures/read_section.h"

#define USUAL_CLIP 99.0

/* What can be drawn, as bits. */
enum {
    JOB = 1 << HOLDS_JOB,
    VOLUME = 1 << HOLDS_VOLUME,
    SNAPSHOTS = 1 << HOLDS_SNAPSHOTS,
    SHOTS = 1 << HOLDS_SHOTS,
    IMAGE_GATHERS = 1 << HOLDS_IMAGE_GATHERS,
    MAP = IMAGE_GATHERS << 1,
    HISTORY = MAP << 1,
    FILES = VOLUME | SNAPSHOTS | SHOTS | IMAGE_GATHERS,
};

static ttiw_status check_flags(const invocation *call, int drawn, const char *name)
{
    static const struct {
        flag which;
        int suits;
        const char *use;
    } rules[] = {
        {FLAG_PROPERTY, JOB, "--property is for a job's model"},
        {FLAG_SHOT, JOB | SHOTS | MAP, "--shot is for a job or shot records"},
        {FLAG_FRAME, SNAPSHOTS, "--frame is for snapshots"},
        {FLAG_SLICE, JOB | VOLUME | SNAPSHOTS, "--slice is for a job's model, a volume or snapshots"},
        {FLAG_KIND, FILES, "--as is for a volume or traces"},
        {FLAG_CLIP, JOB | FILES, "--clip is for a model, an image, snapshots or traces"},
        {FLAG_MINUS, JOB | FILES, "--minus is for a model, an image, snapshots or traces"},
        {FLAG_GAIN, FILES, "--gain is for an image, snapshots or traces"},
        {FLAG_WIGGLE, FILES, "--wiggle is for an image, snapshots or traces"},
        {FLAG_COLOURS, JOB | FILES | MAP, "--colours is for a model, an image, snapshots, traces or a map"},
        {FLAG_ACROSS, SHOTS, "--across is for a shot's gather"},
        {FLAG_OVER, VOLUME | SNAPSHOTS, "--over is for an image or snapshots"},
        {FLAG_GATHER, IMAGE_GATHERS, "--gather is for common-image gathers"},
    };
    const char *over = flag_text(call, FLAG_OVER);
    for (size_t k = 0; k < TTIW_LENGTH(rules); k++) {
        bool for_the_model = rules[k].which == FLAG_PROPERTY && over && is_job_file(over);
        if (!has_flag(call, rules[k].which) || rules[k].suits & drawn || for_the_model)
            continue;
        /* Release 1.0 accepts --frame and --as with a job, so those only warn. */
        if (drawn != JOB || (rules[k].which != FLAG_FRAME && rules[k].which != FLAG_KIND))
            return ttiw_refuse(call->ctx, "%s, and %s is drawn as %s%s", rules[k].use, call->operands[0], name,
                               drawn & (VOLUME | SHOTS) ? "; --as changes how a file is read" : "");
        ttiw_log(call->ctx, TTIW_LOG_WARNING, "%s, and does nothing for a job", rules[k].use);
    }
    if (has_flag(call, FLAG_WIGGLE) && has_flag(call, FLAG_COLOURS) && !over)
        return ttiw_refuse(call->ctx, "--colours does nothing for wiggles, which are black");
    return TTIW_OK;
}

static json start_report(const char *path, const caption *text, const char *across, const char *down, int64_t marks)
{
    json out = json_start();
    json_text(&out, "output", path);
    json_text(&out, "title", text->title);
    json_text(&out, "remarks", text->remarks);
    json_text(&out, "across", across);
    json_text(&out, "down", down);
    json_text(&out, "quantity", text->quantity);
    json_integer(&out, "marks", marks);
    return out;
}

static ttiw_status plot_map(const invocation *call, const char *path)
{
    colour_map colours = COLOURS_VIRIDIS;
    coverage c __attribute__((cleanup(release_coverage))) = {0};
    TTIW_TRY(check_flags(call, MAP, "a map"));
    TTIW_TRY(asked_colours(call, &colours));
    TTIW_TRY(read_coverage(call, &c));
#if TTIW_HAS_CAIRO
    TTIW_TRY(draw_map(call->ctx, &c, colours, path));
#endif
    note("wrote %s", path);
    if (has_flag(call, FLAG_JSON)) {
        json out = start_report(path, &c.text, c.labels[0], c.labels[1], c.sources.count + c.receivers.count);
        json_integer(&out, "shots", c.shots);
        json_integer(&out, "traces", c.traces);
        json_numbers(&out, "bin_size", (double[]){c.bins.size[0], c.is_line ? NAN : c.bins.size[1]}, 2);
        json_integer(&out, "greatest_fold", c.greatest_fold);
        json_close(&out);
    }
    return TTIW_OK;
}

static ttiw_status plot_convergence(const invocation *call, const char *path)
{
    TTIW_TRY(check_flags(call, HISTORY, "an inversion's misfits"));
    if (call->override_count > 0)
        return ttiw_refuse(call->ctx, "a table of misfits takes no keys, such as %s", call->overrides[0]);
#if TTIW_HAS_CAIRO
    TTIW_TRY(draw_convergence(call->ctx, call->operands[0], path));
#endif
    note("wrote %s", path);
    if (has_flag(call, FLAG_JSON)) {
        json out = start_report(path, &(caption){CONVERGENCE_TITLE, .quantity = "misfit"}, "iteration", "misfit", 0);
        json_close(&out);
    }
    return TTIW_OK;
}

/* All that a picture of a section is made from. */
typedef struct plot {
    selection file, minus, over;
    section first, difference, model;
    sample_sums sums;
    figure figure;
} plot;

static void release_plot(plot *p)
{
    close_selection(&p->file);
    close_selection(&p->minus);
    close_selection(&p->over);
    release_section(&p->first);
    release_section(&p->difference);
    release_section(&p->model);
}

static bool is_bare_array(const char *path)
{
    return !is_job_file(path) && (ttiw_format_of(path) == TTIW_RAW || ttiw_format_of(path) == TTIW_NPY);
}

/* Where only the model is a bare array, the keys of [grid] are for it, and must not move the image. */
static ttiw_status open_image(const invocation *call, const char *model_path, selection *image)
{
    const char *path = call->operands[0], *kind = flag_text(call, FLAG_KIND);
    TTIW_SCOPED char **keys = calloc((size_t)call->override_count + 1, sizeof *keys);
    if (!keys)
        return ttiw_out_of_memory(call->ctx);
    invocation about_it = *call;
    about_it.overrides = keys;
    about_it.override_count = 0;
    for (int k = 0; k < call->override_count; k++)
        if (is_bare_array(path) || !is_bare_array(model_path) || strncasecmp(call->overrides[k], "grid.", 5) != 0)
            keys[about_it.override_count++] = call->overrides[k];
    /* Without trace headers an image looks like a gather, but only an image is drawn over a model. */
    return open_selection(&about_it, path, kind || ttiw_has_trace_headers(path) ? kind : "model", image);
}

/* A model takes the trailing keys only if it is a bare array, which has no grid of its own. */
static ttiw_status open_model(const invocation *call, const char *path, selection *model)
{
    invocation about_it = *call;
    if (!is_bare_array(path))
        about_it.override_count = 0;
    TTIW_TRY(open_selection(&about_it, path, "model", model));
    if (model->holds != HOLDS_JOB && model->holds != HOLDS_VOLUME)
        return ttiw_refuse(call->ctx, "--over %s: it must be a model's volume or a job", path);
    return TTIW_OK;
}

static ttiw_status select_files(const invocation *call, plot *p)
{
    static const char *const names[] = {"a job's model", "a volume", "snapshots", "a gather", "common-image gathers"};
    const char *over = flag_text(call, FLAG_OVER), *minus = flag_text(call, FLAG_MINUS);
    TTIW_TRY(over ? open_image(call, over, &p->file)
                  : open_selection(call, call->operands[0], flag_text(call, FLAG_KIND), &p->file));
    TTIW_TRY(check_flags(call, 1 << p->file.holds, names[p->file.holds]));
    if (over) {
        TTIW_TRY(open_model(call, over, &p->over));
        TTIW_TRY(share_grid(&p->file, &p->over));
    }
    TTIW_TRY(select_traces(call, &p->file));
    if (minus) {
        TTIW_TRY(open_selection(call, minus, is_gridded(&p->file) ? "model" : "gather", &p->minus));
        TTIW_TRY(select_same_traces(call, &p->file, &p->minus));
        add_to_title(&p->file.layout.text, ", minus %.60s", basename(minus));
    }
    if (over) {
        TTIW_TRY(select_under(call, &p->file, &p->over));
        add_to_title(&p->file.layout.text, ", over %.60s", basename(over));
    }
    return TTIW_OK;
}

/* A volume does not say whether it is an image or a model. An image's values mostly cancel. */
static ttiw_status tell_image_from_model(const invocation *call, const gain *g, plot *p)
{
    const sample_sums *sums = &p->sums;
    const char *for_images = has_gain(g)                   ? "--gain"
                             : has_flag(call, FLAG_WIGGLE) ? "--wiggle"
                             : has_flag(call, FLAG_OVER)   ? "--over"
                                                           : NULL;
    if (for_images && sums->magnitudes > 0 && sums->values == sums->magnitudes)
        return ttiw_refuse(call->ctx, "%s is for an image, and this slice of %s has no negative value, like a model",
                           for_images, p->file.path);
    p->first.swings = for_images || fabs(sums->values) < sums->magnitudes / 2;
    return TTIW_OK;
}

static double relative_difference(const sample_sums *sums)
{
    return sums->squared_differences == 0 ? 0 : sqrt(sums->squared_differences / sums->squares);
}

static ttiw_status read_files(const invocation *call, plot *p)
{
    reading what = {&p->file, p->minus.path ? &p->minus : NULL, .wiggles = has_flag(call, FLAG_WIGGLE)};
    TTIW_TRY(asked_gain(call, &p->file.layout, &what.gain));
    TTIW_TRY(read_section(&what, &p->first, &p->difference, &p->sums));
    if (p->file.holds == HOLDS_VOLUME)
        TTIW_TRY(tell_image_from_model(call, &what.gain, p));
    section *shown = what.minus ? &p->difference : &p->first;
    if (what.minus)
        add_remark(&shown->text, "relative L2 difference %.3g%%", 100 * relative_difference(&p->sums));
    if (p->sums.not_finite > 0)
        add_remark(&shown->text, what.wiggles ? "some values are not finite" : "magenta is not finite");
    p->figure = (figure){shown, .wiggles = what.wiggles, .of_waves = p->first.swings && p->file.holds != HOLDS_JOB};
    if (!p->over.path)
        return TTIW_OK;
    p->figure.model = &p->model;
    TTIW_TRY(read_section(&(reading){&p->over}, &p->model, NULL, &(sample_sums){0}));
    if (p->over.holds == HOLDS_VOLUME)
        snprintf(p->model.text.quantity, sizeof p->model.text.quantity, "%.30s", basename(p->over.path));
    return TTIW_OK;
}

/* A small difference would not show on the scale of the waves, so that is divided by a power of ten. */
static ttiw_status magnify_difference(ttiw_context *ctx, double clip, plot *p)
{
    colour_scale own, *scale = &p->figure.scale;
    TTIW_TRY(fit_scale(ctx, p->difference.values, count_values(&p->difference), true, clip, &own));
    const double factor = pow(10, trunc(log10(scale->high / own.high)));
    scale->low /= factor;
    scale->high /= factor;
    if (factor != 1)
        add_remark(&p->difference.text, "drawn at %g times the first file's contrast", factor);
    return TTIW_OK;
}

static ttiw_status choose_scales(const invocation *call, double clip, plot *p)
{
    figure *f = &p->figure;
    const bool swings = p->first.swings || p->minus.path;
    /* A difference of waves is judged against the waves. One of models would lie outside the models' own range. */
    const section *fitted = f->of_waves ? &p->first : f->shown;
    TTIW_TRY(fit_scale(call->ctx, fitted->values, count_values(fitted), swings, clip, &f->scale));
    if (f->of_waves && p->sums.squared_differences > 0)
        TTIW_TRY(magnify_difference(call->ctx, clip, p));
    f->scale.map = !swings                                           ? COLOURS_VIRIDIS
                   : f->of_waves && p->file.holds != HOLDS_SNAPSHOTS ? COLOURS_GREY
                                                                     : COLOURS_SEISMIC;
    if (!f->model)
        return asked_colours(call, &f->scale.map);
    /* One of the two is grey, so that neither can be taken for the other. */
    f->model_scale.map = f->scale.map == COLOURS_GREY ? COLOURS_VIRIDIS : COLOURS_GREY;
    TTIW_TRY(asked_colours(call, &f->model_scale.map));
    f->scale.map = f->model_scale.map == COLOURS_GREY ? COLOURS_SEISMIC : COLOURS_GREY;
    return fit_scale(call->ctx, p->model.values, count_values(&p->model), p->model.swings, USUAL_CLIP, &f->model_scale);
}

static void report_section(const plot *p, const char *path)
{
    const figure *f = &p->figure;
    const section *s = f->shown;
    double edges[2][2];
    find_edges(s, edges);
    json out = start_report(path, &s->text, s->axes[0].label, s->axes[1].label, s->mark_count);
    json_numbers(&out, "across_range", edges[0], 2);
    json_numbers(&out, "down_range", edges[1], 2);
    json_numbers(&out, "value_range", (double[]){f->scale.low, f->scale.high}, 2);
    json_text(&out, "colours", f->wiggles ? "wiggles" : colour_map_name(f->scale.map));
    if (p->file.holds == HOLDS_IMAGE_GATHERS) {
        json_list(&out, "headings");
        for (int panel = 0; panel < s->panels; panel++) {
            char heading[sizeof *s->headings + 2];
            snprintf(heading, sizeof heading, "%s%s%s", s->headings[panel][0], s->headings[panel][1][0] ? ", " : "",
                     s->headings[panel][1]);
            json_text(&out, NULL, heading);
        }
        json_close(&out);
    }
    if (p->minus.path)
        json_number(&out, "relative_difference", relative_difference(&p->sums));
    json_close(&out);
}

static ttiw_status plot_section(const invocation *call, const char *path)
{
    double clip = USUAL_CLIP;
    plot p __attribute__((cleanup(release_plot))) = {0};
    TTIW_TRY(flag_number(call, FLAG_CLIP, 1, 100, false, &clip));
    TTIW_TRY(select_files(call, &p));
    TTIW_TRY(read_files(call, &p));
    TTIW_TRY(choose_scales(call, clip, &p));
#if TTIW_HAS_CAIRO
    TTIW_TRY(draw_section(call->ctx, &p.figure, path));
#endif
    if (p.minus.path)
        note("the relative L2 difference of what is drawn is %.3g%%", 100 * relative_difference(&p.sums));
    note("wrote %s", path);
    if (has_flag(call, FLAG_JSON))
        report_section(&p, path);
    return TTIW_OK;
}

ttiw_status command_plot(const invocation *call)
{
    const char *path = flag_text(call, FLAG_OUTPUT);
    TTIW_TRY(require_pictures(call->ctx));
    if (!path)
        return ttiw_refuse(call->ctx, "plot needs a picture to write: add -o NAME.png");
    TTIW_TRY(check_destination(call, path, "png"));
    if (!has_flag(call, FLAG_MAP) && ttiw_has_extension(call->operands[0], "csv"))
        return plot_convergence(call, path);
    return has_flag(call, FLAG_MAP) ? plot_map(call, path) : plot_section(call, path);
}
