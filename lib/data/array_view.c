/* Views, and the description of any array by way of its root. */
#include "data/array.h"

#include "base/error.h"
#include "base/shape.h"
#include "context/context.h"

#include <inttypes.h>
#include <string.h>

static kw_status check_viewable(const kw_array *parent)
{
    if (parent->temporary)
        return kwi_fail(KW_ERROR_ARGUMENT, "%s is a temporary, which has no views",
                        parent->label.text);
    return KW_OK;
}

/* Without overflow for any `first`, and for a `step` within its limit. */
static bool lies_within(const kw_shape *view, const kw_shape *parent, int axis, int64_t first,
                        int64_t step)
{
    const int64_t begin = kwg_shape_begin(parent, axis);
    const int64_t end = kwg_shape_end(parent, axis);
    if (first < begin || first > end)
        return false;
    if (kwg_shape_begin(view, axis) == kwg_shape_end(view, axis))
        return true;
    return first + kwg_shape_begin(view, axis) * step >= begin &&
           first + (kwg_shape_end(view, axis) - 1) * step < end;
}

static kw_status set_axis(kw_array *view, const kw_array *parent, int axis, int64_t first,
                          int64_t step)
{
    const kw_shape *shape = &view->symbol.shape;
    if (step < 1 || step > KWG_MAX_STEP / parent->step[axis])
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "the step along axis %d is %" PRId64 "; it must be 1 to %" PRId64, axis,
                        step, KWG_MAX_STEP / parent->step[axis]);
    if (!lies_within(shape, &parent->symbol.shape, axis, first, step))
        return kwi_fail(KW_ERROR_BOUNDS,
                        "a view of %s from cell %" PRId64 " by steps of %" PRId64
                        " leaves %s (%s) along axis %d",
                        kwg_describe_shape(shape).text, first, step, parent->label.text,
                        kwg_describe_shape(&parent->symbol.shape).text, axis);

    /* A step that is never taken could overflow a stride. */
    const bool steps = kwg_shape_end(shape, axis) - kwg_shape_begin(shape, axis) > 1;
    view->first[axis] = parent->first[axis] + first * parent->step[axis];
    view->step[axis] = steps ? step * parent->step[axis] : 1;
    return KW_OK;
}

static kw_status set_window(kw_array *view, const kw_array *parent, const int64_t *first,
                            const int64_t *step)
{
    const kw_shape *shape = &view->symbol.shape;
    const kw_shape *whole = &parent->symbol.shape;
    if (shape->rank != whole->rank || shape->components != whole->components)
        return kwi_fail(KW_ERROR_SHAPE, "the shape %s lacks the rank and components of %s (%s)",
                        kwg_describe_shape(shape).text, parent->label.text,
                        kwg_describe_shape(whole).text);
    for (int axis = 0; axis < shape->rank; axis++)
        if (set_axis(view, parent, axis, first ? first[axis] : 0, step ? step[axis] : 1))
            return kwi_last_status();
    return KW_OK;
}

static kw_array *begin_view(kw_array *parent, const char *name, kw_shape shape)
{
    if (kwi_array_enter(parent) || check_viewable(parent))
        return parent ? kwi_symbol_unmade(parent->symbol.context, KWG_ARRAY, name)
                      : kwi_symbol_unmade_view(name);
    /* With its parent's extents, it is as much a block of a grid as that is. */
    const kw_shape *whole = &parent->symbol.shape;
    for (int n = KWI_GRID_MARK; n <= KWI_EXTENTS_MARK; n++)
        if (whole->reserved[KWI_GRID_MARK] == KWI_SHARED_MARK ||
            !memcmp(shape.extent, whole->extent, sizeof shape.extent))
            shape.reserved[n] = whole->reserved[n];
    kw_array *view = kwi_array_begin(parent->symbol.context, name, parent->symbol.type, shape);
    if (view) {
        view->root = parent->root;
        memcpy(view->first, parent->first, sizeof view->first);
        memcpy(view->step, parent->step, sizeof view->step);
    }
    return view;
}

kw_array *kw_array_view(kw_array *parent, const char *name, kw_shape shape, const int64_t *first,
                        const int64_t *step)
{
    kw_array *view = begin_view(parent, name, shape);
    return view ? kwi_array_end(view, name, set_window(view, parent, first, step)) : NULL;
}

static kw_status set_component(kw_array *view, const kw_array *parent, int component)
{
    const int components = parent->symbol.shape.components;
    if (component < 0 || component >= components)
        return kwi_fail(KW_ERROR_BOUNDS, "%s has components 0 to %d, and no component %d",
                        parent->label.text, components - 1, component);
    view->first[KWG_COMPONENT_AXIS] += component;
    return KW_OK;
}

kw_array *kw_array_component(kw_array *parent, const char *name, int component)
{
    kw_array *view = begin_view(parent, name, kw_components(kw_array_shape(parent), 1));
    return view ? kwi_array_end(view, name, set_component(view, parent, component)) : NULL;
}

kwg_layout kwi_array_layout(const kw_array *array)
{
    kwg_object view = {.type = array->symbol.type};
    memcpy(view.first, array->first, sizeof view.first);
    memcpy(view.step, array->step, sizeof view.step);
    return kwg_view_layout(&array->symbol.context->device.target, array->root->layout, &view);
}

int64_t kwi_array_room(const kw_array *root, int axis)
{
    return kwg_max(root->symbol.shape.halo[axis], root->storage->room[axis]);
}

kwi_storage *kwi_array_describe(const kw_array *array, kwg_object *object, kwg_memory *memory)
{
    const kwi_symbol *symbol = &array->symbol;
    kwi_storage *storage = array->root->storage;
    *object = (kwg_object){.kind = KWG_ARRAY,
                           .type = symbol->type,
                           .name = symbol->name,
                           .shape = symbol->shape,
                           .layout = kwi_array_layout(array),
                           .temporary = array->temporary};
    memcpy(object->first, array->first, sizeof object->first);
    memcpy(object->step, array->step, sizeof object->step);
    if (memory && storage)
        *memory = (kwg_memory){.shared = kwi_storage_is_shared(storage),
                               .bytes = (int64_t)storage->buffer.bytes};
    else if (memory)
        *memory = (kwg_memory){.bytes = array->bytes};
    return storage;
}
