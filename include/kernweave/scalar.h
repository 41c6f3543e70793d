/* Scalars are single values that the host sets or kernels compute. A new value needs no build. */
#ifndef KERNWEAVE_SCALAR_H
#define KERNWEAVE_SCALAR_H

#include "base.h"

KW_BEGIN

/* Starts as zero. NULL on failure. */
KW_API kw_scalar *kw_scalar_new(kw_context *context, const char *name, kw_type type);

/* Gives up the handle and the name. Kernels that use the scalar keep its value. */
KW_API void kw_scalar_free(kw_scalar *scalar);

/* KW_NO_TYPE for NULL. */
KW_API kw_type kw_scalar_type(const kw_scalar *scalar);

/* These never wait. The value holds for all that is launched or started from now on, so a run that
 * was started earlier does not see it; to steer a run, set the scalar in one of its host calls.
 * Floats round. A value that the type cannot hold, such as 2.5 or 300 for a KW_U8, or 1e39 for a
 * KW_F32, is refused. */
KW_API kw_status kw_scalar_set(kw_scalar *scalar, double value);
KW_API kw_status kw_scalar_set_i64(kw_scalar *scalar, int64_t value);
KW_API kw_status kw_scalar_set_u64(kw_scalar *scalar, uint64_t value);

/* These wait. The integer forms are exact, and refuse a value that they cannot hold. */
KW_API kw_status kw_scalar_get(kw_scalar *scalar, double *value);
KW_API kw_status kw_scalar_get_i64(kw_scalar *scalar, int64_t *value);
KW_API kw_status kw_scalar_get_u64(kw_scalar *scalar, uint64_t *value);

/* Writes the value into generated source, where the compiler can fold it. A new value then
 * rebuilds the kernels that use it, and no kernel may assign it. */
KW_API kw_status kw_scalar_constant(kw_scalar *scalar, bool constant);

KW_END

#endif
