! The module as a user calls it. It runs in an empty folder.
module support
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env
    use kernweave
    implicit none
    type(kw_context) :: ctx
contains
    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop "not so: "//what//"; the last error was: "//kw_error()
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call expect(status == KW_OK, "a call succeeds")
    end subroutine

    subroutine fails(status, words)
        integer, intent(in) :: status
        character(*), intent(in) :: words
        call expect(status /= KW_OK .and. index(kw_error(), words) > 0, "a call fails with: "//words)
    end subroutine

    ! The next call that is given the handle names the cause.
    subroutine refused(array, words)
        type(kw_array), intent(in) :: array
        character(*), intent(in) :: words
        call expect(.not. kw_associated(array), "no array is made for: "//words)
        call fails(kw_array_fill(array, 1), words)
    end subroutine

    integer(c_int) function stop_at_three(data) bind(c)
        type(c_ptr), value :: data
        integer, pointer :: calls
        call c_f_pointer(data, calls)
        calls = calls + 1
        stop_at_three = merge(KW_STOP, KW_OK, calls == 3)
    end function
end module

program module_test
    use support
    implicit none
    ctx = kw_open("no such device  ")
    call expect(.not. kw_associated(ctx) .and. index(kw_error(), "no such device'") > 0, "blanks go")
    call in_context(every_type_and_rank)
    call in_context(sections)
    call in_context(copies_and_scalars)
    call in_context(kernels_and_files)

contains

    subroutine in_context(test)
        interface
            subroutine test()
            end subroutine
        end interface
        ctx = kw_open()
        call test()
        call kw_close(ctx)
    end subroutine

    subroutine has_shape(array, type, wanted)
        type(kw_array), intent(in) :: array
        integer, intent(in) :: type
        type(kw_shape), intent(in) :: wanted
        call expect(kw_array_type(array) == type .and. &
                    all(transfer(kw_array_shape(array), [0]) == transfer(wanted, [0])), &
                    "the type and shape of "//kw_array_name(array))
    end subroutine

    subroutine every_type_and_rank()
        integer(int8), target, save :: a(5)
        integer(int16), target, save :: b(0:5, -1:3)
        integer(int32), target, save :: c(4, 5, 6)
        integer(int64), target, save :: d(3, 4, 5, 2)
        real(real32), target, save :: e(2, 6)
        real(real64), allocatable, target, save :: f(:, :)
        type(kw_array) :: wrap
        character(20) :: padded
        padded = "a"
        call refused(kw_array_wrap(ctx, "f", f), "cannot wrap 'f': it is empty, or not allocated")
        allocate (f(4, 3), source=0d0)
        call has_shape(kw_array_wrap(ctx, padded, a, type=KW_U8), KW_U8, kw_1d(5))
        call has_shape(kw_array_wrap(ctx, "b", b, halo=1), KW_I16, kw_halo(kw_2d(4, 3), 1))
        wrap = kw_array_wrap(ctx, "h", b, type=KW_F16)
        call has_shape(wrap, KW_F16, kw_2d(6, 5))
        call kw_array_free(wrap)
        call has_shape(kw_array_wrap(ctx, "c", c, [0, 2, 0]), KW_I32, kw_axis_halo(kw_3d(4, 1, 6), 1, 2))
        call has_shape(kw_array_wrap(ctx, "d", d), KW_I64, kw_components(kw_3d(3, 4, 5), 2))
        call has_shape(kw_array_wrap(ctx, "e", e, component_axis=1), KW_F32, kw_components(kw_1d(6), 2))
        call has_shape(kw_array_wrap(ctx, "f", f, component_axis=2), KW_F64, kw_components(kw_1d(4), 3))
        call expect(size(kw_context_arrays(ctx)) == 6 .and. size(kw_context_scalars(ctx)) == 0, "lists")

        call ok(kw_array_write(kw_array_find(ctx, "a"), [-1_int8], first=[4]))
        call ok(kw_array_write(kw_array_find(ctx, "b"), reshape([7_int16], [1, 1]), first=[0, -1]))
        call ok(kw_array_write(kw_array_find(ctx, "c"), reshape([8], [1, 1, 1]), first=[3, 0, 5]))
        call ok(kw_array_write(kw_array_find(ctx, "d"), reshape([1_int64, 2_int64], [1, 1, 1, 2]), [2, 0, 1]))
        call ok(kw_array_write(kw_array_find(ctx, "e"), reshape([3., 4.], [1, 2]), [5]))
        call ok(kw_array_write(kw_array_find(ctx, "f"), reshape([5d0, 6d0, 7d0], [1, 3]), [1]))
        call expect(a(5) == -1 .and. b(1, -1) == 7 .and. c(4, 3, 6) == 8, "integers land")
        call expect(all(d(3, 1, 2, :) == [1, 2]) .and. all(e(:, 6) == [3, 4]), "components land")
        call expect(all(f(2, :) == [5, 6, 7]), "doubles land")

        call refused(kw_array_wrap(ctx, "", b, halo=3), "smaller than its halo")
        call refused(kw_array_wrap(ctx, "", b, halo=[1, 1, 1]), "each of its 2 axes")
        call refused(kw_array_wrap(ctx, "", c, component_axis=2), "first axis or its last")
        call refused(kw_array_wrap(ctx, "", a, component_axis=1), "one to three axes")
        call refused(kw_array_wrap(ctx, "", c, type=KW_F32), "the type must be")
        wrap = kw_array_find(ctx, "b")
        call refused(kw_array_view(wrap, "", kw_2d(1, 1), first=[1]), "'first' must have an entry")
        call ok(kw_array_write(kw_array_view(wrap, "", kw_2d(2, 1), [1, 2], [2, 1]), [3_int16, 4_int16]))
        call expect(all(b(:, 2) == [0, 0, 3, 0, 4, 0]), "a view counts from 0")
    end subroutine

    subroutine sections()
        type :: particle
            real(real64) :: mass
            real :: x, y
        end type
        type(particle), target, save :: particles(3) = particle(1, 2, 3)
        complex, target, save :: waves(2, 2)
        real, target, save :: u(4, 3, 2) = 0
        call ok(kw_array_write(kw_array_wrap(ctx, "", u(:, 2:3, 2)), [1., 2., 3., 4., 5., 6., 7., 8.]))
        call ok(kw_array_write(kw_array_wrap(ctx, "", u(2, :, 1)), [-1., -2., -3.]))
        call expect(u(4, 3, 2) == 8 .and. u(2, 3, 1) == -3 .and. sum(u) == 30, "sections are in place")
        call refused(kw_array_wrap(ctx, "", particles%y), "it is a member")
        call refused(kw_array_wrap(ctx, "", particles(2:2)%y), "it is a member")
        call refused(kw_array_wrap(ctx, "", waves%im), "it is a member")
        call ok(kw_array_read(kw_array_wrap(ctx, "", u(2, :, 1)), particles%y))
        call expect(all(particles%y == [-1, -2, -3]) .and. all(particles%x == 2), "members are read")
        call ok(kw_array_write(kw_array_wrap(ctx, "", u(1, :, 1)), particles%y))
        call ok(kw_array_write(kw_array_wrap(ctx, "", u(4:4, 1, 1)), [9.]))
        call expect(all(u(1, :, 1) == [-1, -2, -3]) .and. u(4, 1, 1) == 9, "members are written")
        call refused(kw_array_wrap(ctx, "inner", u(2:3, :, :)), "cannot wrap 'inner': it is a section")
        call refused(kw_array_wrap(ctx, "", u(:, 1:2, :)), "it is a section")
        call refused(kw_array_wrap(ctx, "", u(4:1:-1, 1, 1)), "it is a section")
        call refused(kw_array_wrap(ctx, "", u(:, 1:3:2, 1), component_axis=2), "it is a section")
        call refused(kw_array_wrap(ctx, "", u(1:0, 1, 1)), "it is empty")
    end subroutine

    subroutine copies_and_scalars()
        type(kw_array) :: u
        type(kw_scalar) :: s
        real :: values(3, 2), turned(2, 3), wide(6, 2), single
        integer(int64) :: long
        integer :: short, n
        u = kw_array_new(ctx, "u", KW_F32, kw_2d(3_int64, 2_int64))
        values = reshape([(n, n=1, 6)], [3, 2])
        wide = 0
        call ok(kw_array_write(u, values(3:1:-1, :)))
        call ok(kw_array_read(u, wide(::2, :)))
        call expect(all(wide(:, 2) == [6, 0, 5, 0, 4, 0]), "sections are copied")
        call fails(kw_array_read(u, turned), "shape (2, 3) do not fit 'u', which has the extents (3, 2)")
        call fails(kw_array_write(u, int(values)), "type and kind of 'u'")
        call fails(kw_array_read(u, values, first=[1]), "do not fit")
        call fails(kw_array_read(u, values, first=[1, 0]), "not a range")

        s = kw_scalar_new(ctx, "s", KW_I64)
        call ok(kw_scalar_set(s, huge(long)))
        call ok(kw_scalar_get(s, long))
        call expect(long == huge(long), "64 bits pass")
        call fails(kw_scalar_get(s, short), "'s' is too large for a variable of kind int32")
        call fails(kw_scalar_set(s, 2.5), "2.5")
        call ok(kw_scalar_set(s, -7))
        call ok(kw_scalar_get(s, short))
        call ok(kw_scalar_get(s, single))
        call expect(short == -7 .and. single == -7, "default kinds pass")
        s = kw_scalar_new(ctx, "x", KW_F64)
        call ok(kw_scalar_set(s, 1d300))
        call fails(kw_scalar_get(s, single), "real32")
    end subroutine

    subroutine kernels_and_files()
        integer, target, save :: u(0:4) = 0, calls = 0
        type(kw_array) :: wrap
        type(kw_kernel) :: first, second
        type(kw_merger) :: both
        type(kw_sequence) :: run
        logical :: fuses
        wrap = kw_array_wrap(ctx, "u", u, halo=1)
        first = kw_kernel_new(ctx, "first")
        call fails(kw_kernel_formula(first, "u = w"), "'w'")
        call ok(kw_kernel_clear(first))
        call fails(kw_kernel_bind(first, "w", "text"), "an operand must be")
        call ok(kw_kernel_clear(first))
        call ok(kw_kernel_bind(first, "w", 10))
        call ok(kw_kernel_formula(first, "u += w*(i + 1)"))
        second = kw_kernel_new(ctx, "second")
        call ok(kw_kernel_formula(second, "u += mod(-7, 3) + 100*(-7 % 3)"))
        both = kw_merger_new(ctx, "both")
        call ok(kw_merger_add(both, first))
        call ok(kw_merger_would_fuse(both, second, fuses))
        call ok(kw_merger_add(both, second))
        call expect(fuses .and. index(kw_merger_explain(both), "second") > 0, "the kernels fuse")

        run = kw_sequence_new(ctx, "run")
        call ok(kw_sequence_tiling(run, .false.))
        call ok(kw_sequence_merger(run, both))
        call ok(kw_sequence_formula(run, "u[-1] = u[2]"))
        call ok(kw_sequence_call(run, stop_at_three, c_loc(calls)))
        call ok(kw_sequence_run(run, 10))
        call expect(all(u(1:3) == 3*([10, 20, 30] + modulo(-7, 3) + 100*mod(-7, 3))), "i and mod")
        call expect(calls == 3 .and. u(0) == u(3) .and. u(4) == 0, "the halo and the host call")
        call expect(kw_associated(kw_index_list_new(ctx, kw_2d(2, 9), reshape([0, 8, 1, 7], [2, 2]))), "list")

        call ok(kw_save(ctx, "state.h5   "))
        calls = u(2)
        u = 0
        call ok(kw_load(ctx, "state.h5"))
        call expect(u(2) == calls, "a checkpoint comes back")
        u = 0
        call ok(kw_load_array(wrap, "state.h5"))
        call expect(u(2) == calls, "a dataset comes back")
        call fails(kw_load(ctx, "none.h5"), "cannot load 'none.h5'")
        call ok(kw_write_vtk("u-1.vtkhdf", [wrap], spacing=[0.5d0], time=1d0))
        call ok(kw_write_vtk_series("u.vtkhdf", "u-*"))
        call ok(kw_write_vtk("u-2.vtkhdf", [wrap]))
        call fails(kw_write_vtk_series("u.vtkhdf", "u-*"), "with a time")
        call fails(kw_write_vtk("u.vtkhdf", [wrap], origin=[0d0, 0d0]), "'origin' must have")
        call ok(kw_write_png("u.png", wrap))
        call fails(kw_write_png("u.png", wrap, kw_slice(0, 5)), "index 5 along axis 0")
        call fails(kw_write_png("u.png", wrap, range=[1d0, 0d0]), "range")
    end subroutine

end program
