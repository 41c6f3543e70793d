#include "data/layout.h"

#include "base/shape.h"

#include <string.h>

enum {
    SHORTEST_PADDED_ROW = 32, /* cells */
    VECTOR_BYTES = 16,        /* a GPU may read the whole aligned vector around any cell */
    CACHE_WAY = 4096,         /* addresses this far apart compete for one set of the first level */
    MANY_ROWS = 32
};

/* Large components start an odd number of row alignments apart, in an odd number of pages, and so
 * spread over the cache sets. Whole buffers are staggered by another such number. */
enum { LARGE_COMPONENT = 64 << 10, STAGGER_CYCLE = 2 * CACHE_WAY, STAGGER = CACHE_WAY + 13 * 128 };

static int64_t round_up(int64_t bytes, int64_t multiple)
{
    return kwg_divide_up(bytes, multiple) * multiple;
}

static int64_t length_of(const kw_shape *shape, int axis)
{
    return kwg_shape_end(shape, axis) - kwg_shape_begin(shape, axis);
}

/* Pitches are in bytes, and `lead` bytes come before cell 0 of the first row. */
static void set_layout(kwg_layout *layout, const kw_shape *shape, int64_t size,
                       const int64_t pitch[4], int64_t lead)
{
    *layout = (kwg_layout){.origin = lead + shape->halo[1] * pitch[1] + shape->halo[2] * pitch[2]};
    for (int axis = 0; axis < 4; axis++)
        layout->stride[axis] = pitch[axis] / size;
}

/* A row's left halo lies at the end of the previous row's pitch, but never in one of its vectors.
 */
static int64_t row_pitch(const kw_shape *shape, int64_t size, int64_t alignment)
{
    const int64_t pitch = round_up(
        round_up(shape->halo[0] * size, VECTOR_BYTES) + kwg_shape_end(shape, 0) * size, alignment);
    return shape->rank > 1 && pitch % CACHE_WAY == 0 ? pitch + alignment : pitch;
}

/* Planes that are a whole number of rows apart can be transferred together. */
static int64_t plane_pitch(const kw_shape *shape, int64_t row, int64_t alignment)
{
    const int64_t rows = length_of(shape, 1);
    if (shape->rank < 3 || !rows || rows * row % CACHE_WAY)
        return rows * row;
    return rows * row + (rows >= MANY_ROWS ? row : alignment);
}

static int64_t component_pitch(const kw_shape *shape, int64_t bytes, int64_t alignment)
{
    if (shape->components == 1 || !bytes)
        return bytes;
    if (bytes >= LARGE_COMPONENT)
        return round_up(bytes - STAGGER, STAGGER_CYCLE) + STAGGER;
    return bytes % CACHE_WAY ? bytes : bytes + alignment;
}

int64_t kwi_layout_padded(kwg_layout *layout, const kwg_target *target, kw_type type,
                          const kw_shape *shape)
{
    const int64_t size = kwg_type_size(type);
    const int64_t alignment = kwg_row_alignment(target);
    const bool aligned = shape->extent[0] >= SHORTEST_PADDED_ROW;
    int64_t pitch[4] = {size};
    pitch[1] = aligned ? row_pitch(shape, size, alignment) : length_of(shape, 0) * size;
    pitch[2] = aligned ? plane_pitch(shape, pitch[1], alignment) : length_of(shape, 1) * pitch[1];
    const int64_t component = length_of(shape, 2) * pitch[2];
    pitch[3] = component_pitch(shape, component, alignment);

    const int64_t halo = shape->halo[0] * size;
    const int64_t lead = aligned ? round_up(halo, alignment) : halo;
    set_layout(layout, shape, size, pitch, lead);
    layout->aligned = aligned;
    return (aligned ? lead : 0) + (shape->components - 1) * pitch[3] + component;
}

int64_t kwi_layout_dense(kwg_layout *layout, kw_type type, const kw_shape *shape)
{
    int64_t pitch[4] = {kwg_type_size(type)};
    for (int axis = 1; axis < 4; axis++)
        pitch[axis] = pitch[axis - 1] * length_of(shape, axis - 1);
    set_layout(layout, shape, pitch[0], pitch, shape->halo[0] * pitch[0]);
    return shape->components * pitch[3];
}

int64_t kwi_layout_interleaved(kwg_layout *layout, kw_type type, const kw_shape *shape,
                               uint64_t cell_stride)
{
    int64_t room = KWI_MAX_CELLS;
    for (int axis = 0; axis < 3; axis++)
        room /= kwg_max(1, length_of(shape, axis));
    if (cell_stride > (uint64_t)room)
        return -1;

    const int64_t size = kwg_type_size(type);
    int64_t pitch[4] = {(int64_t)cell_stride * size, 0, 0, size};
    pitch[1] = pitch[0] * length_of(shape, 0);
    pitch[2] = pitch[1] * length_of(shape, 1);
    set_layout(layout, shape, size, pitch, shape->halo[0] * pitch[0]);

    /* The rest of the last struct is not known to be there. */
    const int64_t structs = pitch[2] * length_of(shape, 2);
    return structs ? structs - pitch[0] + shape->components * size : 0;
}

bool kwi_layout_is_aligned(const kwg_layout *layout, const kwg_target *target, kw_type type,
                           const kw_shape *shape, int64_t bytes)
{
    const int64_t alignment = kwg_row_alignment(target);
    for (int axis = 1; axis < 4; axis++)
        if (length_of(shape, axis) > 1 && layout->stride[axis] * kwg_type_size(type) % alignment)
            return false;
    return layout->stride[0] == 1 && layout->origin % alignment == 0 && bytes % VECTOR_BYTES == 0;
}

bool kwi_layout_equal(const kwg_layout *a, const kwg_layout *b)
{
    return a->origin == b->origin && a->aligned == b->aligned &&
           !memcmp(a->stride, b->stride, sizeof a->stride);
}
