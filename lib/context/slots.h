/* The 64-bit values through which kernels leave results: those that ir/unit.h names, and one
 * for each scalar. */
#ifndef KWI_SLOTS_H
#define KWI_SLOTS_H

#include "runtime/buffer.h"

typedef struct kwi_slots {
    kwi_buffer buffer; /* a new scalar may replace it, so compare its serial before a launch */
    int used, capacity;
    int *spare; /* slots below `used` that were given back */
    int spare_count;
} kwi_slots;

/* Closing is safe after a failed open. */
kw_status kwi_slots_open(kwi_slots *slots, kwi_device *device);
void kwi_slots_close(kwi_slots *slots, kwi_device *device);

/* Waits if the buffer must grow. */
kw_status kwi_slots_take(kwi_slots *slots, kwi_device *device, int *slot);
void kwi_slots_give_back(kwi_slots *slots, int slot);

/* Waits, and copies `count` values. */
kw_status kwi_slots_read(const kwi_slots *slots, kwi_device *device, int first, int count,
                         void *values);

#endif
