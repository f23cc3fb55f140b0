/* A plan of a float32 backend, and the slots that the files in this folder implement over runtime.h. */
#ifndef TTIW_PLAN_H
#define TTIW_PLAN_H

#include "boxes.h"
#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TTIW_PLAN_FEATURES                                                                                             \
    (TTIW_FEATURE_WEIGHTS | TTIW_FEATURE_METRIC | TTIW_FEATURE_LAYER_FILTER | TTIW_FEATURE_AXIS_IMAGES)

/* The layout and size of each of a plan's buffers. Sizes are in floats. */
typedef struct ttiw_footprint {
    ttiw_layout layout; /* With the first term, which is the widest. */
    float weights[TTIW_TERM_HIGH_PASS + 1][3][TTIW_MAX_RADIUS];
    float weight_ratios[TTIW_TERM_HIGH_PASS + 1][TTIW_MAX_RADIUS];
    int64_t field, coefficients[TTIW_COEFFICIENTS];
    int64_t metric, filter, images, work;
    ttiw_face faces[3][2]; /* By axis and side. */
    int64_t slab_planes;   /* How many planes the two-pass kernels take at a time. */
    int64_t piece_nodes;   /* The most that one transfer through staging holds of one array. */
    uint32_t constant;     /* Bit c: coefficient c is stored as one plane. */
    bool fused;            /* Steps go to ttiw_runtime_step, and not to the two-pass kernels. */
} ttiw_footprint;

enum { TTIW_TRANSFER_BUFFERS = 4 }; /* Enough for p and m on both sides of a domain. */

/* The device buffers that stage deferred transfers in one direction. The first `used` may be in flight. */
typedef struct ttiw_transfer_pool {
    void *buffers[TTIW_TRANSFER_BUFFERS];
    int64_t sizes[TTIW_TRANSFER_BUFFERS];
    int used;
} ttiw_transfer_pool;

struct ttiw_plan {
    const ttiw_host *host;
    ttiw_problem problem; /* At this plugin's size, and without the pointers, which last only for create. */
    ttiw_footprint footprint;
    ttiw_runtime *runtime;
    void *fields[2][2]; /* By parity, then p and m. */
    void *coefficients[TTIW_COEFFICIENTS];
    int64_t model_writes; /* Counted so that a runtime knows when what it derived from them is out of date. */
    void *metric, *filter, *images;
    void *scattered_fluxes;       /* Allocated when first wanted. */
    struct ttiw_archive *archive; /* Likewise. */
    void *work;
    float *staging; /* The host's side of the work buffer. */
    bool staging_is_pinned;
    uint8_t *parity; /* For each state, which pair of fields holds time t. */
    bool *has_m;     /* For each state, whether m has been given a value since the state was zeroed. */
    int32_t tuned;   /* The number of states that the variant was chosen for; 0 before the first step. */
    int32_t variant;
    ttiw_transfer_pool outgoing, incoming;
    int64_t refused_size; /* Of a transfer buffer that the device had no room for, or 0. */
};

static inline bool ttiw_has_block_kernels(const ttiw_plan *plan)
{
    return plan->footprint.fused && !ttiw_traits.host_memory;
}

ttiw_status ttiw_plan_estimate(const ttiw_host *host, const ttiw_problem *problem, int64_t *bytes);
ttiw_status ttiw_plan_create(const ttiw_host *host, const ttiw_problem *problem, ttiw_plan **out);
void ttiw_plan_destroy(ttiw_plan *plan);

/* Sets up a task for the first of `states` and those after it that share its parity. */
void ttiw_plan_prepare(const ttiw_plan *plan, ttiw_states states, ttiw_task *task, ttiw_buffers *buffers);
void ttiw_choose_term(const ttiw_footprint *footprint, int term, ttiw_layout *layout);
void ttiw_task_set_box(ttiw_task *task, const ttiw_box *box);

uint32_t ttiw_constant_coefficients(const ttiw_problem *problem);
int ttiw_symmetry_of(const ttiw_problem *problem);
ttiw_status ttiw_plan_write_model(ttiw_plan *plan, const ttiw_box *box, const ttiw_view *const *properties);

ttiw_status ttiw_plan_write(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *from);
ttiw_status ttiw_plan_read(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *to);

ttiw_status ttiw_plan_wait(ttiw_plan *plan, int32_t what);
ttiw_status ttiw_plan_allocate_host(ttiw_plan *plan, size_t size, void **memory);
void ttiw_plan_free_host(ttiw_plan *plan, void *memory);

/* For steps of this many states together. */
ttiw_status ttiw_plan_tune(ttiw_plan *plan, int32_t states);
/* Takes all the terms of a step. */
ttiw_status ttiw_step_terms(ttiw_plan *plan, int32_t variant, ttiw_task *task, const ttiw_buffers *buffers,
                            const ttiw_box *box);
ttiw_status ttiw_plan_step(ttiw_plan *plan, ttiw_states states, const ttiw_box *box);
ttiw_status ttiw_plan_swap(ttiw_plan *plan, ttiw_states states);
ttiw_status ttiw_plan_zero(ttiw_plan *plan, ttiw_states states);
ttiw_status ttiw_plan_copy(ttiw_plan *plan, int32_t to_state, int32_t from_state);
ttiw_status ttiw_plan_norm(ttiw_plan *plan, int32_t state, double *largest);
ttiw_status ttiw_plan_stream(ttiw_plan *plan);

ttiw_status ttiw_check_filter(const ttiw_host *host, const ttiw_problem *problem);
void ttiw_lay_out_filter(const ttiw_problem *problem, ttiw_footprint *footprint);
ttiw_status ttiw_plan_write_filter(ttiw_plan *plan, const ttiw_layer_filter *filter);
ttiw_status ttiw_plan_filter(ttiw_plan *plan, const ttiw_filtering *filtering);

int64_t ttiw_image_origin(const ttiw_plan *plan, int image);
/* The size of the buffer for scattered fluxes, which the first call of scatter allocates. */
int64_t ttiw_scattered_floats(const ttiw_problem *problem, const ttiw_footprint *footprint);
ttiw_status ttiw_plan_scatter(ttiw_plan *plan, const ttiw_pairing *pairing);
ttiw_status ttiw_plan_correlate(ttiw_plan *plan, const ttiw_pairing *pairing);

ttiw_status ttiw_archive_start(ttiw_plan *plan, int64_t device_bytes);
ttiw_status ttiw_archive_compress(ttiw_plan *plan, ttiw_compression *compression);
ttiw_status ttiw_archive_decompress(ttiw_plan *plan, int64_t entry, int32_t state);
void ttiw_archive_destroy(ttiw_plan *plan);

ttiw_status ttiw_points_create(ttiw_plan *plan, const ttiw_point_list *list, ttiw_points **out);
void ttiw_points_destroy(ttiw_plan *plan, ttiw_points *points);
ttiw_status ttiw_points_write(ttiw_plan *plan, ttiw_points *points, int64_t rows, const void *from);
ttiw_status ttiw_points_read(ttiw_plan *plan, ttiw_points *points, int64_t rows, void *to);
ttiw_status ttiw_points_inject(ttiw_plan *plan, ttiw_points *points, int64_t row);
ttiw_status ttiw_points_record(ttiw_plan *plan, ttiw_points *points, int64_t row);

#ifdef __cplusplus
}
#endif
#endif
