/* Draws a section: the image, its axes, a colour bar, the marks and their legend. */
#include <math.h>
#include <stdlib.h>

#include "pictures/canvas.h"
#include "pictures/section.h"

enum { LEFT = 100, TOP = 48, RIGHT = 150, BOTTOM = 62, WIDEST = 820, TALLEST = 560, NARROWEST = 220, BAR_WIDTH = 16 };

typedef struct palette {
    double low, high;
    bool swings;
} palette;

/* Lightness changes steadily from a scale's start or centre, so that it survives grey print and colour blindness. */
static uint32_t colour_of(const palette *p, double value)
{
    enum { STOPS = 5, MISSING = 0xb0b0b0 };
    static const double stops[2][STOPS][3] = {
        {{252, 244, 190}, {150, 206, 140}, {58, 156, 160}, {46, 92, 152}, {48, 28, 88}},
        {{24, 62, 140}, {118, 160, 214}, {250, 250, 250}, {228, 134, 106}, {150, 22, 34}},
    };
    if (!isfinite(value))
        return MISSING;
    double place = fmin(fmax((value - p->low) / (p->high - p->low), 0), 1) * (STOPS - 1);
    int stop = TTIW_MIN((int)place, STOPS - 2);
    uint32_t colour = 0;
    for (int k = 0; k < 3; k++)
        colour = colour << 8 |
                 (uint32_t)lround(stops[p->swings][stop][k] +
                                  (place - stop) * (stops[p->swings][stop + 1][k] - stops[p->swings][stop][k]));
    return colour;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static ttiw_status choose_palette(ttiw_context *ctx, const section *s, double clip, palette *p)
{
    int64_t total = s->axes[0].length * s->axes[1].length, count = 0;
    TTIW_SCOPED double *sorted = calloc((size_t)total, sizeof *sorted);
    if (!sorted)
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < total; k++)
        if (isfinite(s->values[k]))
            sorted[count++] = s->swings ? fabs(s->values[k]) : s->values[k];
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    int64_t last = TTIW_MAX(count - 1, 0), cut = (int64_t)((double)last * (1 - clip / 100) / (s->swings ? 1 : 2));
    if (sorted[last - cut] - (s->swings ? 0 : sorted[cut]) <= 1e-4 * (sorted[last] - (s->swings ? 0 : sorted[0])))
        cut = 0; /* Nearly all is one value, and clipping would hide the rest. */
    *p = (palette){s->swings ? -sorted[last - cut] : sorted[cut], sorted[last - cut], s->swings};
    if (p->high - p->low <= 1e-9 * fabs(p->high)) {
        double room = p->high != 0 ? 0.1 * fabs(p->high) : 1;
        *p = (palette){p->low - room, p->high + room, s->swings};
    }
    return TTIW_OK;
}

static void paint(cairo_t *page, rectangle frame, const section *s, const palette *p)
{
    int width = (int)s->axes[0].length, height = (int)s->axes[1].length;
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    unsigned char *pixels = cairo_image_surface_get_data(image);
    for (int64_t j = 0; j < height && pixels; j++) {
        uint32_t *row = (uint32_t *)(pixels + (s->upward ? height - 1 - j : j) * cairo_image_surface_get_stride(image));
        for (int64_t i = 0; i < width; i++)
            row[i] = colour_of(p, s->values[i * height + j]);
    }
    cairo_surface_mark_dirty(image);
    cairo_save(page);
    cairo_translate(page, frame.x, frame.y);
    cairo_scale(page, frame.width / width, frame.height / height);
    cairo_set_source_surface(page, image, 0, 0);
    cairo_pattern_set_extend(cairo_get_source(page), CAIRO_EXTEND_PAD);
    cairo_pattern_set_filter(cairo_get_source(page), frame.width / width > 8 && frame.height / height < 8
                                                         ? CAIRO_FILTER_NEAREST
                                                         : CAIRO_FILTER_GOOD);
    cairo_rectangle(page, 0, 0, width, height);
    cairo_fill(page);
    cairo_restore(page);
    cairo_surface_destroy(image);
    draw_frame(page, frame);
}

static void draw_symbol(cairo_t *page, mark_kind kind, double x, double y, double across, double down)
{
    if (kind == MARK_AXIS) {
        for (int pass = 0; pass < 2; pass++) {
            cairo_move_to(page, x - 8 * across, y - 8 * down);
            cairo_line_to(page, x + 8 * across, y + 8 * down);
            cairo_set_source_rgba(page, !pass, !pass, !pass, pass ? 0.9 : 0.7);
            cairo_set_line_width(page, pass ? 1.2 : 3);
            cairo_stroke(page);
        }
        return;
    }
    int corners = kind == MARK_SOURCE ? 10 : 3;
    for (int k = 0; k < corners; k++) {
        double radius = kind == MARK_RECEIVER ? -4 : k % 2 ? 3.6 : 9, angle = 2 * TTIW_PI * k / corners;
        cairo_line_to(page, x + radius * sin(angle), y - radius * cos(angle));
    }
    cairo_close_path(page);
    cairo_set_source_rgb(page, kind == MARK_SOURCE ? 0.9 : 0.1, 0.1, 0.1);
    cairo_fill_preserve(page);
    cairo_set_source_rgb(page, 1, 1, 1);
    cairo_set_line_width(page, kind == MARK_SOURCE ? 0.8 : 0.3);
    cairo_stroke(page);
}

static void draw_marks(cairo_t *page, rectangle frame, const section *s, double ends[2][2])
{
    static const char *const names[] = {"symmetry axis", "receiver", "source"};
    double scale[2] = {frame.width / (ends[0][1] - ends[0][0]), frame.height / (ends[1][1] - ends[1][0])},
           largest = fmax(scale[0], fabs(scale[1]));
    bool drawn[TTIW_LENGTH(names)] = {false};
    for (const mark *m = s->marks; m < s->marks + s->mark_count; m++) {
        draw_symbol(page, m->kind, frame.x + (m->at[0] - ends[0][0]) * scale[0],
                    frame.y + (m->at[1] - ends[1][0]) * scale[1], m->direction[0] * scale[0] / largest,
                    m->direction[1] * scale[1] / largest);
        drawn[m->kind] = true;
    }
    double x = fmax(frame.x + frame.width, LEFT + 560);
    for (int kind = 0; kind < (int)TTIW_LENGTH(names); kind++) {
        if (drawn[kind]) {
            use_ink(page);
            x -= put_text(page, x, TOP / 2.0, 1, names[kind]) + 12;
            draw_symbol(page, (mark_kind)kind, x, TOP / 2.0, 0.4, 0.9);
            x -= 22;
        }
    }
}

ttiw_status draw_section(ttiw_context *ctx, const section *s, double clip, const char *path)
{
    palette p;
    TTIW_TRY(choose_palette(ctx, s, clip, &p));
    double ends[2][2];
    for (int k = 0; k < 2; k++)
        for (int end = 0; end < 2; end++)
            ends[k][end ^ (k && s->upward)] =
                s->axes[k].origin + ((double)(end * s->axes[k].length) - 0.5) * s->axes[k].step;
    double aspect =
        s->to_scale ? fabs((ends[1][1] - ends[1][0]) / (ends[0][1] - ends[0][0])) : (double)TALLEST / WIDEST;
    rectangle frame = {LEFT, TOP, round(fmax(fmin(WIDEST, TALLEST / aspect), NARROWEST)),
                       round(fmax(fmin(TALLEST, WIDEST * aspect), NARROWEST))};
    rectangle bar = {LEFT + frame.width + 18, TOP, BAR_WIDTH, frame.height};

    cairo_t *page = start_page(LEFT + fmax(frame.width, 450) + RIGHT, TOP + frame.height + BOTTOM);
    put_text(page, LEFT, TOP / 2.0, 0, s->title);
    paint(page, frame, s, &p);
    draw_axis(page, frame, SIDE_BOTTOM, ends[0][0], ends[0][1], s->axes[0].label);
    draw_axis(page, frame, SIDE_LEFT, ends[1][0], ends[1][1], s->axes[1].label);
    draw_marks(page, frame, s, ends);

    enum { SHADES = 256 };
    double shades[SHADES];
    for (int k = 0; k < SHADES; k++)
        shades[k] = p.high + (p.low - p.high) * (k + 0.5) / SHADES;
    paint(page, bar, &(section){.axes = {{1}, {SHADES}}, .values = shades}, &p);
    draw_axis(page, bar, SIDE_RIGHT, p.high, p.low, s->quantity);
    return finish_page(ctx, page, path);
}
