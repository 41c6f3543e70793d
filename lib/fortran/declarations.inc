! Generated from the C headers by `make update-fortran`.

! base.h
type, public :: kw_context
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_context
end interface
type, public :: kw_array
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_array
end interface
type, public :: kw_scalar
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_scalar
end interface
type, public :: kw_function
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_function
end interface
type, public :: kw_index_list
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_index_list
end interface
type, public :: kw_kernel
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_kernel
end interface
type, public :: kw_merger
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_merger
end interface
type, public :: kw_sequence
    type(c_ptr), private :: address = c_null_ptr
end type
interface kw_associated
    module procedure has_kw_sequence
end interface
type, bind(c), private :: in_c_expr
    integer(c_int64_t) :: owner = 0
    integer(c_int64_t) :: bits = 0
end type
type, public :: kw_expr
    type(in_c_expr), private :: value
end type
integer(c_int), parameter, public :: KW_I8 = 0
integer(c_int), parameter, public :: KW_I16 = 1
integer(c_int), parameter, public :: KW_I32 = 2
integer(c_int), parameter, public :: KW_I64 = 3
integer(c_int), parameter, public :: KW_U8 = 4
integer(c_int), parameter, public :: KW_U16 = 5
integer(c_int), parameter, public :: KW_U32 = 6
integer(c_int), parameter, public :: KW_U64 = 7
integer(c_int), parameter, public :: KW_F32 = 8
integer(c_int), parameter, public :: KW_F64 = 9
integer(c_int), parameter, public :: KW_F16 = 10
integer(c_int), parameter, public :: KW_NO_TYPE = 255
integer(c_int), parameter, public :: KW_OK = 0
integer(c_int), parameter, public :: KW_ERROR_ARGUMENT = 1
integer(c_int), parameter, public :: KW_ERROR_EXPRESSION = 2
integer(c_int), parameter, public :: KW_ERROR_SHAPE = 3
integer(c_int), parameter, public :: KW_ERROR_HAZARD = 4
integer(c_int), parameter, public :: KW_ERROR_BOUNDS = 5
integer(c_int), parameter, public :: KW_ERROR_LIMIT = 6
integer(c_int), parameter, public :: KW_ERROR_MEMORY = 7
integer(c_int), parameter, public :: KW_ERROR_DEVICE = 8
integer(c_int), parameter, public :: KW_ERROR_BUILD = 9
integer(c_int), parameter, public :: KW_ERROR_STATE = 10
integer(c_int), parameter, public :: KW_TIMEOUT = 11
integer(c_int), parameter, public :: KW_STOP = 12
integer(c_int), parameter, public :: KW_ERROR_FILE = 13
public :: kw_error
public :: kw_error_set
public :: kw_version
public :: kw_type_size
interface
    function in_c_error() bind(c, name="kw_error")
        import
        type(c_ptr) :: in_c_error
    end function
    function in_c_error_set(status, message) bind(c, name="kw_error_set")
        import
        integer(c_int), value :: status
        character(kind=c_char), intent(in) :: message(*)
        integer(c_int) :: in_c_error_set
    end function
    function in_c_version() bind(c, name="kw_version")
        import
        type(c_ptr) :: in_c_version
    end function
    function in_c_type_size(type) bind(c, name="kw_type_size")
        import
        integer(c_int), value :: type
        integer(c_size_t) :: in_c_type_size
    end function
end interface

! shape.h
type, bind(c), public :: kw_shape
    integer(c_int32_t) :: rank = 0
    integer(c_int32_t) :: components = 0
    integer(c_int64_t) :: extent(3) = 0
    integer(c_int32_t) :: halo(3) = 0
    integer(c_int32_t) :: reserved(5) = 0
end type
public :: kw_1d
interface kw_1d
    module procedure kw_1d, kw_1d_int64_t_as_int
end interface
public :: kw_2d
interface kw_2d
    module procedure kw_2d, kw_2d_int64_t_as_int
end interface
public :: kw_3d
interface kw_3d
    module procedure kw_3d, kw_3d_int64_t_as_int
end interface
public :: kw_halo
public :: kw_axis_halo
public :: kw_components
interface
    function in_c_1d(nx) bind(c, name="kw_1d")
        import
        integer(c_int64_t), value :: nx
        type(kw_shape) :: in_c_1d
    end function
    function in_c_2d(nx, ny) bind(c, name="kw_2d")
        import
        integer(c_int64_t), value :: nx
        integer(c_int64_t), value :: ny
        type(kw_shape) :: in_c_2d
    end function
    function in_c_3d(nx, ny, nz) bind(c, name="kw_3d")
        import
        integer(c_int64_t), value :: nx
        integer(c_int64_t), value :: ny
        integer(c_int64_t), value :: nz
        type(kw_shape) :: in_c_3d
    end function
    function in_c_halo(shape, width) bind(c, name="kw_halo")
        import
        type(kw_shape), value :: shape
        integer(c_int), value :: width
        type(kw_shape) :: in_c_halo
    end function
    function in_c_axis_halo(shape, axis, width) bind(c, name="kw_axis_halo")
        import
        type(kw_shape), value :: shape
        integer(c_int), value :: axis
        integer(c_int), value :: width
        type(kw_shape) :: in_c_axis_halo
    end function
    function in_c_components(shape, count) bind(c, name="kw_components")
        import
        type(kw_shape), value :: shape
        integer(c_int), value :: count
        type(kw_shape) :: in_c_components
    end function
end interface

! device.h
integer(c_int), parameter, public :: KW_CPU = 0
integer(c_int), parameter, public :: KW_GPU = 1
integer(c_int), parameter, public :: KW_OTHER_DEVICE = 2
integer(c_int), parameter, public :: KW_PROPERTY_TYPE = 0
integer(c_int), parameter, public :: KW_PROPERTY_CORES = 1
integer(c_int), parameter, public :: KW_PROPERTY_MEMORY = 2
integer(c_int), parameter, public :: KW_PROPERTY_MAX_ALLOCATION = 3
integer(c_int), parameter, public :: KW_PROPERTY_CACHE = 4
integer(c_int), parameter, public :: KW_PROPERTY_LOCAL_MEMORY = 5
integer(c_int), parameter, public :: KW_PROPERTY_F32_WIDTH = 6
integer(c_int), parameter, public :: KW_PROPERTY_F64_WIDTH = 7
integer(c_int), parameter, public :: KW_PROPERTY_FP64 = 8
integer(c_int), parameter, public :: KW_PROPERTY_MAX_GROUP_SIZE = 9
integer(c_int), parameter, public :: KW_PROPERTY_MAX_ARGUMENTS = 10
integer(c_int), parameter, public :: KW_PROPERTY_NATIVE = 11
integer(c_int), parameter, public :: KW_PROPERTY_CORE_CACHE = 12
integer(c_int), parameter, public :: KW_PROPERTY_FMA = 13
public :: kw_device_count
public :: kw_device_name
public :: kw_device_property
interface
    function in_c_device_count() bind(c, name="kw_device_count")
        import
        integer(c_int) :: in_c_device_count
    end function
    function in_c_device_name(device) bind(c, name="kw_device_name")
        import
        integer(c_int), value :: device
        type(c_ptr) :: in_c_device_name
    end function
    function in_c_device_property(device, property) bind(c, name="kw_device_property")
        import
        integer(c_int), value :: device
        integer(c_int), value :: property
        integer(c_int64_t) :: in_c_device_property
    end function
end interface

! context.h
integer(c_int), parameter, public :: KW_COUNT_BUILDS = 0
integer(c_int), parameter, public :: KW_COUNT_CACHE_LOADS = 1
integer(c_int), parameter, public :: KW_COUNT_LAUNCHES = 2
integer(c_int), parameter, public :: KW_COUNT_WAITS = 3
integer(c_int), parameter, public :: KW_COUNT_BYTES = 4
integer(c_int), parameter, public :: KW_COUNT_BUILD_MICROSECONDS = 5
public :: kw_open
public :: kw_open_target
public :: kw_target_set
interface kw_target_set
    module procedure kw_target_set, kw_target_set_int64_t_as_int
end interface
public :: kw_close
public :: kw_finish
public :: kw_context_name
public :: kw_context_property
public :: kw_context_flush_denormals
public :: kw_context_count
public :: kw_scope_begin
public :: kw_scope_end
interface
    function in_c_open(device) bind(c, name="kw_open")
        import
        character(kind=c_char), intent(in) :: device(*)
        type(c_ptr) :: in_c_open
    end function
    function in_c_open_target(type) bind(c, name="kw_open_target")
        import
        integer(c_int), value :: type
        type(c_ptr) :: in_c_open_target
    end function
    function in_c_target_set(context, property, value) bind(c, name="kw_target_set")
        import
        type(c_ptr), value :: context
        integer(c_int), value :: property
        integer(c_int64_t), value :: value
        integer(c_int) :: in_c_target_set
    end function
    subroutine in_c_close(context) bind(c, name="kw_close")
        import
        type(c_ptr), value :: context
    end subroutine
    function in_c_finish(context) bind(c, name="kw_finish")
        import
        type(c_ptr), value :: context
        integer(c_int) :: in_c_finish
    end function
    function in_c_context_name(context) bind(c, name="kw_context_name")
        import
        type(c_ptr), value :: context
        type(c_ptr) :: in_c_context_name
    end function
    function in_c_context_property(context, property) bind(c, name="kw_context_property")
        import
        type(c_ptr), value :: context
        integer(c_int), value :: property
        integer(c_int64_t) :: in_c_context_property
    end function
    function in_c_context_flush_denormals(context, flush) bind(c, &
            name="kw_context_flush_denormals")
        import
        type(c_ptr), value :: context
        logical(c_bool), value :: flush
        integer(c_int) :: in_c_context_flush_denormals
    end function
    function in_c_context_count(context, counter) bind(c, name="kw_context_count")
        import
        type(c_ptr), value :: context
        integer(c_int), value :: counter
        integer(c_int64_t) :: in_c_context_count
    end function
    function in_c_scope_begin(context) bind(c, name="kw_scope_begin")
        import
        type(c_ptr), value :: context
        integer(c_int) :: in_c_scope_begin
    end function
    function in_c_scope_end(context) bind(c, name="kw_scope_end")
        import
        type(c_ptr), value :: context
        integer(c_int) :: in_c_scope_end
    end function
end interface

! array.h
public :: kw_array_new
public :: kw_array_temporary
public :: kw_array_component
public :: kw_array_free
public :: kw_array_shape
public :: kw_array_type
public :: kw_array_context
public :: kw_array_fill
interface kw_array_fill
    module procedure kw_array_fill, kw_array_fill_double_as_float, kw_array_fill_double_as_int
end interface
public :: kw_array_copy
public :: kw_array_swap
interface
    function in_c_array_new(context, name, type, shape) bind(c, name="kw_array_new")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: type
        type(kw_shape), value :: shape
        type(c_ptr) :: in_c_array_new
    end function
    function in_c_array_wrap(context, name, type, shape, memory) bind(c, name="kw_array_wrap")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: type
        type(kw_shape), value :: shape
        type(c_ptr), value :: memory
        type(c_ptr) :: in_c_array_wrap
    end function
    function in_c_array_wrap_strided(context, name, type, shape, first_member, stride) bind(c, &
            name="kw_array_wrap_strided")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: type
        type(kw_shape), value :: shape
        type(c_ptr), value :: first_member
        integer(c_size_t), value :: stride
        type(c_ptr) :: in_c_array_wrap_strided
    end function
    function in_c_array_temporary(context, name, type, shape) bind(c, name="kw_array_temporary")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: type
        type(kw_shape), value :: shape
        type(c_ptr) :: in_c_array_temporary
    end function
    function in_c_array_view(parent, name, shape, first, step) bind(c, name="kw_array_view")
        import
        type(c_ptr), value :: parent
        character(kind=c_char), intent(in) :: name(*)
        type(kw_shape), value :: shape
        type(c_ptr), value :: first
        type(c_ptr), value :: step
        type(c_ptr) :: in_c_array_view
    end function
    function in_c_array_component(parent, name, component) bind(c, name="kw_array_component")
        import
        type(c_ptr), value :: parent
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: component
        type(c_ptr) :: in_c_array_component
    end function
    subroutine in_c_array_free(array) bind(c, name="kw_array_free")
        import
        type(c_ptr), value :: array
    end subroutine
    function in_c_array_shape(array) bind(c, name="kw_array_shape")
        import
        type(c_ptr), value :: array
        type(kw_shape) :: in_c_array_shape
    end function
    function in_c_array_type(array) bind(c, name="kw_array_type")
        import
        type(c_ptr), value :: array
        integer(c_int) :: in_c_array_type
    end function
    function in_c_array_context(array) bind(c, name="kw_array_context")
        import
        type(c_ptr), value :: array
        type(c_ptr) :: in_c_array_context
    end function
    function in_c_array_write_box(array, begin, end, host, bytes) bind(c, &
            name="kw_array_write_box")
        import
        type(c_ptr), value :: array
        type(c_ptr), value :: begin
        type(c_ptr), value :: end
        type(c_ptr), value :: host
        integer(c_size_t), value :: bytes
        integer(c_int) :: in_c_array_write_box
    end function
    function in_c_array_read_box(array, begin, end, host, bytes) bind(c, name="kw_array_read_box")
        import
        type(c_ptr), value :: array
        type(c_ptr), value :: begin
        type(c_ptr), value :: end
        type(c_ptr), value :: host
        integer(c_size_t), value :: bytes
        integer(c_int) :: in_c_array_read_box
    end function
    function in_c_array_fill(array, value) bind(c, name="kw_array_fill")
        import
        type(c_ptr), value :: array
        real(c_double), value :: value
        integer(c_int) :: in_c_array_fill
    end function
    function in_c_array_copy(to, from) bind(c, name="kw_array_copy")
        import
        type(c_ptr), value :: to
        type(c_ptr), value :: from
        integer(c_int) :: in_c_array_copy
    end function
    function in_c_array_swap(a, b) bind(c, name="kw_array_swap")
        import
        type(c_ptr), value :: a
        type(c_ptr), value :: b
        integer(c_int) :: in_c_array_swap
    end function
end interface

! scalar.h
public :: kw_scalar_new
public :: kw_scalar_free
public :: kw_scalar_type
public :: kw_scalar_constant
interface
    function in_c_scalar_new(context, name, type) bind(c, name="kw_scalar_new")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), value :: type
        type(c_ptr) :: in_c_scalar_new
    end function
    subroutine in_c_scalar_free(scalar) bind(c, name="kw_scalar_free")
        import
        type(c_ptr), value :: scalar
    end subroutine
    function in_c_scalar_type(scalar) bind(c, name="kw_scalar_type")
        import
        type(c_ptr), value :: scalar
        integer(c_int) :: in_c_scalar_type
    end function
    function in_c_scalar_set(scalar, value) bind(c, name="kw_scalar_set")
        import
        type(c_ptr), value :: scalar
        real(c_double), value :: value
        integer(c_int) :: in_c_scalar_set
    end function
    function in_c_scalar_set_i64(scalar, value) bind(c, name="kw_scalar_set_i64")
        import
        type(c_ptr), value :: scalar
        integer(c_int64_t), value :: value
        integer(c_int) :: in_c_scalar_set_i64
    end function
    function in_c_scalar_get(scalar, value) bind(c, name="kw_scalar_get")
        import
        type(c_ptr), value :: scalar
        type(c_ptr), value :: value
        integer(c_int) :: in_c_scalar_get
    end function
    function in_c_scalar_get_i64(scalar, value) bind(c, name="kw_scalar_get_i64")
        import
        type(c_ptr), value :: scalar
        type(c_ptr), value :: value
        integer(c_int) :: in_c_scalar_get_i64
    end function
    function in_c_scalar_constant(scalar, constant) bind(c, name="kw_scalar_constant")
        import
        type(c_ptr), value :: scalar
        logical(c_bool), value :: constant
        integer(c_int) :: in_c_scalar_constant
    end function
end interface

! objects.h
public :: kw_array_find
public :: kw_scalar_find
public :: kw_array_name
public :: kw_scalar_name
public :: kw_array_is_temporary
interface
    function in_c_context_arrays(context, arrays, capacity) bind(c, name="kw_context_arrays")
        import
        type(c_ptr), value :: context
        type(c_ptr), value :: arrays
        integer(c_int), value :: capacity
        integer(c_int) :: in_c_context_arrays
    end function
    function in_c_context_scalars(context, scalars, capacity) bind(c, name="kw_context_scalars")
        import
        type(c_ptr), value :: context
        type(c_ptr), value :: scalars
        integer(c_int), value :: capacity
        integer(c_int) :: in_c_context_scalars
    end function
    function in_c_array_find(context, name) bind(c, name="kw_array_find")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        type(c_ptr) :: in_c_array_find
    end function
    function in_c_scalar_find(context, name) bind(c, name="kw_scalar_find")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        type(c_ptr) :: in_c_scalar_find
    end function
    function in_c_array_name(array) bind(c, name="kw_array_name")
        import
        type(c_ptr), value :: array
        type(c_ptr) :: in_c_array_name
    end function
    function in_c_scalar_name(scalar) bind(c, name="kw_scalar_name")
        import
        type(c_ptr), value :: scalar
        type(c_ptr) :: in_c_scalar_name
    end function
    function in_c_array_is_temporary(array) bind(c, name="kw_array_is_temporary")
        import
        type(c_ptr), value :: array
        logical(c_bool) :: in_c_array_is_temporary
    end function
end interface

! expr.h
public :: kw_of_array
public :: kw_of_scalar
public :: kw_int
interface kw_int
    module procedure kw_int, kw_int_int64_t_as_int
end interface
public :: kw_real
interface kw_real
    module procedure kw_real, kw_real_double_as_float, kw_real_double_as_int
end interface
public :: kw_float
public :: kw_expr_status
public :: kw_coordinate
public :: kw_extent
public :: kw_shift
interface kw_shift
    module procedure kw_shift, kw_shift_int64_t_as_int
end interface
public :: kw_at1
public :: kw_at2
public :: kw_at3
public :: kw_derivative
public :: kw_laplacian
public :: kw_interpolate
public :: kw_deposit
public :: kw_sum
public :: kw_product
public :: kw_minimum
public :: kw_maximum
public :: kw_mean
public :: kw_argmax
public :: kw_argmin
public :: kw_cumsum
interface
    function in_c_of_array(array) bind(c, name="kw_of_array")
        import
        type(c_ptr), value :: array
        type(in_c_expr) :: in_c_of_array
    end function
    function in_c_of_scalar(scalar) bind(c, name="kw_of_scalar")
        import
        type(c_ptr), value :: scalar
        type(in_c_expr) :: in_c_of_scalar
    end function
    function in_c_int(value) bind(c, name="kw_int")
        import
        integer(c_int64_t), value :: value
        type(in_c_expr) :: in_c_int
    end function
    function in_c_real(value) bind(c, name="kw_real")
        import
        real(c_double), value :: value
        type(in_c_expr) :: in_c_real
    end function
    function in_c_float(value) bind(c, name="kw_float")
        import
        real(c_float), value :: value
        type(in_c_expr) :: in_c_float
    end function
    function in_c_expr_status(e) bind(c, name="kw_expr_status")
        import
        type(in_c_expr), value :: e
        integer(c_int) :: in_c_expr_status
    end function
    function in_c_coordinate(context, axis) bind(c, name="kw_coordinate")
        import
        type(c_ptr), value :: context
        integer(c_int), value :: axis
        type(in_c_expr) :: in_c_coordinate
    end function
    function in_c_extent(array, axis) bind(c, name="kw_extent")
        import
        type(c_ptr), value :: array
        integer(c_int), value :: axis
        type(in_c_expr) :: in_c_extent
    end function
    function in_c_shift(e, di, dj, dk) bind(c, name="kw_shift")
        import
        type(in_c_expr), value :: e
        integer(c_int64_t), value :: di
        integer(c_int64_t), value :: dj
        integer(c_int64_t), value :: dk
        type(in_c_expr) :: in_c_shift
    end function
    function in_c_at1(e, x) bind(c, name="kw_at1")
        import
        type(in_c_expr), value :: e
        type(in_c_expr), value :: x
        type(in_c_expr) :: in_c_at1
    end function
    function in_c_at2(e, x, y) bind(c, name="kw_at2")
        import
        type(in_c_expr), value :: e
        type(in_c_expr), value :: x
        type(in_c_expr), value :: y
        type(in_c_expr) :: in_c_at2
    end function
    function in_c_at3(e, x, y, z) bind(c, name="kw_at3")
        import
        type(in_c_expr), value :: e
        type(in_c_expr), value :: x
        type(in_c_expr), value :: y
        type(in_c_expr), value :: z
        type(in_c_expr) :: in_c_at3
    end function
    function in_c_derivative(e, axis, order, accuracy) bind(c, name="kw_derivative")
        import
        type(in_c_expr), value :: e
        integer(c_int), value :: axis
        integer(c_int), value :: order
        integer(c_int), value :: accuracy
        type(in_c_expr) :: in_c_derivative
    end function
    function in_c_laplacian(e, accuracy) bind(c, name="kw_laplacian")
        import
        type(in_c_expr), value :: e
        integer(c_int), value :: accuracy
        type(in_c_expr) :: in_c_laplacian
    end function
    function in_c_interpolate(e, position) bind(c, name="kw_interpolate")
        import
        type(in_c_expr), value :: e
        type(in_c_expr), value :: position
        type(in_c_expr) :: in_c_interpolate
    end function
    function in_c_deposit(kernel, array, value, position) bind(c, name="kw_deposit")
        import
        type(c_ptr), value :: kernel
        type(in_c_expr), value :: array
        type(in_c_expr), value :: value
        type(in_c_expr), value :: position
        integer(c_int) :: in_c_deposit
    end function
    function in_c_sum(e) bind(c, name="kw_sum")
        import
        type(in_c_expr), value :: e
        type(in_c_expr) :: in_c_sum
    end function
    function in_c_product(e) bind(c, name="kw_product")
        import
        type(in_c_expr), value :: e
        type(in_c_expr) :: in_c_product
    end function
    function in_c_minimum(e) bind(c, name="kw_minimum")
        import
        type(in_c_expr), value :: e
        type(in_c_expr) :: in_c_minimum
    end function
    function in_c_maximum(e) bind(c, name="kw_maximum")
        import
        type(in_c_expr), value :: e
        type(in_c_expr) :: in_c_maximum
    end function
    function in_c_mean(e) bind(c, name="kw_mean")
        import
        type(in_c_expr), value :: e
        type(in_c_expr) :: in_c_mean
    end function
    function in_c_argmax(e) bind(c, name="kw_argmax")
        import
        type(in_c_expr), value :: e
        type(in_c_expr) :: in_c_argmax
    end function
    function in_c_argmin(e) bind(c, name="kw_argmin")
        import
        type(in_c_expr), value :: e
        type(in_c_expr) :: in_c_argmin
    end function
    function in_c_cumsum(e, axis) bind(c, name="kw_cumsum")
        import
        type(in_c_expr), value :: e
        integer(c_int), value :: axis
        type(in_c_expr) :: in_c_cumsum
    end function
end interface

! kernel.h
public :: kw_kernel_new
public :: kw_kernel_free
public :: kw_kernel_clear
public :: kw_kernel_formula
public :: kw_kernel_bind
public :: kw_kernel_bindings_only
public :: kw_kernel_width
public :: kw_kernel_strict
public :: kw_kernel_checks
public :: kw_kernel_independent
public :: kw_kernel_extension
public :: kw_kernel_setup
public :: kw_kernel_compute
public :: kw_kernel_launches
public :: kw_kernel_source
public :: kw_kernel_explain
public :: kw_kernel_graphviz
public :: kw_kernel_lanes
public :: kw_kernel_id
interface
    function in_c_kernel_new(context, name) bind(c, name="kw_kernel_new")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        type(c_ptr) :: in_c_kernel_new
    end function
    subroutine in_c_kernel_free(kernel) bind(c, name="kw_kernel_free")
        import
        type(c_ptr), value :: kernel
    end subroutine
    function in_c_kernel_clear(kernel) bind(c, name="kw_kernel_clear")
        import
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_kernel_clear
    end function
    function in_c_kernel_formula(kernel, formula) bind(c, name="kw_kernel_formula")
        import
        type(c_ptr), value :: kernel
        character(kind=c_char), intent(in) :: formula(*)
        integer(c_int) :: in_c_kernel_formula
    end function
    function in_c_kernel_bind(kernel, name, value) bind(c, name="kw_kernel_bind")
        import
        type(c_ptr), value :: kernel
        character(kind=c_char), intent(in) :: name(*)
        type(in_c_expr), value :: value
        integer(c_int) :: in_c_kernel_bind
    end function
    function in_c_kernel_bindings_only(kernel, only) bind(c, name="kw_kernel_bindings_only")
        import
        type(c_ptr), value :: kernel
        logical(c_bool), value :: only
        integer(c_int) :: in_c_kernel_bindings_only
    end function
    function in_c_kernel_width(kernel, lanes) bind(c, name="kw_kernel_width")
        import
        type(c_ptr), value :: kernel
        integer(c_int), value :: lanes
        integer(c_int) :: in_c_kernel_width
    end function
    function in_c_kernel_strict(kernel, strict) bind(c, name="kw_kernel_strict")
        import
        type(c_ptr), value :: kernel
        logical(c_bool), value :: strict
        integer(c_int) :: in_c_kernel_strict
    end function
    function in_c_kernel_checks(kernel, check) bind(c, name="kw_kernel_checks")
        import
        type(c_ptr), value :: kernel
        logical(c_bool), value :: check
        integer(c_int) :: in_c_kernel_checks
    end function
    function in_c_kernel_independent(kernel, independent) bind(c, name="kw_kernel_independent")
        import
        type(c_ptr), value :: kernel
        logical(c_bool), value :: independent
        integer(c_int) :: in_c_kernel_independent
    end function
    function in_c_kernel_extension(kernel, extension) bind(c, name="kw_kernel_extension")
        import
        type(c_ptr), value :: kernel
        character(kind=c_char), intent(in) :: extension(*)
        integer(c_int) :: in_c_kernel_extension
    end function
    function in_c_kernel_setup(kernel) bind(c, name="kw_kernel_setup")
        import
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_kernel_setup
    end function
    function in_c_kernel_compute(kernel) bind(c, name="kw_kernel_compute")
        import
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_kernel_compute
    end function
    function in_c_kernel_launches(kernel) bind(c, name="kw_kernel_launches")
        import
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_kernel_launches
    end function
    function in_c_kernel_source(kernel) bind(c, name="kw_kernel_source")
        import
        type(c_ptr), value :: kernel
        type(c_ptr) :: in_c_kernel_source
    end function
    function in_c_kernel_explain(kernel) bind(c, name="kw_kernel_explain")
        import
        type(c_ptr), value :: kernel
        type(c_ptr) :: in_c_kernel_explain
    end function
    function in_c_kernel_graphviz(kernel) bind(c, name="kw_kernel_graphviz")
        import
        type(c_ptr), value :: kernel
        type(c_ptr) :: in_c_kernel_graphviz
    end function
    function in_c_kernel_lanes(kernel) bind(c, name="kw_kernel_lanes")
        import
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_kernel_lanes
    end function
    function in_c_kernel_id(kernel) bind(c, name="kw_kernel_id")
        import
        type(c_ptr), value :: kernel
        integer(c_int64_t) :: in_c_kernel_id
    end function
end interface

! domain.h
public :: kw_kernel_domain
public :: kw_kernel_range
interface kw_kernel_range
    module procedure kw_kernel_range, kw_kernel_range_int64_t_as_int
end interface
public :: kw_kernel_stride
interface kw_kernel_stride
    module procedure kw_kernel_stride, kw_kernel_stride_int64_t_as_int
end interface
public :: kw_kernel_sweep
public :: kw_index_list_free
public :: kw_kernel_index_list
interface
    function in_c_kernel_domain(kernel, shape) bind(c, name="kw_kernel_domain")
        import
        type(c_ptr), value :: kernel
        type(kw_shape), value :: shape
        integer(c_int) :: in_c_kernel_domain
    end function
    function in_c_kernel_range(kernel, axis, begin, end) bind(c, name="kw_kernel_range")
        import
        type(c_ptr), value :: kernel
        integer(c_int), value :: axis
        integer(c_int64_t), value :: begin
        integer(c_int64_t), value :: end
        integer(c_int) :: in_c_kernel_range
    end function
    function in_c_kernel_stride(kernel, axis, step) bind(c, name="kw_kernel_stride")
        import
        type(c_ptr), value :: kernel
        integer(c_int), value :: axis
        integer(c_int64_t), value :: step
        integer(c_int) :: in_c_kernel_stride
    end function
    function in_c_kernel_sweep(kernel, axis, direction) bind(c, name="kw_kernel_sweep")
        import
        type(c_ptr), value :: kernel
        integer(c_int), value :: axis
        integer(c_int), value :: direction
        integer(c_int) :: in_c_kernel_sweep
    end function
    function in_c_index_list_new(context, shape, points, count) bind(c, name="kw_index_list_new")
        import
        type(c_ptr), value :: context
        type(kw_shape), value :: shape
        type(c_ptr), value :: points
        integer(c_int64_t), value :: count
        type(c_ptr) :: in_c_index_list_new
    end function
    subroutine in_c_index_list_free(list) bind(c, name="kw_index_list_free")
        import
        type(c_ptr), value :: list
    end subroutine
    function in_c_kernel_index_list(kernel, list) bind(c, name="kw_kernel_index_list")
        import
        type(c_ptr), value :: kernel
        type(c_ptr), value :: list
        integer(c_int) :: in_c_kernel_index_list
    end function
end interface

! halo.h
integer(c_int), parameter, public :: KW_I_LOW = 0
integer(c_int), parameter, public :: KW_I_HIGH = 1
integer(c_int), parameter, public :: KW_J_LOW = 2
integer(c_int), parameter, public :: KW_J_HIGH = 3
integer(c_int), parameter, public :: KW_K_LOW = 4
integer(c_int), parameter, public :: KW_K_HIGH = 5
integer(c_int), parameter, public :: KW_CONSTANT = 0
integer(c_int), parameter, public :: KW_PERIODIC = 1
integer(c_int), parameter, public :: KW_COPY = 2
integer(c_int), parameter, public :: KW_MIRROR_CELL = 3
integer(c_int), parameter, public :: KW_MIRROR_NODE = 4
public :: kw_halo_kernel
public :: kw_merger_halo
interface
    function in_c_halo_kernel(array, face, rule, value) bind(c, name="kw_halo_kernel")
        import
        type(c_ptr), value :: array
        integer(c_int), value :: face
        integer(c_int), value :: rule
        type(in_c_expr), value :: value
        type(c_ptr) :: in_c_halo_kernel
    end function
    function in_c_merger_halo(merger, array, rule, value) bind(c, name="kw_merger_halo")
        import
        type(c_ptr), value :: merger
        type(c_ptr), value :: array
        integer(c_int), value :: rule
        type(in_c_expr), value :: value
        integer(c_int) :: in_c_merger_halo
    end function
end interface

! merger.h
public :: kw_merger_new
public :: kw_merger_free
public :: kw_merger_add
public :: kw_merger_add_merger
public :: kw_merger_split
public :: kw_merger_clear
public :: kw_merger_would_fuse
public :: kw_merger_setup
public :: kw_merger_compute
public :: kw_merger_launches
public :: kw_merger_source
public :: kw_merger_explain
public :: kw_merger_graphviz
interface
    function in_c_merger_new(context, name) bind(c, name="kw_merger_new")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        type(c_ptr) :: in_c_merger_new
    end function
    subroutine in_c_merger_free(merger) bind(c, name="kw_merger_free")
        import
        type(c_ptr), value :: merger
    end subroutine
    function in_c_merger_add(merger, kernel) bind(c, name="kw_merger_add")
        import
        type(c_ptr), value :: merger
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_merger_add
    end function
    function in_c_merger_add_merger(merger, inner) bind(c, name="kw_merger_add_merger")
        import
        type(c_ptr), value :: merger
        type(c_ptr), value :: inner
        integer(c_int) :: in_c_merger_add_merger
    end function
    function in_c_merger_split(merger) bind(c, name="kw_merger_split")
        import
        type(c_ptr), value :: merger
        integer(c_int) :: in_c_merger_split
    end function
    function in_c_merger_clear(merger) bind(c, name="kw_merger_clear")
        import
        type(c_ptr), value :: merger
        integer(c_int) :: in_c_merger_clear
    end function
    function in_c_merger_would_fuse(merger, kernel, fuses) bind(c, name="kw_merger_would_fuse")
        import
        type(c_ptr), value :: merger
        type(c_ptr), value :: kernel
        type(c_ptr), value :: fuses
        integer(c_int) :: in_c_merger_would_fuse
    end function
    function in_c_merger_setup(merger) bind(c, name="kw_merger_setup")
        import
        type(c_ptr), value :: merger
        integer(c_int) :: in_c_merger_setup
    end function
    function in_c_merger_compute(merger) bind(c, name="kw_merger_compute")
        import
        type(c_ptr), value :: merger
        integer(c_int) :: in_c_merger_compute
    end function
    function in_c_merger_launches(merger) bind(c, name="kw_merger_launches")
        import
        type(c_ptr), value :: merger
        integer(c_int) :: in_c_merger_launches
    end function
    function in_c_merger_source(merger) bind(c, name="kw_merger_source")
        import
        type(c_ptr), value :: merger
        type(c_ptr) :: in_c_merger_source
    end function
    function in_c_merger_explain(merger) bind(c, name="kw_merger_explain")
        import
        type(c_ptr), value :: merger
        type(c_ptr) :: in_c_merger_explain
    end function
    function in_c_merger_graphviz(merger) bind(c, name="kw_merger_graphviz")
        import
        type(c_ptr), value :: merger
        type(c_ptr) :: in_c_merger_graphviz
    end function
end interface

! sequence.h
public :: kw_sequence_new
public :: kw_sequence_free
public :: kw_sequence_clear
public :: kw_sequence_kernel
public :: kw_sequence_merger
public :: kw_sequence_swap
public :: kw_sequence_copy
public :: kw_sequence_call
public :: kw_sequence_overlap
public :: kw_sequence_refuse
public :: kw_sequence_setup
public :: kw_sequence_run
interface kw_sequence_run
    module procedure kw_sequence_run, kw_sequence_run_int64_t_as_int
end interface
public :: kw_sequence_start
interface kw_sequence_start
    module procedure kw_sequence_start, kw_sequence_start_int64_t_as_int
end interface
public :: kw_sequence_await
interface kw_sequence_await
    module procedure kw_sequence_await, kw_sequence_await_double_as_float, &
            kw_sequence_await_double_as_int
end interface
public :: kw_sequence_running
public :: kw_sequence_stop
public :: kw_sequence_completed
public :: kw_sequence_tiling
public :: kw_sequence_tile_size
interface kw_sequence_tile_size
    module procedure kw_sequence_tile_size, kw_sequence_tile_size_int64_t_as_int
end interface
public :: kw_sequence_tile_extents
interface kw_sequence_tile_extents
    module procedure kw_sequence_tile_extents, kw_sequence_tile_extents_int64_t_as_int
end interface
public :: kw_sequence_tuning
public :: kw_sequence_timing
public :: kw_sequence_time
public :: kw_sequence_profile
public :: kw_sequence_launches
public :: kw_sequence_source
public :: kw_sequence_explain
public :: kw_sequence_graphviz
interface
    function in_c_sequence_new(context, name) bind(c, name="kw_sequence_new")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: name(*)
        type(c_ptr) :: in_c_sequence_new
    end function
    subroutine in_c_sequence_free(sequence) bind(c, name="kw_sequence_free")
        import
        type(c_ptr), value :: sequence
    end subroutine
    function in_c_sequence_clear(sequence) bind(c, name="kw_sequence_clear")
        import
        type(c_ptr), value :: sequence
        integer(c_int) :: in_c_sequence_clear
    end function
    function in_c_sequence_kernel(sequence, kernel) bind(c, name="kw_sequence_kernel")
        import
        type(c_ptr), value :: sequence
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_sequence_kernel
    end function
    function in_c_sequence_merger(sequence, merger) bind(c, name="kw_sequence_merger")
        import
        type(c_ptr), value :: sequence
        type(c_ptr), value :: merger
        integer(c_int) :: in_c_sequence_merger
    end function
    function in_c_sequence_swap(sequence, a, b) bind(c, name="kw_sequence_swap")
        import
        type(c_ptr), value :: sequence
        type(c_ptr), value :: a
        type(c_ptr), value :: b
        integer(c_int) :: in_c_sequence_swap
    end function
    function in_c_sequence_copy(sequence, to, from) bind(c, name="kw_sequence_copy")
        import
        type(c_ptr), value :: sequence
        type(c_ptr), value :: to
        type(c_ptr), value :: from
        integer(c_int) :: in_c_sequence_copy
    end function
    function in_c_sequence_call(sequence, call, data) bind(c, name="kw_sequence_call")
        import
        type(c_ptr), value :: sequence
        type(c_funptr), value :: call
        type(c_ptr), value :: data
        integer(c_int) :: in_c_sequence_call
    end function
    function in_c_sequence_overlap(sequence, call, data) bind(c, name="kw_sequence_overlap")
        import
        type(c_ptr), value :: sequence
        type(c_funptr), value :: call
        type(c_ptr), value :: data
        integer(c_int) :: in_c_sequence_overlap
    end function
    function in_c_sequence_refuse(sequence, status) bind(c, name="kw_sequence_refuse")
        import
        type(c_ptr), value :: sequence
        integer(c_int), value :: status
        integer(c_int) :: in_c_sequence_refuse
    end function
    function in_c_sequence_setup(sequence) bind(c, name="kw_sequence_setup")
        import
        type(c_ptr), value :: sequence
        integer(c_int) :: in_c_sequence_setup
    end function
    function in_c_sequence_run(sequence, times) bind(c, name="kw_sequence_run")
        import
        type(c_ptr), value :: sequence
        integer(c_int64_t), value :: times
        integer(c_int) :: in_c_sequence_run
    end function
    function in_c_sequence_start(sequence, times) bind(c, name="kw_sequence_start")
        import
        type(c_ptr), value :: sequence
        integer(c_int64_t), value :: times
        integer(c_int) :: in_c_sequence_start
    end function
    function in_c_sequence_await(sequence, seconds) bind(c, name="kw_sequence_await")
        import
        type(c_ptr), value :: sequence
        real(c_double), value :: seconds
        integer(c_int) :: in_c_sequence_await
    end function
    function in_c_sequence_running(sequence) bind(c, name="kw_sequence_running")
        import
        type(c_ptr), value :: sequence
        logical(c_bool) :: in_c_sequence_running
    end function
    function in_c_sequence_stop(sequence) bind(c, name="kw_sequence_stop")
        import
        type(c_ptr), value :: sequence
        integer(c_int) :: in_c_sequence_stop
    end function
    function in_c_sequence_completed(sequence) bind(c, name="kw_sequence_completed")
        import
        type(c_ptr), value :: sequence
        integer(c_int64_t) :: in_c_sequence_completed
    end function
    function in_c_sequence_tiling(sequence, tile) bind(c, name="kw_sequence_tiling")
        import
        type(c_ptr), value :: sequence
        logical(c_bool), value :: tile
        integer(c_int) :: in_c_sequence_tiling
    end function
    function in_c_sequence_tile_size(sequence, extent, depth) bind(c, &
            name="kw_sequence_tile_size")
        import
        type(c_ptr), value :: sequence
        integer(c_int64_t), value :: extent
        integer(c_int), value :: depth
        integer(c_int) :: in_c_sequence_tile_size
    end function
    function in_c_sequence_tile_extents(sequence, i, j, k, depth) bind(c, &
            name="kw_sequence_tile_extents")
        import
        type(c_ptr), value :: sequence
        integer(c_int64_t), value :: i
        integer(c_int64_t), value :: j
        integer(c_int64_t), value :: k
        integer(c_int), value :: depth
        integer(c_int) :: in_c_sequence_tile_extents
    end function
    function in_c_sequence_tuning(sequence, tune) bind(c, name="kw_sequence_tuning")
        import
        type(c_ptr), value :: sequence
        logical(c_bool), value :: tune
        integer(c_int) :: in_c_sequence_tuning
    end function
    function in_c_sequence_timing(sequence, time) bind(c, name="kw_sequence_timing")
        import
        type(c_ptr), value :: sequence
        logical(c_bool), value :: time
        integer(c_int) :: in_c_sequence_timing
    end function
    function in_c_sequence_time(sequence, kernel, seconds) bind(c, name="kw_sequence_time")
        import
        type(c_ptr), value :: sequence
        character(kind=c_char), intent(in) :: kernel(*)
        type(c_ptr), value :: seconds
        integer(c_int) :: in_c_sequence_time
    end function
    function in_c_sequence_profile(sequence) bind(c, name="kw_sequence_profile")
        import
        type(c_ptr), value :: sequence
        type(c_ptr) :: in_c_sequence_profile
    end function
    function in_c_sequence_launches(sequence) bind(c, name="kw_sequence_launches")
        import
        type(c_ptr), value :: sequence
        integer(c_int) :: in_c_sequence_launches
    end function
    function in_c_sequence_source(sequence) bind(c, name="kw_sequence_source")
        import
        type(c_ptr), value :: sequence
        type(c_ptr) :: in_c_sequence_source
    end function
    function in_c_sequence_explain(sequence) bind(c, name="kw_sequence_explain")
        import
        type(c_ptr), value :: sequence
        type(c_ptr) :: in_c_sequence_explain
    end function
    function in_c_sequence_graphviz(sequence) bind(c, name="kw_sequence_graphviz")
        import
        type(c_ptr), value :: sequence
        type(c_ptr) :: in_c_sequence_graphviz
    end function
end interface

! step.h
public :: kw_sequence_formula
public :: kw_sequence_bind
public :: kw_evaluate
public :: kw_sequence_assign
public :: kw_sequence_field
public :: kw_sequence_block
public :: kw_sequence_halo
public :: kw_sequence_until
interface
    function in_c_sequence_formula(sequence, text) bind(c, name="kw_sequence_formula")
        import
        type(c_ptr), value :: sequence
        character(kind=c_char), intent(in) :: text(*)
        integer(c_int) :: in_c_sequence_formula
    end function
    function in_c_sequence_bind(sequence, name, value) bind(c, name="kw_sequence_bind")
        import
        type(c_ptr), value :: sequence
        character(kind=c_char), intent(in) :: name(*)
        type(in_c_expr), value :: value
        integer(c_int) :: in_c_sequence_bind
    end function
    function in_c_evaluate(context, text) bind(c, name="kw_evaluate")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: text(*)
        integer(c_int) :: in_c_evaluate
    end function
    function in_c_sequence_assign(sequence, target, value, like) bind(c, &
            name="kw_sequence_assign")
        import
        type(c_ptr), value :: sequence
        type(in_c_expr), value :: target
        type(in_c_expr), value :: value
        type(c_ptr), value :: like
        integer(c_int) :: in_c_sequence_assign
    end function
    function in_c_sequence_field(sequence, name, value) bind(c, name="kw_sequence_field")
        import
        type(c_ptr), value :: sequence
        character(kind=c_char), intent(in) :: name(*)
        type(in_c_expr), value :: value
        type(in_c_expr) :: in_c_sequence_field
    end function
    function in_c_sequence_block(sequence, kernel) bind(c, name="kw_sequence_block")
        import
        type(c_ptr), value :: sequence
        type(c_ptr), value :: kernel
        integer(c_int) :: in_c_sequence_block
    end function
    function in_c_sequence_halo(sequence, array, rule, value) bind(c, name="kw_sequence_halo")
        import
        type(c_ptr), value :: sequence
        type(c_ptr), value :: array
        integer(c_int), value :: rule
        type(in_c_expr), value :: value
        integer(c_int) :: in_c_sequence_halo
    end function
    function in_c_sequence_until(sequence, condition) bind(c, name="kw_sequence_until")
        import
        type(c_ptr), value :: sequence
        type(in_c_expr), value :: condition
        integer(c_int) :: in_c_sequence_until
    end function
end interface

! sort.h
public :: kw_array_sort
public :: kw_sequence_sort
interface
    function in_c_array_sort(keys, values) bind(c, name="kw_array_sort")
        import
        type(c_ptr), value :: keys
        type(c_ptr), value :: values
        integer(c_int) :: in_c_array_sort
    end function
    function in_c_sequence_sort(sequence, keys, values) bind(c, name="kw_sequence_sort")
        import
        type(c_ptr), value :: sequence
        type(c_ptr), value :: keys
        type(c_ptr), value :: values
        integer(c_int) :: in_c_sequence_sort
    end function
end interface

! io.h
#ifdef KW_WITH_IO
type, bind(c), public :: kw_slice
    integer(c_int32_t) :: axis = 0
    integer(c_int64_t) :: index = 0
end type
public :: kw_save
public :: kw_load
public :: kw_load_array
public :: kw_write_vtk_series
interface
    function in_c_save(context, path) bind(c, name="kw_save")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: path(*)
        integer(c_int) :: in_c_save
    end function
    function in_c_load(context, path) bind(c, name="kw_load")
        import
        type(c_ptr), value :: context
        character(kind=c_char), intent(in) :: path(*)
        integer(c_int) :: in_c_load
    end function
    function in_c_load_array(array, path, dataset) bind(c, name="kw_load_array")
        import
        type(c_ptr), value :: array
        character(kind=c_char), intent(in) :: path(*)
        character(kind=c_char), intent(in) :: dataset(*)
        integer(c_int) :: in_c_load_array
    end function
    function in_c_write_vtk(path, arrays, count, origin, spacing, time) bind(c, &
            name="kw_write_vtk")
        import
        character(kind=c_char), intent(in) :: path(*)
        type(c_ptr), value :: arrays
        integer(c_int), value :: count
        type(c_ptr), value :: origin
        type(c_ptr), value :: spacing
        real(c_double), value :: time
        integer(c_int) :: in_c_write_vtk
    end function
    function in_c_write_vtk_series(path, frames) bind(c, name="kw_write_vtk_series")
        import
        character(kind=c_char), intent(in) :: path(*)
        character(kind=c_char), intent(in) :: frames(*)
        integer(c_int) :: in_c_write_vtk_series
    end function
    function in_c_write_png(path, array, slice, range) bind(c, name="kw_write_png")
        import
        character(kind=c_char), intent(in) :: path(*)
        type(c_ptr), value :: array
        type(c_ptr), value :: slice
        type(c_ptr), value :: range
        integer(c_int) :: in_c_write_png
    end function
end interface
#endif
