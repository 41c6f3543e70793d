/* A grid that is spread over ranks, and this rank's block of it. An array whose shape is marked
 * as the block's is a *part* of a field on the whole grid. Extents alone cannot tell, since a table
 * may have the block's by chance. */
#ifndef KWI_PARTITION_H
#define KWI_PARTITION_H

#include "ir/unit.h"

#include <kernweave/partition.h>
#include <string.h>

struct kw_partition {
    kw_context *context;
    kw_blocks blocks;
    kw_transport transport;
    int64_t begin[3], extent[3]; /* of the block */
    int rank, size;
    kw_scalar *first_point; /* the number that a random draw gives the block's first cell */
    int references;
    bool freed;
    kw_partition *next; /* among the context's */
};

/* The global index of a block's first cell. Blocks go on past both ends, as on a periodic axis. */
static inline int64_t kwi_block_start(const kw_blocks *blocks, int axis, int64_t block)
{
    const int64_t cells = blocks->global.extent[axis], count = blocks->count[axis];
    const int64_t place = (block % count + count) % count;
    return (block - place) / count * cells + place * (cells / count) +
           kwg_min(place, cells % count);
}

/* A bit for each axis that has several blocks. */
static inline unsigned kwi_cut_axes(const kw_partition *partition)
{
    const int32_t *count = partition->blocks.count;
    return (unsigned)((count[0] > 1) | (count[1] > 1) << 1 | (count[2] > 1) << 2);
}

/* The block, marked as this grid's. */
kw_shape kwi_block_shape(const kw_partition *partition);

/* These two accept NULL, of which nothing is a part. */
bool kwi_is_part(const kw_partition *partition, const kw_shape *shape);
kw_shape kwi_whole_shape(const kw_partition *partition, kw_shape shape);

/* Whether it is marked neither as a block nor as shared; and has this block's extents too. */
bool kwi_is_unmarked(const kw_shape *shape);
bool kwi_looks_like_part(const kw_partition *partition, const kw_shape *shape);

/* Why it can be taken neither for a part nor as shared, to follow its owner's name; or NULL. */
const char *kwi_shape_doubt(const kw_partition *partition, const kw_shape *shape);

#define KWI_BLOCK_OR_SHARED                                                                        \
    "has a block's extents, but its shape does not say if it is one: use kw_mpi_shape(grid) "      \
    "for a part of a field, or kw_mpi_shared(shape) for what is the same on every rank"

#endif
