#include "workflows/run/outputs.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"

/* What the job calls this file, if it is an input. Those that only another workflow reads must be spared too. */
static const char *input_named(const ttiw_setup *setup, const char *path)
{
    const ttiw_settings *settings = setup->settings;
    for (const ttiw_setting_entry *entry = settings->entries; entry < settings->entries + settings->entry_count;
         entry++) {
        if (entry->from.file && ttiw_same_file(entry->from.file, path))
            return "the job file";
        if (!(entry->topics & TTIW_ABOUT_OUTPUT) && entry->path &&
            (ttiw_same_file(entry->path, path) || ttiw_pattern_names(entry->path, path)))
            return entry->from.name;
    }
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) { /* An RSF header names a second file. */
        const char *data = setup->model.volumes[k].file.path;
        if (data && ttiw_same_file(data, path))
            return ttiw_property_from(&setup->model, k)->name;
    }
    return NULL;
}

static ttiw_status check_path(const ttiw_setup *setup, const char *path, ttiw_output_rule rule)
{
    static const char *const endings[] = {"", TTIW_DRAFT_ENDING, TTIW_RESTART_ENDING};
    ttiw_context *ctx = setup->ctx;
    for (size_t k = 0; k < TTIW_LENGTH(endings); k++) {
        TTIW_SCOPED char *name = ttiw_format("%s%s", path, endings[k]);
        if (!name)
            return ttiw_out_of_memory(ctx);
        const char *input = input_named(setup, name);
        const bool is_data =
            input == setup->settings->migration.data.from->name || input == setup->settings->inversion.data.from->name;
        if (input && !(k == 0 && rule.may_replace_data && is_data))
            return ttiw_refuse(
                ctx, "%s is also an input (%s), and would be overwritten; choose another name, or move it away", name,
                input);
        TTIW_TRY(ttiw_check_writable(ctx, name));
    }
    return ttiw_has_extension(path, rule.extensions)
               ? TTIW_OK
               : ttiw_refuse(ctx, "the name must end in %s, which chooses the format", rule.advice);
}

/* Whether two paths would name one file. Neither need exist yet. */
static bool same_place(const char *a, const char *b)
{
    TTIW_SCOPED char *first = ttiw_path_beside(a, "."), *second = ttiw_path_beside(b, ".");
    return first && second && ttiw_same_file(first, second) && strcmp(basename(a), basename(b)) == 0;
}

ttiw_status ttiw_name_output(const ttiw_setup *setup, ttiw_outputs *outputs, int index, const ttiw_input *setting,
                             ttiw_output_rule rule)
{
    ttiw_output *output = &outputs->files[index];
    output->from = *setting->from;
    if (!setting->path)
        return TTIW_OK;
    if (!(output->path = strdup(setting->path)))
        return ttiw_out_of_memory(setup->ctx);
    if (!output->from.given) /* The workflow has made the name up. */
        output->from = (ttiw_provenance){output->from.name, output->path, .given = true};
    TTIW_TRY(ttiw_blame(setup->ctx, &output->from, check_path(setup, output->path, rule)));
    for (const ttiw_output *other = outputs->files; other < output; other++)
        if (other->path && same_place(output->path, other->path))
            return ttiw_reject(setup->ctx, &output->from, "%s names the same file", other->from.name);
    return TTIW_OK;
}

char *ttiw_name_beside(const char *path, const char *word)
{
    const char *dot = strrchr(basename(path), '.') ?: strchr(path, '\0');
    return ttiw_format("%.*s.%s%s", (int)(dot - path), path, word, dot);
}

void ttiw_outputs_release(ttiw_outputs *outputs)
{
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        ttiw_writer_release(&outputs->files[k].writer);
        free(outputs->files[k].path);
    }
}

ttiw_status ttiw_open_drafts(ttiw_context *ctx, const ttiw_outputs *outputs, ttiw_draft drafts[TTIW_OUTPUT_FILES])
{
    for (int k = 0; k < TTIW_OUTPUT_FILES && outputs->files[k].path; k++) {
        TTIW_TRY(ttiw_draft_open(ctx, outputs->files[k].path, &drafts[k]));
        drafts[k].kept = false;
    }
    return TTIW_OK;
}

ttiw_status ttiw_publish_drafts(ttiw_context *ctx, const ttiw_outputs *outputs, ttiw_draft drafts[TTIW_OUTPUT_FILES])
{
    for (int k = TTIW_OUTPUT_FILES - 1; k >= 0; k--)
        if (outputs->files[k].path)
            TTIW_TRY(ttiw_draft_publish(ctx, &drafts[k], ttiw_output_size(&outputs->files[k])));
    return TTIW_OK;
}

void ttiw_close_drafts(ttiw_draft drafts[TTIW_OUTPUT_FILES])
{
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        ttiw_draft_close(&drafts[k]);
}

void ttiw_remove_parts(const ttiw_output *output)
{
    TTIW_SCOPED char *path = ttiw_format("%s" TTIW_PARTS_ENDING, output->path);
    DIR *directory = path ? opendir(path) : NULL;
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strncmp(entry->d_name, TTIW_PART_PREFIX, strlen(TTIW_PART_PREFIX)) == 0)
            unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
    rmdir(path);
}

int64_t ttiw_output_size(const ttiw_output *output)
{
    return ttiw_writer_offset(&output->writer, output->writer.traces);
}

int64_t ttiw_output_bytes(const ttiw_outputs *outputs)
{
    int64_t bytes = 0;
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        bytes += ttiw_output_size(&outputs->files[k]);
    return bytes;
}

/* A stopped run's draft already holds some of the room. */
static double bytes_to_come(const ttiw_output *output)
{
    enum { BLOCK_BYTES = 512 };
    char draft[PATH_MAX];
    struct stat about;
    snprintf(draft, sizeof draft, "%s" TTIW_DRAFT_ENDING, output->path);
    return (double)ttiw_output_size(output) - (stat(draft, &about) == 0 ? (double)about.st_blocks * BLOCK_BYTES : 0);
}

void ttiw_warn_of_disk_space(ttiw_context *ctx, const ttiw_outputs *outputs)
{
    struct statvfs disks[TTIW_OUTPUT_FILES] = {0}; /* One of no blocks is unknown. */
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        TTIW_SCOPED char *folder = outputs->files[k].path ? ttiw_path_beside(outputs->files[k].path, ".") : NULL;
        if (folder && statvfs(folder, &disks[k]) != 0)
            disks[k].f_blocks = 0;
    }
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        const double available = (double)disks[k].f_bavail * (double)disks[k].f_frsize;
        double needed = 0;
        for (int other = k; other < TTIW_OUTPUT_FILES; other++)
            if (disks[other].f_blocks > 0 && disks[other].f_fsid == disks[k].f_fsid)
                needed += bytes_to_come(&outputs->files[other]);
        if (disks[k].f_blocks > 0 && needed > available) {
            ttiw_log(ctx, TTIW_LOG_WARNING,
                     "%s: the output will not fit on its disk: it needs %.4g GB, and %.4g GB of space is free",
                     outputs->files[k].path, needed / 1e9, available / 1e9);
            return;
        }
    }
}
