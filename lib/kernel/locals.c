/* Statements that declare: variables, private and local arrays, tables, and atomics' results. */
#include "kernel/edit.h"

#include "analysis/judge.h"
#include "base/shape.h"
#include "expr/origin.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct local {
    kwi_symbol symbol;
    uint64_t values[];
} local;

static void destroy_local(kwi_symbol *symbol)
{
    free(symbol);
}

typedef struct entering {
    kw_kernel *kernel;
    kwi_symbol *symbol;
} entering;

static void enter_scope(void *data)
{
    const entering *job = data;
    kwi_draft *draft = &job->kernel->draft;
    kwi_kernel_hold(job->kernel, job->symbol);
    *KWG_PUSH(&draft->arena, draft->locals) = job->symbol;
    job->symbol->scope = job->kernel;
}

/* A local of the innermost block like `model`, with a table's elements if it is one. */
static kw_expr new_local(kw_kernel *kernel, const char *name, kwi_symbol model,
                         const char *elements)
{
    const size_t count = elements ? (size_t)model.shape.extent[0] : 0;
    local *made = malloc(sizeof *made + count * sizeof *made->values);
    if (!made)
        return kwi_kernel_fail(kernel, kwi_out_of_memory()), kwi_poison();
    for (size_t n = 0; n < count; n++)
        made->values[n] = kwg_load_constant(elements + n * kw_type_size(model.type), model.type);
    made->symbol = model;
    made->symbol.context = kernel->context;
    made->symbol.values = elements ? made->values : NULL;
    made->symbol.destroy = destroy_local;
    kw_status status = kwi_symbol_add(&made->symbol, name, false);
    if (status) {
        free(made);
        return kwi_kernel_fail(kernel, status), kwi_poison();
    }
    status = kwi_kernel_attempt(kernel, enter_scope, &(entering){kernel, &made->symbol});
    const kw_expr e = status ? kwi_poison() : kwi_of_symbol(&made->symbol);
    kwi_symbol_release(&made->symbol);
    return status || !kwi_kernel_take(kernel, e) ? e : kwi_poison();
}

static kw_expr new_variable(kw_kernel *kernel, const char *name, kw_type type, bool read_only)
{
    const kwi_symbol model = {
        .kind = KWG_VARIABLE, .type = type, .shape = kw_1d(1), .read_only = read_only};
    return new_local(kernel, name, model, NULL);
}

static kw_status declare(kw_kernel *kernel, const kw_expr *locals, const kw_expr *values, int count)
{
    kwi_pool *pool = kwi_kernel_pool(kernel);
    const kw_expr lists[2] = {kwi_list(pool, locals, count),
                              kwi_list(pool, values, values ? count : 0)};
    return kwi_kernel_append(kernel, (kwg_statement){.verb = KWG_DO_DECLARE}, &lists[0],
                             values ? &lists[1] : NULL);
}

static kw_expr let(kw_kernel *kernel, const char *name, kw_expr value, bool is_const)
{
    if (kwi_kernel_enter(kernel))
        return kwi_poison();
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept(&site, &value, 1))
        return kwi_kernel_take(kernel, site.poison), kwi_poison();
    kw_expr entries[KWI_MAX_ENTRIES], variables[KWI_MAX_ENTRIES], values[KWI_MAX_ENTRIES];
    const int size = kwi_entries(value, entries);
    int count = 0;
    for (int n = 0; n < size; n++) {
        if (kwi_is_literal(entries[n]) && (is_const || kwi_is_untyped(entries[n])))
            continue;
        values[count] = kwi_settle(entries[n]);
        if (kwi_kernel_take(kernel, values[count]))
            return kwi_poison();
        entries[n] = new_variable(kernel, name, kwi_expr_type(values[count]), is_const);
        if (kwi_is_poison(entries[n]))
            return entries[n];
        if (kwi_is_truncated(kwi_origin_of(values[count])))
            kwi_note_origins(entries[n], values[count], false);
        variables[count++] = entries[n];
    }
    if (count && declare(kernel, variables, values, count))
        return kwi_poison();
    const kw_expr result = kw_matrix(kernel->context, entries, kw_rows(value), kw_columns(value));
    return kwi_kernel_name_local(kernel, name, result) ? kwi_poison() : result;
}

kw_expr(kw_let)(kw_kernel *kernel, const char *name, kw_expr value)
{
    return let(kernel, name, value, false);
}

kw_expr kwi_let_const(kw_kernel *kernel, const char *name, kw_expr value)
{
    return let(kernel, name, value, true);
}

static kw_expr declare_array(kw_kernel *kernel, const char *name, kwi_symbol model,
                             const void *elements)
{
    const kw_expr array = new_local(kernel, name, model, elements);
    if (kwi_is_poison(array))
        return array;
    return declare(kernel, &array, NULL, 1) || kwi_kernel_name_local(kernel, name, array)
               ? kwi_poison()
               : array;
}

static kw_status enter_with_type(kw_kernel *kernel, kw_type type)
{
    const kw_status status = kwi_kernel_enter(kernel);
    if (status || kwg_type_is_valid(type))
        return status;
    return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT, "%d %s", (int)type, kwg_type_fault(type));
}

static kw_status check_length(kw_kernel *kernel, const char *kind, const char *name, kw_type type,
                              int64_t length, int most_bytes)
{
    const kwg_phrase phrase = kwg_describe_name(name, kind);
    if (length < 1)
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT,
                           "%s needs a length of at least 1, not %" PRId64, phrase.text, length);
    if (length > most_bytes / kwg_type_size(type))
        return KWI_MISTAKE(kernel, KW_ERROR_LIMIT,
                           "%s has %" PRId64 " entries of %s, and a %s has a limit of %d bytes; "
                           "use a kw_array",
                           phrase.text, length, kwg_type_name(type), kind, most_bytes);
    return KW_OK;
}

kw_expr kw_private_array(kw_kernel *kernel, const char *name, kw_type type, int64_t length)
{
    if (enter_with_type(kernel, type) ||
        check_length(kernel, "private array", name, type, length, KWG_MAX_PRIVATE_BYTES))
        return kwi_poison();
    const kwi_symbol model = {.kind = KWG_PRIVATE_ARRAY, .type = type, .shape = kw_1d(length)};
    return declare_array(kernel, name, model, NULL);
}

kw_expr kw_table(kw_kernel *kernel, const char *name, kw_type type, const void *values,
                 int64_t length)
{
    if (enter_with_type(kernel, type) ||
        check_length(kernel, "table", name, type, length, KWI_MAX_TABLE_BYTES))
        return kwi_poison();
    if (!values)
        return KWI_MISTAKE(kernel, KW_ERROR_ARGUMENT, "the table's values are NULL"), kwi_poison();
    const kwi_symbol model = {
        .kind = KWG_TABLE, .type = type, .shape = kw_1d(length), .read_only = true};
    return declare_array(kernel, name, model, values);
}

static kw_status check_local_shape(const char *name, const kw_shape *shape)
{
    const kwg_phrase phrase = kwg_describe_name(name, "local array");
    const kw_status status = kwi_shape_check(shape, phrase.text);
    if (status)
        return status;
    if (shape->components != 1 || !shape->extent[0] || !shape->extent[1] || !shape->extent[2])
        return kwi_fail(KW_ERROR_SHAPE, "%s is %s, but a local array has cells and no components",
                        phrase.text, kwg_describe_shape(shape).text);
    if (kwg_shape_cells(shape) > INT32_MAX)
        return kwi_fail(KW_ERROR_LIMIT, "%s is %s, more than any device's local memory",
                        phrase.text, kwg_describe_shape(shape).text);
    return KW_OK;
}

kw_expr kw_local_array(kw_kernel *kernel, const char *name, kw_type type, kw_shape shape)
{
    if (enter_with_type(kernel, type))
        return kwi_poison();
    const kw_status status = check_local_shape(name, &shape);
    if (status)
        return kwi_kernel_fail(kernel, status), kwi_poison();
    const kwi_symbol model = {.kind = KWG_LOCAL_ARRAY, .type = type, .shape = shape};
    return declare_array(kernel, name, model, NULL);
}

static kw_status check_atomic(const kwi_pool *pool, kw_atomic_op op, kw_expr cell)
{
    if ((unsigned)op > KW_ATOMIC_MAX)
        return kwi_fail(KW_ERROR_ARGUMENT, "%d is not a kw_atomic_op", (int)op);
    const kwg_node node = kwi_node_of(cell);
    const kwi_symbol *array = node.op == KWG_LOAD ? kwi_symbol_of(pool, &node) : NULL;
    if (node.op == KWG_LOAD && !array)
        return kwi_last_status();
    if (!array || (array->kind != KWG_ARRAY && array->kind != KWG_LOCAL_ARRAY))
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "an atomic update takes a cell of an array, or of a group's local array");
    if (kwg_type_size(array->type) < 4)
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "an atomic update takes cells of 32 or 64 bits, but %s holds %s",
                        kwi_symbol_phrase(array).text, kwg_type_name(array->type));
    if (kwg_is_float(array->type) && op != KW_ATOMIC_ADD && op != KW_ATOMIC_SUB)
        return kwi_fail(KW_ERROR_EXPRESSION,
                        "%s holds floats, whose only atomic updates are add and subtract",
                        kwi_symbol_phrase(array).text);
    return KW_OK;
}

kw_expr(kw_atomic)(kw_kernel *kernel, kw_atomic_op op, kw_expr cell, kw_expr value)
{
    if (kwi_kernel_enter(kernel))
        return kwi_poison();
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    kw_expr x[2] = {cell, value};
    if (!kwi_accept_single(&site, x, 2, "an operand of an atomic update"))
        return kwi_kernel_take(kernel, site.poison), kwi_poison();
    const kw_status status = check_atomic(site.pool, op, cell);
    if (status)
        return kwi_kernel_fail(kernel, status), kwi_poison();
    const kw_expr former = new_variable(kernel, NULL, kwi_expr_type(cell), false);
    if (kwi_is_poison(former))
        return former;
    const kw_expr targets = kwi_list(site.pool, (const kw_expr[]){cell, former}, 2);
    value = kwi_meet(kwi_expr_type(cell), x[1]);
    const kwg_statement statement = {KWG_DO_ATOMIC, .op = (int)op};
    return kwi_kernel_append(kernel, statement, &targets, &value) ? kwi_poison() : former;
}
