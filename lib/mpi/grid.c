/* Splitting a global shape into blocks. Ranks are numbered like cells: along i fastest. */
#include "grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A face across i is scattered over memory, so it costs more than its cells. */
static const double cost_of_cut[3] = {4, 1, 1};

int64_t kwi_mpi_block_start(const kw_mpi_grid *grid, int axis, int64_t block)
{
    const int64_t cells = grid->global.extent[axis], blocks = grid->blocks[axis];
    const int64_t place = (block % blocks + blocks) % blocks, longer = cells % blocks;
    return (block - place) / blocks * cells + place * (cells / blocks) +
           (place < longer ? place : longer);
}

int kwi_mpi_rank_at(const kw_mpi_grid *grid, const int64_t place[3])
{
    int rank = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int blocks = grid->blocks[axis];
        rank = rank * blocks + (int)((place[axis] % blocks + blocks) % blocks);
    }
    return rank;
}

/* The cells on all cuts, as a share of the grid; infinite for a split that is not allowed. */
static double cost_of_split(const kw_mpi_grid *grid, const int blocks[3], const int wanted[3])
{
    double cost = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (blocks[axis] > grid->global.extent[axis] ||
            (wanted[axis] && blocks[axis] != wanted[axis]))
            return HUGE_VAL;
        cost += cost_of_cut[axis] * (blocks[axis] - 1) / (double)grid->global.extent[axis];
    }
    return cost;
}

static kw_status choose_split(kw_mpi_grid *grid, const int wanted[3])
{
    double least = HUGE_VAL;
    for (int along_i = 1; along_i <= grid->size; along_i++) {
        const int rest = grid->size % along_i ? 0 : grid->size / along_i;
        for (int along_j = 1; along_j <= rest; along_j++) {
            const int blocks[] = {along_i, along_j, rest / along_j};
            const double cost = rest % along_j ? HUGE_VAL : cost_of_split(grid, blocks, wanted);
            for (int axis = 0; axis < 3 && cost < least; axis++)
                grid->blocks[axis] = blocks[axis];
            least = cost < least ? cost : least;
        }
    }
    const int64_t *extent = grid->global.extent;
    if (least < HUGE_VAL)
        return KW_OK;
    return kwi_mpi_fail(
        KW_ERROR_SHAPE,
        "cannot split %" PRId64 " x %" PRId64 " x %" PRId64 " cells over %d ranks as "
        "%d x %d x %d blocks (0 is any number): the blocks must be as many as the "
        "ranks, and none may be empty",
        extent[0], extent[1], extent[2], grid->size, wanted[0], wanted[1], wanted[2]);
}

static kw_status check_shape(kw_shape global)
{
    bool valid = global.rank >= 1 && global.rank <= 3 && global.components >= 1;
    for (int axis = 0; axis < 3; axis++)
        valid &= global.halo[axis] >= 0 && global.extent[axis] <= INT64_MAX / 4;
    return valid ? KW_OK
                 : kw_error_set(KW_ERROR_SHAPE,
                                "the global shape must come from kw_1d, kw_2d or kw_3d, "
                                "with extents below 2^61 and no negative halo");
}

static kw_status find_place(kw_mpi_grid *grid, const int *ranks, const bool *periodic)
{
    int wanted[] = {1, 1, 1};
    for (int axis = 0; axis < grid->global.rank; axis++) {
        wanted[axis] = ranks ? ranks[axis] : 0;
        grid->periodic[axis] = periodic && periodic[axis];
    }
    const kw_status status = choose_split(grid, wanted);
    for (int axis = 0, rest = grid->rank; axis < 3 && !status; rest /= grid->blocks[axis++])
        grid->place[axis] = rest % grid->blocks[axis];
    return status;
}

/* Everything that a rank can do alone. */
static kw_status prepare(kw_mpi_grid *grid, const int *ranks, const bool *periodic)
{
    kw_status status = grid->context ? check_shape(grid->global) : kw_finish(NULL);
    if (!status)
        status = find_place(grid, ranks, periodic);
    for (int axis = 0; axis < grid->global.rank && !status; axis++) {
        grid->offset[axis] = kw_scalar_new(grid->context, NULL, KW_I64);
        status = kw_scalar_set_i64(grid->offset[axis], kw_mpi_offset(grid, axis));
    }
    return status;
}

static kw_status connect_ranks(kw_mpi_grid *grid, MPI_Comm communicator, kw_status status)
{
    int64_t layout[9];
    int blocks[3], periodic[3];
    for (int axis = 0; axis < 3; axis++) {
        layout[axis] = grid->global.extent[axis];
        layout[3 + axis] = blocks[2 - axis] = grid->blocks[axis];
        layout[6 + axis] = periodic[2 - axis] = grid->periodic[axis];
    }
    status =
        kwi_mpi_agree_on(communicator, status, layout, 9, "global shape, ranks and periodic axes");
    if (!status)
        status = kwi_mpi_check(
            MPI_Cart_create(communicator, 3, blocks, periodic, 0, &grid->communicator));
    if (!status)
        status = kwi_mpi_check(MPI_Comm_set_errhandler(grid->communicator, MPI_ERRORS_RETURN));
    return status;
}

static void release(kw_mpi_grid *grid)
{
    kw_partition_free(grid->partition);
    free(grid->requests);
    if (grid->combiner != MPI_OP_NULL)
        MPI_Op_free(&grid->combiner);
    for (int axis = 0; axis < 3; axis++)
        kw_scalar_free(grid->offset[axis]);
    if (grid->communicator != MPI_COMM_NULL)
        MPI_Comm_free(&grid->communicator);
}

kw_mpi_grid *kw_mpi_grid_new(kw_context *context, MPI_Comm communicator, kw_shape global,
                             const int *ranks, const bool *periodic)
{
    kw_status status = kwi_mpi_check_communicator(communicator);
    if (status)
        return kwi_mpi_keep_unmade(status), NULL;
    kw_mpi_grid draft = {.context = context,
                         .communicator = MPI_COMM_NULL,
                         .global = global,
                         .combiner = MPI_OP_NULL};
    MPI_Comm_rank(communicator, &draft.rank);
    MPI_Comm_size(communicator, &draft.size);
    kw_mpi_grid *grid = malloc(sizeof *grid);
    status = grid ? prepare(&draft, ranks, periodic) : kwi_mpi_out_of_memory();
    if (!status)
        status = kwi_mpi_partition(&draft, grid);
    status = connect_ranks(&draft, communicator, status);
    if (status || !grid) {
        kwi_mpi_keep_unmade(status);
        release(&draft);
        free(grid);
        return NULL;
    }
    *grid = draft;
    kwi_mpi_list(grid);
    return grid;
}

void kw_mpi_grid_free(kw_mpi_grid *grid)
{
    if (!grid)
        return;
    kwi_mpi_enter(grid);
    kwi_mpi_unlist(grid);
    release(grid);
    free(grid);
}
