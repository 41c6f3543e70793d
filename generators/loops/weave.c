/* Building the body of overlapped tiles, and copying the stages' bodies into it. A copy takes its
 * fields from registers, and its scalars and other arrays from its own replay. */
#include "loops/window.h"

/* A literal's `object` keeps it apart from others that happen to be equal. */
enum { LITERALS_OF_STAGE = 1 << 22 };

static kwg_value value_of(kwg_weaver *w, kwg_instruction in)
{
    const bool leaf = in.op == KWG_CONSTANT || in.op == KWG_SYMBOL || in.op == KWG_EXTENT;
    in.level = leaf ? KWG_AT_START : KWG_AT_POINT;
    in.affine.unknown = KWG_OPAQUE;
    return kwg_body_value(w->body, in);
}

kwg_value kwg_weave(kwg_weaver *w, kwg_op op, kw_type type, kwg_value a, kwg_value b)
{
    return value_of(w, (kwg_instruction){(uint8_t)op, (uint8_t)type, .operand = {a, b}});
}

kwg_value kwg_weave_constant(kwg_weaver *w, kw_type type, int64_t value)
{
    return value_of(w, (kwg_instruction){KWG_CONSTANT, (uint8_t)type, .bits = (uint64_t)value});
}

kwg_value kwg_weave_literal(kwg_weaver *w, int64_t value)
{
    return value_of(w, (kwg_instruction){KWG_CONSTANT, KW_I32, .object = ++w->literals,
                                         .bits = (uint64_t)value});
}

kwg_value kwg_weave_plus(kwg_weaver *w, kwg_value a, int64_t constant)
{
    const kw_type type = w->body->code.at[a].type;
    return constant ? kwg_weave(w, KWG_ADD, type, a, kwg_weave_constant(w, type, constant)) : a;
}

kwg_value kwg_weave_both(kwg_weaver *w, kwg_value a, kwg_value b)
{
    return a && b ? kwg_weave(w, KWG_AND, KWG_BOOL, a, b) : a + b;
}

kwg_value kwg_weave_select(kwg_weaver *w, kwg_value condition, kwg_value a, kwg_value b)
{
    return value_of(
        w, (kwg_instruction){KWG_SELECT, w->body->code.at[a].type, .operand = {condition, a, b}});
}

kwg_value kwg_weave_within(kwg_weaver *w, kwg_value value, kwg_value count)
{
    const kwg_value left = kwg_weave(w, KWG_CONVERT, KW_U32, value, 0);
    return kwg_weave(w, KWG_LT, KWG_BOOL, left, kwg_weave(w, KWG_CONVERT, KW_U32, count, 0));
}

kwg_value kwg_weave_here(kwg_weaver *w, kwg_instruction in)
{
    kwg_body *body = w->body;
    if (in.op == KWG_END) {
        kwg_body_close_region(body);
        return body->code.count - 1;
    }
    const kwg_value made = kwg_body_append(body, in);
    if (in.op == KWG_WRITE || in.op == KWG_EXIT) {
        kwg_value loop = body->region;
        while (loop && body->code.at[loop].op != KWG_LOOP)
            loop = body->code.at[loop].region;
        kwg_value *last = in.op == KWG_WRITE ? &body->variables.at[in.object].last_write
                                             : &body->code.at[loop].link;
        body->code.at[made].link = *last;
        *last = made;
    }
    if (in.op == KWG_IF || in.op == KWG_LOOP)
        body->region = made;
    return made;
}

void kwg_weave_open(kwg_weaver *w, kwg_op op, kwg_value condition)
{
    kwg_weave_here(w, (kwg_instruction){(uint8_t)op, .operand = {condition}});
}

int kwg_weave_variable(kwg_weaver *w, kw_type type)
{
    KWG_PUSH(w->arena, w->body->variables)->type = type;
    return w->body->variables.count - 1;
}

kwg_value kwg_weave_read(kwg_weaver *w, int variable)
{
    return kwg_weave_here(w,
                          (kwg_instruction){KWG_READ, (uint8_t)w->body->variables.at[variable].type,
                                            .object = variable});
}

void kwg_weave_write(kwg_weaver *w, int variable, kwg_value value, kwg_value predicate)
{
    kwg_weave_here(w, (kwg_instruction){KWG_WRITE, (uint8_t)w->body->variables.at[variable].type,
                                        .operand = {value}, predicate, variable});
}

kwg_value kwg_weave_long(kwg_weaver *w, kwg_value value)
{
    return kwg_weave(w, KWG_CONVERT, KW_I64, value, 0);
}

kwg_value kwg_weave_loop(kwg_weaver *w, kwg_value first, kwg_value last, int step)
{
    const int variable = kwg_weave_variable(w, KW_I32);
    kwg_weave_write(w, variable, first, 0);
    kwg_weave_open(w, KWG_LOOP, 0);
    const kwg_value counter = kwg_weave_read(w, variable);
    kwg_weave_open(w, KWG_EXIT, kwg_weave(w, KWG_LE, KWG_BOOL, counter, last));
    kwg_weave_write(w, variable, kwg_weave_plus(w, counter, step), 0);
    return counter;
}

static int stand_in(kwg_weaver *w, kwg_stand_in wanted, kwg_object described)
{
    kwg_wave_unit *own = w->own;
    for (int n = 0, object = w->plan->unit->objects.count; n < own->stand_ins.count;
         n++, object++) {
        const kwg_stand_in *known = &own->stand_ins.at[n];
        if (known->kind == wanted.kind && known->object == wanted.object &&
            known->leaf == wanted.leaf && known->replay == wanted.replay &&
            own->unit.objects.at[object].kind == described.kind &&
            own->unit.objects.at[object].memory == described.memory)
            return object;
    }
    *KWG_PUSH(w->plan->arena, own->unit.objects) = described;
    *KWG_PUSH(w->plan->arena, own->stand_ins) = wanted;
    return own->unit.objects.count - 1;
}

kwg_value kwg_weave_scalar(kwg_weaver *w, kwg_stand_in wanted)
{
    const kwg_unit *unit = w->plan->unit;
    const bool is_object = wanted.kind == KWG_FOR_OBJECT;
    const kwg_object described =
        is_object ? unit->objects.at[wanted.object] : (kwg_object){KWG_SCALAR, .type = KW_I64};
    const bool fixed =
        is_object && !w->plan->graph.storages[kwg_storage_index(unit, wanted.object)].changes;
    return value_of(
        w, (kwg_instruction){KWG_SYMBOL, (uint8_t)described.type,
                             .object = fixed ? wanted.object : stand_in(w, wanted, described)});
}

int kwg_weave_array(kwg_weaver *w, int object, int memory)
{
    kwg_object described = w->plan->unit->objects.at[object];
    described.memory = memory;
    return stand_in(w, (kwg_stand_in){KWG_FOR_OBJECT, .object = object}, described);
}

typedef struct copier {
    kwg_weaver *w;
    const kwg_site *site;
    const kwg_update *update;
    const kwg_stage *stage;
    kwg_value *copy_of; /* by value */
    int first_variable;
} copier;

static kwg_value operand_of(const copier *c, kwg_value value)
{
    const kwg_instruction *in = &c->stage->body->code.at[value];
    if (in->op != KWG_CONSTANT)
        return c->copy_of[value];
    return value_of(
        c->w, (kwg_instruction){
                  KWG_CONSTANT, in->type, .bits = in->bits,
                  .object = in->object ? (c->stage->index + 1) * LITERALS_OF_STAGE + value : 0});
}

static kwg_value copy_tap(const copier *c, const kwg_instruction *in, int tap)
{
    kwg_weaver *w = c->w;
    const int stored = c->site->stored[tap];
    if (in->op == KWG_STORE) {
        kwg_weave_write(w, stored - 1, in->operand[KWG_STORED],
                        kwg_weave_both(w, in->predicate, c->site->inside));
        return 0;
    }
    const kwg_value value = stored ? kwg_weave_read(w, stored - 1) : c->site->loaded[tap];
    return in->predicate
               ? kwg_weave_select(w, in->predicate, value, kwg_weave_constant(w, in->type, 0))
               : value;
}

static kwg_value copy_access(const copier *c, kwg_value value, kwg_instruction in)
{
    kwg_weaver *w = c->w;
    for (int tap = 0; tap < c->update->taps.count; tap++)
        if (c->update->taps.at[tap].access == value)
            return copy_tap(c, &in, tap);
    const kwg_object *object = &w->plan->unit->objects.at[in.object];
    if (object->kind == KWG_ARRAY) {
        int memory = object->memory;
        for (int64_t replay = 0; replay < c->site->instance->replay; replay++)
            memory = w->plan->graph.successor[memory];
        in.object = kwg_weave_array(w, in.object, memory);
    }
    in.predicate = kwg_weave_both(w, in.predicate, c->site->inside);
    if (in.op == KWG_LOAD)
        return c->stage->body->code.at[value].bits ? kwg_weave_here(w, in) : value_of(w, in);
    in.predicate = kwg_weave_both(w, in.predicate, c->site->owned);
    return kwg_weave_here(w, in);
}

static kwg_value copy_instruction(const copier *c, kwg_value value)
{
    kwg_weaver *w = c->w;
    const kwg_instruction *from = &c->stage->body->code.at[value];
    kwg_instruction in = {from->op, from->type, from->aux, .object = from->object,
                          .statement = from->statement};
    for (int n = 0; n < KWG_OPERANDS; n++)
        in.operand[n] = operand_of(c, from->operand[n]);
    in.predicate = operand_of(c, from->predicate);
    switch (in.op) {
    case KWG_COORDINATE:
        return c->site->coordinate[in.aux];
    case KWG_SYMBOL:
        return kwg_weave_scalar(w, (kwg_stand_in){KWG_FOR_OBJECT, in.object, c->update->leaf,
                                                  c->site->instance->replay});
    case KWG_LOAD:
    case KWG_STORE:
        return copy_access(c, value, in);
    case KWG_READ:
    case KWG_WRITE:
        in.object += c->first_variable;
        return kwg_weave_here(w, in);
    case KWG_REPORT:
        in.operand[0] = kwg_weave_plus(w, in.operand[0], c->stage->first_fault);
        in.predicate = kwg_weave_both(w, in.predicate, c->site->owned);
        return kwg_weave_here(w, in);
    default:
        return in.op < KWG_LIST ? value_of(w, in) : kwg_weave_here(w, in);
    }
}

/* What a body computes ahead of its points may stand within one of their regions. */
static copier copy_values(kwg_weaver *w, const kwg_site *site, const bool *wanted,
                          int first_variable)
{
    const kwg_update *update = site->instance->update;
    const kwg_stage *stage = update->leaf->stage;
    const copier c = {
        w, site, update, stage, KWG_NEW(w->arena, kwg_value, update->value_count), first_variable};
    for (kwg_level level = KWG_AT_START; level <= KWG_AT_POINT; level++)
        for (kwg_value value = 1; value < update->value_count; value++)
            if (wanted[value] && stage->body->code.at[value].level == level &&
                stage->body->code.at[value].op != KWG_CONSTANT)
                c.copy_of[value] = copy_instruction(&c, value);
    return c;
}

void kwg_weave_update(kwg_weaver *w, const kwg_site *site)
{
    const kwg_update *update = site->instance->update;
    const kwg_body *body = update->leaf->stage->body;
    const int first_variable = w->body->variables.count;
    for (int n = 0; n < body->variables.count; n++) {
        const kw_type type = body->variables.at[n].type;
        const int variable = kwg_weave_variable(w, type);
        if (body->variables.at[n].live)
            kwg_weave_write(w, variable, kwg_weave_constant(w, type, 0), 0);
    }
    copy_values(w, site, update->runs, first_variable);
}

void kwg_weave_subscripts(kwg_weaver *w, const kwg_site *site, kwg_value subscript[3])
{
    const kwg_update *update = site->instance->update;
    const kwg_body *body = update->leaf->stage->body;
    const kwg_instruction *code = body->code.at, *locator = &code[update->locator];
    bool *wanted = KWG_NEW(w->arena, bool, body->code.count);
    for (int axis = 0; axis < 3; axis++)
        wanted[locator->operand[axis]] = true;
    for (kwg_value value = update->locator - 1; value > 0; value--) {
        for (int n = 0; wanted[value] && n < KWG_OPERANDS; n++)
            wanted[code[value].operand[n]] = true;
        wanted[code[value].predicate] |= wanted[value];
    }
    const copier c = copy_values(w, site, wanted, 0);
    for (int axis = 0; axis < 3; axis++)
        subscript[axis] = operand_of(&c, locator->operand[axis]);
}
