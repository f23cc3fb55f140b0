/*
 * The interface between the ttiwave core and a backend. A plugin is a shared object that exports ttiw_plugin(),
 * and links nothing of ttiwave's. docs/plugins.md is the guide, and docs/physics.md has the equations.
 *
 * Conventions, for every slot:
 * - The backend owns its arrays and their layout. Fields and fluxes are zero outside the grid.
 * - Calls on one plan take effect in the order made, but may only be queued until data is wanted on the host.
 * - One thread at a time uses a plan, not always the same one. Separate plans may be used at once.
 * - The core checks arguments: a box is inside the grid and not empty, and states exist.
 * - A failure is reported with `return host->fail(host, status, ...)`. The status is one of TTIW_ERR_INPUT to
 * TTIW_ERR_IO; any other counts as TTIW_ERR_DEVICE. A plugin never prints or exits.
 * - Pointers passed in last for the call only. The host lasts as long as the plan made with it.
 * - A struct that begins with struct_size may grow at its end. The others never change. The core may be older than
 *   the plugin, so test TTIW_HAS_MEMBER before using a member that is marked as added after version 1.0.
 */
#ifndef TTIWAVE_PLUGIN_H
#define TTIWAVE_PLUGIN_H

#include <stddef.h>

#include <ttiwave/ttiwave.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Changes only if a plugin could no longer work with an older or newer core. Added slots do not change it. */
#define TTIW_PLUGIN_MAJOR 1

/** Whether the writer of a size-prefixed struct knew a member. */
#define TTIW_HAS_MEMBER(type, pointer, member)                                                                         \
    ((pointer)->struct_size >= offsetof(type, member) + sizeof((pointer)->member))

/** The nodes lo <= i < hi along x, y and z. */
typedef struct ttiw_box {
    int64_t lo[3], hi[3];
} ttiw_box;

/** `count` consecutive states. A state is p and m at two time levels, unless describe_state says otherwise. */
typedef struct ttiw_states {
    int32_t first, count;
} ttiw_states;

/** Host memory for the nodes of a box. Element 0 is the box's low corner. */
typedef struct ttiw_view {
    uint32_t struct_size;
    int32_t type; /**< TTIW_FLOAT32 or TTIW_FLOAT64, whatever the plan computes in. */
    void *data;
    int64_t strides[3]; /**< In elements, along x, y and z. In a view that is only read, any may be 0. */
} ttiw_view;

static inline double ttiw_view_get(const ttiw_view *view, int64_t x, int64_t y, int64_t z)
{
    int64_t at = x * view->strides[0] + y * view->strides[1] + z * view->strides[2];
    return view->type == TTIW_FLOAT32 ? ((const float *)view->data)[at] : ((const double *)view->data)[at];
}

static inline void ttiw_view_set(const ttiw_view *view, int64_t x, int64_t y, int64_t z, double value)
{
    int64_t at = x * view->strides[0] + y * view->strides[1] + z * view->strides[2];
    if (view->type == TTIW_FLOAT32)
        ((float *)view->data)[at] = (float)value;
    else
        ((double *)view->data)[at] = value;
}

/** The medium as the operator sees it: SI units, angles in radians, the absorbing layer already in the damping. */
enum {
    TTIW_VP,
    TTIW_DENSITY,
    TTIW_EPSILON,
    TTIW_ETA, /**< sqrt(2 (epsilon - delta) / (f + 2 epsilon)), from 0 to 1. */
    TTIW_F,
    TTIW_TILT,
    TTIW_AZIMUTH,
    TTIW_DAMPING,       /**< sigma, in 1/s. */
    TTIW_PROPERTY_COUNT /**< 8 for good. Any further property would come through a new slot. */
};

/** What read and write can reach. */
enum {
    TTIW_FIELD_P, /**< At time t. */
    TTIW_FIELD_M,
    TTIW_FIELD_P_OTHER, /**< At t - dt until a step covers the node, then at t + dt. */
    TTIW_FIELD_M_OTHER,
    TTIW_FIELD_IMAGE = 16 /**< Plus one of the images in ttiw_problem.imaged. Has no state. */
};

/**
 * What an image holds at each node: a small change in one of these, or a gradient by it. Each varies with the
 * others held, and the core turns them into vp, density, epsilon, eta and tilt.
 */
enum {
    TTIW_IMAGE_MODULUS,  /**< log(density vp^2). */
    TTIW_IMAGE_BUOYANCY, /**< log(1 / density). */
    TTIW_IMAGE_STRETCH,  /**< log(f + 2 epsilon). */
    TTIW_IMAGE_MIXING,   /**< asin(eta). */
    TTIW_IMAGE_ENERGY,   /**< No parameter, but the illumination. Only correlate takes it. */
    TTIW_IMAGE_COUNT,    /**< Of those that every backend with the imaging slots keeps. */

    /** With TTIW_FEATURE_AXIS_IMAGES: right-handed rotations of the symmetry axis about x, y and z, in radians. */
    TTIW_IMAGE_ROTATION_X = TTIW_IMAGE_COUNT,
    TTIW_IMAGE_ROTATION_Y,
    TTIW_IMAGE_ROTATION_Z,
    TTIW_IMAGE_LIMIT /**< Of all. It may grow. */
};

enum { TTIW_SCHEME_STAGGERED = 0, TTIW_SCHEME_COLLOCATED = 1 };

/**
 * What a problem can need beyond version 1.0. A backend lists those that it knows in its table, and the core never
 * hands it a problem that needs another. The first three come only with the collocated scheme.
 */
enum {
    TTIW_FEATURE_WEIGHTS = 1 << 0,      /**< ttiw_problem.weights. */
    TTIW_FEATURE_METRIC = 1 << 1,       /**< ttiw_problem.metric. */
    TTIW_FEATURE_LAYER_FILTER = 1 << 2, /**< ttiw_problem.filter_cells, and the slots write_filter and filter. */
    TTIW_FEATURE_AXIS_IMAGES = 1 << 3   /**< The images TTIW_IMAGE_ROTATION_*, for scatter and correlate. */
};

typedef struct ttiw_problem {
    uint32_t struct_size;
    int32_t type;         /**< The element type to compute in; one that the backend offers. */
    int32_t device;       /**< Below what count_devices gave. */
    int32_t scheme;       /**< TTIW_SCHEME_*. Decline any that you do not know. */
    int32_t order;        /**< Even, from 2 to 16; 8 if collocated. */
    int32_t free_surface; /**< Non-zero: at z = 0, p and m are zero and odd, and the z flux is even. */
    int32_t states;       /**< How many share the model. All start at zero. */
    uint32_t constant;    /**< Bit k: property k is constants[k] at every node. A chance to save memory and work. */
    uint32_t imaged;      /**< Bit k: keep image k, at first zero. Set only if scatter is offered. */
    uint32_t debug;       /**< Non-zero: finish and check each launch before returning. */
    int64_t shape[3];     /**< An axis of length 1 has no derivative. */
    double spacing[3];
    double dt;
    double constants[TTIW_PROPERTY_COUNT];
    int64_t expected_steps; /**< Over the plan's life, for judging whether tuning will repay. 0 if unknown. */

    /* ---- Added after version 1.0. Each member counts only if its feature is needed. ---- */

    uint64_t features; /**< The TTIW_FEATURE_* that the problem needs. */
    /** Of the centred and of the high-pass difference, for a spacing of 1, nearest neighbour first. */
    double weights[2][4];
    /**
     * A factor for each node along x, y and z. Every difference along an axis, in a gradient or a divergence, is
     * multiplied by the factor at its own node, so the local spacing is spacing / metric. It is even about a free
     * surface. Nothing else changes: the core weighs points and images by the cells' volumes itself. Only create
     * is sure to be given the arrays.
     */
    const double *metric[3];
    /** The N of ttiw_layer_filter at the low and the high end of each axis; 0 where there is no filter. */
    int64_t filter_cells[3][2];
} ttiw_problem;

/**
 * The arrays that make up a state, as fields that read and write take. Bit k of each mask is field k; those from 4 to
 * 15 are the backend's own. Copies and checkpoints move exactly these. Added after version 1.0.
 */
typedef struct ttiw_state_layout {
    uint32_t struct_size; /**< Set by the core, which also fills in the masks for p and m at two time levels. */
    uint32_t arrays;      /**< All of them. Each has one element of the plan's type for each node. */
    uint32_t current;     /**< Those that hold the wavefield at time t. */
    uint32_t exchanged;   /**< Those that a step writes and the next reads at other nodes, so that halos carry them. */
} ttiw_state_layout;

/**
 * The dissipation of a thin absorbing layer at one end of an axis. It acts on p and m along each line of nodes normal
 * to that face. Number a line's outermost N + 1 nodes d = 0 to N, going outward, and let v be the other time level
 * less that at time t:
 *
 *     t[d] = gamma[d] (v[d - 1] - 2 v[d] + v[d + 1])       for 1 <= d <= N, with v[N + 1] = 0; otherwise t[d] = 0
 *     other[d] -= courant phi[d] (t[d - 1] - 2 t[d] + t[d + 1])       for 0 <= d <= N
 *
 * The lines of opposite faces share no node. Added after version 1.0.
 */
typedef struct ttiw_layer_filter {
    uint32_t struct_size;
    int32_t axis, side; /**< Side 0 is the low end. */
    int32_t reserved;
    const double *gamma, *phi; /**< N + 1 of each. */
    const ttiw_view *courant;  /**< A number for each line: a view of the grid's face, one node long on the axis. */
} ttiw_layer_filter;

/** Added after version 1.0. */
typedef struct ttiw_filtering {
    uint32_t struct_size;
    /**
     * -1, or a state that is only read, and then `states` is one other. With u its other time level, the sum over p
     * and m of u x (what the filters subtract at a node) is added to TTIW_IMAGE_MODULUS, which the problem keeps.
     */
    int32_t forward;
    ttiw_states states;
    ttiw_box
        box; /**< A face is filtered if the box holds all N + 1 nodes of its lines, and then only inside the box. */
} ttiw_filtering;

/** The transfer may complete as late as the next wait; until then the core leaves the view's memory alone. */
#define TTIW_TRANSFER_DEFERRED 1u

typedef struct ttiw_transfer {
    uint32_t struct_size;
    uint32_t flags; /**< TTIW_TRANSFER_*. Ignoring them is correct. */
    int32_t state;
    int32_t field; /**< TTIW_FIELD_*. */
    ttiw_box box;
} ttiw_transfer;

enum { TTIW_WAIT_ALL = 0, TTIW_WAIT_TRANSFERS = 1 };

#define TTIW_TAPS 8

/**
 * A source or receiver. It weighs node box.lo + (i, j, k) by taps[0][i] taps[1][j] taps[2][k], and there
 * field p by p_weight and field m by m_weight. The box is at most TTIW_TAPS long on each axis.
 */
typedef struct ttiw_point {
    ttiw_box box;
    double taps[3][TTIW_TAPS];
    double p_weight, m_weight;
    int64_t state;
} ttiw_point;

typedef struct ttiw_point_list {
    uint32_t struct_size;
    uint32_t injected; /**< Non-zero if the set is for inject, zero if it is for record. */
    const ttiw_point *points;
    int64_t count; /**< At least 1. */
    int64_t rows;  /**< The set holds this many rows of `count` samples. */
} ttiw_point_list;

/** A forward wavefield, and a second one that meets it inside a box. */
typedef struct ttiw_pairing {
    uint32_t struct_size;
    uint32_t images; /**< Bit k: image k takes part. Some of ttiw_problem.imaged. */
    int32_t forward; /**< A state that is only read. */
    int32_t partner; /**< Another: the scattered wavefield, or the adjoint one. */
    ttiw_box box;
} ttiw_pairing;

/** What compress keeps of p and m. Added after version 1.0. */
enum {
    TTIW_KEEP_OTHER = 0, /**< The other time level. */
    TTIW_KEEP_CHANGE = 1 /**< The level at time t less the other. It is restored by adding it to the other level. */
};

/**
 * The root-mean-square error around a node may be `error` times the larger of `quiet` and the size of the wavefield
 * there, which is its mean magnitude over the few cells nearby. Added after version 1.0.
 */
typedef struct ttiw_compression {
    uint32_t struct_size;
    int32_t state;
    int32_t kept; /**< TTIW_KEEP_*. */
    int32_t reserved;
    ttiw_box box;
    double error; /**< From 0.0005 to 0.2. */
    double quiet;

    /* The backend fills these in. */
    int64_t bytes;  /**< That all the entries now take. */
    double largest; /**< The greatest size of the wavefield in the box, or `quiet` if that is more, within a half. */
} ttiw_compression;

typedef struct ttiw_device {
    uint32_t struct_size; /**< Set by the core. */
    int32_t kind;         /**< TTIW_DEVICE_*: where the work really runs. */
    int32_t priority;     /**< `auto` takes the highest, and never one of 0 or less. At most the table's. */
    int32_t reserved;
    int64_t free_bytes; /**< 0 if unknown. The core fills it in for a CPU. */
    char name[128];     /**< The core fills it in for a CPU if it is left empty. */
    char runtime[256];  /**< Versions of the driver and compiler, for the record. */

    /* ---- Added after version 1.0. Zeros if unknown. ---- */

    /** These two tell which processes on a host share a device, since a scheduler may give each its own device 0. */
    uint8_t uuid[16];
    char bus_address[16]; /**< PCI domain, bus and device, as in "0000:3b:00". */
    /** The most that one allocation can hold. The core takes it that each field, of all a plan's states, is one. */
    int64_t largest_array_bytes;
} ttiw_device;

/** The core's services. Call them only from the thread that called the plugin. */
typedef struct ttiw_host ttiw_host;
struct ttiw_host {
    uint32_t struct_size;
    uint32_t threads; /**< The most that the job wants a CPU to run; 0 if it does not say, as in version 1.0. */

    /** Keeps the message and returns the status. */
    ttiw_status (*fail)(const ttiw_host *host, ttiw_status status, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    void (*log)(const ttiw_host *host, int32_t level, const char *format, ...) __attribute__((format(printf, 3, 4)));

    /** The text of a key in the job's [backend.NAME] section, or NULL if it is not set. */
    const char *(*option)(const ttiw_host *host, const char *key);
    /** The same, as a path resolved against the job file. */
    const char *(*option_path)(const ttiw_host *host, const char *key);
    /** The same, as a whole number in a range; that from 0 to 1 takes no and yes. Leaves *value if unset or `auto`. */
    ttiw_status (*option_integer)(const ttiw_host *host, const char *key, int64_t least, int64_t greatest,
                                  int64_t *value);
    /** Fails with TTIW_ERR_INPUT and a message that points at the key's line. */
    ttiw_status (*reject_option)(const ttiw_host *host, const char *key, const char *reason);

    /** Calls body(argument, i) for 0 <= i < count, on the host's cores. For set-up, not for each step. */
    void (*parallel_for)(const ttiw_host *host, int64_t count, void (*body)(void *argument, int64_t index),
                         void *argument);

    /** What cache_store kept under exactly this key, in memory to free(); NULL if there is nothing intact. */
    void *(*cache_load)(const ttiw_host *host, const char *key, size_t *size);
    /** Keeps bytes in the user's cache directory, if it can. */
    void (*cache_store)(const ttiw_host *host, const char *key, const void *data, size_t size);
};

/** A key of the job's [backend.NAME] section. */
typedef struct ttiw_option {
    const char *key, *meaning;
} ttiw_option;

/** The backend defines both. */
typedef struct ttiw_plan ttiw_plan;
typedef struct ttiw_points ttiw_points;

/**
 * An earth in device memory. Each array is packed float32 for the nodes of the box, and every other node of the grid
 * has the values of the nearest of those. The damping stays as write_model left it. Added after version 1.0.
 */
typedef struct ttiw_device_model {
    uint32_t struct_size;
    uint32_t reserved;
    ttiw_box box;
    float *properties[TTIW_DAMPING]; /**< NULL for a constant. */
    double constants[TTIW_DAMPING];
} ttiw_device_model;

/** What `locate` stores for an address that is not on one device alone. */
enum { TTIW_ON_HOST = -1, TTIW_ON_BOTH = -2 };
/** What `move_field` does. */
enum { TTIW_MOVE_READ = 0, TTIW_MOVE_WRITE = 1, TTIW_MOVE_ADD_SOURCE = 2 };
/** The side, in nodes, of the cubes for which `load_model` finds the greatest values. */
#define TTIW_SPEED_BLOCK 8
/** The size of a handle by which another process opens a buffer on the device. */
#define TTIW_HANDLE_BYTES 64

/**
 * The slots for arrays in device memory. Every ttiw_array has rank 3 and its strides set.
 * A slot uses it after the work on its stream, and makes later work there wait. Added after version 1.0.
 */
typedef struct ttiw_device_arrays {
    uint32_t struct_size;
    int32_t memory; /**< TTIW_MEMORY_*. */

    /** Stores the device that holds an address, or else TTIW_ON_HOST, or TTIW_ON_BOTH for memory that both can use. */
    ttiw_status (*locate)(const ttiw_host *host, int32_t device, const void *address, int32_t *holder);
    ttiw_status (*allocate)(const ttiw_host *host, int32_t device, size_t bytes, void **memory);
    void (*release)(int32_t device, void *memory);
    /**
     * Stores `from` times a factor, and blocks. They have one shape and one stream. If either is on the host, both are
     * packed and of one type, and the factor is 1.
     */
    ttiw_status (*copy)(const ttiw_host *host, int32_t device, const ttiw_array *to, const ttiw_array *from,
                        double factor);

    /**
     * As read or write, for a field of a state. TTIW_MOVE_ADD_SOURCE adds dt^2 vp^2 density times the array. A deferred
     * transfer ignores the array's stream.
     */
    ttiw_status (*move_field)(ttiw_plan *plan, const ttiw_transfer *transfer, int32_t how, const ttiw_array *array);

    /**
     * Stores the plain Gershgorin limit on dt of docs/physics.md, or 0 if any value is not finite or is out of its
     * range. It changes nothing. The core calls this and the next two only for a problem with no metric.
     */
    ttiw_status (*find_stable_limit)(ttiw_plan *plan, const ttiw_device_model *model, double *limit);
    /**
     * As write_model, and blocks. It also stores, in host memory for each cube of TTIW_SPEED_BLOCK nodes with z
     * fastest, the greatest density vp^2 and the greatest max(1, 1 + 2 epsilon) / density.
     */
    ttiw_status (*load_model)(ttiw_plan *plan, const ttiw_device_model *model, float (*greatest)[2]);
    /**
     * Adds a factor times the images' gradient by one property, from TTIW_VP to TTIW_TILT but for TTIW_F, to an array
     * for the model's box. A node there counts for all that have its values. It may move the images' values to those
     * nodes. The problem keeps every image that the property affects.
     */
    ttiw_status (*add_gradient)(ttiw_plan *plan, const ttiw_device_model *model, int32_t property, double factor,
                                const ttiw_array *gradient);

    /*
     * Optional, all three or none: another process on the machine opens what `allocate` gave, so that halos go straight
     * from device to device. Either of the first two may fail, and then they go another way.
     */
    ttiw_status (*share)(const ttiw_host *host, int32_t device, void *memory, uint8_t handle[TTIW_HANDLE_BYTES]);
    ttiw_status (*open_shared)(const ttiw_host *host, int32_t device, const uint8_t handle[TTIW_HANDLE_BYTES],
                               void **memory);
    void (*close_shared)(int32_t device, void *memory);
} ttiw_device_arrays;

typedef struct ttiw_backend {
    uint32_t struct_size;
    uint32_t major;   /**< TTIW_PLUGIN_MAJOR. */
    const char *name; /**< Lower-case letters, digits, '_' and '-'. */
    const char *description;
    const ttiw_option *options; /**< Ends with a NULL key. May be NULL. The core refuses other keys. */
    uint32_t types;             /**< TTIW_FLOAT32, TTIW_FLOAT64 or both, of which float32 is then used. */
    int32_t priority;           /**< The highest that any of its devices can have. */

    /* ---- Required ---- */

    /**
     * Counts devices. With none, fails with TTIW_ERR_UNSUPPORTED and the reason. The best comes first.
     * If some are there but unusable, it fails with a count above 0, and the user is warned.
     */
    ttiw_status (*count_devices)(const ttiw_host *host, int32_t *count);
    ttiw_status (*describe_device)(const ttiw_host *host, int32_t index, ttiw_device *device);

    /** Allocates. May decline with TTIW_ERR_UNSUPPORTED. Leaves nothing behind if it fails. */
    ttiw_status (*create)(const ttiw_host *host, const ttiw_problem *problem, ttiw_plan **out);
    void (*destroy)(ttiw_plan *plan);

    /** Sets all properties in a box. The core covers the grid before the first step, and may rewrite any part later. */
    ttiw_status (*write_model)(ttiw_plan *plan, const ttiw_box *box, const ttiw_view *const *properties);
    ttiw_status (*write)(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *from);
    ttiw_status (*read)(ttiw_plan *plan, const ttiw_transfer *transfer, const ttiw_view *to);

    /**
     * Replaces the other time level inside the box, t - dt, by t + dt, and changes nothing else.
     * A node's result does not depend on the box, or on how many states are stepped together.
     */
    ttiw_status (*step)(ttiw_plan *plan, ttiw_states states, const ttiw_box *box);
    /** Exchanges the two time levels. */
    ttiw_status (*swap)(ttiw_plan *plan, ttiw_states states);

    /* ---- Optional: NULL, or past struct_size, and the core stands in ---- */

    /** Blocks until all queued work, or at least the deferred transfers, are done. NULL: every call blocks. */
    ttiw_status (*wait)(ttiw_plan *plan, int32_t what);
    /** The bytes that create would take, with any that scatter adds. May decline as create would. */
    ttiw_status (*estimate)(const ttiw_host *host, const ttiw_problem *problem, int64_t *bytes);

    /** Both time levels. */
    ttiw_status (*zero)(ttiw_plan *plan, ttiw_states states);
    ttiw_status (*copy)(ttiw_plan *plan, int32_t to_state, int32_t from_state);
    /** The largest magnitude in p and m at time t; not finite if any value is not. */
    ttiw_status (*norm)(ttiw_plan *plan, int32_t state, double *largest);

    /* Sources and receivers: all six or none. The core destroys a set before its plan. */
    ttiw_status (*create_points)(ttiw_plan *plan, const ttiw_point_list *list, ttiw_points **out);
    void (*destroy_points)(ttiw_plan *plan, ttiw_points *points);
    /** Move the first `rows` rows, contiguous and of the plan's element type. */
    ttiw_status (*write_samples)(ttiw_plan *plan, ttiw_points *points, int64_t rows, const void *from);
    ttiw_status (*read_samples)(ttiw_plan *plan, ttiw_points *points, int64_t rows, void *to);
    /** Adds dt^2 vp^2 density x weight x sample to the other time level, in an order that never varies. */
    ttiw_status (*inject)(ttiw_plan *plan, ttiw_points *points, int64_t row);
    /** Stores each point's weighted sum of the fields at time t. */
    ttiw_status (*record)(ttiw_plan *plan, ttiw_points *points, int64_t row);

    /*
     * Imaging: both or neither. To stand in, the core copies both states to another plugin that has these, each step.
     * The forward state has just been stepped and swapped. Call its other time level u, and
     * its change since then d. A step adds scale div(C grad u), with scale = dt^2 vp^2 density; C_k is the derivative
     * of C by parameter k, and every div(C grad) is the sum over the scheme's terms.
     */
    /**
     * Adds modulus x d to both of the partner's time levels, and the sum over the other k of
     * scale div(image_k C_k grad u) to its level at time t.
     */
    ttiw_status (*scatter)(ttiw_plan *plan, const ttiw_pairing *pairing);
    /**
     * With v the partner at time t, and v' its other level, adds d.(v - (1 - dt sigma) v') to the modulus, d.d to the
     * energy, and -grad v . C_k grad u to each other image. On a free surface the centred term counts half.
     */
    ttiw_status (*correlate)(ttiw_plan *plan, const ttiw_pairing *pairing);

    /**
     * Both or neither: host memory that deferred transfers can cross to and from while steps run, such as pinned
     * memory. It need not be zeroed. The core frees it after a wait, and before it destroys the plan.
     */
    ttiw_status (*allocate_host)(ttiw_plan *plan, size_t size, void **memory);
    void (*free_host)(ttiw_plan *plan, void *memory);

    /** Moves the bytes of one whole step of state 0 with no stencil, to measure the ceiling. Spoils the state. */
    ttiw_status (*stream)(ttiw_plan *plan);
    /** Opens a named range for profilers, or closes the innermost if name is NULL. */
    void (*mark)(ttiw_plan *plan, const char *name);

    /* ---- Added after version 1.0 ---- */

    uint64_t features; /**< The TTIW_FEATURE_* that the backend knows. */

    /**
     * Changes the layout to that of a plan for this problem. An older core never asks, so a plan may depart from the
     * usual layout only if its problem has the member `features`.
     */
    ttiw_status (*describe_state)(const ttiw_host *host, const ttiw_problem *problem, ttiw_state_layout *layout);

    /* Both, with TTIW_FEATURE_LAYER_FILTER. */
    /** The core sets each face's filter before the first step, and may set it again later. */
    ttiw_status (*write_filter)(ttiw_plan *plan, const ttiw_layer_filter *filter);
    /** Filters the other time level along x, then y, then z. It follows step and inject, and comes before swap. */
    ttiw_status (*filter)(ttiw_plan *plan, const ttiw_filtering *filtering);

    /*
     * An archive of compressed wavefields, in a form of the backend's own: all three or none. Without them the core
     * keeps whole states.
     */
    /** Empties the archive. It may then take this many bytes of the device, and puts the rest in the host's memory. */
    ttiw_status (*start_archive)(ttiw_plan *plan, int64_t device_bytes);
    /** Adds an entry. They count from 0, and none is added once one has been decompressed. */
    ttiw_status (*compress)(ttiw_plan *plan, ttiw_compression *compression);
    /** Restores an entry into a state, inside its box only. Later entries mostly come first, and any may come again. */
    ttiw_status (*decompress)(ttiw_plan *plan, int64_t entry, int32_t state);

    /** NULL if the caller's arrays must be on the host. It needs the slots for points and for imaging. */
    const ttiw_device_arrays *device_arrays;
} ttiw_backend;

/** The one symbol that a plugin exports. The table lasts for good. Must not touch a device. */
TTIW_API const ttiw_backend *ttiw_plugin(void);

#ifdef __cplusplus
}
#endif
#endif
