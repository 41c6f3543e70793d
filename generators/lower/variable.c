/* Variables. Their values are forwarded where they are known, so most are never stored. */
#include "lower/lowerer.h"

static kwg_variable_state *state_of(const kwg_lowerer *l, int variable)
{
    return &l->states.at[variable];
}

int kwg_variable_for(kwg_lowerer *l, kwg_role role, int owner, int part, kw_type type,
                     const char *name)
{
    const uint64_t key = (uint64_t)role << 60 | (uint64_t)owner << 30 | (uint64_t)part;
    const int64_t *known = kwg_map_find(&l->variable_ids, key);
    if (known)
        return (int)*known;
    *KWG_PUSH(l->arena, l->body->variables) = (kwg_variable){.type = type, .name = name};
    *KWG_PUSH(l->arena, l->states) = (kwg_variable_state){.version = ++l->clock};
    kwg_map_put(&l->variable_ids, key, l->states.count - 1);
    return l->states.count - 1;
}

int kwg_object_variable(kwg_lowerer *l, int object, int component)
{
    const kwg_object *described = &l->unit->objects.at[object];
    return kwg_variable_for(l, KWG_ROLE_OBJECT, object, component, described->type,
                            described->name);
}

enum { FAULT_LANES, FAULT_CODE, FAULT_SUBSCRIPT };

static int fault_variable(kwg_lowerer *l, int variable, int which)
{
    static const char *const names[] = {"faulty", "fault", "subscript"};
    const kw_type types[] = {KWG_BOOL, KW_I32, KW_I64};
    return kwg_variable_for(l, KWG_ROLE_FAULT, variable, which, types[which], names[which]);
}

void kwg_variables_restart(kwg_lowerer *l)
{
    l->write_log.count = 0;
    for (int variable = 0; variable < l->states.count; variable++) {
        kwg_variable_state *state = state_of(l, variable);
        state->declared = state->was_read = false;
        state->known = (kwg_result){0, 0};
        state->stepped_in = 0;
    }
}

static void forget(kwg_lowerer *l, int variable)
{
    state_of(l, variable)->known = (kwg_result){0, 0};
    state_of(l, variable)->version = ++l->clock;
}

void kwg_forget_writes(kwg_lowerer *l, int first_write)
{
    for (int n = first_write; n < l->write_log.count; n++)
        forget(l, l->write_log.at[n]);
}

void kwg_forget_loop_variables(kwg_lowerer *l)
{
    l->trip_start = ++l->clock;
}

void kwg_mark_unavailable(kwg_lowerer *l, int variable, kwg_value why)
{
    kwg_variable_state *state = state_of(l, variable);
    l->again |= !state->unavailable && state->was_read;
    state->unavailable = why;
}

static void append_write(kwg_lowerer *l, int variable, kwg_value value, kwg_value mask)
{
    kwg_instruction write = {
        .op = KWG_WRITE, .operand = {value}, .predicate = mask, .object = variable};
    const kwg_value unavailable = kwg_unavailable(&write);
    if (unavailable) {
        kwg_mark_unavailable(l, variable, unavailable);
        return;
    }
    kwg_variable *described = &l->body->variables.at[variable];
    if (!described->varying && !(kwg_is_uniform(l, value) && kwg_is_uniform(l, mask))) {
        described->varying = true;
        l->again |= state_of(l, variable)->was_read;
    }
    write.type = (uint8_t)described->type;
    write.link = described->last_write;
    described->last_write = kwg_body_append(l->body, write);
}

/* Code and subscript mean nothing in a sound lane, so they are rarely written. */
static void write_fault(kwg_lowerer *l, int variable, kwg_value packed, kwg_value mask)
{
    kwg_body *body = l->body;
    const kwg_fault fault = kwg_fault_of(l, packed);
    const kwg_value lanes = packed ? fault.lanes : kwg_make_constant(l, KWG_BOOL, false);
    append_write(l, fault_variable(l, variable, FAULT_LANES), lanes, mask);
    if (packed <= 0 || mask < 0)
        return;
    body->region = kwg_body_append(body, (kwg_instruction){.op = KWG_IF, .operand = {lanes}});
    append_write(l, fault_variable(l, variable, FAULT_CODE), fault.code, mask);
    if (fault.subscript)
        append_write(l, fault_variable(l, variable, FAULT_SUBSCRIPT), fault.subscript, mask);
    kwg_body_close_region(body);
}

/* Whether the lanes that a write leaves out have all left the variable's loop for good. Then a
 * counter stays the same in all lanes, though their trips differ in number. */
static bool steps_in_all_lanes(const kwg_lowerer *l, int variable, kwg_result value)
{
    const kwg_variable_state *state = state_of(l, variable);
    const kwg_frame *frame = &l->frames.at[l->frames.count - 1];
    return state->declared && l->predicate > 0 && frame->is_loop && !frame->continued &&
           l->loop_depth == state->loop_depth + 1 && !state->outlives_loop && !state->faulty &&
           kwg_is_uniform(l, value.value) && !l->body->variables.at[variable].varying;
}

void kwg_write(kwg_lowerer *l, int variable, kwg_result value)
{
    kwg_variable_state *state = state_of(l, variable);
    if (!state->changes_in_loop && l->loop_depth > state->loop_depth)
        state->changes_in_loop = l->again = true;
    if (!state->faulty && value.fault) {
        state->faulty = true;
        l->again |= state->was_read || state->declared;
    }
    if (!state->has_total && value.value > 0 && l->body->code.at[value.value].has_total) {
        state->has_total = true;
        l->again |= state->was_read;
    }
    /* Lanes that were inactive at the declaration never look at the variable. */
    kwg_value mask = l->predicate == state->declared_under ? 0 : l->predicate;
    if (mask && steps_in_all_lanes(l, variable, value)) {
        state->stepped_in = state->stepped_in ? state->stepped_in : l->body->region;
        mask = 0;
    }
    const bool faulty = state->faulty;
    state->known = value;
    state->version = ++l->clock;
    *KWG_PUSH(l->arena, l->write_log) = variable;
    append_write(l, variable, value.value, mask);
    if (faulty)
        write_fault(l, variable, value.fault, mask);
}

void kwg_declare(kwg_lowerer *l, int variable, kwg_result value)
{
    state_of(l, variable)->declared_under = l->predicate;
    state_of(l, variable)->loop_depth = l->loop_depth;
    state_of(l, variable)->stepped_in = 0;
    kwg_write(l, variable, value);
    state_of(l, variable)->declared = true;
}

static kwg_value append_read(kwg_lowerer *l, int variable, uint64_t version)
{
    const kwg_variable *described = &l->body->variables.at[variable];
    state_of(l, variable)->was_read = true;
    if (state_of(l, variable)->unavailable)
        return state_of(l, variable)->unavailable;
    return kwg_make(l,
                    (kwg_instruction){.op = KWG_READ,
                                      .type = (uint8_t)described->type,
                                      .object = variable,
                                      .bits = version,
                                      .has_total = state_of(l, variable)->has_total,
                                      .level = KWG_AT_POINT,
                                      .variation = described->varying ? KWG_VARYING : KWG_UNIFORM});
}

kwg_result kwg_read(kwg_lowerer *l, int variable)
{
    const kwg_value loop = state_of(l, variable)->stepped_in;
    if (loop && l->body->code.at[loop].closed)
        state_of(l, variable)->outlives_loop = l->again = true;
    if (state_of(l, variable)->changes_in_loop && state_of(l, variable)->version < l->trip_start)
        forget(l, variable);
    const kwg_variable_state state = *state_of(l, variable);
    if (state.known.value)
        return state.known;
    kwg_result result = {append_read(l, variable, state.version), 0};
    if (!state.faulty)
        return result;
    kwg_value read[3];
    for (int which = FAULT_LANES; which <= FAULT_SUBSCRIPT; which++)
        read[which] = append_read(l, fault_variable(l, variable, which), state.version);
    result.fault = kwg_make_fault(l, (kwg_fault){read[0], read[1], read[2]});
    return result;
}
