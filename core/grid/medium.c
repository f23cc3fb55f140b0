#include "grid/medium.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "grid/tiles.h"

ttiw_status ttiw_medium_open(const ttiw_model *model, const double spacing[3], const ttiw_speed_profile *profile,
                             bool low_pass, ttiw_medium *medium)
{
    *medium = (ttiw_medium){model};
    TTIW_TRY(ttiw_mesh_create(model->ctx, &model->grid, spacing, profile, &medium->mesh));
    /* With grid.resample the model averages its files at every read, so that result is kept in the same way. */
    medium->averaged = !ttiw_mesh_is_the_models(&medium->mesh) || model->averaging;
    return medium->averaged
               ? ttiw_averaging_create(model->ctx, model->grid.shape, &medium->mesh, low_pass, &medium->averaging)
               : TTIW_OK;
}

void ttiw_medium_forget(ttiw_medium *medium)
{
    medium->kept = false;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        free(medium->values[k]);
        medium->values[k] = NULL;
    }
}

void ttiw_medium_close(ttiw_medium *medium)
{
    ttiw_medium_forget(medium);
    ttiw_averaging_release(&medium->averaging);
    ttiw_mesh_release(&medium->mesh);
}

uint32_t ttiw_medium_constants(const ttiw_medium *medium)
{
    const uint32_t constants = ttiw_model_constants(medium->model);
    return medium->averaged ? ttiw_constants_when_averaged(constants) : constants;
}

static ttiw_view kept_view(const ttiw_medium *medium, int property, const ttiw_box *box)
{
    const ttiw_box whole = ttiw_whole_box(medium->mesh.shape);
    ttiw_view all = ttiw_packed_view(&whole, TTIW_FLOAT64, medium->values[property]);
    if (medium->kept_constants >> property & 1)
        memset(all.strides, 0, sizeof all.strides);
    return ttiw_view_of_piece(&all, &whole, box);
}

ttiw_read_result ttiw_medium_read(const ttiw_medium *medium, const ttiw_box *box, bool original,
                                  const ttiw_properties *out)
{
    TTIW_SCOPED_AVERAGER ttiw_averager averager = {&medium->averaging, medium->model,
                                                   original ? ttiw_model_read : ttiw_model_read_current};
    if (!medium->averaged)
        return averager.read(medium->model, box, out);
    if (!medium->kept || (original && ttiw_model_is_updated(medium->model)))
        return ttiw_average(&averager, box, out);
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_view from = kept_view(medium, k, box), to = ttiw_packed_view(box, TTIW_FLOAT64, out->of[k]);
        if (out->of[k])
            ttiw_copy_view(&to, &from, box);
    }
    return (ttiw_read_result){0};
}

/* A walk over a box of the mesh, with an averager for each thread. */
typedef struct walker {
    const ttiw_medium *medium;
    ttiw_box box;
    const ttiw_view *in_model, *in_box;
    ttiw_averager averagers[TTIW_MOST_WORKERS];
    double *gradients[TTIW_MOST_WORKERS][TTIW_UPDATABLE]; /* Over the footprint of each thread's tile. */
} walker;

static ttiw_box box_of(const walker *w, const ttiw_tile *tile)
{
    ttiw_box box = tile->box;
    for (int a = 0; a < 3; a++) {
        box.lo[a] += w->box.lo[a];
        box.hi[a] += w->box.lo[a];
    }
    return box;
}

static ttiw_status walk_box(walker *w, ttiw_tile_walk walk)
{
    /*
     * The lengths are in the model's cells, and their bounds in the mesh's. Tiles overlap by the filter's length, so
     * small ones waste reading, while large ones overflow the cache.
     */
    static const double lengths[3] = {128, 64, 400}, fewest = 12, most = 200;
    const ttiw_medium *medium = w->medium;
    walk.argument = w;
    for (int a = 0; a < 3; a++) {
        walk.shape[a] = ttiw_box_length(&w->box, a);
        walk.largest[a] = (int64_t)fmin(fmax(lengths[a] / fmax(1, medium->mesh.model_cells[a]), fewest), most);
    }
    for (int k = 0; k < TTIW_MOST_WORKERS; k++)
        w->averagers[k] = (ttiw_averager){&medium->averaging, medium->model, ttiw_model_read_current};
    const ttiw_status status = ttiw_walk_tiles(medium->model, &walk);
    for (int k = 0; k < TTIW_MOST_WORKERS; k++) {
        ttiw_averager_release(&w->averagers[k]);
        for (int parameter = 0; parameter < TTIW_UPDATABLE; parameter++)
            free(w->gradients[k][parameter]);
    }
    return status;
}

static ttiw_read_result keep_tile(void *argument, const ttiw_tile *tile)
{
    walker *w = argument;
    ttiw_properties wanted = tile->arrays;
    for (int k = 0; k < TTIW_PROPERTY_COUNT && tile->index > 0; k++)
        wanted.of[k] = w->medium->kept_constants >> k & 1 ? NULL : wanted.of[k];
    const ttiw_read_result result = ttiw_average(&w->averagers[tile->worker], &tile->box, &wanted);
    for (int k = 0; k < TTIW_PROPERTY_COUNT && !result.error; k++) {
        const ttiw_view from = ttiw_packed_view(&tile->box, TTIW_FLOAT64, wanted.of[k]),
                        to = kept_view(w->medium, k, &tile->box);
        if (wanted.of[k])
            ttiw_copy_view(&to, &from, &tile->box);
    }
    return result;
}

ttiw_status ttiw_medium_keep(ttiw_medium *medium, double share)
{
    ttiw_medium_forget(medium);
    const ttiw_box whole = ttiw_whole_box(medium->mesh.shape);
    medium->kept_constants = ttiw_medium_constants(medium);
    const double arrays = TTIW_PROPERTY_COUNT - __builtin_popcount(medium->kept_constants);
    if (!medium->averaged || arrays == 0 ||
        arrays * (double)ttiw_box_nodes(&whole) * sizeof(double) > share * (double)ttiw_free_host_bytes())
        return TTIW_OK;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        if (!(medium->values[k] = ttiw_allocate_large(
                  medium->kept_constants >> k & 1 ? 1 : (size_t)ttiw_box_nodes(&whole), sizeof(double))))
            return ttiw_out_of_memory(medium->model->ctx);
    TTIW_TRY(walk_box(&(walker){medium, whole}, (ttiw_tile_walk){.visit = keep_tile}));
    medium->kept = true;
    return TTIW_OK;
}

/* Between the views of the walk's box and a tile's arrays. */
static void copy_parameters(const walker *w, const ttiw_tile *tile, bool into_tile)
{
    const ttiw_box box = box_of(w, tile);
    for (int k = 0; k < TTIW_MESH_PARAMETERS; k++) {
        const ttiw_view own = ttiw_packed_view(&box, TTIW_FLOAT64, tile->arrays.of[k]);
        if (w->in_box[k].data) {
            const ttiw_view theirs = ttiw_view_of_piece(&w->in_box[k], &w->box, &box);
            ttiw_copy_view(into_tile ? &own : &theirs, into_tile ? &theirs : &own, &box);
        } else if (into_tile) {
            memset(own.data, 0, (size_t)ttiw_box_nodes(&box) * sizeof(double));
        }
    }
}

static ttiw_read_result change_tile(void *argument, const ttiw_tile *tile)
{
    walker *w = argument;
    const ttiw_box box = box_of(w, tile);
    const ttiw_read_result result =
        ttiw_average_changes(&w->averagers[tile->worker], &box, w->in_model, tile->arrays.of);
    copy_parameters(w, tile, false);
    return result;
}

ttiw_status ttiw_medium_changes(const ttiw_medium *medium, const ttiw_view *in_model, const ttiw_box *box,
                                const ttiw_view *in_box)
{
    return walk_box(&(walker){medium, *box, in_model, in_box}, (ttiw_tile_walk){.visit = change_tile});
}

static ttiw_read_result differentiate_tile(void *argument, const ttiw_tile *tile)
{
    walker *w = argument;
    const ttiw_box box = box_of(w, tile), footprint = ttiw_footprint_of(&w->medium->averaging.sinc, &box);
    double **gradients = w->gradients[tile->worker];
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        free(gradients[k]);
        gradients[k] = w->in_model[k].data ? malloc((size_t)ttiw_box_nodes(&footprint) * sizeof(double)) : NULL;
        if (w->in_model[k].data && !gradients[k])
            return (ttiw_read_result){ENOMEM, k};
    }
    copy_parameters(w, tile, true);
    return ttiw_average_gradients(&w->averagers[tile->worker], &box, tile->arrays.of, gradients);
}

/* Footprints overlap, so they are added one after another, and always in the same order. */
static ttiw_status add_footprint(void *argument, const ttiw_tile *tile)
{
    const walker *w = argument;
    const ttiw_box footprint = w->averagers[tile->worker].sinc.from;
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        const ttiw_view *to = &w->in_model[k];
        const double *amount = w->gradients[tile->worker][k];
        if (!amount)
            continue;
        TTIW_FOR_EACH_NODE(node, footprint)
            ttiw_view_set(to, node[0], node[1], node[2], ttiw_view_get(to, node[0], node[1], node[2]) + *amount++);
    }
    return TTIW_OK;
}

ttiw_status ttiw_medium_add_gradients(const ttiw_medium *medium, const ttiw_box *box, const ttiw_view *in_box,
                                      const ttiw_view *in_model)
{
    return walk_box(&(walker){medium, *box, in_model, in_box},
                    (ttiw_tile_walk){.visit = differentiate_tile, .collect = add_footprint});
}
