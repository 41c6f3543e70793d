#include "ir/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int64_t kwg_shape_begin(const kw_shape *shape, int axis)
{
    return axis == KWG_COMPONENT_AXIS ? 0 : -(int64_t)shape->halo[axis];
}

int64_t kwg_shape_end(const kw_shape *shape, int axis)
{
    return axis == KWG_COMPONENT_AXIS ? shape->components : shape->extent[axis] + shape->halo[axis];
}

int64_t kwg_shape_cells(const kw_shape *shape)
{
    int64_t cells = 1;
    for (int axis = 0; axis < 4; axis++)
        if (__builtin_mul_overflow(cells, kwg_shape_end(shape, axis) - kwg_shape_begin(shape, axis),
                                   &cells))
            return INT64_MAX;
    return cells;
}

static void add_number(kwg_phrase *phrase, const char *before, int64_t number, const char *after)
{
    const size_t used = strlen(phrase->text);
    snprintf(phrase->text + used, sizeof phrase->text - used, "%s%" PRId64 "%s", before, number,
             after);
}

kwg_phrase kwg_describe_shape(const kw_shape *shape)
{
    kwg_phrase phrase = {""};
    bool even_halo = true;
    for (int axis = 0; axis < shape->rank && axis < 3; axis++) {
        add_number(&phrase, axis ? " x " : "", shape->extent[axis], "");
        even_halo &= shape->halo[axis] == shape->halo[0];
    }
    if (even_halo && shape->halo[0])
        add_number(&phrase, ", halo ", shape->halo[0], "");
    for (int axis = 0; !even_halo && axis < shape->rank && axis < 3; axis++)
        add_number(&phrase, axis ? " x " : ", halo ", shape->halo[axis], "");
    if (shape->components != 1)
        add_number(&phrase, ", ", shape->components, " components");
    return phrase;
}

kwg_phrase kwg_describe_name(const char *name, const char *kind)
{
    kwg_phrase phrase;
    if (name && *name)
        snprintf(phrase.text, sizeof phrase.text, "'%.120s'", name);
    else
        snprintf(phrase.text, sizeof phrase.text, "an unnamed %s", kind);
    return phrase;
}

int64_t kwg_box_points(const kwg_box *box)
{
    const kw_shape shape = {3, 1, {box->count[0], box->count[1], box->count[2]}, {0}, {0}};
    return box->count[0] && box->count[1] && box->count[2] ? kwg_shape_cells(&shape) : 0;
}

kwg_layout kwg_view_layout(const kwg_target *target, kwg_layout root, const kwg_object *view)
{
    const int64_t size = kwg_type_size(view->type);
    for (int axis = 0; axis < 4; axis++) {
        root.origin += view->first[axis] * root.stride[axis] * size;
        root.stride[axis] *= view->step[axis];
    }
    root.aligned &= view->step[0] == 1 && view->first[0] * size % kwg_row_alignment(target) == 0;
    return root;
}

int64_t kwg_row_alignment(const kwg_target *target)
{
    return target->schedule == KWG_GRID ? 128 : 64;
}

int64_t kwg_pack(kw_type type, uint64_t bits)
{
    uint32_t single;
    if (type != KW_F32)
        return (int64_t)bits;
    kwg_store_constant(&single, KW_F32, bits);
    return single;
}

uint64_t kwg_unpack(kw_type type, int64_t packed)
{
    const uint32_t single = (uint32_t)packed;
    return type == KW_F32 ? kwg_load_constant(&single, KW_F32) : (uint64_t)packed;
}
