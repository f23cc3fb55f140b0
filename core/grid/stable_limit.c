/*
 * The Gershgorin bound on dt of docs/physics.md. A staggered difference's weights alternate in sign, so nothing
 * cancels in D^T c D, and its absolute row sums come from applying |D|, then c, then |D|^T, to sqrt(K).
 * The collocated scheme's two terms do cancel, so its matrix is formed band by band.
 *
 * The stiffness c must be no less than the operator's own, for either field. The plain bound takes the greatest of any
 * direction. The directional one takes the tensor Q = ((1 + 2 epsilon)(I - n n^T) + n n^T) / density of the elliptic
 * rock that encloses the real one. Along axis a, the high-pass term then has Q_aa, since it couples no axes, and the
 * centred term has the sum of the magnitudes in row a. A metric phi multiplies c by phi and K by phi along its axis.
 */
#include "grid/stable_limit.h"

#include <math.h>

#include "base/system.h"
#include "base/vectors.h"
#include "grid/layer.h"
#include "grid/symmetry_axis.h"
#include "grid/tiles.h"

enum {
    TERMS = TTIW_TERM_HIGH_PASS + 1,
    SPARE_ARRAYS = 5,
    LEAST_SECTION_TILE = 32,
    MOST_OFFSETS = 2 * TTIW_COLLOCATED_RADIUS + 1
};

typedef struct bound {
    ttiw_limit_request request;
    ttiw_subgrid subgrid;
    ttiw_box grid;
    int radius;
    double weights[TERMS][TTIW_MAX_RADIUS];
    /*
     * For the collocated scheme: by distance and offset, what each term's stiffness at the offset gives the matrix's
     * entry.
     */
    double products[2 * MOST_OFFSETS - 1][MOST_OFFSETS][2];
    double spare_strength;   /* Of any sponge that an aperture could put anywhere. */
    const double *metric[3]; /* At each node of the grid. */
    double limits[TTIW_MOST_WORKERS];
} bound;

/*
 * The tile and its halo. `inside` is the part within the grid, which the medium is read for. The arrays are zero
 * outside it.
 */
typedef struct patch {
    ttiw_box box, inside;
    ttiw_view layout;
    ttiw_properties medium;
    double *axis[3]; /* For the directional bound, over `inside`. */
    double *root_k, *stiffness[TERMS], *flux;
} patch;

static int64_t index_in(const ttiw_box *box, int64_t x, int64_t y, int64_t z)
{
    return ((x - box->lo[0]) * ttiw_box_length(box, 1) + y - box->lo[1]) * ttiw_box_length(box, 2) + z - box->lo[2];
}

static ttiw_read_result read_patch(const bound *state, const ttiw_tile *tile, patch *near)
{
    const bool directional = state->request.directional;
    *near = (patch){.box = tile->box, .medium = tile->arrays, .root_k = tile->spare[0], .flux = tile->spare[1]};
    for (int term = 0; term < TERMS; term++)
        near->stiffness[term] = tile->spare[2 + (directional && term == TTIW_TERM_HIGH_PASS)];
    for (int a = 0; a < 3; a++) {
        near->box.lo[a] -= state->grid.hi[a] > 1 ? ttiw_step_radius(state->request.scheme) : 0;
        near->box.hi[a] += state->grid.hi[a] > 1 ? ttiw_step_radius(state->request.scheme) : 0;
    }
    near->layout = ttiw_packed_view(&near->box, TTIW_FLOAT64, NULL);
    ttiw_intersect(&near->box, &state->grid, &near->inside);
    double *const *of = near->medium.of;
    ttiw_properties wanted = {
        .of = {[TTIW_VP] = of[TTIW_VP], [TTIW_DENSITY] = of[TTIW_DENSITY], [TTIW_EPSILON] = of[TTIW_EPSILON]}};
    wanted.of[TTIW_DAMPING] = state->request.centred_damping ? NULL : of[TTIW_DAMPING];
    /* The angles borrow arrays that are filled later, and the axis takes those of properties that are not read. */
    wanted.of[TTIW_TILT] = directional ? near->root_k : NULL;
    wanted.of[TTIW_AZIMUTH] = directional ? near->flux : NULL;
    memcpy(near->axis, &of[TTIW_F], sizeof near->axis);
    const ttiw_read_result result = ttiw_subgrid_read(&state->subgrid, &near->inside, &wanted);
    if (directional && !result.error)
        ttiw_axes_from_angles(near->root_k, near->flux, ttiw_box_nodes(&near->inside), near->axis);
    double *const arrays[] = {near->root_k, near->stiffness[TTIW_TERM_CENTRED], near->stiffness[TTIW_TERM_HIGH_PASS]};
    for (int k = 0; k < 2 + directional; k++)
        memset(arrays[k], 0, (size_t)ttiw_box_nodes(&near->box) * sizeof(double));
    return result;
}

static void fill_plain_row(const patch *near, int64_t from, int64_t to, int64_t length)
{
    double *const *of = near->medium.of;
    for (int64_t z = 0; z < length; z++) {
        near->root_k[to + z] = of[TTIW_VP][from + z] * sqrt(of[TTIW_DENSITY][from + z]);
        near->stiffness[TTIW_TERM_STAGGERED][to + z] =
            (1 + 2 * TTIW_MAX(of[TTIW_EPSILON][from + z], 0)) / of[TTIW_DENSITY][from + z];
    }
}

TTIW_WIDE_VECTORS static void fill_directional_row(const bound *state, const patch *near, int axis,
                                                   const int64_t first[3], int64_t length)
{
    double *const *of = near->medium.of;
    const int64_t from = index_in(&near->inside, first[0], first[1], first[2]),
                  to = index_in(&near->box, first[0], first[1], first[2]);
    const double *own = near->axis[axis], *one = near->axis[(axis + 1) % 3], *two = near->axis[(axis + 2) % 3];
    const double has_one = state->grid.hi[(axis + 1) % 3] > 1, has_two = state->grid.hi[(axis + 2) % 3] > 1;
    const double *metrics = state->metric[axis] + first[axis];
    for (int64_t z = 0; z < length; z++) {
        const int64_t at = from + z;
        const double metric = axis == 2 ? metrics[z] : *metrics, density = of[TTIW_DENSITY][at];
        const double twice = 2 * of[TTIW_EPSILON][at], diagonal = 1 + twice * (1 - own[at] * own[at]),
                     scale = metric / density;
        near->root_k[to + z] = of[TTIW_VP][at] * sqrt(density * metric);
        near->stiffness[TTIW_TERM_HIGH_PASS][to + z] = scale * diagonal;
        near->stiffness[TTIW_TERM_CENTRED][to + z] =
            scale * (diagonal + fabs(twice * own[at]) * (has_one * fabs(one[at]) + has_two * fabs(two[at])));
    }
}

/*
 * The plain bound's arrays serve every axis. The directional one's are filled as far as differences along this axis
 * read.
 */
static void fill_patch(const bound *state, const patch *near, const ttiw_box *tile, int axis)
{
    ttiw_box box = near->inside;
    for (int a = 0; a < 3 && state->request.directional; a++) {
        box.lo[a] = a == axis ? box.lo[a] : tile->lo[a];
        box.hi[a] = a == axis ? box.hi[a] : tile->hi[a];
    }
    for (int64_t x = box.lo[0], length = ttiw_box_length(&box, 2); x < box.hi[0]; x++) {
        for (int64_t y = box.lo[1]; y < box.hi[1]; y++) {
            const int64_t to = index_in(&near->box, x, y, box.lo[2]);
            if (state->request.directional)
                fill_directional_row(state, near, axis, (int64_t[]){x, y, box.lo[2]}, length);
            else
                fill_plain_row(near, index_in(&near->inside, x, y, box.lo[2]), to, length);
            for (int64_t k = 1; state->subgrid.free_surface && box.lo[2] == 0 && k <= -near->box.lo[2]; k++)
                near->root_k[to - k] = near->root_k[to + k];
        }
    }
}

/* Adds to `to`, along a row, the sum of |w_j| (from[j stride] + from[(1 - j) stride]), times `scale`. */
static void add_absolute_difference(const bound *state, const double *restrict from, int64_t stride, int64_t length,
                                    double scale, double *restrict to)
{
    for (int j = 1; j <= state->radius; j++) {
        double weight = fabs(state->weights[TTIW_TERM_STAGGERED][j - 1]) * scale;
        for (int64_t z = 0; z < length; z++)
            to[z] += weight * (from[z + j * stride] + from[z + (1 - j) * stride]);
    }
}

static void add_staggered_axis(const bound *state, const patch *near, const ttiw_box *box, int axis, double *sums)
{
    const int64_t stride = near->layout.strides[axis];
    const double spacing = state->subgrid.medium->mesh.spacing[axis];
    ttiw_box wider = *box;
    wider.lo[axis] -= state->radius;
    wider.hi[axis] += state->radius - 1;
    for (int64_t x = wider.lo[0], length = ttiw_box_length(&wider, 2); x < wider.hi[0]; x++) {
        for (int64_t y = wider.lo[1]; y < wider.hi[1]; y++) {
            int64_t at = index_in(&near->box, x, y, wider.lo[2]), surface = at - wider.lo[2];
            memset(near->flux + at, 0, (size_t)length * sizeof(double));
            add_absolute_difference(state, near->root_k + at, stride, length, 1, near->flux + at);
            for (int64_t z = 0; z < length; z++)
                near->flux[at + z] *= near->stiffness[TTIW_TERM_STAGGERED][at + z];
            for (int64_t k = 1; axis == 2 && state->subgrid.free_surface && k <= -wider.lo[2]; k++)
                near->flux[surface - k] = near->flux[surface + k - 1];
        }
    }
    for (int64_t x = box->lo[0], length = ttiw_box_length(box, 2); x < box->hi[0]; x++)
        for (int64_t y = box->lo[1]; y < box->hi[1]; y++, sums += length)
            add_absolute_difference(state, near->flux + index_in(&near->box, x, y, box->lo[2]) - stride, stride, length,
                                    1 / (spacing * spacing), sums);
}

/* The weight, in a term's gradient, of the node that lies `offset` on. */
static double gradient_weight(const bound *state, int term, int offset)
{
    int j = offset > 0 ? offset - 1 : -offset - ttiw_gap(ttiw_scheme_term(state->request.scheme, term));
    return j < 0 || j >= state->radius ? 0 : offset > 0 ? state->weights[term][j] : -state->weights[term][j];
}

static void multiply_weights(bound *state)
{
    const int radius = state->radius;
    for (int distance = -2 * radius; distance <= 2 * radius; distance++)
        for (int offset = -radius; offset <= radius; offset++)
            TTIW_FOR_EACH_TERM(term, TTIW_SCHEME_COLLOCATED)
                state->products[distance + 2 * radius][offset + radius][term == TTIW_TERM_HIGH_PASS] =
                    gradient_weight(state, term, -offset) * gradient_weight(state, term, distance - offset);
}

/* The entry of the matrix between a node and the one `distance` along an axis, as a weighted sum of stiffnesses. */
typedef struct band {
    int64_t count, offsets[2 * MOST_OFFSETS]; /* From the node's stiffness for the centred term. */
    double weights[2 * MOST_OFFSETS];
} band;

static band band_of(const bound *state, const patch *near, int64_t stride, int distance)
{
    const int64_t apart = near->stiffness[TTIW_TERM_HIGH_PASS] - near->stiffness[TTIW_TERM_CENTRED];
    band b = {0};
    for (int offset = -state->radius; offset <= state->radius; offset++) {
        const double *products = state->products[distance + 2 * state->radius][offset + state->radius];
        const double centred = products[0], high = products[1];
        const double weights[2] = {apart ? centred : centred + high, apart ? high : 0};
        for (int k = 0; k < 2; k++) {
            b.offsets[b.count] = offset * stride + k * apart;
            b.weights[b.count] = weights[k];
            b.count += weights[k] != 0;
        }
    }
    return b;
}

/* The same entry for a node whose differences along z cross a free surface, where each term mirrors in its own way. */
static double entry_near_surface(const bound *state, const patch *near, int64_t surface, int z, int distance)
{
    double entry = 0;
    for (int offset = -state->radius; offset <= state->radius; offset++) {
        const double *products = state->products[distance + 2 * state->radius][offset + state->radius];
        const double centred = products[0], high = products[1];
        const double *for_centred = near->stiffness[TTIW_TERM_CENTRED] + surface,
                     *for_high = near->stiffness[TTIW_TERM_HIGH_PASS] + surface;
        const int at = z + offset;
        if (at >= 0 && for_centred == for_high) {
            entry += (centred + high) * for_high[at];
            continue;
        }
        entry += centred *
                 for_centred[at < 0 ? ttiw_mirrored_flux(ttiw_scheme_term(state->request.scheme, TTIW_TERM_CENTRED), at)
                                    : at];
        entry += high *
                 for_high[at < 0 ? ttiw_mirrored_flux(ttiw_scheme_term(state->request.scheme, TTIW_TERM_HIGH_PASS), at)
                                 : at];
    }
    return entry;
}

TTIW_WIDE_VECTORS static void add_magnitudes(double *restrict sums, double scale, const double *entries,
                                             const double *root_k, int64_t length)
{
    for (int64_t n = 0; n < length; n++)
        sums[n] += scale * fabs(entries[n]) * root_k[n];
}

static void add_collocated_axis(const bound *state, const patch *near, const ttiw_box *box, int axis, double *sums)
{
    const int64_t stride = near->layout.strides[axis], length = ttiw_box_length(box, 2);
    const int64_t mirrored = axis == 2 && state->subgrid.free_surface ? TTIW_MIN(state->radius, box->hi[2]) : 0;
    const double scale = pow(state->subgrid.medium->mesh.spacing[axis], -2);
    band bands[2 * MOST_OFFSETS - 1];
    for (int distance = -2 * state->radius; distance <= 2 * state->radius; distance++)
        bands[distance + 2 * state->radius] = band_of(state, near, stride, distance);
    for (int64_t x = box->lo[0]; x < box->hi[0]; x++) {
        for (int64_t y = box->lo[1]; y < box->hi[1]; y++, sums += length) {
            const int64_t at = index_in(&near->box, x, y, box->lo[2]);
            for (int distance = -2 * state->radius; distance <= 2 * state->radius; distance++) {
                const band *b = &bands[distance + 2 * state->radius];
                ttiw_sum_rows(near->stiffness[TTIW_TERM_CENTRED] + at, b->offsets, b->weights, b->count, length,
                              near->flux);
                for (int64_t z = box->lo[2]; z < mirrored; z++)
                    near->flux[z - box->lo[2]] = entry_near_surface(state, near, at - box->lo[2], (int)z, distance);
                add_magnitudes(sums, scale, near->flux, near->root_k + at + distance * stride, length);
            }
        }
    }
}

/*
 * Adds one axis's part of the directional bound. An aperture's layer can repeat any node along x or y, so those axes
 * count for no less than they would in a uniform rock, where the shortest wave meets only the high-pass term.
 */
static void add_directional_axis(const bound *state, const patch *near, const ttiw_tile *tile, int axis, double *sums)
{
    double *own = memset(tile->spare[4], 0, (size_t)ttiw_box_nodes(&tile->box) * sizeof *own), symbol = 0;
    fill_patch(state, near, &tile->box, axis);
    add_collocated_axis(state, near, &tile->box, axis, own);
    for (int j = 0; j < state->radius && state->request.any_aperture && axis < 2; j++)
        symbol += 2 * fabs(state->weights[TTIW_TERM_HIGH_PASS][j]) / state->subgrid.medium->mesh.spacing[axis];
    for (int64_t x = tile->box.lo[0], length = ttiw_box_length(&tile->box, 2); x < tile->box.hi[0]; x++) {
        for (int64_t y = tile->box.lo[1]; y < tile->box.hi[1]; y++, sums += length, own += length) {
            const int64_t at = index_in(&near->box, x, y, tile->box.lo[2]);
            const double *root_k = near->root_k + at, *stiffness = near->stiffness[TTIW_TERM_HIGH_PASS] + at;
            for (int64_t z = 0; z < length; z++)
                sums[z] += root_k[z] * TTIW_MAX(own[z], symbol * symbol * stiffness[z] * root_k[z]);
        }
    }
}

static ttiw_read_result bound_tile(void *argument, const ttiw_tile *tile)
{
    bound *state = argument;
    const ttiw_limit_request *request = &state->request;
    patch near;
    ttiw_read_result result = read_patch(state, tile, &near);
    if (result.error)
        return result;
    double *const *of = near.medium.of, *sums = of[TTIW_ETA], largest = 0;
    memset(sums, 0, (size_t)ttiw_box_nodes(&tile->box) * sizeof *sums);
    if (!request->directional)
        fill_patch(state, &near, &tile->box, 0);
    for (int a = 0; a < 3; a++) {
        if (state->grid.hi[a] > 1 && request->directional)
            add_directional_axis(state, &near, tile, a, sums);
        else if (state->grid.hi[a] > 1)
            (state->request.scheme.id == TTIW_SCHEME_COLLOCATED ? add_collocated_axis : add_staggered_axis)(
                state, &near, &tile->box, a, sums);
    }
    const double *sponge_vp = of[TTIW_VP];
    if (state->spare_strength > 0 && ttiw_model_is_updated(state->subgrid.medium->model)) {
        sponge_vp = near.flux;
        result = ttiw_subgrid_read_original_vp(&state->subgrid, &near.inside, near.flux);
    }
    TTIW_FOR_EACH_NODE(node, tile->box) {
        const int64_t at = index_in(&near.inside, node[0], node[1], node[2]);
        const double sigma =
            request->centred_damping ? 0 : of[TTIW_DAMPING][at] + sponge_vp[at] * state->spare_strength;
        const double factor = request->directional ? 1 : near.root_k[index_in(&near.box, node[0], node[1], node[2])];
        const double rate = sigma + sqrt(sigma * sigma + 4 * factor * *sums++);
        largest = TTIW_MAX(rate, largest);
    }
    state->limits[tile->worker] = fmin(state->limits[tile->worker], 4 / largest);
    return result;
}

/* A uniform model on an even mesh has the same bound as a corner of it that is two stencils wide. */
static void shrink_if_uniform(bound *state)
{
    ttiw_subgrid *subgrid = &state->subgrid;
    const uint32_t used = 1 << TTIW_VP | 1 << TTIW_DENSITY | 1 << TTIW_EPSILON | 1 << TTIW_DAMPING |
                          (state->request.directional ? 1 << TTIW_TILT | 1 << TTIW_AZIMUTH : 0);
    for (int a = 0; a < 3 && (ttiw_medium_constants(subgrid->medium) & used) == used && !subgrid->medium->mesh.metric;
         a++)
        subgrid->inner.hi[a] = TTIW_MIN(
            subgrid->inner.hi[a], subgrid->inner.lo[a] + 2 * (int64_t)ttiw_step_radius(state->request.scheme) + 2);
}

ttiw_status ttiw_stable_limit(const ttiw_subgrid *subgrid, const ttiw_limit_request *request, double *limit)
{
    const ttiw_model *model = subgrid->medium->model;
    const ttiw_scheme scheme = request->scheme;
    bound state = {*request, *subgrid, .radius = scheme.order / 2};
    state.subgrid.centred_dt = 0;
    TTIW_FOR_EACH_TERM(term, scheme.id)
        for (int j = 0; j < state.radius; j++)
            state.weights[term][j] = ttiw_scheme_weight(scheme, term, j);
    if (scheme.id == TTIW_SCHEME_COLLOCATED)
        multiply_weights(&state);
    for (int k = 0; k < TTIW_MOST_WORKERS; k++)
        state.limits[k] = INFINITY;
    for (int k = 0; k < 4 && request->any_aperture; k++)
        state.spare_strength = fmax(state.spare_strength, ttiw_sponge_strength(subgrid, k / 2, k % 2));
    shrink_if_uniform(&state);

    ttiw_tile_walk walk = {.halo = ttiw_step_radius(scheme),
                           .spare_arrays = SPARE_ARRAYS,
                           .shared_by = model->world,
                           .argument = &state,
                           .visit = bound_tile};
    ttiw_held_shape(&state.subgrid, walk.shape);
    if (walk.shape[1] == 1) /* A section would fit in one tile, and leave all threads but one idle. */
        walk.largest[0] =
            TTIW_MIN(TTIW_MAX(walk.shape[0] / ttiw_worker_count(), LEAST_SECTION_TILE), 4 * LEAST_SECTION_TILE);
    state.grid = ttiw_whole_box(walk.shape);
    TTIW_SCOPED double *metric = NULL;
    TTIW_TRY(ttiw_held_metric(&state.subgrid, &metric, state.metric));
    TTIW_TRY(ttiw_walk_tiles(model, &walk));
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_all_gather(model->ctx, model->world, state.limits, sizeof state.limits, &all));
    *limit = INFINITY;
    for (int k = 0; k < TTIW_MOST_WORKERS * ttiw_size_of(model->world); k++)
        *limit = fmin(*limit, ((const double *)all)[k]);
    return TTIW_OK;
}
