/* The host's access to arrays: reads, writes, maps, swaps and OpenCL handles. */
#include "data/array.h"

#include "base/error.h"
#include "context/context.h"
#include "data/layout.h"

#include <inttypes.h>
#include <string.h>

static kw_status check_lasting(const kw_array *array)
{
    if (!array->temporary)
        return KW_OK;
    return kwi_fail(KW_ERROR_ARGUMENT,
                    "%s is a temporary, which only kernels can use: make it with kw_array_new",
                    array->label.text);
}

kw_status kwi_array_check_cells(const kw_array *array)
{
    const kw_status status = check_lasting(array);
    return status ? status : kwi_context_check_real(array->symbol.context, "hold an array's cells");
}

kw_status kwi_array_check_unmapped(const kw_array *array)
{
    const kwi_storage *storage = array->root->storage;
    if (!storage || !storage->maps)
        return KW_OK;
    return kwi_fail(KW_ERROR_STATE, "the storage of %s is mapped: call kw_array_unmap first",
                    array->label.text);
}

/* `begin` and `end` are within the array, and have an entry for each of its axes. */
static kwi_box box_of(const kw_array *array, const int64_t *begin, const int64_t *end)
{
    const kw_shape *shape = &array->symbol.shape;
    const kwg_layout layout = kwi_array_layout(array);
    const int64_t size = kwg_type_size(array->symbol.type);
    kwi_box box = {.element_size = (size_t)size, .count = {1, 1, 1, (size_t)shape->components}};
    int64_t offset = layout.origin;
    for (int axis = 0; axis < shape->rank; axis++) {
        offset += begin[axis] * layout.stride[axis] * size;
        box.count[axis] = (size_t)(end[axis] - begin[axis]);
    }
    for (int axis = 0; axis < 4; axis++)
        box.stride[axis] = (size_t)(layout.stride[axis] * size);
    box.offset = (size_t)offset;
    return box;
}

static kwi_box interior_of(const kw_array *array)
{
    static const int64_t zeros[3];
    return box_of(array, zeros, array->symbol.shape.extent);
}

static kw_status check_box(const kw_array *array, const int64_t *begin, const int64_t *end)
{
    const kw_shape *shape = &array->symbol.shape;
    if (!begin || !end)
        return kwi_fail(KW_ERROR_ARGUMENT, "a corner of the box in %s is NULL", array->label.text);
    for (int axis = 0; axis < shape->rank; axis++)
        if (begin[axis] > end[axis] || begin[axis] < kwg_shape_begin(shape, axis) ||
            end[axis] > kwg_shape_end(shape, axis))
            return kwi_fail(
                KW_ERROR_BOUNDS,
                "from %" PRId64 " up to %" PRId64 " is not a range within axis %d of %s (%s)",
                begin[axis], end[axis], axis, array->label.text, kwg_describe_shape(shape).text);
    return KW_OK;
}

static kw_status check_host_data(const kw_array *array, const kwi_box *box, const void *host,
                                 size_t bytes)
{
    const size_t cells = box->count[0] * box->count[1] * box->count[2] * box->count[3];
    if (bytes != cells * box->element_size)
        return kwi_fail(
            KW_ERROR_SHAPE, "%zu bytes were given for %zu %s cells of %s, which take %zu", bytes,
            cells, kwg_type_name(array->symbol.type), array->label.text, cells * box->element_size);
    if (!host && bytes)
        return kwi_fail(KW_ERROR_ARGUMENT, "the host memory for %s is NULL", array->label.text);
    return KW_OK;
}

kw_status kwi_array_check_transfer(const kw_array *array, const void *host, size_t bytes)
{
    const kwi_box box = interior_of(array);
    const kw_status status = check_lasting(array);
    return status ? status : check_host_data(array, &box, host, bytes);
}

static kw_status begin_transfer(const kw_array *array, const int64_t *begin, const int64_t *end,
                                const void *host, size_t bytes, kwi_box *box)
{
    if (kwi_array_enter(array) || kwi_array_check_cells(array) || check_box(array, begin, end))
        return kwi_last_status();
    *box = box_of(array, begin, end);
    const kw_status status = check_host_data(array, box, host, bytes);
    return status ? status : kwi_array_check_unmapped(array);
}

kw_status kw_array_write_box(kw_array *array, const int64_t *begin, const int64_t *end,
                             const void *host, size_t bytes)
{
    kwi_box box;
    if (begin_transfer(array, begin, end, host, bytes, &box) ||
        kwi_buffer_write(&array->symbol.context->device, &array->root->storage->buffer, &box, host))
        return kwi_last_status();
    return kwi_context_report(array->symbol.context);
}

kw_status kw_array_read_box(kw_array *array, const int64_t *begin, const int64_t *end, void *host,
                            size_t bytes)
{
    kwi_box box;
    if (begin_transfer(array, begin, end, host, bytes, &box) ||
        kwi_buffer_read(&array->symbol.context->device, &array->root->storage->buffer, &box, host))
        return kwi_last_status();
    return kwi_context_report(array->symbol.context);
}

kw_status kw_array_write(kw_array *array, const void *host, size_t bytes)
{
    const kw_shape shape = kw_array_shape(array);
    return kw_array_write_box(array, (const int64_t[3]){0}, shape.extent, host, bytes);
}

kw_status kw_array_read(kw_array *array, void *host, size_t bytes)
{
    const kw_shape shape = kw_array_shape(array);
    return kw_array_read_box(array, (const int64_t[3]){0}, shape.extent, host, bytes);
}

kw_status kwi_array_store(kw_array *array, const void *host)
{
    const kwi_box box = interior_of(array);
    return kwi_buffer_write(&array->symbol.context->device, &array->root->storage->buffer, &box,
                            host);
}

kw_status kwi_array_load(kw_array *array, void *host)
{
    const kwi_box box = interior_of(array);
    return kwi_buffer_read(&array->symbol.context->device, &array->root->storage->buffer, &box,
                           host);
}

static kw_status begin_map(kw_array *array)
{
    kw_context *context = array->symbol.context;
    kwi_storage *storage = array->root->storage;
    if (array->mapped)
        return kwi_fail(KW_ERROR_STATE, "%s is mapped already", array->label.text);
    if (kwi_context_report(context) ||
        (!storage->maps && kwi_buffer_map(&context->device, &storage->buffer, &storage->mapping)))
        return kwi_last_status();
    array->mapped = true;
    storage->maps++;
    context->maps++;
    return KW_OK;
}

void *kw_array_map(kw_array *array, int64_t strides[4])
{
    if (kwi_array_enter(array) || kwi_array_check_cells(array) || begin_map(array))
        return NULL;
    const kwg_layout layout = kwi_array_layout(array);
    if (strides)
        memcpy(strides, layout.stride, sizeof layout.stride);
    return array->root->storage->mapping + layout.origin;
}

kw_status kwi_array_end_map(kw_array *array)
{
    if (!array->mapped)
        return KW_OK;
    kw_context *context = array->symbol.context;
    kwi_storage *storage = array->root->storage;
    array->mapped = false;
    context->maps--;
    if (--storage->maps)
        return KW_OK;
    return kwi_buffer_unmap(&context->device, &storage->buffer, storage->mapping);
}

kw_status kw_array_unmap(kw_array *array)
{
    if (kwi_array_enter(array))
        return kwi_last_status();
    if (!array->mapped)
        return kwi_fail(KW_ERROR_STATE, "%s is not mapped", array->label.text);
    return kwi_array_end_map(array);
}

kw_status kwi_array_check_pair(const kw_array *a, const kw_array *b, const char *verb,
                               bool same_halo)
{
    const kwi_symbol *one = &a->symbol;
    const kwi_symbol *other = &b->symbol;
    if (one->context != other->context)
        return kwi_fail(KW_ERROR_ARGUMENT, "cannot %s: %s and %s belong to different contexts",
                        verb, a->label.text, b->label.text);
    if (one->type != other->type)
        return kwi_fail(KW_ERROR_ARGUMENT, "cannot %s: %s is of type %s, and %s of type %s", verb,
                        a->label.text, kwg_type_name(one->type), b->label.text,
                        kwg_type_name(other->type));
    const kw_shape left = same_halo ? one->shape : kw_halo(one->shape, 0);
    const kw_shape right = same_halo ? other->shape : kw_halo(other->shape, 0);
    if (memcmp(&left, &right, offsetof(kw_shape, reserved)) != 0)
        return kwi_fail(KW_ERROR_SHAPE, "cannot %s: %s is %s, and %s is %s", verb, a->label.text,
                        kwg_describe_shape(&one->shape).text, b->label.text,
                        kwg_describe_shape(&other->shape).text);
    return KW_OK;
}

static kw_status check_swappable(const kw_array *array)
{
    if (array->root != array)
        return kwi_fail(KW_ERROR_ARGUMENT, "cannot swap %s, which is a view: swap its parent",
                        array->label.text);
    return check_lasting(array);
}

kw_status kwi_array_check_swap(const kw_array *a, const kw_array *b)
{
    if (check_swappable(a) || check_swappable(b))
        return kwi_last_status();
    return kwi_array_check_pair(a, b, "swap", true);
}

/* Whether kernels work on the buffer's host memory. A description's buffers have none yet. */
static bool is_used_in_place(const kwi_device *device, const kwi_buffer *buffer)
{
    return device->target.host_memory && (buffer->host || !device->context);
}

bool kwi_swap_is_regular(const kw_array *a, const kw_array *b)
{
    const kwi_buffer *one = &a->storage->buffer;
    const kwi_buffer *other = &b->storage->buffer;
    const kwi_device *device = &a->symbol.context->device;
    const bool alike = (one->wrapped == other->wrapped && !one->host == !other->host) ||
                       (is_used_in_place(device, one) && is_used_in_place(device, other));
    return alike && kwi_layout_equal(&a->layout, &b->layout) &&
           !kwi_storage_is_shared(a->storage) && !kwi_storage_is_shared(b->storage);
}

void kwi_array_exchange(kw_array *a, kw_array *b)
{
    if (a == b)
        return;
    /* A plan that has only one of the two must learn that it has a wrap, and so has to wait. */
    if (!kwi_swap_is_regular(a, b) || a->storage->buffer.wrapped != b->storage->buffer.wrapped) {
        kwi_context_stamp(a->symbol.context, &a->changed);
        kwi_context_stamp(b->symbol.context, &b->changed);
    }
    kwi_storage_exchange(a, b);
}

kw_status kw_array_swap(kw_array *a, kw_array *b)
{
    if (kwi_array_enter(a) || kwi_array_enter(b) || kwi_array_check_swap(a, b) ||
        kwi_array_check_unmapped(a) || kwi_array_check_unmapped(b))
        return kwi_last_status();
    kwi_array_exchange(a, b);
    return KW_OK;
}

cl_mem kw_array_cl(kw_array *array, int64_t *origin, int64_t strides[4])
{
    if (kwi_array_enter(array) || kwi_array_check_cells(array))
        return NULL;
    const kwi_buffer *buffer = &array->root->storage->buffer;
    if (buffer->wrapped) {
        kwi_fail(KW_ERROR_ARGUMENT, "%s wraps host memory, and has no OpenCL buffer to hand out",
                 array->label.text);
        return NULL;
    }
    const kwg_layout layout = kwi_array_layout(array);
    if (origin)
        *origin = layout.origin / kwg_type_size(array->symbol.type);
    if (strides)
        memcpy(strides, layout.stride, sizeof layout.stride);
    return buffer->handle;
}
