#include "ir/body.h"

#include <string.h>

/* What a loop is taken to multiply the cost of a body by. */
enum { TYPICAL_TRIPS = 16 };

void kwg_body_reserve(kwg_body *body, int count)
{
    body->code.capacity = 2 * count + 1;
    body->code.at = KWG_NEW(body->arena, kwg_instruction, body->code.capacity);
    body->known.arena = body->arena;
    kwg_map_reserve(&body->known, (size_t)count);
}

void kwg_body_restart(kwg_body *body)
{
    body->code.count = 0;
    body->accumulators.count = 0;
    body->region = 0;
    kwg_map_clear(&body->known);
    *KWG_PUSH(body->arena, body->code) = (kwg_instruction){.op = KWG_NOTHING};
    for (int n = 0; n < body->variables.count; n++)
        body->variables.at[n].last_write = 0;
}

kwg_value kwg_body_append(kwg_body *body, kwg_instruction instruction)
{
    instruction.level = KWG_AT_POINT;
    instruction.region = body->region;
    instruction.affine.unknown = KWG_OPAQUE;
    *KWG_PUSH(body->arena, body->code) = instruction;
    return body->code.count - 1;
}

void kwg_body_close_region(kwg_body *body)
{
    kwg_body_append(body, (kwg_instruction){.op = KWG_END});
    body->code.at[body->region].closed = true;
    body->region = body->code.at[body->region].region;
}

static uint64_t hash_of(const kwg_instruction *in)
{
    uint64_t hash = kwg_mix(in->bits, (uint64_t)in->op << 16 | (uint64_t)in->type << 8 | in->aux);
    hash = kwg_mix(hash, (uint64_t)in->object << 32 | (uint32_t)in->predicate);
    for (int n = 0; n < KWG_OPERANDS; n++)
        hash = kwg_mix(hash, (uint64_t)in->operand[n]);
    return hash;
}

static bool same_instruction(const kwg_instruction *a, const kwg_instruction *b)
{
    return a->op == b->op && a->type == b->type && a->aux == b->aux && a->bits == b->bits &&
           a->object == b->object && a->predicate == b->predicate &&
           !memcmp(a->operand, b->operand, sizeof a->operand);
}

static kwg_affine affine_of(const kwg_body *body, const kwg_instruction *in)
{
    const kwg_instruction *a = &body->code.at[in->operand[0]], *b = &body->code.at[in->operand[1]];
    kwg_affine result = {.unknown = KWG_OPAQUE};
    if (in->op == KWG_COORDINATE || in->op == KWG_EXTENT)
        return in->affine;
    if (in->type != KW_I64)
        return result;
    if (in->op == KWG_CONSTANT)
        result = kwg_affine_constant((int64_t)in->bits);
    else if (in->op == KWG_NEG)
        result = kwg_affine_scale(a->affine, -1);
    else if (in->op == KWG_ADD || in->op == KWG_SUB)
        result = kwg_affine_add(a->affine, kwg_affine_scale(b->affine, in->op == KWG_ADD ? 1 : -1));
    else if (in->op == KWG_MUL && (a->op == KWG_CONSTANT || b->op == KWG_CONSTANT))
        result = b->op == KWG_CONSTANT ? kwg_affine_scale(a->affine, (int64_t)b->bits)
                                       : kwg_affine_scale(b->affine, (int64_t)a->bits);
    if (result.unknown == KWG_OPAQUE && in->level == KWG_AT_START)
        return (kwg_affine){.unknown = KWG_SHIFTED};
    return result;
}

/* Sums and constant multiples of linear values are linear, also when they wrap or are narrowed. */
static bool stays_linear(const kwg_body *body, kwg_instruction *in)
{
    const kwg_instruction *a = &body->code.at[in->operand[0]], *b = &body->code.at[in->operand[1]];
    const uint64_t left = (uint64_t)a->stride, right = (uint64_t)b->stride;
    if (in->op == KWG_COORDINATE)
        return true;
    if (in->op == KWG_ADD || in->op == KWG_SUB)
        in->stride = (int64_t)(in->op == KWG_ADD ? left + right : left - right);
    else if (in->op == KWG_NEG)
        in->stride = (int64_t)(0 - left);
    else if (in->op == KWG_MUL && (a->op == KWG_CONSTANT || b->op == KWG_CONSTANT))
        in->stride = (int64_t)(b->op == KWG_CONSTANT ? left * b->bits : right * a->bits);
    else if (in->op == KWG_CONVERT && a->type == KW_I64 &&
             (in->type == KW_I32 || in->type == KW_U32))
        in->stride = a->stride;
    else if (in->op == KWG_SHR && a->affine.unknown == KWG_EXACT && b->op == KWG_CONSTANT &&
             b->bits < 32 && a->stride % (INT64_C(1) << b->bits) == 0)
        in->stride = a->stride / (INT64_C(1) << b->bits);
    else
        return false;
    return true;
}

/* Whether it keeps only low bits of a linear value, in which the lanes agree. */
static bool masks_stride(const kwg_body *body, const kwg_instruction *in)
{
    const kwg_instruction *a = &body->code.at[in->operand[0]], *b = &body->code.at[in->operand[1]];
    const uint64_t stride = (uint64_t)a->stride;
    return in->op == KWG_BIT_AND && b->op == KWG_CONSTANT && b->bits < (stride & (0 - stride));
}

static void inherit(kwg_instruction *in, const kwg_instruction *from)
{
    if (from->variation > in->variation)
        in->variation = from->variation;
    if (from->level > in->level)
        in->level = from->level;
    in->has_total |= from->has_total;
}

kwg_value kwg_body_value(kwg_body *body, kwg_instruction in)
{
    const uint64_t hash = hash_of(&in);
    const int64_t *known = kwg_map_find(&body->known, hash);
    if (known && same_instruction(&body->code.at[*known], &in) &&
        !body->code.at[body->code.at[*known].region].closed)
        return (kwg_value)*known;

    for (int n = 0; n < KWG_OPERANDS; n++)
        inherit(&in, &body->code.at[in.operand[n]]);
    inherit(&in, &body->code.at[in.predicate]);
    if (in.variation == KWG_LINEAR && !stays_linear(body, &in))
        in.variation = masks_stride(body, &in) ? KWG_UNIFORM : KWG_VARYING;
    in.affine = affine_of(body, &in);
    in.region = in.level == KWG_AT_POINT ? body->region : 0;
    *KWG_PUSH(body->arena, body->code) = in;
    kwg_map_put(&body->known, hash, body->code.count - 1);
    return body->code.count - 1;
}

typedef struct pruning {
    kwg_body *body;
    KWG_LIST(kwg_value) pending;
    bool cold;
} pruning;

static void keep(pruning *state, kwg_value value)
{
    if (!value || state->body->code.at[value].live)
        return;
    state->body->code.at[value].live = true;
    state->body->code.at[value].cold = state->cold;
    *KWG_PUSH(state->body->arena, state->pending) = value;
}

bool kwg_is_effect(kwg_op op)
{
    return op == KWG_STORE || op == KWG_ATOMIC || op == KWG_ACCUMULATE || op == KWG_PUBLISH ||
           op == KWG_REPORT || op == KWG_PRINT || op == KWG_BARRIER || op == KWG_ZERO;
}

/* Keeps what the pending instructions need, but for the operands of reports. */
static void keep_needs(pruning *state)
{
    kwg_body *body = state->body;
    while (state->pending.count) {
        const kwg_instruction *in = &body->code.at[state->pending.at[--state->pending.count]];
        for (int n = 0; n < KWG_OPERANDS && in->op != KWG_REPORT; n++)
            keep(state, in->operand[n]);
        keep(state, in->predicate);
        keep(state, in->region);
        keep(state, in->link);
        if (in->op == KWG_READ) {
            body->variables.at[in->object].live = true;
            keep(state, body->variables.at[in->object].last_write);
        }
    }
}

void kwg_body_prune(kwg_body *body)
{
    pruning state = {.body = body};
    for (kwg_value value = 1; value < body->code.count; value++)
        if (kwg_is_effect(body->code.at[value].op))
            keep(&state, value);
    keep(&state, body->even_points);
    keep_needs(&state);
    state.cold = true;
    for (kwg_value value = 1; value < body->code.count; value++)
        for (int n = 0; n < KWG_OPERANDS && body->code.at[value].op == KWG_REPORT; n++)
            keep(&state, body->code.at[value].operand[n]);
    keep_needs(&state);
    for (kwg_value value = 1; value < body->code.count; value++)
        if (body->code.at[value].op == KWG_END)
            body->code.at[value].live = body->code.at[body->code.at[value].region].live;
}

int64_t kwg_body_cost(const kwg_body *body)
{
    int64_t cost = 0, trips = 1;
    bool any = false;
    for (kwg_value value = 1; value < body->code.count; value++) {
        const kwg_instruction *in = &body->code.at[value];
        any |= in->live;
        if (in->live && !in->cold && in->level == KWG_AT_POINT && in->variation != KWG_LINEAR)
            cost += kwg_op_cost(in->op);
        if (in->live && in->op == KWG_LOOP)
            trips = TYPICAL_TRIPS;
    }
    return any ? kwg_max(1, cost * trips) : 0;
}
