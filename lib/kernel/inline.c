/* Replaces the calls in a statement by the statements of their functions, ahead of it. Until then a
 * call is an expression like any other, so it can be shifted or bound to a name. */
#include "kernel/body.h"

/* A mistake sticks to the kernel, and then jumps out through the escape. */
typedef struct inliner {
    kw_kernel *kernel;
    kwi_pool *pool;
    kwg_statement *statement;
    kwg_walk walk;
    kwg_arena arena;
    kwg_escape escape;
} inliner;

/* A block of the body. What follows a return in it stands in `guards` more ifs. */
typedef struct block {
    bool is_loop, returns;
    int guards;
} block;

/* One call. The walk turns the body's nodes into the context's. */
typedef struct copy {
    inliner *inliner;
    const kw_function *function;
    const kwi_body *body;
    kw_expr arguments[KWI_MAX_ARGUMENTS];
    kwg_id point[3];    /* 0 where the call is not shifted */
    kw_expr *locals;    /* by symbol */
    kw_expr unreturned; /* a variable, if the body returns early */
    kwg_walk walk;
    KWG_LIST(block) blocks;
    int loops;
} copy;

static void check(inliner *in, kw_status status)
{
    if (status)
        kwg_refuse(&in->escape, status, "%s", "");
}

static kwg_id id_of(inliner *in, kw_expr e)
{
    check(in, kwi_kernel_enter(in->kernel));
    check(in, kwi_kernel_take(in->kernel, e));
    const kwg_id id = kwi_id_of(in->pool, e);
    check(in, id ? KW_OK : KW_ERROR_MEMORY);
    return id;
}

static kwg_id add_node(inliner *in, kwg_node node)
{
    const kwg_id id = kwg_graph_add(&in->pool->graph, node);
    check(in, id ? KW_OK : KW_ERROR_MEMORY);
    return id;
}

static kw_expr new_variable(inliner *in, const char *name, kw_expr value)
{
    const kw_expr variable = kw_let(in->kernel, name, value);
    id_of(in, variable);
    return variable;
}

static int64_t copy_node(kwg_walk *walk, kwg_id id)
{
    const copy *c = walk->data;
    inliner *in = c->inliner;
    kwg_node node = kwg_walk_rebuilt(walk, id);
    if (node.op == KWG_COORDINATE && c->point[node.aux])
        return c->point[node.aux];
    if (node.op == KWG_FENCE && node.bits)
        node.bits = kwi_draw_serial(in->kernel->context);
    if (!kwi_names_symbol(&node))
        return add_node(in, node);
    kwi_symbol *object = c->body->symbols[node.bits].object;
    if (!object && node.op == KWG_SYMBOL)
        return id_of(in, c->locals[node.bits]);
    node.bits = object ? object->id : kwi_node_of(c->locals[node.bits]).bits;
    return add_node(in, node);
}

static kw_expr copied(copy *c, kwg_id id)
{
    return kwi_expr_of(c->inliner->pool, (kwg_id)kwg_walk_from(&c->walk, id));
}

/* A parameter that is never assigned needs no copy of a constant or of a variable. */
static void declare(copy *c, const kwg_statement *statement)
{
    const kwg_node *nodes = c->body->graph.nodes.at;
    for (kwg_id target = statement->target, value = statement->value; target;
         target = nodes[target].operand[1], value = nodes[value].operand[1]) {
        const uint64_t index = nodes[nodes[target].operand[0]].bits;
        const kwi_body_symbol *symbol = &c->body->symbols[index];
        kw_expr *local = &c->locals[index];
        if (!value) {
            *local = kwi_declare_like(c->inliner->kernel, symbol->local.name, &symbol->local);
            id_of(c->inliner, *local);
            continue;
        }
        *local = symbol->parameter ? c->arguments[symbol->parameter - 1]
                                   : copied(c, nodes[value].operand[0]);
        const bool is_named = kwi_is_literal(*local) || kwi_node_of(*local).op == KWG_SYMBOL;
        if (!symbol->parameter || symbol->is_assigned || !is_named)
            *local = new_variable(c->inliner, symbol->local.name, *local);
    }
}

static block *innermost(const copy *c)
{
    return &c->blocks.at[c->blocks.count - 1];
}

static void open_block(copy *c, bool is_loop, kw_status opened)
{
    check(c->inliner, opened);
    *KWG_PUSH(&c->inliner->arena, c->blocks) = (block){.is_loop = is_loop};
    c->loops += is_loop;
}

static void close_guards(copy *c)
{
    for (; innermost(c)->guards; innermost(c)->guards--)
        check(c->inliner, kw_kernel_end(c->inliner->kernel));
}

/* Keeps the points that have returned from the statements from `next` on. In a loop they have left
 * by a break, and leave each loop round it by another. */
static void pass_return(copy *c, const kwg_statement *next, bool left_loop)
{
    kw_kernel *kernel = c->inliner->kernel;
    innermost(c)->returns = true;
    if (c->loops && left_loop) {
        kw_kernel_if(kernel, kw_not(c->unreturned));
        kw_kernel_break(kernel);
        check(c->inliner, kw_kernel_end(kernel));
    }
    if (c->loops || next == c->body->statements + c->body->statement_count ||
        next->verb == KWG_DO_ELSE || next->verb == KWG_DO_END)
        return;
    check(c->inliner, kw_kernel_if(kernel, c->unreturned));
    innermost(c)->guards++;
}

static void close_block(copy *c, const kwg_statement *next)
{
    close_guards(c);
    check(c->inliner, kw_kernel_end(c->inliner->kernel));
    const block closed = c->blocks.at[--c->blocks.count];
    c->loops -= closed.is_loop;
    if (closed.returns)
        pass_return(c, next, closed.is_loop);
}

static kw_status copy_simple(copy *c, kwg_statement statement)
{
    kw_kernel *kernel = c->inliner->kernel;
    statement.value = (kwg_id)kwg_walk_from(&c->walk, statement.value);
    statement.target = (kwg_id)kwg_walk_from(&c->walk, statement.target);
    if (statement.format) {
        statement.format = kwg_copy_string(&kernel->draft.arena, statement.format);
        if (!statement.format)
            return kwi_kernel_fail(kernel, kwi_out_of_memory());
    }
    return kwi_kernel_append(kernel, statement, NULL, NULL);
}

static void copy_return(copy *c, const kwg_statement *next)
{
    kw_kernel *kernel = c->inliner->kernel;
    if (next == c->body->statements + c->body->statement_count)
        return;
    check(c->inliner, kw_kernel_add(kernel, kw_assign(c->unreturned, 0)));
    if (c->loops)
        check(c->inliner, kw_kernel_break(kernel));
    pass_return(c, next, false);
}

/* Returns the next statement to copy. */
static const kwg_statement *copy_statement(copy *c, const kwg_statement *s)
{
    kw_kernel *kernel = c->inliner->kernel;
    const kwg_statement *next = s + 1;
    switch (s->verb) {
    case KWG_DO_DECLARE:
        declare(c, s);
        break;
    case KWG_DO_IF:
        open_block(c, false, kw_kernel_if(kernel, copied(c, s->value)));
        break;
    case KWG_DO_ELSE:
        close_guards(c);
        check(c->inliner, kw_kernel_else(kernel));
        break;
    case KWG_DO_LOOP:
        open_block(c, true,
                   kw_kernel_while(kernel, next->verb == KWG_DO_TEST ? copied(c, (next++)->value)
                                                                     : kw_int(1)));
        break;
    case KWG_DO_STEP:
        check(c->inliner, kw_kernel_step(kernel));
        break;
    case KWG_DO_END:
        close_block(c, next);
        break;
    case KWG_DO_RETURN:
        copy_return(c, next);
        break;
    default:
        check(c->inliner, copy_simple(c, *s));
    }
    return next;
}

static void take_arguments(copy *c, kwg_id list)
{
    const kwi_pool *pool = c->inliner->pool;
    const kwg_node *nodes = pool->graph.nodes.at;
    for (int n = 0; n < c->function->count; n++, list = nodes[list].operand[1])
        c->arguments[n] = kwi_expr_of(pool, nodes[list].operand[0]);
    for (int axis = 0; axis < 3; axis++) {
        if (!(c->function->axes >> axis & 1))
            continue;
        const kwg_node *at = &nodes[nodes[list].operand[0]];
        const bool is_unmoved = at->op == KWG_COORDINATE && at->aux == axis && at->bits;
        c->point[axis] = is_unmoved ? 0 : nodes[list].operand[0];
        list = nodes[list].operand[1];
    }
}

/* The body's names end with a block of its own, and the result is copied out of that. */
static kwg_id inline_call(inliner *in, kwg_node call)
{
    const kw_function *function = (const kw_function *)kwi_symbol_of(in->pool, &call);
    if (!function)
        kwg_refuse(&in->escape, kwi_kernel_fail(in->kernel, kwi_last_status()), "%s", "");
    const kwi_body *body = function->body;
    copy c = {in, function, body, .locals = KWG_NEW(&in->arena, kw_expr, body->symbol_count + 1),
              .walk = {&body->graph, {.arena = &in->arena}, NULL, copy_node, .data = &c}};
    take_arguments(&c, call.operand[0]);
    const kw_expr result = new_variable(in, NULL, kw_convert(function->symbol.type, 0));
    open_block(&c, false, kwi_kernel_block(in->kernel));
    if (body->returns_early)
        c.unreturned = new_variable(in, NULL, kw_convert(KW_I32, 1));
    const kwg_statement *s = body->statements, *end = s + body->statement_count;
    while (s < end)
        s = copy_statement(&c, s);
    close_guards(&c);
    const kw_expr value = copied(&c, body->graph.nodes.at[end->value].operand[0]);
    check(in, kw_kernel_add(in->kernel, kw_assign(result, value)));
    check(in, kw_kernel_end(in->kernel));
    return id_of(in, result);
}

static int descend_to_calls(const kwg_node *node)
{
    return node->traits & KWG_HAS_CALL ? KWG_NODE_OPERANDS : 0;
}

static int64_t find_body(kwg_walk *walk, kwg_id id)
{
    const kwg_node *node = &walk->graph->nodes.at[id];
    int64_t found = node->op == KWG_CALL && node->aux;
    for (int n = 0; n < KWG_NODE_OPERANDS; n++)
        found |= kwg_walk_result(walk, node->operand[n]);
    return found;
}

static bool is_branch(const kwg_node *node)
{
    return node->op == KWG_SELECT || node->op == KWG_AND || node->op == KWG_OR;
}

static int descend_unconditionally(const kwg_node *node)
{
    return is_branch(node) && node->traits & KWG_HAS_CALL ? 1 : descend_to_calls(node);
}

/* As in C, a call in an arm runs only where that arm is chosen. The assignment inlines it. */
static kwg_id inline_arm(inliner *in, kw_expr condition, kwg_id arm)
{
    const kw_expr value = kwi_expr_of(in->pool, arm);
    const kw_expr variable = new_variable(in, NULL, kw_convert(kwi_expr_type(value), 0));
    kw_kernel_if(in->kernel, condition);
    kw_kernel_add(in->kernel, kw_assign(variable, value));
    check(in, kw_kernel_end(in->kernel));
    return id_of(in, variable);
}

static int64_t replace_call(kwg_walk *walk, kwg_id id)
{
    inliner *in = walk->data;
    const kwg_node original = in->pool->graph.nodes.at[id];
    if (!kwg_walk_result(&in->walk, id))
        return id;
    kwg_node node = kwg_walk_rebuilt(walk, id);
    if (node.op == KWG_CALL && node.aux)
        return inline_call(in, node);
    for (int n = 1; n < 3 && is_branch(&node); n++) {
        const kw_expr condition = kwi_expr_of(in->pool, node.operand[0]);
        node.operand[n] = original.operand[n];
        if (kwg_walk_result(&in->walk, node.operand[n]))
            node.operand[n] = inline_arm(
                in, n == 2 || node.op == KWG_OR ? kw_not(condition) : condition, node.operand[n]);
    }
    return add_node(in, node);
}

static void inline_all(void *data)
{
    inliner *in = data;
    kwg_walk replacing = {
        &in->pool->graph, {.arena = &in->arena}, descend_unconditionally, replace_call, .data = in};
    kwg_id *roots[] = {&in->statement->value, &in->statement->target};
    for (size_t n = 0; n < KWG_COUNT(roots); n++)
        if (kwg_walk_from(&in->walk, *roots[n]))
            *roots[n] = (kwg_id)kwg_walk_from(&replacing, *roots[n]);
}

kw_status kwi_inline_calls(kw_kernel *kernel, kwg_statement *statement)
{
    kwi_pool *pool = kwi_kernel_pool(kernel);
    const kwg_node *nodes = pool->graph.nodes.at;
    if (!statement->value ||
        !((nodes[statement->value].traits | nodes[statement->target].traits) & KWG_HAS_CALL))
        return KW_OK;
    inliner in = {
        kernel, pool, statement,
        .walk = {&pool->graph, {.arena = &in.arena}, descend_to_calls, .visit = find_body},
        .arena.escape = &in.escape};
    const int numbered = kernel->draft.numbered;
    const kw_status status = kwg_attempt(&in.escape, inline_all, &in);
    kwg_arena_free(&in.arena);
    kernel->draft.numbered = numbered;
    if (status && !kwi_kernel_mistake(kernel))
        return kwi_kernel_fail(kernel, kwi_out_of_memory());
    return kwi_kernel_enter(kernel);
}
