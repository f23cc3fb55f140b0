/*
 * Averages a model's properties onto the nodes of a mesh.
 *
 * A wave that is longer than a cell feels the mean of the compliance 1 / (density vp^2) and of the density, so those
 * are what is filtered, along with epsilon, eta^2 and the damping. The symmetry axis has no sign, so its outer product
 * is filtered, and the result's principal direction taken. The filter is a windowed sinc, which keeps every wavenumber
 * that the mesh can hold. It rings beside a strong contrast, such as salt or air, so the compliance and the density are
 * kept within a fixed factor of a plain mean of their nearest neighbours.
 */
#ifndef TTIW_AVERAGING_H
#define TTIW_AVERAGING_H

#include "grid/model.h"
#include "grid/resampler.h"

typedef struct ttiw_averaging {
    ttiw_resampler sinc, triangle;
} ttiw_averaging;

/* Without `low_pass` it only interpolates. Release the averaging even if this fails. */
ttiw_status ttiw_averaging_create(ttiw_context *ctx, const int64_t model_shape[3], const ttiw_mesh *mesh, bool low_pass,
                                  ttiw_averaging *averaging);
void ttiw_averaging_release(ttiw_averaging *averaging);

/* Of a mask of properties that are the same everywhere, those that still are once averaged. */
uint32_t ttiw_constants_when_averaged(uint32_t constants);

/* What is filtered. Those named NEAR take a triangular filter, which does not ring, and the rest the sinc. */
typedef enum {
    TTIW_COMPLIANCE,
    TTIW_MASS,
    TTIW_EPSILON_SUM,
    TTIW_ETA_SQUARED,
    TTIW_NEAR_COMPLIANCE,
    TTIW_NEAR_MASS,
    TTIW_NEAR_F,
    TTIW_DAMPING_SUM,
    TTIW_AXIS_XX,
    TTIW_AXIS_XY,
    TTIW_AXIS_XZ,
    TTIW_AXIS_YY,
    TTIW_AXIS_YZ,
    TTIW_QUANTITIES
} ttiw_quantity;

/* One thread's work on one box after another. Set the first three members, zero the rest, and release it afterwards. */
typedef struct ttiw_averager {
    const ttiw_averaging *averaging;
    const ttiw_model *model;
    ttiw_read_result (*read)(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);

    ttiw_resampling sinc, triangle;

    double *sums[TTIW_QUANTITIES];   /* Over the box; NULL for those that are not needed. */
    double *planes[TTIW_QUANTITIES]; /* Room for a plane of its footprint. */
    ttiw_properties slab;            /* The planes of the model that were read last. */
    ttiw_box slab_box;
    int64_t slab_planes;
    double *memory;
    int64_t room;
} ttiw_averager;

void ttiw_averager_release(ttiw_averager *averager);
#define TTIW_SCOPED_AVERAGER __attribute__((cleanup(ttiw_averager_release)))

/* The operator's properties for a box of the mesh. */
ttiw_read_result ttiw_average(ttiw_averager *averager, const ttiw_box *box, const ttiw_properties *out);

/* ---- averaging_slopes.c: the derivative of that by the parameters ---- */

/*
 * Takes changes in the model's parameters, as views of the whole model, to an array for each of the mesh's parameters.
 * A view with no data takes no part.
 */
ttiw_read_result ttiw_average_changes(ttiw_averager *averager, const ttiw_box *box, const ttiw_view *changes,
                                      double *const out[TTIW_MESH_PARAMETERS]);
/* The transpose: from those, to arrays for the box's footprint. Any of those may be NULL. */
ttiw_read_result ttiw_average_gradients(ttiw_averager *averager, const ttiw_box *box,
                                        double *const gradients[TTIW_MESH_PARAMETERS],
                                        double *const out[TTIW_UPDATABLE]);

/* ---- What the two files share ---- */

/*
 * How far the sinc may stray from the triangle, as a factor. The limit moves an interface a little, and by a different
 * amount on each mesh, so it is wide enough that an ordinary seabed never meets it.
 */
#define TTIW_MOST_RINGING 3.0

static inline double ttiw_limit_ringing(double sinc, double triangle)
{
    return TTIW_MIN(TTIW_MAX(sinc, triangle / TTIW_MOST_RINGING), triangle * TTIW_MOST_RINGING);
}

/* The operator needs f + 2 epsilon above zero. */
static inline double ttiw_least_epsilon(double f)
{
    return -f / 2 * (1 - 1e-6);
}

static inline const ttiw_resampling *ttiw_filter_of(const ttiw_averager *averager, int quantity)
{
    return quantity >= TTIW_NEAR_COMPLIANCE && quantity <= TTIW_NEAR_F ? &averager->triangle : &averager->sinc;
}

/* Fills in the sums that a mask of properties needs. */
ttiw_read_result ttiw_averager_sum(ttiw_averager *averager, const ttiw_box *box, uint32_t properties);
/* Then points to the model's values on a plane of the footprint. */
ttiw_read_result ttiw_averager_plane(ttiw_averager *averager, int64_t x, ttiw_properties *plane);

#endif
