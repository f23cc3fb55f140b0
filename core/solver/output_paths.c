/* Refuses an output that cannot be written, or that would replace an input, before any work is done. */
#include <stdlib.h>

#include "base/text.h"
#include "solver/outputs.h"

/* What the job calls this file, if it is an input. */
static const char *input_named(const ttiw_job *job, const ttiw_model *model, const char *path)
{
    for (int key = 0; key < TTIW_KEY_COUNT; key++) {
        const ttiw_value *value = &job->values[key];
        if (value->job_file && ttiw_same_file(value->job_file, path))
            return "the job file";
        if (key < TTIW_KEY_TRACES && value->path && ttiw_same_file(value->path, path))
            return ttiw_key_rules[key].name;
    }
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) /* An RSF header names a second file. */
        if (model->volumes[k].file.path && ttiw_same_file(model->volumes[k].file.path, path))
            return ttiw_key_rules[model->keys[k]].name;
    return NULL;
}

/* One job may model records and then migrate them, but must never model over records from the field. */
static bool is_modelled_again(ttiw_key key, const char *path, const char *input)
{
    return key == TTIW_KEY_TRACES && input == ttiw_key_rules[TTIW_KEY_DATA].name &&
           ttiw_segy_is_titled(path, "ttiwave: " TTIW_MODELLED);
}

static ttiw_status check_path(const ttiw_job *job, const ttiw_job *given, const ttiw_model *model, ttiw_key key,
                              const char *extensions, const char *advice)
{
    static const char *const endings[] = {"", TTIW_DRAFT_ENDING, TTIW_JOURNAL_ENDING};
    const char *path = ttiw_job_value(job, key)->path;
    if (!path)
        return TTIW_OK;
    for (size_t k = 0; k < TTIW_LENGTH(endings); k++) {
        TTIW_SCOPED char *name = ttiw_format("%s%s", path, endings[k]);
        if (!name)
            return ttiw_out_of_memory(job->ctx);
        const char *input = input_named(given, model, name);
        if (input && !is_modelled_again(key, name, input))
            return ttiw_reject(
                job, key, "%s is also an input (%s), and would be overwritten; choose another name, or move it away",
                name, input);
        TTIW_TRY(ttiw_blame(job, key, ttiw_check_writable(job->ctx, name)));
    }
    return ttiw_has_extension(path, extensions)
               ? TTIW_OK
               : ttiw_reject(job, key, "the name must end in %s, which chooses the format", advice);
}

/* Neither need exist yet. */
static bool same_place(const char *a, const char *b)
{
    TTIW_SCOPED char *first = ttiw_path_beside(a, "."), *second = ttiw_path_beside(b, ".");
    return first && second && ttiw_same_file(first, second) && strcmp(basename(a), basename(b)) == 0;
}

ttiw_status ttiw_check_output_paths(const ttiw_job *job, const ttiw_job *given, const ttiw_model *model)
{
    static const ttiw_key keys[] = {TTIW_KEY_TRACES, TTIW_KEY_SNAPSHOTS, TTIW_KEY_IMAGE, TTIW_KEY_RAW_IMAGE,
                                    TTIW_KEY_ILLUMINATION};
    TTIW_TRY(check_path(job, given, model, TTIW_KEY_TRACES, "npy|sgy|segy|su", ".npy, .sgy, .segy or .su"));
    TTIW_TRY(check_path(job, given, model, TTIW_KEY_SNAPSHOTS, "npy|rsf", ".npy or .rsf"));
    for (ttiw_key key = TTIW_KEY_IMAGE; key <= TTIW_KEY_ILLUMINATION; key++)
        TTIW_TRY(check_path(job, given, model, key, "npy|rsf|sgy|segy|su", ".sgy, .segy, .su, .rsf or .npy"));
    for (const ttiw_key *key = keys; key < keys + TTIW_LENGTH(keys); key++) {
        for (const ttiw_key *other = keys; other < key; other++) {
            const char *one = ttiw_job_value(job, *key)->path, *another = ttiw_job_value(job, *other)->path;
            if (one && another && same_place(one, another))
                return ttiw_reject(job, *key, "%s names the same file", ttiw_key_rules[*other].name);
        }
    }
    if (ttiw_job_given(job, TTIW_KEY_SNAPSHOTS) && !ttiw_job_given(job, TTIW_KEY_SNAPSHOT_INTERVAL))
        return ttiw_missing(job, TTIW_KEY_SNAPSHOT_INTERVAL, "output.snapshots needs it");
    return TTIW_OK;
}
