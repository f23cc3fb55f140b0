#include "workflows/migration/stack.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "workflows/run/identity.h"

/* Added to the first output's name, for the directory of partial images. */
#define DIRECTORY_ENDING ".stack"

/* How much of the stack is summed in memory at a time. */
enum { SLAB_BYTES = 1 << 26 };
/* Adding shots rewrites the whole stack, so it waits until they cover this many times the grid's nodes. */
enum { WAITING_GRIDS = 4 };

static char *shot_path(const ttiw_stack *s, int64_t shot)
{
    return ttiw_format("%s/shot-%" PRId64, s->directory, shot);
}

/* Removes only the kinds of file that a migration makes. */
static void remove_directory(const ttiw_stack *s)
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

static ttiw_status open_shot(const ttiw_stack *s, int64_t shot, ttiw_partial_image *image)
{
    const ttiw_solver *solver = s->run.solver;
    TTIW_SCOPED char *path = shot_path(s, shot);
    TTIW_TRY(path ? ttiw_partial_image_open(solver->ctx, path, &s->plan.layout, image)
                  : ttiw_out_of_memory(solver->ctx));
    return image->checksum == s->run.restart.entries[shot].checksum
               ? TTIW_OK
               : ttiw_fail(solver->ctx, TTIW_ERR_IO, "%s is not the file that was made", path);
}

/* A damaged file is no error, since its shots are migrated again. Running out of memory must not pass for damage. */
static ttiw_status is_intact(ttiw_context *ctx, ttiw_status opened, const ttiw_partial_image *image, bool *intact)
{
    *intact = opened == TTIW_OK && ttiw_partial_image_verify(ctx, image) == TTIW_OK;
    return opened == TTIW_ERR_MEMORY ? opened : ttiw_poll(ctx);
}

static ttiw_status resume(ttiw_stack *s)
{
    ttiw_run *run = &s->run;
    ttiw_context *ctx = run->solver->ctx;
    const int64_t listed = ttiw_count_listed(&run->restart);
    bool intact = false;
    if (listed > 0)
        TTIW_TRY(is_intact(ctx, ttiw_partial_image_open(ctx, s->stack_path, &s->plan.layout, &s->stack), &s->stack,
                           &intact));
    if (!intact || s->stack.shots > run->restart.shots)
        ttiw_partial_image_close(&s->stack);
    for (int64_t shot = 0; shot < run->restart.shots; shot++) {
        bool *done = &run->restart.entries[shot].done;
        TTIW_SCOPED_PARTIAL_IMAGE ttiw_partial_image image = {0};
        if (shot < s->stack.shots)
            *done = true;
        else if (*done)
            TTIW_TRY(is_intact(ctx, open_shot(s, shot, &image), &image, done));
        run->done += *done;
    }
    ttiw_run_resume(run, listed);
    s->owns_directory = true;
    if (run->done == 0)
        remove_directory(s);
    struct stat status;
    if (mkdir(s->directory, 0777) != 0 &&
        (errno != EEXIST || stat(s->directory, &status) != 0 || !S_ISDIR(status.st_mode)))
        return ttiw_fail(ctx, errno == EEXIST ? TTIW_ERR_INPUT : TTIW_ERR_IO, "cannot make the directory %s: %m",
                         s->directory);
    ttiw_sync_directory(s->directory);
    return TTIW_OK;
}

/*
 * Only a run reads every sample of the records, and plans the gathers, so their lines are added to the fingerprint
 * here.
 */
static ttiw_status open_restart(ttiw_stack *s)
{
    ttiw_run *run = &s->run;
    uint64_t hash = 0;
    TTIW_TRY(ttiw_hash_records(&run->solver->setup, &hash));
    TTIW_SCOPED char *lines = ttiw_fingerprint_job(run->solver);
    TTIW_SCOPED char *gathers =
        s->plan.gathers.places ? ttiw_format("%016" PRIx64 " the gathers\n", ttiw_hash_gather_plan(&s->plan.gathers))
                               : strdup("");
    return ttiw_run_open_restart(run, lines && gathers
                                          ? ttiw_format("%s%s%016" PRIx64 " migration.data\n", lines, gathers,
                                                        ttiw_hash(hash, &(double){0}, sizeof(double)))
                                          : NULL);
}

/* Gathers are balanced by the reflectivity's illumination, so they need its part too. */
static ttiw_status make_plan(const ttiw_solver *solver, ttiw_migration_plan *plan)
{
    const ttiw_output_settings *output = &solver->settings.output;
    const int64_t *shape = solver->setup.model.grid.shape;
    const struct ttiw_part_layout volume = {{shape[0], shape[1], shape[2]}, TTIW_STACKED_VALUES};
    TTIW_TRY(ttiw_gather_plan_create(&solver->setup, &plan->gathers));
    if (output->image.path)
        plan->layout.parts[TTIW_IMAGE_PART] = volume;
    if (output->reflectivity.path || output->gathers.path)
        plan->layout.parts[TTIW_REFLECTIVITY_PART] = volume;
    if (output->gathers.path)
        plan->layout.parts[TTIW_GATHERS_PART] =
            (struct ttiw_part_layout){{plan->gathers.place_axis.length, plan->gathers.stacked_traces, shape[2]}, 1};
    return TTIW_OK;
}

ttiw_status ttiw_stack_open(ttiw_run *run)
{
    ttiw_stack *s = (ttiw_stack *)run;
    ttiw_solver *solver = run->solver;
    const ttiw_output *files = solver->outputs.files;
    s->directory = ttiw_format("%s" DIRECTORY_ENDING, files[0].path);
    s->stack_path = ttiw_format("%s" DIRECTORY_ENDING "/stack", files[0].path);
    if (!s->directory || !s->stack_path)
        return ttiw_out_of_memory(solver->ctx);
    TTIW_TRY(make_plan(solver, &s->plan));
    if (!run->leads)
        return TTIW_OK;
    TTIW_TRY(ttiw_open_drafts(solver->ctx, &solver->outputs, s->drafts));
    TTIW_TRY(open_restart(s));
    return resume(s);
}

void ttiw_stack_close(ttiw_run *run)
{
    ttiw_stack *s = (ttiw_stack *)run;
    ttiw_partial_image_close(&s->stack);
    if (s->owns_directory && run->done == 0)
        remove_directory(s);
    ttiw_close_drafts(s->drafts);
    ttiw_gather_plan_release(&s->plan.gathers);
    free(s->directory);
    free(s->stack_path);
}

ttiw_status ttiw_stack_migrate(ttiw_run *run, const ttiw_assignment *assignment)
{
    ttiw_stack *s = (ttiw_stack *)run;
    for (int64_t k = 0; k < assignment->count; k++) {
        TTIW_SCOPED char *path = shot_path(s, assignment->shots[k]);
        if (!path)
            return ttiw_out_of_memory(run->solver->ctx);
        TTIW_TRY(ttiw_migrate_shot(run->solver, &s->plan, assignment->shots[k], assignment->shots_done + k, path,
                                   &assignment->checksums[k]));
    }
    return TTIW_OK;
}

static ttiw_status add_planes(ttiw_context *ctx, const ttiw_partial_image *image, ttiw_part part, int64_t lo,
                              int64_t hi, double *slab)
{
    for (int64_t x = lo; x < hi; x++)
        TTIW_TRY(ttiw_partial_image_add(ctx, image, part, x,
                                        slab + (x - lo) * ttiw_plane_values(&image->layout.parts[part])));
    return ttiw_poll(ctx);
}

/* Sums some planes of the stack and of the waiting shots. Only one shot's file is open at a time. */
static ttiw_status sum_slab(const ttiw_stack *s, ttiw_part part, int64_t lo, int64_t hi, double *slab)
{
    const ttiw_setup *setup = &s->run.solver->setup;
    memset(slab, 0, (size_t)((hi - lo) * ttiw_plane_values(&s->plan.layout.parts[part])) * sizeof *slab);
    TTIW_TRY(add_planes(setup->ctx, &s->stack, part, lo, hi, slab));
    for (int64_t shot = s->stack.shots; shot < s->stack.shots + s->waiting; shot++) {
        const ttiw_box box = ttiw_box_of_shot(setup, &setup->survey.shots[shot]);
        TTIW_SCOPED_PARTIAL_IMAGE ttiw_partial_image image = {0};
        if (part != TTIW_GATHERS_PART && (box.hi[0] <= lo || box.lo[0] >= hi))
            continue;
        TTIW_TRY(open_shot(s, shot, &image));
        TTIW_TRY(add_planes(setup->ctx, &image, part, lo, hi, slab));
    }
    return TTIW_OK;
}

static ttiw_status sum_part(const ttiw_stack *s, ttiw_part part, ttiw_partial_image *sum)
{
    ttiw_context *ctx = s->run.solver->ctx;
    const struct ttiw_part_layout *layout = &s->plan.layout.parts[part];
    const ttiw_box whole = ttiw_whole_box(layout->shape);
    const int64_t values = ttiw_plane_values(layout),
                  planes = TTIW_MIN(whole.hi[0], 1 + SLAB_BYTES / (values * (int64_t)sizeof(double)));
    TTIW_SCOPED double *slab = malloc((size_t)(planes * values) * sizeof *slab);
    if (!slab)
        return ttiw_out_of_memory(ctx);
    ttiw_partial_image_begin(sum, part, TTIW_FLOAT64, &whole);
    for (int64_t x = 0; x < whole.hi[0]; x++) {
        if (x % planes == 0)
            TTIW_TRY(sum_slab(s, part, x, TTIW_MIN(x + planes, whole.hi[0]), slab));
        TTIW_TRY(ttiw_partial_image_put(ctx, sum, part, x, slab + x % planes * values));
    }
    return TTIW_OK;
}

static ttiw_status add_waiting_shots(ttiw_stack *s)
{
    ttiw_context *ctx = s->run.solver->ctx;
    TTIW_SCOPED_PARTIAL_IMAGE ttiw_partial_image sum = {0};
    TTIW_TRY(ttiw_partial_image_create(ctx, s->stack_path, &s->plan.layout, s->stack.shots + s->waiting, &sum));
    for (ttiw_part part = 0; part < TTIW_PARTS; part++)
        if (s->plan.layout.parts[part].values > 0)
            TTIW_TRY(sum_part(s, part, &sum));
    TTIW_TRY(ttiw_partial_image_publish(ctx, &sum));
    for (int64_t shot = s->stack.shots; shot < sum.shots; shot++) {
        TTIW_SCOPED char *path = shot_path(s, shot);
        if (path)
            unlink(path);
    }
    s->waiting = s->waiting_nodes = 0;
    ttiw_partial_image_close(&s->stack);
    return ttiw_partial_image_open(ctx, s->stack_path, &s->plan.layout, &s->stack);
}

/* Adds the shots that follow the stack's without a gap, if there are enough of them or they are the last. */
ttiw_status ttiw_stack_add_when_due(ttiw_run *run)
{
    ttiw_stack *s = (ttiw_stack *)run;
    const ttiw_setup *setup = &run->solver->setup;
    const ttiw_restart *restart = &run->restart;
    const ttiw_box whole = ttiw_whole_box(setup->model.grid.shape);
    for (int64_t shot = s->stack.shots + s->waiting; shot < restart->shots && restart->entries[shot].done; shot++) {
        const ttiw_box box = ttiw_box_of_shot(setup, &setup->survey.shots[shot]);
        s->waiting++;
        s->waiting_nodes += ttiw_box_nodes(&box);
        if (s->waiting_nodes >= WAITING_GRIDS * ttiw_box_nodes(&whole) || shot + 1 == restart->shots)
            TTIW_TRY(add_waiting_shots(s));
    }
    return TTIW_OK;
}

ttiw_status ttiw_stack_record(ttiw_run *run, const ttiw_assignment *assignment)
{
    TTIW_TRY(ttiw_restart_add(&run->restart, assignment->shots, assignment->count));
    run->done += assignment->count;
    return TTIW_OK;
}

ttiw_status ttiw_stack_publish(ttiw_run *run)
{
    ttiw_stack *s = (ttiw_stack *)run;
    const ttiw_solver *solver = run->solver;
    const ttiw_output_settings *output = &solver->settings.output;
    TTIW_TRY(ttiw_stack_add_when_due(run));
    if (output->image.path)
        TTIW_TRY(ttiw_write_image_files(solver, &s->stack, s->drafts));
    if (output->reflectivity.path)
        TTIW_TRY(ttiw_write_reflectivity(solver, &s->stack, s->drafts));
    if (output->gathers.path)
        TTIW_TRY(ttiw_write_gathers(solver, &s->plan.gathers, &s->stack, s->drafts));
    TTIW_TRY(ttiw_publish_drafts(solver->ctx, &solver->outputs, s->drafts));
    ttiw_restart_remove(&run->restart);
    remove_directory(s);
    return TTIW_OK;
}
