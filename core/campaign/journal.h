/*
 * The restart file: which job a stopped run was doing, and which shots it had finished. It is text, and only grows:
 *
 *     ttiwave restart VERSION
 *     input HASH WHAT          for each part of the job
 *     begin
 *     on HARDWARE              whenever that changes
 *     done INDEX CHECKSUM      once the shot's bytes are durable
 */
#ifndef TTIW_JOURNAL_H
#define TTIW_JOURNAL_H

#include "base/file.h"

typedef struct ttiw_journal_entry {
    bool done;
    uint64_t checksum;
} ttiw_journal_entry;

typedef struct ttiw_journal {
    ttiw_context *ctx;
    ttiw_file file; /* Closed until there is something to add. Its size leaves out a torn last line. */
    char *path, *fingerprint, *hardware;
    bool names_hardware;
    ttiw_journal_entry *entries;
    int64_t shots;
} ttiw_journal;

/* Set ctx, shots and the strings, which it then owns. Refuses the file of another job. Close it even if this fails. */
ttiw_status ttiw_journal_open(ttiw_journal *journal, bool resume);
void ttiw_journal_close(ttiw_journal *journal);

/* Makes the entries of these shots durable. */
ttiw_status ttiw_journal_add(ttiw_journal *journal, const int64_t *shots, int64_t count);
void ttiw_journal_remove(const ttiw_journal *journal);

#endif
