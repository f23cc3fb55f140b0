/* Every plugin file and device, usable or not. */
#include <stdio.h>

#include "backend/binding.h"
#include "backend/discovery.h"

static void list_file(const ttiw_job *job, const ttiw_plugin_file *file, ttiw_backend_fn callback, void *user)
{
    const ttiw_backend *table = &file->table;
    ttiw_backend_info unusable = {.struct_size = sizeof unusable,
                                  .device = -1,
                                  .name = table->name,
                                  .path = file->path,
                                  .description = table->name && !table->description ? "" : table->description,
                                  .problem = file->problem ? file->problem : job->ctx->message};
    ttiw_binding binding;
    ttiw_bind(&binding, job, table);
    int32_t count = 0;
    if (file->problem || ttiw_count_devices(&binding, &count) != TTIW_OK) {
        callback(user, &unusable);
        return;
    }
    for (int32_t index = 0; index < count; index++) {
        ttiw_backend_info info = unusable;
        if (ttiw_use_device(&binding, index) == TTIW_OK) {
            info.problem = NULL;
            info.device = index;
            info.device_name = binding.device.name;
            info.runtime = binding.device.runtime;
            info.device_kind = binding.device.kind;
            info.priority = binding.device.priority;
            info.free_bytes = binding.device.free_bytes;
        }
        callback(user, &info);
    }
}

ttiw_status ttiw_job_list_backends(const ttiw_job *job, ttiw_backend_fn callback, void *user)
{
    if (!job)
        return TTIW_ERR_INPUT;
    TTIW_GUARD(job->ctx);
    if (!callback)
        return ttiw_refuse(job->ctx, "the callback is NULL");
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(job, NULL, &files));
    for (int64_t k = 0; k < files.count; k++)
        list_file(job, &files.list[k], callback, user);
    return TTIW_OK;
}
