#include "backend/binding.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "backend/cache.h"
#include "base/system.h"
#include "base/text.h"

static ttiw_binding *binding_of(const ttiw_host *host)
{
    return (ttiw_binding *)host;
}

__attribute__((format(printf, 3, 4))) static ttiw_status fail(const ttiw_host *host, ttiw_status status,
                                                              const char *format, ...)
{
    char text[TTIW_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    binding_of(host)->explained = true;
    return ttiw_fail(binding_of(host)->ctx, status, "%s", text);
}

__attribute__((format(printf, 3, 4))) static void log_text(const ttiw_host *host, int32_t level, const char *format,
                                                           ...)
{
    char text[TTIW_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ttiw_log(binding_of(host)->ctx, level, "%s: %s", binding_of(host)->table.name, text);
}

/* The option's key within its section, or NULL if the section is another plugin's. */
static const char *own_key(const ttiw_binding *binding, const ttiw_backend_option *option)
{
    const char *section = option->from.name + strlen("backend."), *name = binding->table.name;
    size_t length = strlen(name);
    return strncmp(section, name, length) == 0 && section[length] == '.' ? section + length + 1 : NULL;
}

static const ttiw_backend_option *find_option(const ttiw_host *host, const char *key)
{
    const ttiw_backend_settings *settings = binding_of(host)->settings;
    for (int64_t k = 0; k < settings->option_count; k++) {
        const char *own = own_key(binding_of(host), &settings->options[k]);
        if (own && strcasecmp(own, key) == 0)
            return &settings->options[k];
    }
    return NULL;
}

static const char *option_text(const ttiw_host *host, const char *key)
{
    const ttiw_backend_option *option = find_option(host, key);
    return option ? option->from.text : NULL;
}

static const char *option_path(const ttiw_host *host, const char *key)
{
    const ttiw_backend_option *option = find_option(host, key);
    return option ? option->path : NULL;
}

static ttiw_status reject_option(const ttiw_host *host, const char *key, const char *reason)
{
    const ttiw_backend_option *option = find_option(host, key);
    if (!option)
        return fail(host, TTIW_ERR_INPUT, "backend.%s.%s: %s", binding_of(host)->table.name, key, reason);
    return ttiw_blame(binding_of(host)->ctx, &option->from, fail(host, TTIW_ERR_INPUT, "%s", reason));
}

static ttiw_status option_integer(const ttiw_host *host, const char *key, int64_t least, int64_t greatest,
                                  int64_t *value)
{
    const char *text = option_text(host, key);
    if (!text || strcasecmp(text, "auto") == 0)
        return TTIW_OK;
    const bool boolean = least == 0 && greatest == 1;
    double number = boolean ? ttiw_parse_boolean(text) : -1;
    if ((number >= 0 || ttiw_parse_number(text, strlen(text), &number)) && number == floor(number) &&
        number >= (double)least && number <= (double)greatest && fabs(number) < 0x1p62) {
        *value = (int64_t)number;
        return TTIW_OK;
    }
    char reason[128];
    snprintf(reason, sizeof reason, "it must be auto or a whole number from %" PRId64 " to %" PRId64, least, greatest);
    return reject_option(host, key, boolean ? "it must be yes, no or auto" : reason);
}

typedef struct plugin_loop {
    void (*body)(void *argument, int64_t index);
    void *argument;
} plugin_loop;

static void call_body(void *argument, int worker, int64_t index)
{
    (void)worker;
    const plugin_loop *loop = argument;
    loop->body(loop->argument, index);
}

static void parallel_for(const ttiw_host *host, int64_t count, void (*body)(void *argument, int64_t index),
                         void *argument)
{
    (void)host;
    ttiw_parallel_for(ttiw_worker_count(), count, call_body, &(plugin_loop){body, argument});
}

static void *cache_load(const ttiw_host *host, const char *key, size_t *size)
{
    return ttiw_cache_load(binding_of(host)->table.name, key, size);
}

static void cache_store(const ttiw_host *host, const char *key, const void *data, size_t size)
{
    ttiw_cache_store(binding_of(host)->table.name, key, data, size);
}

void ttiw_bind(ttiw_binding *binding, ttiw_context *ctx, const ttiw_backend_settings *settings,
               const ttiw_backend *table)
{
    const ttiw_host host = {.struct_size = sizeof host,
                            .threads = (uint32_t)settings->threads,
                            .fail = fail,
                            .log = log_text,
                            .option = option_text,
                            .option_path = option_path,
                            .option_integer = option_integer,
                            .reject_option = reject_option,
                            .parallel_for = parallel_for,
                            .cache_load = cache_load,
                            .cache_store = cache_store};
    *binding = (ttiw_binding){.host = host, .ctx = ctx, .settings = settings, .table = *table};
}

ttiw_status ttiw_slot_status(ttiw_binding *binding, ttiw_status status)
{
    if (status == TTIW_OK)
        return TTIW_OK;
    if (!binding->explained)
        ttiw_set_message(binding->ctx, "the plugin failed with status %d, and gave no reason", status);
    binding->explained = false;
    return status >= TTIW_ERR_INPUT && status <= TTIW_ERR_IO ? status : TTIW_ERR_DEVICE;
}

ttiw_status ttiw_count_devices(ttiw_binding *binding, int32_t *count)
{
    *count = 0;
    TTIW_TRY(ttiw_slot_status(binding, binding->table.count_devices(&binding->host, count)));
    return *count > 0 ? TTIW_OK : ttiw_fail(binding->ctx, TTIW_ERR_UNSUPPORTED, "it has no device here");
}

ttiw_status ttiw_use_device(ttiw_binding *binding, int32_t index)
{
    ttiw_device *device = &binding->device;
    *device = (ttiw_device){.struct_size = sizeof *device};
    binding->device_index = index;
    TTIW_TRY(ttiw_slot_status(binding, binding->table.describe_device(&binding->host, index, device)));
    device->name[sizeof device->name - 1] = device->runtime[sizeof device->runtime - 1] = 0;
    device->bus_address[sizeof device->bus_address - 1] = 0;
    if (device->kind == TTIW_DEVICE_CPU) {
        if (!device->name[0])
            ttiw_processor_name(device->name, sizeof device->name);
        if (device->free_bytes == 0)
            device->free_bytes = ttiw_free_host_bytes();
    }
    return TTIW_OK;
}

typedef struct device_in_use {
    int64_t index;
    ttiw_device device;
} device_in_use;

static bool has_uuid(const ttiw_device *device)
{
    return memcmp(device->uuid, (uint8_t[sizeof device->uuid]){0}, sizeof device->uuid) != 0;
}

/* Partitions of one GPU have one address and a UUID each. With neither, the index is all that there is to go by. */
static bool is_same_device(const device_in_use *first, const device_in_use *second)
{
    const ttiw_device *a = &first->device, *b = &second->device;
    if (a->kind != b->kind || a->kind == TTIW_DEVICE_CPU)
        return a->kind == b->kind;
    const bool by_uuid = has_uuid(a) && has_uuid(b), by_address = a->bus_address[0] && b->bus_address[0];
    if (!by_uuid && !by_address)
        return first->index == second->index;
    return (!by_uuid || memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0) &&
           (!by_address || strcmp(a->bus_address, b->bus_address) == 0);
}

ttiw_status ttiw_count_sharers(ttiw_binding *binding, const ttiw_processes *processes)
{
    const ttiw_group *host = processes->host;
    if (!host) { /* Processes that work alone cannot compare their GPUs. */
        binding->sharers = binding->device.kind == TTIW_DEVICE_CPU ? processes->host_ranks : 1;
        return TTIW_OK;
    }
    const device_in_use mine = {binding->device_index, binding->device};
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_all_gather(binding->ctx, host, &mine, sizeof mine, &all));
    binding->sharers = 0;
    for (int rank = 0; rank < host->size; rank++)
        binding->sharers += is_same_device(&mine, (const device_in_use *)all + rank);
    return TTIW_OK;
}

bool ttiw_has_foreign_options(const ttiw_binding *binding)
{
    for (int64_t k = 0; k < binding->settings->option_count; k++)
        if (!own_key(binding, &binding->settings->options[k]))
            return true;
    return false;
}

ttiw_status ttiw_check_options(const ttiw_binding *binding)
{
    const ttiw_backend_settings *settings = binding->settings;
    for (int64_t k = 0; k < settings->option_count; k++) {
        const char *key = own_key(binding, &settings->options[k]);
        char known[512] = "";
        for (const ttiw_option *option = binding->table.options; key && option && option->key; option++) {
            ttiw_append_name(known, sizeof known, option->key);
            if (strcasecmp(key, option->key) == 0)
                key = NULL;
        }
        if (key)
            return ttiw_reject(binding->ctx, &settings->options[k].from, "the %s backend has no such key; it has %s",
                               binding->table.name, known[0] ? known : "none");
    }
    return TTIW_OK;
}
