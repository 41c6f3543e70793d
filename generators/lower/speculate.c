/* Loops that check their subscripts, made cheap.
 *
 * Carrying faults from trip to trip costs more than a sparse row's own work. So an innermost loop
 * is preceded by a copy that runs only sound trips, and has no faults to carry. A check that fails
 * there leaves the copy. The variables then go back to the start of that trip, and the loop itself
 * takes over. A single lane checks a counter at its two ends, which are the same in every trip. */
#include "ir/interval.h"
#include "lower/lower.h"

typedef struct rewriter {
    const kwg_body *from;
    kwg_body *to;
    kwg_value *copy_of; /* by value */
    bool *is_check;     /* likewise: it is one that the copy of its loop takes to hold */
    int unsound;        /* a variable: whether it was a check that left the copy */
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
                                    .variation = (uint8_t)kwg_max(r->to->code.at[a].variation,
                                                                  r->to->code.at[b].variation),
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
    r->to->code.at[read].variation =
        r->to->variables.at[variable].varying ? KWG_VARYING : KWG_UNIFORM;
    return read;
}

static int new_variable(rewriter *r, kw_type type, const char *name, bool varying)
{
    *KWG_PUSH(r->to->arena, r->to->variables) = (kwg_variable){type, name, .varying = varying};
    return r->to->variables.count - 1;
}

static void assign(rewriter *r, int to, kwg_value value)
{
    add(r, (kwg_instruction){.op = KWG_WRITE,
                             .type = (uint8_t)r->to->variables.at[to].type,
                             .operand = {value},
                             .object = to,
                             .level = KWG_AT_POINT,
                             .affine.unknown = KWG_OPAQUE});
}

static void open_seldom(rewriter *r, kwg_value condition)
{
    const kwg_value branch = make(r, KWG_IF, 0, condition, 0);
    r->to->code.at[branch].aux = KWG_SELDOM;
}

static void exit_unless(rewriter *r, kwg_value condition, bool is_check)
{
    /* A check must hold in all lanes, whereas one is enough to stay in a loop. */
    const bool in_all =
        is_check && !r->to->single_lane && r->to->code.at[condition].variation != KWG_UNIFORM;
    assign(r, r->unsound, constant(r, KWG_BOOL, is_check && !in_all));
    if (in_all) {
        open_seldom(r, make(r, KWG_NOT, KWG_BOOL, condition, 0));
        assign(r, r->unsound, constant(r, KWG_BOOL, true));
        make(r, KWG_END, 0, 0, 0);
        condition = make(r, KWG_NOT, KWG_BOOL, read_variable(r, r->unsound), 0);
    }
    const kwg_value exit = make(r, KWG_EXIT, 0, condition, 0);
    r->to->code.at[exit].aux = is_check ? KWG_SELDOM : 0;
}

/* Past an exit, a single lane knows that its condition holds. */
static void assume(rewriter *r, kwg_value condition, kwg_value loop, kwg_value truth)
{
    const kwg_instruction *code = r->from->code.at;
    for (; condition > loop && code[condition].region == loop;
         condition = code[condition].operand[0]) {
        r->copy_of[condition] = truth;
        if (code[condition].op != KWG_AND)
            break;
        if (code[code[condition].operand[1]].region == loop)
            r->copy_of[code[condition].operand[1]] = truth;
    }
}

/* The driver's compiler does not see that the mask of a loop stays true, unless it is told. */
static void copy_exit(rewriter *r, kwg_value exit)
{
    const kwg_instruction *code = r->from->code.at;
    const kwg_value loop = code[exit].region, truth = constant(r, KWG_BOOL, true);
    exit_unless(r, r->copy_of[code[exit].operand[0]], false);
    if (!r->to->single_lane)
        return;
    assume(r, code[exit].operand[0], loop, truth);
    kwg_value write = exit;
    while (write > loop && code[write].op != KWG_WRITE)
        write--;
    if (code[write].live && code[write].region == loop &&
        r->copy_of[code[write].operand[0]] == truth && r->copy_of[code[write].predicate] == truth)
        copy(r, write);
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
    exit_unless(r, make(r, KWG_GE, KWG_BOOL, ends[0], shift), true);
    return make(r, KWG_LE, KWG_BOOL, ends[1], make(r, KWG_ADD, KW_I64, cells, shift));
}

/* Leaves open a branch for the loop itself. */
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
        saved[in->object] = new_variable(r, variable->type, variable->name, variable->varying);
    }
    r->unsound = new_variable(r, KWG_BOOL, "unsound", false);
    copy(r, loop);
    for (int n = 0; n < variables; n++)
        if (saved[n])
            assign(r, saved[n], read_variable(r, n));
    for (kwg_value value = loop + 1; value <= end; value++) {
        if (code[value].live && code[value].op == KWG_EXIT)
            copy_exit(r, value);
        else if (code[value].live)
            copy(r, value);
        if (!r->is_check[value])
            continue;
        const kwg_value ends = body->single_lane ? check_of_ends(r, value, entry) : 0;
        exit_unless(r, ends ? ends : r->copy_of[value], true);
        r->copy_of[value] = constant(r, KWG_BOOL, true);
    }
    open_seldom(r, read_variable(r, r->unsound));
    for (int n = 0; n < variables; n++)
        if (saved[n])
            assign(r, n, read_variable(r, saved[n]));
}

kwg_body *kwg_speculate(const kwg_body *body, bool single_lane)
{
    kwg_arena *arena = body->arena;
    const kwg_instruction *code = body->code.at;
    rewriter r = {body, KWG_NEW(arena, kwg_body, 1), KWG_NEW(arena, kwg_value, body->code.count),
                  KWG_NEW(arena, bool, body->code.count), 0};
    *r.to = (kwg_body){arena, .single_lane = single_lane};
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
        if (value == end)
            make(&r, KWG_END, 0, 0, 0);
    }
    r.to->even_points = r.copy_of[body->even_points];
    kwg_body_prune(r.to);
    return r.to;
}
