#include "loops/nest.h"

#include "schedule/window.h"

kwg_builder kwg_routine_begin(const kwg_scheduling *plan, const kwg_tree *leaf, kwg_arena *scratch)
{
    kwg_builder b = {plan,
                     plan->unit,
                     scratch,
                     KWG_NEW(plan->arena, kwg_routine, 1),
                     .stage = leaf ? leaf->stage : NULL,
                     .vectors = leaf ? &leaf->vectors : NULL};
    b.routine->unit = b.unit = b.stage && b.stage->wave ? &b.stage->wave->unit : plan->unit;
    b.routine->leaf = leaf;
    b.routine->parameter_at.arena = scratch;
    KWG_PUSH(scratch, b.routine->variables);
    *KWG_PUSH(scratch, b.routine->arrays) =
        (kwg_array){leaf ? "p" : "table", KWG_PARAMETERS, .type = KW_I64};
    *KWG_PUSH(scratch, b.open) = &b.routine->code;
    b.point[0] = b.point[1] = b.point[2] = kwg_number(&b, 0);
    return b;
}

static kwg_index make(kwg_term term)
{
    return kwg_copy(term.arena, &term, sizeof term);
}

kwg_index kwg_number(const kwg_builder *b, int64_t value)
{
    return kwg_leaf_term(b, KWG_TERM_NUMBER, value, NULL);
}

kwg_index kwg_leaf_term(const kwg_builder *b, kwg_term_kind kind, int64_t number, kwg_index operand)
{
    return make((kwg_term){kind, number, {operand}, b->arena});
}

static bool is(kwg_index term, int64_t value)
{
    return term->kind == KWG_TERM_NUMBER && term->number == value;
}

/* Leaves out what changes nothing, so that one builder serves its simple cases too. */
kwg_index kwg_combine(kwg_term_kind kind, kwg_index left, kwg_index right)
{
    const bool sum = kind == KWG_TERM_ADD || kind == KWG_TERM_SUB;
    if (sum && left->kind == KWG_TERM_NUMBER && right->kind == KWG_TERM_NUMBER)
        return make((kwg_term){
            KWG_TERM_NUMBER, left->number + (kind == KWG_TERM_ADD ? right->number : -right->number),
            .arena = left->arena});
    if (is(right, 0) &&
        (sum || kind == KWG_TERM_OR || kind == KWG_TERM_SHL || kind == KWG_TERM_SHR))
        return left;
    if ((is(right, 1) && (kind == KWG_TERM_MUL || kind == KWG_TERM_DIV)) ||
        (is(left, 0) && kind == KWG_TERM_MUL))
        return left;
    if ((is(left, 0) && kind == KWG_TERM_ADD) ||
        (is(right, 0) && (kind == KWG_TERM_MUL || kind == KWG_TERM_AND)))
        return right;
    return make((kwg_term){kind, 0, {left, right}, left->arena});
}

kwg_index kwg_with(kwg_term_kind kind, kwg_index left, int64_t right)
{
    return kwg_combine(kind, left, make((kwg_term){KWG_TERM_NUMBER, right, .arena = left->arena}));
}

kwg_index kwg_choose(kwg_index condition, kwg_index then, kwg_index otherwise)
{
    return make((kwg_term){KWG_TERM_SELECT, 0, {condition, then, otherwise}, then->arena});
}

kwg_nest *kwg_innermost(const kwg_builder *b)
{
    return b->open.at[b->open.count - 1];
}

kwg_nest *kwg_nest_add(kwg_builder *b, kwg_nest statement)
{
    kwg_nest *added = kwg_copy(b->arena, &statement, sizeof statement);
    *KWG_PUSH(b->arena, kwg_innermost(b)->inner) = added;
    if (added->kind == KWG_NEST_FOR || added->kind == KWG_NEST_IF || added->kind == KWG_NEST_ELSE)
        *KWG_PUSH(b->arena, b->open) = added;
    return added;
}

void kwg_nest_end(kwg_builder *b)
{
    b->open.count--;
}

const char *kwg_axis_name(const kwg_builder *b, const char *name, int axis)
{
    return kwg_format(b->arena, "%s%d", name, axis);
}

static kwg_index new_variable(kwg_builder *b, kwg_counter counter)
{
    *KWG_PUSH(b->arena, b->routine->variables) = counter;
    return kwg_leaf_term(b, KWG_TERM_VARIABLE, b->routine->variables.count - 1, NULL);
}

static kwg_index declare(kwg_builder *b, kwg_counter counter, kwg_index value)
{
    const kwg_index variable = new_variable(b, counter);
    kwg_nest_add(b, (kwg_nest){KWG_NEST_LET, (int)variable->number, .a = value});
    return variable;
}

kwg_index kwg_let(kwg_builder *b, const char *name, kwg_index value)
{
    return value->kind == KWG_TERM_NUMBER ? value : declare(b, (kwg_counter){.name = name}, value);
}

kwg_index kwg_let_narrow(kwg_builder *b, const char *name, kwg_index value)
{
    return declare(b, (kwg_counter){name, .narrow = true}, value);
}

kwg_index kwg_declare_counter(kwg_builder *b, const char *name, kwg_index value)
{
    return declare(b, (kwg_counter){name, .changes = true}, value);
}

void kwg_set(kwg_builder *b, kwg_index variable, kwg_index value)
{
    kwg_nest_add(b, (kwg_nest){KWG_NEST_SET, (int)variable->number, .a = value});
}

kwg_index kwg_for(kwg_builder *b, const char *name, kwg_index from, kwg_index to, int64_t step)
{
    const kwg_index counter = new_variable(b, (kwg_counter){name, .changes = true});
    kwg_nest_add(
        b, (kwg_nest){KWG_NEST_FOR, (int)counter->number, from, to, .c = PLUS(counter, step)});
    return counter;
}

void kwg_if(kwg_builder *b, kwg_index condition)
{
    kwg_nest_add(b, (kwg_nest){KWG_NEST_IF, .a = condition});
}

void kwg_else(kwg_builder *b)
{
    kwg_nest_end(b);
    kwg_nest_add(b, (kwg_nest){.kind = KWG_NEST_ELSE});
}

int kwg_allocate(kwg_builder *b, kwg_array array, kwg_index buffer)
{
    *KWG_PUSH(b->arena, b->routine->arrays) = array;
    return kwg_nest_add(b, (kwg_nest){KWG_NEST_ALLOCATE, b->routine->arrays.count - 1, .a = buffer})
        ->target;
}

kwg_index kwg_element_of(const kwg_builder *b, int array, kwg_index index)
{
    return kwg_leaf_term(b, KWG_TERM_ELEMENT, array, index);
}

void kwg_put(kwg_builder *b, int array, kwg_index index, kwg_index value)
{
    kwg_nest_add(b, (kwg_nest){KWG_NEST_PUT, .a = value, .to = {array, index}});
}

void kwg_run_body(kwg_builder *b, kwg_level level, int lanes, kwg_index accumulates)
{
    kwg_nest_add(b, (kwg_nest){KWG_NEST_BODY, 0, b->point[0], b->point[1], b->point[2], .copies = 1,
                               .body = b->stage->body, .level = level, .lanes = lanes,
                               .accumulates = accumulates});
}
