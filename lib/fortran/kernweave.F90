! `use kernweave`: the C library with Fortran's strings, arrays and optional arguments. What follows
! from a C declaration alone is generated; this file and arrays.inc have the rest.
module kernweave
    use, intrinsic :: iso_c_binding
    use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
    implicit none
    private

    public :: kw_associated, kw_host_call, kw_array_wrap, kw_array_view, kw_array_write, &
              kw_array_read, kw_scalar_set, kw_scalar_get, kw_context_arrays, kw_context_scalars, &
              kw_index_list_new
#ifdef KW_WITH_IO
    public :: kw_write_vtk, kw_write_png
#endif

    abstract interface
        integer(c_int) function kw_host_call(data) bind(c)
            import
            type(c_ptr), value :: data
        end function
    end interface

#include "declarations.inc"

    interface kw_array_wrap
        module procedure wrap_i8, wrap_i16, wrap_i32, wrap_i64, wrap_f32, wrap_f64
    end interface
    interface kw_array_write
        module procedure write_i8, write_i16, write_i32, write_i64, write_f32, write_f64
    end interface
    interface kw_array_read
        module procedure read_i8, read_i16, read_i32, read_i64, read_f32, read_f64
    end interface
    interface kw_scalar_set
        module procedure set_i32, set_i64, set_f32, set_f64
    end interface
    interface kw_scalar_get
        module procedure get_i32, get_i64, get_f32, get_f64
    end interface

    interface
        integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function
    end interface

    ! A Fortran array, with the address of its first element and of the next one along each axis.
    type :: memory
        integer :: type, rank
        logical :: exists, is_member = .false.
        integer(c_int64_t) :: lengths(4) = 1
        type(c_ptr) :: places(0:4) = c_null_ptr
    end type

contains

#include "procedures.inc"
#include "arrays.inc"

    ! Fortran pads its strings with blanks. An absent one is empty.
    function c_text(text)
        character(*), intent(in), optional :: text
        character(kind=c_char), allocatable :: c_text(:)
        c_text = [c_null_char]
        if (present(text)) c_text = transfer(trim(text)//c_null_char, c_text)
    end function

    subroutine take_text(address, text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        text = ""
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [strlen(address)])
        text = transfer(letters, repeat(" ", size(letters)))
    end subroutine

    function listed(numbers) result(text)
        integer(c_int64_t), intent(in) :: numbers(:)
        character(:), allocatable :: text
        character(22*size(numbers) + 1) :: padded
        write (padded, '(*(i0, :, ", "))') numbers
        text = trim(padded)
    end function

    function decimal(number) result(text)
        integer, intent(in) :: number
        character(:), allocatable :: text
        text = listed([int(number, c_int64_t)])
    end function

    subroutine refuse(message)
        character(*), intent(in) :: message
        integer :: status
        status = kw_error_set(KW_ERROR_ARGUMENT, message)
    end subroutine

    type(c_ptr) function or_null(address)
        type(c_ptr), intent(in), optional :: address
        or_null = c_null_ptr
        if (present(address)) or_null = address
    end function

    type(c_ptr) function address_of(kernel)
        type(kw_kernel), intent(in), optional :: kernel
        address_of = c_null_ptr
        if (present(kernel)) address_of = kernel%address
    end function

    ! Arrays, scalars and numbers stand for expressions, as in C.
    function operand(given) result(made)
        class(*), intent(in) :: given
        type(in_c_expr) :: made
        select type (given)
        type is (kw_expr)
            made = given%value
        type is (kw_array)
            made = in_c_of_array(given%address)
        type is (kw_scalar)
            made = in_c_of_scalar(given%address)
        type is (integer(c_int32_t))
            made = in_c_int(int(given, c_int64_t))
        type is (integer(c_int64_t))
            made = in_c_int(given)
        type is (real(c_float))
            made = in_c_float(given)
        type is (real(c_double))
            made = in_c_real(given)
        class default
            call refuse("an operand must be an array, a scalar, an expression or a number")
            made = in_c_of_array(c_null_ptr)
        end select
    end function

    ! A null handle has rank 0, and is left to the library to refuse.
    logical function has_entry_per_axis(entries, whole, what)
        integer, intent(in) :: entries
        type(kw_shape), intent(in) :: whole
        character(*), intent(in) :: what
        has_entry_per_axis = entries == whole%rank .or. whole%rank == 0
        if (.not. has_entry_per_axis) call refuse("'"//what//"' must have an entry for each of the "// &
                                                  decimal(whole%rank)//" axes, not "//decimal(entries))
    end function

    function kw_array_view(parent, name, shape, first, step) result(made)
        type(kw_array), intent(in) :: parent
        character(*), intent(in) :: name
        type(kw_shape), intent(in) :: shape
        integer, intent(in), optional :: first(:), step(:)
        type(kw_array) :: made
        integer(c_int64_t), target :: firsts(3), steps(3)
        type(kw_shape) :: whole
        whole = kw_array_shape(parent)
        firsts = 0
        steps = 1
        if (present(first)) then
            if (.not. has_entry_per_axis(size(first), whole, "first")) return
            firsts(:whole%rank) = first(:whole%rank)
        end if
        if (present(step)) then
            if (.not. has_entry_per_axis(size(step), whole, "step")) return
            steps(:whole%rank) = step(:whole%rank)
        end if
        made%address = in_c_array_view(parent%address, c_text(name), shape, c_loc(firsts), c_loc(steps))
    end function

    ! A column for each point.
    function kw_index_list_new(context, shape, points) result(made)
        type(kw_context), intent(in) :: context
        type(kw_shape), intent(in) :: shape
        integer, intent(in) :: points(:, :)
        type(kw_index_list) :: made
        integer(c_int64_t), allocatable, target :: wide(:)
        if (.not. has_entry_per_axis(size(points, 1), shape, "points")) return
        wide = [points, 0]
        made%address = in_c_index_list_new(context%address, shape, c_loc(wide), size(points, 2, c_int64_t))
    end function

    function kw_context_arrays(context) result(made)
        type(kw_context), intent(in) :: context
        type(kw_array), allocatable :: made(:)
        type(c_ptr), allocatable, target :: found(:)
        integer :: count
        allocate (found(0:max(0, in_c_context_arrays(context%address, c_null_ptr, 0))))
        count = in_c_context_arrays(context%address, c_loc(found), size(found))
        allocate (made(max(0, count)))
        made%address = found(:count - 1)
    end function

    function kw_context_scalars(context) result(made)
        type(kw_context), intent(in) :: context
        type(kw_scalar), allocatable :: made(:)
        type(c_ptr), allocatable, target :: found(:)
        integer :: count
        allocate (found(0:max(0, in_c_context_scalars(context%address, c_null_ptr, 0))))
        count = in_c_context_scalars(context%address, c_loc(found), size(found))
        allocate (made(max(0, count)))
        made%address = found(:count - 1)
    end function

    integer function set_i32(scalar, value)
        type(kw_scalar), intent(in) :: scalar
        integer(c_int32_t), intent(in) :: value
        set_i32 = set_i64(scalar, int(value, c_int64_t))
    end function

    integer function set_i64(scalar, value)
        type(kw_scalar), intent(in) :: scalar
        integer(c_int64_t), intent(in) :: value
        set_i64 = in_c_scalar_set_i64(scalar%address, value)
    end function

    integer function set_f32(scalar, value)
        type(kw_scalar), intent(in) :: scalar
        real(c_float), intent(in) :: value
        set_f32 = set_f64(scalar, real(value, c_double))
    end function

    integer function set_f64(scalar, value)
        type(kw_scalar), intent(in) :: scalar
        real(c_double), intent(in) :: value
        set_f64 = in_c_scalar_set(scalar%address, value)
    end function

    integer function too_large_for(scalar, kind)
        type(kw_scalar), intent(in) :: scalar
        character(*), intent(in) :: kind
        too_large_for = kw_error_set(KW_ERROR_ARGUMENT, "'"//kw_scalar_name(scalar)// &
                                     "' is too large for a variable of kind "//kind)
    end function

    integer function get_i32(scalar, value) result(status)
        type(kw_scalar), intent(in) :: scalar
        integer(c_int32_t), intent(out) :: value
        integer(c_int64_t) :: wide
        status = get_i64(scalar, wide)
        if (wide > huge(value) .or. wide < -1_c_int64_t - huge(value)) status = too_large_for(scalar, "int32")
        value = merge(int(wide, c_int32_t), 0, status == KW_OK)
    end function

    integer function get_i64(scalar, value) result(status)
        type(kw_scalar), intent(in) :: scalar
        integer(c_int64_t), intent(out), target :: value
        value = 0
        status = in_c_scalar_get_i64(scalar%address, c_loc(value))
    end function

    integer function get_f32(scalar, value) result(status)
        type(kw_scalar), intent(in) :: scalar
        real(c_float), intent(out) :: value
        real(c_double) :: wide
        status = get_f64(scalar, wide)
        if (abs(wide) > huge(value) .and. abs(wide) <= huge(wide)) status = too_large_for(scalar, "real32")
        value = 0
        if (status == KW_OK) value = real(wide, c_float)
    end function

    integer function get_f64(scalar, value) result(status)
        type(kw_scalar), intent(in) :: scalar
        real(c_double), intent(out), target :: value
        value = 0
        status = in_c_scalar_get(scalar%address, c_loc(value))
    end function

#ifdef KW_WITH_IO
    integer function kw_write_vtk(path, arrays, origin, spacing, time) result(status)
        character(*), intent(in) :: path
        type(kw_array), intent(in) :: arrays(:)
        real(c_double), intent(in), optional :: origin(:), spacing(:), time
        type(c_ptr), target :: addresses(size(arrays) + 1)
        real(c_double), target :: origins(3), spacings(3)
        real(c_double) :: stated
        type(kw_shape) :: whole
        addresses(:size(arrays)) = arrays%address
        if (size(arrays) > 0) whole = kw_array_shape(arrays(1))
        status = KW_ERROR_ARGUMENT
        origins = 0
        spacings = 1
        if (present(origin)) then
            if (.not. has_entry_per_axis(size(origin), whole, "origin")) return
            origins(:whole%rank) = origin(:whole%rank)
        end if
        if (present(spacing)) then
            if (.not. has_entry_per_axis(size(spacing), whole, "spacing")) return
            spacings(:whole%rank) = spacing(:whole%rank)
        end if
        stated = ieee_value(stated, ieee_quiet_nan)
        if (present(time)) stated = time
        status = in_c_write_vtk(c_text(path), c_loc(addresses), size(arrays), c_loc(origins), &
                             c_loc(spacings), stated)
    end function

    integer function kw_write_png(path, array, slice, range) result(status)
        character(*), intent(in) :: path
        type(kw_array), intent(in) :: array
        type(kw_slice), intent(in), optional, target :: slice
        real(c_double), intent(in), optional, target :: range(2)
        type(c_ptr) :: chosen, ends
        chosen = c_null_ptr
        ends = c_null_ptr
        if (present(slice)) chosen = c_loc(slice)
        if (present(range)) ends = c_loc(range)
        status = in_c_write_png(c_text(path), array%address, chosen, ends)
    end function
#endif

end module
