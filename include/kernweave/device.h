/* The OpenCL devices of this machine, numbered from 0 over all platforms. */
#ifndef KERNWEAVE_DEVICE_H
#define KERNWEAVE_DEVICE_H

#include "base.h"

KW_BEGIN

typedef enum kw_device_type { KW_CPU = 0, KW_GPU = 1, KW_OTHER_DEVICE = 2 } kw_device_type;

typedef enum kw_property {
    KW_PROPERTY_TYPE = 0,           /* a kw_device_type */
    KW_PROPERTY_CORES = 1,          /* compute units */
    KW_PROPERTY_MEMORY = 2,         /* bytes */
    KW_PROPERTY_MAX_ALLOCATION = 3, /* bytes in one array */
    KW_PROPERTY_CACHE = 4,          /* bytes in the last-level caches of all cores */
    KW_PROPERTY_LOCAL_MEMORY = 5,   /* bytes for one work-group */
    KW_PROPERTY_F32_WIDTH = 6,      /* lanes in a native vector */
    KW_PROPERTY_F64_WIDTH = 7,      /* likewise */
    KW_PROPERTY_FP64 = 8,           /* 1 if the device has doubles */
    KW_PROPERTY_MAX_GROUP_SIZE = 9, /* work-items */
    KW_PROPERTY_MAX_ARGUMENTS = 10, /* bytes of arguments to one launch */
    KW_PROPERTY_NATIVE = 11,        /* 1 for PoCL's CPU device: clang's extensions, host memory */
    KW_PROPERTY_CORE_CACHE = 12,    /* bytes of cache that a core has to itself */
    KW_PROPERTY_FMA = 13            /* 1 if a fused multiply-add is one instruction */
} kw_property;

/* 0 when there is none; kw_error() then says what to install. */
KW_API int kw_device_count(void);

/* Valid until the program ends. NULL for a bad index. */
KW_API const char *kw_device_name(int device);

/* -1 for a bad index or property. */
KW_API int64_t kw_device_property(int device, kw_property property);

KW_END

#endif
