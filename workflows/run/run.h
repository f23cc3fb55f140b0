/*
 * A run works through a survey shot by shot, and writes files, in such a way that it can stop anywhere and resume.
 * One process leads, which under MPI is rank 0: it locks the outputs, keeps the restart file and hands out the shots.
 * Every process makes the results of its own shots durable before they are listed as finished.
 */
#ifndef TTIW_RUN_H
#define TTIW_RUN_H

#include "workflows/run/restart_file.h"
#include "workflows/run/solver.h"

/*
 * Hosts that cache a file's pages can undo each other's writes, so only the leader's host writes the drafts. Under MPI
 * the command gives each process elsewhere a detour: files of its own, which it later copies in on the leader.
 */
typedef struct ttiw_detour ttiw_detour;
struct ttiw_detour {
    /* Gives the file that takes these bytes of an output, at the offsets that they will have in its draft. */
    ttiw_status (*file_for)(ttiw_context *ctx, ttiw_detour *detour, int output, int64_t offset, int64_t size,
                            const ttiw_file **file);
};

struct ttiw_run {
    ttiw_solver *solver;
    bool leads;
    ttiw_restart restart;
    int64_t done; /* How many shots are finished; for an inversion, how many rows of its history are saved. */
    int64_t next; /* No shot before this is still to be handed out. */

    /* The inodes of the drafts that the leader has locked. It holds them open, so no other file can have these. */
    uint64_t drafts[TTIW_OUTPUT_FILES];

    const ttiw_file *shared[TTIW_OUTPUT_FILES]; /* The drafts that shots are written straight into, or NULLs. */
    ttiw_detour *detour;                        /* NULL on the leader's host. */
};

/* Close the run even if this fails. That leaves files behind only if they hold finished shots. */
ttiw_status ttiw_run_open(ttiw_solver *solver, bool leads, ttiw_run **out);
void ttiw_run_close(ttiw_run **run);
#define TTIW_SCOPED_RUN __attribute__((cleanup(ttiw_run_close)))

/* A whole run, in this one process. */
ttiw_status ttiw_run_alone(ttiw_solver *solver);

/* ---- The parts of a run, for code that shares it among processes ---- */

/* Hands out up to `most` shots. None are left if the count is 0. */
void ttiw_run_assign(ttiw_run *run, int64_t most, ttiw_assignment *assignment);
/* Lists shots as finished. It is quick and reports no progress, so a progress callback may call it. */
ttiw_status ttiw_run_record(ttiw_run *run, const ttiw_assignment *assignment);
/* Fails if someone has removed the leader's drafts. The files of those names are then another run's, or nobody's. */
ttiw_status ttiw_run_check_drafts(const ttiw_run *run);
/* Any slow work that the shots recorded so far call for. */
ttiw_status ttiw_run_combine(ttiw_run *run);
/* Gives the outputs their names, once every shot is recorded. */
ttiw_status ttiw_run_publish(ttiw_run *run);
/* Adds to a failure's message how many shots are safe. If any is, the failure no longer counts as a refusal. */
ttiw_status ttiw_run_status(const ttiw_run *run, ttiw_status status);
/* A refusal tells the caller that nothing was written, so once something has been, it becomes a failure. */
ttiw_status ttiw_status_after_writing(ttiw_status status);

/* ---- For a workflow's work ---- */

/* As ttiw_writer_put, into a shared draft or by the detour. Any one thread may call it, with a context of its own. */
ttiw_status ttiw_run_put(ttiw_context *ctx, const ttiw_run *run, int output, int64_t first, int64_t count,
                         const ttiw_trace_header *headers, const float *samples);

/* ---- For a workflow's open ---- */

/* Call it with the outputs locked. It takes over the fingerprint, which is NULL if memory ran out. */
ttiw_status ttiw_run_open_restart(ttiw_run *run, char *fingerprint);
/* Says what is resumed. Call it once `done` counts those of the `listed` shots whose results are intact. */
void ttiw_run_resume(ttiw_run *run, int64_t listed);
/* How many shots the restart file lists as finished. */
int64_t ttiw_count_listed(const ttiw_restart *restart);

#endif
