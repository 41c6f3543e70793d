/* Launching kernels on a bounded queue, and waiting for it. */
#ifndef KWI_LAUNCH_H
#define KWI_LAUNCH_H

#include "runtime/device.h"

typedef struct kwi_grid {
    int rank;
    size_t global[3], local[3]; /* local[0] == 0 leaves the choice to the driver */
} kwi_grid;

/* Also gives the largest work-group that this kernel can have. */
kw_status kwi_launcher_new(kwi_device *device, cl_program program, const char *name,
                           cl_kernel *launcher, size_t *max_group);

/* Retains a caller's kernel, which must be of this device's context, and counts its arguments. */
kw_status kwi_launcher_adopt(kwi_device *device, cl_kernel launcher, int *arguments);

/* Accepts NULL. */
void kwi_launcher_free(cl_kernel launcher);

kw_status kwi_launcher_set(cl_kernel launcher, int argument, const void *value, size_t bytes);

/* Queues a launch; it neither allocates nor waits, unless many are pending already. With `seconds`
 * it waits, and adds the time between the device's timestamps to it. */
kw_status kwi_launch(kwi_device *device, cl_kernel launcher, const kwi_grid *grid, double *seconds);

/* Starts what is queued, without waiting. */
kw_status kwi_flush(kwi_device *device);

/* Waits for the queue to empty, and reports a launch that failed in the driver, once. Does nothing
 * on a target description. */
kw_status kwi_wait(kwi_device *device);

/* For the runtime's other commands: counts one that was just queued, and bounds the queue. */
kw_status kwi_queued(kwi_device *device);

/* Like kwi_wait, for clean-up: it is not counted and sets no error. */
void kwi_drain(kwi_device *device);

#endif
