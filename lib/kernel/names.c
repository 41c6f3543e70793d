/* The names that a kernel's formulas see: its locals, its bindings, and the context's objects. */
#include "kernel/edit.h"

#include <string.h>

static int latest_with_hash(const kwi_names *names, const char *text)
{
    const int64_t *latest = kwg_map_find(&names->latest, kwi_name_hash(text));
    return latest ? (int)*latest : 0;
}

static kwi_name *find_name(const kwi_names *names, const char *text)
{
    for (int at = latest_with_hash(names, text); at; at = names->list.at[at - 1].hidden)
        if (!strcmp(names->list.at[at - 1].text, text))
            return &names->list.at[at - 1];
    return NULL;
}

static int64_t keep_node(kwg_walk *walk, kwg_id id)
{
    kw_kernel *kernel = walk->data;
    const kwg_node node = kwg_walk_rebuilt(walk, id);
    if (kwi_names_symbol(&node))
        kwi_kernel_hold(kernel, kwi_kernel_symbol(kernel, &node));
    return kwg_graph_add(&kernel->draft.kept, node);
}

typedef struct naming {
    kw_kernel *kernel;
    kwi_names *names;
    kwi_name name;
} naming;

static void add_name(void *data)
{
    naming *job = data;
    kwi_pool *pool = kwi_kernel_pool(job->kernel);
    kwg_arena *arena = &job->kernel->draft.arena;
    kwi_name *name = &job->name;
    if (!kwi_is_literal(name->value))
        name->kept =
            kwi_kernel_walk(job->kernel, &pool->graph, kwi_id_of(pool, name->value), keep_node);
    name->text = kwg_copy_string(arena, name->text);
    name->hidden = latest_with_hash(job->names, name->text);
    *KWG_PUSH(arena, job->names->list) = *name;
    kwg_map_put(&job->names->latest, kwi_name_hash(name->text), job->names->list.count);
}

kw_status kwi_kernel_name_local(kw_kernel *kernel, const char *name, kw_expr value)
{
    naming job = {kernel, &kernel->draft.local_names, {name, value, 0, 0}};
    const kw_status status = kwi_kernel_take(kernel, value);
    return status || !name ? status : kwi_kernel_attempt(kernel, add_name, &job);
}

void kwi_kernel_end_locals(kw_kernel *kernel, int locals, int names)
{
    kwi_draft *draft = &kernel->draft;
    while (draft->locals.count > locals)
        draft->locals.at[--draft->locals.count]->scope = NULL;
    while (draft->local_names.list.count > names) {
        const kwi_name *name = &draft->local_names.list.at[--draft->local_names.list.count];
        kwg_map_replace(&draft->local_names.latest, kwi_name_hash(name->text), name->hidden);
    }
}

kw_status(kw_kernel_bind)(kw_kernel *kernel, const char *name, kw_expr value)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status)
        return status;
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept_any(&site, &value, 1))
        return kwi_kernel_take(kernel, site.poison);
    if (!kwi_is_identifier(name))
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT,
                           "\"%.100s\" cannot be bound: a name in a formula is of ASCII letters, "
                           "digits and _, and starts with no digit",
                           name ? name : "");
    naming job = {kernel, &kernel->draft.bindings, {name, value, 0, 0}};
    return kwi_kernel_attempt(kernel, add_name, &job);
}

kw_status kw_kernel_bindings_only(kw_kernel *kernel, bool only)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (!status)
        kernel->draft.bindings_only = only;
    return status;
}

static int64_t restore_node(kwg_walk *walk, kwg_id id)
{
    kw_kernel *kernel = walk->data;
    const kwg_id restored =
        kwg_graph_add(&kwi_kernel_pool(kernel)->graph, kwg_walk_rebuilt(walk, id));
    if (!restored)
        kwg_refuse(kernel->draft.arena.escape, KW_ERROR_MEMORY, "out of host memory");
    return restored;
}

static void restore_value(void *data)
{
    naming *job = data;
    const kwg_id id =
        kwi_kernel_walk(job->kernel, &job->kernel->draft.kept, job->name.kept, restore_node);
    job->name.value = kwi_expr_of(kwi_kernel_pool(job->kernel), id);
}

static kw_expr value_of(kw_kernel *kernel, kwi_name *name)
{
    naming job = {kernel, NULL, *name};
    if (kwi_is_poison(name->value) && kwi_kernel_attempt(kernel, restore_value, &job))
        return kwi_poison();
    return name->value = job.name.value;
}

kwi_lookup kwi_kernel_lookup(kw_kernel *kernel, const char *name, kw_expr *value)
{
    kwi_name *local = find_name(&kernel->draft.local_names, name);
    kwi_name *own = local ? local : find_name(&kernel->draft.bindings, name);
    if (own) {
        *value = value_of(kernel, own);
        return local ? KWI_LOCAL : KWI_BOUND;
    }
    kwi_symbol *symbol = NULL;
    const int count =
        kernel->draft.bindings_only
            ? 0
            : kwi_symbols_named(&kwi_kernel_pool(kernel)->symbols, name, false, &symbol);
    if (count == 1)
        *value = kwi_of_symbol(symbol);
    if (!count && !kernel->draft.bindings_only &&
        kwi_symbols_raise_unmade(&kwi_kernel_pool(kernel)->symbols, name, false))
        return *value = kwi_poison(), KWI_OBJECT;
    return count == 0 ? KWI_UNKNOWN : count == 1 ? KWI_OBJECT : KWI_AMBIGUOUS;
}

void kwi_kernel_names(kw_kernel *kernel, kwi_name_visitor *visit, void *data)
{
    const kwi_draft *draft = &kernel->draft;
    for (int n = 0; n < draft->local_names.list.count; n++)
        visit(draft->local_names.list.at[n].text, false, data);
    for (int n = 0; n < draft->bindings.list.count; n++)
        visit(draft->bindings.list.at[n].text, false, data);
    const kwi_symbol_table *table = &kwi_kernel_pool(kernel)->symbols;
    for (int slot = 0; slot < table->slots.count; slot++) {
        const kwi_symbol *symbol = kwi_symbol_in_slot(table, slot);
        if (symbol && symbol->listed && (symbol->kind == KWG_FUNCTION || !draft->bindings_only))
            visit(symbol->name, symbol->kind == KWG_FUNCTION, data);
    }
}
