! ttiwave for Fortran 2018: the constants, structs and functions of ttiwave.h, under the same names.
! Compile this file with your program, and link libttiwave.
!
! - Handles are type(c_ptr). Text that goes in ends with c_null_char, and ttiw_text turns what comes back into a string.
! - Shots, slots and nodes count from 0, as in C.
! - ttiw_array_of describes an array, whose axes C sees in reverse: a model is vp(z, y, x) or vp(z, x), traces are
!   (sample, receiver) and positions (3, n). Corners and shapes keep C's order, which is x, y, z.
! - Each struct's struct_size starts at 0. Set it to c_sizeof the struct.
module ttiwave
    use, intrinsic :: iso_c_binding
    implicit none

    integer(c_int32_t), parameter :: TTIW_OK = 0, TTIW_ERR_INPUT = 1, TTIW_ERR_MEMORY = 2, &
        TTIW_ERR_UNSUPPORTED = 3, TTIW_ERR_DEVICE = 4, TTIW_ERR_IO = 5, TTIW_ERR_UNSTABLE = 6, &
        TTIW_ERR_CANCELLED = 7, TTIW_ERR_UNFITTED = 8
    integer(c_int32_t), parameter :: TTIW_FLOAT32 = 4, TTIW_FLOAT64 = 8
    integer(c_int32_t), parameter :: TTIW_MEMORY_HOST = 0, TTIW_MEMORY_CUDA = 1, TTIW_MEMORY_HIP = 2
    integer(c_int32_t), parameter :: TTIW_LOG_WARNING = 1, TTIW_LOG_INFO = 2, TTIW_LOG_DEBUG = 3
    integer(c_int32_t), parameter :: TTIW_DEVICE_CPU = 1, TTIW_DEVICE_GPU = 2, TTIW_DEVICE_OTHER = 3
    integer(c_int32_t), parameter :: TTIW_COMPONENT_PRESSURE = 0, TTIW_COMPONENT_VX = 1, TTIW_COMPONENT_VY = 2, &
        TTIW_COMPONENT_VZ = 3
    integer(c_int32_t), parameter :: TTIW_WAVEFIELD_P = 0, TTIW_WAVEFIELD_M = 1, &
        TTIW_WAVEFIELD_PREVIOUS_P = 2, TTIW_WAVEFIELD_PREVIOUS_M = 3
    integer(c_int32_t), parameter :: TTIW_REDUCE_SUM_FLOAT32 = 0, TTIW_REDUCE_SUM_FLOAT64 = 1, &
        TTIW_REDUCE_MAX_UINT32 = 2
    integer(c_int32_t), parameter :: TTIW_BY_VP = 1, TTIW_BY_DENSITY = 2, TTIW_BY_EPSILON = 4, &
        TTIW_BY_OPERATOR_ETA = 8, TTIW_BY_WAVELET = 16, TTIW_BY_TILT = 32
    integer(c_int32_t), parameter :: TTIW_MISFIT_LEAST_SQUARES = 0, TTIW_MISFIT_NORMALISED = 1, &
        TTIW_MISFIT_ADAPTIVE = 2, TTIW_MISFIT_ESTIMATE_WAVELET = 256

    type, bind(c) :: ttiw_array
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: type = 0
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: rank = 0
        integer(c_int64_t) :: shape(3) = 0
        integer(c_int64_t) :: strides(3) = 0
        integer(c_int64_t) :: memory = 0
        type(c_ptr) :: stream = c_null_ptr
    end type

    type, bind(c) :: ttiw_progress
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: shots_done = 0, shots = 0
        integer(c_int64_t) :: steps_done = 0, steps = 0
        integer(c_int64_t) :: shots_in_hand = 0
    end type

    type, bind(c) :: ttiw_key_info
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        type(c_ptr) :: name = c_null_ptr
        type(c_ptr) :: default_value = c_null_ptr
        type(c_ptr) :: example = c_null_ptr
        type(c_ptr) :: meaning = c_null_ptr
    end type

    type, bind(c) :: ttiw_backend_info
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: device = 0
        type(c_ptr) :: name = c_null_ptr
        type(c_ptr) :: path = c_null_ptr
        type(c_ptr) :: description = c_null_ptr
        type(c_ptr) :: problem = c_null_ptr
        type(c_ptr) :: device_name = c_null_ptr
        type(c_ptr) :: runtime = c_null_ptr
        integer(c_int32_t) :: device_kind = 0
        integer(c_int32_t) :: priority = 0
        integer(c_int64_t) :: free_bytes = 0
        type(c_ptr) :: features = c_null_ptr
    end type

    type, bind(c) :: ttiw_summary
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: order = 0
        integer(c_int64_t) :: shape(3) = 0
        integer(c_int64_t) :: padded_shape(3) = 0
        real(c_double) :: spacing(3) = 0
        real(c_double) :: origin(3) = 0
        real(c_double) :: rotation = 0
        integer(c_int64_t) :: mirrored = 0
        real(c_double) :: dt = 0
        real(c_double) :: dt_limit = 0
        integer(c_int64_t) :: steps = 0
        integer(c_int64_t) :: samples = 0
        real(c_double) :: sample_interval = 0
        integer(c_int64_t) :: shots = 0
        integer(c_int64_t) :: traces = 0
        real(c_double) :: cells_per_wavelength = 0
        real(c_double) :: safe_frequency = 0
        real(c_double) :: dispersion_error = 0
        integer(c_int64_t) :: device_bytes = 0
        integer(c_int64_t) :: output_bytes = 0
        type(c_ptr) :: backend = c_null_ptr
        type(c_ptr) :: device_name = c_null_ptr
        type(c_ptr) :: scheme = c_null_ptr
        type(c_ptr) :: output = c_null_ptr
        type(c_ptr) :: advice = c_null_ptr
        integer(c_int64_t) :: wavelet_samples = 0
        real(c_double) :: wavelet_interval = 0
        type(c_ptr) :: storage = c_null_ptr
        integer(c_int64_t) :: storage_bytes = 0
        integer(c_int64_t) :: stored_states = 0
        real(c_double) :: forward_sweeps = 0
        real(c_double) :: accuracy = 0
        real(c_double) :: estimated_error = 0
        integer(c_int64_t) :: mesh_shape(3) = 0
        real(c_double) :: mesh_spacing(3) = 0
        real(c_double) :: deepest_spacing = 0
        type(c_ptr) :: weights = c_null_ptr
        type(c_ptr) :: layer = c_null_ptr
        integer(c_int64_t) :: layer_cells = 0
        integer(c_int32_t) :: averaged = 0
        integer(c_int32_t) :: dispersion_removed = 0
        integer(c_int64_t) :: host_bytes = 0
        integer(c_int32_t) :: device = 0
        integer(c_int32_t) :: memory = 0
    end type

    type, bind(c) :: ttiw_acquisition
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        type(c_ptr) :: sources = c_null_ptr
        type(c_ptr) :: receivers = c_null_ptr
        type(c_ptr) :: wavelets = c_null_ptr
        real(c_double) :: wavelet_interval = 0
    end type

    type, bind(c) :: ttiw_snapshot
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: frame = 0
        real(c_double) :: time = 0
        integer(c_int64_t) :: corner(3) = 0
        type(c_ptr) :: pressure = c_null_ptr
    end type

    type, bind(c) :: ttiw_stepping
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: saved_states = 0
        type(c_ptr) :: backward_traces = c_null_ptr
    end type

    type, bind(c) :: ttiw_stepped_shot
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: steps_taken = 0, steps = 0
        real(c_double) :: time = 0
        integer(c_int64_t) :: corner(3) = 0, shape(3) = 0
    end type

    type, bind(c) :: ttiw_halo_messages
        type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
        integer(c_int64_t) :: out_bytes = 0, in_bytes = 0
    end type

    type, bind(c) :: ttiw_communicator
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: device_messages = 0
        integer(c_int32_t) :: rank = 0, size = 0
        integer(c_int32_t) :: host_rank = 0, host_size = 0
        type(c_ptr) :: user = c_null_ptr
        type(c_funptr) :: all_gather = c_null_funptr
        type(c_funptr) :: all_reduce = c_null_funptr
        type(c_funptr) :: start_exchange = c_null_funptr
        type(c_funptr) :: finish_exchange = c_null_funptr
    end type

    type, bind(c) :: ttiw_parameters
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        type(c_ptr) :: vp = c_null_ptr, density = c_null_ptr, epsilon = c_null_ptr
        type(c_ptr) :: operator_eta = c_null_ptr
        type(c_ptr) :: wavelet = c_null_ptr
        type(c_ptr) :: tilt = c_null_ptr
    end type

    type, bind(c) :: ttiw_iteration
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: band = 0
        real(c_double) :: frequency = 0
        integer(c_int64_t) :: iteration = 0
        real(c_double) :: misfit = 0
        integer(c_int64_t) :: evaluations = 0
        real(c_double) :: seconds = 0
    end type

    type, bind(c) :: ttiw_statistics
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: shots = 0
        integer(c_int64_t) :: resumed_shots = 0
        real(c_double) :: node_steps = 0
        real(c_double) :: setup_seconds = 0
        real(c_double) :: step_seconds = 0
    end type

    type, bind(c) :: ttiw_recorded_shot
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: shots = 0
        integer(c_int64_t) :: number = 0
        real(c_double) :: source(3) = 0
        integer(c_int64_t) :: traces = 0, samples = 0
        real(c_double) :: sample_interval = 0
    end type

    type, bind(c) :: ttiw_volume_grid
        integer(c_int32_t) :: struct_size = 0
        integer(c_int32_t) :: reserved = 0
        integer(c_int64_t) :: shape(3) = 0
        real(c_double) :: spacing(3) = 0
        real(c_double) :: origin(3) = 0
        real(c_double) :: rotation = 0
        integer(c_int64_t) :: mirrored = 0
    end type

    interface
        type(c_ptr) function ttiw_version() bind(c)
            import
        end function

        integer(c_int32_t) function ttiw_context_create(out) bind(c)
            import
            type(c_ptr), intent(inout) :: out
        end function

        subroutine ttiw_context_destroy(ctx) bind(c)
            import
            type(c_ptr), value :: ctx
        end subroutine

        type(c_ptr) function ttiw_context_message(ctx) bind(c)
            import
            type(c_ptr), value :: ctx
        end function

        subroutine ttiw_context_set_log(ctx, callback, user) bind(c)
            import
            type(c_ptr), value :: ctx, user
            type(c_funptr), value :: callback
        end subroutine

        subroutine ttiw_context_set_progress(ctx, callback, user) bind(c)
            import
            type(c_ptr), value :: ctx, user
            type(c_funptr), value :: callback
        end subroutine

        subroutine ttiw_context_set_cancelled(ctx, cancelled) bind(c)
            import
            type(c_ptr), value :: ctx
            integer(c_int32_t), value :: cancelled
        end subroutine

        integer(c_int32_t) function ttiw_job_create(ctx, out) bind(c)
            import
            type(c_ptr), value :: ctx
            type(c_ptr), intent(inout) :: out
        end function

        subroutine ttiw_job_destroy(job) bind(c)
            import
            type(c_ptr), value :: job
        end subroutine

        integer(c_int32_t) function ttiw_job_load(job, path) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: path(*)
        end function

        integer(c_int32_t) function ttiw_job_set(job, key, value) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: key(*)
            character(kind=c_char), intent(in), optional :: value(*)
        end function

        integer(c_int32_t) function ttiw_job_set_numbers(job, key, values, count) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: key(*)
            real(c_double), intent(in) :: values(*)
            integer(c_int64_t), value :: count
        end function

        integer(c_int32_t) function ttiw_job_set_array(job, key, array) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: key(*)
            type(ttiw_array), intent(in) :: array
        end function

        integer(c_int32_t) function ttiw_key_describe(index, info) bind(c)
            import
            integer(c_int64_t), value :: index
            type(ttiw_key_info), intent(inout) :: info
        end function

        integer(c_int32_t) function ttiw_job_list_backends(job, callback, user) bind(c)
            import
            type(c_ptr), value :: job, user
            type(c_funptr), value :: callback
        end function

        integer(c_int32_t) function ttiw_solver_create(job, out) bind(c)
            import
            type(c_ptr), value :: job
            type(c_ptr), intent(inout) :: out
        end function

        integer(c_int32_t) function ttiw_solver_create_migration(job, out) bind(c)
            import
            type(c_ptr), value :: job
            type(c_ptr), intent(inout) :: out
        end function

        integer(c_int32_t) function ttiw_solver_create_inversion(job, out) bind(c)
            import
            type(c_ptr), value :: job
            type(c_ptr), intent(inout) :: out
        end function

        subroutine ttiw_solver_destroy(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end subroutine

        integer(c_int32_t) function ttiw_solver_summary(solver, summary) bind(c)
            import
            type(c_ptr), value :: solver
            type(ttiw_summary), intent(inout) :: summary
        end function

        integer(c_int32_t) function ttiw_solver_range(solver, key, least, greatest) bind(c)
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: key(*)
            real(c_double), intent(inout) :: least, greatest
        end function

        integer(c_int32_t) function ttiw_solver_receiver_count(solver, shot, count) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: shot
            integer(c_int64_t), intent(inout) :: count
        end function

        integer(c_int32_t) function ttiw_solver_model_shot(solver, shot, traces) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: shot
            type(ttiw_array), intent(in) :: traces
        end function

        integer(c_int32_t) function ttiw_solver_run(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        integer(c_int32_t) function ttiw_solver_set_shot(solver, shot, acquisition) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: shot
            type(ttiw_acquisition), intent(in) :: acquisition
        end function

        integer(c_int32_t) function ttiw_solver_model_snapshots(solver, shot, traces, callback, user) bind(c)
            import
            type(c_ptr), value :: solver, user
            integer(c_int64_t), value :: shot
            type(ttiw_array), intent(in) :: traces
            type(c_funptr), value :: callback
        end function

        integer(c_int32_t) function ttiw_solver_begin_shot(solver, shot, how) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: shot
            type(ttiw_stepping), intent(in), optional :: how
        end function

        integer(c_int32_t) function ttiw_solver_describe_stepped_shot(solver, info) bind(c)
            import
            type(c_ptr), value :: solver
            type(ttiw_stepped_shot), intent(inout) :: info
        end function

        integer(c_int32_t) function ttiw_solver_node_position(solver, node, position) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), intent(in) :: node(3)
            real(c_double), intent(inout) :: position(3)
        end function

        integer(c_int32_t) function ttiw_solver_advance(solver, steps) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: steps
        end function

        integer(c_int32_t) function ttiw_solver_advance_with_source(solver, corner, for_p, for_m) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), intent(in) :: corner(3)
            type(ttiw_array), intent(in), optional :: for_p, for_m
        end function

        integer(c_int32_t) function ttiw_solver_read_wavefield(solver, field, corner, values) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int32_t), value :: field
            integer(c_int64_t), intent(in) :: corner(3)
            type(ttiw_array), intent(in) :: values
        end function

        integer(c_int32_t) function ttiw_solver_write_wavefield(solver, field, corner, values) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int32_t), value :: field
            integer(c_int64_t), intent(in) :: corner(3)
            type(ttiw_array), intent(in) :: values
        end function

        integer(c_int32_t) function ttiw_solver_save_state(solver, slot) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int32_t), value :: slot
        end function

        integer(c_int32_t) function ttiw_solver_restore_state(solver, slot) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int32_t), value :: slot
        end function

        integer(c_int32_t) function ttiw_solver_read_traces(solver, traces) bind(c)
            import
            type(c_ptr), value :: solver
            type(ttiw_array), intent(in) :: traces
        end function

        integer(c_int32_t) function ttiw_solver_create_in_domains(job, communicator, out) bind(c)
            import
            type(c_ptr), value :: job
            type(ttiw_communicator), intent(in) :: communicator
            type(c_ptr), intent(inout) :: out
        end function

        integer(c_int32_t) function ttiw_solver_get_parameters(solver, values) bind(c)
            import
            type(c_ptr), value :: solver
            type(ttiw_parameters), intent(in) :: values
        end function

        integer(c_int32_t) function ttiw_solver_set_parameters(solver, values) bind(c)
            import
            type(c_ptr), value :: solver
            type(ttiw_parameters), intent(in) :: values
        end function

        integer(c_int32_t) function ttiw_solver_born_shot(solver, shot, change, traces) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: shot
            type(ttiw_parameters), intent(in) :: change
            type(ttiw_array), intent(in) :: traces
        end function

        integer(c_int32_t) function ttiw_solver_adjoint_shot(solver, shot, traces, gradient) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: shot
            type(ttiw_array), intent(in) :: traces
            type(ttiw_parameters), intent(in) :: gradient
        end function

        integer(c_int32_t) function ttiw_solver_model_and_keep(solver, count, shots, traces, by) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: count
            integer(c_int64_t), intent(in) :: shots(*)
            type(c_ptr), intent(in) :: traces(*)
            integer(c_int32_t), value :: by
        end function

        integer(c_int32_t) function ttiw_solver_gradient_shot(solver, shot, traces, residual, user, gradient) bind(c)
            import
            type(c_ptr), value :: solver, user
            integer(c_int64_t), value :: shot
            type(ttiw_array), intent(in) :: traces
            type(c_funptr), value :: residual
            type(ttiw_parameters), intent(in) :: gradient
        end function

        integer(c_int32_t) function ttiw_solver_illuminate_shot(solver, shot, illumination) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: shot
            type(ttiw_array), intent(in) :: illumination
        end function

        integer(c_int32_t) function ttiw_misfit(ctx, kind, modelled, observed, value, derivative) bind(c)
            import
            type(c_ptr), value :: ctx
            integer(c_int32_t), value :: kind
            type(ttiw_array), intent(in) :: modelled, observed, derivative
            real(c_double), intent(inout) :: value
        end function

        integer(c_int32_t) function ttiw_solver_describe_iteration(solver, index, row) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: index
            type(ttiw_iteration), intent(inout) :: row
        end function

        integer(c_int32_t) function ttiw_solver_statistics(solver, statistics) bind(c)
            import
            type(c_ptr), value :: solver
            type(ttiw_statistics), intent(inout) :: statistics
        end function

        integer(c_int32_t) function ttiw_shot_records_open(job, path, out) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(inout) :: out
        end function

        subroutine ttiw_shot_records_close(records) bind(c)
            import
            type(c_ptr), value :: records
        end subroutine

        integer(c_int32_t) function ttiw_shot_records_describe(records, shot, info) bind(c)
            import
            type(c_ptr), value :: records
            integer(c_int64_t), value :: shot
            type(ttiw_recorded_shot), intent(inout) :: info
        end function

        integer(c_int32_t) function ttiw_shot_records_read(records, shot, receivers, traces) bind(c)
            import
            type(c_ptr), value :: records
            integer(c_int64_t), value :: shot
            type(ttiw_array), intent(in) :: receivers, traces
        end function

        integer(c_int32_t) function ttiw_shot_records_write(job, path, count, shots, receivers, traces) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in) :: shots(*), receivers(*), traces(*)
        end function

        integer(c_int32_t) function ttiw_read_volume(job, path, grid, values) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: path(*)
            type(ttiw_volume_grid), intent(inout) :: grid
            type(ttiw_array), intent(in), optional :: values
        end function

        integer(c_int32_t) function ttiw_write_volume(job, path, grid, values) bind(c)
            import
            type(c_ptr), value :: job
            character(kind=c_char), intent(in) :: path(*)
            type(ttiw_volume_grid), intent(in) :: grid
            type(ttiw_array), intent(in) :: values
        end function
    end interface

    ! The array must be contiguous, and have the attribute `target` for as long as the descriptor is used.
    interface ttiw_array_of
        module procedure array_of_float32, array_of_float64
    end interface
    private :: array_of_float32, array_of_float64, describe

contains

    type(ttiw_array) function describe(bytes, data, lengths) result(array)
        integer(c_int32_t), intent(in) :: bytes
        type(c_ptr), intent(in) :: data
        integer, intent(in) :: lengths(:)
        array = ttiw_array(int(c_sizeof(array), c_int32_t), bytes, data, size(lengths))
        if (size(lengths) <= 3) array%shape(:size(lengths)) = lengths(size(lengths):1:-1)
    end function

    ! An array that is not contiguous gets no data, which the library refuses.
    type(ttiw_array) function array_of_float32(values) result(array)
        real(c_float), target, intent(in) :: values(..)
        array = describe(TTIW_FLOAT32, merge(c_loc(values), c_null_ptr, is_contiguous(values)), shape(values))
    end function

    type(ttiw_array) function array_of_float64(values) result(array)
        real(c_double), target, intent(in) :: values(..)
        array = describe(TTIW_FLOAT64, merge(c_loc(values), c_null_ptr, is_contiguous(values)), shape(values))
    end function

    ! Of a C string, such as ttiw_context_message gives. A null pointer gives no text.
    function ttiw_text(pointer) result(text)
        type(c_ptr), intent(in) :: pointer
        character(:), allocatable :: text
        character(kind=c_char), pointer :: characters(:)
        interface
            integer(c_size_t) function strlen(string) bind(c)
                import
                type(c_ptr), value :: string
            end function
        end interface
        text = ""
        if (.not. c_associated(pointer)) return
        call c_f_pointer(pointer, characters, [strlen(pointer)])
        text = transfer(characters, repeat(" ", size(characters)))
    end function
end module
