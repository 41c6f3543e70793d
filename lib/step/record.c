/* Recording statements: each becomes a kernel as it was written, and waits to be arranged. */
#include "data/scalar.h"
#include "kernel/edit.h"
#include "recipes/halo.h"
#include "step/state.h"
#include "support/text.h"

#include <stdlib.h>

enum { MAX_STATEMENTS = 1 << 14 };

static void forget(kw_sequence *sequence)
{
    kwi_step_state *state = sequence->hooks.state;
    sequence->hooks = (kwi_sequence_hooks){0};
    sequence->executable.prepare = NULL;
    for (int n = 0; n < state->statements.count; n++)
        kw_kernel_free(state->statements.at[n].kernel);
    kw_kernel_free(state->scope);
    kwi_arrangement_close(&state->arranged);
    for (int n = 0; n < state->hidden.count; n++)
        kwi_symbol_give_up(state->hidden.at[n]);
    kwi_evaluation_free(state->evaluation);
    kwg_arena_free(&state->arena);
    free(state);
}

static kw_status open_state(kw_sequence *sequence)
{
    kwi_step_state *state = calloc(1, sizeof *state);
    if (!state)
        return kwi_out_of_memory();
    state->sequence = sequence;
    state->scope = kw_kernel_new(sequence->executable.context, NULL);
    if (!state->scope) {
        free(state);
        return kwi_last_status();
    }
    sequence->hooks = (kwi_sequence_hooks){state, kwi_twins_settle, kwi_steps_follow, forget};
    sequence->executable.prepare = kwi_steps_arrange;
    return KW_OK;
}

static kw_status push(kwi_step_state *state, kwi_statement statement)
{
    if (state->statements.count == MAX_STATEMENTS)
        return kwi_fail(KW_ERROR_LIMIT, "a sequence has at most %d steps", MAX_STATEMENTS);
    if (!KWG_RESERVE(&state->arena, state->statements) || !KWG_RESERVE(&state->arena, state->swaps))
        return kwi_out_of_memory();
    if (statement.step.kind == KWI_SWAP)
        state->swaps.at[state->swaps.count++] = state->statements.count;
    state->statements.at[state->statements.count++] = statement;
    return KW_OK;
}

kw_status kwi_steps_adopt(kwi_step_state *state)
{
    const kwi_executable *executable = &state->sequence->executable;
    for (; state->known_steps < executable->step_count; state->known_steps++)
        if (push(state,
                 (kwi_statement){KWI_ORDINARY, .step = executable->steps[state->known_steps]}))
            return kwi_last_status();
    return KW_OK;
}

kw_kernel *kwi_steps_enter(kw_sequence *sequence)
{
    if (kwi_sequence_enter(sequence) ||
        (!sequence->hooks.state && kwi_sequence_fail(sequence, open_state(sequence))))
        return NULL;
    return sequence->hooks.state->scope;
}

/* The first array or scalar that the kernel assigns and that has a name, or NULL. */
static const char *target_name(const kw_kernel *kernel)
{
    const kwg_node *nodes = kernel->graph.nodes.at;
    for (int n = 0; n < kernel->ir.statement_count; n++)
        for (kwg_id list = kernel->ir.statements[n].target; list; list = nodes[list].operand[1]) {
            const kwi_symbol *symbol = kernel->symbols.at[nodes[nodes[list].operand[0]].bits];
            if ((symbol->kind == KWG_ARRAY || symbol->kind == KWG_SCALAR) && symbol->name)
                return symbol->name;
        }
    return NULL;
}

typedef struct naming {
    kwi_step_state *state;
    kw_kernel *kernel;
} naming;

/* Plans and profiles show these names, so the second statement that assigns u is "u #2". */
static void name_kernel(void *data)
{
    const naming *job = data;
    kw_kernel *kernel = job->kernel;
    kwg_arena *arena = &kernel->draft.arena;
    const char *name = target_name(kernel);
    if (!name)
        name = kernel->draft.label.line ? kwg_format(arena, "line %d", kernel->draft.label.line)
                                        : "statement";
    job->state->arena.escape = arena->escape;
    const int64_t *earlier = kwg_map_find(&job->state->names, kwi_name_hash(name));
    const int number = earlier ? (int)*earlier + 1 : 1;
    kwg_map_put(&job->state->names, kwi_name_hash(name), number);
    kernel->ir.name =
        number > 1 ? kwg_format(arena, "%s #%d", name, number) : kwg_copy_string(arena, name);
}

static kw_status record(kw_sequence *sequence, kwi_statement statement)
{
    kwi_step_state *state = sequence->hooks.state;
    kw_kernel *kernel = statement.kernel;
    if (!kernel->ir.statement_count)
        return KW_OK;
    state->names.arena = &state->arena;
    const kw_status status =
        kernel->ir.name ? KW_OK : kwi_kernel_attempt(kernel, name_kernel, &(naming){state, kernel});
    state->arena.escape = NULL;
    if (status || kwi_steps_adopt(state) || push(state, statement))
        return kwi_last_status();
    kwi_kernel_keep(kernel);
    return KW_OK;
}

kw_status kwi_steps_block(kw_sequence *sequence, kw_kernel *kernel)
{
    return record(sequence, (kwi_statement){KWI_BLOCK, .kernel = kernel});
}

/* Takes over the handle of an object that lasts as long as the statements do. Accepts NULL. */
static bool keep_hidden(kw_sequence *sequence, kwi_symbol *symbol)
{
    kwi_step_state *state = sequence->hooks.state;
    if (symbol && !KWG_RESERVE(&state->arena, state->hidden)) {
        kwi_symbol_give_up(symbol);
        kwi_out_of_memory();
        return false;
    }
    if (symbol)
        state->hidden.at[state->hidden.count++] = symbol;
    return symbol;
}

/* Records the assignment of a value to new scalars, and returns those. */
static kw_expr into_scalars(kw_sequence *sequence, kw_kernel *kernel, const char *name,
                            kw_expr value, bool read_only)
{
    kw_expr entries[KWI_MAX_ENTRIES];
    kw_scalar *scalars[KWI_MAX_ENTRIES];
    const int count = kwi_entries(value, entries);
    for (int n = 0; n < count; n++) {
        scalars[n] = kwi_hidden_scalar(kernel->context, name, kwi_expr_type(entries[n]));
        if (!keep_hidden(sequence, (kwi_symbol *)scalars[n]))
            return kwi_poison();
        entries[n] = kw_of_scalar(scalars[n]);
    }
    const kw_expr held = kw_matrix(kernel->context, entries, kw_rows(value), kw_columns(value));
    if (kw_kernel_add(kernel, kw_assign(held, value)) || kwi_steps_block(sequence, kernel))
        return kwi_poison();
    for (int n = 0; n < count; n++)
        scalars[n]->symbol.read_only = read_only;
    return held;
}

/* Whether the target names array cells that are the same at all points, and the value is reduced
 * over points: the reduction then needs a kernel of its own. */
static bool reduces_into_cells(kw_expr target, kw_expr value)
{
    if (kwi_node_of(target).traits & KWG_HAS_COORDINATE ||
        !(kwi_node_of(value).traits & KWG_HAS_REDUCTION))
        return false;
    kw_expr entries[KWI_MAX_ENTRIES];
    for (int n = kwi_entries(target, entries); n--;)
        if (kwi_node_of(entries[n]).op == KWG_LOAD)
            return true;
    return false;
}

static kw_status add_assignment(kw_sequence *sequence, kw_kernel *kernel, kw_expr assignment)
{
    const kw_status status = kw_kernel_add(kernel, assignment);
    /* A sweep is meant to see what it has written. */
    const kwi_statement_kind kind = kwg_is_swept(&kernel->ir.domain) ? KWI_BLOCK : KWI_ASSIGNMENT;
    return status ? status : record(sequence, (kwi_statement){kind, .kernel = kernel});
}

/* Says more than kw_assign can of a name that is bound to hidden objects. */
static kw_status check_assignable(const kwi_pool *pool, kw_expr target)
{
    kw_expr entries[KWI_MAX_ENTRIES];
    for (int n = kwi_entries(target, entries); n--;) {
        const kwg_node node = kwi_node_of(entries[n]);
        const kwi_symbol *symbol =
            node.op == KWG_LOAD || node.op == KWG_SYMBOL ? kwi_symbol_of(pool, &node) : NULL;
        if (symbol && symbol->read_only && symbol->kind != KWG_TABLE)
            return kwi_fail(KW_ERROR_EXPRESSION, "%s names a value, and cannot be assigned; %s",
                            kwi_symbol_phrase(symbol).text,
                            symbol->kind == KWG_ARRAY
                                ? "define the field again, or make it an array"
                                : "a variable needs a type, as in double s = 0");
    }
    return KW_OK;
}

kw_status kwi_steps_assign(kw_sequence *sequence, kw_kernel *kernel, kw_expr target, kw_expr value)
{
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    kw_expr x[2] = {target, value};
    if (!kwi_accept(&site, x, 2))
        return kw_expr_status(site.poison);
    if (check_assignable(site.pool, x[0]))
        return kwi_last_status();
    const kw_expr assignment = kw_assign(x[0], x[1]);
    if (kwi_is_poison(assignment) || !reduces_into_cells(x[0], x[1]))
        return add_assignment(sequence, kernel, assignment);

    kw_expr cells[KWI_MAX_ENTRIES], values[KWI_MAX_ENTRIES];
    const int count = kwi_entries(x[0], cells);
    const bool spread = kwi_entries(x[1], values) == 1;
    /* Only the kernel that makes a total can check that it fits, so it is converted there. */
    for (int n = 0; n < count; n++)
        values[n] = kwi_meet(kwi_expr_type(cells[n]), spread ? x[1] : values[n]);
    const kwg_node first = kwi_node_of(cells[0]);
    const kw_expr total =
        into_scalars(sequence, kernel, kwi_symbol_of(site.pool, &first)->name,
                     kw_matrix(kernel->context, values, kw_rows(x[0]), kw_columns(x[0])), true);
    kw_kernel *store = kwi_is_poison(total) ? NULL : kw_kernel_new(kernel->context, NULL);
    if (!store)
        return kwi_last_status();
    store->draft.label = kernel->draft.label;
    const kw_status status = add_assignment(sequence, store, kw_assign(x[0], total));
    kw_kernel_free(store);
    return status;
}

typedef struct search {
    const kwi_pool *pool;
    kwg_id root;
    kwg_arena scratch;
    bool reads_arrays, reads_scalars;
    bool varies; /* from point to point, outside its reductions */
} search;

static int outside_reductions(const kwg_node *node)
{
    return node->op == KWG_REDUCTION ? 0 : KWG_NODE_OPERANDS;
}

static int64_t note_input(kwg_walk *walk, kwg_id id)
{
    search *job = walk->data;
    const kwg_op op = walk->graph->nodes.at[id].op;
    const unsigned traits = walk->graph->nodes.at[id].traits;
    job->varies |= traits & KWG_HAS_COORDINATE && !(traits & KWG_HAS_REDUCTION);
    job->reads_arrays |= op == KWG_LOAD;
    job->reads_scalars |= op == KWG_SYMBOL || op == KWG_CALL || op == KWG_REDUCTION;
    return 0;
}

static void find_inputs(void *data)
{
    search *job = data;
    kwg_walk walk = {
        &job->pool->graph, {.arena = &job->scratch}, outside_reductions, note_input, .data = job};
    kwg_walk_from(&walk, job->root);
}

/* Records the assignment of values of one type to a new temporary, and returns that. The first
 * takes the statement's own kernel. */
static kw_expr into_temporary(kw_sequence *sequence, kw_kernel *kernel, const char *name,
                              kw_shape shape, const kw_expr *values)
{
    kw_context *context = kernel->context;
    kw_array *field =
        kwi_hidden_array(kw_array_temporary(context, NULL, kwi_expr_type(values[0]), shape), name);
    if (!keep_hidden(sequence, (kwi_symbol *)field))
        return kwi_poison();
    kw_kernel *own = kernel->ir.statement_count ? kw_kernel_new(context, NULL) : kernel;
    if (!own)
        return kwi_poison();
    own->draft.label = kernel->draft.label;
    const bool failed =
        kw_kernel_add(own, kw_assign(field, kw_vector(context, values, shape.components))) ||
        record(sequence, (kwi_statement){KWI_FIELD, own, .field = field});
    if (own != kernel)
        kw_kernel_free(own);
    field->symbol.read_only = true;
    return failed ? kwi_poison() : kw_of_array(field);
}

/* Entries of one type share an array, as its components. Literals need no room. */
static kw_expr into_temporaries(kw_sequence *sequence, kw_kernel *kernel, const char *name,
                                kw_expr value)
{
    kw_expr entries[KWI_MAX_ENTRIES], stored[KWI_MAX_ENTRIES];
    bool done[KWI_MAX_ENTRIES] = {false};
    const int count = kwi_entries(value, entries);
    const unsigned axes = kwi_node_of(value).traits & KWG_HAS_COORDINATE;
    const kw_shape shape = axes & 4 ? kw_3d(1, 1, 1) : axes & 2 ? kw_2d(1, 1) : kw_1d(1);
    for (int first = 0; first < count; first++) {
        if (done[first] || kwi_is_literal(entries[first]))
            continue;
        int places[KWI_MAX_ENTRIES] = {first}, components = 1;
        stored[0] = entries[first];
        for (int n = first + 1; n < count; n++)
            if (!kwi_is_literal(entries[n]) &&
                kwi_expr_type(entries[n]) == kwi_expr_type(*stored)) {
                done[n] = true;
                stored[components] = entries[n];
                places[components++] = n;
            }
        const kw_expr field =
            into_temporary(sequence, kernel, name, kw_components(shape, components), stored);
        if (kwi_is_poison(field) || (components == count && kw_columns(value) == 1))
            return field;
        for (int n = 0; n < components; n++)
            entries[places[n]] = kw_component(field, n);
    }
    return kw_matrix(kernel->context, entries, kw_rows(value), kw_columns(value));
}

static kw_expr fence_entry(kwi_pool *pool, const kw_expr *entry, const void *data)
{
    (void)data;
    const kwg_node fence = {.op = KWG_FENCE, .type = (uint8_t)kwi_expr_type(*entry)};
    return kwi_is_literal(*entry) ? *entry : kwi_make(pool, fence, entry, 1);
}

kw_expr kwi_steps_field(kw_sequence *sequence, kw_kernel *kernel, const char *name, kw_expr value,
                        bool variable)
{
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept(&site, &value, 1))
        return site.poison;
    kwg_escape escape;
    search inputs = {site.pool, kwi_id_of(site.pool, value), .scratch.escape = &escape};
    const kw_status status = kwg_attempt(&escape, find_inputs, &inputs);
    kwg_arena_free(&inputs.scratch);
    if (status)
        return kwi_out_of_memory(), kwi_poison();
    if (inputs.varies && kwi_node_of(value).traits & KWG_HAS_REDUCTION)
        return KWI_POISON(KW_ERROR_EXPRESSION,
                          "a reduction is known only after all points; name it in a statement of "
                          "its own first, as in let m = maximum(u);");
    if (!inputs.varies && (variable || inputs.reads_arrays || inputs.reads_scalars))
        return into_scalars(sequence, kernel, name, value, !variable);
    if (!inputs.reads_arrays && !inputs.reads_scalars)
        return value; /* which never changes */
    const kw_expr field = into_temporaries(sequence, kernel, name, value);
    /* No array gives it a rank, so like its value, and unlike an array, x takes x[i+1,j]. */
    return inputs.reads_arrays || kwi_is_poison(field)
               ? field
               : kwi_map(site.pool, &field, 1, fence_entry, NULL);
}

kw_status kwi_steps_until(kw_sequence *sequence, kw_kernel *kernel, kw_expr condition)
{
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept_single(&site, &condition, 1, "a condition"))
        return kw_expr_status(site.poison);
    kw_scalar *holds = kwi_hidden_scalar(kernel->context, "until", KW_I32);
    if (!keep_hidden(sequence, (kwi_symbol *)holds) ||
        kw_kernel_add(kernel, kw_assign(holds, kw_ne(condition, 0))) ||
        kwi_steps_block(sequence, kernel))
        return kwi_last_status();
    return kwi_sequence_until(sequence, holds);
}

kw_status kwi_steps_halo(kw_sequence *sequence, kw_array *array, kw_face first, kw_face last,
                         kw_boundary rule, kw_expr value)
{
    const kw_shape shape = kwi_whole_shape(sequence->executable.partition, kw_array_shape(array));
    bool filled = false;
    for (kw_face face = first; face <= last; face++) {
        if (!shape.halo[face / 2])
            continue;
        kw_kernel *kernel = kwi_halo_kernel(array, shape, face, rule, value);
        const kw_status status = kernel ? kwi_steps_block(sequence, kernel) : kwi_last_status();
        kw_kernel_free(kernel);
        if (status)
            return status;
        filled = true;
    }
    /* The first face says what is wrong. */
    return filled || kw_halo_kernel(array, first, rule, value) ? KW_OK : kwi_last_status();
}

kw_status kwi_steps_swap(kw_sequence *sequence, kw_array *a, kw_array *b)
{
    const kw_status status = kwi_array_check_swap(a, b);
    return status ? status : kw_sequence_swap(sequence, a, b);
}

kw_status kwi_steps_name(kw_sequence *sequence, const char *name, kw_expr value)
{
    kw_kernel *scope = sequence->hooks.state->scope;
    const kw_status status = kw_kernel_bind(scope, name, value);
    return status ? kwi_fail(status, "%s", kwi_kernel_mistake(scope)) : KW_OK;
}

kw_array *kwi_steps_array(kw_expr e)
{
    kw_shape shape;
    const kwg_node node = kwi_node_of(e);
    kwi_symbol *symbol = kwi_shape_of(e, &shape) ? kwi_symbol_of(kwi_pool_of(e), &node) : NULL;
    return symbol && !kwi_is_field(symbol) ? (kw_array *)symbol : NULL;
}

bool kwi_steps_has_only_tables(const kw_kernel *scope)
{
    for (int n = 0; n < scope->symbols.count; n++)
        if (scope->symbols.at[n]->kind != KWG_TABLE)
            return false;
    return true;
}
