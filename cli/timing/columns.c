/* The figures of a row, as people read them. */
#include <math.h>

#include "timing/comparison.h"

static short_text figure(const char *format, double value)
{
    short_text out = {""};
    if (!isnan(value))
        snprintf(out.text, sizeof out.text, format, value);
    return out;
}

static short_text duration(double seconds)
{
    return seconds < 0.09995 ? figure("%.3g ms", 1e3 * seconds)
           : isnan(seconds)  ? (short_text){""}
                             : in_seconds(seconds);
}

short_text in_joules(double joules)
{
    return joules < 0.9995 ? figure("%.3g mJ", 1e3 * joules) : figure(joules < 999.5 ? "%.3g J" : "%.0f J", joules);
}

/* The speed of a wrong answer is not shown. */
static double if_ranked(const result *r, double value)
{
    return r->place ? value : NAN;
}

#define CELL(name, expression)                                                                                         \
    static short_text name(const result *r)                                                                            \
    {                                                                                                                  \
        return expression;                                                                                             \
    }
CELL(shot, duration(if_ranked(r, r->m.shot.median)))
CELL(expected_error, figure("%.2g%%", 100 * r->m.estimated_error))
CELL(nodes, r->job && r->place ? as_shape(r->m.shape) : (short_text){""})
CELL(rate, figure("%.3g", if_ranked(r, gpts_per_second(&r->m))))
CELL(spread, figure("%.1f%%", if_ranked(r, 100 * spread_of(&r->m))))
CELL(ceiling, figure("%.0f%%", if_ranked(r, r->job ? NAN : 100 * gpts_per_second(&r->m) / r->m.ceiling)))
CELL(memory, r->m.bytes ? in_bytes((double)r->m.bytes) : (short_text){""})
CELL(setup, duration(r->m.setup_seconds))
CELL(warm_up, duration(r->m.warm_up_seconds))
CELL(stepping, duration(if_ranked(r, r->job ? r->m.stepping.median : NAN)))
CELL(energy, in_joules(if_ranked(r, joules_per_step(&r->m))))
CELL(error, figure("%.1e", r->m.error))

static short_text against_baseline(const result *r)
{
    short_text out = figure(r->verdict == VERDICT_SLOWER ? "%+.0f%% SLOWER" : "%+.0f%%", 100 * (r->speed_ratio - 1));
    return r->verdict == VERDICT_NEW ? (short_text){"new"} : r->verdict == VERDICT_LOST ? (short_text){"LOST"} : out;
}

static const column columns[] = {
    {"shot", "The time to the finished shot: set-up, warm-up and stepping.", shot},
    {"expected error", "Of the traces against the exact ones, as the job's pilot runs estimate it.", expected_error},
    {"nodes", "Of the mesh that was stepped, with its absorbing layer.", nodes},
    {"GPts/s", "Billions of nodes advanced one step each second.", rate},
    {"spread", "The range of the repeats' stepping times, over their median.", spread},
    {"ceiling", "The share of the best rate on that device of a loop that only moves a step's bytes.", ceiling},
    {"memory", "On the device.", memory},
    {"set-up", "Opening the device, reading the model, pilot runs and loading.", setup},
    {"warm-up", "The first step, which also compiles and tunes.", warm_up},
    {"stepping", "The time loop, with the filtering of the traces.", stepping},
    {"energy", "For one step: of the whole GPU board, or of the CPUs' packages and memory.", energy},
    {"error", "Against the float64 reference backend, on the same discrete problem.", error},
    {"baseline", "The change in speed from the saved results.", against_baseline},
};

const column *next_column(group g, const column *previous)
{
    for (const column *next = previous ? previous + 1 : columns; next < columns + TTIW_LENGTH(columns); next++)
        for (const result *r = g.first; r < g.end; r++)
            if (next->cell(r).text[0])
                return next;
    return NULL;
}
