/* A comparison as bars, with the range of the repeats on each. */
#include <math.h>

#include "pictures/canvas.h"
#include "timing/report.h"

enum { LEFT = 400, TOP = 16, WIDTH = 480, RIGHT = 70, BOTTOM = 62, ROW = 28 };

static void draw_bar(cairo_t *page, const measurement *m, double y, double scale)
{
    char text[32];
    double most = scale * m->node_steps / m->least_seconds / 1e9, least = scale * m->node_steps / m->most_seconds / 1e9;
    if (m->device_kind == TTIW_DEVICE_GPU)
        cairo_set_source_rgb(page, 0.18, 0.36, 0.6);
    else
        cairo_set_source_rgb(page, 0.59, 0.75, 0.55);
    cairo_rectangle(page, LEFT, y - 0.35 * ROW, fmax(scale * gpts_per_second(m), 1), 0.7 * ROW);
    cairo_fill(page);
    use_ink(page);
    cairo_move_to(page, LEFT + least, y + 0.5);
    cairo_line_to(page, LEFT + most, y + 0.5);
    cairo_stroke(page);
    snprintf(text, sizeof text, "%.3g", gpts_per_second(m));
    put_text(page, LEFT + most + 6, y, 0, text);
}

ttiw_status draw_chart(ttiw_context *ctx, const comparison *c, const char *path)
{
    double fastest = 0, y = TOP - ROW / 2.0;
    for (int64_t k = 0; k < c->count; k++)
        fastest = c->ranks[k] ? fmax(fastest, c->rows[k].node_steps / c->rows[k].least_seconds / 1e9) : fastest;
    fastest = fastest > 0 ? 1.12 * fastest : 1;
    rectangle frame = {LEFT, TOP, WIDTH, (double)(ROW * (c->count + c->rows[c->count - 1].work + 1))};
    cairo_t *page = start_page(LEFT + WIDTH + RIGHT, TOP + frame.height + BOTTOM);
    for (const measurement *m = c->rows; m < c->rows + c->count; m++) {
        char text[256];
        if (m == c->rows || m->work != m[-1].work) {
            snprintf(text, sizeof text, "%s nodes, %s, order %d", as_shape(m->shape).text, ttiw_scheme_name(m->scheme),
                     m->order);
            put_text(page, LEFT + WIDTH / 2.0, y += ROW, 0.5, text);
        }
        snprintf(text, sizeof text, "%.16s%s%.34s", m->backend, m->device[0] ? " on " : "", m->device);
        put_text(page, LEFT - 8, y += ROW, 1, text);
        if (c->ranks[m - c->rows])
            draw_bar(page, m, y, WIDTH / fastest);
        else
            put_text(page, LEFT + 6, y, 0, outcome_name(m->outcome));
    }
    draw_frame(page, frame);
    draw_axis(page, frame, SIDE_BOTTOM, 0, fastest, "GPts/s");
    return finish_page(ctx, page, path);
}
