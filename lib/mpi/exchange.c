/* Halo exchange for plain kernels. Every message goes straight from the block that owns the cells,
 * so one round serves faces, corners, and halos wider than a block. */
#include "grid.h"

#include <limits.h>
#include <stdlib.h>

enum { HALO_TAG = 1 };

typedef struct message {
    int peer;
    bool outgoing;
    int64_t begin[3], end[3]; /* in this rank's array */
    size_t bytes;
    void *data;
} message;

typedef struct kwi_exchange {
    const kw_mpi_grid *grid;
    kw_array *array;
    message *messages;
    MPI_Request *requests;
    int count;
} kwi_exchange;

/* The cells of block `owner` that lie in block `user` or its halo, along one axis and in this
 * rank's indices. The blocks at the ends of an axis that is not periodic own its global halo. */
static void shared_cells(const kwi_exchange *exchange, int axis, int64_t owner, int64_t user,
                         message *m)
{
    const kw_mpi_grid *grid = exchange->grid;
    const int64_t halo = kw_array_shape(exchange->array).halo[axis];
    const int64_t outer = grid->periodic[axis] ? 0 : halo;
    const int64_t owned_begin = kwi_mpi_block_start(grid, axis, owner) - (owner == 0 ? outer : 0);
    const int64_t owned_end =
        kwi_mpi_block_start(grid, axis, owner + 1) + (owner + 1 == grid->blocks[axis] ? outer : 0);
    const int64_t used_begin = kwi_mpi_block_start(grid, axis, user) - halo;
    const int64_t used_end = kwi_mpi_block_start(grid, axis, user + 1) + halo;
    const int64_t origin = kwi_mpi_block_start(grid, axis, grid->place[axis]);
    m->begin[axis] = (owned_begin > used_begin ? owned_begin : used_begin) - origin;
    m->end[axis] = (owned_end < used_end ? owned_end : used_end) - origin;
}

/* The message whose sender is `distance` blocks from its receiver; 0 bytes if there is none. */
static message describe(const kwi_exchange *exchange, const int64_t distance[3], bool outgoing)
{
    const kw_mpi_grid *grid = exchange->grid;
    message m = {.outgoing = outgoing};
    m.bytes = kw_type_size(kw_array_type(exchange->array)) *
              (size_t)kw_array_shape(exchange->array).components;
    int64_t peer[3];
    for (int axis = 0; axis < 3; axis++) {
        const int64_t self = grid->place[axis];
        peer[axis] = outgoing ? self - distance[axis] : self + distance[axis];
        shared_cells(exchange, axis, outgoing ? self : peer[axis], outgoing ? peer[axis] : self,
                     &m);
        const bool exists =
            grid->periodic[axis] || (peer[axis] >= 0 && peer[axis] < grid->blocks[axis]);
        m.bytes *=
            exists && m.end[axis] > m.begin[axis] ? (size_t)(m.end[axis] - m.begin[axis]) : 0;
    }
    m.peer = kwi_mpi_rank_at(grid, peer);
    return m;
}

static kw_status add_message(kwi_exchange *exchange, message m)
{
    if (m.bytes == 0)
        return KW_OK;
    if (m.bytes > INT_MAX)
        return kwi_mpi_fail(KW_ERROR_LIMIT,
                            "a face of the halo has %zu bytes, and a message at most %d", m.bytes,
                            INT_MAX);
    m.data = calloc(1, m.bytes);
    if (!m.data)
        return kwi_mpi_out_of_memory();
    exchange->requests[exchange->count] = MPI_REQUEST_NULL;
    exchange->messages[exchange->count++] = m;
    return KW_OK;
}

/* How many blocks, this one and those on both sides, the halo can touch along each axis. */
static size_t count_spans(const kwi_exchange *exchange, int64_t span[3])
{
    const kw_mpi_grid *grid = exchange->grid;
    size_t product = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t shortest = grid->global.extent[axis] / grid->blocks[axis];
        span[axis] =
            2 * ((kw_array_shape(exchange->array).halo[axis] + shortest - 1) / shortest) + 1;
        product *= (size_t)span[axis];
    }
    return product;
}

/* Both ends list their messages by distance, so several between the same two ranks pair up. */
static kw_status list_messages(kwi_exchange *exchange)
{
    int64_t span[3];
    const size_t places = count_spans(exchange, span);
    if (places > INT_MAX / 2)
        return kw_error_set(KW_ERROR_LIMIT, "the halo reaches more than 2^30 blocks");
    exchange->messages = calloc(2 * places, sizeof(message));
    exchange->requests = calloc(2 * places, sizeof(MPI_Request));
    if (!exchange->messages || !exchange->requests)
        return kwi_mpi_out_of_memory();
    kw_status status = KW_OK;
    for (int64_t n = 0; n < 2 * (int64_t)places && !status; n++) {
        const int64_t distance[] = {n % span[0] - span[0] / 2, n / span[0] % span[1] - span[1] / 2,
                                    n / span[0] / span[1] % span[2] - span[2] / 2};
        if (distance[0] || distance[1] || distance[2])
            status = add_message(exchange, describe(exchange, distance, n >= (int64_t)places));
    }
    return status;
}

static void close_exchange(const kwi_exchange *exchange)
{
    for (int n = 0; n < exchange->count; n++)
        free(exchange->messages[n].data);
    free(exchange->messages);
    free(exchange->requests);
}

/* Reads the outgoing cells, or writes the incoming ones. */
static kw_status copy_cells(kwi_exchange *exchange, bool outgoing)
{
    kw_status status = KW_OK;
    for (int n = 0; n < exchange->count && !status; n++) {
        const message *m = &exchange->messages[n];
        if (m->outgoing == outgoing)
            status = outgoing
                         ? kw_array_read_box(exchange->array, m->begin, m->end, m->data, m->bytes)
                         : kw_array_write_box(exchange->array, m->begin, m->end, m->data, m->bytes);
    }
    return status;
}

static kw_status post_messages(kwi_exchange *exchange)
{
    MPI_Comm communicator = exchange->grid->communicator;
    int code = MPI_SUCCESS;
    for (int n = 0; n < exchange->count && code == MPI_SUCCESS; n++) {
        const message *m = &exchange->messages[n];
        MPI_Request *request = &exchange->requests[n];
        code = m->outgoing ? MPI_Isend(m->data, (int)m->bytes, MPI_BYTE, m->peer, HALO_TAG,
                                       communicator, request)
                           : MPI_Irecv(m->data, (int)m->bytes, MPI_BYTE, m->peer, HALO_TAG,
                                       communicator, request);
    }
    return kwi_mpi_check(code);
}

kw_status kw_mpi_exchange(kw_mpi_grid *grid, kw_array *array)
{
    kw_status status = kwi_mpi_agree_on_array(grid, array);
    if (status)
        return status;
    kwi_exchange exchange = {.grid = grid, .array = array};
    status = list_messages(&exchange);
    status = kw_mpi_agree(grid->communicator, status ? status : copy_cells(&exchange, true));
    if (!status) {
        status = post_messages(&exchange);
        const kw_status awaited = kwi_mpi_await(exchange.requests, exchange.count);
        status = status ? status : awaited;
        status = kw_mpi_agree(grid->communicator, status ? status : copy_cells(&exchange, false));
    }
    close_exchange(&exchange);
    return status;
}
