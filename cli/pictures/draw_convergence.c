/* An inversion's misfit against its iterations, on a logarithmic scale, with a line for each band. */
#include <math.h>

#include "pictures/canvas.h"
#include "pictures/draw.h"

enum { TOTAL, BAND, FREQUENCY, MISFIT };
enum { LEFT = 90, TOP = 40, WIDTH = 640, HEIGHT = 360, RIGHT = 130, BOTTOM = 62, LINE = 20 };

typedef struct chart {
    cairo_t *page;
    double last, lowest, highest;
} chart;

static double x_of(const chart *c, const ttiw_row *row)
{
    return LEFT + WIDTH * row->values[TOTAL] / c->last;
}

static double y_of(const chart *c, double misfit)
{
    return TOP + HEIGHT * log(c->highest / fmax(misfit, c->lowest)) / log(c->highest / c->lowest);
}

static void draw_scale(const chart *c)
{
    const double decades = log10(c->highest / c->lowest);
    for (int decade = (int)floor(log10(c->lowest)); pow(10, decade) <= c->highest; decade++) {
        for (int digit = 1; digit < 10; digit++) {
            const double value = digit * pow(10, decade), y = floor(y_of(c, value)) + 0.5;
            const bool labelled = decades < 1 || digit == 1 || (decades < 4 && (digit == 2 || digit == 5));
            if (!labelled || value < c->lowest || value > c->highest)
                continue;
            char text[32];
            snprintf(text, sizeof text, "%g", value);
            use_colour(c->page, 0xe4e4e4);
            cairo_move_to(c->page, LEFT, y);
            cairo_rel_line_to(c->page, WIDTH, 0);
            cairo_stroke(c->page);
            use_ink(c->page);
            put_text(c->page, LEFT - 8, y, 1, text);
        }
    }
}

static void draw_band(const chart *c, const ttiw_row *first, const ttiw_row *end, int index)
{
    static const uint32_t colours[] = {0x2e5c98, 0xd1751f, 0x3f8f4a, 0xb03a48, 0x7555a8, 0x5f6b73};
    use_colour(c->page, colours[index % (int)TTIW_LENGTH(colours)]);
    cairo_set_line_width(c->page, 2);
    for (const ttiw_row *row = first; row < end; row++)
        cairo_line_to(c->page, x_of(c, row), y_of(c, row->values[MISFIT]));
    cairo_stroke(c->page);
    for (const ttiw_row *row = first; row < end; row++) {
        cairo_arc(c->page, x_of(c, row), y_of(c, row->values[MISFIT]), 3, 0, 2 * TTIW_PI);
        cairo_fill(c->page);
    }
    char text[48] = "whole band";
    if (first->values[FREQUENCY] > 0)
        snprintf(text, sizeof text, "up to %.3g Hz", first->values[FREQUENCY]);
    put_text(c->page, LEFT + WIDTH + 12, TOP + LINE * (index + 0.5), 0, text);
}

ttiw_status draw_convergence(ttiw_context *ctx, const char *table, const char *path)
{
    static const ttiw_table_rule rule = {{{"total", true},
                                          {"band", true},
                                          {"frequency", true},
                                          {"misfit", true},
                                          {"iteration"},
                                          {"evaluations"},
                                          {"seconds"}},
                                         .header_example = "total,band,frequency,misfit"};
    TTIW_SCOPED ttiw_row *rows = NULL;
    int64_t count = 0;
    TTIW_TRY(ttiw_table_read(ctx, table, &rule, &rows, &count));
    chart c = {.last = 1, .lowest = INFINITY};
    for (const ttiw_row *row = rows; row < rows + count; row++) {
        c.last = fmax(c.last, row->values[TOTAL]);
        c.highest = fmax(c.highest, 1.5 * row->values[MISFIT]);
        c.lowest = row->values[MISFIT] > 0 ? fmin(c.lowest, row->values[MISFIT] / 1.5) : c.lowest;
    }
    if (!isnormal(c.highest / c.lowest))
        return ttiw_refuse(ctx, "%s has no misfit above zero to draw", table);
    const rectangle frame = {LEFT, TOP, WIDTH, HEIGHT};
    c.page = start_page(LEFT + WIDTH + RIGHT, TOP + HEIGHT + BOTTOM);
    put_text(c.page, LEFT, TOP / 2.0, 0, CONVERGENCE_TITLE);
    draw_scale(&c);
    int bands = 0;
    for (const ttiw_row *first = rows, *end = rows; first < rows + count; first = end) {
        while (end < rows + count && end->values[BAND] == first->values[BAND])
            end++;
        draw_band(&c, first, end, bands++);
    }
    draw_frame(c.page, frame);
    draw_ticked_axis(c.page, frame, SIDE_BOTTOM, 0, c.last, "iteration", (ticking){.whole = true});
    return finish_page(ctx, c.page, path);
}
