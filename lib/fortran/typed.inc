! The procedures that take a Fortran array, for elements of type ELEMENT and the kw_type OWN_TYPE.

! Neither is given a copy: a pointer takes only what has the target attribute, and `asynchronous`
! keeps out vector subscripts.
function WRAP(context, name, values, halo, component_axis, type) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    ELEMENT, pointer, intent(in), asynchronous :: values(..)
    integer, intent(in), optional :: halo(..), component_axis, type
    type(kw_array) :: made
    type(memory) :: cells
    ELEMENT, pointer :: line(:), plane(:, :), box(:, :, :), boxes(:, :, :, :)
    integer(c_int64_t) :: at(4)
    integer :: axis

    at = 0
    cells%type = OWN_TYPE
    cells%rank = rank(values)
    cells%exists = associated(values)
    if (cells%exists) cells%exists = size(values, kind=c_int64_t) > 0
    if (cells%exists .and. cells%rank <= 4) then
        cells%lengths(:cells%rank) = shape(values, c_int64_t)
        do axis = 0, cells%rank
            at(:cells%rank) = lbound(values, kind=c_int64_t)
            where ([1, 2, 3, 4] == axis .and. cells%lengths > 1) at = at + 1
            select rank (values)
            rank (1)
                cells%places(axis) = c_loc(values(at(1)))
            rank (2)
                cells%places(axis) = c_loc(values(at(1), at(2)))
            rank (3)
                cells%places(axis) = c_loc(values(at(1), at(2), at(3)))
            rank (4)
                cells%places(axis) = c_loc(values(at(1), at(2), at(3), at(4)))
            end select
        end do

        ! gfortran passes `particles%y` with the address of `particles`. Such a member shows by its
        ! spacing, which a pointer of fixed rank heeds and `select rank` does not.
        at(:cells%rank) = ubound(values, kind=c_int64_t)
        if (all(cells%lengths == 1)) at(1) = at(1) + 1 ! only for its address
        select rank (values)
        rank (1)
            line => values
            cells%is_member = differ(c_loc(line(at(1))), c_loc(values(at(1))))
        rank (2)
            plane => values
            cells%is_member = differ(c_loc(plane(at(1), at(2))), c_loc(values(at(1), at(2))))
        rank (3)
            box => values
            cells%is_member = differ(c_loc(box(at(1), at(2), at(3))), &
                                     c_loc(values(at(1), at(2), at(3))))
        rank (4)
            boxes => values
            cells%is_member = differ(c_loc(boxes(at(1), at(2), at(3), at(4))), &
                                     c_loc(values(at(1), at(2), at(3), at(4))))
        end select
    end if
    made = wrap_memory(context, name, cells, halo, component_axis, type)
end function

integer function WRITE_VALUES(array, values, first) result(status)
    type(kw_array), intent(in) :: array
    ELEMENT, intent(in), contiguous, target :: values(..)
    integer, intent(in), optional :: first(:)
    status = transfer_values(array, OWN_TYPE, shape(values, c_int64_t), c_loc(values), first, .true.)
end function

integer function READ_VALUES(array, values, first) result(status)
    type(kw_array), intent(in) :: array
    ELEMENT, intent(inout), contiguous, target :: values(..)
    integer, intent(in), optional :: first(:)
    status = transfer_values(array, OWN_TYPE, shape(values, c_int64_t), c_loc(values), first, .false.)
end function

#undef ELEMENT
#undef OWN_TYPE
#undef WRAP
#undef WRITE_VALUES
#undef READ_VALUES
