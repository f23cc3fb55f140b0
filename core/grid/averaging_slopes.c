/*
 * The derivative of the averaging, and its transpose. Averaging has three stages: the parameters become quantities at
 * each node of the model, those are filtered, and they become parameters again at each node of the mesh. The filter is
 * linear, and each of the other two has a small, sparse matrix of slopes at every node.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "grid/averaging.h"
#include "grid/symmetry_axis.h"

typedef struct slopes {
    int count;
    struct slope {
        int parameter, quantity;
        double value;
    } list[2 * TTIW_QUANTITIES];
} slopes;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FOR_EACH_SLOPE(one, of) for (const struct slope *one = (of).list; one < (of).list + (of).count; one++)

static inline void add_slope(slopes *s, int parameter, int quantity, double value)
{
    s->list[s->count++] = (struct slope){parameter, quantity, value};
}

static void add_tilt_slopes(double tilt, double azimuth, slopes *s)
{
    const double x = cos(azimuth), y = sin(azimuth), level = sin(2 * tilt), upright = cos(2 * tilt);
    const double of_products[TTIW_AXIS_PRODUCTS] = {level * x * x, level * x * y, upright * x, level * y * y,
                                                    upright * y};
    for (int k = 0; k < TTIW_AXIS_PRODUCTS; k++)
        add_slope(s, TTIW_TILT, TTIW_AXIS_XX + k, TTIW_TILT_UNIT * of_products[k]);
}

/* The slopes of the quantities with respect to a mask of parameters, at a node of the model. */
static inline void find_slopes_in_model(const ttiw_properties *plane, int64_t at, uint32_t parameters, slopes *s)
{
    const double vp = plane->of[TTIW_VP][at], density = plane->of[TTIW_DENSITY][at],
                 compliance = 1 / (density * vp * vp);
    s->count = 0;
    if (parameters >> TTIW_VP & 1) {
        add_slope(s, TTIW_VP, TTIW_COMPLIANCE, -2 * compliance / vp);
        add_slope(s, TTIW_VP, TTIW_NEAR_COMPLIANCE, -2 * compliance / vp);
    }
    if (parameters >> TTIW_DENSITY & 1) {
        add_slope(s, TTIW_DENSITY, TTIW_COMPLIANCE, -compliance / density);
        add_slope(s, TTIW_DENSITY, TTIW_NEAR_COMPLIANCE, -compliance / density);
        add_slope(s, TTIW_DENSITY, TTIW_MASS, 1);
        add_slope(s, TTIW_DENSITY, TTIW_NEAR_MASS, 1);
    }
    if (parameters >> TTIW_EPSILON & 1)
        add_slope(s, TTIW_EPSILON, TTIW_EPSILON_SUM, 1);
    if (parameters >> TTIW_ETA & 1)
        add_slope(s, TTIW_ETA, TTIW_ETA_SQUARED, 2 * plane->of[TTIW_ETA][at]);
    if (parameters >> TTIW_LIGHT & 1) /* The triangle keeps it positive. */
        add_slope(s, TTIW_LIGHT, TTIW_NEAR_F, 1);
    if (parameters >> TTIW_TILT & 1)
        add_tilt_slopes(plane->of[TTIW_TILT][at], plane->of[TTIW_AZIMUTH][at], s);
}

static void add_rotation_slopes(double *const *sums, int64_t at, slopes *s)
{
    double products[TTIW_AXIS_PRODUCTS], rotations[TTIW_AXIS_PRODUCTS][3];
    for (int k = 0; k < TTIW_AXIS_PRODUCTS; k++)
        products[k] = sums[TTIW_AXIS_XX + k][at];
    ttiw_differentiate_principal_axis(products, rotations);
    for (int k = 0; k < TTIW_AXIS_PRODUCTS; k++)
        for (int a = 0; a < 3; a++)
            add_slope(s, TTIW_ROTATION_X + a, TTIW_AXIS_XX + k, rotations[k][a]);
}

/*
 * The slopes of the mesh's parameters with respect to the sums, at a node of the mesh. Where ringing is limited, it is
 * the triangle's sum that counts.
 */
static void find_slopes_in_mesh(double *const *sums, int64_t at, slopes *s)
{
    s->count = 0;
    if (sums[TTIW_COMPLIANCE]) {
        const double compliance = ttiw_limit_ringing(sums[TTIW_COMPLIANCE][at], sums[TTIW_NEAR_COMPLIANCE][at]),
                     density = ttiw_limit_ringing(sums[TTIW_MASS][at], sums[TTIW_NEAR_MASS][at]),
                     vp = 1 / sqrt(compliance * density);
        const int soft = compliance == sums[TTIW_COMPLIANCE][at] ? TTIW_COMPLIANCE : TTIW_NEAR_COMPLIANCE,
                  heavy = density == sums[TTIW_MASS][at] ? TTIW_MASS : TTIW_NEAR_MASS;
        add_slope(s, TTIW_VP, soft, -vp / 2 / sums[soft][at]);
        add_slope(s, TTIW_VP, heavy, -vp / 2 / sums[heavy][at]);
        add_slope(s, TTIW_DENSITY, heavy, density / sums[heavy][at]);
    }
    if (sums[TTIW_EPSILON_SUM] && sums[TTIW_EPSILON_SUM][at] > ttiw_least_epsilon(sums[TTIW_NEAR_F][at]))
        add_slope(s, TTIW_EPSILON, TTIW_EPSILON_SUM, 1);
    if (sums[TTIW_ETA_SQUARED] && sums[TTIW_ETA_SQUARED][at] > 0 && sums[TTIW_ETA_SQUARED][at] < 1)
        add_slope(s, TTIW_ETA, TTIW_ETA_SQUARED, 0.5 / sqrt(sums[TTIW_ETA_SQUARED][at]));
    if (sums[TTIW_NEAR_F])
        add_slope(s, TTIW_LIGHT, TTIW_NEAR_F, 1);
    if (sums[TTIW_AXIS_XX])
        add_rotation_slopes(sums, at, s);
}

/* Sums what the slopes of a mask of parameters need, and finds which quantities those move. */
static ttiw_read_result start(ttiw_averager *averager, const ttiw_box *box, uint32_t parameters, uint32_t *moved)
{
    enum { IMPEDANCE = 1 << TTIW_VP | 1 << TTIW_DENSITY };
    const uint32_t properties = parameters | (parameters & IMPEDANCE ? IMPEDANCE : 0) |
                                (parameters >> TTIW_EPSILON & 1) << TTIW_F |
                                (parameters >> TTIW_TILT & 1) << TTIW_AZIMUTH;
    double value = 1; /* Which slopes there are does not depend on the values. */
    ttiw_properties any;
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++)
        any.of[k] = &value;
    slopes s;
    find_slopes_in_model(&any, 0, parameters, &s);
    *moved = 0;
    FOR_EACH_SLOPE(one, s)
        *moved |= 1u << one->quantity;
    return ttiw_averager_sum(averager, box, properties);
}

static void change_quantities(const ttiw_averager *averager, int64_t x, const ttiw_properties *plane,
                              uint32_t parameters, const ttiw_view *changes)
{
    ttiw_box nodes = averager->sinc.from;
    nodes.hi[0] = (nodes.lo[0] = x) + 1;
    int64_t at = 0;
    TTIW_FOR_EACH_NODE(node, nodes) {
        slopes s;
        find_slopes_in_model(plane, at, parameters, &s);
        FOR_EACH_SLOPE(one, s)
            averager->planes[one->quantity][at] = 0;
        FOR_EACH_SLOPE(one, s)
            averager->planes[one->quantity][at] +=
                one->value * ttiw_view_get(&changes[one->parameter], node[0], node[1], node[2]);
        at++;
    }
}

ttiw_read_result ttiw_average_changes(ttiw_averager *averager, const ttiw_box *box, const ttiw_view *changes,
                                      double *const out[TTIW_MESH_PARAMETERS])
{
    const int64_t nodes = ttiw_box_nodes(box);
    uint32_t parameters = 0, moved = 0;
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        parameters |= changes[k].data ? 1u << k : 0;
    TTIW_SCOPED double *filtered = calloc((size_t)(TTIW_QUANTITIES * nodes), sizeof *filtered);
    ttiw_read_result result = filtered ? start(averager, box, parameters, &moved) : (ttiw_read_result){ENOMEM};
    if (result.error)
        return result;
    for (int64_t x = averager->sinc.from.lo[0]; x < averager->sinc.from.hi[0]; x++) {
        ttiw_properties plane;
        result = ttiw_averager_plane(averager, x, &plane);
        if (result.error)
            return result;
        change_quantities(averager, x, &plane, parameters, changes);
        for (int q = 0; q < TTIW_QUANTITIES; q++)
            if (moved >> q & 1)
                ttiw_resample_plane(ttiw_filter_of(averager, q), x, averager->planes[q], filtered + q * nodes);
    }
    for (int64_t at = 0; at < nodes; at++) {
        slopes s;
        find_slopes_in_mesh(averager->sums, at, &s);
        for (int k = 0; k < TTIW_MESH_PARAMETERS; k++)
            out[k][at] = 0;
        FOR_EACH_SLOPE(one, s)
            out[one->parameter][at] += one->value * filtered[one->quantity * nodes + at];
    }
    return result;
}

/* Overwrites each sum with the gradient with respect to that sum. */
static void differentiate_sums(double *const *sums, int64_t nodes, double *const gradients[TTIW_MESH_PARAMETERS])
{
    for (int64_t at = 0; at < nodes; at++) {
        slopes s;
        find_slopes_in_mesh(sums, at, &s);
        for (int q = 0; q < TTIW_QUANTITIES; q++)
            if (sums[q])
                sums[q][at] = 0;
        FOR_EACH_SLOPE(one, s)
            sums[one->quantity][at] += one->value * gradients[one->parameter][at];
    }
}

ttiw_read_result ttiw_average_gradients(ttiw_averager *averager, const ttiw_box *box,
                                        double *const gradients[TTIW_MESH_PARAMETERS],
                                        double *const out[TTIW_UPDATABLE])
{
    uint32_t parameters = 0, moved = 0;
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        parameters |= out[k] ? 1u << k : 0;
    ttiw_read_result result = start(averager, box, parameters, &moved);
    if (result.error)
        return result;
    differentiate_sums(averager->sums, ttiw_box_nodes(box), gradients);
    const ttiw_box *from = &averager->sinc.from;
    const int64_t plane_nodes = ttiw_box_length(from, 1) * ttiw_box_length(from, 2);
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (out[k])
            memset(out[k], 0, (size_t)ttiw_box_nodes(from) * sizeof(double));
    for (int64_t x = from->lo[0], to = 0; x < from->hi[0]; x++) {
        ttiw_properties plane;
        result = ttiw_averager_plane(averager, x, &plane);
        if (result.error)
            return result;
        for (int q = 0; q < TTIW_QUANTITIES; q++)
            if (moved >> q & 1)
                ttiw_resample_plane_transposed(ttiw_filter_of(averager, q), x, averager->sums[q], averager->planes[q]);
        for (int64_t at = 0; at < plane_nodes; at++, to++) {
            slopes s;
            find_slopes_in_model(&plane, at, parameters, &s);
            FOR_EACH_SLOPE(one, s)
                out[one->parameter][to] += one->value * averager->planes[one->quantity][at];
        }
    }
    return result;
}
