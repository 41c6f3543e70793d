/* A group's copies between its block of an array and a local array. Along each axis a point takes
 * every group-size-th cell, so the block may be larger or smaller than the group.
 *
 * Mistakes stick to the kernel, so only the last call of a series is checked. */
#include "recipes/blocks.h"

#include "expr/subscript.h"
#include "kernel/build.h"

typedef struct block_copy {
    kw_kernel *kernel;
    kw_context *context;
    kw_expr local, array;
    kw_shape block, whole; /* without halos for a store */
    kw_expr in_block[3], in_array[3];
} block_copy;

static kw_status check_operands(block_copy *c, const char *function)
{
    bool is_shared = false;
    if (kw_expr_status(c->local) || kw_expr_status(c->array))
        return kwi_last_status();
    if (!kwi_local_shape(c->local, &c->block, &is_shared) || !is_shared ||
        !kwi_shape_of(c->array, &c->whole))
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "%s takes a group's local array and a whole array, the destination first",
                        function);
    if (c->whole.components != 1)
        return kwi_fail(KW_ERROR_SHAPE,
                        "%s takes an array without components; view one with kw_array_component",
                        function);
    if (c->block.rank != c->whole.rank)
        return kwi_fail(KW_ERROR_SHAPE, "%s takes arrays of one rank, not %d (local) and %d",
                        function, c->block.rank, c->whole.rank);
    return KW_OK;
}

static kw_status begin_copy(block_copy *c, const char *function)
{
    kw_status status = kwi_kernel_enter(c->kernel);
    if (status)
        return status;
    c->context = kwi_kernel_context(c->kernel);
    status = check_operands(c, function);
    return status ? kwi_kernel_fail(c->kernel, status) : kw_kernel_barrier(c->kernel);
}

static void open_loops(block_copy *c)
{
    for (int axis = c->block.rank - 1; axis >= 0; axis--) {
        const int64_t extent = c->block.extent[axis], rim = c->block.halo[axis];
        const kw_expr cell = kw_let(c->kernel, NULL, kw_sub(kw_local_id(c->context, axis), rim));
        kw_kernel_while(c->kernel, kw_lt(cell, extent + rim));
        c->in_block[axis] = cell;
        c->in_array[axis] = kw_add(kw_mul(kw_group_id(c->context, axis), extent), cell);
    }
}

static kw_status end_copy(const block_copy *c)
{
    for (int axis = 0; axis < c->block.rank; axis++) {
        const kw_expr cell = c->in_block[axis];
        kw_kernel_add(c->kernel, kw_assign(cell, kw_add(cell, kw_group_size(c->context, axis))));
        kw_kernel_end(c->kernel);
    }
    return kw_kernel_barrier(c->kernel);
}

static kw_expr is_in_array(const block_copy *c)
{
    kw_expr inside = {0};
    for (int axis = 0; axis < c->whole.rank; axis++) {
        const int halo = c->whole.halo[axis];
        const kw_expr at = c->in_array[axis];
        kw_expr along = kw_lt(at, kw_add(kwi_extent_of(c->array, axis), halo));
        if (c->block.halo[axis] > halo)
            along = kw_and(kw_ge(at, -halo), along);
        inside = axis ? kw_and(inside, along) : along;
    }
    return inside;
}

kw_status kwi_load_block(kw_kernel *kernel, kw_expr local, kw_expr array)
{
    block_copy c = {kernel, .local = local, .array = array};
    const kw_status status = begin_copy(&c, "load_block");
    if (status)
        return status;
    open_loops(&c);
    const int rank = c.block.rank;
    const kw_expr value = kw_select(is_in_array(&c), kwi_at_rank(array, c.in_array, rank), 0);
    const kw_expr copy = kw_assign(kwi_at_rank(local, c.in_block, rank), value);
    if (c.block.halo[0] || c.block.halo[1] || c.block.halo[2])
        kw_kernel_add(kernel, copy);
    else
        kwi_kernel_add_distinct(kernel, copy);
    return end_copy(&c);
}

kw_status kwi_store_block(kw_kernel *kernel, kw_expr array, kw_expr local)
{
    block_copy c = {kernel, .local = local, .array = array};
    const kw_status status = begin_copy(&c, "store_block");
    if (status)
        return status;
    c.block = kw_halo(c.block, 0);
    c.whole = kw_halo(c.whole, 0);
    open_loops(&c);
    const int rank = c.block.rank;
    kw_kernel_if(kernel, is_in_array(&c));
    kwi_kernel_add_distinct(kernel, kw_assign(kwi_at_rank(array, c.in_array, rank),
                                              kwi_at_rank(local, c.in_block, rank)));
    kw_kernel_end(kernel);
    return end_copy(&c);
}

kw_status kw_kernel_load_block(kw_kernel *kernel, kw_expr local, kw_array *array)
{
    return kwi_load_block(kernel, local, kw_of_array(array));
}

kw_status kw_kernel_store_block(kw_kernel *kernel, kw_array *array, kw_expr local)
{
    return kwi_store_block(kernel, kw_of_array(array), local);
}
