/* The machine's devices: finding, choosing and questioning them. */
#ifndef KWI_PLATFORM_H
#define KWI_PLATFORM_H

#include "runtime/device.h"

/* The device that kw_open's selector names. */
kw_status kwi_select_device(const char *selector, cl_device_id *id);

kw_status kwi_device_info(cl_device_id id, cl_device_info what, void *value, size_t size);

/* All properties, by kw_property, and whether this is PoCL's CPU device. */
kw_status kwi_device_properties(cl_device_id id, int64_t property[KWG_PROPERTY_COUNT], bool *pocl);

#endif
