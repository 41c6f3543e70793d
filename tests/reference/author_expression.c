#include "author.h"

#include <string.h>

enum { LARGEST_SHARED = 30 };

ref_type ref_any_type(ref_author *a)
{
    if (a->input_count && ref_chance(a->dice, 50))
        return a->program->arrays[a->inputs[ref_below(a->dice, a->input_count)]].type;
    return ref_chance(a->dice, 20) ? KW_F32 : ref_below(a->dice, TYPE_COUNT);
}

static const ref_node *plain_literal(ref_author *a, ref_type type)
{
    static const double REALS[] = {0.1,     0.5,  1.0, 0.0,   -0.0, 2.0,      -1.0,
                                   1.0 / 3, 1e-3, 3.0, -2.75, 1e10, 1.0000001};
    if (ref_is_float(type) && ref_chance(a->dice, 70))
        return ref_literal(a->program, ref_real(REAL_LITERAL, PICK(a->dice, REALS)));
    if (ref_is_float(type) || ref_chance(a->dice, 60))
        return ref_whole(a->program, ref_between(a->dice, ref_is_signed(type) ? -2 : 0, 8));
    const ref_value value = ref_random_value(a->dice, type, true);
    return ref_whole(a->program, type == KW_U64 ? value.i & INT64_MAX : value.i);
}

/* Untyped, and small enough for the type: a literal, literals combined, or a choice of two. */
const ref_node *ref_literal_for(ref_author *a, ref_type type)
{
    ref_program *p = a->program;
    if (ref_chance(a->dice, 85))
        return plain_literal(a, type);
    if (ref_chance(a->dice, 40)) {
        const ref_node *left = ref_whole(p, ref_between(a->dice, 1, 6));
        return ref_op2(p, ref_is_float(type) ? OP_DIV : OP_MUL, left, ref_whole(p, 7));
    }
    const ref_node *condition = ref_condition(a, 0);
    const ref_node *first = plain_literal(a, type);
    return ref_op3(p, OP_SELECT, condition, first, plain_literal(a, type));
}

const ref_node *ref_unsigned_zero(ref_author *a, const ref_node *node)
{
    return ref_is_float(node->type) ? ref_op2(a->program, OP_ADD, node, ref_whole(a->program, 0))
                                    : node;
}

static const ref_node *without_nan(ref_program *p, const ref_node *node)
{
    return ref_op3(p, OP_SELECT, ref_op1(p, OP_ISNAN, node), ref_whole(p, 7), node);
}

static const ref_node *reinterpret(ref_program *p, ref_type type, const ref_node *node)
{
    const ref_node *defined = ref_is_float(node->type) ? without_nan(p, node) : node;
    return ref_make(p, (ref_node){.kind = REINTERPRET, .type = type, .operand = {defined}});
}

const ref_node *ref_bits_of(ref_author *a, const ref_node *node)
{
    return ref_is_float(node->type)
               ? reinterpret(a->program, node->type == KW_F32 ? KW_U32 : KW_U64, node)
               : node;
}

int ref_pick_local(ref_author *a, bool array)
{
    int chosen = -1;
    int seen = 0;
    for (int n = 0; n < a->kernel->local_count && !a->shifting; n++)
        if ((a->live >> n & 1) && (a->kernel->locals[n].length > 0) == array &&
            ref_below(a->dice, ++seen) == 0)
            chosen = n;
    return chosen;
}

const ref_node *ref_local_node(ref_author *a, int local)
{
    const ref_type type = a->kernel->locals[local].type;
    const ref_node *node =
        ref_make(a->program, (ref_node){.kind = LOCAL, .type = type, .id = local});
    /* The manual gives a counter no type. */
    return a->counters >> local & 1 ? ref_cast(a->program, KW_I32, node) : node;
}

static const ref_node *any_scalar(ref_author *a)
{
    const int scalar = ref_between(a->dice, SLIDE, a->program->scalar_count - 1);
    for (int n = 0; n < a->result_count; n++)
        if (a->results[n] == scalar)
            return ref_scalar(a->program, SLIDE);
    return ref_scalar(a->program, scalar);
}

static const ref_node *constant(ref_author *a, ref_type type)
{
    const ref_node *literal = plain_literal(a, type);
    if (type == KW_F32 && ref_chance(a->dice, 50))
        return ref_literal(a->program, ref_convert(KW_F32, literal->literal));
    return ref_cast(a->program, type, literal);
}

static int input_near(ref_author *a, ref_type type)
{
    const int first = a->inputs[ref_below(a->dice, a->input_count)];
    const int second = a->inputs[ref_below(a->dice, a->input_count)];
    return (ref_type)a->program->arrays[second].type == type ? second : first;
}

static const ref_node *choose_leaf(ref_author *a, ref_type type, int depth)
{
    /* Subscripts hold reads too, but not without end. */
    const int roll = ref_between(a->dice, a->leaves > 2 ? 82 : 0, 99);
    const int local = roll < 28 ? ref_pick_local(a, roll < 6) : -1;
    if (local >= 0)
        return roll < 6 ? ref_element(a, local, depth) : ref_local_node(a, local);
    const int output = a->output_count ? ref_below(a->dice, a->output_count) : -1;
    if (roll < 38 && roll >= 28 && output >= 0 && !a->shifting &&
        a->program->arrays[a->outputs[output]].storage != TEMPORARY)
        return ref_output_cell(a, output);
    if (roll < 82 && a->input_count)
        return ref_read(a, input_near(a, type), depth);
    if (roll < 89)
        return ref_coordinate(a->program, ref_below(a->dice, a->kernel->rank));
    return roll < 97 ? any_scalar(a) : constant(a, type);
}

static const ref_node *leaf(ref_author *a, ref_type type, int depth)
{
    a->leaves++;
    const ref_node *node = choose_leaf(a, type, depth);
    a->leaves--;
    return node;
}

static const ref_node *operand(ref_author *a, ref_type type, int depth)
{
    const ref_type other = ref_any_type(a);
    const bool allowed = ref_is_float(type) || !ref_is_float(other);
    return ref_expression(a, allowed && ref_chance(a->dice, 25) ? other : type, depth - 1);
}

static const ref_node *partner(ref_author *a, const ref_node *first, int depth)
{
    if (ref_chance(a->dice, 25))
        return ref_literal_for(a, ref_promoted(first->type));
    return operand(a, first->type, depth);
}

/* A divisor that is mostly kept from 0, since one report hides any other. */
static const ref_node *divisor(ref_author *a, const ref_node *node)
{
    ref_program *p = a->program;
    if (node->kind == LITERAL)
        return ref_truth(node->literal) ? node : ref_whole(p, 3);
    const ref_node *kept = ref_op2(p, OP_OR, node, ref_new_site(p));
    return ref_op3(p, OP_SELECT, kept, node, ref_whole(p, 1));
}

static const ref_node *binary(ref_author *a, ref_op op, const ref_node *x, int depth)
{
    const ref_node *y = partner(a, x, depth);
    const bool swapped = !ref_chance(a->dice, 50);
    const ref_node *left = swapped ? y : x, *right = swapped ? x : y;
    if (!ref_divides(op) || ref_is_float(x->type) || ref_is_float(y->type))
        return ref_op2(a->program, op, left, right);
    /* The cast says that the truncation is meant, should the quotient meet a real. */
    const ref_node *result = ref_op2(a->program, op, left, divisor(a, right));
    return op == OP_DIV && !ref_is_literal(result->type)
               ? ref_cast(a->program, result->type, result)
               : result;
}

static const ref_node *as_float(ref_author *a, const ref_node *node)
{
    return ref_is_float(node->type) && !ref_is_literal(node->type)
               ? node
               : ref_cast(a->program, KW_F32, node);
}

static const ref_node *float_function(ref_author *a, ref_op op, const ref_node *x, int depth)
{
    ref_program *p = a->program;
    if ((op == OP_SQRT || op == OP_LOG || op == OP_REAL_POW) && ref_chance(a->dice, 85))
        x = ref_op1(p, OP_ABS, x);
    if (REF_OPERATORS[op].arity == 1)
        return ref_op1(p, op, x);
    x = as_float(a, x);
    const ref_node *y = as_float(a, operand(a, x->type, depth));
    const ref_node *result = ref_op2(p, op, x, op == OP_COPYSIGN ? without_nan(p, y) : y);
    return op == OP_FMIN || op == OP_FMAX ? ref_unsigned_zero(a, result) : result;
}

static const ref_node *ternary(ref_author *a, ref_op op, const ref_node *x, int depth)
{
    ref_program *p = a->program;
    if (op == OP_CLAMP)
        return ref_op3(p, op, x, ref_whole(p, ref_is_signed(x->type) ? -3 : 1),
                       ref_whole(p, ref_between(a->dice, 1, 100)));
    if (op == OP_FMA) {
        const ref_node *y = ref_cast(p, x->type, operand(a, x->type, depth));
        return ref_op3(p, op, x, y, partner(a, x, depth));
    }
    const ref_node *condition = ref_condition(a, depth - 1);
    return ref_op3(p, op, condition, x, partner(a, x, depth));
}

static const ref_node *apply(ref_author *a, ref_op op, const ref_node *x, int depth)
{
    ref_program *p = a->program;
    switch (op) {
    case OP_POW:
        return ref_op2(p, op, x, ref_whole(p, ref_is_float(x->type) ? 2 : ref_below(a->dice, 6)));
    case OP_SHL:
    case OP_SHR:
        return ref_op2(p, op, x,
                       ref_chance(a->dice, 50) ? ref_whole(p, ref_below(a->dice, 70))
                                               : operand(a, x->type, depth));
    case OP_POPCOUNT:
    case OP_CLZ:
        return ref_cast(p, x->type, ref_op1(p, op, ref_cast(p, ref_promoted(x->type), x)));
    case OP_SIGN:
        return ref_unsigned_zero(a, ref_op1(p, op, x));
    case OP_MIN:
    case OP_MAX:
        return ref_unsigned_zero(a, binary(a, op, x, depth));
    default:
        break;
    }
    if (REF_OPERATORS[op].family >= FLOATING)
        return float_function(a, op, x, depth);
    if (REF_OPERATORS[op].arity == 3)
        return ternary(a, op, x, depth);
    return REF_OPERATORS[op].arity == 2 ? binary(a, op, x, depth) : ref_op1(p, op, x);
}

static ref_op choose_operator(ref_author *a, ref_type type)
{
    static const ref_op COMMON[] = {OP_ADD, OP_SUB, OP_MUL, OP_MUL, OP_SELECT};
    if (ref_chance(a->dice, 35))
        return PICK(a->dice, COMMON);
    if (!ref_is_float(type))
        return (ref_op)ref_between(a->dice, OP_NEG, OP_SHR);
    if (!a->program->strict && ref_chance(a->dice, 30))
        return (ref_op)ref_between(a->dice, OP_EXP, OP_REAL_POW);
    return (ref_op)(ref_chance(a->dice, 60) ? ref_between(a->dice, OP_NEG, OP_SELECT)
                                            : ref_between(a->dice, OP_FLOOR, OP_COPYSIGN));
}

const ref_node *ref_condition(ref_author *a, int depth)
{
    const int roll = ref_below(a->dice, 100);
    if (roll < 22 && depth > 0) {
        const ref_node *first = ref_condition(a, depth - 1);
        if (roll < 4)
            return ref_op1(a->program, OP_NOT, first);
        return ref_op2(a->program, roll < 13 ? OP_AND : OP_OR, first, ref_condition(a, depth - 1));
    }
    const ref_node *x = ref_any_expression(a, depth - 1);
    if (roll >= 92)
        return ref_is_float(x->type)
                   ? ref_op1(a->program, (ref_op)ref_between(a->dice, OP_ISNAN, OP_ISFINITE), x)
                   : x;
    if (roll >= 88)
        return x;
    return binary(a, (ref_op)ref_between(a->dice, OP_LT, roll < 65 ? OP_GE : OP_NE), x, depth);
}

static const ref_node *shifted_expression(ref_author *a, ref_type type, int depth)
{
    int offset[3] = {0};
    int outer[3];
    const bool was_shifting = a->shifting;
    memcpy(outer, a->shift, sizeof outer);
    for (int axis = 0; axis < a->kernel->rank; axis++) {
        offset[axis] = ref_between(a->dice, -1, 1);
        a->shift[axis] += offset[axis];
    }
    a->shifting = true;
    const ref_node *inner = ref_expression(a, type, depth - 1);
    a->shifting = was_shifting;
    memcpy(a->shift, outer, sizeof outer);
    return ref_shifted(a->program, inner, offset);
}

static const ref_node *same_size_bits(ref_author *a, ref_type type, int depth)
{
    ref_type from = ref_any_type(a);
    while (ref_bits(from) != ref_bits(type))
        from = ref_below(a->dice, TYPE_COUNT);
    return reinterpret(a->program, type,
                       ref_cast(a->program, from, ref_expression(a, from, depth - 1)));
}

static const ref_node *compound(ref_author *a, ref_type type, int depth)
{
    const int roll = ref_below(a->dice, 100);
    if (roll < 9)
        return ref_cast(a->program, type, ref_any_expression(a, depth - 1));
    if (roll < 11)
        return same_size_bits(a, type, depth);
    if (roll < 15)
        return shifted_expression(a, type, depth);
    if (roll < 19)
        return ref_condition(a, depth);
    if (roll < 22 && ref_is_float(type))
        return ref_op2(a->program, OP_MUL, ref_literal(a->program, ref_real(REAL_LITERAL, 0.3)),
                       ref_any_expression(a, depth - 1));
    const ref_op op = choose_operator(a, type);
    return apply(a, op, ref_expression(a, type, depth - 1), depth);
}

const ref_node *ref_expression(ref_author *a, ref_type type, int depth)
{
    const ref_node **slot = &PICK(a->dice, a->remembered);
    const ref_node *node = *slot;
    if (!node || a->shifting || (node->locals & ~a->live) || !ref_chance(a->dice, 12)) {
        node = depth <= 0 || ref_chance(a->dice, 12) ? leaf(a, type, depth > 1)
                                                     : compound(a, type, depth);
        if (!a->shifting && node->size <= LARGEST_SHARED)
            *slot = node;
    }
    const bool other_kind = ref_is_float(node->type) != ref_is_float(type);
    if (other_kind ? !ref_is_float(type) || ref_chance(a->dice, 85)
                   : node->type != type && ref_chance(a->dice, 40))
        return ref_cast(a->program, type, node);
    return node;
}

const ref_node *ref_any_expression(ref_author *a, int depth)
{
    return ref_expression(a, ref_any_type(a), depth);
}
