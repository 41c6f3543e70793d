/* An object that is made without a name is not listed, and can be given one afterwards. */
#include "data/scalar.h"
#include "step/state.h"

#include <string.h>

static bool give_name(kwi_symbol *symbol, const char *name)
{
    symbol->name = name ? strdup(name) : NULL;
    if (symbol->name || !name)
        return true;
    kwi_symbol_give_up(symbol);
    kwi_out_of_memory();
    return false;
}

kw_array *kwi_hidden_array(kw_array *unnamed, const char *name)
{
    if (!unnamed || !give_name(&unnamed->symbol, name))
        return NULL;
    unnamed->label = kwg_describe_name(name, "array");
    return unnamed;
}

kw_scalar *kwi_hidden_scalar(kw_context *context, const char *name, kw_type type)
{
    kw_scalar *scalar = kwi_scalar_new_unlisted(context, type);
    return scalar && give_name(&scalar->symbol, name) ? scalar : NULL;
}
