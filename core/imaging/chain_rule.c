/* Between the user's parameters on the model's nodes, and the backend's images on a window's. */
#include <math.h>

#include "imaging/imaging.h"
#include "model/tiles.h"

/* Each image that a parameter moves. */
static const struct link {
    int parameter, image;
} links[] = {{TTIW_VP, TTIW_IMAGE_MODULUS},
             {TTIW_DENSITY, TTIW_IMAGE_MODULUS},
             {TTIW_DENSITY, TTIW_IMAGE_BUOYANCY},
             {TTIW_EPSILON, TTIW_IMAGE_STRETCH},
             {TTIW_ETA, TTIW_IMAGE_MIXING}};

enum { SPARE_ARRAY = TTIW_TILT };

typedef struct passage {
    const ttiw_engine *engine;
    const ttiw_view *views;
    uint32_t images;
    double factor;
} passage;

static double slope(const struct link *link, double *const *of, int64_t at)
{
    const double value = of[link->parameter][at];
    switch (link->parameter) {
    case TTIW_VP:
        return 2 / value;
    case TTIW_DENSITY:
        return (link->image == TTIW_IMAGE_MODULUS ? 1 : -1) / value;
    case TTIW_EPSILON:
        return 2 / (of[TTIW_F][at] + 2 * value);
    default:
        return value < 1 ? 1 / sqrt(1 - value * value) : 0;
    }
}

uint32_t ttiw_images_of(const ttiw_view *parameters)
{
    uint32_t images = 0;
    for (const struct link *link = links; link < links + TTIW_LENGTH(links); link++)
        images |= parameters[link->parameter].data ? 1u << link->image : 0;
    return images;
}

static ttiw_read_result read_tile(void *argument, const ttiw_tile *tile)
{
    const passage *job = argument;
    ttiw_properties wanted = {0};
    for (int k = 0; k <= (job->images >> TTIW_IMAGE_STRETCH ? TTIW_F : TTIW_DENSITY); k++)
        wanted.of[k] = tile->arrays.of[k];
    return ttiw_window_read(&job->engine->window, &tile->box, &wanted);
}

/* The model's node whose values a window's node has. Calling ttiw_window_start for each would slow a gradient. */
static int64_t model_node(const ttiw_window *window, int axis, int64_t node)
{
    return TTIW_MAX(
        0, TTIW_MIN(node + window->inner.lo[axis] - window->layer[axis][0], window->model->grid.shape[axis] - 1));
}

#define IN_MODEL(window, node)                                                                                         \
    model_node(window, 0, (node)[0]), model_node(window, 1, (node)[1]), model_node(window, 2, (node)[2])

static ttiw_status write_tile(void *argument, const ttiw_tile *tile)
{
    const passage *job = argument;
    const ttiw_window *window = &job->engine->window;
    double *values = tile->arrays.of[SPARE_ARRAY];
    const ttiw_view view = ttiw_packed_view(&tile->box, TTIW_FLOAT64, values);
    for (int image = 0; image < TTIW_IMAGE_COUNT; image++) {
        if (!(job->images >> image & 1))
            continue;
        memset(values, 0, (size_t)ttiw_box_nodes(&tile->box) * sizeof *values);
        for (const struct link *link = links; link < links + TTIW_LENGTH(links); link++) {
            if (link->image != image || !job->views[link->parameter].data)
                continue;
            int64_t at = 0;
            TTIW_FOR_EACH_NODE(node, tile->box) {
                values[at] += slope(link, tile->arrays.of, at) *
                              ttiw_view_get(&job->views[link->parameter], IN_MODEL(window, node));
                at++;
            }
        }
        TTIW_TRY(ttiw_engine_write(job->engine, 0, TTIW_FIELD_IMAGE + image, &tile->box, &view));
    }
    return TTIW_OK;
}

static ttiw_status add_link(const passage *job, const ttiw_tile *tile, const struct link *link)
{
    const ttiw_window *window = &job->engine->window;
    const ttiw_view *gradient = &job->views[link->parameter];
    double *const *of = tile->arrays.of, *values = of[SPARE_ARRAY], dt = job->engine->problem.dt;
    const ttiw_view view = ttiw_packed_view(&tile->box, TTIW_FLOAT64, values);
    TTIW_TRY(ttiw_engine_read(job->engine, 0, TTIW_FIELD_IMAGE + link->image, &tile->box, &view));
    int64_t at = 0;
    TTIW_FOR_EACH_NODE(node, tile->box) {
        double amount = job->factor * slope(link, of, at) * values[at];
        if (link->image == TTIW_IMAGE_MODULUS) /* The backend leaves this division, which is the same at every step. */
            amount /= dt * dt * of[TTIW_VP][at] * of[TTIW_VP][at] * of[TTIW_DENSITY][at];
        if (!isfinite(amount))
            return ttiw_fail(job->engine->ctx, TTIW_ERR_UNSTABLE,
                             "the gradient is not finite; source.amplitude may be too large");
        const int64_t to[3] = {IN_MODEL(window, node)};
        ttiw_view_set(gradient, to[0], to[1], to[2], ttiw_view_get(gradient, to[0], to[1], to[2]) + amount);
        at++;
    }
    return TTIW_OK;
}

static ttiw_status add_tile(void *argument, const ttiw_tile *tile)
{
    const passage *job = argument;
    for (const struct link *link = links; link < links + TTIW_LENGTH(links); link++)
        if (job->views[link->parameter].data)
            TTIW_TRY(add_link(job, tile, link));
    return TTIW_OK;
}

static ttiw_status walk_window(passage job, ttiw_status (*collect)(void *argument, const ttiw_tile *tile))
{
    job.images = ttiw_images_of(job.views);
    ttiw_tile_walk walk = {.argument = &job, .visit = read_tile, .collect = collect};
    ttiw_window_shape(&job.engine->window, walk.shape);
    return job.images ? ttiw_walk_tiles(job.engine->window.model, &walk) : TTIW_OK;
}

ttiw_status ttiw_write_changes(const ttiw_engine *engine, const ttiw_view *changes)
{
    return walk_window((passage){engine, changes}, write_tile);
}

ttiw_status ttiw_add_gradients(const ttiw_engine *engine, double factor, const ttiw_view *gradients)
{
    return walk_window((passage){engine, gradients, .factor = factor}, add_tile);
}

ttiw_status ttiw_clear_images(const ttiw_engine *engine, uint32_t images)
{
    const ttiw_box whole = ttiw_whole_box(engine->problem.shape);
    const ttiw_view zeros = {sizeof zeros, TTIW_FLOAT32, &(float){0}};
    for (int image = 0; image < TTIW_IMAGE_COUNT; image++)
        if (images >> image & 1)
            TTIW_TRY(ttiw_engine_write(engine, 0, TTIW_FIELD_IMAGE + image, &whole, &zeros));
    return TTIW_OK;
}
