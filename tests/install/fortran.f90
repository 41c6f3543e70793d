! A user's program that restarts.
program user
    use kernweave
    implicit none
    integer, target :: u(3) = [3, 5, 7]
    type(kw_context) :: context
    type(kw_array) :: wrapped
    context = kw_open()
    wrapped = kw_array_wrap(context, "u", u)
    if (kw_save(context, "u.h5") /= KW_OK) error stop kw_error()
    u = 0
    if (kw_load(context, "u.h5") /= KW_OK) error stop kw_error()
    print '("kernweave ", a, ":", 3i2)', kw_version(), u
    call kw_close(context)
end program
