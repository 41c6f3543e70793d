/* Loops that check their subscripts, made cheap for a single lane.
 *
 * Carrying faults from trip to trip costs more than a sparse row's own work. So an innermost loop
 * is preceded by a copy that runs only sound trips, and has no faults to carry. A check that fails
 * there leaves the copy. The variables then go back to the start of that trip, and the loop itself
 * takes over; normally it only finds that it is done. A counter is checked at its two ends, which
 * are the same in every trip. */
#include "ir/interval.h"
#include "lower/lower.h"

typedef struct rewriter {
    const kwg_body *from;
    kwg_body *to;
    kwg_value *copy_of; /* by value */
    bool *is_check;     /* likewise: it is one that the copy of its loop takes to hold */
} rewriter;

static kwg_value add(rewriter *r, kwg_instruction in)
{
    kwg_body *body = r->to;
    const kwg_value made = body->code.count;
    in.live = in.cold = false;
    in.link = 0;
    in.region = in.level == KWG_AT_POINT ? body->region : 0;
    if (in.op == KWG_WRITE || in.op == KWG_EXIT) {
        kwg_value *last = in.op == KWG_WRITE ? &body->variables.at[in.object].last_write
                                             : &body->code.at[body->region].link;
        in.link = *last;
        *last = made;
    }
    *KWG_PUSH(body->arena, body->code) = in;
    if (in.op == KWG_IF || in.op == KWG_LOOP)
        body->region = made;
    if (in.op == KWG_END)
        body->region = body->code.at[body->region].region;
    return made;
}

static void copy(rewriter *r, kwg_value value)
{
    kwg_instruction in = r->from->code.at[value];
    for (int n = 0; n < KWG_OPERANDS; n++)
        in.operand[n] = r->copy_of[in.operand[n]];
    in.predicate = r->copy_of[in.predicate];
    in.forwarded = 0;
    r->copy_of[value] = add(r, in);
}

static kwg_value make(rewriter *r, kwg_op op, kw_type type, kwg_value a, kwg_value b)
{
    return add(r, (kwg_instruction){.op = (uint8_t)op,
                                    .type = (uint8_t)type,
                                    .operand = {a, b},
                                    .variation = KWG_VARYING,
                                    .level = KWG_AT_POINT,
                                    .affine.unknown = KWG_OPAQUE});
}

static kwg_value constant(rewriter *r, kw_type type, int64_t value)
{
    return add(r, (kwg_instruction){.op = KWG_CONSTANT,
                                    .type = (uint8_t)type,
                                    .bits = (uint64_t)value,
                                    .affine.unknown = KWG_OPAQUE});
}

static kwg_value read_variable(rewriter *r, int variable)
{
    const kwg_value read = make(r, KWG_READ, r->to->variables.at[variable].type, 0, 0);
    r->to->code.at[read].object = variable;
    return read;
}

static void assign(rewriter *r, int to, int from)
{
    add(r, (kwg_instruction){.op = KWG_WRITE,
                             .type = (uint8_t)r->to->variables.at[to].type,
                             .operand = {read_variable(r, from)},
                             .object = to,
                             .level = KWG_AT_POINT,
                             .affine.unknown = KWG_OPAQUE});
}

/* Marks the comparisons that an access's predicate joins. */
static bool mark_checks(rewriter *r, kwg_value loop, kwg_value predicate, kwg_value before,
                        int depth)
{
    const kwg_instruction *code = r->from->code.at, *in = &code[predicate];
    if (in->op == KWG_AND && depth) {
        const bool left = mark_checks(r, loop, in->operand[0], before, depth - 1);
        return mark_checks(r, loop, in->operand[1], before, depth - 1) || left;
    }
    r->is_check[predicate] = in->op == KWG_LT && code[in->operand[0]].type == KW_U64 &&
                             in->region == loop && predicate < before;
    return r->is_check[predicate];
}

/* The end of an innermost loop that has checks ahead of anything that cannot be done twice, and no
 * exit after that; otherwise 0. */
static kwg_value survey_loop(rewriter *r, kwg_value loop)
{
    enum { JOINED_CHECKS = 4 };
    const kwg_instruction *code = r->from->code.at;
    kwg_value end = loop + 1, effect = INT32_MAX;
    for (; code[end].op != KWG_END || code[end].region != loop; end++) {
        const kwg_op op = code[end].live ? code[end].op : KWG_NOTHING;
        if (op == KWG_LOOP || (op == KWG_EXIT && effect < end))
            return 0;
        if (effect > end && (op == KWG_CALL || (kwg_is_effect(op) && op != KWG_REPORT)))
            effect = end;
    }
    bool any = false;
    for (kwg_value value = loop + 1; value < end; value++)
        if (code[value].live && code[value].guarded)
            any |= mark_checks(r, loop, code[value].predicate, effect, JOINED_CHECKS);
    return any ? end : 0;
}

/* For a check of a counter that goes up by one, plus a constant: a condition on the counter's ends
 * that implies it. Otherwise 0. `entry` has each variable's value ahead of the loop. */
static kwg_value check_of_ends(rewriter *r, kwg_value check, const kwg_value *entry)
{
    const kwg_instruction *code = r->from->code.at, *test = &code[check];
    if (code[test->operand[0]].op != KWG_CONVERT)
        return 0;
    kwg_value index = code[test->operand[0]].operand[0];
    int64_t offset = 0;
    while (code[index].op == KWG_ADD && code[index].type == KW_I64 &&
           kwg_affine_is_constant(&code[code[index].operand[1]].affine) &&
           !code[code[index].operand[1]].affine.sized && offset == 0) {
        offset = code[code[index].operand[1]].affine.offset;
        index = code[index].operand[0];
    }
    if (code[index].op == KWG_CONVERT && code[index].type == KW_I64)
        index = code[index].operand[0];
    kwg_loop_counter counter;
    if (!kwg_find_counter(r->from, index, &counter) || counter.loop != test->region ||
        counter.step != 1 || counter.inclusive || counter.exit > check ||
        code[index].type == KW_U64)
        return 0;
    kwg_value ends[2] = {entry[code[index].object], r->copy_of[counter.bound]};
    for (int n = 0; n < 2; n++)
        ends[n] = make(r, KWG_CONVERT, KW_I64, ends[n], 0);
    const kwg_value cells = make(r, KWG_CONVERT, KW_I64, r->copy_of[test->operand[1]], 0);
    const kwg_value shift = constant(r, KW_I64, -offset);
    make(r, KWG_EXIT, 0, make(r, KWG_GE, KWG_BOOL, ends[0], shift), 0);
    return make(r, KWG_LE, KWG_BOOL, ends[1], make(r, KWG_ADD, KW_I64, cells, shift));
}

static void add_sound_trips(rewriter *r, kwg_value loop, kwg_value end)
{
    kwg_body *body = r->to;
    const kwg_instruction *code = r->from->code.at;
    const int variables = r->from->variables.count;
    kwg_value *entry = KWG_NEW(body->arena, kwg_value, variables + 1);
    int *saved = KWG_NEW(body->arena, int, variables + 1);
    for (const kwg_instruction *in = code + loop; in < code + end; in++) {
        if (!in->live || in->op != KWG_WRITE || saved[in->object])
            continue;
        const kwg_variable *variable = &r->from->variables.at[in->object];
        entry[in->object] = read_variable(r, in->object);
        saved[in->object] = body->variables.count;
        *KWG_PUSH(body->arena, body->variables) =
            (kwg_variable){variable->type, variable->name, .varying = true};
    }
    copy(r, loop);
    for (int n = 0; n < variables; n++)
        if (saved[n])
            assign(r, saved[n], n);
    for (kwg_value value = loop + 1; value <= end; value++) {
        if (code[value].live)
            copy(r, value);
        if (!r->is_check[value])
            continue;
        const kwg_value ends = check_of_ends(r, value, entry);
        make(r, KWG_EXIT, 0, ends ? ends : r->copy_of[value], 0);
        r->copy_of[value] = constant(r, KWG_BOOL, true);
    }
    for (int n = 0; n < variables; n++)
        if (saved[n])
            assign(r, n, saved[n]);
}

kwg_body *kwg_speculate(kwg_body *body)
{
    kwg_arena *arena = body->arena;
    const kwg_instruction *code = body->code.at;
    rewriter r = {body, KWG_NEW(arena, kwg_body, 1), KWG_NEW(arena, kwg_value, body->code.count),
                  KWG_NEW(arena, bool, body->code.count)};
    *r.to = (kwg_body){arena, .single_lane = true};
    r.to->accumulators = body->accumulators;
    for (int n = 0; n < body->variables.count; n++) {
        const kwg_variable *variable = &body->variables.at[n];
        *KWG_PUSH(arena, r.to->variables) =
            (kwg_variable){variable->type, variable->name, .varying = variable->varying};
    }
    *KWG_PUSH(arena, r.to->code) = code[0];
    kwg_value end = 0;
    for (kwg_value value = 1; value < body->code.count; value++) {
        if (!code[value].live)
            continue;
        if (code[value].op == KWG_LOOP && (end = survey_loop(&r, value)))
            add_sound_trips(&r, value, end);
        /* What is computed ahead of the points is there already. */
        if (value > end || code[value].level == KWG_AT_POINT)
            copy(&r, value);
    }
    r.to->even_points = r.copy_of[body->even_points];
    kwg_body_prune(r.to);
    return r.to;
}
