/* The benchmark's wavefield: p and m uniform in (-1, 1), at rest, drawn from the stream after the medium. */
#include "base/random.h"
#include "model/tiles.h"
#include "solver/solver.h"

typedef struct filling {
    const ttiw_engine *engine;
    int32_t state;
} filling;

static ttiw_read_result draw_tile(void *argument, const ttiw_tile *tile)
{
    const ttiw_window *window = &((const filling *)argument)->engine->window;
    const ttiw_box whole = ttiw_untrimmed_box(window);
    const int64_t *shape = whole.hi, length = ttiw_box_length(&tile->box, 2);
    ttiw_box rows = ttiw_box_in_untrimmed(window, &tile->box);
    rows.hi[2] = rows.lo[2] + 1;
    for (int64_t u = 0; u < 2; u++) {
        double *row = tile->arrays.of[u];
        TTIW_FOR_EACH_NODE(node, rows) {
            int64_t position =
                (((TTIW_PROPERTY_COUNT + u) * shape[0] + node[0]) * shape[1] + node[1]) * shape[2] + node[2];
            ttiw_random_fill((uint64_t)position, length, -1, 2, row);
            if (window->free_surface && node[2] == 0)
                row[0] = 0;
            row += length;
        }
    }
    return (ttiw_read_result){0};
}

static ttiw_status write_tile(void *argument, const ttiw_tile *tile)
{
    const filling *job = argument;
    for (int32_t field = TTIW_FIELD_P; field <= TTIW_FIELD_M_OTHER; field++) {
        ttiw_view view = ttiw_packed_view(&tile->box, TTIW_FLOAT64, tile->arrays.of[field % 2]);
        TTIW_TRY(ttiw_engine_write(job->engine, job->state, field, &tile->box, &view));
    }
    return TTIW_OK;
}

ttiw_status ttiw_fill_with_noise(const ttiw_engine *engine, int32_t state)
{
    ttiw_tile_walk walk = {.argument = &(filling){engine, state}, .visit = draw_tile, .collect = write_tile};
    memcpy(walk.shape, engine->problem.shape, sizeof walk.shape);
    return ttiw_walk_tiles(engine->window.model, &walk);
}
