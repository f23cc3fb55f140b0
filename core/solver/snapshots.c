#include "solver/snapshots.h"

#include <stdlib.h>

#include "parallel/domain.h"

ttiw_status ttiw_camera_open(const ttiw_solver *solver, const ttiw_shot *shot, const ttiw_file *file,
                             ttiw_camera *camera)
{
    const ttiw_outputs *outputs = &solver->outputs;
    *camera = (ttiw_camera){solver, file, (shot - solver->survey.shots) * outputs->frames};
    if (!ttiw_share_of_box(solver, &outputs->snapshot_box, &camera->box))
        return TTIW_OK;
    for (int k = 0; k < 2; k++)
        TTIW_TRY(ttiw_engine_allocate_host(&solver->engine, (size_t)ttiw_box_nodes(&camera->box) * sizeof(float),
                                           &camera->frames[k]));
    return TTIW_OK;
}

static void *write_frame(void *argument)
{
    ttiw_camera *camera = argument;
    const ttiw_outputs *outputs = &camera->solver->outputs;
    const ttiw_writer *writer = &outputs->writers[TTIW_SNAPSHOT_FILE];
    const ttiw_box *all = &outputs->snapshot_box, *own = &camera->box;
    const int64_t planes = ttiw_box_length(own, 0), rows = ttiw_box_length(own, 1), pitch = ttiw_box_length(all, 1);
    const int64_t together = rows == pitch ? planes : 1; /* Planes that follow each other in the file. */
    const int64_t first_plane =
        (camera->first_frame + camera->written) * ttiw_box_length(all, 0) + own->lo[0] - all->lo[0];
    const float *values = camera->frames[camera->written % 2];
    for (int64_t x = 0; x < planes && camera->writer_status == TTIW_OK; x += together)
        camera->writer_status = ttiw_writer_put(&camera->writer_context, writer, camera->file,
                                                (first_plane + x) * pitch + own->lo[1] - all->lo[1], together * rows,
                                                NULL, values + x * rows * ttiw_box_length(own, 2));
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
    if (!camera->frames[0] || camera->taken == outputs->frames || step != camera->taken * outputs->frame_steps)
        return TTIW_OK;
    TTIW_TRY(pass_on(camera));
    ttiw_view frame = ttiw_packed_view(&camera->box, TTIW_FLOAT32, camera->frames[camera->taken++ % 2]);
    ttiw_box part;
    if (!ttiw_intersect(&camera->box, &engine->window.inner, &part))
        return TTIW_OK; /* Outside the shot's aperture, a snapshot stays zero. */
    ttiw_view view = ttiw_view_of_piece(&frame, &camera->box, &part);
    part = ttiw_box_in_window(&engine->window, part);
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
    for (int k = 0; k < 2 && camera->solver; k++)
        ttiw_engine_free_host(&camera->solver->engine, camera->frames[k]);
}
