#include "author.h"
#include "reduction.h"

enum { DEEPEST_BLOCK = 3, SPARE_LOCALS = 8 };

/* The end of a block that is being written. */
typedef struct cursor {
    ref_statement **link;
} cursor;

static ref_statement *write_block(ref_author *a, int length, int nesting);

static ref_statement *append(ref_author *a, cursor *at, ref_statement statement)
{
    ref_statement *added = ref_make_statement(a->program, statement);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a link is always set by taking & */
    *at->link = added;
    at->link = &added->next;
    return added;
}

/* Whether the library folds it into a literal, or into a choice among those. */
static bool is_constant(const ref_node *node)
{
    if (node->kind == OPERATION && node->op == OP_SELECT)
        return is_constant(node->operand[1]) || is_constant(node->operand[2]);
    bool constant = node->kind == LITERAL || node->kind == ELEMENT ||
                    (node->kind >= SHIFT && node->kind <= OPERATION);
    for (int n = 0; n < 3 && node->operand[n]; n++)
        constant &= is_constant(node->operand[n]);
    return constant;
}

static void assign(ref_author *a, cursor *at, const ref_node *target, const ref_node *value)
{
    /* A literal that is assigned must fit. */
    if (!ref_is_literal(value->type) && value->type != target->type && is_constant(value))
        value = ref_cast(a->program, target->type, value);
    append(a, at,
           (ref_statement){.kind = ASSIGN, .count = 1, .target = {target}, .value = {value}});
}

static int new_local(ref_author *a, ref_local local)
{
    const int id = a->kernel->local_count++;
    a->kernel->locals[id] = local;
    a->live |= UINT64_C(1) << id;
    return id;
}

static int let(ref_author *a, cursor *at, const ref_node *value)
{
    const int local = new_local(a, (ref_local){.type = (kw_type)value->type});
    append(a, at, (ref_statement){.kind = LET, .local = local, .value = {value}});
    return local;
}

/* Mixes a value into an output, so that later statements do not hide a wrong bit in it. */
static void mix_into(ref_author *a, cursor *at, int output, const ref_node *value)
{
    ref_program *p = a->program;
    const ref_node *cell = ref_output_cell(a, output);
    if (ref_is_float(cell->type))
        assign(a, at, cell, ref_op2(p, OP_ADD, cell, value));
    else
        assign(
            a, at, cell,
            ref_op2(p, OP_ADD, ref_op2(p, OP_MUL, cell, ref_whole(p, 3)), ref_bits_of(a, value)));
}

static const ref_node *value_for(ref_author *a, const ref_node *target)
{
    if (ref_chance(a->dice, 5))
        return ref_literal_for(a, target->type);
    return ref_expression(a, ref_chance(a->dice, 70) ? target->type : ref_any_type(a), a->depth);
}

static void store(ref_author *a, cursor *at, int output)
{
    const ref_node *cell = ref_output_cell(a, output);
    assign(a, at, cell, value_for(a, cell));
}

/* With several outputs, the first only ever has values mixed into it. A temporary is not read. */
static void record(ref_author *a, cursor *at, const ref_node *value)
{
    if (a->program->arrays[a->outputs[0]].storage == TEMPORARY)
        assign(a, at, ref_output_cell(a, 0), value);
    else
        mix_into(a, at, 0, value);
}

static int later_output(ref_author *a)
{
    return ref_between(a->dice, a->output_count > 1, a->output_count - 1);
}

static const ref_node *variable(ref_author *a)
{
    const bool array = ref_chance(a->dice, 35);
    const int local = ref_pick_local(a, array);
    if (local < 0 || (a->counters >> local & 1) || a->kernel->locals[local].is_table)
        return NULL;
    a->kernel->locals[local].is_variable = true;
    return array ? ref_element(a, local, 1) : ref_local_node(a, local);
}

/* Each target gets what another had, so the whole right side must be read first. */
static void rotate(ref_author *a, cursor *at)
{
    ref_statement statement = {.kind = ASSIGN};
    const ref_node *local = variable(a);
    if (local && local->kind == LOCAL)
        statement.target[statement.count++] = local;
    for (int n = a->output_count - 1; n > 0 && statement.count < MAX_TARGETS; n--)
        if (a->program->arrays[a->outputs[n]].storage != TEMPORARY)
            statement.target[statement.count++] = ref_output_cell(a, n);
    for (int n = 0; n < statement.count; n++)
        statement.value[n] =
            ref_op2(a->program, OP_ADD, statement.target[(n + 1) % statement.count],
                    ref_any_expression(a, 0));
    if (statement.count)
        append(a, at, statement);
}

static void declare_array(ref_author *a, cursor *at)
{
    ref_local array = {.type = (kw_type)ref_any_type(a)};
    array.length = ref_between(a->dice, 1, MAX_ELEMENTS);
    array.is_table = ref_chance(a->dice, 40);
    for (int n = 0; n < array.length; n++)
        array.table[n] = ref_random_value(a->dice, array.type, true);
    const int local = new_local(a, array);
    append(a, at, (ref_statement){.kind = DECLARE, .local = local});
    if (!array.is_table) {
        const ref_node *element = ref_element(a, local, 0);
        assign(a, at, element, value_for(a, element));
    }
}

/* The read is guarded by an if, or made anyway and then not selected. */
static void risky_read(ref_author *a, cursor *at)
{
    ref_program *p = a->program;
    const ref_node *guard = NULL;
    const ref_node *cell = ref_risky_read(a, a->inputs[ref_below(a->dice, a->input_count)], &guard);
    if (a->kernel->unchecked || ref_chance(a->dice, 60)) {
        ref_statement *branch = append(a, at, (ref_statement){.kind = IF, .value = {guard}});
        record(a, &(cursor){&branch->body}, cell);
        return;
    }
    /* Setup would refuse a plain shift past the halo. */
    ref_node opaque = *cell;
    for (int axis = 0; axis < 3 && cell->operand[axis]; axis++)
        opaque.operand[axis] = ref_op2(p, OP_MAX, cell->operand[axis], ref_whole(p, -1000));
    const int local = let(a, at, ref_make(p, opaque));
    record(a, at, ref_op3(p, OP_SELECT, guard, ref_local_node(a, local), ref_whole(p, 1)));
    a->live &= ~(UINT64_C(1) << local);
}

static void update_histogram(ref_author *a, cursor *at)
{
    const ref_node *cell = ref_gather(a, a->histogram, 1);
    append(a, at,
           (ref_statement){.kind = ATOMIC,
                           .count = 1,
                           .op = a->atomic,
                           .target = {cell},
                           .value = {value_for(a, cell)}});
}

static const ref_node *low_bits(ref_author *a, int mask)
{
    const ref_node *any = ref_cast(a->program, KW_I32, ref_any_expression(a, 1));
    return ref_op2(a->program, OP_BIT_AND, any, ref_whole(a->program, mask));
}

static void jump(ref_author *a, cursor *at)
{
    ref_program *p = a->program;
    const bool in_loop = a->loops && ref_chance(a->dice, 85);
    const ref_statement_kind kind = !in_loop ? RETURN : ref_chance(a->dice, 50) ? BREAK : CONTINUE;
    const ref_node *condition = ref_condition(a, 1);
    if (kind == RETURN) {
        /* Rare, so that most points reach the rest of the kernel. */
        const ref_node *place = ref_op2(p, OP_ADD, ref_coordinate(p, 0), low_bits(a, 3));
        condition =
            ref_op2(p, OP_AND,
                    ref_op2(p, OP_EQ, ref_op2(p, OP_MOD, place, ref_whole(p, 5)), ref_whole(p, 0)),
                    condition);
    }
    ref_statement *branch = append(a, at, (ref_statement){.kind = IF, .value = {condition}});
    append(a, &(cursor){&branch->body}, (ref_statement){.kind = kind});
}

static ref_statement *loop_body(ref_author *a, int nesting)
{
    a->loops++;
    ref_statement *body = write_block(a, ref_between(a->dice, 2, 3), nesting + 1);
    a->loops--;
    return body;
}

static void for_loop(ref_author *a, cursor *at, int nesting)
{
    ref_statement loop = {.kind = FOR};
    loop.value[0] = ref_chance(a->dice, 60) ? ref_whole(a->program, ref_between(a->dice, -1, 1))
                                            : low_bits(a, 1);
    loop.value[1] =
        ref_chance(a->dice, 30) ? ref_whole(a->program, ref_below(a->dice, 4)) : low_bits(a, 3);
    loop.local = new_local(a, (ref_local){.type = KW_I64});
    a->counters |= UINT64_C(1) << loop.local;
    loop.body = loop_body(a, nesting);
    a->live &= ~(UINT64_C(1) << loop.local);
    append(a, at, loop);
}

static void while_loop(ref_author *a, cursor *at, int nesting)
{
    ref_program *p = a->program;
    const int local = let(a, at, low_bits(a, 3));
    const ref_node *trips = ref_local_node(a, local);
    a->kernel->locals[local].is_variable = true;
    a->counters |= UINT64_C(1) << local;
    ref_statement loop = {.kind = WHILE, .value = {ref_op2(p, OP_LT, trips, ref_whole(p, 4))}};
    if (ref_chance(a->dice, 50))
        loop.value[0] = ref_op2(p, OP_AND, loop.value[0], ref_condition(a, 1));
    loop.body = loop_body(a, nesting);
    assign(a, &(cursor){&loop.other}, trips, ref_op2(p, OP_ADD, trips, ref_whole(p, 1)));
    append(a, at, loop);
}

static void open_block(ref_author *a, cursor *at, int nesting)
{
    const int roll = ref_below(a->dice, 100);
    if (roll < 10) {
        jump(a, at);
    } else if (roll < 35 && a->loops < 2) {
        for_loop(a, at, nesting);
    } else if (roll < 55 && a->loops < 2) {
        while_loop(a, at, nesting);
    } else {
        ref_statement *branch =
            append(a, at, (ref_statement){.kind = IF, .value = {ref_condition(a, 2)}});
        branch->body = write_block(a, ref_between(a->dice, 1, 2), nesting + 1);
        if (ref_chance(a->dice, 50))
            branch->other = write_block(a, 1, nesting + 1);
    }
}

static void simple_statement(ref_author *a, cursor *at, bool may_declare)
{
    const int roll = ref_below(a->dice, 100);
    const ref_node *target = roll < 22 ? variable(a) : NULL;
    if (target)
        assign(a, at, target, value_for(a, target));
    else if (roll < 36 && may_declare)
        let(a, at, ref_any_expression(a, a->depth));
    else if (roll < 43 && may_declare)
        declare_array(a, at);
    else if (roll < 49 && may_declare && a->input_count)
        risky_read(a, at);
    else if (roll < 55)
        rotate(a, at);
    else if (roll < 60 && a->histogram >= 0)
        update_histogram(a, at);
    else if (roll < 75)
        store(a, at, later_output(a));
    else
        record(a, at, ref_any_expression(a, a->depth));
}

static void write_statement(ref_author *a, cursor *at, int nesting)
{
    const bool may_declare = a->kernel->local_count < MAX_LOCALS - SPARE_LOCALS;
    if (a->loops && ref_chance(a->dice, 30))
        jump(a, at);
    if (may_declare && nesting < DEEPEST_BLOCK && ref_chance(a->dice, a->control))
        open_block(a, at, nesting);
    else
        simple_statement(a, at, may_declare);
}

/* Records the locals that leave scope, so that none of the work is dead. */
static void close_scope(ref_author *a, cursor *at, uint64_t outer)
{
    for (int n = 0; n < a->kernel->local_count; n++)
        if ((a->live & ~outer) >> n & 1)
            record(a, at,
                   a->kernel->locals[n].length ? ref_element(a, n, 0) : ref_local_node(a, n));
    a->live = outer;
}

static ref_statement *write_block(ref_author *a, int length, int nesting)
{
    const uint64_t outer = a->live;
    ref_statement *first = NULL;
    cursor at = {&first};
    for (int n = 0; n < length || !first; n++)
        write_statement(a, &at, nesting);
    close_scope(a, &at, outer);
    return first;
}

/* Keeps a sum or product from overflowing, or drowning in one NaN, infinity or zero, most of the
 * time. */
static const ref_node *reducible(ref_author *a, ref_op op, const ref_node *x)
{
    ref_program *p = a->program;
    if (!ref_is_float(x->type) && ref_chance(a->dice, 25))
        return op == OP_MUL ? ref_op2(p, OP_BIT_OR, x, ref_whole(p, 1)) : x;
    if (!ref_is_float(x->type)) {
        const ref_node *rest = ref_op2(p, OP_MOD, x, ref_whole(p, 61));
        return op != OP_MUL
                   ? rest
                   : ref_op2(p, OP_ADD, ref_op2(p, OP_LT, rest, ref_whole(p, 9)), ref_whole(p, 1));
    }
    if (ref_chance(a->dice, 85))
        x = ref_op3(p, OP_SELECT, ref_op1(p, OP_ISFINITE, x), x, ref_whole(p, 1));
    if (op != OP_MUL)
        return x;
    const ref_node *small = ref_op2(
        p, OP_DIV, ref_op3(p, OP_CLAMP, x, ref_whole(p, -9), ref_whole(p, 9)), ref_whole(p, 700));
    return ref_op2(p, OP_ADD, small, ref_whole(p, 1));
}

static void reduce(ref_author *a, cursor *at, int number)
{
    static const ref_op OPS[] = {OP_ADD, OP_ADD, OP_ADD, OP_MUL, OP_MIN, OP_MAX};
    ref_program *p = a->program;
    const ref_op op = PICK(a->dice, OPS);
    const ref_node *scalar = ref_scalar(p, a->results[number]);
    const ref_type wish = ref_chance(a->dice, 60) ? scalar->type : ref_any_type(a);
    const ref_node *x = reducible(a, op, ref_expression(a, wish, a->depth - 1));
    const ref_node *reduction = ref_make(p, (ref_node){.kind = REDUCTION,
                                                       .type = ref_reduction_type(op, x->type),
                                                       .id = number,
                                                       .op = op,
                                                       .operand = {x}});
    const ref_node *value =
        op == OP_MIN || op == OP_MAX ? ref_unsigned_zero(a, reduction) : reduction;
    if (ref_chance(a->dice, 30))
        value = ref_op2(p, OP_SUB, value, scalar);
    append(a, at,
           (ref_statement){
               .kind = REDUCE, .count = 1, .target = {scalar}, .value = {value, reduction}});
}

static void choose_domain(ref_author *a)
{
    ref_kernel *kernel = a->kernel;
    const bool plain = !ref_chance(a->dice, a->addressing + 15);
    kernel->listed = !plain && ref_chance(a->dice, 25);
    for (int axis = 0; axis < kernel->rank && !plain; axis++) {
        bool room = !kernel->unchecked;
        for (int n = 0; n < a->output_count; n++)
            room &= a->program->arrays[a->outputs[n]].halo[axis] > 0;
        kernel->reach[axis] = room && ref_chance(a->dice, 70);
        kernel->span[axis] = kernel->listed ? OUTER
                             : ref_chance(a->dice, 50)
                                 ? ANY_RANGE
                                 : (ref_span)ref_below(a->dice, HIGH_FACE + 1);
        kernel->stride[axis] =
            !kernel->listed && ref_chance(a->dice, 25) ? ref_between(a->dice, 2, 3) : 1;
    }
    kernel->shaped = ref_chance(a->dice, 15);
}

void ref_write_kernel(ref_author *a, int length)
{
    static const ref_op ATOMICS[] = {OP_ADD, OP_SUB, OP_MIN, OP_MAX};
    cursor at = {&a->kernel->body};
    choose_domain(a);
    ref_choose_own_cells(a);
    a->atomic = PICK(a->dice, ATOMICS);
    int reductions = 0;
    for (int n = 0; n < length; n++) {
        write_statement(a, &at, 0);
        if (reductions < a->result_count && ref_chance(a->dice, 10))
            reduce(a, &at, reductions++);
    }
    for (int n = 1; n < a->output_count; n++) {
        if (a->program->arrays[a->outputs[n]].storage == TEMPORARY || length == 0)
            store(a, &at, n);
        else
            mix_into(a, &at, n, ref_any_expression(a, 1));
    }
    if (length == 0)
        store(a, &at, 0);
    else
        record(a, &at, ref_any_expression(a, a->depth));
    while (reductions < a->result_count)
        reduce(a, &at, reductions++);
    close_scope(a, &at, 0);
}
