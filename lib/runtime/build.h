/* From source or a binary to a program that can run. */
#ifndef KWI_BUILD_H
#define KWI_BUILD_H

#include "runtime/device.h"

typedef struct kwi_build_job {
    const char *source, *options;
    const char *built_ins; /* what can stand in for PoCL's header, or NULL */
    bool groups;           /* the kernels run in work-groups of several items */

    cl_program program;    /* the results, which the caller releases and frees */
    unsigned char *binary; /* for kwi_load_binary; NULL if there is none to keep */
    size_t binary_size;
} kwi_build_job;

/* A failed build gives the log, and no results. */
kw_status kwi_build_source(const kwi_device *device, kwi_build_job *job);

/* NULL if the driver does not take the binary, which is no error. */
cl_program kwi_load_binary(const kwi_device *device, kwi_bytes binary, const char *options);

#endif
