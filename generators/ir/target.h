/* All that the compiler knows about a device. */
#ifndef KWG_TARGET_H
#define KWG_TARGET_H

#include "ir/tuning.h"

#include <kernweave/device.h>

/* How points are given to work-items. */
typedef enum kwg_mapping {
    KWG_CHUNKS, /* a few work-items, each looping over its share: CPUs */
    KWG_GRID    /* a work-item for every few points: GPUs */
} kwg_mapping;

enum { KWG_PROPERTY_COUNT = KW_PROPERTY_FMA + 1, KWG_CACHE_LINE = 64 };

typedef struct kwg_target {
    int64_t property[KWG_PROPERTY_COUNT]; /* by kw_property */
    int64_t max_group_extent[3];
    kwg_mapping schedule;
    /* The compiler is a clang that builds native code (PoCL's CPU device): its attributes,
     * pragmas and built-ins may be used. Otherwise the source is standard OpenCL 1.2. */
    bool clang;
    /* Buffers are host memory, used in place, so a kernel can be given their addresses. */
    bool host_memory;
    bool fast_fma;      /* without it, fma() is a slow call */
    int64_t core_cache; /* bytes of cache that a core has to itself */
    /* The stack of a thread that runs work-groups, which holds their private arrays; 0 if the
     * device has no such limit. */
    int64_t stack_bytes;
    /* A core gets little more from the shared cache than from memory, and fills its bandwidth only
     * with several pages in flight. */
    bool distant_cache;
    const kwg_tuning *tuning; /* NULL for the default */
    const char *extensions;   /* CL_DEVICE_EXTENSIONS; NULL accepts any */
} kwg_target;

#endif
