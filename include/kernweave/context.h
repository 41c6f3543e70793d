/* A context is one device, one queue, and all that is made for them.
 *
 * One thread uses a context at a time; contexts are independent. Calls take effect in the order
 * made. A child forked after OpenCL was opened cannot use it: its calls are refused. */
#ifndef KERNWEAVE_CONTEXT_H
#define KERNWEAVE_CONTEXT_H

#include "base.h"
#include "device.h"

KW_BEGIN

/* Opens a device: an index ("1"), a type ("cpu", "gpu") or part of a name, in any letter case.
 * NULL or "" takes $KW_DEVICE, else the first CPU device, else any. NULL on failure. */
KW_API kw_context *kw_open(const char *device);

/* Opens a description of a typical CPU or GPU, with no OpenCL platform. Setup generates sources
 * and plans; arrays have no memory, and nothing runs. */
KW_API kw_context *kw_open_target(kw_device_type type);

/* Changes one property of such a description. */
KW_API kw_status kw_target_set(kw_context *context, kw_property property, int64_t value);

/* Waits for the device, then frees the context and all that was made from it. A started sequence
 * is stopped first. */
KW_API void kw_close(kw_context *context);

/* Waits for all work. Returns the error of a kernel or started run that failed since the last wait,
 * such as an access out of bounds. */
KW_API kw_status kw_finish(kw_context *context);

/* The device's name, which the context owns, and one of its properties. NULL and -1 on failure. */
KW_API const char *kw_context_name(kw_context *context);
KW_API int64_t kw_context_property(kw_context *context, kw_property property);

/* Lets the device flush denormal numbers to zero. Off by default; a change rebuilds. */
KW_API kw_status kw_context_flush_denormals(kw_context *context, bool flush);

typedef enum kw_counter {
    KW_COUNT_BUILDS = 0,      /* programs compiled from source */
    KW_COUNT_CACHE_LOADS = 1, /* programs loaded from the disk cache */
    KW_COUNT_LAUNCHES = 2,
    KW_COUNT_WAITS = 3, /* times the host waited for the queue to empty */
    KW_COUNT_BYTES = 4, /* memory held now for arrays and scratch; wraps count nothing */
    KW_COUNT_BUILD_MICROSECONDS = 5 /* wall time spent compiling and loading programs */
} kw_counter;

/* What the context has done since it was opened, or -1 on failure. */
KW_API int64_t kw_context_count(kw_context *context, kw_counter counter);

/* Expressions made between these two calls are released by the second, and are poison after it.
 * Kernels keep their own copies. Scopes nest. */
KW_API kw_status kw_scope_begin(kw_context *context);
KW_API kw_status kw_scope_end(kw_context *context);

KW_END

#endif
