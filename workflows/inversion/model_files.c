/* What an inversion writes: the model, and a folder with each iteration's model and misfit. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "workflows/inversion/iterations.h"
#include "workflows/run/identity.h"

#define WAVELET_FILE "wavelet.csv"
#define MODEL_PREFIX "iteration-"

static const char *const names[TTIW_UPDATABLE] = {"vp", "density", "epsilon", "delta", [TTIW_TILT] = "tilt"};

/* The properties that the outputs hold, in order. Epsilon is solved for with eta held, and so moves delta. */
static int list_properties(const ttiw_solver *solver, int properties[TTIW_OUTPUT_FILES])
{
    const uint32_t inverted = ttiw_inverted_parameters(&solver->settings.inversion),
                   written = inverted | 1 << TTIW_VP | (inverted >> TTIW_EPSILON & 1) << TTIW_DELTA;
    int count = 0;
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (written >> k & 1)
            properties[count++] = k;
    return count;
}

char *ttiw_name_iterations_folder(const ttiw_solver *solver)
{
    const char *path = solver->outputs.files[0].path;
    return ttiw_format("%.*s.iterations", (int)(strrchr(path, '.') - path), path);
}

ttiw_status ttiw_name_model_files(ttiw_solver *solver)
{
    const ttiw_input *model = &solver->settings.output.model;
    int properties[TTIW_OUTPUT_FILES];
    for (int k = 0, count = model->path ? list_properties(solver, properties) : 1; k < count; k++) {
        TTIW_SCOPED char *beside = k > 0 ? ttiw_name_beside(model->path, names[properties[k]]) : NULL;
        if (k > 0 && !beside)
            return ttiw_out_of_memory(solver->ctx);
        TTIW_TRY(ttiw_name_output(&solver->setup, &solver->outputs, k,
                                  &(ttiw_input){beside ?: model->path, .from = model->from}, TTIW_VOLUME_RULE));
    }
    return TTIW_OK;
}

ttiw_status ttiw_lay_out_model_files(ttiw_solver *solver)
{
    ttiw_context *ctx = solver->ctx;
    int properties[TTIW_OUTPUT_FILES];
    const int count = solver->outputs.files[0].path ? list_properties(solver, properties) : 0;
    solver->outputs.companions = count > 1 ? " and the other properties from" : " from";
    for (int k = 0; k < count; k++) {
        ttiw_output *output = &solver->outputs.files[k];
        char contents[64];
        snprintf(contents, sizeof contents, "inverted %s",
                 solver->settings.inversion.migrates ? "reflectivity" : names[properties[k]]);
        TTIW_SCOPED char *description = ttiw_describe_job(solver, contents);
        if (!description)
            return ttiw_out_of_memory(ctx);
        ttiw_dataset dataset = {ttiw_format_of(output->path),
                                .big_endian_su = solver->settings.survey.hints.big_endian_su,
                                .description = description};
        TTIW_TRY(ttiw_blame(ctx, &output->from, ttiw_add_grid_axes(ctx, &solver->setup.model.grid, &dataset)));
        TTIW_TRY(ttiw_blame(ctx, &output->from, ttiw_writer_create(ctx, &dataset, &output->writer)));
    }
    return TTIW_OK;
}

/* Half the step in log(vp) across a cell, which is a reflection coefficient where the density does not change. */
static void find_reflectivity(const ttiw_iterations *work, int64_t first, int64_t nodes, float *samples)
{
    const int64_t depths = work->run.solver->setup.model.grid.shape[2];
    const float *point = work->lbfgs.point + first, *vp = work->unknowns.vp + first;
    const bool is_change = work->run.solver->settings.inversion.born;
    for (int64_t k = 0; k < nodes; k++) {
        const int64_t above = k - (k % depths > 0), below = k + (k % depths + 1 < depths);
        const float step = is_change ? point[below] / vp[below] - point[above] / vp[above]
                                     : logf(point[below] / vp[below]) - logf(point[above] / vp[above]);
        samples[k] = step / 2 / (float)TTIW_MAX(below - above, 1);
    }
}

/* It reads the solver's own model, so that those properties which were not solved for are there too. */
static ttiw_status write_model(const ttiw_iterations *work, const ttiw_draft *drafts)
{
    const ttiw_solver *solver = work->run.solver;
    const ttiw_model *model = &solver->setup.model;
    const int64_t *shape = model->grid.shape, nodes = shape[1] * shape[2];
    int properties[TTIW_OUTPUT_FILES];
    const int count = list_properties(solver, properties);
    TTIW_SCOPED double *values = calloc((size_t)nodes, TTIW_DAMPING * sizeof *values);
    TTIW_SCOPED float *samples = calloc((size_t)nodes, sizeof *samples);
    TTIW_SCOPED ttiw_trace_header *headers = calloc((size_t)shape[1], sizeof *headers);
    if (!values || !samples || !headers)
        return ttiw_out_of_memory(solver->ctx);
    ttiw_properties rock = {0};
    for (int k = 0; k < (count > 1 ? TTIW_DAMPING : 1); k++)
        rock.of[k] = values + k * nodes;
    for (int64_t x = 0; x < shape[0]; x++) {
        TTIW_TRY(ttiw_model_status(
            model, ttiw_model_read_current(model, &(ttiw_box){{x, 0, 0}, {x + 1, shape[1], shape[2]}}, &rock)));
        if (count > 1)
            ttiw_model_unconvert(model, nodes, &rock);
        for (int64_t y = 0; y < shape[1]; y++)
            headers[y] = ttiw_grid_trace_header(&model->grid, x, y);
        for (int k = 0; k < count; k++) {
            const double unit = properties[k] == TTIW_TILT ? copysign(TTIW_TILT_UNIT, model->to_si[TTIW_TILT]) : 1;
            for (int64_t at = 0; at < nodes; at++)
                samples[at] = (float)(values[properties[k] * nodes + at] / unit);
            if (solver->settings.inversion.migrates)
                find_reflectivity(work, x * nodes, nodes, samples);
            TTIW_TRY(ttiw_writer_put(solver->ctx, &solver->outputs.files[k].writer, &drafts[k].file, x * shape[1],
                                     shape[1], headers, samples));
        }
    }
    return TTIW_OK;
}

static ttiw_status publish(const ttiw_iterations *work, ttiw_draft *drafts)
{
    TTIW_TRY(write_model(work, drafts));
    return ttiw_publish_drafts(work->run.solver->ctx, &work->run.solver->outputs, drafts);
}

ttiw_status ttiw_publish_model(ttiw_iterations *work)
{
    TTIW_TRY(ttiw_run_check_drafts(&work->run));
    memset(work->run.drafts, 0, sizeof work->run.drafts); /* They lose their names now. */
    TTIW_TRY(publish(work, work->drafts));
    ttiw_remove_state(work);
    return TTIW_OK;
}

static bool is_an_input(const ttiw_settings *settings, const char *path)
{
    for (const ttiw_setting_entry *entry = settings->entries; entry < settings->entries + settings->entry_count;
         entry++)
        if (entry->path && ttiw_same_file(entry->path, path))
            return true;
    return false;
}

/* Refuses a folder in which an iteration's file is one of the job's inputs. If asked, it removes those files. */
static ttiw_status clear_folder(const ttiw_iterations *work, DIR *folder, bool removes)
{
    const ttiw_solver *solver = work->run.solver;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, MODEL_PREFIX, strlen(MODEL_PREFIX)) != 0 && strcmp(entry->d_name, WAVELET_FILE) != 0)
            continue;
        TTIW_SCOPED char *path = ttiw_format("%s/%s", work->folder, entry->d_name);
        if (!path)
            return ttiw_out_of_memory(solver->ctx);
        if (is_an_input(&solver->settings, path))
            return ttiw_reject(solver->ctx, solver->settings.output.model.from,
                               "%s is an input, and would be overwritten; choose another name, or move it away", path);
        if (removes)
            unlink(path);
    }
    return TTIW_OK;
}

ttiw_status ttiw_prepare_folder(const ttiw_iterations *work, bool resumed)
{
    DIR *folder = opendir(work->folder);
    if (!folder)
        return errno == ENOENT ? TTIW_OK
                               : ttiw_refuse(work->run.solver->ctx, "cannot open the folder %s: %m", work->folder);
    ttiw_status status = clear_folder(work, folder, false);
    if (status == TTIW_OK && !resumed)
        status = clear_folder(work, folder, true);
    closedir(folder);
    return status;
}

static ttiw_status write_text(const ttiw_iterations *work, const char *name, void (*print)(const void *what, FILE *out),
                              const void *what)
{
    ttiw_context *ctx = work->run.solver->ctx;
    TTIW_SCOPED char *path = ttiw_format("%s/%s", work->folder, name);
    TTIW_SCOPED char *text = ttiw_printed(print, what);
    return path && text ? ttiw_write_whole_file(ctx, path, text, strlen(text)) : ttiw_out_of_memory(ctx);
}

static void print_history(const void *what, FILE *out)
{
    const ttiw_solver *solver = what;
    fputs("total,band,frequency,iteration,misfit,evaluations,seconds\n", out);
    for (int64_t k = 0, total = 0; k < solver->history_count; k++) {
        const ttiw_iteration *row = &solver->history[k];
        total += row->iteration > 0;
        fprintf(out, "%" PRId64 ",%d,%.6g,%" PRId64 ",%.9g,%" PRId64 ",%.3f\n", total, row->band,
                isfinite(row->frequency) ? row->frequency : 0, row->iteration, row->misfit, row->evaluations,
                row->seconds);
    }
}

static void print_wavelet(const void *what, FILE *out)
{
    const ttiw_wavelet *wavelet = what;
    fputs("time,amplitude\n", out);
    for (int64_t k = 0; k < wavelet->count; k++)
        fprintf(out, "%.9g,%.6g\n", wavelet->delay + (double)k * wavelet->interval, wavelet->samples[k]);
}

/* The saved state does not hold the estimate, so it is written with each iteration. */
static ttiw_status write_estimated_wavelet(const ttiw_iterations *work)
{
    TTIW_SCOPED_WAVELET ttiw_wavelet wavelet = {0};
    TTIW_TRY(ttiw_get_estimated_wavelet(&work->objective.comparison, &wavelet));
    return wavelet.samples ? write_text(work, WAVELET_FILE, print_wavelet, &wavelet) : TTIW_OK;
}

typedef struct iteration_files {
    char *paths[TTIW_OUTPUT_FILES];
    ttiw_draft drafts[TTIW_OUTPUT_FILES];
} iteration_files;

static void close_files(iteration_files *files)
{
    ttiw_close_drafts(files->drafts);
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        free(files->paths[k]);
}

ttiw_status ttiw_write_iteration(const ttiw_iterations *work)
{
    const ttiw_solver *solver = work->run.solver;
    const ttiw_number every = solver->settings.inversion.keep_every;
    if (mkdir(work->folder, 0777) != 0 && errno != EEXIST)
        return ttiw_fail(solver->ctx, TTIW_ERR_IO, "cannot create %s: %m", work->folder);
    TTIW_TRY(write_text(work, TTIW_MISFIT_FILE, print_history, solver));
    TTIW_TRY(write_estimated_wavelet(work));
    const int64_t total = solver->history_count - (work->stage.band + 1); /* Each band has a row for its start. */
    if (work->stage.iteration == 0 || !every.stated || total % (int64_t)every.value != 0)
        return TTIW_OK;
    iteration_files files __attribute__((cleanup(close_files))) = {0};
    int properties[TTIW_OUTPUT_FILES];
    for (int k = 0, count = list_properties(solver, properties); k < count; k++) {
        files.paths[k] = ttiw_format("%s/" MODEL_PREFIX "%03" PRId64 "%s%s%s", work->folder, total, k > 0 ? "." : "",
                                     k > 0 ? names[properties[k]] : "", strrchr(solver->outputs.files[0].path, '.'));
        if (!files.paths[k])
            return ttiw_out_of_memory(solver->ctx);
        TTIW_TRY(ttiw_draft_open(solver->ctx, files.paths[k], &files.drafts[k]));
    }
    return publish(work, files.drafts);
}
