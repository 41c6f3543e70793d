/* Scalars, whose value is either on the host or in a slot. */
#ifndef KWI_SCALAR_H
#define KWI_SCALAR_H

#include "context/symbol.h"

struct kw_scalar {
    kwi_symbol symbol;
    int64_t value; /* as kwg_pack gives it */
    int64_t slot;  /* the index if a kernel assigned it last; ~index while `value` is current */
    bool constant;
    bool has_total;   /* it is a step formula's name for a value that holds a total */
    uint64_t changed; /* the epoch of the last change of `constant`, or of a constant's value */
};

void kwi_scalar_describe(const kw_scalar *scalar, kwg_object *object);

/* After a launch that assigns it. */
static inline void kwi_scalar_assigned(kw_scalar *scalar)
{
    if (scalar->slot < 0)
        scalar->slot = ~scalar->slot;
}

/* Sets a value, as kwg_pack gives it. */
void kwi_scalar_store(kw_scalar *scalar, int64_t value);

/* Makes `value` current. It waits only if the value is in the slot, and reports no fault. */
kw_status kwi_scalar_fetch(kw_scalar *scalar);

/* A scalar that formulas do not find by name. */
kw_scalar *kwi_scalar_new_unlisted(kw_context *context, kw_type type);

/* Converts a constant of type `from`: floats round but must not overflow, and for an integer type
 * the value must stay the same, or the result is false. */
bool kwi_convert_exactly(uint64_t *bits, kw_type from, kw_type to);

#endif
