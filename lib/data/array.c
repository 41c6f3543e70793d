/* Making and freeing arrays. */
#include "data/array.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/shape.h"
#include "context/context.h"
#include "data/layout.h"

#include <stdio.h>
#include <stdlib.h>

static void destroy(kwi_symbol *symbol)
{
    kw_array *array = (kw_array *)symbol;
    kwi_array_end_map(array);
    if (array->root == array)
        kwi_storage_leave(array);
    else
        kwi_symbol_release(&array->root->symbol);
    free(array);
}

/* Frees an array that is no symbol yet, and names it in the last error. */
static kw_array *abandon(kw_array *array, const char *name)
{
    kw_context *context = array->symbol.context;
    kwi_fail(kwi_last_status(), "cannot make %s: %s", array->label.text, kw_error());
    kwi_storage_leave(array);
    free(array);
    return kwi_symbol_unmade(context, KWG_ARRAY, name);
}

static kw_status prepare(kw_array *array, kw_context *context, const char *name, kw_type type,
                         kw_shape shape)
{
    *array = (kw_array){
        .symbol = {.context = context, .kind = KWG_ARRAY, .type = type, .shape = shape},
        .label = kwg_describe_name(name, "array"),
        .root = array,
        .step = {1, 1, 1, 1},
    };
    array->symbol.destroy = destroy;
    char owner[sizeof array->label.text + 16];
    snprintf(owner, sizeof owner, "cannot make %s", array->label.text);
    /* The shape comes first: that of a NULL array leads to the cause, which its type does not. */
    const kw_status status = kwi_shape_check(&shape, owner);
    if (status || kwg_type_is_valid(kwg_value_type(type)))
        return status;
    return kwi_fail(KW_ERROR_ARGUMENT, "%s: %d %s", owner, (int)type, kwg_type_fault(type));
}

kw_array *kwi_array_begin(kw_context *context, const char *name, kw_type type, kw_shape shape)
{
    kw_array *array = NULL;
    if (!kwi_context_enter(context) && !(array = malloc(sizeof *array)))
        kwi_out_of_memory();
    if (array && !prepare(array, context, name, type, shape))
        return array;
    free(array);
    return kwi_symbol_unmade(context, KWG_ARRAY, name);
}

kw_array *kwi_array_end(kw_array *array, const char *name, kw_status status)
{
    if (status || kwi_symbol_add(&array->symbol, name, true))
        return abandon(array, name);
    if (array->root != array)
        kwi_symbol_keep(&array->root->symbol);
    return array;
}

static void lay_out_padded(kw_array *array)
{
    const kwi_symbol *symbol = &array->symbol;
    array->bytes = kwi_layout_padded(&array->layout, &symbol->context->device.target, symbol->type,
                                     &symbol->shape);
}

kw_array *kw_array_new(kw_context *context, const char *name, kw_type type, kw_shape shape)
{
    kw_array *array = kwi_array_begin(context, name, type, shape);
    if (!array)
        return NULL;
    lay_out_padded(array);
    return kwi_array_end(array, name, kwi_storage_new(array));
}

kw_status kwi_array_init_unlisted(kw_array *array, kw_context *context, kw_type type,
                                  kw_shape shape)
{
    if (!prepare(array, context, NULL, type, kwi_shared_shape(shape))) {
        lay_out_padded(array);
        if (!kwi_storage_new(array) && !kwi_symbol_add(&array->symbol, NULL, false))
            return KW_OK;
    }
    kwi_storage_leave(array);
    free(array);
    return kwi_last_status();
}

kw_array *kw_array_temporary(kw_context *context, const char *name, kw_type type, kw_shape shape)
{
    kw_array *array = kwi_array_begin(context, name, type, shape);
    if (!array)
        return NULL;
    array->temporary = true;
    lay_out_padded(array);
    return kwi_array_end(array, name, KW_OK);
}

static kw_status wrap(kw_array *array, void *memory)
{
    const size_t size = kw_type_size(array->symbol.type);
    if (!memory)
        return kwi_fail(KW_ERROR_ARGUMENT, "the memory to wrap is NULL");
    if ((uintptr_t)memory % size)
        return kwi_fail(KW_ERROR_ARGUMENT, "the memory is not aligned to elements of %zu bytes",
                        size);
    return kwi_storage_wrap(array, memory);
}

kw_array *kw_array_wrap(kw_context *context, const char *name, kw_type type, kw_shape shape,
                        void *memory)
{
    kw_array *array = kwi_array_begin(context, name, type, shape);
    if (!array)
        return NULL;
    array->bytes = kwi_layout_dense(&array->layout, type, &shape);
    return kwi_array_end(array, name, wrap(array, memory));
}

static kw_status wrap_strided(kw_array *array, void *first_member, size_t stride)
{
    const kwi_symbol *symbol = &array->symbol;
    const size_t size = kw_type_size(symbol->type);
    const size_t cell = size * (size_t)symbol->shape.components;
    if (stride % size || stride < cell)
        return kwi_fail(KW_ERROR_ARGUMENT,
                        "the stride is %zu bytes; it must be a multiple of %zu, and at least %zu",
                        stride, size, cell);
    array->bytes =
        kwi_layout_interleaved(&array->layout, symbol->type, &symbol->shape, stride / size);
    if (array->bytes < 0)
        return kwi_fail(KW_ERROR_LIMIT, "a stride of %zu bytes is too large for the shape %s",
                        stride, kwg_describe_shape(&symbol->shape).text);
    return wrap(array, first_member);
}

kw_array *kw_array_wrap_strided(kw_context *context, const char *name, kw_type type, kw_shape shape,
                                void *first_member, size_t stride)
{
    kw_array *array = kwi_array_begin(context, name, type, shape);
    return array ? kwi_array_end(array, name, wrap_strided(array, first_member, stride)) : NULL;
}

kw_array *kw_array_wrap_cl(kw_context *context, const char *name, kw_type type, kw_shape shape,
                           cl_mem buffer, size_t offset)
{
    kw_array *array = kwi_array_begin(context, name, type, shape);
    if (!array)
        return NULL;
    array->bytes = kwi_layout_dense(&array->layout, type, &shape);
    const kw_status status = kwi_context_check_real(context, "take an OpenCL buffer");
    return kwi_array_end(array, name, status ? status : kwi_storage_adopt(array, buffer, offset));
}

void kw_array_free(kw_array *array)
{
    if (!array)
        return;
    kwi_context_settle(array->symbol.context);
    kwi_array_end_map(array);
    if (array->symbol.context->hooks.forget_array)
        array->symbol.context->hooks.forget_array(array->symbol.context, array);
    kwi_storage_recall(array);
    kwi_symbol_give_up(&array->symbol);
}

kw_shape kw_array_shape(const kw_array *array)
{
    return array ? array->symbol.shape : kwi_shape_of_null();
}

kw_type kw_array_type(const kw_array *array)
{
    return array ? array->symbol.type : KW_NO_TYPE;
}

kw_context *kw_array_context(const kw_array *array)
{
    return array ? array->symbol.context : kwi_unmade_from("context", "array");
}

const char *kwi_array_label(const kw_array *array)
{
    return array->label.text;
}

kw_status kwi_array_enter(const kw_array *array)
{
    return array ? kwi_context_enter(array->symbol.context) : kwi_fail_null("array");
}
