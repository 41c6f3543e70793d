/* Users' functions in OpenCL C, and calls of any function of values. */
#include "expr/function.h"

#include "context/context.h"

#include <stdlib.h>
#include <string.h>

static void destroy_function(kwi_symbol *symbol)
{
    free(symbol);
}

kw_status kwi_check_signature(const char *name, int count)
{
    if (!kwi_is_identifier(name))
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "a function needs the name that its source defines, and \"%.100s\" is no "
                        "name in C",
                        name ? name : "");
    if (count < 0 || count > KWI_MAX_ARGUMENTS)
        return kwi_fail(count < 0 ? KW_ERROR_ARGUMENT : KW_ERROR_LIMIT,
                        "function '%s' has %d parameters; it may have 0 to %d", name, count,
                        KWI_MAX_ARGUMENTS);
    return KW_OK;
}

static kw_status check_declaration(const char *name, kw_type result, const kw_type *parameters,
                                   int count, const char *source)
{
    if (kwi_check_signature(name, count))
        return kwi_last_status();
    if (!source || (count && !parameters))
        return kwi_fail(KW_ERROR_ARGUMENT, "function '%s' has NULL for its %s", name,
                        source ? "parameters" : "source");
    for (int n = 0; n <= count; n++) {
        const kw_type type = n < count ? parameters[n] : result;
        if (!kwg_type_is_valid(type))
            return kwi_fail(KW_ERROR_ARGUMENT, "function '%s': %d %s", name, (int)type,
                            kwg_type_fault(type));
    }
    return KW_OK;
}

kw_function *kw_function_new(kw_context *context, const char *name, kw_type result,
                             const kw_type *parameters, int count, const char *source)
{
    if (kwi_context_enter(context) || check_declaration(name, result, parameters, count, source))
        return kwi_symbol_unmade(context, KWG_FUNCTION, name);
    const size_t bytes = strlen(source) + 1;
    kw_function *function = calloc(1, sizeof *function + bytes);
    if (!function)
        return kwi_out_of_memory(), kwi_symbol_unmade(context, KWG_FUNCTION, name);
    function->symbol = (kwi_symbol){.context = context,
                                    .kind = KWG_FUNCTION,
                                    .type = result,
                                    .source = memcpy(function + 1, source, bytes),
                                    .destroy = destroy_function};
    function->count = count;
    for (int n = 0; n < count; n++)
        function->parameters[n] = parameters[n];
    if (!kwi_symbol_add(&function->symbol, name, true))
        return function;
    free(function);
    return kwi_symbol_unmade(context, KWG_FUNCTION, name);
}

void kw_function_free(kw_function *function)
{
    if (!function)
        return;
    kwi_context_settle(function->symbol.context);
    kwi_symbol_give_up(&function->symbol);
}

/* As in C, an argument truncates and wraps, but a bare integer must fit the promoted type. */
static kw_expr passed_as(kw_type type, kw_expr argument)
{
    const bool truncates = kwg_is_float(kwi_expr_type(argument)) && !kwg_is_float(type);
    return kwi_cast(type, truncates ? argument : kwi_meet(kwg_promote(type), argument));
}

static kw_expr call_with(kwi_pool *pool, const kw_expr *entries, const void *data)
{
    const kw_function *function = data;
    kw_expr arguments[KWI_MAX_ARGUMENTS + 4];
    int count = 0;
    for (; count < function->count; count++)
        arguments[count] = passed_as(function->parameters[count], entries[count]);
    for (int axis = 0; axis < 3; axis++)
        if (function->axes >> axis & 1)
            arguments[count++] = kwi_coordinate(
                pool->context, axis, function->drawn_axes >> axis & 1 ? KWG_OPTIONAL : KWG_IMPLIED);
    if (function->draws)
        arguments[count++] = kwi_literal(KW_U64, kwi_draw_serial(pool->context));
    const kw_expr list = kwi_list(pool, arguments, count);
    const kwg_node call = {.op = KWG_CALL,
                           .type = (uint8_t)function->symbol.type,
                           .aux = function->body != NULL,
                           .traits = function->uses_groups ? KWG_HAS_LOCAL : 0,
                           .bits = function->symbol.id};
    return kwi_make(pool, call, &list, count > 0);
}

kw_expr kw_call(kw_function *function, const kw_expr *arguments, int count)
{
    if (!function)
        return kwi_fail_null("function"), kwi_poison();
    if (count != function->count)
        return KWI_POISON(KW_ERROR_EXPRESSION, "%s takes %d argument%s, not %d",
                          function->symbol.name, function->count, function->count == 1 ? "" : "s",
                          count);
    if (count && !arguments)
        return KWI_POISON(KW_ERROR_ARGUMENT, "the arguments of %s are NULL", function->symbol.name);
    kwi_site site = {.pool = &function->symbol.context->pool};
    kw_expr x[KWI_MAX_ARGUMENTS];
    for (int n = 0; n < count; n++)
        x[n] = arguments[n];
    return kwi_accept(&site, x, count) ? kwi_map(site.pool, x, count, call_with, function)
                                       : site.poison;
}

kwi_lookup kwi_function_lookup(kw_context *context, const char *name, kw_function **function)
{
    kwi_symbol *found = NULL;
    const int count = kwi_symbols_named(&context->pool.symbols, name, true, &found);
    *function = (kw_function *)found;
    return count == 0 ? KWI_UNKNOWN : count == 1 ? KWI_OBJECT : KWI_AMBIGUOUS;
}
