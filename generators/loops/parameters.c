/* What a stage's routine takes from its caller. All is listed in the order of its first use, so the
 * list does not depend on which arrays, scalars and numbers the stage has. */
#include "loops/nest.h"

#include <math.h>

static uint64_t key_of(kwg_parameter_kind kind, int object, int axis)
{
    return (uint64_t)object << 16 | (uint64_t)axis << 8 | kind;
}

const kwg_parameter *kwg_find_parameter(const kwg_routine *routine, kwg_parameter_kind kind,
                                        int object, int axis)
{
    const int64_t *index = kwg_map_find(&routine->parameter_at, key_of(kind, object, axis));
    return index ? &routine->parameters.at[*index] : NULL;
}

kwg_index kwg_parameter_for(kwg_builder *b, kwg_parameter_kind kind, int object, int axis)
{
    kwg_routine *routine = b->routine;
    const kwg_parameter *known = kwg_find_parameter(routine, kind, object, axis);
    if (known)
        return kwg_leaf_term(b, KWG_TERM_VARIABLE, known->variable, NULL);
    *KWG_PUSH(b->arena, b->open) = &routine->prologue;
    const kwg_index variable =
        kwg_let(b, NULL, kwg_element_of(b, 0, kwg_number(b, routine->parameters.count)));
    kwg_nest_end(b);
    kwg_map_put(&routine->parameter_at, key_of(kind, object, axis), routine->parameters.count);
    *KWG_PUSH(b->plan->arena, routine->parameters) =
        (kwg_parameter){kind, object, axis, 0, (int)variable->number};
    return variable;
}

kwg_index kwg_argument_for(kwg_builder *b, kwg_argument argument)
{
    static const char *const names[] = {"low0",  "low1",  "low2",  "high0",
                                        "high1", "high2", "rings", "countdown"};
    kwg_routine *routine = b->routine;
    if (!routine->argument[argument]) {
        routine->argument[argument] = routine->variables.count;
        *KWG_PUSH(b->arena, routine->variables) = (kwg_counter){.name = names[argument]};
    }
    return kwg_leaf_term(b, KWG_TERM_VARIABLE, routine->argument[argument], NULL);
}

static int buffer_for(kwg_builder *b, int memory)
{
    kwg_routine *routine = b->routine;
    for (int n = 0; n < routine->buffers.count; n++)
        if (routine->buffers.at[n] == memory)
            return n;
    *KWG_PUSH(b->plan->arena, routine->buffers) = memory;
    return routine->buffers.count - 1;
}

int kwg_global_array(kwg_builder *b, int buffer)
{
    const bool slots = buffer == KWG_SLOTS_BUFFER;
    const int before = b->routine->buffers.count, argument = buffer_for(b, buffer);
    for (int n = 0; argument < before; n++) {
        const kwg_nest *statement = b->routine->prologue.inner.at[n];
        if (statement->kind == KWG_NEST_ALLOCATE && statement->a->operand[0]->number == argument)
            return statement->target;
    }
    *KWG_PUSH(b->arena, b->open) = &b->routine->prologue;
    const int array =
        kwg_allocate(b, (kwg_array){slots ? "slots" : "partials", KWG_GLOBAL, .type = KW_I64},
                     kwg_leaf_term(b, KWG_TERM_BUFFER, 0, kwg_number(b, argument)));
    kwg_nest_end(b);
    if (slots)
        b->routine->slots = array;
    return array;
}

static void note_object(kwg_builder *b, int object)
{
    kwg_routine *routine = b->routine;
    const uint64_t key = key_of(KWG_SCALAR_VERSION, object, UINT8_MAX);
    if (kwg_map_find(&routine->parameter_at, key))
        return;
    kwg_map_put(&routine->parameter_at, key, routine->objects.count);
    *KWG_PUSH(b->arena, routine->objects) = object;
}

int kwg_object_number(const kwg_routine *routine, int object)
{
    return (int)*kwg_map_find(&routine->parameter_at,
                              key_of(KWG_SCALAR_VERSION, object, UINT8_MAX));
}

static void take_array(kwg_builder *b, int object, const bool along[4])
{
    const kwg_object *array = &b->unit->objects.at[object];
    const bool ring = kwg_ring_of(b->stage, object);
    note_object(b, object);
    if (array->kind != KWG_ARRAY)
        return;
    buffer_for(b, array->memory);
    kwg_parameter_for(b, KWG_ORIGIN, object, 0);
    if (ring)
        kwg_argument_for(b, KWG_RING_OFFSET);
    for (int axis = array->layout.stride[0] == 1; axis < 4; axis++) {
        if (along[axis])
            kwg_parameter_for(b, KWG_STRIDE, object, axis);
        if (along[axis] && ring && axis != KWG_COMPONENT_AXIS)
            kwg_parameter_for(b, KWG_RING_MASK, object, axis);
    }
}

void kwg_take_scalar(kwg_builder *b, int object)
{
    note_object(b, object);
    kwg_global_array(b, KWG_SLOTS_BUFFER);
    kwg_parameter_for(b, KWG_SCALAR_VALUE, object, 0);
    kwg_parameter_for(b, KWG_SCALAR_SLOT, object, 0);
}

static void take_instruction(kwg_builder *b, const kwg_instruction *in)
{
    const kwg_domain *domain = &b->stage->lead->domain;
    if (kwg_is_access(in) || in->op == KWG_ZERO || in->op == KWG_CALL)
        take_array(b, in->object,
                   (const bool[4]){in->operand[0], in->operand[1], in->operand[2], in->operand[3]});
    if (in->op == KWG_COORDINATE && domain->kind == KWG_LISTED)
        take_array(b, domain->list, (const bool[4]){[KWG_COMPONENT_AXIS] = true});
    else if (in->op == KWG_COORDINATE && domain->kind != KWG_GROUPED)
        kwg_stage_parameter(b, KWG_BEGIN_OF, in->aux);
    if (in->op == KWG_PUBLISH) {
        note_object(b, in->object);
        kwg_global_array(b, KWG_SLOTS_BUFFER);
        kwg_parameter_for(b, KWG_SCALAR_TARGET, in->object, 0);
        kwg_parameter_for(b, KWG_SCALAR_VERSION, in->object, 0);
        *KWG_PUSH(b->plan->arena, b->routine->assigned) = in->object;
    }
    if (in->op == KWG_REPORT) {
        kwg_global_array(b, KWG_SLOTS_BUFFER);
        kwg_stage_parameter(b, KWG_FAULT_ID, 0);
        kwg_stage_parameter(b, KWG_FIRST_FAULT, 0);
        b->routine->may_fault = true;
    }
}

/* Operands that have no line of their own. */
static void take_operand(kwg_builder *b, kwg_value value)
{
    const kwg_instruction *in = &b->stage->body->code.at[value];
    if (in->op == KWG_SYMBOL)
        kwg_take_scalar(b, in->object);
    if (in->op == KWG_EXTENT) {
        note_object(b, in->object);
        kwg_parameter_for(b, KWG_EXTENT_OF, in->object, in->aux);
    }
    if (in->op == KWG_CONSTANT && in->object &&
        !kwg_find_parameter(b->routine, KWG_LITERAL, value, 0)) {
        kwg_parameter_for(b, KWG_LITERAL, value, 0);
        b->routine->parameters.at[b->routine->parameters.count - 1].literal =
            kwg_pack(in->type, in->bits);
    }
}

void kwg_take_body(kwg_builder *b)
{
    const kwg_body *body = b->stage->body;
    KWG_EACH (const kwg_instruction, in, body->code) {
        for (int n = 0; in->live && n < KWG_OPERANDS; n++)
            take_operand(b, in->operand[n]);
        if (in->live)
            take_instruction(b, in);
    }
}

static bool is_power_of_two(double value)
{
    int exponent;
    return fabs(frexp(value, &exponent)) == 0.5;
}

/* LLVM 15 for AVX2 can abort where it multiplies bytes by a choice between two constants. */
static bool upsets_llvm(const kwg_body *body, const kwg_instruction *user)
{
    const kwg_instruction *code = body->code.at;
    if (user->op != KWG_SELECT || user->level != KWG_AT_POINT ||
        code[user->operand[1]].op != KWG_CONSTANT || code[user->operand[2]].op != KWG_CONSTANT)
        return false;
    bool multiplies = false;
    for (const kwg_instruction *in = user; in < code + body->code.count; in++) {
        multiplies |= in->op == KWG_MUL || in->op == KWG_FMA;
        if (multiplies && in->op == KWG_CONVERT && (in->type == KW_U8 || in->type == KW_I8))
            return true;
    }
    return false;
}

/* Whether an operand is a literal that may differ between kernels which are otherwise the same, and
 * from which the driver's compiler makes nothing. */
static bool can_lift(const kwg_unit *unit, const kwg_body *body, const kwg_instruction *user,
                     int operand)
{
    const kwg_instruction *constant = &body->code.at[user->operand[operand]];
    if (!user->live || user->cold || constant->op != KWG_CONSTANT || constant->aux ||
        constant->type == KWG_BOOL)
        return false;
    if (kwg_is_access(user))
        return unit->objects.at[user->object].kind == KWG_ARRAY && operand != KWG_COMPONENT_AXIS;
    if (user->op >= KWG_OPERATOR_END)
        return user->op == KWG_PUBLISH;
    /* Such as the colour in a red-black sweep. */
    if (!kwg_is_float(constant->type))
        return upsets_llvm(body, user) ||
               ((user->op == KWG_EQ || user->op == KWG_NE) &&
                body->code.at[user->operand[!operand]].op < KWG_OPERATOR_END);
    const char *pattern = kwg_operators[user->op].real;
    const double value = kwg_bits_real(constant->bits);
    return pattern && *pattern != '@' && isfinite(value) && value != 0 &&
           !(user->op == KWG_DIV && is_power_of_two(value));
}

/* Equal reals share a parameter, and so a register. Integers do not: whether two happen to be equal
 * should not change the code. */
static kwg_value lifted(kwg_body *body, kwg_map *reals, kwg_value value)
{
    const bool real = kwg_is_float(body->code.at[value].type);
    const int64_t *known = real ? kwg_map_find(reals, (uint64_t)value) : NULL;
    if (known)
        return (kwg_value)*known;
    kwg_instruction copy = body->code.at[value];
    copy.object = 1;
    *KWG_PUSH(body->arena, body->code) = copy;
    kwg_map_put(reals, (uint64_t)value, body->code.count - 1);
    return body->code.count - 1;
}

void kwg_lift_literals(const kwg_unit *unit, kwg_body *body)
{
    kwg_map found = {.arena = body->arena};
    const int count = body->code.count;
    for (int lifting = 0; lifting < 2; lifting++) {
        for (kwg_value value = 1; value < count; value++) {
            for (int n = 0; n < KWG_OPERANDS; n++) {
                const kwg_instruction *user = &body->code.at[value];
                const kwg_value operand = user->operand[n];
                if (!can_lift(unit, body, user, n))
                    continue;
                if (lifting) {
                    const kwg_value parameter = lifted(body, &found, operand);
                    body->code.at[value].operand[n] = parameter;
                } else {
                    kwg_map_put(
                        &found,
                        (uint64_t)(kwg_is_float(body->code.at[operand].type) ? operand : value), 0);
                }
            }
        }
        if (found.count > (size_t)unit->tuning->literal_parameters)
            return;
        kwg_map_clear(&found);
    }
}
