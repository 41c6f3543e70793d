/* Assignments, named values and conditions: the statements that each stands for, and the hidden
 * scalars and temporaries between those. */
#include "base/shape.h"
#include "data/scalar.h"
#include "expr/origin.h"
#include "kernel/edit.h"
#include "step/inputs.h"
#include "step/state.h"

enum { MAX_NESTED_TOTALS = 4 };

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

/* A slip is as much of one through a name. Stairs are judged only where setup sees the quotient. */
static uint8_t lasting_origin(kw_expr value)
{
    const kwi_origin origin = kwi_origin_of(value);
    return (uint8_t)(origin == KWI_STAIRS ? KWI_UNMARKED : origin);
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
        scalars[n]->has_total = kwi_node_of(entries[n]).traits & KWG_HAS_REDUCTION;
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
    return status ? status : kwi_steps_record(sequence, (kwi_statement){kind, .kernel = kernel});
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
    if (kwi_list_parts(value, KWI_TOTALS, totals, &count))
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
    return kwi_replace_parts(value, KWI_TOTALS, totals, known, count);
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
    kw_array *field = kwi_hidden_array(
        kw_array_temporary(context, NULL, kwi_expr_type(values[0]), kwi_shared_shape(shape)), name);
    if (!keep_hidden(sequence, (kwi_symbol *)field))
        return kwi_poison();
    kw_kernel *own = kernel->ir.statement_count ? kw_kernel_new(context, NULL) : kernel;
    if (!own)
        return kwi_poison();
    own->draft.label = kernel->draft.label;
    const bool failed =
        kw_kernel_add(own, kw_assign(field, kw_vector(context, values, shape.components))) ||
        kwi_steps_record(sequence, (kwi_statement){KWI_FIELD, own, .field = field});
    if (own != kernel)
        kw_kernel_free(own);
    field->symbol.read_only = true;
    field->symbol.origin = lasting_origin(values[0]);
    for (int n = 1; n < shape.components; n++)
        if (lasting_origin(values[n]) != field->symbol.origin)
            field->symbol.origin = KWI_UNMARKED;
    return failed ? kwi_poison() : kw_of_array(field);
}

/* Entries of one type share an array, as its components. Literals need no room. */
static kw_expr into_temporaries(kw_sequence *sequence, kw_kernel *kernel, const char *name,
                                kw_expr value)
{
    kw_expr entries[KWI_MAX_ENTRIES], stored[KWI_MAX_ENTRIES] = {{0}};
    bool done[KWI_MAX_ENTRIES] = {false};
    const int count = kwi_entries(value, entries);
    unsigned axes = 0;
    if (kwi_axes_of(value, &axes))
        return kwi_poison();
    axes = axes ? axes : KWG_HAS_COORDINATE;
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

/* No array says how many axes a draw has, so its readers compute it, from copies of its scalars. */
static kw_expr with_settings_kept(kw_sequence *sequence, kw_kernel *kernel, const char *name,
                                  kw_expr value)
{
    kw_expr settings[KWI_MAX_ENTRIES], copies[KWI_MAX_ENTRIES];
    int count = 0;
    if (kwi_list_parts(value, KWI_SETTINGS, settings, &count))
        return kwi_poison();
    const kw_expr held =
        into_scalars(sequence, kernel, name, kw_vector(kernel->context, settings, count), true);
    if (kwi_is_poison(held))
        return held;
    kwi_entries(held, copies);
    return kwi_replace_parts(value, KWI_SETTINGS, settings, copies, count);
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
    if (inputs.draws && !inputs.gathers)
        return with_settings_kept(sequence, kernel, name, value);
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
