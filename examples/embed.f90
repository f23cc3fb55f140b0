! Steps a shot by hand from Fortran, and prints the greatest pressure in the model as it goes.
!
!     gfortran PREFIX/include/ttiwave/ttiwave.f90 embed.f90 $(pkg-config --libs ttiwave) -o embed
program embed
    use, intrinsic :: iso_fortran_env, only: error_unit, int64
    use ttiwave
    implicit none

    integer, parameter :: nx = 81, nz = 61
    real(c_float), target :: vp(nz, nx), pressure(nz, nx)
    real(c_float), allocatable, target :: traces(:, :)
    type(c_ptr) :: ctx = c_null_ptr, job = c_null_ptr, solver = c_null_ptr
    type(ttiw_summary) :: summary
    integer :: part

    vp(:40, :) = 2000
    vp(41:, :) = 2600
    if (ttiw_context_create(ctx) /= TTIW_OK) error stop
    call check(ttiw_job_create(ctx, job))
    call check(ttiw_job_set_array(job, "model.vp"//c_null_char, ttiw_array_of(vp)))
    call set("grid.spacing", "10")
    call set("time.steps", "300")
    call set("source.position", "200 0 100")
    call set("source.frequency", "15")
    call set("receivers.line", "300 0 100  600 0 100  4")
    call check(ttiw_solver_create(job, solver))
    summary%struct_size = int(c_sizeof(summary))
    call check(ttiw_solver_summary(solver, summary))

    call check(ttiw_solver_begin_shot(solver, 0_int64))
    do part = 1, 3
        call check(ttiw_solver_advance(solver, summary%steps/3))
        call check(ttiw_solver_read_wavefield(solver, TTIW_WAVEFIELD_P, [0_int64, 0_int64, 0_int64], ttiw_array_of(pressure)))
        print "(a, i0, a, es14.7)", "after ", part*summary%steps/3, " steps, the pressure peaks at ", maxval(pressure)
    end do
    allocate (traces(summary%samples, summary%traces))
    call check(ttiw_solver_read_traces(solver, ttiw_array_of(traces)))
    print "(a, es14.7, 2a)", "the last trace peaks at ", maxval(traces(:, 4)), " with ", ttiw_text(summary%backend)

    call ttiw_solver_destroy(solver)
    call ttiw_job_destroy(job)
    call ttiw_context_destroy(ctx)

contains

    subroutine check(status)
        integer(c_int32_t), intent(in) :: status
        if (status == TTIW_OK) return
        write (error_unit, "(a)") ttiw_text(ttiw_context_message(ctx))
        error stop
    end subroutine

    subroutine set(key, value)
        character(*), intent(in) :: key, value
        call check(ttiw_job_set(job, key//c_null_char, value//c_null_char))
    end subroutine
end program
