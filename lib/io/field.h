/* A field is an array as a file sees it: whole, though ranks may each hold a block. It moves to and
 * from the one process that has the file, the leader, in pieces that stay in the cache.
 *
 * A function that takes `ranks` is collective, and gives every rank the same status. One that also
 * takes a status does nothing but pass it on if it is a failure on any rank. */
#ifndef KWI_IO_FIELD_H
#define KWI_IO_FIELD_H

#include "messages.h"

enum { KWI_PIECE_CELLS = 1 << 17, KWI_PIECE_BYTES = KWI_PIECE_CELLS * 8, KWI_COMPONENT = 3 };

/* Along i, j, k and the components. */
typedef struct kwi_cells {
    int64_t begin[4], end[4];
} kwi_cells;

typedef struct kwi_field {
    kw_array *array;
    kw_type type;
    kw_shape shape;
    bool split; /* `array` is this rank's block of it */
} kwi_field;

/* The processes that share a call. */
typedef struct kwi_ranks kwi_ranks;
struct kwi_ranks {
    bool leads;
    kw_status (*agree)(const kwi_ranks *ranks, kw_status status);
    kw_status (*compare)(const kwi_ranks *ranks, uint64_t value, bool *alike);
    kw_status (*broadcast)(const kwi_ranks *ranks, void *data, size_t bytes);

    /* Makes a field whole and `split`, if its array is a block. */
    kw_status (*join)(const kwi_ranks *ranks, kwi_field *field);

    /* Moves a piece of a split field. These four may fail on some ranks alone. */
    kw_status (*move)(const kwi_ranks *ranks, const kwi_field *field, const kwi_cells *piece,
                      void *data, bool to_leader);
};

bool kwi_io_leads(const kwi_ranks *ranks);
kw_status kwi_io_agree(const kwi_ranks *ranks, kw_status status);
kw_status kwi_io_broadcast(const kwi_ranks *ranks, kw_status status, void *data, size_t bytes);

/* Fails with `message` unless all ranks give one value. */
kw_status kwi_io_require_alike(const kwi_ranks *ranks, kw_status status, uint64_t value,
                               const char *message);

/* Refuses NULL, and an array whose cells the host cannot use now. It is not collective. */
kw_status kwi_io_check_array(kw_array *array);

kw_status kwi_field_of(const kwi_ranks *ranks, kw_array *array, kwi_field *field);

kwi_cells kwi_cells_of(const kw_shape *shape, bool halo);
size_t kwi_cells_count(const kwi_cells *cells);

/* Steps through `all` in memory order, by pieces of one component and at most `most` cells. Start
 * with a zeroed piece; false after the last. */
bool kwi_next_piece(const kwi_cells *all, int64_t most, kwi_cells *piece);

/* Moves a piece between this process's array and dense memory. */
kw_status kwi_io_transfer(kw_array *array, const kwi_cells *piece, void *data, bool read);

/* Every rank has room for the piece at `data`, and the leader's holds it. Only the leader reads a
 * field that is not split. */
kw_status kwi_field_read(const kwi_ranks *ranks, kw_status status, const kwi_field *field,
                         const kwi_cells *piece, void *data);
kw_status kwi_field_write(const kwi_ranks *ranks, kw_status status, const kwi_field *field,
                          const kwi_cells *piece, void *data);

#endif
