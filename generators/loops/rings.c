#include "loops/rings.h"

enum { CACHE_WAY = 4096 };

static int64_t in_lines(int64_t bytes)
{
    return kwg_divide_up(bytes, KWG_CACHE_LINE) * KWG_CACHE_LINE;
}

/* Rows that are a whole number of cache ways apart would compete for one set. */
static int64_t staggered(int64_t bytes)
{
    return bytes % (CACHE_WAY / 4) ? bytes : bytes + KWG_CACHE_LINE;
}

static int64_t lay_out(const kwg_unit *unit, const kwg_tiles *tiles, const kwg_ring *ring,
                       kwg_ring_layout *layout)
{
    const kwg_object *object = &unit->objects.at[ring->object];
    const kw_shape *shape = &object->shape;
    const int64_t size = kwg_type_size(object->type);
    *layout = (kwg_ring_layout){in_lines(shape->halo[0] * size), {1}, {-1, -1, -1}};
    int64_t pitch = staggered(layout->origin + in_lines(kwg_shape_end(shape, 0) * size));
    for (int axis = 1; axis < 3; axis++) {
        const int64_t all = kwg_shape_end(shape, axis) - kwg_shape_begin(shape, axis);
        const int64_t needed =
            ring->window[axis].high - ring->window[axis].low +
            (axis == tiles->rank - 1 ? tiles->front : kwg_widest_tile(&tiles->axis[axis]));
        int64_t length = 1;
        while (length < needed && length < all)
            length *= 2;
        layout->stride[axis] = pitch / size;
        if (length < all)
            layout->mask[axis] = length - 1;
        else
            layout->origin += shape->halo[axis] * pitch;
        pitch = staggered(pitch * kwg_min(length, all));
    }
    layout->stride[KWG_COMPONENT_AXIS] = pitch / size;
    return pitch * shape->components;
}

int64_t kwg_lay_out_rings(const kwg_unit *unit, const kwg_tiles *tiles, const kwg_tree *leaves,
                          const kwg_ring *ring, kwg_ring_layout *layout)
{
    int64_t bytes = 0;
    for (int index = 0; index < leaves->children.count; index++) {
        const kwg_stage *stage = leaves->children.at[index]->stage;
        const kwg_pipeline *pipeline = stage->pipeline;
        for (int n = 0; pipeline && stage == pipeline->stages.at[0] && n < pipeline->rings.count;
             n++) {
            kwg_ring_layout own;
            const int64_t size = lay_out(unit, tiles, &pipeline->rings.at[n], &own);
            own.origin += bytes;
            bytes += size;
            if (ring == &pipeline->rings.at[n])
                *layout = own;
        }
    }
    return bytes;
}
