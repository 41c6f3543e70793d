/* This rank's block: its shape and its coordinates. */
#include "grid.h"

#include <inttypes.h>
#include <string.h>

kw_shape kw_mpi_shape(const kw_mpi_grid *grid)
{
    if (!grid)
        return kwi_mpi_fail_null(), kw_array_shape(NULL); /* whose users keep the message */
    return kw_partition_shape(grid->partition);
}

kw_shape kw_mpi_shared(kw_shape shape)
{
    return kw_partition_shared(shape);
}

static kw_status check_axis(const kw_mpi_grid *grid, int axis)
{
    if (!grid)
        return kwi_mpi_fail_null();
    if (axis < 0 || axis >= grid->global.rank)
        return kwi_mpi_fail(KW_ERROR_ARGUMENT, "a grid of rank %d has no axis %d",
                            grid->global.rank, axis);
    return KW_OK;
}

int64_t kw_mpi_offset(const kw_mpi_grid *grid, int axis)
{
    return check_axis(grid, axis) ? -1 : kwi_mpi_block_start(grid, axis, grid->place[axis]);
}

kw_expr kw_mpi_coordinate(const kw_mpi_grid *grid, int axis)
{
    if (check_axis(grid, axis))
        return kw_of_scalar(NULL); /* poison that keeps the message */
    return kw_add(kw_coordinate(grid->context, axis), grid->offset[axis]);
}

kw_status kwi_mpi_check_array(const kw_mpi_grid *grid, const kw_array *array)
{
    if (!grid || !array)
        return grid ? kw_expr_status(kw_of_array(NULL)) : kwi_mpi_fail_null();
    const kw_shape given = kw_array_shape(array), block = kw_mpi_shape(grid);
    if (given.rank == block.rank && memcmp(given.extent, block.extent, sizeof block.extent) == 0)
        return KW_OK;
    return kwi_mpi_fail(KW_ERROR_SHAPE,
                        "the array is %d-D, %" PRId64 " x %" PRId64 " x %" PRId64
                        ", but this rank's block is %d-D, "
                        "%" PRId64 " x %" PRId64 " x %" PRId64 "; make it with kw_mpi_shape",
                        given.rank, given.extent[0], given.extent[1], given.extent[2], block.rank,
                        block.extent[0], block.extent[1], block.extent[2]);
}

kw_status kwi_mpi_agree_on_array(const kw_mpi_grid *grid, const kw_array *array)
{
    const kw_status status = kwi_mpi_enter(grid);
    if (status)
        return status;
    const kw_shape shape = kw_array_shape(array);
    const int64_t layout[] = {kw_array_type(array), shape.components, shape.halo[0], shape.halo[1],
                              shape.halo[2]};
    return kwi_mpi_agree_on(grid->communicator, kwi_mpi_check_array(grid, array), layout, 5,
                            "type, halo and components for the array");
}
