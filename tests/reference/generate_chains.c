/* Chains of temporaries that are read at shifts. A link computes the halo that later ones read, has
 * it filled by boundary kernels, or leaves it as zeros. */
#include "stencils.h"

enum { MAX_LINKS = 4 };

typedef struct chain {
    ref_stencils *s;
    int sources[MAX_LINKS + 1], count; /* the latest is last */
} chain;

static const ref_array *array_at(const chain *c, int array)
{
    return &c->s->program->arrays[array];
}

/* By how many cells the array goes on past the kernel's points, at the low or the high end. */
static int room_in(const ref_array *array, const ref_kernel *kernel, int axis, bool high)
{
    return array->halo[axis] - kernel->reach[axis] +
           (high ? array->extra[axis] - kernel->extra[axis] : 0);
}

static bool can_read(const ref_array *array, const ref_kernel *kernel)
{
    for (int axis = 0; axis < kernel->rank; axis++)
        if (room_in(array, kernel, axis, false) < 0 || room_in(array, kernel, axis, true) < 0)
            return false;
    return true;
}

static const ref_node *read_of(const chain *c, const ref_kernel *kernel, int array, bool shifts)
{
    ref_dice *dice = &c->s->dice;
    int offset[3] = {0};
    for (int axis = 0; axis < kernel->rank && shifts; axis++)
        if (ref_chance(dice, 60))
            offset[axis] = ref_between(dice, -room_in(array_at(c, array), kernel, axis, false),
                                       room_in(array_at(c, array), kernel, axis, true));
    return ref_shifted(c->s->program, ref_field_cell(c->s, array, ref_below(dice, 2)), offset);
}

/* Mostly of the latest link, and never of the target. */
static const ref_node *sum_of(const chain *c, const ref_kernel *kernel, int target,
                              const ref_node *sum, bool shifts)
{
    ref_dice *dice = &c->s->dice;
    for (int term = ref_between(dice, 1, 3); term > 0; term--) {
        const int other = c->sources[ref_below(dice, c->count)];
        const bool older = ref_chance(dice, 35) && term > 1 && other != target &&
                           can_read(array_at(c, other), kernel);
        sum = ref_add_term(c->s, sum,
                           read_of(c, kernel, older ? other : c->sources[c->count - 1], shifts));
    }
    return sum;
}

static const ref_node *let(const chain *c, ref_kernel *kernel, const ref_node *value)
{
    const int local = kernel->local_count++;
    kernel->locals[local].type = (kw_type)value->type;
    ref_append(c->s, kernel, (ref_statement){.kind = LET, .local = local, .value = {value}});
    return ref_make(c->s->program, (ref_node){.kind = LOCAL, .type = value->type, .id = local});
}

/* Without a base, the target is only written. */
static void write_link(const chain *c, ref_kernel *kernel, int target, int base)
{
    ref_stencils *s = c->s;
    const bool shifts = ref_chance(&s->dice, 85);
    const ref_node *shared = read_of(c, kernel, c->sources[c->count - 1], shifts);
    if (ref_chance(&s->dice, 40))
        shared = let(c, kernel, sum_of(c, kernel, target, shared, shifts));
    for (int component = 0; component < array_at(c, target)->components; component++) {
        const ref_node *first =
            base < 0 ? shared : ref_add_term(s, ref_field_cell(s, base, component), shared);
        const ref_node *value = ref_perhaps_driven(s, sum_of(c, kernel, target, first, shifts));
        ref_append_assignment(s, kernel, ref_field_cell(s, target, component), value);
    }
}

/* One that was used before, if the latest link reaches all around it; or -1. */
static int reusable(const chain *c)
{
    ref_stencils *s = c->s;
    if (!s->temporary_count || !ref_chance(&s->dice, 35))
        return -1;
    const int array = s->temporaries[ref_below(&s->dice, s->temporary_count)];
    const int latest = c->sources[c->count - 1];
    for (int axis = 0; axis < s->grid.rank; axis++)
        if (array_at(c, array)->extra[axis] >
            array_at(c, latest)->extra[axis] + array_at(c, latest)->halo[axis])
            return -1;
    return array == latest ? -1 : array;
}

static int new_temporary(const chain *c, bool has_boundary)
{
    ref_stencils *s = c->s;
    const ref_array *latest = array_at(c, c->sources[c->count - 1]);
    ref_array array = s->grid;
    array.storage = ref_chance(&s->dice, 4) ? OWNED : TEMPORARY;
    array.components = ref_chance(&s->dice, 25) ? 2 : 1;
    for (int axis = 0; axis < array.rank && !has_boundary; axis++) {
        const int shrunk = latest->halo[axis] > 0 && ref_chance(&s->dice, 55);
        array.halo[axis] = latest->halo[axis] - shrunk;
        array.extra[axis] = (shrunk || latest->extra[axis]) && ref_chance(&s->dice, 25);
    }
    return s->temporaries[s->temporary_count++] = ref_add_array(s->program, array);
}

static void add_link(chain *c)
{
    ref_stencils *s = c->s;
    const bool has_boundary = ref_chance(&s->dice, 15);
    int target = reusable(c);
    target = target < 0 ? new_temporary(c, has_boundary) : target;
    const ref_array *array = array_at(c, target), *latest = array_at(c, c->sources[c->count - 1]);
    ref_kernel *kernel = ref_add_kernel(s->program, s->grid.rank);
    kernel->shaped = true;
    for (int axis = 0; axis < kernel->rank; axis++) {
        kernel->extra[axis] = array->extra[axis];
        kernel->reach[axis] = has_boundary ? 0 : array->halo[axis];
        while (room_in(latest, kernel, axis, false) < 0 || room_in(latest, kernel, axis, true) < 0)
            kernel->reach[axis]--;
        kernel->span[axis] = ref_chance(&s->dice, 2) ? ANY_RANGE : OUTER;
    }
    write_link(c, kernel, target, -1);
    if (has_boundary)
        ref_fill_halos(s, target);
    c->sources[c->count++] = target;
    if (ref_chance(&s->dice, 25))
        ref_write_events(s, target);
}

void ref_write_chain(ref_stencils *s, int target, int base, int source)
{
    chain c = {s, {source}, 1};
    ref_fill_halos(s, source);
    for (int links = ref_between(&s->dice, 1, MAX_LINKS / s->field_count + 1);
         links > 0 && c.count <= MAX_LINKS; links--)
        add_link(&c);
    ref_kernel *kernel = ref_add_kernel(s->program, s->grid.rank);
    kernel->shaped = true;
    for (int axis = 0; axis < kernel->rank; axis++)
        kernel->span[axis] = ref_chance(&s->dice, 10) ? ANY_RANGE : WHOLE;
    write_link(&c, kernel, target, base);
    ref_perhaps_reduce(s, kernel, ref_field_cell(s, target, 0));
}
