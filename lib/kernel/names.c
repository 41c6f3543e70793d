/* The names that a kernel's formulas see: its locals, its bindings, and the context's objects. */
#include "kernel/names.h"

#include "kernel/edit.h"

#include <string.h>

static int latest_with_hash(const kwi_names *names, const char *text)
{
    const int64_t *latest = kwg_map_find(&names->latest, kwi_name_hash(text));
    return latest ? (int)*latest : 0;
}

kwi_name *kwi_names_find(const kwi_names *names, const char *text)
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
    kwi_name name;
    const kwg_graph *kept; /* that holds its node, when it is restored */
} naming;

bool kwi_same_value(const kwi_name *a, const kwi_name *b)
{
    return a->kept == b->kept &&
           (a->kept || (a->value.owner == b->value.owner && a->value.bits == b->value.bits));
}

static void keep_value(kw_kernel *kernel, kwi_name *name)
{
    kwi_pool *pool = kwi_kernel_pool(kernel);
    if (kwi_is_literal(name->value))
        return;
    name->kept = kwi_kernel_walk(kernel, &pool->graph, kwi_id_of(pool, name->value), keep_node);
    const kwg_node node = kwi_node_of(name->value);
    name->symbol = kwi_names_symbol(&node) ? kwi_symbol_of(pool, &node) : NULL;
}

static void push_name(kwi_draft *draft, kwi_names *names, kwi_name name)
{
    name.text = kwg_copy_string(&draft->arena, name.text);
    name.hidden = latest_with_hash(names, name.text);
    name.formula = draft->formulas.count;
    *KWG_PUSH(&draft->arena, names->list) = name;
    kwg_map_put(&names->latest, kwi_name_hash(name.text), names->list.count);
}

static void add_local(void *data)
{
    naming *job = data;
    keep_value(job->kernel, &job->name);
    push_name(&job->kernel->draft, &job->kernel->draft.local_names, job->name);
}

static void add_binding(void *data)
{
    naming *job = data;
    kwi_draft *draft = &job->kernel->draft;
    keep_value(job->kernel, &job->name);
    const kwi_name *latest = kwi_names_find(&draft->bindings, job->name.text);
    if (latest && latest->formula == draft->formulas.count && kwi_same_value(latest, &job->name))
        return;
    push_name(draft, &draft->bindings, job->name);
    if (job->name.symbol)
        kwg_map_put(&draft->bound_as, job->name.symbol->id, draft->bindings.list.count - 1);
    if (kwi_names_find(&draft->uses, job->name.text)) {
        draft->may_rebind = true;
        job->kernel->revision++;
    }
}

void kwi_kernel_add_alias(kw_kernel *kernel, const kwi_symbol *symbol, const char *text)
{
    kwi_draft *draft = &kernel->draft;
    if (!symbol || !text || kwg_map_find(&draft->alias_of, symbol->id))
        return;
    const char *copy = kwg_copy_string(&draft->arena, text);
    *KWG_PUSH(&draft->arena, draft->aliases) = copy;
    kwg_map_put(&draft->alias_of, symbol->id, draft->aliases.count - 1);
}

void kwi_kernel_take_aliases(kw_kernel *kernel, const kw_kernel *scope)
{
    for (int n = 0; n < kernel->symbols.count; n++) {
        const int64_t *binding = kwg_map_find(&scope->draft.bound_as, kernel->symbols.at[n]->id);
        if (binding)
            kwi_kernel_add_alias(kernel, kernel->symbols.at[n],
                                 scope->draft.bindings.list.at[*binding].text);
    }
}

/* An object of the context comes with its symbol, but without a kept node. */
static void add_use(void *data)
{
    naming *job = data;
    kwi_draft *draft = &job->kernel->draft;
    kwi_name *use = &job->name;
    const kwi_name *latest = kwi_names_find(&draft->uses, use->text);
    if (use->symbol && !use->kept) {
        if (latest && latest->symbol == use->symbol)
            return;
        keep_value(job->kernel, use);
    }
    if (latest && kwi_same_value(latest, use))
        return;
    push_name(draft, &draft->uses, *use);
    kwi_kernel_add_alias(job->kernel, use->symbol, use->text);
}

const char *kwi_kernel_alias(const kw_kernel *kernel, const kwi_symbol *symbol)
{
    const int64_t *index = kwg_map_find(&kernel->draft.alias_of, symbol->id);
    return index ? kernel->draft.aliases.at[*index] : NULL;
}

kw_status kwi_kernel_name_local(kw_kernel *kernel, const char *name, kw_expr value)
{
    naming job = {kernel, {.text = name, .value = value}, NULL};
    const kw_status status = kwi_kernel_take(kernel, value);
    return status || !name ? status : kwi_kernel_attempt(kernel, add_local, &job);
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
    naming job = {kernel, {.text = name, .value = value}, NULL};
    return kwi_kernel_attempt(kernel, add_binding, &job);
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
    kwi_pool *pool = kwi_kernel_pool(kernel);
    const kwg_node node = kwg_walk_rebuilt(walk, id);
    if (kwi_names_symbol(&node))
        kwi_kernel_hold(kernel, kwi_symbol_of(pool, &node));
    const kwg_id restored = kwg_graph_add(&pool->graph, node);
    if (!restored)
        kwg_refuse(kernel->draft.arena.escape, KW_ERROR_MEMORY, "out of host memory");
    return restored;
}

static void restore_value(void *data)
{
    naming *job = data;
    const kwg_id id = kwi_kernel_walk(job->kernel, job->kept, job->name.kept, restore_node);
    job->name.value = kwi_expr_of(kwi_kernel_pool(job->kernel), id);
}

static kw_expr value_of(kw_kernel *kernel, kwi_name *name)
{
    naming job = {kernel, *name, &kernel->draft.kept};
    if (kwi_is_poison(name->value) && kwi_kernel_attempt(kernel, restore_value, &job))
        return kwi_poison();
    return name->value = job.name.value;
}

kw_status kwi_kernel_bind_kept(kw_kernel *kernel, const kwg_graph *kept, const kwi_name *name)
{
    naming job = {kernel, *name, kept};
    const kw_status status = name->kept ? kwi_kernel_attempt(kernel, restore_value, &job) : KW_OK;
    return status ? status : kwi_kernel_attempt(kernel, add_binding, &job);
}

/* Notes what a formula has found for a name, and returns that value. */
static kw_expr use(kw_kernel *kernel, kwi_name found)
{
    if (!kernel->draft.parsing || kwi_is_poison(found.value))
        return found.value;
    naming job = {kernel, found, NULL};
    return kwi_kernel_attempt(kernel, add_use, &job) ? kwi_poison() : found.value;
}

kwi_lookup kwi_kernel_lookup(kw_kernel *kernel, const char *name, kw_expr *value)
{
    kwi_name *local = kwi_names_find(&kernel->draft.local_names, name);
    kwi_name *own = local ? local : kwi_names_find(&kernel->draft.bindings, name);
    if (own) {
        *value = value_of(kernel, own);
        if (!local && !kwi_is_poison(*value))
            *value = use(kernel, *own);
        return local ? KWI_LOCAL : KWI_BOUND;
    }
    kwi_symbol *symbol = NULL;
    const int count =
        kernel->draft.bindings_only
            ? 0
            : kwi_symbols_named(&kwi_kernel_pool(kernel)->symbols, name, false, &symbol);
    if (count == 1)
        *value = use(kernel, (kwi_name){name, kwi_of_symbol(symbol), .symbol = symbol});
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
