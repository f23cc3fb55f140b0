/*
 * `new-plugin`: a folder that builds one backend under a new name. It holds the backend's own build file and all of the
 * shared code, so it needs nothing of the installation.
 */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "json.h"
#include "new_plugin/copying.h"

#define TEMPLATES "examples/plugin/template/"
#define SHIPPED_NAMES "auto|reference|openmp|cuda|hip|opencl|openacc"
#define MESONS_NAMES                                                                                                   \
    "all|benchmark|clean|clean-ctlist|clean-gcda|clean-gcno|coverage|coverage-html|coverage-text|coverage-xml|dist|"   \
    "distcheck|install|phony|reconfigure|scan-build|test|uninstall"
enum { LONGEST_NAME = 48 };

typedef struct origin {
    const char *name;
    const char *folders[4]; /* Of plugins/, up to a NULL. The example has none. */
    const char *kernel;     /* Where the step is, in Markdown. */
} origin;

static const origin origins[] = {
    {"minimal"},
    {"openmp", {"toolkit", "openmp"}, "`openmp/stages.c`"},
    {"cuda", {"toolkit", "cuda"}, "`cuda/hopper_kernel.cuh` on Hopper, and `common/tiled_kernel.h` elsewhere"},
    {"hip", {"toolkit", "cuda", "hip"}, "`common/tiled_kernel.h`"},
    {"opencl", {"toolkit", "opencl"}, "`common/tiled_kernel.h` on a GPU, and `common/two_pass_kernels.h` elsewhere"},
    {"openacc", {"toolkit", "openacc"}, "`common/two_pass_kernels.h`"},
};

static ttiw_status find_origin(const invocation *call, const origin **found)
{
    const char *name = has_flag(call, FLAG_FROM) ? flag_text(call, FLAG_FROM) : origins[0].name;
    for (*found = origins; *found < origins + TTIW_LENGTH(origins); ++*found)
        if (strcmp(name, (*found)->name) == 0)
            return TTIW_OK;
    return ttiw_refuse(call->ctx, "--from %s: it must be minimal, openmp, cuda, hip, opencl or openacc", name);
}

static ttiw_status check_name(ttiw_context *ctx, const char *name)
{
    if (!*name || strchr("-_", *name) || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] ||
        strlen(name) > LONGEST_NAME)
        return ttiw_refuse(ctx,
                           "'%s' cannot name a plugin; use up to %d lower-case letters, digits, '_' and '-', starting "
                           "with a letter or digit",
                           name, LONGEST_NAME);
    if (ttiw_find_word(SHIPPED_NAMES, name) >= 0)
        return ttiw_refuse(ctx, "the name %s is taken, so the two could not be compared; choose another", name);
    if (ttiw_find_word(MESONS_NAMES, name) >= 0 || strncmp(name, "meson-", strlen("meson-")) == 0)
        return ttiw_refuse(ctx, "Meson keeps the name %s for itself; choose another", name);
    return TTIW_OK;
}

static int is_c_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && ttiw_has_extension(entry->d_name, "c");
}

/* As lines of a Meson list. */
static ttiw_status list_common_sources(const copier *c, char **list)
{
    TTIW_SCOPED char *folder = ttiw_format("%s/common", c->target);
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, is_c_file, alphasort) : -1;
    bool listed = count > 0;
    for (int k = 0; k < count; k++) {
        listed = listed && append(c->ctx, list, "%s  'common/%s',", k ? "\n" : "", entries[k]->d_name) == TTIW_OK;
        free(entries[k]);
    }
    free(entries);
    return listed ? TTIW_OK : ttiw_fail(c->ctx, TTIW_ERR_IO, "cannot list the sources in %s/common", c->target);
}

/* Keeps those of the product's options that the build files ask for. Each starts a line, with its name in quotes. */
static ttiw_status write_options(const copier *c, const char *build_files)
{
    TTIW_SCOPED char *all = NULL;
    TTIW_SCOPED char *kept = NULL;
    TTIW_TRY(read_source(c, "meson_options.txt", &all));
    bool wanted = false;
    for (char *cursor = all, *line; (line = ttiw_next_line(&cursor));) {
        char name[64], use[80];
        if (sscanf(line, "option('%63[^']", name) == 1) {
            snprintf(use, sizeof use, "get_option('%s')", name);
            wanted = strstr(build_files, use);
        }
        if (wanted)
            TTIW_TRY(append(c->ctx, &kept, "%s\n", line));
    }
    return write_target(c, "meson_options.txt", kept ? kept : "");
}

static ttiw_status copy_backend(const copier *c, const origin *from, const char *name)
{
    TTIW_SCOPED char *build_files = NULL;
    TTIW_SCOPED char *sources = NULL;
    TTIW_TRY(append(c->ctx, &build_files, "%s", ""));
    TTIW_TRY(copy_folder(c, "plugins/common", "common"));
    for (const char *const *folder = from->folders; *folder; folder++) {
        char path[64];
        TTIW_SCOPED char *text = NULL;
        snprintf(path, sizeof path, "plugins/%s", *folder);
        TTIW_TRY(copy_folder(c, path, *folder));
        snprintf(path, sizeof path, "plugins/%s/meson.build", *folder);
        TTIW_TRY(read_source(c, path, &text));
        TTIW_TRY(append(c->ctx, &build_files, "%s", text));
    }
    TTIW_TRY(write_options(c, build_files));
    TTIW_TRY(list_common_sources(c, &sources));
    const replacement words[] = {
        {"@NAME@", name}, {"@ORIGIN@", from->name}, {"@KERNEL@", from->kernel}, {"@COMMON_SOURCES@", sources}, {0}};
    TTIW_TRY(copy_file(c, TEMPLATES "copy.meson.in", "meson.build", words));
    return copy_file(c, TEMPLATES "copy.md.in", "README.md", words);
}

static ttiw_status copy_example(const copier *c, const char *name)
{
    char file[LONGEST_NAME + sizeof ".c"];
    snprintf(file, sizeof file, "%s.c", name);
    TTIW_TRY(copy_file(c, "examples/plugin/minimal.c", file, (replacement[]){{"minimal", name}, {0}}));
    const replacement words[] = {{"@NAME@", name}, {0}};
    TTIW_TRY(copy_file(c, TEMPLATES "minimal.meson.in", "meson.build", words));
    return copy_file(c, TEMPLATES "minimal.md.in", "README.md", words);
}

static ttiw_status fill_folder(const copier *c, const origin *from, const char *name)
{
    TTIW_TRY(copy_folder(c, "include", "include"));
    TTIW_TRY(write_target(c, ".gitignore", "/build/\n"));
    return from->folders[0] ? copy_backend(c, from, name) : copy_example(c, name);
}

static void report(const invocation *call, const char *folder, const char *name, const origin *from)
{
    if (has_flag(call, FLAG_JSON)) {
        json out = json_start();
        json_text(&out, "backend", name);
        json_text(&out, "from", from->name);
        json_text(&out, "folder", folder);
        json_close(&out);
        return;
    }
    printf("Wrote %s, a copy of %s; its README.md says what to edit. In that folder:\n\n"
           "    meson setup build && ninja -C build\n"
           "    ttiwave verify %s solver.plugin_path=build\n",
           folder, from->name, name);
}

ttiw_status command_new_plugin(const invocation *call)
{
    ttiw_context *ctx = call->ctx;
    if (call->override_count > 0)
        return ttiw_refuse(ctx, "new-plugin takes no keys, such as %s", call->overrides[0]);
    const origin *from = NULL;
    TTIW_TRY(find_origin(call, &from));
    TTIW_SCOPED char *folder = strdup(call->operands[0]);
    TTIW_SCOPED char *source = NULL;
    if (!folder)
        return ttiw_out_of_memory(ctx);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
        folder[--length] = 0;
    const char *name = strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder;
    TTIW_TRY(check_name(ctx, name));
    TTIW_TRY(find_source(ctx, &source));
    if (mkdir(folder, ACCESSPERMS) != 0)
        return errno == EEXIST ? ttiw_refuse(ctx, "%s exists, and is left as it is; choose another name", folder)
                               : ttiw_refuse(ctx, "cannot create %s: %m", folder);
    const copier c = {ctx, source, folder};
    const ttiw_status status = fill_folder(&c, from, name);
    if (status == TTIW_OK)
        report(call, folder, name, from);
    else
        remove_target(&c);
    return status;
}
