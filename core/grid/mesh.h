/*
 * The mesh: the nodes that waves are computed on. Unless a job asks for an accuracy or a spacing, they are the model's
 * own. A mesh starts at the model's first node, lies along its axes, and ends at or just past its last. Its spacing is
 * even along x and y, and may grow with depth.
 */
#ifndef TTIW_MESH_H
#define TTIW_MESH_H

#include "base/context.h"
#include "base/grid.h"

#define TTIW_PROFILE_DEPTHS 512

/* The slowest qP speed in each of some equal ranges of depth, which together span a model. */
typedef struct ttiw_speed_profile {
    int64_t count;
    double slowest[TTIW_PROFILE_DEPTHS];
} ttiw_speed_profile;

typedef struct ttiw_mesh {
    int64_t shape[3];
    double spacing[3];     /* Along z, the finest. */
    double model_cells[3]; /* That spacing, in cells of the model. */

    /*
     * Both are NULL if the spacing along z is even. Otherwise, for each plane of nodes, they give its depth in units of
     * the finest spacing, and the finest spacing divided by its own.
     */
    double *depths, *metric;
} ttiw_mesh;

/*
 * Release the mesh even if this fails. If there is a profile, the spacing along z follows the slowest speed at or below
 * each depth.
 */
ttiw_status ttiw_mesh_create(ttiw_context *ctx, const ttiw_grid *model, const double spacing[3],
                             const ttiw_speed_profile *profile, ttiw_mesh *mesh);
void ttiw_mesh_release(ttiw_mesh *mesh);

/* Refuses a shape, of a mesh or a model, that is too large to count. */
ttiw_status ttiw_check_node_count(ttiw_context *ctx, const double shape[3]);

bool ttiw_mesh_is_the_models(const ttiw_mesh *mesh);

/* Between fractional nodes of the model and of the mesh. Past its ends, the mesh goes on as it ended. */
double ttiw_mesh_node_at(const ttiw_mesh *mesh, int axis, double model_node);
double ttiw_model_node_at(const ttiw_mesh *mesh, int axis, int64_t mesh_node);

/* The mesh's `spacing` over that at a node. */
static inline double ttiw_mesh_metric(const ttiw_mesh *mesh, int axis, int64_t node)
{
    return axis == 2 && mesh->metric ? mesh->metric[TTIW_MAX(0, TTIW_MIN(node, mesh->shape[2] - 1))] : 1;
}

/* A regular grid with the spacing that the mesh has at one depth. Only its shape and spacing are set. */
ttiw_grid ttiw_mesh_grid_at(const ttiw_mesh *mesh, int64_t z);

#endif
