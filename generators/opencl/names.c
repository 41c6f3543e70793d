/* The names in a routine, and the declarations of what its body uses. */
#include "opencl/writer.h"

#include <string.h>

enum { NAME_LENGTH = 24 };

const char *kwg_identifier(kwg_writer *w, const char *stem, const char *name)
{
    char kept[NAME_LENGTH + 1] = "";
    for (size_t n = 0; name && name[n] && n < NAME_LENGTH; n++) {
        const char lower = (char)(name[n] | ('a' - 'A'));
        const bool plain = (lower >= 'a' && lower <= 'z') || (name[n] >= '0' && name[n] <= '9');
        kept[n] = (char)(plain ? name[n] : '_');
    }
    return *kept ? kwg_format(w->arena, "%s" KWG_NAME_BEGIN "_%s" KWG_NAME_END, stem, kept) : stem;
}

const char *kwg_unmarked(kwg_arena *arena, const char *text, bool named)
{
    char *plain = KWG_NEW(arena, char, strlen(text) + 1), *end = plain;
    for (bool in_name = false; *text; text += *text != '\0') {
        const size_t length = strcspn(text, KWG_NAME_BEGIN KWG_NAME_END);
        if (named || !in_name)
            end = (char *)memcpy(end, text, length) + length;
        text += length;
        in_name = *text == *KWG_NAME_BEGIN;
    }
    return plain;
}

const char *kwg_object_name(kwg_writer *w, int object)
{
    const kwg_object *described = &w->unit->objects.at[object];
    if (described->kind == KWG_TABLE)
        return kwg_define_table(w, object);
    return kwg_identifier(w,
                          kwg_format(w->arena, "%c%d", described->kind == KWG_SCALAR ? 's' : 'a',
                                     kwg_object_number(w->routine, object)),
                          described->name ? described->name : described->alias);
}

static const char *name_of(kwg_writer *w, const kwg_parameter *parameter)
{
    static const char *const names[] = {
        "begin",    "count",         "size",    "along",       "grid_begin", "grid_count",
        "blocks",   "first_partial", "totals",  "first_group", "row_shift",  "skew",
        "fault_id", "first_fault",   "literal", "origin",      "stride",     "mask",
        "extent",   "value",         "slot",    "target",      "version"};
    const kwg_parameter_kind kind = parameter->kind;
    const char *name = names[kind];
    if (kind < KWG_BLOCKS || (kind > KWG_ORIGIN && kind < KWG_SCALAR_VALUE))
        name = kwg_format(w->arena, "%s%d", name, parameter->axis);
    if (kind == KWG_LITERAL)
        return kwg_format(w->arena, "%s%d", name, (int)(parameter - w->routine->parameters.at));
    return kind < KWG_ORIGIN
               ? name
               : kwg_format(w->arena, "%s_%s", kwg_object_name(w, parameter->object), name);
}

const char *kwg_parameter_name(kwg_writer *w, kwg_parameter_kind kind, int object, int axis)
{
    return name_of(w, kwg_find_parameter(w->routine, kind, object, axis));
}

const char *kwg_variable_name(kwg_writer *w, int variable)
{
    const kwg_routine *routine = w->routine;
    const char *name = routine->variables.at[variable].name;
    for (int n = 0; !name; n++)
        if (routine->parameters.at[n].variable == variable)
            name = name_of(w, &routine->parameters.at[n]);
    return name;
}

const char *kwg_array_name(kwg_writer *w, int array)
{
    const kwg_array *described = &w->routine->arrays.at[array];
    return described->object ? kwg_object_name(w, described->object - 1) : described->name;
}

static void declare_array(kwg_writer *w, int object)
{
    const kwg_object *array = &w->unit->objects.at[object];
    const char *type = kwg_opencl_type(array->type);
    int buffer = 0;
    while (w->routine->buffers.at[buffer] != array->memory)
        buffer++;
    kwg_line(w->out, "__global %s *const %s = (__global %s *)(m%d + %s%s);", type,
             kwg_object_name(w, object), type, buffer, kwg_parameter_name(w, KWG_ORIGIN, object, 0),
             kwg_ring_of(w->routine->leaf->stage, object) ? " + rings" : "");
}

static void declare_scalar(kwg_writer *w, int object)
{
    const kw_type type = w->unit->objects.at[object].type;
    const char *slot = kwg_parameter_name(w, KWG_SCALAR_SLOT, object, 0);
    const char *bits = kwg_format(w->arena, "(%s < 0 ? %s : slots[%s])", slot,
                                  kwg_parameter_name(w, KWG_SCALAR_VALUE, object, 0), slot);
    kwg_line(w->out, "const %s %s = %s;", kwg_opencl_type(type), kwg_object_name(w, object),
             kwg_unpacked(w, type, bits));
}

void kwg_declare_objects(kwg_writer *w)
{
    const kwg_routine *routine = w->routine;
    KWG_EACH (const kwg_parameter, parameter, routine->parameters) {
        if (parameter->kind == KWG_ORIGIN)
            declare_array(w, parameter->object);
        if (parameter->kind == KWG_SCALAR_SLOT)
            declare_scalar(w, parameter->object);
        if (parameter->kind != KWG_LITERAL)
            continue;
        const kw_type type = kwg_at(w, parameter->object)->type;
        kwg_line(w->out, "const %s %s = %s;", kwg_opencl_type(type),
                 kwg_first_lane(w, parameter->object),
                 kwg_unpacked(w, type, name_of(w, parameter)));
    }
}
