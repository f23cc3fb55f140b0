/*
 * The restart file says which job a stopped inversion was doing. The state beside it is replaced whole after each
 * iteration, and is in the machine's own byte order:
 *
 *     header     a title with the format's version, a hash of the job, the stage, and the counts of what follows
 *     history    a ttiw_iteration for each row of the misfit's file
 *     volumes    float32: the unknowns, their gradient, the band's start, the gains, and then each pair of L-BFGS
 *     hash       of all the above
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "workflows/inversion/iterations.h"

#define TITLE "ttiwave inversion 1\n"
#define STATE_ENDING ".state"

typedef struct header {
    char title[24];
    uint64_t job;
    ttiw_stage stage;
    double value;
    int64_t pairs, rows;
} header;

_Static_assert(sizeof(header) == 264 && sizeof(ttiw_iteration) == 48, "the format has changed, and needs a new title");

typedef struct piece {
    void *data;
    size_t size;
} piece;

enum { MOST_PIECES = 6 + 2 * TTIW_LBFGS_PAIRS };

static int list_pieces(const ttiw_iterations *work, header *h, piece pieces[MOST_PIECES])
{
    const ttiw_lbfgs *l = &work->lbfgs;
    const size_t vector = (size_t)l->count * sizeof(float);
    const piece fixed[] = {{h, sizeof *h},
                           {work->run.solver->history, (size_t)h->rows * sizeof(ttiw_iteration)},
                           {l->point, vector},
                           {l->gradient, vector},
                           {work->band_start, vector},
                           {work->preconditioner.gains, (size_t)work->unknowns.nodes * sizeof(float)}};
    int count = TTIW_LENGTH(fixed);
    memcpy(pieces, fixed, sizeof fixed);
    for (int k = 0; k < h->pairs; k++) {
        pieces[count++] = (piece){l->steps[k], vector};
        pieces[count++] = (piece){l->changes[k], vector};
    }
    return count;
}

static char *name_state(const ttiw_iterations *work)
{
    return ttiw_format("%s" STATE_ENDING, work->run.solver->outputs.files[0].path);
}

static uint64_t hash_job(const ttiw_iterations *work)
{
    return ttiw_hash(0, work->run.restart.fingerprint, strlen(work->run.restart.fingerprint));
}

ttiw_status ttiw_save_state(ttiw_iterations *work)
{
    ttiw_context *ctx = work->run.solver->ctx;
    TTIW_TRY(ttiw_restart_add(&work->run.restart, NULL, 0));
    header h = {
        TITLE, hash_job(work), work->stage, work->lbfgs.value, work->lbfgs.pairs, work->run.solver->history_count};
    TTIW_SCOPED char *path = name_state(work);
    if (!path)
        return ttiw_out_of_memory(ctx);
    TTIW_SCOPED_DRAFT ttiw_draft draft = {0};
    TTIW_TRY(ttiw_draft_open(ctx, path, &draft));
    draft.kept = false;
    piece pieces[MOST_PIECES];
    int64_t offset = 0;
    uint64_t hash = 0;
    for (int k = 0, count = list_pieces(work, &h, pieces); k < count; offset += (int64_t)pieces[k++].size) {
        hash = ttiw_hash(hash, pieces[k].data, pieces[k].size);
        TTIW_TRY(ttiw_file_write(ctx, &draft.file, offset, pieces[k].data, pieces[k].size));
    }
    TTIW_TRY(ttiw_file_write(ctx, &draft.file, offset, &hash, sizeof hash));
    TTIW_TRY(ttiw_draft_publish(ctx, &draft, offset + (int64_t)sizeof hash));
    work->run.done = h.rows;
    return TTIW_OK;
}

static ttiw_status make_room_for_history(ttiw_solver *solver, int64_t rows)
{
    for (; solver->history_count < rows; solver->history_count++) {
        if (!ttiw_grow(&solver->history, solver->history_count, sizeof *solver->history))
            return ttiw_out_of_memory(solver->ctx);
        solver->history[solver->history_count] = (ttiw_iteration){0};
    }
    return TTIW_OK;
}

static ttiw_status refuse_state(ttiw_context *ctx, const char *path, const char *alternative)
{
    return ttiw_refuse(ctx,
                       "%s is damaged%s; restore it, or set output.resume = no to start again. The models of its "
                       "iterations are still in their folder",
                       path, alternative);
}

/* Whether the header could be this job's, in a file of this size. Its counts decide what is allocated and read. */
static bool is_sound(const ttiw_iterations *work, header *h, int64_t size)
{
    const ttiw_stage *stage = &h->stage;
    if (h->pairs < 0 || h->pairs > TTIW_LBFGS_PAIRS || h->rows < 1 || h->rows > size || stage->band < 0 ||
        stage->band >= ttiw_count_bands(&work->run.solver->settings.inversion) || stage->iteration < 0 ||
        stage->iteration >= h->rows || !(stage->dt > 0) || !ttiw_load_decision(&stage->decision, &(ttiw_decision){0}))
        return false;
    piece pieces[MOST_PIECES];
    for (int k = list_pieces(work, h, pieces) - 1; k >= 0; k--)
        size -= (int64_t)pieces[k].size;
    return size == sizeof(uint64_t);
}

/* Reads what follows the header, and returns whether the hash at the end is right. */
static bool read_pieces(const ttiw_iterations *work, const ttiw_file *file, header *h)
{
    piece pieces[MOST_PIECES];
    int64_t offset = sizeof *h;
    uint64_t hash = ttiw_hash(0, h, sizeof *h), stored = 0;
    for (int k = 1, count = list_pieces(work, h, pieces); k < count; offset += (int64_t)pieces[k++].size) {
        if (ttiw_read_at(file, offset, pieces[k].data, pieces[k].size) != 0)
            return false;
        hash = ttiw_hash(hash, pieces[k].data, pieces[k].size);
    }
    return ttiw_read_at(file, offset, &stored, sizeof stored) == 0 && stored == hash;
}

/* It leaves the header as zeros if there is nothing to resume. */
static ttiw_status read_state(const ttiw_iterations *work, header *h)
{
    ttiw_solver *solver = work->run.solver;
    ttiw_context *ctx = solver->ctx;
    TTIW_SCOPED char *path = name_state(work);
    if (!path)
        return ttiw_out_of_memory(ctx);
    if (!solver->settings.output.resume)
        unlink(path);
    if (access(path, F_OK) != 0)
        return TTIW_OK;
    TTIW_SCOPED_FILE ttiw_file file = {0};
    TTIW_TRY(ttiw_file_open(ctx, path, &file));
    if (ttiw_read_at(&file, 0, h, sizeof *h) != 0 || memcmp(h->title, TITLE, sizeof TITLE) != 0)
        return refuse_state(ctx, path, ", or is from a later version of ttiwave");
    if (h->job != hash_job(work))
        return refuse_state(ctx, path, ", or is from another job");
    if (!is_sound(work, h, file.size))
        return refuse_state(ctx, path, "");
    TTIW_TRY(make_room_for_history(solver, h->rows));
    if (read_pieces(work, &file, h))
        return TTIW_OK;
    solver->history_count = 0;
    return refuse_state(ctx, path, "");
}

/* The other processes offer zeros, so the greatest of each word is the leader's. */
static ttiw_status broadcast(const ttiw_group *world, piece p)
{
    if (ttiw_rank_in(world) > 0)
        memset(p.data, 0, p.size);
    return ttiw_all_reduce(world, TTIW_GREATEST_UINT32, p.data, (int64_t)(p.size / sizeof(uint32_t)));
}

ttiw_status ttiw_restore_state(ttiw_iterations *work, bool *restored)
{
    const ttiw_group *world = work->run.solver->setup.processes.world;
    header h = {0};
    if (work->run.leads)
        TTIW_TRY(read_state(work, &h));
    TTIW_TRY(broadcast(world, (piece){&h, sizeof h}));
    if (!(*restored = h.rows > 0))
        return TTIW_OK;
    TTIW_TRY(make_room_for_history(work->run.solver, h.rows));
    piece pieces[MOST_PIECES];
    for (int k = 1, count = list_pieces(work, &h, pieces); k < count; k++)
        TTIW_TRY(broadcast(world, pieces[k]));
    work->run.done = h.rows;
    work->stage = h.stage;
    work->lbfgs.value = h.value;
    work->lbfgs.pairs = (int)h.pairs;
    return TTIW_OK;
}

void ttiw_remove_state(const ttiw_iterations *work)
{
    TTIW_SCOPED char *path = name_state(work);
    if (path)
        unlink(path);
    ttiw_restart_remove(&work->run.restart);
}
