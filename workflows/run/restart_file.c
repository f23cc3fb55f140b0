#include "workflows/run/restart_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "io/draft.h"

enum { FORMAT_VERSION = 1, HASH_DIGITS = 16, HASH_LINE_BYTES = 32, LARGEST_FILE = 1 << 30 };

#define TITLE "ttiwave restart "
#define BEGIN "\nbegin\n"
#define HEADER_HASH "header "
#define WAY_OUT "set output.resume = no to discard the finished shots and start again"

static const char *after(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

/* Appends the WHAT of each "HASH WHAT" line that `others` lacks. Each of `lines` starts with `prefix`. */
static void list_changes(const char *lines, const char *prefix, const char *others, char *changed, size_t size)
{
    for (size_t length; *lines; lines += length + (lines[length] != 0)) {
        length = strcspn(lines, "\n");
        const size_t skipped = TTIW_MIN(strlen(prefix), length), title = TTIW_MIN(skipped + HASH_DIGITS + 1, length),
                     used = strlen(changed);
        if (!memmem(others, strlen(others), lines + skipped, length - skipped) &&
            !memmem(changed, used, lines + title, length - title))
            snprintf(changed + used, size - used, "%s%.*s", used ? "; " : "", (int)TTIW_MIN(length - title, size),
                     lines + title);
    }
}

static ttiw_status check_inputs(const ttiw_restart *restart, const char *inputs)
{
    char changed[512] = "";
    list_changes(restart->fingerprint, "", inputs, changed, sizeof changed);
    list_changes(inputs, "input ", restart->fingerprint, changed, sizeof changed);
    if (changed[0])
        return ttiw_refuse(restart->ctx,
                           "%s holds shots from a stopped run, and since then the job has changed in: %s. Put "
                           "that back to resume, or " WAY_OUT,
                           restart->path, changed);
    return TTIW_OK;
}

static void read_entries(ttiw_restart *restart, char *text)
{
    const char *hardware = NULL;
    for (char *line, *end; (line = ttiw_next_line(&text));) {
        hardware = after(line, "on ") ? after(line, "on ") : hardware;
        long long shot = after(line, "done ") ? strtoll(after(line, "done "), &end, 10) : -1;
        if (shot >= 0 && shot < restart->shots)
            restart->entries[shot] = (ttiw_restart_entry){true, strtoull(end, NULL, 16)};
    }
    restart->names_hardware = hardware && strcmp(hardware, restart->hardware) == 0;
    if (hardware && !restart->names_hardware)
        ttiw_log(restart->ctx, TTIW_LOG_WARNING,
                 "resuming on other hardware: the run began on %.300s, and goes on with %s, so "
                 "round-off may differ between its shots",
                 hardware, restart->hardware);
}

static void format_hash_line(const char *header, size_t length, char line[HASH_LINE_BYTES])
{
    snprintf(line, HASH_LINE_BYTES, HEADER_HASH "%016" PRIx64 "\n", ttiw_hash(0, header, length));
}

/* This job's lines, up to and including that of their hash. To free(); NULL if memory ran out. */
static char *format_header(const ttiw_restart *restart)
{
    TTIW_SCOPED char *text = ttiw_format(TITLE "%d", FORMAT_VERSION);
    for (const char *line = restart->fingerprint, *end; text && (end = strchr(line, '\n')); line = end + 1) {
        TTIW_SCOPED char *shorter = text;
        text = ttiw_format("%s\ninput %.*s", shorter, (int)(end - line), line);
    }
    TTIW_SCOPED char *header = text ? ttiw_format("%s" BEGIN, text) : NULL;
    if (!header)
        return NULL;
    char hash[HASH_LINE_BYTES];
    format_hash_line(header, strlen(header), hash);
    return ttiw_format("%s%s", header, hash);
}

/* Whether the lines before `begin` have their form, and their hash if the file has one. */
static bool is_sound(const char *text, const char *begin)
{
    const char *line = after(text, TITLE "1"), *next = begin + strlen(BEGIN);
    for (; line && line < begin; line += strcspn(line, "\n")) {
        line = after(line, "\ninput ");
        if (!line || strspn(line, "0123456789abcdef") != HASH_DIGITS || line[HASH_DIGITS] != ' ')
            return false;
    }
    for (const char *letter = text; letter < begin; letter++)
        if (*letter != '\n' && (*letter < ' ' || *letter > '~'))
            return false;
    char hash[HASH_LINE_BYTES];
    format_hash_line(text, (size_t)(next - text), hash);
    return line && (!after(next, HEADER_HASH) || !strchr(next, '\n') || after(next, hash));
}

/* Finds where the entries start, if the header is this job's. Leaves NULL if it was cut off before the first shot. */
static ttiw_status check_header(const ttiw_restart *restart, char *text, size_t size, char **entries)
{
    ttiw_context *ctx = restart->ctx;
    if (after(text, TITLE) && strtol(text + strlen(TITLE), NULL, 10) > FORMAT_VERSION)
        return ttiw_refuse(ctx, "%s is from a later version of ttiwave; resume with that, or " WAY_OUT, restart->path);
    TTIW_SCOPED char *ours = format_header(restart);
    if (!ours)
        return ttiw_out_of_memory(ctx);
    const char *hash = strstr(ours, BEGIN) + strlen(BEGIN);
    if ((*entries = memmem(text, size, hash, strlen(hash)))) {
        if (!after(text, ours))
            ttiw_log(ctx, TTIW_LOG_WARNING,
                     "the header of %s is damaged, but its hash is this job's, so its shots are kept", restart->path);
        return TTIW_OK;
    }
    char *begin = strstr(text, BEGIN);
    if (!begin && !memmem(text, size, "\ndone ", strlen("\ndone ")))
        return strncmp(text, TITLE, TTIW_MIN(strlen(text), strlen(TITLE))) == 0
                   ? TTIW_OK
                   : ttiw_refuse(ctx, "%s is not a restart file; move it away, or " WAY_OUT, restart->path);
    if (!begin || !(strncmp(text, ours, (size_t)(hash - ours)) == 0 || is_sound(text, begin)))
        return ttiw_refuse(ctx,
                           "the header of %s is damaged, so there is no telling which job its shots belong to; "
                           "restore the file, or " WAY_OUT,
                           restart->path);
    *begin = 0;
    *entries = begin + 1;
    const char *inputs = strchr(text, '\n');
    return check_inputs(restart, inputs ? inputs + 1 : "");
}

static ttiw_status read_text(ttiw_context *ctx, const char *path, char **text, int64_t *size)
{
    TTIW_TRY(ttiw_read_whole_file(ctx, path, LARGEST_FILE, text, size));
    (*text)[*size] = 0;
    return TTIW_OK;
}

static ttiw_status read_existing(ttiw_restart *restart)
{
    TTIW_SCOPED char *text = NULL;
    char *entries = NULL;
    int64_t size = 0;
    TTIW_TRY(read_text(restart->ctx, restart->path, &text, &size));
    TTIW_TRY(check_header(restart, text, (size_t)size, &entries));
    if (!entries)
        return TTIW_OK;
    char *end = strrchr(entries, '\n') + 1;
    *end = 0;
    restart->file.size = end - text;
    read_entries(restart, entries);
    return TTIW_OK;
}

ttiw_stored_decision ttiw_store_decision(const ttiw_decision *decision)
{
    const ttiw_numerics *n = &decision->numerics;
    const ttiw_estimate *e = &decision->estimate;
    return (ttiw_stored_decision){decision->inputs,
                                  {n->scheme.id, n->scheme.order, n->scheme.weights, n->spacing[0], n->spacing[1],
                                   n->spacing[2], n->stretch, n->low_pass, n->remove_dispersion, n->layer.thin,
                                   n->layer.error, n->directional_limit, e->error, e->outcome, e->without_slow_wave,
                                   e->wavelength}};
}

bool ttiw_load_decision(const ttiw_stored_decision *stored, ttiw_decision *decision)
{
    const double *v = stored->numbers;
    for (int k = 0; k < TTIW_DECISION_NUMBERS; k++)
        if (!(v[k] >= 0))
            return false;
    const double scheme = v[0], order = v[1], weights = v[2], outcome = v[13];
    if (scheme > TTIW_SCHEME_COLLOCATED || order < 2 || order > 2 * TTIW_MAX_RADIUS || weights >= TTIW_WEIGHT_SETS ||
        outcome > TTIW_HELD_BY_KEYS)
        return false;
    decision->inputs = stored->inputs;
    decision->numerics = (ttiw_numerics){.scheme = {(int32_t)scheme, (int)order, (ttiw_weights)weights},
                                         .spacing = {v[3], v[4], v[5]},
                                         .stretch = v[6] != 0,
                                         .low_pass = v[7] != 0,
                                         .remove_dispersion = v[8] != 0,
                                         .layer = {.thin = v[9] != 0, .error = v[10]},
                                         .directional_limit = v[11] != 0};
    decision->estimate = (ttiw_estimate){
        .error = v[12], .outcome = (ttiw_outcome)outcome, .without_slow_wave = v[14] != 0, .wavelength = v[15]};
    return true;
}

static uint64_t hash_decision(const ttiw_stored_decision *stored)
{
    return ttiw_hash(stored->inputs, stored->numbers, sizeof stored->numbers);
}

/* The line ends with a hash, since a damaged number could still be in its range. */
static char *format_decision(const ttiw_decision *decision)
{
    const ttiw_stored_decision stored = ttiw_store_decision(decision);
    char text[TTIW_DECISION_NUMBERS * 32] = "";
    for (int k = 0; k < TTIW_DECISION_NUMBERS; k++)
        snprintf(text + strlen(text), sizeof text - strlen(text), " %.17g", stored.numbers[k]);
    return ttiw_format("plan %016" PRIx64 "%s %016" PRIx64 "\n", stored.inputs, text, hash_decision(&stored));
}

void ttiw_restart_read_decision(ttiw_context *ctx, const char *path, ttiw_decision *decision)
{
    TTIW_SCOPED char *text = NULL;
    *decision = (ttiw_decision){0};
    char *next = read_text(ctx, path, &text, &(int64_t){0}) == TTIW_OK ? strstr(text, "\nplan ") : NULL;
    if (!next)
        return;
    ttiw_stored_decision stored = {strtoull(next + strlen("\nplan "), &next, 16)};
    for (int k = 0; k < TTIW_DECISION_NUMBERS; k++)
        stored.numbers[k] = strtod(next, &next);
    ttiw_decision loaded;
    if (ttiw_load_decision(&stored, &loaded) && strtoull(next, NULL, 16) == hash_decision(&stored))
        *decision = loaded;
}

bool ttiw_restart_is_of_release_1_0(ttiw_context *ctx, const char *path)
{
    TTIW_SCOPED char *text = NULL;
    return access(path, F_OK) == 0 && read_text(ctx, path, &text, &(int64_t){0}) == TTIW_OK &&
           strstr(text, "\ndone ") && !strstr(text, "\n" HEADER_HASH) && !strstr(text, TTIW_LEAD_IN_FINGERPRINT);
}

ttiw_status ttiw_restart_open(ttiw_restart *restart, bool resume)
{
    restart->entries = calloc((size_t)restart->shots, sizeof *restart->entries);
    if (!restart->entries || !restart->path || !restart->fingerprint || !restart->hardware)
        return ttiw_out_of_memory(restart->ctx);
    if (!resume)
        ttiw_restart_remove(restart);
    return resume && access(restart->path, F_OK) == 0 ? read_existing(restart) : TTIW_OK;
}

void ttiw_restart_close(ttiw_restart *restart)
{
    ttiw_file_close(&restart->file);
    free(restart->path);
    free(restart->fingerprint);
    free(restart->hardware);
    free(restart->entries);
}

static ttiw_status append(ttiw_restart *restart, char *text)
{
    TTIW_SCOPED char *owned = text;
    if (!owned)
        return ttiw_out_of_memory(restart->ctx);
    TTIW_TRY(ttiw_file_write(restart->ctx, &restart->file, restart->file.size, owned, strlen(owned)));
    restart->file.size += (int64_t)strlen(owned);
    return TTIW_OK;
}

static ttiw_status start_writing(ttiw_restart *restart)
{
    ttiw_file *file = &restart->file;
    file->descriptor = open(restart->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file->descriptor < 0)
        return ttiw_fail(restart->ctx, TTIW_ERR_IO, "cannot create %s: %m", restart->path);
    if (!(file->path = strdup(restart->path))) {
        close(file->descriptor);
        return ttiw_out_of_memory(restart->ctx);
    }
    if (ftruncate(file->descriptor, file->size) != 0)
        return ttiw_fail(restart->ctx, TTIW_ERR_IO, "cannot write %s: %m", restart->path);
    ttiw_sync_directory(restart->path);
    if (file->size == 0) {
        char *header = format_header(restart);
        /* Only the lack of a hash tells the next run to compute as release 1.0 did. */
        if (header && restart->is_of_release_1_0)
            strstr(header, BEGIN)[strlen(BEGIN)] = 0;
        TTIW_TRY(append(restart, header));
        if (restart->decision.estimate.wavelength > 0)
            TTIW_TRY(append(restart, format_decision(&restart->decision)));
    }
    return restart->names_hardware ? TTIW_OK : append(restart, ttiw_format("on %s\n", restart->hardware));
}

ttiw_status ttiw_restart_add(ttiw_restart *restart, const int64_t *shots, int64_t count)
{
    if (!restart->file.path)
        TTIW_TRY(start_writing(restart));
    for (int64_t k = 0; k < count; k++)
        TTIW_TRY(append(
            restart, ttiw_format("done %" PRId64 " %016" PRIx64 "\n", shots[k], restart->entries[shots[k]].checksum)));
    return ttiw_file_sync(restart->ctx, &restart->file);
}

bool ttiw_restart_is_in_place(const ttiw_restart *restart)
{
    struct stat opened, named;
    return lstat(restart->path, &named) == 0 &&
           (!restart->file.path || (fstat(restart->file.descriptor, &opened) == 0 && opened.st_ino == named.st_ino));
}

void ttiw_restart_remove(const ttiw_restart *restart)
{
    unlink(restart->path);
}
