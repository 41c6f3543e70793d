/* An open device: its OpenCL context, its one in-order queue, and what the compiler knows of it. */
#ifndef KWI_DEVICE_H
#define KWI_DEVICE_H

#include "ir/target.h"
#include "runtime/cache.h"
#include "support/arena.h"

#include <kernweave/opencl.h>

enum { KWI_COUNTER_COUNT = KW_COUNT_BUILD_MICROSECONDS + 1, KWI_MAX_PENDING = 2048 };

typedef struct kwi_device {
    cl_device_id id; /* NULL, like the next two, for a target description */
    cl_context context;
    cl_command_queue queue;
    const char *name;
    kwg_target target;
    int64_t counter[KWI_COUNTER_COUNT]; /* by kw_counter; the runtime keeps all of them */

    /* Private to the runtime. */
    kwg_arena strings;
    const char *driver;  /* all that, beside source and options, decides what a build gives */
    bool exact_division; /* f32 division and sqrt can be correctly rounded */
    bool pocl;           /* PoCL's CPU device, also under $KW_PORTABLE */
    int release;         /* the first number of the driver's version */
    bool adopted;        /* the context and the queue are the caller's */
    kwi_cache cache;
    struct kwi_program *programs; /* the latest used first */
    int max_unused_programs;
    cl_command_queue timed_queue;       /* made for the first timed launch */
    int64_t queued;                     /* commands since the queue was last seen empty */
    cl_event milestone;                 /* of a recent command, to bound the queue by */
    cl_event launches[KWI_MAX_PENDING]; /* those whose outcome is not yet seen, oldest first */
    int launch_count;
    cl_int launch_failure; /* of the first that failed, until a wait reports it */
    cl_mem staging;        /* pinned memory, made for the first transfer that needs it */
    char *staging_memory;
    size_t large_buffers; /* made so far */
} kwi_device;

/* Each sets up a zeroed device, and leaves nothing to close if it fails. The selector is
 * kw_open's. $KW_SCHEDULE ("grid" or "chunks") overrides the schedule of all three. */
kw_status kwi_device_open(kwi_device *device, const char *selector);
kw_status kwi_device_adopt(kwi_device *device, cl_command_queue queue);
kw_status kwi_device_describe(kwi_device *device, kw_device_type type);

/* Sets a property, and the fields of the target that follow from it. */
void kwi_device_set(kwi_device *device, kw_property property, int64_t value);

/* After its buffers, programs and launchers are freed. */
void kwi_device_close(kwi_device *device);

/* Refuses in a child that was forked after OpenCL was opened. Cheap: every public call asks. */
kw_status kwi_check_fork(void);

/* KW_OK for CL_SUCCESS; otherwise sets a message that names the call and the code. */
kw_status kwi_check_cl(cl_int code, const char *call);

#endif
