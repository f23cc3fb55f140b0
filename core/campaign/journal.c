#include "campaign/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "io/draft.h"

enum { FORMAT_VERSION = 1, HASH_DIGITS = 16, LARGEST_FILE = 1 << 30 };

#define TITLE "ttiwave restart "
#define WAY_OUT "set output.resume = no to discard the finished shots and start again"

static const char *after(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

/* Names each part of `lines` that `others` lacks, or has with another hash. Each line of `lines` starts with `prefix`.
 */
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

static ttiw_status check_inputs(const ttiw_journal *journal, const char *inputs)
{
    char changed[512] = "";
    list_changes(journal->fingerprint, "", inputs, changed, sizeof changed);
    list_changes(inputs, "input ", journal->fingerprint, changed, sizeof changed);
    if (changed[0])
        return ttiw_refuse(journal->ctx,
                           "%s holds shots from a stopped run, and since then the job has changed in: %s. Put "
                           "that back to resume, or " WAY_OUT,
                           journal->path, changed);
    return TTIW_OK;
}

static void read_entries(ttiw_journal *journal, char *text)
{
    const char *hardware = NULL;
    for (char *line, *end; (line = ttiw_next_line(&text));) {
        hardware = after(line, "on ") ? after(line, "on ") : hardware;
        long long shot = after(line, "done ") ? strtoll(after(line, "done "), &end, 10) : -1;
        if (shot >= 0 && shot < journal->shots)
            journal->entries[shot] = (ttiw_journal_entry){true, strtoull(end, NULL, 16)};
    }
    journal->names_hardware = hardware && strcmp(hardware, journal->hardware) == 0;
    if (hardware && !journal->names_hardware)
        ttiw_log(journal->ctx, TTIW_LOG_WARNING,
                 "resuming on other hardware: the run began on %.300s, and goes on with %s, so "
                 "round-off may differ between its shots",
                 hardware, journal->hardware);
}

static ttiw_status read_journal(ttiw_journal *journal)
{
    TTIW_SCOPED char *text = NULL;
    int64_t size = 0;
    TTIW_TRY(ttiw_read_whole_file(journal->ctx, journal->path, LARGEST_FILE, &text, &size));
    text[size] = 0;
    char *last = strrchr(text, '\n'), *entries = strstr(text, "\nbegin\n");
    if (strncmp(text, TITLE, TTIW_MIN(strlen(text), strlen(TITLE))) != 0)
        return ttiw_refuse(journal->ctx, "%s is not a restart file; move it away, or " WAY_OUT, journal->path);
    if (last && last > text + strlen(TITLE) && strtol(text + strlen(TITLE), NULL, 10) != FORMAT_VERSION)
        return ttiw_refuse(journal->ctx, "%s is from a later version of ttiwave; resume with that, or " WAY_OUT,
                           journal->path);
    if (!last || !entries)
        return TTIW_OK; /* Cut off before its first shot. */
    last[1] = 0;
    journal->file.size = last + 1 - text;
    char *inputs = strchr(text, '\n') + 1;
    *entries++ = 0;
    TTIW_TRY(check_inputs(journal, inputs));
    read_entries(journal, entries);
    return TTIW_OK;
}

ttiw_status ttiw_journal_open(ttiw_journal *journal, bool resume)
{
    journal->entries = calloc((size_t)journal->shots, sizeof *journal->entries);
    if (!journal->entries || !journal->path || !journal->fingerprint || !journal->hardware)
        return ttiw_out_of_memory(journal->ctx);
    if (!resume)
        ttiw_journal_remove(journal);
    return resume && access(journal->path, F_OK) == 0 ? read_journal(journal) : TTIW_OK;
}

void ttiw_journal_close(ttiw_journal *journal)
{
    ttiw_file_close(&journal->file);
    free(journal->path);
    free(journal->fingerprint);
    free(journal->hardware);
    free(journal->entries);
}

static ttiw_status append(ttiw_journal *journal, char *text)
{
    TTIW_SCOPED char *owned = text;
    if (!owned)
        return ttiw_out_of_memory(journal->ctx);
    TTIW_TRY(ttiw_file_write(journal->ctx, &journal->file, journal->file.size, owned, strlen(owned)));
    journal->file.size += (int64_t)strlen(owned);
    return TTIW_OK;
}

static ttiw_status start_writing(ttiw_journal *journal)
{
    ttiw_file *file = &journal->file;
    file->descriptor = open(journal->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file->descriptor < 0)
        return ttiw_fail(journal->ctx, TTIW_ERR_IO, "cannot create %s: %m", journal->path);
    if (!(file->path = strdup(journal->path))) {
        close(file->descriptor);
        return ttiw_out_of_memory(journal->ctx);
    }
    if (ftruncate(file->descriptor, file->size) != 0)
        return ttiw_fail(journal->ctx, TTIW_ERR_IO, "cannot write %s: %m", journal->path);
    ttiw_sync_directory(journal->path);
    if (file->size == 0) {
        TTIW_TRY(append(journal, ttiw_format(TITLE "%d\n", FORMAT_VERSION)));
        for (const char *line = journal->fingerprint, *end; line && (end = strchr(line, '\n')); line = end + 1)
            TTIW_TRY(append(journal, ttiw_format("input %.*s\n", (int)(end - line), line)));
        TTIW_TRY(append(journal, strdup("begin\n")));
    }
    return journal->names_hardware ? TTIW_OK : append(journal, ttiw_format("on %s\n", journal->hardware));
}

ttiw_status ttiw_journal_add(ttiw_journal *journal, const int64_t *shots, int64_t count)
{
    if (!journal->file.path)
        TTIW_TRY(start_writing(journal));
    for (int64_t k = 0; k < count; k++)
        TTIW_TRY(append(
            journal, ttiw_format("done %" PRId64 " %016" PRIx64 "\n", shots[k], journal->entries[shots[k]].checksum)));
    return ttiw_file_sync(journal->ctx, &journal->file);
}

void ttiw_journal_remove(const ttiw_journal *journal)
{
    unlink(journal->path);
}
