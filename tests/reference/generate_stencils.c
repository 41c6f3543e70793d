#include "generate.h"

#include "stencils.h"

typedef enum scheme {
    TWO_GRIDS,   /* v = f(u); swap u, v */
    THREE_GRIDS, /* w = f(u) - v; swap v, u; swap u, w */
    IN_PLACE,    /* u += f(the other fields) */
    TWO_STAGES,  /* v = f(u); u += f(v) */
    CHAIN,       /* t = f(u); ...; v = u + f(t); swap u, v; or u += f(t) */
    SCHEME_COUNT
} scheme;

const ref_node *ref_field_cell(ref_stencils *s, int array, int component)
{
    ref_node node = {.kind = CELL, .type = (ref_type)s->grid.type, .id = array};
    const int components = s->program->arrays[array].components;
    if (components > 1)
        node.operand[3] = ref_whole(s->program, component % components);
    return ref_make(s->program, node);
}

/* Odd integers, and reals below 1: no cell's influence dies out, and no sum overflows. */
const ref_node *ref_weight(ref_stencils *s)
{
    if (ref_is_float(s->grid.type))
        return ref_literal(s->program,
                           ref_real(REAL_LITERAL, 0.03 * ref_between(&s->dice, -7, 7) + 0.01));
    return ref_whole(s->program, 2 * ref_below(&s->dice, 9) + 1);
}

/* One term in two lies at the full radius. */
static const ref_node *neighbour(ref_stencils *s, int array, int component)
{
    int offset[3] = {0};
    const int main_axis = ref_below(&s->dice, s->grid.rank);
    for (int axis = 0; axis < s->grid.rank; axis++) {
        const int radius = s->grid.halo[axis];
        if (axis == main_axis || ref_chance(&s->dice, 30))
            offset[axis] = ref_chance(&s->dice, 50)   ? ref_between(&s->dice, -radius, radius)
                           : ref_chance(&s->dice, 50) ? radius
                                                      : -radius;
    }
    return ref_shifted(s->program, ref_field_cell(s, array, component), offset);
}

static const ref_node *factor(ref_stencils *s)
{
    ref_program *p = s->program;
    const int roll = ref_below(&s->dice, 100);
    const ref_node *first = ref_weight(s);
    if (roll >= 30)
        return first;
    const ref_node *tested =
        roll < 15 ? neighbour(s, s->coefficient, 0)
        : roll < 22
            ? ref_scalar(p, FIRST_PARAMETER)
            : ref_op2(p, OP_BIT_AND, ref_coordinate(p, roll % s->grid.rank), ref_whole(p, 3));
    return ref_op3(p, OP_SELECT, ref_op2(p, OP_GT, tested, ref_whole(p, 1)), first, ref_weight(s));
}

const ref_node *ref_add_term(ref_stencils *s, const ref_node *sum, const ref_node *value)
{
    return ref_op2(s->program, OP_ADD, sum, ref_op2(s->program, OP_MUL, ref_weight(s), value));
}

void ref_append(ref_stencils *s, ref_kernel *kernel, ref_statement statement)
{
    ref_statement **link = &kernel->body;
    while (*link)
        link = &(*link)->next;
    *link = ref_make_statement(s->program, statement);
}

void ref_append_assignment(ref_stencils *s, ref_kernel *kernel, const ref_node *target,
                           const ref_node *value)
{
    ref_append(s, kernel,
               (ref_statement){.kind = ASSIGN, .count = 1, .target = {target}, .value = {value}});
}

/* Reads `source`, and now and then another field, but never the target. */
static const ref_node *stencil(ref_stencils *s, int target, int source, const ref_node *sum)
{
    for (int term = ref_between(&s->dice, 2, 2 * s->grid.rank + 2); term > 0; term--) {
        const int other = s->fields[ref_below(&s->dice, s->field_count)];
        const ref_node *read =
            neighbour(s, other != target && ref_chance(&s->dice, 25) ? other : source, term);
        sum = ref_op2(s->program, OP_ADD, sum, ref_op2(s->program, OP_MUL, factor(s), read));
    }
    return sum;
}

void ref_fill_halos(ref_stencils *s, int array)
{
    for (int face = 0; face < 2 * s->grid.rank; face++) {
        if (!s->filled[face] || !s->program->arrays[array].halo[face / 2])
            continue;
        const ref_node *value = ref_chance(&s->dice, 70) ? ref_whole(s->program, 1) : ref_weight(s);
        ref_add_step(s->program, (ref_step){.kind = FILL_HALO,
                                            .a = array,
                                            .face = (kw_face)face,
                                            .rule = s->rules[face],
                                            .value = value});
    }
}

/* target = base + a stencil of source. The source's halo is filled first, or the target's after. */
static void update(ref_stencils *s, int target, int base, int source)
{
    const bool fill_first = ref_chance(&s->dice, 60);
    if (fill_first)
        ref_fill_halos(s, source);
    ref_kernel *kernel = ref_add_kernel(s->program, s->grid.rank);
    const bool inner = ref_chance(&s->dice, 20);
    for (int axis = 0; axis < kernel->rank && inner; axis++)
        kernel->span[axis] = ref_chance(&s->dice, 60) ? INNER : ANY_RANGE;
    if (ref_chance(&s->dice, 6)) {
        const int axis = ref_below(&s->dice, kernel->rank);
        kernel->stride[axis] = 2;
    }
    for (int component = 0; component < s->grid.components; component++) {
        const ref_node *value = stencil(s, target, source, ref_field_cell(s, base, component));
        ref_append_assignment(s, kernel, ref_field_cell(s, target, component),
                              ref_perhaps_driven(s, value));
    }
    ref_perhaps_reduce(s, kernel, ref_field_cell(s, target, 0));
    if (!fill_first)
        ref_fill_halos(s, target);
    ref_write_events(s, target);
}

/* Now and then one of a pair that is swapped is wrapped, and the other owned. */
static int add_twin(ref_stencils *s)
{
    ref_array twin = s->grid;
    if (ref_chance(&s->dice, 15))
        twin.storage = twin.storage == OWNED ? WRAPPED : OWNED;
    return ref_add_array(s->program, twin);
}

static void advance(ref_stencils *s, int field)
{
    ref_program *p = s->program;
    const int u = s->fields[field];
    const bool chained = ref_chance(&s->dice, p->rank > 1 ? 40 : 0);
    const scheme kind = chained ? CHAIN : (scheme)ref_below(&s->dice, SCHEME_COUNT);
    if (kind == IN_PLACE && s->field_count > 1) {
        update(s, u, u, s->fields[(field + 1) % s->field_count]);
        return;
    }
    if (kind == CHAIN && ref_chance(&s->dice, 30)) {
        ref_write_chain(s, u, u, s->fields[(field + 1) % s->field_count]);
        return;
    }
    const int v = add_twin(s);
    if (kind == THREE_GRIDS) {
        const int w = add_twin(s);
        update(s, w, v, u);
        ref_add_step(p, (ref_step){.kind = SWAP, .a = v, .b = u});
        ref_add_step(p, (ref_step){.kind = SWAP, .a = u, .b = w});
        return;
    }
    if (kind == TWO_STAGES && ref_chance(&s->dice, 40))
        p->arrays[v].storage = TEMPORARY;
    (kind == CHAIN ? ref_write_chain : update)(s, v, u, u);
    if (kind == TWO_STAGES)
        update(s, u, u, v);
    else
        ref_add_step(p, (ref_step){.kind = ref_chance(&s->dice, 15) ? COPY : SWAP, .a = u, .b = v});
}

static void choose_boundaries(ref_stencils *s)
{
    static const kw_boundary WALLS[] = {KW_CONSTANT, KW_COPY, KW_MIRROR_CELL, KW_MIRROR_NODE};
    /* A baseline that is not the interpreter costs a build for each face. */
    const int percent = !s->program->strict ? 15 : ref_chance(&s->dice, 15) ? 0 : 80;
    for (int face = 0; face < 2 * s->grid.rank; face += 2) {
        const bool periodic = ref_chance(&s->dice, percent / 2);
        for (int side = face; side < face + 2; side++) {
            s->filled[side] = periodic || ref_chance(&s->dice, percent);
            s->rules[side] = periodic ? KW_PERIODIC : PICK(&s->dice, WALLS);
        }
    }
}

ref_program *ref_random_stencils(uint64_t seed, bool strict)
{
    static const kw_type TYPES[] = {KW_F32, KW_F64, KW_U32, KW_U32, KW_U8};
    ref_program *p = ref_program_new(seed, (int)(seed % 3) + 1, strict);
    ref_stencils s = {.program = p, .dice = {seed * 2 + strict}};
    const int radius = ref_chance(&s.dice, 55) ? 1 : ref_between(&s.dice, 2, 3);
    s.grid =
        ref_plain_array(TYPES[ref_below(&s.dice, strict ? COUNT_OF(TYPES) : 2)], p->rank, radius);
    s.grid.components = ref_chance(&s.dice, 15) ? 2 : 1;
    s.grid.storage = ref_chance(&s.dice, 25) ? WRAPPED : OWNED;
    if (p->rank > 1 && ref_chance(&s.dice, 25)) {
        const int axis = ref_below(&s.dice, p->rank);
        s.grid.halo[axis] = ref_below(&s.dice, radius + 1);
    }
    p->tame = true;
    p->least_size = radius + 1;
    p->first_result = ref_add_scalar(p, s.grid.type) + 1;
    s.coefficient = ref_add_array(p, s.grid);
    s.field_count = ref_chance(&s.dice, 55) ? 1 : ref_between(&s.dice, 2, strict ? MAX_FIELDS : 2);
    for (int field = 0; field < s.field_count; field++)
        s.fields[field] = ref_add_array(p, s.grid);
    choose_boundaries(&s);
    ref_choose_events(&s);
    for (int field = 0; field < s.field_count; field++) {
        ref_write_events(&s, s.fields[field]);
        advance(&s, field);
    }
    ref_end_events(&s);
    return p;
}
