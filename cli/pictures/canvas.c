#include "pictures/canvas.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICK = 5 };

cairo_t *start_page(double width, double height)
{
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    cairo_t *page = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(page, options);
    cairo_font_options_destroy(options);
    cairo_set_source_rgb(page, 1, 1, 1);
    cairo_paint(page);
    cairo_select_font_face(page, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(page, TEXT_SIZE);
    use_ink(page);
    return page;
}

static cairo_status_t write_bytes(void *stream, const unsigned char *data, unsigned int size)
{
    return fwrite(data, 1, size, stream) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_NO_MEMORY;
}

ttiw_status finish_page(ttiw_context *ctx, cairo_t *page, const char *path)
{
    TTIW_SCOPED char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    cairo_status_t status = stream ? cairo_status(page) : CAIRO_STATUS_NO_MEMORY;
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_write_to_png_stream(cairo_get_target(page), write_bytes, stream);
    if (stream && fclose(stream) != 0)
        status = CAIRO_STATUS_NO_MEMORY;
    cairo_destroy(page);
    if (status != CAIRO_STATUS_SUCCESS)
        return ttiw_fail(ctx, TTIW_ERR_IO, "cannot draw %s: %s", path, cairo_status_to_string(status));
    return ttiw_write_whole_file(ctx, path, bytes, size);
}

void use_ink(cairo_t *page)
{
    cairo_set_source_rgb(page, 0.1, 0.1, 0.1);
    cairo_set_line_width(page, 1);
}

void use_colour(cairo_t *page, uint32_t colour)
{
    cairo_set_source_rgb(page, (colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0, (colour & 0xff) / 255.0);
}

double put_text(cairo_t *page, double x, double y, double align, const char *text)
{
    char clean[512]; /* Cairo gives up on the whole page if a file's name is not UTF-8. */
    snprintf(clean, sizeof clean, "%s", text);
    for (char *at = clean; *at; at += TTIW_MAX(ttiw_utf8_length(at), 1))
        if (ttiw_utf8_length(at) == 0)
            *at = '?';
    cairo_text_extents_t extents;
    cairo_text_extents(page, clean, &extents);
    cairo_move_to(page, round(x - align * extents.x_advance), round(y + 0.36 * TEXT_SIZE));
    cairo_show_text(page, clean);
    cairo_new_path(page);
    return extents.x_advance;
}

double text_width(const char *text)
{
    cairo_t *page = start_page(1, 1);
    double width = put_text(page, 0, 0, 0, text);
    cairo_destroy(page);
    return width;
}

void put_pixels(cairo_t *page, rectangle frame, uint32_t *colours)
{
    cairo_surface_t *image =
        cairo_image_surface_create_for_data((unsigned char *)colours, CAIRO_FORMAT_RGB24, (int)frame.width,
                                            (int)frame.height, (int)frame.width * (int)sizeof *colours);
    cairo_set_source_surface(page, image, frame.x, frame.y);
    cairo_paint(page);
    use_ink(page);
    cairo_surface_destroy(image);
}

void draw_frame(cairo_t *page, rectangle frame)
{
    use_ink(page);
    cairo_rectangle(page, frame.x - 0.5, frame.y - 0.5, frame.width + 1, frame.height + 1);
    cairo_stroke(page);
}

static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

void draw_axis(cairo_t *page, rectangle frame, side where, double from, double to, const char *label)
{
    draw_ticked_axis(page, frame, where, from, to, label, (ticking){0});
}

void draw_ticked_axis(cairo_t *page, rectangle frame, side where, double from, double to, const char *label,
                      ticking how)
{
    double length = where == SIDE_BOTTOM ? frame.width : frame.height, outward = where == SIDE_LEFT ? -1 : 1,
           widest = 0;
    double apart = how.apart > 0 ? how.apart : where == SIDE_BOTTOM ? 85 : 40;
    double step = fmax(round_step(fabs(to - from) * apart / length), how.whole),
           first = ceil(fmin(from, to) / step - 1e-9);
    double edge = where == SIDE_BOTTOM ? frame.y + frame.height : where == SIDE_LEFT ? frame.x : frame.x + frame.width;
    use_ink(page);
    for (int k = 0; k < 50 && (first + k) * step <= fmax(from, to) + 1e-9 * step; k++) {
        double value = (first + k) * step + 0.0, along = floor(length * (value - from) / (to - from)) + 0.5;
        char text[32];
        snprintf(text, sizeof text, "%.10g", value);
        if (where == SIDE_BOTTOM) {
            if (how.overhang == 0 || text_width(text) / 2 <= fmin(along, length - along) + how.overhang)
                put_text(page, frame.x + along, edge + TICK + 11, 0.5, text);
            cairo_move_to(page, frame.x + along, edge);
            cairo_rel_line_to(page, 0, TICK);
        } else {
            widest =
                fmax(widest, put_text(page, edge + outward * (TICK + 4), frame.y + along, where == SIDE_LEFT, text));
            cairo_move_to(page, edge, frame.y + along);
            cairo_rel_line_to(page, outward * TICK, 0);
        }
        cairo_stroke(page);
    }
    if (where == SIDE_BOTTOM) {
        put_text(page, frame.x + length / 2, edge + TICK + 35, 0.5, label);
        return;
    }
    cairo_save(page);
    cairo_translate(page, round(edge + outward * (TICK + widest + 20)), round(frame.y + length / 2));
    cairo_rotate(page, -TTIW_PI / 2);
    put_text(page, 0, 0, 0.5, label);
    cairo_restore(page);
}
