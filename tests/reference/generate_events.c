/* What a time step has beside its stencils: clocks, sources, probes, reductions, stops and the
 * host.
 */
#include "reduction.h"
#include "stencils.h"

/* An array of particles is no longer than a grid can be, so theirs can be distinct cells. */
enum { TRACE_LENGTH = 5, PARTICLES = 2, MOST_EVENTS = 6 };

typedef enum event {
    TICK,
    POINT_SOURCE, /* at a constant cell, or one that scalars give */
    LIST_SOURCE,
    SCATTER,
    DEPOSIT,
    POINT_PROBE, /* into a scalar or a trace */
    GATHER,      /* interpolated, into a trace */
    TOTAL,
    REACTION, /* a long chain of operations at each point */
    SWEEP,
    COLOUR, /* half of a red-black sweep */
    STOP,
    HOST,
    EVENT_COUNT
} event;

static bool has(const ref_stencils *s, event kind)
{
    return s->events >> kind & 1;
}

void ref_choose_events(ref_stencils *s)
{
    static const int PERCENTS[EVENT_COUNT] = {40, 35, 15, 15, 15, 25, 20, 25, 15, 8, 12, 25, 7};
    ref_program *p = s->program;
    const bool quiet = ref_chance(&s->dice, 15);
    for (int kind = 0; kind < EVENT_COUNT && !quiet; kind++)
        s->events |= (unsigned)ref_chance(&s->dice, PERCENTS[kind]) << kind;
    s->events_left = p->strict ? MOST_EVENTS : 2;
    s->feeds_back = ref_chance(&s->dice, 20);
    /* A host call that reads a scalar would be told of the fault. */
    s->strays = !has(s, HOST) && p->strict && ref_chance(&s->dice, 10);
    s->counter = ref_add_scalar(p, KW_I32);
    s->time = ref_add_scalar(p, s->grid.type);
    p->list_percent = ref_chance(&s->dice, 70) ? 2 : 20;
}

static const ref_node *plus(ref_stencils *s, const ref_node *node, int amount)
{
    return amount ? ref_op2(s->program, OP_ADD, node, ref_whole(s->program, amount)) : node;
}

static const ref_node *modulo(ref_stencils *s, const ref_node *node, int divisor)
{
    return ref_op2(s->program, OP_MOD, node, ref_whole(s->program, divisor));
}

/* A scalar that the steps assign, scaled so that a sum over the grid does not swamp it. */
static const ref_node *signal_of(ref_stencils *s, bool any)
{
    ref_program *p = s->program;
    int scalar = ref_chance(&s->dice, 50) ? s->counter : s->time;
    const bool measured = (any || s->feeds_back) && s->measure_count && ref_chance(&s->dice, 70);
    if (measured)
        scalar = s->measures[ref_below(&s->dice, s->measure_count)];
    const ref_node *value = ref_cast(p, s->grid.type, ref_scalar(p, scalar));
    return measured && ref_is_float(s->grid.type)
               ? ref_op2(p, OP_MUL, value, ref_literal(p, ref_real(REAL_LITERAL, 1e-3)))
               : value;
}

const ref_node *ref_perhaps_driven(ref_stencils *s, const ref_node *value)
{
    return s->events && ref_chance(&s->dice, 15) ? ref_add_term(s, value, signal_of(s, false))
                                                 : value;
}

static void set_scalar(ref_stencils *s, int scalar, const ref_node *value)
{
    ref_append(
        s, ref_add_kernel(s->program, 0),
        (ref_statement){
            .kind = SET, .count = 1, .target = {ref_scalar(s->program, scalar)}, .value = {value}});
}

static void tick(ref_stencils *s)
{
    ref_program *p = s->program;
    set_scalar(s, s->counter, plus(s, ref_scalar(p, s->counter), 1));
    if (!s->ticked && has(s, TICK))
        set_scalar(s, s->time,
                   ref_add_term(s, ref_scalar(p, s->time),
                                ref_cast(p, s->grid.type, ref_scalar(p, s->counter))));
    s->ticked = true;
}

/* Often one that is assigned elsewhere too. -1 if there is no room. */
static int measure_of(ref_stencils *s, ref_type type)
{
    for (int n = 0; n < s->measure_count; n++)
        if ((ref_type)s->program->scalars[s->measures[n]] == type && ref_chance(&s->dice, 30))
            return s->measures[n];
    if (s->measure_count == MAX_MEASURES)
        return -1;
    return s->measures[s->measure_count++] = ref_add_scalar(s->program, (kw_type)type);
}

static void reduce(ref_stencils *s, ref_kernel *kernel, const ref_node *value)
{
    static const ref_op OPERATORS[] = {OP_ADD, OP_ADD, OP_MIN, OP_MAX};
    ref_program *p = s->program;
    const ref_op op = PICK(&s->dice, OPERATORS);
    const ref_type type = ref_reduction_type(op, value->type);
    const int scalar = measure_of(s, type);
    /* The sign of a least or greatest zero is not defined. */
    value = ref_op2(p, OP_ADD, value, ref_whole(p, 0));
    const ref_node *total =
        ref_make(p, (ref_node){.kind = REDUCTION, .type = type, .op = op, .operand = {value}});
    ref_append(s, kernel,
               (ref_statement){.kind = REDUCE,
                               .count = 1,
                               .target = {ref_scalar(p, scalar)},
                               .value = {total, total}});
}

void ref_perhaps_reduce(ref_stencils *s, ref_kernel *kernel, const ref_node *value)
{
    if (has(s, TOTAL) && s->measure_count < MAX_MEASURES && ref_chance(&s->dice, 40))
        reduce(s, kernel, value);
}

static const ref_node *extent_of(ref_stencils *s, int array, int axis)
{
    return ref_make(s->program,
                    (ref_node){.kind = EXTENT, .type = KW_I64, .id = array, .axis = axis});
}

/* Within the array along an axis, unless the program strays. */
static const ref_node *confined(ref_stencils *s, const ref_node *position, int array, int axis)
{
    const ref_node *inside = ref_op2(s->program, OP_MOD, position, extent_of(s, array, axis));
    return s->strays ? plus(s, inside, ref_between(&s->dice, -4, 4)) : inside;
}

static const ref_node *cell_at(ref_stencils *s, int array, const ref_node *const subscripts[3])
{
    ref_node node = *ref_field_cell(s, array, ref_below(&s->dice, 2));
    for (int axis = 0; axis < s->program->arrays[array].rank; axis++)
        node.operand[axis] = subscripts[axis];
    return ref_make(s->program, node);
}

static const ref_node *one_subscript(ref_stencils *s, int array, int axis, bool computed)
{
    ref_program *p = s->program;
    const int roll = ref_below(&s->dice, 100), halo = p->arrays[array].halo[axis];
    if (computed && roll < 70) {
        const ref_node *pace = ref_whole(p, ref_between(&s->dice, -7, 7));
        const ref_node *driver = ref_scalar(p, roll < 30 ? SLIDE : s->counter);
        return confined(s, ref_op2(p, OP_MUL, driver, pace), array, axis);
    }
    if (roll % 3 == 0)
        return ref_whole(p, ref_between(&s->dice, -halo, p->least_size - 1));
    return roll % 3 == 1 ? plus(s, extent_of(s, array, axis), ref_between(&s->dice, -2, halo - 1))
                         : ref_op2(p, OP_DIV, extent_of(s, array, axis), ref_whole(p, 2));
}

static const ref_node *one_cell(ref_stencils *s, int array)
{
    const bool computed = ref_chance(&s->dice, 50);
    const ref_node *subscripts[3] = {0};
    for (int axis = 0; axis < s->grid.rank; axis++)
        subscripts[axis] = one_subscript(s, array, axis, computed);
    return cell_at(s, array, subscripts);
}

static int small_array(ref_stencils *s, kw_type type, int length, int rows)
{
    ref_array array = ref_plain_array(type, rows ? 2 : 1, 0);
    array.scale[0] = array.scale[1] = 0;
    array.extra[0] = length;
    array.extra[1] = rows;
    return ref_add_array(s->program, array);
}

static const ref_node *cell_of(ref_stencils *s, int array, const ref_node *i, const ref_node *j)
{
    return ref_make(s->program, (ref_node){.kind = CELL,
                                           .type = (ref_type)s->program->arrays[array].type,
                                           .id = array,
                                           .operand = {i, j}});
}

static const ref_node *trace_row(ref_stencils *s)
{
    return modulo(s, ref_scalar(s->program, s->counter), TRACE_LENGTH);
}

static void add_to(ref_stencils *s, ref_kernel *kernel, const ref_node *cell)
{
    ref_append_assignment(s, kernel, cell, ref_add_term(s, cell, signal_of(s, false)));
}

static void point_probe(ref_stencils *s, int array)
{
    const ref_node *value = one_cell(s, array);
    const int scalar = ref_chance(&s->dice, 50) ? measure_of(s, s->grid.type) : -1;
    if (scalar >= 0) {
        set_scalar(s, scalar, value);
        return;
    }
    if (ref_chance(&s->dice, 50))
        value = ref_add_term(s, value, signal_of(s, true));
    const int trace = small_array(s, s->grid.type, TRACE_LENGTH, 0);
    ref_append_assignment(s, ref_add_kernel(s->program, 0), cell_of(s, trace, trace_row(s), NULL),
                          value);
}

static ref_kernel *particle_kernel(ref_stencils *s, int count)
{
    ref_kernel *kernel = ref_add_kernel(s->program, 1);
    kernel->shaped = kernel->fixed = true;
    kernel->extra[0] = count;
    return kernel;
}

/* Where each particle is, from an array that no kernel changes, and perhaps from the counter. */
static void find_particles(ref_stencils *s, int array, int count, const ref_node *position[3])
{
    ref_program *p = s->program;
    const int places = small_array(s, KW_I32, count, 3);
    const bool moves = ref_chance(&s->dice, 30);
    for (int axis = 0; axis < s->grid.rank; axis++) {
        const ref_node *place = cell_of(s, places, ref_coordinate(p, 0), ref_whole(p, axis));
        if (moves)
            place = ref_op2(p, OP_ADD, place, ref_scalar(p, s->counter));
        position[axis] = confined(s, place, array, axis);
    }
}

/* A cell near a particle's, as far off as the halo allows. */
static const ref_node *corner(ref_stencils *s, int array, const ref_node *const position[3])
{
    const ref_node *subscripts[3] = {0};
    for (int axis = 0; axis < s->grid.rank; axis++) {
        const int halo = s->program->arrays[array].halo[axis];
        subscripts[axis] = plus(s, position[axis], ref_between(&s->dice, -halo, halo));
    }
    return cell_at(s, array, subscripts);
}

static void scatter(ref_stencils *s, int array)
{
    ref_program *p = s->program;
    const ref_node *position[3] = {0};
    find_particles(s, array, PARTICLES, position);
    const int axis = ref_below(&s->dice, s->grid.rank);
    position[axis] =
        confined(s, plus(s, ref_coordinate(p, 0), ref_below(&s->dice, 40)), array, axis);
    ref_kernel *kernel = particle_kernel(s, PARTICLES);
    kernel->independent = true;
    add_to(s, kernel, cell_at(s, array, position));
}

/* Only for integers, whose sums have no order. */
static void deposit(ref_stencils *s, int array)
{
    const int count = ref_between(&s->dice, 1, 9);
    const ref_node *position[3] = {0};
    find_particles(s, array, count, position);
    ref_kernel *kernel = particle_kernel(s, count);
    for (int corners = ref_between(&s->dice, 1, 3); corners > 0; corners--) {
        const ref_node *cell = corner(s, array, position);
        ref_append(s, kernel,
                   (ref_statement){.kind = ATOMIC,
                                   .count = 1,
                                   .op = OP_ADD,
                                   .target = {cell},
                                   .value = {plus(s, signal_of(s, false), corners)}});
    }
}

static void gather(ref_stencils *s, int array)
{
    const int count = ref_between(&s->dice, 1, 9);
    const ref_node *position[3] = {0};
    find_particles(s, array, count, position);
    const ref_node *value = corner(s, array, position);
    for (int corners = ref_below(&s->dice, 3); corners > 0; corners--)
        value = ref_add_term(s, value, corner(s, array, position));
    const int trace = small_array(s, s->grid.type, count, TRACE_LENGTH);
    ref_append_assignment(s, particle_kernel(s, count),
                          cell_of(s, trace, ref_coordinate(s->program, 0), trace_row(s)), value);
}

static void stop(ref_stencils *s)
{
    ref_program *p = s->program;
    const ref_node *tested = ref_scalar(p, s->counter);
    if (s->measure_count && ref_chance(&s->dice, 40))
        tested =
            ref_cast(p, KW_I64, ref_scalar(p, s->measures[ref_below(&s->dice, s->measure_count)]));
    const int holds = ref_add_scalar(p, KW_I32), period = ref_between(&s->dice, 2, 6);
    const ref_node *due = ref_whole(p, ref_below(&s->dice, period));
    set_scalar(s, holds, ref_op2(p, OP_EQ, modulo(s, tested, period), due));
    ref_add_step(p, (ref_step){.kind = UNTIL, .a = holds});
}

static ref_kernel *grid_kernel(ref_stencils *s, bool listed)
{
    ref_kernel *kernel = ref_add_kernel(s->program, s->grid.rank);
    kernel->listed = listed;
    kernel->shaped = !listed;
    return kernel;
}

static void react(ref_stencils *s, int array)
{
    enum { STEPS = 12 };
    ref_program *p = s->program;
    const ref_node *scale = ref_is_float(s->grid.type)
                                ? ref_literal(p, ref_real(REAL_LITERAL, -0.99))
                                : ref_whole(p, 3);
    const ref_node *cell = ref_field_cell(s, array, 0), *value = cell;
    for (int n = 0; n < STEPS; n++)
        value = plus(s, ref_op2(p, OP_MUL, value, scale), 1);
    ref_append_assignment(s, grid_kernel(s, false), cell, value);
}

/* Updates an array in place from its nearest neighbours. */
static void relax(ref_stencils *s, int array, bool swept)
{
    ref_program *p = s->program;
    ref_kernel *kernel = grid_kernel(s, false);
    const ref_node *cell = ref_field_cell(s, array, 0), *value = cell;
    const ref_node *parity = ref_whole(p, ref_below(&s->dice, 2));
    for (int axis = 0; axis < kernel->rank; axis++) {
        int offset[3] = {0};
        offset[axis] = ref_chance(&s->dice, 50) ? 1 : -1;
        parity = ref_op2(p, OP_ADD, ref_coordinate(p, axis), parity);
        if (!p->arrays[array].halo[axis] || (swept && ref_chance(&s->dice, 45)))
            continue;
        kernel->sweep[axis] = swept ? -offset[axis] : 0;
        value = ref_add_term(s, value, ref_shifted(p, cell, offset));
    }
    ref_append_assignment(s, kernel, cell, value);
    if (!swept)
        kernel->body = ref_make_statement(
            p, (ref_statement){
                   .kind = IF,
                   .value = {ref_op2(p, OP_EQ, ref_op2(p, OP_BIT_AND, parity, ref_whole(p, 1)),
                                     ref_whole(p, 0))},
                   .body = kernel->body});
}

static void write_event(ref_stencils *s, event kind, int array)
{
    if (kind == TICK) {
        tick(s);
    } else if (kind == POINT_SOURCE) {
        const ref_node *cell = one_cell(s, array);
        add_to(s, ref_add_kernel(s->program, 0), cell);
    } else if (kind == LIST_SOURCE) {
        add_to(s, grid_kernel(s, true), ref_field_cell(s, array, 0));
    } else if (kind == SCATTER || kind == DEPOSIT) {
        (kind == DEPOSIT && s->grid.type == KW_U32 ? deposit : scatter)(s, array);
    } else if (kind == POINT_PROBE || kind == GATHER) {
        (kind == GATHER ? gather : point_probe)(s, array);
    } else if (kind == TOTAL && s->measure_count < MAX_MEASURES) {
        reduce(s, grid_kernel(s, ref_chance(&s->dice, 10)), ref_field_cell(s, array, 0));
    } else if (kind == REACTION) {
        react(s, array);
    } else if (kind == SWEEP || kind == COLOUR) {
        relax(s, array, kind == SWEEP);
    } else if (kind == STOP) {
        stop(s);
    } else if (kind == HOST) {
        ref_add_step(s->program, (ref_step){.kind = HOST_CALL, .a = s->counter});
    }
}

void ref_write_events(ref_stencils *s, int array)
{
    const int first = ref_below(&s->dice, EVENT_COUNT);
    for (int n = 0; n < EVENT_COUNT && s->events_left; n++) {
        const event kind = (event)((first + n) % EVENT_COUNT);
        if (!has(s, kind) || !ref_chance(&s->dice, 40))
            continue;
        s->events_left--;
        write_event(s, kind,
                    ref_chance(&s->dice, 70) ? array
                                             : s->fields[ref_below(&s->dice, s->field_count)]);
    }
}

void ref_end_events(ref_stencils *s)
{
    if (s->events && !s->ticked)
        tick(s);
    ref_write_events(s, s->fields[0]);
}
