/* A context's arrays and scalars by name: those that formulas can use. */
#ifndef KERNWEAVE_OBJECTS_H
#define KERNWEAVE_OBJECTS_H

#include "base.h"

KW_BEGIN

/* How many named arrays or scalars are not yet freed, or -1 on failure. The first `capacity` of
 * them are stored, in no set order. With a capacity of 0 the list may be NULL. */
KW_API int kw_context_arrays(kw_context *context, kw_array **arrays, int capacity);
KW_API int kw_context_scalars(kw_context *context, kw_scalar **scalars, int capacity);

/* The handle that was made with this name, not a new one. NULL, with a message, if there is none or
 * if several objects have the name. */
KW_API kw_array *kw_array_find(kw_context *context, const char *name);
KW_API kw_scalar *kw_scalar_find(kw_context *context, const char *name);

/* The name, which the object owns, or "" if it has none. NULL for a NULL handle. */
KW_API const char *kw_array_name(const kw_array *array);
KW_API const char *kw_scalar_name(const kw_scalar *scalar);

/* Whether kw_array_temporary made it. */
KW_API bool kw_array_is_temporary(const kw_array *array);

/* The array whose cells a view shows; for a view of a view, the array behind both. `first` and
 * `step` may be NULL, and get the view's place in it along i, j, k and the components. It is NULL,
 * with no error, for an array that is no view and for a view whose owner was freed. */
KW_API kw_array *kw_array_owner(const kw_array *view, int64_t first[4], int64_t step[4]);

KW_END

#endif
