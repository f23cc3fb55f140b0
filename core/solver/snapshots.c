#include "solver/snapshots.h"

#include <stdlib.h>

ttiw_status ttiw_camera_open(const ttiw_solver *solver, const ttiw_shot *shot, const ttiw_file *file,
                             ttiw_camera *camera)
{
    const ttiw_outputs *outputs = &solver->outputs;
    *camera = (ttiw_camera){solver, file, (shot - solver->survey.shots) * outputs->frames};
    for (int k = 0; k < 2; k++)
        if (!(camera->frames[k] = ttiw_allocate_large((size_t)ttiw_box_nodes(&outputs->snapshot_box), sizeof(float))))
            return ttiw_out_of_memory(solver->ctx);
    return TTIW_OK;
}

static void *write_frame(void *argument)
{
    ttiw_camera *camera = argument;
    const ttiw_outputs *outputs = &camera->solver->outputs;
    const ttiw_writer *writer = &outputs->writers[TTIW_SNAPSHOT_FILE];
    int64_t rows = writer->traces / camera->solver->survey.shot_count / outputs->frames;
    camera->writer_status =
        ttiw_writer_put(&camera->writer_context, writer, camera->file, (camera->first_frame + camera->written) * rows,
                        rows, NULL, camera->frames[camera->written % 2]);
    camera->written++;
    return NULL;
}

static ttiw_status join_writer(ttiw_camera *camera)
{
    if (camera->writing)
        pthread_join(camera->writer, NULL);
    camera->writing = false;
    return camera->writer_status
               ? ttiw_fail(camera->solver->ctx, camera->writer_status, "%s", camera->writer_context.message)
               : TTIW_OK;
}

/* Leaves at most the frame last taken unwritten, and that on its way. */
static ttiw_status pass_on(ttiw_camera *camera)
{
    TTIW_TRY(join_writer(camera));
    if (camera->written == camera->taken)
        return TTIW_OK;
    TTIW_TRY(ttiw_engine_wait(&camera->solver->engine, TTIW_WAIT_TRANSFERS));
    camera->writing = ttiw_start_thread(&camera->writer, write_frame, camera);
    if (!camera->writing)
        write_frame(camera);
    return TTIW_OK;
}

ttiw_status ttiw_camera_take(ttiw_camera *camera, int64_t step)
{
    const ttiw_outputs *outputs = &camera->solver->outputs;
    const ttiw_engine *engine = &camera->solver->engine;
    if (camera->taken == outputs->frames || step != camera->taken * outputs->frame_steps)
        return TTIW_OK;
    TTIW_TRY(pass_on(camera));
    ttiw_view frame = ttiw_packed_view(&outputs->snapshot_box, TTIW_FLOAT32, camera->frames[camera->taken++ % 2]);
    ttiw_box part;
    if (!ttiw_intersect(&outputs->snapshot_box, &engine->window.inner, &part))
        return TTIW_OK; /* Outside the shot's aperture, a snapshot stays zero. */
    ttiw_view view = ttiw_view_of_piece(&frame, &outputs->snapshot_box, &part);
    for (int a = 0; a < 3; a++) {
        part.lo[a] -= ttiw_window_start(&engine->window, a);
        part.hi[a] -= ttiw_window_start(&engine->window, a);
    }
    return ttiw_engine_read_later(engine, 0, TTIW_FIELD_P, &part, &view);
}

ttiw_status ttiw_camera_hurry(ttiw_camera *camera, int64_t step)
{
    enum { DOWNLOAD_STEPS = 192 };
    if (step < (camera->taken - 1) * camera->solver->outputs.frame_steps + DOWNLOAD_STEPS ||
        (camera->writing && pthread_tryjoin_np(camera->writer, NULL) != 0))
        return TTIW_OK;
    camera->writing = false;
    return pass_on(camera);
}

ttiw_status ttiw_camera_finish(ttiw_camera *camera)
{
    TTIW_TRY(pass_on(camera));
    return join_writer(camera);
}

void ttiw_camera_close(ttiw_camera *camera)
{
    if (camera->writing)
        pthread_join(camera->writer, NULL);
    if (camera->written < camera->taken)
        ttiw_engine_wait(&camera->solver->engine, TTIW_WAIT_ALL); /* The backend may still be filling a frame. */
    free(camera->frames[0]);
    free(camera->frames[1]);
}
