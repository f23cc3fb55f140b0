/* A result as JSON. */
#include "json.h"
#include "timing/result.h"

#define FIELD(name, kind, member)                                                                                      \
    {                                                                                                                  \
        name, FIELD_##kind, offsetof(result, member), sizeof(((result *)NULL)->member)                                 \
    }

const field fields[] = {
    FIELD("backend", CHARACTERS, m.backend),
    FIELD("variant", TEXT, variant),
    FIELD("device", CHARACTERS, m.device),
    FIELD("device_index", INT32, m.device_index),
    FIELD("runtime", CHARACTERS, m.runtime),
    FIELD("driver", CHARACTERS, m.driver),
    FIELD("kernel", CHARACTERS, m.kernel),
    FIELD("work", TEXT, work),
    FIELD("job", TEXT, job),
    FIELD("order", INT32, m.order),
    FIELD("domains", INT32, m.domains),
    FIELD("steps", INT64, m.steps),
    FIELD("repeats", INT32, m.repeats),
    FIELD("seconds", NUMBER, m.stepping.median),
    FIELD("setup_seconds", NUMBER, m.setup_seconds),
    FIELD("warm_up_seconds", NUMBER, m.warm_up_seconds),
    FIELD("shot_seconds", NUMBER, m.shot.median),
    FIELD("exchange_seconds", NUMBER, m.exchange_seconds),
    FIELD("ceiling_gpts_per_s", NUMBER, m.ceiling),
    FIELD("peak_gflops_per_s", NUMBER, m.peak_gflops),
    FIELD("watts", NUMBER, m.watts),
    FIELD("device_bytes", INT64, m.bytes),
    FIELD("relative_error", NUMBER, m.error),
    FIELD("accuracy", NUMBER, m.accuracy),
    FIELD("estimated_error", NUMBER, m.estimated_error),
    FIELD("overrides", KEYS, overrides),
    FIELD("options", KEYS, options),
    FIELD("sha256", KEYS, hashes),
    FIELD("plugin", CHARACTERS, m.plugin),
    FIELD("plugin_sha256", CHARACTERS, m.plugin_sha256),
    FIELD("version", CHARACTERS, version),
    FIELD("date", CHARACTERS, date),
    FIELD("host", CHARACTERS, machine.host),
    FIELD("processor", CHARACTERS, machine.processor),
    FIELD("cores", INT32, machine.cores),
    FIELD("system", CHARACTERS, machine.system),
    {NULL},
};

static void put_keys(json *out, const char *name, const key_list *list)
{
    json_object(out, name);
    for (int64_t k = 0; k < list->count; k++)
        json_text(out, list->at[k].key, list->at[k].value);
    json_close(out);
}

static void put_field(json *out, const field *f, const void *member)
{
    if (f->kind == FIELD_CHARACTERS || f->kind == FIELD_TEXT)
        json_text(out, f->name, f->kind == FIELD_TEXT ? *(char *const *)member : member);
    else if (f->kind == FIELD_KEYS)
        put_keys(out, f->name, member);
    else if (f->kind == FIELD_NUMBER)
        json_number(out, f->name, *(const double *)member);
    else
        json_integer(out, f->name, f->kind == FIELD_INT32 ? *(const int32_t *)member : *(const int64_t *)member);
}

void put_result(json *out, const result *r)
{
    const measurement *m = &r->m;
    const double rate = gpts_per_second(m);
    for (const field *f = fields; f->name; f++)
        put_field(out, f, (const char *)r + f->offset);
    json_text(out, "device_kind", kind_name(m->device_kind));
    json_integers(out, "shape", m->shape, 3);
    json_text(out, "scheme", ttiw_scheme_name(m->scheme));
    json_number(out, "gpts_per_s", rate);
    json_numbers(out, "gpts_per_s_range", (double[]){least_gpts_per_second(m), most_gpts_per_second(m)}, 2);
    json_numbers(out, "shot_seconds_range", (double[]){m->shot.least, m->shot.most}, 2);
    json_number(out, "gflops_per_s", rate * flops_per_node(m));
    json_number(out, "gbytes_per_s", rate * BYTES_PER_NODE);
    json_number(out, "joules_per_step", joules_per_step(m));
    json_text(out, "status", outcome_name(m->outcome));
    json_text(out, "message", m->message[0] ? m->message : NULL);
    json_warnings(out);
    for (int k = 0; k < r->warning_count; k++)
        json_text(out, NULL, r->warnings[k]);
    json_close(out);
}
