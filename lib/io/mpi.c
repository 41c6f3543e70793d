/* libkernweave-mpi-io: the ranks of a grid, as the calls of io.h need them. Each rank trades with
 * rank 0 the part of a piece that lies in its block. */
#include "../mpi/grid.h"
#include "calls.h"

#include <kernweave/mpi_io.h>
#include <stdlib.h>
#include <string.h>

enum { LEADER = 0, TAG = 0 };

typedef struct grid_ranks {
    kwi_ranks base;
    const kw_mpi_grid *grid;
    MPI_Comm communicator; /* its own, as halo messages may be under way */
    int rank, size;
    kwi_cells *blocks; /* each rank's interior */
    void *room;        /* for this rank's share of a piece */
} grid_ranks;

static kw_status check_mpi(int code)
{
    if (code == MPI_SUCCESS)
        return KW_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, cause, &length);
    return kwi_io_fail(KW_ERROR_DEVICE, "MPI failed: %s", cause);
}

static MPI_Comm communicator_of(const kwi_ranks *ranks)
{
    return ((const grid_ranks *)ranks)->communicator;
}

/* A failure that all ranks have already is not given a rank's number again. */
static kw_status agree(const kwi_ranks *ranks, kw_status status)
{
    int seen[] = {(int)status, -(int)status};
    const kw_status own =
        check_mpi(MPI_Allreduce(MPI_IN_PLACE, seen, 2, MPI_INT, MPI_MAX, communicator_of(ranks)));
    if (own)
        return own;
    return seen[0] == -seen[1] ? status : kw_mpi_agree(communicator_of(ranks), status);
}

static kw_status compare(const kwi_ranks *ranks, uint64_t value, bool *alike)
{
    uint64_t bits[] = {value, ~value};
    const int code =
        MPI_Allreduce(MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR, communicator_of(ranks));
    *alike = !(bits[0] & bits[1]);
    return check_mpi(code);
}

static kw_status broadcast(const kwi_ranks *ranks, void *data, size_t bytes)
{
    return check_mpi(MPI_Bcast(data, (int)bytes, MPI_BYTE, LEADER, communicator_of(ranks)));
}

static kw_status join(const kwi_ranks *ranks, kwi_field *field)
{
    const kw_mpi_grid *grid = ((const grid_ranks *)ranks)->grid;
    const kw_status status = kw_partition_is_part(grid->partition, field->array, &field->split);
    if (field->split)
        memcpy(field->shape.extent, grid->global.extent, sizeof field->shape.extent);
    return status;
}

/* A rank gives its interior and the global halo beside it, and takes its whole halo. */
static bool find_share(const kwi_cells *block, const kw_shape *whole, const kwi_cells *piece,
                       bool gives, kwi_cells *share)
{
    *share = *piece;
    for (int axis = 0; axis < whole->rank; axis++) {
        const int64_t halo = whole->halo[axis], low = block->begin[axis], high = block->end[axis];
        const int64_t begin = low - (gives && low > 0 ? 0 : halo);
        const int64_t end = high + (gives && high < whole->extent[axis] ? 0 : halo);
        if (begin > share->begin[axis])
            share->begin[axis] = begin;
        if (end < share->end[axis])
            share->end[axis] = end;
        if (share->begin[axis] >= share->end[axis])
            return false;
    }
    return true;
}

/* The leader's side of one trade: a datatype picks the share out of the piece. */
static int trade(const grid_ranks *ranks, int rank, size_t size, const kwi_cells *piece,
                 const kwi_cells *share, void *data, bool receives)
{
    int whole[4] = {(int)size}, part[4] = {(int)size}, start[4] = {0};
    for (int axis = 0; axis < 3; axis++) {
        whole[axis + 1] = (int)(piece->end[axis] - piece->begin[axis]);
        part[axis + 1] = (int)(share->end[axis] - share->begin[axis]);
        start[axis + 1] = (int)(share->begin[axis] - piece->begin[axis]);
    }
    MPI_Datatype type;
    int code = MPI_Type_create_subarray(4, whole, part, start, MPI_ORDER_FORTRAN, MPI_BYTE, &type);
    if (code != MPI_SUCCESS)
        return code;
    code = MPI_Type_commit(&type);
    if (code == MPI_SUCCESS)
        code = receives ? MPI_Recv(data, 1, type, rank, TAG, ranks->communicator, MPI_STATUS_IGNORE)
                        : MPI_Send(data, 1, type, rank, TAG, ranks->communicator);
    MPI_Type_free(&type);
    return code;
}

static kw_status transfer_share(const grid_ranks *ranks, kw_array *array, kwi_cells share,
                                bool read)
{
    for (int axis = 0; axis < 3; axis++) {
        share.begin[axis] -= ranks->blocks[ranks->rank].begin[axis];
        share.end[axis] -= ranks->blocks[ranks->rank].begin[axis];
    }
    return kwi_io_transfer(array, &share, ranks->room, read);
}

/* A rank whose array fails still trades, so that no other waits for ever. */
static kw_status move(const kwi_ranks *base, const kwi_field *field, const kwi_cells *piece,
                      void *data, bool to_leader)
{
    const grid_ranks *ranks = (const grid_ranks *)base;
    const size_t size = kw_type_size(field->type);
    kwi_cells own, share;
    const bool shares =
        find_share(&ranks->blocks[ranks->rank], &field->shape, piece, to_leader, &own);
    kw_status status = shares && to_leader ? transfer_share(ranks, field->array, own, true) : KW_OK;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;
    if (shares) {
        const int bytes = (int)(kwi_cells_count(&own) * size);
        code = to_leader ? MPI_Isend(ranks->room, bytes, MPI_BYTE, LEADER, TAG, ranks->communicator,
                                     &request)
                         : MPI_Irecv(ranks->room, bytes, MPI_BYTE, LEADER, TAG, ranks->communicator,
                                     &request);
    }
    for (int rank = 0; base->leads && rank < ranks->size && code == MPI_SUCCESS; rank++)
        if (find_share(&ranks->blocks[rank], &field->shape, piece, to_leader, &share))
            code = trade(ranks, rank, size, piece, &share, data, to_leader);
    if (shares) {
        const int waited = MPI_Wait(&request, MPI_STATUS_IGNORE);
        code = code == MPI_SUCCESS ? waited : code;
    }
    if (!status)
        status = check_mpi(code);
    return !status && shares && !to_leader ? transfer_share(ranks, field->array, own, false)
                                           : status;
}

static kw_status begin(grid_ranks *ranks, const kw_mpi_grid *grid)
{
    *ranks = (grid_ranks){.base = {false, agree, compare, broadcast, join, move},
                          .grid = grid,
                          .communicator = MPI_COMM_NULL};
    if (!grid) {
        kw_mpi_offset(NULL, 0); /* keeps the message of the failure that gave the NULL */
        return KW_ERROR_ARGUMENT;
    }
    /* A started run may be using MPI. These wait for it, and check the thread's level. */
    kw_context_name(grid->context);
    kw_status status = kw_mpi_agree(grid->communicator, KW_OK);
    if (!status)
        status = check_mpi(MPI_Comm_dup(grid->communicator, &ranks->communicator));
    if (status)
        return status;
    MPI_Comm_rank(ranks->communicator, &ranks->rank);
    MPI_Comm_size(ranks->communicator, &ranks->size);
    ranks->base.leads = ranks->rank == LEADER;
    ranks->blocks = calloc((size_t)ranks->size, sizeof *ranks->blocks);
    ranks->room = malloc(KWI_PIECE_BYTES);
    status =
        kwi_io_agree(&ranks->base, ranks->blocks && ranks->room ? KW_OK : kwi_io_out_of_memory());
    if (status)
        return status;
    const kw_shape shape = kw_mpi_shape(grid);
    kwi_cells own = kwi_cells_of(&shape, false);
    for (int axis = 0; axis < shape.rank; axis++) {
        own.begin[axis] = kw_mpi_offset(grid, axis);
        own.end[axis] += own.begin[axis];
    }
    return check_mpi(MPI_Allgather(&own, sizeof own, MPI_BYTE, ranks->blocks, sizeof own, MPI_BYTE,
                                   ranks->communicator));
}

static kw_status end(grid_ranks *ranks, kw_status status)
{
    if (ranks->communicator != MPI_COMM_NULL)
        MPI_Comm_free(&ranks->communicator);
    free(ranks->blocks);
    free(ranks->room);
    return status;
}

kw_status kw_mpi_save(kw_mpi_grid *grid, const char *path)
{
    grid_ranks ranks;
    const kw_status status = begin(&ranks, grid);
    return end(&ranks, status ? status : kwi_io_save(&ranks.base, grid->context, path));
}

kw_status kw_mpi_load(kw_mpi_grid *grid, const char *path)
{
    grid_ranks ranks;
    const kw_status status = begin(&ranks, grid);
    return end(&ranks, status ? status : kwi_io_load(&ranks.base, grid->context, path));
}

kw_status kw_mpi_load_array(kw_mpi_grid *grid, kw_array *array, const char *path,
                            const char *dataset)
{
    grid_ranks ranks;
    const kw_status status = begin(&ranks, grid);
    return end(&ranks, status ? status : kwi_io_load_array(&ranks.base, array, path, dataset));
}

kw_status kw_mpi_write_vtk(kw_mpi_grid *grid, const char *path, kw_array *const *arrays, int count,
                           const double *origin, const double *spacing, double time)
{
    grid_ranks ranks;
    const kw_status status = begin(&ranks, grid);
    return end(&ranks,
               status ? status
                      : kwi_io_write_vtk(&ranks.base, path, arrays, count, origin, spacing, time));
}

kw_status kw_mpi_write_png(kw_mpi_grid *grid, const char *path, kw_array *array,
                           const kw_slice *slice, const double range[2])
{
    grid_ranks ranks;
    const kw_status status = begin(&ranks, grid);
    return end(&ranks, status ? status : kwi_io_write_png(&ranks.base, path, array, slice, range));
}
