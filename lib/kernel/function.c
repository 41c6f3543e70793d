/* Makes a function of a kernel's statements. */
#include "kernel/body.h"

#include <stdlib.h>
#include <string.h>

/* A copied statement takes about as much time and memory as this many operations. */
enum { STATEMENT_SIZE = 32 };

typedef struct defined {
    kw_function function;
    kwi_body body;
} defined;

static void destroy_defined(kwi_symbol *symbol)
{
    kwi_body *body = &((defined *)symbol)->body;
    for (int n = 0; n < body->symbol_count; n++)
        if (body->symbols[n].object)
            kwi_symbol_release(body->symbols[n].object);
    kwg_arena_free(&body->arena);
    free(symbol);
}

typedef struct defining {
    kw_kernel *kernel;
    defined *made;
    const kw_expr *parameters;
} defining;

static void copy_symbols(const kw_kernel *kernel, kwi_body *body)
{
    kwg_arena *arena = &body->arena;
    body->symbols = KWG_NEW(arena, kwi_body_symbol, kernel->symbols.count + 1);
    for (int n = 0; n < kernel->symbols.count; n++) {
        kwi_symbol *symbol = kernel->symbols.at[n];
        kwi_body_symbol *copy = &body->symbols[body->symbol_count++];
        if (symbol->kind == KWG_LOCAL_ARRAY)
            kwg_refuse(arena->escape, KW_ERROR_EXPRESSION,
                       "a function cannot have a work-group's local array");
        if (symbol->kind == KWG_ARRAY || symbol->kind == KWG_SCALAR ||
            symbol->kind == KWG_FUNCTION) {
            kwi_symbol_keep(copy->object = symbol);
            continue;
        }
        copy->local =
            (kwi_symbol){.kind = symbol->kind,
                         .type = symbol->type,
                         .shape = symbol->shape,
                         .name = symbol->name ? kwg_copy_string(arena, symbol->name) : NULL};
        if (symbol->values)
            copy->local.values = kwg_copy(arena, symbol->values,
                                          (size_t)symbol->shape.extent[0] * sizeof *symbol->values);
    }
}

static void copy_statements(const kw_kernel *kernel, kwi_body *body)
{
    kwg_arena *arena = &body->arena;
    const kwg_node *nodes = kernel->graph.nodes.at;
    body->statement_count = kernel->ir.statement_count - 1;
    body->statements = KWG_NEW(arena, kwg_statement, kernel->ir.statement_count);
    for (int n = 0; n <= body->statement_count; n++) {
        kwg_statement s = kernel->ir.statements[n];
        bool has_effect =
            s.verb == KWG_DO_REDUCE || s.verb == KWG_DO_ATOMIC || s.verb == KWG_DO_BARRIER;
        for (kwg_id link = s.target; s.verb == KWG_DO_ASSIGN && link;
             link = nodes[link].operand[1]) {
            kwi_body_symbol *target = &body->symbols[nodes[nodes[link].operand[0]].bits];
            target->is_assigned = true;
            has_effect |= target->object != NULL;
        }
        if (has_effect)
            kwg_refuse(arena->escape, KW_ERROR_EXPRESSION,
                       "a function can assign only its own locals, and cannot hold a reduction, an "
                       "atomic update or a barrier, as in %s",
                       s.label);
        body->returns_early |= s.verb == KWG_DO_RETURN && n < body->statement_count - 1;
        s.label = NULL;
        s.format = s.format ? kwg_copy_string(arena, s.format) : NULL;
        body->statements[n] = s;
    }
}

static void copy_graph(const kw_kernel *kernel, defined *made)
{
    kw_function *function = &made->function;
    kwg_graph *graph = &made->body.graph;
    graph->nodes.count = kernel->graph.nodes.count;
    graph->nodes.at = kwg_copy(&made->body.arena, kernel->graph.nodes.at,
                               (size_t)graph->nodes.count * sizeof *graph->nodes.at);
    for (int id = 1; id < graph->nodes.count; id++) {
        const kwg_node *node = &graph->nodes.at[id];
        if (node->op == KWG_COORDINATE)
            *(node->bits == KWG_OPTIONAL ? &function->drawn_axes : &function->axes) |=
                (uint8_t)(1U << node->aux);
        function->draws |= node->op == KWG_FENCE && node->bits;
        function->uses_groups |= node->op == KWG_GROUP_ID || node->op == KWG_LOCAL_ID;
    }
    function->drawn_axes &= (uint8_t)~function->axes;
    function->axes |= function->drawn_axes;
    function->size = graph->nodes.count + STATEMENT_SIZE * made->body.statement_count;
}

static void find_parameters(const defining *job)
{
    kw_function *function = &job->made->function;
    kwi_body *body = &job->made->body;
    const kw_kernel *kernel = job->kernel;
    for (int n = 0; n < function->count; n++) {
        const kwg_node node = kwi_node_of(job->parameters[n]);
        const bool is_value =
            node.op == KWG_SYMBOL && kwi_pool_of(job->parameters[n]) == kwi_kernel_pool(kernel);
        const int64_t *index = is_value ? kwg_map_find(&kernel->draft.index_of, node.bits) : NULL;
        if (!index || *index < 0 || kernel->symbols.at[*index]->kind != KWG_VARIABLE ||
            kernel->symbols.at[*index]->scope != kernel || body->symbols[*index].parameter)
            kwg_refuse(body->arena.escape, KW_ERROR_ARGUMENT,
                       "parameter %d must be a variable of its own, from kw_let of a value with a "
                       "type, outside any block",
                       n + 1);
        body->symbols[*index].parameter = n + 1;
        function->parameters[n] = (kw_type)node.type;
    }
}

static void copy_kernel(void *data)
{
    const defining *job = data;
    copy_symbols(job->kernel, &job->made->body);
    copy_statements(job->kernel, &job->made->body);
    copy_graph(job->kernel, job->made);
    find_parameters(job);
}

/* The result is declared as a last local, which gives it nodes in the kernel's graph. */
static kw_status end_with_result(kw_kernel *kernel, kw_expr *result)
{
    kwi_site site = {.pool = kwi_kernel_pool(kernel)};
    if (!kwi_accept_single(&site, result, 1, "a function's result"))
        return kwi_kernel_take(kernel, site.poison);
    *result = kw_let(kernel, NULL, kwi_settle(*result));
    return kwi_kernel_enter(kernel);
}

kw_function *kwi_function_of_kernel(kw_kernel *kernel, const char *name, const kw_expr *parameters,
                                    int count, kw_expr result, bool listed)
{
    if (kwi_kernel_enter(kernel) || kwi_kernel_check(kernel))
        return NULL;
    if (kwi_check_signature(name, count) ||
        (count && !parameters && kwi_fail(KW_ERROR_ARGUMENT, "the parameters are NULL")))
        return kwi_kernel_fail(kernel, kwi_last_status()), NULL;
    if (end_with_result(kernel, &result))
        return NULL;
    defined *made = calloc(1, sizeof *made);
    if (!made)
        return kwi_kernel_fail(kernel, kwi_out_of_memory()), NULL;
    made->function = (kw_function){.symbol = {.context = kernel->context,
                                              .kind = KWG_FUNCTION,
                                              .type = kwi_expr_type(result),
                                              .destroy = destroy_defined},
                                   .count = count,
                                   .body = &made->body};
    kwg_escape escape;
    made->body.arena.escape = &escape;
    kw_status status = kwg_attempt(&escape, copy_kernel, &(defining){kernel, made, parameters});
    made->body.arena.escape = NULL;
    status = status ? kwi_fail(status, "%s", escape.message)
                    : kwi_symbol_add(&made->function.symbol, name, listed);
    if (!status)
        return &made->function;
    destroy_defined(&made->function.symbol);
    return kwi_kernel_fail(kernel, status), NULL;
}

kw_function *(kw_function_define)(kw_kernel *body, const char *name, const kw_expr *parameters,
                                  int count, kw_expr result)
{
    kw_function *function = kwi_function_of_kernel(body, name, parameters, count, result, true);
    return function ? function : kwi_symbol_unmade(body ? body->context : NULL, KWG_FUNCTION, name);
}

kw_expr kwi_declare_like(kw_kernel *kernel, const char *name, const kwi_symbol *model)
{
    const int64_t length = model->shape.extent[0];
    if (model->kind == KWG_PRIVATE_ARRAY)
        return kw_private_array(kernel, name, model->type, length);
    const size_t size = kw_type_size(model->type);
    char *elements = malloc((size_t)length * size);
    if (!elements)
        return kwi_kernel_fail(kernel, kwi_out_of_memory()), kwi_poison();
    for (size_t n = 0; n < (size_t)length; n++)
        kwg_store_constant(elements + n * size, model->type, model->values[n]);
    const kw_expr table = kw_table(kernel, name, model->type, elements, length);
    free(elements);
    return table;
}
