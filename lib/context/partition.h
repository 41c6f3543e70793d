/* A grid that is spread over ranks, and this rank's block of it. An array of the block's extents is
 * a *part* of a field on the whole grid. */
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

/* These two accept NULL, of which nothing is a part. */
static inline bool kwi_is_part(const kw_partition *partition, const kw_shape *shape)
{
    return partition && shape->rank == partition->blocks.global.rank &&
           !memcmp(shape->extent, partition->extent, sizeof shape->extent);
}

static inline kw_shape kwi_whole_shape(const kw_partition *partition, kw_shape shape)
{
    if (kwi_is_part(partition, &shape))
        memcpy(shape.extent, partition->blocks.global.extent, sizeof shape.extent);
    return shape;
}

#endif
