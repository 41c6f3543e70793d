#include "author.h"

static const ref_node *plus(ref_program *p, const ref_node *node, int amount)
{
    return amount ? ref_op2(p, OP_ADD, node, ref_whole(p, amount)) : node;
}

static const ref_node *extent(ref_program *p, int array, int axis)
{
    return ref_make(p, (ref_node){.kind = EXTENT, .type = KW_I64, .id = array, .axis = axis});
}

const ref_node *ref_new_site(ref_program *p)
{
    return ref_op2(p, OP_EQ, ref_scalar(p, WILD), ref_whole(p, p->site_count++));
}

static const ref_node *may_stray(ref_author *a, const ref_node *index)
{
    ref_program *p = a->program;
    if (a->kernel->unchecked || ref_chance(a->dice, 30))
        return index;
    return ref_op2(p, OP_ADD, index,
                   ref_op3(p, OP_SELECT, ref_new_site(p), ref_scalar(p, STRAY), ref_whole(p, 0)));
}

static const ref_node *index_below(ref_author *a, const ref_node *limit, int depth)
{
    static const ref_type TYPES[] = {KW_I32, KW_I32, KW_I64, KW_U32, KW_U16};
    const ref_node *any = ref_cast(a->program, KW_I32, ref_any_expression(a, depth));
    return ref_cast(a->program, PICK(a->dice, TYPES), ref_op2(a->program, OP_MOD, any, limit));
}

static ref_node bare_cell(const ref_author *a, int array)
{
    return (ref_node){.kind = CELL, .type = (ref_type)a->program->arrays[array].type, .id = array};
}

static const ref_node *with_component(ref_author *a, ref_node cell)
{
    const int count = a->program->arrays[cell.id].components;
    if (count > 1 && ref_chance(a->dice, a->addressing / 4))
        cell.operand[3] = may_stray(a, index_below(a, ref_whole(a->program, count), 0));
    else if (count > 1)
        cell.operand[3] = ref_whole(a->program, ref_below(a->dice, count));
    return ref_make(a->program, cell);
}

/* A rotation or reflection of the row, which no two points map to one cell. */
static const ref_node *scatter_index(ref_author *a, int array)
{
    ref_program *p = a->program;
    const int reach = a->kernel->reach[0];
    const ref_node *i = ref_coordinate(p, 0);
    if (ref_chance(a->dice, 30))
        return may_stray(a, ref_op2(p, OP_SUB, plus(p, extent(p, array, 0), -1), i));
    const ref_node *turned = ref_op2(p, OP_ADD, i, ref_scalar(p, SLIDE));
    return may_stray(
        a, plus(p, ref_op2(p, OP_MOD, turned, plus(p, extent(p, array, 0), 2 * reach)), -reach));
}

void ref_choose_own_cells(ref_author *a)
{
    for (int n = 0; n < a->output_count; n++) {
        const ref_array *array = &a->program->arrays[a->outputs[n]];
        const bool scatter = n > 0 && ref_chance(a->dice, a->addressing / 2);
        const bool shifted = !scatter && ref_chance(a->dice, a->addressing / 2);
        a->own_cell[n] = bare_cell(a, a->outputs[n]);
        a->kernel->independent |= scatter;
        for (int axis = 0; axis < array->rank; axis++) {
            const int room = array->halo[axis] - a->kernel->reach[axis];
            a->own_shift[n][axis] = shifted ? ref_between(a->dice, -room, room) : 0;
            if (scatter)
                a->own_cell[n].operand[axis] =
                    axis ? ref_coordinate(a->program, axis) : scatter_index(a, a->outputs[n]);
        }
    }
}

const ref_node *ref_output_cell(ref_author *a, int output)
{
    ref_node cell = a->own_cell[output];
    const int count = a->program->arrays[cell.id].components;
    if (count > 1)
        cell.operand[3] = ref_whole(a->program, ref_below(a->dice, count));
    return ref_shifted(a->program, ref_make(a->program, cell), a->own_shift[output]);
}

const ref_node *ref_gather(ref_author *a, int array, int depth)
{
    const int rank = a->program->arrays[array].rank;
    const int straying = ref_below(a->dice, rank);
    ref_node cell = bare_cell(a, array);
    for (int axis = 0; axis < rank; axis++) {
        const ref_node *index = index_below(a, extent(a->program, array, axis), axis ? 0 : depth);
        cell.operand[axis] = axis == straying ? may_stray(a, index) : index;
    }
    return with_component(a, cell);
}

const ref_node *ref_element(ref_author *a, int local, int depth)
{
    const ref_local *array = &a->kernel->locals[local];
    const ref_node *index =
        ref_chance(a->dice, 35)
            ? ref_whole(a->program, ref_below(a->dice, array->length))
            : may_stray(a, index_below(a, ref_whole(a->program, array->length), depth));
    return ref_make(a->program, (ref_node){.kind = ELEMENT,
                                           .type = (ref_type)array->type,
                                           .id = local,
                                           .operand = {index}});
}

static const ref_node *risky_index(ref_author *a, int array, int axis)
{
    ref_program *p = a->program;
    const int along = p->arrays[array].along[axis];
    const int beyond = p->arrays[array].halo[axis] + 2;
    const ref_node *i = ref_coordinate(p, along < a->kernel->rank ? along : 0);
    switch (ref_below(a->dice, axis ? 14 : 7)) {
    case 0:
        return ref_op2(p, OP_ADD, i, ref_scalar(p, SLIDE));
    case 1:
        return plus(p, ref_op2(p, OP_MUL, ref_whole(p, 2), i), ref_between(a->dice, -3, 1));
    case 2:
        return ref_op2(p, OP_SUB, plus(p, extent(p, array, axis), ref_between(a->dice, -2, 2)), i);
    case 3:
        return ref_cast(p, KW_I8, ref_any_expression(a, 0));
    default:
        return plus(p, i, ref_between(a->dice, -beyond, beyond));
    }
}

const ref_node *ref_risky_read(ref_author *a, int array, const ref_node **guard)
{
    ref_program *p = a->program;
    ref_node cell = bare_cell(a, array);
    for (int axis = 0; axis < p->arrays[array].rank; axis++) {
        const int halo = p->arrays[array].halo[axis];
        const ref_node *index = risky_index(a, array, axis);
        const ref_node *inside =
            ref_op2(p, OP_AND, ref_op2(p, OP_GE, index, ref_whole(p, -halo)),
                    ref_op2(p, OP_LT, index, plus(p, extent(p, array, axis), halo)));
        *guard = axis ? ref_op2(p, OP_AND, *guard, inside) : inside;
        cell.operand[axis] = index;
    }
    if (!a->kernel->unchecked)
        *guard = ref_op2(p, OP_OR, *guard, ref_new_site(p));
    return with_component(a, cell);
}

static const ref_node *guarded_read(ref_author *a, int array)
{
    ref_program *p = a->program;
    const ref_node *guard = NULL;
    const ref_node *cell = ref_risky_read(a, array, &guard);
    switch (ref_below(a->dice, 8)) {
    case 0:
        return ref_op2(p, OP_AND, guard, cell);
    case 1:
        return ref_op2(p, OP_OR, ref_op1(p, OP_NOT, guard), cell);
    case 2:
        return ref_op3(p, OP_SELECT, ref_op1(p, OP_NOT, guard), ref_literal_for(a, cell->type),
                       cell);
    default:
        return ref_op3(p, OP_SELECT, guard, cell, ref_literal_for(a, cell->type));
    }
}

/* Whether the array has a cell for every point of the kernel. */
static bool covers_domain(const ref_author *a, const ref_array *array)
{
    bool covers = true;
    for (int axis = 0; axis < array->rank; axis++)
        covers &= array->along[axis] < a->kernel->rank &&
                  array->halo[axis] >= a->kernel->reach[array->along[axis]];
    return covers;
}

static bool is_staggered(const ref_array *array)
{
    return array->extra[0] || array->extra[1] || array->extra[2];
}

/* Within the halo, once the shifts of the enclosing expressions are added. */
static const ref_node *nearby_read(ref_author *a, int id)
{
    ref_program *p = a->program;
    const ref_array *array = &p->arrays[id];
    const bool moves = ref_chance(a->dice, a->addressing + 10);
    const bool spelled = array->rank < a->kernel->rank || array->along[0] || is_staggered(array) ||
                         ref_chance(a->dice, 30);
    ref_node cell = bare_cell(a, id);
    int offset[3] = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        const int along = array->along[axis];
        const int room = array->halo[axis] - a->kernel->reach[along];
        const int by =
            (moves ? ref_between(a->dice, -room, room + array->extra[axis]) : 0) - a->shift[along];
        if (spelled)
            cell.operand[axis] = plus(p, ref_coordinate(p, along), by);
        else
            offset[axis] = by;
    }
    /* A shift of the whole cell would also move the subscript of its component. */
    if (!spelled && array->components > 1) {
        cell.operand[3] = ref_whole(p, ref_below(a->dice, array->components));
        return ref_shifted(p, ref_make(p, cell), offset);
    }
    return ref_shifted(p, with_component(a, cell), offset);
}

const ref_node *ref_read(ref_author *a, int array, int depth)
{
    if (covers_domain(a, &a->program->arrays[array]) && !ref_chance(a->dice, a->addressing / 3))
        return nearby_read(a, array);
    if (a->kernel->unchecked || ref_chance(a->dice, 55))
        return guarded_read(a, array);
    return ref_gather(a, array, depth);
}
