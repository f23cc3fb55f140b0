#include "io/segy_set.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_pattern(const char *path)
{
    return strpbrk(path, "*?[") && access(path, F_OK) != 0;
}

/* Returns glob's status. The folders that exist as they are spelt, such as the job's own, are not patterns. */
static int expand(const char *pattern, glob_t *found)
{
    TTIW_SCOPED char *folder = strdup(pattern), *escaped = malloc(2 * strlen(pattern) + 1);
    if (!folder || !escaped)
        return GLOB_NOSPACE;
    size_t literal = 0, length = 0;
    for (char *slash; !literal && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        literal = access(folder, F_OK) == 0 ? strlen(folder) : 0;
    }
    for (size_t k = 0; k == 0 || pattern[k - 1]; k++) {
        if (k < literal && strchr("*?[\\", pattern[k]))
            escaped[length++] = '\\';
        escaped[length++] = pattern[k];
    }
    return glob(escaped, GLOB_NOSORT, NULL, found);
}

bool ttiw_names_any_file(const char *pattern)
{
    if (!is_pattern(pattern))
        return access(pattern, F_OK) == 0;
    glob_t found __attribute__((cleanup(globfree))) = {0};
    return expand(pattern, &found) != GLOB_NOMATCH;
}

bool ttiw_pattern_names(const char *pattern, const char *path)
{
    if (!is_pattern(pattern))
        return false;
    TTIW_SCOPED char *first = ttiw_path_beside(pattern, "."), *second = ttiw_path_beside(path, ".");
    bool named = first && second && ttiw_same_file(first, second) && !fnmatch(basename(pattern), basename(path), 0);
    glob_t found __attribute__((cleanup(globfree))) = {0};
    for (size_t k = 0, listed = expand(pattern, &found) == 0; listed && k < found.gl_pathc; k++)
        named |= ttiw_same_file(found.gl_pathv[k], path);
    return named;
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const ttiw_segy_member *)left)->path, ((const ttiw_segy_member *)right)->path);
}

static ttiw_status list_members(ttiw_segy_set *set, const char *pattern)
{
    glob_t found __attribute__((cleanup(globfree))) = {0};
    const bool many = is_pattern(pattern);
    const int failure = many ? expand(pattern, &found) : 0;
    if (failure)
        return failure == GLOB_NOSPACE ? ttiw_out_of_memory(set->ctx)
                                       : ttiw_refuse(set->ctx, "%s: no file has such a name", pattern);
    const size_t count = many ? found.gl_pathc : 1;
    if (!(set->members = calloc(count, sizeof *set->members)))
        return ttiw_out_of_memory(set->ctx);
    set->count = (int64_t)count;
    for (size_t k = 0; k < count; k++)
        if (!(set->members[k].path = strdup(many ? found.gl_pathv[k] : pattern)))
            return ttiw_out_of_memory(set->ctx);
    qsort(set->members, count, sizeof *set->members, by_name);
    return TTIW_OK;
}

static void leave_current(ttiw_segy_set *set)
{
    ttiw_file *file = &set->members[set->current].file;
    const ttiw_file closed = {.size = file->size, .modified = file->modified};
    if (set->current > 0) {
        ttiw_file_close(file);
        *file = closed;
    }
    set->current = 0;
}

ttiw_status ttiw_segy_set_open(ttiw_context *ctx, const char *pattern, const ttiw_file_hints *hints, ttiw_segy_set *set)
{
    *set = (ttiw_segy_set){ctx};
    TTIW_TRY(list_members(set, pattern));
    for (int64_t k = 0; k < set->count; k++) {
        ttiw_segy_member *member = &set->members[k];
        leave_current(set);
        TTIW_TRY(ttiw_file_open(ctx, member->path, &member->file));
        set->current = k;
        TTIW_TRY(ttiw_name_foreign_format(
            ctx, member->path,
            ttiw_segy_inspect(ctx, &member->file, ttiw_format_of(member->path) == TTIW_SU, hints, &member->segy)));
        TTIW_TRY(ttiw_segy_check_floats(ctx, &member->segy, hints));
        member->first = set->traces;
        set->traces += member->segy.traces;
    }
    return TTIW_OK;
}

void ttiw_segy_set_close(ttiw_segy_set *set)
{
    for (int64_t k = 0; k < set->count; k++) {
        ttiw_segy_release(&set->members[k].segy);
        ttiw_file_close(&set->members[k].file);
        free(set->members[k].path);
    }
    free(set->members);
    *set = (ttiw_segy_set){0};
}

const ttiw_segy_member *ttiw_segy_set_member(const ttiw_segy_set *set, int64_t trace)
{
    int64_t low = 0;
    for (int64_t high = set->count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        if (set->members[middle].first <= trace)
            low = middle;
        else
            high = middle;
    }
    return &set->members[low];
}

ttiw_status ttiw_segy_set_check(const ttiw_segy_set *set)
{
    const ttiw_file *file = &set->members[set->current].file;
    return ttiw_reread_status(set->ctx, file, ttiw_check_unchanged(file));
}

ttiw_status ttiw_segy_set_seek(ttiw_segy_set *set, int64_t trace, const ttiw_segy_member **member)
{
    *member = ttiw_segy_set_member(set, trace);
    const int64_t wanted = *member - set->members;
    if (wanted == set->current)
        return TTIW_OK;
    TTIW_TRY(ttiw_segy_set_check(set));
    leave_current(set);
    ttiw_file *file = &set->members[wanted].file;
    const ttiw_file before = *file;
    const ttiw_status status = wanted > 0 ? ttiw_file_open(set->ctx, (*member)->path, file) : TTIW_OK;
    if (status != TTIW_OK)
        return status == TTIW_ERR_INPUT ? TTIW_ERR_IO : status;
    file->size = before.size;
    file->modified = before.modified;
    set->current = wanted;
    return ttiw_segy_set_check(set);
}
