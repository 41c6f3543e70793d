#include "run/executable_block.h"

#include "data/layout.h"
#include "kernel/kernel.h"

void kwi_whole_domain(const kwi_compiled *compiled, const kw_kernel *kernel, kwg_domain *domain)
{
    const kw_partition *partition = compiled->partition;
    if (!partition || kernel->draft.placed)
        return;
    const kw_shape *filled = &kernel->draft.halo_of, *spanned = &kernel->draft.spanned;
    const char *doubt = filled->rank ? NULL : kwi_shape_doubt(partition, spanned);
    if (doubt)
        kwg_refuse(compiled->arena.escape, KW_ERROR_SHAPE, "the domain of kernel %s %s",
                   kwg_describe_name(kernel->ir.name, "one").text, doubt);
    const bool on_face = kwi_is_part(partition, filled), spans = kwi_is_part(partition, spanned);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t own = partition->extent[axis];
        const int64_t others = partition->blocks.global.extent[axis] - own;
        if (on_face && domain->begin[axis] == own)
            domain->begin[axis] += others;
        if (domain->ranged[axis] ? on_face && domain->end[axis] == own + filled->halo[axis] : spans)
            domain->end[axis] += others;
    }
}

/* The layout in which the cell that was 0 is `begin`. */
static kwg_layout moved(const kwg_target *target, kwg_layout layout, kw_type type,
                        const int64_t begin[3])
{
    const int64_t size = kwg_type_size(type);
    for (int axis = 0; axis < 3; axis++)
        layout.origin -= begin[axis] * layout.stride[axis] * size;
    layout.aligned &= begin[0] * size % kwg_row_alignment(target) == 0;
    return layout;
}

kwg_layout kwi_unit_layout(const kwi_compiled *compiled, const kw_array *root)
{
    if (!kwi_is_part(compiled->partition, &root->symbol.shape))
        return root->layout;
    return moved(compiled->unit.target, root->layout, root->symbol.type,
                 compiled->partition->begin);
}

/* Its rows start at a multiple of the alignment, as the global ones would. */
static void open_window(kwg_unit *unit, kwg_object *object, const kwi_window *window)
{
    const int64_t line = kwg_row_alignment(unit->target) / kwg_type_size(object->type);
    kw_shape shape = kw_halo(object->shape, 0);
    int64_t begin[3] = {0, 0, 0};
    for (int axis = 0; axis < shape.rank; axis++) {
        const kwg_interval cells = window->cells[axis];
        begin[axis] = axis ? cells.low : cells.low - (cells.low % line + line) % line;
        shape.extent[axis] = kwg_max(1, cells.high + 1 - begin[axis]);
    }
    unit->memories.at[object->memory].bytes =
        kwi_layout_padded(&object->layout, unit->target, object->type, &shape);
    object->layout = moved(unit->target, object->layout, object->type, begin);
}

static void note_block(kwg_memory *memory, const kw_array *root, const int64_t begin[3])
{
    const kw_shape *shape = &root->symbol.shape;
    memory->partial = true;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t more = kwi_array_room(root, axis) - shape->halo[axis];
        memory->begin[axis] = begin[axis] + kwg_shape_begin(shape, axis) - more;
        memory->end[axis] = begin[axis] + kwg_shape_end(shape, axis) + more;
    }
}

void kwi_whole_unit(kwi_compiled *compiled, const kwi_windows *windows)
{
    kwg_unit *unit = &compiled->unit;
    for (int n = 0; n < compiled->memories.count; n++) {
        const kw_array *root = compiled->memories.at[n].root;
        if (root && kwi_is_part(compiled->partition, &root->symbol.shape))
            note_block(&unit->memories.at[n], root, compiled->partition->begin);
    }
    for (int n = 0; compiled->partition && n < unit->objects.count; n++) {
        kwg_object *object = &unit->objects.at[n];
        const char *doubt =
            object->kind == KWG_ARRAY ? kwi_shape_doubt(compiled->partition, &object->shape) : NULL;
        if (doubt)
            kwg_refuse(compiled->arena.escape, KW_ERROR_SHAPE, "%s %s",
                       kwg_describe_name(object->name, "array").text, doubt);
        const bool is_part =
            object->kind == KWG_ARRAY && kwi_is_part(compiled->partition, &object->shape);
        if (is_part) {
            object->shape = kwi_whole_shape(compiled->partition, object->shape);
            object->layout =
                moved(unit->target, object->layout, object->type, compiled->partition->begin);
        }
        if (!windows || (!is_part && !object->temporary))
            continue;
        for (int axis = 0; axis < object->shape.rank; axis++)
            object->shape.halo[axis] += windows->images[axis];
        for (int w = 0; w < windows->list.count; w++)
            if (&windows->list.at[w].temporary->symbol == compiled->symbols.at[n])
                open_window(unit, object, &windows->list.at[w]);
    }
}

/* A plain kernel cannot be refused for a doubt, and must not repeat another rank's numbers. */
static bool is_on_block(const kw_partition *partition, const kw_shape *shape)
{
    return kwi_is_part(partition, shape) || kwi_looks_like_part(partition, shape);
}

kw_scalar *kwi_first_point_of(const kw_kernel *kernel)
{
    for (const kw_partition *p = kernel->context->partitions; p; p = p->next) {
        bool on_block = is_on_block(p, &kernel->draft.spanned);
        for (int n = 0; n < kernel->symbols.count; n++) {
            const kwi_symbol *symbol = kernel->symbols.at[n];
            on_block |= symbol->kind == KWG_ARRAY &&
                        (is_on_block(p, &symbol->shape) ||
                         is_on_block(p, &((const kw_array *)symbol)->root->symbol.shape));
        }
        if (on_block && p->size > 1)
            return p->first_point;
    }
    return NULL;
}
