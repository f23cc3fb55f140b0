/*
 * A migration's campaign. Each shot's image becomes a file, whoever made it and whenever. The leader folds those into
 * the stack in shot order, by writing a new stack that counts the shots it holds and renaming that over the old one.
 * So no shot is ever added twice, and the sums do not depend on where a run stopped.
 */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "campaign/campaign.h"
#include "migration/migration.h"
#include "migration/slab.h"

enum {
    MOST_FOLDED = 128, /* At once, since each is an open file. */
    WAITING_GRIDS = 4 /* A fold rewrites the stack, so it waits for shots that together are this many times as large. */
};

typedef struct stacker {
    ttiw_campaign campaign;
    ttiw_draft drafts[TTIW_OUTPUT_FILES];
    char *directory, *stack_path;
    bool owns_directory;
    ttiw_slab stack; /* Closed while it holds no shot. */
} stacker;

static char *shot_path(const stacker *s, int64_t shot)
{
    return ttiw_format("%s/shot-%" PRId64, s->directory, shot);
}

/* Removes only the kinds of file that a migration makes. */
static void remove_directory(const stacker *s)
{
    DIR *directory = opendir(s->directory);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (strncmp(entry->d_name, "shot-", 5) == 0 || strcmp(entry->d_name, "stack") == 0 ||
            strcmp(entry->d_name, "stack" TTIW_DRAFT_ENDING) == 0)
            unlinkat(dirfd(directory), entry->d_name, 0);
    if (directory)
        closedir(directory);
    rmdir(s->directory);
}

static ttiw_status open_shot(const stacker *s, int64_t shot, ttiw_slab *slab)
{
    const ttiw_solver *solver = s->campaign.solver;
    TTIW_SCOPED char *path = shot_path(s, shot);
    TTIW_TRY(path ? ttiw_slab_open(solver->ctx, path, solver->model.grid.shape, slab)
                  : ttiw_out_of_memory(solver->ctx));
    return slab->header.checksum == s->campaign.journal.entries[shot].checksum
               ? TTIW_OK
               : ttiw_fail(solver->ctx, TTIW_ERR_IO, "%s is not the file that was made", path);
}

/* Damage only costs work, but running out of memory must not be taken for it. */
static ttiw_status is_intact(ttiw_context *ctx, ttiw_status opened, const ttiw_slab *slab, bool *intact)
{
    *intact = opened == TTIW_OK && ttiw_slab_verify(ctx, slab) == TTIW_OK;
    return opened == TTIW_ERR_MEMORY ? opened : ttiw_poll(ctx);
}

static ttiw_status take_over(stacker *s)
{
    ttiw_campaign *campaign = &s->campaign;
    ttiw_context *ctx = campaign->solver->ctx;
    const int64_t listed = ttiw_count_listed(&campaign->journal);
    bool intact = false;
    if (listed > 0)
        TTIW_TRY(is_intact(ctx, ttiw_slab_open(ctx, s->stack_path, campaign->solver->model.grid.shape, &s->stack),
                           &s->stack, &intact));
    if (!intact || s->stack.header.shots > campaign->journal.shots)
        ttiw_slab_close(&s->stack);
    for (int64_t shot = 0; shot < campaign->journal.shots; shot++) {
        bool *done = &campaign->journal.entries[shot].done;
        TTIW_SCOPED_SLAB ttiw_slab slab = {0};
        if (shot < s->stack.header.shots)
            *done = true;
        else if (*done)
            TTIW_TRY(is_intact(ctx, open_shot(s, shot, &slab), &slab, done));
        campaign->done += *done;
    }
    ttiw_campaign_resume(campaign, listed);
    s->owns_directory = true;
    if (campaign->done == 0)
        remove_directory(s);
    struct stat status;
    if (mkdir(s->directory, 0777) != 0 &&
        (errno != EEXIST || stat(s->directory, &status) != 0 || !S_ISDIR(status.st_mode)))
        return ttiw_fail(ctx, errno == EEXIST ? TTIW_ERR_INPUT : TTIW_ERR_IO, "cannot make the directory %s: %m",
                         s->directory);
    ttiw_sync_directory(s->directory);
    return TTIW_OK;
}

static ttiw_status open_stacker(ttiw_campaign *campaign)
{
    stacker *s = (stacker *)campaign;
    ttiw_solver *solver = campaign->solver;
    const char *const *paths = solver->outputs.paths;
    s->directory = ttiw_format("%s" TTIW_STACK_ENDING, paths[TTIW_IMAGE_FILE]);
    s->stack_path = ttiw_format("%s" TTIW_STACK_ENDING "/stack", paths[TTIW_IMAGE_FILE]);
    if (!s->directory || !s->stack_path)
        return ttiw_out_of_memory(solver->ctx);
    if (!campaign->leads)
        return TTIW_OK;
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++) {
        TTIW_TRY(ttiw_draft_open(solver->ctx, paths[k], &s->drafts[k]));
        s->drafts[k].kept = false;
    }
    TTIW_TRY(ttiw_hash_records(solver, &solver->data_hash));
    TTIW_TRY(ttiw_campaign_open_journal(campaign, ttiw_fingerprint_job(solver)));
    return take_over(s);
}

static void close_stacker(ttiw_campaign *campaign)
{
    stacker *s = (stacker *)campaign;
    ttiw_slab_close(&s->stack);
    if (s->owns_directory && campaign->done == 0)
        remove_directory(s);
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        ttiw_draft_close(&s->drafts[k]);
    free(s->directory);
    free(s->stack_path);
}

static ttiw_status migrate_shots(ttiw_campaign *campaign, const ttiw_assignment *assignment)
{
    for (int64_t k = 0; k < assignment->count; k++) {
        TTIW_SCOPED char *path = shot_path((stacker *)campaign, assignment->shots[k]);
        if (!path)
            return ttiw_out_of_memory(campaign->solver->ctx);
        TTIW_TRY(ttiw_migrate_shot(campaign->solver, assignment->shots[k], assignment->shots_done + k, path,
                                   &assignment->checksums[k]));
    }
    return TTIW_OK;
}

static void close_slabs(ttiw_slab (*slabs)[MOST_FOLDED])
{
    for (int k = 0; k < MOST_FOLDED; k++)
        ttiw_slab_close(&(*slabs)[k]);
}

/* Adds the next `count` shots. */
static ttiw_status fold(stacker *s, int64_t count)
{
    ttiw_context *ctx = s->campaign.solver->ctx;
    const int64_t *shape = s->campaign.solver->model.grid.shape, first = s->stack.header.shots;
    const size_t plane_bytes = (size_t)(shape[1] * shape[2]) * TTIW_STACKED_VALUES * sizeof(double);
    ttiw_slab shots[MOST_FOLDED] __attribute__((cleanup(close_slabs))) = {0};
    TTIW_SCOPED_SLAB ttiw_slab sum = {0};
    TTIW_SCOPED double *plane = malloc(plane_bytes);
    if (!plane)
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < count; k++)
        TTIW_TRY(open_shot(s, first + k, &shots[k]));
    TTIW_TRY(ttiw_slab_create(
        ctx, s->stack_path,
        (ttiw_slab_header){.type = TTIW_FLOAT64, .shots = first + count, .box = ttiw_whole_box(shape)}, &sum));
    for (int64_t x = 0; x < shape[0]; x++) {
        memset(plane, 0, plane_bytes);
        for (int64_t k = -1; k < count; k++)
            TTIW_TRY(ttiw_slab_add(ctx, k < 0 ? &s->stack : &shots[k], x, shape, plane));
        TTIW_TRY(ttiw_slab_put(ctx, &sum, x, plane));
        TTIW_TRY(ttiw_poll(ctx));
    }
    TTIW_TRY(ttiw_slab_publish(ctx, &sum));
    for (int64_t k = 0; k < count; k++)
        unlink(shots[k].draft.file.path);
    ttiw_slab_close(&s->stack);
    return ttiw_slab_open(ctx, s->stack_path, shape, &s->stack);
}

/* Folds the shots that follow the stack's without a gap, if there are enough of them or they are the last. */
static ttiw_status fold_when_due(ttiw_campaign *campaign)
{
    stacker *s = (stacker *)campaign;
    const ttiw_solver *solver = s->campaign.solver;
    const ttiw_journal *journal = &s->campaign.journal;
    int64_t count = 0, nodes = 0;
    for (int64_t shot = s->stack.header.shots; shot < journal->shots && journal->entries[shot].done; shot++) {
        const ttiw_window window = ttiw_window_of_shot(solver, &solver->survey.shots[shot]);
        nodes += ttiw_box_nodes(&window.inner);
        if (++count == MOST_FOLDED || nodes >= WAITING_GRIDS * ttiw_box_nodes(&solver->window.inner) ||
            shot + 1 == journal->shots) {
            TTIW_TRY(fold(s, count));
            count = nodes = 0;
        }
    }
    return TTIW_OK;
}

static ttiw_status record_shots(ttiw_campaign *campaign, const ttiw_assignment *assignment)
{
    TTIW_TRY(ttiw_journal_add(&campaign->journal, assignment->shots, assignment->count));
    campaign->done += assignment->count;
    return TTIW_OK;
}

static ttiw_status publish(ttiw_campaign *campaign)
{
    stacker *s = (stacker *)campaign;
    const ttiw_solver *solver = campaign->solver;
    TTIW_TRY(fold_when_due(campaign));
    TTIW_TRY(ttiw_write_volumes(solver, &s->stack, s->drafts));
    for (int k = TTIW_OUTPUT_FILES - 1; k >= 0; k--) {
        const ttiw_writer *writer = &solver->outputs.writers[k];
        TTIW_TRY(ttiw_draft_publish(solver->ctx, &s->drafts[k], ttiw_writer_offset(writer, writer->traces)));
    }
    ttiw_journal_remove(&campaign->journal);
    remove_directory(s);
    return TTIW_OK;
}

const ttiw_campaign_kind ttiw_migration = {sizeof(stacker), open_stacker, migrate_shots, record_shots,
                                           fold_when_due,   publish,      close_stacker};
