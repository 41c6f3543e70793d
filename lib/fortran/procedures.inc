! Generated from the C headers by `make update-fortran`.

! base.h
logical function has_kw_context(handle)
    type(kw_context), intent(in) :: handle
    has_kw_context = c_associated(handle%address)
end function

logical function has_kw_array(handle)
    type(kw_array), intent(in) :: handle
    has_kw_array = c_associated(handle%address)
end function

logical function has_kw_scalar(handle)
    type(kw_scalar), intent(in) :: handle
    has_kw_scalar = c_associated(handle%address)
end function

logical function has_kw_function(handle)
    type(kw_function), intent(in) :: handle
    has_kw_function = c_associated(handle%address)
end function

logical function has_kw_index_list(handle)
    type(kw_index_list), intent(in) :: handle
    has_kw_index_list = c_associated(handle%address)
end function

logical function has_kw_kernel(handle)
    type(kw_kernel), intent(in) :: handle
    has_kw_kernel = c_associated(handle%address)
end function

logical function has_kw_merger(handle)
    type(kw_merger), intent(in) :: handle
    has_kw_merger = c_associated(handle%address)
end function

logical function has_kw_sequence(handle)
    type(kw_sequence), intent(in) :: handle
    has_kw_sequence = c_associated(handle%address)
end function

function kw_error() result(made)
    character(:), allocatable :: made
    call take_text(in_c_error(), made)
end function

function kw_error_set(status, message) result(made)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: message
    integer(c_int) :: made
    made = in_c_error_set(status, c_text(message))
end function

function kw_version() result(made)
    character(:), allocatable :: made
    call take_text(in_c_version(), made)
end function

function kw_type_size(type) result(made)
    integer(c_int), intent(in) :: type
    integer(c_size_t) :: made
    made = in_c_type_size(type)
end function


! shape.h
function kw_1d(nx) result(made)
    integer(c_int64_t), intent(in) :: nx
    type(kw_shape) :: made
    made = in_c_1d(nx)
end function

function kw_1d_int64_t_as_int(nx) result(made)
    integer(c_int), intent(in) :: nx
    type(kw_shape) :: made
    made = in_c_1d(int(nx, c_int64_t))
end function

function kw_2d(nx, ny) result(made)
    integer(c_int64_t), intent(in) :: nx
    integer(c_int64_t), intent(in) :: ny
    type(kw_shape) :: made
    made = in_c_2d(nx, ny)
end function

function kw_2d_int64_t_as_int(nx, ny) result(made)
    integer(c_int), intent(in) :: nx
    integer(c_int), intent(in) :: ny
    type(kw_shape) :: made
    made = in_c_2d(int(nx, c_int64_t), int(ny, c_int64_t))
end function

function kw_3d(nx, ny, nz) result(made)
    integer(c_int64_t), intent(in) :: nx
    integer(c_int64_t), intent(in) :: ny
    integer(c_int64_t), intent(in) :: nz
    type(kw_shape) :: made
    made = in_c_3d(nx, ny, nz)
end function

function kw_3d_int64_t_as_int(nx, ny, nz) result(made)
    integer(c_int), intent(in) :: nx
    integer(c_int), intent(in) :: ny
    integer(c_int), intent(in) :: nz
    type(kw_shape) :: made
    made = in_c_3d(int(nx, c_int64_t), int(ny, c_int64_t), int(nz, c_int64_t))
end function

function kw_halo(shape, width) result(made)
    type(kw_shape), intent(in) :: shape
    integer(c_int), intent(in) :: width
    type(kw_shape) :: made
    made = in_c_halo(shape, width)
end function

function kw_axis_halo(shape, axis, width) result(made)
    type(kw_shape), intent(in) :: shape
    integer(c_int), intent(in) :: axis
    integer(c_int), intent(in) :: width
    type(kw_shape) :: made
    made = in_c_axis_halo(shape, axis, width)
end function

function kw_components(shape, count) result(made)
    type(kw_shape), intent(in) :: shape
    integer(c_int), intent(in) :: count
    type(kw_shape) :: made
    made = in_c_components(shape, count)
end function


! device.h
function kw_device_count() result(made)
    integer(c_int) :: made
    made = in_c_device_count()
end function

function kw_device_name(device) result(made)
    integer(c_int), intent(in) :: device
    character(:), allocatable :: made
    call take_text(in_c_device_name(device), made)
end function

function kw_device_property(device, property) result(made)
    integer(c_int), intent(in) :: device
    integer(c_int), intent(in) :: property
    integer(c_int64_t) :: made
    made = in_c_device_property(device, property)
end function


! context.h
function kw_open(device) result(made)
    character(*), intent(in), optional :: device
    type(kw_context) :: made
    made%address = in_c_open(c_text(device))
end function

function kw_open_target(type) result(made)
    integer(c_int), intent(in) :: type
    type(kw_context) :: made
    made%address = in_c_open_target(type)
end function

function kw_target_set(context, property, value) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int), intent(in) :: property
    integer(c_int64_t), intent(in) :: value
    integer(c_int) :: made
    made = in_c_target_set(context%address, property, value)
end function

function kw_target_set_int64_t_as_int(context, property, value) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int), intent(in) :: property
    integer(c_int), intent(in) :: value
    integer(c_int) :: made
    made = in_c_target_set(context%address, property, int(value, c_int64_t))
end function

subroutine kw_close(context)
    type(kw_context), intent(in) :: context
    call in_c_close(context%address)
end subroutine

function kw_finish(context) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int) :: made
    made = in_c_finish(context%address)
end function

function kw_context_name(context) result(made)
    type(kw_context), intent(in) :: context
    character(:), allocatable :: made
    call take_text(in_c_context_name(context%address), made)
end function

function kw_context_property(context, property) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int), intent(in) :: property
    integer(c_int64_t) :: made
    made = in_c_context_property(context%address, property)
end function

function kw_context_flush_denormals(context, flush) result(made)
    type(kw_context), intent(in) :: context
    logical, intent(in) :: flush
    integer(c_int) :: made
    made = in_c_context_flush_denormals(context%address, logical(flush, c_bool))
end function

function kw_context_count(context, counter) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int), intent(in) :: counter
    integer(c_int64_t) :: made
    made = in_c_context_count(context%address, counter)
end function

function kw_scope_begin(context) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int) :: made
    made = in_c_scope_begin(context%address)
end function

function kw_scope_end(context) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int) :: made
    made = in_c_scope_end(context%address)
end function


! array.h
function kw_array_new(context, name, type, shape) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: type
    type(kw_shape), intent(in) :: shape
    type(kw_array) :: made
    made%address = in_c_array_new(context%address, c_text(name), type, shape)
end function

function kw_array_temporary(context, name, type, shape) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: type
    type(kw_shape), intent(in) :: shape
    type(kw_array) :: made
    made%address = in_c_array_temporary(context%address, c_text(name), type, shape)
end function

function kw_array_component(parent, name, component) result(made)
    type(kw_array), intent(in) :: parent
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: component
    type(kw_array) :: made
    made%address = in_c_array_component(parent%address, c_text(name), component)
end function

subroutine kw_array_free(array)
    type(kw_array), intent(in) :: array
    call in_c_array_free(array%address)
end subroutine

function kw_array_shape(array) result(made)
    type(kw_array), intent(in) :: array
    type(kw_shape) :: made
    made = in_c_array_shape(array%address)
end function

function kw_array_type(array) result(made)
    type(kw_array), intent(in) :: array
    integer(c_int) :: made
    made = in_c_array_type(array%address)
end function

function kw_array_context(array) result(made)
    type(kw_array), intent(in) :: array
    type(kw_context) :: made
    made%address = in_c_array_context(array%address)
end function

function kw_array_fill(array, value) result(made)
    type(kw_array), intent(in) :: array
    real(c_double), intent(in) :: value
    integer(c_int) :: made
    made = in_c_array_fill(array%address, value)
end function

function kw_array_fill_double_as_float(array, value) result(made)
    type(kw_array), intent(in) :: array
    real(c_float), intent(in) :: value
    integer(c_int) :: made
    made = in_c_array_fill(array%address, real(value, c_double))
end function

function kw_array_fill_double_as_int(array, value) result(made)
    type(kw_array), intent(in) :: array
    integer(c_int), intent(in) :: value
    integer(c_int) :: made
    made = in_c_array_fill(array%address, real(value, c_double))
end function

function kw_array_copy(to, from) result(made)
    type(kw_array), intent(in) :: to
    type(kw_array), intent(in) :: from
    integer(c_int) :: made
    made = in_c_array_copy(to%address, from%address)
end function

function kw_array_swap(a, b) result(made)
    type(kw_array), intent(in) :: a
    type(kw_array), intent(in) :: b
    integer(c_int) :: made
    made = in_c_array_swap(a%address, b%address)
end function


! scalar.h
function kw_scalar_new(context, name, type) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: type
    type(kw_scalar) :: made
    made%address = in_c_scalar_new(context%address, c_text(name), type)
end function

subroutine kw_scalar_free(scalar)
    type(kw_scalar), intent(in) :: scalar
    call in_c_scalar_free(scalar%address)
end subroutine

function kw_scalar_type(scalar) result(made)
    type(kw_scalar), intent(in) :: scalar
    integer(c_int) :: made
    made = in_c_scalar_type(scalar%address)
end function

function kw_scalar_constant(scalar, constant) result(made)
    type(kw_scalar), intent(in) :: scalar
    logical, intent(in) :: constant
    integer(c_int) :: made
    made = in_c_scalar_constant(scalar%address, logical(constant, c_bool))
end function


! objects.h
function kw_array_find(context, name) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    type(kw_array) :: made
    made%address = in_c_array_find(context%address, c_text(name))
end function

function kw_scalar_find(context, name) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    type(kw_scalar) :: made
    made%address = in_c_scalar_find(context%address, c_text(name))
end function

function kw_array_name(array) result(made)
    type(kw_array), intent(in) :: array
    character(:), allocatable :: made
    call take_text(in_c_array_name(array%address), made)
end function

function kw_scalar_name(scalar) result(made)
    type(kw_scalar), intent(in) :: scalar
    character(:), allocatable :: made
    call take_text(in_c_scalar_name(scalar%address), made)
end function

function kw_array_is_temporary(array) result(made)
    type(kw_array), intent(in) :: array
    logical :: made
    made = in_c_array_is_temporary(array%address)
end function


! expr.h
function kw_of_array(array) result(made)
    type(kw_array), intent(in) :: array
    type(kw_expr) :: made
    made%value = in_c_of_array(array%address)
end function

function kw_of_scalar(scalar) result(made)
    type(kw_scalar), intent(in) :: scalar
    type(kw_expr) :: made
    made%value = in_c_of_scalar(scalar%address)
end function

function kw_int(value) result(made)
    integer(c_int64_t), intent(in) :: value
    type(kw_expr) :: made
    made%value = in_c_int(value)
end function

function kw_int_int64_t_as_int(value) result(made)
    integer(c_int), intent(in) :: value
    type(kw_expr) :: made
    made%value = in_c_int(int(value, c_int64_t))
end function

function kw_real(value) result(made)
    real(c_double), intent(in) :: value
    type(kw_expr) :: made
    made%value = in_c_real(value)
end function

function kw_real_double_as_float(value) result(made)
    real(c_float), intent(in) :: value
    type(kw_expr) :: made
    made%value = in_c_real(real(value, c_double))
end function

function kw_real_double_as_int(value) result(made)
    integer(c_int), intent(in) :: value
    type(kw_expr) :: made
    made%value = in_c_real(real(value, c_double))
end function

function kw_float(value) result(made)
    real(c_float), intent(in) :: value
    type(kw_expr) :: made
    made%value = in_c_float(value)
end function

function kw_expr_status(e) result(made)
    class(*), intent(in) :: e
    integer(c_int) :: made
    made = in_c_expr_status(operand(e))
end function

function kw_coordinate(context, axis) result(made)
    type(kw_context), intent(in) :: context
    integer(c_int), intent(in) :: axis
    type(kw_expr) :: made
    made%value = in_c_coordinate(context%address, axis)
end function

function kw_extent(array, axis) result(made)
    type(kw_array), intent(in) :: array
    integer(c_int), intent(in) :: axis
    type(kw_expr) :: made
    made%value = in_c_extent(array%address, axis)
end function

function kw_shift(e, di, dj, dk) result(made)
    class(*), intent(in) :: e
    integer(c_int64_t), intent(in) :: di
    integer(c_int64_t), intent(in) :: dj
    integer(c_int64_t), intent(in) :: dk
    type(kw_expr) :: made
    made%value = in_c_shift(operand(e), di, dj, dk)
end function

function kw_shift_int64_t_as_int(e, di, dj, dk) result(made)
    class(*), intent(in) :: e
    integer(c_int), intent(in) :: di
    integer(c_int), intent(in) :: dj
    integer(c_int), intent(in) :: dk
    type(kw_expr) :: made
    made%value = in_c_shift(operand(e), int(di, c_int64_t), int(dj, c_int64_t), int(dk, &
            c_int64_t))
end function

function kw_at1(e, x) result(made)
    class(*), intent(in) :: e
    class(*), intent(in) :: x
    type(kw_expr) :: made
    made%value = in_c_at1(operand(e), operand(x))
end function

function kw_at2(e, x, y) result(made)
    class(*), intent(in) :: e
    class(*), intent(in) :: x
    class(*), intent(in) :: y
    type(kw_expr) :: made
    made%value = in_c_at2(operand(e), operand(x), operand(y))
end function

function kw_at3(e, x, y, z) result(made)
    class(*), intent(in) :: e
    class(*), intent(in) :: x
    class(*), intent(in) :: y
    class(*), intent(in) :: z
    type(kw_expr) :: made
    made%value = in_c_at3(operand(e), operand(x), operand(y), operand(z))
end function

function kw_derivative(e, axis, order, accuracy) result(made)
    class(*), intent(in) :: e
    integer(c_int), intent(in) :: axis
    integer(c_int), intent(in) :: order
    integer(c_int), intent(in) :: accuracy
    type(kw_expr) :: made
    made%value = in_c_derivative(operand(e), axis, order, accuracy)
end function

function kw_laplacian(e, accuracy) result(made)
    class(*), intent(in) :: e
    integer(c_int), intent(in) :: accuracy
    type(kw_expr) :: made
    made%value = in_c_laplacian(operand(e), accuracy)
end function

function kw_interpolate(e, position) result(made)
    class(*), intent(in) :: e
    class(*), intent(in) :: position
    type(kw_expr) :: made
    made%value = in_c_interpolate(operand(e), operand(position))
end function

function kw_deposit(kernel, array, value, position) result(made)
    type(kw_kernel), intent(in) :: kernel
    class(*), intent(in) :: array
    class(*), intent(in) :: value
    class(*), intent(in) :: position
    integer(c_int) :: made
    made = in_c_deposit(kernel%address, operand(array), operand(value), operand(position))
end function

function kw_sum(e) result(made)
    class(*), intent(in) :: e
    type(kw_expr) :: made
    made%value = in_c_sum(operand(e))
end function

function kw_product(e) result(made)
    class(*), intent(in) :: e
    type(kw_expr) :: made
    made%value = in_c_product(operand(e))
end function

function kw_minimum(e) result(made)
    class(*), intent(in) :: e
    type(kw_expr) :: made
    made%value = in_c_minimum(operand(e))
end function

function kw_maximum(e) result(made)
    class(*), intent(in) :: e
    type(kw_expr) :: made
    made%value = in_c_maximum(operand(e))
end function

function kw_mean(e) result(made)
    class(*), intent(in) :: e
    type(kw_expr) :: made
    made%value = in_c_mean(operand(e))
end function

function kw_argmax(e) result(made)
    class(*), intent(in) :: e
    type(kw_expr) :: made
    made%value = in_c_argmax(operand(e))
end function

function kw_argmin(e) result(made)
    class(*), intent(in) :: e
    type(kw_expr) :: made
    made%value = in_c_argmin(operand(e))
end function

function kw_cumsum(e, axis) result(made)
    class(*), intent(in) :: e
    integer(c_int), intent(in) :: axis
    type(kw_expr) :: made
    made%value = in_c_cumsum(operand(e), axis)
end function


! kernel.h
function kw_kernel_new(context, name) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    type(kw_kernel) :: made
    made%address = in_c_kernel_new(context%address, c_text(name))
end function

subroutine kw_kernel_free(kernel)
    type(kw_kernel), intent(in) :: kernel
    call in_c_kernel_free(kernel%address)
end subroutine

function kw_kernel_clear(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_kernel_clear(kernel%address)
end function

function kw_kernel_formula(kernel, formula) result(made)
    type(kw_kernel), intent(in) :: kernel
    character(*), intent(in) :: formula
    integer(c_int) :: made
    made = in_c_kernel_formula(kernel%address, c_text(formula))
end function

function kw_kernel_bind(kernel, name, value) result(made)
    type(kw_kernel), intent(in) :: kernel
    character(*), intent(in) :: name
    class(*), intent(in) :: value
    integer(c_int) :: made
    made = in_c_kernel_bind(kernel%address, c_text(name), operand(value))
end function

function kw_kernel_bindings_only(kernel, only) result(made)
    type(kw_kernel), intent(in) :: kernel
    logical, intent(in) :: only
    integer(c_int) :: made
    made = in_c_kernel_bindings_only(kernel%address, logical(only, c_bool))
end function

function kw_kernel_width(kernel, lanes) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int), intent(in) :: lanes
    integer(c_int) :: made
    made = in_c_kernel_width(kernel%address, lanes)
end function

function kw_kernel_strict(kernel, strict) result(made)
    type(kw_kernel), intent(in) :: kernel
    logical, intent(in) :: strict
    integer(c_int) :: made
    made = in_c_kernel_strict(kernel%address, logical(strict, c_bool))
end function

function kw_kernel_checks(kernel, check) result(made)
    type(kw_kernel), intent(in) :: kernel
    logical, intent(in) :: check
    integer(c_int) :: made
    made = in_c_kernel_checks(kernel%address, logical(check, c_bool))
end function

function kw_kernel_independent(kernel, independent) result(made)
    type(kw_kernel), intent(in) :: kernel
    logical, intent(in) :: independent
    integer(c_int) :: made
    made = in_c_kernel_independent(kernel%address, logical(independent, c_bool))
end function

function kw_kernel_extension(kernel, extension) result(made)
    type(kw_kernel), intent(in) :: kernel
    character(*), intent(in) :: extension
    integer(c_int) :: made
    made = in_c_kernel_extension(kernel%address, c_text(extension))
end function

function kw_kernel_setup(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_kernel_setup(kernel%address)
end function

function kw_kernel_compute(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_kernel_compute(kernel%address)
end function

function kw_kernel_launches(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_kernel_launches(kernel%address)
end function

function kw_kernel_source(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    character(:), allocatable :: made
    call take_text(in_c_kernel_source(kernel%address), made)
end function

function kw_kernel_explain(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    character(:), allocatable :: made
    call take_text(in_c_kernel_explain(kernel%address), made)
end function

function kw_kernel_graphviz(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    character(:), allocatable :: made
    call take_text(in_c_kernel_graphviz(kernel%address), made)
end function

function kw_kernel_lanes(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_kernel_lanes(kernel%address)
end function

function kw_kernel_id(kernel) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int64_t) :: made
    made = in_c_kernel_id(kernel%address)
end function


! domain.h
function kw_kernel_domain(kernel, shape) result(made)
    type(kw_kernel), intent(in) :: kernel
    type(kw_shape), intent(in) :: shape
    integer(c_int) :: made
    made = in_c_kernel_domain(kernel%address, shape)
end function

function kw_kernel_range(kernel, axis, begin, end) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int), intent(in) :: axis
    integer(c_int64_t), intent(in) :: begin
    integer(c_int64_t), intent(in) :: end
    integer(c_int) :: made
    made = in_c_kernel_range(kernel%address, axis, begin, end)
end function

function kw_kernel_range_int64_t_as_int(kernel, axis, begin, end) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int), intent(in) :: axis
    integer(c_int), intent(in) :: begin
    integer(c_int), intent(in) :: end
    integer(c_int) :: made
    made = in_c_kernel_range(kernel%address, axis, int(begin, c_int64_t), int(end, c_int64_t))
end function

function kw_kernel_stride(kernel, axis, step) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int), intent(in) :: axis
    integer(c_int64_t), intent(in) :: step
    integer(c_int) :: made
    made = in_c_kernel_stride(kernel%address, axis, step)
end function

function kw_kernel_stride_int64_t_as_int(kernel, axis, step) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int), intent(in) :: axis
    integer(c_int), intent(in) :: step
    integer(c_int) :: made
    made = in_c_kernel_stride(kernel%address, axis, int(step, c_int64_t))
end function

function kw_kernel_sweep(kernel, axis, direction) result(made)
    type(kw_kernel), intent(in) :: kernel
    integer(c_int), intent(in) :: axis
    integer(c_int), intent(in) :: direction
    integer(c_int) :: made
    made = in_c_kernel_sweep(kernel%address, axis, direction)
end function

subroutine kw_index_list_free(list)
    type(kw_index_list), intent(in) :: list
    call in_c_index_list_free(list%address)
end subroutine

function kw_kernel_index_list(kernel, list) result(made)
    type(kw_kernel), intent(in) :: kernel
    type(kw_index_list), intent(in) :: list
    integer(c_int) :: made
    made = in_c_kernel_index_list(kernel%address, list%address)
end function


! halo.h
function kw_halo_kernel(array, face, rule, value) result(made)
    type(kw_array), intent(in) :: array
    integer(c_int), intent(in) :: face
    integer(c_int), intent(in) :: rule
    class(*), intent(in) :: value
    type(kw_kernel) :: made
    made%address = in_c_halo_kernel(array%address, face, rule, operand(value))
end function

function kw_merger_halo(merger, array, rule, value) result(made)
    type(kw_merger), intent(in) :: merger
    type(kw_array), intent(in) :: array
    integer(c_int), intent(in) :: rule
    class(*), intent(in) :: value
    integer(c_int) :: made
    made = in_c_merger_halo(merger%address, array%address, rule, operand(value))
end function


! merger.h
function kw_merger_new(context, name) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    type(kw_merger) :: made
    made%address = in_c_merger_new(context%address, c_text(name))
end function

subroutine kw_merger_free(merger)
    type(kw_merger), intent(in) :: merger
    call in_c_merger_free(merger%address)
end subroutine

function kw_merger_add(merger, kernel) result(made)
    type(kw_merger), intent(in) :: merger
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_merger_add(merger%address, kernel%address)
end function

function kw_merger_add_merger(merger, inner) result(made)
    type(kw_merger), intent(in) :: merger
    type(kw_merger), intent(in) :: inner
    integer(c_int) :: made
    made = in_c_merger_add_merger(merger%address, inner%address)
end function

function kw_merger_split(merger) result(made)
    type(kw_merger), intent(in) :: merger
    integer(c_int) :: made
    made = in_c_merger_split(merger%address)
end function

function kw_merger_clear(merger) result(made)
    type(kw_merger), intent(in) :: merger
    integer(c_int) :: made
    made = in_c_merger_clear(merger%address)
end function

function kw_merger_would_fuse(merger, kernel, fuses) result(made)
    type(kw_merger), intent(in) :: merger
    type(kw_kernel), intent(in) :: kernel
    logical, intent(out) :: fuses
    logical(c_bool), target :: flag
    integer(c_int) :: made
    made = in_c_merger_would_fuse(merger%address, kernel%address, c_loc(flag))
    fuses = made == KW_OK .and. flag
end function

function kw_merger_setup(merger) result(made)
    type(kw_merger), intent(in) :: merger
    integer(c_int) :: made
    made = in_c_merger_setup(merger%address)
end function

function kw_merger_compute(merger) result(made)
    type(kw_merger), intent(in) :: merger
    integer(c_int) :: made
    made = in_c_merger_compute(merger%address)
end function

function kw_merger_launches(merger) result(made)
    type(kw_merger), intent(in) :: merger
    integer(c_int) :: made
    made = in_c_merger_launches(merger%address)
end function

function kw_merger_source(merger) result(made)
    type(kw_merger), intent(in) :: merger
    character(:), allocatable :: made
    call take_text(in_c_merger_source(merger%address), made)
end function

function kw_merger_explain(merger) result(made)
    type(kw_merger), intent(in) :: merger
    character(:), allocatable :: made
    call take_text(in_c_merger_explain(merger%address), made)
end function

function kw_merger_graphviz(merger) result(made)
    type(kw_merger), intent(in) :: merger
    character(:), allocatable :: made
    call take_text(in_c_merger_graphviz(merger%address), made)
end function


! sequence.h
function kw_sequence_new(context, name) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: name
    type(kw_sequence) :: made
    made%address = in_c_sequence_new(context%address, c_text(name))
end function

subroutine kw_sequence_free(sequence)
    type(kw_sequence), intent(in) :: sequence
    call in_c_sequence_free(sequence%address)
end subroutine

function kw_sequence_clear(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int) :: made
    made = in_c_sequence_clear(sequence%address)
end function

function kw_sequence_kernel(sequence, kernel) result(made)
    type(kw_sequence), intent(in) :: sequence
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_sequence_kernel(sequence%address, kernel%address)
end function

function kw_sequence_merger(sequence, merger) result(made)
    type(kw_sequence), intent(in) :: sequence
    type(kw_merger), intent(in) :: merger
    integer(c_int) :: made
    made = in_c_sequence_merger(sequence%address, merger%address)
end function

function kw_sequence_swap(sequence, a, b) result(made)
    type(kw_sequence), intent(in) :: sequence
    type(kw_array), intent(in) :: a
    type(kw_array), intent(in) :: b
    integer(c_int) :: made
    made = in_c_sequence_swap(sequence%address, a%address, b%address)
end function

function kw_sequence_copy(sequence, to, from) result(made)
    type(kw_sequence), intent(in) :: sequence
    type(kw_array), intent(in) :: to
    type(kw_array), intent(in) :: from
    integer(c_int) :: made
    made = in_c_sequence_copy(sequence%address, to%address, from%address)
end function

function kw_sequence_call(sequence, call, data) result(made)
    type(kw_sequence), intent(in) :: sequence
    procedure(kw_host_call) :: call
    type(c_ptr), intent(in), optional :: data
    integer(c_int) :: made
    made = in_c_sequence_call(sequence%address, c_funloc(call), or_null(data))
end function

function kw_sequence_overlap(sequence, call, data) result(made)
    type(kw_sequence), intent(in) :: sequence
    procedure(kw_host_call) :: call
    type(c_ptr), intent(in), optional :: data
    integer(c_int) :: made
    made = in_c_sequence_overlap(sequence%address, c_funloc(call), or_null(data))
end function

function kw_sequence_refuse(sequence, status) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int), intent(in) :: status
    integer(c_int) :: made
    made = in_c_sequence_refuse(sequence%address, status)
end function

function kw_sequence_setup(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int) :: made
    made = in_c_sequence_setup(sequence%address)
end function

function kw_sequence_run(sequence, times) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int64_t), intent(in) :: times
    integer(c_int) :: made
    made = in_c_sequence_run(sequence%address, times)
end function

function kw_sequence_run_int64_t_as_int(sequence, times) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int), intent(in) :: times
    integer(c_int) :: made
    made = in_c_sequence_run(sequence%address, int(times, c_int64_t))
end function

function kw_sequence_start(sequence, times) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int64_t), intent(in) :: times
    integer(c_int) :: made
    made = in_c_sequence_start(sequence%address, times)
end function

function kw_sequence_start_int64_t_as_int(sequence, times) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int), intent(in) :: times
    integer(c_int) :: made
    made = in_c_sequence_start(sequence%address, int(times, c_int64_t))
end function

function kw_sequence_await(sequence, seconds) result(made)
    type(kw_sequence), intent(in) :: sequence
    real(c_double), intent(in) :: seconds
    integer(c_int) :: made
    made = in_c_sequence_await(sequence%address, seconds)
end function

function kw_sequence_await_double_as_float(sequence, seconds) result(made)
    type(kw_sequence), intent(in) :: sequence
    real(c_float), intent(in) :: seconds
    integer(c_int) :: made
    made = in_c_sequence_await(sequence%address, real(seconds, c_double))
end function

function kw_sequence_await_double_as_int(sequence, seconds) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int), intent(in) :: seconds
    integer(c_int) :: made
    made = in_c_sequence_await(sequence%address, real(seconds, c_double))
end function

function kw_sequence_running(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    logical :: made
    made = in_c_sequence_running(sequence%address)
end function

function kw_sequence_stop(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int) :: made
    made = in_c_sequence_stop(sequence%address)
end function

function kw_sequence_completed(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int64_t) :: made
    made = in_c_sequence_completed(sequence%address)
end function

function kw_sequence_tiling(sequence, tile) result(made)
    type(kw_sequence), intent(in) :: sequence
    logical, intent(in) :: tile
    integer(c_int) :: made
    made = in_c_sequence_tiling(sequence%address, logical(tile, c_bool))
end function

function kw_sequence_tile_size(sequence, extent, depth) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int64_t), intent(in) :: extent
    integer(c_int), intent(in) :: depth
    integer(c_int) :: made
    made = in_c_sequence_tile_size(sequence%address, extent, depth)
end function

function kw_sequence_tile_size_int64_t_as_int(sequence, extent, depth) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int), intent(in) :: extent
    integer(c_int), intent(in) :: depth
    integer(c_int) :: made
    made = in_c_sequence_tile_size(sequence%address, int(extent, c_int64_t), depth)
end function

function kw_sequence_tile_extents(sequence, i, j, k, depth) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int64_t), intent(in) :: i
    integer(c_int64_t), intent(in) :: j
    integer(c_int64_t), intent(in) :: k
    integer(c_int), intent(in) :: depth
    integer(c_int) :: made
    made = in_c_sequence_tile_extents(sequence%address, i, j, k, depth)
end function

function kw_sequence_tile_extents_int64_t_as_int(sequence, i, j, k, depth) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int), intent(in) :: i
    integer(c_int), intent(in) :: j
    integer(c_int), intent(in) :: k
    integer(c_int), intent(in) :: depth
    integer(c_int) :: made
    made = in_c_sequence_tile_extents(sequence%address, int(i, c_int64_t), int(j, c_int64_t), &
            int(k, c_int64_t), depth)
end function

function kw_sequence_tuning(sequence, tune) result(made)
    type(kw_sequence), intent(in) :: sequence
    logical, intent(in) :: tune
    integer(c_int) :: made
    made = in_c_sequence_tuning(sequence%address, logical(tune, c_bool))
end function

function kw_sequence_timing(sequence, time) result(made)
    type(kw_sequence), intent(in) :: sequence
    logical, intent(in) :: time
    integer(c_int) :: made
    made = in_c_sequence_timing(sequence%address, logical(time, c_bool))
end function

function kw_sequence_time(sequence, kernel, seconds) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(*), intent(in), optional :: kernel
    real(c_double), intent(out), target :: seconds
    integer(c_int) :: made
    made = in_c_sequence_time(sequence%address, c_text(kernel), c_loc(seconds))
end function

function kw_sequence_profile(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(:), allocatable :: made
    call take_text(in_c_sequence_profile(sequence%address), made)
end function

function kw_sequence_launches(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    integer(c_int) :: made
    made = in_c_sequence_launches(sequence%address)
end function

function kw_sequence_source(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(:), allocatable :: made
    call take_text(in_c_sequence_source(sequence%address), made)
end function

function kw_sequence_explain(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(:), allocatable :: made
    call take_text(in_c_sequence_explain(sequence%address), made)
end function

function kw_sequence_graphviz(sequence) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(:), allocatable :: made
    call take_text(in_c_sequence_graphviz(sequence%address), made)
end function


! step.h
function kw_sequence_formula(sequence, text) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(*), intent(in) :: text
    integer(c_int) :: made
    made = in_c_sequence_formula(sequence%address, c_text(text))
end function

function kw_sequence_bind(sequence, name, value) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(*), intent(in) :: name
    class(*), intent(in) :: value
    integer(c_int) :: made
    made = in_c_sequence_bind(sequence%address, c_text(name), operand(value))
end function

function kw_evaluate(context, text) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: text
    integer(c_int) :: made
    made = in_c_evaluate(context%address, c_text(text))
end function

function kw_sequence_assign(sequence, target, value, like) result(made)
    type(kw_sequence), intent(in) :: sequence
    class(*), intent(in) :: target
    class(*), intent(in) :: value
    type(kw_kernel), intent(in), optional :: like
    integer(c_int) :: made
    made = in_c_sequence_assign(sequence%address, operand(target), operand(value), &
            address_of(like))
end function

function kw_sequence_field(sequence, name, value) result(made)
    type(kw_sequence), intent(in) :: sequence
    character(*), intent(in) :: name
    class(*), intent(in) :: value
    type(kw_expr) :: made
    made%value = in_c_sequence_field(sequence%address, c_text(name), operand(value))
end function

function kw_sequence_block(sequence, kernel) result(made)
    type(kw_sequence), intent(in) :: sequence
    type(kw_kernel), intent(in) :: kernel
    integer(c_int) :: made
    made = in_c_sequence_block(sequence%address, kernel%address)
end function

function kw_sequence_halo(sequence, array, rule, value) result(made)
    type(kw_sequence), intent(in) :: sequence
    type(kw_array), intent(in) :: array
    integer(c_int), intent(in) :: rule
    class(*), intent(in) :: value
    integer(c_int) :: made
    made = in_c_sequence_halo(sequence%address, array%address, rule, operand(value))
end function

function kw_sequence_until(sequence, condition) result(made)
    type(kw_sequence), intent(in) :: sequence
    class(*), intent(in) :: condition
    integer(c_int) :: made
    made = in_c_sequence_until(sequence%address, operand(condition))
end function


! sort.h
function kw_array_sort(keys, values) result(made)
    type(kw_array), intent(in) :: keys
    type(kw_array), intent(in) :: values
    integer(c_int) :: made
    made = in_c_array_sort(keys%address, values%address)
end function

function kw_sequence_sort(sequence, keys, values) result(made)
    type(kw_sequence), intent(in) :: sequence
    type(kw_array), intent(in) :: keys
    type(kw_array), intent(in) :: values
    integer(c_int) :: made
    made = in_c_sequence_sort(sequence%address, keys%address, values%address)
end function


! io.h
#ifdef KW_WITH_IO
function kw_save(context, path) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: path
    integer(c_int) :: made
    made = in_c_save(context%address, c_text(path))
end function

function kw_load(context, path) result(made)
    type(kw_context), intent(in) :: context
    character(*), intent(in) :: path
    integer(c_int) :: made
    made = in_c_load(context%address, c_text(path))
end function

function kw_load_array(array, path, dataset) result(made)
    type(kw_array), intent(in) :: array
    character(*), intent(in) :: path
    character(*), intent(in), optional :: dataset
    integer(c_int) :: made
    made = in_c_load_array(array%address, c_text(path), c_text(dataset))
end function

function kw_write_vtk_series(path, frames) result(made)
    character(*), intent(in) :: path
    character(*), intent(in) :: frames
    integer(c_int) :: made
    made = in_c_write_vtk_series(c_text(path), c_text(frames))
end function

#endif
