/* Copies a statement's nodes from the context into the kernel, which then owes nothing to scopes.
 */
#include "kernel/body.h"

#include "support/text.h"

enum { LONGEST_LABEL = 60 };

void kwi_kernel_hold(kw_kernel *kernel, kwi_symbol *symbol)
{
    kwi_draft *draft = &kernel->draft;
    if (kwg_map_find(&draft->index_of, symbol->id))
        return;
    *KWG_PUSH(&draft->arena, draft->held) = symbol;
    kwi_symbol_keep(symbol);
    kwg_map_put(&draft->index_of, symbol->id, -1);
}

int kwi_kernel_index(kw_kernel *kernel, kwi_symbol *symbol)
{
    kwi_draft *draft = &kernel->draft;
    kwi_kernel_hold(kernel, symbol);
    const int64_t index = *kwg_map_find(&draft->index_of, symbol->id);
    if (index >= 0)
        return (int)index;
    *KWG_PUSH(&draft->arena, kernel->symbols) = symbol;
    kwg_map_put(&draft->index_of, symbol->id, kernel->symbols.count - 1);
    return kernel->symbols.count - 1;
}

kwi_symbol *kwi_kernel_symbol(kw_kernel *kernel, const kwg_node *node)
{
    kwg_escape *escape = kernel->draft.arena.escape;
    kwi_symbol *symbol = kwi_symbol_of(kwi_kernel_pool(kernel), node);
    if (!symbol)
        kwg_refuse(escape, kwi_last_status(), "%s", kw_error());
    const bool is_held = kwg_map_find(&kernel->draft.index_of, symbol->id);
    const bool is_local =
        symbol->kind != KWG_ARRAY && symbol->kind != KWG_SCALAR && symbol->kind != KWG_FUNCTION;
    const char *fault = NULL;
    /* A table holds nothing of its kernel's, so a sequence's statements can share one. */
    if (is_local && (symbol->kind == KWG_TABLE ? !symbol->scope : symbol->scope != kernel))
        fault = is_held ? "is used after the end of its block" : "is a local of another kernel";
    else if (symbol->given_up && !is_held)
        fault = "has been freed";
    if (fault)
        kwg_refuse(escape, KW_ERROR_EXPRESSION, "%s %s", kwi_symbol_phrase(symbol).text, fault);
    return symbol;
}

kwg_id kwi_kernel_walk(kw_kernel *kernel, const kwg_graph *graph, kwg_id root,
                       int64_t (*visit)(kwg_walk *walk, kwg_id id))
{
    kwg_walk *walk = &kernel->draft.walk;
    kwg_map_clear(&walk->results);
    walk->graph = graph;
    walk->visit = visit;
    walk->data = kernel;
    return (kwg_id)kwg_walk_from(walk, root);
}

void kwi_kernel_label(kw_kernel *kernel, const char *text, size_t length, int line)
{
    kernel->draft.label.text = text;
    kernel->draft.label.length = length;
    kernel->draft.label.line = line;
}

/* The formula's text on one line, in ASCII. */
static const char *make_label(kwi_draft *draft)
{
    if (!draft->label.text)
        return kwg_format(&draft->arena, "statement %d", draft->numbered);
    char shown[LONGEST_LABEL];
    int count = 0;
    size_t at = 0;
    for (; at < draft->label.length && count < LONGEST_LABEL; at++) {
        const unsigned char c = (unsigned char)draft->label.text[at];
        if (c > ' ' && c <= '~')
            shown[count++] = (char)c;
        else if (count && shown[count - 1] != ' ')
            shown[count++] = ' ';
    }
    return kwg_format(&draft->arena, "line %d (%.*s%s)", draft->label.line, count, shown,
                      at < draft->label.length ? "..." : "");
}

static void push_statement(kw_kernel *kernel, kwg_statement statement)
{
    kwi_draft *draft = &kernel->draft;
    if (draft->statements.count == KWI_MAX_STATEMENTS)
        kwg_refuse(draft->arena.escape, KW_ERROR_LIMIT,
                   "it has more than the limit of %d statements; split it", KWI_MAX_STATEMENTS);
    statement.label = make_label(draft);
    *KWG_PUSH(&draft->arena, draft->statements) = statement;
    kernel->ir.statements = draft->statements.at;
    kernel->ir.statement_count = draft->statements.count;
}

/* A reduction becomes a statement ahead of the one that uses it, and its total stands in for it. */
static int64_t copy_node(kwg_walk *walk, kwg_id id)
{
    kw_kernel *kernel = walk->data;
    kwg_node node = kwg_walk_rebuilt(walk, id);
    if (kwi_names_symbol(&node))
        node.bits = (uint64_t)kwi_kernel_index(kernel, kwi_kernel_symbol(kernel, &node));
    if (node.op == KWG_REDUCTION) {
        push_statement(kernel, (kwg_statement){KWG_DO_REDUCE, .value = node.operand[0],
                                               .op = node.aux, .yield = (int)node.bits});
        node = (kwg_node){
            .op = KWG_TOTAL, .type = node.type, .bits = (uint64_t)kernel->draft.reductions++};
    }
    if (kernel->graph.nodes.count > KWI_MAX_OPERATIONS)
        kwg_refuse(kernel->draft.arena.escape, KW_ERROR_LIMIT,
                   "it has more than the limit of %d operations; split it", KWI_MAX_OPERATIONS);
    return kwg_graph_add(&kernel->graph, node);
}

typedef struct appending {
    kw_kernel *kernel;
    kwg_statement statement; /* over the context's nodes */
} appending;

/* Whether the first target is an array with subscripts. A bare one does not say which axes stay. */
static bool assigns_cells(const kw_kernel *kernel, const kwg_statement *statement)
{
    const kwg_node *nodes = kernel->graph.nodes.at;
    const kwg_node *target = &nodes[nodes[statement->target].operand[0]];
    if (target->op != KWG_LOAD || kernel->symbols.at[target->bits]->kind != KWG_ARRAY)
        return false;
    const kwg_node *index = &nodes[target->operand[0]];
    return index->op != KWG_COORDINATE || index->bits != KWG_IMPLIED;
}

/* `first` is the first statement that its reductions have become. */
static void note_folds(const kw_kernel *kernel, kwg_statement *statement, int first)
{
    if (statement->verb != KWG_DO_ASSIGN || first == kernel->ir.statement_count)
        return;
    for (int n = first; n < kernel->ir.statement_count; n++)
        statement->yield = (int)kwg_max(statement->yield, kernel->ir.statements[n].yield);
    statement->folds = statement->yield || assigns_cells(kernel, statement);
}

static void copy_statement(void *data)
{
    appending *job = data;
    kw_kernel *kernel = job->kernel;
    kwg_statement *statement = &job->statement;
    const int first = kernel->ir.statement_count;
    statement->value =
        kwi_kernel_walk(kernel, &kwi_kernel_pool(kernel)->graph, statement->value, copy_node);
    statement->target = (kwg_id)kwg_walk_from(&kernel->draft.walk, statement->target);
    note_folds(kernel, statement, first);
    push_statement(kernel, *statement);
}

static kw_status find_root(kw_kernel *kernel, const kw_expr *e, kwg_id *root)
{
    const kw_status status = e ? kwi_kernel_take(kernel, *e) : KW_OK;
    if (!e || status)
        return status;
    *root = kwi_id_of(kwi_kernel_pool(kernel), *e);
    return *root ? KW_OK : kwi_kernel_fail(kernel, kwi_out_of_memory());
}

kw_status kwi_kernel_append(kw_kernel *kernel, kwg_statement statement, const kw_expr *target,
                            const kw_expr *value)
{
    appending job = {kernel, statement};
    if (find_root(kernel, target, &job.statement.target) ||
        find_root(kernel, value, &job.statement.value) || kwi_inline_calls(kernel, &job.statement))
        return kwi_last_status();
    /* The parts of a block are counted with its head. */
    kernel->draft.numbered += statement.verb != KWG_DO_ELSE && statement.verb != KWG_DO_TEST &&
                              statement.verb != KWG_DO_STEP && statement.verb != KWG_DO_END;
    kernel->revision++;
    return kwi_kernel_attempt(kernel, copy_statement, &job);
}

static kw_status add_assignment(kw_kernel *kernel, kw_expr assignment, bool distinct)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept_any(&site, &assignment, 1))
        return kwi_kernel_take(kernel, site.poison);
    const kwg_node node = kwi_node_of(assignment);
    if (node.op != KWG_ASSIGNMENT)
        return KWI_MISTAKE(kernel, KW_ERROR_EXPRESSION,
                           "a value alone has no effect; kw_kernel_add takes what kw_assign makes");
    const kwg_statement statement = {KWG_DO_ASSIGN, node.operand[0], node.operand[1],
                                     .distinct = distinct};
    return kwi_kernel_append(kernel, statement, NULL, NULL);
}

kw_status(kw_kernel_add)(kw_kernel *kernel, kw_expr statement)
{
    return add_assignment(kernel, statement, false);
}

kw_status kwi_kernel_add_distinct(kw_kernel *kernel, kw_expr statement)
{
    return add_assignment(kernel, statement, true);
}
