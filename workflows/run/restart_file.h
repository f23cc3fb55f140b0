/*
 * The restart file: which job a stopped run was doing, and which shots it had finished. It is text, and only grows:
 *
 *     ttiwave restart VERSION
 *     input HASH WHAT          for each part of the job
 *     begin
 *     header HASH              of all the above, to tell damage from a change in the job; release 1.0 left it out
 *     plan HASH NUMBERS        what solver.accuracy chose, if the job has it, and a hash of what it chose from
 *     on HARDWARE              whenever that changes
 *     done INDEX CHECKSUM      once the shot's bytes are durable
 */
#ifndef TTIW_RESTART_FILE_H
#define TTIW_RESTART_FILE_H

#include "base/file.h"
#include "setup/setup.h"

/* A part of the job that no restart file of release 1.0 lists. */
#define TTIW_LEAD_IN_FINGERPRINT "the steps before time zero"

/* A decision as files hold it, so that the structs of the set-up are free to change. */
enum { TTIW_DECISION_NUMBERS = 16 };
typedef struct ttiw_stored_decision {
    uint64_t inputs;
    double numbers[TTIW_DECISION_NUMBERS];
} ttiw_stored_decision;

ttiw_stored_decision ttiw_store_decision(const ttiw_decision *decision);
/* Returns false, and changes nothing, if a number is out of its range. */
bool ttiw_load_decision(const ttiw_stored_decision *stored, ttiw_decision *decision);

typedef struct ttiw_restart_entry {
    bool done;
    uint64_t checksum;
} ttiw_restart_entry;

typedef struct ttiw_restart {
    ttiw_context *ctx;
    ttiw_file file; /* Closed until there is something to add. Its size leaves out a torn last line. */
    char *path, *fingerprint, *hardware;
    ttiw_decision decision; /* Written if it has an estimate. */
    bool names_hardware;    /* Whether the file's latest "on" line is this process's hardware. */
    bool is_of_release_1_0; /* Whether its shots are computed as that release did. */
    ttiw_restart_entry *entries;
    int64_t shots;
} ttiw_restart;

/* Set ctx, shots and the strings, which it then owns. Refuses the file of another job. Close it even if this fails. */
ttiw_status ttiw_restart_open(ttiw_restart *restart, bool resume);
void ttiw_restart_close(ttiw_restart *restart);

/* What the run that wrote a restart file decided. It leaves zeros if the file is absent or says nothing of that. */
void ttiw_restart_read_decision(ttiw_context *ctx, const char *path, ttiw_decision *decision);

/* Whether there is a restart file from release 1.0, with finished shots. */
bool ttiw_restart_is_of_release_1_0(ttiw_context *ctx, const char *path);

/* Makes the entries of these shots durable. */
ttiw_status ttiw_restart_add(ttiw_restart *restart, const int64_t *shots, int64_t count);
/* Whether the path still leads to the file that lists this run's shots. */
bool ttiw_restart_is_in_place(const ttiw_restart *restart);
void ttiw_restart_remove(const ttiw_restart *restart);

#endif
