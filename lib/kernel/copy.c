/* A copy shares its symbols with the original, locals included, and nothing else. */
#include "kernel/copy.h"

#include "kernel/edit.h"

typedef struct copying {
    kw_kernel *to;
    const kw_kernel *from;
    int first;
    kwi_renamer *rename;
    const void *data;
    kwg_arena scratch;
} copying;

static int64_t copy_node(kwg_walk *walk, kwg_id id)
{
    const copying *job = walk->data;
    kwg_node node = kwg_walk_rebuilt(walk, id);
    if (kwi_names_symbol(&node)) {
        kwi_symbol *symbol = job->from->symbols.at[node.bits];
        kwi_symbol *renamed = job->rename ? job->rename(symbol, job->data) : symbol;
        node.bits = (uint64_t)kwi_kernel_index(job->to, renamed);
        kwi_kernel_add_alias(job->to, renamed, kwi_kernel_alias(job->from, symbol));
    }
    return kwg_graph_add(&job->to->graph, node);
}

static const char *copy_text(kwg_arena *arena, const char *text)
{
    return text ? kwg_copy_string(arena, text) : NULL;
}

static void copy_statements(void *data)
{
    copying *job = data;
    kwi_draft *draft = &job->to->draft;
    job->scratch.escape = draft->arena.escape;
    kwg_walk walk = {&job->from->graph, {.arena = &job->scratch}, .visit = copy_node, .data = job};
    for (int n = job->first; n < job->from->ir.statement_count; n++) {
        kwg_statement statement = job->from->ir.statements[n];
        statement.target = (kwg_id)kwg_walk_from(&walk, statement.target);
        statement.value = (kwg_id)kwg_walk_from(&walk, statement.value);
        statement.label = copy_text(&draft->arena, statement.label);
        statement.format = copy_text(&draft->arena, statement.format);
        *KWG_PUSH(&draft->arena, draft->statements) = statement;
        draft->reductions += statement.verb == KWG_DO_REDUCE;
    }
    draft->placed = job->from->draft.placed;
    draft->halo_of = job->from->draft.halo_of;
    draft->spanned = job->from->draft.spanned;
    draft->periodic_halo = job->from->draft.periodic_halo;
    kwg_kernel *ir = &job->to->ir;
    ir->statements = draft->statements.at;
    ir->statement_count = draft->statements.count;
    ir->extensions = copy_text(&draft->arena, job->from->ir.extensions);
    ir->options = job->from->ir.options;
    ir->domain = job->from->ir.domain;
    if (ir->domain.kind == KWG_LISTED)
        ir->domain.list = kwi_kernel_index(job->to, job->from->symbols.at[ir->domain.list]);
}

kw_kernel *kwi_kernel_copy(const kw_kernel *from, int first, kwi_renamer *rename, const void *data)
{
    copying job = {kw_kernel_new(from->context, from->ir.name), from, first, rename, data, {0}};
    if (!job.to)
        return NULL;
    const kw_status status = kwi_kernel_attempt(job.to, copy_statements, &job);
    kwg_arena_free(&job.scratch);
    if (!status)
        return job.to;
    kw_kernel_free(job.to);
    return NULL;
}
