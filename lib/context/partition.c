#include "context/partition.h"

#include "base/shape.h"

/* Grids that are split alike have the same parts. The lowest bit says that there is a cut. */
static int32_t grid_mark(const kw_partition *partition)
{
    const kw_blocks *blocks = &partition->blocks;
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++)
        hash = kwg_mix(kwg_mix(hash, (uint64_t)blocks->global.extent[axis]),
                       (uint64_t)blocks->count[axis] << 32 | (uint64_t)blocks->place[axis]);
    return (int32_t)(hash >> 36 << 2 | 2) | (partition->size > 1);
}

/* A shape whose extents were assigned afterwards is no block any more. */
static int32_t extents_mark(const kw_shape *shape)
{
    uint64_t hash = (uint64_t)shape->rank;
    for (int axis = 0; axis < 3; axis++)
        hash = kwg_mix(hash, (uint64_t)shape->extent[axis]);
    return (int32_t)(hash >> 33);
}

static bool is_a_block(const kw_shape *shape)
{
    return shape->reserved[KWI_GRID_MARK] > 0 &&
           shape->reserved[KWI_EXTENTS_MARK] == extents_mark(shape);
}

static bool has_own_extents(const kw_partition *partition, const kw_shape *shape)
{
    return shape->rank == partition->blocks.global.rank &&
           !memcmp(shape->extent, partition->extent, sizeof shape->extent);
}

kw_shape kwi_block_shape(const kw_partition *partition)
{
    kw_shape shape = partition->blocks.global;
    memcpy(shape.extent, partition->extent, sizeof shape.extent);
    shape.reserved[KWI_GRID_MARK] = grid_mark(partition);
    shape.reserved[KWI_EXTENTS_MARK] = extents_mark(&shape);
    return shape;
}

bool kwi_is_part(const kw_partition *partition, const kw_shape *shape)
{
    return partition && has_own_extents(partition, shape) && is_a_block(shape) &&
           shape->reserved[KWI_GRID_MARK] == grid_mark(partition);
}

kw_shape kwi_whole_shape(const kw_partition *partition, kw_shape shape)
{
    if (kwi_is_part(partition, &shape))
        memcpy(shape.extent, partition->blocks.global.extent, sizeof shape.extent);
    return shape;
}

bool kwi_is_unmarked(const kw_shape *shape)
{
    return shape->reserved[KWI_GRID_MARK] != KWI_SHARED_MARK && !is_a_block(shape);
}

bool kwi_looks_like_part(const kw_partition *partition, const kw_shape *shape)
{
    return has_own_extents(partition, shape) && kwi_is_unmarked(shape);
}

/* Where blocks differ, extents that are the same on all ranks are a shared array's, and a run
 * refuses any others. On one rank the two meanings differ only in a periodic halo. */
const char *kwi_shape_doubt(const kw_partition *partition, const kw_shape *shape)
{
    if (is_a_block(shape) && shape->reserved[KWI_GRID_MARK] & 1 && !kwi_is_part(partition, shape))
        return "is a block of another grid, which is split differently";
    const kw_blocks *blocks = &partition->blocks;
    bool even = true, matters = partition->size > 1;
    for (int axis = 0; axis < 3; axis++) {
        even &= blocks->global.extent[axis] % blocks->count[axis] == 0;
        matters |= blocks->periodic[axis] && shape->halo[axis];
    }
    return even && matters && kwi_looks_like_part(partition, shape) ? KWI_BLOCK_OR_SHARED : NULL;
}
