! Heat flow in a square plate with cold edges, beside the same loop in Fortran.
!
!     heat_fortran [CELLS-ALONG-A-SIDE [STEPS]]
program heat_fortran
    use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
    use kernweave
    implicit none
    real, parameter :: r = 0.2 ! the diffusion, in cells squared per step
    real, allocatable, target :: u(:, :)
    real, allocatable :: w(:, :, :)
    real(real64) :: seconds(2)
    real :: error
    integer :: n, steps, step
    type(kw_context) :: context
    type(kw_array) :: wrapped
    type(kw_sequence) :: run

    n = argument(1, default=4096, least=8)
    steps = argument(2, default=200, least=1)
    allocate (u(0:n + 1, 0:n + 1), w(0:n + 1, 0:n + 1, 0:1))

    context = kw_open()
    wrapped = kw_array_wrap(context, "u", u, halo=1)
    run = kw_sequence_new(context, "heat")
    call check(kw_sequence_bind(run, "r", r))
    call check(kw_sequence_formula(run, "u += r*(u[i-1,j] + u[i+1,j] + u[i,j-1] + u[i,j+1] - 4*u)"))
    call start(u)
    call check(kw_sequence_run(run, min(steps, 4))) ! a driver may compile at the first launch
    call start(u)
    seconds(1) = -now()
    call check(kw_sequence_run(run, steps))
    seconds(1) = seconds(1) + now()

    ! The loop runs last, because OpenMP's idle threads spin for a while.
    call start(w(:, :, 0))
    call start(w(:, :, 1))
    seconds(2) = -now()
    do step = 1, steps
        call advance(w(:, :, modulo(step - 1, 2)), w(:, :, modulo(step, 2)))
    end do
    seconds(2) = seconds(2) + now()

    print '(i0, " x ", i0, " cells, ", i0, " steps, on ", a)', n, n, steps, kw_context_name(context)
    print '(a, f7.2, " Gcell/s")', "kernweave   ", 1d-9*n*n*steps/seconds(1), &
        "Fortran loop", 1d-9*n*n*steps/seconds(2)
    error = maxval(abs(u - w(:, :, modulo(steps, 2))))
    print '("largest difference: ", es8.2)', error
    call kw_close(context)
    if (.not. error <= 1e-5) call fail("the two results differ")

contains

    ! A warm square in the middle.
    subroutine start(field)
        real, intent(out) :: field(0:, 0:)
        field = 0
        field(n/4:3*n/4, n/4:3*n/4) = 1
    end subroutine

    subroutine advance(old, new)
        real, intent(in) :: old(0:n + 1, 0:n + 1)
        real, intent(inout) :: new(0:n + 1, 0:n + 1)
        integer :: i, j
        !$omp parallel do
        do j = 1, n
            do i = 1, n
                new(i, j) = old(i, j) + r*(old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + &
                                           old(i, j + 1) - 4*old(i, j))
            end do
        end do
    end subroutine

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= KW_OK) call fail(kw_error())
    end subroutine

    subroutine fail(message)
        character(*), intent(in) :: message
        write (error_unit, '("heat_fortran: ", a)') message
        stop 1, quiet=.true.
    end subroutine

    integer function argument(position, default, least)
        integer, intent(in) :: position, default, least
        character(32) :: text
        integer :: status
        argument = default
        if (command_argument_count() < position) return
        call get_command_argument(position, text)
        read (text, '(i32)', iostat=status) argument
        if (status /= 0 .or. argument < least .or. command_argument_count() > 2) &
            call fail("the arguments are the cells along a side, 8 or more, and the steps")
    end function

    real(real64) function now()
        integer(int64) :: ticks, rate
        call system_clock(ticks, rate)
        now = real(ticks, real64)/real(rate, real64)
    end function

end program
