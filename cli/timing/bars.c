/* The report's bar charts. They are tables, so that the browser wraps a long name and never cuts it off. */
#include <math.h>

#include "timing/html.h"

enum { MOST_PARTS = 3 };

typedef struct bar {
    struct {
        const char *style; /* NULL after the last. */
        double length;
    } parts[MOST_PARTS];
    double least, most; /* Of the repeats; NaN if there is no range to show. */
    short_text figure;
} bar;

static bar rate_bar(const result *r)
{
    bar b = {{{kind_name(r->m.device_kind), gpts_per_second(&r->m)}},
             least_gpts_per_second(&r->m),
             most_gpts_per_second(&r->m)};
    snprintf(b.figure.text, sizeof b.figure.text, "%.3g", gpts_per_second(&r->m));
    return b;
}

static bar shot_bar(const result *r)
{
    const measurement *m = &r->m;
    /* The medians of the parts need not add up to the median of the whole. */
    const double scale = m->shot.median / (m->setup_seconds + m->warm_up_seconds + m->stepping.median);
    return (bar){{{"set-up", scale * m->setup_seconds},
                  {"warm-up", scale * m->warm_up_seconds},
                  {"stepping", scale * m->stepping.median}},
                 m->shot.least,
                 m->shot.most,
                 in_seconds(m->shot.median)};
}

static bar energy_bar(const result *r)
{
    bar b = {{{kind_name(r->m.device_kind), joules_per_step(&r->m)}}, NAN, NAN};
    snprintf(b.figure.text, sizeof b.figure.text, "%.20s at %.0f W", in_joules(joules_per_step(&r->m)).text,
             r->m.watts);
    return b;
}

static double length_of(const bar *b)
{
    return b->parts[0].length + b->parts[1].length + b->parts[2].length;
}

static void put_bar(FILE *out, const result *r, const bar *b, double percent)
{
    fputs("<tr><td class='name'>", out);
    put_escaped(out, r->name);
    fputs("<small>", out);
    put_escaped(out, r->where);
    fputs("</small></td><td><div class='track'>", out);
    double left = 0;
    for (int k = 0; k < MOST_PARTS && b->parts[k].style; left += b->parts[k++].length)
        fprintf(out, "<i class='%s' style='left:%.2f%%;width:%.2f%%'></i>", b->parts[k].style, percent * left,
                percent * b->parts[k].length);
    if (b->most > b->least)
        fprintf(out, "<i class='range' style='left:%.2f%%;width:%.2f%%'></i>", percent * b->least,
                percent * (b->most - b->least));
    fprintf(out, "<b style='left:%.2f%%'>%s%s</b></div></td></tr>\n", percent * fmax(left, b->most), b->figure.text,
            r->warning_count ? " <span class='warning' style='position:static'>!</span>" : "");
}

static void put_chart(FILE *out, group g, bar (*bar_of)(const result *r), const char *title, const char *keys)
{
    double longest = 0;
    for (const result *r = g.first; r < g.end && r->place; r++) {
        const bar b = bar_of(r);
        longest = isfinite(length_of(&b)) ? fmax(longest, fmax(length_of(&b), b.most)) : longest;
    }
    if (!isnormal(longest))
        return;
    fprintf(out, "<h3>%s</h3>\n<div class='quiet'>%s</div>\n<table class='bars'>\n", title, keys);
    for (const result *r = g.first; r < g.end && r->place; r++) {
        const bar b = bar_of(r);
        if (isfinite(length_of(&b)))
            put_bar(out, r, &b, 100 / longest);
    }
    fputs("</table>\n", out);
}

#define KEY(style) "<i class='key " style "'></i>" style
#define RANGE "A line spans the repeats. "

void put_bar_charts(FILE *out, group g)
{
    if (g.first->job)
        put_chart(out, g, shot_bar, "Time to the finished shot", RANGE KEY("set-up") KEY("warm-up") KEY("stepping"));
    else
        put_chart(out, g, rate_bar, "Rate, in GPts/s", RANGE KEY("GPU") KEY("CPU"));
    put_chart(out, g, energy_bar, "Energy for a step", "Where the device reports it. " KEY("GPU") KEY("CPU"));
}
