/* The report's rooflines, in SVG. Rows of one work lie above each other, so their names are listed at the side. */
#include <math.h>

#include "timing/html.h"

enum { LEFT = 70, TOP = 12, WIDTH = 500, LEAST_HEIGHT = 320, BOTTOM = 48, GAP = 40, NAMES = 490, LINE = 18 };
enum { LETTERS = 60, OCTAVES = 7 };
#define LEAST_INTENSITY 0.5

typedef struct roofline {
    const comparison *c;
    const result *first; /* Of the rows on its device. */
    double bandwidth, peak;
    double lowest, highest; /* The axis of GFlop/s. */
    int rows, height;
} roofline;

static double intensity_of(const result *r)
{
    return (double)flops_per_node(&r->m) / BYTES_PER_NODE;
}

static double gflops_of(const result *r)
{
    return gpts_per_second(&r->m) * flops_per_node(&r->m);
}

/* A job's constant properties and adaptive box leave its traffic unknown. */
static bool is_plotted(const result *r, const result *on_device)
{
    return r->place && !r->job && isnormal(r->m.ceiling) && gflops_of(r) > 0 && on_same_device(r, on_device);
}

static double x_of(double intensity)
{
    return LEFT + WIDTH * log2(intensity / LEAST_INTENSITY) / OCTAVES;
}

static double y_of(const roofline *f, double gflops)
{
    return TOP + f->height * log(f->highest / gflops) / log(f->highest / f->lowest);
}

static roofline frame_for(const comparison *c, const result *first)
{
    roofline f = {c, first, first->m.ceiling * BYTES_PER_NODE, NAN};
    double least = f.bandwidth * LEAST_INTENSITY, most = 0;
    for (const result *r = first; r < c->rows + c->count; r++) {
        if (!is_plotted(r, first))
            continue;
        f.rows++;
        f.peak = fmax(f.peak, r->m.peak_gflops);
        least = fmin(least, gflops_of(r));
        most = fmax(most, fmax(gflops_of(r), f.bandwidth * intensity_of(r)));
    }
    f.lowest = least / 1.5;
    f.highest = 2 * fmax(most, f.peak);
    f.height = TTIW_MAX(LEAST_HEIGHT, LINE * f.rows);
    return f;
}

static void put_line(FILE *out, double x0, double y0, double x1, double y1, const char *colour)
{
    fprintf(out, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s'/>", x0, y0, x1, y1, colour);
}

static void put_axes(FILE *out, const roofline *f)
{
    for (int k = 0; k <= OCTAVES; k++) {
        const double intensity = ldexp(LEAST_INTENSITY, k), x = x_of(intensity);
        put_line(out, x, TOP, x, TOP + f->height, "#eee");
        fprintf(out, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n", x, TOP + f->height + 17, intensity);
    }
    const double decades = log10(f->highest / f->lowest);
    static const double steps[] = {1, 2, 5};
    const int stride = f->height > 80 * decades ? 1 : 3; /* If decades are crowded, only their starts get a line. */
    for (int k = 0; k < 3 * (decades + 1); k += stride) {
        const int decade = k / 3;
        const double gflops = steps[k % 3] * pow(10, floor(log10(f->lowest)) + decade), y = y_of(f, gflops);
        if (gflops < f->lowest || gflops > f->highest)
            continue;
        put_line(out, LEFT, y, LEFT + WIDTH, y, "#eee");
        fprintf(out, "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT - 6, y + 4, gflops);
    }
    fprintf(out,
            "<rect x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#1a1a1a'/>\n"
            "<text x='%d' y='%d' text-anchor='middle'>flops for each byte that a step must move</text>\n"
            "<text transform='translate(13 %d) rotate(-90)' text-anchor='middle'>GFlop/s</text>\n",
            LEFT, TOP, WIDTH, f->height, LEFT + WIDTH / 2, TOP + f->height + 38, TOP + f->height / 2);
}

static void put_roof(FILE *out, const roofline *f)
{
    const double ridge = fmin(fmin(f->peak, f->highest) / f->bandwidth, ldexp(LEAST_INTENSITY, OCTAVES));
    fprintf(out, "<path fill='none' stroke='#1a1a1a' stroke-width='2' d='M%d %.1fL%.1f %.1f", LEFT,
            y_of(f, f->bandwidth * LEAST_INTENSITY), x_of(ridge), y_of(f, f->bandwidth * ridge));
    fprintf(out, isnan(f->peak) ? "'/>\n" : "H%d'/>\n", LEFT + WIDTH);
}

/* How many of the device's rows come before this one, from the top. */
static int count_above(const roofline *f, const result *r)
{
    int count = 0;
    for (const result *other = f->first; other < f->c->rows + f->c->count; other++)
        count += is_plotted(other, f->first) &&
                 (gflops_of(other) > gflops_of(r) || (gflops_of(other) == gflops_of(r) && other < r));
    return count;
}

static void put_point(FILE *out, const roofline *f, const result *r)
{
    const double x = x_of(intensity_of(r)), y = y_of(f, gflops_of(r)),
                 name_y = TOP + f->height * (count_above(f, r) + 0.5) / f->rows;
    char short_name[4 * LETTERS + 1];
    fputs("<g><title>", out);
    put_escaped(out, r->name);
    fprintf(out,
            ": %.4g GFlop/s</title><path d='M%.1f %.1fH%dL%d %.1f' fill='none' stroke='#9db4d3'/>"
            "<circle cx='%.1f' cy='%.1f' r='4' fill='#2e5c98'/><text x='%d' y='%.1f'>",
            gflops_of(r), x, y, LEFT + WIDTH, LEFT + WIDTH + GAP - 4, name_y, x, y, LEFT + WIDTH + GAP, name_y + 4);
    if (f->c->rows[f->c->count - 1].group > 0)
        fprintf(out, "%" PRId64 ".", r->group + 1);
    fprintf(out, "%d: ", r->place);
    put_escaped(out, shorten(r->name, LETTERS, short_name));
    fputs("</text></g>\n", out);
}

static void put_roofline(FILE *out, const roofline *f)
{
    fputs("<h3>", out);
    put_escaped(out, f->first->m.device_kind == TTIW_DEVICE_CPU && f->first->machine.processor[0]
                         ? f->first->machine.processor
                         : f->first->m.device);
    fputs(f->first->machine.host[0] ? " in " : "", out);
    put_escaped(out, f->first->machine.host);
    fprintf(out, "</h3>\n<div class='quiet'>The roof is the measured %.4g GB/s", f->bandwidth);
    fprintf(out, isnan(f->peak) ? ". The peak is not known." : " and the nominal %.0f GFlop/s.", f->peak);
    const int width = LEFT + WIDTH + GAP + NAMES, height = TOP + f->height + BOTTOM;
    fprintf(out, "</div>\n<svg width='%d' height='%d' viewBox='0 0 %d %d' font-size='13'>\n", width, height, width,
            height);
    put_axes(out, f);
    put_roof(out, f);
    for (const result *r = f->first; r < f->c->rows + f->c->count; r++)
        if (is_plotted(r, f->first))
            put_point(out, f, r);
    fputs("</svg>\n", out);
}

void put_rooflines(FILE *out, const comparison *c)
{
    bool started = false;
    for (const result *r = c->rows; r < c->rows + c->count; r++) {
        const result *earliest = c->rows;
        while (earliest < r && !is_plotted(earliest, r))
            earliest++;
        if (earliest < r || !is_plotted(r, r))
            continue;
        const roofline f = frame_for(c, r);
        if (!isfinite(f.highest / f.lowest))
            continue;
        if (!started)
            fprintf(out,
                    "<h2>Rooflines</h2>\n<p>Each row of the benchmark, by its table and place, at the %d bytes a node "
                    "that a step must move. A kernel that moves more is nearer its roof than it seems here.</p>\n",
                    BYTES_PER_NODE);
        started = true;
        put_roofline(out, &f);
    }
}
