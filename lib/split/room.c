/* Memory for ghost cells. A part keeps its shape, but if it needs more than its halo, it moves to
 * storage that is laid out for a wider one. */
#include "split/split.h"

#include <stdlib.h>

enum { SLAB_BYTES = 4 << 20 };

size_t kwi_parcel_bytes(const kwi_parcel *parcel)
{
    const kwi_symbol *symbol = &parcel->array->symbol;
    int64_t bytes = kwg_type_size(symbol->type) * (int64_t)symbol->shape.components;
    for (int axis = 0; axis < 3; axis++)
        bytes *= kwg_max(0, parcel->end[axis] - parcel->begin[axis]);
    return (size_t)bytes;
}

kw_status kwi_parcel_copy(const kwi_parcel *parcel, void *host, bool to_host)
{
    const kw_array *array = parcel->array;
    const int64_t size = kwg_type_size(array->symbol.type);
    kwi_box box = {.element_size = (size_t)size,
                   .count[3] = (size_t)array->symbol.shape.components};
    int64_t offset = array->layout.origin;
    for (int axis = 0; axis < 3; axis++) {
        offset += parcel->begin[axis] * array->layout.stride[axis] * size;
        box.count[axis] = (size_t)(parcel->end[axis] - parcel->begin[axis]);
    }
    for (int axis = 0; axis < 4; axis++)
        box.stride[axis] = (size_t)(array->layout.stride[axis] * size);
    box.offset = (size_t)offset;
    kwi_device *device = &array->symbol.context->device;
    return to_host ? kwi_buffer_read(device, &array->storage->buffer, &box, host)
                   : kwi_buffer_write(device, &array->storage->buffer, &box, host);
}

bool kwi_can_grow(const kw_array *root)
{
    const kwi_buffer *buffer = &root->storage->buffer;
    return !buffer->wrapped && (buffer->counted || !buffer->handle) &&
           !kwi_storage_is_shared(root->storage);
}

static kw_status copy_cells(kw_array *to, kw_array *from)
{
    const kw_shape *shape = &from->symbol.shape;
    const int last = shape->rank - 1;
    kwi_parcel slab = {.array = from};
    for (int axis = 0; axis < 3; axis++) {
        slab.begin[axis] = kwg_shape_begin(shape, axis);
        slab.end[axis] = axis == last ? slab.begin[axis] + 1 : kwg_shape_end(shape, axis);
    }
    const size_t layer = kwi_parcel_bytes(&slab), layers = SLAB_BYTES / layer + 1;
    void *host = malloc(layers * layer);
    kw_status status = host ? KW_OK : kwi_out_of_memory();
    for (; !status && slab.begin[last] < kwg_shape_end(shape, last);
         slab.begin[last] = slab.end[last]) {
        slab.end[last] = kwg_min(slab.begin[last] + (int64_t)layers, kwg_shape_end(shape, last));
        slab.array = from;
        status = kwi_parcel_copy(&slab, host, true);
        slab.array = to;
        status = status ? status : kwi_parcel_copy(&slab, host, false);
    }
    free(host);
    return status;
}

static kw_status grow(kw_array *root, const int64_t room[3])
{
    kw_shape shape = root->symbol.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.halo[axis] = (int32_t)kwg_max(room[axis], kwi_array_room(root, axis));
    kw_array *wide = kw_array_new(root->symbol.context, NULL, root->symbol.type, shape);
    if (!wide)
        return kwi_last_status();
    const kw_status status = copy_cells(wide, root);
    if (!status) {
        memcpy(wide->storage->room, shape.halo, sizeof shape.halo);
        kwi_array_exchange(root, wide);
        /* Its layout may be the same, but its size is not. */
        kwi_context_stamp(root->symbol.context, &root->changed);
    }
    kw_array_free(wide);
    return status;
}

static kw_status provide(kw_array *root, const int64_t room[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (room[axis] <= kwi_array_room(root, axis))
            continue;
        if (kwi_can_grow(root))
            return kwi_array_check_unmapped(root) ? kwi_last_status() : grow(root, room);
        return kwi_fail(KW_ERROR_BOUNDS,
                        "%s is in the caller's memory, and has no room for its neighbours' cells; "
                        "widen its halo to %d along %c",
                        root->label.text, (int)room[axis], "ijk"[axis]);
    }
    return KW_OK;
}

/* Arrays that are swapped get the same room, which also keeps their layouts alike. */
kw_status kwi_make_room(const kwi_split *split)
{
    const kwi_split_plan *plan = split->plan;
    for (int n = 0; n < plan->parts.count; n++)
        if (provide(plan->parts.at[n].array, plan->parts.at[n].room))
            return kwi_last_status();
    for (uint64_t epoch = 0; epoch != split->partition->context->epoch;) {
        epoch = split->partition->context->epoch;
        for (int n = 0; n < plan->stages.count; n++) {
            const kwi_step *step = &plan->stages.at[n].step;
            if (step->kind != KWI_SWAP)
                continue;
            int64_t room[3];
            for (int axis = 0; axis < 3; axis++)
                room[axis] =
                    kwg_max(kwi_array_room(step->array, axis), kwi_array_room(step->other, axis));
            if (provide(step->array, room) || provide(step->other, room))
                return kwi_last_status();
        }
    }
    return KW_OK;
}
