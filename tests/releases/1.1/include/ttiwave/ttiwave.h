/*
 * ttiwave: seismic modelling, migration and inversion in tilted transversely isotropic media.
 *
 *     context -> job (keys from a file or from calls) -> solver (validated, on a backend) -> traces
 *
 * Conventions, for every function here:
 * - Units are SI. Coordinates are x, y, z with z down.
 * - A context and everything made from it are used by one thread at a time. Separate contexts are independent.
 * - A failure returns a status, leaves output arguments untouched and explains itself in ttiw_context_message().
 * - The library never prints or exits, and leaves the locale, signals and floating-point mode as it found them.
 * - A struct that begins with struct_size may grow at its end. Set that member to sizeof the struct and zero the rest.
 *   An older library lowers it to what it has filled in, and refuses a struct that sets members it does not know.
 * - Destroying NULL does nothing. Destroy solvers and jobs, and close shot records, before their context.
 */
#ifndef TTIWAVE_TTIWAVE_H
#define TTIWAVE_TTIWAVE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TTIW_VERSION_MAJOR 1
#define TTIW_VERSION_MINOR 1
#define TTIW_VERSION_PATCH 0

#define TTIW_API __attribute__((visibility("default")))

/** The version of the library in use, as "major.minor.patch". */
TTIW_API const char *ttiw_version(void);

/** The numbers are permanent. Treat an unknown one as a failure. */
typedef int32_t ttiw_status;
enum {
    TTIW_OK = 0,
    TTIW_ERR_INPUT = 1,       /**< An argument, a key or an input file is wrong. Nothing was written. */
    TTIW_ERR_MEMORY = 2,      /**< The host or the device has too little memory. */
    TTIW_ERR_UNSUPPORTED = 3, /**< The backend cannot do this, or has no device here. */
    TTIW_ERR_DEVICE = 4,      /**< The backend failed. The solver can now only be destroyed. */
    TTIW_ERR_IO = 5,          /**< Reading or writing a file failed part way. */
    TTIW_ERR_UNSTABLE = 6,    /**< The wavefield stopped being finite. */
    TTIW_ERR_CANCELLED = 7,   /**< The caller asked to stop. */
    TTIW_ERR_UNFITTED = 8     /**< An inversion could not fit its records, and wrote the best model that it had. */
};

/** Element types. The value is the size in bytes, and also a bit for masks. */
enum { TTIW_FLOAT32 = 4, TTIW_FLOAT64 = 8 };

/** Where an array is. Added after version 1.0. */
enum { TTIW_MEMORY_HOST = 0, TTIW_MEMORY_CUDA = 1, TTIW_MEMORY_HIP = 2 };

/**
 * Describes an array in the caller's memory.
 *
 * A solver also takes arrays on its own device, if its summary names their kind of memory. It uses one after the work
 * that is queued on `stream`, and work that is queued there later sees the result. Calls that have no solver take only
 * arrays on the host.
 */
typedef struct ttiw_array {
    uint32_t struct_size;
    int32_t type; /**< TTIW_FLOAT32 or TTIW_FLOAT64. */
    void *data;
    int64_t rank;     /**< 1 to 3. */
    int64_t shape[3]; /**< The first `rank` count. */
    /** In elements. All zero means contiguous, last index fastest, and never one value repeated. */
    int64_t strides[3];

    /* ---- Added after version 1.0 ---- */

    int64_t memory; /**< TTIW_MEMORY_*. */
    void *stream;   /**< A cudaStream_t or a hipStream_t. NULL is the default stream. */
} ttiw_array;

/* ---- Context ---- */

typedef struct ttiw_context ttiw_context;

enum { TTIW_LOG_WARNING = 1, TTIW_LOG_INFO = 2, TTIW_LOG_DEBUG = 3 };

typedef struct ttiw_progress {
    uint32_t struct_size;
    uint32_t reserved;
    int64_t shots_done, shots; /**< Of the call in progress. */
    int64_t steps_done, steps; /**< Of the shots in hand. All are 0 while a job is checked. */
    int64_t shots_in_hand;     /**< How many are being stepped together. */
} ttiw_progress;

/** Callbacks run on the calling thread and must not call the library on the same context. */
typedef void (*ttiw_log_fn)(void *user, int32_t level, const char *text);
/** Returns 0 to go on, anything else to stop with TTIW_ERR_CANCELLED. */
typedef int32_t (*ttiw_progress_fn)(void *user, const ttiw_progress *progress);

TTIW_API ttiw_status ttiw_context_create(ttiw_context **out);
TTIW_API void ttiw_context_destroy(ttiw_context *ctx);

/** Explains the latest failure. Never NULL; valid until the next call on ctx, its jobs or its solvers. */
TTIW_API const char *ttiw_context_message(const ttiw_context *ctx);

/** A NULL callback, the default, is silent. */
TTIW_API void ttiw_context_set_log(ttiw_context *ctx, ttiw_log_fn callback, void *user);
TTIW_API void ttiw_context_set_progress(ttiw_context *ctx, ttiw_progress_fn callback, void *user);

/**
 * While this is non-zero, calls that take time stop with TTIW_ERR_CANCELLED. Alone among these functions, it may be
 * called from any thread, or a signal handler, while another call is running.
 */
TTIW_API void ttiw_context_set_cancelled(ttiw_context *ctx, int32_t cancelled);

/* ---- Job ---- */

/** A set of keys, named "section.key" after the job file. Setting a key again replaces its value. */
typedef struct ttiw_job ttiw_job;

TTIW_API ttiw_status ttiw_job_create(ttiw_context *ctx, ttiw_job **out);
TTIW_API void ttiw_job_destroy(ttiw_job *job);

/** Sets the keys that an INI file holds. Paths in it are relative to the file. */
TTIW_API ttiw_status ttiw_job_load(ttiw_job *job, const char *path);

/** Sets a key from text, spelt as in a job file. A path is relative to the working directory. NULL unsets the key. */
TTIW_API ttiw_status ttiw_job_set(ttiw_job *job, const char *key, const char *value);

/** Sets a key that takes one or a few numbers, without rounding them through text. */
TTIW_API ttiw_status ttiw_job_set_numbers(ttiw_job *job, const char *key, const double *values, int64_t count);

/**
 * Gives an array in place of the file that a key would name.
 *
 * A model property is indexed as `model.axes` says, by default [x][y][z] or [x][z]. `source.file` and `receivers.file`
 * are [n][3], and `source.wavelet` is [n].
 * The descriptor is copied. The data is borrowed, and only read: it must stay as it is for the life of every solver
 * made from the job. It must be on the host; ttiw_solver_set_parameters takes a model from a device.
 */
TTIW_API ttiw_status ttiw_job_set_array(ttiw_job *job, const char *key, const ttiw_array *array);

typedef struct ttiw_key_info {
    uint32_t struct_size;
    uint32_t reserved;
    const char *name;          /**< "section.key". */
    const char *default_value; /**< In a job with no `solver.accuracy`. NULL if no value is the same as none. */
    const char *example;
    const char *meaning;
} ttiw_key_info;

/** Describes a job key by its place in a job file. Returns 1, or 0 if there is none or info is unusable. */
TTIW_API int32_t ttiw_key_describe(int64_t index, ttiw_key_info *info);

/* ---- Backends ---- */

enum { TTIW_DEVICE_CPU = 1, TTIW_DEVICE_GPU = 2, TTIW_DEVICE_OTHER = 3 };

typedef struct ttiw_backend_info {
    uint32_t struct_size;
    int32_t device;          /**< The value for `solver.device`; -1 if there is no usable one. */
    const char *name;        /**< The value for `solver.backend`; NULL if the file is not a loadable plugin. */
    const char *path;        /**< The plugin's file. */
    const char *description; /**< NULL if the file is not a loadable plugin. */
    const char *problem;     /**< Why this entry is unusable. NULL if it is usable; only then is the rest set. */
    const char *device_name;
    const char *runtime; /**< Versions of the driver and compiler. */
    int32_t device_kind; /**< TTIW_DEVICE_*. */
    int32_t priority;    /**< `solver.backend = auto` takes the highest. */
    int64_t free_bytes;
    /** The names of the plugin's features, separated by ", ". Set even if it has no device. Added after version 1.0. */
    const char *features;
} ttiw_backend_info;

typedef void (*ttiw_backend_fn)(void *user, const ttiw_backend_info *info);

/**
 * Calls back once for each device of each plugin, and once for each plugin file that is unusable.
 *
 * The job supplies `solver.plugin_path` and the [backend.NAME] keys. The strings last until the callback returns.
 */
TTIW_API ttiw_status ttiw_job_list_backends(const ttiw_job *job, ttiw_backend_fn callback, void *user);

/* ---- Solver ---- */

typedef struct ttiw_solver ttiw_solver;

/**
 * Validates the job and its inputs, resolves every `auto` and chooses the backend.
 *
 * Reads the whole model, but writes no output, and takes no device memory except for the pilot runs of
 * `solver.accuracy`. The job may be changed or destroyed afterwards. Input files are read again as needed, and a call
 * fails with TTIW_ERR_IO if one has been written to.
 */
TTIW_API ttiw_status ttiw_solver_create(const ttiw_job *job, ttiw_solver **out);

/** The same, for migration: the geometry and the sampling are those of `migration.data`, and the outputs are images. */
TTIW_API ttiw_status ttiw_solver_create_migration(const ttiw_job *job, ttiw_solver **out);
/**
 * The same, for the inversion of `inversion.data`. The solver is set up for the last band, and its wavelet is filtered
 * to that. After ttiw_solver_run its parameters are the inverted ones. Added after version 1.0.
 */
TTIW_API ttiw_status ttiw_solver_create_inversion(const ttiw_job *job, ttiw_solver **out);
TTIW_API void ttiw_solver_destroy(ttiw_solver *solver);

/** The job as resolved. Its strings last as long as the solver. Its figures and advice follow new parameters. */
typedef struct ttiw_summary {
    uint32_t struct_size;
    int32_t order;
    int64_t shape[3];        /**< Of the model's grid, which outputs and parameters are on. */
    int64_t padded_shape[3]; /**< Of the mesh, which is the grid that is computed on, with the absorbing layer. */
    double spacing[3];
    double origin[3];
    double rotation;  /**< Degrees from the positions' x axis, toward their y axis, to the grid's x axis. */
    int64_t mirrored; /**< 1 if the grid's y axis is 90 degrees before its x axis, and 0 if after. */
    double dt;
    double dt_limit; /**< The proven stable bound. */
    int64_t steps;   /**< Taken for a shot, with any before time zero or past the record's end. */
    int64_t samples; /**< Of each trace. Sample k is at time k * sample_interval. */
    double sample_interval;
    int64_t shots;
    int64_t traces;              /**< Of all shots. */
    double cells_per_wavelength; /**< For the slowest qP wave, at the wavelet's highest frequency. */
    double safe_frequency;       /**< The highest that the grid carries within 1% in speed, in Hz. */
    double dispersion_error;     /**< The worst relative error in qP speed at the peak frequency, as estimated. */
    int64_t device_bytes;
    int64_t output_bytes;
    const char *backend;
    const char *device_name;
    const char *scheme;
    const char *output;      /**< NULL if the job names no output file. */
    const char *advice;      /**< Changes to the job that would make its answer better, a line each. May be empty. */
    int64_t wavelet_samples; /**< Of ttiw_parameters.wavelet. */
    double wavelet_interval;
    /**
     * Of the forward wavefield: "device", "host", "checkpoints" or "compressed". It is NULL, and the next three are 0,
     * until a gradient needs it. The bytes of a compressed one are a guess until a shot has been run.
     */
    const char *storage;
    int64_t storage_bytes;
    int64_t stored_states;
    double forward_sweeps; /**< How often a gradient takes each forward step, on average. */

    /* ---- Added after version 1.0. ---- */

    double accuracy; /**< What `solver.accuracy` asks for; 0 if nothing. */
    /**
     * Of the traces, as a fraction, by pilot runs. NaN if there were none or they recorded nothing, and after new
     * parameters.
     */
    double estimated_error;
    int64_t mesh_shape[3];
    double mesh_spacing[3]; /**< Along z, at the top. */
    double deepest_spacing; /**< Along z, at the bottom. */
    const char *weights;    /**< As `solver.weights`. */
    const char *layer;      /**< "sponge", "thin" or "none". */
    int64_t layer_cells;    /**< On the thickest side. */
    int32_t averaged;       /**< 1 if the model is averaged onto coarser cells. */
    int32_t dispersion_removed;
    int64_t host_bytes; /**< For the receivers and traces of a run into files, beside device_bytes. */
    int32_t device;     /**< As `solver.device`. */
    int32_t memory;     /**< The TTIW_MEMORY_* of the arrays that it takes besides the host's; 0 if none. */
} ttiw_summary;

TTIW_API ttiw_status ttiw_solver_summary(const ttiw_solver *solver, ttiw_summary *summary);

/** The least and greatest value of a property such as "model.vp", as the job gave it, in SI units and degrees. */
TTIW_API ttiw_status ttiw_solver_range(const ttiw_solver *solver, const char *key, double *least, double *greatest);

/** How many receivers record a shot. Shots count from 0. */
TTIW_API ttiw_status ttiw_solver_receiver_count(const ttiw_solver *solver, int64_t shot, int64_t *count);

/**
 * Models one shot into the caller's memory, and blocks until it is done.
 *
 * @param traces  Of shape [receivers][samples]. After a failure its contents are unspecified.
 */
TTIW_API ttiw_status ttiw_solver_model_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces);

/**
 * Models, migrates or inverts every shot into the job's files, each of which appears under its name only once it is
 * whole.
 */
TTIW_API ttiw_status ttiw_solver_run(ttiw_solver *solver);

/* ---- New shots, and snapshots in memory. Added after version 1.0. ---- */

/** What a receiver records. */
enum { TTIW_COMPONENT_PRESSURE = 0, TTIW_COMPONENT_VX = 1, TTIW_COMPONENT_VY = 2, TTIW_COMPONENT_VZ = 3 };

/**
 * A NULL member stays as it was, but new sources fire the solver's wavelet unless they are given their own. The arrays'
 * values are copied.
 */
typedef struct ttiw_acquisition {
    uint32_t struct_size;
    uint32_t reserved;
    const ttiw_array *sources;   /**< [n][3], in metres. They fire together. */
    const ttiw_array *receivers; /**< [n][3] for hydrophones, or [n][4] with a TTIW_COMPONENT_* last. */
    const ttiw_array *wavelets;  /**< [sources][any length], from time zero on. */
    double wavelet_interval;     /**< In seconds. */
} ttiw_acquisition;

/**
 * Changes a shot's sources, receivers or wavelets, and leaves the model loaded. If `shot` is the number of shots, it
 * adds one that starts as a copy of the last.
 *
 * The mesh and the time axis stay as they are. Afterwards the solver models into memory only, and not into files.
 */
TTIW_API ttiw_status ttiw_solver_set_shot(ttiw_solver *solver, int64_t shot, const ttiw_acquisition *acquisition);

/** The pressure in a box of the model's grid. It lasts until the callback returns. */
typedef struct ttiw_snapshot {
    uint32_t struct_size;
    uint32_t reserved;
    int64_t frame; /**< From 0. */
    double time;
    int64_t corner[3];          /**< The box's first node. */
    const ttiw_array *pressure; /**< [x][y][z], in contiguous float32 on the host. */
} ttiw_snapshot;

/** Returns 0 to go on, anything else to stop with TTIW_ERR_CANCELLED. */
typedef int32_t (*ttiw_snapshot_fn)(void *user, const ttiw_snapshot *snapshot);

/** As ttiw_solver_model_shot, and calls back as `output.snapshot_interval` and `output.snapshot_box` say. */
TTIW_API ttiw_status ttiw_solver_model_snapshots(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                                 ttiw_snapshot_fn callback, void *user);

/*
 * ---- Stepping by hand. Added after version 1.0. ----
 *
 * A solver steps one shot by hand at a time. It ends when another begins, or when any other call computes a shot or
 * changes the solver. Nodes are those of the mesh, counted from the model's first, so the absorbing layer's may be
 * negative. An array for a box of them is [x][y][z], or [x][z] in 2-D, and its shape is the box's.
 */

typedef struct ttiw_stepping {
    uint32_t struct_size;
    int32_t saved_states; /**< How many to make room for on the device. */
    /**
     * NULL to fire the sources. Otherwise [receivers][samples], which the receivers send back from the last step to the
     * first: that is the adjoint wavefield. They are copied.
     */
    const ttiw_array *backward_traces;
} ttiw_stepping;

/** Puts the wavefield at rest, before the first step. `how` may be NULL. */
TTIW_API ttiw_status ttiw_solver_begin_shot(ttiw_solver *solver, int64_t shot, const ttiw_stepping *how);

typedef struct ttiw_stepped_shot {
    uint32_t struct_size;
    uint32_t reserved;
    int64_t steps_taken, steps;
    double
        time; /**< Of TTIW_WAVEFIELD_P and TTIW_WAVEFIELD_M. It may start below zero, and falls in a backward shot. */
    int64_t corner[3], shape[3]; /**< The box of all its nodes, with the absorbing layer. */
} ttiw_stepped_shot;

TTIW_API ttiw_status ttiw_solver_describe_stepped_shot(const ttiw_solver *solver, ttiw_stepped_shot *info);

/** Where a node of the mesh is, in metres. */
TTIW_API ttiw_status ttiw_solver_node_position(const ttiw_solver *solver, const int64_t node[3], double position[3]);

/** Takes some of the steps that are left. A device may still be working on them when this returns. */
TTIW_API ttiw_status ttiw_solver_advance(ttiw_solver *solver, int64_t steps);

/**
 * Takes one step, with a term added in a box to the right side of the equation for p, for m, or for both. It is in the
 * units of a wavelet over a volume. Either may be NULL.
 */
TTIW_API ttiw_status ttiw_solver_advance_with_source(ttiw_solver *solver, const int64_t corner[3],
                                                     const ttiw_array *for_p, const ttiw_array *for_m);

/** The pressure and the auxiliary field, now and before the latest step. */
enum { TTIW_WAVEFIELD_P = 0, TTIW_WAVEFIELD_M = 1, TTIW_WAVEFIELD_PREVIOUS_P = 2, TTIW_WAVEFIELD_PREVIOUS_M = 3 };

/**
 * Reading, writing or saving the wavefield makes the adaptive box take in nodes that no receiver will hear from. That
 * may change the traces by a few parts in a million, and the first such call may take the earlier steps again.
 */
TTIW_API ttiw_status ttiw_solver_read_wavefield(ttiw_solver *solver, int32_t field, const int64_t corner[3],
                                                const ttiw_array *values);
/** A free surface stays at zero. */
TTIW_API ttiw_status ttiw_solver_write_wavefield(ttiw_solver *solver, int32_t field, const int64_t corner[3],
                                                 const ttiw_array *values);

/** A state is the whole wavefield and the number of steps taken. Slots count from 0. */
TTIW_API ttiw_status ttiw_solver_save_state(ttiw_solver *solver, int32_t slot);
TTIW_API ttiw_status ttiw_solver_restore_state(ttiw_solver *solver, int32_t slot);

/** Stores [receivers][samples]. Steps that are left count as silent, so after the last these are the shot's traces. */
TTIW_API ttiw_status ttiw_solver_read_traces(ttiw_solver *solver, const ttiw_array *traces);

/* ---- One shot on several processes. Added after version 1.0. ---- */

enum { TTIW_REDUCE_SUM_FLOAT32 = 0, TTIW_REDUCE_SUM_FLOAT64 = 1, TTIW_REDUCE_MAX_UINT32 = 2 };

/** What goes to one neighbour, and what comes from it. Each is a multiple of 8 bytes long, or empty. This struct never
 * grows. */
typedef struct ttiw_halo_messages {
    void *out, *in;
    int64_t out_bytes, in_bytes;
} ttiw_halo_messages;

/** How processes reach each other; ttiwave/mpi.h fills it in for MPI. Each callback returns 0 if it succeeds. */
typedef struct ttiw_communicator {
    uint32_t struct_size;
    uint32_t device_messages; /**< Bit k: an exchange takes pointers to memory of the kind k, as CUDA-aware MPI does. */
    int32_t rank, size;
    int32_t host_rank, host_size; /**< Among those on this machine. They choose the device, unless the job does. */
    void *user;
    /** Fills `all` with each process's bytes, in order of rank. There are fewer than 2^31 from each. */
    int32_t (*all_gather)(void *user, const void *mine, int64_t bytes, void *all);
    /** In place, as one of TTIW_REDUCE_*, on at most 2^26 values. */
    int32_t (*all_reduce)(void *user, int32_t how, void *values, int64_t count);
    /** With the ranks before and after this one. The steps go on between these two. */
    int32_t (*start_exchange)(void *user, const ttiw_halo_messages sides[2]);
    int32_t (*finish_exchange)(void *user);
} ttiw_communicator;

/**
 * As ttiw_solver_create, with every shot cut into a domain for each process. The struct is copied, and what its
 * `user` points to must outlive the solver.
 *
 * All the processes make the same calls in the same order, with the same job and values, and all get the whole result.
 * Snapshots are the exception: each gets its own domain's part. After a failure on some of them only, the others may
 * wait for good, so end them all. Born modelling, the illumination and ttiw_solver_run are refused.
 */
TTIW_API ttiw_status ttiw_solver_create_in_domains(const ttiw_job *job, const ttiw_communicator *communicator,
                                                   ttiw_solver **out);

/* ---- Inversion ---- */

/**
 * What traces can be differentiated by. A NULL member takes no part.
 *
 * All but the wavelet are [nx][ny][nz] in the summary's shape, or [nx][nz] in 2-D, and in SI units, whatever the job's
 * keys say. Each varies with the others held. The mesh, the time step, the absorbing layer and the weights of
 * `solver.qp_weighting` stay as the job's own model set them.
 */
typedef struct ttiw_parameters {
    uint32_t struct_size;
    uint32_t reserved;
    const ttiw_array *vp, *density, *epsilon;
    /** sqrt(2 (epsilon - delta) / (f + 2 epsilon)), from 0 to 1; not Alkhalifah's eta. At 1 it counts as fixed. */
    const ttiw_array *operator_eta;
    const ttiw_array *wavelet; /**< The job's samples, or its Ricker wavelet at every step. */
    const ttiw_array *tilt;    /**< In degrees, toward the azimuth, which stays. Added after version 1.0. */
} ttiw_parameters;

/** Stores the present values in the arrays. */
TTIW_API ttiw_status ttiw_solver_get_parameters(const ttiw_solver *solver, const ttiw_parameters *values);

/**
 * Copies in new values. If any is out of range, or the time step would be unstable, nothing changes.
 *
 * The solver then gives what a new one would with those values and the same mesh, time axis, layer and Q frequency.
 * Values that are given on a device stay there if they can, and then the summary's advice does not follow them.
 */
TTIW_API ttiw_status ttiw_solver_set_parameters(ttiw_solver *solver, const ttiw_parameters *values);

/** Born modelling: stores the change in a shot's traces, to first order, for a change in the parameters. */
TTIW_API ttiw_status ttiw_solver_born_shot(ttiw_solver *solver, int64_t shot, const ttiw_parameters *change,
                                           const ttiw_array *traces);

/**
 * The transpose of Born modelling: ADDS to each array the gradient of sum(traces x the shot's modelled traces).
 *
 * With the wavelet alone this is adjoint modelling, and needs no forward wavefield. Otherwise that is kept as the
 * [imaging] keys say. After a failure other than TTIW_ERR_INPUT, the arrays' contents are unspecified.
 */
TTIW_API ttiw_status ttiw_solver_adjoint_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                              const ttiw_parameters *gradient);

/**
 * Models some shots, and keeps the forward wavefields of as many of the last as fit. ttiw_solver_adjoint_shot then
 * takes no forward run for those, until the solver changes or computes another shot, so ask for the last shot first.
 * Added after version 1.0.
 *
 * @param traces  An array for each shot.
 * @param by      The TTIW_BY_* that gradients will be wanted by.
 */
TTIW_API ttiw_status ttiw_solver_model_and_keep(ttiw_solver *solver, int64_t count, const int64_t *shots,
                                                const ttiw_array *const *traces, uint32_t by);
enum {
    TTIW_BY_VP = 1,
    TTIW_BY_DENSITY = 2,
    TTIW_BY_EPSILON = 4,
    TTIW_BY_OPERATOR_ETA = 8,
    TTIW_BY_WAVELET = 16,
    TTIW_BY_TILT = 32
};

/** Replaces modelled traces by a misfit's derivative by them. Returns 0 to go on, anything else to cancel. */
typedef int32_t (*ttiw_residual_fn)(void *user, int64_t shot, const ttiw_array *traces);

/** Models the shot into `traces`, calls back, and goes on as ttiw_solver_adjoint_shot, with one forward run fewer. */
TTIW_API ttiw_status ttiw_solver_gradient_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                               ttiw_residual_fn residual, void *user, const ttiw_parameters *gradient);

/**
 * ADDS the energy of a shot's wavefield to an array shaped as a parameter: the integral over time of the squared rates
 * of change of p and m. An edge node counts for the layer behind it, as it does in a gradient. Added after version 1.0.
 */
TTIW_API ttiw_status ttiw_solver_illuminate_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *illumination);

/** As `inversion.misfit`. Added after version 1.0. */
enum {
    TTIW_MISFIT_LEAST_SQUARES = 0, /**< Half the sum of squared differences. */
    TTIW_MISFIT_NORMALISED = 1,    /**< The sum over traces of one less their correlation coefficient. */
    TTIW_MISFIT_ADAPTIVE = 2,      /**< The sum over traces of how far their matching filter spreads from zero lag. */
    /** Add this to one of those, and the modelled gather first takes the filter that fits it best. */
    TTIW_MISFIT_ESTIMATE_WAVELET = 256
};

/** The three arrays are [traces][samples]. The last gets the derivative by the modelled traces, and may be those. */
TTIW_API ttiw_status ttiw_misfit(ttiw_context *ctx, int32_t kind, const ttiw_array *modelled,
                                 const ttiw_array *observed, double *value, const ttiw_array *derivative);

/** A row of an inversion's history. Added after version 1.0. */
typedef struct ttiw_iteration {
    uint32_t struct_size;
    int32_t band;        /**< From 1. */
    double frequency;    /**< The band's top, in Hz; infinite if it has none. */
    int64_t iteration;   /**< In the band; 0 is its start. */
    double misfit;       /**< Over that of silence for least squares, and otherwise the mean over traces. */
    int64_t evaluations; /**< Of the misfit and its gradient, so far. */
    double seconds;      /**< So far. */
} ttiw_iteration;

/** Describes a row of the solver's latest inversion, from 0. Returns 1, or 0 if there is none or row is unusable. */
TTIW_API int32_t ttiw_solver_describe_iteration(const ttiw_solver *solver, int64_t index, ttiw_iteration *row);

/** What the solver has done since it was created. */
typedef struct ttiw_statistics {
    uint32_t struct_size;
    uint32_t reserved;
    int64_t shots;         /**< Modelled or migrated. */
    int64_t resumed_shots; /**< Taken over from a run that had stopped. */
    double node_steps;     /**< Nodes advanced, summed over steps. */
    double setup_seconds;  /**< Reading and checking the model, and loading it into the backend. */
    double step_seconds;   /**< In the time loop. */
} ttiw_statistics;

TTIW_API ttiw_status ttiw_solver_statistics(const ttiw_solver *solver, ttiw_statistics *statistics);

/* ---- Shot records. Added after version 1.0. ---- */

/** Files of SEG-Y or SU, with their traces grouped into shots as `migrate` and `invert` group them. */
typedef struct ttiw_shot_records ttiw_shot_records;

/**
 * The path may be a pattern. The job gives the [segy] keys and the like, and may be changed or destroyed afterwards.
 */
TTIW_API ttiw_status ttiw_shot_records_open(const ttiw_job *job, const char *path, ttiw_shot_records **out);
TTIW_API void ttiw_shot_records_close(ttiw_shot_records *records);

typedef struct ttiw_recorded_shot {
    uint32_t struct_size;
    uint32_t reserved;
    int64_t shots;  /**< In all the files. There is at least one. */
    int64_t number; /**< As `source.shots` knows it. */
    double source[3];
    int64_t traces, samples;
    double sample_interval; /**< Sample k is at k times this, whatever delay its header gives. */
} ttiw_recorded_shot;

/** Shots count from 0. */
TTIW_API ttiw_status ttiw_shot_records_describe(const ttiw_shot_records *records, int64_t shot,
                                                ttiw_recorded_shot *info);
/**
 * @param receivers  [traces][4]: x, y, z, and a TTIW_COMPONENT_*.
 * @param traces     [traces][samples]. After a failure the contents of both are unspecified.
 */
TTIW_API ttiw_status ttiw_shot_records_read(ttiw_shot_records *records, int64_t shot, const ttiw_array *receivers,
                                            const ttiw_array *traces);

/**
 * Writes shots as SEG-Y or SU, by the path's ending. The file appears under its name only once it is whole.
 *
 * Each shot has its number, source, traces, samples and sample_interval set, and the last two are the same for all.
 * There is an array of receivers and one of traces for each, as above; the receivers may lack the fourth column.
 */
TTIW_API ttiw_status ttiw_shot_records_write(const ttiw_job *job, const char *path, int64_t count,
                                             const ttiw_recorded_shot *const *shots, const ttiw_array *const *receivers,
                                             const ttiw_array *const *traces);

/* ---- Models and images in files: SEG-Y, SU, RSF, .npy or raw. Added after version 1.0. ---- */

typedef struct ttiw_volume_grid {
    uint32_t struct_size;
    uint32_t reserved;
    int64_t shape[3];
    double spacing[3]; /**< 0 where the file does not say. */
    double origin[3];
    double rotation; /**< These two are as in the summary. */
    int64_t mirrored;
} ttiw_volume_grid;

/**
 * Describes a file's grid, and stores its values as [x][y][z] unless `values` is NULL. The job gives the keys that say
 * how a file is stored, such as `grid.shape`, `model.axes` and those of [segy]. After a failure the array's contents
 * are unspecified.
 */
TTIW_API ttiw_status ttiw_read_volume(const ttiw_job *job, const char *path, ttiw_volume_grid *grid,
                                      const ttiw_array *values);
/**
 * Writes float32, in the format that the path's ending names. The file appears only once it is whole.
 *
 * The keys that say how to read a file do not apply: the axes are always x, y, z, and a raw file is little-endian. Only
 * `segy.su_byte_order` counts.
 */
TTIW_API ttiw_status ttiw_write_volume(const ttiw_job *job, const char *path, const ttiw_volume_grid *grid,
                                       const ttiw_array *values);

#ifdef __cplusplus
}
#endif
#endif
