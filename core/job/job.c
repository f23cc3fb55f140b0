#include "job/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

ttiw_provenance ttiw_value_provenance(const char *name, const ttiw_value *value)
{
    return (ttiw_provenance){name, value->text, .file = value->job_file, .line = value->line, .given = value->given};
}

static ttiw_status blame_value(ttiw_context *ctx, const char *name, const ttiw_value *value, ttiw_status status)
{
    const ttiw_provenance from = ttiw_value_provenance(name, value);
    return ttiw_blame(ctx, &from, status);
}

/* Replaces *value only if the new one is valid. A backend's option has no rule, and is kept as text and as a path. */
static ttiw_status replace(ttiw_context *ctx, const char *name, const ttiw_key_rule *rule, const ttiw_value *from,
                           ttiw_value *value)
{
    static const ttiw_key_rule free_text = {.kind = TTIW_KIND_PATH, .example = "auto"};
    ttiw_value fresh = {.line = from->line, .load = from->load, .given = from->given, .word = -1, .array = from->array};
    fresh.text = from->text ? strdup(from->text) : NULL;
    fresh.job_file = from->job_file ? strdup(from->job_file) : NULL;
    ttiw_status status = TTIW_OK;
    if (!fresh.text != !from->text || !fresh.job_file != !from->job_file)
        status = ttiw_out_of_memory(ctx);
    else if (fresh.text && !fresh.array.data)
        status = blame_value(ctx, name, &fresh, ttiw_value_parse(ctx, rule ? rule : &free_text, &fresh));
    ttiw_value_release(status == TTIW_OK ? value : &fresh);
    if (status == TTIW_OK)
        *value = fresh;
    return status;
}

static ttiw_status reset(ttiw_job *job, ttiw_key key)
{
    const ttiw_key_rule *rule = &ttiw_key_rules[key];
    return replace(job->ctx, rule->name, rule, &(ttiw_value){.text = (char *)rule->default_value}, &job->values[key]);
}

static bool from_same_file(const ttiw_value *a, const ttiw_value *b)
{
    return a->load > 0 && a->load == b->load;
}

static ttiw_status set_key(ttiw_job *job, ttiw_key key, const ttiw_value *value)
{
    const ttiw_key_rule *rule = &ttiw_key_rules[key];
    bool rival[TTIW_KEY_COUNT];
    for (int other = 0; other < TTIW_KEY_COUNT; other++) {
        rival[other] = other != (int)key && rule->group != TTIW_ALONE && ttiw_key_rules[other].group == rule->group;
        if ((rival[other] || other == (int)key) && from_same_file(&job->values[other], value)) {
            ttiw_set_message(job->ctx, "line %d has already set %s; keep one of them", job->values[other].line,
                             ttiw_key_rules[other].name);
            return blame_value(job->ctx, rule->name, value, TTIW_ERR_INPUT);
        }
    }
    TTIW_TRY(replace(job->ctx, rule->name, rule, value, &job->values[key]));
    for (int other = 0; other < TTIW_KEY_COUNT; other++)
        if (rival[other])
            TTIW_TRY(reset(job, (ttiw_key)other));
    return TTIW_OK;
}

static ttiw_status set_backend_option(ttiw_job *job, const char *name, const ttiw_value *value)
{
    int64_t at = 0;
    while (at < job->option_count && strcmp(job->options[at].name, name) != 0)
        at++;
    if (at == job->option_count) {
        char *copy = ttiw_grow(&job->options, at, sizeof *job->options) ? strdup(name) : NULL;
        if (!copy)
            return ttiw_out_of_memory(job->ctx);
        job->options[job->option_count++] = (ttiw_job_option){.name = copy};
    }
    ttiw_value *old = &job->options[at].value;
    if (from_same_file(old, value))
        return blame_value(job->ctx, name, value,
                           ttiw_refuse(job->ctx, "line %d has already set it; keep one of them", old->line));
    return replace(job->ctx, name, NULL, value, old);
}

static ttiw_status refuse_unknown(ttiw_context *ctx, const char *name, const char *job_file, int line)
{
    if (strcmp(name, "model.eta") == 0)
        ttiw_set_message(ctx, "there is no key model.eta, because three different parameters go by that name; give "
                              "Thomsen's model.epsilon and model.delta");
    else
        ttiw_set_message(ctx, "there is no key %.100s; the nearest is %s, and `ttiwave defaults` lists them all", name,
                         ttiw_key_nearest(name));
    if (job_file)
        ttiw_prefix_message(ctx, "%s:%d", job_file, line);
    return TTIW_ERR_INPUT;
}

ttiw_status ttiw_job_assign(ttiw_job *job, const char *name, const char *text, const char *job_file, int line)
{
    ttiw_value value = {.text = (char *)text, .job_file = (char *)job_file, .line = line, .given = text != NULL};
    value.load = job_file ? job->loads : 0;
    if (strncmp(name, "backend.", 8) == 0 && strchr(name + 8, '.'))
        return set_backend_option(job, name, &value);
    ttiw_key key = ttiw_key_find(name);
    if (key == TTIW_KEY_COUNT)
        return refuse_unknown(job->ctx, name, job_file, line);
    return text ? set_key(job, key, &value) : reset(job, key);
}

ttiw_status ttiw_job_allocate(ttiw_context *ctx, ttiw_job **out)
{
    ttiw_job *job = calloc(1, sizeof *job);
    if (!job)
        return ttiw_out_of_memory(ctx);
    job->ctx = ctx;
    ttiw_status status = TTIW_OK;
    for (int key = 0; key < TTIW_KEY_COUNT && status == TTIW_OK; key++)
        status = reset(job, (ttiw_key)key);
    if (status == TTIW_OK)
        *out = job;
    else
        ttiw_job_free(job);
    return status;
}

void ttiw_job_free(ttiw_job *job)
{
    if (!job)
        return;
    for (int key = 0; key < TTIW_KEY_COUNT; key++)
        ttiw_value_release(&job->values[key]);
    for (int64_t at = 0; at < job->option_count; at++) {
        free(job->options[at].name);
        ttiw_value_release(&job->options[at].value);
    }
    free(job->options);
    free(job->file);
    free(job);
}

ttiw_status ttiw_job_copy(const ttiw_job *job, ttiw_job **out)
{
    ttiw_job *copy = NULL;
    TTIW_TRY(ttiw_job_allocate(job->ctx, &copy));
    copy->loads = job->loads;
    copy->file = job->file ? strdup(job->file) : NULL;
    ttiw_status status = !copy->file == !job->file ? TTIW_OK : ttiw_out_of_memory(job->ctx);
    for (int key = 0; key < TTIW_KEY_COUNT && status == TTIW_OK; key++)
        status =
            replace(job->ctx, ttiw_key_rules[key].name, &ttiw_key_rules[key], &job->values[key], &copy->values[key]);
    for (int64_t at = 0; at < job->option_count && status == TTIW_OK; at++)
        status = set_backend_option(copy, job->options[at].name, &job->options[at].value);
    if (status == TTIW_OK)
        *out = copy;
    else
        ttiw_job_free(copy);
    return status;
}

ttiw_status ttiw_job_assign_array(ttiw_job *job, const char *name, const ttiw_array *array)
{
    ttiw_key found = ttiw_key_find(name);
    if (found == TTIW_KEY_COUNT)
        return refuse_unknown(job->ctx, name, NULL, 0);
    if (!ttiw_key_rules[found].takes_array)
        return ttiw_refuse(job->ctx, "%s does not take an array", name);
    ttiw_value value = {.text = "(an array)", .given = true};
    TTIW_TRY(blame_value(job->ctx, name, &value, ttiw_import_array(job->ctx, array, &value.array)));
    return set_key(job, found, &value);
}
