/* What split sequences ask of MPI: messages between neighbours, and one record from all ranks. */
#include "grid.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum { GHOST_TAG = 2 };

/* A rank that has waited this long is far ahead of another, and naps between its looks. */
static const double patience_seconds = 2e-3;
static const struct timespec nap = {.tv_nsec = 50000};

kw_status kwi_mpi_await(MPI_Request *requests, int count)
{
    const double start = MPI_Wtime();
    for (int n = 0, done = 0; n < count; n += done != 0) {
        const int code = MPI_Test(&requests[n], &done, MPI_STATUS_IGNORE);
        if (code != MPI_SUCCESS)
            return kwi_mpi_check(code);
        if (!done && MPI_Wtime() - start < patience_seconds)
            sched_yield();
        else if (!done)
            nanosleep(&nap, NULL);
    }
    return KW_OK;
}

static kw_status post(void *data, const kw_message *messages, int count)
{
    kw_mpi_grid *grid = data;
    int code = MPI_SUCCESS;
    for (grid->posted = 0; grid->posted < count && code == MPI_SUCCESS; grid->posted++) {
        const kw_message *m = &messages[grid->posted];
        MPI_Request *request = &grid->requests[grid->posted];
        code = m->outgoing ? MPI_Isend(m->data, (int)m->bytes, MPI_BYTE, m->peer, GHOST_TAG,
                                       grid->communicator, request)
                           : MPI_Irecv(m->data, (int)m->bytes, MPI_BYTE, m->peer, GHOST_TAG,
                                       grid->communicator, request);
    }
    return kwi_mpi_check(code);
}

static kw_status wait_for_messages(void *data)
{
    kw_mpi_grid *grid = data;
    return kwi_mpi_await(grid->requests, grid->posted);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void combine_records(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void)type;
    if (*count)
        kw_partition_combine(earlier, later);
}

/* A record is one element, so that MPI cannot cut it up. Every run begins with one, which makes
 * this the place to refuse a thread. */
static kw_status combine(void *data, void *record, size_t bytes)
{
    const kw_mpi_grid *grid = data;
    kw_status status = kwi_mpi_check_communicator(grid->communicator);
    if (status || grid->size == 1)
        return status;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_Type_contiguous((int)bytes, MPI_BYTE, &type);
    if (code == MPI_SUCCESS)
        code = MPI_Type_commit(&type);
    if (code == MPI_SUCCESS)
        code = MPI_Iallreduce(MPI_IN_PLACE, record, 1, type, grid->combiner, grid->communicator,
                              &request);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): kwi_mpi_await completes it */
    status = code == MPI_SUCCESS ? kwi_mpi_await(&request, 1) : kwi_mpi_check(code);
    if (type != MPI_DATATYPE_NULL)
        MPI_Type_free(&type);
    return status;
}

kw_status kwi_mpi_partition(kw_mpi_grid *grid, kw_mpi_grid *home)
{
    kw_blocks blocks = {.global = grid->global};
    for (int axis = 0; axis < 3; axis++) {
        blocks.count[axis] = grid->blocks[axis];
        blocks.place[axis] = grid->place[axis];
        blocks.periodic[axis] = grid->periodic[axis];
    }
    grid->requests = calloc(2 * (size_t)grid->size, sizeof(MPI_Request));
    if (!grid->requests)
        return kwi_mpi_out_of_memory();
    const kw_status status = kwi_mpi_check(MPI_Op_create(combine_records, 0, &grid->combiner));
    if (status)
        return status;
    const kw_transport transport = {home, post, wait_for_messages, combine};
    grid->partition = kw_partition_new(grid->context, &blocks, &transport);
    return grid->partition ? KW_OK : KW_ERROR_MEMORY;
}

kw_sequence *kw_mpi_sequence_new(kw_mpi_grid *grid, const char *name)
{
    if (kwi_mpi_enter(grid))
        return kw_partition_sequence_new(NULL, name); /* whose users keep the message */
    kw_sequence *sequence = kw_partition_sequence_new(grid->partition, name);
    if (!kw_mpi_agree(grid->communicator, sequence ? KW_OK : KW_ERROR_MEMORY))
        return sequence;
    kw_sequence_free(sequence);
    return kw_partition_sequence_new(NULL, name);
}

kw_status kw_mpi_evaluate(kw_mpi_grid *grid, const char *text)
{
    kw_sequence *once = kw_mpi_sequence_new(grid, NULL);
    kw_sequence_tiling(once, false);
    kw_sequence_formula(once, text); /* a mistake sticks, and the run tells all ranks of it */
    const kw_status status = kw_sequence_run(once, 1);
    kw_sequence_free(once);
    return status;
}
