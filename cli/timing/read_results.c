/* Reads saved results, this release's or an earlier one's. Unknown members are ignored. */
#include <json_object.h>
#include <json_object_iterator.h>
#include <json_tokener.h>
#include <math.h>
#include <stdlib.h>

#include "timing/comparison.h"

enum { MOST_BYTES = 1 << 28, MOST_INT32 = 1 << 24 };

/* NULL if it is absent or null. */
static json_object *member_of(const json_object *object, const char *name)
{
    return json_object_is_type(object, json_type_object) ? json_object_object_get(object, name) : NULL;
}

static ttiw_status read_number(ttiw_context *ctx, json_object *value, const char *name, double *number)
{
    if (!value)
        return TTIW_OK;
    *number = json_object_get_double(value);
    const bool is_number = json_object_is_type(value, json_type_double) || json_object_is_type(value, json_type_int);
    return is_number && *number >= 0 && isfinite(*number) ? TTIW_OK
                                                          : ttiw_refuse(ctx, "%s must be a number, at least 0", name);
}

static ttiw_status read_list(ttiw_context *ctx, const json_object *row, const char *name, size_t count, double *numbers)
{
    json_object *list = member_of(row, name);
    if (list && !(json_object_is_type(list, json_type_array) && json_object_array_length(list) == count))
        return ttiw_refuse(ctx, "%s must be a list of %zu numbers", name, count);
    for (size_t k = 0; list && k < count; k++)
        TTIW_TRY(read_number(ctx, json_object_array_get_idx(list, k), name, &numbers[k]));
    return TTIW_OK;
}

static ttiw_status read_keys(ttiw_context *ctx, json_object *object, const char *name, key_list *list)
{
    if (!json_object_is_type(object, json_type_object))
        return ttiw_refuse(ctx, "%s must be an object", name);
    struct json_object_iterator at = json_object_iter_begin(object), end = json_object_iter_end(object);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        const char *text = json_object_get_string(json_object_iter_peek_value(&at));
        TTIW_TRY(set_key(ctx, list, json_object_iter_peek_name(&at), text ? text : ""));
    }
    return TTIW_OK;
}

static ttiw_status read_field(ttiw_context *ctx, json_object *value, const field *f, void *member)
{
    if (f->kind == FIELD_KEYS)
        return read_keys(ctx, value, f->name, member);
    if (f->kind == FIELD_CHARACTERS || f->kind == FIELD_TEXT) {
        if (!json_object_is_type(value, json_type_string))
            return ttiw_refuse(ctx, "%s must be text", f->name);
        if (f->kind == FIELD_TEXT)
            return append(ctx, member, "%s", json_object_get_string(value));
        snprintf(member, f->size, "%s", json_object_get_string(value));
        return TTIW_OK;
    }
    double number = 0;
    TTIW_TRY(read_number(ctx, value, f->name, &number));
    if (f->kind == FIELD_NUMBER)
        *(double *)member = number;
    else if (number != floor(number) || number > (f->kind == FIELD_INT32 ? MOST_INT32 : 0x1p62))
        return ttiw_refuse(ctx, "%s cannot be %g", f->name, number);
    else if (f->kind == FIELD_INT32)
        *(int32_t *)member = (int32_t)number;
    else
        *(int64_t *)member = (int64_t)number;
    return TTIW_OK;
}

static ttiw_status read_fields(ttiw_context *ctx, const json_object *object, result *r)
{
    for (const field *f = fields; f->name; f++)
        if (member_of(object, f->name))
            TTIW_TRY(read_field(ctx, member_of(object, f->name), f, (char *)r + f->offset));
    return TTIW_OK;
}

static bool says(const json_object *row, const char *name, const char *word)
{
    const char *text = json_object_get_string(member_of(row, name));
    return text && strcmp(text, word) == 0;
}

static ttiw_status read_words(ttiw_context *ctx, const json_object *row, measurement *m)
{
    for (m->outcome = 0; !says(row, "status", outcome_name(m->outcome));)
        if (++m->outcome == OUTCOME_COUNT)
            return ttiw_refuse(ctx, "it has no status that this version knows");
    for (m->scheme = 0; !says(row, "scheme", ttiw_scheme_name(m->scheme));)
        if (++m->scheme > TTIW_SCHEME_COLLOCATED)
            return ttiw_refuse(ctx, "it has no scheme that this version knows");
    for (m->device_kind = TTIW_DEVICE_CPU; m->device_kind < TTIW_DEVICE_OTHER; m->device_kind++)
        if (says(row, "device_kind", kind_name(m->device_kind)))
            break;
    const char *message = json_object_get_string(member_of(row, "message"));
    snprintf(m->message, sizeof m->message, "%s", message ? message : "");
    return TTIW_OK;
}

static ttiw_status read_figures(ttiw_context *ctx, const json_object *row, measurement *m)
{
    double shape[3] = {0}, rate = NAN, rates[2] = {NAN, NAN}, shots[2] = {NAN, NAN};
    TTIW_TRY(read_list(ctx, row, "shape", 3, shape));
    TTIW_TRY(read_list(ctx, row, "gpts_per_s_range", 2, rates));
    TTIW_TRY(read_list(ctx, row, "shot_seconds_range", 2, shots));
    TTIW_TRY(read_number(ctx, member_of(row, "gpts_per_s"), "gpts_per_s", &rate));
    for (int a = 0; a < 3; a++)
        m->shape[a] = (int64_t)fmin(shape[a], INT32_MAX);
    const double giga_node_steps = rate * m->stepping.median;
    m->node_steps = 1e9 * giga_node_steps;
    m->stepping.least = giga_node_steps / rates[1];
    m->stepping.most = giga_node_steps / rates[0];
    m->shot.least = shots[0];
    m->shot.most = shots[1];
    return TTIW_OK;
}

static ttiw_status read_row(ttiw_context *ctx, const json_object *document, const json_object *row, result *r)
{
    /* Release 1.0 gives the version and the machine only once, for all rows. */
    const char *version = json_object_get_string(member_of(document, "version"));
    snprintf(r->version, sizeof r->version, "%s", version ? version : "");
    TTIW_TRY(read_fields(ctx, member_of(document, "machine"), r));
    TTIW_TRY(read_fields(ctx, row, r));
    TTIW_TRY(read_words(ctx, row, &r->m));
    TTIW_TRY(read_figures(ctx, row, &r->m));
    if (!r->m.backend[0])
        return ttiw_refuse(ctx, "it names no backend");
    if (r->m.outcome == OUTCOME_OK && !isnormal(speed_of(r)))
        return ttiw_refuse(ctx, "it passed, but lacks %s", r->job ? "shot_seconds" : "seconds or gpts_per_s");
    TTIW_TRY(append(ctx, &r->variant, "%s", ""));
    return r->work ? TTIW_OK : name_benchmark(ctx, &r->m, &r->work);
}

static bool are_same_result(const result *a, const result *b)
{
    return are_same_row(a, b) && on_same_machine(a, b) && a->m.device_index == b->m.device_index &&
           strcmp(a->date, b->date) == 0 && a->m.outcome == b->m.outcome &&
           (a->m.outcome != OUTCOME_OK || a->m.stepping.median == b->m.stepping.median);
}

static ttiw_status take_row(ttiw_context *ctx, const json_object *document, const json_object *row, comparison *c)
{
    result *r = NULL;
    TTIW_TRY(add_row(ctx, c, &r));
    TTIW_TRY(read_row(ctx, document, row, r));
    for (const result *other = c->rows; other < r; other++) {
        if (are_same_result(other, r)) {
            release_result(&c->rows[--c->count]);
            break;
        }
    }
    return TTIW_OK;
}

static ttiw_status take_rows(ttiw_context *ctx, const json_object *document, comparison *c)
{
    if (member_of(document, "backend") && member_of(document, "status"))
        return take_row(ctx, NULL, document, c);
    size_t rows = 0;
    static const char *const lists[] = {"results", "skipped"};
    for (size_t n = 0; n < TTIW_LENGTH(lists); n++) {
        const json_object *list = member_of(document, lists[n]);
        for (size_t k = 0; json_object_is_type(list, json_type_array) && k < json_object_array_length(list); k++) {
            const ttiw_status status = take_row(ctx, document, json_object_array_get_idx(list, k), c);
            if (status != TTIW_OK) {
                ttiw_prefix_message(ctx, "%s[%zu]", lists[n], k);
                return status;
            }
            rows++;
        }
    }
    return rows > 0 ? TTIW_OK : ttiw_refuse(ctx, "it holds no results of compare or bench");
}

static ttiw_status take_text(ttiw_context *ctx, const char *text, comparison *c)
{
    json_tokener *parser = json_tokener_new();
    if (!parser)
        return ttiw_out_of_memory(ctx);
    ttiw_status status = TTIW_OK;
    do { /* Runs that were appended to one file are one document after another. */
        json_object *document = json_tokener_parse_ex(parser, text, -1);
        const enum json_tokener_error error = json_tokener_get_error(parser);
        status = error == json_tokener_success
                     ? take_rows(ctx, document, c)
                     : ttiw_refuse(ctx, "it is not JSON (%s); compare writes that with --save or --json",
                                   json_tokener_error_desc(error));
        text += json_tokener_get_parse_end(parser);
        json_object_put(document);
    } while (status == TTIW_OK && text[strspn(text, " \t\r\n")]);
    json_tokener_free(parser);
    return status;
}

ttiw_status read_results(ttiw_context *ctx, const char *path, comparison *c)
{
    TTIW_SCOPED char *text = NULL;
    TTIW_TRY(ttiw_read_text(ctx, path, MOST_BYTES, &text));
    const ttiw_status status = take_text(ctx, text, c);
    if (status != TTIW_OK)
        ttiw_prefix_message(ctx, "%s", path);
    return status;
}
