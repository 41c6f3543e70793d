/* For a library that spreads one grid over several processes, as libkernweave-mpi does. Programs
 * use that library, and do not include this header.
 *
 * The library says where this process's block lies, and carries messages. The core then finds what
 * to send and when. */
#ifndef KERNWEAVE_PARTITION_H
#define KERNWEAVE_PARTITION_H

#include "base.h"
#include "shape.h"

KW_BEGIN

typedef struct kw_partition kw_partition;

/* Along an axis, blocks differ by at most one cell, and the longer ones come first. Ranks number
 * the blocks along i fastest. Axes past the shape's rank have one block. */
typedef struct kw_blocks {
    kw_shape global;
    int32_t count[3];
    int32_t place[3]; /* of this process's block */
    bool periodic[3];
} kw_blocks;

typedef struct kw_message {
    void *data;
    size_t bytes;
    int32_t peer; /* never this rank */
    bool outgoing;
} kw_message;

/* Each function returns KW_OK, or sets an error. */
typedef struct kw_transport {
    void *data;
    /* Starts at most one message to and from each peer; and waits for those. */
    kw_status (*post)(void *data, const kw_message *messages, int count);
    kw_status (*wait)(void *data);
    /* Called by all ranks with records of one size. Gives each the same record: all of them,
     * combined by kw_partition_combine in the order of the ranks. */
    kw_status (*combine)(void *data, void *record, size_t bytes);
} kw_transport;

/* Says that so many processes, each with as many cores as this one, share the node. On a CPU,
 * KW_PROPERTY_CACHE becomes this one's share. */
KW_API kw_status kw_partition_share_cache(kw_context *context, int processes);

/* From now on, random numbers in kernels on arrays of the block's extents are those of the global
 * cells. NULL on failure. */
KW_API kw_partition *kw_partition_new(kw_context *context, const kw_blocks *blocks,
                                      const kw_transport *transport);

/* It comes before kw_close. The partition's sequences then refuse to run. */
KW_API void kw_partition_free(kw_partition *partition);

/* The block's shape, which makes an array a part of a field; and a shape that is marked as the same
 * on every rank. */
KW_API kw_shape kw_partition_shape(const kw_partition *partition);
KW_API kw_shape kw_partition_shared(kw_shape shape);

/* Refuses an array that is another grid's, or that could be either a part or shared. */
KW_API kw_status kw_partition_is_part(const kw_partition *partition, const kw_array *array,
                                      bool *is_part);

/* A sequence whose steps mean what they would on the whole grid. All ranks record it alike, and set
 * it up and run it together. NULL on failure. */
KW_API kw_sequence *kw_partition_sequence_new(kw_partition *partition, const char *name);

/* Combines the record of some ranks into that of the ranks after them. It is associative. */
KW_API void kw_partition_combine(const void *earlier, void *later);

KW_END

#endif
