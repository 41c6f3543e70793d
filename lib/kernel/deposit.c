/* Spreads a value over the cells round a position, with the weights of kw_interpolate. */
#include "kernel/edit.h"

#include "expr/stencil.h"

static kw_status check_deposit(kw_expr array, kw_expr value)
{
    if (kwi_is_poison(kwi_extent_of(array, 0)))
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "deposit takes an array without subscripts, a value and a position");
    if (!kwg_is_float(kwi_expr_type(array)))
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "deposit adds fractions of its value, so it takes an array of floats");
    if (kwi_size_of(value) != 1 && kwi_size_of(value) != kwi_size_of(array))
        return kwi_fail(KW_ERROR_SHAPE, "a value of %d entries cannot be deposited in %d",
                        kwi_size_of(value), kwi_size_of(array));
    return KW_OK;
}

/* A corner without weight is left out, so a position may be on the array's last cell. */
static void add_to_corner(kw_kernel *kernel, kw_expr array, kw_expr value, const kwi_cell *cell,
                          unsigned corner)
{
    kw_expr reached = kw_int(1);
    for (int axis = 0; axis < cell->rank; axis++) {
        const kw_expr t = cell->fraction[axis];
        const bool is_upper = corner >> axis & 1;
        value = kw_mul(value, is_upper ? t : kw_sub(1, t));
        if (is_upper)
            reached = kwi_is_untyped(reached) ? kw_ne(t, 0) : kw_and(reached, kw_ne(t, 0));
    }
    const kw_expr cells = kwi_corner(array, cell, corner);
    if (kwi_kernel_take(kernel, cells) || (corner && kw_kernel_if(kernel, reached)))
        return;
    for (int n = 0; n < kwi_size_of(array); n++)
        kw_atomic(kernel, KW_ATOMIC_ADD, kw_component(cells, n),
                  kw_component(value, kwi_size_of(value) == 1 ? 0 : n));
    if (corner)
        kw_kernel_end(kernel);
}

kw_status(kw_deposit)(kw_kernel *kernel, kw_expr array, kw_expr value, kw_expr position)
{
    if (kwi_kernel_enter(kernel))
        return kwi_last_status();
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    kw_expr x[3] = {array, value, position};
    if (!kwi_accept(&site, x, 3))
        return kwi_kernel_take(kernel, site.poison);
    kwi_cell cell = {0};
    if (check_deposit(x[0], x[1]) || kwi_locate(x[2], &cell))
        return kwi_kernel_fail(kernel, kwi_last_status());

    /* A mistake sticks, so the last call reports it. Messages count all of this as one statement.
     */
    const kw_type type = kwi_expr_type(x[0]);
    const int numbered = kernel->draft.numbered;
    value = kwi_let_const(kernel, NULL, kw_convert(type, x[1]));
    for (int axis = 0; axis < cell.rank; axis++)
        cell.fraction[axis] = kwi_let_const(kernel, NULL, kw_convert(type, cell.fraction[axis]));
    for (unsigned corner = 0; corner < 1U << cell.rank && !kwi_kernel_mistake(kernel); corner++)
        add_to_corner(kernel, x[0], value, &cell, corner);
    kernel->draft.numbered = numbered + 1;
    return kwi_kernel_enter(kernel);
}
