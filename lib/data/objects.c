/* Listing and finding what the context's symbol table holds by name. */
#include "base/error.h"
#include "context/context.h"
#include "data/array.h"
#include "data/scalar.h"

#include <kernweave/objects.h>
#include <string.h>

/* Stores into whichever of the two lists is given. */
static int list(kw_context *context, kwg_kind kind, kw_array **arrays, kw_scalar **scalars,
                int capacity)
{
    if (kwi_context_enter(context))
        return -1;
    if (capacity < 0 || (capacity && !arrays && !scalars)) {
        kwi_fail(KW_ERROR_ARGUMENT, "the list is NULL, or its capacity of %d is negative",
                 capacity);
        return -1;
    }
    const kwi_symbol_table *table = &context->pool.symbols;
    int count = 0;
    for (int slot = 0; slot < table->slots.count; slot++) {
        kwi_symbol *symbol = kwi_symbol_in_slot(table, slot);
        if (!symbol || !symbol->listed || symbol->kind != kind)
            continue;
        if (count < capacity && arrays)
            arrays[count] = (kw_array *)symbol;
        if (count < capacity && scalars)
            scalars[count] = (kw_scalar *)symbol;
        count++;
    }
    return count;
}

int kw_context_arrays(kw_context *context, kw_array **arrays, int capacity)
{
    return list(context, KWG_ARRAY, arrays, NULL, capacity);
}

int kw_context_scalars(kw_context *context, kw_scalar **scalars, int capacity)
{
    return list(context, KWG_SCALAR, NULL, scalars, capacity);
}

static kwi_symbol *find(kw_context *context, const char *name, kwg_kind kind)
{
    if (kwi_context_enter(context))
        return NULL;
    const char *noun = kind == KWG_ARRAY ? "array" : "scalar";
    kwi_symbol *found = NULL;
    const int count = name ? kwi_symbols_named(&context->pool.symbols, name, false, &found) : 0;
    if (count == 1 && found->kind == kind)
        return found;
    const kwg_phrase label = kwg_describe_name(name, noun);
    if (!name || !*name)
        kwi_fail(KW_ERROR_ARGUMENT, "the name of the %s to find is NULL or empty", noun);
    else if (count > 1)
        kwi_fail(KW_ERROR_ARGUMENT, "several arrays or scalars are called %s", label.text);
    else
        kwi_fail(KW_ERROR_ARGUMENT, "no %s is called %s", noun, label.text);
    return NULL;
}

kw_array *kw_array_find(kw_context *context, const char *name)
{
    return (kw_array *)find(context, name, KWG_ARRAY);
}

kw_scalar *kw_scalar_find(kw_context *context, const char *name)
{
    return (kw_scalar *)find(context, name, KWG_SCALAR);
}

static const char *name_of(const kwi_symbol *symbol)
{
    return symbol->name ? symbol->name : "";
}

const char *kw_array_name(const kw_array *array)
{
    return array ? name_of(&array->symbol) : (kwi_fail_null("array"), NULL);
}

const char *kw_scalar_name(const kw_scalar *scalar)
{
    return scalar ? name_of(&scalar->symbol) : (kwi_fail_null("scalar"), NULL);
}

bool kw_array_is_temporary(const kw_array *array)
{
    return array && array->temporary;
}

kw_array *kw_array_owner(const kw_array *view, int64_t first[4], int64_t step[4])
{
    if (!view || view->root == view || view->root->symbol.given_up)
        return NULL;
    if (first)
        memcpy(first, view->first, sizeof view->first);
    if (step)
        memcpy(step, view->step, sizeof view->step);
    return view->root;
}
