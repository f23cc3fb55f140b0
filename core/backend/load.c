/* Loads one plugin file, and checks its table before anything relies on it. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/discovery.h"
#include "base/file.h"
#include "base/text.h"

/* The dynamic loader maps a half-copied library without complaint, and then dies of SIGBUS. */
static ttiw_status check_whole(ttiw_context *ctx, const char *path)
{
    TTIW_SCOPED_FILE ttiw_file file = {0};
    TTIW_TRY(ttiw_file_open(ctx, path, &file));
    ElfW(Ehdr) header;
    if (ttiw_read_at(&file, 0, &header, sizeof header) != 0 || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return ttiw_refuse(ctx, "it is not a shared library");
    ElfW(Phdr) segment;
    for (size_t k = 0; k < header.e_phnum && header.e_phentsize == sizeof segment; k++)
        if (ttiw_read_at(&file, (int64_t)(header.e_phoff + k * sizeof segment), &segment, sizeof segment) != 0 ||
            segment.p_offset + segment.p_filesz > (uint64_t)file.size)
            return ttiw_refuse(ctx, "the file is cut short");
    return TTIW_OK;
}

static ttiw_status check_table(ttiw_context *ctx, const ttiw_backend *table)
{
    const char *name = table->name;
    if (!name || !*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] || strcmp(name, "auto") == 0)
        return ttiw_refuse(ctx, "its name must be lower-case letters, digits, '_' and '-', and not auto");
    if (!(table->types & (TTIW_FLOAT32 | TTIW_FLOAT64)))
        return ttiw_refuse(ctx, "its table offers neither float32 nor float64");
    const struct {
        bool present;
        const char *name;
    } required[] = {{table->count_devices, "count_devices"},
                    {table->describe_device, "describe_device"},
                    {table->create, "create"},
                    {table->destroy, "destroy"},
                    {table->write_model, "write_model"},
                    {table->write, "write"},
                    {table->read, "read"},
                    {table->step, "step"},
                    {table->swap, "swap"}};
    for (size_t k = 0; k < TTIW_LENGTH(required); k++)
        if (!required[k].present)
            return ttiw_refuse(ctx, "its table lacks the required slot %s", required[k].name);
    int point_slots = !!table->create_points + !!table->destroy_points + !!table->write_samples +
                      !!table->read_samples + !!table->inject + !!table->record;
    if (point_slots % 6 != 0)
        return ttiw_refuse(ctx, "its table has %d of the six slots for points; it must have all or none", point_slots);
    if (!table->scatter != !table->correlate)
        return ttiw_refuse(ctx, "its table must have both of scatter and correlate, or neither");
    if (!table->allocate_host != !table->free_host)
        return ttiw_refuse(ctx, "its table must have both of allocate_host and free_host, or neither");
    if (!table->start_archive != !table->compress || !table->compress != !table->decompress)
        return ttiw_refuse(ctx, "its table must have all of start_archive, compress and decompress, or none");
    const ttiw_device_arrays *arrays = table->device_arrays;
    if (arrays &&
        !(TTIW_HAS_MEMBER(ttiw_device_arrays, arrays, close_shared) && !arrays->share == !arrays->open_shared &&
          !arrays->share == !arrays->close_shared && arrays->locate && arrays->allocate && arrays->release &&
          arrays->copy && arrays->move_field && arrays->find_stable_limit && arrays->load_model &&
          arrays->add_gradient && table->inject && table->correlate))
        return ttiw_refuse(
            ctx, "its table has device_arrays, and lacks some of those slots, or those for points or imaging");
    if (table->features & TTIW_FEATURE_LAYER_FILTER && !(table->write_filter && table->filter))
        return ttiw_refuse(ctx, "its table lists the layer's filter as a feature, and lacks write_filter or filter");
    return TTIW_OK;
}

/* The loader knows a library by its name, so in another directory a relative path would find the earlier file. */
static ttiw_status make_absolute(ttiw_context *ctx, const char *path, char **absolute)
{
    TTIW_SCOPED char *directory = path[0] == '/' ? NULL : getcwd(NULL, 0);
    if (path[0] != '/' && !directory && errno == ENOMEM)
        return ttiw_out_of_memory(ctx);
    *absolute = directory ? ttiw_format("%s/%s", directory, path) : strdup(path);
    return *absolute ? TTIW_OK : ttiw_out_of_memory(ctx);
}

static ttiw_status import_table(ttiw_context *ctx, const char *path, ttiw_backend *table)
{
    TTIW_TRY(check_whole(ctx, path));
    TTIW_SCOPED char *absolute = NULL;
    TTIW_TRY(make_absolute(ctx, path, &absolute));
    /* Never unloaded: libgomp's threads, for one, would be left running in unmapped code. */
    void *library = dlopen(absolute, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return ttiw_refuse(ctx, "it cannot be loaded: %s", dlerror());
    const ttiw_backend *(*entry)(void) = (const ttiw_backend *(*)(void))dlsym(library, "ttiw_plugin");
    const ttiw_backend *theirs = entry ? entry() : NULL;
    dlclose(library);
    if (!theirs)
        return ttiw_refuse(ctx, entry ? "its ttiw_plugin gave no table"
                                      : "it does not export ttiw_plugin, so it is not a plugin");
    if (theirs->major != TTIW_PLUGIN_MAJOR)
        return ttiw_refuse(ctx, "it was built for major version %u of the plugin interface, and this is %d",
                           theirs->major, TTIW_PLUGIN_MAJOR);
    ttiw_import_struct(table, sizeof *table, theirs);
    return check_table(ctx, table);
}

ttiw_status ttiw_load_plugin(ttiw_context *ctx, ttiw_plugin_file *file)
{
    ttiw_backend table;
    ttiw_status status = import_table(ctx, file->path, &table);
    if (status == TTIW_ERR_MEMORY)
        return status;
    if (status == TTIW_OK)
        file->table = table;
    else if (!(file->problem = strdup(ctx->message)))
        return ttiw_out_of_memory(ctx);
    return TTIW_OK;
}
