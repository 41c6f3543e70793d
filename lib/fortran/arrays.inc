! Fortran arrays: wrapping them, and copying to and from them.

#define ELEMENT integer(c_int8_t)
#define OWN_TYPE KW_I8
#define WRAP wrap_i8
#define WRITE_VALUES write_i8
#define READ_VALUES read_i8
#include "typed.inc"

#define ELEMENT integer(c_int16_t)
#define OWN_TYPE KW_I16
#define WRAP wrap_i16
#define WRITE_VALUES write_i16
#define READ_VALUES read_i16
#include "typed.inc"

#define ELEMENT integer(c_int32_t)
#define OWN_TYPE KW_I32
#define WRAP wrap_i32
#define WRITE_VALUES write_i32
#define READ_VALUES read_i32
#include "typed.inc"

#define ELEMENT integer(c_int64_t)
#define OWN_TYPE KW_I64
#define WRAP wrap_i64
#define WRITE_VALUES write_i64
#define READ_VALUES read_i64
#include "typed.inc"

#define ELEMENT real(c_float)
#define OWN_TYPE KW_F32
#define WRAP wrap_f32
#define WRITE_VALUES write_f32
#define READ_VALUES read_f32
#include "typed.inc"

#define ELEMENT real(c_double)
#define OWN_TYPE KW_F64
#define WRAP wrap_f64
#define WRITE_VALUES write_f64
#define READ_VALUES read_f64
#include "typed.inc"

! Fortran has no unsigned integers and no halves, so integers of the same size stand for them.
logical function stands_for(own, wanted)
    integer, intent(in) :: own, wanted
    stands_for = wanted == own .or. (own <= KW_I64 .and. wanted == own + KW_U8) &
        .or. (own == KW_I16 .and. wanted == KW_F16)
end function

! Whether a step along each of the axes, in this order, passes all cells of the ones before.
logical function is_even(cells, axes, step)
    type(memory), intent(in) :: cells
    integer, intent(in) :: axes(:)
    integer(c_int64_t), intent(in) :: step
    integer :: n
    is_even = .true.
    do n = 1, size(axes)
        if (cells%lengths(axes(n)) == 1) cycle
        is_even = is_even .and. stride(cells, axes(n)) == step*product(cells%lengths(axes(:n - 1)))
    end do
end function

logical function differ(one, other)
    type(c_ptr), intent(in) :: one, other
    differ = .not. c_associated(one, other)
end function

! In bytes, or 0 along an axis of one cell.
integer(c_int64_t) function stride(cells, axis)
    type(memory), intent(in) :: cells
    integer, intent(in) :: axis
    stride = transfer(cells%places(axis), 0_c_intptr_t) - transfer(cells%places(0), 0_c_intptr_t)
end function

! Sets the shape of cells along `axes`, or else says why they have none.
subroutine find_shape(cells, axes, halo, whole, cause)
    type(memory), intent(in) :: cells
    integer, intent(in) :: axes(:)
    integer, intent(in), optional :: halo(..)
    type(kw_shape), intent(out) :: whole
    character(:), allocatable, intent(inout) :: cause
    whole = kw_1d(1)
    whole%rank = size(axes)
    if (present(halo)) then
        select rank (halo)
        rank (0)
            whole%halo(:size(axes)) = halo
        rank (1)
            if (size(halo) == size(axes)) whole%halo(:size(axes)) = halo
        end select
        if (rank(halo) > 1 .or. (rank(halo) == 1 .and. size(halo) /= size(axes))) &
            cause = "the halo must be one width, or one for each of its "//decimal(size(axes))//" axes"
    end if
    whole%extent(:size(axes)) = cells%lengths(axes) - 2*int(whole%halo(:size(axes)), c_int64_t)
    if (any(whole%extent < 0)) cause = "it is smaller than its halo"
end subroutine

function wrap_memory(context, name, cells, halo, component_axis, wanted) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    type(memory), intent(in) :: cells
    integer, intent(in), optional :: halo(..), component_axis, wanted
    type(kw_array) :: made
    character(:), allocatable :: cause
    integer, allocatable :: axes(:)
    type(kw_shape) :: whole
    integer(c_int64_t) :: bytes, step
    integer :: axis, across, element

    across = merge(4, 0, cells%rank == 4)
    if (present(component_axis)) across = component_axis
    element = cells%type
    if (present(wanted)) element = wanted
    axes = pack([(axis, axis=1, cells%rank)], [(axis /= across, axis=1, cells%rank)])
    if (.not. cells%exists) then
        cause = "it is empty, or not allocated"
    else if (cells%is_member) then
        cause = "it is a member of a derived type, or a part of complex numbers: give it an "// &
                "array of its own"
    else if (all(across /= [0, 1, cells%rank])) then
        cause = "its components must lie along its first axis or its last"
    else if (size(axes) < 1 .or. size(axes) > 3) then
        cause = "it must have one to three axes, beside one for components"
    else if (.not. stands_for(cells%type, element)) then
        cause = "the type must be that of its elements, or the unsigned one of their size, or KW_F16 for 16 bits"
    else
        call find_shape(cells, axes, halo, whole, cause)
    end if

    if (.not. allocated(cause)) then
        if (across > 0) whole%components = int(min(cells%lengths(across), int(huge(0), c_int64_t)))
        bytes = kw_type_size(element)
        step = bytes*whole%components
        do axis = size(axes), 1, -1
            if (cells%lengths(axes(axis)) > 1) step = stride(cells, axes(axis))
        end do
        if (is_even(cells, pack([axes, across], [axes, across] > 0), bytes)) then
            made%address = in_c_array_wrap(context%address, c_text(name), element, whole, cells%places(0))
        else if (step >= bytes*whole%components .and. is_even(cells, axes, step) .and. &
                 is_even(cells, pack([across], [across > 0]), bytes)) then
            made%address = in_c_array_wrap_strided(context%address, c_text(name), element, whole, &
                                                cells%places(0), int(step, c_size_t))
        else
            cause = "it is a section whose cells are not evenly spaced, first to last: wrap the "// &
                    "whole array, and take the section with kw_array_view"
        end if
    end if
    if (allocated(cause)) call refuse("cannot wrap '"//trim(name)//"': "//cause)
end function

! The interior, or a box of the values' shape from cell `first`.
integer function transfer_values(array, own, lengths, values, first, writes) result(status)
    type(kw_array), intent(in) :: array
    integer, intent(in) :: own
    integer(c_int64_t), intent(in) :: lengths(:)
    type(c_ptr), intent(in) :: values
    integer, intent(in), optional :: first(:)
    logical, intent(in) :: writes
    integer(c_int64_t), target :: lower(3), upper(3)
    integer(c_int64_t), allocatable :: given(:), wanted(:)
    integer(c_size_t) :: bytes
    type(kw_shape) :: whole
    logical :: fits

    whole = kw_array_shape(array)
    lower = 0
    upper = whole%extent
    if (kw_associated(array)) then
        fits = .true.
        if (present(first)) then
            fits = size(first) == whole%rank .and. size(lengths) >= whole%rank
            if (fits) lower(:whole%rank) = first
            if (fits) upper(:whole%rank) = first + lengths(:whole%rank)
        end if
        wanted = [upper - lower, int(whole%components, c_int64_t)]
        wanted = pack(wanted, wanted /= 1)
        given = pack(lengths, lengths /= 1)
        if (size(lengths) == 1) wanted = pack([product(wanted)], [product(wanted) /= 1])
        fits = fits .and. size(given) == size(wanted)
        if (fits) fits = all(given == wanted)
        status = KW_OK
        if (.not. fits) status = kw_error_set(KW_ERROR_SHAPE, "values of shape ("// &
            listed(lengths)//") do not fit '"//kw_array_name(array)//"', which has the extents ("// &
            listed(whole%extent(:whole%rank))//") and "//decimal(whole%components)//" component(s)")
        if (.not. stands_for(own, kw_array_type(array))) status = kw_error_set(KW_ERROR_ARGUMENT, &
            "the values do not have the type and kind of '"//kw_array_name(array)//"'")
        if (status /= KW_OK) return
    end if
    bytes = product(lengths)*kw_type_size(own)
    if (writes) then
        status = in_c_array_write_box(array%address, c_loc(lower), c_loc(upper), values, bytes)
    else
        status = in_c_array_read_box(array%address, c_loc(lower), c_loc(upper), values, bytes)
    end if
end function
