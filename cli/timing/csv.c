/* A comparison as CSV. Scripts may count the columns, so new ones go last. */
#include <math.h>

#include "timing/comparison.h"

typedef struct line {
    FILE *out;
    bool headings; /* Whether the names are written in place of the values. */
    int cells;
} line;

/* False if the cell was a heading, and is done. */
static bool start_cell(line *l, const char *name)
{
    fprintf(l->out, "%s%s", l->cells++ ? "," : "", l->headings ? name : "");
    return !l->headings;
}

static void put_quoted(FILE *out, const char *text)
{
    for (; *text; text++)
        fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
}

/* An apostrophe keeps a spreadsheet from taking a plugin's words for a formula. */
static void open_quotes(FILE *out, const char *text)
{
    fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", out);
}

static void put_text(line *l, const char *name, const char *text)
{
    if (!start_cell(l, name) || !text)
        return;
    open_quotes(l->out, text);
    put_quoted(l->out, text);
    fputc('"', l->out);
}

static void put_keys(line *l, const char *name, const key_list *list)
{
    if (!start_cell(l, name))
        return;
    open_quotes(l->out, list->count ? list->at->key : "");
    for (int64_t k = 0; k < list->count; k++) {
        fputs(k ? "; " : "", l->out);
        put_quoted(l->out, list->at[k].key);
        fputc('=', l->out);
        put_quoted(l->out, list->at[k].value);
    }
    fputc('"', l->out);
}

static void put_warnings(line *l, const result *r)
{
    if (!start_cell(l, "warnings"))
        return;
    fputc('"', l->out);
    for (int k = 0; k < r->warning_count; k++)
        fprintf(l->out, "%s%s", k ? " | " : "", r->warnings[k]);
    fputc('"', l->out);
}

static void put_number(line *l, const char *name, double value)
{
    if (start_cell(l, name) && isfinite(value))
        fprintf(l->out, "%.12g", value);
}

static void put_line(line *l, const result *r)
{
    const measurement *m = &r->m;
    const double rate = gpts_per_second(m);
    put_text(l, "backend", m->backend);
    put_text(l, "device", m->device);
    put_text(l, "device_kind", kind_name(m->device_kind));
    put_text(l, "status", outcome_name(m->outcome));
    put_text(l, "message", m->message);
    put_text(l, "runtime", m->runtime);
    put_text(l, "processor", r->machine.processor);
    put_text(l, "system", r->machine.system);
    put_text(l, "version", r->version);
    put_text(l, "scheme", ttiw_scheme_name(m->scheme));
    put_number(l, "place", r->place ? (double)r->place : NAN);
    put_number(l, "nx", (double)m->shape[0]);
    put_number(l, "ny", (double)m->shape[1]);
    put_number(l, "nz", (double)m->shape[2]);
    put_number(l, "order", m->order);
    put_number(l, "steps", (double)m->steps);
    put_number(l, "seconds", m->stepping.median);
    put_number(l, "gpts_per_s", rate);
    put_number(l, "gpts_per_s_least", least_gpts_per_second(m));
    put_number(l, "gpts_per_s_most", most_gpts_per_second(m));
    put_number(l, "gflops_per_s", rate * flops_per_node(m));
    put_number(l, "gbytes_per_s", rate * BYTES_PER_NODE);
    put_number(l, "ceiling_gpts_per_s", m->ceiling);
    put_number(l, "device_bytes", (double)m->bytes);
    put_number(l, "setup_seconds", m->setup_seconds);
    put_number(l, "relative_error", m->error);

    put_text(l, "variant", r->variant);
    put_text(l, "work", r->work);
    put_number(l, "warm_up_seconds", m->warm_up_seconds);
    put_number(l, "shot_seconds", m->shot.median);
    put_number(l, "accuracy", m->accuracy);
    put_number(l, "estimated_error", m->estimated_error);
    put_number(l, "watts", m->watts);
    put_number(l, "joules_per_step", joules_per_step(m));
    put_warnings(l, r);
    put_text(l, "baseline", verdict_name(r->verdict));
    put_number(l, "baseline_speed_ratio", r->speed_ratio);
    put_number(l, "repeats", m->repeats);
    put_number(l, "device_index", m->device_index);
    put_text(l, "driver", m->driver);
    put_text(l, "kernel", m->kernel);
    put_keys(l, "overrides", &r->overrides);
    put_keys(l, "options", &r->options);
    put_keys(l, "sha256", &r->hashes);
    put_text(l, "plugin_sha256", m->plugin_sha256);
    put_text(l, "host", r->machine.host);
    put_text(l, "date", r->date);
    fputc('\n', l->out);
}

void print_csv(FILE *out, const comparison *c)
{
    put_line(&(line){out, true}, c->rows);
    for (int64_t k = 0; k < c->count; k++)
        put_line(&(line){out}, &c->rows[k]);
}
