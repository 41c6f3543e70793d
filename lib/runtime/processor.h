/* What a driver gets wrong about the host's processor, or does not say. */
#ifndef KWI_PROCESSOR_H
#define KWI_PROCESSOR_H

#include <kernweave/base.h>

typedef struct kwi_cache_sizes {
    int64_t core;       /* one core's share of the second level */
    int64_t last_level; /* of all the cores together */
} kwi_cache_sizes;

#define KWI_CACHE_FOLDER "/sys/devices/system/cpu/cpu0/cache"

/* Reads Linux's description of one core's caches in `folder`. A size that it lacks is that of a
 * small processor. */
kwi_cache_sizes kwi_processor_caches(const char *folder, int64_t cores);

/* Whether a CPU device of this name has an instruction for fma(). */
bool kwi_processor_has_fma(const char *device_name);

#endif
