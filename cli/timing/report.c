/* `report`, which merges saved results; and the outputs and the exit status that it shares with `compare`. */
#include <math.h>
#include <stdlib.h>

#include "json.h"
#include "timing/comparison.h"

static void put_comparison(json out, const comparison *c)
{
    const machine here = this_machine();
    json_text(&out, "version", ttiw_version());
    json_object(&out, "machine");
    json_text(&out, "processor", here.processor);
    json_integer(&out, "cores", here.cores);
    json_text(&out, "system", here.system);
    json_close(&out);
    for (int skipped = 0; skipped < 2; skipped++) {
        json_list(&out, skipped ? "skipped" : "results");
        for (const result *r = c->rows; r < c->rows + c->count; r++) {
            if (took_no_part(&r->m) != skipped)
                continue;
            json_object(&out, NULL);
            json_number(&out, "place", r->place ? (double)r->place : NAN);
            put_result(&out, r);
            json_text(&out, "baseline", verdict_name(r->verdict));
            json_number(&out, "baseline_speed_ratio", r->speed_ratio);
            json_close(&out);
        }
        json_close(&out);
    }
    json_close(&out);
}

static void print_json(FILE *out, const comparison *c)
{
    put_comparison(json_start_in(out), c);
}

typedef void printer(FILE *out, const comparison *c);

static const struct output {
    flag flag;
    const char *extensions;
    printer *print;
} outputs[] = {{FLAG_SAVE, "json", print_json},
               {FLAG_CSV, "csv", print_csv},
               {FLAG_HTML, "html|htm", print_html},
               {FLAG_CHART, "png", NULL}};

static bool is_input(const invocation *call, const char *path)
{
    bool found = false;
    for (int k = 0; k < call->operand_count; k++)
        found |= ttiw_same_file(path, call->operands[k]);
    for (int k = 0; k < call->flags[FLAG_BASELINE].count; k++)
        found |= ttiw_same_file(path, call->flags[FLAG_BASELINE].values[k][0]);
    return found;
}

ttiw_status check_outputs(const invocation *call)
{
    for (size_t k = 0; k < TTIW_LENGTH(outputs); k++) {
        const char *path = flag_text(call, outputs[k].flag);
        if (path && is_input(call, path))
            return ttiw_refuse(call->ctx, "%s is an input, and would be overwritten; choose another name", path);
        if (path)
            TTIW_TRY(check_destination(call, path, outputs[k].extensions));
    }
    return has_flag(call, FLAG_CHART) ? require_pictures(call->ctx) : TTIW_OK;
}

typedef struct printing {
    printer *print;
    const comparison *c;
} printing;

static void run_printer(const void *what, FILE *out)
{
    const printing *p = what;
    p->print(out, p->c);
}

static ttiw_status write_text(ttiw_context *ctx, printer *print, const comparison *c, const char *path)
{
    TTIW_SCOPED char *text = ttiw_printed(run_printer, &(printing){print, c});
    return text ? ttiw_write_whole_file(ctx, path, text, strlen(text)) : ttiw_out_of_memory(ctx);
}

static ttiw_status write_output(ttiw_context *ctx, const struct output *output, const comparison *c, const char *path)
{
#if TTIW_HAS_CAIRO
    if (output->flag == FLAG_CHART)
        return draw_chart(ctx, c, path);
#endif
    return write_text(ctx, output->print, c, path);
}

/* Saved results may come from anywhere, so their control characters must not reach the terminal. */
static ttiw_status show_table(ttiw_context *ctx, const comparison *c)
{
    TTIW_SCOPED char *text = ttiw_printed(run_printer, &(printing){print_table, c});
    if (!text)
        return ttiw_out_of_memory(ctx);
    fputs(ttiw_mask_controls(text), stdout);
    return TTIW_OK;
}

ttiw_status publish_stopped(const invocation *call, comparison *c)
{
    TTIW_TRY(rank(call->ctx, c));
    if (!has_flag(call, FLAG_JSON))
        TTIW_TRY(show_table(call->ctx, c));
    const char *whole = flag_text(call, FLAG_SAVE);
    if (!whole)
        return TTIW_ERR_CANCELLED;
    /* They get a name of their own, since a part of the rows must not replace a whole earlier comparison. */
    TTIW_SCOPED char *path = ttiw_name_beside(whole, "stopped");
    TTIW_TRY(path ? write_text(call->ctx, print_json, c, path) : ttiw_out_of_memory(call->ctx));
    return ttiw_fail(call->ctx, TTIW_ERR_CANCELLED, "stopped; the rows that finished are saved in %s", path);
}

ttiw_status publish(const invocation *call, comparison *c, const baseline *b)
{
    TTIW_TRY(rank(call->ctx, c));
    check_against_baseline(call->ctx, b, c);
    if (has_flag(call, FLAG_JSON))
        put_comparison(json_start(), c);
    else
        TTIW_TRY(show_table(call->ctx, c));
    for (size_t k = 0; k < TTIW_LENGTH(outputs); k++) {
        const char *path = flag_text(call, outputs[k].flag);
        if (path && write_output(call->ctx, &outputs[k], c, path) != TTIW_OK)
            return STATUS_WRONG;
    }
    int passed = 0, failed = 0;
    for (const result *r = c->rows; r < c->rows + c->count; r++) {
        passed += r->place > 0;
        failed += !r->place && !took_no_part(&r->m);
    }
    if (failed > 0 || passed == 0)
        return ttiw_fail(call->ctx, STATUS_WRONG, "%d of the runs failed, and %d passed", failed, passed);
    return baseline_status(call->ctx, b, c);
}

ttiw_status command_report(const invocation *call)
{
    if (call->override_count > 0)
        return ttiw_refuse(call->ctx, "%s: there is no such file, and report takes no keys, since it runs nothing",
                           call->overrides[0]);
    SCOPED_COMPARISON comparison c = {0};
    SCOPED_BASELINE baseline b = {0};
    TTIW_TRY(check_outputs(call));
    TTIW_TRY(read_baseline(call, &b));
    for (int k = 0; k < call->operand_count; k++)
        TTIW_TRY(read_results(call->ctx, call->operands[k], &c));
    return publish(call, &c, &b);
}
