/* Random draws that cannot differ. A draw depends on its seed, its step and the point alone, but
 * one who writes it twice, or in a loop, expects several numbers.
 *
 * Each draw holds a KWG_FENCE with a serial number of its own, round a word of its Philox block.
 * So equal draws are two fences round one node, read with no assignment between that changes it. */
#include "formula/parser.h"

#include "expr/value.h"
#include "kernel/kernel.h"

#include <string.h>

/* Passes over a loop, after which whatever is still in doubt is taken to change. */
enum { MOST_PASSES = 4 };

typedef struct draw {
    uint64_t serial;
    kwg_id word;
    int statement;
} draw;

typedef struct search {
    kwi_parser *parser;
    const kwg_statement *statements;
    const kwg_node *nodes;
    int count, at;
    kwg_walk walk;
    int *stamps; /* by symbol: the latest statement that wrote it, plus one; or 1 if it changes */
    int *ends;   /* by IF, ELSE or LOOP: the statement that ends that block */
    int *heads;  /* by statement: the IF, ELSE or LOOP of its block, or -1 */
    KWG_LIST(draw) draws;
    kwg_map latest; /* by word and stamp: an index of `draws` */
} search;

uint64_t kwi_next_serial(const kwi_parser *p)
{
    return kwi_draw_serial(p->context);
}

void kwi_note_draws(kwi_parser *p, const char *at)
{
    *KWG_PUSH(&p->arena, p->draws) =
        (kwi_drawing){kwi_next_serial(p), p->frame ? p->frame->call : at};
}

void kwi_note_choice(kwi_parser *p, uint64_t question, uint64_t colon)
{
    if (p->draws.count && p->draws.at[p->draws.count - 1].first >= colon)
        *KWG_PUSH(&p->arena, p->choices) = (kwi_choice){question, colon, kwi_next_serial(p)};
}

static const char *place_of(const kwi_parser *p, uint64_t serial)
{
    int n = p->draws.count - 1;
    while (n > 0 && p->draws.at[n].first > serial)
        n--;
    return p->draws.at[n].at;
}

static void find_blocks(search *s)
{
    int head = -1;
    for (int n = 0; n < s->count; n++) {
        const kwg_verb verb = s->statements[n].verb;
        if (verb == KWG_DO_ELSE || verb == KWG_DO_END) {
            s->ends[head] = n;
            head = s->heads[head];
        }
        s->heads[n] = head;
        if (verb == KWG_DO_IF || verb == KWG_DO_ELSE || verb == KWG_DO_LOOP)
            head = n;
    }
}

/* The verb of a block's last statement; KWG_DO_END for a block that is still open. */
static kwg_verb last_verb(const search *s, int head)
{
    return s->ends[head] ? s->statements[s->ends[head] - 1].verb : KWG_DO_END;
}

static bool are_exclusive(const search *s, draw earlier, draw later)
{
    const kwi_parser *p = s->parser;
    for (int n = 0; n < p->choices.count; n++) {
        const kwi_choice *c = &p->choices.at[n];
        if (c->question <= earlier.serial && earlier.serial < c->colon &&
            c->colon <= later.serial && later.serial < c->end)
            return true;
    }
    for (int head = s->heads[earlier.statement]; head >= 0; head = s->heads[head]) {
        const int end = s->ends[head];
        if (!end || end > later.statement)
            break;
        const bool in_else = s->statements[end].verb == KWG_DO_ELSE &&
                             (!s->ends[end] || later.statement < s->ends[end]);
        if (in_else || last_verb(s, head) == KWG_DO_RETURN || last_verb(s, head) == KWG_DO_CONTINUE)
            return true;
    }
    return false;
}

static int64_t visit_stamp(kwg_walk *walk, kwg_id id)
{
    const search *s = walk->data;
    const kwg_node *node = &s->nodes[id];
    int64_t stamp = kwi_names_symbol(node) ? s->stamps[node->bits] : 0;
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        stamp = kwg_max(stamp, kwg_walk_result(walk, node->operand[n]));
    return stamp;
}

static int64_t visit_draw(kwg_walk *walk, kwg_id id)
{
    search *s = walk->data;
    const int64_t stamp = visit_stamp(walk, id);
    if (s->nodes[id].op != KWG_FENCE || !s->nodes[id].bits)
        return stamp;
    const draw found = {s->nodes[id].bits, s->nodes[id].operand[0], s->at};
    const uint64_t key = (uint64_t)stamp << 32 | (uint64_t)found.word;
    const int64_t *known = kwg_map_find(&s->latest, key);
    const draw earlier = known ? s->draws.at[*known] : found;
    if (earlier.serial != found.serial && found.serial >= s->parser->draws.at[0].first &&
        !are_exclusive(s, earlier, found))
        KWI_REJECT(
            s->parser, place_of(s->parser, found.serial),
            "this draw has the seed and step of another, and so the same number; for two "
            "numbers give each a step of its own, as in 2*t and 2*t + 1, and for one name it "
            "with let");
    kwg_map_put(&s->latest, key, s->draws.count);
    *KWG_PUSH(&s->parser->arena, s->draws) = found;
    return stamp;
}

static int64_t stamp_of(search *s, const kwg_statement *statement)
{
    kwg_map_clear(&s->walk.results);
    return kwg_walk_from(&s->walk, statement->value);
}

/* Stamps what a statement writes, and says whether that changed a stamp. */
static bool stamp_targets(search *s, const kwg_statement *statement, int stamp)
{
    bool changed = false;
    for (kwg_id link = statement->target; link; link = s->nodes[link].operand[1]) {
        int *own = &s->stamps[s->nodes[s->nodes[link].operand[0]].bits];
        changed |= *own != stamp;
        *own = stamp;
    }
    return changed;
}

/* Leaves a stamp on what may differ from trip to trip. A local of the body starts each trip anew,
 * so it does only if its value or a condition does. */
static void stamp_changes(search *s, int loop)
{
    memset(s->stamps, 0, (size_t)s->parser->kernel->symbols.count * sizeof *s->stamps);
    for (int n = loop; n < s->ends[loop]; n++)
        stamp_targets(s, &s->statements[n], 1);
    for (int n = loop; n < s->ends[loop]; n++)
        if (s->statements[n].verb == KWG_DO_DECLARE)
            stamp_targets(s, &s->statements[n], 0);
    bool changed = true, steered = false;
    for (int pass = 1; changed; pass++) {
        changed = false;
        for (int n = loop; n < s->ends[loop]; n++) {
            const kwg_statement *statement = &s->statements[n];
            const bool varies = pass > MOST_PASSES || statement->verb == KWG_DO_ATOMIC ||
                                stamp_of(s, statement) ||
                                kwg_walk_from(&s->walk, statement->target);
            const bool steers = statement->verb == KWG_DO_IF ||
                                (statement->verb == KWG_DO_TEST && s->heads[n] != loop);
            changed |= steers && varies && !steered;
            steered |= steers && varies;
            if (varies || (steered && statement->verb == KWG_DO_ASSIGN))
                changed |= stamp_targets(s, statement, 1);
        }
    }
}

static bool runs_once(const search *s, int statement, int loop)
{
    for (int head = s->heads[statement];; head = s->heads[head]) {
        const bool leaves =
            last_verb(s, head) == KWG_DO_RETURN || last_verb(s, head) == KWG_DO_BREAK;
        if (leaves || head == loop)
            return leaves;
    }
}

static void check_loop(search *s, int loop)
{
    bool stamped = false;
    for (int n = 0; n < s->draws.count; n++) {
        const draw *d = &s->draws.at[n];
        if (d->statement < loop || d->statement > s->ends[loop] ||
            d->serial < s->parser->draws.at[0].first || runs_once(s, d->statement, loop))
            continue;
        if (!stamped) {
            stamp_changes(s, loop);
            kwg_map_clear(&s->walk.results);
        }
        stamped = true;
        if (!kwg_walk_from(&s->walk, d->word))
            KWI_REJECT(s->parser, place_of(s->parser, d->serial),
                       "this draw gives the same number on every trip of a loop round it; for new "
                       "numbers put the counter in its step, as in n*t + q, and for one draw it "
                       "before the loop");
    }
}

void kwi_check_draws(kwi_parser *p)
{
    if (!p->draws.count)
        return;
    const kw_kernel *kernel = p->kernel;
    const int count = kernel->ir.statement_count;
    search s = {p,
                kernel->ir.statements,
                kernel->graph.nodes.at,
                count,
                .walk = {&kernel->graph, {.arena = &p->arena}, NULL, visit_draw, .data = &s},
                .stamps = KWG_NEW(&p->arena, int, kernel->symbols.count + 1),
                .ends = KWG_NEW(&p->arena, int, count + 1),
                .heads = KWG_NEW(&p->arena, int, count + 1),
                .latest.arena = &p->arena};
    find_blocks(&s);
    for (; s.at < count; s.at++) {
        stamp_of(&s, &s.statements[s.at]);
        kwg_walk_from(&s.walk, s.statements[s.at].target);
        stamp_targets(&s, &s.statements[s.at], s.at + 1);
    }
    s.walk.visit = visit_stamp;
    for (int n = 0; n < count; n++)
        if (s.statements[n].verb == KWG_DO_LOOP && s.ends[n])
            check_loop(&s, n);
}
