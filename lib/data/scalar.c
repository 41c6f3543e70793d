#include "data/scalar.h"

#include "base/error.h"
#include "context/context.h"
#include "runtime/launch.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void destroy(kwi_symbol *symbol)
{
    kw_scalar *scalar = (kw_scalar *)symbol;
    kwi_scalar_assigned(scalar);
    kwi_slots_give_back(&symbol->context->slots, (int)scalar->slot);
    free(scalar);
}

static kw_scalar *new_scalar(kw_context *context, const char *name, kw_type type, bool listed)
{
    int slot = 0;
    if (kwi_slots_take(&context->slots, &context->device, &slot))
        return NULL;
    kw_scalar *scalar = malloc(sizeof *scalar);
    if (!scalar) {
        kwi_slots_give_back(&context->slots, slot);
        kwi_out_of_memory();
        return NULL;
    }
    *scalar = (kw_scalar){
        .symbol = {.context = context, .kind = KWG_SCALAR, .type = type, .destroy = destroy},
        .slot = ~(int64_t)slot};
    scalar->symbol.shape = kw_1d(1);
    scalar->symbol.shape.rank = 0;
    if (!kwi_symbol_add(&scalar->symbol, name, listed))
        return scalar;
    destroy(&scalar->symbol);
    return NULL;
}

kw_scalar *kwi_scalar_new_unlisted(kw_context *context, kw_type type)
{
    return new_scalar(context, NULL, type, false);
}

kw_scalar *kw_scalar_new(kw_context *context, const char *name, kw_type type)
{
    kw_status status = kwi_context_enter(context);
    if (!status && !kwg_type_is_valid(type))
        status = kwi_fail(KW_ERROR_ARGUMENT, "cannot make %s: %d %s",
                          kwg_describe_name(name, "scalar").text, (int)type, kwg_type_fault(type));
    kw_scalar *scalar = status ? NULL : new_scalar(context, name, type, true);
    return scalar ? scalar : kwi_symbol_unmade(context, KWG_SCALAR, name);
}

void kw_scalar_free(kw_scalar *scalar)
{
    if (!scalar)
        return;
    kwi_context_settle(scalar->symbol.context);
    kwi_symbol_give_up(&scalar->symbol);
}

kw_type kw_scalar_type(const kw_scalar *scalar)
{
    return scalar ? scalar->symbol.type : KW_NO_TYPE;
}

void kwi_scalar_describe(const kw_scalar *scalar, kwg_object *object)
{
    *object = (kwg_object){.kind = KWG_SCALAR,
                           .type = scalar->symbol.type,
                           .name = scalar->symbol.name,
                           .shape = scalar->symbol.shape,
                           .value = scalar->value,
                           .constant = scalar->constant,
                           .has_totals = scalar->has_total};
}

/* Saturation takes 2^63 to an integer that rounds back to it, and likewise 2^64. */
static bool holds_real(kw_type type, uint64_t bits, double value)
{
    const double limit = kwg_is_signed(type) ? 0x1p63 : 0x1p64;
    return value < limit && kwg_bits_real(kwg_convert_constant(bits, type, KW_F64)) == value;
}

bool kwi_convert_exactly(uint64_t *bits, kw_type from, kw_type to)
{
    const uint64_t given = *bits;
    *bits = kwg_convert_constant(given, from, to);
    if (kwg_is_float(kwg_value_type(to)))
        return !isinf(kwg_bits_real(kwg_convert_constant(*bits, to, KW_F64))) ||
               isinf(kwg_bits_real(given));
    if (kwg_is_float(from))
        return holds_real(to, *bits, kwg_bits_real(given));
    return *bits == given && ((int64_t)given >= 0 || kwg_is_signed(from) == kwg_is_signed(to));
}

static kwg_phrase describe_value(uint64_t bits, kw_type type)
{
    kwg_phrase phrase;
    if (kwg_is_float(type))
        snprintf(phrase.text, sizeof phrase.text, "%.17g", kwg_bits_real(bits));
    else if (kwg_is_signed(type))
        snprintf(phrase.text, sizeof phrase.text, "%" PRId64, (int64_t)bits);
    else
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64, bits);
    return phrase;
}

static kwg_phrase label_of(const kw_scalar *scalar)
{
    return kwg_describe_name(scalar->symbol.name, "scalar");
}

static kw_status enter(const kw_scalar *scalar)
{
    return scalar ? kwi_context_enter(scalar->symbol.context) : kwi_fail_null("scalar");
}

void kwi_scalar_store(kw_scalar *scalar, int64_t value)
{
    if (scalar->constant && value != scalar->value)
        kwi_context_stamp(scalar->symbol.context, &scalar->changed);
    scalar->value = value;
    if (scalar->slot >= 0)
        scalar->slot = ~scalar->slot;
}

static kw_status set(kw_scalar *scalar, uint64_t given, kw_type from)
{
    if (!scalar)
        return kwi_fail_null("scalar");
    const kw_type type = scalar->symbol.type;
    uint64_t bits = given;
    if (!kwi_convert_exactly(&bits, from, type))
        return kwi_fail(KW_ERROR_ARGUMENT, "cannot set %s to %s: its type is %s",
                        label_of(scalar).text, describe_value(given, from).text,
                        kwg_type_name(type));
    kw_context *context = scalar->symbol.context;
    const int64_t value = kwg_pack(type, bits);
    bool queued = false;
    if (context->started && context->hooks.set_after_runs(context, scalar, value, &queued))
        return kwi_last_status();
    if (queued)
        return KW_OK;
    const kw_status status = kwi_context_enter(context);
    if (!status)
        kwi_scalar_store(scalar, value);
    return status;
}

kw_status kw_scalar_set(kw_scalar *scalar, double value)
{
    return set(scalar, kwg_real_bits(value), KW_F64);
}

kw_status kw_scalar_set_i64(kw_scalar *scalar, int64_t value)
{
    return set(scalar, (uint64_t)value, KW_I64);
}

kw_status kw_scalar_set_u64(kw_scalar *scalar, uint64_t value)
{
    return set(scalar, value, KW_U64);
}

kw_status kwi_scalar_fetch(kw_scalar *scalar)
{
    kw_context *context = scalar->symbol.context;
    if (scalar->slot < 0)
        return KW_OK;
    if (kwi_slots_read(&context->slots, &context->device, (int)scalar->slot, 1, &scalar->value))
        return kwi_last_status();
    scalar->slot = ~scalar->slot;
    return KW_OK;
}

/* Stores the value as an element of type `to`. */
static kw_status get(kw_scalar *scalar, void *value, kw_type to)
{
    if (enter(scalar))
        return kwi_last_status();
    kw_context *context = scalar->symbol.context;
    if (!value)
        return kwi_fail(KW_ERROR_ARGUMENT, "the place for the value of %s is NULL",
                        label_of(scalar).text);
    if (scalar->slot < 0 ? kwi_wait(&context->device) : kwi_scalar_fetch(scalar))
        return kwi_last_status();
    const kw_type type = scalar->symbol.type;
    const uint64_t held = kwg_unpack(type, scalar->value);
    uint64_t bits = held;
    if (!kwi_convert_exactly(&bits, type, to))
        return kwi_fail(KW_ERROR_ARGUMENT, "%s is %s, which the type %s cannot hold",
                        label_of(scalar).text, describe_value(held, type).text, kwg_type_name(to));
    kwg_store_constant(value, to, bits);
    return kwi_context_report(context);
}

kw_status kw_scalar_get(kw_scalar *scalar, double *value)
{
    return get(scalar, value, KW_F64);
}

kw_status kw_scalar_get_i64(kw_scalar *scalar, int64_t *value)
{
    return get(scalar, value, KW_I64);
}

kw_status kw_scalar_get_u64(kw_scalar *scalar, uint64_t *value)
{
    return get(scalar, value, KW_U64);
}

kw_status kw_scalar_constant(kw_scalar *scalar, bool constant)
{
    if (enter(scalar) || (constant && kwi_scalar_fetch(scalar)))
        return kwi_last_status();
    if (scalar->constant != constant)
        kwi_context_stamp(scalar->symbol.context, &scalar->changed);
    scalar->constant = constant;
    return KW_OK;
}
