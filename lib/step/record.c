/* Recording statements: each becomes a kernel as it was written, and waits to be arranged. */
#include "data/scalar.h"
#include "expr/origin.h"
#include "kernel/edit.h"
#include "recipes/halo.h"
#include "step/inputs.h"
#include "step/state.h"
#include "support/text.h"

#include <stdlib.h>

enum { MAX_STATEMENTS = 1 << 14, MAX_NESTED_TOTALS = 4 };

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
            const char *name = symbol->name ? symbol->name : kwi_kernel_alias(kernel, symbol);
            if ((symbol->kind == KWG_ARRAY || symbol->kind == KWG_SCALAR) && name)
                return name;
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
    kwi_kernel_take_aliases(kernel, job->state->scope);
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

/* A name for 1/nx is as much of a slip in a real as 1/nx is. */
static uint8_t lasting_origin(kw_expr value)
{
    return (uint8_t)(kwi_origin_of(value) >= KWI_FRACTION ? kwi_origin_of(value) : KWI_UNMARKED);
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
        scalars[n]->symbol.origin = read_only ? lasting_origin(entries[n]) : KWI_UNMARKED;
        entries[n] = kw_of_scalar(scalars[n]);
    }
    const kw_expr held = kw_matrix(kernel->context, entries, kw_rows(value), kw_columns(value));
    if (kw_kernel_add(kernel, kw_assign(held, value)) || kwi_steps_block(sequence, kernel))
        return kwi_poison();
    for (int n = 0; n < count; n++)
        scalars[n]->symbol.read_only = read_only;
    return held;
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

/* A kernel for another part of a statement: it has the label, and if `placed` the domain. */
static kw_kernel *kernel_like(const kw_kernel *kernel, bool placed)
{
    kw_kernel *other = placed ? kwi_kernel_copy(kernel, kernel->ir.statement_count, NULL, NULL)
                              : kw_kernel_new(kernel->context, NULL);
    if (other)
        other->draft.label = kernel->draft.label;
    return other;
}

/* A total is known only after the points. So those that points read are computed by statements
 * before this one, over its ranges: all of a value that is needed `at_points`, and those in the
 * terms of others. */
static kw_expr with_totals_ahead(kw_sequence *sequence, const kw_kernel *kernel, kw_expr value,
                                 bool at_points, int depth)
{
    kw_expr totals[KWI_MAX_ENTRIES], known[KWI_MAX_ENTRIES];
    int count = 0;
    if (kwi_list_totals(value, totals, &count))
        return kwi_poison();
    if (!count)
        return value;
    if (depth == MAX_NESTED_TOTALS)
        return KWI_POISON(KW_ERROR_LIMIT, "reductions nest at most %d deep; name some with let",
                          MAX_NESTED_TOTALS);
    kwi_pool *pool = kwi_pool_of(value);
    for (int n = 0; n < count; n++) {
        kwg_node total = kwi_node_of(totals[n]);
        const kw_expr term = with_totals_ahead(
            sequence, kernel, kwi_expr_of(pool, total.operand[0]), true, depth + 1);
        total.traits = 0;
        known[n] = kwi_make(pool, total, &term, 1);
        if (kwi_is_poison(known[n]))
            return known[n];
    }
    if (at_points) {
        kw_kernel *ahead = kernel_like(kernel, true);
        const kw_expr held = ahead ? into_scalars(sequence, ahead, "total",
                                                  kw_vector(kernel->context, known, count), true)
                                   : kwi_poison();
        kw_kernel_free(ahead);
        if (kwi_is_poison(held))
            return held;
        kwi_entries(held, known);
    }
    return kwi_replace_totals(value, totals, known, count);
}

static bool has_cells(kw_expr target)
{
    kw_expr entries[KWI_MAX_ENTRIES];
    for (int n = kwi_entries(target, entries); n--;)
        if (kwi_node_of(entries[n]).op == KWG_LOAD)
            return true;
    return false;
}

/* Cells get one total. Only the kernel that makes it can check that it fits, so that converts it.
 */
static kw_status store_total(kw_sequence *sequence, kw_kernel *kernel, kw_expr target,
                             kw_expr value)
{
    kw_expr cells[KWI_MAX_ENTRIES], values[KWI_MAX_ENTRIES];
    const int count = kwi_entries(target, cells);
    const bool spread = kwi_entries(value, values) == 1;
    for (int n = 0; n < count; n++)
        values[n] = kwi_meet(kwi_expr_type(cells[n]), spread ? value : values[n]);
    kw_kernel *store = kernel_like(kernel, kwi_node_of(target).traits & KWG_HAS_COORDINATE);
    if (!store)
        return kwi_last_status();
    const kwg_node first = kwi_node_of(cells[0]);
    const kw_expr total =
        into_scalars(sequence, kernel, kwi_symbol_of(kwi_pool_of(target), &first)->name,
                     kw_matrix(kernel->context, values, kw_rows(target), kw_columns(target)), true);
    const kw_status status = kwi_is_poison(total)
                                 ? kwi_last_status()
                                 : add_assignment(sequence, store, kw_assign(target, total));
    kw_kernel_free(store);
    return status;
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
    if (kwi_is_poison(assignment) || !(kwi_node_of(x[1]).traits & KWG_HAS_REDUCTION))
        return add_assignment(sequence, kernel, assignment);
    kwi_inputs inputs;
    if (kwi_find_inputs(x[1], &inputs))
        return kwi_last_status();
    /* A target that names some of a reduction's axes keeps those, and folds the others. */
    const unsigned kept = kwi_node_of(x[0]).traits & KWG_HAS_COORDINATE;
    if (kept && inputs.reduced & ~kept)
        return add_assignment(sequence, kernel, assignment);
    const bool to_cells = has_cells(x[0]);
    x[1] = with_totals_ahead(sequence, kernel, x[1], to_cells && inputs.varies, 0);
    if (kwi_is_poison(x[1]))
        return kw_expr_status(x[1]);
    return to_cells && !inputs.varies ? store_total(sequence, kernel, x[0], x[1])
                                      : add_assignment(sequence, kernel, kw_assign(x[0], x[1]));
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
    field->symbol.origin = lasting_origin(values[0]);
    for (int n = 1; n < shape.components; n++)
        field->symbol.origin = lasting_origin(values[n]) ? field->symbol.origin : KWI_UNMARKED;
    return failed ? kwi_poison() : kw_of_array(field);
}

/* Entries of one type share an array, as its components. Literals need no room. */
static kw_expr into_temporaries(kw_sequence *sequence, kw_kernel *kernel, const char *name,
                                kw_expr value)
{
    kw_expr entries[KWI_MAX_ENTRIES], stored[KWI_MAX_ENTRIES] = {{0}};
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

/* Such a definition reads as an update of the program's object, which would stay as it was. */
static kw_status check_not_hiding(const kw_sequence *sequence, const char *name)
{
    kw_expr value;
    const kwi_lookup found =
        name ? kwi_kernel_lookup(sequence->hooks.state->scope, name, &value) : KWI_UNKNOWN;
    if (found != KWI_AMBIGUOUS && (found != KWI_OBJECT || kwi_is_poison(value)))
        return KW_OK;
    return kwi_fail(KW_ERROR_EXPRESSION,
                    "this would hide the context's %s '%s', which would keep its old value; to "
                    "assign that write %s = ..., and otherwise choose another name",
                    found == KWI_OBJECT && kwi_node_of(value).op == KWG_SYMBOL ? "scalar" : "array",
                    name, name);
}

kw_expr kwi_steps_field(kw_sequence *sequence, kw_kernel *kernel, const char *name, kw_expr value,
                        bool variable)
{
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept(&site, &value, 1))
        return site.poison;
    if (check_not_hiding(sequence, name))
        return kwi_poison();
    kwi_inputs inputs;
    if (kwi_find_inputs(value, &inputs))
        return kwi_poison();
    if (inputs.accumulates)
        return KWI_POISON(KW_ERROR_EXPRESSION, "cumsum cannot be a field; assign it to an array");
    value = with_totals_ahead(sequence, kernel, value, inputs.varies, 0);
    if (kwi_is_poison(value))
        return value;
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
    condition = with_totals_ahead(sequence, kernel, condition, false, 0);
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
